//! The models that stepglass offers to run, from `assets/catalogue/local.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::Machine;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub name: String,
    pub repository: String,
    quantization: Option<String>,
    pub download: u64,
    memory: Option<u64>,
    card: Option<u64>,
    pub licence: String,
    pub known: String,
    thinks_unasked: Option<bool>,
    sampling: Map<String, Value>,
    thinking_sampling: Option<Map<String, Value>>,
}

#[derive(Default, Deserialize)]
struct Catalogue {
    model: Vec<Entry>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/catalogue/local.toml")).unwrap_or_default()
});

/// All the models, from the best down.
pub fn all() -> &'static [Entry] {
    &CATALOGUE.model
}

/// The model with this name or repository, in any case.
pub fn find(name: &str) -> Option<&'static Entry> {
    let is_it = |own: &String| own.eq_ignore_ascii_case(name);
    all().iter().find(|entry| is_it(&entry.name) || is_it(&entry.repository))
}

/// The model that a file or a repository is a form of, by its `name`, as in `Qwen3.5-2B-Q8_0.gguf`.
pub(super) fn like(name: &str) -> Option<&'static Entry> {
    let name = name.rsplit('/').next()?.to_lowercase();
    let is_form = |rest: &str| rest.is_empty() || rest.starts_with(['-', '.', ':', '_']);
    all().iter().find(|entry| name.strip_prefix(&entry.name.to_lowercase()).is_some_and(is_form))
}

/// The models that are a good choice for `machine`, from the best down.
pub fn suited(machine: &Machine) -> impl Iterator<Item = &'static Entry> {
    all().iter().filter(|entry| entry.suits(machine))
}

impl Entry {
    /// Whether it is a good choice for `machine`, unless there is a better one.
    pub fn suits(&self, machine: &Machine) -> bool {
        // A machine reports somewhat less than it is sold with.
        let has = |bytes: u64, gibibytes: Option<u64>| {
            gibibytes.is_some_and(|gibibytes| bytes >= (gibibytes << 30) / 10 * 9)
        };
        has(machine.memory, self.memory) || has(machine.card_memory, self.card)
    }

    /// What to ask the hub for.
    pub fn source(&self) -> String {
        let level = self.quantization.as_ref().map(|level| format!(":{level}"));
        format!("{}{}", self.repository, level.unwrap_or_default())
    }

    /// About how large its GGUF file is.
    pub fn bytes(&self) -> u64 {
        let converted = crate::gguf::Precision::Q8.bytes(self.download / 2);
        if self.quantization.is_some() { self.download } else { converted }
    }

    pub(super) fn thinks_unasked(&self) -> bool {
        self.thinks_unasked != Some(false)
    }

    pub(super) fn sampling(&self, thinks: bool) -> &Map<String, Value> {
        self.thinking_sampling.as_ref().filter(|_| thinks).unwrap_or(&self.sampling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_file_of_a_model_gets_its_advice() {
        for name in ["/m/qwen3.5-2b-Q8_0.gguf", "unsloth/Qwen3.5-2B-GGUF:Q5_K_M"] {
            assert_eq!(like(name).unwrap().name, "Qwen3.5-2B");
        }
        assert!(like("Qwen3.5-2Billion").is_none());
    }

    #[test]
    fn each_size_of_memory_gets_its_model_and_that_fits() {
        for (memory, card, expected) in [
            (1.9, 0, "SmolLM2-360M-Instruct"),
            (3.7, 0, "Qwen3.5-2B"),
            (7.6, 0, "Qwen3.5-4B"),
            (7.6, 8, "Qwen3.5-9B"),
            (23.5, 0, "Qwen3.5-9B"),
            (15.4, 24, "Qwen3.8-27B"),
            (31.0, 0, "Qwen3.6-35B-A3B"),
        ] {
            let memory = (memory * f64::from(1 << 30)) as u64;
            let machine = Machine { memory, card_memory: card << 30, card: None, threads: 2 };
            assert_eq!(suited(&machine).next().unwrap().name, expected);
            assert!(suited(&machine).all(|entry| machine.fits(entry.bytes())), "{expected}");
        }
    }
}
