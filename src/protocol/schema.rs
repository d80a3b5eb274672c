//! One JSON step, which the server holds to a schema.
//!
//! The schema is not part of the prompt, so it can change with every step at no cost to the cache.
//! A small model is offered only what makes sense just now: paths that exist, and no second rewrite of a file.
//! A file that the task names can be read and changed whatever its size.
//! A file's text is left out of it and asked for in a step of its own, because small models write
//! much worse code inside a JSON string.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::placed::Placed;
use crate::bus::{Decider, Verdict};
use crate::conversation::{Conversation, Exchange};
use crate::locate::excerpt::REWRITE_BYTES;
use crate::model::{Message, Request, Section, SectionKind};
use crate::tools::{ToolEntry, ToolSet};
use crate::workspace::Workspace;

const BASIC: [&str; 7] = [
    "write_file",
    "edit_file",
    "delete_file",
    "read_file",
    "list_files",
    "search_code",
    "execute_command",
];
const FURTHER_ARGUMENTS: &str = "search_code also takes mode (text, regex, symbol, or ast for a pattern such as f($A, $$$)) and not_inside. \
    execute_command also takes background, for a server.";
const THOUGHT_CHARACTERS: usize = 400;

#[derive(Default, Deserialize)]
struct Prompts {
    system: String,
    example: Vec<String>,
}

static PROMPTS: LazyLock<Prompts> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/prompts/schema.toml")).unwrap_or_default()
});

/// The schema is narrowed to the files of `narrow_to`, if that is given.
pub fn opening(
    conversation: &Conversation,
    tools: &ToolSet,
    narrow_to: Option<&Workspace>,
) -> Request {
    let actions = || match narrow_to {
        Some(workspace) => sensible_actions(conversation, tools, workspace),
        None => tools.all().filter_map(whole).collect(),
    };
    let turns =
        |pair: &[String]| [Message::user(pair[0].clone()), Message::assistant(pair[1].clone())];
    // The prompt lists only what a small model can use well.
    let others = tools.all().filter(|tool| {
        tool.is_remote() || (narrow_to.is_none() && !BASIC.contains(&tool.name.as_str()))
    });
    let more = narrow_to.is_none().then(|| FURTHER_ARGUMENTS.into());
    let lines = [PROMPTS.system.clone()].into_iter().chain(others.map(ToolEntry::line)).chain(more);
    Request {
        system: vec![Section::new(SectionKind::Tools, Vec::from_iter(lines).join("\n"))],
        messages: PROMPTS.example.chunks_exact(2).flat_map(turns).collect(),
        schema: conversation.awaited().is_none().then(|| step(actions())),
        ..Request::default()
    }
}

fn step(mut actions: Vec<Value>) -> Value {
    actions.extend(action("answer", &[("text", text())], &[]));
    let thought = json!({"type": "string", "maxLength": THOUGHT_CHARACTERS});
    object(&[("thought", Some(thought)), ("action", Some(json!({ "anyOf": actions })))], &[])
        .unwrap_or_default()
}

fn whole(tool: &ToolEntry) -> Option<Value> {
    let mut args = tool.schema();
    args["additionalProperties"] = false.into();
    if tool.name == "write_file" {
        args["required"] = json!(["path"]);
    } else if args.to_string().contains("\"$ref\"") {
        // Inside another schema its references would lead nowhere.
        args = json!({"type": "object"});
    }
    object(&[("tool", Some(json!({"const": tool.name}))), ("args", Some(args))], &[])
}

fn text() -> Option<Value> {
    Some(json!({"type": "string"}))
}

fn sensible_actions(
    conversation: &Conversation,
    tools: &ToolSet,
    workspace: &Workspace,
) -> Vec<Value> {
    let briefing =
        conversation.prompt().and_then(|prompt| prompt.briefing.clone()).unwrap_or_default();
    let exchanges = || conversation.turn().flat_map(|step| step.exchanges.iter().rev());
    let size = |path: &String| {
        workspace
            .root()
            .join(path)
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len())
    };

    let seen = conversation.seen();
    // Until a command, a search or the user has told the model something new, a file it has written is done.
    let is_news = |exchange: &Exchange| match exchange.decision {
        Some((verdict, Decider::User | Decider::Reviewer)) if verdict != Verdict::Accepted => true,
        Some((verdict, _)) => {
            exchange.paths.is_empty() || verdict.allows_effect() && !exchange.is_ok()
        }
        None => exchange.is_ok(),
    };
    let since_news = exchanges().take_while(|exchange| !is_news(exchange));
    let settled: Vec<&String> = since_news.flat_map(|exchange| &exchange.paths).collect();
    let is_target = |path: &String| briefing.targets().any(|target| target == path);
    let mut read_before = Vec::from_iter(conversation.known.keys());
    read_before.sort();
    let listed = briefing.files.iter().flatten();
    let known = unique(briefing.targets().chain(&seen).chain(listed).chain(read_before));
    let among = |wanted: &dyn Fn(&String) -> bool| {
        let paths: Vec<_> = known.iter().filter(|path| wanted(path)).collect();
        (!paths.is_empty()).then(|| json!({"type": "string", "enum": paths}))
    };
    let open = |path: &String| !settled.contains(&path);
    let partial = briefing.files.is_none();
    // A model that has written a file out unchanged would do so again.
    let failed = exchanges().filter(|exchange| {
        exchange.call.name == "write_file" && !exchange.is_ok() && exchange.decision.is_none()
    });
    let copied: Vec<String> = failed.filter_map(Exchange::path).collect();
    let is_long = |path: &String| {
        size(path).is_some_and(|bytes| bytes > REWRITE_BYTES as u64 || copied.contains(path))
    };
    let times_asked = |path: &String| {
        conversation.turn().filter(|step| step.awaits.as_ref() == Some(path)).count()
    };
    let may_write = |path: &String| match size(path) {
        None => briefing.named.contains(path),
        // Only the definitions that it was shown are asked for.
        Some(_) if is_long(path) => briefing.excerpted.contains(path) && times_asked(path) < 2,
        Some(_) => seen.contains(path) || is_target(path),
    };
    let may_edit =
        |path: &String| is_long(path) && (is_target(path) || conversation.known.contains_key(path));
    let has_target = briefing.targets().any(|path| size(path).is_some());
    let may_delete = |path: &String| {
        size(path).is_some()
            && (!has_target || is_target(path) || conversation.known.contains_key(path))
    };

    let commands_refused = exchanges().any(|exchange| {
        exchange.is_command() && matches!(exchange.decision, Some((_, Decider::Headless)))
    });
    let named_are_missing = briefing.named.iter().any(|path| size(path).is_none() && open(path));
    let has_unseen = partial || !conversation.outputs.is_empty();

    let number = || Some(json!({"type": "integer"}));
    let actions = [
        action(
            "write_file",
            &[("path", among(&|path| open(path) && may_write(path)))],
            &[("content", text())],
        ),
        action("create_file", &[("path", text().filter(|_| !named_are_missing))], &[]),
        action("edit_file", &[("path", among(&may_edit)), ("old", text()), ("new", text())], &[]),
        action("delete_file", &[("path", among(&|path| open(path) && may_delete(path)))], &[]),
        match has_unseen {
            true => action("read_file", &[("path", text())], &[("offset", number())]),
            false => action(
                "read_file",
                &[("path", among(&|path| size(path).is_some() && !briefing.shown.contains(path)))],
                &[("offset", number())],
            ),
        },
        action("list_files", &[("path", text().filter(|_| partial))], &[]),
        action("search_code", &[("query", text())], &[]),
        action("execute_command", &[("command", text().filter(|_| !commands_refused))], &[]),
        action("give_up", &[("reason", text())], &[]),
    ];
    let further = tools
        .all()
        .filter(|tool| tool.is_remote() || (tool.name == "job" && conversation.latest.job > 0));
    actions.into_iter().chain(further.map(whole)).flatten().collect()
}

type Fields<'a> = &'a [(&'a str, Option<Value>)];

/// `None` if nothing could fill one of its `required` arguments.
fn action(tool: &str, required: Fields, optional: Fields) -> Option<Value> {
    object(&[("tool", Some(json!({ "const": tool }))), ("args", object(required, optional))], &[])
}

fn object(required: Fields, optional: Fields) -> Option<Value> {
    let field = |(name, schema): &(&str, Option<Value>)| Some((name.to_string(), schema.clone()?));
    let properties: serde_json::Map<_, _> =
        required.iter().chain(optional).map(field).collect::<Option<_>>()?;
    let names: Vec<_> = required.iter().map(|(name, _)| name).collect();
    Some(
        json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false}),
    )
}

fn unique<'a>(paths: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    paths.filter(|path| seen.insert(*path)).cloned().collect()
}

pub fn messages(placed: &Placed) -> Vec<Message> {
    let step = placed.step;
    let spell = |tool: &str, args: &str| {
        let (thought, tool) = (json!(step.thought), json!(tool));
        format!(r#"{{"thought": {thought}, "action": {{"tool": {tool}, "args": {args}}}}}"#)
    };
    let mut lines: Vec<_> = step
        .exchanges
        .iter()
        .map(|exchange| spell(&exchange.call.name, &exchange.call.arguments))
        .collect();
    // When it is asked for the same file again, its failed try is not shown: it would copy that.
    let asked_before = placed.earlier.last().is_some_and(|earlier| earlier.awaits.is_some());
    let awaits = step.awaits.iter().filter(|_| !asked_before);
    lines
        .extend(awaits.map(|path| spell("write_file", &format!(r#"{{"path": {}}}"#, json!(path)))));
    if lines.is_empty() && !step.text.is_empty() {
        lines.push(spell("answer", &format!(r#"{{"text": {}}}"#, json!(step.text))));
    }
    placed.as_turns(placed.content().unwrap_or(lines.join("\n")), "")
}
