//! What a server has for the model and the user: its tools, prompts, resources and instructions.

use std::collections::HashSet;
use std::time::Duration;

use itertools::Itertools;
use rmcp::model::{PaginatedRequestParams, Tool};
use rmcp::service::ServiceError;
use serde_json::json;
use tokio::time::timeout;

use super::connect::{Absence, Client};
use crate::bus::{ServerPrompt, ServerStatus};
use crate::config::McpServer;
use crate::plain;

/// The name of the tool that stands for a server's resources. No tool of its own has a slash in its name.
pub(super) const RESOURCES: &str = "resources/read";
const MOST_PAGES: usize = 200;
/// How long to wait for a list that the server's tools can do without.
const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Clone, Default)]
pub struct Offer {
    pub tools: Vec<Tool>,
    /// How its tools are to be used. It may be empty.
    pub instructions: String,
    pub prompts: Vec<ServerPrompt>,
    /// Whether its list of tools has broken off.
    pub is_partial: bool,
    /// The variables in its settings that have no value.
    pub unset: Vec<String>,
}

/// The items of a list, and whether that has broken off.
type Listed<T> = Result<(Vec<T>, bool), ServiceError>;

impl Offer {
    pub(super) async fn of(client: &Client, server: &McpServer) -> Result<Self, ServiceError> {
        let info = client.peer_info();
        let has = json!(info.as_ref().map(|info| &info.capabilities));
        let (has_prompts, has_resources) = (!has["prompts"].is_null(), !has["resources"].is_null());
        let page =
            |cursor| async { client.list_tools(cursor).await.map(|it| (it.tools, it.next_cursor)) };
        let (mut tools, is_partial) = match all_pages(page, |tool| tool.name.to_string()).await {
            Err(_) if has["tools"].is_null() && (has_prompts || has_resources) => {
                Default::default()
            }
            other => other?,
        };
        let prompts = if has_prompts { prompts(client).await } else { Vec::new() };
        if has_resources && !resources(client, 1).await.is_empty() {
            let schema = json!({"type": "object", "properties": {"uri": {"type": "string"}}});
            let description = "Read one of this server's resources. With no uri, list them.";
            tools.push(Tool::new(
                RESOURCES,
                description,
                schema.as_object().cloned().unwrap_or_default(),
            ));
        }
        if let Some(wanted) = &server.tools {
            tools.retain(|tool| wanted.iter().any(|name| *name == tool.name));
        }
        let instructions = info.and_then(|info| info.instructions.clone()).unwrap_or_default();
        Ok(Self { tools, instructions, prompts, is_partial, unset: Vec::new() })
    }
}

/// The status of the server `name`, which has that offer or that failure.
pub(super) fn status(name: &str, offer: Result<&Offer, &Absence>) -> ServerStatus {
    let (none, absence) = (Offer::default(), offer.err());
    let Offer { tools, instructions, prompts, .. } = offer.unwrap_or(&none);
    let names: usize = tools.iter().map(|tool| name.len() + tool.name.len() + 4).sum();
    let size = |tool: &Tool| json!([tool.description, tool.input_schema]).to_string().len();
    let has_resources = tools.iter().any(|tool| tool.name == RESOURCES);
    ServerStatus {
        name: name.into(),
        failure: absence.map(|it| it.cause.clone()),
        wants_sign_in: absence.is_some_and(|it| it.wants_sign_in),
        tools: tools.len() - usize::from(has_resources),
        bytes: (names + instructions.len(), tools.iter().map(size).sum()),
        prompts: prompts.clone(),
        has_resources,
    }
}

async fn prompts(client: &Client) -> Vec<ServerPrompt> {
    let page =
        |cursor| async { client.list_prompts(cursor).await.map(|it| (it.prompts, it.next_cursor)) };
    let prompts = optional(all_pages(page, |prompt| prompt.name.clone())).await.into_iter();
    let prompt = |prompt: rmcp::model::Prompt| ServerPrompt {
        name: prompt.name,
        description: plain::one_line(&prompt.description.unwrap_or_default(), 200),
        arguments: prompt
            .arguments
            .into_iter()
            .flatten()
            .map(|it| (it.name, it.required == Some(true)))
            .collect(),
    };
    prompts.map(prompt).collect()
}

/// A line for each resource and each pattern of addresses. It stops early once it has `enough`.
pub(super) async fn resources(client: &Client, enough: usize) -> Vec<String> {
    let line = |item: serde_json::Value| {
        let fields = ["uri", "uriTemplate", "name", "description"]
            .map(|name| item[name].as_str().unwrap_or(""));
        plain::one_line(&fields.iter().filter(|field| !field.is_empty()).join(" | "), 400)
    };
    let lines = |items: serde_json::Value, next: Option<String>| {
        let lines = Vec::from_iter(items.as_array().into_iter().flatten().cloned().map(line));
        let is_enough = lines.len() >= enough;
        (lines, next.filter(|_| !is_enough))
    };
    let page = |cursor| async {
        client.list_resources(cursor).await.map(|it| lines(json!(it.resources), it.next_cursor))
    };
    let mut all = optional(all_pages(page, String::clone)).await;
    if all.len() < enough {
        let page = |cursor| async {
            client
                .list_resource_templates(cursor)
                .await
                .map(|it| lines(json!(it.resource_templates), it.next_cursor))
        };
        all.extend(optional(all_pages(page, String::clone)).await);
    }
    all
}

async fn optional<T>(listing: impl Future<Output = Listed<T>>) -> Vec<T> {
    timeout(PATIENCE, listing)
        .await
        .ok()
        .and_then(Result::ok)
        .map_or(Vec::new(), |(items, _)| items)
}

/// Follows a list's cursor for as long as that leads to something new. A later page that fails costs only the rest.
async fn all_pages<T, F>(
    page: impl Fn(Option<PaginatedRequestParams>) -> F,
    key: fn(&T) -> String,
) -> Listed<T>
where
    F: Future<Output = Result<(Vec<T>, Option<String>), ServiceError>>,
{
    let ((mut items, mut next), mut cursors) = (page(None).await?, HashSet::new());
    let mut keys = HashSet::<_>::from_iter(items.iter().map(key));
    while let Some(cursor) = next.take().filter(|it| !it.is_empty() && cursors.insert(it.clone())) {
        let asking = timeout(
            PATIENCE,
            page(Some(PaginatedRequestParams::default().with_cursor(Some(cursor)))),
        );
        let Some((more, later)) =
            asking.await.ok().and_then(Result::ok).filter(|_| cursors.len() < MOST_PAGES)
        else {
            return Ok((items, true));
        };
        let (known, was_empty) = (items.len(), more.is_empty());
        items.extend(more.into_iter().filter(|item| keys.insert(key(item))));
        next = later.filter(|_| was_empty || items.len() > known);
    }
    Ok((items, false))
}
