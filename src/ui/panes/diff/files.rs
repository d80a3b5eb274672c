//! The list of the files under review, in as many columns as fit.

use itertools::Itertools;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::rows::choice_sign;
use crate::bus::{Change, FileChange};
use crate::locale::t;
use crate::syntax::Syntax;
use crate::ui::panes::pad;
use crate::ui::review::{Review, Slot};
use crate::ui::text::{Row, Styled};
use crate::ui::theme;
use crate::ui::transcript::FileBand;

/// The columns are as wide as this many files need.
const MEASURED: usize = 60;
/// The most hunks of a file that get a mark.
const MARKS: usize = 8;
const GAP: usize = 2;
/// The room for a count of errors. They come later, and must not move the columns.
const ERRORS_WIDTH: usize = 6;

/// Returns the letter of `file`, its `name` and its counts.
pub fn line(file: &FileBand, name: &str, style: Style) -> Styled {
    let colour = match file.letter {
        'A' => theme::GOOD,
        'D' => theme::BAD,
        _ => theme::INLINE_CODE,
    };
    let mut line =
        Styled::new(&format!("{} ", file.letter), colour.patch(theme::STRONG)).and(name, style);
    let (added, removed) = file.counts.unwrap_or_default();
    for (sign, count, style) in [('+', added, theme::GOOD), ('−', removed, theme::BAD)] {
        if count > 0 {
            line.push(&format!(" {sign}{count}"), style);
        }
    }
    line
}

/// Shortens a long path at its start, so that the file's name stays.
pub fn keep_end(path: &str, width: usize) -> String {
    match path.len().checked_sub(width) {
        Some(excess @ 1..) if path.width() > width => {
            format!("…{}", &path[path.ceil_char_boundary(excess + 1)..])
        }
        _ => path.into(),
    }
}

/// Lists the files in at most `most` rows around the current one, each with the decisions on its hunks.
pub fn list(review: &Review, change: &Change, width: usize, most: usize) -> Vec<Row> {
    let groups =
        Vec::from_iter(review.parts().chunk_by(|one, next| one.part.file == next.part.file));
    let cell = |slots: &[Slot], room, errors| cell(review, change, slots, room, errors);
    let widest =
        groups.iter().take(MEASURED).map(|slots| cell(slots, width, 0).width()).fold(0, usize::max);
    // Paths give way to a second column if the files would not all fit in one.
    let least = if groups.len() > most && width >= 70 { 2 } else { 1 };
    let columns = ((width + GAP) / (widest + GAP)).max(least);
    let pitch = ((width + GAP) / columns).min(widest + ERRORS_WIDTH + GAP);
    let current = groups.partition_point(|slots| slots[0].part.file < review.part().file) / columns;
    let count = groups.len().div_ceil(columns);
    let first = current.saturating_sub(most / 2).min(count.saturating_sub(most));
    let row = |files: &[&[Slot]]| {
        let mut row = Row::default();
        for (column, slots) in files.iter().enumerate() {
            pad(&mut row, column * pitch, theme::TEXT);
            let room = if columns == 1 { width } else { pitch - GAP };
            row.extend(
                cell(slots, room, review.checks.count_in(slots[0].part.file)).row(room).spans,
            );
        }
        row
    };
    let mut rows = Vec::from_iter(groups.chunks(columns).skip(first).take(most).map(row));
    let shown = first * columns..(first + most) * columns;
    let hidden = groups.iter().enumerate().filter(|(index, _)| !shown.contains(index));
    let hidden =
        Vec::from_iter(hidden.filter_map(|(_, slots)| change.files.get(slots[0].part.file)));
    rows.extend((!hidden.is_empty()).then(|| summary(&hidden).row(width)));
    rows
}

/// Counts the files that the list has no room for, and names those that are deleted.
fn summary(hidden: &[&FileChange]) -> Styled {
    let mut line =
        Styled::new(&format!("  {}", t!("diff-more-files", count = hidden.len())), theme::DIM);
    if let count @ 1.. =
        hidden.iter().filter(|file| file.before.is_none() && file.moved.is_none()).count()
    {
        line = line.beside(&t!("diff-more-new", count), theme::GOOD);
    }
    let deleted =
        Vec::from_iter(hidden.iter().filter(|file| file.after.is_none()).map(|file| &file.path));
    if !deleted.is_empty() {
        let names = deleted.iter().take(MARKS).join(", ");
        line = line.beside(&t!("diff-more-deleted", count = deleted.len(), names), theme::BAD);
    }
    line
}

/// Describes the file that has these `slots` and so many `errors`, in about `room` cells.
fn cell(review: &Review, change: &Change, slots: &[Slot], room: usize, errors: usize) -> Styled {
    let index = slots[0].part.file;
    let Some(file) = change.files.get(index) else { return Styled::default() };
    let mut marks = Styled::plain(" ");
    for slot in slots.iter().take(MARKS).filter(|_| !review.is_whole()) {
        let (sign, style) = choice_sign(slot.choice.as_ref());
        marks.push(sign, style);
    }
    let is_broken = matches!(file.syntax, Some(Syntax::NewError(_)));
    if let errors @ 1.. = errors.max(is_broken.into()) {
        marks = marks.and(" ", theme::TEXT).and(&format!(" ✗{errors} "), theme::badge(theme::BAD));
    }
    let (mark, style) = match index == review.part().file {
        true => ("▸ ", theme::ATTENTION),
        false => ("  ", theme::TEXT),
    };
    let band = FileBand::of(file);
    let rest = 2 + line(&band, "", style).width() + marks.width();
    let name = keep_end(&band.path, room.saturating_sub(rest).max(12));
    Styled::new(mark, style).then(line(&band, &name, style)).then(marks)
}
