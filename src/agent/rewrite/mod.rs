//! A file's content, asked for in a step of its own. Small models tend to give back only the part
//! that they changed, or the file as it was, so the answer is looked over before it is proposed.

mod definitions;

use serde_json::Map;

use super::briefing::fenced;
use super::reading::{Intent, Reading};
use super::{Agent, Stop};
use crate::bus::Event;
use crate::plain;
use crate::tools::Call;

impl Agent {
    /// The file is shown only if the model has not seen it: each copy in the prompt makes a small
    /// model likelier to write it out unchanged.
    pub(super) fn ask_for_content(
        &mut self,
        path: String,
        objection: Option<String>,
    ) -> Result<(), Stop> {
        let conversation = self.journal.conversation();
        let task = plain::clip(conversation.prompt().map_or("", |prompt| &prompt.text), 1000);
        let text = match (objection, self.current_text(&path)) {
            (Some(objection), _) => format!("Task: {task}\n{objection}"),
            (None, None) => format!("Task: {task}\nWrite the new {path} in one code block."),
            (None, Some(current)) if current.len() > self.budget() => {
                let text = format!(
                    "write_file did not run: it has no content, and {path} is too long to write again. Use edit_file."
                );
                return self.journal.record(Event::Correction { text, call: None });
            }
            (None, Some(current)) => {
                let shown = match conversation.seen().contains(&path) {
                    true => String::new(),
                    false => format!("{path}:\n{}\n\n", fenced(&current)),
                };
                format!("{shown}Task: {task}\nWrite the complete updated {path} in one code block.")
            }
        };
        self.journal.record(Event::ContentAsked { path, text })
    }

    /// Completes content that is only some definitions of the file, or else sends faulty content
    /// back. The model is told once: if it insists it may mean it, and the user sees the diff.
    pub(super) fn look_over(&self, reading: &mut Reading) -> Option<()> {
        let conversation = self.journal.conversation();
        let (path, task) = (conversation.awaited()?, &conversation.prompt()?.text);
        let [Intent::Call(_, call)] = reading.intents.as_mut_slice() else {
            return None;
        };
        let content = call.args.get("content").filter(|_| call.args["path"] == path)?.as_str()?;
        let current = self.current_text(path)?;
        let merged = definitions::merged(&current, content, task);
        let content = merged.as_deref().unwrap_or(content);
        let lost = definitions::lost(&current, content, task);
        let asked_twice = conversation.turn().nth(1).is_some_and(|step| step.awaits.is_some());
        let objection = match lost.as_slice() {
            _ if asked_twice => None,
            [] if content.trim() == current.trim() => Some("That changes nothing. Say what is wrong with the code, then write the corrected code in one code block.".into()),
            [] => None,
            lost => Some(format!("Do not leave out {}. Write the complete updated {path} in one code block.", lost.join(", "))),
        };
        if objection.is_some() {
            reading.intents = vec![Intent::Write(path.into(), objection)];
        } else if let Some(merged) = merged {
            let named =
                Map::from_iter([("path".into(), path.into()), ("content".into(), merged.into())]);
            *call = Call::check("write_file", Vec::new(), named, &mut reading.repairs).ok()?;
            reading.repairs.note("kept the definitions that the model left out of the file");
        }
        Some(())
    }

    fn current_text(&self, path: &str) -> Option<String> {
        let text = self.workspace.read(&self.workspace.resolve(path).ok()?).ok()?;
        Some(text.lossy().replace("\r\n", "\n"))
    }
}
