use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::bus::{Delta, Fork, Observation};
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
        {"type": "proposal", "id": 1, "waits": true, "kind": "read", "path": "/a", "is": "outside the project"},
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

const RESULT_BYTES: usize = 20_000;

/// The events of `steps` steps that each read a new large file, and the body of the last request.
fn reading(steps: usize) -> (Vec<Event>, String) {
    let (mut events, mut messages, mut earlier) = (Vec::new(), Vec::new(), String::new());
    for step in 0..steps {
        let line = |line| format!("fn 步{step:02}_{line:03}() {{ \"a string of some length\" }}\n");
        let text: String = (0..RESULT_BYTES / line(0).len()).map(line).collect();
        messages.push(json!({"role": "tool", "content": text}));
        let body = json!({"messages": messages, "tools": []}).to_string();
        events.push(Event::Observation(Observation { id: "call".into(), ..Observation::ok(text) }));
        events.push(Event::Sent(requests::encode(&body, &earlier, Default::default())));
        earlier = body;
    }
    (events, earlier)
}

#[test]
fn a_large_result_is_logged_once_in_a_session_and_in_its_fork() {
    let (data, (events, body)) = (tempfile::tempdir().unwrap(), reading(10));
    let (archive, log) = (Archive::at(data.path()), logged(data.path(), &events));
    let fork = logged(data.path(), &[]);
    let origin =
        Fork { call: None, from: log.id().into(), step: None, files: false, conversation: true };
    let staged = fork.stage_fork(origin, archive.load(log.id()).unwrap()[1..].iter());
    staged.unwrap().persist(fork.path()).unwrap();
    for log in [log, fork] {
        assert!(log.path().metadata().unwrap().len() < 12 * RESULT_BYTES as u64);
        let stored = archive.events(log.id()).unwrap();
        std::fs::remove_file(log.path()).unwrap();
        assert_eq!(stored[1], events[0]);
        assert_eq!(requests::latest(&stored).as_ref(), Some(&body));
    }
}

#[test]
fn a_damaged_result_loses_the_requests_that_quote_it_and_no_other_event() {
    let data = tempfile::tempdir().unwrap();
    let log = logged(data.path(), &reading(2).0);
    let text = std::fs::read_to_string(log.path()).unwrap();
    std::fs::write(log.path(), text.replacen(r#"{"type":"observation""#, "damaged", 1)).unwrap();
    let stored = Archive::at(data.path()).events(log.id()).unwrap();
    assert_eq!((stored.len(), requests::latest(&stored)), (4, None));
}

#[test]
fn a_log_of_format_3_opens_whole_and_goes_on_in_that_format() {
    let (data, (events, body)) = (tempfile::tempdir().unwrap(), reading(4));
    let (archive, project) =
        (Archive::at(data.path()), ProjectId::scratch(data.path(), data.path()));
    let header = Event::Session {
        id: "old".into(),
        version: 3,
        home: project.home(),
        fork: None,
        imported: None,
    };
    let lines =
        [&header].into_iter().chain(&events[..4]).map(|event| format!("{}\n", json!(event)));
    std::fs::create_dir(data.path().join("sessions")).unwrap();
    std::fs::write(archive.log_path("old"), lines.collect::<String>()).unwrap();

    let (mut log, history) = Log::resume(archive.clone(), project, "old", false).unwrap();
    assert_eq!(history[1..5], events[..4]);
    for event in &events[4..] {
        log.append(event).unwrap();
    }
    let stored = archive.events("old").unwrap();
    assert!(stored.ends_with(&events[4..]), "no request is split around a quote");
    assert_eq!(requests::latest(&stored), Some(body));
}
