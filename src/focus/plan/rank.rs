//! Scores the places that a task may be about, by its names, its literals, its words and its traceback.

use std::collections::HashSet;

use itertools::Itertools;

use super::candidate::{Candidate, has_code};
use super::relevance::{Relevance, has_in_string, has_number, phrase_share};
use crate::bus::Clue;
use crate::code::{Definition, DefinitionKind, is_peripheral};
use crate::focus::task::{Frame, Task, Token, stem};
use crate::plain::{self, is_listed};

/// A mention that weighs this much names its definition.
pub const NAMED: u32 = 60;
/// A word that more functions have is an ordinary one.
const ORDINARY: usize = 8;
pub const CONSTRUCTORS: &str = "__init__ constructor new initialize";
/// The methods that a language calls by itself, and the words and signs by which people speak of them.
const SPECIAL: [(&str, &str); 14] = [
    (
        CONSTRUCTORS,
        "construction constructing constructed instantiating instantiated instantiation",
    ),
    ("__eq__ eq equals", "equal equality =="),
    ("__hash__ hashCode", "hashable hashing"),
    ("__lt__", "<"),
    ("__le__", "<="),
    ("__gt__", ">"),
    ("__ge__", ">="),
    ("__len__", "len"),
    ("__iter__", "iterate iterating iteration"),
    ("__contains__", "membership"),
    ("__delitem__", "del deleting"),
    ("__repr__", "repr"),
    ("__str__", "str"),
    ("__bool__", "truthy falsy bool"),
];

/// Scores `candidates`, and puts the likeliest first. `framed` has the files of the task's frames.
pub fn rank(candidates: &mut [Candidate], task: &Task, framed: &[(String, &Frame)]) {
    by_words(candidates, task);
    by_names(candidates, task);
    by_literals(candidates, task);
    by_frames(candidates, framed);
    // What is in no type that the task begins with has to be named itself.
    let first = task.tokens.iter().find(|token| token.is_marked && !token.is_string);
    let has_members = |token: &&Token| {
        candidates.iter().any(|it| it.owner().is_some_and(|owner| token.is_name(owner)))
    };
    let subject = first.filter(|token| !token.is_value()).filter(has_members);
    let sets_number =
        task.values().iter().any(|it| it.starts_with(|first: char| first.is_ascii_digit()));
    for candidate in candidates.iter_mut() {
        let is_inside = |token: &Token| candidate.owner().is_some_and(|owner| token.is_name(owner));
        let is_astray = subject.is_some_and(|it| !is_inside(it)) && candidate.clue < Clue::Name;
        candidate.score *=
            fitness(candidate, task, sets_number) * if is_astray { 0.6 } else { 1.0 };
    }
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
}

/// A word counts for more the fewer places have it.
fn by_words(candidates: &mut [Candidate], task: &Task) {
    let (stems, relevance) = (HashSet::<String>::from_iter(task.stems()), Relevance::of(task));
    let shared = |text: &str| -> HashSet<String> {
        let words = plain::name_words(text).into_iter().map(|word| stem(&word));
        words.filter(|stem| stems.contains(stem)).collect()
    };
    let in_text = Vec::from_iter(candidates.iter().map(|candidate| match candidate.kind() {
        None | Some(DefinitionKind::Type) if candidate.lines().len() > 40 => HashSet::new(),
        _ => shared(
            &[candidate.source.comment_above(candidate.lines().start), candidate.text()].concat(),
        ),
    }));
    let (counts, total) = (in_text.iter().flatten().counts(), candidates.len() as f64);
    let rarity = |stem: &String| ((total + 1.0) / *counts.get(stem).unwrap_or(&1) as f64).ln();
    for (candidate, in_text) in candidates.iter_mut().zip(&in_text) {
        let length = (candidate.lines().len() as f64 / 30.0).max(1.0).sqrt();
        let words = in_text.iter().map(rarity).sum::<f64>() / length;
        let in_name = shared(&candidate.full_name()).iter().map(rarity).sum::<f64>();
        candidate.score = (words + in_name).min(40.0);
        if candidate.definition.is_some() && !in_text.is_empty() {
            candidate.score += relevance.densest(candidate.text());
        }
    }
}

fn by_names(candidates: &mut [Candidate], task: &Task) {
    let is_named_type =
        |it: &Candidate| it.kind() == Some(DefinitionKind::Type) && task.names(it.name()) >= NAMED;
    let names_type = candidates.iter().any(is_named_type);
    let is_rewording = task.is_about_text() && task.phrases.iter().any(|it| it.contains(' '));
    let is_setting = !task.values().is_empty() || task.says("add default");
    let said = HashSet::<_>::from_iter(task.tokens.iter().map(|it| stem(&it.text.to_lowercase())));
    let signs = Vec::from_iter(task.prose.split_whitespace().filter(|it| it.len() <= 2));
    // A plain word that is all over the code is not taken for the one definition that it is the name of.
    let is_ordinary = |name: &&str| {
        let holders = candidates.iter().filter(|it| it.kind() == Some(DefinitionKind::Function));
        task.names_in_passing(name)
            && holders.filter(|it| it.text().contains(name)).nth(ORDINARY).is_some()
    };
    let ordinary = candidates.iter().map(Candidate::name).unique().filter(is_ordinary);
    let ordinary = Vec::from_iter(ordinary.map(String::from));
    for candidate in candidates {
        let Some(definition) = &candidate.definition else { continue };
        let (mut named, in_owner) = mention(task, definition);
        // The call of an example only leads to the message that is to change.
        let is_example = |token: &Token| token.is_called && token.is_name(&definition.name);
        if is_rewording && task.tokens.iter().any(is_example) {
            named /= 2;
        } else if ordinary.contains(&definition.name) {
            named /= 3;
        }
        if let Some(name) = implemented(candidate) {
            named = named.max(task.names(name) * 9 / 10);
        }
        if definition.kind == DefinitionKind::Value && is_setting {
            let words = plain::name_words(&definition.name);
            let covered = words.iter().filter(|word| said.contains(&stem(word))).count();
            named = named.max(if covered > 1 {
                NAMED * covered as u32 / words.len() as u32
            } else {
                0
            });
        }
        let is_meant = |(names, words): &(&str, &str)| {
            is_listed(names, &definition.name)
                && (task.says(words) || signs.iter().any(|sign| is_listed(words, sign)))
        };
        if SPECIAL.iter().any(is_meant) {
            named = named.max(if in_owner > 0 { NAMED } else { NAMED / 3 });
        }
        // The member of one type is not meant where another type is named.
        if names_type && in_owner == 0 && definition.owner.is_some() {
            named /= 2;
        }
        candidate.score += f64::from(named + in_owner);
        if named.max(2 * in_owner) >= NAMED {
            candidate.clue = Clue::Name;
        }
    }
}

/// What it weighs that `task` names `definition`, and that it names the type which has it.
fn mention(task: &Task, definition: &Definition) -> (u32, u32) {
    let Definition { name, kind, owner, .. } = definition;
    let in_owner = owner.as_ref().map_or(0, |owner| task.names(owner) * 2 / 5);
    let is_constructor = is_listed(CONSTRUCTORS, name) || owner.as_ref() == Some(name);
    let mentions = Vec::from_iter(task.tokens.iter().filter(|token| token.is_name(name)));
    let is_asked_for = is_constructor && task.says("constructor");
    let in_owner = if is_asked_for && in_owner > 0 { 40 } else { in_owner };
    let is_marked = mentions.iter().any(|token| token.is_marked);
    let named = match kind {
        _ if is_asked_for => 75,
        _ if owner.as_ref() == Some(name) => 0,
        DefinitionKind::Type if task.says("field variant inherit derive extend") => {
            task.names(name)
        }
        // Its members are likelier, and have that weight too.
        DefinitionKind::Type => task.names(name) * 2 / 5,
        _ if is_marked && mentions.iter().all(|token| token.is_qualifier) => task.names(name) / 3,
        // A field is often called as a parameter or an ordinary word is.
        DefinitionKind::Value
            if owner.is_some() && !is_marked && !mentions.is_empty() && !task.says("default") =>
        {
            task.names(name) / 2
        }
        DefinitionKind::Value => task.names(name) * 9 / 10,
        DefinitionKind::Function => task.names(name),
    };
    if *kind == DefinitionKind::Type { (0, named) } else { (named, in_owner) }
}

/// The trait that the Rust function of `candidate` is a part of.
fn implemented(candidate: &Candidate) -> Option<&str> {
    if candidate.kind() != Some(DefinitionKind::Function) || !candidate.source.path.ends_with(".rs")
    {
        return None;
    }
    let above = (0..candidate.lines().start).rev().map(|line| candidate.source.line(line));
    let head =
        above.take(200).find(|line| line.starts_with(|first: char| !first.is_whitespace()))?;
    let (implemented, _) = head.strip_prefix("impl")?.split_once(" for ")?;
    plain::words(implemented.split_whitespace().next_back()?.split('<').next()?).last()
}

/// A quotation, a compound word or a number counts for more the fewer places have it.
fn by_literals(candidates: &mut [Candidate], task: &Task) {
    let shares = |share: &dyn Fn(&str) -> f64| spread(candidates, share);
    let has = |is_there: bool| f64::from(u8::from(is_there));
    let mut texts = Vec::new();
    for phrase in task.old_phrases() {
        let found = shares(&|text| phrase_share(phrase, text));
        let is_argument = task.tokens.iter().any(|it| it.text == phrase && it.is_argument);
        if phrase.contains(' ') && !is_argument && found.iter().all(|share| *share == 0.0) {
            // A message that is put together from parts still has its rarer words in a string.
            let words = plain::words(phrase).filter(|word| word.len() > 4).take(8);
            texts.extend(words.map(|it| (it, 0.8, shares(&|text| has(has_in_string(text, it))))));
        } else {
            // A word that is passed in an example is only its data.
            texts.push((
                phrase,
                if is_argument && !phrase.contains(' ') { 0.3 } else { 1.0 },
                found,
            ));
        }
    }
    let compounds = task.old_compounds().into_iter();
    texts.extend(compounds.map(|it| (it, 0.6, shares(&|text| has(has_in_string(text, it))))));
    // A name that no definition has is that of a key, a parameter or a variable.
    let is_undefined = |token: &&Token| {
        candidates.iter().all(|it| {
            !token.is_name(it.name())
                || it.kind() == Some(DefinitionKind::Value) && !has_value(it.text())
        })
    };
    let names = task.tokens.iter().filter(|it| it.is_marked && !it.is_qualifier && !it.is_value());
    let names = names.filter(is_undefined).map(|token| token.text.as_str()).unique().take(8);
    let names = names.filter(|name| {
        plain::name_words(name).len() > 1 || task.prose.contains(&format!(".{name}"))
    });
    texts.extend(names.map(|it| (it, 0.7, shares(&|text| name_share(it, text)))));
    let numbers = task.old_numbers().into_iter();
    let numbers = Vec::from_iter(numbers.map(|it| shares(&|text| has(has_number(text, it)))));
    // A message that the code has says more than any single word.
    let has_message = texts.iter().any(|(text, _, found)| {
        text.matches(' ').count() > 1 && found.iter().any(|share| *share > 0.0)
    });
    let best = Vec::from_iter((0..candidates.len()).map(|index| {
        let share = |(text, weight, found): &(&str, f64, Vec<f64>)| {
            found[index]
                * if has_message && !text.contains(' ') { weight.min(0.3) } else { *weight }
        };
        texts.iter().map(share).fold(0.0, f64::max)
    }));
    let is_about_text = task.is_about_text();
    let best = if is_about_text || !has_message { best } else { at_users(candidates, best) };
    for (index, (candidate, share)) in candidates.iter_mut().zip(best).enumerate() {
        let number = numbers.iter().map(|found| found[index]).fold(0.0, f64::max);
        candidate.score +=
            if is_about_text { 130.0 } else { 90.0 } * share.sqrt() + 30.0 * number.sqrt();
        candidate.clue = candidate.clue.max(if share > 0.2 { Clue::Quote } else { Clue::Words });
    }
}

/// How much `text` has to do with the value of `name`: most where it sets that.
fn name_share(name: &str, text: &str) -> f64 {
    let share = |(at, _): (usize, &str)| {
        let (ahead, behind) = (&text[..at], &text[at + name.len()..]);
        let is_joined = |sign: char| sign.is_alphanumeric() || sign == '_';
        let rest = behind.trim_start_matches(['"', '\'', ' ']);
        match () {
            _ if ahead.ends_with(char::is_alphanumeric) || behind.starts_with(is_joined) => 0.0,
            _ if behind.starts_with(" :") || rest.starts_with("==") => 0.3,
            _ if rest.starts_with([':', '=', '(']) => 1.0,
            _ => 0.3,
        }
    };
    text.match_indices(name).map(share).fold(0.0, f64::max)
}

/// The `share` that each of `candidates` has of some literal, less the more others have it. Tests count for little,
/// and a type counts only if no function or value has it.
fn spread(candidates: &[Candidate], share: &dyn Fn(&str) -> f64) -> Vec<f64> {
    let of = |kinds: &[DefinitionKind]| {
        let own = |it: &Candidate| {
            it.kind().filter(|kind| kinds.contains(kind)).map_or(0.0, |_| share(it.text()))
        };
        let mut shares = Vec::from_iter(candidates.iter().map(own));
        // What a nested function has does not count for the one around it.
        let mut outer = 0;
        for (index, candidate) in candidates.iter().enumerate() {
            match candidate.definition.as_ref().is_some_and(|it| it.is_local) {
                true if shares[index] >= shares[outer] => shares[outer] = 0.0,
                true => {}
                false => outer = index,
            }
        }
        shares
    };
    let mut shares = of(&[DefinitionKind::Function, DefinitionKind::Value]);
    if shares.iter().all(|share| *share == 0.0) {
        shares = of(&[DefinitionKind::Type]);
    }
    let holders = candidates.iter().zip(&shares).filter(|(_, share)| **share > 0.0);
    let sum: f64 = holders.map(|(it, share)| if is_test(it) { share / 10.0 } else { *share }).sum();
    shares.into_iter().map(|share| share * share / sum.max(share).max(f64::EPSILON)).collect()
}

/// Moves the share of a constant that holds a message to the functions that use it, where the fault is.
fn at_users(candidates: &[Candidate], mut shares: Vec<f64>) -> Vec<f64> {
    let is_holder = |index: &usize| {
        let holder = &candidates[*index];
        shares[*index] > 0.2 && holder.kind() == Some(DefinitionKind::Value) && !holder.is_loose()
    };
    for index in (0..candidates.len()).filter(is_holder).collect_vec() {
        let holder = &candidates[index];
        let uses = |it: &Candidate| {
            it.kind() == Some(DefinitionKind::Function)
                && it.source.path == holder.source.path
                && plain::words(it.text()).any(|word| word == holder.name())
        };
        let (users, share) = (candidates.iter().positions(uses).collect_vec(), shares[index]);
        shares[index] /= if users.is_empty() { 1.0 } else { 4.0 };
        users.into_iter().for_each(|user| shares[user] = shares[user].max(share));
    }
    shares
}

fn by_frames(candidates: &mut [Candidate], framed: &[(String, &Frame)]) {
    let mut met = HashSet::new();
    for candidate in candidates {
        let own = framed.iter().enumerate().filter(|(_, (path, _))| *path == candidate.source.path);
        let mut own =
            own.filter(|(depth, _)| candidate.definition.is_some() || !met.contains(depth));
        let line = |(depth, (_, frame)): (usize, &(String, &Frame))| {
            Some((depth, line_of(frame, candidate)?))
        };
        if let Some((depth, line)) = own.find_map(line) {
            met.insert(depth);
            (candidate.clue, candidate.line) = (Clue::Traceback, Some(line));
            candidate.score += 130.0 / (depth + 1) as f64;
        }
    }
}

/// The line of `candidate` that `frame` is at. The file may have changed since the error.
fn line_of(frame: &Frame, candidate: &Candidate) -> Option<usize> {
    let (mut lines, source) = (candidate.lines(), &candidate.source);
    let is_inside = lines.contains(&frame.line);
    let is_coded = |line: &usize| Some(source.line(*line).trim()) == frame.code.as_deref();
    let coded = lines.clone().filter(is_coded).min_by_key(|line| line.abs_diff(frame.line));
    let is_named = frame.function.as_deref() == Some(candidate.name());
    match candidate.kind() {
        Some(DefinitionKind::Type) => None,
        _ if frame.code.is_some() && (is_named || is_inside) && coded.is_some() => coded,
        _ if is_inside && (is_named || frame.code.is_none()) => Some(frame.line),
        Some(_) if is_named && frame.code.is_none() => lines.next(),
        _ => None,
    }
}

fn is_test(candidate: &Candidate) -> bool {
    is_peripheral(candidate.source.path.as_ref())
        || candidate.source.comment_above(candidate.lines().start).contains("#[test]")
}

/// The factor by which `candidate` is a less likely place for a change, whatever points to it.
fn fitness(candidate: &Candidate, task: &Task, sets_number: bool) -> f64 {
    let (source, Some(definition)) = (&candidate.source, &candidate.definition) else {
        return if is_test(candidate) { 0.3 } else { 1.0 };
    };
    let is_named_test = candidate.clue == Clue::Name && !is_peripheral(source.path.as_ref());
    let is_typing = [".d.ts", ".pyi"].iter().any(|ending| source.path.ends_with(ending));
    match definition.kind {
        _ if is_test(candidate) && !is_named_test => 0.3,
        _ if candidate.clue == Clue::Traceback => 1.0,
        // Its code is in another file.
        _ if is_typing => 0.6,
        DefinitionKind::Function if !has_code(source, definition) => 0.6,
        DefinitionKind::Value if candidate.is_loose() => 0.9,
        // A field with only a type has no value to change, and nor has another name for a type.
        DefinitionKind::Value
            if !has_value(candidate.text()) && !task.says("type rename alias") =>
        {
            0.35
        }
        // A default is to change, and this only passes a value on, as a setter does.
        DefinitionKind::Function if task.says("default defaults") && is_setter(candidate) => 0.5,
        // A number is to change, and it has none.
        _ if sets_number
            && (definition.kind == DefinitionKind::Value || candidate.clue != Clue::Name)
            && !candidate.text().contains(|sign: char| sign.is_ascii_digit()) =>
        {
            0.7
        }
        _ => 1.0,
    }
}

fn has_value(code: &str) -> bool {
    let is_type = |name: &str| {
        name.starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase)
            && name.chars().all(char::is_alphanumeric)
            && !is_listed("True False None", name)
    };
    code.split_once('=').map_or(code.starts_with('#'), |(_, value)| !is_type(value.trim()))
}

fn is_setter(candidate: &Candidate) -> bool {
    let (text, name) = (candidate.text(), candidate.name());
    let is_passed =
        [format!("{name} = {name}"), format!("{name},\n")].iter().any(|it| text.contains(it));
    is_passed && candidate.lines().len() < 8
}
