//! Hugging Face, or a mirror of it: its address, the user's token, and the files of a repository.

use std::path::PathBuf;

use anyhow::{Context, bail};
use reqwest::Url;
use serde_json::Value;

use crate::config::read_utf8;
use crate::os;

/// The hub sends 1,000 entries in a page.
const MOST_PAGES: usize = 50;
const LARGEST_TOKEN_FILE: u64 = 8 << 10;

/// The address of Hugging Face, or of the mirror that `HF_ENDPOINT` names.
pub fn address() -> anyhow::Result<Url> {
    let given = os::env_var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let url = Url::parse(given.trim()).ok().filter(|url| url.has_host());
    url.context(format!("HF_ENDPOINT is {given:?}, which is not a URL. Start it with https://."))
}

/// The user's token, if `url` is on the hub: `HF_TOKEN`, or else the one that `hf auth login` saved.
pub(super) fn token_for(url: &Url) -> Option<String> {
    address().ok().filter(|hub| hub.origin() == url.origin())?;
    let token = os::env_var("HF_TOKEN").or_else(saved_token)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

fn saved_token() -> Option<String> {
    let is_on = |value: String| ["1", "on", "yes", "true"].contains(&&*value.to_lowercase());
    if os::env_var("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some_and(is_on) {
        return None;
    }
    let file = os::env_path("HF_TOKEN_PATH").unwrap_or(home().join("token"));
    read_utf8(&file, LARGEST_TOKEN_FILE).ok()
}

/// The folder in which the hub's own tools keep their token and their cache.
pub fn home() -> PathBuf {
    os::env_path("HF_HOME").unwrap_or_else(|| os::cache_folder().join("huggingface"))
}

/// The entries for the files in the folder that `tree` lists, and in any folders below it.
pub(super) async fn files(mut tree: Url) -> anyhow::Result<Vec<Value>> {
    let is_folder = |entry: &Value| entry["type"] == "directory";
    let mut entries = pages(tree.clone()).await?;
    if entries.iter().any(is_folder) {
        tree.set_query(Some("recursive=true"));
        entries = pages(tree).await?;
    }
    entries.retain(|entry| !is_folder(entry));
    Ok(entries)
}

async fn pages(mut url: Url) -> anyhow::Result<Vec<Value>> {
    let mut entries = Vec::new();
    for _ in 0..MOST_PAGES {
        let (text, next) = super::page(&url).await?;
        let page: Vec<Value> = serde_json::from_str(&text)
            .context("the list of its files is not what Hugging Face sends")?;
        entries.extend(page);
        // Only the query counts: a mirror passes on links to the hub, which the user did not choose.
        match next.as_ref().and_then(Url::query) {
            Some(query) => url.set_query(Some(query)),
            None => return Ok(entries),
        }
    }
    bail!("the list of its files has over {MOST_PAGES} pages. Give the link to one folder or file")
}
