//! The tools that one agent offers its model.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde_json::Value;

use super::ToolKind::{
    self, Ask, Command, Delete, Edit, GiveUp, Job, MultiEdit, Plan, Read, Search, Write,
};
use super::spelling::squashed;
use super::{Args, Call, RawCall, RemoteTool, Repair, Repairs, ToolEntry};
use crate::plain;

const LONGEST_NAME: usize = 80;

/// stepglass's own tools, in the order in which the model is told of them.
static BUILT_IN: LazyLock<Vec<ToolEntry>> = LazyLock::new(|| {
    vec![
        ToolEntry::of::<super::read_file::ReadFile>("read_file", Read).basic(),
        ToolEntry::of::<super::list_files::ListFiles>("list_files", Read).basic(),
        ToolEntry::of::<super::search_code::SearchCode>("search_code", Search).basic(),
        ToolEntry::of::<super::explain_concept::ExplainConcept>("explain_concept", Read),
        ToolEntry::of::<super::write_file::WriteFile>("write_file", Write).basic(),
        ToolEntry::of::<super::edit_file::EditFile>("edit_file", Edit).basic(),
        ToolEntry::of::<super::replace_pattern::ReplacePattern>("replace_pattern", MultiEdit),
        ToolEntry::of::<super::delete_file::DeleteFile>("delete_file", Delete).basic(),
        ToolEntry::of::<super::revert_change::RevertChange>("revert_change", MultiEdit),
        ToolEntry::of::<super::execute_command::ExecuteCommand>("execute_command", Command).basic(),
        ToolEntry::of::<super::job::JobCall>("job", Job),
        ToolEntry::of::<super::update_plan::UpdatePlan>("update_plan", Plan),
        ToolEntry::of::<super::ask_user::AskUser>("ask_user", Ask),
        ToolEntry::of::<super::give_up::GiveUp>("give_up", GiveUp),
    ]
});

impl ToolKind {
    /// The kind of the built-in tool that has exactly this `name`, as a logged call does.
    pub fn of(name: &str) -> Option<Self> {
        BUILT_IN.iter().find(|entry| entry.name == name).map(|entry| entry.kind)
    }
}

/// The built-in tools, and after them those of an agent's MCP servers.
#[derive(Clone, Default)]
pub struct ToolSet {
    remote: Vec<Arc<ToolEntry>>,
}

impl ToolSet {
    /// The set that has only the built-in tools.
    pub fn built_in() -> &'static Self {
        static ONLY_BUILT_IN: ToolSet = ToolSet { remote: Vec::new() };
        &ONLY_BUILT_IN
    }

    /// Adds the tools of a server, each under a name that [`Self::find`] can tell from the others.
    pub fn add_remote(&mut self, tools: impl IntoIterator<Item = RemoteTool>) {
        let mut taken: HashSet<_> = self.remote.iter().map(|entry| squashed(&entry.name)).collect();
        for tool in tools {
            let name = tool.names().find(|name| taken.insert(squashed(name))).unwrap_or_default();
            self.remote.push(Arc::new(tool.into_entry(name)));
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

    /// The tool and the arguments that `call` means. It notes what had to be repaired.
    pub fn repair(
        &self,
        call: RawCall,
        repairs: &mut Repairs,
    ) -> Result<(&ToolEntry, Args), String> {
        let Some(entry) = self.find(&call.name) else {
            let names = self.all().map(|entry| &entry.name).join(", ");
            let name = plain::one_line(&call.name, LONGEST_NAME);
            return Err(format!("There is no tool {name:?}. The tools are: {names}."));
        };
        repairs.note_if(entry.name != call.name, Repair::alias(&call.name, &entry.name));
        Ok((entry, entry.arguments(call, repairs)?))
    }

    /// Checks a call whose arguments are the user's or a log's, where no repair is worth a note.
    pub fn call(&self, name: &str, args: &Args) -> Result<Call, String> {
        let call = RawCall { named: args.clone(), ..RawCall::new(name) };
        let (entry, args) = self.repair(call, &mut Repairs::default())?;
        entry.call(args)
    }

    /// Checks a call that stepglass itself makes. `args` is a JSON object.
    pub fn call_built_in(name: &str, args: Value) -> Result<Call, String> {
        Self::built_in().call(name, args.as_object().unwrap_or(&Args::new()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remote_tools_whose_names_are_alike_get_numbers() {
        let tool = |name: &str| RemoteTool {
            server: "s".into(),
            name: name.into(),
            description: String::new(),
            schema: Args::new(),
        };
        let mut tools = ToolSet::default();
        tools.add_remote(["a.b", "a_b"].map(tool));
        tools.add_remote([tool("AB")]);
        let remote = tools.all().filter(|entry| entry.is_remote());
        assert_eq!(remote.map(|entry| &entry.name).join(" "), "s__a_b s__a_b_2 s__AB_3");
    }
}
