//! Brings the events of older log formats up to date as they are read. This is the only place where
//! the words of a stored event are parsed: format 3 said in words alone how an action ended.

use crate::bus::{Action, CommandState, Detail, Event, Observation, Status};

const EDITED: [&str; 2] =
    ["The user changed the arguments to ", "The user changed the command, and ran this: "];

/// How the text of an action that did not finish began.
const UNFINISHED: [(&str, Status); 6] = [
    ("Not done: the user skipped", Status::Skipped),
    ("Not done: stepglass", Status::Interrupted),
    ("Stopped: the session", Status::Interrupted),
    ("stepglass was stopped", Status::Interrupted),
    ("Not done: ", Status::Cancelled),
    ("Stopped: the user", Status::Cancelled),
];

/// Upgrades the events of one log. It has to be given them in order.
#[derive(Default)]
pub struct Migration {
    /// The id of the latest action.
    id: String,
    tool: String,
    is_declined: bool,
}

impl Migration {
    pub fn apply(&mut self, event: &mut Event) {
        match event {
            Event::Action(Action { id, tool, .. }) => {
                *self = Self { id: id.clone(), tool: tool.clone(), is_declined: false }
            }
            Event::Decision(decision) => self.is_declined = !decision.verdict.allows_effect(),
            Event::Observation(observation) if observation.id.is_empty() => {
                self.fill_in(observation)
            }
            Event::ContentAsked { text, after_omission, .. } => {
                let last_line = text.lines().next_back().unwrap_or_default();
                *after_omission |= last_line.starts_with("Do not leave out ");
            }
            _ => {}
        }
    }

    fn fill_in(&self, observation: &mut Observation) {
        let is_note = |(index, line): &(usize, &str)| {
            EDITED.iter().any(|note| line.starts_with(note)) || *index > 0 && line.starts_with("  ")
        };
        let text = observation.text.to_string();
        let notes = text.split_inclusive('\n').enumerate().take_while(is_note);
        observation.preface_lines = notes.count();
        observation.id.clone_from(&self.id);
        let (summary, _) = observation.summary_and_body();
        let unfinished = UNFINISHED.iter().find(|(start, _)| summary.starts_with(start));
        observation.status = match unfinished {
            _ if observation.is_ok() => Status::Ok,
            Some((_, status)) => *status,
            None if summary.starts_with("The user stopped it") => Status::Cancelled,
            None if self.is_declined => Status::Declined,
            None => Status::Failed,
        };
        let answer = text.strip_prefix("The user answers: ");
        observation.detail = match self.tool.as_str() {
            "execute_command" | "job" => command_detail(&summary),
            "ask_user" => answer.map(|text| Detail::Answer { text: text.into() }),
            _ => None,
        };
    }
}

fn command_detail(summary: &str) -> Option<Detail> {
    let number_after =
        |lead: &str| summary.split_once(lead)?.1.split([' ', '.']).next()?.parse().ok();
    let job = number_after("Job ").map(i32::unsigned_abs);
    let state = match number_after("Exit status ") {
        Some(code) => CommandState::Exited(code),
        None if summary.contains(" is running") => CommandState::Running,
        None if summary.contains(" is waiting") => CommandState::WaitingForInput,
        None if summary.starts_with("Timed out") => CommandState::Killed,
        None => job.map(|_| CommandState::Killed)?,
    };
    Some(Detail::Command { state, job, tests: None })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn migrated(tool: &str, verdict: &str, ok: bool, text: &str) -> Observation {
        let mut events: Vec<Event> = serde_json::from_value(json!([
            {"type": "action", "id": "c1", "tool": tool, "args": {}},
            {"type": "decision", "id": 1, "verdict": verdict, "by": "user"},
            {"type": "observation", "ok": ok, "text": text},
        ]))
        .unwrap();
        let mut migration = Migration::default();
        events.iter_mut().for_each(|event| migration.apply(event));
        let Some(Event::Observation(observation)) = events.pop() else { panic!() };
        observation
    }

    #[test]
    fn format_3_gets_the_id_status_and_detail_that_its_words_gave() {
        let edited =
            "The user changed the command, and ran this: a\n  b\nStopped: the user cancelled";
        for (verdict, text, status) in [
            ("accepted", "Exit status 2\nno", Status::Failed),
            ("rejected", "The user rejected this command.", Status::Declined),
            ("cancelled", "Not done: the user cancelled.", Status::Cancelled),
            ("accepted", edited, Status::Cancelled),
            ("accepted", "stepglass was stopped before this finished.", Status::Interrupted),
        ] {
            let observation = migrated("execute_command", verdict, false, text);
            assert_eq!((observation.id.as_str(), observation.status), ("c1", status), "{text}");
        }
        let running = Detail::Command { state: CommandState::Running, job: Some(3), tests: None };
        assert_eq!(migrated("job", "accepted", true, "Job 3 is running\nup").detail, Some(running));
        let answer = migrated("ask_user", "accepted", true, "The user answers: a: b");
        assert_eq!(answer.detail, Some(Detail::Answer { text: "a: b".into() }));
    }
}
