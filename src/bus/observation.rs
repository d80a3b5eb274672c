//! The result of an action: text for the model, and typed facts for everything else.

use serde::{Deserialize, Serialize};

use super::{LazyText, Picture, TestRun};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Observation {
    /// The id of the action.
    pub id: String,
    pub status: Status,
    /// What the model is told. The first line of the result sums it up.
    pub text: LazyText,
    /// How many lines of `text` say what the user edited, ahead of the result.
    pub preface_lines: usize,
    pub detail: Option<Detail>,
    /// The pictures that go with `text`, which names them.
    pub pictures: Vec<Picture>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Ok,
    Failed,
    /// The user, a reviewer or the policy rejected its proposal.
    Declined,
    /// The user skipped it at a stop.
    Skipped,
    /// The user cancelled it, before or while it ran.
    Cancelled,
    /// stepglass ended, or could not save the session, before it finished.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Detail {
    Command {
        state: CommandState,
        /// Its id, if it has become a background job.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        job: Option<u32>,
        /// The counts that a test runner has printed, if one has.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        tests: Option<TestRun>,
    },
    /// What the user replied to the model's question.
    Answer { text: String },
    /// Where the text of a search shows code.
    Hits { hits: Vec<Hit> },
}

/// One place that a search found. Rows are lines of the result, counted from 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub path: String,
    /// The rows that show it. The first names the place, and any others are numbered lines of code.
    pub rows: std::ops::Range<usize>,
    /// The row that has the matching line.
    pub marked: usize,
    /// The byte of a row at which its code starts.
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CommandState {
    Running,
    WaitingForInput,
    Exited(i32),
    /// Another agent has run it, and has not given its exit status.
    Ended,
    /// It was ended by a signal, a timeout or the user.
    Killed,
}

impl Status {
    /// Whether the action came to a result of its own, so that doing it again should give the same.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Ok | Self::Failed | Self::Declined)
    }
}

impl Observation {
    pub fn new(status: Status, text: impl Into<String>) -> Self {
        Self { status, text: LazyText::from(text.into()), ..Self::default() }
    }

    pub fn ok(text: impl Into<String>) -> Self {
        Self::new(Status::Ok, text)
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self::new(Status::Failed, text)
    }

    /// The result of an action that was under way when stepglass ended.
    pub fn interrupted() -> Self {
        let text = "stepglass was stopped before this finished. It may have taken effect.";
        Self::new(Status::Interrupted, text)
    }

    pub fn with_detail(self, detail: Detail) -> Self {
        Self { detail: Some(detail), ..self }
    }

    /// Puts `note` on a line ahead of the result.
    pub fn with_preface(mut self, note: &str) -> Self {
        self.text = format!("{note}\n{}", self.text).into();
        self.preface_lines += note.split('\n').count();
        self
    }

    /// Puts `note` on a line after the result.
    pub fn add_line(&mut self, note: &str) {
        self.text = format!("{}\n{note}", self.text).into();
    }

    pub fn is_ok(&self) -> bool {
        self.status == Status::Ok
    }

    /// The verdict of the tests that its command ran.
    pub fn tests(&self) -> Option<TestRun> {
        if let Some(Detail::Command { tests, .. }) = self.detail { tests } else { None }
    }

    /// Whether it failed or its tests did. A pipe hides the exit status of a test runner.
    pub fn shows_failure(&self) -> bool {
        self.status == Status::Failed || self.tests().is_some_and(|tests| tests.failed > 0)
    }

    /// The line that sums the result up, and the rest of it.
    pub fn summary_and_body(&self) -> (String, String) {
        let text = self.text.read();
        let result = text.splitn(self.preface_lines.saturating_add(1), '\n').last().unwrap_or("");
        let (summary, body) = result.split_once('\n').unwrap_or((result, ""));
        (summary.into(), body.into())
    }
}

/// Whether [`super::Event::Masked`] shortens a result of this length. A shorter one is not worth it.
pub fn is_masked(length: usize, keep: usize) -> bool {
    length > keep.saturating_add(240)
}

/// An observation as the log and `--json` have it. Log format 3 had only `ok` and `text`.
#[derive(Serialize, Deserialize)]
struct Stored {
    ok: bool,
    text: LazyText,
    #[serde(default)]
    id: String,
    status: Option<Status>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    preface_lines: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    detail: Option<Detail>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pictures: Vec<Picture>,
}

impl From<Stored> for Observation {
    fn from(Stored { ok, text, id, status, preface_lines, detail, pictures }: Stored) -> Self {
        let status = status.unwrap_or(if ok { Status::Ok } else { Status::Failed });
        Self { id, status, text, preface_lines: preface_lines.unwrap_or(0), detail, pictures }
    }
}

impl From<Observation> for Stored {
    fn from(
        Observation { id, status, text, preface_lines, detail, pictures }: Observation,
    ) -> Self {
        let preface_lines = Some(preface_lines).filter(|lines| *lines > 0);
        Self {
            ok: status == Status::Ok,
            text,
            id,
            status: Some(status),
            preface_lines,
            detail,
            pictures,
        }
    }
}
