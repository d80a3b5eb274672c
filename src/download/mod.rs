//! Fetches a large file, and goes on where an earlier try stopped.

mod checked;
pub mod hub;
mod source;
mod split;

use std::fs::{self, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use reqwest::header::{self, HeaderMap};
use reqwest::{Response, StatusCode, Url};
use tokio::time::timeout;

pub use checked::{Fetched, ensure_room, sha256};
pub use source::{Place, Source};
pub use split::Split;

use crate::bus::ProgressHandle;
use crate::locale::t;
use crate::model::root_cause;
use crate::plain;
use crate::workspace::create_private_folder;

const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;
/// How many tries in a row may fail without gaining a byte.
const MAX_FAILURES: u32 = 3;
const LARGEST_DOCUMENT: u64 = 8 << 20;

/// A server's answer that it will not give a file, however often it is asked.
#[derive(Debug, thiserror::Error)]
#[error("{origin} answered {status}")]
pub struct Refused {
    origin: String,
    status: StatusCode,
}

/// Sends a GET request, and follows redirects. Each hop gets a client of its own, so loopback is
/// never proxied and the token goes only to the hub.
async fn get(url: &Url, headers: HeaderMap) -> anyhow::Result<Response> {
    let mut url = url.clone();
    for _ in 0..MAX_REDIRECTS {
        let origin = url.origin().ascii_serialization();
        let mut request = crate::http::client(&url)?.get(url.clone()).headers(headers.clone());
        if let Some(token) = hub::token_for(&url) {
            request = request.bearer_auth(token);
        }
        let response = match timeout(IDLE_TIMEOUT, request.send()).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => bail!("cannot reach {origin}: {}", root_cause(&error)),
            Err(_) => bail!("{origin} does not answer"),
        };
        match header_text(&response, header::LOCATION).and_then(|next| url.join(next).ok()) {
            Some(next) if response.status().is_redirection() => url = next,
            _ => return Ok(response),
        }
    }
    bail!("it is redirected over {MAX_REDIRECTS} times")
}

fn header_text(response: &Response, name: header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn ensure_success(response: &Response) -> anyhow::Result<()> {
    let (origin, status) = (response.url().origin().ascii_serialization(), response.status());
    ensure!(!matches!(status.as_u16(), 401 | 403 | 404 | 410 | 451), Refused { origin, status });
    ensure!(status.is_success(), "{origin} answered {status}");
    Ok(())
}

async fn next_chunk(response: &mut Response) -> anyhow::Result<Option<impl AsRef<[u8]> + use<>>> {
    let chunk = timeout(IDLE_TIMEOUT, response.chunk()).await;
    chunk.context("the server has gone silent")?.map_err(|error| anyhow!(root_cause(&error)))
}

/// Fetches a small text, such as a checksum or a list of files, and the address of any next page.
pub async fn page(url: &Url) -> anyhow::Result<(String, Option<Url>)> {
    let (mut response, mut body) = (get(url, HeaderMap::new()).await?, Vec::new());
    ensure_success(&response)?;
    while let Some(chunk) = next_chunk(&mut response).await? {
        body.extend(chunk.as_ref());
        let fits = body.len() as u64 <= LARGEST_DOCUMENT;
        ensure!(fits, "the answer is over {}", plain::size(LARGEST_DOCUMENT));
    }
    Ok((String::from_utf8_lossy(&body).into(), next_page(&response)))
}

fn next_page(response: &Response) -> Option<Url> {
    let headers = response.headers().get_all(header::LINK);
    let links = headers.iter().filter_map(|value| value.to_str().ok());
    let mut links =
        links.flat_map(|links| links.split('<')).filter_map(|link| link.split_once('>'));
    let (next, _) = links.find(|(_, about)| plain::words(about).any(|word| word == "next"))?;
    response.url().join(next).ok()
}

/// Checks that the server would give the file at `url`, and fetches none of it.
pub async fn ensure_served(url: &Url) -> anyhow::Result<()> {
    let first_byte = HeaderMap::from_iter([(header::RANGE, "bytes=0-0".parse()?)]);
    ensure_success(&get(url, first_byte).await?)
}

/// The file in `folder` that the download of `url` goes to.
fn place_of(url: &Url, folder: &Path) -> PathBuf {
    folder.join(format!("{}.part", &blake3::hash(url.as_str().as_bytes()).to_hex()[..16]))
}

/// Downloads `url` into `folder`, or resumes an earlier try, and returns the file's path. A
/// `.version` file beside it says which version of `url` it holds.
pub async fn fetch(
    url: &Url,
    folder: &Path,
    name: &str,
    progress: &ProgressHandle,
) -> anyhow::Result<PathBuf> {
    create_private_folder(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let path = place_of(url, folder);
    let file = fs::File::options().create(true).append(true).open(&path);
    let mut file = file.with_context(|| format!("cannot write {}", path.display()))?;
    let is_busy = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    ensure!(!is_busy, "another stepglass is downloading {name}.");
    let activity = t!("setup-downloading", name);
    let report = |done, total| progress.set(&activity, done, total);
    let (mut failures, mut furthest) = (0, file.metadata()?.len());
    while let Err(error) = resume(url, &path, &mut file, report).await {
        let length = file.metadata()?.len();
        if error.is::<Refused>() {
            (length == 0).then(|| remove(&path));
            return Err(error.context(format!("cannot download {name}")));
        }
        failures = if length > furthest { 1 } else { failures + 1 };
        furthest = furthest.max(length);
        if failures >= MAX_FAILURES {
            bail!("Cannot download {name}: {error:#}. Try again, and it goes on from there.");
        }
        tokio::time::sleep(Duration::from_millis(250) * failures).await;
    }
    Ok(path)
}

/// Removes the files of the download at `path`.
pub fn remove(path: &Path) {
    let _ = fs::remove_file(path);
    let _ = fs::remove_file(path.with_extension("version"));
}

/// Appends the rest of `url` to `file`. `report` gets the bytes so far, and the total or else 0.
async fn resume(
    url: &Url,
    path: &Path,
    file: &mut fs::File,
    report: impl Fn(u64, u64),
) -> anyhow::Result<()> {
    let version_file = path.with_extension("version");
    let (mut done, mut headers) = (file.metadata()?.len(), HeaderMap::new());
    if done > 0 {
        headers.insert(header::RANGE, format!("bytes={done}-").parse()?);
        let version = fs::read_to_string(&version_file).ok().filter(|version| !version.is_empty());
        headers.extend(version.and_then(|version| Some((header::IF_RANGE, version.parse().ok()?))));
    }
    let mut response = get(url, headers).await?;
    let range = header_text(&response, header::CONTENT_RANGE).unwrap_or("");
    match response.status() {
        StatusCode::RANGE_NOT_SATISFIABLE if range == format!("bytes */{done}") => return Ok(()),
        StatusCode::PARTIAL_CONTENT if range.starts_with(&format!("bytes {done}-")) => {}
        StatusCode::RANGE_NOT_SATISFIABLE | StatusCode::PARTIAL_CONTENT => {
            file.set_len(0)?;
            bail!("the server sent another part than was asked for");
        }
        _ => {
            ensure_success(&response)?;
            file.set_len(0)?;
            done = 0;
            let tag = header_text(&response, header::ETAG).filter(|tag| tag.starts_with('"'));
            let version = tag.or(header_text(&response, header::LAST_MODIFIED));
            fs::write(&version_file, version.unwrap_or(""))?;
        }
    }
    let stated = range.rsplit_once('/').and_then(|(_, total)| total.parse().ok());
    let total = stated.or(response.content_length()).unwrap_or(0);
    while let Some(chunk) = next_chunk(&mut response).await? {
        file.write_all(chunk.as_ref())
            .with_context(|| format!("cannot write {}", path.display()))?;
        done += chunk.as_ref().len() as u64;
        report(done, total);
    }
    ensure!(done >= total, "the server stopped early");
    Ok(())
}
