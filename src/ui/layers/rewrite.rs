//! The box for editing a call or an observation at a stop.

use ratatui::layout::Position;

use crate::bus::{Action, Command, Event, Intervention};
use crate::locale::t;
use crate::plain;
use crate::timeline::ToolCall;
use crate::ui::keymap::KeyAction::{self, Back, Confirm, LineBreak};
use crate::ui::keymap::shared::{ENTER, ESC};
use crate::ui::keymap::{KeyContext, Keymap, Letters, bind, control};
use crate::ui::layer::{Context, Effect, Io, Layer, Response, Scene};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{Canvas, view};
use crate::ui::text::Styled;
use crate::ui::theme;

#[rustfmt::skip]
pub static KEYMAP: Keymap = Keymap::new(Letters::Text, &[&[
    bind(&[control('s')], Confirm, "key-save"),
    bind(&[ENTER, control('j')], LineBreak, "key-new-line"),
    bind(&[ESC, control('c')], Back, "key-cancel"),
]]);

pub struct Rewrite {
    /// The id of the action whose observation is edited. Without one, the latest call is edited.
    observation: Option<String>,
    field: Prompt,
    /// Why the text was refused.
    error: Option<String>,
    /// The text, until it has been handed to the user's editor.
    for_editor: Option<String>,
}

impl Rewrite {
    pub fn new(observation: Option<String>, text: String, has_editor: bool) -> Self {
        let mut field = Prompt::with_text(&text);
        field.go_to_line(0);
        Self { observation, field, error: None, for_editor: has_editor.then_some(text) }
    }

    /// Sends the edit. The box stays open until the agent has taken it, so a refusal loses nothing.
    fn submit(&mut self, calls: &[ToolCall]) -> Vec<Effect> {
        match self.intervention(calls) {
            Ok(Some(edit)) => return vec![Effect::Send(Command::Intervene(edit))],
            Ok(None) => return unchanged(),
            Err(error) => self.error = Some(error),
        }
        Vec::new()
    }

    /// The edit, or `None` if the text still means what it did.
    fn intervention(&self, calls: &[ToolCall]) -> Result<Option<Intervention>, String> {
        let text = self.field.text();
        let Some(id) = self.observation.clone() else {
            let args = Action::parse_arguments(&text)?;
            let is_same = calls.last().is_some_and(|call| call.action.args == args);
            return Ok((!is_same).then_some(Intervention::Call { args }));
        };
        if text.trim().is_empty() {
            return Err(t!("rewrite-empty"));
        }
        let named = calls.iter().filter(|call| call.action.id == id);
        let is_same = named.filter_map(ToolCall::result).any(|old| old.lines().eq(text.lines()));
        Ok((!is_same).then_some(Intervention::Observation { id, text }))
    }
}

fn unchanged() -> Vec<Effect> {
    vec![Effect::Close, Effect::Notice(t!("rewrite-unchanged"))]
}

impl Layer for Rewrite {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let title = match (&self.error, &self.observation) {
            (Some(error), _) => Styled::new(&plain::one_line(error, 400), theme::BAD),
            (None, Some(_)) => Styled::new(&t!("rewrite-observation"), theme::STRONG),
            (None, None) => Styled::new(&t!("rewrite-call"), theme::STRONG),
        };
        let caret = self.field.lay_out(scene.area.width, height).draw(canvas, &panel, &title, "  ");
        panel.footnote(canvas.buffer, &(scene.hints)(&[Confirm, Back], width.saturating_sub(9)), 9);
        Some(caret)
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        match action {
            Confirm => self.submit(context.live.pending().calls),
            other => vec![Effect::Key(other)],
        }
    }

    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        self.field.type_in(typed);
        Some(Vec::new())
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        matches!(event, Event::Intervened(_) | Event::End { .. }).then_some(Effect::Close)
    }

    fn poll(&mut self) -> Option<Effect> {
        let name = if self.observation.is_some() { "observation.txt" } else { "call.toml" };
        Some(Effect::Io(Io::Edit { name: name.into(), text: self.for_editor.take()? }))
    }

    fn receive(&mut self, response: Response, context: Context) -> Vec<Effect> {
        match response {
            Response::Editor(Ok(text)) if text.lines().eq(self.field.text().lines()) => unchanged(),
            Response::Editor(Ok(text)) => {
                self.field = Prompt::with_text(&text);
                self.submit(context.live.pending().calls)
            }
            Response::Editor(Err(error)) => vec![Effect::Close, Effect::error(&error)],
            Response::Rejected(reason) => {
                self.error = Some(reason);
                Vec::new()
            }
            Response::Query(_) | Response::TerminalSize(..) => Vec::new(),
        }
    }
}
