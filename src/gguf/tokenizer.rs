//! A model's `tokenizer.json`, as the entries of a GGUF header.

use std::collections::HashMap;

use anyhow::{bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::write::Builder;

/// What only the pattern of Llama 3's tokenizer has: numbers go in runs of up to three digits.
const LLAMA_3_DIGITS: &str = r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|";

// The kinds of token.
const NORMAL: i32 = 1;
const CONTROL: i32 = 3;
const USER_DEFINED: i32 = 4;
const UNUSED: i32 = 5;

#[derive(Deserialize)]
pub(super) struct Tokenizer {
    model: Vocabulary,
    #[serde(default)]
    added_tokens: Vec<Added>,
    #[serde(default)]
    pre_tokenizer: Value,
    #[serde(default)]
    post_processor: Value,
}

#[derive(Deserialize)]
struct Vocabulary {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair(String, String),
}

#[derive(Deserialize)]
struct Added {
    id: usize,
    content: String,
    #[serde(default)]
    special: bool,
}

impl Tokenizer {
    /// llama.cpp's name for the way in which text is split ahead of the merges. With a wrong one the
    /// model still answers, but garbles code.
    fn splitting(&self) -> anyhow::Result<&'static str> {
        let steps = &self.pre_tokenizer["pretokenizers"];
        let pattern = steps[0]["pattern"]["Regex"].as_str().unwrap_or("");
        let is_byte_level = steps[1]["type"] == "ByteLevel" && steps[2].is_null();
        Ok(match steps[0]["type"].as_str() {
            Some("Digits") if is_byte_level && steps[0]["individual_digits"] == true => "smollm",
            Some("Split") if is_byte_level && pattern.contains(LLAMA_3_DIGITS) => "smaug-bpe",
            _ => bail!("its tokenizer is of another kind than those of SmolLM2 and SmolLM3"),
        })
    }

    /// Whether every text gets a token ahead of it.
    fn adds_first_token(&self) -> bool {
        let listed = self.post_processor["processors"].as_array().into_iter().flatten();
        let mut processors = listed.chain([&self.post_processor]);
        processors.any(|processor| processor["single"][0]["SpecialToken"].is_object())
    }

    /// Adds the tokenizer of a model that has `size` tokens to `header`.
    pub fn describe(self, size: usize, header: &mut Builder) -> anyhow::Result<()> {
        header.text("tokenizer.ggml.model", "gpt2");
        header.text("tokenizer.ggml.pre", self.splitting()?);
        header.flag("tokenizer.ggml.add_bos_token", self.adds_first_token());
        let mut words = Vec::from_iter((0..size).map(|id| format!("[PAD{id}]")));
        let mut kinds = vec![UNUSED; size];
        let own = self.model.vocab.into_iter().map(|(word, id)| (id, word, NORMAL));
        let added = self.added_tokens.into_iter().map(|Added { id, content, special }| {
            (id, content, if special { CONTROL } else { USER_DEFINED })
        });
        for (id, word, kind) in own.chain(added) {
            ensure!(id < size, "its tokenizer has more tokens than config.json says");
            (words[id], kinds[id]) = (word, kind);
        }
        let merges = self.model.merges.into_iter().map(|merge| match merge {
            Merge::Joined(both) => both,
            Merge::Pair(left, right) => format!("{left} {right}"),
        });
        header.texts("tokenizer.ggml.tokens", &words);
        header.numbers("tokenizer.ggml.token_type", &kinds);
        header.texts("tokenizer.ggml.merges", &Vec::from_iter(merges));
        Ok(())
    }
}
