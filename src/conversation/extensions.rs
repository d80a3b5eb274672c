//! What saved prompts, skills and hooks do to a conversation.

use super::Conversation;
use super::focusing::Focusing;
use crate::bus::{Action, HookEvent, HookRun, HookVerdict};
use crate::tools::{LOAD_TOOLS, ToolKind, names_to_load};

/// The bytes of loaded skills that outlast a shrinking, if the window is not known.
const USUAL_SKILL_ROOM: usize = 64 << 10;

impl Conversation {
    pub(super) fn expand_prompt(&mut self, text: &str, words: Option<&String>) {
        // Its shell lines have had a step.
        self.pop_step();
        self.current.typed = self.prompt().map(|prompt| prompt.text.clone());
        if let Some(prompt) = self.prompts_mut().next_back() {
            prompt.text = text.into();
        }
        self.current.focusing = Focusing { task: text.into(), ..Focusing::default() };
        self.said = vec![words.map_or(text, String::as_str).into()];
    }

    /// Leaves the conversation as it was ahead of the latest prompt.
    pub(super) fn withdraw_prompt(&mut self) {
        self.pop_step();
        self.begin_by_hand();
        self.pop_prompt();
    }

    pub(super) fn add_skill(&mut self, name: &str, text: &str, sent_from: Option<&String>) {
        self.skills.load(name, text, self.latest.step.saturating_add(sent_from.is_some().into()));
        if let Some(file) = sent_from {
            self.skills.sent_files.push(file.clone());
            self.attach(text);
            // A short question would not have it.
            self.current.focusing.is_left = true;
        }
    }

    /// Keeps the skills of the steps up to `through`, which have been cut, in about a sixth of the window.
    pub(super) fn keep_skills(&mut self, through: u32) {
        let window = self.model.as_ref().and_then(|model| model.window);
        if self
            .skills
            .keep(through, window.map_or(USUAL_SKILL_ROOM, |tokens| tokens as usize * 2 / 3))
        {
            self.mark_prefix_changed();
        }
    }

    /// What a hook says of a call is in that call's observation.
    pub(super) fn hear_hook(&mut self, run: &HookRun) {
        let HookRun { event, command, verdict, reason, context, .. } = run;
        match event {
            HookEvent::SessionStart => {
                let notes = &mut self.instructions.hook_notes;
                let earlier = notes.insert(command.clone(), context.clone());
                notes.retain(|_, note| !note.is_empty());
                if earlier.unwrap_or_default() != *context {
                    self.mark_prefix_changed();
                }
            }
            HookEvent::UserPromptSubmit
                if !context.is_empty() && *verdict == HookVerdict::Passed =>
            {
                self.attach(&format!("A hook of the user's says: {context}"))
            }
            HookEvent::Stop if *verdict == HookVerdict::Blocked => {
                self.current.objections.push(reason.clone())
            }
            _ => {}
        }
    }

    /// Tells the model what the hooks have against the answer that has just become a remark.
    pub(super) fn tell_objections(&mut self) {
        let objections = std::mem::take(&mut self.current.objections).join("\n");
        self.current.times_sent_back += 1;
        self.current.focusing.is_left = true;
        self.interject(&format!("A hook of the user's says that you are not done. {objections}"));
    }

    pub(super) fn note_wanted_tools(&mut self, action: &Action) {
        let names = match ToolKind::of(&action.tool) {
            Some(_) => return,
            None if action.tool == LOAD_TOOLS => names_to_load(&action.args),
            None => vec![action.tool.clone()],
        };
        for name in names {
            self.wanted_tools.retain(|earlier| *earlier != name);
            self.wanted_tools.push(name);
        }
    }
}
