//! Language servers, which say what errors a change adds. They get its text as unsaved buffers, so
//! that can be known before anything is written. Nothing is looked for or started until there is a change.

mod client;
mod connection;
mod documents;
mod errors;
mod files;
mod known;
mod server;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;
use tokio::time::{Instant, timeout_at};

use crate::bus::{Change, CheckState, Delta, Diagnostic, Event, LspCommand, LspUpdate};
use crate::config::LspServer;
use crate::locale::t;
use crate::os;
use crate::process::Owner;
use crate::services::Services;
use crate::workspace::Workspace;
use known::Choices;
use server::{Server, Status};

/// How long the next request waits for the errors of a write. Later ones are dropped, as they may be stale.
const WAIT_AFTER_WRITE: Duration = Duration::from_secs(5);

/// The language servers of one agent.
#[derive(Clone)]
pub struct LanguageServers(Arc<Shared>);

struct Shared {
    workspace: Arc<Workspace>,
    owner: Owner,
    configured: BTreeMap<String, LspServer>,
    /// The file that has the project's [`Choices`].
    choices: PathBuf,
    /// Whether somebody is there to take up an offer.
    is_attended: bool,
    front_end: UnboundedSender<Event>,
    servers: OnceLock<Vec<Arc<Server>>>,
    /// The serial of the only check that a review still wants.
    wanted: AtomicU64,
}

/// What the servers have to say of a change that has been written.
#[derive(Default)]
pub struct Findings {
    pub errors: Vec<Diagnostic>,
    /// A line for each server that has failed or is late.
    pub warnings: Vec<String>,
}

impl LanguageServers {
    pub fn new(
        services: &Services,
        configured: BTreeMap<String, LspServer>,
        owner: Owner,
        is_attended: bool,
        front_end: UnboundedSender<Event>,
    ) -> Self {
        let workspace = Arc::clone(&services.workspace);
        let choices = services.change_log.project().folder().join("language-servers.json");
        let (servers, wanted) = Default::default();
        Self(Arc::new(Shared {
            workspace,
            owner,
            configured,
            choices,
            is_attended,
            front_end,
            servers,
            wanted,
        }))
    }

    /// Does what a front end asks, and waits for no server.
    pub fn handle_command(&self, command: LspCommand) -> Result<(), String> {
        match command {
            LspCommand::Check { serial, change, taken } => {
                self.check_proposal(serial, &change, &taken)
            }
            LspCommand::Enable { name, on } => return self.enable(&name, on),
            LspCommand::List => self
                .send(LspUpdate::Listed(self.all().iter().map(|server| server.listed()).collect())),
        }
        Ok(())
    }

    /// Finds the errors that `written` has added.
    pub async fn check_written(&self, written: Change) -> Findings {
        self.0.wanted.store(0, Relaxed);
        let (servers, written) = (self.running_on(&written), Arc::new(written));
        let start = |server: &Arc<Server>| {
            tokio::spawn(Arc::clone(server).check(self.project(), Arc::clone(&written), || true))
        };
        let checks = Vec::from_iter(servers.iter().map(start));
        let (deadline, mut findings) = (Instant::now() + WAIT_AFTER_WRITE, Findings::default());
        for (server, check) in servers.iter().zip(checks) {
            if os::lock(&server.status).is_behind {
                continue;
            }
            match timeout_at(deadline, check).await {
                Ok(Ok((CheckState::Done { errors, .. }, _))) => findings.errors.extend(errors),
                Ok(failed) => findings.warnings.extend(failed.ok().and_then(|(_, line)| line)),
                Err(_) => {
                    let mut status = os::lock(&server.status);
                    status.is_behind = true;
                    if !std::mem::replace(&mut status.was_late, true) {
                        let seconds = WAIT_AFTER_WRITE.as_secs();
                        findings.warnings.push(t!("lsp-late", name = &server.name, seconds));
                    }
                }
            }
        }
        findings
    }

    fn check_proposal(&self, serial: u64, change: &Change, taken: &[bool]) {
        self.0.wanted.store(serial, Relaxed);
        if self.running_on(change).is_empty() {
            return;
        }
        let change = Arc::new(change.only(taken));
        for server in self.running_on(&change) {
            let (this, change, name) = (self.clone(), Arc::clone(&change), server.name.clone());
            self.send(LspUpdate::Check {
                serial,
                server: name.clone(),
                state: CheckState::Running,
            });
            tokio::spawn(async move {
                let is_wanted = || this.0.wanted.load(Relaxed) == serial;
                let (state, failure) = server.check(this.project(), change, is_wanted).await;
                failure.into_iter().for_each(|line| this.send(LspUpdate::Failed(line)));
                this.send(LspUpdate::Check { serial, server: name, state });
            });
        }
    }

    fn enable(&self, name: &str, on: bool) -> Result<(), String> {
        let server = self.all().iter().find(|server| server.name == name);
        let server = server.ok_or_else(|| t!("lsp-unknown", name))?;
        *os::lock(&server.status) = Status { is_on: Some(on), ..Status::default() };
        if !on {
            server.stop_after(Duration::ZERO);
        }
        if server.is_configured {
            return Ok(());
        }
        Choices::save(&self.0.choices, &server.settings.command, on)
            .map_err(|error| t!("lsp-not-saved", cause = error.to_string()))
    }

    /// The servers that are on and check a file of `change`. One that has never been offered is offered.
    fn running_on(&self, change: &Change) -> Vec<Arc<Server>> {
        let covers = |server: &Server, path: &str| server.settings.glob.matches(path);
        let is_configured =
            |path| self.all().iter().any(|one| one.is_configured && covers(one, path));
        let mut running = Vec::new();
        for server in self.all() {
            let mut paths = change.files.iter().map(|file| file.path.as_str());
            if !paths
                .any(|path| covers(server, path) && (server.is_configured || !is_configured(path)))
            {
                continue;
            }
            if server.is_on() {
                running.push(Arc::clone(server));
            } else if self.0.is_attended && os::lock(&server.status).is_on.is_none() {
                // If this cannot be saved, the next session offers it again.
                let _ = self.enable(&server.name, false);
                self.send(LspUpdate::Offered(server.listed()));
            }
        }
        running
    }

    /// The servers of the settings, and then the well-known ones that are installed.
    fn all(&self) -> &[Arc<Server>] {
        let Shared { configured, choices, servers, .. } = &*self.0;
        servers.get_or_init(|| {
            let own = configured.iter().map(|(name, settings)| {
                Server::new(name.clone(), settings.clone(), true, Some(true))
            });
            let (choices, path) = (Choices::read(choices), std::env::var_os("PATH"));
            let installed = known::installed(&path.unwrap_or_default()).into_iter();
            let others = installed.filter(|(name, _)| !configured.contains_key(name)).map(
                |(name, settings)| {
                    let is_on = choices.get(&settings.command);
                    Server::new(name, settings, false, is_on)
                },
            );
            own.chain(others).map(Arc::new).collect()
        })
    }

    fn project(&self) -> (Arc<Workspace>, Owner) {
        (Arc::clone(&self.0.workspace), self.0.owner.clone())
    }

    fn send(&self, update: LspUpdate) {
        // If the front end is gone, nobody needs to know.
        let _ = self.0.front_end.send(Event::Live(Delta::Lsp(update)));
    }
}
