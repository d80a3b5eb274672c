//! A file's content, asked for in a step of its own. Small models tend to give back only the part
//! that they changed, or the file as it was, so the answer is looked over before it is proposed.

pub(super) mod definitions;
mod part;

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::intent::{Intent, Objection, ParsedReply};
use crate::bus::{Briefing, Event, Seen};
use crate::conversation::Conversation;
use crate::locate::REWRITE_BYTES;
use crate::plain::{self, fenced};
use crate::tools::{self, Repair, ToolKind, ToolSet};
use crate::workspace::{Text, Workspace};
use part::Part;

const UNCHANGED: &str =
    "The code as it is does not do that yet. Write the corrected code in one code block.";

/// Asks for the content of files, and checks the answers.
pub struct Rewriter {
    pub workspace: Arc<Workspace>,
    /// How many bytes of a file the model may be shown at once.
    pub budget: usize,
}

impl Rewriter {
    /// Asks for the content of `path`. The file is shown only if the model has not seen it: each
    /// copy in the prompt makes a small model likelier to write it out unchanged.
    pub fn request(
        &self,
        conversation: &Conversation,
        path: &str,
        objection: Option<Objection>,
    ) -> Vec<Event> {
        let task = plain::clip(conversation.prompt().map_or("", |prompt| &prompt.text), 1000);
        let ask = |shown: &str, wanted: &str, seen: Vec<Seen>| {
            let wanted = format!("Write the {wanted} in one code block.");
            let request = objection.as_ref().map_or(&wanted, |objection| &objection.text);
            let text = format!("{shown}Task: {task}\n{request}");
            let after_omission = objection.as_ref().is_some_and(|objection| objection.is_omission);
            let asked = Event::ContentAsked { path: path.into(), text, after_omission };
            [asked].into_iter().chain(seen.into_iter().map(Event::Seen)).collect()
        };
        let Some((name, text)) = self.read(path) else {
            return ask("", &format!("new {path}"), Vec::new());
        };
        if let Some(part) = Part::of(conversation, &name, &text) {
            let unseen =
                part.unseen().map(|(excerpt, seen)| (excerpt.for_model(path), seen.clone()));
            let (shown, seen): (String, _) = unseen.unzip();
            return ask(&shown, &format!("complete updated {}", part.names()), seen);
        }
        let (whole, wanted) = (tools::seen_whole(&name, &text), format!("complete updated {path}"));
        let is_current = conversation.known.get(&name) == Some(&whole);
        let obstacle = if text.body().len() > self.budget {
            "is too long to write again. Use edit_file"
        } else if is_current && conversation.seen().contains(&name) {
            return ask("", &wanted, Vec::new());
        } else if self.is_astray(conversation, &name) {
            "exists, and is not a file that the task names. Read it first if it has to change"
        } else if tools::read_approval(&self.workspace, path).is_some() {
            "may hold secrets. Use read_file first"
        } else {
            return ask(&format!("{path}:\n{}\n\n", fenced(&text.unix())), &wanted, vec![whole]);
        };
        let text = format!("write_file did not run: it has no content, and {path} {obstacle}.");
        vec![Event::Correction { text, call: None }]
    }

    /// Whether `path` is an unread file that stands in for a long one which the task names. That
    /// can happen because `create_file` takes any path.
    fn is_astray(&self, conversation: &Conversation, path: &String) -> bool {
        let briefing = conversation.prompt().and_then(|prompt| prompt.briefing.as_ref());
        let mut targets = briefing.into_iter().flat_map(Briefing::targets);
        let has_long =
            targets.clone().any(|target| file_size(&self.workspace, target) > Some(REWRITE_BYTES));
        has_long && !targets.contains(path) && !conversation.known.contains_key(path)
    }

    /// Completes content that is only some definitions of the file, or else sends faulty content
    /// back. The model is told once: if it insists it may mean it, and the user sees the diff.
    pub fn validate(&self, conversation: &Conversation, reply: &mut ParsedReply) -> Option<()> {
        let (path, task) = (conversation.awaited()?, &conversation.prompt()?.text);
        let [Intent::Call(id, call)] = reply.intents.as_mut_slice() else { return None };
        let is_awaited = call.kind == ToolKind::Write && call.args.get("path")? == path;
        let content = call.args.get("content").filter(|_| is_awaited)?.as_str()?;
        let (name, current) = self.read(path)?;
        let asked_twice = conversation.turn().nth(1).is_some_and(|step| step.awaits.is_some());
        if let Some(part) = Part::of(conversation, &name, &current) {
            reply.intents = part.edits(path, id, content, asked_twice, &mut reply.repairs);
            return Some(());
        }
        let current = current.unix();
        let may_merge =
            !conversation.turn().next()?.was_told_of_omission && content.len() <= self.budget;
        let merged = may_merge.then(|| definitions::merged(&current, content, task)).flatten();
        let content = merged.as_deref().unwrap_or(content);
        let lost = definitions::lost(&current, content, task).join(", ");
        if !conversation.seen().contains(&name) {
            // The file was masked after the content was asked for, so the model wrote blind.
            reply.intents = vec![Intent::Write(path.into(), None)];
        } else if !asked_twice && !lost.is_empty() {
            let text = format!(
                "Do not leave out {lost}. Write the complete updated {path} in one code block."
            );
            let objection = Objection { text, is_omission: true };
            reply.intents = vec![Intent::Write(path.into(), Some(objection))];
        } else if !asked_twice && content.trim() == current.trim() {
            reply.intents = vec![Intent::write_again(path, UNCHANGED.into())];
        } else {
            let args = json!({"path": path, "content": merged?});
            *call = ToolSet::call_built_in(&call.name, args).ok()?;
            reply.repairs.note(Repair::KeptDefinitions);
        }
        Some(())
    }

    /// Says where an edit of a long file is, if the model could not know that it had to.
    pub fn place_edit(&self, conversation: &Conversation, reply: &mut ParsedReply) -> Option<()> {
        let [Intent::Call(_, call)] = reply.intents.as_mut_slice() else { return None };
        let is_placed = call.args.contains_key("all") || call.args.contains_key("start_line");
        if call.kind != ToolKind::Edit || is_placed || conversation.prompt()?.briefing.is_none() {
            return None;
        }
        let (name, text) = self.read(call.args.get("path")?.as_str()?)?;
        let line = part::line_shown(conversation, call.args.get("old")?.as_str()?, &name, &text)?;
        let mut args = call.args.clone();
        args.extend(["start_line", "end_line"].map(|name| (name.into(), line.into())));
        *call = ToolSet::built_in().call(&call.name, &args).ok()?;
        reply.repairs.note(Repair::LocatedByExcerpt);
        Some(())
    }

    /// The file that `path` leads to: its name in the project, and its text.
    fn read(&self, path: &str) -> Option<(String, Text)> {
        let path = self.workspace.resolve(path).ok()?;
        Some((path.to_string(), self.workspace.read(&path).ok()?))
    }
}

/// The size in bytes of the file at `path`, if there is one.
pub fn file_size(workspace: &Workspace, path: &str) -> Option<usize> {
    let metadata = workspace.root().join(path).metadata().ok()?;
    metadata.is_file().then_some(metadata.len() as usize)
}
