//! A server's address as people type it, made into the base that a client appends its paths to.

use std::net::Ipv6Addr;

use anyhow::bail;
use reqwest::Url;

use super::Provider;
use crate::problem::Problem;

pub const OLLAMA_PORT: u16 = 11434;

/// Parses an address into a base URL. For OpenAI-compatible servers the base includes the version,
/// since not all of them use `/v1`. `source` names where the address came from, for the error.
pub(super) fn base(provider: Provider, given: &str, source: &str) -> anyhow::Result<Url> {
    let given = given.trim().trim_matches(['"', '\'']).trim();
    let problem = |flaw: &str, fix| Problem::new(format!("{source} is {given:?}{flaw}"), fix);
    let is_local = given.starts_with("localhost") || given.starts_with("127.");
    let whole = match provider {
        _ if given.contains("://") => given.to_owned(),
        Provider::Ollama => ollama_host(given),
        _ if is_local => format!("http://{given}"),
        _ => bail!(problem(", which is not a URL", "Start it with http:// or https://.")),
    };
    let mut url = match Url::parse(&whole) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => url,
        Ok(_) => bail!(problem("", "It must start with http:// or https://.")),
        Err(cause) => bail!("{source} is {given:?}, which is not a URL: {cause}."),
    };
    // An address that a server listens on, not one to connect to.
    match url.host_str() {
        Some("0.0.0.0") => url.set_host(Some("127.0.0.1"))?,
        Some("[::]") => url.set_host(Some("[::1]"))?,
        _ => {}
    }
    let defaults = provider.defaults();
    let path = url.path().trim_end_matches('/');
    let stripped = defaults.endings.iter().find_map(|ending| path.strip_suffix(ending));
    let path = stripped.unwrap_or(if path.is_empty() { defaults.path } else { path }).to_owned();
    url.set_path(&path);
    Ok(url)
}

/// Expands `host`, `host:port`, `:port` or an IPv6 address into a URL, as Ollama reads
/// `OLLAMA_HOST`.
fn ollama_host(given: &str) -> String {
    let (authority, path) = given.split_once('/').unwrap_or((given, ""));
    if let Ok(address) = authority.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
        return format!("http://[{address}]:{OLLAMA_PORT}/{path}");
    }
    let (host, port) = authority.rsplit_once(':').unwrap_or((authority, ""));
    let host = if host.is_empty() { "127.0.0.1" } else { host };
    format!("http://{host}:{}/{path}", port.parse().unwrap_or(OLLAMA_PORT))
}

#[cfg(test)]
mod tests {
    use super::Provider::{Anthropic, Ollama, Openai};
    use super::*;

    #[test]
    fn addresses_as_people_type_them() {
        for (provider, given, expected) in [
            (Ollama, "box", "http://box:11434/"),
            (Ollama, " \":8000\" ", "http://127.0.0.1:8000/"),
            (Ollama, "0.0.0.0:bad", "http://127.0.0.1:11434/"),
            (Ollama, "::", "http://[::1]:11434/"),
            (Ollama, "[::1]:9/llm", "http://[::1]:9/llm"),
            (Ollama, "http://box", "http://box/"),
            (Ollama, "http://box:1/v1/", "http://box:1/"),
            (Openai, "localhost:8080", "http://localhost:8080/v1"),
            (Openai, "https://h/v1/chat/completions", "https://h/v1"),
            (Openai, "https://h/chat/completions", "https://h/"),
            (Openai, "https://h/api/v3/", "https://h/api/v3"),
            (Anthropic, "https://h/anthropic/v1", "https://h/anthropic"),
        ] {
            assert_eq!(base(provider, given, "it").unwrap().as_str(), expected);
        }
    }

    #[test]
    fn a_bad_address_names_its_source() {
        for given in ["example.com", "ftp://h", "http://"] {
            let error = base(Openai, given, "BASE_URL").unwrap_err().to_string();
            assert!(error.starts_with("BASE_URL is"), "{error}");
        }
    }
}
