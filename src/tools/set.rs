//! The tools that one agent offers its model.

use std::sync::{Arc, LazyLock};

use serde_json::{Map, Value};

use super::spelling::squashed;
use super::{Call, Invalid, RemoteTool, Repair, Repairs, ToolEntry, ToolKind};
use crate::plain;

const LONGEST_NAME: usize = 80;

/// stepglass's own tools, in the order in which the model is told of them.
static BUILT_IN: LazyLock<Vec<ToolEntry>> = LazyLock::new(|| {
    vec![
        ToolEntry::of::<super::read_file::ReadFile>(
            "read_file",
            ToolKind::Read,
            "read readtextfile openfile viewfile view cat getfile",
        ),
        ToolEntry::of::<super::list_files::ListFiles>(
            "list_files",
            ToolKind::Read,
            "ls list listdir listdirectory glob findfiles",
        ),
        ToolEntry::of::<super::search_code::SearchCode>(
            "search_code",
            ToolKind::Read,
            "search grep searchcodebase codebasesearch searchfiles grepsearch codesearch",
        ),
        ToolEntry::of::<super::explain_concept::ExplainConcept>(
            "explain_concept",
            ToolKind::Read,
            "explain finddefinition",
        ),
        ToolEntry::of::<super::write_file::WriteFile>(
            "write_file",
            ToolKind::Edit,
            "write createfile writetofile savefile",
        ),
        ToolEntry::of::<super::edit_file::EditFile>(
            "edit_file",
            ToolKind::Edit,
            "edit strreplace replaceinfile searchreplace",
        ),
        ToolEntry::of::<super::replace_pattern::ReplacePattern>(
            "replace_pattern",
            ToolKind::Edit,
            "replaceall findandreplace",
        ),
        ToolEntry::of::<super::delete_file::DeleteFile>(
            "delete_file",
            ToolKind::Edit,
            "removefile",
        ),
        ToolEntry::of::<super::revert_change::RevertChange>(
            "revert_change",
            ToolKind::Edit,
            "revert",
        ),
        ToolEntry::of::<super::execute_command::ExecuteCommand>(
            "execute_command",
            ToolKind::Execute,
            "bash shell exec execute runcommand runshell runshellcommand runterminalcmd execcommand terminal",
        ),
        ToolEntry::of::<super::job::JobCall>("job", ToolKind::Execute, "jobs"),
        ToolEntry::of::<super::update_plan::UpdatePlan>(
            "update_plan",
            ToolKind::Talk,
            "todowrite setplan",
        ),
        ToolEntry::of::<super::ask_user::AskUser>(
            "ask_user",
            ToolKind::Talk,
            "askfollowupquestion askuserquestion",
        ),
        ToolEntry::of::<super::give_up::GiveUp>("give_up", ToolKind::Talk, "abort"),
    ]
});

/// The built-in tools, and after them those of an agent's MCP servers.
#[derive(Clone, Default)]
pub struct ToolSet {
    remote: Vec<Arc<ToolEntry>>,
}

impl ToolSet {
    pub fn built_in() -> &'static Self {
        static ONLY_BUILT_IN: ToolSet = ToolSet { remote: Vec::new() };
        &ONLY_BUILT_IN
    }

    pub fn add_remote(&mut self, tools: impl IntoIterator<Item = RemoteTool>) {
        for tool in tools {
            let is_taken = |name: &str| {
                self.remote.iter().any(|entry| squashed(&entry.name) == squashed(name))
            };
            self.remote.push(Arc::new(tool.into_entry(is_taken)));
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &ToolEntry> + Clone {
        BUILT_IN.iter().chain(self.remote.iter().map(|entry| &**entry))
    }

    /// The tool that `name` means, in any letter case or usual spelling.
    pub fn find(&self, name: &str) -> Option<&ToolEntry> {
        // Models put a namespace in front: `functions.read_file`.
        let last = name.rsplit('.').next().filter(|_| name.len() < LONGEST_NAME)?;
        let (whole, last) = (squashed(&name.replace('.', "")), squashed(last));
        let called = |name: &str| self.all().find(|entry| squashed(&entry.name) == name);
        let mut others = self.all().filter(|entry| plain::is_listed(&entry.aliases, &last));
        // Two servers may have a tool of one name.
        let also_called =
            others.next().filter(|first| !first.is_remote() || others.next().is_none());
        called(&whole).or_else(|| called(&last)).or(also_called)
    }

    /// Checks a call as the model wrote it, and notes what had to be repaired.
    pub fn check(
        &self,
        name: &str,
        unnamed: Vec<Value>,
        named: Map<String, Value>,
        repairs: &mut Repairs,
    ) -> Result<Call, Invalid> {
        let Some(entry) = self.find(name) else {
            let names = Vec::from_iter(self.all().map(|entry| entry.name.as_str())).join(", ");
            let name = plain::one_line(name, LONGEST_NAME);
            return Err(format!("There is no tool {name:?}. The tools are: {names}.").into());
        };
        if entry.name != name {
            repairs.note(Repair::alias(name, &entry.name));
        }
        Call::check(entry, unnamed, named, repairs)
    }

    /// Checks a call whose arguments are the user's or a log's, where no repair is worth a note.
    pub fn call(&self, name: &str, args: &Map<String, Value>) -> Result<Call, String> {
        self.check(name, Vec::new(), args.clone(), &mut Repairs::default())
            .map_err(|invalid| invalid.text)
    }
}
