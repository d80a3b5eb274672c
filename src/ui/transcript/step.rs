//! One step as the trace pane shows it: labelled sections of text.

use std::rc::Rc;

use itertools::{Itertools, chain};

use super::call::Facts;
use super::section::Section;
use crate::bus::{Action, Delta, Event, Intervention, Kind, Watched};
use crate::locale::t;
use crate::plain;
use crate::timeline::{Cost, ToolCall};

#[derive(Default)]
pub struct Step {
    pub number: u32,
    /// The prompt, on the first step of its turn.
    pub task: Option<String>,
    pub sections: Vec<Section>,
    pub cost: Option<Cost>,
    /// Whether the watched command passes after it, once that is known.
    pub is_green: Option<bool>,
    /// The index of its first entry among those of the session.
    pub(super) first_entry: usize,
    pub(super) calls: Vec<Facts>,
    /// Words for the user, which are a thought too if an action follows.
    remark: Option<Section>,
}

impl Step {
    pub fn entry_count(&self) -> usize {
        self.calls.len().max(1)
    }

    /// Adds `sections` to its latest entry.
    fn add(&mut self, sections: impl IntoIterator<Item = Section>) {
        let place = self.entry_count() - 1;
        self.sections.extend(sections.into_iter().update(|section| section.place = place));
    }

    /// Takes the verdict of the watched command, which comes once live and once from the log. Says whether it is news.
    pub(super) fn mark(&mut self, watched: &Watched) -> bool {
        let is_new = self.is_green.replace(watched.check.passed).is_none();
        if is_new {
            let kind = if watched.check.passed { Kind::Green } else { Kind::Red };
            self.add(Section::of_text(kind, watched.describe()));
        }
        is_new
    }

    /// Returns the text that is copied.
    pub fn text(&self) -> String {
        let sections = self.sections.iter().filter(|section| section.kind != Kind::Raw);
        sections.map(|section| format!("{:?}: {}\n", section.kind, section.text())).collect()
    }

    /// Returns what has arrived of a reply that is not logged yet.
    pub fn so_far(&self) -> impl Iterator<Item = Delta> {
        let live = self.sections.iter().filter(|section| section.is_live());
        live.filter_map(|section| match section.kind {
            Kind::Thought => Some(Delta::Thought(section.text())),
            Kind::Answer => Some(Delta::Text(section.text())),
            _ => None,
        })
    }

    /// Returns what the model said that it was doing.
    pub fn thought(&self) -> Option<String> {
        let mut words = Vec::new();
        for section in self.sections.iter().filter(|section| section.kind == Kind::Thought) {
            let lines = section.lines();
            // A long train of thought comes to its point at the end.
            let gap = (0..lines.len()).rfind(|&index| lines.get(index).text.trim().is_empty());
            let last_paragraph = gap.map_or(0, |gap| gap + 1)..lines.len();
            words.extend(last_paragraph.take(8).map(|index| lines.get(index).text.as_str()));
        }
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// Adds the sections for one of this step's events. `call` is the one that is open.
    pub(super) fn show(&mut self, event: &Rc<Event>, call: Option<&ToolCall>) {
        match &**event {
            Event::Live(delta) => return self.show_progress(delta),
            // The inspector has what the model is told of its surroundings.
            Event::Snapshot { .. } | Event::Session { .. } | Event::Surroundings(_) => return,
            _ => self.sections.retain(|section| !section.is_live()),
        }
        match (&**event, self.calls.last_mut()) {
            (Event::Seen(seen), Some(facts)) if call.is_some() => {
                facts.lines = Some((seen.lines.clone(), seen.total))
            }
            // Its calls begin only once it is decided.
            (Event::Review { calls, .. }, _) => {
                let remark = self.remark.take();
                self.add(remark);
                self.begin_live(Kind::Asked, &t!("trace-in-review", count = calls.len()));
            }
            _ => {}
        }
        let Some(kind) = event.kind() else { return };
        match &**event {
            Event::Prompt { text } => {
                // What hooks have said of a prompt that never came to a step is not about this one.
                self.sections.retain(|it| !matches!(it.kind, Kind::Hook | Kind::HookObjected));
                self.task = Some(plain::one_line(text, 300))
            }
            Event::Reply(reply) | Event::Retry { reply, .. } => {
                self.add(Section::of_text(kind, event.describe()));
                self.add(Section::of_text(Kind::Raw, reply.as_sent()));
            }
            Event::Remark { text } => self.remark = Section::of_text(kind, text.clone()),
            Event::Action(action) => {
                let remark = self.remark.take();
                self.add(chain(remark, of_action(action)))
            }
            Event::Intervened(Intervention::Call { .. }) => {
                self.add(Section::of_event(kind, event));
                self.add(call.and_then(|call| of_action(&call.action)));
            }
            // Another agent tells of its window only after it has named its model.
            Event::Model(model) if model.agent.is_some() => {
                self.sections.retain(|section| section.kind != kind);
                self.add(Section::of_event(kind, event))
            }
            // The turn ended before it had a step of its own.
            Event::End { .. } if self.number == 0 => {}
            // These have their places elsewhere on the screen.
            _ if matches!(kind, Kind::Plan | Kind::Warning | Kind::Paused | Kind::Outcome) => {}
            _ => self.add(Section::of_event(kind, event)),
        }
    }

    fn show_progress(&mut self, delta: &Delta) {
        if matches!(
            delta,
            Delta::Reasoning | Delta::Thought(_) | Delta::Text(_) | Delta::Call { .. }
        ) {
            self.sections.pop_if(|last| last.is_live() && last.kind == Kind::HiddenThought);
        }
        match delta {
            Delta::Reasoning => self.begin_live(Kind::HiddenThought, &t!("trace-reasoning-unseen")),
            Delta::Thought(text) => self.stream(Kind::Thought, text),
            Delta::Text(text) => self.stream(Kind::Answer, text),
            Delta::Output(lines) => {
                self.sections.pop_if(|last| last.kind == Kind::Output);
                self.add((!lines.is_empty()).then(|| Section::of_output(lines)));
            }
            Delta::Call { tool, target } => {
                for section in self.sections.iter_mut().filter(|text| text.kind == Kind::Answer) {
                    section.kind = Kind::Thought;
                }
                if !target.is_empty() {
                    self.sections.pop_if(|last| last.is_live() && last.kind == Kind::Action);
                }
                self.begin_live(Kind::Action, &format!("{tool} {target}"));
            }
            _ => {}
        }
    }

    fn stream(&mut self, kind: Kind, text: &str) {
        match self.sections.iter_mut().rfind(|section| section.is_live() && section.kind == kind) {
            Some(section) => section.push(text),
            None => self.begin_live(kind, text),
        }
    }

    fn begin_live(&mut self, kind: Kind, text: &str) {
        if !text.trim().is_empty() {
            self.add([Section::live(kind, text.trim_start())]);
        }
    }
}

/// Creates a section with the action's headline, and then each argument on lines of its own.
fn of_action(action: &Action) -> Option<Section> {
    let mut text = action.headline();
    for (name, value) in &action.args {
        text += &match value.as_str() {
            Some(lines) if lines.contains('\n') => {
                format!("\n{name}:\n  {}", lines.replace('\n', "\n  "))
            }
            Some(line) => format!("\n{name}: {line}"),
            None => format!("\n{name}: {value}"),
        };
    }
    Section::of_text(Kind::Action, text)
}
