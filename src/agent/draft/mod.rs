//! The preview of a call whose arguments are still arriving: its target, and for a write or an
//! edit the text that goes and the text that comes. The arguments may come in any order.

mod fields;

use crate::bus::{Action, Delta, Side};
use crate::plain;
use crate::workspace::Workspace;
use fields::{Field, Scanner};

pub struct Draft {
    scanner: Scanner,
    call: Partial,
}

#[derive(Default)]
struct Partial {
    tool: String,
    /// The string being read, if it is a short one.
    value: String,
    has_target: bool,
    path: Option<String>,
    old: String,
    old_is_whole: bool,
    new: String,
    started: bool,
}

impl Draft {
    pub fn new(tool: &str, show: &dyn Fn(Delta)) -> Self {
        let tool = plain::gist(tool, 80);
        show(Delta::Call { tool: tool.clone(), target: String::new() });
        Self { scanner: Scanner::default(), call: Partial { tool, ..Partial::default() } }
    }

    pub fn push(&mut self, json: &str, workspace: &Workspace, show: &dyn Fn(Delta)) {
        self.scanner.push(json, &mut |field| self.call.take(field, workspace, show));
    }
}

impl Partial {
    fn take(&mut self, field: Field, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let Field { key, text, complete } = field;
        let side = match (self.tool.as_str(), key) {
            ("write_file", "content") | ("edit_file", "new") => Some(Side::New),
            ("edit_file", "old") => Some(Side::Old),
            _ => None,
        };
        if let Some(side) = side {
            if !self.started {
                self.start(workspace, show);
            }
            let kept = if side == Side::Old { &mut self.old } else { &mut self.new };
            kept.push_str(text);
            show(Delta::DraftText(side, text.into()));
            if side == Side::Old && complete && !std::mem::replace(&mut self.old_is_whole, true) {
                self.start(workspace, show);
            }
        } else if Action::TARGETS.contains(&key) {
            self.value.push_str(text);
            if complete {
                self.learn(key, workspace, show);
            }
        }
    }

    fn learn(&mut self, key: &str, workspace: &Workspace, show: &dyn Fn(Delta)) {
        let value = std::mem::take(&mut self.value);
        if !std::mem::replace(&mut self.has_target, true) {
            show(Delta::Call {
                tool: self.tool.clone(),
                target: plain::gist_of_lines(&value, 200),
            });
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
                (place.map_or(0, |it| file.line_at(it.start) - 1), self.old.as_str().into())
            }
            _ => (0, self.old.as_str().into()),
        };
        let path = plain::gist(self.path.as_deref().unwrap_or(""), 200);
        show(Delta::Draft { path, first_line, whole });
        show(Delta::DraftText(Side::Old, old.into_owned()));
        show(Delta::DraftText(Side::New, self.new.clone()));
    }
}
