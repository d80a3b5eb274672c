//! Opens and lists sessions.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use serde_json::{Value, json};

use super::modes::Mode;
use super::session::Session;
use super::updates::Updates;
use super::{Input, Server};
use crate::acp::Error;
use crate::bus::{self, Event, FrontEnd, SessionSummary};
use crate::config::{KnownSecrets, McpServer, Remote, Transport};
use crate::host::{self, Project, Resume};
use crate::json::Lenient;
use crate::session::Archive;
use crate::undo::ProjectId;
use crate::workspace::Workspace;

const MOST_LISTED: usize = 500;

fn workspace_at(folder: &str) -> Result<Workspace, Error> {
    let refusal = |why: String| {
        Error::new(
            Error::BAD_PARAMS,
            format!("`cwd` has to be the absolute path of a folder{why}."),
        )
    };
    let folder = Some(Path::new(folder))
        .filter(|folder| folder.is_absolute())
        .ok_or_else(|| refusal(String::new()))?;
    Workspace::open(folder).map_err(|error| refusal(format!(": {error}")))
}

fn is_in(session: &SessionSummary, project: &ProjectId) -> bool {
    project.subfolder_of(&session.home).as_ref() == Some(project.subfolder())
}

impl Server {
    /// Opens a new session, or the `earlier` one, whose past the editor may want to be `replayed`.
    pub(super) fn open(
        &mut self,
        params: &Value,
        earlier: Option<&str>,
        is_replayed: bool,
    ) -> Result<Value, Error> {
        let workspace = workspace_at(params["cwd"].text())?;
        if let Some(id) = earlier {
            let project = host::project_id(&workspace, &self.folders);
            let archive = Archive::at(&self.folders.data);
            let found = archive.find(id).ok().filter(|found| found == id);
            let found = found.and_then(|id| archive.summary(id));
            found.filter(|session| is_in(session, &project)).ok_or_else(|| {
                let id = crate::plain::clip(id, 100);
                Error::new(Error::NOT_FOUND, format!("There is no session {id:?} in that folder."))
            })?;
            if let Some(session) = self.sessions.remove(id) {
                session.close(&mut self.client);
            }
        }
        self.options.resume = earlier.map(|id| Resume::Id(id.into()));
        let project = Project::at(&self.options, self.folders.clone(), workspace)?;
        let mut extensions = project.launch_extensions(|_| false);
        // No review can be shown outside a turn, so one that was left open is closed, as for a script.
        let mut config = project.agent_config(&self.options, false)?;
        extensions.equip(&mut config);
        config.policy.attended = true;
        config.policy.plan_mode |= bus::ends_in_plan_mode(&config.events);
        config.backend =
            Some(crate::engine::backend(endpoint(&config.settings)?, &config.settings)?);
        for given in params["mcpServers"].items() {
            let server = mcp_server(given);
            KnownSecrets::note(server.secrets());
            config.programs.servers.insert(given["name"].text().into(), server);
        }
        let (id, root) = (config.log.id().to_owned(), config.services.workspace.root().to_owned());
        let (mode, notices) = (
            Mode::of(config.policy.approve, config.policy.plan_mode),
            config.settings.notices.clone(),
        );
        notices.iter().for_each(|notice| (self.log)(notice));
        let mut updates = Updates::new(root);
        for event in &config.events {
            let past = updates.of_past(event).into_iter().filter(|_| is_replayed);
            past.for_each(|update| self.client.update(&id, update));
        }
        let warm_up = host::WarmUp::start(&config);
        let (FrontEnd { commands, mut events }, agent) = host::start_agent(config)?;
        let (inputs, own_id) = (self.inputs.clone(), id.clone());
        let forwarding = tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                let _ = inputs.send(Input::Event(own_id.clone(), Some(Box::<Event>::new(event))));
            }
            let _ = inputs.send(Input::Event(own_id, None));
        });
        let link = super::session::Link { commands, agent, forwarding, _warm_up: warm_up };
        self.sessions.insert(
            id.clone(),
            Session::new(id.clone(), link, updates, extensions.commands, mode, notices),
        );
        Ok(match earlier {
            Some(_) => json!({"modes": mode.state()}),
            None => json!({"sessionId": id, "modes": mode.state()}),
        })
    }

    pub(super) fn list(&self, params: &Value) -> Result<Value, Error> {
        let workspace = params["cwd"].as_str().map(workspace_at).transpose()?;
        let project =
            workspace.as_ref().map(|workspace| host::project_id(workspace, &self.folders));
        let is_wanted = |session: &SessionSummary| {
            session.imported.is_none()
                && session.home.project.starts_with('/')
                && project.as_ref().is_none_or(|project| is_in(session, project))
        };
        let describe = |it: SessionSummary| json!({"sessionId": it.id, "cwd": it.home.project, "title": it.task, "updatedAt": it.updated.to_string()});
        let sessions =
            Archive::at(&self.folders.data).list(project.as_ref())?.into_iter().filter(is_wanted);
        Ok(json!({"sessions": Vec::from_iter(sessions.take(MOST_LISTED).map(describe))}))
    }
}

/// The model with its key. A command for the key needs a runtime of its own, and so a thread.
fn endpoint(settings: &crate::config::Settings) -> anyhow::Result<crate::config::Endpoint> {
    std::thread::scope(|scope| scope.spawn(|| host::endpoint(settings)).join())
        .ok()
        .context("cannot get the key")?
}

/// A server as the editor describes it.
fn mcp_server(given: &Value) -> McpServer {
    let table = |list: &Value| {
        BTreeMap::from_iter(
            list.items()
                .iter()
                .map(|pair| (pair["name"].text().into(), pair["value"].text().into())),
        )
    };
    let transport = match given["url"].as_str() {
        Some(url) => Transport::Http(Remote {
            url: url.into(),
            is_sse: given["type"] == "sse",
            headers: table(&given["headers"]),
            token_variable: None,
            client_id: None,
            callback_port: None,
        }),
        None => Transport::Program {
            command: given["command"].text().into(),
            args: given["args"].items().iter().map(|word| word.text().into()).collect(),
            env: table(&given["env"]),
        },
    };
    McpServer { is_literal: true, ..McpServer::new(transport) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_editors_server_gets_its_values_as_they_are() {
        let given = json!({"command": "a", "args": ["${PATH}"]});
        let (transport, _) = mcp_server(&given).expanded("/".as_ref());
        assert!(matches!(transport, Transport::Program { args, .. } if args == ["${PATH}"]));
    }
}
