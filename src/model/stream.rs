//! Reads a streamed reply to its end, and gives up on a server that has fallen silent.

use tokio::time::{Instant, timeout};

use super::fault::Silence;
use super::frames::{Frames, parse};
use super::pace::Pace;
use super::{Api, Fault, ReplyBuilder};
use crate::bus::Finish;

pub(super) struct Timing {
    pub sent: Instant,
    pub before_output: Silence,
    pub after_output: Silence,
}

pub(super) async fn receive(
    api: &dyn Api,
    mut frames: Frames,
    mut builder: ReplyBuilder<'_>,
    timing: Timing,
) -> Result<(), Fault> {
    let (mut silence, mut progressed) = (timing.before_output, timing.sent);
    let mut pace = Pace::default();
    while !builder.ended {
        // Pings keep a stream alive while a model thinks unseen, but not for ever.
        let next = match progressed.elapsed() > timing.before_output.limit.max(silence.limit) {
            true => Err(Fault::Silent(timing.before_output)),
            false => timeout(silence.limit, pace.read(frames.next()))
                .await
                .unwrap_or(Err(Fault::Silent(silence))),
        };
        let frame = match next {
            Ok(Some(frame)) if frame.is_empty() => continue,
            Ok(Some(frame)) if frame.trim() != "[DONE]" => frame,
            Err(fault) if builder.reply.finish == Finish::Broken => return Err(fault),
            // Once the reply has its finish, only the token counts can still be missing.
            _ => break,
        };
        let earlier = builder.output();
        api.read(&parse(&frame)?, &mut builder)?;
        builder.check()?;
        if builder.output() > earlier {
            (silence, progressed) = (timing.after_output, Instant::now());
            if earlier == 0 {
                builder.reply.first_token_ms = timing.sent.elapsed().as_millis() as u64;
            }
        }
    }
    match builder.reply.finish {
        Finish::Broken if frames.stray.is_empty() => Err(Fault::closed()),
        Finish::Broken => parse(&frames.stray).and(Err(Fault::Garbled(frames.stray))),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat;
    use std::time::Duration;

    use futures_util::StreamExt;
    use serde_json::{Value, json};

    use super::super::fuzz::{read, read_chunks};
    use super::super::{StreamChunk, api};
    use super::*;
    use crate::bus::Reply;
    use crate::config::Provider::{self, Anthropic, Ollama, Openai, OpenaiResponses};

    const STOP: &str = "data: {\"choices\": [{\"finish_reason\": \"stop\"}]}\n\n";

    fn event(data: Value) -> String {
        format!("data: {data}\n\n")
    }

    fn delta(delta: Value) -> String {
        event(json!({"choices": [{"delta": delta}]}))
    }

    #[track_caller]
    fn assert_endless_ends_at(limit: &str, provider: Provider, chunk: String) {
        let (_, outcome) = read_chunks(provider, repeat(chunk.into_bytes()));
        assert_eq!(outcome, Err(Fault::TooLong(limit.into())));
    }

    #[test]
    fn a_reply_of_many_frames_is_whole() {
        let body = delta(json!({"content": "word "})).repeat(20_000) + STOP;
        let (reply, outcome) = read(Openai, body.as_bytes(), 50);
        assert_eq!((reply.text.len(), outcome), (100_000, Ok(())));
    }

    #[test]
    fn a_huge_frame_may_come_in_small_chunks() {
        let body = event(json!({"padding": "x".repeat(10 << 20)})) + STOP;
        assert_eq!(read(Openai, body.as_bytes(), 100).1, Ok(()));
    }

    #[test]
    fn an_endless_frame_is_refused() {
        assert_endless_ends_at("16.0 MiB in one chunk", Ollama, "x".repeat(1000));
        assert_endless_ends_at("16.0 MiB in one chunk", Openai, format!("data: {:1000}\n", 1));
    }

    #[test]
    fn an_endless_reply_is_refused() {
        let long = "x".repeat(10_000);
        assert_endless_ends_at("8.0 MiB", Openai, delta(json!({ "content": long })));
        let call = delta(json!({"tool_calls": [{"function": {"name": "job"}}]}));
        assert_endless_ends_at("256 tool calls", Openai, call);
    }

    #[test]
    fn endless_framing_is_refused() {
        assert_endless_ends_at("128.0 MiB on the wire", Openai, format!(":{:10000}\n", 1));
        assert_endless_ends_at("2000000 lines on the wire", Ollama, "\n".repeat(1000));
    }

    #[test]
    fn endless_extras_are_refused() {
        let item = json!({"type": "other", "data": vec![0; 1000]});
        for (provider, frame) in [
            (Openai, delta(json!({ "reasoning_details": [item] }))),
            (OpenaiResponses, event(json!({"type": "response.output_item.done", "item": item}))),
            (Anthropic, event(json!({"type": "content_block_start", "content_block": item}))),
        ] {
            assert_endless_ends_at("32.0 MiB besides its text", provider, frame);
        }
    }

    #[test]
    fn json_that_is_too_deep_or_too_wide_is_refused() {
        assert_endless_ends_at("100 levels of JSON", Ollama, "[".repeat(101) + "\n");
        let wide = format!("[{}0]\n", "0,".repeat(500_000));
        assert_endless_ends_at("500000 JSON values in one chunk", Ollama, wide);
        let quoted = delta(json!({"content": "\\\"[".repeat(200)})) + STOP;
        assert_eq!(read(Openai, quoted.as_bytes(), 9).1, Ok(()));
    }

    #[test]
    fn an_index_only_tells_calls_apart() {
        let call = json!({"index": u64::MAX, "function": {"name": "job"}});
        let body = delta(json!({ "tool_calls": [call] })) + STOP;
        let (reply, outcome) = read(Openai, body.as_bytes(), 9);
        assert_eq!((reply.calls.len(), outcome), (1, Ok(())));
    }

    #[tokio::test(start_paused = true)]
    async fn comments_keep_a_stream_alive_but_not_for_ever() {
        let silence = |ms, setting| Silence { limit: Duration::from_millis(ms), setting };
        let (before_output, after_output) = (silence(1500, "before"), silence(500, "after"));
        let chunks =
            [delta(json!({"content": "Well,"}))].into_iter().chain(repeat(": wait\n\n".into()));
        let paced = futures_util::stream::iter(chunks).then(|chunk| async {
            tokio::time::sleep(Duration::from_millis(10)).await;
            std::io::Result::Ok(std::io::Cursor::new(chunk))
        });
        let api = api(Openai);
        let frames = Frames::new(tokio_util::io::StreamReader::new(Box::pin(paced)), api.framing());
        let (mut reply, mut ignore) = (Reply::default(), |_: StreamChunk| None);
        let timing = Timing { sent: Instant::now(), before_output, after_output };
        let outcome =
            receive(api, frames, ReplyBuilder::new(&mut reply, &mut ignore), timing).await;
        assert_eq!(outcome, Err(Fault::Silent(before_output)));
    }
}
