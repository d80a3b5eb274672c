//! The words of each question. The code comes first and the task last, so that a server can read the
//! code while the task is being typed, and keeps all of it for the next sample.

use itertools::Itertools;

use super::addition::Addition;
use super::operations::Operation;
use super::view;
use crate::bus::{Extent, Focus, Piece, Wanted};
use crate::focus::source::{docstring, fence_name};
use crate::focus::task::Task;
use crate::plain;

/// A change to one of these comes ahead of a definition's name.
pub const MODIFIERS: &str = "async static public private protected pub export decorator decorate derive \
    attribute annotation const inline virtual type property classmethod staticmethod";

pub fn choice(task: &Task, operations: &[Operation]) -> Focus {
    let options = Vec::from_iter(operations.iter().map(Operation::alternative));
    let lines = operations.iter().zip(&options).map(|(operation, option)| {
        format!(
            "- {}{}",
            option.label,
            summary(task, operation).map_or(String::new(), |it| format!(" ({it})"))
        )
    });
    let question = format!(
        "Task: {}\n\nWhich of these does the task ask for?\n{}",
        task.told,
        lines.format("\n")
    );
    Focus { wanted: Wanted::Choice { options }, question, opening: String::new(), seed: None }
}

/// The line of the docstring or the comment of what `operation` changes that has most words of `task`.
fn summary(task: &Task, operation: &Operation) -> Option<String> {
    let Operation::Rewrite(candidates) = operation else { return None };
    let candidate = candidates.iter().exactly_one().ok()?;
    let (source, lines) = (&candidate.source, candidate.lines());
    let docstring = docstring(&source.path, source.lines(lines.clone()));
    let own = source.lines(lines.start + docstring.start..lines.start + docstring.end);
    let (stems, text) =
        (task.stems(), [own, source.comment_above(lines.start)].concat().to_lowercase());
    let shared = |line: &&str| stems.iter().filter(|stem| line.contains(*stem)).count();
    let best =
        text.lines().rev().filter(|line| plain::words(line).next().is_some()).max_by_key(shared)?;
    Some(plain::words(best).take(14).join(" "))
}

/// Asks for `piece` once more, changed. `notes` is what else the model has to know.
pub fn rewrite(task: &Task, piece: Piece, notes: &str, seed: Option<u32>) -> Focus {
    if piece.extent == Extent::Guard {
        return guard(task, piece, notes, seed);
    }
    let (code, language) = (view::shown(&piece), fence_name(&piece.site.path));
    let (name, fence) = (&piece.site.name, plain::fence_for(&code));
    let wanted = match piece.extent {
        Extent::Line => "line",
        Extent::Definition if code.contains('(') => "function",
        _ => "code",
    };
    let lead = match piece.extent {
        Extent::Line | Extent::Lines if name.is_empty() => format!("From {}:\n", piece.site.path),
        Extent::Line | Extent::Lines => format!("From {name}:\n"),
        _ => String::new(),
    };
    let question = format!(
        "{lead}{fence}{language}\n{code}{fence}\n\n{notes}Task: {}\n\nWrite the updated {wanted}.",
        task.told
    );
    let first = code.lines().next().unwrap_or("");
    let up_to_name = first.find(name.as_str()).map_or("", |at| &first[..at + name.len()]);
    let is_free = task.says(MODIFIERS) || task.prose.contains(['@', '#']) || name.is_empty();
    let words = if is_free || piece.shown.first() != Some(&0) { "" } else { up_to_name };
    let words = if piece.extent == Extent::Line && first.starts_with("#[derive(") {
        "#[derive("
    } else {
        words
    };
    let opening = format!("{fence}{language}\n{words}");
    Focus { wanted: Wanted::Code(piece), question, opening, seed }
}

/// Asks for an `if` at the start of a function. The reply is begun up to that word, so the model cannot copy the body.
fn guard(task: &Task, piece: Piece, notes: &str, seed: Option<u32>) -> Focus {
    let (code, language) = (view::start_of(&piece), fence_name(&piece.site.path));
    let fence = plain::fence_for(&code);
    let question = format!(
        "{fence}{language}\n{code}{fence}\n\n{notes}Task: {}\n\nWrite the updated function, with a new check at its start.",
        task.told
    );
    let opening = format!("{fence}{language}\n{}    if", view::shown(&piece));
    Focus { wanted: Wanted::Code(piece), question, opening, seed }
}

pub fn addition(task: &Task, addition: &Addition, seed: Option<u32>) -> Focus {
    let piece = addition.piece();
    let (context, language) = (addition.context(task), fence_name(&piece.site.path));
    let context = match context.is_empty() {
        true => context,
        false => format!("```{language}\n{context}```\n\n"),
    };
    let kind = if addition.owner.is_some() { "method" } else { "function" };
    let question = format!(
        "{context}Task: {}\n\nWrite only the new {kind} {}, in {language}.",
        task.told, addition.name
    );
    let opening = format!("```{language}\n{}", addition.opening(task));
    Focus { wanted: Wanted::Code(piece), question, opening, seed }
}
