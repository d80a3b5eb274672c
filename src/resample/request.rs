//! A past request: as the log has it, or made anew from its conversation.

use anyhow::Result;
use serde_json::Value;

use crate::bus::{Event, Intervention, Item};
use crate::conversation::Conversation;
use crate::model::ToolSpec;
use crate::model_session::{ModelSession, Resend};
use crate::picture;
use crate::trace::StepRecord;

pub struct Logged {
    pub conversation: Conversation,
    body: String,
    /// The tools that it offered, among which may be those of servers that are not running now.
    tools: Vec<ToolSpec>,
}

impl Logged {
    pub fn of(step: StepRecord) -> Result<Self> {
        let body = step.request()?.body.to_string();
        let past =
            step.trace.events.iter().take(step.step().sent.unwrap_or(0)).map(|line| &line.event);
        let mut conversation = Conversation::default();
        past.clone().for_each(|event| conversation.apply(event));
        conversation.cache_key = Some(step.session().into());
        let remote = conversation.model.as_ref().map_or(&[][..], |model| &model.mcp_tools);
        let listed = serde_json::from_str::<Value>(&body)?;
        let tools = listed["tools"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|tool| tool_of(tool, remote))
            .collect();
        let pictures = Vec::from_iter(past.flat_map(Event::pictures).cloned());
        let places = step.sent().map_or(&[][..], |sent| &sent.pictures);
        let body = picture::with_bytes(body.clone(), places, &pictures).unwrap_or(body);
        Ok(Self { conversation, body, tools })
    }

    /// The request for `model` that lacks `items`, and its conversation. With `is_exact`, it is the logged one.
    pub fn without(
        &self,
        items: &[Item],
        model: &ModelSession,
        is_exact: bool,
    ) -> (Conversation, Resend) {
        let mut conversation = self.conversation.clone();
        for item in items {
            conversation.apply(&Event::Intervened(Intervention::Drop { item: item.clone() }));
        }
        conversation.apply(&Event::Model(crate::bus::ModelInfo {
            preamble: conversation.model.as_ref().map(|it| it.preamble.clone()).unwrap_or_default(),
            mcp_tools: conversation
                .model
                .as_ref()
                .map(|it| it.mcp_tools.clone())
                .unwrap_or_default(),
            ..model.info()
        }));
        let mut request = model.request(&conversation);
        if !request.tools.is_empty() && !self.tools.is_empty() {
            request.tools.clone_from(&self.tools);
        }
        let known = conversation.adaptations.get(&model.backend().identity().server);
        request.adaptations = known.cloned().unwrap_or_default();
        (conversation, Resend { request, logged: is_exact.then(|| self.body.clone()) })
    }
}

/// Reads a tool in any provider's shape.
fn tool_of(tool: &Value, remote: &[String]) -> Option<ToolSpec> {
    let tool = tool.get("function").unwrap_or(tool);
    let name = tool["name"].as_str()?.to_owned();
    Some(ToolSpec {
        description: tool["description"].as_str()?.into(),
        schema: tool.get("parameters").or(tool.get("input_schema"))?.clone(),
        is_remote: remote.contains(&name),
        name,
    })
}
