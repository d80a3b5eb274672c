//! The text that the chat pane shows before the first prompt.

use std::cell::{RefCell, RefMut};

use super::{Canvas, Panel, chat};
use crate::bus::Approve;
use crate::locale::t;
use crate::plain;
use crate::ui::keymap::{DebugAction, KeyAction, usual_key};
use crate::ui::text::Scroll;
use crate::ui::transcript::{Chat, Note};

pub struct Welcome {
    /// The project's folder. The tour has none to name.
    project: Option<String>,
    /// The name of the external agent, if there is one.
    agent: Option<String>,
    /// The lines that stand above the welcome text.
    pub remarks: Vec<Note>,
    chat: Chat,
    scroll: RefCell<Scroll>,
}

impl Welcome {
    pub fn new(project: Option<String>, agent: Option<String>) -> Self {
        Self {
            project,
            agent,
            remarks: Vec::new(),
            chat: Chat::default(),
            scroll: RefCell::default(),
        }
    }

    /// Writes the text again, in the current language.
    pub fn rewrite(&mut self, has_model: bool, approve: Approve, dry_run: bool) {
        self.chat = Chat::default();
        for (tone, text) in &self.remarks {
            self.chat.note(*tone, text);
        }
        let text = match &self.project {
            Some(project) if let Some(agent) = &self.agent => {
                let [project, agent] =
                    [project, agent].map(|text| plain::one_line(text, 400).replace('`', "'"));
                t!("welcome-agent", project, agent)
            }
            Some(project) => introduction(project, has_model, approve, dry_run),
            None => t!("welcome-tour"),
        };
        self.chat.add_markdown(&format!("# stepglass\n\n{text}"));
    }

    pub fn scroll(&self) -> RefMut<'_, Scroll> {
        self.scroll.borrow_mut()
    }

    pub fn draw(&self, canvas: &mut Canvas, panel: &Panel) {
        chat::draw(canvas, panel, &self.chat, chat::Extras::default(), &mut self.scroll());
    }
}

/// Returns the welcome text, as Markdown.
fn introduction(project: &str, has_model: bool, approve: Approve, dry_run: bool) -> String {
    let project = plain::one_line(project, 400).replace('`', "'");
    let start = if has_model { t!("welcome-start", project) } else { t!("welcome-no-model") };
    let promise = match approve {
        _ if dry_run => t!("welcome-dry-run"),
        Approve::None => t!("welcome-approve-none"),
        mode => t!("welcome-approve-mode", meaning = mode.meaning()),
    };
    let [send, cancel] = [KeyAction::Send, KeyAction::Cancel].map(usual_key);
    let [pause, inspect] =
        [DebugAction::Pause, DebugAction::Inspect].map(KeyAction::Debug).map(usual_key);
    t!("welcome-text", start, promise, send, pause, inspect, cancel)
}
