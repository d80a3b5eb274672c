//! What a small model is told of the project along with its task. It would spend most of its steps,
//! and make most of its mistakes, in finding these files for itself.
//!
//! Such a model changes what it is shown. So a file is never shown because the right one is too long.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::{Duration, Instant};

use crate::bus::{Briefing, Seen};
use crate::code::is_peripheral;
use crate::locate::{self, Listing, Symbol, Word, excerpt};
use crate::plain::{self, fenced};
use crate::tools::seen_whole;
use crate::workspace::{Text, Workspace};

/// Each search stops here, and goes by what it has seen.
const TIME: Duration = Duration::from_millis(300);
const SYMBOL_TIME: Duration = Duration::from_secs(3);
const MOST_LISTED: usize = 60;
const MOST_SHOWN: usize = 4;
/// A larger file is not searched for the words of the task.
const LARGEST_RANKED: u64 = 1 << 20;

/// In bytes.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of all the text of files.
    pub budget: usize,
    /// Of a longer file, the definitions that the task names are shown in place of the whole.
    pub whole_file: usize,
}

pub fn brief(workspace: &Workspace, task: &str, limits: Limits) -> (Briefing, Vec<Seen>) {
    let (listing, words) = (Listing::new(workspace, &[]), locate::words(task));
    let groups = listing.named_in(task);
    let symbols =
        symbols(workspace, &words, groups.is_empty() && listing.files().len() > MOST_SHOWN);
    let defines = |path: &String| symbols.iter().any(|symbol| symbol.definers.contains(path));
    // Of several files with one name, the task means those that define what it speaks of.
    let meant = |group: Vec<String>| match group.iter().any(defines) {
        true => group.into_iter().filter(defines).collect(),
        false => group,
    };
    let named = unique(groups.into_iter().flat_map(meant));
    let is_elsewhere = |symbol: &&Symbol| !symbol.definers.iter().any(|path| named.contains(path));
    let defining =
        unique(symbols.iter().filter(is_elsewhere).flat_map(|symbol| symbol.definers.clone()));
    let mut briefing = Briefing { named, defining, ..Briefing::default() };

    let targets = Vec::from_iter(briefing.targets().cloned());
    let is_long = |path: &String| size(workspace, path) > limits.whole_file as u64;
    let has_long_target = targets.iter().any(is_long);
    let others = match targets.as_slice() {
        [] => ranked(workspace, listing.files(), &words, limits),
        _ if has_long_target => Vec::new(),
        _ => symbols.into_iter().flat_map(|symbol| symbol.users).collect(),
    };
    let mut seen = Vec::new();
    for path in unique(targets.iter().cloned().chain(others)) {
        let is_target = targets.contains(&path);
        if is_target || size(workspace, &path) <= limits.budget as u64 {
            seen.extend(show(&mut briefing, workspace, &path, is_target.then_some(task), limits));
        }
    }

    let mut files = listing.files().to_vec();
    let is_whole = listing.is_whole() && files.len() <= MOST_LISTED;
    files.sort_by_key(|path| (!briefing.named.contains(path), path.matches('/').count()));
    files.truncate(MOST_LISTED);
    let is_shown = |path: &String| seen.iter().any(|seen| seen.path == *path);
    let (heading, listed, more) = match has_long_target {
        true => ("Files to read first", &targets, ""),
        false => ("Other files", &files, if is_whole { "" } else { ", and more" }),
    };
    let unshown =
        listed.iter().filter(|path| !is_shown(path) && workspace.root().join(path).exists());
    let unshown = Vec::from_iter(unshown.map(String::as_str)).join(", ");
    if !unshown.is_empty() {
        let unshown = plain::clip(&unshown, limits.budget / 2);
        briefing.text.insert_str(0, &format!("{heading}: {unshown}{more}\n\n"));
    }
    (Briefing { files: is_whole.then_some(files), ..briefing }, seen)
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
    let Some(content) = has_room.then(|| read(workspace, path)).flatten() else {
        return Vec::new();
    };
    let fits = briefing.text.len() + content.body().len() <= limits.budget;
    let is_long = content.body().len() > limits.whole_file;
    let mut excerpts = task
        .filter(|_| is_long)
        .map(|task| excerpt::find(path, &content, task))
        .unwrap_or_default();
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

/// Those that `words` name. Failing those, and if `may_be_plain`, a plain word that opens the task as its
/// subject or object, and that one file alone defines.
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

/// For a task that names no file: those that share its words, likeliest first.
fn ranked(workspace: &Workspace, files: &[String], words: &[Word], limits: Limits) -> Vec<String> {
    let deadline = Instant::now() + TIME;
    let in_time = files.iter().take_while(|_| Instant::now() < deadline);
    let scored = in_time
        .filter(|path| size(workspace, path) <= LARGEST_RANKED)
        .filter_map(|path| Some((relevance(&read(workspace, path)?.lossy(), words), path)));
    let (long, mut short): (Vec<_>, Vec<_>) =
        scored.partition(|(_, path)| size(workspace, path) > limits.budget as u64);
    let is_code = |path: &String| crate::syntax::code_language(path.as_ref()).is_some();
    let best_long = long.iter().filter(|(_, path)| is_code(path)).map(|(score, _)| *score).max();
    short.sort_by_key(|(score, _)| Reverse(*score));
    // Beside a name from the code, a shared plain word means nothing.
    let has_name = short.first().is_some_and(|((names, _), _)| *names > 0);
    short.retain(|&(score @ (names, plain), _)| {
        let is_related = names > 0 || (!has_name && (plain > 0 || files.len() <= MOST_SHOWN));
        is_related && Some(score) >= best_long
    });
    short.into_iter().map(|(_, path)| path.clone()).collect()
}

/// How many of the task's words `content` has: those that look like names in code, and the others.
fn relevance(content: &str, words: &[Word]) -> (usize, usize) {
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

fn unique(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut met = HashSet::new();
    paths.filter(|path| met.insert(path.clone())).collect()
}

fn size(workspace: &Workspace, path: &str) -> u64 {
    workspace.root().join(path).metadata().map_or(0, |metadata| metadata.len())
}

fn read(workspace: &Workspace, path: &str) -> Option<Text> {
    let path =
        workspace.resolve(path).ok().filter(|path| !may_be_secret(workspace, path.as_str()))?;
    workspace.read(&path).ok()
}

/// Such a file goes to a model only if the model asks for it, where the user can see that.
fn may_be_secret(workspace: &Workspace, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    workspace.is_secret(path.as_ref())
        || [".env", "secret", "credential", "password"].iter().any(|sign| name.contains(sign))
}
