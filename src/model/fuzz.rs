//! A fuzzer's way in to the reading of streams. It needs no network.

use std::io::{self, Cursor};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use tokio_util::io::StreamReader;

use super::frames::Frames;
use super::stream::{Silence, Timing, receive};
use super::{Assembly, Fault, Piece, api};
use crate::bus::Reply;
use crate::config::Provider;

/// Reads `bytes` as the body of a reply from each provider, and panics if the result depends on
/// how they are cut into chunks.
pub fn fuzz_stream(bytes: &[u8]) {
    for &provider in Provider::value_variants() {
        let whole = read(provider, bytes, bytes.len().max(1));
        assert_eq!(whole, read(provider, bytes, 1 + bytes.len() % 7), "as {provider}");
    }
}

/// What had come of the reply, and how the reading ended.
type Outcome = (Reply, Result<(), Fault>);

pub(super) fn read(provider: Provider, bytes: &[u8], chunk: usize) -> Outcome {
    read_chunks(provider, Vec::from_iter(bytes.chunks(chunk).map(Vec::from)).into_iter())
}

pub(super) fn read_chunks(
    provider: Provider,
    chunks: impl Iterator<Item = Vec<u8>> + 'static,
) -> Outcome {
    let body =
        StreamReader::new(futures_util::stream::iter(chunks.map(Cursor::new).map(io::Result::Ok)));
    let (api, mut reply, mut ignore) = (api(provider), Reply::default(), |_: Piece| None);
    let endless = Silence { limit: Duration::MAX, setting: "" };
    let timing = Timing { sent: Instant::now(), before_output: endless, after_output: endless };
    let assembly = Assembly::new(&mut reply, &mut ignore);
    let reading = receive(api, Frames::new(body, api.framing()), assembly, timing);
    #[allow(clippy::expect_used, reason = "a fuzzer is told of a failure by a panic")]
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().build().expect("a runtime");
    let outcome = runtime.block_on(reading);
    (Reply { first_token_ms: 0, ..reply }, outcome)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bus::Finish;

    const OLLAMA: &str = r#"{"message":{"thinking":"Hmm.","content":"好。"}}
{"message":{"tool_calls":[{"id":"a","function":{"name":"job","arguments":{"id":1}}}]}}
{"done":true,"done_reason":"stop","prompt_eval_count":8,"eval_count":2}
"#;
    const OPENAI: &str = r#"data: {"choices":[{"delta":{"reasoning_content":"Hmm.","content":"好。"}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"job"}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"{\"id\":1}"}}]}}]}

data: {"choices":[{"finish_reason":"tool_calls"}],"usage":{"prompt_tokens":8,"completion_tokens":2}}

data: [DONE]
"#;
    const RESPONSES: &str = r#"data: {"type":"response.reasoning_summary_text.delta","delta":"Hmm."}

data: {"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"x"}}

data: {"type":"response.output_text.delta","output_index":1,"delta":"好。"}

data: {"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","call_id":"a","name":"job"}}

data: {"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"id\":1}"}

data: {"type":"response.completed","response":{"usage":{"input_tokens":8,"output_tokens":2}}}
"#;
    const ANTHROPIC: &str = r#"event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":8}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}

data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hmm."}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":"好。"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"job"}}

data: {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"id\":1}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":2}}

data: {"type":"message_stop"}
"#;

    #[test]
    fn a_stream_of_each_api_reads_the_same_whole_and_in_chunks() {
        for (provider, sample) in [
            (Provider::Ollama, OLLAMA),
            (Provider::Openai, OPENAI),
            (Provider::OpenaiResponses, RESPONSES),
            (Provider::Anthropic, ANTHROPIC),
        ] {
            let (reply, outcome) = read(provider, sample.as_bytes(), 1);
            assert_eq!((outcome, reply.finish), (Ok(()), Finish::Complete));
            assert_eq!((&*reply.thinking, reply.usage.total()), ("Hmm.", 10));
            assert_eq!(reply.as_sent(), "好。\njob {\"id\":1}");
            (0..=sample.len())
                .rev()
                .step_by(5)
                .for_each(|end| fuzz_stream(&sample.as_bytes()[..end]));
        }
    }
}
