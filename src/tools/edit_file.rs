use std::ops::Range;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::matching::{self, EditRequest, Edited, Miss};
use super::notebook::{self, CellAction, Notebook};
use super::write_file::WriteFile;
use super::{Context, FileShifts, Knowledge, Outcome, Refusal, Repairs, Tool, shifts};
use crate::plain;
use crate::secrets::MASK;
use crate::workspace::{self, ProjectPath, Text};

const MOST_EDITS: usize = 200;
const NO_CELLS: &str = "It is no notebook, so it has no cells.";
/// The most lines that may be replaced without a read. A search shows a few lines with their
/// numbers.
const UNREAD_LINES: usize = 10;
const EMPTY_OLD: &str = "`old` is empty. To add text, put a neighbouring line in `old`, and that line \
    together with the added text in `new`.";

/// Replace `old` with `new` in a file, or make a list of such edits. All apply or none.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    path: String,
    /// Exact text that occurs once
    old: Option<String>,
    new: Option<String>,
    /// Replace every occurrence
    all: Option<bool>,
    edits: Option<Vec<Edit>>,
    // A read shows no line numbers, so these are for a model that has them from elsewhere.
    #[schemars(extend("hidden" = true))]
    start_line: Option<usize>,
    #[schemars(extend("hidden" = true))]
    end_line: Option<usize>,
    #[schemars(extend("hidden" = true))]
    count: Option<usize>,
    // The read of a notebook tells of these.
    #[schemars(extend("hidden" = true))]
    cell: Option<String>,
    #[schemars(extend("hidden" = true))]
    cell_action: Option<CellAction>,
    #[schemars(extend("hidden" = true))]
    cell_type: Option<String>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Edit {
    #[schemars(required)]
    old: Option<String>,
    new: String,
    #[schemars(extend("hidden" = true))]
    all: Option<bool>,
    /// The first line, counted from 1.
    #[schemars(extend("hidden" = true))]
    start_line: Option<usize>,
    /// The last line.
    #[schemars(extend("hidden" = true))]
    end_line: Option<usize>,
    /// How often `old` is meant to occur.
    #[schemars(extend("hidden" = true))]
    count: Option<usize>,
}

/// A file in the course of a call's edits.
struct Work<'a> {
    context: &'a Context,
    path: &'a ProjectPath,
    /// The file as the call found it.
    before: &'a Text,
    text: Text,
    /// The cell of a notebook that the edits are limited to.
    cell: Option<usize>,
    /// How the lines have moved since the model read the file, and since the call began.
    since_read: FileShifts,
    since_start: FileShifts,
}

impl Tool for EditFile {
    fn check(&self) -> Result<(), &'static str> {
        let is_given = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.is_empty());
        let lacks_place =
            |edit: &Edit| edit.old.is_none() && edit.start_line.and(edit.end_line).is_none();
        match self.list().as_slice() {
            _ if self.is_for_cell() => Ok(()),
            _ if self.cell_type.is_some() && self.cell.is_none()
                || self.cell_action.is_some_and(|action| action != CellAction::Replace) =>
            {
                Err("a whole cell takes no `old`")
            }
            _ if self.has_list()
                && self.start_line.or(self.end_line).is_some_and(|line| line > 0) =>
            {
                Err("each of `edits` has its own lines")
            }
            [] => Err("missing field `new`"),
            _ if self.has_list() && (is_given(&self.old) || is_given(&self.new)) => {
                Err("give either `old` and `new`, or `edits`")
            }
            edits if edits.len() > MOST_EDITS => Err("it has over 200 edits"),
            edits if edits.iter().any(lacks_place) => Err("missing field `old`"),
            _ => Ok(()),
        }
    }

    fn probes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let path = context.workspace.resolve(&self.path)?;
        let edits = self.list();
        // Other agents make a file by an edit of nothing.
        if let [Edit { old: Some(old), new, start_line: None, .. }] = &edits[..]
            && old.is_empty()
            && context.workspace.read_if_present(&path)?.is_none_or(|text| text.body().is_empty())
        {
            return WriteFile { path: self.path.clone(), content: new.clone(), create_only: None }
                .run(context);
        }
        let before = context.workspace.read(&path)?;
        let cell = self
            .cell
            .as_deref()
            .map(|cell| cell_number(context, &path, &before, cell))
            .transpose()?;
        let Edited { text, repairs } = match self.is_for_cell() {
            true => self.of_cell(context, &path, &before, cell)?,
            false => Work { cell, ..Work::new(context, &path, &before) }.make(&edits)?,
        };
        before.check_unseen_kept(&text, true).map_err(|cause| unchanged(&path, &cause))?;
        let quoted = edits.iter().filter_map(|edit| edit.old.as_deref()).join("\n");
        context.check_secrets_kept(&before, &text, &quoted)?;
        context.propose(path, Some(&before), &text, repairs)
    }
}

impl EditFile {
    fn has_list(&self) -> bool {
        self.edits.as_ref().is_some_and(|edits| !edits.is_empty())
    }

    fn list(&self) -> Vec<Edit> {
        let Self { all, start_line, end_line, count, .. } = *self;
        let only = |new: &String| Edit {
            old: self.old.clone(),
            new: new.clone(),
            all,
            start_line,
            end_line,
            count,
        };
        match self.edits.as_ref().filter(|_| self.has_list()) {
            Some(edits) => {
                edits.iter().map(|edit| Edit { all: edit.all.or(all), ..edit.clone() }).collect()
            }
            None => self.new.iter().map(only).collect(),
        }
    }

    /// Whether it is about a whole cell of a notebook.
    fn is_for_cell(&self) -> bool {
        (self.cell.is_some() || self.cell_action.is_some())
            && self.old.is_none()
            && !self.has_list()
    }

    fn of_cell(
        &self,
        context: &Context,
        path: &ProjectPath,
        before: &Text,
        cell: Option<usize>,
    ) -> Result<Edited, Refusal> {
        let notebook =
            Notebook::parse(path.as_str(), before).ok_or_else(|| unchanged(path, NO_CELLS))?;
        if matches!(context.knowledge(path, before), Knowledge::Unread | Knowledge::Stale) {
            return Err(unchanged(
                path,
                "You have not read its cells as they are now. Read it first.",
            ));
        }
        let action = self.cell_action.unwrap_or(CellAction::Replace);
        let text = notebook.with_cell(
            action,
            cell.unwrap_or(0),
            self.cell_type.as_deref(),
            self.new.as_deref(),
        );
        Ok(Edited {
            text: text.map_err(|cause| unchanged(path, &cause))?,
            repairs: Repairs::default(),
        })
    }
}

impl<'a> Work<'a> {
    fn new(context: &'a Context, path: &'a ProjectPath, before: &'a Text) -> Self {
        let since_read = context.shifts.of(path.as_str(), &context.seen);
        Self {
            context,
            path,
            before,
            text: before.clone(),
            cell: None,
            since_read,
            since_start: FileShifts::default(),
        }
    }

    /// Makes `edits` one after the other.
    fn make(mut self, edits: &[Edit]) -> Result<Edited, Refusal> {
        let mut all = Repairs::default();
        for (number, edit) in (1..).zip(edits) {
            let failed = |Refusal(why)| match edits.len() {
                1 => Refusal(why),
                count => {
                    Refusal(format!("No edit was made, because of edit {number} of {count}: {why}"))
                }
            };
            let (Edited { text, repairs }, lines) = self.one(edit).map_err(failed)?;
            all.extend(repairs);
            if number < edits.len() {
                let made = match lines {
                    Some(old) => {
                        let end =
                            (old.end + text.line_count()).saturating_sub(self.text.line_count());
                        vec![workspace::Edit { new: old.start..end, old }]
                    }
                    None => shifts::between(&self.text, &text),
                };
                self.since_read = self.since_read.then(made.clone());
                self.since_start = self.since_start.then(made);
            }
            self.text = text;
        }
        Ok(Edited { text: self.text, repairs: all })
    }

    /// Makes `edit`, and gives the lines that it has replaced if it named them.
    fn one(&self, edit: &Edit) -> Result<(Edited, Option<Range<usize>>), Refusal> {
        // Some servers make a model fill in every argument, and it then gives "" and 0.
        let range = edit.start_line.zip(edit.end_line).filter(|&range| range != (0, 0));
        let from_line = edit.start_line.filter(|&line| line > 0).map(|line| (line, line));
        match (edit.old.as_deref().filter(|old| !old.is_empty()), range) {
            (Some(old), _) => Ok((self.by_text(edit, old, range.or(from_line))?, None)),
            (None, Some(range)) => {
                self.by_lines(range, &edit.new).map(|(edited, lines)| (edited, Some(lines)))
            }
            (None, None) => Err(Refusal(EMPTY_OLD.into())),
        }
    }

    /// Replaces `old`. A `range` of lines says which of several places is meant.
    fn by_text(
        &self,
        edit: &Edit,
        old: &str,
        range: Option<(usize, usize)>,
    ) -> Result<Edited, Refusal> {
        let (path, before) = (self.path, &self.text);
        let named =
            range.map(|(first, last)| first.saturating_sub(1)..last.max(first.saturating_sub(1)));
        let lines =
            named.map_or_else(|| self.place_at_start(old), |lines| self.since_read.follow(lines));
        let count = edit.count.filter(|&count| count > 1);
        if let Some((count, found)) = count
            .map(|count| (count, before.find(old).0.len()))
            .filter(|(count, found)| count != found)
        {
            return Err(unchanged(
                path,
                &format!("`old` occurs {}, and not {count}.", plain::counted(found, "time")),
            ));
        }
        let all = edit.all == Some(true) || count.is_some();
        let within = lines
            .filter(|_| range.is_some() || !all)
            .map(|lines| lines.start.saturating_add(1)..lines.end.saturating_add(1));
        let wanted = EditRequest { old, new: &edit.new, all, within };
        if let Some(edited) = notebook::edit(path, before, &wanted, self.cell) {
            return edited;
        }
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

    /// The lines that `old` is on now, if it occurred once when the call began. An earlier edit of
    /// the list may have written it once more.
    fn place_at_start(&self, old: &str) -> Option<Range<usize>> {
        let [place] =
            self.before.find(old).0.try_into().ok().filter(|_| self.text != *self.before)?;
        self.since_start
            .follow(self.before.line_at(place.start) - 1..self.before.line_at(place.end - 1))
    }

    /// Replaces a range of lines, which is counted from 1 in the file as it was read. Gives where they were now.
    fn by_lines(
        &self,
        (first, last): (usize, usize),
        new: &str,
    ) -> Result<(Edited, Range<usize>), Refusal> {
        let (path, total) = (self.path, self.text.line_count());
        let no_such_lines = || {
            let length = plain::counted(total, "line");
            Refusal(format!(
                "{path} has {length}, counted from 1, so it has no lines {first}-{last}."
            ))
        };
        let named =
            (first > 0 && last >= first - 1).then(|| first - 1..last).ok_or_else(no_such_lines)?;
        let seen = &self.since_read.seen;
        let was_seen = self.context.is_manual || seen.start < first && last <= seen.end;
        let is_much = named.len() > UNREAD_LINES || (first, last) == (1, total.max(1));
        let obstacle = match self.since_read.follow(named) {
            None => "an earlier edit of this reply has changed those lines",
            Some(lines) if lines.end > total => return Err(no_such_lines()),
            _ if self.context.knowledge(path, self.before) == Knowledge::Stale => {
                "it has changed since you read it, so its lines may have moved"
            }
            _ if is_much && !was_seen => "you have not read it there",
            Some(lines) => {
                let (new, repairs) =
                    matching::of_lines(path.as_str(), &self.text, lines.clone(), new);
                let text = self
                    .text
                    .retyped(lines.clone(), &new)
                    .map_err(|cause| unchanged(path, cause))?;
                return Ok((Edited { text, repairs }, lines));
            }
        };
        Err(Refusal(format!("{path} was not changed: {obstacle}. Read those lines first.")))
    }
}

/// The number that the cell has now which was called `name` as the reply began.
fn cell_number(
    context: &Context,
    path: &ProjectPath,
    text: &Text,
    name: &str,
) -> Result<usize, Refusal> {
    let now = Notebook::parse(path.as_str(), text).ok_or_else(|| unchanged(path, NO_CELLS))?;
    let original = context.shifts.original(path.as_str());
    let read = original.as_ref().and_then(|text| Notebook::parse(path.as_str(), text));
    let read = read.as_ref().unwrap_or(&now);
    let number = read.number_of(name).filter(|number| *number <= read.cell_count());
    let number = number.ok_or_else(|| {
        unchanged(path, &format!("Give `cell` as a number up to {}.", read.cell_count()))
    })?;
    read.follow(number, &now).ok_or_else(|| {
        unchanged(path, "An earlier edit of this reply has changed that cell. Read it again.")
    })
}

fn unchanged(path: &ProjectPath, cause: &str) -> Refusal {
    Refusal(format!("{path} was not changed. {cause}"))
}
