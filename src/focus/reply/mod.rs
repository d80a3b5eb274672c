//! Reads the reply to a question, and checks it before anybody sees it.

mod extract;
mod judge;
mod merge;

use serde_json::Value;

use super::task::Task;
use crate::bus::{Alternative, Defect, Focus, Wanted};
use crate::conversation::Focusing;
use crate::workspace::Workspace;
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
        matches!(defect, Defect::Lacks { .. } | Defect::Shortened | Defect::Undefined { .. })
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

/// Whether `reply`, so far, has all that `focus` asks for. What follows would be an example or an explanation.
pub fn is_complete(focus: &Focus, reply: &str) -> bool {
    let whole_lines = &reply[..reply.rfind('\n').map_or(0, |end| end + 1)];
    let extracted = focus.piece().and_then(|piece| extract::extract(focus, piece, whole_lines));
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
