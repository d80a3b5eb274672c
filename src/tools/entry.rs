//! One tool as it is offered to a model, and how the arguments of a call are fitted to it.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::portable::Rules;
use super::{Args, Call, RawCall, Repair, Repairs, Tool, ToolKind, schema, spelling};
use crate::plain;

type Parse = dyn Fn(&Args) -> Result<Box<dyn Tool>, String> + Send + Sync;

/// A tool's name and description, with all that other modules need to know of it.
pub struct ToolEntry {
    pub name: String,
    pub kind: ToolKind,
    pub description: String,
    /// The JSON Schema of its arguments, as the model is shown it.
    pub schema: Value,
    /// Whether it is one of the few tools that the prompt for a small model describes.
    pub is_basic: bool,
    /// Whether it is run for a model that calls it out of habit, and is never offered.
    pub(super) is_hidden: bool,
    /// For a built-in tool, the schema with the arguments that are not offered.
    pub(super) accepted: Option<Value>,
    /// The other names that models give it, in lower case with no separators, and a space between them.
    pub(super) aliases: String,
    /// For an MCP tool, what its server's own schema says beyond `schema`.
    pub(super) rules: Option<Arc<Rules>>,
    pub(super) parse: Box<Parse>,
}

/// The arguments of a call, under their own names and in their own types.
pub struct Fitted {
    pub args: Args,
    /// The names of those that the tool does not have.
    pub ignored: Vec<String>,
}

impl ToolEntry {
    /// The entry for the built-in tool whose arguments are a `T`.
    pub(super) fn of<T: Tool + JsonSchema + DeserializeOwned + 'static>(
        name: &str,
        kind: ToolKind,
    ) -> Self {
        let (description, schema, accepted) = schema::describe::<T>();
        let parse: Box<Parse> = Box::new(|args| {
            let tool: T =
                serde_path_to_error::deserialize(args).map_err(|error| error.to_string())?;
            tool.check()?;
            Ok(Box::new(tool))
        });
        let aliases = spelling::tool_aliases(name).into();
        Self {
            name: name.into(),
            kind,
            description,
            schema,
            is_basic: false,
            is_hidden: false,
            accepted: Some(accepted),
            aliases,
            rules: None,
            parse,
        }
    }

    /// Marks it as one that the prompt for a small model describes.
    pub(super) fn basic(self) -> Self {
        Self { is_basic: true, ..self }
    }

    pub(super) fn hidden(self) -> Self {
        Self { is_hidden: true, ..self }
    }

    /// Whether it leads to a change or a command. Nothing in a call of such a tool is guessed at.
    pub fn proposes(&self) -> bool {
        use ToolKind::{Ask, GiveUp, Plan, Read, Search, Skill, Subagent};
        !matches!(self.kind, Read | Search | Subagent | Skill | Plan | Ask | GiveUp)
    }

    pub fn is_remote(&self) -> bool {
        self.kind == ToolKind::Remote
    }

    /// Describes it in one line, for a model that is told of its tools in words.
    pub fn line(&self) -> String {
        let description = plain::one_line(&self.description, usize::MAX);
        format!("- {} {}: {description}", self.name, self.signature())
    }

    fn signature(&self) -> String {
        let remote = self.rules.as_ref().map(|rules| rules.signature.clone());
        remote.unwrap_or_else(|| schema::signature(&self.schema, 0))
    }

    /// The argument that `given` means.
    pub fn argument(&self, given: &str) -> Option<&str> {
        let names = || self.fields().map(|(name, _)| name.as_str());
        let exact = names().find(|name| *name == given);
        let exact = exact.or_else(|| self.rules.as_ref()?.shown(given));
        exact.or_else(|| names().find(|name| spelling::names(name, given)))
    }

    /// Whether `inner`, given alone as `key`, is the arguments and not one of them.
    pub fn is_wrapper(&self, key: &str, inner: &Args) -> bool {
        let may_take_key = self.schema["properties"].get(key).is_some() || self.takes_any_name();
        !self.is_remote() || !may_take_key && inner.keys().all(|name| self.argument(name).is_some())
    }

    /// The call with these arguments, or what to tell the model of them.
    pub fn call(&self, Fitted { args, ignored }: Fitted) -> Result<Call, String> {
        let tool = (self.parse)(&args).map_err(|cause| self.rejection(&cause))?;
        Ok(Call { name: self.name.clone(), kind: self.kind, args, ignored, tool })
    }

    /// The arguments of `call` under their own names and in their own types. Unnamed ones take the
    /// places that the named ones leave, in the schema's order.
    pub(super) fn arguments(&self, call: RawCall, repairs: &mut Repairs) -> Result<Fitted, String> {
        let (mut args, mut ignored) = (Args::new(), Vec::new());
        for (given, value) in &call.named {
            let is_free = |name: &&str| !call.named.contains_key(*name) && !self.takes_any_name();
            let meant = match self.argument(given) {
                // A server is the judge of its own arguments.
                meant if self.is_remote() => meant.filter(is_free).or(Some(given)),
                meant => meant,
            };
            if value.is_null() && !meant.is_some_and(|name| self.takes_null(name)) {
                continue;
            }
            let Some(name) = meant else {
                // An argument that we do not know might have limited a write or a command.
                let named = plain::one_line(given, 40);
                let has_own_limit =
                    self.kind == ToolKind::Fetch && spelling::names("timeout", given);
                if self.proposes() && !spelling::is_harmless(given) && !has_own_limit {
                    return Err(self.rejection(&format!("it has no argument `{named}`")));
                }
                ignored.push(named);
                repairs.note(Repair::unknown_argument(given));
                continue;
            };
            repairs.note_if(name != given, Repair::alias(given, name));
            if args.insert(name.into(), value.clone()).is_some_and(|earlier| earlier != *value) {
                return Err(self.rejection(&format!("`{name}` is given twice")));
            }
        }
        for value in call.unnamed {
            let free = self.fields().find(|(name, _)| !args.contains_key(*name));
            let (name, _) =
                free.ok_or_else(|| self.rejection("it was given too many arguments"))?;
            repairs.note(Repair::BareValue { name: name.into() });
            args.insert(name.into(), value);
        }
        for (name, field) in self.fields() {
            let converted = args.get(name).and_then(|value| spelling::converted(value, field));
            if let Some(converted) = converted {
                repairs.note(Repair::Converted { name: name.into() });
                args[name] = converted;
            }
        }
        if let Some(Value::Array(edits)) = args.get_mut("edits").filter(|_| !self.is_remote()) {
            let fields = self.accepted.as_ref().map(|all| &all["properties"]["edits"]["items"]);
            for edit in edits.iter_mut().filter_map(Value::as_object_mut) {
                fit_item(edit, fields.unwrap_or(&Value::Null), repairs);
            }
        }
        // In JSON `\b` is a backspace, which nobody searches for.
        if let Some(Value::String(query)) = args.get_mut("query").filter(|_| !self.is_remote()) {
            *query = query.replace('\u{8}', "\\b");
        }
        args.retain(|name, value| !value.is_null() || self.takes_null(name));
        Ok(Fitted { args, ignored })
    }

    /// What the model is told of a call that is wrong for this `cause`.
    fn rejection(&self, cause: &str) -> String {
        let signature = self.signature();
        format!("{} did not run: {}. It takes {signature}.", self.name, plain::clip(cause, 300))
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.accepted.as_ref().unwrap_or(&self.schema)["properties"]
            .as_object()
            .into_iter()
            .flatten()
    }

    /// Whether its schema says in so many words that there are arguments besides those that it lists.
    fn takes_any_name(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.is_open)
    }

    /// Whether a null for `name` may be meant as a value. Otherwise it stands for no argument.
    fn takes_null(&self, name: &str) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.takes_null(name))
    }
}

/// Gives the fields of an `item` of a list the names and the types that its `schema` has for them.
fn fit_item(item: &mut Args, schema: &Value, repairs: &mut Repairs) {
    for (given, value) in item.clone() {
        let mut fields = schema["properties"].as_object().into_iter().flatten();
        let meant = fields.find(|(name, _)| spelling::names(name, &given));
        let Some((name, field)) =
            meant.filter(|(name, _)| **name == given || !item.contains_key(*name))
        else {
            continue;
        };
        if *name != given {
            repairs.note(Repair::alias(&given, name));
            item.shift_remove(&given);
        }
        item.insert(name.clone(), spelling::converted(&value, field).unwrap_or(value));
    }
}
