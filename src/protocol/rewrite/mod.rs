//! A file's content, asked for in a step of its own. Small models tend to give back only the part
//! that they changed, or the file as it was, so the answer is looked over before it is proposed.

pub(super) mod definitions;
mod part;
mod splice;

use serde_json::Map;

use super::reading::{Intent, Objection, ParsedReply};
use crate::bus::{Briefing, Event};
use crate::conversation::Conversation;
use crate::locate::REWRITE_BYTES;
use crate::plain;
use crate::plain::fenced;
use crate::tools::{self, Repair, ToolSet};
use crate::workspace::{Text, Workspace};
use part::Part;

pub struct Rewriter<'a> {
    pub conversation: &'a Conversation,
    pub workspace: &'a Workspace,
    /// How many bytes of a file the model may be shown at once.
    pub budget: usize,
}

impl Rewriter<'_> {
    /// Asks for the content of `path`. The file is shown only if the model has not seen it: each copy in the prompt makes a small
    /// model likelier to write it out unchanged.
    pub fn content_request(&self, path: String, objection: Option<Objection>) -> Vec<Event> {
        let after_omission = objection.as_ref().is_some_and(|objection| objection.is_omission);
        let objection = objection.map(|objection| objection.text);
        let conversation = self.conversation;
        let task = plain::clip(conversation.prompt().map_or("", |prompt| &prompt.text), 1000);
        let current = self.current_text(&path);
        let briefing = conversation.prompt().and_then(|prompt| prompt.briefing.as_ref());
        let resolved = self.workspace.resolve(&path).map_or(path.clone(), |path| path.to_string());
        if let Some(part) =
            current.as_ref().and_then(|text| Part::of(conversation, &resolved, text))
        {
            return part.request(path, objection);
        }
        let unseen = current.as_ref().and_then(|text| {
            let whole = tools::seen_whole(self.workspace.resolve(&path).ok()?.as_str(), text);
            let is_known = conversation.seen().contains(&whole.path)
                && conversation.known.get(&whole.path) == Some(&whole);
            (!is_known).then_some((whole, text.unix()))
        });
        let mut targets = briefing.into_iter().flat_map(Briefing::targets);
        let is_long = |path: &String| {
            let metadata = self.workspace.root().join(path).metadata();
            metadata.is_ok_and(|metadata| metadata.len() > REWRITE_BYTES as u64)
        };
        // `create_file` takes any path, and so could lead to another file in place of a long one.
        let is_astray = unseen.is_some()
            && targets.clone().any(is_long)
            && !targets.any(|target| *target == resolved)
            && !conversation.known.contains_key(&resolved);
        let obstacle = if current.as_ref().is_some_and(|text| text.body().len() > self.budget) {
            Some("is too long to write again. Use edit_file")
        } else if is_astray {
            Some("exists, and is not a file that the task names. Read it first if it has to change")
        } else {
            unseen
                .as_ref()
                .and(tools::read_approval(self.workspace, &path))
                .map(|_| "may hold secrets. Use read_file first")
        };
        if let Some(obstacle) = obstacle {
            let text = format!("write_file did not run: it has no content, and {path} {obstacle}.");
            return vec![Event::Correction { text, call: None }];
        }
        let wanted = if current.is_some() { "complete updated" } else { "new" };
        let request = objection.unwrap_or(format!("Write the {wanted} {path} in one code block."));
        let shown = unseen.as_ref().map(|(_, current)| format!("{path}:\n{}\n\n", fenced(current)));
        let text = format!("{}Task: {task}\n{request}", shown.unwrap_or_default());
        [Event::ContentAsked { path, text, after_omission }]
            .into_iter()
            .chain(unseen.map(|(seen, _)| Event::Seen(seen)))
            .collect()
    }

    /// Completes content that is only some definitions of the file, or else sends faulty content
    /// back. The model is told once: if it insists it may mean it, and the user sees the diff.
    pub fn validate(&self, reading: &mut ParsedReply) -> Option<()> {
        let conversation = self.conversation;
        let (path, task) = (conversation.awaited()?, &conversation.prompt()?.text);
        let [Intent::Call(id, call)] = reading.intents.as_mut_slice() else {
            return None;
        };
        let is_awaited = call.name == "write_file" && call.args.get("path")? == path;
        let content = call.args.get("content").filter(|_| is_awaited)?.as_str()?;
        let (current, resolved) = (self.current_text(path)?, self.workspace.resolve(path).ok()?);
        if let Some(part) = Part::of(conversation, resolved.as_str(), &current) {
            reading.intents = part.edits(path, id, content, &mut reading.repairs);
            return Some(());
        }
        let current = current.unix();
        if !conversation.seen().contains(&resolved.to_string()) {
            // The file was masked after the content was asked for, so the model wrote blind.
            reading.intents = vec![Intent::Write(path.into(), None)];
            return Some(());
        }
        let insists = conversation.turn().next()?.was_told_of_omission;
        let may_merge = !insists && content.len() <= self.budget;
        let merged = may_merge.then(|| definitions::merged(&current, content, task)).flatten();
        let content = merged.as_deref().unwrap_or(content);
        let lost = definitions::lost(&current, content, task);
        let asked_twice = conversation.turn().nth(1).is_some_and(|step| step.awaits.is_some());
        let objection = match lost.as_slice() {
            _ if asked_twice => None,
            [] if content.trim() == current.trim() => Some(Objection::new("The code as it is does not do that yet. Write the corrected code in one code block.".into())),
            [] => None,
            lost => Some(Objection {
                text: format!("Do not leave out {}. Write the complete updated {path} in one code block.", lost.join(", ")),
                is_omission: true,
            }),
        };
        if objection.is_some() {
            reading.intents = vec![Intent::Write(path.into(), objection)];
        } else if let Some(merged) = merged {
            let named =
                Map::from_iter([("path".into(), path.into()), ("content".into(), merged.into())]);
            *call = ToolSet::built_in()
                .check("write_file", Vec::new(), named, &mut reading.repairs)
                .ok()?;
            reading.repairs.note(Repair::KeptDefinitions);
        }
        Some(())
    }

    /// Says where an edit of a long file is, if the model could not know that it had to.
    pub fn place_edit(&self, reading: &mut ParsedReply) -> Option<()> {
        let conversation = self.conversation;
        let [Intent::Call(_, call)] = reading.intents.as_mut_slice() else {
            return None;
        };
        let is_briefed = conversation.prompt()?.briefing.is_some();
        let given = call.args.get("path").filter(|_| is_briefed && call.name == "edit_file")?;
        let path = self.workspace.resolve(given.as_str()?).ok()?;
        let text = self.workspace.read(&path).ok()?;
        *call = part::placed_edit(conversation, call, path.as_str(), &text)?;
        reading.repairs.note(Repair::LocatedByExcerpt);
        Some(())
    }

    fn current_text(&self, path: &str) -> Option<Text> {
        self.workspace.read(&self.workspace.resolve(path).ok()?).ok()
    }
}
