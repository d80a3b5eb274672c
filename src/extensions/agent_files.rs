//! The files of a project that an external agent would run, or take permissions from. It asks nobody about them.

use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::{Itertools, chain};
use regex::Regex;
use serde_json::json;

use super::{Places, State, Trust};
use crate::bus::TrustQuestion;
use crate::config::{KnownSecrets, Scripts};
use crate::locale::t;
use crate::page::Block;
use crate::{os, plain, shell};

/// Where the known agents look for them.
pub const AGENT_FILES: [&str; 8] = [
    ".claude",
    ".codex",
    ".gemini",
    ".opencode",
    ".pi",
    ".mcp.json",
    "opencode.json",
    "opencode.jsonc",
];
/// The folders in those that hold other checkouts, or what the agent has installed itself.
const PASSED_OVER: &str = "worktrees node_modules";
/// What shows that a Markdown file does more than instruct the model.
const ACTIVE_MARKDOWN: [&str; 4] = ["allowed-tools", "permission", "mcpServers", "!`"];
const MOST_ENTRIES: usize = 20_000;
const LARGEST_FILE: usize = 16 << 20;
const SHOWN_BYTES: usize = 8 << 10;

/// The question on the files in `folders` that are not trusted as they are now. It shows them for an `agent`, and else only names them.
pub fn agent_question(
    places: &Places,
    folders: &[&str],
    agent: Option<&str>,
) -> Option<TrustQuestion> {
    let (trust, secrets) = (Trust::read(places), KnownSecrets::all());
    let (mut keys, mut blocks) = (Vec::new(), Vec::new());
    for path in files(places, folders) {
        let Some(bytes) = os::read_start(&path, LARGEST_FILE) else { continue };
        let (text, label) = (String::from_utf8_lossy(&bytes), places.label(&path));
        let is_active = match path.extension() == Some("md".as_ref()) {
            true => {
                let front_matter = text.split_once("\n---").map_or("", |(ahead, _)| ahead);
                front_matter.contains("hooks")
                    || ACTIVE_MARKDOWN.iter().any(|sign| text.contains(sign))
            }
            // The script of a skill runs only by a command, which is reviewed.
            false => !label.contains("/skills/") && !text.trim().is_empty(),
        };
        if !is_active {
            continue;
        }
        let scripts = Scripts::named_in(&commands_in(&text), places.workspace.root(), &places.top);
        let content = json!([path.to_string_lossy(), blake3::hash(&bytes).to_string()]);
        if let State::Untrusted(key) = trust.state_of(&content, &scripts) {
            keys.push(key);
            blocks.push(Block::text(label, plain::ends(&secrets.masked(&text), SHOWN_BYTES)));
        }
    }
    let labels = Vec::from_iter(blocks.iter().map(|block| block.title.clone()));
    let (files, flag) = (plain::join_truncated(&labels, 6), shell::quoted(agent.unwrap_or("NAME")));
    let (preface, blocks) = match agent {
        Some(_) => (t!("trust-agent-files"), blocks),
        None => (
            t!("trust-agent-files-in-brief"),
            vec![Block::text(t!("trust-agent-files-title"), labels.join("\n"))],
        ),
    };
    let reminder = t!("trust-agent-withheld", files, agent = flag);
    (!keys.is_empty()).then_some(TrustQuestion {
        is_import: false,
        preface,
        blocks,
        reminder,
        keys,
    })
}

/// All that may be a command in `text`: its words, and its quoted strings as JSON and TOML mean them.
fn commands_in(text: &str) -> String {
    static STRING: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""([^"\\\n]|\\.)*""#).ok());
    let text = plain::clip(text, 256 << 10);
    let strings = STRING.iter().flat_map(|string| string.find_iter(&text));
    let strings = strings.filter_map(|string| serde_json::from_str::<String>(string.as_str()).ok());
    chain([text.replace(['\\', ',', '[', ']', '`'], " ")], strings).join(" ; ")
}

fn files(places: &Places, folders: &[&str]) -> Vec<PathBuf> {
    let below = |top: PathBuf| {
        let mut walk = ignore::WalkBuilder::new(top);
        walk.standard_filters(false).follow_links(true).sort_by_file_name(Ord::cmp);
        walk.filter_entry(|entry| {
            !plain::is_listed(PASSED_OVER, &entry.file_name().to_string_lossy())
        });
        // The settings are at the top, and no number of other files may hide them.
        let near = walk.clone().max_depth(Some(1)).build();
        near.chain(walk.min_depth(Some(2)).build().take(MOST_ENTRIES))
            .flatten()
            .map(ignore::DirEntry::into_path)
    };
    places
        .in_project(folders)
        .into_iter()
        .flat_map(|source| below(source.path))
        .filter(|path| path.is_file())
        .collect()
}
