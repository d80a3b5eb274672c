//! One tool as it is offered to a model: its name, its description and the schema of its arguments.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Tool, schema, spelling};

/// What a call of a tool leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolKind {
    /// It looks at the project.
    Read,
    /// It proposes a change to files.
    Edit,
    /// It proposes a command, or acts on a job.
    Execute,
    /// It proposes a call of an MCP server.
    Remote,
    /// It speaks to the user.
    Talk,
}

type Parse = dyn Fn(&Map<String, Value>) -> Result<Box<dyn Tool>, String> + Send + Sync;

pub struct ToolEntry {
    pub name: String,
    pub kind: ToolKind,
    pub description: String,
    /// The other names that models give it, in lower case with no separators, and a space between them.
    pub(super) aliases: String,
    pub(super) schema: Value,
    pub(super) parse: Box<Parse>,
}

impl ToolEntry {
    /// The entry for the tool whose arguments are a `T`.
    pub(super) fn of<T: Tool + JsonSchema + DeserializeOwned + 'static>(
        name: &str,
        kind: ToolKind,
        aliases: &str,
    ) -> Self {
        let (description, schema) = schema::describe::<T>();
        let parse: Box<Parse> =
            Box::new(|args| match serde_path_to_error::deserialize::<_, T>(args) {
                Ok(tool) => tool.check().map(|()| Box::new(tool) as _).map_err(String::from),
                Err(error) => Err(error.to_string()),
            });
        Self { name: name.into(), kind, description, aliases: aliases.into(), schema, parse }
    }

    /// Whether it leads to a change or a command. Nothing in a call of such a tool is guessed at.
    pub fn proposes(&self) -> bool {
        !matches!(self.kind, ToolKind::Read | ToolKind::Talk)
    }

    pub fn is_remote(&self) -> bool {
        self.kind == ToolKind::Remote
    }

    /// The JSON Schema of its arguments, as the model is shown it.
    pub fn schema(&self) -> Value {
        self.schema.clone()
    }

    /// `{"path": string, "limit"?: integer}`
    pub fn signature(&self) -> String {
        schema::signature(&self.schema, 0)
    }

    /// For a model that is told of its tools in words.
    pub fn line(&self) -> String {
        format!("- {} {}: {}", self.name, self.signature(), self.description)
    }

    /// The argument that `given` means.
    pub fn argument(&self, given: &str) -> Option<&str> {
        let names = || self.fields().map(|(name, _)| name.as_str());
        names()
            .find(|name| *name == given)
            .or_else(|| names().find(|name| spelling::names(name, given)))
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema["properties"].as_object().into_iter().flatten()
    }
}
