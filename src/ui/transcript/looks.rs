//! A run of reads and searches, which the chat shows as one line.

use itertools::Itertools;

use crate::bus::Action;
use crate::locale::t;
use crate::plain;

/// How many of the files are named.
const NAMED: usize = 3;

/// A kind of call that only looks at the project.
#[derive(Clone, Copy)]
pub enum Look {
    Read,
    Search,
    List,
}

impl Look {
    pub fn of(action: &Action) -> Option<Self> {
        // The short names are those of other agents.
        match action.tool.to_ascii_lowercase().as_str() {
            "read_file" | "read" => Some(Self::Read),
            "search_code" | "explain_concept" | "search" | "grep" | "glob" => Some(Self::Search),
            "list_files" | "ls" => Some(Self::List),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Looks {
    /// The files that were read, each once.
    paths: Vec<String>,
    searches: usize,
    latest_query: String,
    listings: usize,
}

impl Looks {
    pub fn add(&mut self, look: Look, target: &str) {
        match look {
            Look::Read if self.paths.iter().any(|path| path == target) => {}
            Look::Read => self.paths.push(target.into()),
            Look::Search => {
                self.searches += 1;
                self.latest_query = plain::one_line(target, 40);
            }
            Look::List => self.listings += 1,
        }
    }

    /// Returns a line such as `read a.py, b.py · 2 searches`.
    pub fn describe(&self) -> String {
        let name = |path: &String| plain::one_line(path.rsplit('/').next().unwrap_or(path), 40);
        let names = self.paths.iter().take(NAMED).map(name).join(", ");
        let more = self.paths.len().saturating_sub(NAMED);
        let parts = [
            (!self.paths.is_empty()).then(|| t!("chat-read", names, more)),
            (self.searches > 0)
                .then(|| t!("chat-searched", count = self.searches, query = &self.latest_query)),
            (self.listings > 0).then(|| t!("chat-listed", count = self.listings)),
        ];
        parts.into_iter().flatten().join(" · ")
    }
}
