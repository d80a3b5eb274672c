//! Builds a reply from the pieces of a stream, and passes each piece on as it comes.

use serde_json::Value;

use super::Fault;
use super::arguments::Nesting;
use super::remedy::mentions;
use crate::bus::{Finish, Reply, ToolCall};
use crate::plain;

pub const CALL_LIMIT: usize = 256;
/// The most bytes of text, thinking and arguments together.
const OUTPUT_LIMIT: usize = 8 << 20;
const KEPT_LIMIT: usize = 32 << 20;
const TOKEN_LIMIT: usize = 16_384;

// Each of these lists the words by which a reason for ending is known, for `mentions`.
const BAD_CALL: &str =
    "malformed|function_call_filter|unexpected_tool_call|invalid_tool|tool_call_error";
const AT_LIMIT: &str = "length|max_tokens|max_output_tokens|context_window";
const FILTERED: &str =
    "filter|safety|recitation|block|prohibited|spii|sensitive|guardrail|refus|language|moderat";
const FAILED: &str = "error|abort|fail|insufficient|timeout|timed_out|cancel|interrupt|unavailable|\
    exceeded|overload|too_many|repetition|missing|other";

/// One piece of a streamed reply.
#[derive(Clone, Copy, Debug)]
pub enum StreamChunk<'a> {
    Text(&'a str),
    /// More reasoning. It is empty where the server only says that the model has begun to reason.
    Thinking(&'a str),
    /// More of the arguments of the reply's call number `index`.
    Call {
        index: usize,
        name: &'a str,
        arguments: &'a str,
    },
}

/// A callback for each chunk. It may end the reply there, by returning how it ends.
pub type Watch<'a> = &'a mut dyn FnMut(StreamChunk) -> Option<Finish>;

/// Collects the chunks of a stream into a [`Reply`].
pub(super) struct ReplyBuilder<'a> {
    pub reply: &'a mut Reply,
    /// For each call, the server's own index where it gave one, and how far its arguments are.
    calls: Vec<(Option<u64>, Nesting)>,
    /// Whether a block of reasoning is open.
    pub is_thinking: bool,
    has_thought: bool,
    /// Whether the latest frame was one that only comes last, so that the stream may close after it.
    pub may_close: bool,
    /// Whether the next piece of reasoning begins a paragraph.
    pub is_at_break: bool,
    /// Whether the server has sent all that it will, even if it has not hung up.
    pub ended: bool,
    /// How the reply ends, if the callback has stopped it.
    cut: Option<Finish>,
    output: usize,
    pub kept: Kept,
    watch: Watch<'a>,
}

impl<'a> ReplyBuilder<'a> {
    pub fn new(reply: &'a mut Reply, watch: Watch<'a>) -> Self {
        Self {
            reply,
            calls: Vec::new(),
            is_thinking: false,
            has_thought: false,
            may_close: false,
            is_at_break: false,
            ended: false,
            cut: None,
            output: 0,
            kept: Kept(0),
            watch,
        }
    }

    pub fn nesting(&self, call: usize) -> Nesting {
        self.calls[call].1
    }

    /// Whether the server is at work on something that it may not send until that is whole: its
    /// reasoning, or an argument of a call.
    pub fn may_hold_back(&self) -> bool {
        self.is_thinking
            || self
                .calls
                .last()
                .is_some_and(|(_, nesting)| !nesting.is_closed && !nesting.is_in_string)
    }

    /// Takes the server's `reason` for ending the reply, which is empty while that goes on.
    pub fn finish(&mut self, reason: &str) -> Result<(), Fault> {
        let says = |words| mentions(&reason.to_lowercase(), words);
        self.reply.finish = match reason {
            "" | "null" | "none" => return Ok(()),
            _ if says(BAD_CALL) => return Err(Fault::BadCall(plain::one_line(reason, 200))),
            _ if says(AT_LIMIT) => Finish::Length,
            _ if says(FILTERED) => {
                self.reply.filter_reason = plain::one_line(reason, 200);
                Finish::Filtered
            }
            _ if says(FAILED) => return Err(Fault::given_up(reason)),
            // Some gateways add a frame that says "stop" after the real reason.
            _ if self.reply.finish != Finish::Broken => return Ok(()),
            _ => Finish::Complete,
        };
        Ok(())
    }

    /// Takes the reply as whole, unless the server has given a reason for its end.
    pub fn complete(&mut self) {
        if self.reply.finish == Finish::Broken {
            self.reply.finish = Finish::Complete;
        }
    }

    /// Notes that the model has reasoned, whether or not any of that is shown.
    pub fn note_thinking(&mut self) {
        self.has_thought = true;
    }

    /// Keeps any probabilities in `frame`, for as many tokens as anybody would read.
    pub fn note_tokens(&mut self, frame: &Value) {
        let room = TOKEN_LIMIT.saturating_sub(self.reply.tokens.len());
        for token in super::sampling::tokens_in(frame).take(room) {
            self.kept.0 += token.text.len()
                + token.alternatives.iter().map(|(text, _)| text.len()).sum::<usize>();
            self.reply.tokens.push(token);
        }
    }

    /// Opens a block of reasoning.
    pub fn begin_thinking(&mut self) {
        self.note_thinking();
        self.is_thinking = true;
        self.is_at_break = true;
        (self.watch)(StreamChunk::Thinking(""));
    }

    /// The bytes of text, thinking and arguments so far.
    pub fn output(&self) -> usize {
        self.output
    }

    /// Enforces the limits after a frame, and ends the reply if the callback said so.
    pub fn check(&mut self) -> Result<(), Fault> {
        if let Some(finish) = self.cut {
            self.reply.finish = finish;
            self.ended = true;
        }
        if self.output > OUTPUT_LIMIT {
            Err(Fault::TooLong(plain::size(OUTPUT_LIMIT as u64)))
        } else if self.kept.0 > KEPT_LIMIT {
            Err(Fault::TooLong(format!("{} besides its text", plain::size(KEPT_LIMIT as u64))))
        } else {
            Ok(())
        }
    }

    pub fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.text.push_str(text);
            self.output += text.len();
            self.cut = self.cut.or((self.watch)(StreamChunk::Text(text)));
        }
    }

    pub fn thinking(&mut self, text: &str) {
        if !text.is_empty() {
            if std::mem::take(&mut self.is_at_break) && !self.reply.thinking.is_empty() {
                self.thinking("\n\n");
            }
            self.reply.thinking.push_str(text);
            self.output += text.len();
            self.cut = self.cut.or((self.watch)(StreamChunk::Thinking(text)));
        }
    }

    /// The call that a fragment belongs to: the one with its id or its index, else the last.
    /// Some servers give every call index 0, so a named fragment with a new id starts a call.
    pub fn call_for(&mut self, index: Option<u64>, id: &str, name: &str) -> Result<usize, Fault> {
        let calls = &mut self.reply.calls;
        let is_own =
            |(call, (known, _)): (&ToolCall, &(Option<u64>, _))| call.id == id && *known == index;
        let known = match index {
            Some(_)
                if !id.is_empty()
                    && let Some(own) = calls.iter().zip(&self.calls).rposition(is_own) =>
            {
                Some(own)
            }
            Some(_) => self.calls.iter().rposition(|(known, _)| *known == index),
            None if !id.is_empty() => calls.iter().rposition(|call| call.id == id),
            None => calls.len().checked_sub(1).filter(|_| name.is_empty()),
        };
        let another =
            |call: &ToolCall| ![name, id, &call.name, &call.id].contains(&"") && call.id != id;
        let Some(position) = known.filter(|&position| !another(&calls[position])) else {
            return self.start_call(index, id, name);
        };
        let call = &mut calls[position];
        for (field, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                self.kept.0 += given.len();
                field.push_str(given);
            }
        }
        Ok(position)
    }

    pub fn start_call(&mut self, index: Option<u64>, id: &str, name: &str) -> Result<usize, Fault> {
        if self.calls.len() == CALL_LIMIT {
            return Err(Fault::TooLong(format!("{CALL_LIMIT} tool calls")));
        }
        self.calls.push((index, Nesting::default()));
        self.kept.0 += id.len() + name.len();
        let (id, name, arguments) = (id.into(), name.into(), String::new());
        self.reply.calls.push(ToolCall { id, name, arguments });
        Ok(self.calls.len() - 1)
    }

    /// Adds to an `opaque` that is a list.
    pub fn keep(&mut self, item: &Value) {
        match &mut self.reply.opaque {
            _ if !item.is_object() => {}
            Value::Array(items) => items.push(self.kept.copy(item)),
            slot => *slot = Value::Array(vec![self.kept.copy(item)]),
        }
    }

    /// Adds a fragment of JSON text to the call at `index`.
    pub fn arguments(&mut self, index: usize, arguments: &str) {
        let call = &mut self.reply.calls[index];
        call.arguments.push_str(arguments);
        self.calls[index].1.read(arguments);
        self.output += arguments.len();
        let name = call.name.as_str();
        self.cut = self.cut.or((self.watch)(StreamChunk::Call { index, name, arguments }));
    }
}

/// However a reply ends, also by being cancelled, it says whether its reasoning was hidden.
impl Drop for ReplyBuilder<'_> {
    fn drop(&mut self) {
        let reply = &mut *self.reply;
        // A server may count reasoning that is in the text, between tags.
        let is_in_text = reply.text.contains("</think>");
        let has_thought = self.has_thought || reply.usage.reasoning > 0 && !is_in_text;
        reply.thinking_hidden = has_thought && reply.thinking.trim().is_empty();
    }
}

/// About how much memory a reply holds besides its output: ids, names, and all of `opaque`.
pub(super) struct Kept(usize);

impl Kept {
    pub fn copy(&mut self, value: &Value) -> Value {
        self.0 += weight(value);
        value.clone()
    }

    /// Adds `more` to the string in `slot`, in place.
    pub fn append(&mut self, slot: &mut Value, more: &str) {
        self.0 += more.len();
        match slot {
            Value::String(text) => text.push_str(more),
            _ => *slot = more.into(),
        }
    }
}

fn weight(value: &Value) -> usize {
    let inside = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(key, value)| key.len() + weight(value)).sum(),
        _ => 0,
    };
    size_of::<Value>() + inside
}
