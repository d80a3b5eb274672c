//! What a small model is told of the project along with its task. It would spend most of its steps,
//! and make most of its mistakes, in finding these files for itself.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use crate::bus::{Briefing, Seen};
use crate::plain::fenced;
use crate::tools::seen_whole;
use crate::workspace::{Workspace, is_likely_secret};

/// The search stops here, and goes by what it has seen.
const TIME: Duration = Duration::from_millis(300);
const MOST_LISTED: usize = 60;
const MOST_SHOWN: usize = 4;
const MOST_WORDS: usize = 200;
/// A word with one of these is taken for a file's name, even if there is no such file yet.
const EXTENSIONS: &str = "c cc cfg conf cpp cs css csv go h hpp html ini java js json jsx kt lua md \
    mjs php py rb rs sh sql swift toml ts tsx txt vue xml yaml yml";

/// `budget` is the most bytes of file text to include.
pub fn brief(workspace: &Workspace, task: &str, budget: usize) -> (Briefing, Vec<Seen>) {
    let deadline = Instant::now() + TIME;
    let all = workspace.resolve(".").and_then(|root| workspace.files(&root, None));
    let in_time = all.into_iter().flatten().take_while(|_| Instant::now() < deadline);
    let mut files: Vec<String> =
        in_time.filter_map(|path| path.into_os_string().into_string().ok()).collect();
    let is_whole = files.len() <= MOST_LISTED && Instant::now() < deadline;
    let words = words(task);
    let mut named = Vec::new();
    for path in words.iter().filter_map(|word| path_in(word, &files, workspace)) {
        if !named.contains(&path) {
            named.push(path);
        }
    }

    let read = |path: &str| {
        let fits = workspace.root().join(path).metadata().is_ok_and(|it| it.len() <= budget as u64);
        let path =
            workspace.resolve(path).ok().filter(|path| fits && !may_be_secret(path.as_str()))?;
        workspace.read(&path).ok()
    };
    let deadline = Instant::now() + TIME;
    let others =
        files.iter().filter(|path| !named.contains(path)).take_while(|_| Instant::now() < deadline);
    let mut ranked: Vec<_> =
        others.filter_map(|path| Some((relevance(&read(path)?.lossy(), &words), path))).collect();
    ranked.sort_by_key(|(score, _)| Reverse(*score));
    // Beside a named file or a name from the code, a shared plain word means nothing.
    let sure = !named.is_empty() || ranked.first().is_some_and(|((names, _), _)| *names > 0);
    ranked.retain(|((names, plain), _)| {
        *names > 0 || (!sure && (*plain > 0 || files.len() <= MOST_SHOWN))
    });

    let (mut text, mut shown, mut seen) = (String::new(), Vec::new(), Vec::new());
    for path in named.iter().chain(ranked.iter().map(|(_, path)| *path)) {
        if !workspace.root().join(path).exists() {
            text.push_str(&format!("{path} does not exist yet.\n\n"));
        } else if let Some(content) = read(path)
            .filter(|it| shown.len() < MOST_SHOWN && text.len() + it.body().len() <= budget)
        {
            text.push_str(&format!("{path}:\n{}\n\n", fenced(&content.unix())));
            seen.push(seen_whole(path, &content));
            shown.push(path.clone());
        }
    }
    files.sort_by_key(|path| (!named.contains(path), path.matches('/').count()));
    files.truncate(MOST_LISTED);
    let unshown: Vec<&str> =
        files.iter().filter(|path| !shown.contains(path)).map(String::as_str).collect();
    if !unshown.is_empty() {
        let more = if is_whole { "" } else { ", and more" };
        text = format!(
            "Other files: {}{more}\n\n{text}",
            crate::plain::clip(&unshown.join(", "), budget / 2)
        );
    }
    (Briefing { text, named, shown, files: is_whole.then_some(files) }, seen)
}

fn words(task: &str) -> Vec<&str> {
    let words = task.split(|it: char| !it.is_ascii_alphanumeric() && !"_./-".contains(it));
    words
        .map(|word| word.trim_end_matches(['.', '-']))
        .filter(|word| word.len() > 2)
        .take(MOST_WORDS)
        .collect()
}

/// The file that `word` names: by its path, by a name that only one file has, or as one to be made.
fn path_in(word: &str, files: &[String], workspace: &Workspace) -> Option<String> {
    let path = workspace.resolve(word).ok()?.to_string();
    if workspace.root().join(&path).is_file() {
        return Some(path);
    }
    let ending = format!("/{word}");
    let mut namesakes = files.iter().filter(|file| word.contains('.') && file.ends_with(&ending));
    match (namesakes.next(), namesakes.next()) {
        (Some(only), None) => Some(only.clone()),
        (Some(_), Some(_)) => None,
        (None, _) => {
            let (stem, extension) = word.rsplit_once('.')?;
            let is_product = extension == "js" && stem.starts_with(char::is_uppercase);
            let is_hidden_file = stem.is_empty()
                && ["ignore", "rc", "config", "attributes"]
                    .iter()
                    .any(|it| extension.ends_with(it));
            let has_extension = !stem.is_empty() && crate::plain::among(EXTENSIONS, extension);
            (is_hidden_file || (has_extension && !is_product)).then_some(path)
        }
    }
}

/// How many of the task's words `content` has: those that look like names in code, and the others.
fn relevance(content: &str, words: &[&str]) -> (usize, usize) {
    let lower = content.to_lowercase();
    let parts = words
        .iter()
        .enumerate()
        .flat_map(|(index, word)| word.split('.').map(move |part| (index, part)));
    parts.filter(|(_, part)| part.len() > 2).fold((0, 0), |(names, plain), (index, part)| {
        let from = usize::from(index == 0 && !words[0].contains('.'));
        let is_name = part.contains('_') || part[from..].contains(char::is_uppercase);
        match is_name && content.contains(part) {
            true => (names + 1, plain),
            false => {
                (names, plain + usize::from(part.len() > 3 && lower.contains(&part.to_lowercase())))
            }
        }
    })
}

/// Such a file goes to a model only if the model asks for it, where the user can see that.
fn may_be_secret(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    is_likely_secret(path.as_ref())
        || [".env", "secret", "credential", "password"].iter().any(|sign| name.contains(sign))
}
