//! Questions about past work, the project and the models. They are answered even while a turn runs, or with no model.

use super::{
    Bisection, Blame, CallId, Ending, Event, Fate, FileChange, Fork, Home, Import, Intervention,
    Profile, ProgressHandle, Resampled, RestoreKind, RestorePlan, Sampling, ServerStatus,
    SetupOutcome, SetupStep, TestRun, Undone,
};
use crate::page::{Block, Page};

#[derive(Debug, PartialEq)]
pub enum Query {
    /// Lists sessions. It is quick, as it reads only the start of each log.
    Sessions {
        everywhere: bool,
    },
    Search(Search),
    Trace(String),
    Inspect(Place),
    Cost(String),
    /// What has been taken back of these sessions, the last of which is the one on screen.
    Undone(Vec<String>, Home),
    Compare(String, String),
    /// Who wrote the lines of a file: as a `change` of a session left it, or else as it is now.
    Blame {
        path: String,
        change: Option<(String, FileChange)>,
    },
    /// What led to a call, and the tests after it.
    Story(CallId),
    Bisect {
        session: String,
        command: Option<String>,
        progress: ProgressHandle,
    },
    /// The request of a step, or else the next one.
    Profile {
        session: String,
        step: Option<u32>,
    },
    /// What sampling would cost.
    Estimate(Sampling),
    Resample(Sampling, ProgressHandle),
    Delete(String),
    Plan(RestoreKind),
    PlanRewind(Rewind),
    Rewind(Rewind, RestorePlan),
    CarryOut(RestorePlan),
    StoreSize,
    /// The list of extensions, with what has come of starting these servers.
    Extensions(Vec<ServerStatus>),
    /// What of the project's waits for trust.
    Untrusted,
    /// Saves the answer to a [`super::TrustQuestion`].
    Trust {
        keys: Vec<String>,
        is_trusted: bool,
    },
    /// The project's files that are most like this.
    Paths(String),
    Setup(SetupStep, ProgressHandle),
}

#[derive(Debug)]
pub enum QueryResult {
    Sessions(Vec<SessionSummary>),
    Hits(Search, Vec<SessionSummary>),
    Trace(Vec<Event>),
    Page(Place, Vec<Block>),
    Cost(Vec<Block>),
    Extensions(Vec<Block>),
    /// It is `None` if the project's config is among it, which only `stepglass trust` shows.
    Untrusted(Option<Vec<super::TrustQuestion>>),
    Undone(String, Undone),
    Comparison(Comparison),
    Blame(Blame),
    Story(Vec<Block>),
    Bisection(Bisection),
    Profile(Profile),
    Estimate(Sampling, Vec<String>),
    Resampled(Resampled),
    Deleted(String),
    Plan(RestorePlan),
    RewindPlan(Rewind, RestorePlan),
    /// The new session's id, and words for the user.
    Rewound(String, String),
    Paths(String, Vec<String>),
    /// What a step of the set-up, known by its progress handle, has led to.
    Setup(ProgressHandle, anyhow::Result<SetupOutcome>),
    /// A message for the user.
    Said(String),
}

/// One page of the inspector, for one step.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub session: String,
    pub step: u32,
    pub page: Page,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rewind {
    pub session: String,
    /// The step to go back to the start of. With none, it goes to the session's end.
    pub step: Option<u32>,
    /// The call of that step to go back to the start of, counted from 1.
    pub call: Option<u32>,
    pub files: bool,
    pub conversation: bool,
    /// What the user does to the new session. With any, its turn goes on at once.
    pub then: Vec<Intervention>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Search {
    pub words: String,
    /// Whether to search every project.
    pub everywhere: bool,
    pub only: Option<Filter>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Filter {
    Errors,
    Repairs,
    Changes,
}

#[derive(Clone, Debug)]
pub struct SessionSummary {
    pub id: String,
    pub home: Home,
    /// The first prompt.
    pub task: String,
    pub updated: jiff::Timestamp,
    pub fork: Option<Fork>,
    pub imported: Option<Import>,
    /// How many of the sessions that it stems from stand above it in the list.
    pub depth: usize,
    /// The figures of the whole log. Only a search gives them.
    pub digest: Option<std::sync::Arc<Digest>>,
    /// Where a search found its words, unless that is in the task.
    pub excerpt: Option<String>,
    /// Whether any of its work has been undone. Only a search says so.
    pub fate: Option<Fate>,
}

/// The facts about a session for which its whole log has to be read.
#[derive(Clone, Debug, Default)]
pub struct Digest {
    pub steps: u32,
    pub errors: u32,
    pub repairs: u32,
    /// How its last turn ended, unless that broke off.
    pub ending: Option<Ending>,
    /// The verdict of its latest run of tests.
    pub tests: Option<TestRun>,
    pub changed: Vec<String>,
    /// Those that an action names, and those that were changed.
    pub files: Vec<String>,
    pub prompts: Vec<String>,
    /// The latest prompts, actions and answers, each with its step.
    pub outline: Vec<(u32, String)>,
}

/// Two sessions from where they part.
#[derive(Debug)]
pub struct Comparison {
    pub ids: [String; 2],
    /// What they have in common, in words.
    pub shared: String,
    /// What each did next, and after that, and so on.
    pub rows: Vec<[Vec<Block>; 2]>,
}

impl SessionSummary {
    /// What shows its place in a tree of forks.
    pub fn branch(&self) -> String {
        self.depth
            .checked_sub(1)
            .map_or(String::new(), |above| format!("{}└ ", "  ".repeat(above.min(12))))
    }

    pub fn local_time(&self) -> String {
        let local = self.updated.to_zoned_datetime(jiff::tz::TimeZone::system());
        local.strftime("%Y-%m-%d %H:%M").to_string()
    }
}
