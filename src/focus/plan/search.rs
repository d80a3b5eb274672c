//! Finds the definitions that a task may be about, with no model.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use itertools::{Itertools, chain};

use super::relevance::Relevance;
use crate::bus::{Clue, Site};
use crate::code::{self, Definition, DefinitionKind, is_peripheral};
use crate::focus::source::{Source, language};
use crate::focus::task::{Frame, Task, stem};
use crate::locate::{self, Listing};
use crate::plain::{self, is_listed};
use crate::workspace::Workspace;

/// The time limit for each pass over the project's files.
const TIME: Duration = Duration::from_secs(3);
/// How many of the files that have most of the task's words are parsed.
const MOST_PARSED: usize = 30;
/// A mention that weighs this much names its definition.
pub const NAMED: u32 = 60;
pub const CONSTRUCTORS: &str = "__init__ constructor new initialize";

/// A definition, or all of a file, that the task may be about.
#[derive(Clone)]
pub struct Candidate {
    pub source: Rc<Source>,
    /// It is `None` for a file.
    pub definition: Option<Definition>,
    pub clue: Clue,
    /// The line that a traceback names in it.
    pub line: Option<usize>,
    pub score: f64,
}

/// What a search has found.
pub struct Found {
    /// The likeliest comes first.
    pub candidates: Vec<Candidate>,
    /// The one file that the task names, apart from tests.
    pub file: Option<Rc<Source>>,
    /// Whether it names further files, or one that does not exist.
    pub names_more: bool,
}

impl Candidate {
    pub fn name(&self) -> &str {
        self.definition.as_ref().map_or("", |definition| &definition.name)
    }

    pub fn kind(&self) -> Option<DefinitionKind> {
        self.definition.as_ref().map(|definition| definition.kind)
    }

    pub fn lines(&self) -> Range<usize> {
        let whole = 0..self.source.line_count();
        self.definition.as_ref().map_or(whole, |definition| definition.lines.clone())
    }

    pub fn site(&self) -> Site {
        self.source.site(self.name(), self.lines(), self.clue)
    }

    /// Such as `Cart.add`.
    pub fn full_name(&self) -> String {
        match &self.definition {
            Some(Definition { name, owner, .. }) => owner.iter().chain([name]).join("."),
            None => self.source.path.clone(),
        }
    }
}

pub fn search(workspace: &Workspace, task: &Task) -> Found {
    let listing = Listing::new(workspace, &[]);
    let mut groups = listing.named_in(&task.prose);
    // `os.path` and `e.g` name no file, and a test is named to be passed.
    let is_central = |group: &Vec<String>| group.iter().any(|path| !is_peripheral(path.as_ref()));
    if groups.iter().any(is_central) {
        groups.retain(is_central);
    }
    groups.retain(|group| !is_in_passing(group, &listing, task));
    let framed = task.frames.iter().filter_map(|frame| Some((file_of(&listing, frame)?, frame)));
    let mut framed = Vec::from_iter(framed);
    framed.sort_by_key(|(path, _)| is_peripheral(path.as_ref()));
    let named = Vec::from_iter(groups.iter().flatten().cloned().unique());
    let mut paths =
        Vec::from_iter(chain(named.clone(), framed.iter().map(|(path, _)| path.clone())));
    let is_anywhere = named.iter().all(|path| is_peripheral(path.as_ref()));
    if is_anywhere {
        paths.extend(likely_files(workspace, &listing, task));
    }
    let read = |path: &String| Source::read(workspace, path).map(Rc::new);
    let sources = Vec::from_iter(paths.iter().unique().filter_map(read));
    let is_named = |source: &&Rc<Source>| named.contains(&source.path);
    let mut candidates = Vec::new();
    for source in &sources {
        let clue = if is_named(&source) { Clue::File } else { Clue::Words };
        // An overload or a declaration stands for the definition that has the code.
        let definitions = source.definitions().into_iter().filter(|it| !it.is_local).collect_vec();
        let coded = HashSet::<_>::from_iter(
            definitions
                .iter()
                .filter(|it| has_code(source, it))
                .map(|it| (it.name.clone(), it.owner.clone())),
        );
        let is_real = |it: &Definition| {
            has_code(source, it) || !coded.contains(&(it.name.clone(), it.owner.clone()))
        };
        let definitions = definitions.into_iter().filter(is_real).map(Some);
        let candidate = |definition| Candidate {
            source: Rc::clone(source),
            definition,
            clue,
            line: None,
            score: 0.0,
        };
        let has_frame = framed.iter().any(|(path, _)| *path == source.path);
        let whole = (is_named(&source) || has_frame).then_some(None);
        candidates.extend(definitions.chain(whole).map(candidate));
    }
    score(&mut candidates, task, &framed);
    let is_missing = named.iter().any(|path| sources.iter().all(|source| source.path != *path));
    Found {
        file: sources.iter().filter(is_named).exactly_one().ok().cloned(),
        names_more: groups.len() > 1 || is_missing,
        candidates,
    }
}

/// Whether `group` is a document that `task` speaks of only after its first sentence, and not by its path.
fn is_in_passing(group: &Vec<String>, listing: &Listing, task: &Task) -> bool {
    let first = task.prose.split(". ").next().unwrap_or("");
    let is_document = |path: &String| {
        [".md", ".rst", ".txt"]
            .iter()
            .any(|ending| path.ends_with(ending) && !task.prose.contains(ending))
    };
    group.iter().all(is_document) && !listing.named_in(first).contains(group)
}

/// The trait that the Rust function of `candidate` is a part of.
fn implemented(candidate: &Candidate) -> Option<&str> {
    let above = (0..candidate.lines().start).rev().map(|line| candidate.source.line(line));
    let head =
        above.take(200).find(|line| line.starts_with(|first: char| !first.is_whitespace()))?;
    let (implemented, _) = head.strip_prefix("impl")?.split_once(" for ")?;
    let path = implemented.split_whitespace().next_back()?.split('<').next()?;
    plain::words(path).last().filter(|_| candidate.kind() == Some(DefinitionKind::Function))
}

fn has_code(source: &Source, definition: &Definition) -> bool {
    let text = source.lines(definition.lines.clone()).trim_end();
    !text.ends_with("...") && (!text.ends_with(';') || text.contains(['{', '=']))
}

/// The project's file that `frame` is in. Its path may be of another machine.
fn file_of(listing: &Listing, frame: &Frame) -> Option<String> {
    let parts = |path: &'_ str| {
        Vec::from_iter(path.rsplit(['/', '\\']).filter(|it| *it != ".").map(String::from))
    };
    let framed = parts(&frame.path);
    let is_installed = ["node_modules/", "/lib/python"].iter().any(|it| frame.path.contains(it));
    let shared = |file: &String| {
        let own = parts(file);
        let shared = own.iter().zip(&framed).take_while(|(one, other)| one == other).count();
        // Another package has an `__init__.py` or an `index.js` too.
        let is_whole = shared == own.len().min(framed.len()) && !is_installed;
        Some(shared).filter(|&shared| shared > 1 || is_whole)
    };
    let namesakes = listing
        .files()
        .iter()
        .filter(|file| framed.first().is_some_and(|name| file.ends_with(name)));
    namesakes.filter_map(|file| Some((shared(file)?, file))).max().map(|(_, file)| file.clone())
}

/// The files that define a name from `task`, and those that have most of its phrases and words.
fn likely_files(workspace: &Workspace, listing: &Listing, task: &Task) -> Vec<String> {
    let names = task.tokens.iter().flat_map(|token| plain::words(&token.text));
    let names = names.chain(task.frames.iter().filter_map(|frame| frame.function.as_deref()));
    let names = Vec::from_iter(names.filter(|name| task.names(name) >= NAMED).unique().take(16));
    let definers = locate::symbols(workspace, &names, TIME).into_iter().flat_map(|it| it.definers);
    let (stems, deadline) = (task.stems(), Instant::now() + TIME);
    let in_time = listing.files().iter().take_while(|_| Instant::now() < deadline);
    let matches = in_time.filter(|path| language(path).is_some()).map(|path| {
        let text = code::read_lossy(&workspace.root().join(path));
        let has_phrase = task.phrases.iter().any(|phrase| phrase_share(phrase, &text) > 0.0);
        let lower = text.to_ascii_lowercase();
        (path, has_phrase, Vec::from_iter(stems.iter().filter(|stem| lower.contains(*stem))))
    });
    let mut matches = Vec::from_iter(matches);
    let counts = matches.iter().flat_map(|(.., stems)| stems).copied().counts();
    matches.sort_by_cached_key(|(path, has_phrase, stems)| {
        let rarity: usize = stems.iter().map(|stem| 10_000 / counts[stem]).sum();
        Reverse((!is_peripheral(path.as_ref()), *has_phrase, rarity))
    });
    definers.chain(matches.into_iter().take(MOST_PARSED).map(|(path, ..)| path.clone())).collect()
}

/// How much of `phrase` is in `text`, from 0 to 1. A message may have values in it that the code does not.
pub fn phrase_share(phrase: &str, text: &str) -> f64 {
    let words = Vec::from_iter(phrase.split(' '));
    // A short one is a part of many a name and number.
    let is_literal =
        || ['"', '\'', '`'].iter().any(|it| text.contains(&format!("{it}{phrase}{it}")));
    let is_word = || plain::words(text).any(|word| word == phrase);
    if text.contains(phrase) && (phrase.len() > 7 || is_literal() || phrase.len() > 2 && is_word())
    {
        return 1.0;
    }
    let runs = words.windows(3).map(|run| run.join(" "));
    runs.filter(|run| run.len() > 9 && text.contains(run)).count() as f64
        / words.len().saturating_sub(2).max(2) as f64
}

/// Scores `candidates`, and puts the likeliest first.
fn score(candidates: &mut [Candidate], task: &Task, framed: &[(String, &Frame)]) {
    let stems = HashSet::<String>::from_iter(task.stems());
    let shared = |text: &str| -> HashSet<String> {
        let words = plain::name_words(text).into_iter().map(|word| stem(&word));
        words.filter(|stem| stems.contains(stem)).collect()
    };
    let has_members = |candidate: &Candidate| {
        candidate.kind() != Some(DefinitionKind::Function) && candidate.lines().len() > 40
    };
    let in_text = Vec::from_iter(candidates.iter().map(|candidate| {
        match has_members(candidate) {
            true => HashSet::new(),
            false => shared(
                &[
                    candidate.source.comment_above(candidate.lines().start),
                    candidate.source.lines(candidate.lines()),
                ]
                .concat(),
            ),
        }
    }));
    let (counts, total) = (in_text.iter().flatten().counts(), candidates.len() as f64);
    let rarity = |stem: &String| ((total + 1.0) / *counts.get(stem).unwrap_or(&1) as f64).ln();
    let quoted = |candidate: &Candidate, phrase: &String| match candidate.kind() {
        None | Some(DefinitionKind::Type) => 0.0,
        _ => phrase_share(phrase, candidate.source.lines(candidate.lines())),
    };
    let quoters = |phrase| candidates.iter().filter(|it| quoted(it, phrase) > 0.0).count() as f64;
    // What the code is to have says nothing of where that goes, unless it is quoted first.
    let is_old = |phrase: &&String| {
        task.phrases.first() == Some(phrase) || !task.values().contains(&phrase.as_str())
    };
    let phrases = task.phrases.iter().filter(is_old);
    let quoters = HashMap::<_, _>::from_iter(phrases.map(|phrase| (phrase, quoters(phrase))));
    // A message that the code has says more than any single word.
    let has_message =
        quoters.iter().any(|(phrase, count)| phrase.matches(' ').count() > 1 && *count > 0.0);
    let relevance = Relevance::of(task);
    let names_type = candidates
        .iter()
        .any(|it| it.kind() == Some(DefinitionKind::Type) && task.names(it.name()) >= NAMED);
    let mut frames_met = HashSet::new();
    for (candidate, in_text) in candidates.iter_mut().zip(&in_text) {
        let length = (candidate.lines().len() as f64 / 30.0).max(1.0).sqrt();
        let in_name = shared(&candidate.full_name());
        let words = in_text.iter().map(rarity).sum::<f64>() / length;
        candidate.score = (words + in_name.iter().map(rarity).sum::<f64>()).min(40.0);
        if let Some(definition) = &candidate.definition {
            let (mut named, in_owner) = mention(task, definition);
            if let Some(name) = implemented(candidate) {
                named = named.max(task.names(name) * 9 / 10);
            }
            // A field with only a type has no value to change.
            if definition.kind == DefinitionKind::Value
                && !task.values().is_empty()
                && !candidate.source.lines(candidate.lines()).contains('=')
            {
                named /= 2;
            }
            // The member of one type is not meant where another type is named.
            if names_type && in_owner == 0 && definition.owner.is_some() {
                named /= 2;
            }
            candidate.score += f64::from(named + in_owner);
            candidate.clue =
                if named.max(2 * in_owner) >= NAMED { Clue::Name } else { candidate.clue };
            if !in_text.is_empty() {
                candidate.score += relevance.densest(candidate.source.lines(candidate.lines()));
            }
        }
        let weight = |phrase: &str| if has_message && !phrase.contains(' ') { 0.3 } else { 1.0 };
        let share = |(phrase, count): (&&String, &f64)| {
            weight(phrase) * quoted(candidate, phrase) / count.max(1.0)
        };
        let share = quoters.iter().map(share).fold(0.0, f64::max);
        candidate.score += 90.0 * share.sqrt();
        candidate.clue = candidate.clue.max(if share > 0.2 { Clue::Quote } else { Clue::Words });
        for (depth, (_, frame)) in
            framed.iter().enumerate().filter(|(_, (path, _))| *path == candidate.source.path)
        {
            let is_outer = candidate.definition.is_none() && frames_met.contains(&depth);
            if let Some(line) = line_of(frame, candidate).filter(|_| !is_outer) {
                frames_met.insert(depth);
                (candidate.clue, candidate.line) = (Clue::Traceback, Some(line));
                candidate.score += 130.0 / (depth + 1) as f64;
                break;
            }
        }
        // Its code is in another file.
        let is_declared = candidate.definition.as_ref().is_some_and(|it| {
            it.kind == DefinitionKind::Function && !has_code(&candidate.source, it)
        });
        let is_typing =
            [".d.ts", ".pyi"].iter().any(|ending| candidate.source.path.ends_with(ending));
        if (is_declared || is_typing) && candidate.clue != Clue::Traceback {
            candidate.score *= 0.6;
        }
        let is_test = candidate.source.comment_above(candidate.lines().start).contains("#[test]");
        if is_peripheral(candidate.source.path.as_ref()) || is_test && candidate.clue != Clue::Name
        {
            candidate.score *= 0.3;
        }
    }
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
}

/// What it weighs that `task` names `definition`, and that it names the type which has it.
fn mention(task: &Task, definition: &Definition) -> (u32, u32) {
    let Definition { name, kind, owner, .. } = definition;
    let in_owner = owner.as_ref().map_or(0, |owner| task.names(owner) * 2 / 5);
    let is_constructor = is_listed(CONSTRUCTORS, name) || owner.as_ref() == Some(name);
    let mentions = || task.tokens.iter().filter(|token| token.is_name(name));
    let is_marked = mentions().any(|token| token.is_marked);
    let named = match kind {
        _ if is_constructor && task.says("constructor") => 75,
        _ if owner.as_ref() == Some(name) => 0,
        DefinitionKind::Type if task.says("field variant inherit derive extend") => {
            task.names(name)
        }
        // Its members are likelier, and have that weight too.
        DefinitionKind::Type => task.names(name) * 2 / 5,
        // A field is often called as a parameter or an ordinary word is.
        DefinitionKind::Value if owner.is_some() && !is_marked => task.names(name) / 2,
        DefinitionKind::Value => task.names(name) * 9 / 10,
        _ if is_marked && mentions().all(|token| token.is_qualifier) => task.names(name) / 3,
        DefinitionKind::Function => task.names(name),
    };
    let is_type = *kind == DefinitionKind::Type && owner.is_none();
    if is_type { (0, named) } else { (named, in_owner) }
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
