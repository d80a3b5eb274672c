//! Tells the model ahead of time that a turn's steps are running out.

use crate::agent_io::{Abort, Journal};
use crate::bus::Event;

/// The first warning comes with so many steps left, in a turn of twice as many or more.
const WARNING_STEPS: u32 = 5;

/// Who gets the model's last words.
#[derive(Clone, Copy, PartialEq)]
pub enum Listener {
    /// The user, who can let the turn go on with a key.
    User,
    /// A script, to which an answer means that the task is done.
    Script,
    /// The agent that has started a subagent.
    Parent,
}

/// Records any reminder that is due ahead of step `nth` of `limit`. Says whether the model is told that this is its last.
pub fn remind(
    journal: &mut Journal,
    nth: u32,
    limit: u32,
    listener: Listener,
) -> Result<bool, Abort> {
    let left = limit - nth + 1;
    let was_warned =
        journal.conversation().current.steps_left.is_some_and(|told| told <= WARNING_STEPS);
    let text = match (left, listener) {
        _ if nth == 1 && was_warned => format!("(You may go on, for up to {left} more steps.)"),
        _ if nth == 1 => return Ok(false),
        (1, Listener::User) => "(This is the last step before the step limit. Call no tool. Say what is done and what is left; the user can let you go on.)".into(),
        (1, Listener::Script) => "(This is the last step before the step limit. Answer only if the task is done. If it is not, call give_up, and say there what is done and what is left.)".into(),
        (1, Listener::Parent) => "(This is your last step. Answer now with what you have found, and say what you have not.)".into(),
        _ if left == WARNING_STEPS.min(limit / 2) => format!("({left} steps are left before the step limit. Do what matters most, and leave the work in a sound state.)"),
        _ => return Ok(false),
    };
    journal.record(Event::StepsLeft { left, text }).map(|()| nth > 1 && left == 1)
}
