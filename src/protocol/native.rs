//! The server's own tool calls.

use crate::conversation::Step;
use crate::model::{Content, Message, Request, ToolSpec};
use crate::tools::{ToolEntry, ToolSet};

/// The start of a request, which lists the tools.
pub fn opening(tools: &ToolSet) -> Request {
    let spec = |tool: &ToolEntry| ToolSpec {
        name: tool.name.clone(),
        description: tool.description.clone(),
        schema: tool.schema.clone(),
        is_remote: tool.is_remote(),
    };
    Request { tools: tools.offered().map(spec).collect(), ..Request::default() }
}

/// Shows a step as the model's calls and their results.
pub fn messages(step: &Step) -> Vec<Message> {
    let calls: Vec<_> = step.exchanges.iter().map(|exchange| exchange.call.clone()).collect();
    let Step { reasoning_tokens, prefix_changed, .. } = *step;
    let mut messages = Vec::new();
    if !calls.is_empty() || !step.text.trim().is_empty() {
        let (text, opaque) = (step.text.clone(), step.opaque.clone());
        messages.push(Message::Assistant { text, calls, opaque, reasoning_tokens, prefix_changed });
    }
    messages.extend(step.exchanges.iter().map(|exchange| Message::Result {
        id: exchange.call.id.clone(),
        tool: exchange.call.name.clone(),
        ok: exchange.is_ok(),
        content: Content::illustrated(exchange.result.clone(), &exchange.pictures),
    }));
    messages.extend(step.feedback.iter().cloned().map(Message::user));
    messages
}
