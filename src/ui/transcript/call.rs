//! One tool call in a line: its sign, what it was about, and the result that matters. The trace and
//! the chat both show this, so they agree on how it went.

use std::cell::OnceCell;
use std::ops::Range;

use ratatui::style::Style;

use crate::bus::{
    Change, CommandState, Decider, Detail, Event, Fate, Observation, Proposal, Status, TestRun,
};
use crate::locale::t;
use crate::plain;
use crate::timeline::{Proposed, ToolCall};
use crate::ui::text::Styled;
use crate::ui::theme;

/// How a call has gone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Open,
    /// It waits for the user's decision.
    Asking,
    Good,
    Bad,
    /// It was to run tests and nothing says that any ran, or it has written without asking.
    Doubtful,
    /// It was rejected, skipped or cancelled.
    Dropped,
    /// All or a part of what it wrote has been taken back.
    Undone,
}

impl Standing {
    pub fn sign(self) -> (&'static str, Style) {
        match self {
            Self::Open => ("● ", theme::ACCENT),
            Self::Asking => ("? ", theme::ATTENTION),
            Self::Good => ("✓ ", theme::GOOD),
            Self::Bad => ("✗ ", theme::BAD),
            Self::Doubtful => ("! ", theme::ATTENTION),
            Self::Dropped => ("– ", theme::DIM),
            Self::Undone => ("↶ ", theme::INLINE_CODE),
        }
    }
}

/// What is known of a call beyond the timeline, and what takes too long to work out in each frame.
#[derive(Default)]
pub struct Facts {
    /// The lines that it has read, and how many the file has.
    pub(super) lines: Option<(Range<usize>, usize)>,
    /// The text of its result may be on the disk until it is drawn.
    ends: OnceCell<Ends>,
    files: OnceCell<Files>,
    side_effects: OnceCell<Vec<String>>,
}

/// A result in brief.
struct Ends {
    summary: String,
    last: String,
    /// How many lines follow the summary.
    count: usize,
}

/// A change in brief.
struct Files {
    count: usize,
    added: usize,
    removed: usize,
    /// The path, if it changes the lines of one file that stays. Otherwise the whole summary.
    name: Result<String, String>,
}

impl Files {
    fn of(change: &Change) -> Self {
        let files = Vec::from_iter(change.shown().map(|(_, file)| file));
        let name = match files[..] {
            [only] if only.hunk_count() > 0 && only.after.is_some() && only.source().is_none() => {
                Ok(only.path.to_string())
            }
            _ => Err(change.summary()),
        };
        let added = files.iter().map(|file| file.counts().0).fold(0, usize::saturating_add);
        let removed = files.iter().map(|file| file.counts().1).fold(0, usize::saturating_add);
        Self { count: files.len(), added, removed, name }
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub call: &'a ToolCall,
    pub(super) facts: &'a Facts,
    /// Whether the agent is at it now.
    pub(super) is_open: bool,
}

impl<'a> Call<'a> {
    fn proposed(self) -> Option<&'a Proposed> {
        self.call.proposals.last()
    }

    fn fate(self) -> Fate {
        self.proposed().and_then(|proposed| proposed.fate).unwrap_or(Fate::Kept)
    }

    fn is_unasked(self) -> bool {
        self.proposed()
            .and_then(|it| it.decision.as_ref())
            .is_some_and(|it| it.by == Decider::Unasked)
    }

    fn has_failed(self) -> bool {
        self.call.observation.as_ref().is_some_and(Observation::shows_failure)
    }

    /// Whether its result is the output of a program, of which the end says most.
    pub fn has_output(self) -> bool {
        let detail = self.call.observation.as_ref().and_then(|result| result.detail.as_ref());
        self.call.action.is_command() || matches!(detail, Some(Detail::Command { .. }))
    }

    pub fn has_tests(self) -> bool {
        self.call.observation.as_ref().and_then(Observation::tests).is_some()
    }

    pub fn standing(self) -> Standing {
        match &self.call.observation {
            None if !self.is_open => Standing::Dropped,
            None if self.call.undecided().is_some_and(|asked| asked.waits) => Standing::Asking,
            None => Standing::Open,
            Some(_) if self.has_failed() => Standing::Bad,
            Some(observation) if observation.tests().is_some_and(TestRun::is_empty) => {
                Standing::Doubtful
            }
            Some(_) if self.fate() != Fate::Kept => Standing::Undone,
            Some(_) if self.is_unasked() => Standing::Doubtful,
            Some(observation) if observation.is_ok() => Standing::Good,
            Some(_) => Standing::Dropped,
        }
    }

    /// Whether it has had no effect, or has none any more.
    pub fn is_void(self) -> bool {
        self.standing() == Standing::Dropped || self.fate() == Fate::Undone
    }

    /// Returns what the user has said about it in a review.
    pub fn comments(self) -> impl Iterator<Item = &'a str> {
        let decisions =
            self.call.proposals.iter().filter_map(|proposed| proposed.decision.as_ref());
        decisions.flat_map(|decision| decision.comments())
    }

    /// Returns the result for its row in the trace.
    pub fn result(self) -> Styled {
        let mut parts = Vec::new();
        match self.files() {
            Some(files @ Files { count: 2.., .. }) => {
                let count = t!("count-of-files", count = files.count) + " ";
                parts.push(Styled::plain(&count).then(self.counts(files)))
            }
            // A patch names its file only in its text.
            Some(files @ Files { name: Ok(path), .. }) if self.call.action.target().is_empty() => {
                parts.push(Styled::plain(&format!("{path} ")).then(self.counts(files)))
            }
            Some(files) if files.added + files.removed > 0 => parts.push(self.counts(files)),
            _ => {}
        }
        parts.extend(self.outcome());
        if parts.is_empty() {
            parts.extend(self.plain_result().map(|text| Styled::plain(&text)));
        }
        joined(parts.into_iter().chain(self.mark()))
    }

    /// Returns its line in the chat, without the sign.
    pub fn line(self) -> Styled {
        let style = if self.is_void() { theme::DIM } else { theme::TEXT };
        let subject = match (self.files(), self.proposed()) {
            (Some(files @ Files { name: Ok(path), .. }), _) => {
                Styled::new(&format!("{path} "), style).then(self.counts(files))
            }
            (Some(Files { name: Err(summary), count: 1.., .. }), _) => Styled::new(summary, style),
            // The summary of a change takes too long for each frame.
            (None, Some(Proposed { proposal, .. })) if !matches!(proposal, Proposal::Change(_)) => {
                Styled::new(&proposal.summary(), style)
            }
            _ => Styled::new(&self.call.action.headline(), style),
        };
        let outcome = match self.proposed().and_then(|proposed| proposed.conflict.as_ref()) {
            Some(_) => vec![Styled::new(&t!("chat-conflict"), theme::BAD)],
            None if self.call.observation.is_none() => Vec::new(),
            None => self.outcome(),
        };
        let side_effects = self.facts.side_effects.get_or_init(|| {
            let events = self.proposed().into_iter().flat_map(Proposed::side_effects);
            events.map(Event::describe).collect()
        });
        let side_effects = side_effects.iter().map(|text| Styled::new(text, theme::DIM));
        joined([subject].into_iter().chain(outcome).chain(side_effects).chain(self.mark()))
    }

    fn mark(self) -> Option<Styled> {
        let unasked =
            || self.is_unasked().then(|| Styled::new(&t!("decision-not-asked"), theme::ATTENTION));
        self.fate().describe().map(|words| Styled::new(&words, theme::INLINE_CODE)).or_else(unasked)
    }

    /// Sums up what it wrote or else what it proposed, once it is over.
    fn files(self) -> Option<&'a Files> {
        let proposed = self.proposed().filter(|_| self.call.observation.is_some())?;
        let Proposal::Change(change) = &proposed.proposal else { return None };
        Some(self.facts.files.get_or_init(|| Files::of(proposed.written().unwrap_or(change))))
    }

    fn counts(self, Files { added, removed, .. }: &Files) -> Styled {
        let style =
            |count: &usize, style| if *count == 0 || self.is_void() { theme::DIM } else { style };
        Styled::new(&format!("+{added} "), style(added, theme::GOOD))
            .and(&format!("−{removed}"), style(removed, theme::BAD))
    }

    /// Says how it went, unless it went as asked and there is nothing to add.
    fn outcome(self) -> Vec<Styled> {
        let say = |text: String, style| vec![Styled::new(&text, style)];
        let Some(observation) = &self.call.observation else {
            let is_asking = self.standing() == Standing::Asking;
            return if is_asking { say(t!("call-asking"), theme::ATTENTION) } else { Vec::new() };
        };
        let proposed = self.proposed();
        let decision = proposed.and_then(|proposed| proposed.decision.as_ref());
        let mut parts = match (observation.status, &observation.detail, decision) {
            (.., Some(decision)) if !decision.verdict.allows_effect() => {
                return say(decision.describe(), theme::DIM);
            }
            _ if proposed.is_some_and(|proposed| proposed.conflict.is_some()) => {
                return say(t!("proposal-conflict"), theme::BAD);
            }
            (Status::Declined, ..) => return say(t!("decision-rejected"), theme::DIM),
            (Status::Skipped, ..) => return say(t!("call-skipped"), theme::DIM),
            (Status::Cancelled, ..) => return say(t!("event-cancelled"), theme::DIM),
            (Status::Interrupted, ..) => return say(t!("call-interrupted"), theme::BAD),
            (_, &Some(Detail::Command { state, job, tests }), _) => {
                self.of_command(state, job, tests)
            }
            (Status::Failed, ..) => {
                // Its target has been named just before.
                let (error, target) =
                    (&self.ends().summary, format!("{} ", self.call.action.target()));
                return say(error.strip_prefix(&target).unwrap_or(error).into(), theme::BAD);
            }
            (Status::Ok, ..) => Vec::new(),
        };
        let in_parts = decision.filter(|decision| !decision.choices.is_empty());
        parts.extend(in_parts.map(|decision| Styled::new(&decision.describe(), theme::ACCENT)));
        parts
    }

    fn of_command(
        self,
        state: CommandState,
        job: Option<u32>,
        tests: Option<TestRun>,
    ) -> Vec<Styled> {
        let mut parts = Vec::from_iter(tests.map(verdict));
        let has_failed = self.call.observation.as_ref().is_some_and(|result| !result.is_ok());
        let style = if has_failed { theme::BAD } else { theme::DIM };
        let ending = match (state, job) {
            (CommandState::Running, Some(id)) => t!("chat-job-running", id),
            (CommandState::WaitingForInput, Some(id)) => t!("chat-job-waiting", id),
            (_, Some(id)) if !has_failed => t!("chat-job-ended", id),
            (CommandState::Exited(0), None) => {
                let is_unknown = tests.is_some_and(|tests| tests.unknown) && self.ends().count > 0;
                parts.extend(is_unknown.then(|| Styled::new(&self.ends().last, theme::BAD)));
                return parts;
            }
            (CommandState::Ended, None) if !has_failed => return parts,
            (CommandState::Exited(code), None) => t!("call-exit", code),
            _ => self.ends().summary.clone(),
        };
        parts.push(Styled::new(&ending, style));
        if has_failed && tests.is_none_or(|tests| tests.failed == 0) && !self.ends().last.is_empty()
        {
            parts.push(Styled::new(&self.ends().last, theme::DIM));
        }
        parts
    }

    /// Sums up a result that is as asked.
    fn plain_result(self) -> Option<String> {
        // A subagent's steps and its answer stand below its row.
        let observation =
            self.call.observation.as_ref().filter(|_| !self.call.action.is_subagent())?;
        Some(match (&self.facts.lines, &observation.detail, observation.pictures.first()) {
            (
                _,
                Some(Detail::Command {
                    state: CommandState::Exited(_) | CommandState::Ended, ..
                }),
                _,
            ) => match self.ends().count {
                0 => t!("call-no-output"),
                1 => self.ends().last.clone(),
                count => t!("call-lines", count),
            },
            (_, Some(Detail::Answer { text }), _) => plain::one_line(text, 200),
            (.., Some(picture)) => picture.describe(),
            _ if self.files().is_some() => return None,
            (Some((lines, total)), ..) if *lines == (0..*total) => t!("call-lines", count = total),
            (Some((lines, total)), ..) if !lines.is_empty() => {
                t!("call-some-lines", first = lines.start + 1, last = lines.end, total)
            }
            _ => self.ends().summary.clone(),
        })
    }

    fn ends(self) -> &'a Ends {
        self.facts.ends.get_or_init(|| {
            let texts = self.call.observation.as_ref().map(Observation::summary_and_body);
            let (summary, body) = texts.unwrap_or_default();
            let last = body.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("");
            // A colon leads to lines that are not shown here.
            let [summary, last] =
                [summary.trim_end_matches(':'), last].map(|line| plain::one_line(line, 300));
            Ends { summary, last, count: body.lines().count() }
        })
    }
}

/// Styles the verdict of a test run.
pub fn verdict(tests: TestRun) -> Styled {
    let style = match tests {
        TestRun { failed: 1.., .. } => theme::BAD.patch(theme::STRONG),
        TestRun { passed: 1.., .. } => theme::GOOD,
        _ => theme::INLINE_CODE,
    };
    Styled::new(&tests.describe(), style)
}

fn joined(parts: impl IntoIterator<Item = Styled>) -> Styled {
    parts.into_iter().reduce(|all, part| all.and(" · ", theme::DIM).then(part)).unwrap_or_default()
}
