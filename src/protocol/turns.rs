//! An earlier step as the text and schema protocols show it: as turns of plain text.

use itertools::Itertools;

use crate::conversation::{Prompt, Step};
use crate::model::{Content, Message};
use crate::plain;
use crate::tools::ToolKind;

const GIVE_UP: &str = "\nIf it cannot be done, use give_up {reason}.";

/// A step, with the prompt and the steps that led to it.
pub struct StepInTurn<'a> {
    pub step: &'a Step,
    pub prompt: &'a Prompt,
    /// The earlier steps of its turn.
    pub earlier: &'a [&'a Step],
}

impl StepInTurn<'_> {
    /// The model's turn, which is `lines` unless it gave a file's content, and then ours, which has
    /// each result after `label`.
    pub fn messages(&self, lines: &[String], label: &str) -> Vec<Message> {
        let Step { exchanges, feedback, .. } = self.step;
        let reply = self.content().unwrap_or_else(|| lines.join("\n"));
        let results = exchanges.iter().map(|exchange| format!("{label}{}", exchange.result));
        let ours = Vec::from_iter(results.chain(feedback.iter().cloned()).chain(self.reminder()));
        let mut messages = Vec::from_iter((!reply.is_empty()).then(|| Message::assistant(reply)));
        let pictures = exchanges.iter().flat_map(|exchange| &exchange.pictures);
        let content = || Content::illustrated(ours.join("\n"), pictures);
        messages.extend((!ours.is_empty()).then(content).map(Message::User));
        messages
    }

    /// Whether the step before it asked for a file's content.
    pub fn was_asked_for_content(&self) -> bool {
        self.earlier.last().is_some_and(|earlier| earlier.awaits.is_some())
    }

    /// The fenced file or definition that the step gave when asked for one.
    fn content(&self) -> Option<String> {
        let only = self.step.exchanges.iter().exactly_one().ok()?;
        let content = match only.kind().filter(|_| self.was_asked_for_content())? {
            ToolKind::Write => only.argument("content"),
            ToolKind::Edit => only.argument("start_line").and(only.argument("new")),
            _ => None,
        };
        // With the model's own opening, a local server has all of it in its cache.
        let opening = format!("{}\n", self.step.fence_language);
        Some(plain::fenced(content?.as_str()?).replacen('\n', &opening, 1))
    }

    /// What follows the step's results, for a model that forgets what it was doing.
    fn reminder(&self) -> Option<String> {
        let last = self.step.exchanges.last().filter(|_| self.step.feedback.is_empty())?;
        if !last.is_ok() || last.paths.is_empty() {
            let has_failed = |step: &&Step| step.exchanges.iter().any(|exchange| !exchange.is_ok());
            let is_stuck = !last.is_ok() && self.earlier.last().is_some_and(has_failed);
            let way_out = if is_stuck { GIVE_UP } else { "" };
            return Some(format!("Task: {}{way_out}", plain::clip(&self.prompt.text, 300)));
        }
        let exchanges = self.earlier.iter().chain([&self.step]).flat_map(|step| &step.exchanges);
        let proposed = Vec::from_iter(exchanges.flat_map(|exchange| &exchange.paths));
        let named = self.prompt.briefing.iter().flat_map(|briefing| &briefing.named);
        let named = named.filter(|path| !self.prompt.has_picture(path));
        Some(match named.filter(|path| !proposed.contains(path)).join(", ").as_str() {
            "" => "Is there another file to change? If not, answer.".into(),
            left => format!("{left} is not changed yet. Change it next, if the task needs that."),
        })
    }
}
