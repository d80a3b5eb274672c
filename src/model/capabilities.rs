//! What is known of a model and its server. Many servers say nothing.

use merge::Merge;
use merge::option::overwrite_none;
use serde::{Deserialize, Serialize};

use crate::config::{Price, Think};

#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub native_tools: Option<bool>,
    /// Whether the model takes pictures.
    pub can_see: Option<bool>,
    pub reasoning: Reasoning,
    pub dialect: Dialect,
    /// Whether the server is known to hold a reply to any JSON Schema.
    pub constrains: bool,
    /// Whether its chat template is plain ChatML that closes every message, and so cannot go on from a begun reply.
    pub has_closed_chatml: bool,
    /// Whether the server will know better soon: once the model is loaded, or it is less busy.
    pub provisional: bool,
    /// Whether the server's own choice of window shows only once it has loaded the model.
    pub wants_loading: bool,
    /// Memory that the model will take and does not hold yet.
    pub bytes_to_load: Option<u64>,
    /// The window to use unless the user sets one.
    pub window: Option<u32>,
    /// A smaller window to ask for, should the server have no memory for that one.
    pub spare_window: Option<u32>,
    /// The largest window that the user can set.
    pub largest_window: Option<u32>,
    /// The limit to ask for on a reply, where the server needs one.
    pub max_output: Option<u32>,
    pub price: Option<Price>,
    pub quantization: Option<String>,
    /// The billions of parameters.
    pub size: Option<f32>,
}

/// Whose additions to an API a server follows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    #[default]
    Plain,
    OpenAi,
    OpenRouter,
    Gemini,
    /// DeepSeek, and those that turn thinking off as it does.
    DeepSeek,
    /// llama-server and vLLM, which pass settings on to the model's chat template.
    Template,
    /// Ollama and LM Studio.
    Desktop,
}

impl Dialect {
    /// Whether the user runs the server, so that a model's name there says nothing of its limits
    /// and its tokens have no price.
    pub fn is_self_hosted(self) -> bool {
        matches!(self, Self::Template | Self::Desktop)
    }
}

/// How a model reasons. What is `None` is not known.
#[derive(Clone, Debug, Default, Deserialize, Merge)]
#[serde(default)]
#[merge(strategy = overwrite_none)]
pub struct Reasoning {
    pub is_able: Option<bool>,
    /// Whether it cannot be turned off.
    pub is_mandatory: Option<bool>,
    /// Whether the model reasons only if it is given a level.
    pub is_off_by_default: Option<bool>,
    /// Whether it takes a number of tokens, and does not decide for itself.
    pub needs_budget: Option<bool>,
    /// Whether it is turned off at this endpoint while there are tools.
    pub excludes_tools: Option<bool>,
    /// The levels that it takes.
    pub efforts: Option<Vec<Effort>>,
}

/// A level of reasoning, by the names that the providers share.
#[derive(
    Clone, Copy, Debug, Deserialize, PartialEq, Serialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Reasoning {
    /// Whether a chat `template` has a place for reasoning.
    pub fn is_in_template(template: &str) -> bool {
        ["think", "THINK", "reason"].iter().any(|word| template.contains(word))
    }

    /// The level that the model gets for `think`, if that is known to be another.
    pub fn nearest_level(&self, think: Think) -> Option<&'static str> {
        let can_stop = think == Think::Off && self.is_mandatory != Some(true);
        let level: &str = self
            .effort(think, |_| false)
            .filter(|_| !can_stop && self.is_able != Some(false))?
            .into();
        (level != think.name()).then_some(level)
    }

    /// The level that the model takes and that is nearest to `think`, which is never `none` unless
    /// that is wanted. There is none for `auto`. `is_refused` says what the server has turned down.
    pub(super) fn effort(&self, think: Think, is_refused: impl Fn(&str) -> bool) -> Option<Effort> {
        use Effort::{High, Low, Max, Medium};
        let wanted = match think {
            Think::Auto => return None,
            Think::Off => Effort::None,
            Think::Low => Low,
            Think::Medium => Medium,
            Think::High => High,
            Think::Max => Max,
        };
        let may_stop = wanted == Effort::None && self.is_mandatory != Some(true);
        let known = self.efforts.as_deref().unwrap_or(&[Effort::None, Low, Medium, High, Max]);
        let usable = known
            .iter()
            .copied()
            .filter(|&effort| (effort != Effort::None || may_stop) && !is_refused(effort.into()));
        usable.min_by_key(|&effort| {
            ((effort as u8).abs_diff(wanted as u8), (effort as u8) < wanted as u8)
        })
    }
}

/// The tokens of reasoning that stand for `think`, for a model that takes a number.
pub(super) fn budget(think: Think) -> u32 {
    match think {
        Think::Off => 0,
        Think::Low => 2048,
        Think::Auto | Think::Medium => 8192,
        Think::High => 16_384,
        Think::Max => 24_576,
    }
}

#[cfg(test)]
mod tests {
    use super::Effort::{High, Low, Max, Medium, Minimal, Xhigh};
    use super::*;

    #[test]
    fn a_level_becomes_the_nearest_that_the_model_takes() {
        for (efforts, think, expected) in [
            (vec![Low, Medium, High, Xhigh], Think::Max, Some(Xhigh)),
            (vec![Low, High, Max], Think::Medium, Some(High)),
            (vec![Minimal, Low], Think::Off, Some(Minimal)),
            (vec![Effort::None, High], Think::Low, Some(High)),
            (vec![Effort::None, High], Think::Off, Some(Effort::None)),
            (vec![Low], Think::Auto, None),
            (vec![], Think::High, None),
        ] {
            let reasoning = Reasoning { efforts: Some(efforts), ..Reasoning::default() };
            assert_eq!(reasoning.effort(think, |_| false), expected, "{think:?}");
        }
        assert_eq!(Reasoning::default().effort(Think::Max, |level| level == "max"), Some(High));
    }
}
