//! Which server, which model and which key. These are resolved together, so that one provider's
//! key never goes to an address that was set for another.

use anyhow::bail;
use reqwest::Url;

use super::choice::{Choice, Lookup, Source};
use super::provider::BEARER_VARIABLE;
use super::{Extras, KnownSecrets, Layer, Provider, vendor};
use crate::problem::Problem;

/// A model on a server, with the key to use there.
#[derive(Clone)]
pub struct Endpoint {
    pub provider: Provider,
    pub base: Url,
    /// The base for chat completions, if the provider is a guess and the server has to be asked.
    pub alternative: Option<Url>,
    pub model: String,
    pub key: Option<String>,
    /// The variable that the key came from, or the one that it should be put in.
    pub key_variable: String,
    /// A variable that is set, and was not sent because it is meant for another address.
    pub withheld: Option<&'static str>,
    /// The command that prints the key. While `key` is `None`, it has not been run.
    pub key_command: Option<String>,
    pub extras: Extras,
    pub saved: SavedEndpoint,
}

/// What a config file has to say, to lead to the same server with the same key.
#[derive(Clone, Default)]
pub struct SavedEndpoint {
    pub address: Option<String>,
    /// Whether the file has this server already.
    pub is_unchanged: bool,
    /// Whether the file's `api_key_env` or `api_key_command` is for this server.
    pub keeps_key: bool,
    /// Whether its `[headers]` and `[extra_body]` are.
    pub keeps_extras: bool,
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
        match self.provider {
            Provider::Local => "llama-server".into(),
            _ => self.base.origin().ascii_serialization(),
        }
    }

    /// The headers that carry the key, each with what leads it.
    pub fn key_headers(&self) -> &'static [(&'static str, &'static str)] {
        const BEARER: (&str, &str) = ("authorization", "Bearer ");
        // Azure checks an `api-key` first, so a token from Entra, which is a JWT, must not be one.
        let is_token = self.key.as_ref().is_some_and(|key| key.starts_with("eyJ"));
        match self.provider {
            Provider::Anthropic if self.key_variable != BEARER_VARIABLE => &[("x-api-key", "")],
            _ if vendor::is_azure(&self.base) && !is_token => &[BEARER, ("api-key", "")],
            _ => &[BEARER],
        }
    }

    /// Leaves out all that the user has meant for a server of their own choice.
    pub fn anonymous(self) -> Self {
        Self { key: None, key_command: None, extras: Extras::default(), ..self }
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
        let variable: Lookup = &|name| lookup(name).and_then(filled);
        let choice = Choice::make(flags, variable, file)?;
        let (is_files, is_providers) = (choice.is_of(file), choice.is_providers(variable));
        let is_local = choice.provider == Provider::Local;
        // What a file has for a server that it does not name is not meant for the engine.
        let is_files = is_files && (!is_local || file.provider.is_some());
        let named = file.api_key_env.as_deref().filter(|_| is_files && !is_local);
        let key_command = file.api_key_command.clone().filter(|_| is_files && !is_local);
        let has_own_key = named.is_some() || key_command.is_some();
        let KeyVariables { usual, generic, barred } = KeyVariables::of(&choice, variable);
        let candidates = match choice.source {
            _ if has_own_key => [named, None],
            Source::Variable => [usual, generic],
            _ => [generic, usual],
        };
        let found = candidates.into_iter().flatten().find(|name| variable(name).is_some());
        let key_variable = found.or(named).or(usual).unwrap_or("API_KEY").to_owned();
        let key = found.and_then(variable);
        if key.iter().any(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            let flaw = "holds a space or another character that cannot be in an API key";
            bail!(Problem::new(format!("{key_variable} {flaw}"), "Copy it again."));
        }
        let Some(model) = choice.model.clone().and_then(filled) else { return Ok(None) };

        let mut extras = Extras::default();
        if is_providers {
            // A key that the file names takes the place of the provider's token too.
            extras.add_variables(choice.provider, &|name| {
                variable(name).filter(|_| !has_own_key || name != BEARER_VARIABLE)
            })?;
        }
        if is_files {
            extras.add_table(&file.headers, variable)?;
            extras.body = file.extra_body.clone();
        }
        KnownSecrets::note_extras(&extras);
        found.into_iter().for_each(KnownSecrets::note_key_variable);

        // OLLAMA_HOST is Ollama's own setting and goes on counting, so the file keeps what it has.
        let is_ollama_host =
            choice.source == Source::Variable && choice.provider == Provider::Ollama;
        let files_address = file.base_url.clone().filter(|_| choice.file_applies);
        let may_get_others_key =
            !has_own_key && usual.is_none() && (choice.source == Source::Pair || is_new);
        let saved = SavedEndpoint {
            is_unchanged: choice.provider == file.provider()
                && files_address
                    .as_ref()
                    .map_or(choice.source == Source::Default, |own| choice.is_at(own)),
            keeps_key: has_own_key || is_ollama_host && files_address.is_some(),
            keeps_extras: is_files || is_ollama_host && choice.file_applies,
            blocks_provider_key: may_get_others_key && choice.provider != Provider::Ollama,
            address: if is_ollama_host {
                files_address
            } else {
                Some(choice.address.clone()).filter(|_| choice.source != Source::Default)
            },
        };
        Ok(Some(Self {
            alternative: choice.alternative(flags, file),
            provider: choice.provider,
            base: choice.base,
            model,
            withheld: barred.filter(|_| !has_own_key),
            key_command: key_command.filter(|_| key.is_none()),
            key,
            key_variable,
            extras,
            saved,
        }))
    }
}

/// The variables whose keys bear on a server, apart from one that a file names.
struct KeyVariables {
    /// The provider's or the vendor's own, if the server is theirs.
    usual: Option<&'static str>,
    /// `API_KEY`, if it may go to this server.
    generic: Option<&'static str>,
    /// One that is set, and is meant for another server.
    barred: Option<&'static str>,
}

impl KeyVariables {
    fn of(choice: &Choice, variable: Lookup) -> Self {
        let (providers, is_providers) =
            (choice.provider.defaults().key_variables, choice.is_providers(variable));
        let azure =
            variable("AZURE_OPENAI_ENDPOINT").and_then(|address| crate::http::parse_url(&address));
        let vendors = vendor::key_variables(&choice.base, azure.as_ref());
        let mut usual = providers.iter().filter(|_| is_providers).chain(vendors).copied();
        let is_set = |name: &&str| variable(name).is_some();
        // API_KEY goes to the address in BASE_URL, or else to any that the user has set.
        let paired = variable("MODEL_NAME").and(variable("BASE_URL"));
        let paired =
            paired.and_then(|address| super::address::base(Provider::Openai, &address, "").ok());
        let is_paired = paired.is_none_or(|own| own.origin() == choice.base.origin());
        let barred = ["API_KEY"]
            .iter()
            .filter(|_| !is_paired)
            .chain(providers.iter().filter(|_| !is_providers));
        Self {
            usual: usual.clone().find(is_set).or(usual.next()),
            generic: Some("API_KEY").filter(|_| is_paired && choice.source != Source::Default),
            barred: barred.copied().find(is_set),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The endpoint for flags and a file, both as TOML, and `NAME=value` words.
    fn endpoint(flags: &str, environment: &str, file: &str) -> Option<Endpoint> {
        let layer = |text: &str| toml::from_str::<Layer>(&text.replace(' ', "\n")).unwrap();
        let lookup = |name: &str| {
            let mut pairs = environment.split(' ').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        };
        Endpoint::resolve(&layer(flags), &lookup, &layer(file), false).unwrap()
    }

    /// That endpoint as `provider base model key`.
    fn resolved(flags: &str, environment: &str, file: &str) -> String {
        match endpoint(flags, environment, file) {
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
        assert_eq!(
            resolved("", "BASE_URL=http://h/v1/responses MODEL_NAME=m", ""),
            "openai-responses http://h/v1 m None"
        );
    }

    #[test]
    fn a_providers_key_goes_to_its_own_address_or_to_one_that_is_named_for_it() {
        let key = "OPENAI_API_KEY=k";
        let own = "OPENAI_API_KEY=k OPENAI_BASE_URL=http://h/v1";
        let azure = "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=https://a.openai.azure.com";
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
            ("provider='anthropic'", "ANTHROPIC_AUTH_TOKEN=k", "", true),
            ("provider='anthropic' base_url='http://h'", "ANTHROPIC_AUTH_TOKEN=k", "", false),
            ("base_url='https://api.deepseek.com'", "DEEPSEEK_API_KEY=k", "", true),
            ("base_url='http://api.deepseek.com'", "DEEPSEEK_API_KEY=k", "", false),
            ("base_url='https://api.deepseek.com.h/v1'", "DEEPSEEK_API_KEY=k", "", false),
            ("base_url='https://a.openai.azure.com'", "AZURE_OPENAI_API_KEY=k", "", true),
            ("provider='openai'", azure, "", true),
            ("", azure, "provider='openai' api_key_command='k'", false),
            ("base_url='https://b.openai.azure.com'", azure, "", false),
            ("base_url='http://h/v1/'", own, "", true),
            ("base_url='http://h/v1'", "API_KEY=k", "", true),
            ("", key, "base_url='http://h/v1' api_key_env='OPENAI_API_KEY'", true),
        ] {
            let endpoint = resolved(&format!("{flags} model='m'"), environment, file);
            assert_eq!(endpoint.ends_with("Some(\"k\")"), is_sent, "{flags} {environment} {file}");
        }
    }

    #[test]
    fn a_files_key_never_follows_azures_variable_and_a_pasted_ending_beats_its_provider() {
        let file = "provider='openai' model='m' api_key_env='K'";
        assert_eq!(
            resolved("", "K=k AZURE_OPENAI_ENDPOINT=https://a", file),
            "openai https://api.openai.com/v1 m Some(\"k\")"
        );
        let pasted = |address: &str| {
            endpoint(&format!("base_url='{address}' model='m'"), "", "provider='ollama'").unwrap()
        };
        assert_eq!(pasted("http://h/v1/messages").provider, Provider::Anthropic);
        assert_eq!(pasted("http://h/api").alternative.unwrap().as_str(), "http://h/api");
    }

    #[test]
    fn headers_and_fields_go_only_to_their_own_server() {
        let file = "base_url='http://h/v1' headers.a='1' extra_body.b=2";
        for (flags, environment, file, expected) in [
            ("", "", file, (1, 1)),
            ("base_url='http://other/v1'", "", file, (0, 0)),
            ("provider='anthropic'", "", file, (0, 0)),
            ("", "BASE_URL=http://other MODEL_NAME=m", file, (0, 0)),
            ("", "OPENAI_ORG_ID=o", file, (1, 1)),
            ("provider='openai'", "OPENAI_ORG_ID=o OPENAI_PROJECT_ID=p", "", (2, 0)),
        ] {
            let extras = endpoint(&format!("{flags} model='m'"), environment, file).unwrap().extras;
            assert_eq!(
                (extras.headers.len(), extras.body.len()),
                expected,
                "{flags} {environment}"
            );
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
