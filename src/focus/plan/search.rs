//! Finds the definitions that a task may be about, with no model.

use std::cmp::Reverse;
use std::rc::Rc;
use std::time::{Duration, Instant};

use itertools::{Itertools, chain};

use super::candidate::{Candidate, places};
use super::rank::{NAMED, rank};
use super::relevance::phrase_share;
use crate::bus::Clue;
use crate::code::{self, is_peripheral};
use crate::focus::source::{Source, language};
use crate::focus::task::{Frame, Task};
use crate::locate::{self, Listing};
use crate::plain;
use crate::workspace::Workspace;

/// The time limit for each pass over the project's files.
const TIME: Duration = Duration::from_secs(3);
/// How many of the files that have most of the task's words are parsed.
const MOST_PARSED: usize = 30;
/// What a search has found.
pub struct Found {
    /// The likeliest comes first.
    pub candidates: Vec<Candidate>,
    /// The one file that the task names, apart from tests.
    pub file: Option<Rc<Source>>,
    /// Whether it names further files, or one that does not exist.
    pub names_more: bool,
}

pub fn search(workspace: &Workspace, task: &Task) -> Found {
    let listing = Listing::new(workspace, &[]);
    let mut groups = listing.named_in(&task.prose);
    // `os.path` and `e.g` name no file, and a test is named to be passed.
    let is_central = |group: &Vec<String>| group.iter().any(|path| !is_peripheral(path.as_ref()));
    if groups.iter().any(is_central) {
        groups.retain(is_central);
    }
    // A quoted name of no file, as in `escape("a?.txt")`, is the data of an example.
    let is_data = |group: &Vec<String>| {
        let is_passed =
            |path: &String| task.tokens.iter().any(|it| it.is_quoted && it.text.contains(path));
        group.iter().all(|path| is_passed(path) && !listing.files().contains(path))
    };
    let has_example = task.tokens.iter().any(|token| token.is_argument);
    groups.retain(|group| !has_example || !is_data(group));
    // `Cart.__init__` is a method.
    groups.retain(|group| {
        task.prose.contains("__init__.py") || !group.iter().all(|it| it.ends_with("__init__.py"))
    });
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
        let definitions = places(source).into_iter().map(Some);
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
    rank(&mut candidates, task, &framed);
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
    let phrases = [task.old_phrases(), task.old_compounds()].concat();
    let in_time = listing.files().iter().take_while(|_| Instant::now() < deadline);
    let matches = in_time.filter(|path| language(path).is_some()).map(|path| {
        let text = code::read_lossy(&workspace.root().join(path));
        let has_phrase = phrases.iter().any(|phrase| phrase_share(phrase, &text) > 0.0);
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
