//! In a long file, a rewrite is of the definitions that the task names, and is proposed as an edit.

use itertools::Itertools;
use serde_json::json;

use crate::bus::{Defect, Seen};
use crate::conversation::Conversation;
use crate::focus;
use crate::locate::excerpt::{self, Excerpt};
use crate::protocol::intent::Intent;
use crate::tools::{Repair, Repairs, ToolSet};
use crate::workspace::Text;

/// The definitions of a long file that the model is to write again.
pub struct Part<'a> {
    conversation: &'a Conversation,
    task: &'a str,
    file: &'a Text,
    /// Each definition, with what the model has seen of the file once it has seen that.
    definitions: Vec<(Excerpt, Seen)>,
}

/// The line, counted from 1, at which the model was shown `old` in `text`, the file at `path`.
/// Text that is unique in all that it was shown may well recur in the rest of the file.
pub fn line_shown(
    conversation: &Conversation,
    old: &str,
    path: &String,
    text: &Text,
) -> Option<usize> {
    let prompt = conversation.prompt()?;
    let mut exchanges = conversation.turn().flat_map(|step| &step.exchanges);
    let has_looked = exchanges.any(|exchange| exchange.is_ok() && exchange.paths.is_empty());
    let knows_whole = conversation.known.get(path)?.is_whole();
    let is_target = prompt.briefing.as_ref()?.targets().contains(path);
    let recurs = || !old.is_empty() && text.unix().matches(old).nth(1).is_some();
    if has_looked || knows_whole || !is_target || !recurs() {
        return None;
    }
    let excerpts = excerpt::find(path, text, &prompt.text);
    let shown = excerpts.iter().filter(|excerpt| conversation.shows(&excerpt.seen(path, text)));
    Some(shown.flat_map(|excerpt| excerpt.lines_with(old)).exactly_one().ok()? + 1)
}

impl<'a> Part<'a> {
    /// The part of `text`, the file at `path`, if the briefing had only definitions of it.
    pub fn of(conversation: &'a Conversation, path: &str, text: &'a Text) -> Option<Self> {
        let prompt = conversation.prompt()?;
        prompt.briefing.as_ref()?.excerpted.iter().find(|excerpted| *excerpted == path)?;
        let with_seen = |excerpt: Excerpt| {
            let seen = excerpt.seen(path, text);
            excerpt.name.is_some().then_some((excerpt, seen))
        };
        let excerpts = excerpt::find(path, text, &prompt.text);
        let definitions = Vec::from_iter(excerpts.into_iter().filter_map(with_seen));
        (!definitions.is_empty()).then_some(Self {
            conversation,
            task: &prompt.text,
            file: text,
            definitions,
        })
    }

    /// What the `content` of the call `id` comes to. Faulty content is never written, and is asked
    /// for again unless this was the `last_try`.
    pub fn edits(
        &self,
        path: &str,
        id: &str,
        content: &str,
        last_try: bool,
        repairs: &mut Repairs,
    ) -> Vec<Intent> {
        if self.unseen().next().is_some() {
            // The file was masked or changed after the content was asked for.
            return vec![Intent::Write(path.into(), None)];
        }
        let (mut edits, mut fault) = (Vec::new(), Defect::Missing);
        for (excerpt, _) in &self.definitions {
            match focus::rewritten((path, self.file), excerpt, content, self.task) {
                Ok(new) => edits.push((excerpt, new)),
                Err(Defect::Shortened) => {
                    return vec![self.objection(path, &Defect::Shortened, last_try)];
                }
                Err(Defect::Missing) => {}
                Err(other) => fault = other,
            }
        }
        if edits.is_empty() {
            return vec![self.objection(path, &fault, last_try)];
        }
        repairs.note(Repair::PlacedDefinition);
        // From the bottom up, so that no edit moves the lines of the next.
        edits.sort_by_key(|(excerpt, _)| std::cmp::Reverse(excerpt.lines.start));
        let intent = |(index, (excerpt, new)): (usize, (&Excerpt, String))| {
            let (first, last) = (excerpt.lines.start + 1, excerpt.lines.end);
            let args = json!({"path": path, "old": excerpt.source, "new": new, "start_line": first, "end_line": last});
            let id = if index == 0 { id.into() } else { format!("{id}_{index}") };
            let call = ToolSet::call_built_in("edit_file", args);
            call.map_or_else(|cause| Intent::Fault(cause, None), |call| Intent::Call(id, call))
        };
        edits.into_iter().enumerate().map(intent).collect()
    }

    /// What the model is told of content with this `fault`.
    fn objection(&self, path: &str, fault: &Defect, last_try: bool) -> Intent {
        let cause = match fault {
            Defect::Unchanged => "The code as it is does not do that yet.",
            Defect::Shortened => "That leaves out most of its lines.",
            _ => "That is some other code.",
        };
        if last_try {
            let advice = "Use edit_file, with only the line to change.";
            return Intent::Fault(format!("{cause} {path} was not changed. {advice}"), None);
        }
        let request = format!("Write the complete updated {} in one code block.", self.names());
        Intent::write_again(path, format!("{cause} {request}"))
    }

    /// The definitions that the model does not have as they are now.
    pub fn unseen(&self) -> impl Iterator<Item = &(Excerpt, Seen)> {
        self.definitions.iter().filter(|(_, seen)| !self.conversation.shows(seen))
    }

    /// The names of the definitions, as in `add or remove`.
    pub fn names(&self) -> String {
        self.definitions.iter().filter_map(|(excerpt, _)| excerpt.name.as_deref()).join(" or ")
    }
}
