//! Builds a reply from the pieces of a stream, and passes each piece on as it comes.

use serde_json::Value;

use super::Fault;
use crate::bus::{Finish, Reply, ToolCall};
use crate::plain;

pub const CALL_LIMIT: usize = 256;
/// The most bytes of text, thinking and arguments together.
const OUTPUT_LIMIT: usize = 8 << 20;
const KEPT_LIMIT: usize = 32 << 20;

/// One piece of a streamed reply.
#[derive(Clone, Copy, Debug)]
pub enum StreamChunk<'a> {
    Text(&'a str),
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
    /// The server's own index for each call, where it gave one.
    indexes: Vec<Option<u64>>,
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
        let (indexes, kept) = (Vec::new(), Kept(0));
        Self { reply, indexes, ended: false, cut: None, output: 0, kept, watch }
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
            self.reply.thinking.push_str(text);
            self.output += text.len();
            self.cut = self.cut.or((self.watch)(StreamChunk::Thinking(text)));
        }
    }

    /// The call that a fragment belongs to: the one with its index, else with its id, else the
    /// last. Some servers give every call index 0, so a named fragment with a new id starts a call.
    pub fn call_for(&mut self, index: Option<u64>, id: &str, name: &str) -> Result<usize, Fault> {
        let calls = &mut self.reply.calls;
        let known = match index {
            Some(_) => self.indexes.iter().rposition(|known| *known == index),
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
        if self.indexes.len() == CALL_LIMIT {
            return Err(Fault::TooLong(format!("{CALL_LIMIT} tool calls")));
        }
        self.indexes.push(index);
        self.kept.0 += id.len() + name.len();
        let (id, name, arguments) = (id.into(), name.into(), String::new());
        self.reply.calls.push(ToolCall { id, name, arguments });
        Ok(self.indexes.len() - 1)
    }

    /// Adds to an `opaque` that is a list.
    pub fn keep(&mut self, item: &Value) {
        match &mut self.reply.opaque {
            _ if !item.is_object() => {}
            Value::Array(items) => items.push(self.kept.copy(item)),
            slot => *slot = Value::Array(vec![self.kept.copy(item)]),
        }
    }

    /// Adds a fragment of JSON text, or a whole object.
    pub fn arguments(&mut self, index: usize, arguments: &Value) {
        let call = &mut self.reply.calls[index];
        let start = call.arguments.len();
        match arguments {
            Value::Null => {}
            Value::String(fragment) => call.arguments.push_str(fragment),
            whole => call.arguments.push_str(&whole.to_string()),
        }
        let (name, arguments) = (call.name.as_str(), &call.arguments[start..]);
        self.output += arguments.len();
        self.cut = self.cut.or((self.watch)(StreamChunk::Call { index, name, arguments }));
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
