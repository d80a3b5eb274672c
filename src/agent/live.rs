//! Turns the pieces of a streaming reply into what the user sees meanwhile. The work for a piece
//! depends only on its own size. Nothing here decides anything: the finished reply is read afresh.

use super::draft::Draft;
use super::protocol::Protocol;
use super::protocol::text::{Part, Section, Splitter};
use crate::bus::Delta;
use crate::model::Piece;
use crate::workspace::Workspace;

pub struct Live<'a> {
    /// Only for the text protocol.
    splitter: Option<Splitter>,
    view: View<'a>,
}

struct View<'a> {
    workspace: &'a Workspace,
    show: &'a dyn Fn(Delta),
    said: String,
    /// The call being written, and its place in the reply.
    call: Option<(usize, Draft)>,
    /// The text protocol's tool name, so far.
    name: String,
}

impl<'a> Live<'a> {
    pub fn new(protocol: Protocol, workspace: &'a Workspace, show: &'a dyn Fn(Delta)) -> Self {
        Self {
            splitter: (protocol == Protocol::Text).then(Splitter::default),
            view: View { workspace, show, said: String::new(), call: None, name: String::new() },
        }
    }

    pub fn take(&mut self, piece: Piece) {
        let view = &mut self.view;
        let (Piece::Text(text) | Piece::Thinking(text) | Piece::Call { arguments: text, .. }) =
            piece;
        (view.show)(Delta::Received(text.len()));
        match (piece, &mut self.splitter) {
            (Piece::Thinking(_), _) => (view.show)(Delta::Thought(text.into())),
            (Piece::Text(_), None) => view.say(text),
            (Piece::Text(_), Some(splitter)) => splitter.push(text, &mut |part| view.take(part)),
            (Piece::Call { index, name, .. }, _) => {
                // Where calls are interleaved, the preview stays with the latest.
                if view.call.as_ref().is_none_or(|(current, _)| *current < index) {
                    view.call = Some((index, Draft::new(name, view.show)));
                }
                if let Some((_, draft)) = view.call.as_mut().filter(|(at, _)| *at == index) {
                    draft.push(text, view.workspace, view.show);
                }
            }
        }
    }

    /// All that has been shown as words for the user.
    pub fn said(self) -> String {
        self.view.said
    }
}

impl View<'_> {
    fn say(&mut self, text: &str) {
        let text = if self.said.is_empty() { text.trim_start() } else { text };
        if !text.is_empty() {
            self.said.push_str(text);
            (self.show)(Delta::Text(text.into()));
        }
    }

    fn take(&mut self, part: Part) {
        match part {
            Part::Start(Section::Action) => self.name.clear(),
            Part::Start(Section::Input) => {
                self.call = Some((0, Draft::new(self.name.trim(), self.show)))
            }
            Part::Text(Section::Opening | Section::Answer, text) if self.call.is_none() => {
                self.say(text)
            }
            Part::Text(Section::Thought, text) => (self.show)(Delta::Thought(text.into())),
            Part::Text(Section::Action, text) => self.name.push_str(text),
            Part::Text(Section::Input, text) => {
                if let Some((_, draft)) = &mut self.call {
                    draft.push(text, self.workspace, self.show);
                }
            }
            Part::Start(_) | Part::Text(..) => {}
        }
    }
}
