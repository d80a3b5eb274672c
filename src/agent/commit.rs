//! `/commit`: a turn of the user's own, in which the model only writes the message. It does so in a
//! request on the side, which is no part of the conversation.

use serde_json::Map;

use super::Agent;
use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Change, Commit, CommitScope, Event, Finish, Think};
use crate::executor::{self, Snapshot};
use crate::locale::t;
use crate::model::{Message, Request, Section, SectionKind};
use crate::model_session::{Attempt, ModelSession, reply_share};
use crate::plain;
use crate::policy::Caller;
use crate::protocol::words_of;
use crate::undo::CommitPlan;
use crate::workspace::list;

const INSTRUCTIONS: &str = include_str!("../../assets/prompts/commit.md");
/// How many earlier subjects show the repository's style.
const EXAMPLES: usize = 15;
const LONGEST_MESSAGE: usize = 4000;
const LONGEST_SUBJECT: usize = 72;

impl Agent {
    /// Finds what a commit of the changes in `scope` would hold.
    pub(super) async fn plan_commit(&mut self, scope: CommitScope) -> Result<CommitPlan, Abort> {
        if self.io.inbox.status().plan_mode {
            return Err(Abort::Failed(t!("commit-in-plan-mode")));
        }
        let (environment, session) =
            (self.executor.environment(), self.io.journal.session().into());
        let planning = executor::plan_commit(environment, session, scope);
        self.io.inbox.unless_cancelled(planning).await?
    }

    /// Proposes the commit of `plan`, with the user's `message` or else the model's.
    pub(super) async fn commit(
        &mut self,
        plan: CommitPlan,
        scope: CommitScope,
        message: Option<String>,
    ) -> Result<(), Abort> {
        let typed = match (&message, scope) {
            (Some(message), _) => format!("/commit {message}"),
            (None, CommitScope::Session) => "/commit session".into(),
            (None, CommitScope::Turn) => "/commit".into(),
        };
        self.io.journal.record_all([Event::Prompt { text: typed }, Event::ByHand])?;
        let message = match message {
            Some(message) => message,
            None => self.write_message(&plan).await?,
        };
        let subject = message.lines().next().unwrap_or_default();
        let args = Map::from_iter([("subject".into(), subject.into())]);
        let budget = self.begin_users_action(Commit::TOOL, args)?;
        let (Self { io, approver, executor, .. }, snapshot) = (self, &mut Snapshot::Done);
        let mut context = executor.begin(io, approver, snapshot, Caller::Manual, budget);
        executor::commit(&mut context, scope, plan, message).await
    }

    /// The model's message for `plan`, or a plain one if it gives none.
    async fn write_message(&mut self, plan: &CommitPlan) -> Result<String, Abort> {
        let workspace = self.executor.environment().services.workspace.clone();
        let read = move || workspace.repository().map(|repository| repository.subjects(EXAMPLES));
        let subjects = self.io.blocking(read).await?.unwrap_or_default();
        if let Ok(model) = self.models.current() {
            match ask(&mut self.io, model, plan, &subjects).await? {
                Ok(message) => return Ok(message),
                Err(cause) => self.io.journal.warn(t!("commit-no-message", cause))?,
            }
        }
        Ok(plain_message(&plan.change, &subjects))
    }
}

/// Asks `model` once for a message. The inner error says why there is none.
async fn ask(
    io: &mut AgentIo,
    model: &mut ModelSession,
    plan: &CommitPlan,
    subjects: &[String],
) -> Result<Result<String, String>, Abort> {
    model.refresh(io, true).await?;
    let subjects = Vec::from_iter(subjects.iter().map(|subject| plain::clip(subject, 200)));
    let share = (model.output_budget() / plan.change.files.len().max(1)).max(400);
    let diffs = plan.change.files.iter().map(|file| {
        let one = Change { files: vec![file.clone()] };
        format!("{}\n{}\n", file.summary(), executor::diff(&one, share))
    });
    let question = format!(
        "Recent commit messages:\n{}\n\nWhat was asked for:\n{}\n\nThe diff:\n{}",
        subjects.join("\n"),
        plain::clip(&plan.tasks.join("\n"), 1000),
        plain::clip(&String::from_iter(diffs), model.output_budget()),
    );
    let mut request = Request {
        system: vec![Section::new(SectionKind::Instructions, INSTRUCTIONS)],
        messages: vec![Message::user(question)],
        // Another window than that of the steps would make a local server load the model again.
        window: model.window(),
        max_output: model.window().map(reply_share),
        think: Some(Think::Off),
        ..Request::default()
    };
    let Attempt { reply, error, .. } = model.send(io, &mut request, None, &mut |_| None).await?;
    io.journal.record(Event::SideReply { usage: reply.usage })?;
    io.inbox.check()?;
    let message = unwrapped(&words_of(&reply.text));
    Ok(match error {
        Some(error) => Err(error.cause),
        None if reply.finish != Finish::Complete || message.is_empty() => {
            Err(t!("commit-no-words"))
        }
        None => Ok(message),
    })
}

/// The message in a reply, without the fence or the quotes that a model may put around it.
fn unwrapped(reply: &str) -> String {
    let is_fence = |line: &&str| line.starts_with("```");
    let lines = Vec::from_iter(reply.trim().lines());
    let is_fenced = lines.iter().take(3).any(is_fence)
        && lines.first().is_some_and(|first| is_fence(first) || first.ends_with(':'));
    let inside = lines.split(is_fence).nth(1).filter(|_| is_fenced).unwrap_or(&lines);
    let mut text = inside.join("\n");
    text.retain(|character| !plain::is_hidden(character));
    let text = text.trim();
    let unquoted = ['"', '`', '\''].into_iter().find_map(|quote| {
        text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote))
    });
    plain::clip(unquoted.unwrap_or(text), LONGEST_MESSAGE).into()
}

/// A message that only names the files. It takes after the `subjects` in its prefix and its case.
fn plain_message(change: &Change, subjects: &[String]) -> String {
    let mostly = |holds: fn(&str) -> bool| {
        subjects.iter().filter(|subject| holds(subject)).count() * 2 > subjects.len()
    };
    let verb = match &change.files {
        files if files.iter().all(|file| file.before.is_none()) => "Add",
        files if files.iter().all(|file| file.after.is_none()) => "Remove",
        _ => "Update",
    };
    let start = match verb.to_lowercase() {
        small if mostly(is_conventional) => format!("chore: {small}"),
        small if mostly(|subject| subject.starts_with(char::is_lowercase)) => small,
        _ => verb.into(),
    };
    let named = format!("{start} {}", list(change.files.iter().map(|file| file.path.name())));
    match named.len() <= LONGEST_SUBJECT {
        true => plain::one_line(&named, LONGEST_SUBJECT),
        false => format!("{start} {}", plain::counted(change.files.len(), "file")),
    }
}

/// Whether `subject` starts as those of Conventional Commits do, such as `fix(cart): `.
fn is_conventional(subject: &str) -> bool {
    let kind = subject.split_once(": ").and_then(|(lead, _)| lead.split(['(', '!']).next());
    let kinds = "build chore ci docs feat fix perf refactor revert style test";
    kind.is_some_and(|kind| plain::is_listed(kinds, kind))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::{Blob, FileChange, ProjectPath, Version};

    #[test]
    fn a_message_loses_what_is_around_it_and_nothing_else() {
        for reply in [
            "Fix it\n",
            "\"Fix it\"",
            "```text\nFix it\n```",
            "Here:\n\n```\nFix it\n```\nOk?",
            "Fix\x1b it",
        ] {
            assert_eq!(unwrapped(reply), "Fix it");
        }
        for reply in ["`a` replaces `b`", "Fix it\n\n```\ncode\n```"] {
            assert_eq!(unwrapped(reply), reply);
        }
    }

    #[test]
    fn a_plain_message_takes_after_the_earlier_ones() {
        let new = Some(Version::file(Blob::new(Vec::new()), 0o644));
        let change =
            Change { files: vec![FileChange::between(ProjectPath::new("a/b.py"), None, new)] };
        for (earlier, expected) in
            [("Fix it", "Add b.py"), ("fix it", "add b.py"), ("fix(cart): it", "chore: add b.py")]
        {
            assert_eq!(plain_message(&change, &[earlier.into()]), expected);
        }
    }
}
