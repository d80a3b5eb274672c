//! The parts of the diff pane that do not scroll: its title, the thought behind a change, and the
//! list of its files.

use ratatui::style::Style;
use ratatui::text::Span;

use super::errors;
use super::files::{self, keep_end};
use crate::bus::{Cause, Change, Proposal, Target};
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
        Proposal::Command(run) if run.to.is_commit() => t!("diff-title-commit"),
        Proposal::Command(crate::bus::Run { to: Target::Agent { .. }, .. }) => {
            t!("diff-title-call")
        }
        Proposal::Command(run) if run.to.is_web() => t!("diff-title-fetch"),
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
    let checks = errors::summary(&review.checks);
    let room = panel.size().0.saturating_sub(checks.width());
    let has_verdict = checks.width() > 0;
    panel.title(&name).then(subject(review.proposal(), (&place, has_verdict), room)).then(checks)
}

/// Sums up `proposal` for the pane's title. `review` says which hunk that is at, and whether a
/// language server's verdict follows, which leaves no need to say that the syntax is sound.
pub fn subject(proposal: &Proposal, review: (&str, bool), width: usize) -> Styled {
    let (words, style) = match proposal {
        Proposal::Change(change) if change.files.is_empty() => return Styled::default(),
        Proposal::Change(change) => return change_subject(change, review, width),
        Proposal::Read { .. } => return Styled::default(),
        Proposal::Command(run) => match run.command.lines().count() {
            _ if run.to.is_commit() => return Styled::default(),
            // Its end may be out of sight, and that is where data would be carried out.
            _ if let Target::Web { host, .. } = &run.to => match run.command.len() {
                count @ 200.. => {
                    (format!("{host}  {}", t!("diff-long-address", count)), theme::ATTENTION)
                }
                _ => (host.clone(), theme::STRONG),
            },
            _ if !run.to.takes_line() => (run.lead(), theme::STRONG),
            lines @ 2.. => (t!("diff-command-lines", lines), theme::ATTENTION),
            _ => return Styled::default(),
        },
    };
    Styled::default().beside(&words, style)
}

fn change_subject(change: &Change, (place, has_verdict): (&str, bool), width: usize) -> Styled {
    let files = Vec::from_iter(change.shown().map(|(_, file)| file));
    let added: usize = files.iter().map(|file| file.counts().0).sum();
    let removed: usize = files.iter().map(|file| file.counts().1).sum();
    let extent = match files[..] {
        [only] if only.source().is_some() => t!("diff-moved-file"),
        [only] if only.before.is_none() => t!("diff-new-file"),
        [only] if only.after.is_none() => t!("diff-deleted-file"),
        _ => String::new(),
    };
    let worst = files.iter().filter_map(|file| file.syntax).max();
    let (syntax, syntax_style) = match worst {
        Some(Syntax::NewError(_)) => (t!("diff-syntax-error"), theme::BAD.patch(theme::STRONG)),
        _ if has_verdict => (String::new(), theme::DIM),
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

/// Lays out the rows above the change. They take at most half of the pane's `height`.
/// `key` is the hint for the key that turns on a language server, and the change has so many `lines`.
pub fn rows(
    review: &Review,
    thought: &str,
    key: &Styled,
    lines: usize,
    (width, height): (usize, usize),
) -> Vec<Row> {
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
        add(
            &(t!("diff-why") + " "),
            thought,
            theme::THOUGHT,
            if review.has_several_files() && height < 24 { 1 } else { (height / 4).clamp(1, 2) },
        );
    }
    if let (count @ 1.., reasons) = (review.failed.len(), review.failed.join(" · ")) {
        add(
            "✗ ",
            &t!("diff-edits-failed", count, reasons),
            theme::BAD,
            count.min(height / 10).max(1),
        );
    }
    if review.is_guarded() {
        add("! ", &t!("diff-guarded"), theme::INLINE_CODE, 2);
    }
    if let Some(file) = review.file()
        && let Some(Syntax::NewError(line)) = file.syntax
    {
        add("! ", &t!("diff-syntax-error-at", path = file.path.as_str(), line), theme::BAD, 1);
    }
    if let Some(name) = &review.checks.offer {
        let offer = Styled::new(&t!("diff-offer", name), theme::ACCENT).and("  ", theme::TEXT);
        rows.extend(offer.then(key.clone()).rows(width, Wrap::Words));
    }
    if let Some(change) = review.change().filter(|_| review.has_several_files()) {
        rows.extend(files::list(
            review,
            change,
            width,
            (height / 6).max(height.saturating_sub(28)).clamp(1, 10),
        ));
    }
    rows.extend(errors::list(
        &review.checks,
        lines + rows.len() >= height,
        width,
        (height / 8).max(1),
    ));
    rows.truncate(height / 2);
    rows
}
