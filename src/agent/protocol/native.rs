//! The server's own tool calls.

use super::{SYSTEM, Step};
use crate::model::{Message, Request, ToolSpec};
use crate::tools::{self, Entry};

pub fn opening() -> Request {
    let spec = |tool: &Entry| ToolSpec {
        name: tool.name,
        description: tool.description.clone(),
        schema: tool.schema(),
    };
    Request { system: SYSTEM.into(), tools: tools::all().map(spec).collect(), ..Request::default() }
}

pub fn messages(step: &Step) -> Vec<Message> {
    let calls: Vec<_> = step.exchanges.iter().map(|it| it.call.clone()).collect();
    let mut messages = Vec::new();
    if !calls.is_empty() || !step.said.trim().is_empty() {
        let (text, opaque) = (step.said.clone(), step.opaque.clone());
        messages.push(Message::Assistant { text, calls, opaque, displaced: step.displaced });
    }
    messages.extend(step.exchanges.iter().map(|exchange| Message::Result {
        id: exchange.call.id.clone(),
        tool: exchange.call.name.clone(),
        ok: exchange.ok,
        text: exchange.result.clone(),
    }));
    messages.extend(step.told.iter().cloned().map(Message::User));
    messages
}
