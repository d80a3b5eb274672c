//! Which lines of some code a task is about.

use std::collections::HashSet;

use itertools::Itertools;

use crate::focus::task::{COMMON, Task, is_own_name, stem};
use crate::plain::{self, is_listed};

/// What a line is worth that has a phrase of the task, if no other line has it.
pub const QUOTED: f64 = 8.0;

pub struct Relevance<'a> {
    /// The names and numbers that the task writes as the code does.
    marked: HashSet<&'a str>,
    stems: HashSet<String>,
    phrases: Vec<&'a str>,
    compounds: Vec<&'a str>,
}

impl<'a> Relevance<'a> {
    pub fn of(task: &'a Task) -> Self {
        // What the code is to have says nothing of where that goes.
        let values = task.values();
        let is_old = |text: &&str| !values.contains(text) && !is_listed(COMMON, text);
        let marked = task.tokens.iter().filter(|token| token.is_marked && !token.is_quoted);
        Self {
            marked: marked.map(|token| token.text.as_str()).filter(is_old).collect(),
            stems: task.stems().into_iter().collect(),
            phrases: task.old_phrases().into_iter().filter(|it| !is_listed(COMMON, it)).collect(),
            compounds: task.old_compounds(),
        }
    }

    /// What it is worth that one line of `code` has several of the task's names and numbers.
    pub fn densest(&self, code: &str) -> f64 {
        let count = |line: &str| self.marked_in(line).count();
        code.lines().map(count).max().map_or(0.0, |most| (most * most).min(4) as f64 * 5.0)
    }

    fn marked_in(&self, line: &str) -> impl Iterator<Item = &'a str> {
        let is_in_number = |sign: char| sign.is_ascii_digit() || sign == '.';
        let numbers = line.split(move |sign| !is_in_number(sign));
        let words = plain::words(line).chain(numbers.filter(|number| number.contains('.')));
        words.filter_map(|word| self.marked.get(word).copied()).unique()
    }

    /// The score of each of `lines`, which are of the definition `name`. What few lines have counts most.
    pub fn scores(&self, lines: &[&str], name: &str) -> Vec<f64> {
        let own = Vec::from_iter(plain::name_words(name).iter().map(|word| stem(word)));
        // Where a line has all of a phrase, a part of it in another line says nothing.
        let whole = Vec::from_iter(
            self.phrases.iter().filter(|it| lines.iter().any(|line| line.contains(**it))),
        );
        let terms = |line: &&str| -> Vec<(String, f64)> {
            let marked = self.marked_in(line).filter(|word| *word != name);
            let stems = plain::name_words(&plain::words(line).filter(|it| *it != name).join(" "))
                .into_iter()
                .map(|it| stem(&it));
            let stems = stems.filter(|it| self.stems.contains(it)).unique();
            let weight = |stem: &String| if own.contains(stem) { 0.3 } else { 1.0 };
            // A name in backticks has led to the definition, and is no line of it.
            let phrases = self
                .phrases
                .iter()
                .filter(|it| !is_own_name(it, name) && phrase_share(it, line) > 0.0);
            let phrases = phrases.filter(|it| line.contains(**it) || !whole.contains(it));
            let compounds = self.compounds.iter().filter(|it| has_in_string(line, it));
            (marked.map(|word| (format!("={word}"), 2.0)))
                .chain(stems.map(|stem| (stem.clone(), weight(&stem))))
                .chain(phrases.chain(compounds).map(|phrase| (format!("'{phrase}"), QUOTED)))
                .collect()
        };
        let terms = Vec::from_iter(lines.iter().map(terms));
        let counts = terms.iter().flatten().counts_by(|(term, _)| term);
        let score = |(term, weight): &(String, f64)| weight / counts[term] as f64;
        terms.iter().map(|terms| terms.iter().map(score).sum()).collect()
    }
}

/// How much of `phrase` is in `text`, from 0 to 1. A message may have values in it that the code does not.
pub fn phrase_share(phrase: &str, text: &str) -> f64 {
    let words = Vec::from_iter(phrase.split(' '));
    // A short one is a part of many a name and number.
    let is_literal =
        || ['"', '\'', '`'].iter().any(|it| text.contains(&format!("{it}{phrase}{it}")));
    let is_word = || plain::words(text).any(|word| word == phrase);
    if text.contains(phrase) && is_literal() {
        return 1.0;
    } else if text.contains(phrase) && (phrase.len() > 7 || phrase.len() > 2 && is_word()) {
        return if has_in_string(text, phrase) { 0.8 } else { 0.5 };
    }
    let length = if words.len() > 3 { 3 } else { 2 };
    let runs = words.windows(length).map(|run| run.join(" "));
    let is_there = |run: &String| {
        run.len() > 9 && (has_in_string(text, run) || length > 2 && text.contains(run))
    };
    runs.filter(is_there).count() as f64 / words.len().saturating_sub(length - 1).max(2) as f64
}

/// Whether `text` has `word`, with no letter or digit next to it, after a quotation mark in its line.
pub fn has_in_string(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let (ahead, behind) = (&text[..at], &text[at + word.len()..]);
        let line = ahead.chars().rev().take_while(|sign| *sign != '\n').take(200);
        !ahead.ends_with(char::is_alphanumeric)
            && !behind.starts_with(char::is_alphanumeric)
            && line.filter(|sign| "\"'`".contains(*sign)).count() % 2 == 1
    })
}

pub fn has_number(text: &str, number: &str) -> bool {
    let is_joined = |sign: char| sign.is_alphanumeric() || sign == '_';
    text.match_indices(number).any(|(at, _)| {
        !text[..at].ends_with(is_joined) && !text[at + number.len()..].starts_with(is_joined)
    })
}
