use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::matching::{self, EditRequest, Edited, Miss};
use super::{Context, Knowledge, Outcome, Refusal, Tool};
use crate::plain;
use crate::secrets::MASK;
use crate::workspace::{ProjectPath, Text};

/// The most lines that may be replaced without a read. A search shows a few lines with their
/// numbers.
const UNREAD_LINES: usize = 10;
const EMPTY_OLD: &str = "`old` is empty. To add text, put a neighbouring line in `old`, and that line \
    together with the added text in `new`.";

/// Replace `old`, or else a range of lines, with `new`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    path: String,
    /// Copied exactly from the file. Must occur once.
    old: Option<String>,
    new: String,
    /// Replace every occurrence
    all: Option<bool>,
    /// From 1
    start_line: Option<usize>,
    /// Included
    end_line: Option<usize>,
}

impl Tool for EditFile {
    fn check(&self) -> Result<(), &'static str> {
        match (&self.old, self.start_line.and(self.end_line)) {
            (None, None) => Err("missing field `old`, or else `start_line` and `end_line`"),
            _ => Ok(()),
        }
    }

    fn probes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let path = context.workspace.resolve(&self.path)?;
        let before = context.workspace.read(&path)?;
        // Some servers make a model fill in every argument, and it then gives "" and 0.
        let range = self.start_line.zip(self.end_line).filter(|&range| range != (0, 0));
        let old = self.old.as_deref().filter(|old| !old.is_empty());
        let Edited { text, repairs } = match (old, range) {
            (Some(old), _) => self.by_text(old, range, &path, &before)?,
            (None, Some(range)) => self.by_lines(range, &path, &before, context)?,
            (None, None) => return Err(Refusal(EMPTY_OLD.into())),
        };
        before.check_unseen_kept(&text, true).map_err(|cause| unchanged(&path, &cause))?;
        context.check_secrets_kept(&before, &text, old.unwrap_or(""))?;
        context.propose(path, Some(&before), &text, repairs)
    }
}

impl EditFile {
    /// Replaces `old`. A `range` of lines says which of several places is meant.
    fn by_text(
        &self,
        old: &str,
        range: Option<(usize, usize)>,
        path: &ProjectPath,
        before: &Text,
    ) -> Result<Edited, Refusal> {
        let within = range.map(|(first, last)| first..last.saturating_add(1));
        let wanted = EditRequest { old, new: &self.new, all: self.all == Some(true), within };
        let hint = || {
            let closest = matching::closest(before, old);
            closest.unwrap_or("Read the file, and copy the text exactly.".into())
        };
        matching::edit(before, &wanted).map_err(|miss| {
            Refusal(match miss {
                Miss::Nowhere if old.contains(MASK) => format!(
                    "`old` has {MASK}, which stands for a secret and is not in {path}. Leave that line out of `old` and `new`."
                ),
                Miss::Nowhere if !before.is_unicode() && !old.is_ascii() => format!(
                    "`old` was not found in {path}, which is not UTF-8: write \u{fffd} wherever it is shown. {}",
                    hint()
                ),
                Miss::Nowhere => format!("`old` was not found in {path}. {}", hint()),
                Miss::Nesting => format!("`old` is in {path} only with its lines nested in another way. {}", hint()),
                Miss::Several(lines) => format!(
                    "`old` occurs more than once in {path}, from line {}. Add neighbouring lines to make it unique, or set `all`.",
                    lines.iter().join(", ")
                ),
                Miss::Unsafe(cause) => format!("{path} was not changed. {cause}"),
            })
        })
    }

    /// Replaces a range of lines, counted from 1.
    fn by_lines(
        &self,
        (first, last): (usize, usize),
        path: &ProjectPath,
        before: &Text,
        context: &Context,
    ) -> Result<Edited, Refusal> {
        let total = before.line_count();
        if first == 0 || last < first - 1 || last > total {
            let length = plain::counted(total, "line");
            return Err(Refusal(format!(
                "{path} has {length}, counted from 1, so it has no lines {first}-{last}."
            )));
        }
        let lines = first - 1..last;
        let seen = context.seen.get(path.as_str()).map(|seen| &seen.lines);
        let was_seen =
            context.is_manual || seen.is_some_and(|seen| seen.start < first && last <= seen.end);
        let is_much = last + 1 - first > UNREAD_LINES || (first, last) == (1, total.max(1));
        let obstacle = if context.moved.get(path.as_str()).is_some_and(|&moved| moved < last) {
            "an earlier call of this reply has moved those lines"
        } else if context.knowledge(path, before) == Knowledge::Stale {
            "it has changed since you read it, so its lines may have moved"
        } else if is_much && !was_seen {
            "you have not read it there"
        } else {
            let (new, repairs) =
                matching::of_lines(path.as_str(), before, lines.clone(), &self.new);
            let text = before.retyped(lines, &new).map_err(|cause| unchanged(path, cause))?;
            return Ok(Edited { text, repairs });
        };
        Err(Refusal(format!("{path} was not changed: {obstacle}. Read those lines first.")))
    }
}

fn unchanged(path: &ProjectPath, cause: &str) -> Refusal {
    Refusal(format!("{path} was not changed. {cause}"))
}
