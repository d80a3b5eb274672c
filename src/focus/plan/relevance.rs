//! Which lines of some code a task is about.

use std::collections::HashSet;

use itertools::Itertools;

use super::search::phrase_share;
use crate::focus::task::{COMMON, Task, stem};
use crate::plain::{self, is_listed};

/// What a line is worth that has a phrase of the task, if no other line has it.
pub const QUOTED: f64 = 8.0;

pub struct Relevance<'a> {
    /// The names and numbers that the task writes as the code does.
    marked: HashSet<&'a str>,
    stems: HashSet<String>,
    phrases: Vec<&'a str>,
}

impl<'a> Relevance<'a> {
    pub fn of(task: &'a Task) -> Self {
        // What the code is to have says nothing of where that goes.
        let values = task.values();
        let is_old = |text: &&str| !values.contains(text) && !is_listed(COMMON, text);
        // In "it is shown as 'a', make it 'b'", the first of two quotations is the old one.
        let is_replaced = |text: &str| {
            matches!(&task.phrases[..], [first, _] if first == text) && values.len() == 1
        };
        let marked = task.tokens.iter().filter(|token| token.is_marked && !token.is_quoted);
        Self {
            marked: marked.map(|token| token.text.as_str()).filter(is_old).collect(),
            stems: task.stems().into_iter().collect(),
            phrases: task
                .phrases
                .iter()
                .map(String::as_str)
                .filter(|it| is_old(it) || is_replaced(it))
                .collect(),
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
        let terms = |line: &&str| -> Vec<(String, f64)> {
            let marked = self.marked_in(line).filter(|word| *word != name);
            let stems = plain::name_words(&plain::words(line).filter(|it| *it != name).join(" "))
                .into_iter()
                .map(|it| stem(&it));
            let stems = stems.filter(|it| self.stems.contains(it)).unique();
            let weight = |stem: &String| if own.contains(stem) { 0.3 } else { 1.0 };
            // A name in backticks has led to the definition, and is no line of it.
            let is_its_name =
                |phrase: &str| !phrase.contains(' ') && plain::words(phrase).last() == Some(name);
            let phrases =
                self.phrases.iter().filter(|it| !is_its_name(it) && phrase_share(it, line) > 0.0);
            (marked.map(|word| (format!("={word}"), 2.0)))
                .chain(stems.map(|stem| (stem.clone(), weight(&stem))))
                .chain(phrases.map(|phrase| (format!("'{phrase}"), QUOTED)))
                .collect()
        };
        let terms = Vec::from_iter(lines.iter().map(terms));
        let counts = terms.iter().flatten().counts_by(|(term, _)| term);
        let score = |(term, weight): &(String, f64)| weight / counts[term] as f64;
        terms.iter().map(|terms| terms.iter().map(score).sum()).collect()
    }
}
