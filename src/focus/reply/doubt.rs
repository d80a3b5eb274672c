//! What speaks against a sample that could be proposed: it does not square with what the prompt says.

use std::collections::HashSet;

use itertools::Itertools;

use super::merge::REMOVING;
use crate::bus::{Defect, Extent, Piece};
use crate::focus::lines::scan;
use crate::focus::plan::{has_in_string, has_number};
use crate::focus::source::Source;
use crate::focus::task::{Task, is_own_name};
use crate::{locate, plain};

/// A task with one of these wants more, and nothing less.
const ADDING: &str = "too also add additionally";
/// One with these may be met by taking lines out.
const LESSENING: &str = "stop no never without not don doesn shouldn longer rid skip allow let";

/// The lines of code that a sample adds and takes out.
struct Difference {
    added: String,
    gone: String,
    /// How many fewer lines there are.
    lost: usize,
}

/// The first doubt against `text` in place of the source of `piece`, which is of `source`.
pub fn find(task: &Task, source: &Source, piece: &Piece, text: &str) -> Option<Defect> {
    let [old, new] = [&piece.source, text].map(|text| Vec::from_iter(text.lines()));
    let only = |one: &[&str], other: &[&str]| {
        let other = HashSet::<_>::from_iter(other);
        one.iter().filter(|it| !other.contains(it)).join("\n")
    };
    let (added, gone, lost) =
        (only(&new, &old), only(&old, &new), old.len().saturating_sub(new.len()));
    let difference = Difference { added, gone, lost };
    unknown_member(source, text)
        .or_else(|| is_shortened(task, piece, &difference).then_some(Defect::Shortened))
        .or_else(|| lacking_value(task, source, piece, &difference))
        .or_else(|| kept_text(task, piece, &difference))
        .or_else(|| lost_literal(task, piece, text, &difference))
}

fn is_shortened(task: &Task, piece: &Piece, Difference { added, lost, .. }: &Difference) -> bool {
    let shown = piece.shown.len();
    let is_only_cut = *lost > 0 && added.trim().is_empty() && !task.says(LESSENING);
    (is_only_cut || *lost > 1 && shown > 7 && lost * 4 > shown) && !task.says(REMOVING)
}

/// A value that the task asks for. One that has gone is one that the task names as the old one.
fn lacking_value(
    task: &Task,
    source: &Source,
    piece: &Piece,
    Difference { added, gone, .. }: &Difference,
) -> Option<Defect> {
    let is_place = |value: &str| {
        let is_member = piece.source.contains("self") || piece.extent == Extent::Addition;
        is_member && is_type(source, value)
            || value == piece.site.path
            || is_own_name(value, &piece.site.name)
    };
    // A message that is given with the data of an example has only its words in the code.
    let is_told_by_example = |value: &str| {
        let (own, has_blank) =
            value.split_once(['<', '{']).map_or((value, false), |(own, _)| (own, true));
        let words = Vec::from_iter(plain::words(own).filter(|it| it.len() > 3));
        let has_data = own.contains(|sign: char| sign.is_ascii_digit() || "'\"".contains(sign));
        (has_blank && !words.is_empty() || has_data && words.len() > 1)
            && words.iter().all(|word| has_in_string(added, word))
    };
    let is_there =
        |value: &str| [added, gone].iter().any(|it| it.contains(value.trim_end_matches(".0")));
    let lacks = |value: &&str| !is_there(value) && !is_place(value) && !is_told_by_example(value);
    task.values().into_iter().find(lacks).map(|value| Defect::Lacks { value: value.into() })
}

/// A message that is to be reworded, or a number that is to be replaced, and that is as it was.
fn kept_text(
    task: &Task,
    piece: &Piece,
    Difference { added, gone, .. }: &Difference,
) -> Option<Defect> {
    let is_untouched = |phrase: &&str| {
        phrase.contains(' ') && has_in_string(&piece.source, phrase) && !gone.contains(phrase)
    };
    let message = task
        .old_phrases()
        .into_iter()
        .find(is_untouched)
        .filter(|_| task.is_about_text() && !task.says("same"));
    let replaced =
        task.tokens.iter().filter(|it| it.is_number() && it.before == "from" && it.after == "to");
    let mut replaced = replaced.map(|token| token.text.as_str());
    let count = |code: &str, number: &str| {
        code.lines()
            .map(|line| scan(&piece.site.path, line).code)
            .filter(|it| has_number(it, number))
            .count()
    };
    let number = || replaced.find(|it| count(gone, it) > 0 && count(added, it) >= count(gone, it));
    message.or_else(number).map(|value| Defect::Keeps { value: value.into() })
}

/// A string that has gone, although the task only adds to what is there and does not mention it.
fn lost_literal(
    task: &Task,
    piece: &Piece,
    text: &str,
    Difference { gone, .. }: &Difference,
) -> Option<Defect> {
    let is_adding = (task.says(ADDING) || task.prose.contains("as well"))
        && !task.says("instead")
        && !task.says(REMOVING);
    let code = gone.lines().filter(|_| is_adding).map(|line| scan(&piece.site.path, line).code);
    let mut literals = code.flat_map(|line| locate::quotations(line).map(|span| &line[span]));
    let is_lost = |it: &&str| {
        !it.contains(' ') && !has_in_string(text, it) && !task.phrases.iter().any(|own| own == it)
    };
    literals.find(is_lost).map(|value| Defect::Loses { value: value.into() })
}

fn is_type(source: &Source, name: &str) -> bool {
    ["class", "struct", "enum"].iter().any(|kind| source.text.contains(&format!("{kind} {name}")))
}

/// A member of the own object that `new` reads, and that neither it nor the file has. A base class may.
/// The same goes for one of a type of the file, as in `Error::Empty`.
fn unknown_member(source: &Source, new: &str) -> Option<Defect> {
    let uses = ["self.", "this."].into_iter().flat_map(|own| new.split(own).skip(1));
    let mut names = uses.filter_map(|rest| plain::words(rest).next());
    let is_known = |name: &str| {
        new.contains(&format!(".{name} = "))
            || new.lines().find(|it| !it.trim().is_empty()).is_some_and(|head| head.contains(name))
            || [".", "def ", "fn "]
                .iter()
                .any(|lead| source.text.contains(&format!("{lead}{name}")))
            || [" =", ":", "(", " (", ";"]
                .iter()
                .any(|end| source.text.contains(&format!(" {name}{end}")))
    };
    let parts = Vec::from_iter(new.split("::"));
    let mut of_types = parts.windows(2).filter_map(|pair| {
        let (owner, member) = (plain::words(pair[0]).last()?, plain::words(pair[1]).next()?);
        let is_variant = member.starts_with(char::is_uppercase);
        Some(member)
            .filter(|_| is_variant && is_type(source, owner) && !source.text.contains(member))
    });
    names
        .find(|name| !is_known(name))
        .or_else(|| of_types.next())
        .map(|name| Defect::Undefined { name: name.into() })
}
