//! The preview of a call that is still arriving: its target, and for a write or an edit the text
//! that goes and the text that comes. The arguments may come in any order.

mod fields;

use crate::bus::{Action, Delta, Side};
use crate::plain;
use crate::tools::{ToolEntry, ToolSet};
use crate::workspace::Workspace;
use fields::{Field, Scanner};

/// The screen keeps a row for each line that a preview replaces.
const MOST_OLD_LINES: usize = 200_000;

pub struct Preview {
    scanner: Scanner,
    call: Partial,
    /// After the JSON, a file's text may come in a fence.
    fence: Fence,
}

enum Fence {
    /// With the start of the current line.
    Ahead(String),
    /// With backticks at the start of the current line, held back, if it has nothing else so far.
    Inside(Option<String>),
    Behind,
}

#[derive(Default)]
struct Partial {
    /// Empty until the JSON names it, if nothing ahead of the JSON did.
    tool: String,
    /// What that name means, so that it is not looked up for every token.
    entry: Option<&'static ToolEntry>,
    /// The string being read, if it is a short one.
    value: String,
    has_target: bool,
    path: Option<String>,
    old: String,
    old_is_whole: bool,
    new: String,
    started: bool,
}

impl Preview {
    pub fn new(tool: &str, show: &dyn Fn(Delta)) -> Self {
        let mut call = Partial::default();
        call.name(tool, show);
        Self { scanner: Scanner::default(), call, fence: Fence::Ahead(String::new()) }
    }

    /// For a reply that is to hold nothing but the content of `path`.
    pub fn of_content(path: &str) -> Self {
        let call =
            Partial { tool: "write_file".into(), path: Some(path.into()), ..Partial::default() };
        Self { scanner: Scanner::finished(), call, fence: Fence::Ahead(String::new()) }
    }

    /// What comes now is part of a value, whatever it looks like.
    pub fn is_in_text(&self) -> bool {
        self.scanner.in_string() || matches!(self.fence, Fence::Inside(_))
    }

    pub fn push(&mut self, text: &str, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let rest = self.scanner.push(text, &mut |field| self.call.take(field, workspace, show));
        let content: String =
            rest.chars().filter_map(|character| self.fence.take(character)).collect();
        if !content.is_empty() {
            self.call.take(
                Field { key: "content", text: &content, complete: false },
                workspace,
                show,
            );
        }
    }
}

impl Fence {
    /// The content that `character` adds.
    fn take(&mut self, character: char) -> Option<String> {
        match (&mut *self, character) {
            (Self::Ahead(line), '\n') if line.starts_with("```") => {
                *self = Self::Inside(Some(String::new()))
            }
            (Self::Ahead(line), '\n') => line.clear(),
            (Self::Ahead(line), _) if line.len() < 3 => line.push(character),
            (Self::Inside(Some(ticks)), '`') => ticks.push('`'),
            (Self::Inside(Some(ticks)), '\n') if ticks.len() >= 3 => *self = Self::Behind,
            (Self::Inside(held), _) => {
                let ticks = std::mem::replace(held, (character == '\n').then(String::new));
                return Some(format!("{}{character}", ticks.unwrap_or_default()));
            }
            (Self::Ahead(_) | Self::Behind, _) => {}
        }
        None
    }
}

impl Partial {
    fn name(&mut self, given: &str, show: &dyn Fn(Delta)) {
        self.entry = ToolSet::built_in().find(given);
        self.tool = self.entry.map_or(plain::one_line(given, 80), |tool| tool.name.clone());
        if !["", "answer"].contains(&self.tool.as_str()) {
            show(Delta::Call { tool: self.tool.clone(), target: String::new() });
        }
    }

    fn take(&mut self, field: Field, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let Field { key, text, complete } = field;
        let argument = self.entry.and_then(|tool| tool.argument(key));
        let side = match (self.tool.as_str(), argument.unwrap_or(key)) {
            ("write_file", "content") | ("edit_file", "new") => Side::New,
            ("edit_file", "old") => Side::Old,
            ("", "thought") => return show(Delta::Thought(text.into())),
            ("answer", "text") => return show(Delta::Text(text.into())),
            (tool, key) => {
                if Action::TARGETS.contains(&key)
                    || (tool.is_empty() && ["tool", "name", "action"].contains(&key))
                {
                    self.value.push_str(text);
                    if complete {
                        self.learn(key, workspace, show);
                    }
                }
                return;
            }
        };
        if !self.started {
            self.start(workspace, show);
        }
        let kept = if side == Side::Old { &mut self.old } else { &mut self.new };
        kept.push_str(text);
        show(Delta::PreviewText(side, text.into()));
        if side == Side::Old && complete && !std::mem::replace(&mut self.old_is_whole, true) {
            self.start(workspace, show);
        }
    }

    fn learn(&mut self, key: &str, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let value = std::mem::take(&mut self.value);
        if !Action::TARGETS.contains(&key) {
            return self.name(&value, show);
        } else if !std::mem::replace(&mut self.has_target, true) {
            show(Delta::Call { tool: self.tool.clone(), target: plain::first_line(&value, 200) });
        }
        if key == "path" && self.path.is_none() {
            self.path = Some(value);
            if self.started {
                self.start(workspace, show);
            }
        }
    }

    /// Shows all that is known so far. It runs at most three times for a call.
    fn start(&mut self, workspace: &Workspace, show: &dyn Fn(Delta)) {
        self.started = true;
        let whole = self.tool == "write_file";
        let file = (self.path.as_ref())
            .filter(|_| whole || self.old_is_whole)
            .and_then(|path| workspace.read(&workspace.resolve(path).ok()?).ok());
        let (first_line, old) = match &file {
            Some(file) if whole => (0, file.lossy()),
            Some(file) if !self.old.is_empty() => {
                let place = file.find(&self.old).0.into_iter().next();
                (place.map_or(0, |place| file.line_at(place.start) - 1), self.old.as_str().into())
            }
            _ => (0, self.old.as_str().into()),
        };
        let path = plain::one_line(self.path.as_deref().unwrap_or(""), 200);
        show(Delta::Preview { path, first_line, whole });
        let old = old.split_inclusive('\n').take(MOST_OLD_LINES).collect();
        show(Delta::PreviewText(Side::Old, old));
        show(Delta::PreviewText(Side::New, self.new.clone()));
    }
}
