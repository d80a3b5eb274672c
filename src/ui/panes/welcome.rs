//! What the chat shows before the first prompt.

use std::cell::{RefCell, RefMut};

use super::{Canvas, Panel, chat};
use crate::bus::Approve;
use crate::locale::tr;
use crate::ui::keymap::{DebugAction, KeyAction, usual_key};
use crate::ui::text::Scroll;
use crate::ui::transcript::{Chat, Tone};

pub struct Welcome {
    /// The project's folder. The tour has none to name.
    project: Option<String>,
    /// The lines that stand above the welcome text.
    pub remarks: Vec<(Tone, String)>,
    chat: Chat,
    scroll: RefCell<Scroll>,
}

impl Welcome {
    pub fn new(project: Option<String>, remarks: Vec<(Tone, String)>) -> Self {
        Self { project, remarks, chat: Chat::default(), scroll: Scroll::from_top().into() }
    }

    /// Writes the text again, in the current language.
    pub fn rewrite(&mut self, has_model: bool, approve: Approve, dry_run: bool) {
        self.chat = Chat::default();
        for (tone, text) in &self.remarks {
            self.chat.note(*tone, text);
        }
        let paragraphs = match &self.project {
            Some(project) => paragraphs(project, has_model, approve, dry_run),
            None => vec!["This is the tour. The line at the top says what to do.".into()],
        };
        let text: String = paragraphs.iter().map(|text| format!("\n\n{}", tr(text))).collect();
        self.chat.say(&format!("# stepglass{text}"));
    }

    pub fn scroll(&self) -> RefMut<'_, Scroll> {
        self.scroll.borrow_mut()
    }

    pub fn draw(&self, canvas: &mut Canvas, panel: &Panel) {
        chat::draw(canvas, panel, &self.chat, &mut self.scroll());
    }
}

/// The welcome text, as Markdown.
fn paragraphs(project: &str, has_model: bool, approve: Approve, dry_run: bool) -> Vec<String> {
    let promise = match approve {
        _ if dry_run => "This is a **dry run**: changes and commands are only shown.".into(),
        Approve::None => "Nothing is written or run until you approve it.".into(),
        mode => format!("In this mode **{}**.", mode.meaning()),
    };
    let [send, cancel] = [KeyAction::Send, KeyAction::Cancel].map(usual_key);
    let [pause, inspect] =
        [DebugAction::Pause, DebugAction::Inspect].map(KeyAction::Debug).map(usual_key);
    vec![
        match has_model {
            true => format!(
                "Say what you want done in `{}`.",
                crate::plain::one_line(project, 400).replace('`', "'")
            ),
            false => "No model is set up yet. `/setup` chooses one.".into(),
        },
        format!("You see each step as it happens. {promise} `/undo` reverts a turn."),
        "`/` lists the commands, `@` attaches a file, and `!` runs a shell command.".into(),
        format!(
            "`{send}` sends, `{pause}` pauses, `{inspect}` inspects a step, and `{cancel}` cancels."
        ),
        "New here? `/tour` takes two minutes.".into(),
    ]
}
