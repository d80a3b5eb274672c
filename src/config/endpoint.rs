//! Which server, which model and which key. These are resolved together, so that one provider's
//! key never goes to an address that was set for another.

use anyhow::bail;
use reqwest::Url;

use super::{Layer, Provider, address};
use crate::problem::Problem;

/// Gives the value of an environment variable.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A model on a server, with the key to use there.
#[derive(Clone)]
pub struct Endpoint {
    pub provider: Provider,
    pub base: Url,
    pub model: String,
    pub key: Option<String>,
    /// The variable that the key came from, or the one that it should be put in.
    pub key_variable: String,
    /// A variable that is set, and was not sent because it is meant for another address.
    pub withheld: Option<&'static str>,
    /// The command that prints the key, if it has not been run yet.
    pub key_command: Option<String>,
    pub saved: SavedEndpoint,
}

/// What a config file has to say, to lead to the same server with the same key.
#[derive(Clone, Default)]
pub struct SavedEndpoint {
    pub address: Option<String>,
    /// Whether the file's `api_key_env` or `api_key_command` is for this server.
    pub keeps_key: bool,
    /// Whether the key in the provider's own variable must not be sent there.
    pub blocks_provider_key: bool,
}

/// A server that the user has chosen.
#[derive(Clone, Debug, PartialEq)]
pub struct Server {
    pub provider: Provider,
    /// Its address, or `None` for the one that the environment, the file or the provider gives.
    pub address: Option<String>,
    /// Whether it was discovered or typed into a form, so that the provider's key was not meant for
    /// it.
    pub is_new: bool,
}

impl Server {
    pub fn usual(provider: Provider) -> Self {
        Self { provider, address: None, is_new: false }
    }

    pub fn at(address: &str) -> Self {
        Self {
            provider: Provider::implied_by(address),
            address: Some(address.into()),
            is_new: true,
        }
    }
}

impl Endpoint {
    /// Whether the server is on this machine.
    pub fn is_local(&self) -> bool {
        crate::http::is_local(&self.base)
    }

    /// The server's scheme, host and port, for messages. The rest of an address may hold a password
    /// or a token.
    pub fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }

    /// Resolves the endpoint from flags, environment and file, or returns `None` if no model is
    /// named. `is_new` is [`Server::is_new`] for the server that `flags` name.
    pub(super) fn resolve(
        flags: &Layer,
        lookup: Lookup,
        file: &Layer,
        is_new: bool,
    ) -> anyhow::Result<Option<Self>> {
        let filled = |text: String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let variable = |name: &str| lookup(name).and_then(filled);
        // Other programs use BASE_URL too, so alone it means nothing.
        let pair = variable("BASE_URL").zip(variable("MODEL_NAME"));
        let provider = (flags.provider)
            .or(pair.as_ref().map(|_| Provider::Openai))
            .or(file.provider)
            .or(flags.base_url.as_deref().or(file.base_url.as_deref()).map(Provider::implied_by))
            .unwrap_or(Provider::Ollama);
        let paired = pair.as_ref().map(|(address, _)| address::base(Provider::Openai, address, ""));
        let is_openai = matches!(provider, Provider::Openai | Provider::OpenaiResponses);
        let (pair_address, pair_model) = pair.filter(|_| is_openai).unzip();
        let file_applies = file.named_provider().is_none_or(|named| named == provider);
        let from_file = |value: &Option<String>| value.clone().filter(|_| file_applies);

        let defaults = provider.defaults();
        let addresses = [
            (flags.base_url.clone(), "--base-url"),
            (pair_address, "BASE_URL"),
            (variable(defaults.address_variable), defaults.address_variable),
            (from_file(&file.base_url), "base_url in the config file"),
        ];
        let chosen = addresses.into_iter().find_map(|(address, source)| Some((address?, source)));
        let (address, source) = chosen.clone().unwrap_or((defaults.address.into(), "the default"));
        let base = address::base(provider, &address, source)?;

        let parsed = |address: &str| address::base(provider, address, source).ok();
        let is_base = |address: &str| parsed(address).as_ref() == Some(&base);

        // The file's key is for the file's own address, and for no other.
        let is_the_files = match &file.base_url {
            _ if source == "BASE_URL" => false,
            Some(address) => is_base(address),
            None => source != "--base-url" || file.provider.is_none(),
        };
        let named = from_file(&file.api_key_env).filter(|_| is_the_files);
        let key_command = from_file(&file.api_key_command).filter(|_| is_the_files);
        let has_own_key = named.is_some() || key_command.is_some();
        // The provider's key goes to its own address, and to the one in its own variable.
        let is_providers = parsed(defaults.address)
            .is_some_and(|own| own.origin() == base.origin())
            || variable(defaults.address_variable).is_some_and(|own| is_base(&own));
        let usual_key = defaults.key_variable.filter(|_| is_providers);
        // API_KEY goes to the address in BASE_URL, or else to any that the user has set.
        let is_paired = paired.and_then(Result::ok).is_none_or(|own| own.origin() == base.origin());
        let generic_key = Some("API_KEY").filter(|_| is_paired && chosen.is_some());
        let blocks_provider_key = !has_own_key && !is_providers && (source == "BASE_URL" || is_new);
        // OLLAMA_HOST is Ollama's own setting and goes on counting, so the file keeps what it has.
        let is_ollama_host = source == "OLLAMA_HOST";
        let saved = SavedEndpoint {
            address: if is_ollama_host { from_file(&file.base_url) } else { chosen.unzip().0 },
            keeps_key: has_own_key || is_ollama_host && from_file(&file.base_url).is_some(),
            blocks_provider_key: blocks_provider_key && defaults.key_variable.is_some(),
        };
        let key_variables = match source {
            _ if has_own_key => [named.as_deref(), None],
            _ if source == defaults.address_variable => [usual_key, generic_key],
            _ => [generic_key, usual_key],
        };
        let usual = named.as_deref().or(usual_key).or(generic_key).unwrap_or("API_KEY");
        let found = key_variables.into_iter().flatten().find(|name| variable(name).is_some());
        let (key_variable, key) = (found.unwrap_or(usual).to_owned(), found.and_then(variable));
        if key.iter().any(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            let flaw = "holds a space or another character that cannot be in an API key";
            bail!(Problem::new(format!("{key_variable} {flaw}"), "Copy it again."));
        }

        let barred = Some("API_KEY").filter(|_| !is_paired).into_iter();
        let mut barred = barred.chain(defaults.key_variable.filter(|_| !is_providers));
        let withheld = barred.find(|name| !has_own_key && variable(name).is_some());
        let key_command = key_command.filter(|_| key.is_none());
        let model = flags.model.clone().or(pair_model).or(from_file(&file.model));
        let Some(model) = model.and_then(filled) else { return Ok(None) };
        Ok(Some(Self { provider, base, model, key, key_variable, withheld, key_command, saved }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `provider base model key`, from flags and a file, both as TOML, and `NAME=value` words.
    fn resolved(flags: &str, environment: &str, file: &str) -> String {
        let layer = |text: &str| toml::from_str::<Layer>(&text.replace(' ', "\n")).unwrap();
        let lookup = |name: &str| {
            let mut pairs = environment.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        };
        match Endpoint::resolve(&layer(flags), &lookup, &layer(file), false).unwrap() {
            Some(Endpoint { provider, base, model, key, .. }) => {
                format!("{provider} {base} {model} {key:?}")
            }
            None => "none".into(),
        }
    }

    #[test]
    fn flags_beat_the_environment_which_beats_the_file() {
        let file = "provider='ollama' base_url='file' model='f'";
        assert_eq!(resolved("", "", file), "ollama http://file:11434/ f None");
        assert_eq!(resolved("", "OLLAMA_HOST=env", file), "ollama http://env:11434/ f None");
        let flagged = resolved("base_url='flag' model='m'", "OLLAMA_HOST=env", file);
        assert_eq!(flagged, "ollama http://flag:11434/ m None");
    }

    #[test]
    fn base_url_counts_only_with_model_name() {
        assert_eq!(resolved("", "BASE_URL=http://h", ""), "none");
        assert_eq!(resolved("", "MODEL_NAME=m", ""), "none");
        let pair = resolved("", "BASE_URL=http://h MODEL_NAME=m API_KEY=k", "model='f'");
        assert_eq!(pair, "openai http://h/v1 m Some(\"k\")");
    }

    #[test]
    fn a_providers_key_goes_to_its_own_address_or_to_one_that_is_named_for_it() {
        let key = "OPENAI_API_KEY=k";
        let own = "OPENAI_API_KEY=k OPENAI_BASE_URL=http://h/v1";
        for (flags, environment, file, is_sent) in [
            ("base_url='http://h/v1'", key, "", false),
            ("provider='openai' base_url='http://api.openai.com'", key, "", false),
            ("provider='openai' base_url='https://api.openai.com.h'", key, "", false),
            ("provider='anthropic' base_url='http://h'", "ANTHROPIC_API_KEY=k", "", false),
            ("", key, "base_url='http://h/v1'", false),
            ("base_url='http://other/v1'", own, "", false),
            ("base_url='http://other/v1'", "BASE_URL=http://h MODEL_NAME=m API_KEY=k", "", false),
            (
                "provider='ollama'",
                "OLLAMA_HOST=o BASE_URL=http://h MODEL_NAME=m API_KEY=k",
                "",
                false,
            ),
            ("base_url='https://api.openai.com/v1'", key, "", true),
            ("provider='openai'", own, "", true),
            ("base_url='http://h/v1/'", own, "", true),
            ("base_url='http://h/v1'", "API_KEY=k", "", true),
            ("", key, "base_url='http://h/v1' api_key_env='OPENAI_API_KEY'", true),
        ] {
            let endpoint = resolved(&format!("{flags} model='m'"), environment, file);
            assert_eq!(endpoint.ends_with("Some(\"k\")"), is_sent, "{flags} {environment} {file}");
        }
    }

    #[test]
    fn a_key_goes_only_where_it_was_meant_to() {
        let hosted = resolved("provider='openai' model='m'", "API_KEY=k", "");
        assert_eq!(hosted, "openai https://api.openai.com/v1 m None");
        let pair = resolved("", "BASE_URL=http://h MODEL_NAME=m OPENAI_API_KEY=k", "");
        assert_eq!(pair, "openai http://h/v1 m None");
        let file = "provider='openai' base_url='http://h' model='f'";
        let other = resolved("provider='anthropic' model='m'", "ANTHROPIC_API_KEY=k", file);
        assert_eq!(other, "anthropic https://api.anthropic.com/ m Some(\"k\")");
    }
}
