//! How large a model is, where its name or its server says so.

/// A model with fewer billions of parameters than this is small.
const SMALL: f32 = 10.0;

/// The billions of parameters that `text` names, as in `qwen3:1.7b`, `135M` or `Llama-3.2-3B-Q4.gguf`.
pub fn billions(text: &str) -> Option<f32> {
    let name = text.rsplit('/').next().unwrap_or(text).to_lowercase();
    let size = |word: &str| match word.trim_start_matches('e').split_once(['b', 'm']) {
        Some((number, rest)) if rest.is_empty() || rest.starts_with('.') => {
            let is_millions = word.contains(&format!("{number}m"));
            let number: f32 = number
                .parse()
                .ok()
                .filter(|_| number.starts_with(|first: char| first.is_ascii_digit()))?;
            // `1m` is the size of a window.
            if is_millions { (number >= 100.0).then_some(number / 1000.0) } else { Some(number) }
        }
        _ => None,
    };
    name.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '.')
        .filter_map(size)
        .reduce(f32::max)
}

/// Whether the model is known to be small, by what its server has `stated` or else by its `name`.
pub fn is_small(stated: Option<f32>, name: &str) -> bool {
    stated.or_else(|| billions(name)).is_some_and(|billions| billions < SMALL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_small_only_where_that_is_known() {
        for name in [
            "qwen3:1.7b",
            "SmolLM2-135M-Instruct",
            "/m/Llama-3.2-3B.gguf",
            "gemma3n:e4b",
            "qwen2.5-7b-instruct-1m",
        ] {
            assert!(is_small(None, name), "{name}");
        }
        for name in [
            "mock",
            "gpt-5-mini",
            "qwen3:30b-a3b",
            "mixtral:8x7b",
            "claude-sonnet-4-6[1m]",
            "4b/large",
            "m-4bit",
        ] {
            assert!(!is_small(None, name), "{name}");
        }
        assert!(!is_small(billions("70.6B"), "my-3b"));
    }
}
