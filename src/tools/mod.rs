//! The tools, one file each. A tool never writes or starts anything: it gives the model some text,
//! or gives the agent a proposal.

mod apply_patch;
mod ask_user;
mod call;
mod context;
mod delete_file;
mod edit_file;
mod entry;
mod execute_command;
mod explain_concept;
mod fetch_url;
mod foreign;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod give_up;
mod hits;
mod job;
mod list_files;
mod load_tools;
mod matching;
mod missing;
mod move_file;
mod notebook;
mod output;
mod place;
mod placeholder;
mod portable;
mod read_file;
mod remote;
mod repair;
mod replace_pattern;
mod revert_change;
mod schema;
mod search_code;
mod set;
mod shifts;
mod skill;
mod spelling;
mod subagent;
mod update_plan;
mod write_file;

pub use call::{Call, RawCall};
pub use context::{Context, output_budget, read_approval, seen_whole};
pub use entry::ToolEntry;
pub use fetch_url::Fetch;
pub use job::{JobAction, JobCall};
pub use load_tools::{LOAD_TOOLS, names_to_load};
pub use output::SavedOutput;
pub use portable::SCHEMA_BYTES;
pub use remote::RemoteTool;
pub use repair::{Repair, Repairs};
pub use set::{Audience, LeftOut, MOST_REMOTE_TOOLS, ToolSet, are_many};
pub use shifts::{FileShifts, Shifts};

use crate::bus::{Goal, Hit, Picture, Run, Seen};
use crate::workspace::{Change, FileError};
use call::Args;
use context::Knowledge;

/// A tool's checked arguments. The doc comments on the type and its fields are what the model is
/// told, so every word in them is paid for in every request. A field that is marked as hidden is
/// taken from a model that gives it, and is not offered.
pub trait Tool: Send {
    /// Checks what the types of the arguments cannot say.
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

    /// Whether its path may be in the scratch folder.
    fn works_in_scratch(&self) -> bool {
        true
    }

    /// Whether it can run on changes that are not written yet, as it reads only the workspace.
    fn can_be_drafted(&self) -> bool {
        true
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal>;
}

/// What a tool does. Other modules go by this, and not by a tool's name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolKind {
    /// It shows a file, a folder or a definition.
    Read,
    /// It looks for a query, which may be any text.
    Search,
    /// It proposes the whole content of one file.
    Write,
    /// It proposes a change to a part of one file.
    Edit,
    /// It proposes changes to any number of files.
    MultiEdit,
    Delete,
    /// It proposes a shell command.
    Command,
    /// It acts on a command that is still running.
    Job,
    /// It proposes a call of an MCP server.
    Remote,
    /// It proposes to get a web page.
    Fetch,
    /// It hands a task to an agent that only reads.
    Subagent,
    /// It loads a skill.
    Skill,
    Plan,
    /// It asks the user a question.
    Ask,
    GiveUp,
}

impl ToolKind {
    /// Whether a tool of this kind proposes a change to files.
    pub fn changes_files(self) -> bool {
        matches!(self, Self::Write | Self::Edit | Self::MultiEdit | Self::Delete)
    }

    /// Whether a tool of this kind only looks at the project.
    pub fn only_looks(self) -> bool {
        matches!(self, Self::Read | Self::Search)
    }

    /// Whether a tool of this kind sets a program to work, which may read or write any file.
    pub fn runs_program(self) -> bool {
        matches!(self, Self::Command | Self::Job | Self::Remote)
    }
}

/// What a tool has come to.
pub enum Outcome {
    /// Text for the model. Its first line sums it up, and is all that a narrow trace shows.
    Text(String),
    /// Text that shows some lines of a project file.
    Lines(String, Seen),
    /// The text of a search, with the places where it shows code.
    Hits(String, Vec<Hit>),
    Picture(Picture),
    /// A change to propose, with what was fixed or left out in making it.
    Change {
        change: Change,
        repairs: Repairs,
    },
    Command(Run),
    Job(JobCall),
    Fetch(Fetch),
    /// A task for a subagent.
    Task(String),
    /// The name of a skill to load.
    Skill(String),
    Plan(Vec<Goal>),
    Question(String),
    GiveUp(String),
}

impl Outcome {
    fn change(change: Change) -> Self {
        Self::Change { change, repairs: Repairs::default() }
    }
}

/// Whether `line` of a result is only a hint beside it: of ignored files or arguments, of similar paths, or of
/// files that have to be read again.
pub fn is_hint(line: &str) -> bool {
    [place::PASSED_OVER, missing::NEAREST, IGNORED, OUTDATED]
        .iter()
        .any(|start| line.starts_with(start))
}

const IGNORED: &str = "[Ignored, as this tool has no such";
const OUTDATED: &str = "[It has changed files that you have read:";

/// The hint that names the `paths` which a command has changed under the model.
pub fn hint_of_outdated(paths: &[String]) -> String {
    format!("{OUTDATED} {}]", crate::plain::join_truncated(paths, 8))
}

/// The hint that names the arguments which a tool does not have.
pub fn hint_of_ignored(names: &[String]) -> String {
    let noun = if names.len() > 1 { "arguments" } else { "argument" };
    format!("{IGNORED} {noun}: {}]", crate::plain::join_truncated(names, 8))
}

/// Why a tool could not do as asked, worded for the model.
#[derive(Debug)]
pub struct Refusal(pub String);

impl From<FileError> for Refusal {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}
