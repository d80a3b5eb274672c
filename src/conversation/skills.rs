//! The skills that the model is offered, and those that it has loaded. A loaded one outlasts the shrinking of the
//! conversation: it then moves to the system prompt, at a moment when the server's cache is lost anyway.

use itertools::Itertools;

use crate::bus::Skill;

#[derive(Clone, Default)]
pub struct Skills {
    pub offered: Vec<Skill>,
    /// The files of those that the user has sent, which the model need not have been offered.
    pub sent_files: Vec<String>,
    loaded: Vec<Loaded>,
}

#[derive(Clone)]
struct Loaded {
    name: String,
    text: String,
    /// The step that has it, or that it came ahead of.
    step: u32,
    is_in_system_prompt: bool,
}

impl Skills {
    pub(super) fn load(&mut self, name: &str, text: &str, step: u32) {
        self.loaded.retain(|earlier| earlier.name != name);
        self.loaded.push(Loaded {
            name: name.into(),
            text: text.into(),
            step,
            is_in_system_prompt: false,
        });
    }

    /// Keeps those of the steps up to `through`, which are about to be cut. The latest get the `room`, in bytes.
    /// Says whether the system prompt has changed.
    pub(super) fn keep(&mut self, through: u32, mut room: usize) -> bool {
        let (before, mut kept) = (self.sections(), Vec::new());
        for mut skill in self.loaded.drain(..).rev() {
            skill.is_in_system_prompt |= skill.step <= through;
            let size = if skill.is_in_system_prompt { skill.text.len() } else { 0 };
            if size <= room || kept.is_empty() {
                room = room.saturating_sub(size);
                kept.insert(0, skill);
            }
        }
        self.loaded = kept;
        before != self.sections()
    }

    /// What the system prompt has of them.
    pub fn sections(&self) -> Vec<String> {
        let lines = self.offered.iter().map(Skill::line).join("\n");
        let list = (!lines.is_empty()).then(|| format!("If one of these skills fits the task, first load it with the tool `skill`:\n{lines}"));
        let kept = self.loaded.iter().filter(|skill| skill.is_in_system_prompt);
        list.into_iter()
            .chain(kept.map(|skill| format!("You have loaded this earlier. {}", skill.text)))
            .collect()
    }
}
