//! What an action would do, and what was decided about it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Change;
use crate::locale::{self, t};
use crate::plain;
use crate::shell::{self, Join, Prefix};

/// An effect that an action asks for, and that may need approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proposal {
    Change(Change),
    Command(Run),
    /// A read of this absolute `path`, with the reason why it needs approval.
    Read {
        path: String,
        #[serde(rename = "is")]
        reason: ReadReason,
    },
}

/// Why a read needs approval. `Display` gives it in English, for the model and the reviewer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum ReadReason {
    #[serde(rename = "outside the project")]
    #[strum(to_string = "outside the project")]
    Outside,
    #[serde(rename = "likely to hold secrets")]
    #[strum(to_string = "likely to hold secrets")]
    Secret,
    #[serde(rename = "guarded by a hook")]
    #[strum(to_string = "guarded by a hook")]
    Hook,
}

impl ReadReason {
    /// The reason in the user's language.
    pub fn describe(self) -> String {
        match self {
            Self::Outside => t!("read-outside-project"),
            Self::Secret => t!("read-likely-secret"),
            Self::Hook => t!("read-guarded"),
        }
    }
}

/// A command, a job's input, an MCP call or a fetch that is to be run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// A command line, a job's input, a call's arguments as JSON, or an address.
    pub command: String,
    #[serde(default, skip_serializing_if = "Target::is_shell")]
    pub to: Target,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// The working folder, which is absolute and inside the project.
    pub folder: String,
    pub timeout_seconds: u64,
    /// What it may change that undo does not cover, in words.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub coverage: String,
    /// Whether it can write only in the project, the temp folder and the folders that the settings
    /// add.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sandboxed: bool,
    /// The commands of its line, counted from 0, that only read or that enter a folder of the project.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readers: Vec<usize>,
    /// The prefixes of the project's tests, which the user can allow for the session as they accept it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub offer: Vec<Prefix>,
}

/// What receives a [`Run`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    #[default]
    Shell,
    Job {
        id: u32,
        command: String,
    },
    /// An MCP server.
    Server {
        server: String,
        tool: String,
    },
    /// An external agent's own `tool`. The text is all that the agent has told of the call.
    Agent {
        tool: String,
        scope: Scope,
    },
    /// The tries of `--attempts`, each of which has the text run as its check.
    Tries,
    /// git, which takes the text as the message of this commit.
    Commit(Box<Commit>),
    /// A web server, which is asked for the address that the text is.
    Web {
        host: String,
        /// The address that has redirected to it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        from: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        caution: Option<Caution>,
    },
}

/// What the call of an external agent touches, which decides the mode that approves it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// It is an edit of the project's files, and counts as one.
    Files,
    /// It counts as a command.
    Unknown,
    /// It touches what is outside the project, or guarded, and is asked for in every mode.
    Guarded,
}

/// Why a fetch is asked for in every mode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caution {
    LinkLocal,
    /// A public host has redirected to a private one.
    PrivateRedirect,
}

impl Caution {
    pub fn describe(self) -> String {
        if self == Self::LinkLocal { t!("fetch-link-local") } else { t!("fetch-private-redirect") }
    }
}

/// What a commit would hold, in words for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    /// The branch, or `None` if HEAD is detached.
    pub branch: Option<String>,
    /// The prompts of the turns whose changes it holds.
    pub tasks: Vec<String>,
    /// A line for each file, such as `a.py +3 −1`.
    pub files: Vec<String>,
    /// What it holds that the user may not want in it.
    pub warnings: Vec<String>,
    /// What it leaves out.
    pub notes: Vec<String>,
}

impl Commit {
    /// The tool that its action names. No model is offered it.
    pub const TOOL: &str = "/commit";

    fn setting(&self) -> String {
        let branch = self.branch.clone().unwrap_or_else(|| t!("commit-detached"));
        match &self.tasks[..] {
            [task] => t!("commit-of-turn", branch, task = plain::clip(task, 80)),
            tasks => t!("commit-of-turns", branch, count = tasks.len()),
        }
    }
}

impl Target {
    pub fn is_shell(&self) -> bool {
        *self == Self::Shell
    }

    /// Whether the text is a command line.
    pub fn takes_line(&self) -> bool {
        matches!(self, Self::Shell | Self::Tries)
    }

    pub fn is_web(&self) -> bool {
        matches!(self, Self::Web { .. })
    }

    pub fn is_commit(&self) -> bool {
        matches!(self, Self::Commit(_))
    }
}

impl Run {
    /// Says where it runs, and for how long.
    pub fn setting(&self) -> String {
        let (folder, seconds) = (&self.folder, self.timeout_seconds);
        let setting = match &self.to {
            Target::Shell if self.background => t!("run-as-job", folder),
            Target::Shell if seconds >= crate::config::LONGEST_WAIT_SECONDS => t!("run-in", folder),
            Target::Shell | Target::Tries => t!("run-with-limit", folder, seconds),
            Target::Job { id, command } => {
                t!("run-job-input", id, command = plain::first_line(command, 200))
            }
            Target::Server { server, tool } => return t!("run-on-server", tool, server, seconds),
            Target::Agent { .. } => return t!("run-by-agent"),
            Target::Commit(commit) => return commit.setting(),
            Target::Web { host, from: None, .. } => t!("fetch-from", host),
            Target::Web { host, from: Some(from), .. } => {
                t!("fetch-redirected", host, from = plain::clip(from, 200))
            }
        };
        if self.sandboxed { t!("run-sandboxed", setting) } else { setting }
    }

    /// The commands of its line. There are none unless it is a shell's, and a plain chain or pipe.
    pub fn commands(&self) -> Vec<shell::Command> {
        self.to.is_shell().then(|| shell::parse(&self.command)).flatten().unwrap_or_default()
    }

    /// Whether every command in it only reads.
    pub fn only_reads(&self) -> bool {
        !self.background && !self.readers.is_empty() && self.readers.len() == self.commands().len()
    }

    /// Its line with `:`, which does nothing, in the place of each command that only reads.
    pub fn without_readers(&self) -> String {
        let mut line = self.command.clone();
        for (index, command) in self.commands().into_iter().enumerate().rev() {
            if self.readers.contains(&index) && command.name() != "cd" {
                line.replace_range(command.place, ":");
            }
        }
        line
    }

    /// The command that a rule would be for: not the `cd` before it, nor the `tail` after it.
    pub fn main_command(&self) -> Option<shell::Command> {
        let rank = |(index, command): &(usize, shell::Command)| {
            (!self.readers.contains(index), command.join != Join::Pipe)
        };
        self.commands().into_iter().enumerate().max_by_key(rank).map(|(_, command)| command)
    }

    /// The prefix to show before its text, such as `$`.
    pub fn lead(&self) -> String {
        match &self.to {
            Target::Shell | Target::Tries => "$".into(),
            Target::Job { id, .. } => t!("run-job-prefix", id),
            Target::Server { server, tool } => format!("{server}: {tool}"),
            Target::Agent { tool, .. } => format!("{tool}:"),
            Target::Commit(_) => "git commit".into(),
            Target::Web { .. } => "GET".into(),
        }
    }
}

impl Proposal {
    pub fn summary(&self) -> String {
        match self {
            Self::Change(change) => change.summary(),
            Self::Command(run) => {
                let is_titled = run.to.takes_line() || matches!(run.to, Target::Agent { .. });
                let shorten = if is_titled { plain::first_line } else { plain::one_line };
                format!("{} {}", run.lead(), shorten(&run.command, 120))
            }
            Self::Read { path, .. } => t!("proposal-read", path),
        }
    }
}

/// The answer to a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub id: u64,
    pub verdict: Verdict,
    pub by: Decider,
    /// The user's login, the mode, the prefixes or the reviewer's command.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub who: String,
    /// A choice for each part of the proposal. It is empty where the verdict says it all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Choice>,
    /// The proposal as the user has edited or split it, or the share of a review that falls to it.
    /// The choices are then of its parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edited: Option<Proposal>,
}

/// The answer to one part of a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Accepted,
    /// Accepted as the user edited it.
    Edited,
    Rejected,
    /// Rejected, for this reason.
    Comment(String),
    /// Left undecided, because the user had something to tell the model first.
    Unasked,
}

impl Choice {
    pub fn takes(&self) -> bool {
        matches!(self, Self::Accepted | Self::Edited)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Accepted,
    /// Some parts were accepted, and some rejected.
    Partial,
    Rejected,
    Cancelled,
}

impl Verdict {
    pub fn allows_effect(self) -> bool {
        matches!(self, Self::Accepted | Self::Partial)
    }
}

/// Who or what made a decision.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    User,
    /// The `--approve` mode.
    Approve,
    /// An allowed prefix.
    Rule,
    /// Nobody had to, as the command only reads.
    Reads,
    /// The command that the user's config names.
    Reviewer,
    DryRun,
    /// Plan mode.
    Plan,
    /// Nobody: a subagent may only read.
    ReadOnly,
    /// Nobody: it needed approval, and the run has no keyboard.
    Headless,
    /// Nobody: an external agent has done it without asking.
    Unasked,
    /// The log of another agent says that it was done, and not who had decided that.
    Imported,
}

impl Decision {
    pub fn whole(id: u64, verdict: Verdict, by: Decider) -> Self {
        Self { id, verdict, by, who: String::new(), choices: Vec::new(), edited: None }
    }

    pub fn of_parts(
        id: u64,
        by: Decider,
        mut choices: Vec<Choice>,
        edited: Option<Proposal>,
    ) -> Self {
        let verdict = match choices.iter().filter(|choice| choice.takes()).count() {
            0 if choices.iter().all_equal_value() == Ok(&Choice::Unasked) => Verdict::Cancelled,
            0 => Verdict::Rejected,
            taken if taken == choices.len() => Verdict::Accepted,
            _ => Verdict::Partial,
        };
        if matches!(choices.iter().all_equal_value(), Ok(Choice::Accepted | Choice::Rejected)) {
            choices.clear();
        }
        Self { choices, edited, ..Self::whole(id, verdict, by) }
    }

    pub fn choice(&self, part: usize) -> Choice {
        match self.choices.get(part) {
            Some(choice) => choice.clone(),
            None if self.verdict == Verdict::Accepted => Choice::Accepted,
            None => Choice::Rejected,
        }
    }

    /// Whether the user has said something that the model is to hear before anything more is asked.
    pub fn holds_back(&self) -> bool {
        self.choices.iter().any(|choice| matches!(choice, Choice::Comment(_) | Choice::Unasked))
    }

    pub fn comments(&self) -> impl Iterator<Item = &str> {
        self.choices.iter().filter_map(|choice| match choice {
            Choice::Comment(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// The decision in a few words: `accepted`, `accepted 1 of 3`, or `only shown (--dry-run)`.
    pub fn describe(&self) -> String {
        let taken = self.choices.iter().filter(|choice| choice.takes()).count();
        let mut verdict = match self.verdict {
            Verdict::Accepted => t!("decision-accepted"),
            Verdict::Partial => t!("decision-partial", taken, all = self.choices.len()),
            Verdict::Rejected => t!("decision-rejected"),
            Verdict::Cancelled if self.holds_back() => t!("decision-unasked"),
            Verdict::Cancelled => t!("event-cancelled"),
        };
        if self.choices.contains(&Choice::Edited) {
            verdict = t!("decision-edited", verdict);
        }
        match self.by {
            Decider::User => verdict,
            Decider::Headless if self.verdict == Verdict::Cancelled => t!("decision-never-made"),
            Decider::Approve => t!("decision-by-mode", verdict),
            Decider::Rule => t!("decision-by-rule", verdict),
            Decider::Reads => t!("decision-by-reading", verdict),
            Decider::Reviewer => t!("decision-by-reviewer", verdict),
            Decider::Plan => t!("decision-by-plan-mode"),
            Decider::ReadOnly => t!("decision-by-read-only"),
            Decider::DryRun => t!("decision-by-dry-run"),
            Decider::Headless => t!("decision-by-nobody"),
            Decider::Unasked => t!("decision-not-asked"),
            Decider::Imported => t!("decision-imported"),
        }
    }

    /// Says who or what has decided.
    pub fn decider(&self) -> String {
        let role = locale::text(match self.by {
            Decider::User => "decider-user",
            Decider::Approve => "decider-mode",
            Decider::Rule => "decider-rule",
            Decider::Reads => "decider-reading",
            Decider::Reviewer => "decider-reviewer",
            Decider::DryRun => "decider-dry-run",
            Decider::Plan => "decider-plan-mode",
            Decider::ReadOnly => "decider-read-only",
            Decider::Headless | Decider::Unasked => "decider-nobody",
            Decider::Imported => "decider-imported",
        });
        if self.who.is_empty() { role } else { role + ": " + &plain::one_line(&self.who, 400) }
    }

    /// Like [`Self::describe`], with each comment on a line of its own.
    pub fn describe_fully(&self) -> String {
        self.comments().fold(self.describe(), |text, comment| format!("{text}\n“{comment}”"))
    }
}
