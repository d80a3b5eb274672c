//! The tools, one file each. A tool never writes or starts anything: it gives the model some text,
//! or gives the agent a proposal.

mod edit_file;
mod execute_command;
mod list_files;
mod read_file;
mod schema;
mod search_code;
mod write_file;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::bus::Proposal;
use crate::plain;
use crate::workspace::{Change, FileChange, FileError, ProjectPath, Text, Workspace};

/// In the order in which the model is told of them.
pub const TOOLS: &[Entry] = &[
    entry::<read_file::ReadFile>("read_file"),
    entry::<list_files::ListFiles>("list_files"),
    entry::<search_code::SearchCode>("search_code"),
    entry::<write_file::WriteFile>("write_file"),
    entry::<edit_file::EditFile>("edit_file"),
    entry::<execute_command::ExecuteCommand>("execute_command"),
];

/// A tool's checked arguments. The doc comments on the type and its fields are what the model is
/// told, so every word in them is paid for in every request.
pub trait Tool: Send {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal>;
}

pub struct Context {
    pub workspace: Arc<Workspace>,
    /// About how many bytes an observation may take.
    pub budget: usize,
    pub command_timeout_seconds: u64,
    /// Tools that may take long look at this as they go.
    pub cancelled: CancellationToken,
}

pub enum Outcome {
    /// Its first line sums it up, and is all that a narrow trace shows.
    Text(String),
    Propose(Proposal),
}

/// Why a tool could not do as asked, worded for the model.
#[derive(Debug)]
pub struct Refusal(pub String);

impl From<FileError> for Refusal {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}

type Parsed = Result<Box<dyn Tool>, String>;

pub struct Entry {
    pub name: &'static str,
    describe: fn() -> (String, Value),
    parse: fn(&Map<String, Value>) -> Parsed,
}

const fn entry<T: Tool + JsonSchema + DeserializeOwned + 'static>(name: &'static str) -> Entry {
    Entry {
        name,
        describe: schema::describe::<T>,
        parse: |args| match serde_path_to_error::deserialize::<_, T>(args) {
            Ok(tool) => Ok(Box::new(tool)),
            Err(error) => Err(error.to_string()),
        },
    }
}

impl Entry {
    /// What the tool does, and the JSON Schema of its arguments.
    pub fn describe(&self) -> (String, Value) {
        (self.describe)()
    }
}

/// A call that names a tool and gives it all that it needs.
pub struct Call {
    pub name: &'static str,
    /// As the model gave them, less any that were null.
    pub args: Map<String, Value>,
    pub tool: Box<dyn Tool>,
}

impl Call {
    /// The error tells the model what to do instead.
    pub fn check(name: &str, arguments: &str) -> Result<Self, String> {
        let Some(entry) = TOOLS.iter().find(|entry| entry.name == name) else {
            let names: Vec<_> = TOOLS.iter().map(|entry| entry.name).collect();
            let name = plain::clip(name, 80);
            return Err(format!("There is no tool {name:?}. The tools are: {}.", names.join(", ")));
        };
        let arguments = Some(arguments.trim()).filter(|it| !it.is_empty());
        let mut args: Map<String, Value> = serde_json::from_str(arguments.unwrap_or("{}"))
            .map_err(|error| {
                let cause = plain::gist(&error.to_string(), 200);
                format!(
                    "{name} did not run: its arguments are not one complete JSON object ({cause})."
                )
            })?;
        args.retain(|_, value| !value.is_null());
        let tool = (entry.parse)(&args)
            .map_err(|cause| format!("{name} did not run: {}.", plain::clip(&cause, 300)))?;
        Ok(Self { name: entry.name, args, tool })
    }
}

/// Proposes that the file at `path` become `after`, which has `new_text` in it.
fn propose(
    path: ProjectPath,
    before: Option<&Text>,
    after: &Text,
    new_text: &str,
) -> Result<Outcome, Refusal> {
    if before == Some(after) {
        return Err(Refusal(format!("That would change nothing: {path} already reads so.")));
    }
    if new_text.contains('\0') {
        return Err(Refusal("The new text holds a NUL byte. Only text can be written.".into()));
    }
    if before.is_some_and(|text| !text.is_unicode()) && !new_text.is_ascii() {
        return Err(Refusal(format!(
            "{path} is not UTF-8, so only ASCII can safely be written to it. \
             Use edit_file on a part that is plain ASCII."
        )));
    }
    let files = vec![FileChange::new(path, before, after)?];
    Ok(Outcome::Propose(Proposal::Change(Change { files })))
}
