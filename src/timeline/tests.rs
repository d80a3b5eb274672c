use serde_json::{Value, json};

use super::*;
use crate::bus::Status;

fn fold(lines: Value) -> Timeline {
    let mut timeline = Timeline::default();
    for line in lines.as_array().unwrap() {
        let event = serde_json::from_value(line.clone()).unwrap();
        timeline.apply(&event, line["at"].as_i64().unwrap_or(0));
    }
    timeline
}

fn request(step: u32) -> Value {
    json!({"type": "request", "step": step, "nth": step, "limit": 9})
}

fn action(id: &str) -> Value {
    json!({"type": "action", "id": id, "tool": "read_file", "args": {}})
}

#[test]
fn a_notice_between_two_calls_goes_to_the_next_step_and_the_second_call_stays() {
    let timeline = fold(json!([
        {"type": "prompt", "text": "go"}, request(1), {"type": "reply"},
        action("a"), {"type": "observation", "ok": true, "text": "one"},
        {"type": "planning", "on": true},
        action("b"), {"type": "observation", "ok": false, "status": "declined", "text": "no"},
        request(2),
    ]));
    let [first, second] = timeline.steps() else { panic!() };
    assert_eq!(first.events, [0, 1, 2, 3, 4, 6, 7]);
    assert_eq!(second.events, [5, 8]);
    let status = first.call_at(7).and_then(|call| Some(call.observation.as_ref()?.status));
    assert_eq!(status, Some(Status::Declined));
    assert_eq!(timeline.tally().errors, 0);
    assert_eq!(timeline.turn_of(1), Some(&Turn { prompt: 0, steps: 0..2 }));
    assert!(timeline.awaits_reply() && timeline.open_call().is_none());
}

#[test]
fn a_review_is_waiting_and_the_time_between_two_launches_is_nothing() {
    let proposal = |at: i64| json!({"type": "proposal", "id": 1, "waits": true, "kind": "read", "path": "/a", "is": "outside the project", "at": at});
    let timeline = fold(json!([
        {"type": "prompt", "text": "go"}, request(1), {"type": "reply"}, action("a"), proposal(10),
        {"type": "resumed", "at": 9000}, proposal(9000),
        {"type": "decision", "id": 1, "verdict": "accepted", "by": "user", "at": 9500},
        {"type": "observation", "ok": true, "text": "one", "at": 9530},
    ]));
    let step = &timeline.steps()[0];
    assert_eq!(step.timing.parts(), [500, 0, 0, 40]);
    assert_eq!(step.calls[0].proposals.len(), 1);
}

#[test]
fn the_last_result_before_a_fork_can_still_be_edited() {
    let timeline = fold(json!([
        {"type": "prompt", "text": "go"}, request(1), {"type": "reply"},
        action("a"), {"type": "observation", "ok": true, "text": "one"},
        {"type": "forked", "from": "f", "step": 2, "files": true, "conversation": true},
        {"type": "resumed"}, {"type": "paused", "before": "request", "step": 2, "why": ""},
        {"type": "intervened", "kind": "observation", "id": "a", "text": "two"},
    ]));
    assert_eq!(timeline.current_step().unwrap().calls[0].result().as_deref(), Some("two"));
    assert_eq!(timeline.next_step().events, [5, 6, 7]);
}
