//! Changes the user's config file, and leaves its comments and layout as they are.

use std::path::Path;

use anyhow::Context;
use toml_edit::{Array, Decor, DocumentMut, Item, TableLike, Value, table, value};

use super::{Endpoint, Layer, parse};
use crate::workspace::private_temporary;

/// Adds `rule` to the list `allow` of the table that is called `name`.
pub fn allow(file: &Path, name: &str, rule: &str) -> anyhow::Result<()> {
    let add = |document: &mut DocumentMut| {
        let rules = document.entry(name).or_insert(table()).as_table_like_mut()?;
        let allowed = rules.entry("allow").or_insert(value(Array::new()));
        allowed.as_array_mut().map(|allowed| allowed.push(rule))
    };
    edit(file, add).with_context(|| format!("cannot add to [{name}] allow in {}", file.display()))
}

/// Makes `program` the engine to try first, or leaves that open.
pub fn save_engine(file: &Path, program: Option<&Path>) -> anyhow::Result<()> {
    let save = |document: &mut DocumentMut| {
        let local = document.entry("local").or_insert(table()).as_table_like_mut()?;
        match program {
            Some(program) => set(local, "engine", program.to_str()?),
            None => drop(local.remove("engine")),
        }
        Some(())
    };
    edit(file, save).with_context(|| format!("cannot save the engine in {}", file.display()))
}

/// Makes `endpoint` the one to use, in `profile` if the file has that.
pub fn save_model(file: &Path, profile: Option<&str>, endpoint: &Endpoint) -> anyhow::Result<()> {
    let saved = &endpoint.saved;
    let save = |document: &mut DocumentMut| {
        let has_profile =
            |name: &&str| document.get("profiles").and_then(|all| all.get(name)).is_some();
        let profile = profile.filter(has_profile);
        // Comments that stand alone in a file would end up below the new keys.
        let mut heading = String::new();
        if document.is_empty() {
            heading += document.trailing().as_str().unwrap_or("");
            document.set_trailing("");
        }
        if profile.is_none() && !saved.is_unchanged {
            pin_profiles(document);
        }
        let table: &mut dyn TableLike = match profile {
            Some(name) => document["profiles"][name].as_table_like_mut()?,
            None => document.as_table_mut(),
        };
        if profile.is_some() && saved.is_unchanged {
            // A profile that named the server again would no longer inherit its key and headers.
            set(table, "model", &endpoint.model);
            return Some(());
        }
        // Settings that were meant for another server stay, as comments.
        let mut comments = String::new();
        match endpoint.alternative {
            Some(_) => comments.extend(comment_out(table, "provider")),
            None => set(table, "provider", &endpoint.provider.to_string()),
        }
        match &saved.address {
            Some(address) => set(table, "base_url", address),
            None => comments.extend(comment_out(table, "base_url")),
        }
        if !saved.keeps_key {
            comments.extend(comment_out(table, "api_key_env"));
            comments.extend(comment_out(table, "api_key_command"));
        }
        if !saved.keeps_extras {
            comments.extend(comment_out(table, "headers"));
            comments.extend(comment_out(table, "extra_body"));
        }
        set(table, "model", &endpoint.model);
        if saved.blocks_provider_key {
            set(table, "api_key_env", "API_KEY");
        }
        let first = if endpoint.alternative.is_some() { "base_url" } else { "provider" };
        for (key, text) in [(first, heading), ("model", comments)] {
            let mut key = table.key_mut(key)?;
            let earlier = text_above(key.leaf_decor()).to_owned();
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            key.leaf_decor_mut().set_prefix(format!("{text}{gap}{earlier}"));
        }
        Some(())
    };
    edit(file, save).with_context(|| format!("cannot save the model in {}", file.display()))
}

/// Writes the file's server into each profile that has a key, headers or fields for it, ahead of a
/// change of that server.
fn pin_profiles(document: &mut DocumentMut) {
    let server =
        ["provider", "base_url"].map(|key| Some((key, document.get(key)?.as_str()?.to_owned())));
    let profiles = document.get_mut("profiles").and_then(Item::as_table_like_mut);
    for profile in profiles
        .into_iter()
        .flat_map(|all| all.iter_mut())
        .filter_map(|(_, profile)| profile.as_table_like_mut())
    {
        let has_any = |keys: &[&str]| keys.iter().any(|key| profile.contains_key(key));
        if has_any(&["api_key_env", "api_key_command", "headers", "extra_body"])
            && !has_any(&["provider", "base_url"])
        {
            server.iter().flatten().for_each(|(key, text)| set(profile, key, text));
        }
    }
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let item = table.entry(key).or_insert(value(text));
    let mut new = Value::from(text);
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

/// The comments and blank lines that stand above the key with this `decor`.
fn text_above(decor: &Decor) -> &str {
    decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or("")
}

/// Removes `key`, and returns its lines as a comment.
fn comment_out(table: &mut dyn TableLike, key: &str) -> Option<String> {
    let mut alone = DocumentMut::new();
    alone.insert_formatted(&table.key(key)?.clone(), table.remove(key)?);
    let comment = |line: &str| {
        if line.trim().is_empty() || line.trim().starts_with('#') {
            format!("{line}\n")
        } else {
            format!("#{line}\n")
        }
    };
    Some(alone.to_string().lines().map(comment).collect())
}

/// Applies `change` to `file`, unless the result would not load. `change` returns `None` if a setting
/// has an unexpected type.
fn edit(file: &Path, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> anyhow::Result<()> {
    // Config files are often links into a folder of dotfiles.
    let dangling = |_| file.read_link().map(|target| file.with_file_name("").join(target));
    let file = file.canonicalize().or_else(dangling).unwrap_or(file.into());
    let old = parse::read_text(&file)?.unwrap_or_default();
    let mut document: DocumentMut = old.parse().ok().context("it is not TOML")?;
    change(&mut document).context("a setting in it has an unexpected type")?;
    let mut new = document.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if old.starts_with('\u{feff}') {
        new = format!("\u{feff}{}", new.replace('\u{feff}', ""));
    }
    Layer::parse(&new, &file).context("it would no longer load, so edit it by hand")?;
    let draft = private_temporary(&file, new.as_bytes())?;
    if let Ok(metadata) = file.metadata() {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.as_file().sync_data()?;
    Ok(draft.persist(&file).map(drop)?)
}
