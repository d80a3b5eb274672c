//! How stepglass speaks HTTP: to a model's server, an MCP server and a download alike.

use std::fs;
use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, ensure};
use reqwest::{Certificate, Client, ClientBuilder, Url};

use crate::os;

const CONNECT_TIME: Duration = Duration::from_secs(10);

/// Parses `text`, if it is an http or https URL.
pub fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether `address` is on this machine.
pub fn is_local(address: &Url) -> bool {
    let host = address.host_str().unwrap_or("").trim_matches(['[', ']']).trim_end_matches('.');
    host.rsplit('.').next() == Some("localhost")
        || host.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}

/// Builds an HTTP client for `address`. It follows no redirect, as that leads to an address that
/// the user did not choose.
pub fn client(address: &Url) -> anyhow::Result<Client> {
    Ok(builder(address)?.build()?)
}

/// The builder of such a client.
pub fn builder(address: &Url) -> anyhow::Result<ClientBuilder> {
    // It fails only if one is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("stepglass/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIME)
        .redirect(reqwest::redirect::Policy::none());
    if is_local(address) {
        builder = builder.no_proxy();
    }
    let proxies = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"].map(os::env_var);
    let proxy_has_tls = proxies.iter().flatten().any(|proxy| proxy.starts_with("https:"));
    let variable = |name: &'static str| Some((name, os::env_var(name)?));
    let only_file = variable("SSL_CERT_FILE").filter(|_| variable("SSL_CERT_DIR").is_none());
    if address.scheme() == "http" && (is_local(address) || !proxy_has_tls) {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    } else if let Some((name, path)) = variable("CURL_CA_BUNDLE").or(only_file) {
        let bundle = fs::read(&path).context(format!("cannot read {path}, which {name} names"))?;
        let certificates = Certificate::from_pem_bundle(&bundle).unwrap_or_default();
        ensure!(!certificates.is_empty(), "{path}, which {name} names, holds no PEM certificate");
        builder = builder.tls_certs_only(certificates);
    }
    Ok(builder)
}
