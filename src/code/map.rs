//! A map of the project: its files, and the names in them that other files use most.
//! Its index grows in the background, and it can be drawn up from whatever is ready.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;

use super::definitions::main_definitions;
use super::ranking::{Index, Name, is_peripheral, word_hashes};
use super::reading::{parser_input, project_files, read};
use crate::workspace::{Workspace, is_likely_secret};
use crate::{os, syntax};

const MAX_LISTED: usize = 20_000;
const MAX_PARSED: usize = 2000;
/// The largest file that is parsed. A larger file is usually generated.
const LARGEST_PARSED: usize = 300 << 10;
const NAMES_KEPT: usize = 200;
const HEADING: &str =
    "The project's main files, with some of what they define, as the session began:";

/// The map of one project, which is built on another thread.
#[derive(Default)]
pub struct Map {
    index: Mutex<Index>,
    is_whole: Mutex<bool>,
    finished: Condvar,
    abandoned: AtomicBool,
}

impl Map {
    pub fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }

    /// Reads the project until the map is complete, rendered or abandoned.
    pub fn build(&self, workspace: &Workspace) {
        let goes_on = || !self.abandoned.load(Relaxed);
        let is_shown =
            |path: &String| !path.contains(char::is_control) && !is_likely_secret(path.as_ref());
        let paths = project_files(workspace).take_while(|_| goes_on()).filter(is_shown);
        let mut sources = Vec::new();
        for (number, path) in paths.take(MAX_LISTED).enumerate() {
            sources.extend(syntax::code_language(path.as_ref()).map(|_| (number, path.clone())));
            os::lock(&self.index).files.push((path, Vec::new()));
        }
        sources.sort_by_cached_key(|(_, path)| {
            (is_peripheral(path.as_ref()), path.matches('/').count())
        });
        for (number, path) in sources.into_iter().take(MAX_PARSED).take_while(|_| goes_on()) {
            let text = read(&workspace.root().join(&path));
            let Some(text) = text.filter(|text| text.body().len() <= LARGEST_PARSED) else {
                continue;
            };
            let source = parser_input(&text);
            let mut defined = main_definitions(path.as_ref(), &source).unwrap_or_default();
            defined.retain(|item| item.name.len() < 60 && !item.name.starts_with('_'));
            let (words, mut index) = (word_hashes(&source), os::lock(&self.index));
            for word in words {
                *index.mentions.entry(word).or_default() += 1;
            }
            if let Some((_, names)) = index.files.get_mut(number) {
                names.extend(defined.into_iter().take(NAMES_KEPT).map(Name::from));
            }
        }
        *os::lock(&self.is_whole) = true;
        self.finished.notify_all();
    }

    /// Renders the map for `task` in at most `budget` bytes, from what is ready after at most `wait`.
    /// It is empty if the project has no more than `trivial` files.
    pub fn render(&self, task: &str, budget: usize, wait: Duration, trivial: usize) -> String {
        let waited =
            self.finished.wait_timeout_while(os::lock(&self.is_whole), wait, |done| !*done);
        let is_whole = *waited.unwrap_or_else(PoisonError::into_inner).0;
        self.abandon();
        let index = std::mem::take(&mut *os::lock(&self.index));
        let spelled = |name: &Name| name.text.clone() + if name.is_function { "()" } else { "" };
        let (mut shown, mut size) = (Vec::new(), HEADING.len() + 30);
        for (path, names) in index.ranked(task) {
            let names = names.into_iter().map(spelled).join(", ");
            let line = if names.is_empty() { path.clone() } else { format!("{path}: {names}") };
            size += line.len() + 1;
            if size > budget {
                break;
            }
            shown.push(line);
        }
        match index.files.len() - shown.len() {
            _ if shown.is_empty() || index.files.len() <= trivial => String::new(),
            0 if is_whole => format!("{HEADING}\n{}", shown.join("\n")),
            _ => format!("{HEADING}\n{}\nThere are more files.", shown.join("\n")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_task_names_comes_first_and_then_what_is_used_most() {
        let scratch = tempfile::tempdir().unwrap();
        let sources = [
            ("a.py", "def seldom_used(): pass"),
            ("b.py", "class Cart:\n    def add_item(self):\n        def inner(): pass"),
            ("c.py", "def the_target(): return Cart()"),
            ("d_test.py", "def test_cart(): Cart().add_item()"),
        ];
        for (name, text) in &sources {
            std::fs::write(scratch.path().join(name), text).unwrap();
        }
        let map = Map::default();
        map.build(&Workspace::open(scratch.path()).unwrap());
        let text = map.render("fix the_target", 1000, Duration::ZERO, 0);
        let expected = [
            "c.py: the_target()",
            "b.py: Cart, add_item()",
            "a.py: seldom_used()",
            "d_test.py: test_cart()",
        ];
        assert_eq!(Vec::from_iter(text.lines().skip(1)), expected);
    }
}
