//! Turns the pieces of a streaming reply into what the user sees meanwhile. The work for a piece
//! depends only on its own size. It goes by the start of each line, and may be wrong for a moment:
//! the finished reply is read afresh.

use super::Protocol;
use super::parse::marker::{self, Marker};
use super::preview::Preview;
use crate::bus::{Delta, Extent, Finish, Focus};
use crate::focus;
use crate::model::StreamChunk;
use crate::tools::ToolSet;
use crate::workspace::Workspace;

/// How often the whole reply is parsed to see whether an "Observation:" lies inside a file's text.
const INVENTION_CHECKS: usize = 4;
/// Up to this size, the reply to a short question is read anew at each line, to see whether it has all that was asked for.
const LONGEST_SAMPLE: usize = 8 << 10;

/// The part of a reply that text now belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Section {
    Said,
    Thought,
    Name,
    Call,
    /// The final answer, in which nothing is a marker.
    Answer,
}

/// What opens a section besides the text protocol's markers.
const TAGS: [(&str, Section); 4] = [
    ("<think>", Section::Thought),
    ("</think>", Section::Said),
    ("<tool_call>", Section::Call),
    ("[TOOL_CALLS]", Section::Call),
];

/// A reply that is still streaming.
pub struct LiveReply<'a> {
    workspace: &'a Workspace,
    tools: &'a ToolSet,
    show: &'a dyn Fn(Delta),
    section: Section,
    /// The start of a line, held back while it may yet turn out to open a section.
    held: Option<String>,
    /// All of the reply so far.
    text: String,
    said: String,
    /// The name of the tool whose input is still to come.
    name: String,
    /// The call being written, and its place in the reply.
    call: Option<(usize, Preview)>,
    /// How many of the [`INVENTION_CHECKS`] have been made.
    checks: usize,
    /// Whether the model has begun to make up a result.
    is_inventing: bool,
    /// The short question that it answers.
    focus: Option<Focus>,
}

impl<'a> LiveReply<'a> {
    /// `awaited` is the file whose content the reply is to give.
    pub fn new(
        protocol: Protocol,
        awaited: Option<&str>,
        workspace: &'a Workspace,
        tools: &'a ToolSet,
        show: &'a dyn Fn(Delta),
    ) -> Self {
        let call = match awaited {
            Some(path) => Some(Preview::of_content(path)),
            None => (protocol == Protocol::Schema).then(|| Preview::new("", show)),
        };
        Self {
            workspace,
            tools,
            show,
            section: if call.is_some() { Section::Call } else { Section::Said },
            held: Some(String::new()),
            text: String::new(),
            said: String::new(),
            name: String::new(),
            call: call.map(|preview| (0, preview)),
            checks: 0,
            is_inventing: false,
            focus: None,
        }
    }

    /// Makes it the reply to `focus`, if there is one.
    pub fn answering(mut self, focus: Option<&Focus>) -> Self {
        let Some(focus) = focus else { return self };
        self.call = focus.piece().map(|piece| {
            let (path, old) = (&piece.site.path, focus::shown(piece));
            let line = piece.first_line();
            let mut preview = Preview::of_rewrite(path, line, &old, self.workspace, self.show);
            let opening = if piece.extent == Extent::NextLine { "```\n" } else { &focus.opening };
            preview.push(opening, self.workspace, self.show);
            (0, preview)
        });
        self.section = if self.call.is_some() { Section::Call } else { Section::Thought };
        Self { focus: Some(focus.clone()), ..self }
    }

    /// Shows one more piece. It ends the reply once the model has made its call and goes on to invent the result.
    pub fn take(&mut self, piece: StreamChunk) -> Option<Finish> {
        let (StreamChunk::Text(text)
        | StreamChunk::Thinking(text)
        | StreamChunk::Call { arguments: text, .. }) = piece;
        (self.show)(Delta::Received(text.len()));
        match piece {
            StreamChunk::Thinking("") => (self.show)(Delta::Reasoning),
            StreamChunk::Thinking(_) => (self.show)(Delta::Thought(text.into())),
            StreamChunk::Text(_) => self.split(text),
            StreamChunk::Call { index, name, .. } => {
                // Where calls are interleaved, the preview stays with the latest.
                if self.call.as_ref().is_none_or(|(current, _)| *current < index) {
                    self.call = Some((index, Preview::new(name, self.show)));
                }
                if let Some((_, preview)) = self.call.as_mut().filter(|(at, _)| *at == index) {
                    preview.push(text, self.workspace, self.show);
                }
            }
        }
        let ends_line = matches!(piece, StreamChunk::Text(text) if text.contains('\n'));
        let focus = self.focus.as_ref().filter(|_| ends_line && self.text.len() < LONGEST_SAMPLE);
        let is_complete = focus.is_some_and(|focus| focus::is_complete(focus, &self.text));
        (self.is_inventing || is_complete).then_some(Finish::Complete)
    }

    /// All that has been shown as words for the user.
    pub fn said(self) -> String {
        self.said
    }

    /// Passes `text` on line by line, and holds back the start of a line while it may be a marker.
    fn split(&mut self, mut text: &str) {
        self.text.push_str(text);
        while let Some(first) = text.chars().next() {
            let Some(held) = &mut self.held else {
                let (line, rest) = text.split_at(text.find('\n').map_or(text.len(), |at| at + 1));
                self.pass(line);
                text = rest;
                continue;
            };
            held.push(first);
            text = &text[first.len_utf8()..];
            let undecided =
                marker::may_begin(held) || TAGS.iter().any(|(tag, _)| tag.starts_with(&**held));
            let held = held.clone();
            if let Some(section) = self.opened_by(&held) {
                self.section = section;
                self.held = None;
            } else if !undecided {
                self.held = None;
                self.pass(&held);
            }
        }
    }

    /// The section that a line with this `start` opens, if any.
    fn opened_by(&mut self, start: &str) -> Option<Section> {
        let tagged = TAGS.iter().find(|(tag, _)| *tag == start).map(|(_, section)| *section);
        let in_file = self.call.as_ref().is_some_and(|(_, preview)| preview.is_in_text());
        let section = match marker::at(start).map(|(marker, _)| marker) {
            _ if in_file => return None,
            None => tagged?,
            Some(Marker::Thought) => Section::Thought,
            Some(Marker::Action) if self.said.is_empty() => Section::Name,
            Some(Marker::Input) => Section::Call,
            Some(Marker::Answer) if self.call.is_none() => Section::Answer,
            Some(Marker::Observation | Marker::Answer)
                if self.call.is_some() && self.checks < INVENTION_CHECKS =>
            {
                self.checks += 1;
                // After opening prose this may be thinking whose closing tag is still to come.
                self.is_inventing = self.said.is_empty()
                    && super::parse::parse(&self.text, false, self.tools).invented;
                return None;
            }
            Some(_) => return None,
        };
        if section == Section::Call {
            self.call = Some((0, Preview::new(self.name.trim(), self.show)));
        }
        if matches!(section, Section::Name | Section::Call) {
            self.name.clear();
        }
        Some(section)
    }

    /// Shows `text` as a part of the current section.
    fn pass(&mut self, text: &str) {
        match (self.section, &mut self.call) {
            (Section::Thought, _) => (self.show)(Delta::Thought(text.into())),
            (Section::Name, _) => self.name.push_str(text),
            (Section::Call, Some((_, preview))) => preview.push(text, self.workspace, self.show),
            (Section::Call, None) => {}
            (Section::Said | Section::Answer, _) => {
                let text = if self.said.is_empty() { text.trim_start() } else { text };
                if !text.is_empty() {
                    self.said.push_str(text);
                    (self.show)(Delta::Text(text.into()));
                }
            }
        }
        if text.ends_with('\n') && self.section != Section::Answer {
            self.held = Some(String::new());
        }
    }
}
