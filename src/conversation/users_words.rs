//! What the user has said. A summary keeps it word for word, as far as the window allows.

use super::entry::Addition;
use super::{Conversation, Entry, Prompt};
use crate::bus::{Decider, Detail, Event, Intervention, Observation};
use crate::plain;

/// A text up to this long is kept ahead of any longer one, which may be a pasted log.
const SHORT_BYTES: usize = 1500;
/// A prompt up to this long may well be a "yes" to the answer before it.
const REPLY_BYTES: usize = 300;
const ANSWERS_KEPT: usize = 4;
const CUT: &str = "\n(This was cut to fit the window. Ask the user if you need the rest.)";

impl Conversation {
    /// Notes what the user says in `event`, before that is applied.
    pub(super) fn note_users_words(&mut self, event: &Event) {
        let exchange = self.exchange();
        let argument = |name| Some(plain::one_line(exchange?.argument(name)?.as_str()?, 400));
        let texts = match event.unwrapped() {
            // It becomes a part of the prompt itself.
            _ if self.turn().next().is_none()
                && !self
                    .entries
                    .iter()
                    .rev()
                    .take_while(|entry| !entry.is_prompt())
                    .any(Entry::is_summary) =>
            {
                return;
            }
            Event::Message { text } | Event::Intervened(Intervention::Note { text }) => {
                vec![format!("The user has added: {text}")]
            }
            Event::Observation(Observation { detail: Some(Detail::Answer { text }), .. }) => {
                vec![format!(
                    "You asked: {}\nThe user answered: {text}",
                    argument("question").unwrap_or_default()
                )]
            }
            Event::Decision(decision) if decision.by == Decider::User && decision.holds_back() => {
                let call = exchange
                    .map(|exchange| exchange.call.name.clone())
                    .into_iter()
                    .chain(["path", "command", "url"].into_iter().find_map(argument));
                let call = Vec::from_iter(call).join(" ");
                decision
                    .comments()
                    .map(|comment| format!("The user said of {call}: {comment}"))
                    .collect()
            }
            _ => return,
        };
        let step = self.latest.step;
        if let Some(prompt) = self.prompts_mut().next_back() {
            prompt.additions.extend(texts.into_iter().map(|text| Addition {
                step,
                text,
                is_shown: false,
            }));
        }
    }

    /// What the user said up to step `through`, without the latest prompt.
    pub fn earlier_words(&self, through: u32) -> String {
        let latest = self.entries.iter().rposition(Entry::is_prompt);
        let prompts = self.entries[..self.extent(through)].iter().enumerate();
        let words = |(index, entry): (usize, &Entry)| {
            let prompt = entry.try_as_prompt_ref()?;
            let added = prompt.additions.iter().filter(|addition| addition.step <= through);
            let own = (Some(index) != latest).then_some(&*prompt.text);
            Some(String::from_iter(own.into_iter().chain(added.map(|addition| &*addition.text))))
        };
        prompts.filter_map(words).collect()
    }

    /// Gives each answer that a short prompt may refer to to the prompt before, as the steps in `extent`
    /// are about to go. Only the latest few are kept.
    pub(super) fn keep_answers(&mut self, extent: usize) {
        let (mut is_referred_to, mut answer, mut kept) = (false, String::new(), 0);
        for entry in self.entries.iter_mut().take(extent + 1).rev() {
            match entry {
                Entry::Step(step) if is_referred_to && step.exchanges.is_empty() => {
                    answer.clone_from(&step.text)
                }
                Entry::Prompt(prompt) => {
                    if !answer.is_empty() {
                        prompt.answer = std::mem::take(&mut answer);
                    }
                    kept += usize::from(!prompt.answer.is_empty());
                    if kept > ANSWERS_KEPT {
                        prompt.answer.clear();
                    }
                }
                Entry::Step(_) | Entry::Summary(_) => {}
            }
            is_referred_to =
                entry.try_as_prompt_ref().is_some_and(|prompt| prompt.text.len() <= REPLY_BYTES);
        }
    }
}

/// Has `prompts` show what was added to them up to step `through`, and cuts all that to `room` bytes.
/// The latest words are the last to be cut, and the last prompt stays whole if it `is_current`.
pub(super) fn fit(prompts: Vec<&mut Prompt>, through: u32, is_current: bool, mut room: usize) {
    let (mut texts, mut answers) = (Vec::new(), Vec::new());
    for (age, Prompt { text, additions, answer, .. }) in prompts.into_iter().rev().enumerate() {
        additions.retain(|addition| !addition.text.is_empty());
        for addition in additions.iter_mut().rev().filter(|addition| addition.step <= through) {
            addition.is_shown = true;
            texts.push(&mut addition.text);
        }
        texts.extend((age > 0 || !is_current).then_some(text));
        answers.push(answer);
    }
    // The latest long text is most likely the task, so the short ones leave it most of the room.
    let (mut long, short): (Vec<_>, Vec<_>) =
        texts.into_iter().partition(|text| text.len() > SHORT_BYTES);
    if !long.is_empty() {
        let (task, for_short) =
            (long.remove(0), short.iter().map(|text| text.len()).sum::<usize>().min(room / 5));
        room -= cut(task, room - for_short, room - for_short);
    }
    for text in short.into_iter().chain(answers).chain(long) {
        room -= cut(text, room, 2 * SHORT_BYTES);
    }
}

/// Leaves `text` whole if it fits in `room`, and otherwise at most `bytes` of its ends. Gives its length then.
fn cut(text: &mut String, room: usize, bytes: usize) -> usize {
    if text.len() > room {
        *text = match room.saturating_sub(2 * CUT.len()).min(bytes) {
            0 => String::new(),
            bytes => format!("{}{CUT}", plain::ends(text, bytes)),
        };
    }
    text.len()
}
