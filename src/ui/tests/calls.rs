//! What the trace and the chat say of each call.

use super::*;

const LARGE: (u16, u16) = (160, 45);

/// A turn with two reads, a failed edit, and tests that fail behind a pipe.
fn turn() -> Vec<Event> {
    let tests =
        json!({"kind": "command", "state": {"exited": 0}, "tests": {"failed": 1, "passed": 48}});
    logged(json!([
        {"type": "prompt", "text": "Fix the cart"},
        {"type": "request", "step": 1, "nth": 1, "limit": 30},
        {"type": "reply"},
        {"type": "action", "id": "a", "tool": "read_file", "args": {"path": "shop/cart.py"}},
        {"type": "seen", "path": "shop/cart.py", "hash": "", "lines": {"start": 0, "end": 90}, "total": 90},
        {"type": "observation", "ok": true, "text": "import os\nimport a_rare_module"},
        {"type": "action", "id": "b", "tool": "edit_file", "args": {"path": "shop/tax.py"}},
        {"type": "observation", "ok": false, "text": "shop/tax.py does not exist."},
        {"type": "request", "step": 2, "nth": 2, "limit": 30},
        {"type": "reply"},
        {"type": "action", "id": "c", "tool": "execute_command", "args": {"command": "pytest | tail"}},
        {"type": "proposal", "id": 1, "waits": false, "kind": "command", "command": "pytest | tail", "folder": "/shop", "timeout_seconds": 9},
        {"type": "decision", "id": 1, "verdict": "accepted", "by": "rule"},
        {"type": "observation", "ok": true, "text": "Exit status 0\nFAILED test_total", "detail": tests},
        {"type": "request", "step": 3, "nth": 3, "limit": 30},
    ]))
}

/// Returns the part of the trace's marked row that follows the mark.
fn selected(app: &mut App) -> String {
    let text = frame(app, LARGE);
    text.lines().find_map(|row| Some(row.split_once("││ ▸")?.1.into())).expect(&text)
}

#[test]
fn each_call_has_one_row_and_the_chat_hides_no_failure() {
    let mut app = after(turn());
    let text = frame(&mut app, LARGE);
    let has_row =
        |parts: [&str; 2]| text.lines().any(|row| parts.iter().all(|part| row.contains(part)));
    assert!(
        has_row(["✓ read_file shop/cart.py", "90 lines"]) && !text.contains("import os"),
        "{text}"
    );
    let chat = frame(&mut app, NARROW);
    for line in [
        "· read cart.py",
        "✗ edit_file shop/tax.py · does not exist.",
        "✗ $ pytest | tail · 1 failed, 48 passed",
    ] {
        assert!(chat.contains(line), "{chat}");
    }
}

#[test]
fn a_key_goes_round_the_errors_and_another_opens_the_call() {
    let mut app = after(turn());
    press(&mut app, &[KeyCode::Tab]);
    for (key, tool) in
        [('e', "edit_file"), ('e', "$ pytest"), ('e', "edit_file"), ('E', "$ pytest")]
    {
        press(&mut app, &[KeyCode::Char(key)]);
        assert!(selected(&mut app).contains(tool), "{key} {tool}");
    }
    assert!(!frame(&mut app, LARGE).contains("FAILED test_total"));
    press(&mut app, &[KeyCode::Enter]);
    assert!(frame(&mut app, LARGE).contains("FAILED test_total"));
}

#[test]
fn the_chat_follows_the_selected_call_and_then_the_latest_again() {
    let answer = (1..80).map(|line| format!("- point {line}\n")).collect();
    let mut app = after([turn(), vec![Event::Answer { text: answer }]].concat());
    let shows_call = |app: &mut App| frame(app, LARGE).contains("tax.py · does not exist");
    assert!(!shows_call(&mut app));
    press(&mut app, &[KeyCode::Tab, KeyCode::Up, KeyCode::Up]);
    assert!(shows_call(&mut app));
    press(&mut app, &[KeyCode::End]);
    assert!(frame(&mut app, LARGE).contains("point 79"));
}

#[test]
fn a_session_that_a_search_has_found_opens_at_the_hit() {
    let mut app = browsing();
    type_in(&mut app, "A_RARE");
    let answer = |app: &mut App, result| {
        let Some(Output::Io(owner, _)) = io(app).pop() else { panic!("nothing was asked") };
        app.receive(owner, Response::Query(Ok(result)));
    };
    let search = bus::Search { words: "A_RARE".into(), ..Default::default() };
    answer(&mut app, QueryResult::Hits(search, vec![session("3f9a01bc", "Fix the cart")]));
    press(&mut app, &[KeyCode::Enter]);
    answer(&mut app, QueryResult::Trace(turn()));
    let text = frame(&mut app, LARGE);
    assert!(
        text.contains("step 1, call 1 of 2") && text.contains("import a_rare_module"),
        "{text}"
    );
}

#[test]
fn a_comment_and_a_message_are_in_the_chat_before_the_model_has_them() {
    let mut app = after(turn());
    type_in(&mut app, "mind the VAT\r");
    assert!(frame(&mut app, LARGE).contains("you  mind the VAT"));
    let choices = vec![bus::Choice::Comment("too long".into())];
    app.apply(Event::Reviewed(Decision::of_parts(2, Decider::User, choices, None)));
    assert!(frame(&mut app, LARGE).contains("you  too long"));
}

#[test]
fn the_status_bar_counts_steps_as_the_trace_does_and_warns_of_the_limit() {
    let mut app = after(turn());
    let request = |step, nth| Event::Request { step, nth, limit: 30 };
    app.apply(request(6, 2));
    assert!(frame(&mut app, LARGE).contains("   step 6   "));
    app.apply(request(32, 28));
    assert!(frame(&mut app, LARGE).contains("step 32, 2 left"));
}
