use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::bus::Delta;
use crate::timeline::Timeline;
use crate::undo::ProjectId;

/// Any event, whether or not it could follow the one before.
fn any_event() -> impl Strategy<Value = Event> {
    let events: Vec<Event> = serde_json::from_value(json!([
        {"type": "prompt", "text": "go"},
        {"type": "by_hand"},
        {"type": "resumed"},
        {"type": "forked", "from": "a", "step": 1, "files": true, "conversation": true},
        {"type": "model", "provider": "p", "name": "m", "protocol": "native", "reason": ""},
        {"type": "request", "step": 1, "nth": 1, "limit": 9},
        {"type": "request", "step": 2, "nth": 2, "limit": 9},
        {"type": "reply", "finish": "complete", "usage": {"input": 9, "cost": 0.5}, "total_ms": 7},
        {"type": "repaired", "repairs": ["closed a brace"]},
        {"type": "correction", "text": "Call a tool."},
        {"type": "action", "id": "a", "tool": "read_file", "args": {"path": "a.py"}},
        {"type": "proposal", "id": 1, "waits": true, "kind": "read", "path": "/a", "is": "outside"},
        {"type": "decision", "id": 1, "verdict": "rejected", "by": "user"},
        {"type": "changed", "by": "command", "files": [], "more": 2},
        {"type": "observation", "id": "a", "ok": false, "status": "declined", "text": "No."},
        {"type": "observation", "id": "a", "ok": true, "text": "a \"long\" {line}\n".repeat(300)},
        {"type": "paused", "before": "request", "step": 2, "why": "step mode"},
        {"type": "intervened", "kind": "observation", "id": "a", "text": "Edited."},
        {"type": "intervened", "kind": "again", "withdrawn": true},
        {"type": "continued"},
        {"type": "masked", "through": 1, "keep": 0},
        {"type": "answer", "text": "Done."},
        {"type": "end", "ending": "answered"},
    ]))
    .unwrap();
    prop::sample::select([events, vec![Event::Live(Delta::Text("Do".into()))]].concat())
}

/// A session in `data` that holds those of `events` that are logged.
fn logged(data: &Path, events: &[Event]) -> Log {
    let mut log = Log::new(Archive::at(data), ProjectId::scratch(data, data));
    for event in events.iter().filter(|event| !matches!(event, Event::Live(_))) {
        log.append(event).unwrap();
    }
    log
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_live_fold_and_the_fold_of_the_log_agree(events in prop::collection::vec(any_event(), 0..40)) {
        let data = tempfile::tempdir().unwrap();
        let events = [vec![Event::Prompt { text: "first".into() }], events].concat();
        let log = logged(data.path(), &events);
        let live = Timeline::of([&log.header()].into_iter().chain(&events));
        let stored = Archive::at(data.path()).events(log.id()).unwrap();
        prop_assert_eq!(&live, &Timeline::of(&stored));

        let steps = live.steps().iter().chain([live.next_step()]);
        let mut placed = Vec::from_iter(steps.flat_map(|step| step.events.clone()));
        placed.sort_unstable();
        prop_assert_eq!(placed, Vec::from_iter(1..stored.len()), "each event has one step");
    }
}
