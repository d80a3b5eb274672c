//! `stepglass sessions`: one line for each stored session, its id first.

use clap::Args;

use super::{print, wiring};
use crate::bus::SessionSummary;
use crate::config::Folders;
use crate::plain;
use crate::session::Archive;

#[derive(Args)]
pub struct Sessions {
    /// Those of every project
    #[arg(long)]
    all: bool,
}

impl Sessions {
    pub fn execute(self) -> anyhow::Result<u8> {
        let project = wiring::project_name(&wiring::project()?);
        let archive = Archive::at(&Folders::find()?.data);
        let sessions = archive.list((!self.all).then_some(&project))?;
        if sessions.is_empty() {
            print::note(match self.all {
                true => "No sessions yet.\n",
                false => "No sessions in this project yet. --all lists those of every project.\n",
            });
        }
        let line = |session: &SessionSummary| {
            let place = if self.all {
                format!("{}  ", plain::gist(&session.project, 200))
            } else {
                String::new()
            };
            let task = plain::clip(&session.task, 100);
            format!("{}  {}  {place}{task}\n", session.id, session.local_time())
        };
        Ok(print::status(print::out(&sessions.iter().map(line).collect::<String>())))
    }
}
