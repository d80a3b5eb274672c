//! A fuzzer's ways in: see `crate::fuzz`.
#![allow(clippy::unwrap_used)]

use std::sync::LazyLock;

use super::reader;
use super::rewrite::definitions;
use super::{Intent, LiveReply, Protocol};
use crate::bus::{Event, Finish, Reply, ToolCall};
use crate::conversation::Conversation;
use crate::model::StreamChunk;
use crate::tools::{Call, ToolSet};
use crate::workspace::Workspace;

const PROTOCOLS: [Protocol; 3] = [Protocol::Native, Protocol::Text, Protocol::Schema];

/// As a reply's text, as a call's arguments, and as a file's content.
pub fn reply(bytes: &[u8]) {
    static EMPTY: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    static WORKSPACE: LazyLock<Workspace> =
        LazyLock::new(|| Workspace::open(EMPTY.path()).unwrap());
    let text = String::from_utf8_lossy(bytes).into_owned();
    let finish = [Finish::Complete, Finish::Length][bytes.len() % 2];
    let (protocol, awaited) =
        (PROTOCOLS[bytes.len() % 3], bytes.len().is_multiple_of(5).then_some("a.py"));

    let call =
        ToolCall { name: "edit_file".into(), arguments: text.clone(), ..ToolCall::default() };
    for calls in [Vec::new(), vec![call]] {
        let reply = Reply { text: text.clone(), calls, finish, ..Reply::default() };
        let intents = reader::read(&reply, protocol, ToolSet::built_in(), 1, awaited).intents;
        assert!(!intents.is_empty(), "a reply led to nothing");
        for intent in intents {
            // The log holds a call in this form, and a resumed session reads it from there.
            if let Intent::Call(_, Call { name, args, .. }) = intent {
                assert_eq!(ToolSet::built_in().call(&name, &args).map(|call| call.args), Ok(args));
            }
        }
    }

    let mut live = LiveReply::new(protocol, awaited, &WORKSPACE, ToolSet::built_in(), &drop);
    for piece in text.split_inclusive(|character| u32::from(character) % 4 == 0) {
        live.take(StreamChunk::Text(piece));
    }

    let (old, part) = text.split_at(text.floor_char_boundary(text.len() * 2 / 3));
    let merged = definitions::merged(old, part, "");
    definitions::lost(old, merged.as_deref().unwrap_or(part), "");
}

/// All that going on with a session does with its events.
pub fn resume(events: &[Event]) {
    let mut conversation = Conversation::default();
    events.iter().for_each(|event| conversation.apply(event));
    PROTOCOLS
        .into_iter()
        .for_each(|protocol| _ = protocol.request(&conversation, ToolSet::built_in(), None));
    crate::session::LooseEnds::of(events).review();
    crate::session::requests::latest(events);
}
