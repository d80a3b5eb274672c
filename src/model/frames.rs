//! Cuts a response body into frames. Bytes become text only once a line is whole, so a chunk may
//! end anywhere.

use std::io;

use futures_util::{StreamExt, TryStreamExt};
use serde_json::Value;
use tokio::io::AsyncRead;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

use super::Fault;
use crate::plain;

const FRAME_LIMIT: usize = 16 << 20;
/// Bounds what a reply holds besides its text: signatures, ids, the framing itself.
const STREAM_LIMIT: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    JsonLines,
    ServerSentEvents,
}

pub(super) struct Frames {
    framing: Framing,
    lines: FramedRead<Box<dyn AsyncRead + Unpin>, LinesCodec>,
    /// The start of whatever was no part of an event, which is how some servers send an error.
    pub stray: String,
    read: usize,
}

impl Frames {
    pub fn new(body: impl AsyncRead + Unpin + 'static, framing: Framing) -> Self {
        let body: Box<dyn AsyncRead + Unpin> = Box::new(body);
        let lines = FramedRead::new(body, LinesCodec::new_with_max_length(FRAME_LIMIT));
        Self { framing, lines, stray: String::new(), read: 0 }
    }

    pub fn of(response: reqwest::Response, framing: Framing) -> Self {
        Self::new(StreamReader::new(response.bytes_stream().map_err(io::Error::other)), framing)
    }

    pub async fn next(&mut self) -> Result<Option<String>, Fault> {
        let too_long =
            || Fault::TooLong(format!("{} in one chunk", plain::size(FRAME_LIMIT as u64)));
        let mut data = String::new();
        while let Some(line) = self.lines.next().await {
            let line = line.map_err(|error| match error {
                LinesCodecError::MaxLineLengthExceeded => too_long(),
                LinesCodecError::Io(error) => Fault::CutShort(super::error::root_cause(&error)),
            })?;
            self.read += line.len() + 1;
            if self.read > STREAM_LIMIT {
                return Err(Fault::TooLong(format!(
                    "{} on the wire",
                    plain::size(STREAM_LIMIT as u64)
                )));
            } else if line.trim().is_empty() {
                if data.trim().is_empty() {
                    data.clear();
                    continue;
                }
                break;
            } else if self.framing == Framing::JsonLines {
                return Ok(Some(line));
            }
            match line.trim_start_matches('\u{feff}').split_once(':') {
                Some(("data", more)) if data.len() + more.len() > FRAME_LIMIT => {
                    return Err(too_long());
                }
                Some(("data", more)) => data.extend([more, "\n"]),
                Some(("" | "event" | "id" | "retry", _)) => {}
                _ if self.stray.len() < 4096 => self.stray.push_str(&plain::clip(&line, 4096)),
                _ => {}
            }
        }
        Ok(Some(data).filter(|data| !data.trim().is_empty()))
    }
}

/// The JSON in a frame, unless it reports an error.
pub(super) fn parse(frame: &str) -> Result<Value, Fault> {
    match serde_json::from_str(frame.trim_end()) {
        Ok(value) => Fault::within(&value, None).map_or(Ok(value), Err),
        Err(error) if error.is_eof() => Err(Fault::CutShort("its last chunk is incomplete".into())),
        Err(_) => Err(Fault::Garbled(frame.into())),
    }
}
