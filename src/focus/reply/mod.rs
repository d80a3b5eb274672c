//! Reads the reply to a question, and checks it before anybody sees it.

mod doubt;
mod extract;
mod judge;
mod merge;

use serde_json::Value;

use super::plan::whole;
use super::source::Source;
use super::task::Task;
use crate::bus::{Alternative, Clue, Defect, Focus, Wanted};
use crate::conversation::Focusing;
use crate::locate::excerpt::Excerpt;
use crate::workspace::{Text, Workspace};
use judge::{Fit, Judge};

/// After so many samples, one with only a doubt against it is proposed.
const STRICT_SAMPLES: usize = 3;

/// What a reply comes to.
pub enum Reading {
    /// The model has chosen the option with this label, and is to be asked for its code.
    Chosen(String),
    /// A tool and its arguments.
    Call(String, Value),
    Discarded(Defect),
}

/// Reads `reply`, which answers `focus` and `is_whole` unless it was cut off.
pub fn read(
    workspace: &Workspace,
    turn: &Focusing,
    focus: &Focus,
    reply: &str,
    is_whole: bool,
) -> Reading {
    let piece = match &focus.wanted {
        Wanted::Choice { options } => return choice(options, reply),
        Wanted::Code(piece) => piece,
    };
    let judge = Judge { workspace, turn, task: Task::new(&turn.task) };
    let is_lenient = turn.discarded().count() + 1 >= STRICT_SAMPLES;
    let is_doubt = |defect: &Defect| {
        matches!(
            defect,
            Defect::Lacks { .. }
                | Defect::Keeps { .. }
                | Defect::Loses { .. }
                | Defect::Shortened
                | Defect::Undefined { .. }
        )
    };
    let doubted =
        turn.discarded().take(STRICT_SAMPLES).filter(|(_, defect)| is_lenient && is_doubt(defect));
    let earlier = doubted.filter_map(|(it, _)| {
        judge.judge(&it.focus, it.focus.piece()?, &it.reply, it.is_whole).ok()
    });
    let call = |fit: Fit| Reading::Call("edit_file".into(), fit.arguments);
    match judge.judge(focus, piece, reply, is_whole) {
        Ok(fit @ Fit { doubt: None, .. }) => call(fit),
        _ if let Some(first) = earlier.last() => call(first),
        Ok(fit) if is_lenient => call(fit),
        Ok(Fit { doubt: Some(defect), .. }) | Err(defect) => Reading::Discarded(defect),
    }
}

/// What is to stand in place of `definition`, which is of `file`, now that the model has written it again in
/// `reply`. That was asked for in the conversation, and not by a short question.
pub fn rewritten(
    (path, file): (&str, &Text),
    definition: &Excerpt,
    reply: &str,
    task: &str,
) -> Result<String, Defect> {
    let (file, task) = (Source::of(path, file), Task::new(task));
    let name = definition.name.as_deref().unwrap_or("");
    let site = file.site(name, definition.lines.clone(), Clue::Name);
    let piece = whole(&site, &definition.source, &task).ok_or(Defect::Missing)?;
    let lines = extract::extract("", &piece, reply).ok_or(Defect::Missing)?.lines;
    let text = merge::merge(&piece, &lines, &merge::Style::of(&file, &piece, &task));
    let lost = piece.source.lines().count().saturating_sub(text.lines().count());
    if text == piece.source {
        Err(Defect::Unchanged)
    } else if lost * 2 >= piece.shown.len() {
        Err(Defect::Shortened)
    } else {
        Ok(text)
    }
}

/// Whether `reply`, so far, has all that `focus` asks for. What follows would be an example or an explanation.
pub fn is_complete(focus: &Focus, reply: &str) -> bool {
    let whole_lines = &reply[..reply.rfind('\n').map_or(0, |end| end + 1)];
    let extracted =
        focus.piece().and_then(|piece| extract::extract(&focus.opening, piece, whole_lines));
    extracted.is_some_and(|code| code.is_closed)
}

fn choice(options: &[Alternative], reply: &str) -> Reading {
    let reply = extract::after_thinking(reply).to_lowercase();
    let place = |option: &Alternative| {
        let label = option.label.to_lowercase();
        let found = reply.replace('\\', "").find(&label)?;
        Some((found, std::cmp::Reverse(label.len())))
    };
    match options.iter().filter(|option| place(option).is_some()).min_by_key(|it| place(it)) {
        Some(Alternative { call: Some((tool, arguments)), .. }) => {
            Reading::Call(tool.clone(), arguments.clone())
        }
        Some(option) => Reading::Chosen(option.label.clone()),
        None => Reading::Discarded(Defect::Missing),
    }
}
