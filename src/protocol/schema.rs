//! One JSON step, which the server holds to a schema.
//!
//! The schema is not part of the prompt, so it can change with every step at no cost to the cache.
//! A small model is offered only what makes sense just now: paths that exist, and no second rewrite of a file.
//! A file that the task names can be read and changed whatever its size.
//! A file's text is left out of it and asked for in a step of its own, because small models write
//! much worse code inside a JSON string.

use std::sync::LazyLock;

use itertools::{Itertools, chain};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::rewrite::file_size;
use super::turns::StepInTurn;
use crate::bus::{Decider, Verdict};
use crate::conversation::{Conversation, Exchange};
use crate::locate::REWRITE_BYTES;
use crate::model::{Message, Request, Section, SectionKind};
use crate::tools::{ToolEntry, ToolKind, ToolSet};
use crate::workspace::Workspace;

const FURTHER_ARGUMENTS: &str = "search_code also takes mode (text, regex, symbol, or ast for a pattern such as f($A, $$$)) and not_inside. \
    execute_command also takes background, for a server.";
const THOUGHT_CHARACTERS: usize = 400;

/// What the model is told of the format, and an example with its turns in order.
#[derive(Default, Deserialize)]
struct Prompts {
    system: String,
    example: Vec<String>,
}

static PROMPTS: LazyLock<Prompts> = LazyLock::new(|| {
    toml::from_str(include_str!("../../assets/prompts/schema.toml")).unwrap_or_default()
});

/// The arguments of an action, each with its schema. That is `None` if no value would do.
type Fields<'a> = &'a [(&'a str, Option<Value>)];

/// The start of a request, with its schema. That is narrowed to the files of `narrow_to`, if given.
pub fn opening(
    conversation: &Conversation,
    tools: &ToolSet,
    narrow_to: Option<&Workspace>,
) -> Request {
    let actions = || match narrow_to {
        Some(workspace) => narrowed_actions(conversation, tools, workspace),
        None => tools.offered().filter_map(whole_action).collect(),
    };
    let turns =
        |(ours, theirs): (String, String)| [Message::user(ours), Message::assistant(theirs)];
    // The prompt lists only what a small model can use well.
    let is_listed = |tool: &&ToolEntry| {
        tool.is_remote() || tool.kind == ToolKind::Skill || (narrow_to.is_none() && !tool.is_basic)
    };
    let others = tools.offered().filter(is_listed).map(ToolEntry::line);
    let more = narrow_to.is_none().then(|| FURTHER_ARGUMENTS.to_owned());
    let text = chain!([PROMPTS.system.clone()], others, more).join("\n");
    Request {
        system: vec![Section::new(SectionKind::Tools, text)],
        messages: PROMPTS.example.iter().cloned().tuples().flat_map(turns).collect(),
        examples: PROMPTS.example.len(),
        schema: conversation.awaited().is_none().then(|| step(actions())).flatten(),
        ..Request::default()
    }
}

/// Shows a step as the JSON that the schema asks for.
pub fn messages(turn: &StepInTurn) -> Vec<Message> {
    let step = turn.step;
    let spell = |tool: &str, args: &str| {
        let (thought, tool) = (json!(step.thought), json!(tool));
        format!(r#"{{"thought": {thought}, "action": {{"tool": {tool}, "args": {args}}}}}"#)
    };
    let calls = step.exchanges.iter().map(|exchange| &exchange.call);
    let mut lines = Vec::from_iter(calls.map(|call| spell(&call.name, &spaced(&call.arguments))));
    // When it is asked for the same file again, its failed try is not shown: it would copy that.
    if let Some(path) = step.awaits.as_ref().filter(|_| !turn.was_asked_for_content()) {
        lines.push(spell("write_file", &format!(r#"{{"path": {}}}"#, json!(path))));
    } else if lines.is_empty() && !step.text.is_empty() {
        lines.push(spell("answer", &format!(r#"{{"text": {}}}"#, json!(step.text))));
    }
    turn.messages(&lines, "")
}

/// `arguments` with the spaces of the example. The model writes them so, and a local server has that in its cache.
fn spaced(arguments: &str) -> String {
    let fields: Map<_, _> = serde_json::from_str(arguments).unwrap_or_default();
    let fields = fields.iter().map(|(name, value)| format!("{}: {value}", json!(name)));
    format!("{{{}}}", fields.format(", "))
}

/// The schema of a step that is one of `actions`, or an answer.
fn step(mut actions: Vec<Value>) -> Option<Value> {
    actions.extend(action("answer", &[("text", text())], &[]));
    let thought = json!({"type": "string", "maxLength": THOUGHT_CHARACTERS});
    object(&[("thought", Some(thought)), ("action", Some(json!({ "anyOf": actions })))], &[])
}

/// The action that calls `tool` with any of its arguments.
fn whole_action(tool: &ToolEntry) -> Option<Value> {
    let mut args = tool.schema.clone();
    args["additionalProperties"] = false.into();
    if tool.kind == ToolKind::Write {
        args["required"] = json!(["path"]);
    }
    object(&[("tool", Some(json!({"const": tool.name}))), ("args", Some(args))], &[])
}

/// The actions that make sense for a small model just now, with the paths that each may take.
fn narrowed_actions(
    conversation: &Conversation,
    tools: &ToolSet,
    workspace: &Workspace,
) -> Vec<Value> {
    let briefing =
        conversation.prompt().and_then(|prompt| prompt.briefing.clone()).unwrap_or_default();
    let exchanges = || conversation.turn().flat_map(|step| step.exchanges.iter().rev());
    let since_news = exchanges().take_while(|exchange| !is_news(exchange));
    let written = Vec::from_iter(since_news.flat_map(|exchange| &exchange.paths));
    // A model that has written a file out unchanged would do so again.
    let copied = Vec::from_iter(exchanges().filter_map(refused_write));
    let seen = conversation.seen();

    let exists = |path: &String| file_size(workspace, path).is_some();
    let is_open = |path: &String| !written.contains(&path);
    let is_target = |path: &String| briefing.targets().contains(path);
    let is_familiar = |path: &String| is_target(path) || conversation.known.contains_key(path);
    let is_long = |path: &String| {
        file_size(workspace, path).is_some_and(|size| size > REWRITE_BYTES || copied.contains(path))
    };
    let asked = || conversation.turn().filter_map(|step| step.awaits.as_ref());
    let times_asked = |path: &String| asked().filter(|asked| *asked == path).count();
    let may_write = |path: &String| match exists(path) {
        false => briefing.named.contains(path),
        // Only the definitions that it was shown are asked for.
        true if is_long(path) => briefing.excerpted.contains(path) && times_asked(path) < 2,
        true => seen.contains(path) || is_target(path),
    };
    let has_target = briefing.targets().any(exists);

    let listed = briefing.files.iter().flatten();
    let known = chain!(briefing.targets(), &seen, listed, conversation.known.keys().sorted());
    let known = Vec::from_iter(known.unique());
    let paths = |wanted: &dyn Fn(&String) -> bool| {
        let paths = Vec::from_iter(known.iter().filter(|path| wanted(path)));
        (!paths.is_empty()).then(|| json!({"type": "string", "enum": paths}))
    };
    let writable = paths(&|path| is_open(path) && may_write(path));
    let editable = paths(&|path| is_long(path) && is_familiar(path));
    let deletable =
        paths(&|path| is_open(path) && exists(path) && (!has_target || is_familiar(path)));
    let readable = match briefing.files.is_some() && conversation.outputs.is_empty() {
        true => paths(&|path| exists(path) && !briefing.shown.contains(path)),
        false => text(),
    };
    let named_are_missing = briefing.named.iter().any(|path| !exists(path) && is_open(path));
    let commands_refused = exchanges().any(|exchange| {
        exchange.is_command() && matches!(exchange.decision, Some((_, Decider::Headless)))
    });
    let actions = [
        action("write_file", &[("path", writable)], &[("content", text())]),
        action("create_file", &[("path", text().filter(|_| !named_are_missing))], &[]),
        action("edit_file", &[("path", editable), ("old", text()), ("new", text())], &[]),
        action("delete_file", &[("path", deletable)], &[]),
        action("read_file", &[("path", readable)], &[("offset", Some(json!({"type": "integer"})))]),
        action("list_files", &[("path", text().filter(|_| briefing.files.is_none()))], &[]),
        action("search_code", &[("query", text())], &[]),
        action("execute_command", &[("command", text().filter(|_| !commands_refused))], &[]),
        action("give_up", &[("reason", text())], &[]),
    ];
    let has_jobs = conversation.latest.job > 0;
    let job = tools.all().filter(|tool| tool.kind == ToolKind::Job && has_jobs);
    let further =
        job.chain(tools.offered().filter(|it| it.is_remote() || it.kind == ToolKind::Skill));
    actions.into_iter().chain(further.map(whole_action)).flatten().collect()
}

/// Whether a command, a search or the user has told the model something new. Until then, a file
/// that it has written is done.
fn is_news(exchange: &Exchange) -> bool {
    match exchange.decision {
        Some((verdict, Decider::User | Decider::Reviewer)) if verdict != Verdict::Accepted => true,
        Some((verdict, _)) => {
            exchange.paths.is_empty() || verdict.allows_effect() && !exchange.is_ok()
        }
        None => exchange.is_ok(),
    }
}

/// The path of a write that the tool itself turned down, if `exchange` is one.
fn refused_write(exchange: &Exchange) -> Option<String> {
    let is_refused = !exchange.is_ok() && exchange.decision.is_none();
    (is_refused && exchange.kind() == Some(ToolKind::Write)).then(|| exchange.path())?
}

/// The schema of a call of `tool`. `None` if nothing could fill one of its arguments.
fn action(tool: &str, required: Fields, optional: Fields) -> Option<Value> {
    object(&[("tool", Some(json!({ "const": tool }))), ("args", object(required, optional))], &[])
}

fn object(required: Fields, optional: Fields) -> Option<Value> {
    let field = |(name, schema): &(&str, Option<Value>)| Some((name.to_string(), schema.clone()?));
    let fields: Map<_, _> = chain(required, optional).map(field).collect::<Option<_>>()?;
    let names = Vec::from_iter(required.iter().map(|(name, _)| name));
    let schema = json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false});
    Some(schema)
}

fn text() -> Option<Value> {
    Some(json!({"type": "string"}))
}
