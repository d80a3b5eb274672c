//! Asks whether a project's hooks and servers may run, and whether its instructions may import a file.

use std::cell::RefMut;
use std::collections::VecDeque;

use ratatui::layout::Position;

use super::titled;
use crate::bus::{Command, Query, QueryResult, TrustQuestion};
use crate::locale::t;
use crate::page::Block;
use crate::ui::burst;
use crate::ui::keymap::shared::READER;
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, bind, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::prompt::Typed;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::{Scroll, Styled};
use crate::ui::theme;

pub static KEYMAP: Keymap = READER.extend(&[&[
    bind(&[letter('y')], KeyAction::Trust(true), "key-trust").yielding(),
    bind(&[letter('d')], KeyAction::Trust(false), "key-distrust").yielding(),
    bind(&[letter('n')], KeyAction::Back, "key-close").yielding(),
]]);

pub struct Trust {
    /// The first is the one that is shown.
    questions: VecDeque<TrustQuestion>,
    document: Document,
    /// The answer that is being saved.
    answer: Option<bool>,
}

impl Trust {
    pub fn new(questions: Vec<TrustQuestion>) -> Self {
        let mut layer =
            Self { questions: questions.into(), document: Document::default(), answer: None };
        layer.show();
        layer
    }

    fn show(&mut self) {
        let Some(question) = self.questions.front() else { return };
        let preface = Block::text(&question.preface, "");
        self.document = Document::default();
        self.document.fill([preface].into_iter().chain(question.blocks.clone()).collect());
    }
}

impl Layer for Trust {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let window = self.document.window(panel.size(), false, &mut canvas.budget);
        let title = match self.questions.front().filter(|question| !question.is_import) {
            Some(question) => {
                titled(t!("page-trust"), t!("trust-count", count = question.blocks.len()))
            }
            None => Styled::new(&t!("page-trust-import"), theme::ATTENTION),
        };
        panel.draw(canvas.buffer, &title, &window);
        let keys = [KeyAction::Trust(true), KeyAction::Trust(false), KeyAction::Back];
        panel.footnote(canvas.buffer, &(scene.hints)(&keys, panel.size().0), 9);
        None
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, _: Context) -> Vec<Effect> {
        match (action, self.questions.front()) {
            (KeyAction::Trust(is_trusted), Some(question)) if self.answer.is_none() => {
                self.answer = Some(is_trusted);
                vec![Effect::Ask(Query::Trust { keys: question.keys.clone(), is_trusted })]
            }
            (KeyAction::Trust(_), _) => Vec::new(),
            (other, _) => vec![Effect::Key(other)],
        }
    }

    /// Somebody who types has not read the question, so the rest of their words must not answer it.
    fn type_in(&mut self, typed: Typed) -> Option<Vec<Effect>> {
        let text = match typed {
            Typed::Paste(text) => text.into(),
            Typed::Key(key) => burst::character(key).filter(|it| !it.is_control())?.into(),
        };
        Some(vec![Effect::Close, Effect::InsertInPrompt(text)])
    }

    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        Some(self.document.scroll())
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let mut effects = match (response, self.answer.take()) {
            (Response::Query(Ok(QueryResult::Said(_))), Some(is_trusted))
                if let Some(question) = self.questions.pop_front() =>
            {
                match (is_trusted, question.is_import) {
                    (true, true) => Vec::new(),
                    (true, false) => {
                        vec![Effect::Send(Command::Reload), Effect::Announce(t!("trust-given"))]
                    }
                    (false, _) => vec![Effect::Warn(question.reminder)],
                }
            }
            (Response::Query(Err(error)), _) => return vec![Effect::error(&error)],
            (_, answer) => {
                self.answer = answer;
                return Vec::new();
            }
        };
        self.show();
        effects.extend(self.questions.is_empty().then_some(Effect::Close));
        effects
    }

    fn close(&mut self) -> Option<Effect> {
        // An import is named by the turn that goes without it.
        let programs = self.questions.drain(..).find(|question| !question.is_import)?;
        Some(Effect::Warn(programs.reminder))
    }
}
