//! Signing in to a remote server. rmcp speaks OAuth; this keeps the tokens, and receives the browser.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession,
    CredentialRefreshGuard, CredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use super::connect::request_parts;
use crate::config::{KnownSecrets, Remote};
use crate::secrets::Secret;
use crate::workspace::{open_private, write_private};
use crate::{http, os};

const VERSION: u32 = 1;
const PAGE: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\nYou can close this page, and go back to stepglass.\n";
/// A browser may open a connection that it never uses.
const REQUEST_TIME: std::time::Duration = std::time::Duration::from_secs(2);

/// The file with the tokens for one address.
struct Tokens(PathBuf);

#[derive(Deserialize, Serialize)]
struct Stored {
    version: u32,
    credentials: StoredCredentials,
}

/// A sign-in that waits for the user.
pub struct SignIn {
    session: AuthorizationSession,
    listener: TcpListener,
}

impl Tokens {
    fn of(url: &Url, data: &Path) -> Self {
        Self(data.join("mcp").join(format!("{}.json", blake3::hash(url.as_str().as_bytes()))))
    }

    fn failed(&self, error: io::Error) -> AuthError {
        AuthError::CredentialStoreError(format!("{}: {error}", self.0.display()))
    }

    fn note(credentials: &StoredCredentials) {
        let tokens = json!(credentials.token_response);
        let tokens =
            ["access_token", "refresh_token"].map(|name| tokens[name].as_str().unwrap_or(""));
        KnownSecrets::note(tokens.into_iter().flat_map(Secret::of_key).collect());
    }
}

#[async_trait::async_trait]
impl CredentialStore for Tokens {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        let bytes = os::if_found(std::fs::read(&self.0)).map_err(|error| self.failed(error))?;
        // A damaged file only means signing in again.
        let stored = bytes.and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        Ok(stored.map(|stored| stored.credentials).inspect(Self::note))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        Self::note(&credentials);
        let text = json!(Stored { version: VERSION, credentials }).to_string();
        write_private(&self.0, text.as_bytes()).map_err(|error| self.failed(error))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        os::if_found(std::fs::remove_file(&self.0)).map(drop).map_err(|error| self.failed(error))
    }

    /// A refresh token may be good for one use, so two stepglasses take turns.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let path = self.0.with_extension("lock");
        let locking = tokio::task::spawn_blocking(move || {
            open_private(&path).and_then(|file| file.lock().map(|()| file))
        });
        let locked = locking.await.unwrap_or_else(|crash| Err(crash.into()));
        Ok(Some(CredentialRefreshGuard::new(locked.map_err(|error| self.failed(error))?)))
    }
}

async fn manager(url: &Url, data: &Path) -> Result<AuthorizationManager, AuthError> {
    let mut manager = AuthorizationManager::new_allowing_private_addresses(url.clone()).await?;
    manager.set_credential_store(Tokens::of(url, data));
    Ok(manager)
}

/// What gives and renews the token for `url`, if the user has signed in there.
pub(super) async fn signed_in(
    url: &Url,
    data: &Path,
) -> Result<Option<AuthorizationManager>, AuthError> {
    if !Tokens::of(url, data).0.exists() {
        return Ok(None);
    }
    let mut manager = manager(url, data).await?;
    Ok(manager.initialize_from_store().await?.then_some(manager))
}

/// Deletes the tokens for `remote`.
pub async fn sign_out(remote: &Remote, data: &Path) -> anyhow::Result<()> {
    Ok(Tokens::of(&request_parts(remote)?.0, data).clear().await?)
}

impl SignIn {
    pub async fn begin(remote: &Remote, data: &Path) -> anyhow::Result<Self> {
        let (url, _) = request_parts(remote)?;
        // This also sets up TLS for rmcp's own client.
        http::client(&url)?;
        let port = remote.callback_port.unwrap_or(0);
        let listener = TcpListener::bind(("127.0.0.1", port))
            .await
            .with_context(|| format!("cannot listen on port {port}"))?;
        let mut manager = manager(&url, data).await?;
        manager.set_metadata(manager.resolve_metadata().await?.metadata);
        // A client that was registered for Claude Code has `localhost` in its address.
        let host = if remote.callback_port.is_some() { "localhost" } else { "127.0.0.1" };
        let callback = format!("http://{host}:{}/callback", listener.local_addr()?.port());
        let mut request = AuthorizationRequest::new(callback)
            .with_client_name("stepglass")
            .with_initial_scope_selection();
        request.client_id.clone_from(&remote.client_id);
        let session =
            AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;
        Ok(Self { session, listener })
    }

    /// The page that the user has to open.
    pub fn address(&self) -> anyhow::Result<Url> {
        http::parse_url(self.session.get_authorization_url())
            .context("the server's page for signing in is no web address")
    }

    /// Waits for the browser to come back, and gives the address that it has come with.
    pub async fn callback(&self) -> io::Result<String> {
        loop {
            let (mut stream, _) = self.listener.accept().await?;
            let mut head = BufReader::new((&mut stream).take(64 << 10)).lines();
            let reading = async {
                let first = head.next_line().await.ok()??;
                while head.next_line().await.ok()?.is_some_and(|line| !line.is_empty()) {}
                Some(first.split(' ').nth(1)?.strip_prefix("/callback")?.to_owned())
            };
            if let Ok(Some(query)) = tokio::time::timeout(REQUEST_TIME, reading).await {
                let _ = stream.write_all(PAGE.as_bytes()).await;
                return Ok(format!("{}{query}", self.session.redirect_uri));
            }
        }
    }

    /// Gets and saves the tokens, with the code in the `callback` address.
    pub async fn finish(&self, callback: &str) -> anyhow::Result<()> {
        let url = http::parse_url(callback.trim()).context("that is no web address")?;
        if let Some((_, error)) = url.query_pairs().find(|(name, _)| name == "error") {
            bail!("the server has refused: {error}");
        }
        Ok(self.session.handle_callback_url(url.as_str()).await.map(drop)?)
    }
}
