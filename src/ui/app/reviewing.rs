//! The keys of a review, and what comes of it when its last part is decided.

use super::{App, Effect, Overlay};
use crate::bus::{Cause, Choice, Command, Proposal, Query, RestorePlan};
use crate::shell::{self, Prefix};
use crate::ui::gate::Gate;
use crate::ui::keymap::{Act, Pane, ReviewAct};
use crate::ui::panes::menu::{Menu, Pick};
use crate::ui::panes::prompt::Prompt;
use crate::ui::review::{Entry, Purpose, Review, Subject};
use crate::ui::transcript::Tone;

impl App {
    pub(super) fn begin_review(&mut self, review: Review) {
        (self.review, self.gate) = (Some(review), Gate::Fresh);
        self.live.diff.reset();
        if self.past.is_none() {
            self.front = Pane::Diff;
        }
    }

    pub(super) fn end_review(&mut self) {
        self.review = None;
        self.overlay.take_if(|overlay| matches!(overlay, Overlay::Menu(menu) if menu.is_of_review));
        let was_open = std::mem::replace(&mut self.gate, Gate::Shut) == Gate::Open;
        if was_open && self.focus == Pane::Diff && self.past.is_none() {
            self.focus = Pane::Chat;
        }
        self.front = self.focus;
    }

    /// True the first time in a row that `act` would end a review that is partly decided.
    pub(super) fn would_drop_decisions(&mut self, act: Act) -> bool {
        let Some(review) = &mut self.review else {
            return false;
        };
        let drops = matches!(act, Act::Cancel | Act::Quit)
            && review.parts.iter().any(|it| it.choice.is_some());
        !std::mem::replace(&mut review.warned, drops) && drops
    }

    pub(super) fn act_on_review(&mut self, act: ReviewAct) {
        let Some(review) = &mut self.review else {
            return;
        };
        match act {
            ReviewAct::Decide(accept) => review.decide(choice(accept)),
            ReviewAct::DecideRest(accept) => review.decide_rest(&choice(accept)),
            ReviewAct::Hunk(by) => review.move_by(by),
            ReviewAct::File(by) => review.move_by_file(by),
            ReviewAct::Split if review.split() => {}
            ReviewAct::Split => self.notice = Some("This hunk cannot be split further.".into()),
            ReviewAct::Comment => {
                let earlier = match &review.parts[review.current].choice {
                    Some(Choice::Comment(comment)) => comment.as_str(),
                    _ => "",
                };
                review.entry = Some(entry(review, Purpose::Comment, earlier));
            }
            ReviewAct::Edit | ReviewAct::EditInPlace => match review.draft() {
                None => self.notice = Some("There is no text here to edit.".into()),
                Some((_, name, text)) if act == ReviewAct::Edit && self.has_editor => {
                    self.effects.push(Effect::Edit { name, text });
                }
                Some((purpose, _, text)) => review.entry = Some(entry(review, purpose, &text)),
            },
            ReviewAct::Allow => match commands(review).as_deref() {
                Some([.., last]) => {
                    review.entry = Some(entry(review, Purpose::Prefix, &suggested(last)))
                }
                _ => {
                    self.notice =
                        Some("Only a command with no $, > or the like can be allowed.".into())
                }
            },
            ReviewAct::NewLine => {
                review.entry.iter_mut().for_each(|entry| entry.field.insert("\n"))
            }
            ReviewAct::Submit => self.submit_entry(),
            ReviewAct::Abandon => review.entry = None,
            ReviewAct::Close => self.end_review(),
        }
        self.conclude();
    }

    fn submit_entry(&mut self) {
        let Some(review) = &mut self.review else {
            return;
        };
        let Some(mut entry) = review.entry.take() else {
            return;
        };
        let text = entry.field.text();
        let outcome = match entry.purpose {
            Purpose::Comment => {
                let comment = Some(text.trim().to_owned()).filter(|comment| !comment.is_empty());
                review.decide(comment.map_or(Choice::Rejected, Choice::Comment));
                Ok(())
            }
            Purpose::Hunk | Purpose::Command if text.trim().is_empty() => {
                Err("That leaves nothing. Esc goes back.".into())
            }
            Purpose::Hunk | Purpose::Command => {
                review.redraft(&format!("{text}\n")).map_err(String::from)
            }
            Purpose::Prefix => Prefix::try_from(text).and_then(|prefix| {
                if !commands(review).iter().flatten().any(|command| prefix.starts(command)) {
                    return Err("The command does not start with these words.".into());
                }
                self.overlay = Some(Overlay::Menu(Menu::of_prefix(&prefix)));
                Ok(())
            }),
        };
        if let Err(objection) = outcome {
            entry.objection = Some(objection);
            review.entry = Some(entry);
        }
    }

    /// The user's editor has ended.
    pub fn edited(&mut self, outcome: anyhow::Result<String>) {
        if std::mem::take(&mut self.typing.is_in_editor) {
            return self.retyped(outcome);
        } else if self.rewritten(&outcome) {
            return;
        }
        let Some((review, (purpose, _, draft))) =
            self.review.as_mut().and_then(|it| it.draft().map(|draft| (it, draft)))
        else {
            return;
        };
        match outcome {
            Err(error) => self.notice = Some(format!("{error:#}")),
            Ok(text) if text.trim().is_empty() || text.lines().eq(draft.lines()) => {
                self.notice = Some("Nothing was edited, so this is as it was.".into())
            }
            Ok(text) => {
                // What cannot be taken as it is stays at hand, to be mended in place.
                let objection = review.redraft(&text).err().map(String::from);
                review.entry = objection
                    .map(|it| Entry { objection: Some(it), ..entry(review, purpose, &text) });
            }
        }
        self.conclude();
    }

    pub(super) fn pick(&mut self, pick: Pick) {
        match pick {
            Pick::Nothing => {}
            Pick::Rewind(wish) => self.effects.push(Effect::Ask(Query::PlanRewind(wish))),
            Pick::Observation(id) => self.edit_observation(id),
            Pick::Approve(approve) => {
                self.approve = approve;
                self.tell(Command::Approve(approve));
                self.notice = Some(format!("From now on {}.", approve.meaning()));
            }
            Pick::Allow { prefix, for_good } => {
                self.tell(Command::Allow { prefix, for_good });
                self.act_on_review(ReviewAct::Decide(true));
            }
        }
    }

    /// Sends the review off, if all of it is decided.
    fn conclude(&mut self) {
        let Some(choices) = self.review.as_ref().and_then(Review::choices) else {
            return;
        };
        match self.review.take() {
            Some(review @ Review { subject: Subject::Proposal(id), .. }) => {
                self.tell(Command::Decide(review.into_decision(id, choices)));
            }
            Some(Review {
                subject: Subject::Plan(plan),
                proposal: Proposal::Change(shown),
                rewind,
                ..
            }) => {
                let writes: Vec<bool> = choices
                    .iter()
                    .map(|it| it.takes() != (plan.cause == Cause::TakeBack))
                    .collect();
                let change = if plan.cause == Cause::TakeBack {
                    shown.reversed().only(&writes)
                } else {
                    shown
                };
                if !writes.contains(&true) {
                    self.notice = Some("Nothing was changed.".into());
                } else if self.dry_run {
                    self.live
                        .transcript
                        .chat
                        .note(Tone::Quiet, "Only shown, as this is a dry run.");
                } else if let Some(wish) = rewind {
                    self.rewind(wish, *plan);
                } else {
                    self.effects
                        .push(Effect::Ask(Query::CarryOut(RestorePlan { change, ..*plan })));
                }
            }
            _ => {}
        }
        self.end_review();
    }
}

pub(super) fn choice(accept: bool) -> Choice {
    if accept { Choice::Accepted } else { Choice::Rejected }
}

fn entry(review: &Review, purpose: Purpose, text: &str) -> Entry {
    let mut field = Prompt::holding(text);
    if let Some(file) = review.file().filter(|_| purpose == Purpose::Hunk) {
        field.go_to_line(file.lead(review.part().hunk));
    }
    Entry { purpose, field, objection: None }
}

fn commands(review: &Review) -> Option<Vec<Vec<String>>> {
    match &review.proposal {
        Proposal::Command(run) => {
            shell::simple_commands(&run.command).filter(|_| run.to.is_shell())
        }
        Proposal::Change(_) | Proposal::Read { .. } => None,
    }
}

/// All of it: a rule is easier to widen than to notice too wide.
fn suggested(words: &[String]) -> String {
    let quoted = |word: &String| match word
        .chars()
        .all(|it| it.is_alphanumeric() || "-_./:=".contains(it))
    {
        true if !word.is_empty() => word.clone(),
        _ if word.contains('\'') => format!("\"{word}\""),
        _ => format!("'{word}'"),
    };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}
