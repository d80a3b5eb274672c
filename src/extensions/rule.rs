//! Claude Code's way to name some calls of a tool, such as `Bash(git push:*)` or `Read(./.env)`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;

use crate::config::Glob;
use crate::{http, os};

#[derive(Clone, Debug)]
pub struct Rule {
    tool: String,
    /// What stands in its brackets.
    pattern: String,
    /// A file may have hundreds of rules, so a glob is compiled once it is needed.
    glob: OnceLock<Option<Glob>>,
}

impl Rule {
    pub fn new(text: &str) -> Self {
        let parts = text.trim().strip_suffix(')').and_then(|it| it.split_once('('));
        let (tool, pattern) = parts.unwrap_or((text.trim(), "*"));
        Self { tool: tool.into(), pattern: pattern.into(), glob: OnceLock::new() }
    }

    /// Whether it names the call of `tool` with this `input`, both in Claude Code's words. Its paths are relative to `folder`.
    pub fn covers(&self, tool: &str, input: &Value, folder: &Path) -> bool {
        let is_of_tool = match &*self.tool {
            "Read" => ["Read", "Grep", "Glob"].contains(&tool),
            "Edit" => ["Edit", "Write"].contains(&tool),
            "Agent" => tool == "Task",
            // A server's name stands for all of its tools.
            own => fits(own, tool) || fits(&format!("{own}__*"), tool),
        };
        let (pattern, field) = (&*self.pattern, |name: &str| input[name].as_str().unwrap_or(""));
        is_of_tool
            && match tool {
                _ if matches!(pattern, "*" | "") => true,
                "Bash" => {
                    let line = field("command");
                    let commands =
                        line.split([';', '&', '|', '\n', '(', ')', '`']).map(without_variables);
                    commands.chain([line]).any(|command| starts(pattern, command))
                }
                "Skill" => starts(pattern, field("skill")),
                "WebFetch" => http::parse_url(field("url")).is_some_and(|url| {
                    fits(pattern.trim_start_matches("domain:"), url.host_str().unwrap_or(""))
                }),
                _ => input["file_path"]
                    .as_str()
                    .or(input["path"].as_str())
                    .is_some_and(|path| self.has_path(path.as_ref(), folder)),
            }
    }

    /// A glob that cannot be read covers everything, so that a rule which denies is never passed over.
    fn has_path(&self, path: &Path, folder: &Path) -> bool {
        let (folder, glob) = match self.pattern.split_at_checked(1) {
            Some(("/", absolute)) if absolute.starts_with('/') => (PathBuf::from("/"), absolute),
            Some(("~", below)) => (os::expand_home("~".as_ref()), below),
            _ => (folder.into(), &*self.pattern),
        };
        let glob = self.glob.get_or_init(|| glob.to_owned().try_into().ok());
        path.strip_prefix(folder)
            .is_ok_and(|path| glob.iter().all(|it| it.matches(&path.to_string_lossy())))
    }
}

/// Whether `pattern` fits `line`. One that ends in `:*` or ` *` is for whole words at its start.
fn starts(pattern: &str, line: &str) -> bool {
    match pattern.strip_suffix(":*").or(pattern.strip_suffix(" *")) {
        Some(prefix) => {
            fits(prefix, line) || fits(&format!("{prefix} *"), &line.replace('\t', " "))
        }
        None => fits(pattern, line),
    }
}

/// Whether `pattern`, in which `*` is anything, fits all of `text`.
fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = pieces.next().and_then(|first| text.strip_prefix(first));
    let Some(last) = pieces.next_back() else { return rest == Some("") };
    let middle = rest.and_then(|rest| rest.strip_suffix(last));
    middle
        .and_then(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)))
        .is_some()
}

fn without_variables(command: &str) -> &str {
    let mut rest = command.trim();
    while let Some((_, later)) = rest.split_once(' ').filter(|(first, _)| first.contains('=')) {
        rest = later.trim_start();
    }
    rest
}
