//! A ranked map of the project: its files, and the names in them that other files use most.
//! It grows in the background, and can be drawn up from whatever is ready.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use itertools::Itertools;

use super::definitions::DefinitionKind;
use super::{Definition, definitions, is_peripheral, words};
use crate::os;
use crate::workspace::{ProjectPath, Workspace, is_likely_secret};
use crate::{plain, syntax};

const MAX_LISTED: usize = 20_000;
const MAX_PARSED: usize = 2000;
/// The largest file that is parsed. A larger file is usually generated.
const LARGEST_PARSED: usize = 300 << 10;
/// How much of the task is searched for file names.
const TASK_BYTES: usize = 32 << 10;
const NAMES_KEPT: usize = 200;
const NAMES_SHOWN: usize = 6;
const HEADING: &str =
    "The project's main files, with some of what they define, as the session began:";

/// The map of one project, which is built on another thread.
#[derive(Default)]
pub struct Map {
    state: Mutex<State>,
    finished: Condvar,
    abandoned: AtomicBool,
    hasher: RandomState,
}

#[derive(Default)]
struct State {
    /// Each path with the names that it defines.
    files: Vec<(String, Vec<Name>)>,
    /// How many files have each word, by the word's hash.
    mentions: HashMap<u64, u32>,
    is_whole: bool,
}

struct Name {
    text: String,
    is_function: bool,
    is_member: bool,
}

impl Map {
    pub fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
    }

    /// Reads the project until the map is complete, rendered or abandoned.
    pub fn build(&self, workspace: &Workspace) {
        let goes_on = || !self.abandoned.load(Relaxed);
        let all = workspace.files(&ProjectPath::top(), None).into_iter().flatten();
        let named = all
            .take_while(|_| goes_on())
            .filter_map(|path| path.into_os_string().into_string().ok());
        let mut sources = Vec::new();
        for path in named
            .filter(|path| !path.contains(char::is_control) && !is_likely_secret(path.as_ref()))
            .take(MAX_LISTED)
        {
            let mut state = os::lock(&self.state);
            let language = syntax::code_language(path.as_ref());
            sources.extend(language.map(|language| (state.files.len(), path.clone(), language)));
            state.files.push((path, Vec::new()));
        }
        sources.sort_by_cached_key(|(_, path, _)| {
            (is_peripheral(path.as_ref()), path.matches('/').count())
        });
        for (index, path, language) in
            sources.into_iter().take(MAX_PARSED).take_while(|_| goes_on())
        {
            let text = super::read(&workspace.root().join(path))
                .filter(|text| text.body().len() <= LARGEST_PARSED);
            let source = super::source(&text.unwrap_or_default());
            let found = syntax::parse(language, &source)
                .map(|tree| definitions(&tree, &source))
                .unwrap_or_default();
            let main = found.into_iter().filter(Definition::is_main);
            let names = main
                .filter(|item| item.name.len() < 60 && !item.name.starts_with('_'))
                .take(NAMES_KEPT)
                .map(|item| Name {
                    text: item.name,
                    is_function: item.sort == DefinitionKind::Function,
                    is_member: item.owner.is_some() || item.sort == DefinitionKind::Value,
                });
            let mentioned: HashSet<u64> =
                words(source.as_bytes()).map(|word| self.hasher.hash_one(word)).collect();
            let mut state = os::lock(&self.state);
            for word in mentioned {
                *state.mentions.entry(word).or_default() += 1;
            }
            if let Some((_, known)) = state.files.get_mut(index) {
                known.extend(names);
            }
        }
        os::lock(&self.state).is_whole = true;
        self.finished.notify_all();
    }

    /// Renders the map in at most `budget` bytes, from what is ready after at most `time_limit`. What
    /// `task` names comes first. It is empty if the project has no more than `trivial` files.
    pub fn render(
        &self,
        task: &str,
        budget: usize,
        time_limit: Duration,
        trivial: usize,
    ) -> String {
        let waited = self
            .finished
            .wait_timeout_while(os::lock(&self.state), time_limit, |state| !state.is_whole);
        self.abandon();
        let state = std::mem::take(&mut *waited.unwrap_or_else(PoisonError::into_inner).0);
        let task = plain::clip(task, TASK_BYTES);
        let asked: HashSet<&[u8]> = words(task.as_bytes()).collect();
        let definers = state.files.iter().flat_map(|(_, names)| names).counts_by(|name| &name.text);
        let weight = |name: &Name| {
            let word = name.text.as_bytes();
            let others = f64::from(
                state.mentions.get(&self.hasher.hash_one(word)).map_or(0, |count| count - 1),
            );
            // A plain word such as `open` is in many files that mean something else by it.
            let is_telling = name.text.contains(|ch: char| ch == '_' || ch.is_uppercase());
            let factor =
                if is_telling { 1.0 } else { 0.25 } * if name.is_member { 0.3 } else { 1.0 };
            let named =
                if asked.contains(word) { if is_telling { 1000.0 } else { 2.0 } } else { 0.0 };
            (factor * (others.sqrt() + 0.5) + named) / definers[&name.text] as f64
        };
        let line = |(path, names): &(String, Vec<Name>)| {
            let mut weighed: Vec<_> = names.iter().map(|name| (weight(name), name)).collect();
            weighed.sort_by(|one, other| {
                other.0.total_cmp(&one.0).then_with(|| one.1.text.cmp(&other.1.text))
            });
            weighed.dedup_by_key(|(_, name)| &name.text);
            weighed.truncate(NAMES_SHOWN);
            let name = Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or("");
            let place =
                if path.contains('/') { 0.1 / path.matches('/').count() as f64 } else { 1.0 };
            let worth = (place + weighed.iter().map(|scored| scored.0).sum::<f64>())
                * if is_peripheral(path.as_ref()) || path.starts_with('.') { 0.1 } else { 1.0 };
            let spelled = weighed
                .iter()
                .map(|(_, it)| format!("{}{}", it.text, if it.is_function { "()" } else { "" }));
            let names = Vec::from_iter(spelled).join(", ");
            let is_named = name.contains('.') && task.contains(name);
            (
                worth + if is_named { 1000.0 } else { 0.0 },
                format!("{path}{}{names}", if names.is_empty() { "" } else { ": " }),
            )
        };
        let mut lines: Vec<(f64, String)> = state.files.iter().map(line).collect();
        lines.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut room = budget.saturating_sub(HEADING.len() + 30);
        let mut fits =
            |line: &String| room.checked_sub(line.len() + 1).map(|left| room = left).is_some();
        let shown: Vec<String> =
            lines.into_iter().map(|(_, line)| line).take_while(|line| fits(line)).collect();
        match state.files.len() - shown.len() {
            _ if shown.is_empty() || state.files.len() <= trivial => String::new(),
            0 if state.is_whole => format!("{HEADING}\n{}", shown.join("\n")),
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
