//! The tools, one file each. A tool never writes or starts anything: it gives the model some text,
//! or gives the agent a proposal.

mod call;
mod context;
mod delete_file;
mod edit_file;
mod execute_command;
mod list_files;
mod matching;
mod placeholder;
mod read_file;
mod replace_pattern;
mod revert_change;
mod schema;
mod search_code;
mod spelling;
mod write_file;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use call::{Call, Invalid};
pub use context::{Context, clearance, seen_whole};
pub use spelling::Repairs;

use crate::bus::{Run, Seen};
use crate::workspace::{Change, FileError};
use context::Knowledge;

/// In the order in which the model is told of them.
pub static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        entry::<read_file::ReadFile>("read_file", "read readtextfile openfile viewfile view cat getfile"),
        entry::<list_files::ListFiles>("list_files", "ls list listdir listdirectory glob findfiles"),
        entry::<search_code::SearchCode>("search_code", "search grep searchcodebase codebasesearch searchfiles grepsearch codesearch"),
        entry::<write_file::WriteFile>("write_file", "write createfile writetofile savefile").proposing(),
        entry::<edit_file::EditFile>("edit_file", "edit strreplace replaceinfile searchreplace").proposing(),
        entry::<replace_pattern::ReplacePattern>("replace_pattern", "replaceall findandreplace").proposing(),
        entry::<delete_file::DeleteFile>("delete_file", "removefile").proposing(),
        entry::<revert_change::RevertChange>("revert_change", "revert").proposing(),
        entry::<execute_command::ExecuteCommand>("execute_command", "bash shell exec execute runcommand runshell runshellcommand runterminalcmd execcommand terminal").proposing(),
    ]
});

/// The tool that `name` means, in any letter case or usual spelling.
pub fn find(name: &str) -> Option<&'static Entry> {
    // Models put a namespace in front: `functions.read_file`.
    let name = spelling::squashed(name.rsplit('.').next().filter(|_| name.len() < 80)?);
    let means = |entry: &&Entry| {
        spelling::squashed(entry.name) == name || entry.other_names.split(' ').any(|it| it == name)
    };
    TOOLS.iter().find(means)
}

/// A tool's checked arguments. The doc comments on the type and its fields are what the model is
/// told, so every word in them is paid for in every request.
pub trait Tool: Send {
    /// What the types of the arguments cannot say.
    fn check(&self) -> Result<(), &'static str> {
        Ok(())
    }

    /// The path whose content the model would get.
    fn reads(&self) -> Option<&str> {
        None
    }

    /// The path whose content it could learn by trying one edit after another.
    fn probes(&self) -> Option<&str> {
        None
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal>;
}

pub enum Outcome {
    /// Its first line sums it up, and is all that a narrow trace shows.
    Text(String),
    /// The same, for some lines of a project file.
    Lines(String, Seen),
    /// `notes` say what was forgiven or passed over in drawing it up.
    Change {
        change: Change,
        notes: Vec<String>,
    },
    Command(Run),
}

impl Outcome {
    fn change(change: Change) -> Self {
        Self::Change { change, notes: Vec::new() }
    }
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
    /// In lower case with no separators, and a space between them.
    other_names: &'static str,
    /// It leads to a change or a command, so nothing in a call of it is guessed at.
    pub proposes: bool,
    pub description: String,
    /// With the arguments that are understood but not offered.
    full_schema: Value,
    parse: fn(&Map<String, Value>) -> Parsed,
}

fn entry<T: Tool + JsonSchema + DeserializeOwned + 'static>(
    name: &'static str,
    other_names: &'static str,
) -> Entry {
    let (description, full_schema) = schema::describe::<T>();
    Entry {
        name,
        other_names,
        proposes: false,
        description,
        full_schema,
        parse: |args| match serde_path_to_error::deserialize::<_, T>(args) {
            Ok(tool) => tool.check().map(|()| Box::new(tool) as _).map_err(String::from),
            Err(error) => Err(error.to_string()),
        },
    }
}

impl Entry {
    fn proposing(self) -> Self {
        Self { proposes: true, ..self }
    }

    /// The JSON Schema of its arguments, as the model is shown it.
    pub fn schema(&self) -> Value {
        schema::offered(&self.full_schema)
    }

    /// `{"path": string, "limit"?: integer}`
    pub fn signature(&self) -> String {
        schema::signature(&self.schema())
    }

    /// The argument that `given` means.
    pub fn argument(&self, given: &str) -> Option<&str> {
        self.fields().map(|(name, _)| name.as_str()).find(|name| spelling::names(name, given))
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.full_schema["properties"].as_object().into_iter().flatten()
    }
}
