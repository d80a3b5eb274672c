//! `stepglass sessions`: one line for each stored session, its id first.

use clap::{Args, Subcommand};
use itertools::Itertools;

use super::{NOT_FINISHED, print};
use crate::bus::{Filter, Search, SessionSummary};
use crate::config::Folders;
use crate::host;
use crate::plain;
use crate::session::Archive;
use crate::trace::Catalog;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Sessions {
    /// List the sessions of every project
    #[arg(long)]
    all: bool,

    /// List sessions with these words in a prompt, a file name or the trace, best match first
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,

    /// List only sessions that have errors, repairs or changes
    #[arg(long)]
    with: Option<Filter>,

    /// Show each fork below the session that it came from
    #[arg(long)]
    tree: bool,

    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Delete a session's log, after asking. Its forks stay, and so does undo.
    Delete {
        /// The session's id; a prefix is enough
        id: String,
        /// Do not ask
        #[arg(long)]
        yes: bool,
    },
}

impl Sessions {
    pub fn execute(self, only_show: bool) -> anyhow::Result<u8> {
        let folders = Folders::find()?;
        let archive = Archive::at(&folders.data);
        if let Some(Action::Delete { id, yes }) = self.action {
            let id = archive.find(&id)?;
            if only_show {
                return Ok(print::finish(format!("Would delete session {id}.\n")));
            } else if !(yes || print::confirm(&format!("Delete session {id}?"))?) {
                return Ok(NOT_FINISHED);
            }
            archive.delete(&id)?;
            return Ok(print::finish(format!("Deleted session {id}.\n")));
        }
        let catalog = Catalog::new(archive, host::project_id(&host::project()?, &folders));
        let is_search = self.search.is_some() || self.with.is_some();
        let words = self.search.unwrap_or_default();
        let search = Search { words, everywhere: self.all, only: self.with };
        let sessions = if is_search { catalog.search(&search)? } else { catalog.list(self.all)? };
        let sessions = if self.tree { Catalog::as_tree(sessions) } else { sessions };
        if sessions.is_empty() {
            print::note(match self.all {
                _ if is_search => "No session matches.\n",
                true => "No sessions yet.\n",
                false => "No sessions in this project yet. --all lists those of every project.\n",
            });
        }
        Ok(print::finish(sessions.iter().map(|session| line(session, self.all)).join("")))
    }
}

fn line(session: &SessionSummary, with_project: bool) -> String {
    let mut line = format!("{}  {}  ", session.id, session.local_time());
    line.extend(with_project.then(|| plain::one_line(&session.home.project, 200) + "  "));
    line += &session.branch();
    if let Some(fork) = &session.fork {
        line += &format!("(from {}, {}) ", plain::one_line(&fork.from, 20), fork.place());
    }
    line.extend(session.imported.iter().map(|it| format!("[{}] ", plain::one_line(&it.agent, 40))));
    line += &plain::clip(&session.task, 100);
    line.extend(session.excerpt.iter().map(|excerpt| format!("  ‹{}›", plain::clip(excerpt, 100))));
    line + "\n"
}
