//! Starts or reaches one server, and finds out what it has.

use std::collections::HashMap;
use std::path::PathBuf;

use itertools::Itertools;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use rmcp::RoleClient;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use tokio::time::timeout;

use super::lenient::Lenient;
use super::{Offer, failure, oauth, sse};
use crate::config::{McpServer, Remote, Transport};
use crate::process::{Owner, Service};
use crate::{http, plain};

pub(super) type Client = RunningService<RoleClient, ClientConfig>;

/// What all the servers of an agent are started with.
#[derive(Clone)]
pub struct Setting {
    pub project: PathBuf,
    /// stepglass's data folder, which has the tokens.
    pub data: PathBuf,
    pub owner: Owner,
}

pub(super) struct Connection {
    pub client: Client,
    pub process: Option<Service>,
}

/// Why there is no connection.
pub(super) enum Refusal {
    /// The server could not be asked.
    Unreached(String),
    /// It has been asked, and this came of it.
    Answered(String),
    /// It wants the user signed in.
    Unauthorized,
}

/// Why a server has not started.
#[derive(Clone)]
pub struct Absence {
    /// The rest of a sentence that begins with its name.
    pub cause: String,
    pub wants_sign_in: bool,
}

pub(super) async fn connect(
    name: &str,
    server: &McpServer,
    setting: &Setting,
) -> Result<(Connection, Offer), Absence> {
    if let Some(script) = server.scripts.changed() {
        let cause =
            format!("is not started, as {script} has changed since you trusted it. See /trust.");
        return Err(Absence { cause, wants_sign_in: false });
    }
    let ((transport, unset), mut process) = (server.expanded(&setting.project), None);
    let setting = Setting {
        project: server.folder.clone().unwrap_or(setting.project.clone()),
        ..setting.clone()
    };
    let listing = async {
        // The handshake comes first. A server that has none must refuse it, whereas an older one may
        // end, or say nothing, when it is first asked anything else.
        let client =
            match open(&transport, &setting, ClientLifecycleMode::Initialize, &mut process).await {
                Err(Refusal::Answered(first)) => {
                    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
                    let discovery = ClientLifecycleMode::Discover { preferred_versions };
                    open(&transport, &setting, discovery, &mut process).await.map_err(
                        |refusal| match refusal {
                            Refusal::Answered(second) => {
                                Refusal::Answered([first, second].iter().dedup().join("; then "))
                            }
                            other => other,
                        },
                    )?
                }
                other => other?,
            };
        let offer = Offer::of(&client, server)
            .await
            .map_err(|error| Refusal::Answered(error.to_string()))?;
        Ok((client, offer))
    };
    let listed = timeout(server.start_timeout, listing).await;
    let wants_sign_in = matches!(listed, Ok(Err(Refusal::Unauthorized)))
        && matches!(&transport, Transport::Http(remote) if !has_own_token(remote));
    let mut cause = match listed {
        Ok(Ok((client, offer))) => {
            return Ok((Connection { client, process }, Offer { unset, ..offer }));
        }
        Ok(Err(Refusal::Unauthorized)) if wants_sign_in => {
            format!(
                "wants you to sign in: type /login, or run `stepglass login {}`",
                crate::shell::quoted(name)
            )
        }
        Ok(Err(Refusal::Unauthorized)) => "has refused its token".into(),
        Ok(Err(Refusal::Unreached(cause) | Refusal::Answered(cause))) => {
            format!("could not be started: {}", plain::one_line(&cause, 600))
        }
        Err(_) => {
            format!("did not start within {} s (start_timeout)", server.start_timeout.as_secs())
        }
    };
    cause.extend(unset.iter().map(|name| format!("; ${{{name}}} is not set for it")));
    Err(Absence { cause: failure(cause, process.as_ref()).await, wants_sign_in })
}

fn has_own_token(remote: &Remote) -> bool {
    remote.token_variable.is_some()
        || remote.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
}

/// Opens a connection in the way of `lifecycle`. A program is started afresh, as `process`.
async fn open(
    transport: &Transport,
    setting: &Setting,
    lifecycle: ClientLifecycleMode,
    process: &mut Option<Service>,
) -> Result<Client, Refusal> {
    let remote = match transport {
        Transport::Http(remote) => remote,
        Transport::Program { command, args, env } => {
            // The earlier one may hold a lock or a port.
            *process = None;
            let (service, output, input) =
                Service::start(&setting.owner, command, args, env, &setting.project)
                    .map_err(|error| Refusal::Unreached(format!("{command}: {error}")))?;
            *process = Some(service);
            return introduce(AsyncRwTransport::new_client(output, input), lifecycle).await;
        }
    };
    let (url, mut headers) =
        request_parts(remote).map_err(|error| Refusal::Unreached(format!("{error:#}")))?;
    let client = http::client(&url).map_err(|error| Refusal::Unreached(error.to_string()))?;
    let signed_in = match has_own_token(remote) {
        true => None,
        false => oauth::signed_in(&url, &setting.data)
            .await
            .map_err(|error| Refusal::Unreached(error.to_string()))?,
    };
    if remote.is_sse {
        if let Some(manager) = signed_in
            && let Ok(token) = manager.get_access_token().await
        {
            headers.extend(
                HeaderValue::try_from(format!("Bearer {token}")).map(|it| (AUTHORIZATION, it)),
            );
        }
        match sse::open(client.clone(), url.clone(), headers.clone().into_iter().collect()).await {
            Ok((output, input)) => {
                return introduce(AsyncRwTransport::new_client(output, input), lifecycle).await;
            }
            // Many a server has kept its address, and changed its transport.
            Err(Refusal::Answered(_)) => {}
            Err(refusal) => return Err(refusal),
        }
    } else if let Some(manager) = signed_in {
        let (client, config) = (AuthClient::new(client, manager), configured(&url, headers));
        return introduce(StreamableHttpClientTransport::with_client(client, config), lifecycle)
            .await;
    }
    introduce(
        StreamableHttpClientTransport::with_client(client, configured(&url, headers)),
        lifecycle,
    )
    .await
}

fn configured(
    url: &Url,
    headers: HashMap<HeaderName, HeaderValue>,
) -> StreamableHttpClientTransportConfig {
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str());
    config.custom_headers = headers;
    config
}

pub(super) fn request_parts(
    remote: &Remote,
) -> anyhow::Result<(Url, HashMap<HeaderName, HeaderValue>)> {
    use anyhow::Context;
    let url = http::parse_url(remote.url.trim())
        .context("its url must start with http:// or https://")?;
    let mut written = Vec::from_iter(remote.headers.clone());
    if let Some(name) = &remote.token_variable {
        let token = std::env::var(name).ok().with_context(|| format!("{name} is not set"))?;
        written.push((AUTHORIZATION.to_string(), format!("Bearer {token}")));
    }
    let header = |(name, value): &(String, String)| {
        let parsed =
            HeaderName::try_from(name.trim()).ok().zip(HeaderValue::try_from(value.trim()).ok());
        parsed.with_context(|| format!("its header {name} holds a character that no header may"))
    };
    let mut headers: HashMap<_, _> = written.iter().map(header).try_collect()?;
    // The transport sets these itself.
    headers
        .retain(|name, _| !["accept", "content-type", "content-length"].contains(&name.as_str()));
    Ok((url, headers))
}

async fn introduce<T>(transport: T, lifecycle: ClientLifecycleMode) -> Result<Client, Refusal>
where
    T: rmcp::transport::Transport<RoleClient> + 'static,
{
    let mut introduction = ClientConfig::default();
    introduction.client_info = Implementation::new("stepglass", env!("CARGO_PKG_VERSION"));
    introduction.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
    let client = introduction.serve_with_lifecycle(Lenient::new(transport), lifecycle).await;
    client.map_err(|error| match error {
        _ if error.is_authorization_required() => Refusal::Unauthorized,
        // Its own words start with the names of rmcp's types.
        ClientInitializeError::TransportError { error, .. } => {
            Refusal::Answered(error.error.to_string())
        }
        ClientInitializeError::ConnectionClosed(_) => {
            Refusal::Answered("it closed the connection".into())
        }
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            Refusal::Answered(format!("it speaks only MCP {}", server_supported.iter().join(", ")))
        }
        other => Refusal::Answered(other.to_string()),
    })
}
