//! Progress that a later event supersedes. None of it is logged.

use super::{
    AgentStatus, CommandId, DebuggerState, JobView, LspUpdate, ModelInfo, Preparation,
    ServerStatus, StyledLine,
};

/// One piece of progress.
#[derive(Clone, Debug, PartialEq)]
pub enum Delta {
    /// What the server said of the model before any session began.
    Model(Box<ModelInfo>),
    /// More bytes of the reply have arrived, whatever they turn out to be.
    Received(usize),
    /// The server says that the model is reasoning, and may show none of it.
    Reasoning,
    Thought(String),
    Text(String),
    /// The last token has come.
    Streamed,
    /// The call being written, as far as it is known.
    Call {
        tool: String,
        target: String,
    },
    /// A preview of the change being written starts, or starts over. Its first line is line
    /// `first_line` of the file, counted from 0. If it is `whole`, it replaces all of the file.
    Preview {
        path: String,
        first_line: usize,
        whole: bool,
    },
    PreviewText(Side, String),
    /// The last lines of the running command's output.
    Output(Vec<StyledLine>),
    Job(JobView),
    Lsp(LspUpdate),
    /// The first request waits for MCP servers to start.
    Connecting,
    /// An external agent is being started.
    StartingAgent,
    /// An MCP server has started, or has failed to.
    Server(ServerStatus),
    /// The hooks with these names are running.
    RunningHooks(String),
    /// A switch of models waits for `api_key_command`, between turns. An `End` that is not logged follows.
    Unlocking,
    /// The project is being saved ahead of a command.
    Checkpointing,
    /// The watched command has ended. The log gets that when the agent is next free.
    Watched(super::Watched),
    /// The model is writing notes on the earlier steps.
    Summarising,
    /// The next request waits for free memory, or for [`super::Command::Continue`].
    WaitingForMemory,
    /// What the engine is doing ahead of a reply, or that it is done with that.
    Engine(Option<Preparation>),
    /// The progress of the subagent with this number.
    Subagent(u32, Box<Delta>),
    DebuggerState(DebuggerState),
    /// The agent has taken the command with this id, or says why it has not. Every command gets one of these.
    Answered {
        id: CommandId,
        result: Result<(), String>,
    },
    /// The agent's status. It is sent at the start, and whenever a part of it changes.
    Status(AgentStatus),
}

/// The text of a preview that a piece belongs to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Old,
    New,
}
