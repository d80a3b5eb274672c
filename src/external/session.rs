//! Opens a session with an agent, and puts that into the mode in which it asks.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::ExternalAgent;
use super::connection::{Connection, Failure};
use crate::acp::{self, Message};
use crate::bus::{AgentInfo, ModelInfo};
use crate::json::Lenient;
use crate::locale::t;
use crate::plain;
use crate::undo::Activity;

/// The modes in which the known agents ask before they write. The first that an agent has is taken.
const ASKING_MODES: [&str; 3] = ["read-only", "default", "ask"];

/// A running agent, with the one session that stepglass has open in it.
pub struct Session {
    pub connection: Connection,
    /// Its response to `initialize`.
    about: Value,
    /// Its id for the session, and its response when that was opened.
    opened: Option<(String, Value)>,
    /// How long it may take to answer.
    limit: Duration,
}

impl Session {
    pub fn start(
        agent: &ExternalAgent,
        folder: &Path,
        activity: &Activity,
        limit: Duration,
    ) -> Result<Self, Failure> {
        Ok(Self {
            connection: Connection::start(agent, folder, activity)?,
            about: Value::Null,
            opened: None,
            limit,
        })
    }

    pub fn id(&self) -> Option<&str> {
        self.opened.as_ref().map(|(id, _)| id.as_str())
    }

    pub fn takes_pictures(&self) -> bool {
        self.about["agentCapabilities"]["promptCapabilities"]["image"] == true
    }

    /// Whether the title of a command's call is the command itself. Another agent may put any words there.
    pub fn titles_are_commands(&self) -> bool {
        self.about["agentInfo"]["name"] == "gemini-cli"
    }

    /// Opens its `earlier` session if it can, and else a new one. Says whether it remembers the conversation.
    pub async fn open(
        &mut self,
        agent: &ExternalAgent,
        folder: &Path,
        earlier: Option<&str>,
    ) -> Result<bool, Failure> {
        // It reads and writes the files itself: version 2 of the protocol has no other way.
        let hello = json!({"protocolVersion": acp::VERSION, "clientCapabilities": {}, "clientInfo": acp::implementation()});
        self.about = self.connection.call("initialize", hello, self.limit).await?;
        let version = &self.about["protocolVersion"];
        if *version != acp::VERSION {
            return Err(Failure::Unfit(t!(
                "agent-other-version",
                name = agent.name(),
                version = plain::one_line(&version.to_string(), 20)
            )));
        }
        let place = json!({"cwd": folder.to_string_lossy(), "mcpServers": []});
        let resumed = self.resume(place.clone(), earlier).await?;
        let remembers = resumed.is_some();
        self.opened = Some(match resumed {
            Some(resumed) => resumed,
            None => {
                let opened = self.connection.call("session/new", place, self.limit).await?;
                let id = opened["sessionId"]
                    .as_str()
                    .ok_or_else(|| Failure::Garbled(plain::one_line(&opened.to_string(), 200)))?;
                (id.into(), opened)
            }
        });
        if let Some(model) = &agent.model {
            self.choose_model(agent, model).await?;
        }
        Ok(remembers)
    }

    async fn resume(
        &mut self,
        mut place: Value,
        earlier: Option<&str>,
    ) -> Result<Option<(String, Value)>, Failure> {
        let abilities = &self.about["agentCapabilities"];
        let (id, method) = match earlier {
            Some(id) if abilities["sessionCapabilities"]["resume"].is_object() => {
                (id, "session/resume")
            }
            Some(id) if abilities["loadSession"] == true => (id, "session/load"),
            _ => return Ok(None),
        };
        place["sessionId"] = id.into();
        match self.connection.call(method, place, self.limit).await {
            Err(Failure::Refused(_)) => Ok(None),
            opened => Ok(Some((id.into(), opened?))),
        }
    }

    fn response(&self) -> &Value {
        self.opened.as_ref().map_or(&Value::Null, |(_, opened)| opened)
    }

    /// Its setting of this `category`, or else null.
    fn setting(&self, category: &str) -> &Value {
        let mut settings = self.response()["configOptions"].items().iter();
        settings.find(|setting| setting["category"] == category).unwrap_or(&Value::Null)
    }

    async fn set(&mut self, method: &str, mut params: Value) -> Result<(), Failure> {
        params["sessionId"] = self.id().into();
        self.connection.call(method, params, self.limit).await.map(drop)
    }

    async fn choose_model(&mut self, agent: &ExternalAgent, model: &str) -> Result<(), Failure> {
        let setting = self.setting("model").clone();
        let result = match setting.is_null() {
            true => self.set("session/set_model", json!({"modelId": model})).await,
            false => {
                self.set(
                    "session/set_config_option",
                    json!({"configId": setting["id"], "value": model}),
                )
                .await
            }
        };
        let Err(Failure::Refused(_)) = result else { return result };
        let offered = Vec::from_iter(choices(&setting).map(String::from));
        let (count, models) = (offered.len(), plain::join_truncated(&offered, 12));
        Err(Failure::Unfit(t!("agent-no-such-model", name = agent.name(), model, count, models)))
    }

    /// Puts it into the mode in which it asks, if it has one. It may have left that since the last prompt.
    pub async fn make_it_ask(&mut self) -> Result<(), Failure> {
        let (modes, setting) =
            (self.response()["modes"]["availableModes"].items(), self.setting("mode"));
        if let Some(mode) =
            ASKING_MODES.iter().find(|mode| modes.iter().any(|own| own["id"] == **mode))
        {
            self.set("session/set_mode", json!({"modeId": mode})).await
        } else if let Some(mode) =
            ASKING_MODES.iter().find(|mode| choices(setting).any(|own| own == **mode))
        {
            self.set("session/set_config_option", json!({"configId": setting["id"], "value": mode}))
                .await
        } else {
            Ok(())
        }
    }

    pub fn info(&self, agent: &ExternalAgent) -> ModelInfo {
        let about = &self.about["agentInfo"];
        let name = about["title"]
            .as_str()
            .or(about["name"].as_str())
            .map(|name| plain::one_line(name, 60));
        let info = AgentInfo {
            name: name.unwrap_or_else(|| agent.name()),
            version: plain::one_line(about["version"].text(), 40),
            command: Some(agent.given.clone()),
            session: self.id().map(String::from),
        };
        let own = self.setting("model")["currentValue"]
            .as_str()
            .or(self.response()["models"]["currentModelId"].as_str());
        ModelInfo::of_agent(info, agent.model.as_deref().or(own.filter(|name| *name != "default")))
    }

    /// Sends a prompt, and gives the id of the response that ends its turn.
    pub fn prompt(&mut self, blocks: Vec<Value>) -> Value {
        let params = json!({"sessionId": self.id(), "prompt": blocks});
        self.connection.request("session/prompt", params)
    }

    pub fn cancel(&self) {
        let params = json!({"sessionId": self.id()});
        self.connection.send(Message::Notification { method: "session/cancel".into(), params });
    }
}

/// The values that `setting` can have. They may come in groups.
fn choices(setting: &Value) -> impl Iterator<Item = &str> {
    let all =
        setting["options"].items().iter().flat_map(|it| it["options"].items().iter().chain([it]));
    all.filter_map(|choice| choice["value"].as_str())
}
