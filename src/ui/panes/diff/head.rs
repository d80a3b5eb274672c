//! What stays in place above a change: its title, the thought behind it, and its files.

use ratatui::text::Span;

use super::rows::fate;
use crate::bus::{FileChange, Proposal};
use crate::locale::tr;
use crate::plain;
use crate::syntax::Syntax;
use crate::ui::panes::Panel;
use crate::ui::review::Review;
use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;

/// The pane's title for `proposal`. `place` says which hunk the review is at.
pub fn title(panel: &Panel, name: &str, proposal: &Proposal, place: &str) -> Styled {
    let title = panel.title(name);
    let change = match proposal {
        Proposal::Change(change) if change.files.is_empty() => return title,
        Proposal::Change(change) => change,
        Proposal::Read { .. } => return title.say("  read", theme::STRONG),
        Proposal::Command(run) if !run.to.is_shell() => {
            return title.and(&format!("  {}", run.lead()), theme::STRONG);
        }
        Proposal::Command(run) => {
            return match run.command.lines().count() {
                lines @ 2.. => title.say(&format!("  command of {lines} lines"), theme::ATTENTION),
                _ => title.say("  command", theme::STRONG),
            };
        }
    };
    let files: Vec<&FileChange> = change.listed().map(|(_, file)| file).collect();
    let (added, removed) = files
        .iter()
        .map(|file| file.counts())
        .fold((0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let extent = match files.as_slice() {
        [only] if only.before.is_none() => "  new file",
        [only] if only.after.is_none() => "  delete the file",
        _ => "",
    };
    let verdicts = || files.iter().filter_map(|file| file.syntax);
    let worst = verdicts()
        .find(|syntax| matches!(syntax, Syntax::NewError(_)))
        .or(verdicts().find(|syntax| *syntax != Syntax::Ok))
        .or(verdicts().next());
    let verdict = match worst {
        Some(Syntax::NewError(_)) => "  syntax error".into(),
        other => other.map(|syntax| format!("  {}", syntax.describe())).unwrap_or_default(),
    };
    let is_broken = matches!(worst, Some(Syntax::NewError(_)));
    let subject = match files.as_slice() {
        [only] => ending(
            only.path.as_str(),
            panel.size().0.saturating_sub(24 + place.len() + extent.len() + verdict.len()).max(16),
        ),
        _ => tr(&plain::counted(files.len(), "file")).into(),
    };
    title
        .and(&format!("  {subject}  "), theme::STRONG)
        .and(&format!("+{added} "), theme::GOOD)
        .and(&format!("−{removed}"), theme::BAD)
        .say(&format!("{extent}{place}"), theme::DIM)
        .say(&verdict, if is_broken { theme::BAD.patch(theme::STRONG) } else { theme::DIM })
}

/// Shortens a long path at its start, so that the file's name stays.
fn ending(path: &str, width: usize) -> String {
    match path.len().checked_sub(width) {
        Some(excess @ 1..) => format!("…{}", &path[path.ceil_char_boundary(excess)..]),
        _ => path.into(),
    }
}

/// The rows above the change. They take at most half of the pane's `height`.
pub fn rows(review: &Review, thought: &str, width: usize, height: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    let mut say = |label: &'static str, text: &str, style, most: usize| {
        let text = if style == theme::THOUGHT { text.into() } else { tr(text) };
        let text = Styled::new(&plain::one_line(&text, 4 * width * most), style);
        let lead = [Span::styled(tr(label), theme::DIM)];
        let mut wrapped = text.hanging(&lead, width.saturating_sub(2), Wrap::Words);
        if wrapped.len() > most {
            wrapped.truncate(most);
            if let Some(last) = wrapped.last_mut() {
                last.push_span(Span::styled(" …", theme::DIM));
            }
        }
        rows.extend(wrapped);
    };
    match review.plan() {
        Some(plan) => {
            say("", &plan.title(), theme::STRONG, 2);
            for caveat in plan.caveats() {
                say("! ", &caveat, theme::INLINE_CODE, 2);
            }
        }
        None if !thought.is_empty() => say("Why ", thought, theme::THOUGHT, height / 7),
        None => {}
    }
    if review.is_guarded() {
        say(
            "! ",
            "This writes to .git or to settings, which can run programs, so it always needs approval.",
            theme::INLINE_CODE,
            2,
        );
    }
    if let Some((file, error @ Syntax::NewError(_))) =
        review.file().and_then(|file| Some((file, file.syntax?)))
    {
        say("! ", &format!("{}: {}", file.path, error.describe()), theme::BAD, 1);
    }
    if review.has_several_files() {
        rows.extend(files(review, width, (height / 4).min(8)));
    }
    rows.truncate(height / 2);
    rows
}

/// Lists at most `most` files around the current one, each with the decisions on its hunks.
fn files(review: &Review, width: usize, most: usize) -> Vec<Row> {
    let groups: Vec<_> =
        review.parts().chunk_by(|one, next| one.part.file == next.part.file).collect();
    let current = groups.partition_point(|group| group[0].part.file < review.part().file);
    let first = current.saturating_sub(most / 2).min(groups.len().saturating_sub(most));
    let digits = groups.len().to_string().len();
    let row = |(index, group): (usize, &&[crate::ui::review::Slot])| {
        let file = review.change()?.files.get(group[0].part.file)?;
        let is_current = index == current;
        let lead = format!(
            "{} {:>digits$}/{} ",
            if is_current { "▸" } else { " " },
            index + 1,
            groups.len()
        );
        let mut line = Styled::new(&lead, if is_current { theme::ATTENTION } else { theme::DIM })
            .and(
                &ending(&file.summary(), width.saturating_sub(24).max(12)),
                if is_current { theme::STRONG } else { theme::TEXT },
            )
            .and("  ", theme::TEXT);
        for slot in group.iter().take(12).filter(|_| !review.is_whole()) {
            let (sign, _, style) = fate(slot.choice.as_ref(), false);
            line.push(sign, style);
        }
        let is_broken = matches!(file.syntax, Some(Syntax::NewError(_)));
        Some(line.say(if is_broken { "  syntax error" } else { "" }, theme::BAD).row(width))
    };
    groups.iter().enumerate().skip(first).take(most).filter_map(row).collect()
}
