//! From a call as the model wrote it to one that can run.

use serde_json::{Map, Value};

use super::spelling::{self, Repairs};
use super::{Entry, Tool};
use crate::plain;

/// A call that names a tool and gives it all that it needs.
pub struct Call {
    pub name: &'static str,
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
    /// For arguments that are the user's or a log's, where no repair is worth a note.
    pub fn of(name: &str, args: &Map<String, Value>) -> Result<Self, String> {
        Self::check(name, Vec::new(), args.clone(), &mut Repairs::default()).map_err(|it| it.text)
    }

    /// `unnamed` arguments take the places that the `named` ones leave, in the schema's order.
    pub fn check(
        name: &str,
        unnamed: Vec<Value>,
        named: Map<String, Value>,
        repairs: &mut Repairs,
    ) -> Result<Self, Invalid> {
        let Some(entry) = super::find(name) else {
            let names: Vec<_> = super::all().map(|entry| entry.name).collect();
            let name = plain::gist(name, 80);
            return Err(
                format!("There is no tool {name:?}. The tools are: {}.", names.join(", ")).into()
            );
        };
        if entry.name != name {
            repairs.note(&format!("read {name} as {}", entry.name));
        }
        let name = entry.name;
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
}

impl Entry {
    fn arguments(
        &self,
        unnamed: Vec<Value>,
        named: Map<String, Value>,
        repairs: &mut Repairs,
    ) -> Result<Map<String, Value>, String> {
        let mut args = Map::new();
        for (given, value) in named.into_iter().filter(|(_, value)| !value.is_null()) {
            // A server is the judge of its own arguments.
            let Some(name) = self.argument(&given).or(self.is_remote.then_some(&given)) else {
                // An argument that we do not know might have limited a write or a command.
                if self.proposes && !spelling::is_comment(&given) {
                    return Err(format!("it has no argument `{}`", plain::gist(&given, 40)));
                }
                repairs.note(&format!("left out the unknown argument {given}"));
                continue;
            };
            if name != given {
                repairs.note(&format!("read {given} as {name}"));
            }
            if args.insert(name.into(), value.clone()).is_some_and(|earlier| earlier != value) {
                return Err(format!("`{name}` is given twice"));
            }
        }
        for value in unnamed {
            let free = self.fields().map(|(name, _)| name).find(|name| !args.contains_key(*name));
            let name = free.ok_or("it was given too many arguments")?;
            repairs.note(&format!("took a bare value for {name}"));
            args.insert(name.into(), value);
        }
        for (name, field) in self.fields() {
            if let Some(value) = args.get_mut(name)
                && let Some(converted) = spelling::converted(value, field)
            {
                repairs.note(&format!("converted {name} to its type"));
                *value = converted;
            }
        }
        // In JSON `\b` is a backspace, which nobody searches for.
        if let Some(Value::String(query)) = args.get_mut("query") {
            *query = query.replace('\u{8}', "\\b");
        }
        args.retain(|_, value| !value.is_null());
        Ok(args)
    }
}
