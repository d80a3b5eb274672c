//! `stepglass tour`: the real screen, agent and tools on a scratch project, with recorded replies.

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::{Flags, print, screen};
use crate::bus::{Finish, Reply, ToolCall};
use crate::config::Folders;
use crate::host::NO_SCRATCH;
use crate::host::Project;
use crate::locale::tr;
use crate::model::{Capabilities, Message, Request, Scripted};
use crate::workspace::Workspace;

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let top = tempfile::Builder::new().prefix("stepglass-tour-").tempdir().context(NO_SCRATCH)?;
    let [root, config, data] = ["shop", "config", "data"].map(|name| top.path().join(name));
    std::fs::create_dir(&root)
        .and_then(|()| {
            std::fs::write(root.join("cart.py"), include_str!("../../assets/tour-project.txt"))
        })
        .context(NO_SCRATCH)?;
    // Of the user's settings only the looks and the keys count, and nothing is kept.
    let mut bare = crate::host::Options::default();
    bare.settings.profile = Some(String::new());
    let mut project =
        Project::at(&bare, Folders { config, data }, Workspace::open(&root).context(NO_SCRATCH)?)?;
    let settings = &mut project.settings;
    if let Ok(own) = Project::open(&flags.options()) {
        (settings.look, settings.keys) = (own.settings.look, own.settings.keys);
    }
    let script: Script = toml::from_str(include_str!("../../assets/tour.toml"))?;
    let capabilities = Capabilities { window: Some(8192), ..Capabilities::default() };
    let model = Scripted::new("recorded replies", capabilities, move |request| {
        Ok(script.reply_to(&request))
    });
    let (status, _) = screen::open(project, &bare, Some(model))?;
    print::note(&format!(
        "{}\n",
        tr("That was the tour. To work on your own code, start stepglass in its folder.")
    ));
    Ok(status)
}

#[derive(Deserialize)]
struct Script {
    reply: Vec<Recorded>,
}

/// One of the tour's replies. Each text is in English and in Chinese.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    /// It follows this many results of the first turn, and a last one that succeeded or did not.
    after: Option<(usize, bool)>,
    thinking: [String; 2],
    text: [String; 2],
    tool: String,
    arguments: Value,
}

impl Script {
    fn reply_to(&self, request: &Request) -> Reply {
        let results = request
            .messages
            .iter()
            .filter(|message| matches!(message, Message::Result { .. }))
            .count();
        let place = match request.messages.last() {
            Some(Message::Result { ok, .. }) => Some((results, *ok)),
            _ => (results == 0).then_some((0, true)),
        };
        let is_chinese = matches!(request.messages.first(), Some(Message::User(task)) if !task.text().is_ascii());
        let chosen =
            self.reply.iter().find(|recorded| recorded.after == place).or(self.reply.last());
        let Some(Recorded { thinking, text, tool, arguments, .. }) = chosen else {
            return Reply::default();
        };
        let call =
            ToolCall { id: String::new(), name: tool.clone(), arguments: arguments.to_string() };
        Reply {
            thinking: thinking[usize::from(is_chinese)].clone(),
            text: text[usize::from(is_chinese)].clone(),
            calls: Vec::from_iter((!tool.is_empty()).then_some(call)),
            finish: Finish::Complete,
            ..Reply::default()
        }
    }
}
