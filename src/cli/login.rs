//! `stepglass login`: signs in to remote MCP servers, in the user's browser.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use itertools::Itertools;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Flags, NOT_FINISHED, print};
use crate::config::{Remote, Transport};
use crate::extensions::{Programs, Report};
use crate::host::{self, Project};
use crate::mcp::{self, SignIn};
use crate::problem::Problem;
use crate::process;

const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Args)]
pub struct Login {
    /// The MCP server. If left out, each one that asks for it
    server: Option<String>,

    /// Sign out, by deleting the saved tokens
    #[arg(long, requires = "server")]
    revoke: bool,
}

impl Login {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let (project, runtime) = (Project::open(&flags.options())?, host::runtime()?);
        let servers =
            Programs::load(&project.places(), &project.settings, &mut Report::default()).servers;
        let mut remotes = Vec::from_iter(servers.iter().filter_map(|(name, server)| {
            match server.expanded(project.workspace.root()).0 {
                Transport::Http(remote) => Some((name, remote)),
                Transport::Program { .. } => None,
            }
        }));
        let known = remotes.iter().map(|(name, _)| name).join(", ");
        if let Some(wanted) = &self.server {
            remotes.retain(|(name, _)| *name == wanted);
            if remotes.is_empty() {
                let fix = format!(
                    "There are: {}. A project's own need `stepglass trust`.",
                    if known.is_empty() { "none" } else { &known }
                );
                bail!(Problem::new(format!("there is no remote MCP server {wanted}"), fix));
            }
        } else {
            let statuses = runtime.block_on(
                project.try_servers(|server| matches!(server.transport, Transport::Http(_))),
            );
            remotes.retain(|(name, _)| {
                statuses.iter().any(|it| it.name == **name && it.wants_sign_in)
            });
            print::note(if remotes.is_empty() {
                "No MCP server asks you to sign in.\n"
            } else {
                ""
            });
        }
        let mut status = 0;
        for (name, remote) in remotes.iter().filter(|_| !flags.dry_run) {
            let done = match self.revoke {
                true => runtime
                    .block_on(mcp::sign_out(remote, &project.folders.data))
                    .map(|()| "Signed out of"),
                false => runtime.block_on(sign_in(name, remote, &project)).map(|()| "Signed in to"),
            };
            match done {
                Ok(done) => _ = print::out(&format!("{done} {name}.\n")),
                Err(error) => {
                    print::notice(error.context(format!("cannot sign in to {name}")));
                    status = NOT_FINISHED;
                }
            }
        }
        runtime.shutdown_background();
        Ok(status)
    }
}

async fn sign_in(name: &str, remote: &Remote, project: &Project) -> anyhow::Result<()> {
    let sign_in = SignIn::begin(remote, &project.folders.data).await?;
    let address = sign_in.address()?;
    print::note(&format!("To sign in to {name}, open this page:\n"));
    print::address(&address);
    process::open_in_browser(address.as_str());
    let can_paste = std::io::stdin().is_terminal();
    print::note(if can_paste {
        "If the browser is on another machine, paste the address that it ends at. Enter alone gives up.\n"
    } else {
        ""
    });
    let pasted = async {
        // A thread that waited for the line would take the one that is meant for the next server.
        let (input, mut line) = (std::io::stdin(), String::new());
        while poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&Timespec::default()))? == 0 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        input.read_line(&mut line).map(|_| line)
    };
    let callback = tokio::select! {
        callback = tokio::time::timeout(PATIENCE, sign_in.callback()) => callback.context("the browser did not come back")??,
        pasted = pasted, if can_paste => pasted?,
    };
    sign_in.finish(&callback).await
}
