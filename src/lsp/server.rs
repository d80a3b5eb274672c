//! One language server: it is started for a check, and stopped when it is idle or has failed.

use std::sync::{Arc, Mutex};

use tokio::task::{AbortHandle, spawn_blocking};

use super::client::Client;
use super::connection::Failure;
use super::documents::{self, Document};
use super::errors;
use super::files::Files;
use crate::bus::{Change, CheckState, Diagnostic, LanguageServer};
use crate::config::LspServer;
use crate::locale::t;
use crate::process::Owner;
use crate::workspace::Workspace;
use crate::{os, plain};

/// The most errors that one check gives.
const MOST_ERRORS: usize = 200;

pub struct Server {
    pub name: String,
    pub settings: LspServer,
    /// Whether the user's settings name it. Otherwise it was found on the `PATH`.
    pub is_configured: bool,
    pub status: Mutex<Status>,
    /// A check holds the lock from start to end, so that checks take turns.
    client: tokio::sync::Mutex<Option<Client>>,
    idle_timer: Mutex<Option<AbortHandle>>,
}

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// Whether it may run. It is `None` until it has been offered.
    pub is_on: Option<bool>,
    /// A write has waited for it in vain, and it has not finished a check since.
    pub is_behind: bool,
    /// Whether the user has been told that it is slow.
    pub was_late: bool,
}

impl Server {
    pub fn new(
        name: String,
        settings: LspServer,
        is_configured: bool,
        is_on: Option<bool>,
    ) -> Self {
        let status = Mutex::new(Status { is_on, ..Status::default() });
        Self { name, settings, is_configured, status, client: None.into(), idle_timer: None.into() }
    }

    pub fn is_on(&self) -> bool {
        os::lock(&self.status).is_on == Some(true)
    }

    pub fn listed(&self) -> LanguageServer {
        let (name, program) = (self.name.clone(), self.settings.command.clone());
        LanguageServer { name, program, is_on: self.is_on() }
    }

    /// Finds the errors that `change` adds, if it `is_wanted` still when its turn comes.
    /// If the server fails, it is turned off, and this also gives the line that the user is to see.
    pub async fn check(
        self: Arc<Self>,
        (workspace, owner): (Arc<Workspace>, Owner),
        change: Arc<Change>,
        is_wanted: impl Fn() -> bool,
    ) -> (CheckState, Option<String>) {
        let mut client = self.client.lock().await;
        if !self.is_on() || !is_wanted() {
            return (CheckState::Failed, None);
        }
        let (project, glob) = (Arc::clone(&workspace), self.settings.glob.clone());
        let reading = move || (documents::of(&project, &change, &glob), Files::of(&project));
        let ((documents, has_all), files) = spawn_blocking(reading).await.unwrap_or_default();
        let is_gone = |document: &Document| document.is_deleted && !document.absolute.exists();
        let (gone, documents): (Vec<_>, Vec<_>) = documents.into_iter().partition(is_gone);
        // A file that is still to be deleted can be imported.
        let has_all = has_all && !documents.iter().any(|document| document.is_deleted);
        let checking = async {
            let client = match &mut *client {
                Some(running) => running,
                none => none.insert(Client::start(&self.settings, &owner, workspace.root()).await?),
            };
            client.update_files(files);
            self.compare(client, &documents, &gone, has_all).await
        };
        let result = tokio::time::timeout(self.settings.timeout, checking).await;
        let mut status = os::lock(&self.status);
        let was_behind = std::mem::take(&mut status.is_behind);
        match result.unwrap_or(Err(Failure::TimedOut)) {
            Ok(state) => {
                self.stop_after(self.settings.idle_timeout);
                (state, None)
            }
            Err(failure) => {
                (*client, status.is_on) = (None, Some(false));
                (CheckState::Failed, (!was_behind).then(|| self.describe(&failure)))
            }
        }
    }

    /// Asks about the new text first. Most changes have no errors, and the old text is then not needed.
    /// The files that are `gone` have been deleted by the change.
    async fn compare(
        &self,
        client: &mut Client,
        documents: &[Document],
        gone: &[Document],
        has_all: bool,
    ) -> Result<CheckState, Failure> {
        client.open(documents);
        let answers = client.errors(&Vec::from_iter(documents)).await?;
        let mut is_complete = has_all && answers.iter().all(Option::is_some);
        let mut suspects = Vec::new();
        for (document, found) in documents.iter().zip(answers) {
            let mut found = found.unwrap_or_default();
            let unwritten = documents.iter().filter(|document| document.is_unwritten);
            let count = found.len();
            found.retain(|error| !errors::is_import_of(error, unwritten.clone()));
            is_complete &= found.len() == count;
            suspects.extend((!found.is_empty()).then_some((document, found)));
        }
        let old = suspects.iter().map(|(document, _)| *document);
        let old = Vec::from_iter(old.filter(|document| document.before.is_some()));
        let mut earlier = Vec::new().into_iter();
        if !old.is_empty() {
            client.revert(documents);
            earlier = client.errors(&old).await?.into_iter();
        }
        client.close(documents).await;
        let mut errors = Vec::new();
        for (document, after) in suspects {
            let before =
                if document.before.is_some() { earlier.next().flatten() } else { Some(Vec::new()) };
            // With no word on the old text, there is no telling which errors are new.
            is_complete &= before.is_some();
            let added = before.map(|mut before| {
                before.retain(|error| !errors::is_import_of(error, gone));
                errors::added(document, before, after)
            });
            errors.extend(added.into_iter().flatten().map(|found| Diagnostic {
                path: document.path.clone(),
                line: found.line + 1,
                message: errors::without_foreign_literals(&found.message, documents),
                code: found.code,
                server: self.name.clone(),
            }));
        }
        errors.truncate(MOST_ERRORS);
        Ok(CheckState::Done { errors, is_complete })
    }

    /// Stops it after `idle`, unless another check has ended by then.
    pub fn stop_after(self: &Arc<Self>, idle: std::time::Duration) {
        let server = Arc::clone(self);
        let timer = tokio::spawn(async move {
            tokio::time::sleep(idle).await;
            let client = server.client.lock().await.take();
            if let Some(client) = client {
                client.stop().await;
            }
        });
        if let Some(earlier) = os::lock(&self.idle_timer).replace(timer.abort_handle()) {
            earlier.abort();
        }
    }

    fn describe(&self, failure: &Failure) -> String {
        let cause = match failure {
            Failure::NotStarted(error) => {
                t!("lsp-not-started", program = &self.settings.command, cause = error.to_string())
            }
            Failure::Ended(said) if said.trim().is_empty() => t!("lsp-ended"),
            Failure::Ended(said) | Failure::Refused(said) => {
                t!("lsp-ended-saying", said = plain::one_line(said, 160))
            }
            Failure::Garbled => t!("lsp-garbled"),
            Failure::TimedOut => t!("lsp-timed-out", seconds = self.settings.timeout.as_secs()),
        };
        t!("lsp-failed", name = &self.name, cause)
    }
}
