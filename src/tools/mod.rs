//! The tools, one file each. A tool never writes or starts anything: it gives the model some text,
//! or gives the agent a proposal.

mod ask_user;
mod call;
mod context;
mod delete_file;
mod edit_file;
mod execute_command;
mod explain_concept;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod give_up;
mod hits;
mod job;
mod list_files;
mod matching;
mod placeholder;
mod read_file;
mod remote;
mod repair;
mod replace_pattern;
mod revert_change;
mod schema;
mod search_code;
mod spelling;
mod update_plan;
mod write_file;

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub use call::{Call, Invalid};
pub use context::{Context, clearance, seen_whole};
pub use job::{JobAction, JobCall};
pub use remote::{RemoteTool, offer_remote};
pub use repair::{Repair, Repairs};

use crate::bus::{Goal, Hit, Run, Seen};
use crate::workspace::{Change, FileError};
use context::Knowledge;

const LONGEST_NAME: usize = 80;

/// In the order in which the model is told of them.
static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        entry::<read_file::ReadFile>("read_file", "read readtextfile openfile viewfile view cat getfile"),
        entry::<list_files::ListFiles>("list_files", "ls list listdir listdirectory glob findfiles"),
        entry::<search_code::SearchCode>("search_code", "search grep searchcodebase codebasesearch searchfiles grepsearch codesearch"),
        entry::<explain_concept::ExplainConcept>("explain_concept", "explain finddefinition"),
        entry::<write_file::WriteFile>("write_file", "write createfile writetofile savefile").proposing(),
        entry::<edit_file::EditFile>("edit_file", "edit strreplace replaceinfile searchreplace").proposing(),
        entry::<replace_pattern::ReplacePattern>("replace_pattern", "replaceall findandreplace").proposing(),
        entry::<delete_file::DeleteFile>("delete_file", "removefile").proposing(),
        entry::<revert_change::RevertChange>("revert_change", "revert").proposing(),
        entry::<execute_command::ExecuteCommand>("execute_command", "bash shell exec execute runcommand runshell runshellcommand runterminalcmd execcommand terminal").proposing(),
        entry::<job::JobCall>("job", "jobs").proposing(),
        entry::<update_plan::UpdatePlan>("update_plan", "todowrite setplan"),
        entry::<ask_user::AskUser>("ask_user", "askfollowupquestion askuserquestion"),
        entry::<give_up::GiveUp>("give_up", "abort"),
    ]
});

/// Our own, and then those of MCP servers.
pub fn all() -> impl Iterator<Item = &'static Entry> + Clone {
    TOOLS.iter().chain(remote::REMOTE.get().into_iter().flatten())
}

/// The tool that `name` means, in any letter case or usual spelling.
pub fn find(name: &str) -> Option<&'static Entry> {
    // Models put a namespace in front: `functions.read_file`.
    let last = name.rsplit('.').next().filter(|_| name.len() < LONGEST_NAME)?;
    let (whole, last) = (spelling::squashed(&name.replace('.', "")), spelling::squashed(last));
    let called = |name: &str| all().find(|entry| spelling::squashed(entry.name) == name);
    let mut others =
        all().filter(|entry| entry.other_names.split_whitespace().any(|it| it == last));
    // Two servers may have a tool of one name.
    let also_called = others.next().filter(|first| !first.is_remote || others.next().is_none());
    called(&whole).or_else(|| called(&last)).or(also_called)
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
    /// The same, for a search, with the places where it shows code.
    Hits(String, Vec<Hit>),
    /// A change to propose, with what was fixed or left out in making it.
    Change {
        change: Change,
        repairs: Repairs,
    },
    Command(Run),
    Job(JobCall),
    Plan(Vec<Goal>),
    Question(String),
    GiveUp(String),
}

impl Outcome {
    fn change(change: Change) -> Self {
        Self::Change { change, repairs: Repairs::default() }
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

type Parse = dyn Fn(&Map<String, Value>) -> Result<Box<dyn Tool>, String> + Send + Sync;

pub struct Entry {
    pub name: &'static str,
    /// In lower case with no separators, and a space between them.
    other_names: &'static str,
    /// It leads to a change or a command, so nothing in a call of it is guessed at.
    pub proposes: bool,
    pub is_remote: bool,
    pub description: String,
    schema: Value,
    parse: Box<Parse>,
}

fn entry<T: Tool + JsonSchema + DeserializeOwned + 'static>(
    name: &'static str,
    other_names: &'static str,
) -> Entry {
    let (description, schema) = schema::describe::<T>();
    Entry {
        name,
        other_names,
        proposes: false,
        is_remote: false,
        description,
        schema,
        parse: Box::new(|args| match serde_path_to_error::deserialize::<_, T>(args) {
            Ok(tool) => tool.check().map(|()| Box::new(tool) as _).map_err(String::from),
            Err(error) => Err(error.to_string()),
        }),
    }
}

impl Entry {
    fn proposing(self) -> Self {
        Self { proposes: true, ..self }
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

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.schema["properties"].as_object().into_iter().flatten()
    }
}
