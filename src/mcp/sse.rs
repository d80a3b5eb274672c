//! The HTTP transport of MCP 2024-11-05, which rmcp no longer has: messages come in one stream of events, and go
//! to the address that its first event names. It is made to look like a program's output and input.

use futures_util::{FutureExt, StreamExt};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use reqwest::{Client, StatusCode, Url};
use sse_stream::SseStream;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, ReadHalf, WriteHalf};

use super::connect::Refusal;

/// The most bytes of a stream. It is then opened anew, which keeps one endless event from filling the memory.
const STREAM_LIMIT: usize = 256 << 20;

pub(super) async fn open(
    client: Client,
    url: Url,
    headers: HeaderMap,
) -> Result<(ReadHalf<DuplexStream>, WriteHalf<DuplexStream>), Refusal> {
    let request =
        client.get(url.clone()).headers(headers.clone()).header(ACCEPT, "text/event-stream");
    let response = request
        .send()
        .await
        .map_err(|error| Refusal::Unreached(format!("{:#}", anyhow::Error::from(error))))?;
    match response.status() {
        StatusCode::UNAUTHORIZED => return Err(Refusal::Unauthorized),
        status if !status.is_success() => return Err(Refusal::Answered(status.to_string())),
        _ => {}
    }
    let mut received = 0;
    let body = response.bytes_stream().take_while(move |chunk| {
        received += chunk.as_ref().map_or(0, |bytes| bytes.len());
        std::future::ready(received <= STREAM_LIMIT)
    });
    let mut events = Box::pin(SseStream::from_bytes_stream(body));
    let first = events
        .next()
        .await
        .and_then(Result::ok)
        .filter(|it| it.event.as_deref() == Some("endpoint"));
    let endpoint = first.and_then(|event| url.join(event.data?.trim()).ok());
    let endpoint =
        endpoint.ok_or_else(|| Refusal::Answered("its stream names no endpoint".into()))?;
    if endpoint.origin() != url.origin() {
        return Err(Refusal::Unreached("it asks for its messages at another host".into()));
    }
    let (ours, theirs) = tokio::io::duplex(64 << 10);
    let (outgoing, mut incoming) = tokio::io::split(theirs);
    let receive = async move {
        while let Some(Ok(event)) = events.next().await {
            let message = event.data.filter(|_| event.event.is_none_or(|name| name == "message"));
            let line = message.map_or(String::new(), |json| json.replace(['\r', '\n'], " ") + "\n");
            if incoming.write_all(line.as_bytes()).await.is_err() {
                return;
            }
        }
    };
    let send = async move {
        let mut lines = BufReader::new(outgoing).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let request = client
                .post(endpoint.clone())
                .headers(headers.clone())
                .header(CONTENT_TYPE, "application/json");
            if request.body(line).send().await.and_then(|it| it.error_for_status()).is_err() {
                return;
            }
        }
    };
    // Once either side ends, the connection reads as closed.
    tokio::spawn(futures_util::future::select(Box::pin(receive), Box::pin(send)).map(drop));
    Ok(tokio::io::split(ours))
}
