//! The preview of a call that is still arriving: its target, and for a write or an edit the text
//! that goes and the text that comes. The arguments may come in any order.

mod fields;

use crate::bus::{Action, Delta, Side};
use crate::plain;
use crate::tools::{ToolEntry, ToolKind, ToolSet};
use crate::workspace::{Text, Workspace};
use fields::{Field, Scanner};

/// The most replaced lines that are shown, as the screen keeps a row for each.
const MOST_OLD_LINES: usize = 200_000;

/// The preview of one call.
pub struct Preview {
    scanner: Scanner,
    call: Partial,
    /// After the JSON, a file's text may come in a fence.
    fence: Fence,
}

/// Where the text is, with regard to a code fence.
enum Fence {
    /// Ahead of the fence, with the start of the current line.
    Ahead(String),
    /// Inside it. While the current line has nothing but backticks, they are held back here.
    Inside(Option<String>),
    Behind,
}

/// What is known of the call so far.
#[derive(Default)]
struct Partial {
    /// The tool's name. It is empty until the JSON gives it, if nothing ahead of the JSON did.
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
    /// The line at which `old` starts, if that is known ahead.
    first_line: Option<usize>,
    started: bool,
}

impl Preview {
    pub fn new(tool: &str, show: &dyn Fn(Delta)) -> Self {
        let mut call = Partial::default();
        call.name(tool, show);
        Self { scanner: Scanner::default(), call, fence: Fence::Ahead(String::new()) }
    }

    /// The preview of a reply that is to hold nothing but the content of `path`.
    pub fn of_content(path: &str) -> Self {
        let mut preview = Self { scanner: Scanner::finished(), ..Self::new("write_file", &drop) };
        preview.call.path = Some(path.into());
        preview
    }

    /// The preview of a reply that is to hold, in a fence, what replaces `old` from that `line` of the file at `path`.
    pub fn of_rewrite(
        path: &str,
        line: usize,
        old: &str,
        workspace: &Workspace,
        show: &dyn Fn(Delta),
    ) -> Self {
        let mut preview = Self { scanner: Scanner::finished(), ..Self::new("edit_file", show) };
        preview.call.first_line = Some(line);
        for (key, text) in [("path", path), ("old", old)] {
            preview.call.take(Field { key, text, complete: true }, workspace, show);
        }
        preview
    }

    /// Whether what comes now is part of a value, whatever it looks like.
    pub fn is_in_text(&self) -> bool {
        self.scanner.in_string() || matches!(self.fence, Fence::Inside(_))
    }

    pub fn push(&mut self, text: &str, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let rest = self.scanner.push(text, &mut |field| self.call.take(field, workspace, show));
        let text = &String::from_iter(rest.chars().filter_map(|next| self.fence.take(next)));
        if !text.is_empty() {
            let is_edit = self.call.entry.is_some_and(|tool| tool.kind == ToolKind::Edit);
            let key = if is_edit && self.call.old_is_whole { "new" } else { "content" };
            self.call.take(Field { key, text, complete: false }, workspace, show);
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
        let key = self.entry.and_then(|tool| tool.argument(key)).unwrap_or(key);
        let side = match (self.entry.map(|tool| tool.kind), self.tool.as_str(), key) {
            (Some(ToolKind::Write), _, "content") | (Some(ToolKind::Edit), _, "new") => Side::New,
            (Some(ToolKind::Edit), _, "old") => Side::Old,
            (_, "", "thought") => return show(Delta::Thought(text.into())),
            (_, "answer", "text") => return show(Delta::Text(text.into())),
            _ => return self.learn(Field { key, text, complete }, workspace, show),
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

    /// Takes a piece of any other field, which may name the tool or its target.
    fn learn(&mut self, field: Field, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let Field { key, text, complete } = field;
        let is_name = self.tool.is_empty() && ["tool", "name", "action"].contains(&key);
        if !is_name && !Action::TARGETS.contains(&key) {
            return;
        }
        self.value.push_str(text);
        let Some(value) = complete.then(|| std::mem::take(&mut self.value)) else { return };
        if is_name {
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
        let whole = self.entry.is_some_and(|tool| tool.kind == ToolKind::Write);
        let path = self.path.as_ref().filter(|_| whole || self.old_is_whole);
        let file = path.and_then(|path| workspace.read(&workspace.resolve(path).ok()?).ok());
        let line_of_old =
            |file: &Text| Some(file.line_at(file.find(&self.old).0.first()?.start) - 1);
        let (first_line, old) = match &file {
            Some(file) if whole => (0, file.lossy()),
            Some(file) if !self.old.is_empty() => {
                (line_of_old(file).unwrap_or(0), (&self.old).into())
            }
            _ => (0, (&self.old).into()),
        };
        let path = plain::one_line(self.path.as_deref().unwrap_or(""), 200);
        show(Delta::Preview { path, first_line: self.first_line.unwrap_or(first_line), whole });
        let old = old.split_inclusive('\n').take(MOST_OLD_LINES).collect();
        show(Delta::PreviewText(Side::Old, old));
        show(Delta::PreviewText(Side::New, self.new.clone()));
    }
}
