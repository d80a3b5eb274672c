//! In a long file, a rewrite is of the definitions that the task names, and is proposed as an edit.

use serde_json::{Value, json};

use super::splice::{self, Fault};
use crate::bus::{Event, Seen};
use crate::conversation::Conversation;
use crate::locate::excerpt::{self, Excerpt};
use crate::plain;
use crate::protocol::reading::{Intent, Objection};
use crate::tools::{Call, Repair, Repairs, ToolSet};
use crate::workspace::Text;

pub struct Part<'a> {
    conversation: &'a Conversation,
    task: &'a str,
    /// Each definition, with what the model has seen of the file once it has seen that.
    definitions: Vec<(Excerpt, Seen)>,
}

/// Text that is unique in all that the model was shown of a file may well recur in the rest of it.
/// Gives `call`, an edit of `text`, the file at `path`, with the line that the model must have meant.
pub fn placed_edit(
    conversation: &Conversation,
    call: &Call,
    path: &str,
    text: &Text,
) -> Option<Call> {
    let prompt = conversation.prompt()?;
    let old = call.args.get("old").and_then(Value::as_str).filter(|old| !old.is_empty())?;
    let is_placed = ["all", "start_line"].iter().any(|name| call.args.contains_key(*name));
    let mut exchanges = conversation.turn().flat_map(|step| &step.exchanges);
    let has_looked = exchanges.any(|exchange| exchange.is_ok() && exchange.paths.is_empty());
    let knows_whole = conversation.known.get(path)?.is_whole();
    prompt.briefing.as_ref()?.targets().find(|target| *target == path)?;
    if is_placed || has_looked || knows_whole || text.unix().matches(old).nth(1).is_none() {
        return None;
    }
    let excerpts = excerpt::find(path, text, &prompt.text);
    let shown = excerpts.iter().filter(|excerpt| conversation.shows(&excerpt.seen(path, text)));
    let [line] = shown.flat_map(|excerpt| excerpt.lines_with(old)).collect::<Vec<_>>()[..] else {
        return None;
    };
    let mut args = call.args.clone();
    args.extend(["start_line", "end_line"].map(|name| (name.into(), (line + 1).into())));
    ToolSet::built_in().call(&call.name, &args).ok()
}

impl<'a> Part<'a> {
    /// `None` unless the briefing had only definitions of `text`, the file at `path`.
    pub fn of(conversation: &'a Conversation, path: &str, text: &Text) -> Option<Self> {
        let prompt = conversation.prompt()?;
        prompt.briefing.as_ref()?.excerpted.iter().find(|excerpted| *excerpted == path)?;
        let with_seen = |excerpt: Excerpt| {
            let seen = excerpt.seen(path, text);
            excerpt.name.is_some().then_some((excerpt, seen))
        };
        let excerpts = excerpt::find(path, text, &prompt.text);
        let definitions = Vec::from_iter(excerpts.into_iter().filter_map(with_seen));
        (!definitions.is_empty()).then_some(Self { conversation, task: &prompt.text, definitions })
    }

    /// Asks for the definitions, and shows those that the model does not have as they are now.
    pub fn request(&self, path: String, objection: Option<String>) -> Vec<Event> {
        let unseen = Vec::from_iter(self.unseen());
        let shown: String = unseen.iter().map(|(excerpt, _)| excerpt.for_model(&path)).collect();
        let request = objection.unwrap_or_else(|| self.wanted());
        let text = format!("{shown}Task: {}\n{request}", plain::clip(self.task, 1000));
        let seen = unseen.into_iter().map(|(_, seen)| Event::Seen(seen.clone()));
        [Event::ContentAsked { path, text, after_omission: false }]
            .into_iter()
            .chain(seen)
            .collect()
    }

    /// What the `content` of the call `id` comes to. A faulty one is asked for once more, and never written.
    pub fn edits(&self, path: &str, id: &str, content: &str, repairs: &mut Repairs) -> Vec<Intent> {
        if self.unseen().next().is_some() {
            // The file was masked or changed after the content was asked for.
            return vec![Intent::Write(path.into(), None)];
        }
        let (mut edits, mut fault) = (Vec::new(), Fault::Missing);
        for (excerpt, _) in &self.definitions {
            match splice::rewritten(path, excerpt, content, self.task) {
                Ok(new) => edits.push((excerpt, new)),
                Err(Fault::Shortened) => return vec![self.objection(path, Fault::Shortened)],
                Err(Fault::Unchanged) => fault = Fault::Unchanged,
                Err(Fault::Missing) => {}
            }
        }
        if edits.is_empty() {
            return vec![self.objection(path, fault)];
        }
        repairs.note(Repair::PlacedDefinition);
        // From the bottom up, so that no edit moves the lines of the next.
        edits.sort_by_key(|(excerpt, _)| std::cmp::Reverse(excerpt.lines.start));
        let intent = |(index, (excerpt, new)): (usize, (&Excerpt, String))| {
            let (first, last) = (excerpt.lines.start + 1, excerpt.lines.end);
            let args = json!({"path": path, "old": excerpt.source, "new": new, "start_line": first, "end_line": last});
            let id = if index == 0 { id.into() } else { format!("{id}_{index}") };
            match ToolSet::built_in()
                .call("edit_file", &args.as_object().cloned().unwrap_or_default())
            {
                Ok(call) => Intent::Call(id, call),
                Err(cause) => Intent::Fault(cause, None),
            }
        };
        edits.into_iter().enumerate().map(intent).collect()
    }

    fn objection(&self, path: &str, fault: Fault) -> Intent {
        let cause = match fault {
            Fault::Missing => "That is some other code.",
            Fault::Unchanged => "The code as it is does not do that yet.",
            Fault::Shortened => "That leaves out most of its lines.",
        };
        match self.conversation.turn().nth(1).is_some_and(|step| step.awaits.is_some()) {
            false => Intent::Write(
                path.into(),
                Some(Objection::new(format!("{cause} {}", self.wanted()))),
            ),
            true => Intent::Fault(
                format!(
                    "{cause} {path} was not changed. Use edit_file, with only the line to change."
                ),
                None,
            ),
        }
    }

    fn unseen(&self) -> impl Iterator<Item = &(Excerpt, Seen)> {
        self.definitions.iter().filter(|(_, seen)| !self.conversation.shows(seen))
    }

    fn wanted(&self) -> String {
        let names = self.definitions.iter().filter_map(|(excerpt, _)| excerpt.name.as_deref());
        format!(
            "Write the complete updated {} in one code block.",
            Vec::from_iter(names).join(" or ")
        )
    }
}
