//! What happened. The screen, the model's context, `--json` and a past trace are each a fold over
//! these, and the log stores them as they are serialised here: see docs/sessions.md before a change.

use serde::{Deserialize, Serialize};

use super::{
    Action, Adaptation, Approve, Blob, Briefing, Cause, Change, Check, Decision, Defect, Delta,
    Diagnostic, Focus, Goal, Home, HookRun, Intervention, ModelInfo, Observation, Outcome, Picture,
    Proposal, Reply, Restoration, Seen, Sent, Skill, Stop, StopReason, Surroundings, ToolCall, Try,
    Usage, Watched,
};
use crate::locale::t;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// The header, which is always first. `version` is the log's format.
    Session {
        id: String,
        version: u32,
        #[serde(flatten)]
        home: Home,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fork: Option<Fork>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        imported: Option<Import>,
    },
    /// The events so far are copied from another session, and this one goes its own way from here.
    Forked {
        #[serde(flatten)]
        fork: Fork,
        /// What the model is told of the files.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        told: String,
    },
    /// The latest turn goes on, after it had ended or broken off.
    Resumed,
    /// The checkpoint of the project as it was when this turn began or was resumed.
    Snapshot {
        root: String,
    },
    /// The body of a request, just before it goes out.
    Sent(Sent),
    /// The agent has stopped, and waits for [`super::Command::Continue`].
    Paused(Stop),
    Intervened(Intervention),
    /// The stop is over.
    Continued,
    /// The output that the next observation gives only in part.
    #[serde(rename = "uncut")]
    FullOutput {
        output: Blob,
    },
    /// These bytes of a stored file are a provider key, which no export is to show.
    KeyAt {
        file: Blob,
        bytes: std::ops::Range<usize>,
    },
    /// A turn begins.
    Prompt {
        text: String,
    },
    /// The latest prompt is the user's own command, and no model is asked in this turn.
    ByHand,
    /// Hooks look at the latest prompt, or it is being filled in. Any step meanwhile only runs its shell lines.
    /// Unless `Prepared` follows, the model never gets it.
    Preparing,
    Prepared,
    /// The model gets `text` in place of the latest prompt. If a command or a server has given a
    /// part of it, `words` is the rest, in which alone an @ attaches a file.
    Expanded {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        words: Option<String>,
    },
    /// The skills that the model is offered from here on.
    Skills {
        skills: Vec<Skill>,
    },
    /// The model has loaded a skill or, if it is `sent_from` a file, the user has sent it along with the prompt.
    Skill {
        name: String,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        sent_from: Option<String>,
    },
    Hook(HookRun),
    /// A file of instructions, such as AGENTS.md. The model is to keep to `text`, in place of
    /// whatever `path` said before. One that is `nested` is told in the course of the conversation,
    /// and the others are part of the system prompt.
    Conventions {
        path: String,
        text: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        nested: bool,
        /// The globs of the files that a `nested` one is for. With none, those are the files in its folder.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        paths: Vec<String>,
    },
    /// The user's system prompt replaces the built-in one, unless it is empty.
    SystemPrompt {
        path: String,
        text: String,
    },
    /// What an MCP server says of its tools is part of the system prompt. An empty text withdraws it.
    McpInstructions {
        server: String,
        text: String,
    },
    /// The user has named `path` with an @ or pasted it, and the model gets `text` and any `picture`.
    Attached {
        path: String,
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        picture: Option<Picture>,
    },
    /// Whether the model may only read from here on.
    Planning {
        on: bool,
    },
    /// The model that is asked from here on, and its protocol.
    Model(ModelInfo),
    /// What the model is told of the project along with the latest prompt.
    Briefing(Briefing),
    /// The map of the project that goes with every request. It may be empty.
    Map {
        text: String,
    },
    /// The first is part of the system prompt. A later one goes with the next request.
    Surroundings(Surroundings),
    /// The model is told how many steps the turn has `left`, counting the next.
    StepsLeft {
        left: u32,
        text: String,
    },
    /// One event of the session's subagent with this `number`, which works for the call `id`.
    Subagent {
        number: u32,
        id: String,
        event: Box<Event>,
    },
    /// The model's plan, in place of any before.
    Plan {
        items: Vec<Goal>,
    },
    /// The model asks this, and the agent waits for [`super::Command::Reply`].
    Question {
        text: String,
    },
    /// What the user typed while the turn ran. The model gets it with the next request.
    Message {
        text: String,
    },
    /// The current command goes on running, as this job.
    Job {
        id: u32,
        command: String,
    },
    /// A job has ended, and the model is told so with the next request.
    JobEnded {
        id: u32,
        how: String,
    },
    /// The results of the steps up to this one are no longer sent, but for their first `keep` bytes.
    Masked {
        through: u32,
        keep: usize,
    },
    /// The session's pictures up to this one, counted from 1, are no longer sent.
    PicturesMasked {
        through: u32,
    },
    /// The reasoning of the steps up to this one is no longer sent back. If the server has `refused`
    /// it, neither are the signatures of their calls.
    ReasoningMasked {
        through: u32,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refused: bool,
    },
    /// A refused request got through with this change, which holds for the rest of the session.
    Adapted {
        /// The model, and the scheme, host and port of its server.
        server: String,
        #[serde(flatten)]
        adaptation: Adaptation,
    },
    /// The steps up to this one are no longer sent, but `text` in their place.
    Summarised {
        through: u32,
        text: String,
        /// How many bytes of what the user has said in those steps and before them are kept.
        #[serde(default = "usual_room")]
        room: usize,
        /// The tokens of the request for the summary.
        #[serde(default)]
        usage: Usage,
    },
    /// The last try for a summary has failed too.
    SummaryFailed {
        cause: String,
        usage: Usage,
    },
    /// A request that is no part of the conversation, such as one for a commit message, has ended.
    SideReply {
        usage: Usage,
    },
    /// A warning for the user, which the model does not get.
    Warning {
        text: String,
    },
    /// The request failed with `reply`, none of which is used, and will be sent again within `wait_ms`.
    Retry {
        cause: String,
        wait_ms: u64,
        loading: bool,
        reply: Reply,
    },
    /// The mistakes in the reply that were repaired.
    Repaired {
        repairs: Vec<String>,
    },
    /// The model means to write `path`, and is asked in `text` for the content.
    ContentAsked {
        path: String,
        text: String,
        /// The content that it gave before left out some definitions, and `text` says so.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        after_omission: bool,
    },
    /// The next request holds this question, and not the conversation.
    Focused(Focus),
    /// The reply is an ordinary step and no answer to the question, so the conversation goes on from it.
    Unfocused,
    /// The model has chosen this option of the question.
    Chosen {
        label: String,
    },
    /// The reply to the question is not proposed, and the model is not told.
    Discarded {
        defect: Defect,
    },
    /// Step `step` of the session begins. It is step `nth` of its turn, which may take `limit`.
    Request {
        step: u32,
        nth: u32,
        limit: u32,
    },
    /// Ends every request, also one that failed or was cancelled.
    Reply(Reply),
    /// Reasoning that the protocol marks as such.
    Thought {
        text: String,
    },
    /// Words for the user that do not end the turn.
    Remark {
        text: String,
    },
    /// A valid call. Exactly one observation follows it before the next action.
    Action(Action),
    /// A reply, or the one `call` in it, that could not be used, and what the model is told.
    Correction {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        call: Option<ToolCall>,
    },
    /// What the current action would do. If it `waits`, the agent needs a decision with this id.
    Proposal {
        id: u64,
        waits: bool,
        /// Whether it writes to `.git` or to settings, so it is asked for in every mode.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        guarded: bool,
        /// The id of the review in which it has been decided, along with other edits.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        review: Option<u64>,
        #[serde(flatten)]
        proposal: Proposal,
    },
    Decision(Decision),
    /// What these `calls` of the latest reply would do together. Their actions follow the decision.
    Review {
        id: u64,
        waits: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        guarded: bool,
        calls: Vec<String>,
        /// Why each other edit of the reply cannot be made, after its path.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        failed: Vec<String>,
        #[serde(flatten)]
        change: Change,
    },
    /// The decision on a review.
    Reviewed(Decision),
    /// Nothing was written, because of what someone else `saved` while the proposal waited.
    Conflict {
        saved: Change,
    },
    /// What has really happened to the project's files, but for `more` of them.
    Changed {
        by: Cause,
        #[serde(flatten)]
        change: Change,
        more: usize,
        /// The files that git ignores are only named.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ignored: Vec<String>,
    },
    /// The errors that the latest edits have added, as language servers see them. The model is told too.
    Diagnostics {
        errors: Vec<Diagnostic>,
    },
    /// The model has been shown, or has itself written, these lines of a file.
    Seen(Seen),
    /// The user has undone or redone something, and the model is told with the next request.
    Restored(Restoration),
    /// The approval mode from here on.
    Mode {
        approve: Approve,
    },
    /// Commands that start with `prefix` run without approval from here on.
    Allowed {
        prefix: String,
        for_good: bool,
    },
    /// Pages of `host` are fetched without approval from here on.
    AllowedHost {
        host: String,
        for_good: bool,
    },
    /// The result of an action.
    Observation(Observation),
    /// The user's check has run. The model is told of a failure.
    Checked(Check),
    /// It may come at any later time, also after the end of its turn. The model is not told.
    Watched(Watched),
    /// This turn is the try with that `number`. `text` tells the model of the one before.
    Trying {
        number: u32,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        text: String,
        /// The longest that the check has taken in those, where it has ended by itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        check_ms: Option<u64>,
    },
    /// A try has ended. Its own events were those of a subagent.
    Tried(Try),
    Answer {
        text: String,
    },
    /// What a turn has changed. It comes just before the end of a turn that changed files, or was asked to.
    Outcome(Outcome),
    /// Ends every turn. `message` gives the cause and what to try, unless it was answered.
    End {
        ending: Ending,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        message: String,
        /// Why a limit or a guard has stopped it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reason: Option<StopReason>,
    },
    /// The agent has switched to the session that holds these events. It is never logged.
    #[serde(skip)]
    Opened(Vec<Event>),
    /// Progress that a later event supersedes. It is never logged.
    #[serde(skip)]
    Live(Delta),
}

/// The room for the user's words in a summary that names none, as in log format 3.
fn usual_room() -> usize {
    6000
}

impl Event {
    /// The event itself or, if it only wraps one of a subagent, that one.
    pub fn unwrapped(&self) -> &Self {
        if let Self::Subagent { event, .. } = self { event } else { self }
    }

    fn unwrapped_mut(&mut self) -> &mut Self {
        if let Self::Subagent { event, .. } = self { event } else { self }
    }

    /// The change in it, whose content the store has to keep.
    pub fn change(&self) -> Option<&Change> {
        match self.unwrapped() {
            Self::Proposal { proposal: Proposal::Change(change), .. }
            | Self::Decision(Decision { edited: Some(Proposal::Change(change)), .. })
            | Self::Review { change, .. }
            | Self::Reviewed(Decision { edited: Some(Proposal::Change(change)), .. })
            | Self::Conflict { saved: change }
            | Self::Changed { change, .. } => Some(change),
            _ => None,
        }
    }

    pub fn change_mut(&mut self) -> Option<&mut Change> {
        match self.unwrapped_mut() {
            Self::Proposal { proposal: Proposal::Change(change), .. }
            | Self::Decision(Decision { edited: Some(Proposal::Change(change)), .. })
            | Self::Review { change, .. }
            | Self::Reviewed(Decision { edited: Some(Proposal::Change(change)), .. })
            | Self::Conflict { saved: change }
            | Self::Changed { change, .. } => Some(change),
            _ => None,
        }
    }

    /// The pictures in it, whose content the store has to keep.
    pub fn pictures(&self) -> &[Picture] {
        match self.unwrapped() {
            Self::Attached { picture, .. } => picture.as_slice(),
            Self::Observation(observation) => &observation.pictures,
            _ => &[],
        }
    }

    pub fn pictures_mut(&mut self) -> &mut [Picture] {
        match self.unwrapped_mut() {
            Self::Attached { picture, .. } => picture.as_mut_slice(),
            Self::Observation(observation) => &mut observation.pictures,
            _ => &mut [],
        }
    }

    /// The tokens of the request that it ends, whether or not the reply was of any use.
    pub fn usage(&self) -> Option<Usage> {
        match self.unwrapped() {
            Self::Reply(reply) | Self::Retry { reply, .. } => Some(reply.usage),
            Self::Summarised { usage, .. } | Self::SummaryFailed { usage, .. } => Some(*usage),
            Self::SideReply { usage } => Some(*usage),
            _ => None,
        }
    }

    /// All the content that it names.
    pub fn blobs_mut(&mut self) -> Vec<&mut Blob> {
        match self.unwrapped_mut() {
            Self::FullOutput { output: blob } | Self::KeyAt { file: blob, .. } => vec![blob],
            shown @ (Self::Attached { .. } | Self::Observation(_)) => {
                shown.pictures_mut().iter_mut().map(|picture| &mut picture.content).collect()
            }
            other => {
                let files = other.change_mut().into_iter().flat_map(|change| &mut change.files);
                let versions = files.flat_map(super::FileChange::versions_mut);
                versions.map(|version| &mut version.content).collect()
            }
        }
    }
}

/// The log of another agent that a session was read from. Such a session is read-only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub agent: String,
    pub file: String,
}

impl Import {
    /// Says that the session with this `id` cannot be changed or run.
    pub fn refusal(&self, id: &str) -> String {
        t!("import-read-only", id, agent = &self.agent)
    }
}

/// The place in another session that a session was rewound to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fork {
    pub from: String,
    /// The step just before which it was rewound. With none, it was rewound to that session's end.
    pub step: Option<u32>,
    /// The call of that step just before which it was rewound, if the step's earlier ones stay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<u32>,
    /// Whether these were rewound.
    pub files: bool,
    pub conversation: bool,
}

impl Fork {
    /// Returns where it was rewound to, such as `before step 3`.
    pub fn place(&self) -> String {
        match (self.step, self.call) {
            (None, _) => t!("fork-at-end"),
            (Some(step), None) => t!("fork-before-step", step),
            (Some(step), Some(call)) => t!("fork-before-call", step, call),
        }
    }

    /// Whether it has all of the step with this `number`.
    pub fn keeps_step(&self, number: u32) -> bool {
        !self.conversation || self.step.is_none_or(|cut| number < cut)
    }

    pub fn describe(&self) -> String {
        let (place, from) = (self.place(), &self.from);
        match (self.files, self.conversation) {
            (true, true) => t!("fork-of-both", place, from),
            (true, false) => t!("fork-of-files", place, from),
            (false, _) => t!("fork-of-conversation", place, from),
        }
    }
}

/// How a turn has ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Answered,
    Cancelled,
    /// A limit or guard ended the turn.
    Stopped,
    /// The server or the log failed.
    Failed,
}
