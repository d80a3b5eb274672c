//! From a call as the model wrote it to one that can run.

use serde_json::{Map, Value};

use super::{Context, Outcome, Refusal, Repair, Repairs, Tool, ToolEntry, spelling};
use crate::bus::Action;
use crate::plain;

/// A call that names a tool and gives it all that it needs.
pub struct Call {
    pub name: String,
    /// Only those that the model gave, under their own names and in their own types.
    pub args: Map<String, Value>,
    pub tool: Box<dyn Tool>,
}

/// Why a call cannot run.
pub struct Invalid {
    /// For the model.
    pub text: String,
    /// The path of a `write_file` that lacks nothing but its content.
    pub lacks_content: Option<String>,
}

impl From<String> for Invalid {
    fn from(text: String) -> Self {
        Self { text, lacks_content: None }
    }
}

impl Call {
    /// Checks the arguments for the tool `entry`. `unnamed` ones take the places that the `named` ones leave,
    /// in the schema's order.
    pub(super) fn check(
        entry: &ToolEntry,
        unnamed: Vec<Value>,
        named: Map<String, Value>,
        repairs: &mut Repairs,
    ) -> Result<Self, Invalid> {
        let name = entry.name.clone();
        let failed = |cause: String| {
            format!(
                "{name} did not run: {}. It takes {}.",
                plain::clip(&cause, 300),
                entry.signature()
            )
        };
        let args = entry.arguments(unnamed, named, repairs).map_err(failed)?;
        match (entry.parse)(&args) {
            Ok(tool) => Ok(Self { name, args, tool }),
            Err(cause) => {
                let path = args
                    .get("path")
                    .and_then(Value::as_str)
                    .filter(|_| name == "write_file" && args.len() == 1);
                Err(Invalid { lacks_content: path.map(String::from), text: failed(cause) })
            }
        }
    }

    /// The call as an event holds it.
    pub fn action(&self, id: String) -> Action {
        Action { id, tool: self.name.clone(), args: self.args.clone() }
    }

    /// Runs the tool on a thread where it may block. If the future is dropped, the tool is told to stop.
    pub async fn run(self, context: Context) -> Result<Outcome, Refusal> {
        let _cancel_on_drop = context.cancelled.clone().drop_guard();
        let running = tokio::task::spawn_blocking(move || {
            let mut outcome = self.tool.run(&context);
            if let Ok(Outcome::Change { change, .. }) = &mut outcome {
                crate::code::note_impact(&context.workspace, change);
            }
            outcome
        });
        running.await.unwrap_or_else(|crash| Err(Refusal(format!("{} failed: {crash}", self.name))))
    }
}

impl ToolEntry {
    /// Whether `inner`, given alone as `key`, is the arguments and not one of them.
    pub fn is_wrapper(&self, key: &str, inner: &Map<String, Value>) -> bool {
        let is_declared = |name: &str| self.schema["properties"].get(name).is_some();
        !self.is_remote()
            || !is_declared(key)
                && !self.takes_any_name()
                && inner.keys().all(|name| self.argument(name).is_some())
    }

    /// Its schema says in so many words that there are arguments besides those that it lists.
    fn takes_any_name(&self) -> bool {
        let open = ["additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf"];
        open.iter().any(|keyword| self.schema.get(keyword).is_some_and(|value| *value != false))
    }

    /// Whether a null for `name` may be meant as a value. Otherwise it stands for no argument.
    fn takes_null(&self, name: &str) -> bool {
        let field = &self.schema["properties"][name];
        let excludes_null = match &field["type"] {
            Value::String(only) => only != "null",
            Value::Array(several) => several.iter().all(|one| one != "null"),
            _ => false,
        };
        self.is_remote() && (!excludes_null || field["nullable"] == true)
    }

    fn arguments(
        &self,
        unnamed: Vec<Value>,
        named: Map<String, Value>,
        repairs: &mut Repairs,
    ) -> Result<Map<String, Value>, String> {
        let mut args = Map::new();
        let is_given = |name: &str| named.contains_key(name);
        for (given, value) in &named {
            let mut meant = self.argument(given);
            if self.is_remote() {
                // A server is the judge of its own arguments.
                meant =
                    meant.filter(|name| !is_given(name) && !self.takes_any_name()).or(Some(given));
            }
            if value.is_null() && !meant.is_some_and(|name| self.takes_null(name)) {
                continue;
            }
            let Some(name) = meant else {
                // An argument that we do not know might have limited a write or a command.
                if self.proposes() && !spelling::is_comment(given) {
                    return Err(format!("it has no argument `{}`", plain::one_line(given, 40)));
                }
                repairs.note(Repair::unknown_argument(given));
                continue;
            };
            if name != given {
                repairs.note(Repair::alias(given, name));
            }
            if args.insert(name.into(), value.clone()).is_some_and(|earlier| earlier != *value) {
                return Err(format!("`{name}` is given twice"));
            }
        }
        for value in unnamed {
            let free = self.fields().map(|(name, _)| name).find(|name| !args.contains_key(*name));
            let name = free.ok_or("it was given too many arguments")?;
            repairs.note(Repair::BareValue { name: name.into() });
            args.insert(name.into(), value);
        }
        for (name, field) in self.fields() {
            if let Some(value) = args.get_mut(name)
                && let Some(converted) = spelling::converted(value, field)
            {
                repairs.note(Repair::Converted { name: name.into() });
                *value = converted;
            }
        }
        // In JSON `\b` is a backspace, which nobody searches for.
        if let Some(Value::String(query)) = args.get_mut("query").filter(|_| !self.is_remote()) {
            *query = query.replace('\u{8}', "\\b");
        }
        args.retain(|name, value| !value.is_null() || self.takes_null(name));
        Ok(args)
    }
}
