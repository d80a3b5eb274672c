//! A form of the set-up: what it says, what it offers, and a line to type in.

use std::cell::RefCell;

use ratatui::layout::Position;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::moved;
use crate::bus::{
    Command, Form, InputKind, Offer, ProgressHandle, Query, QueryResult, SetupOutcome, SetupStep,
    Switch,
};
use crate::config::Provider;
use crate::locale::{padded, t};
use crate::plain;
use crate::ui::keymap::KeyAction::{self, Back, Confirm, Quit};
use crate::ui::keymap::shared::{ENTER, ESC, LIST};
use crate::ui::keymap::{KeyContext, Keymap, bind, control};
use crate::ui::layer::{Context, Effect, Io, Layer, Placement, Response, Scene};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::panes::{Canvas, Panel, selection, split_bottom, view};
use crate::ui::text::{Motion, Row, Scroll, Styled, Wrap};
use crate::ui::theme;

pub static KEYMAP: Keymap = LIST.extend(&[&[
    bind(&[ENTER], Confirm, "key-choose"),
    bind(&[ESC], Back, "key-back"),
    bind(&[control('d')], Quit, "key-quit"),
    bind(&[control('o')], KeyAction::Sessions, "key-sessions"),
]]);

/// With no model the form stands in for the prompt, so Ctrl+C quits as it does there.
pub static WITHOUT_MODEL: Keymap = KEYMAP.extend(&[&[bind(&[control('c')], Quit, "key-quit")]]);

#[derive(Default)]
pub struct Setup {
    form: Form,
    /// The forms that led to this one.
    earlier: Vec<Form>,
    field: Prompt,
    /// The selected offer, and what was typed when it was selected.
    selected: (usize, String),
    scroll: RefCell<Scroll>,
    /// The step to start next.
    next: Option<SetupStep>,
    /// The progress of the step that is running.
    running: Option<ProgressHandle>,
    /// Whether that step may download, which takes long enough for the form to be put away.
    is_long: bool,
    error: Option<String>,
}

/// Whether `text` is a command for the prompt.
fn is_command(text: &str) -> bool {
    text.starts_with('/') || ["exit", "quit"].contains(&text.trim())
}

fn is_path(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '"', '\'']);
    let is_absolute =
        text.strip_prefix('/').is_some_and(|rest| plain::first_word(rest).0.contains(['/', '.']));
    is_absolute || text.starts_with(['.', '~']) || text.trim_end().ends_with(".gguf")
}

impl Setup {
    pub fn new(step: SetupStep) -> Self {
        let form = Form { title: t!("setup-title"), ..Form::default() };
        Self { form, next: Some(step), ..Self::default() }
    }

    fn confirm(&mut self) -> Vec<Effect> {
        let stray = self.stray();
        if stray.as_deref().is_some_and(is_command) {
            return vec![Effect::Close, Effect::Key(KeyAction::Send)];
        } else if stray.is_some() && self.error.is_none() {
            self.error = Some(t!("form-not-sent"));
        } else if self.running.is_none()
            && let Some(offer) = self.offers().into_iter().nth(self.selected())
        {
            self.next = Some(offer.step);
            return stray.map(|_| Effect::InsertInPrompt(self.field.take())).into_iter().collect();
        }
        Vec::new()
    }

    /// Stops the running step, or else returns to the previous form. Returns false if there is none.
    fn go_back(&mut self) -> bool {
        if self.stop() && !self.form.notes.is_empty() {
            self.error = self.is_long.then(|| t!("setup-stopped"));
            return true;
        } else if self.stray().is_some() {
            return false;
        }
        self.error = None;
        self.field.take();
        self.selected = Default::default();
        self.earlier.pop().map(|form| self.form = form).is_some()
    }

    /// Stops the running step. Returns whether there was one.
    fn stop(&mut self) -> bool {
        self.running.take().inspect(|progress| progress.cancelled.cancel()).is_some()
    }

    fn show(&mut self, form: Form) {
        let old = std::mem::replace(&mut self.form, form);
        // What was typed while the first form was on its way is meant for that.
        if !old.notes.is_empty() {
            self.earlier.push(old);
            self.field.take();
        }
        self.selected.0 = 0;
    }

    /// The typed text, if it is a task or a command that was meant for the prompt.
    pub fn stray(&self) -> Option<String> {
        let text = self.field.text();
        let is_prose = match self.form.entry {
            None => !text.is_empty(),
            // A local model may be a path, with blanks in it.
            Some(InputKind::Model(ref server) | InputKind::ModelForNow(ref server))
                if server.provider == Provider::Local && is_path(&text) =>
            {
                false
            }
            Some(InputKind::Model(_) | InputKind::ModelForNow(_)) => {
                text.trim().contains(' ') || is_command(&text)
            }
            Some(_) => false,
        };
        (is_prose && self.matching(&text).next().is_none()).then_some(text)
    }

    /// The form's offers whose names contain `typed`.
    fn matching(&self, typed: &str) -> impl Iterator<Item = &Offer> {
        let typed = typed.trim().to_lowercase();
        self.form.offers.iter().filter(move |offer| offer.label.to_lowercase().contains(&typed))
    }

    /// The offers to list: those that match, and the typed text itself if the form takes one.
    fn offers(&self) -> Vec<Offer> {
        let typed = if self.stray().is_some() { String::new() } else { self.field.text() };
        let text = typed.trim().to_owned();
        let mut offers = Vec::from_iter(self.matching(&text).cloned());
        offers.sort_by_key(|offer| offer.label != text);
        let is_new = !text.is_empty() && offers.iter().all(|offer| offer.label != text);
        let typed = |entry: &InputKind| Offer {
            label: plain::one_line(&text, 200),
            detail: t!("form-as-typed"),
            step: SetupStep::Given(entry.clone(), text.clone()),
        };
        offers.extend(self.form.entry.as_ref().filter(|_| is_new).map(typed));
        offers
    }

    fn selected(&self) -> usize {
        if self.selected.1 == self.field.text() { self.selected.0 } else { 0 }
    }
}

impl Layer for Setup {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (form, field) = split_bottom(view(canvas.buffer, scene.area).area, 3);
        let panel = Panel::new(form, false);
        let (width, height) = panel.size();
        let mut rows = Vec::new();
        if let Some(progress) = self.running.as_ref().map(ProgressHandle::read) {
            canvas.seen.is_animated = true;
            let bar = plain::transfer_bar(progress.done, progress.total);
            let doing = progress.activity;
            let doing = if doing.is_empty() { t!("layer-looking") } else { doing };
            rows.extend(Styled::new(&doing, theme::ATTENTION).rows(width, Wrap::Words));
            rows.push(Styled::new(&bar, theme::ACCENT).row(width));
        }
        if let Some(error) = &self.error {
            let mark = Span::styled("✗ ", theme::BAD);
            rows.extend(Styled::new(error, theme::BAD).hanging(&[mark], width, Wrap::Words));
            rows.push(Row::default());
        }
        let is_put_away = self.is_long && self.running.is_some();
        for note in self.form.notes.iter().filter(|_| !is_put_away) {
            rows.extend(Styled::new(note, theme::TEXT).rows(width, Wrap::Words));
        }
        rows.truncate(height.saturating_sub(4));
        rows.push(Row::default());
        let offers = if is_put_away { Vec::new() } else { self.offers() };
        let selected = if is_put_away { 0 } else { self.selected() };
        let widest = offers.iter().map(|offer| offer.label.width()).max().unwrap_or(0);
        let mut scroll = self.scroll.borrow_mut();
        scroll.reveal(selected..selected + 1);
        let mut window = scroll.window(offers.len(), height.saturating_sub(rows.len()), |index| {
            let (offer, (mark, style)) = (&offers[index], selection(index == selected));
            let line = Styled::new(mark, theme::KEY)
                .and(&(padded(&offer.label, widest.min(width / 2) + 1) + " "), theme::STRONG)
                .and(&offer.detail, if index == selected { theme::TEXT } else { theme::DIM });
            vec![line.row(width).style(style)]
        });
        window.rows.splice(..0, rows);
        let mut title = Styled::new(&self.form.title, theme::HEADING);
        if scene.context.live.model.is_none() {
            title.push(&format!("  {}", t!("notice-no-model")), theme::DIM);
        }
        panel.draw(canvas.buffer, &title, &window);
        let keys = [Confirm, KeyAction::Move(Motion::Rows(1)), Back, Quit];
        let hints = (scene.hints)(&keys[if is_put_away { 2 } else { 0 }..], width);
        Some(self.field.lay_out(form.width, 1).draw(canvas, &Panel::new(field, true), &hints, "> "))
    }

    fn placement(&self) -> Placement {
        Placement::ChatColumn
    }

    fn bindings(&self, context: Context) -> KeyContext {
        let is_first_run = context.live.model.is_none() && !context.is_busy;
        if is_first_run { &WITHOUT_MODEL } else { &KEYMAP }.context()
    }

    fn handle(&mut self, action: KeyAction, _: Context) -> Vec<Effect> {
        match action {
            Confirm => return self.confirm(),
            Back if self.go_back() => {}
            KeyAction::Move(motion) => {
                let index = moved(self.selected(), motion, self.offers().len());
                self.selected = (index, self.field.text());
            }
            other => return vec![Effect::Key(other)],
        }
        Vec::new()
    }

    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        self.field.type_in(typed);
        Some(Vec::new())
    }

    fn poll(&mut self) -> Option<Effect> {
        let step = self.next.take()?;
        if step == SetupStep::Tour {
            return Some(Effect::Io(Io::Run("tour")));
        }
        self.error = None;
        self.is_long = matches!(step, SetupStep::Local(..));
        let progress = self.running.insert(ProgressHandle::default());
        Some(Effect::Ask(Query::Setup(step, progress.clone())))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let Response::Query(Ok(QueryResult::Setup(progress, outcome))) = response else {
            return Vec::new();
        };
        // The outcome of a step that the user has stopped does not count.
        match self.running.take_if(|running| *running == progress).map(|_| outcome) {
            None => {}
            Some(Ok(SetupOutcome::Form(form))) => self.show(form),
            Some(Err(error)) => self.error = Some(format!("{error:#}")),
            Some(Ok(SetupOutcome::Chosen(server, model, message))) => {
                // Named in full, or a name such as ollama:latest would be read as a provider's.
                let model = Some(format!("{}:{model}", server.provider));
                // The user is about to type, and a model that is new has all of the instructions to read.
                let start = (server.provider == Provider::Local)
                    .then(|| Command::Draft(Some(String::new())));
                let switch =
                    Command::Switch(Switch { server: Some(server), model, ..Switch::default() });
                let effects = [Effect::Close, Effect::Send(switch), Effect::Announce(message)];
                return effects.into_iter().chain(start.map(Effect::Send)).collect();
            }
        }
        Vec::new()
    }

    fn close(&mut self) -> Option<Effect> {
        self.stop();
        self.stray().map(Effect::InsertInPrompt)
    }
}
