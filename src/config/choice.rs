//! Which server flags, environment and file name between them.

use reqwest::Url;

use super::{Layer, Provider, address};
use crate::problem::Problem;

/// Gives the value of an environment variable, unless that is blank.
pub(super) type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Where an address has come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Flag,
    /// `BASE_URL`, with `MODEL_NAME`.
    Pair,
    /// The provider's own variable, such as `OPENAI_BASE_URL`.
    Variable,
    File,
    AzureVariable,
    Default,
}

impl Source {
    fn name(self, provider: Provider) -> &'static str {
        match self {
            Self::Flag => "--base-url",
            Self::Pair => "BASE_URL",
            Self::Variable => provider.defaults().address_variable,
            Self::File => "base_url in the config file",
            Self::AzureVariable => "AZURE_OPENAI_ENDPOINT",
            Self::Default => "the default",
        }
    }
}

/// The server and the model that are chosen.
pub(super) struct Choice {
    pub provider: Provider,
    /// The address as it was given.
    pub address: String,
    pub source: Source,
    pub base: Url,
    pub model: Option<String>,
    /// Whether the file is about this provider.
    pub file_applies: bool,
}

impl Choice {
    pub fn make(flags: &Layer, variable: Lookup, file: &Layer) -> anyhow::Result<Self> {
        // Other programs use BASE_URL too, so alone it means nothing.
        let pair = variable("BASE_URL").zip(variable("MODEL_NAME"));
        let paired = pair
            .as_ref()
            .map(|(address, _)| Provider::named_by_ending(address).unwrap_or(Provider::Openai));
        let provider = (flags.provider)
            .or(flags.base_url.as_deref().and_then(Provider::named_by_ending))
            .or(paired)
            .or(file.provider.filter(|named| *named != Provider::Local || flags.base_url.is_none()))
            .or(flags.base_url.as_deref().or(file.base_url.as_deref()).map(Provider::implied_by))
            .unwrap_or(Provider::Ollama);
        let applies = |named: Provider| named.shares_server_with(provider);
        let (pair_address, pair_model) = pair.filter(|_| paired.is_some_and(applies)).unzip();
        let file_applies = file.named_provider().is_none_or(applies);
        let from_file = |value: &Option<String>| value.clone().filter(|_| file_applies);
        // A key that the user has for OpenAI shows that OpenAI is meant.
        let has_key =
            variable("OPENAI_API_KEY").is_some() || file_applies && file.has_credentials();
        let azure =
            variable("AZURE_OPENAI_ENDPOINT").filter(|_| applies(Provider::Openai) && !has_key);
        let defaults = provider.defaults();
        let addresses = [
            (flags.base_url.clone(), Source::Flag),
            (pair_address, Source::Pair),
            (variable(defaults.address_variable), Source::Variable),
            (from_file(&file.base_url), Source::File),
            (azure.as_deref().map(azure_address), Source::AzureVariable),
        ];
        let chosen = addresses.into_iter().find_map(|(address, source)| Some((address?, source)));
        let (address, source) = chosen.unwrap_or((defaults.address.into(), Source::Default));
        if provider == Provider::Local && source != Source::Default {
            let cause =
                format!("{} is set, and the provider local has no address", source.name(provider));
            anyhow::bail!(Problem::new(cause, "Leave it out, or use the provider openai."));
        }
        let base = address::base(provider, &address, source.name(provider))?;
        let model = flags.model.clone().or(pair_model).or(from_file(&file.model));
        Ok(Self { provider, address, source, base, model, file_applies })
    }

    /// Whether `address` is that of this very server.
    pub fn is_at(&self, address: &str) -> bool {
        address::base(self.provider, address, "").is_ok_and(|base| base == self.base)
    }

    /// Whether it is the server that the key, the headers and the fields of `file` are for.
    pub fn is_of(&self, file: &Layer) -> bool {
        self.file_applies
            && match &file.base_url {
                _ if self.source == Source::Pair => false,
                Some(address) => self.is_at(address),
                None => self.source != Source::Flag || file.provider.is_none(),
            }
    }

    /// Whether it is the provider's own server, or the one in the provider's own variable.
    pub fn is_providers(&self, variable: Lookup) -> bool {
        let defaults = self.provider.defaults();
        let own = address::base(self.provider, defaults.address, "");
        own.is_ok_and(|own| own.origin() == self.base.origin())
            || variable(defaults.address_variable).is_some_and(|own| self.is_at(&own))
    }

    /// The base for chat completions, if Ollama is only a guess: no provider was named with the
    /// address, and the address does not show Ollama.
    pub fn alternative(&self, flags: &Layer, file: &Layer) -> Option<Url> {
        let is_unnamed = match self.source {
            Source::Flag => flags.provider.is_none(),
            Source::File => flags.provider.or(file.provider).is_none(),
            _ => false,
        };
        let is_open = is_unnamed
            && self.provider == Provider::Ollama
            && Provider::shown_by(&self.address) != Some(Provider::Ollama);
        let with_scheme =
            if self.address.contains("://") { &self.address } else { self.base.as_str() };
        address::base(Provider::Openai, with_scheme, "").ok().filter(|_| is_open)
    }
}

/// The address of the API at an Azure `endpoint`, which is usually given with no path.
fn azure_address(endpoint: &str) -> String {
    match crate::http::parse_url(endpoint) {
        Some(url) if url.path() == "/" => format!("{url}openai/v1"),
        _ => endpoint.into(),
    }
}
