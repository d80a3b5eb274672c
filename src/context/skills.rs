//! Tells the model which skills there are.

use crate::bus::{Event, Skill};
use crate::conversation::Conversation;
use crate::extensions::{self, Places};
use crate::locale::t;
use crate::plain;

/// The most of the system prompt that their list takes, in a large window.
const LARGEST_LIST: usize = 96 << 10;
const SHORTEST_DESCRIPTION: usize = 40;

/// The events that bring the list in `conversation` up to date. It takes about an eighth of a `window` of tokens at most.
pub fn events(places: &Places, conversation: &Conversation, window: Option<u32>) -> Vec<Event> {
    let mut skills = extensions::skills(places);
    let room = window.map_or(LARGEST_LIST, |tokens| LARGEST_LIST.min(tokens as usize / 2));
    let size = |skills: &[Skill]| skills.iter().map(|skill| skill.line().len() + 1).sum::<usize>();
    let (count, is_cut) = (skills.len(), size(&skills) > room);
    if is_cut {
        let each = (room / count).saturating_sub(24).max(SHORTEST_DESCRIPTION);
        skills.iter_mut().for_each(|it| it.description = plain::one_line(&it.description, each));
        let mut used = 0;
        skills.retain(|skill| {
            used += skill.line().len() + 1;
            used <= room
        });
    }
    if skills == conversation.skills.offered {
        return Vec::new();
    }
    let warning =
        is_cut.then(|| Event::Warning { text: t!("skills-cut", offered = skills.len(), count) });
    warning.into_iter().chain([Event::Skills { skills }]).collect()
}
