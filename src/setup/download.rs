//! Fetches a large file, and goes on where an earlier try stopped.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::header::{self, HeaderMap};
use reqwest::{Response, StatusCode, Url};
use tokio::time::timeout;

use crate::bus::ProgressHandle;
use crate::model::root_cause;
use crate::os;
use crate::plain;

const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const REDIRECTS: usize = 10;
/// How many tries in a row may fail without gaining a byte.
const FAILURES: u32 = 3;
const LARGEST_DOCUMENT: u64 = 8 << 20;

/// The address of Hugging Face, or of the mirror that `HF_ENDPOINT` names.
pub fn hub() -> anyhow::Result<Url> {
    let given = os::env_var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
    let url = Url::parse(given.trim()).ok().filter(|url| url.has_host());
    url.with_context(|| {
        format!("HF_ENDPOINT is {given:?}, which is not a URL. Start it with https://.")
    })
}

/// Sends a GET request, and follows redirects. Each hop gets a client of its own, so loopback is
/// never proxied and the token goes only to the hub.
async fn get(url: &Url, headers: HeaderMap) -> anyhow::Result<Response> {
    let mut url = url.clone();
    for _ in 0..REDIRECTS {
        let origin = url.origin().ascii_serialization();
        let mut request = crate::http::client(&url)?.get(url.clone()).headers(headers.clone());
        if let Some(token) = os::env_var("HF_TOKEN")
            && hub().is_ok_and(|hub| hub.origin() == url.origin())
        {
            request = request.bearer_auth(token.trim());
        }
        let response = timeout(IDLE_TIMEOUT, request.send())
            .await
            .with_context(|| format!("{origin} does not answer"))?;
        let response =
            response.map_err(|error| anyhow!("cannot reach {origin}: {}", root_cause(&error)))?;
        match response
            .headers()
            .get(header::LOCATION)
            .and_then(|location| url.join(location.to_str().ok()?).ok())
        {
            Some(next) if response.status().is_redirection() => url = next,
            _ => return Ok(response),
        }
    }
    bail!("it is redirected over {REDIRECTS} times")
}

fn accepted(response: Response) -> anyhow::Result<Response> {
    ensure!(
        response.status().is_success(),
        "{} answered {}",
        response.url().origin().ascii_serialization(),
        response.status()
    );
    Ok(response)
}

async fn next_chunk(response: &mut Response) -> anyhow::Result<Option<impl AsRef<[u8]> + use<>>> {
    let chunk =
        timeout(IDLE_TIMEOUT, response.chunk()).await.context("the server has gone silent")?;
    chunk.map_err(|error| anyhow!(root_cause(&error)))
}

pub async fn document(url: &Url) -> anyhow::Result<String> {
    let (mut response, mut body) = (accepted(get(url, HeaderMap::new()).await?)?, Vec::new());
    while let Some(chunk) = next_chunk(&mut response).await? {
        body.extend(chunk.as_ref());
        ensure!(
            body.len() as u64 <= LARGEST_DOCUMENT,
            "the answer is over {}",
            plain::size(LARGEST_DOCUMENT)
        );
    }
    Ok(String::from_utf8_lossy(&body).into())
}

/// Downloads `url` to `path`, and resumes an earlier try. A file beside `path` says which version
/// of `url` it holds.
pub async fn fetch(
    url: &Url,
    path: &Path,
    name: &str,
    progress: &ProgressHandle,
) -> anyhow::Result<()> {
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        "another stepglass is downloading {name}."
    );
    let (mut failures, mut furthest) = (0, file.metadata()?.len());
    while let Err(error) = resume(url, path, &mut file, name, progress).await {
        let length = file.metadata()?.len();
        (failures, furthest) =
            (if length > furthest { 1 } else { failures + 1 }, furthest.max(length));
        if failures >= FAILURES {
            bail!("Cannot download {name}: {error:#}. Try again, and it goes on from there.");
        }
        tokio::time::sleep(Duration::from_millis(250) * failures).await;
    }
    Ok(())
}

async fn resume(
    url: &Url,
    path: &Path,
    file: &mut File,
    name: &str,
    progress: &ProgressHandle,
) -> anyhow::Result<()> {
    let (mut done, mut headers, mark) =
        (file.metadata()?.len(), HeaderMap::new(), path.with_extension("version"));
    if done > 0 {
        headers.insert(header::RANGE, format!("bytes={done}-").parse()?);
        headers.extend(
            std::fs::read_to_string(&mark)
                .ok()
                .filter(|version| !version.is_empty())
                .and_then(|version| Some((header::IF_RANGE, version.parse().ok()?))),
        );
    }
    let response = get(url, headers).await?;
    let text = |name| {
        response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or("").to_owned()
    };
    let range = text(header::CONTENT_RANGE);
    let tag = Some(text(header::ETAG)).filter(|tag| tag.starts_with('"'));
    match response.status() {
        StatusCode::RANGE_NOT_SATISFIABLE if range == format!("bytes */{done}") => return Ok(()),
        StatusCode::PARTIAL_CONTENT if range.starts_with(&format!("bytes {done}-")) => {}
        StatusCode::RANGE_NOT_SATISFIABLE | StatusCode::PARTIAL_CONTENT => {
            file.set_len(0)?;
            bail!("the server sent another part than was asked for");
        }
        status if status.is_success() => {
            done = file.set_len(0).map(|()| 0)?;
            std::fs::write(&mark, tag.unwrap_or(text(header::LAST_MODIFIED)))?;
        }
        _ => {}
    }
    let mut response = accepted(response)?;
    let stated = range.rsplit_once('/').and_then(|(_, total)| total.parse().ok());
    let doing = format!("Downloading {name}");
    let total = stated.or(response.content_length()).unwrap_or(0);
    while let Some(chunk) = next_chunk(&mut response).await? {
        let chunk = chunk.as_ref();
        file.write_all(chunk).with_context(|| format!("cannot write {}", path.display()))?;
        done += chunk.len() as u64;
        progress.set(&doing, done, total);
    }
    ensure!(done >= total, "the server stopped early");
    Ok(())
}
