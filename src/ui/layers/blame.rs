//! A file with the step that wrote each line, and why the selected line was written.

use ratatui::layout::Position;
use unicode_width::UnicodeWidthStr;

use super::titled;
use crate::bus::{self, Author, CallId, Query, QueryResult};
use crate::locale::{padded, t};
use crate::page::Block;
use crate::ui::keymap::shared::ENTER;
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, PickerAction, bind, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::Canvas;
use crate::ui::panes::picker::{self, Listing, Picker};
use crate::ui::text::{Budget, Code, Lines, Styled};
use crate::ui::theme;

const NEXT: KeyAction = KeyAction::Picker(PickerAction::NextWritten(1));

#[rustfmt::skip]
pub static KEYMAP: Keymap = picker::KEYMAP.extend(&[&[
    bind(&[ENTER], KeyAction::Confirm, "key-go-to-call"),
    bind(&[letter('n')], NEXT, "key-next-written").yielding(),
    bind(&[letter('p'), letter('N')], KeyAction::Picker(PickerAction::NextWritten(-1)), "key-previous-written").yielding(),
]]);

#[derive(Default)]
pub struct Blame {
    /// The query that is still to be sent.
    query: Option<Query>,
    /// The line to begin at, counted from 0.
    start: Option<usize>,
    blame: bus::Blame,
    code: Code,
    picker: Picker,
    /// The call that the page is about. It is `None` until that is settled.
    told: Option<Option<CallId>>,
    is_asking: bool,
}

/// Opens the blame of `path` as `change` left it, or else as it is now, at `line` or the first that an agent wrote.
pub fn open(
    path: String,
    change: Option<(String, bus::FileChange)>,
    line: Option<usize>,
) -> Effect {
    let blame = bus::Blame { path: path.clone(), ..bus::Blame::default() };
    Effect::open(Blame {
        query: Some(Query::Blame { path, change }),
        start: line,
        blame,
        ..Blame::default()
    })
}

impl Blame {
    fn call(&self) -> Option<&CallId> {
        self.blame.author_of(self.picker.selected).map(|author| &author.call)
    }

    /// The first line of the next run of lines that one call wrote, or of the previous one.
    fn next_run(&self, by: isize) -> Option<usize> {
        let (lines, here) = (&self.blame.lines, self.picker.selected);
        let starts = |line: &usize| {
            lines[*line].is_some() && (*line == 0 || lines[line - 1] != lines[*line])
        };
        let mut round = (here + 1..lines.len()).chain(0..here.min(lines.len()));
        if by > 0 { round.find(starts) } else { round.rfind(starts) }
    }

    fn line(&self, index: usize, names: &[String], budget: &mut Budget) -> Styled {
        let (author, width) =
            (self.blame.lines[index], names.iter().map(|name| name.width()).max().unwrap_or(0));
        let is_first =
            index == 0 || self.blame.lines[index - 1] != author || index == self.picker.selected;
        let name = author.filter(|_| is_first).map_or("", |place| &names[place]);
        let style = if author == self.blame.lines[self.picker.selected] {
            theme::ATTENTION
        } else {
            theme::ACCENT
        };
        let digits = self.blame.lines.len().to_string().len();
        let segments = self.code.lines.segments_of(index);
        let text = if segments.is_empty() {
            Styled::default()
        } else {
            self.code.segment(segments.start, budget)
        };
        Styled::new(&padded(name, width), style)
            .and(if author.is_some() { " ┃ " } else { "   " }, style)
            .and(&format!("{:digits$} ", index + 1), theme::DIM)
            .then(text)
    }
}

impl Layer for Blame {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let name = |Author { call, .. }: &Author| match scene.context.shown.id.as_ref()
            == Some(&call.session)
        {
            true => t!("blame-step", step = call.step),
            false => t!("blame-author", session = &call.session, step = call.step),
        };
        let names = Vec::from_iter(self.blame.authors.iter().map(name));
        let (count, lines) = (self.blame.lines.iter().flatten().count(), self.blame.lines.len());
        let note = match self.blame.as_of {
            _ if self.is_asking && lines == 0 => t!("layer-looking"),
            Some(step) => t!("blame-as-of", step),
            None => t!("blame-summary", count, lines),
        };
        let hints = [
            KeyAction::Back,
            KeyAction::Confirm,
            NEXT,
            KeyAction::Picker(PickerAction::ScrollPage(1)),
        ];
        self.picker.draw(
            canvas,
            scene.area,
            Listing {
                title: titled(t!("blame-title", path = &self.blame.path), note),
                header: Vec::new(),
                count: lines,
                item: &|index, _, budget| self.line(index, &names, budget),
                page_title: t!("blame-page", line = self.picker.selected + 1),
                hints: (scene.hints)(&hints, Picker::hints_width(scene.area)),
            },
        );
        None
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        match (action, self.call().cloned()) {
            (KeyAction::Confirm, Some(call))
                if context.shown.id.as_ref() == Some(&call.session) =>
            {
                vec![Effect::Close, Effect::SelectCall { step: call.step, call: call.call }]
            }
            (KeyAction::Confirm, Some(call)) => {
                vec![Effect::Ask(Query::Trace(call.session.clone()))]
            }
            (KeyAction::Confirm, None) => vec![Effect::Notice(t!("blame-not-agents"))],
            (KeyAction::Picker(PickerAction::NextWritten(by)), _) => {
                self.next_run(by).into_iter().for_each(|line| self.picker.jump_to(line));
                Vec::new()
            }
            _ if self.picker.handle(action, self.blame.lines.len()) => Vec::new(),
            _ => vec![Effect::Key(action)],
        }
    }

    fn poll(&mut self) -> Option<Effect> {
        let call = self.call().cloned();
        let query = match self.query.take() {
            Some(query) => query,
            None if self.is_asking || self.told.as_ref() == Some(&call) => return None,
            None => {
                self.told = Some(call.clone());
                if call.is_none() {
                    self.picker.show(vec![Block::text(t!("blame-not-agents"), "")]);
                }
                Query::Story(call?)
            }
        };
        self.is_asking = true;
        Some(Effect::Ask(query))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let Response::Query(result) = response else { return Vec::new() };
        self.is_asking = false;
        match result {
            Ok(QueryResult::Blame(blame)) => {
                let line = self.start.or(blame.lines.iter().position(Option::is_some)).unwrap_or(0);
                self.picker.jump_to(line.min(blame.lines.len().saturating_sub(1)));
                self.code = Code::new(&blame.path, Lines::of(&blame.text));
                self.blame = blame;
            }
            Ok(QueryResult::Story(blocks)) => self.picker.show(blocks),
            Ok(QueryResult::Trace(events))
                if let Some(&CallId { step, call, .. }) = self.call() =>
            {
                return vec![Effect::ShowPast(events), Effect::SelectCall { step, call }];
            }
            Ok(_) => {}
            // The session may have been deleted, and then only the start of its prompt is known.
            Err(error) if let Some(author) = self.blame.author_of(self.picker.selected) => {
                let cause = Block::text(t!("inspector-failed"), format!("{error:#}"));
                self.picker.show(vec![Block::text(t!("story-prompt"), &author.task), cause])
            }
            Err(error) => return vec![Effect::Close, Effect::error(&error)],
        }
        Vec::new()
    }
}
