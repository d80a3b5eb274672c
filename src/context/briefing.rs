//! What a small model is told of the project along with its task. It would spend most of its steps,
//! and make most of its mistakes, in finding these files for itself.
//!
//! Such a model changes what it is shown. So a file is never shown because the right one is too long.

use std::cmp::Reverse;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::bus::{Briefing, Seen};
use crate::code::{Index, is_peripheral};
use crate::locate::{self, Listing, Symbol, Word, excerpt};
use crate::plain::{self, fenced};
use crate::syntax;
use crate::tools::seen_whole;
use crate::workspace::Workspace;

/// The time limit for reading files in search of the words of the task.
const TIME: Duration = Duration::from_millis(300);
const SYMBOL_TIME: Duration = Duration::from_secs(3);
const MOST_LISTED: usize = 60;
/// The most files whose text is shown.
pub const MOST_SHOWN: usize = 4;
/// The largest file that is searched for the words of the task.
const LARGEST_SEARCHED: usize = 1 << 20;

/// How much a briefing may show, in bytes.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The limit on all the text of files.
    pub budget: usize,
    /// The longest file that is shown whole. Of a longer one, the definitions that the task names are shown.
    pub whole_file: usize,
}

/// Makes the briefing for `task`, with the lines of each file that it shows.
pub fn brief(workspace: &Workspace, task: &str, limits: Limits) -> (Briefing, Vec<Seen>) {
    let (listing, words) = (Listing::new(workspace, &[]), locate::words(task));
    let index = Index::of_paths(listing.files());
    let mut files = Vec::from_iter(index.ranked(task).into_iter().map(|(path, _)| path.clone()));
    let groups = listing.named_in(task);
    let symbols = symbols(workspace, &words, groups.is_empty() && files.len() > MOST_SHOWN);
    let mut briefing = with_targets(groups, &symbols);
    let targets = Vec::from_iter(briefing.targets().cloned());
    let has_long_target = targets.iter().any(|path| size(workspace, path) > limits.whole_file);
    let mut others = match targets.as_slice() {
        [] => sharing_words(workspace, &files, &words, limits),
        _ if has_long_target => Vec::new(),
        _ => symbols.into_iter().flat_map(|symbol| symbol.users).collect(),
    };
    others.retain(|path| size(workspace, path) <= limits.budget);
    let mut seen = Vec::new();
    for path in targets.iter().chain(&others).unique() {
        let task = targets.contains(path).then_some(task);
        seen.extend(show(&mut briefing, workspace, path, task, limits));
    }

    // The best files are listed, from the top of the project down.
    let is_whole = listing.is_whole() && files.len() <= MOST_LISTED;
    let is_named = |path: &String| briefing.named.contains(path);
    files.sort_by_key(|path| !is_named(path));
    files.truncate(MOST_LISTED);
    files.sort_by_key(|path| {
        (!is_named(path), path.matches('/').count(), Path::new(path).to_owned())
    });
    let (heading, listed, more) = match has_long_target {
        true => ("Files to read first", &targets, ""),
        false => ("Other files", &files, if is_whole { "" } else { ", and more" }),
    };
    let unshown = listed.iter().filter(|path| seen.iter().all(|seen| seen.path != **path));
    let unshown = unshown.filter(|path| workspace.root().join(path).exists()).join(", ");
    if !unshown.is_empty() {
        let unshown = plain::clip(&unshown, limits.budget / 2);
        briefing.text.insert_str(0, &format!("{heading}: {unshown}{more}\n\n"));
    }
    (Briefing { files: is_whole.then_some(files), ..briefing }, seen)
}

/// Starts a briefing with the files that the task is about. Each of `groups` has those that one of
/// its words may mean.
fn with_targets(mut groups: Vec<Vec<String>>, symbols: &[Symbol]) -> Briefing {
    // Of several files with one name, the task means those that define what it speaks of.
    let defines = |path: &String| symbols.iter().any(|symbol| symbol.definers.contains(path));
    for group in groups.iter_mut().filter(|group| group.iter().any(defines)) {
        group.retain(defines);
    }
    let named = Vec::from_iter(groups.into_iter().flatten().unique());
    let definers = symbols.iter().map(|symbol| &symbol.definers);
    let elsewhere = definers.filter(|paths| !paths.iter().any(|path| named.contains(path)));
    let defining = elsewhere.flatten().unique().cloned().collect();
    Briefing { named, defining, ..Briefing::default() }
}

/// Adds what there is room for of the file at `path`. A part is shown only where `task` is about that file.
fn show(
    briefing: &mut Briefing,
    workspace: &Workspace,
    path: &str,
    task: Option<&str>,
    limits: Limits,
) -> Vec<Seen> {
    if !workspace.root().join(path).exists() {
        briefing.text.push_str(&format!("{path} does not exist yet.\n\n"));
        return Vec::new();
    }
    let has_room = briefing.shown.len() + briefing.excerpted.len() < MOST_SHOWN;
    let Some(content) = has_room.then(|| locate::read_unless_secret(workspace, path)).flatten()
    else {
        return Vec::new();
    };
    let fits = briefing.text.len() + content.body().len() <= limits.budget;
    let task = task.filter(|_| content.body().len() > limits.whole_file);
    let mut excerpts = task.map_or(Vec::new(), |task| excerpt::find(path, &content, task));
    if fits && excerpts.iter().all(|excerpt| excerpt.name.is_none()) {
        briefing.text.push_str(&format!("{path}:\n{}\n\n", fenced(&content.unix())));
        briefing.shown.push(path.into());
        return vec![seen_whole(path, &content)];
    }
    excerpts.retain(|excerpt| {
        let worded = excerpt.for_model(path);
        let fits = briefing.text.len() + worded.len() <= limits.budget;
        briefing.text.extend(fits.then_some(worded));
        fits
    });
    if excerpts.iter().any(|excerpt| excerpt.name.is_some()) {
        briefing.excerpted.push(path.into());
    }
    excerpts.iter().map(|excerpt| excerpt.seen(path, &content)).collect()
}

/// The symbols that `words` name. Failing those, and if `may_be_plain`, it is a plain word that opens
/// the task as its subject or object, and that one file alone defines.
fn symbols(workspace: &Workspace, words: &[Word], may_be_plain: bool) -> Vec<Symbol> {
    let symbols = locate::symbols(workspace, &locate::symbol_names(words), SYMBOL_TIME);
    if !symbols.is_empty() || !may_be_plain {
        return symbols;
    }
    let opening = words.iter().take(2).filter(|word| !word.has_article);
    let plain = Vec::from_iter(opening.flat_map(Word::parts));
    let is_clear = |symbol: &Symbol| matches!(symbol.definers.as_slice(), [only] if !is_peripheral(only.as_ref()));
    let only = locate::symbols(workspace, &plain, SYMBOL_TIME).into_iter().filter(is_clear).take(1);
    only.map(|symbol| Symbol { users: Vec::new(), ..symbol }).collect()
}

/// The short ones of `files` that share words with a task that names no file. Those that share most
/// come first, and the rest keep their rank.
fn sharing_words(
    workspace: &Workspace,
    files: &[String],
    words: &[Word],
    limits: Limits,
) -> Vec<String> {
    let deadline = Instant::now() + TIME;
    let (mut short, mut best_long) = (Vec::new(), None);
    for path in files.iter().take_while(|_| Instant::now() < deadline) {
        let size = size(workspace, path);
        let Some(text) = (size <= LARGEST_SEARCHED)
            .then(|| locate::read_unless_secret(workspace, path))
            .flatten()
        else {
            continue;
        };
        let shared = shared_words(&text.lossy(), words);
        if size <= limits.budget {
            short.push((shared, path));
        } else if syntax::code_language(path.as_ref()).is_some() {
            best_long = best_long.max(Some(shared));
        }
    }
    short.sort_by_key(|(shared, _)| Reverse(*shared));
    // Beside a name from the code, a shared plain word means nothing.
    let least = match short.first() {
        Some(((1.., _), _)) => (1, 0),
        _ => (0, usize::from(files.len() > MOST_SHOWN)),
    };
    short.retain(|(shared, _)| *shared >= least && Some(*shared) >= best_long);
    short.into_iter().map(|(_, path)| path.clone()).collect()
}

/// How many of the task's words `content` has: those that look like names in code, and the others.
fn shared_words(content: &str, words: &[Word]) -> (usize, usize) {
    let lower = content.to_lowercase();
    let (mut names, mut plain) = (0, 0);
    for word in words {
        for part in word.parts() {
            if word.is_symbol && content.contains(part) {
                names += 1;
            } else if part.len() > 3 && lower.contains(&part.to_lowercase()) {
                plain += 1;
            }
        }
    }
    (names, plain)
}

fn size(workspace: &Workspace, path: &str) -> usize {
    workspace.root().join(path).metadata().map_or(0, |metadata| metadata.len() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brief_in(files: &[String], task: &str) -> Briefing {
        let scratch = tempfile::tempdir().unwrap();
        for file in files {
            std::fs::write(scratch.path().join(file), "timeout = 1\n").unwrap();
        }
        let limits = Limits { budget: 8000, whole_file: 3000 };
        brief(&Workspace::open(scratch.path()).unwrap(), task, limits).0
    }

    #[test]
    fn files_that_share_as_many_words_are_shown_in_the_order_of_the_map() {
        let files = ["a_test.py", "b.py", "c.py", "d.py", "e.py"].map(String::from);
        assert_eq!(brief_in(&files, "why is the timeout so low").shown, files[1..]);
    }

    #[test]
    fn a_named_file_is_shown_whatever_its_rank_and_the_list_has_the_best_files() {
        let mut files =
            Vec::from_iter((0..MOST_LISTED).map(|number| format!("a_test_{number}.py")));
        files.push("z.py".into());
        let briefing = brief_in(&files, "fix a_test_9.py");
        assert_eq!(briefing.shown, ["a_test_9.py"]);
        assert!(briefing.text.contains("z.py"), "{}", briefing.text);
    }
}
