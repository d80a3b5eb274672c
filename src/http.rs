//! How stepglass speaks HTTP, to a model's server and to an MCP server alike.

use std::net::IpAddr;
use std::time::Duration;

use reqwest::{Client, Url};

const CONNECT_TIME: Duration = Duration::from_secs(10);

/// It is on this machine.
pub fn is_local(address: &Url) -> bool {
    let host = address.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

pub fn client(address: &Url) -> reqwest::Result<Client> {
    // It fails only if one is installed already.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but it builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("stepglass/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIME)
        // A redirect leads to an address that the user did not choose.
        .redirect(reqwest::redirect::Policy::none());
    if is_local(address) {
        builder = builder.no_proxy();
    }
    if address.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}
