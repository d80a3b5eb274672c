//! With many MCP tools, the model is told only their names, and gets a definition once it asks for that.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Args, Context, Outcome, Refusal, Tool, ToolEntry, ToolKind};
use crate::plain;

pub const LOAD_TOOLS: &str = "load_tools";

struct Loading(Result<String, String>);

/// The names that a call of the tool with these `args` asks for.
pub fn names_to_load(args: &Args) -> Vec<String> {
    let given = args.get("names").unwrap_or(&Value::Null);
    let items = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let names = items.iter().filter_map(Value::as_str).flat_map(|it| it.split([',', ' ']));
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}

/// The entry of the tool that loads any of `deferred`.
pub(super) fn entry(deferred: Vec<Arc<ToolEntry>>) -> ToolEntry {
    let parse = move |args: &Args| -> Result<Box<dyn Tool>, String> {
        let line = |name: &String| match deferred.iter().find(|tool| tool.name == *name) {
            Some(tool) => Ok(plain::clip(&tool.line(), 1000).into_owned()),
            None => Err(format!("There is no tool {:?} to load.", plain::one_line(name, 80))),
        };
        let lines: Result<Vec<_>, _> = names_to_load(args).iter().map(line).collect();
        match lines.as_deref() {
            Ok([]) => Err("missing field `names`".into()),
            _ => Ok(Box::new(Loading(
                lines.map(|lines| format!("You can call these now:\n{}", lines.join("\n"))),
            ))),
        }
    };
    let list = json!({"type": "array", "items": {"type": "string"}});
    ToolEntry {
        name: LOAD_TOOLS.into(),
        kind: ToolKind::Remote,
        description: "Load the MCP tools that you need, so that you can call them.".into(),
        schema: json!({"type": "object", "properties": {"names": list}, "required": ["names"]}),
        is_basic: false,
        is_hidden: false,
        accepted: None,
        aliases: "toolsearch".into(),
        rules: None,
        parse: Box::new(parse),
    }
}

impl Tool for Loading {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        self.0.clone().map(Outcome::Text).map_err(Refusal)
    }
}
