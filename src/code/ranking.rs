//! The one ranking of the project's files for a task. The map shows its top, and a small model's
//! briefing chooses from it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;

use itertools::Itertools;

use super::definitions::{Definition, DefinitionKind};
use super::names::is_name_byte;
use crate::plain;

/// How much of the task is searched for names.
const TASK_BYTES: usize = 32 << 10;
/// How many of a file's names count towards its rank.
const NAMES_COUNTED: usize = 6;
/// What it is worth that the task names a file, or something that the file defines.
const NAMED: f64 = 1000.0;
const PERIPHERAL_WORDS: &str = "test tests testing spec specs example examples fixtures vendor third \
    dist min bench benches benchmarks docs doc generated";

/// What is known of the project's files. One that has not been parsed is ranked by its path alone.
#[derive(Default)]
pub struct Index {
    /// Each path with the names that it defines.
    pub(super) files: Vec<(String, Vec<Name>)>,
    /// How many files have each word, by the word's hash.
    pub(super) mentions: HashMap<u64, u32>,
}

/// A name that a file defines.
pub struct Name {
    pub text: String,
    pub is_function: bool,
    is_member: bool,
}

impl From<Definition> for Name {
    fn from(Definition { name, kind, owner, .. }: Definition) -> Self {
        let is_member = owner.is_some() || kind == DefinitionKind::Value;
        Self { text: name, is_function: kind == DefinitionKind::Function, is_member }
    }
}

impl Index {
    /// An index of files that are not parsed.
    pub fn of_paths(paths: &[String]) -> Self {
        let files = paths.iter().map(|path| (path.clone(), Vec::new())).collect();
        Self { files, mentions: HashMap::new() }
    }

    /// Each path with its most used names. What `task` names comes first, and then what other files
    /// use most.
    pub fn ranked(&self, task: &str) -> Vec<(&String, Vec<&Name>)> {
        let task = plain::clip(task, TASK_BYTES);
        let asked = word_hashes(&task);
        let definers = self.files.iter().flat_map(|(_, names)| names).counts_by(|name| &name.text);
        let mut files = Vec::new();
        for (path, names) in &self.files {
            let weight = |name: &Name| self.weight(name, &asked) / definers[&name.text] as f64;
            let mut names = Vec::from_iter(names.iter().map(|name| (weight(name), name)));
            names.sort_by(|one, other| {
                other.0.total_cmp(&one.0).then(one.1.text.cmp(&other.1.text))
            });
            names.dedup_by_key(|(_, name)| &name.text);
            let (weights, names): (Vec<f64>, _) = names.into_iter().take(NAMES_COUNTED).unzip();
            files.push((file_weight(path, weights.iter().sum(), &task), (path, names)));
        }
        files.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        files.into_iter().map(|(_, file)| file).collect()
    }

    fn weight(&self, name: &Name, asked: &HashSet<u64>) -> f64 {
        let word = hash(name.text.as_bytes());
        let others = f64::from(self.mentions.get(&word).map_or(0, |count| count - 1));
        // A plain word such as `open` is in many files that mean something else by it.
        let is_telling = name.text.contains(|ch: char| ch == '_' || ch.is_uppercase());
        let (factor, if_asked) = if is_telling { (1.0, NAMED) } else { (0.25, 2.0) };
        let factor = if name.is_member { 0.3 * factor } else { factor };
        factor * (others.sqrt() + 0.5) + if asked.contains(&word) { if_asked } else { 0.0 }
    }
}

/// The weight of the file at `path`, whose names weigh `names` together.
fn file_weight(path: &str, names: f64, task: &str) -> f64 {
    let place = if path.contains('/') { 0.1 / path.matches('/').count() as f64 } else { 1.0 };
    let factor = if is_peripheral(path.as_ref()) || path.starts_with('.') { 0.1 } else { 1.0 };
    let file_name = path.rsplit('/').next().unwrap_or(path);
    let is_named = file_name.contains('.') && task.contains(file_name);
    factor * (place + names) + if is_named { NAMED } else { 0.0 }
}

/// Whether `path` is a test, an example or generated code, which is seldom what is sought first.
pub fn is_peripheral(path: &Path) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    path.split(|ch: char| !ch.is_alphanumeric())
        .any(|word| plain::is_listed(PERIPHERAL_WORDS, word))
}

/// The hashes of the words in `text` that are over two bytes long.
pub fn word_hashes(text: &str) -> HashSet<u64> {
    let words = text.as_bytes().split(|&byte| !is_name_byte(byte));
    words.filter(|word| word.len() > 2).map(hash).collect()
}

fn hash(word: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(word)
}
