//! Gets one web address, and makes text of what comes. It follows no redirect: each is judged anew.

mod markdown;
mod zone;

use std::sync::Arc;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use reqwest::{Response, StatusCode, Url};

pub use zone::Zone;

use crate::config::KnownSecrets;
use crate::{http, plain};
use zone::Resolver;

const LONGEST_ADDRESS: usize = 8000;
/// The most bytes that are read of a page.
pub const MOST_BYTES: usize = 5 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(30);
const WANTED: &str = "text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5";

/// What has come of a request.
pub enum Answer {
    Page(Page),
    /// The server, which is in this zone, names another address.
    Redirect(Url, Zone),
    /// Nothing was sent, as the host's name leads into this zone.
    Beyond(Zone),
}

pub struct Page {
    pub status: StatusCode,
    pub text: String,
    /// Whether it was longer than [`MOST_BYTES`].
    pub is_cut: bool,
}

/// Reads an address that a model or the user has given. One with no scheme is for https.
pub fn address(given: &str) -> Result<Url, String> {
    let given = given.trim();
    let first = given.split('/').next().unwrap_or(given);
    let is_bare = first.contains('.') && !first.starts_with('.') && !first.contains([':', '@']);
    match http::parse_url(&if is_bare { format!("https://{given}") } else { given.into() }) {
        Some(url) if url.as_str().len() > LONGEST_ADDRESS => {
            Err(format!("The address is over {LONGEST_ADDRESS} bytes long."))
        }
        Some(url) => Ok(url),
        None => Err(format!("`{}` is no http or https address.", plain::one_line(given, 200))),
    }
}

/// The host of `url` as a rule names it: with its port, unless that is the usual one.
pub fn host(url: &Url) -> String {
    let name = url.host_str().unwrap_or("").trim_end_matches('.');
    url.port().map_or(name.into(), |port| format!("{name}:{port}"))
}

/// Whether the `rule` is for `host`. One with no port is for every port.
pub fn covers(rule: &str, host: &str) -> bool {
    let name =
        host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map(|(name, _)| name);
    let rule = rule
        .strip_suffix(":80")
        .or(rule.strip_suffix(":443"))
        .filter(|_| name.is_none())
        .unwrap_or(rule);
    [Some(host), name].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(rule))
}

/// Gets `url`, unless its host turns out to lie beyond the zone that is `permitted`. An error is for the model.
pub async fn get(url: &Url, permitted: Zone) -> Result<Answer, String> {
    let late =
        |_| format!("{} did not answer in full within {} s.", host(url), TIME_LIMIT.as_secs());
    tokio::time::timeout(TIME_LIMIT, request(url, permitted)).await.map_err(late)?
}

async fn request(url: &Url, permitted: Zone) -> Result<Answer, String> {
    let failed = |error: anyhow::Error| {
        format!("Could not get {url}: {}", plain::one_line(&error.root_cause().to_string(), 300))
    };
    let resolver = Arc::new(Resolver::new(url, permitted));
    if resolver.zone() > permitted {
        return Ok(Answer::Beyond(resolver.zone()));
    }
    let builder = http::builder(url).map_err(failed)?.dns_resolver(Arc::clone(&resolver));
    let client = builder.build().map_err(|error| failed(error.into()))?;
    let response = match client.get(url.clone()).header(ACCEPT, WANTED).send().await {
        Err(_) if resolver.zone() > permitted => return Ok(Answer::Beyond(resolver.zone())),
        sent => sent.map_err(|error| failed(error.into()))?,
    };
    let header = |name| {
        response
            .headers()
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    let (status, kind) =
        (response.status(), header(CONTENT_TYPE).unwrap_or_default().to_lowercase());
    if let Some(location) = header(LOCATION).filter(|_| status.is_redirection()) {
        let next = url.join(&location).map_or(location, String::from);
        let next = address(&next)
            .map_err(|why| format!("{url} redirects, and that was not followed. {why}"))?;
        return Ok(Answer::Redirect(next, resolver.outermost()));
    }
    let media = kind.split(';').next().unwrap_or("").trim().to_owned();
    let not_text = || {
        format!(
            "{url} is not text, but {}. Only a command can download it.",
            plain::one_line(if media.is_empty() { "binary" } else { &media }, 80)
        )
    };
    if ["image/", "audio/", "video/", "font/", "application/pdf", "application/zip"]
        .iter()
        .any(|start| media.starts_with(start))
        && !media.ends_with("xml")
    {
        return Err(not_text());
    }
    let (bytes, is_cut) = body(response).await.map_err(|error| failed(error.into()))?;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_lowercase();
    let is_html = media.contains("html")
        || media.is_empty() && ["<!doctype html", "<html"].iter().any(|tag| start.contains(tag));
    let encoding =
        declared(&kind).or_else(|| declared(&start).filter(|_| is_html)).unwrap_or(UTF_8);
    // Markdown would put escapes into a secret, and a part might end in the middle of one.
    let text = KnownSecrets::all().masked(&encoding.decode(&bytes).0).into_owned();
    if text.contains('\0') {
        return Err(not_text());
    }
    let text = if is_html { markdown::of(text, url.clone()).await? } else { text };
    Ok(Answer::Page(Page { status, text, is_cut }))
}

/// Reads up to [`MOST_BYTES`], and says whether there were more.
async fn body(mut response: Response) -> reqwest::Result<(Vec<u8>, bool)> {
    let mut bytes = Vec::new();
    while bytes.len() <= MOST_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend(chunk);
    }
    let is_cut = bytes.len() > MOST_BYTES;
    bytes.truncate(MOST_BYTES);
    Ok((bytes, is_cut))
}

/// The encoding that a header or a `<meta>` tag in `text` names.
fn declared(text: &str) -> Option<&'static Encoding> {
    let label = text.split_once("charset=")?.1.trim_start_matches(['"', '\'']);
    Encoding::for_label(label.split(['"', '\'', ';', '>', '/', ' ']).next()?.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_for_the_host_that_is_really_contacted() {
        let is_covered = |rule, given| covers(rule, &host(&address(given).unwrap()));
        for (rule, given) in [
            ("a.test", "A.test/x"),
            ("a.test", "http://a.test.:8080"),
            ("[::1]", "http://[::1]:3"),
            ("a.test:81", "http://a.test:81"),
            ("a.test:443", "a.test"),
        ] {
            assert!(is_covered(rule, given), "{given}");
        }
        for given in [
            "http://a.test@b.test",
            "http://a.test.b.test",
            "http://b.test/a.test",
            "http://sub.a.test",
        ] {
            assert!(!is_covered("a.test", given), "{given}");
        }
        assert!(!is_covered("a.test:81", "http://a.test:82"));
        assert!(
            ["file:///etc/passwd", "ftp://a.test", "./a.html", ""]
                .iter()
                .all(|given| address(given).is_err())
        );
    }
}
