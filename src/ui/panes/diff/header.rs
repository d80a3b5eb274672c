//! The parts of the diff pane that do not scroll: its title, the thought behind a change, and the
//! list of its files.

use ratatui::style::Style;
use ratatui::text::Span;

use super::rows::choice_sign;
use crate::bus::{Cause, Change, Proposal};
use crate::locale::t;
use crate::plain;
use crate::syntax::Syntax;
use crate::ui::panes::Panel;
use crate::ui::review::Review;
use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;

/// Returns what the pane is called while it shows `proposal`.
pub fn name(proposal: &Proposal) -> String {
    match proposal {
        Proposal::Change(_) => t!("diff-title"),
        Proposal::Command(_) => t!("diff-title-command"),
        Proposal::Read { .. } => t!("diff-title-read"),
    }
}

pub fn review_title(panel: &Panel, review: &Review) -> Styled {
    let name = match review.plan().map(|plan| plan.cause) {
        Some(Cause::Undo) => t!("diff-title-undo"),
        Some(Cause::Redo) => t!("diff-title-redo"),
        Some(Cause::Finish) => t!("diff-title-finish"),
        Some(Cause::Rewind) => t!("diff-title-rewind"),
        _ => name(review.proposal()),
    };
    let (number, total) = (review.current() + 1, review.parts().len());
    let place = if total > 1 { t!("diff-hunk", number, total) } else { String::new() };
    panel.title(&name).then(subject(review.proposal(), &place, panel.size().0))
}

/// Sums up `proposal` for the pane's title. `place` says which hunk the review is at.
pub fn subject(proposal: &Proposal, place: &str, width: usize) -> Styled {
    let (words, style) = match proposal {
        Proposal::Change(change) if change.files.is_empty() => return Styled::default(),
        Proposal::Change(change) => return change_subject(change, place, width),
        Proposal::Read { .. } => return Styled::default(),
        Proposal::Command(run) => match run.command.lines().count() {
            _ if !run.to.is_shell() => (run.lead(), theme::STRONG),
            lines @ 2.. => (t!("diff-command-lines", lines), theme::ATTENTION),
            _ => return Styled::default(),
        },
    };
    Styled::default().beside(&words, style)
}

fn change_subject(change: &Change, place: &str, width: usize) -> Styled {
    let files = Vec::from_iter(change.listed().map(|(_, file)| file));
    let added: usize = files.iter().map(|file| file.counts().0).sum();
    let removed: usize = files.iter().map(|file| file.counts().1).sum();
    let extent = match files[..] {
        [only] if only.before.is_none() => t!("diff-new-file"),
        [only] if only.after.is_none() => t!("diff-deleted-file"),
        _ => String::new(),
    };
    let worst = files.iter().filter_map(|file| file.syntax).max();
    let (syntax, syntax_style) = match worst {
        Some(Syntax::NewError(_)) => (t!("diff-syntax-error"), theme::BAD.patch(theme::STRONG)),
        other => (other.map(Syntax::describe).unwrap_or_default(), theme::DIM),
    };
    let notes = Styled::default().beside(&extent, theme::DIM).beside(place, theme::DIM);
    let notes = notes.beside(&syntax, syntax_style);
    let room = width.saturating_sub(24 + notes.width()).max(16);
    let name = match files[..] {
        [only] => keep_end(only.path.as_str(), room),
        _ => t!("count-of-files", count = files.len()),
    };
    let name = Styled::default().beside(&name, theme::STRONG);
    name.beside(&format!("+{added} "), theme::GOOD)
        .and(&format!("−{removed}"), theme::BAD)
        .then(notes)
}

/// Shortens a long path at its start, so that the file's name stays.
fn keep_end(path: &str, width: usize) -> String {
    match path.len().checked_sub(width) {
        Some(excess @ 1..) => format!("…{}", &path[path.ceil_char_boundary(excess)..]),
        _ => path.into(),
    }
}

/// Lays out the rows above the change. They take at most half of the pane's `height`.
pub fn rows(review: &Review, thought: &str, width: usize, height: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut add = |label: &str, text: &str, style: Style, most: usize| {
        let text = Styled::new(&plain::one_line(text, 4 * width * most), style);
        let lead = [Span::styled(label.to_owned(), theme::DIM)];
        let mut wrapped = text.hanging(&lead, width.saturating_sub(2), Wrap::Words);
        if wrapped.len() > most && most > 0 {
            wrapped[most - 1].push_span(Span::styled(" …", theme::DIM));
        }
        rows.extend(wrapped.into_iter().take(most));
    };
    if let Some(plan) = review.plan() {
        add("", &plan.title(), theme::STRONG, 2);
        for caveat in plan.caveats() {
            add("! ", &caveat, theme::INLINE_CODE, 2);
        }
    } else if !thought.is_empty() {
        add(&(t!("diff-why") + " "), thought, theme::THOUGHT, (height / 4).clamp(1, 2));
    }
    if review.is_guarded() {
        add("! ", &t!("diff-guarded"), theme::INLINE_CODE, 2);
    }
    if let Some(file) = review.file()
        && let Some(Syntax::NewError(line)) = file.syntax
    {
        add("! ", &t!("diff-syntax-error-at", path = file.path.as_str(), line), theme::BAD, 1);
    }
    if let Some(change) = review.change().filter(|_| review.has_several_files()) {
        rows.extend(file_list(review, change, width, (height / 4).min(8)));
    }
    rows.truncate(height / 2);
    rows
}

/// Lists at most `most` files around the current one, each with the decisions on its hunks.
fn file_list(review: &Review, change: &Change, width: usize, most: usize) -> Vec<Row> {
    let groups =
        Vec::from_iter(review.parts().chunk_by(|one, next| one.part.file == next.part.file));
    let (count, digits) = (groups.len(), groups.len().to_string().len());
    let current = groups.partition_point(|group| group[0].part.file < review.part().file);
    let first = current.saturating_sub(most / 2).min(count.saturating_sub(most));
    let mut rows = Vec::new();
    for (index, group) in groups.iter().enumerate().skip(first).take(most) {
        let Some(file) = change.files.get(group[0].part.file) else { continue };
        let (mark, mark_style, style) = match index == current {
            true => ("▸", theme::ATTENTION, theme::STRONG),
            false => (" ", theme::DIM, theme::TEXT),
        };
        let mut line = Styled::new(&format!("{mark} {:>digits$}/{count} ", index + 1), mark_style);
        line.push(&(keep_end(&file.summary(), width.saturating_sub(24).max(12)) + "  "), style);
        for slot in group.iter().take(12).filter(|_| !review.is_whole()) {
            let (sign, style) = choice_sign(slot.choice.as_ref());
            line.push(sign, style);
        }
        if matches!(file.syntax, Some(Syntax::NewError(_))) {
            line = line.beside(&t!("diff-syntax-error"), theme::BAD);
        }
        rows.push(line.row(width));
    }
    rows
}
