//! An earlier step as the text and schema protocols show it: as turns of plain text.

use crate::conversation::{Prompt, Step};
use crate::model::Message;

const GIVE_UP: &str = "\nIf it cannot be done, use give_up {reason}.";

/// A step, with the prompt and the steps that led to it.
pub struct Placed<'a> {
    pub step: &'a Step,
    pub prompt: &'a Prompt,
    /// The earlier steps of its turn.
    pub earlier: &'a [&'a Step],
}

impl Placed<'_> {
    /// What follows the step's results, for a model that forgets what it was doing.
    fn reminder(&self) -> Option<String> {
        let last = self.step.exchanges.last().filter(|_| self.step.feedback.is_empty())?;
        if !last.is_ok() || last.paths.is_empty() {
            let has_failed = |step: &&Step| step.exchanges.iter().any(|exchange| !exchange.is_ok());
            let is_stuck = !last.is_ok() && self.earlier.last().is_some_and(has_failed);
            let way_out = if is_stuck { GIVE_UP } else { "" };
            return Some(format!("Task: {}{way_out}", crate::plain::clip(&self.prompt.text, 300)));
        }
        let steps = self.earlier.iter().chain([&self.step]);
        let proposed: Vec<_> =
            steps.flat_map(|step| &step.exchanges).flat_map(|exchange| &exchange.paths).collect();
        let named = self.prompt.briefing.iter().flat_map(|briefing| &briefing.named);
        let left: Vec<&str> =
            named.filter(|path| !proposed.contains(path)).map(String::as_str).collect();
        Some(match left.as_slice() {
            [] => "Is there another file to change? If not, answer.".into(),
            _ => format!(
                "{} is not changed yet. Change it next, if the task needs that.",
                left.join(", ")
            ),
        })
    }

    /// The model's turn as `reply`, and ours as its results, each led by `label`.
    pub fn as_turns(&self, reply: String, label: &str) -> Vec<Message> {
        let results =
            self.step.exchanges.iter().map(|exchange| format!("{label}{}", exchange.result));
        let ours: Vec<String> =
            results.chain(self.step.feedback.iter().cloned()).chain(self.reminder()).collect();
        let theirs = (!reply.is_empty()).then(|| Message::assistant(reply));
        theirs
            .into_iter()
            .chain((!ours.is_empty()).then(|| Message::user(ours.join("\n"))))
            .collect()
    }

    /// The fenced file or definition that the step gave when asked for one.
    pub fn content(&self) -> Option<String> {
        self.earlier.last()?.awaits.as_ref()?;
        let [only] = self.step.exchanges.as_slice() else {
            return None;
        };
        let argument = match only.call.name.as_str() {
            "write_file" => "content",
            "edit_file" if only.argument("start_line").is_some() => "new",
            _ => return None,
        };
        Some(crate::plain::fenced(only.argument(argument)?.as_str()?))
    }
}
