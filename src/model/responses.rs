//! OpenAI's Responses API, with nothing stored on the server.
//!
//! A reasoning item must go back with the item that followed it, so a reply's `opaque` is the list
//! of its output items.

use serde_json::{Value, json};

use super::json::{count_of, items_of, text_of, without_nulls};
use super::request::{Image, Message, Request, ToolSpec};
use super::{Api, Capabilities, Fault, Probe, ReplyBuilder, openai};
use crate::bus::{Finish, ToolCall};
use crate::config::Endpoint;

const LONGEST_ID: usize = 64;

pub(super) struct Responses;

impl Api for Responses {
    fn chat_path(&self) -> &'static str {
        "responses"
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value {
        // Models from before reasoning have refused to be asked for it.
        let can_reason = !["gpt-3", "gpt-4"].iter().any(|old| endpoint.model.starts_with(old));
        let format = |schema| json!({"format": {"type": "json_schema", "name": "step", "strict": false, "schema": schema}});
        // Strict, the default here, would have the model fill in every optional argument.
        let tool = |tool: &ToolSpec| json!({"type": "function", "name": tool.name, "description": tool.description, "parameters": tool.schema, "strict": false});
        let mut body = without_nulls(json!({
            "model": endpoint.model,
            "stream": true,
            "store": false,
            "instructions": request.system_text(),
            "include": can_reason.then_some(["reasoning.encrypted_content"]),
            "max_output_tokens": request.max_output,
            "temperature": request.greedy.then_some(0),
            "text": request.schema.as_ref().map(format),
            "tools": request.tools_as(tool),
        }));
        body["input"] = request.messages.iter().flat_map(|each| items(each, endpoint)).collect();
        body
    }

    fn read(&self, frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
        let (item, position) = (&frame["item"], frame["output_index"].as_u64());
        let (id, name) = (text_of(&item["call_id"]), text_of(&item["name"]));
        let (kind, delta) = (text_of(&frame["type"]), text_of(&frame["delta"]));
        match kind.strip_prefix("response.").unwrap_or(kind) {
            "output_text.delta" | "refusal.delta" => builder.text(delta),
            "reasoning_summary_text.delta" | "reasoning_text.delta" => builder.thinking(delta),
            "output_item.added" if item["type"] == "function_call" => {
                let index = builder.start_call(position, id, name)?;
                builder.arguments(index, &Value::Null);
            }
            "function_call_arguments.delta" => {
                let index = builder.call_for(position, "", "")?;
                builder.arguments(index, &frame["delta"]);
            }
            "output_item.done" => {
                if item["type"] == "function_call" {
                    let index = builder.call_for(position, id, name)?;
                    if builder.reply.calls[index].arguments.is_empty() {
                        builder.arguments(index, &item["arguments"]);
                    }
                }
                builder.keep(item);
            }
            "completed" => finish(&frame["response"], Finish::Complete, builder),
            "incomplete" => finish(&frame["response"], Finish::Length, builder),
            "failed" | "error" => {
                let stated = Fault::within(&frame["response"], None, None);
                let flat = Fault::within(&json!({ "error": frame }), None, None);
                return stated.or(flat).map_or(Ok(()), Err);
            }
            _ => {}
        }
        Ok(())
    }

    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe> {
        openai::OpenAi.probes(endpoint)
    }

    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
        openai::OpenAi.capabilities(endpoint, answers)
    }
}

/// Completes the reply from the final response. `unexplained` is the finish if the response gives
/// no reason.
fn finish(response: &Value, unexplained: Finish, builder: &mut ReplyBuilder) {
    builder.ended = true;
    let (reply, usage) = (&mut *builder.reply, &response["usage"]);
    reply.finish = match text_of(&response["incomplete_details"]["reason"]) {
        "" => unexplained,
        "content_filter" => Finish::Filtered,
        _ => Finish::Length,
    };
    reply.usage.input = count_of(&usage["input_tokens"]).unwrap_or(0);
    openai::read_cache(&usage["input_tokens_details"], &mut reply.usage);
    reply.usage.output = count_of(&usage["output_tokens"]).unwrap_or(0);
    // With nothing stored, a reasoning item can go back only if it carries its content. Without
    // one, only the phase of a message says more than the reply does.
    let matters = |item: &Value| item["encrypted_content"].is_string() || item["phase"].is_string();
    let is_hollow = |item: &Value| item["type"] == "reasoning" && !matters(item);
    let items = items_of(&reply.opaque);
    let can_go_back = items.iter().any(matters) && !items.iter().any(is_hollow);
    if reply.finish != Finish::Complete || !can_go_back {
        reply.opaque = Value::Null;
    }
}

fn items(message: &Message, endpoint: &Endpoint) -> Vec<Value> {
    let safe_id = |id: &str| openai::safe_id(id, LONGEST_ID, endpoint);
    let image = |image: &Image| json!({"type": "input_image", "image_url": image.data_url()});
    match message {
        Message::User(content) => {
            vec![json!({"role": "user", "content": content.to_json("input_text", image)})]
        }
        Message::Result { id, content, .. } => {
            let output = content.to_json("input_text", image);
            vec![json!({"type": "function_call_output", "call_id": safe_id(id), "output": output})]
        }
        Message::Assistant { text, calls, opaque, .. } => {
            let call = |call: &ToolCall| json!({"type": "function_call", "call_id": safe_id(&call.id), "name": call.name, "arguments": call.arguments});
            let mut calls = calls.iter().map(call);
            let restore = |item: &Value| match item["type"] == "function_call" {
                true => calls.next().map(|mut call| {
                    if let Some(id) = item.get("id") {
                        call["id"] = id.clone();
                    }
                    call
                }),
                false => Some(item.clone()),
            };
            let mut items: Vec<_> = items_of(opaque).iter().filter_map(restore).collect();
            if items.is_empty() && !text.is_empty() {
                items.push(json!({"role": "assistant", "content": text}));
            }
            items.extend(calls);
            items
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_model_on_a_local_server_takes_the_likeliest_token() {
        let request = Request { greedy: true, ..Request::default() };
        assert_eq!(Responses.body(&crate::model::tests::endpoint(), &request)["temperature"], 0);
    }
}
