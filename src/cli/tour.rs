//! `stepglass tour`: the real screen, agent and tools on a scratch project, with recorded replies.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::{Flags, print, screen};
use crate::bus::{Finish, Reply, ToolCall};
use crate::config::Folders;
use crate::host::{NO_SCRATCH, Options, Project};
use crate::locale::t;
use crate::model::{Capabilities, Message, Request, Scripted};
use crate::workspace::Workspace;

const PROJECT: &str = include_str!("../../assets/tour-project.txt");
/// It needs nothing but a shell.
const CHECK: &str = "grep -q 'count: int = 1' cart.py || { echo 'An item with no count has to count once.'; exit 1; }\n";

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let top = tempfile::Builder::new().prefix("stepglass-tour-").tempdir().context(NO_SCRATCH)?;
    let [root, config, data] = ["shop", "config", "data"].map(|name| top.path().join(name));
    std::fs::create_dir(&root).context(NO_SCRATCH)?;
    std::fs::write(root.join("cart.py"), PROJECT).context(NO_SCRATCH)?;
    std::fs::write(root.join("check.sh"), CHECK).context(NO_SCRATCH)?;
    let workspace = Workspace::open(&root).context(NO_SCRATCH)?;
    // Of the user's settings only the appearance and the keys count, and nothing is kept.
    let mut bare = Options::default();
    bare.settings.profile = Some(String::new());
    let mut project = Project::at(&bare, Folders { config, data, home: None }, workspace)?;
    if let Ok(own) = Project::open(&flags.options()) {
        project.settings.look = own.settings.look;
        project.settings.keys = own.settings.keys;
    }
    let script: Script = toml::from_str(include_str!("../../assets/tour.toml"))?;
    let capabilities = Capabilities { window: Some(8192), ..Capabilities::default() };
    let reply = move |request| Ok(script.reply_to(request).unwrap_or_default());
    let model = Scripted::new("recorded replies", capabilities, reply);
    let (status, _) = screen::open(project, bare, Some(model))?;
    print::note(&format!("{}\n", t!("exit-tour-over")));
    Ok(status)
}

#[derive(Deserialize)]
struct Script {
    reply: Vec<Recorded>,
    /// How often each place has been asked for. Its replies take turns, so that samples differ.
    #[serde(skip)]
    asked: Mutex<HashMap<Option<Place>, usize>>,
}

/// The number of results so far, and whether the last one succeeded.
type Place = (usize, bool);

/// One of the tour's replies. Each text is in English and in Chinese.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    after: Option<Place>,
    thinking: [String; 2],
    text: [String; 2],
    tool: String,
    arguments: Value,
}

impl Script {
    fn reply_to(&self, Request { messages, .. }: Request) -> Option<Reply> {
        let results = messages.iter().filter(|sent| matches!(sent, Message::Result { .. })).count();
        let place = match messages.last()? {
            Message::Result { ok, .. } => Some((results, *ok)),
            _ => (results == 0).then_some((0, true)),
        };
        let is_chinese = matches!(&messages[0], Message::User(task) if !task.text().is_ascii());
        let times =
            *crate::os::lock(&self.asked).entry(place).and_modify(|it| *it += 1).or_default();
        let chosen =
            self.reply.iter().filter(|recorded| recorded.after == place).cycle().nth(times);
        let Recorded { thinking, text, tool, arguments, .. } = chosen.or(self.reply.last())?;
        let call = ToolCall { id: "".into(), name: tool.clone(), arguments: arguments.to_string() };
        Some(Reply {
            thinking: thinking[usize::from(is_chinese)].clone(),
            text: text[usize::from(is_chinese)].clone(),
            calls: Vec::from_iter((!tool.is_empty()).then_some(call)),
            finish: Finish::Complete,
            ..Reply::default()
        })
    }
}
