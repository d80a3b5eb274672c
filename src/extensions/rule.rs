//! Claude Code's way to name some calls of a tool, such as `Bash(git push:*)` or `Read(./.env)`.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::config::Glob;
use crate::{http, os};

#[derive(Clone, Debug)]
pub struct Rule {
    tool: Regex,
    input: Pattern,
}

#[derive(Clone, Debug)]
enum Pattern {
    Any,
    Command(Regex),
    Host(Regex),
    /// A folder, and a glob below it.
    Path(PathBuf, Glob),
}

impl Rule {
    /// Parses `text`. A path in it is relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> anyhow::Result<Self> {
        let (tool, given) = text
            .trim()
            .strip_suffix(')')
            .and_then(|it| it.split_once('('))
            .unwrap_or((text.trim(), "*"));
        let input = match (tool, given) {
            (_, "*" | "") => Pattern::Any,
            ("Bash", _) => {
                Pattern::Command(match given.strip_suffix(":*").or(given.strip_suffix(" *")) {
                    Some(prefix) => wildcards(prefix, r"(\s.*)?")?,
                    None => wildcards(given, "")?,
                })
            }
            ("WebFetch", _) => Pattern::Host(wildcards(given.trim_start_matches("domain:"), "")?),
            _ if let Some(absolute) = given.strip_prefix("//") => {
                Pattern::Path("/".into(), format!("/{absolute}").try_into()?)
            }
            _ if let Some(below) = given.strip_prefix('~') => {
                Pattern::Path(os::expand_home("~".as_ref()), below.to_owned().try_into()?)
            }
            _ => Pattern::Path(folder.into(), given.to_owned().try_into()?),
        };
        let tool = match tool {
            "Read" => Regex::new("^(Read|Grep|Glob)$")?,
            "Edit" => Regex::new("^(Edit|Write)$")?,
            // A server's name stands for all of its tools.
            _ => wildcards(tool, "(__.*)?")?,
        };
        Ok(Self { tool, input })
    }

    /// Whether it names the call of `tool` with this `input`, both in Claude Code's words.
    pub fn covers(&self, tool: &str, input: &Value) -> bool {
        let field = |name: &str| input[name].as_str();
        self.tool.is_match(tool)
            && match &self.input {
                Pattern::Any => true,
                Pattern::Command(pattern) => field("command").is_some_and(|line| {
                    let commands =
                        line.split([';', '&', '|', '\n', '(', ')', '`']).map(without_variables);
                    commands.chain([line]).any(|command| pattern.is_match(command))
                }),
                Pattern::Host(pattern) => {
                    let url = field("url").and_then(http::parse_url);
                    url.is_some_and(|url| pattern.is_match(url.host_str().unwrap_or("")))
                }
                Pattern::Path(folder, glob) => {
                    let path = Path::new(field("file_path").or(field("path")).unwrap_or(""));
                    path.strip_prefix(folder).is_ok_and(|it| glob.matches(&it.to_string_lossy()))
                }
            }
    }
}

/// What matches all of `text`, in which `*` is anything, and then the regular expression `ending`.
fn wildcards(text: &str, ending: &str) -> Result<Regex, regex::Error> {
    Regex::new(&format!("(?s)^{}{ending}$", regex::escape(text).replace(r"\*", ".*")))
}

fn without_variables(command: &str) -> &str {
    let mut rest = command.trim();
    while let Some((_, later)) = rest.split_once(' ').filter(|(first, _)| first.contains('=')) {
        rest = later.trim_start();
    }
    rest
}
