//! The list of a project's instructions, skills, commands, hooks and servers.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::Project;
use crate::agent::AgentConfig;
use crate::bus::{ServerStatus, TrustQuestion};
use crate::config::McpServer;
use crate::extensions::{Commands, Instructions, Kind, Places, Programs, Report, State, Trust};
use crate::locale::t;
use crate::locate::Listing;
use crate::mcp::{self, Servers};
use crate::process::Owner;
use crate::{os, plain, tools};

/// The extensions that a launch has found.
#[derive(Default)]
pub struct Launched {
    pub commands: Commands,
    pub programs: Programs,
    pub notices: Vec<String>,
    /// What the user has not been asked yet.
    pub questions: Vec<TrustQuestion>,
}

impl Launched {
    /// Gives `config` the hooks and the servers, and has its user told of the rest.
    pub fn equip(&mut self, config: &mut AgentConfig) {
        let root = config.services.workspace.root();
        let files = self
            .programs
            .files
            .iter()
            .flat_map(|file| [file.clone(), file.canonicalize().unwrap_or_default()]);
        config
            .policy
            .guarded
            .extend(files.filter_map(|file| Some(file.strip_prefix(root).ok()?.to_owned())));
        config.programs = std::mem::take(&mut self.programs);
        config.settings.notices.append(&mut self.notices);
        if !config.policy.attended {
            config.settings.notices.extend(reminders(std::mem::take(&mut self.questions)));
        }
    }
}

/// The lines on what is not trusted. An import is named by the turn that goes without it.
fn reminders(questions: Vec<TrustQuestion>) -> impl Iterator<Item = String> {
    questions.into_iter().filter(|question| !question.is_import).map(|question| question.reminder)
}

impl Project {
    pub fn places(&self) -> Places {
        Places::new(&self.workspace, &self.settings)
    }

    /// All that there is, also in the folders below the project. `is_reserved` knows the screen's own commands.
    pub fn extensions(&self, is_reserved: fn(&str) -> bool) -> Report {
        let (places, listing) = (self.places(), Listing::new(&self.workspace, &[]));
        let mut instructions = Instructions::outer(&places);
        let folders =
            listing.files().iter().filter_map(|file| Instructions::folder_of(Path::new(file)));
        BTreeSet::from_iter(folders).into_iter().for_each(|folder| instructions.add_nested(folder));
        let mut report = instructions.report;
        Commands::load(&places, is_reserved, &mut report);
        Programs::load(&places, &self.settings, &mut report);
        report
    }

    /// Loads what a front end and an agent need of them at launch.
    pub fn launch_extensions(&self, is_reserved: fn(&str) -> bool) -> Launched {
        let (places, mut report) = (self.places(), Report::default());
        let mut commands = Commands::load(&places, is_reserved, &mut report);
        let programs = Programs::load(&places, &self.settings, &mut report);
        programs.servers.keys().for_each(|name| commands.set_server(name.clone(), Vec::new()));
        report.entries.extend(Instructions::outer(&places).report.entries);
        let trust = Trust::read(&places);
        let is_new =
            |question: &TrustQuestion| question.keys.iter().any(|key| !trust.has_answered(key));
        let (questions, declined): (Vec<_>, Vec<_>) =
            report.questions().into_iter().partition(is_new);
        let mut launched = Launched { commands, programs, notices: report.notices(), questions };
        launched.notices.extend(reminders(declined));
        launched
    }

    /// Starts those of the servers that may run which are `wanted`, to see what comes of it.
    pub async fn try_servers(&self, wanted: fn(&McpServer) -> bool) -> Vec<ServerStatus> {
        let mut programs = Programs::load(&self.places(), &self.settings, &mut Report::default());
        programs.servers.retain(|_, server| wanted(server));
        let (project, data) = (self.workspace.root().into(), self.folders.data.clone());
        let statuses = Arc::new(Mutex::new(Vec::new()));
        let (shared, setting) =
            (Arc::clone(&statuses), mcp::Setting { project, data, owner: Owner::unique() });
        Servers::start(programs.servers, setting, move |status| os::lock(&shared).push(status))
            .offers()
            .await;
        os::lock(&statuses).clone()
    }
}

/// Adds to `report` what has come of starting its servers.
pub fn add_statuses(report: &mut Report, statuses: &[ServerStatus]) {
    let count = statuses.iter().map(|status| status.tools).sum();
    let is_deferred = tools::are_many(count, statuses.iter().map(|status| status.bytes.1).sum());
    for entry in
        report.entries.iter_mut().filter(|it| it.kind == Kind::Server && it.state == State::Loaded)
    {
        let facts = match statuses.iter().find(|status| status.name == entry.name) {
            None => vec![t!("extension-starting")],
            Some(ServerStatus { failure: Some(cause), .. }) => {
                entry.state = State::Broken(t!(
                    "extension-server-failed",
                    cause = plain::one_line(cause, 600)
                ));
                continue;
            }
            Some(ServerStatus {
                name,
                tools,
                bytes: (names, definitions),
                prompts,
                has_resources,
                ..
            }) => {
                entry.cost =
                    if is_deferred { (*names, *definitions) } else { (names + definitions, 0) };
                let prompts = Vec::from_iter(
                    prompts.iter().map(|prompt| format!("/{}", prompt.command(name))),
                );
                let resources =
                    has_resources.then(|| t!("extension-resources")).unwrap_or_default();
                vec![
                    t!("extension-tools", count = *tools),
                    plain::join_truncated(&prompts, 4),
                    resources,
                ]
            }
        };
        let parts = facts.into_iter().chain([entry.note.clone()]);
        entry.note = parts.filter(|part| !part.is_empty()).join(" · ");
    }
}
