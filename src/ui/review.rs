//! A review under way: what has been decided so far, part by part. Nothing leaves it until the last
//! part is decided, so any decision can be changed until then.

use itertools::Itertools;

use super::checks::Checks;
use super::keymap::{KeyAction, ReviewAction};
use super::layer::{Effect, Io};
use super::layers::menu;
use super::panes::prompt::{Prompt, Typed};
use super::transcript::Tone;
use crate::bus::{
    Cause, Change, CheckState, Choice, Command, Decider, Decision, FileChange, LspCommand, Part,
    Proposal, Query, RestorePlan, Rewind, Run, Target,
};
use crate::locale::t;
use crate::shell::{self, Prefix};

/// Where a review comes from.
pub enum Subject {
    /// A proposal of the agent. It is `guarded` if it writes to `.git` or to settings. It
    /// `is_joint` if it has the edits of several calls.
    Proposal { id: u64, guarded: bool, is_joint: bool },
    /// A plan that the user asked for, and the rewind that it is part of, if any.
    Plan(Box<RestorePlan>, Option<Rewind>),
}

/// A proposal or a plan that the user is deciding.
pub struct Review {
    subject: Subject,
    proposal: Proposal,
    /// There is always at least one part.
    parts: Vec<Slot>,
    current: usize,
    revision: usize,
    entry: Option<Entry>,
    pub checks: Checks,
    /// Why other edits of the same reply cannot be made.
    pub failed: Vec<String>,
    /// The parts and the current one, as they were before keys that may turn out to be text.
    saved: Option<(Vec<Slot>, usize)>,
}

/// A part of the proposal, and what the user has decided about it.
#[derive(Clone)]
pub struct Slot {
    pub part: Part,
    pub choice: Option<Choice>,
    edited: bool,
}

impl Slot {
    fn set(&mut self, choice: Choice) {
        self.choice = Some(if choice.takes() && self.edited { Choice::Edited } else { choice });
    }
}

/// Text that the user is typing about the current part.
pub struct Entry {
    pub purpose: Purpose,
    pub field: Prompt,
    /// Why the text was refused.
    pub error: Option<String>,
}

/// What the text of an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Comment,
    Hunk,
    Command,
    Address,
    /// The message of a commit.
    Message,
    Prefix,
}

impl Review {
    pub fn new(subject: Subject, proposal: Proposal) -> Self {
        let mut parts =
            if let Proposal::Change(change) = &proposal { change.parts() } else { Vec::new() };
        parts.resize(parts.len().max(1), Part { file: 0, hunk: 0 });
        let slot = |part| Slot { part, choice: None, edited: false };
        let parts = parts.into_iter().map(slot).collect();
        Self {
            subject,
            proposal,
            parts,
            current: 0,
            revision: 0,
            entry: None,
            checks: Checks::default(),
            failed: Vec::new(),
            saved: None,
        }
    }

    /// Creates the review of a plan. Changes that can be reverted are shown as they were made.
    pub fn of_plan(plan: RestorePlan, rewind: Option<Rewind>) -> Self {
        let takes_back = plan.cause == Cause::TakeBack;
        let shown = if takes_back { plan.change.reversed() } else { plan.change.clone() };
        Self::new(Subject::Plan(Box::new(plan), rewind), Proposal::Change(shown.with_moves()))
    }

    /// The id of the agent's proposal, if the review is of one.
    pub fn id(&self) -> Option<u64> {
        if let Subject::Proposal { id, .. } = self.subject { Some(id) } else { None }
    }

    pub fn is_guarded(&self) -> bool {
        matches!(self.subject, Subject::Proposal { guarded: true, .. })
    }

    pub fn is_joint(&self) -> bool {
        matches!(self.subject, Subject::Proposal { is_joint: true, .. })
    }

    pub fn plan(&self) -> Option<&RestorePlan> {
        if let Subject::Plan(plan, _) = &self.subject { Some(plan) } else { None }
    }

    /// Whether this is an undo or the like, which is applied whole or not at all.
    pub fn is_whole(&self) -> bool {
        self.plan().is_some_and(|plan| plan.cause != Cause::TakeBack)
    }

    /// The proposal, with the user's edits and splits.
    pub fn proposal(&self) -> &Proposal {
        &self.proposal
    }

    /// The number of edits and splits so far.
    pub fn revision(&self) -> usize {
        self.revision
    }

    pub fn change(&self) -> Option<&Change> {
        if let Proposal::Change(change) = &self.proposal { Some(change) } else { None }
    }

    pub fn parts(&self) -> &[Slot] {
        &self.parts
    }

    /// The index of the part that the next key decides.
    pub fn current(&self) -> usize {
        self.current
    }

    pub fn part(&self) -> Part {
        self.parts[self.current].part
    }

    pub fn file(&self) -> Option<&FileChange> {
        self.change()?.files.get(self.part().file)
    }

    pub fn has_several_files(&self) -> bool {
        self.parts[0].part.file != self.parts[self.parts.len() - 1].part.file
    }

    pub fn entry(&self) -> Option<&Entry> {
        self.entry.as_ref()
    }

    /// Makes the part with this index the current one, or the last if there is no such part.
    pub fn go_to(&mut self, index: usize) {
        self.current = index.min(self.parts.len() - 1);
    }

    /// Remembers the choices, ahead of keys that may turn out to be text.
    pub fn save(&mut self) {
        self.saved = Some((self.parts.clone(), self.current));
    }

    /// Takes back the moves and the choices since [`Self::save`].
    pub fn restore(&mut self) {
        if let Some(saved) = self.saved.take() {
            (self.parts, self.current) = saved;
        }
    }

    /// Types into the text field. Returns false if none is open.
    pub fn type_in(&mut self, typed: Typed) -> bool {
        self.entry.as_mut().map(|entry| entry.field.type_in(typed)).is_some()
    }

    /// Handles a key. One that returns an effect has decided nothing.
    pub fn handle(&mut self, action: ReviewAction, has_editor: bool) -> Option<Effect> {
        let choice = |accepts| if accepts { Choice::Accepted } else { Choice::Rejected };
        match action {
            ReviewAction::Decide(accepts) => self.decide(choice(accepts)),
            ReviewAction::DecideRest(accepts) => self.decide_rest(&choice(accepts)),
            ReviewAction::NextHunk(by) => self.go_to(self.current.saturating_add_signed(by)),
            ReviewAction::NextFile(by) => self.move_by_file(by),
            ReviewAction::Split if self.split() => {}
            ReviewAction::Split => return Some(Effect::Notice(t!("decide-cannot-split"))),
            ReviewAction::Comment => match self.parts[self.current].choice.clone() {
                Some(Choice::Comment(earlier)) => self.open(Purpose::Comment, &earlier, None),
                _ => self.open(Purpose::Comment, "", None),
            },
            ReviewAction::Edit | ReviewAction::EditInPlace => match self.draft() {
                None => return Some(Effect::Notice(t!("decide-no-text"))),
                Some((_, name, text)) if action == ReviewAction::Edit && has_editor => {
                    return Some(Effect::Io(Io::Edit { name, text }));
                }
                Some((purpose, _, text)) => self.open(purpose, &text, None),
            },
            ReviewAction::Allow
                if let Some(Run { to: Target::Web { host, caution, .. }, .. }) = self.run() =>
            {
                return Some(caution.map_or_else(
                    || menu::allow_host(host),
                    |_| Effect::Notice(t!("allow-host-impossible")),
                ));
            }
            // The whole command is suggested: it is easier to widen a rule than to notice one that is too wide.
            ReviewAction::Allow => match self.run().and_then(Run::main_command) {
                Some(command) => self.open(Purpose::Prefix, &shell::join(command.texts()), None),
                None => return Some(Effect::Notice(t!("allow-impossible"))),
            },
            ReviewAction::SubmitEntry | ReviewAction::SaveComment => {
                let entry = self.entry.take()?;
                let text = entry.field.text();
                let is_sent = action == ReviewAction::SubmitEntry
                    && entry.purpose == Purpose::Comment
                    && !text.trim().is_empty();
                match self.submit(entry.purpose, text) {
                    Ok(_) if is_sent && self.is_joint() => self.leave_rest_unasked(),
                    Ok(menu) => return menu,
                    Err(error) => self.entry = Some(Entry { error: Some(error), ..entry }),
                }
            }
            ReviewAction::SendErrors => self.send_errors(),
            ReviewAction::UseServer => {
                let name = self.checks.offer.take()?;
                return Some(Effect::Send(Command::Lsp(LspCommand::Enable { name, on: true })));
            }
            ReviewAction::CancelEntry => self.entry = None,
            // Only the queue can drop a review, and an offer is taken with `take_offer`.
            ReviewAction::Close | ReviewAction::TakeOffer => {}
        }
        None
    }

    /// The request for the errors of the parts that are not rejected, unless it has been made.
    pub fn next_check(&mut self, serial: u64) -> Option<LspCommand> {
        let Proposal::Change(change) = &self.proposal else { return None };
        let taken = self.parts.iter().map(|slot| slot.choice.as_ref().is_none_or(Choice::takes));
        let taken = Vec::from_iter(taken);
        let is_new = self.id().is_some()
            && !change.is_scratch()
            && self.checks.begin(serial, self.revision, &taken);
        is_new.then(|| LspCommand::Check { serial, change: change.clone(), taken })
    }

    /// Takes in how far `server` is with the check `serial`.
    pub fn checked(&mut self, serial: u64, server: String, state: CheckState) {
        if let Proposal::Change(change) = &self.proposal {
            self.checks.update(change, serial, server, state);
        }
    }

    /// Ends the review, and rejects each part that has errors with those as its comment. There is no
    /// telling which part causes an error on a line that none of them adds, so then nothing is written.
    fn send_errors(&mut self) {
        let errors = self.checks.errors();
        let is_taken = |slot: &Slot| slot.choice.as_ref().is_none_or(Choice::takes);
        let first = self.parts.iter().position(is_taken).unwrap_or(0);
        if errors.iter().any(|error| error.part().is_none()) {
            self.parts.iter_mut().filter(|slot| is_taken(slot)).for_each(|slot| slot.choice = None);
        }
        for (part, errors) in errors.iter().into_group_map_by(|error| error.part().unwrap_or(first))
        {
            let Some(slot) = self.parts.get_mut(part) else { continue };
            let list = errors.iter().map(|error| &error.diagnostic).join("\n");
            let earlier = match &slot.choice {
                Some(Choice::Comment(text)) => format!("{text}\n"),
                _ => String::new(),
            };
            slot.set(Choice::Comment(format!(
                "{earlier}Fix the errors that this would add:\n{list}"
            )));
        }
        self.leave_rest_unasked();
    }

    /// Ends the review with what has been decided so far, as the model is to hear the user first.
    pub fn leave_rest_unasked(&mut self) {
        self.decide_rest(&Choice::Unasked);
    }

    /// Takes the text that came back from the user's editor. Returns a notice if it decides nothing.
    pub fn edited(&mut self, text: &str) -> Option<Effect> {
        let (purpose, _, draft) = self.draft()?;
        if text.trim().is_empty() || text.lines().eq(draft.lines()) {
            return Some(Effect::Notice(t!("decide-unedited")));
        }
        // Text that cannot be taken as it is stays at hand, to be corrected in place.
        if let Err(error) = self.redraft(text) {
            self.open(purpose, text, Some(error));
        }
        None
    }

    /// What comes of the review, once all its parts are decided.
    pub fn into_outcome(self, dry_run: bool) -> Effect {
        let choices = self.parts.into_iter().filter_map(|slot| slot.choice).collect();
        let (plan, rewind) = match self.subject {
            Subject::Proposal { id, .. } => {
                let revised = (self.revision > 0).then_some(self.proposal);
                let decision = Decision::of_parts(id, Decider::User, choices, revised);
                return Effect::Send(Command::Decide(decision));
            }
            Subject::Plan(plan, rewind) => (*plan, rewind),
        };
        let takes_back = plan.cause == Cause::TakeBack;
        let writes: Vec<bool> = choices.iter().map(|choice| choice.takes() != takes_back).collect();
        match (rewind, self.proposal) {
            _ if !writes.contains(&true) => Effect::Notice(t!("decide-nothing-changed")),
            _ if dry_run => Effect::Note(Tone::Quiet, t!("decide-dry-run")),
            (Some(rewind), _) => Effect::Ask(Query::Rewind(rewind, plan)),
            (None, Proposal::Change(shown)) if takes_back => {
                let change = shown.reversed_only(&writes);
                Effect::Ask(Query::CarryOut(RestorePlan { change, ..plan }))
            }
            (None, _) => Effect::Ask(Query::CarryOut(plan)),
        }
    }

    /// Decides the current part, and moves on to the next that is undecided.
    fn decide(&mut self, choice: Choice) {
        if self.is_whole() {
            return self.decide_rest(&choice);
        }
        self.parts[self.current].set(choice);
        let mut onwards = (self.current..self.parts.len()).chain(0..self.current);
        let undecided = onwards.find(|&index| self.parts[index].choice.is_none());
        self.current = undecided.unwrap_or(self.current);
    }

    fn decide_rest(&mut self, choice: &Choice) {
        for slot in self.parts.iter_mut().filter(|slot| slot.choice.is_none()) {
            slot.set(choice.clone());
        }
    }

    /// Moves to the first part of the next file, or of the previous one.
    fn move_by_file(&mut self, by: isize) {
        let first_of = |file| self.parts.partition_point(|slot| slot.part.file < file);
        let file = self.part().file;
        let near = if by < 0 { first_of(file).saturating_sub(1) } else { first_of(file + 1) };
        self.current = self.parts.get(near).map_or(self.current, |slot| first_of(slot.part.file));
    }

    /// Splits the current hunk. Returns false if it is a single run of lines already.
    fn split(&mut self) -> bool {
        let Part { file, hunk } = self.part();
        let Proposal::Change(change) = &mut self.proposal else { return false };
        let Some(count @ 2..) = change.files.get_mut(file).map(|file| file.split(hunk)) else {
            return false;
        };
        let piece = Slot { choice: None, ..self.parts[self.current].clone() };
        self.parts.splice(self.current..=self.current, vec![piece; count]);
        for (slot, part) in self.parts.iter_mut().zip(change.parts()) {
            slot.part = part;
        }
        self.revision += 1;
        true
    }

    /// Opens the text field.
    fn open(&mut self, purpose: Purpose, text: &str, error: Option<String>) {
        let mut field = Prompt::with_text(text);
        if let Some(file) = self.file().filter(|_| purpose == Purpose::Hunk) {
            field.go_to_line(file.lead(self.part().hunk));
        }
        self.entry = Some(Entry { purpose, field, error });
    }

    /// Applies the text of the field. For a prefix, it returns the menu that confirms it.
    fn submit(&mut self, purpose: Purpose, text: String) -> Result<Option<Effect>, String> {
        match (purpose, text.trim()) {
            (Purpose::Comment, "") => self.decide(Choice::Rejected),
            (Purpose::Comment, comment) => self.decide(Choice::Comment(comment.into())),
            (Purpose::Hunk | Purpose::Command | Purpose::Address | Purpose::Message, "") => {
                return Err(t!("decide-empty"));
            }
            (Purpose::Hunk | Purpose::Command | Purpose::Address | Purpose::Message, _) => {
                self.redraft(&format!("{text}\n"))?
            }
            (Purpose::Prefix, _) => {
                let prefix = Prefix::try_from(text)?;
                let commands = self.run().map(Run::commands).unwrap_or_default();
                let fits = commands.iter().any(|command| prefix.starts(&command.texts()));
                return if fits {
                    Ok(Some(menu::allow(&prefix)))
                } else {
                    Err(t!("allow-mismatch"))
                };
            }
        }
        Ok(None)
    }

    /// What there is to edit of the current part: a name that tells its language, and its text.
    fn draft(&self) -> Option<(Purpose, String, String)> {
        if let Proposal::Command(run) = &self.proposal {
            let (purpose, name) = match run.to {
                Target::Commit(_) => (Purpose::Message, "COMMIT_EDITMSG"),
                Target::Web { .. } => (Purpose::Address, "address.txt"),
                _ => (Purpose::Command, "command.sh"),
            };
            return Some((purpose, name.into(), run.command.clone()));
        }
        let file = self.file().filter(|_| self.plan().is_none())?;
        Some((Purpose::Hunk, file.path.to_string(), file.draft(self.part().hunk)?))
    }

    /// Accepts the current part as `text`, in the place of its [`Self::draft`].
    fn redraft(&mut self, text: &str) -> Result<(), String> {
        let Part { file, hunk } = self.part();
        let changes = match &mut self.proposal {
            Proposal::Command(run) => {
                let text = text.trim_end_matches(['\n', '\r']);
                std::mem::replace(&mut run.command, text.into()).trim_end() != text.trim_end()
            }
            Proposal::Change(change) => {
                let file = change.files.get_mut(file).ok_or(t!("decide-no-text"))?;
                let Some(edited) = file.redrafted(hunk, text)? else {
                    // It is back to what the file has.
                    self.decide(Choice::Rejected);
                    return Ok(());
                };
                std::mem::replace(file, edited).after != file.after
            }
            Proposal::Read { .. } => false,
        };
        self.parts[self.current].edited |= changes;
        self.revision += 1;
        self.decide(Choice::Accepted);
        Ok(())
    }

    pub fn run(&self) -> Option<&Run> {
        if let Proposal::Command(run) = &self.proposal { Some(run) } else { None }
    }

    /// Allows for this session the prefixes that the command offers, and accepts it.
    pub fn take_offer(&self) -> Vec<Effect> {
        let prefixes = self.run().into_iter().flat_map(|run| run.offer.clone());
        let allowed =
            prefixes.map(|prefix| Effect::Send(Command::Allow { prefix, for_good: false }));
        allowed.chain([Effect::Key(KeyAction::Review(ReviewAction::Decide(true)))]).collect()
    }
}
