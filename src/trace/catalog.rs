//! Lists sessions as a tree of forks, and searches them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use itertools::Itertools;
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use super::pages::unquoted;
use crate::bus::{Digest, Event, Filter, Search, SessionSummary};
use crate::locale::t;
use crate::session::Archive;
use crate::timeline::{Tally, Timeline};
use crate::undo::ProjectId;
use crate::{os, plain};

/// How many lines a session's outline keeps.
const OUTLINE_LINES: usize = 60;
/// The least score for each letter of a fuzzy match. Letters scattered over a long text score less.
const LEAST_SCORE: u32 = 17;
const MOST_WORDS: usize = 16;

/// The stored sessions, as seen from one project.
pub struct Catalog {
    archive: Archive,
    project: ProjectId,
    /// The digests that have been made, by session, each with the time of the log that it is of.
    digests: Mutex<HashMap<String, (jiff::Timestamp, Arc<Digest>)>>,
}

impl Catalog {
    pub fn new(archive: Archive, project: ProjectId) -> Self {
        Self { archive, project, digests: Mutex::default() }
    }

    /// Lists the sessions, the latest first.
    pub fn list(&self, everywhere: bool) -> Result<Vec<SessionSummary>> {
        self.archive.list((!everywhere).then_some(&self.project))
    }

    /// Lists the sessions that match, the best first. Prompts and file names match fuzzily. In the rest
    /// of a trace any few letters would match that way, so there each word has to be found as typed.
    pub fn search(&self, search: &Search) -> Result<Vec<SessionSummary>> {
        let words = search.words.split_whitespace().take(MOST_WORDS);
        let words = Vec::from_iter(words.map(|word| &word[..word.floor_char_boundary(200)]));
        let literal =
            |word: &&str| RegexBuilder::new(&regex::escape(word)).case_insensitive(true).build();
        let literals: Vec<Regex> = words.iter().map(literal).try_collect()?;
        let (text, letters) = (words.join(" "), words.concat());
        let fuzzy =
            Pattern::new(&text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let least = LEAST_SCORE * letters.chars().count() as u32;
        let rank = |matcher: &mut Matcher, session: SessionSummary| {
            let digest =
                Some(self.digest(&session)).filter(|digest| passes(digest, search.only))?;
            let mut score = |text: &str| fuzzy.score(Utf32Str::new(text, &mut Vec::new()), matcher);
            let names = digest.prompts.iter().chain(&digest.files);
            let scored = names.filter_map(|text| Some((score(text)?, text)));
            let (score, excerpt) = match scored.max_by_key(|(score, _)| *score) {
                _ if session.id.starts_with(&letters) => (u32::MAX, None),
                Some((score, text)) if score >= least => {
                    (score, (Some(text) != digest.prompts.first()).then(|| text.clone()))
                }
                _ => (0, Some(self.excerpt(&session.id, &literals)?)),
            };
            Some((score, SessionSummary { excerpt, digest: Some(digest), ..session }))
        };
        let sessions = self.list(search.everywhere)?.into_par_iter();
        let mut hits: Vec<_> =
            sessions.map_init(|| Matcher::new(Config::DEFAULT), rank).flatten().collect();
        hits.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        Ok(hits.into_iter().map(|(_, session)| session).collect())
    }

    /// Puts each fork below the session that it came from. The families keep the order of `sessions`.
    pub fn as_tree(sessions: Vec<SessionSummary>) -> Vec<SessionSummary> {
        let places: HashMap<_, _> = sessions.iter().map(|session| &session.id).zip(0..).collect();
        let parent = |at: usize| places.get(&sessions[at].fork.as_ref()?.from).copied();
        let children =
            (0..sessions.len()).filter_map(|at| Some((parent(at)?, at))).into_group_map();
        let (mut tree, mut placed) = (Vec::new(), HashSet::new());
        for at in 0..sessions.len() {
            let above = |&at: &usize| parent(at).filter(|_| !placed.contains(&at));
            // Damaged logs may name each other as parents.
            let root = std::iter::successors(Some(at), above).take(sessions.len()).last();
            let mut open = vec![(root.unwrap_or(at), 0)];
            while let Some((at, depth)) = open.pop() {
                if placed.insert(at) {
                    tree.push(SessionSummary { depth, ..sessions[at].clone() });
                    let below = children.get(&at).into_iter().flatten();
                    open.extend(below.map(|&child| (child, depth + 1)));
                }
            }
        }
        tree
    }

    /// Returns the digest of `session`, and reads its log only if that has changed.
    fn digest(&self, session: &SessionSummary) -> Arc<Digest> {
        let known = os::lock(&self.digests).get(&session.id).cloned();
        let known = known.filter(|(time, _)| *time == session.updated).map(|(_, digest)| digest);
        let digest = known.unwrap_or_else(|| self.read_digest(&session.id).into());
        os::lock(&self.digests).insert(session.id.clone(), (session.updated, Arc::clone(&digest)));
        digest
    }

    fn read_digest(&self, id: &str) -> Digest {
        let (mut prompts, mut named, mut changed, mut outline) = (vec![], vec![], vec![], vec![]);
        let (mut timeline, mut ending, mut tests) = (Timeline::default(), None, None);
        let visit = |event: Event| {
            timeline.apply(&event, 0);
            let number = timeline.current_step().map_or(0, |step| step.number);
            let (step, line) = match &event {
                Event::Prompt { text } => {
                    prompts.push(plain::one_line(text, 500));
                    (0, t!("outline-prompt", text))
                }
                Event::Action(action) => {
                    let path = action.args.get("path").and_then(|path| path.as_str());
                    named.extend(path.map(|path| plain::one_line(path, 500)));
                    (number, event.describe())
                }
                Event::Changed { change, .. } => {
                    return changed.extend(change.listed().map(|(_, file)| file.path.to_string()));
                }
                Event::Answer { text } => (number, t!("outline-answer", text)),
                Event::Observation(observation) => return tests = observation.tests().or(tests),
                Event::End { ending: how, .. } => return ending = Some(*how),
                Event::Forked { .. } => (0, event.describe()),
                _ => return,
            };
            outline.push((step, plain::one_line(&line, 200)));
        };
        self.archive.skim(id, |_| true, visit);
        let Tally { steps, errors, repairs, .. } = timeline.tally();
        let files = named.iter().chain(&changed).sorted().dedup().cloned().collect();
        let changed = changed.iter().sorted().dedup().cloned().collect();
        let outline = outline[outline.len().saturating_sub(OUTLINE_LINES)..].to_vec();
        let ending = ending.filter(|_| !timeline.is_running());
        Digest { steps, errors, repairs, ending, tests, changed, files, prompts, outline }
    }

    /// Returns the text around the first of `words`, if the session has them all.
    fn excerpt(&self, id: &str, words: &[Regex]) -> Option<String> {
        let mut found: Vec<Option<String>> = vec![None; words.len()];
        // The log escapes quotation marks and backslashes, so its raw lines do not match such a word.
        let is_escaped =
            |word: &Regex| word.as_str().contains('"') || word.as_str().contains(r"\\");
        let may_match =
            |line: &str| words.iter().any(|word| is_escaped(word) || word.is_match(line));
        self.archive.skim(id, may_match, |event| {
            let text = searched_text(&event);
            for (word, found) in words.iter().zip(&mut found).filter(|(_, found)| found.is_none()) {
                let Some(hit) = word.find(&text) else { continue };
                let start = text.floor_char_boundary(hit.start().saturating_sub(30));
                let ellipsis = if start > 0 { "…" } else { "" };
                *found = Some(format!("{ellipsis}{}", plain::one_line(&text[start..], 200)));
            }
        });
        found.into_iter().collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}

fn passes(digest: &Digest, filter: Option<Filter>) -> bool {
    filter.is_none_or(|filter| match filter {
        Filter::Errors => digest.errors > 0,
        Filter::Repairs => digest.repairs > 0,
        Filter::Changes => !digest.changed.is_empty(),
    })
}

/// Returns the words of `event` that a search looks at.
fn searched_text(event: &Event) -> String {
    match event {
        Event::Action(action) => {
            format!("{} {}", action.tool, action.args.values().map(unquoted).join(" "))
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
        | Event::Adapted { .. }
        | Event::End { .. } => event.describe(),
        _ => String::new(),
    }
}
