//! The tools that one agent offers its model.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde_json::Value;

use super::ToolKind::{
    self, Ask, Command, Delete, Edit, Fetch, GiveUp, Job, MultiEdit, Plan, Read, Search, Skill,
    Subagent, Write,
};
use super::entry::Fitted;
use super::portable::Portable;
use super::spelling::squashed;
use super::{Args, Call, RawCall, RemoteTool, Repair, Repairs, ToolEntry, foreign};
use crate::plain;

const LONGEST_NAME: usize = 80;
/// The most tools that every provider takes in a request. It is the limit of OpenAI's chat endpoint.
const MOST_TOOLS: usize = 128;
pub const MOST_REMOTE_TOOLS: usize = 2000;

/// Whether `count` MCP tools, whose definitions take `bytes`, are so many that each is sent only once it is wanted.
pub fn are_many(count: usize, bytes: usize) -> bool {
    count > 32 || count > 8 && bytes > 32 << 10
}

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
        ToolEntry::of::<super::move_file::MoveFile>("move_file", MultiEdit),
        ToolEntry::of::<super::apply_patch::ApplyPatch>("apply_patch", MultiEdit).hidden(),
        ToolEntry::of::<super::revert_change::RevertChange>("revert_change", MultiEdit),
        ToolEntry::of::<super::execute_command::ExecuteCommand>("execute_command", Command).basic(),
        ToolEntry::of::<super::job::JobCall>("job", Job),
        ToolEntry::of::<super::fetch_url::FetchUrl>("fetch_url", Fetch),
        ToolEntry::of::<super::subagent::Subagent>("subagent", Subagent),
        ToolEntry::of::<super::skill::LoadSkill>("skill", Skill),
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
    /// The tool that loads the remote ones, if they are many.
    loader: Option<Arc<ToolEntry>>,
    /// Those of them that the conversation has loaded.
    loaded: Vec<String>,
    has_skills: bool,
    pub audience: Audience,
}

/// Whom the tools are offered to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Audience {
    #[default]
    Capable,
    /// A model that is known to be small. It is offered few tools, and may still call any.
    Small,
    /// A subagent, for which only the tools that read exist.
    Subagent,
}

/// The names of a server's tools that the model is not offered, by cause.
#[derive(Debug, Default, PartialEq)]
pub struct LeftOut {
    pub for_size: Vec<String>,
    pub for_room: Vec<String>,
}

impl ToolSet {
    /// The set that has only the built-in tools.
    pub fn built_in() -> &'static Self {
        static ONLY_BUILT_IN: ToolSet = ToolSet {
            remote: Vec::new(),
            loader: None,
            loaded: Vec::new(),
            has_skills: false,
            audience: Audience::Capable,
        };
        &ONLY_BUILT_IN
    }

    /// Adds the tools of each of `servers`, under names that [`Self::find`] can tell apart, and says
    /// for each what was left out. The servers take turns at the room, so a small one loses nothing
    /// to a large one.
    pub fn add_remote(&mut self, servers: Vec<Vec<RemoteTool>>) -> Vec<LeftOut> {
        let mut left_out = Vec::from_iter(servers.iter().map(|_| LeftOut::default()));
        let numbered = servers.into_iter().enumerate().flat_map(|(server, tools)| {
            tools.into_iter().enumerate().map(move |(turn, tool)| (turn, server, tool))
        });
        let (room, mut chosen) = (MOST_REMOTE_TOOLS, Vec::new());
        for (_, server, tool) in numbered.sorted_by_key(|(turn, ..)| *turn) {
            match (chosen.len() < room).then(|| Portable::new(&tool.schema)) {
                Some(Some(portable)) => chosen.push((server, tool, portable)),
                Some(None) => left_out[server].for_size.push(tool.name),
                None => left_out[server].for_room.push(tool.name),
            }
        }
        chosen.sort_by_key(|(server, ..)| *server);
        let mut taken: HashSet<_> = self.all().map(|entry| squashed(&entry.name)).collect();
        let size = |tool: &RemoteTool| tool.description.len() + tool.schema.to_string().len();
        let is_deferred =
            are_many(chosen.len(), chosen.iter().map(|(_, tool, _)| size(tool)).sum());
        for (_, tool, portable) in chosen {
            let name = tool.names().find(|name| taken.insert(squashed(name))).unwrap_or_default();
            self.remote.push(Arc::new(tool.into_entry(name, portable)));
        }
        self.loader = is_deferred.then(|| Arc::new(super::load_tools::entry(self.remote.clone())));
        left_out
    }

    /// The set as it is offered in a conversation that has `wanted` those MCP tools, the latest last.
    pub fn fitted(&self, wanted: &[String], has_skills: bool) -> Self {
        let loaded = wanted.iter().rev().take(MOST_TOOLS - BUILT_IN.len() - 1).cloned().collect();
        Self { loaded, has_skills, ..self.clone() }
    }

    /// The names of the MCP tools, if they have to be loaded. The list stays as it is when some are.
    pub fn unloaded(&self) -> Option<String> {
        self.loader.as_ref().map(|_| self.remote.iter().map(|entry| &entry.name).join(", "))
    }

    pub fn all(&self) -> impl Iterator<Item = &ToolEntry> + Clone {
        let all =
            BUILT_IN.iter().chain(self.loader.iter().chain(&self.remote).map(|entry| &**entry));
        all.filter(|entry| {
            self.audience != Audience::Subagent
                || matches!(entry.kind, Read | Search | Command | Fetch | Skill)
        })
    }

    /// The tools that the model is told of.
    pub fn offered(&self) -> impl Iterator<Item = &ToolEntry> + Clone {
        self.all().filter(|entry| match self.audience {
            _ if entry.kind == Skill => self.has_skills,
            _ if entry.is_remote() => {
                self.loader.as_ref().is_none_or(|it| it.name == entry.name)
                    || self.loaded.contains(&entry.name)
            }
            Audience::Small => entry.is_basic || entry.kind == GiveUp,
            Audience::Capable | Audience::Subagent => !entry.is_hidden,
        })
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
        mut call: RawCall,
        repairs: &mut Repairs,
    ) -> Result<(&ToolEntry, Fitted), String> {
        let named = self.find(&call.name);
        let own =
            named.or_else(|| Self::built_in().find(&call.name)).filter(|entry| !entry.is_remote());
        let meant = own.and_then(|entry| foreign::translate(&entry.name, &mut call, repairs));
        let Some(entry) = meant.map_or(named, |name| self.find(name)) else {
            let names = self.offered().map(|entry| &entry.name).join(", ");
            let name = plain::one_line(&call.name, LONGEST_NAME);
            return Err(format!("There is no tool {name:?}. The tools are: {names}."));
        };
        repairs.note_if(entry.name != call.name, Repair::alias(&call.name, &entry.name));
        repairs.note_if(entry.is_hidden, Repair::Patch);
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

    fn tool(server: &str, name: &str) -> RemoteTool {
        let (server, name) = (server.into(), name.into());
        RemoteTool { server, name, description: String::new(), schema: Value::Null }
    }

    fn remote_names(tools: &ToolSet) -> Vec<&str> {
        tools.remote.iter().map(|entry| entry.name.as_str()).collect()
    }

    #[test]
    fn each_remote_tool_gets_a_name_of_its_own_that_every_provider_takes() {
        let (mut tools, long) = (ToolSet::default(), "s".repeat(70));
        let given =
            [("s", "a.b"), ("s", "a_b"), ("s", "AB"), ("read", "file"), ("1b", "t"), (&long, "t")];
        tools.add_remote(vec![given.map(|(server, name)| tool(server, name)).into()]);
        let cut = format!("{}__t", &long[..57]);
        let names = ["s__a_b", "s__a_b_2", "s__AB_3", "read__file_2", "mcp_1b__t", &cut];
        assert_eq!(remote_names(&tools), names);
        assert_eq!(tools.find("1b__t").unwrap().name, "mcp_1b__t");
    }

    #[test]
    fn servers_share_the_room_and_a_small_one_loses_nothing() {
        let server = |(name, count): (&str, usize)| {
            Vec::from_iter((0..count).map(|number| tool(name, &format!("t{number}"))))
        };
        let (mut tools, room) = (ToolSet::default(), MOST_REMOTE_TOOLS);
        let left_out = tools.add_remote([("a", 2000), ("b", 1200), ("c", 4)].map(server).into());
        let wanted = Vec::from_iter((0..200).map(|number| format!("a__t{number}")));
        assert_eq!(tools.fitted(&wanted, true).offered().count(), MOST_TOOLS - 1);
        let kept = remote_names(&tools).into_iter().counts_by(|name| &name[..1]);
        assert_eq!((kept["a"] + kept["b"], kept["c"]), (room - 4, 4));
        assert!(kept["a"].abs_diff(kept["b"]) <= 1);
        assert_eq!(left_out[1].for_room[0], format!("t{}", kept["b"]));
        assert_eq!(left_out[2], LeftOut::default());
    }
}
