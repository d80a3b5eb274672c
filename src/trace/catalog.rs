//! Lists sessions as a tree of forks, and searches them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use crate::bus::{Digest, Event, Filter, Search, SessionSummary};
use crate::plain;
use crate::session::Archive;
use crate::timeline::{Tally, Timeline};
use crate::undo::ProjectId;

const OUTLINE: usize = 60;
/// Letters that are merely strewn over a long text score less than this each.
const LEAST_SCORE: u32 = 17;
const MOST_WORDS: usize = 16;

pub struct Catalog {
    archive: Archive,
    project: ProjectId,
    /// By id, each with the time of the log that it is of.
    digests: Mutex<HashMap<String, (jiff::Timestamp, Arc<Digest>)>>,
}

impl Catalog {
    pub fn new(archive: Archive, project: ProjectId) -> Self {
        Self { archive, project, digests: Mutex::default() }
    }

    /// Latest first.
    pub fn list(&self, everywhere: bool) -> anyhow::Result<Vec<SessionSummary>> {
        self.archive.list((!everywhere).then_some(&self.project))
    }

    /// The best first. Prompts and file names match loosely; in the rest of a trace, where any few
    /// letters would match so, each word has to stand as it is typed.
    pub fn search(&self, search: &Search) -> anyhow::Result<Vec<SessionSummary>> {
        let words = Vec::from_iter(
            search
                .words
                .split_whitespace()
                .take(MOST_WORDS)
                .map(|word| &word[..word.floor_char_boundary(200)]),
        );
        let literal =
            |word: &&str| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
        let literals: Vec<Regex> = words.iter().map(literal).collect::<Result<_, _>>()?;
        let pattern = Pattern::new(
            &words.join(" "),
            CaseMatching::Ignore,
            Normalization::Smart,
            AtomKind::Fuzzy,
        );
        let least = LEAST_SCORE * words.concat().chars().count() as u32;
        let judge = |matcher: &mut Matcher, mut session: SessionSummary| {
            let digest = self.digest(&session);
            let count = match search.only {
                None => 1,
                Some(Filter::Errors) => digest.errors,
                Some(Filter::Repairs) => digest.repairs,
                Some(Filter::Changes) => digest.changed.len() as u32,
            };
            session.digest = Some(Arc::clone(&digest));
            if count == 0 || words.is_empty() {
                return (count > 0).then_some((0, session));
            }
            let mut score =
                |text: &String| pattern.score(Utf32Str::new(text, &mut Vec::new()), matcher);
            let names = digest.prompts.iter().chain(&digest.files);
            let best =
                names.filter_map(|text| Some((score(text)?, text))).max_by_key(|(score, _)| *score);
            let (score, excerpt) = match best.filter(|(score, _)| *score >= least) {
                _ if session.id.starts_with(&words.concat()) => (u32::MAX, None),
                Some((score, text)) => {
                    (score, Some(text.clone()).filter(|text| Some(text) != digest.prompts.first()))
                }
                None => (0, Some(self.excerpt(&session.id, &literals)?)),
            };
            Some((score, SessionSummary { excerpt, ..session }))
        };
        let sessions = self.list(search.everywhere)?.into_par_iter();
        let mut hits: Vec<_> =
            sessions.map_init(|| Matcher::new(Config::DEFAULT), judge).flatten().collect();
        hits.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(hits.into_iter().map(|(_, session)| session).collect())
    }

    /// Each fork below the session that it came from, and the families in the order of `sessions`.
    pub fn as_tree(sessions: Vec<SessionSummary>) -> Vec<SessionSummary> {
        let places: HashMap<&str, usize> =
            sessions.iter().enumerate().map(|(at, session)| (session.id.as_str(), at)).collect();
        let parent = |at: usize| places.get(sessions[at].fork.as_ref()?.from.as_str()).copied();
        let mut children: HashMap<usize, Vec<usize>> = HashMap::new();
        for at in 0..sessions.len() {
            if let Some(above) = parent(at) {
                children.entry(above).or_default().push(at);
            }
        }
        let (mut tree, mut placed) = (Vec::new(), HashSet::new());
        for at in 0..sessions.len() {
            let line =
                std::iter::successors(Some(at), |&at| parent(at).filter(|_| !placed.contains(&at)));
            let mut open = Vec::from_iter(line.take(sessions.len()).last().map(|root| (root, 0)));
            while let Some((at, depth)) = open.pop() {
                if placed.insert(at) {
                    tree.push(SessionSummary { depth, ..sessions[at].clone() });
                    open.extend(
                        children.get(&at).into_iter().flatten().map(|&child| (child, depth + 1)),
                    );
                }
            }
        }
        tree
    }

    fn digest(&self, session: &SessionSummary) -> Arc<Digest> {
        let digests = || self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, known)) =
            digests().get(&session.id).filter(|(time, _)| *time == session.updated)
        {
            return Arc::clone(known);
        }
        let (mut digest, mut timeline) = (Digest::default(), Timeline::default());
        let (mut files, mut changed) = (BTreeSet::new(), BTreeSet::new());
        self.archive.skim(
            &session.id,
            |_| true,
            |event| {
                timeline.apply(&event, 0);
                let line = match &event {
                    Event::Prompt { text } => {
                        digest.prompts.push(plain::one_line(text, 500));
                        format!("you: {text}")
                    }
                    Event::Action(action) => {
                        let path = action.args.get("path").and_then(|path| path.as_str());
                        files.extend(path.map(|path| plain::one_line(path, 500)));
                        event.describe()
                    }
                    Event::Changed { change, .. } => {
                        return changed
                            .extend(change.listed().map(|(_, file)| file.path.to_string()));
                    }
                    Event::Answer { text } => format!("answer: {text}"),
                    Event::Forked { .. } => event.describe(),
                    _ => return,
                };
                let is_of_step = matches!(event, Event::Action(_) | Event::Answer { .. });
                let step = timeline.current_step().filter(|_| is_of_step);
                digest
                    .outline
                    .push((step.map_or(0, |step| step.number), plain::one_line(&line, 200)));
            },
        );
        digest.outline.drain(..digest.outline.len().saturating_sub(OUTLINE));
        digest.outline.shrink_to_fit();
        files.extend(changed.iter().cloned());
        let Tally { steps, errors, repairs, .. } = timeline.tally();
        let digest = Arc::new(Digest {
            steps,
            errors,
            repairs,
            files: Vec::from_iter(files),
            changed: Vec::from_iter(changed),
            ..digest
        });
        digests().insert(session.id.clone(), (session.updated, Arc::clone(&digest)));
        digest
    }

    /// The place of the first word, if the trace has them all.
    fn excerpt(&self, id: &str, words: &[Regex]) -> Option<String> {
        let mut found: Vec<Option<String>> = vec![None; words.len()];
        // In the log these are escaped.
        let is_disguised =
            words.iter().any(|word| word.as_str().contains('"') || word.as_str().contains("\\\\"));
        let may_hold = |line: &str| is_disguised || words.iter().any(|word| word.is_match(line));
        self.archive.skim(id, may_hold, |event| {
            let text = match event {
                Event::Action(action) => {
                    let value = |value: &serde_json::Value| {
                        value.as_str().map_or(value.to_string(), String::from)
                    };
                    let values = Vec::from_iter(action.args.values().map(value));
                    format!("{} {}", action.tool, values.join(" "))
                }
                Event::Reply(reply) => format!("{} {}", reply.thinking, reply.text),
                Event::Decision(decision) => decision.comments().collect(),
                Event::Prompt { .. }
                | Event::Message { .. }
                | Event::Repaired { .. }
                | Event::Intervened(_)
                | Event::Observation(_)
                | Event::Correction { .. }
                | Event::Warning { .. }
                | Event::Retry { .. }
                | Event::End { .. } => event.describe(),
                _ => return,
            };
            for (word, found) in words.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
                *found = word.find(&text).map(|hit| {
                    let start = text.floor_char_boundary(hit.start().saturating_sub(30));
                    format!(
                        "{}{}",
                        if start > 0 { "…" } else { "" },
                        plain::one_line(&text[start..], 200)
                    )
                });
            }
        });
        found.into_iter().collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}
