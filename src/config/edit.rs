//! Changes the user's config file, and leaves its comments and layout as they are.

use std::path::Path;

use anyhow::Context;
use toml_edit::{Array, DocumentMut, TableLike, Value, table, value};

use super::{Endpoint, Layer, parse};
use crate::workspace::private_temporary;

/// Adds `prefix` to `[commands] allow`.
pub fn allow(file: &Path, prefix: &str) -> anyhow::Result<()> {
    let add = |document: &mut DocumentMut| {
        let commands = document.entry("commands").or_insert(table()).as_table_like_mut()?;
        commands
            .entry("allow")
            .or_insert(value(Array::new()))
            .as_array_mut()
            .map(|all| all.push(prefix))
    };
    edit(file, add).with_context(|| format!("cannot add to [commands] allow in {}", file.display()))
}

/// Makes `endpoint` the one to use, in `profile` if the file has that.
pub fn save_model(file: &Path, profile: Option<&str>, endpoint: &Endpoint) -> anyhow::Result<()> {
    let saved = &endpoint.saved;
    let save = |document: &mut DocumentMut| {
        let profile = profile
            .filter(|name| document.get("profiles").is_some_and(|all| all.get(name).is_some()));
        // Comments that stand alone in a file would end up below the new keys.
        let heading =
            document.is_empty().then(|| document.trailing().as_str().map(String::from)).flatten();
        if heading.is_some() {
            document.set_trailing("");
        }
        let table: &mut dyn TableLike = match profile {
            Some(name) => document["profiles"][name].as_table_like_mut()?,
            None => document.as_table_mut(),
        };
        // They were meant for another server. They stay as comments.
        let stale = [
            ("base_url", saved.address.is_some()),
            ("api_key_env", saved.keeps_key),
            ("api_key_command", saved.keeps_key),
        ];
        let comments: String = stale
            .into_iter()
            .filter(|(_, is_kept)| !is_kept)
            .filter_map(|(key, _)| comment_out(table, key))
            .collect();
        set(table, "provider", &endpoint.provider.to_string());
        if let Some(address) = &saved.address {
            set(table, "base_url", address);
        }
        set(table, "model", &endpoint.model);
        if saved.blocks_provider_key {
            set(table, "api_key_env", "API_KEY");
        }
        for (key, text) in [("provider", heading.unwrap_or_default()), ("model", comments)] {
            let mut key = table.key_mut(key)?;
            let earlier = key
                .leaf_decor()
                .prefix()
                .and_then(|prefix| prefix.as_str())
                .unwrap_or("")
                .to_owned();
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            key.leaf_decor_mut().set_prefix(format!("{text}{gap}{earlier}"));
        }
        Some(())
    };
    edit(file, save).with_context(|| format!("cannot save the model in {}", file.display()))
}

fn set(table: &mut dyn TableLike, key: &str, text: &str) {
    let item = table.entry(key).or_insert(value(text));
    let mut new = Value::from(text);
    if let Some(old) = item.as_value() {
        *new.decor_mut() = old.decor().clone();
    }
    *item = new.into();
}

/// Removes `key`, and gives its lines as a comment.
fn comment_out(table: &mut dyn TableLike, key: &str) -> Option<String> {
    let above = table
        .key(key)?
        .leaf_decor()
        .prefix()
        .and_then(|prefix| prefix.as_str())
        .unwrap_or("")
        .to_owned();
    Some(format!(
        "{above}#{key} = {}\n",
        table.remove(key)?.to_string().trim().replace('\n', "\n#")
    ))
}

fn edit(file: &Path, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> anyhow::Result<()> {
    // Config files are often links into a folder of dotfiles.
    let file = file
        .canonicalize()
        .or_else(|_| file.read_link().map(|to| file.with_file_name("").join(to)))
        .unwrap_or(file.into());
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
