//! How the panes share the screen.

use super::*;

const LARGE: (u16, u16) = (160, 45);

/// Returns the row in which the pane with this title begins.
fn top_of(text: &str, title: &str) -> usize {
    let is_top =
        |row: &str| ["╭ ", "╭ ● "].iter().any(|lead| row.contains(&[lead, title].concat()));
    text.lines().position(is_top).unwrap_or_else(|| panic!("no {title} in\n{text}"))
}

fn command(id: u64, waits: bool, line: &str) -> Vec<Event> {
    logged(json!([
        {"type": "action", "id": "c", "tool": "execute_command", "args": {"command": line}},
        {"type": "proposal", "id": id, "waits": waits, "kind": "command", "command": line, "folder": "/shop", "timeout_seconds": 9},
    ]))
}

#[test]
fn an_empty_diff_and_a_short_command_take_a_few_rows() {
    assert_eq!(top_of(&frame(&mut after(opening()), LARGE), "Diff"), 41);
    let mut app = after([opening(), command(1, true, "make all")].concat());
    assert_eq!(top_of(&frame(&mut app, LARGE), "Command"), 39);
    let narrow = frame(&mut app, NARROW);
    assert_eq!((top_of(&narrow, "Chat"), top_of(&narrow, "Command")), (1, 15));
}

#[test]
fn a_long_command_is_shown_whole() {
    let line = format!("echo {} END", "word ".repeat(90));
    for size in [LARGE, NARROW] {
        let text = frame(&mut after([opening(), command(1, true, &line)].concat()), size);
        assert!(text.contains("END") && !text.contains("↓ more"), "{text}");
    }
}

#[test]
fn a_hunk_of_36_long_lines_fits_with_the_chat_and_the_trace_beside_it() {
    let added: String = (10..46).map(|n| format!("{n}{}{n}\n", "x".repeat(96))).collect();
    let text = frame(&mut reviewing(vec![file("a.txt", "", &added)]), LARGE);
    assert!(added.lines().all(|line| text.contains(line)), "{text}");
    assert!(text.contains("you  Add a lookup") && text.contains("search_code"), "{text}");
}

#[test]
fn in_tabs_a_long_review_takes_the_rows_of_the_prompt_until_that_is_needed() {
    let mut app = reviewing(several_files());
    assert!(!frame(&mut app, NARROW).contains("│ > "));
    app.input(Input::Paste("wait".into()));
    assert!(frame(&mut app, NARROW).contains("│ > wait"));
}

#[test]
fn the_diff_does_not_shrink_while_a_turn_runs() {
    let mut app = after(opening());
    app.apply(Event::Live(Delta::Preview { path: "a.py".into(), first_line: 0, whole: true }));
    let top = top_of(&frame(&mut app, LARGE), "Diff");
    let written = logged(json!([
        {"type": "reply"},
        {"type": "action", "id": "b", "tool": "write_file", "args": {"path": "a.py"}},
        {"type": "proposal", "id": 1, "waits": false, "kind": "change", "files": []},
        {"type": "observation", "ok": true, "text": "Accepted"},
        {"type": "request", "step": 3, "nth": 3, "limit": 30},
    ]));
    for event in [written, command(2, false, "ls")].concat() {
        app.apply(event);
        assert_eq!(top_of(&frame(&mut app, LARGE), "Diff"), top);
    }
    app.apply(logged(json!([{"type": "end", "ending": "answered"}])).remove(0));
    assert!(top_of(&frame(&mut app, LARGE), "Diff") > top);
}

#[test]
fn a_command_that_was_asked_for_gives_way_to_the_change_when_the_turn_ends() {
    let decided = |id: u64| {
        logged(json!([
            {"type": "decision", "id": id, "verdict": "rejected", "by": "user"},
            {"type": "observation", "ok": false, "status": "declined", "text": "No"},
            {"type": "request", "step": id + 2, "nth": id + 2, "limit": 30},
        ]))
    };
    let mut app = after([proposing(), decided(1), command(2, true, "make"), decided(2)].concat());
    assert!(frame(&mut app, LARGE).contains("╭ Command  rejected"));
    app.apply(logged(json!([{"type": "end", "ending": "answered"}])).remove(0));
    assert!(frame(&mut app, LARGE).contains("╭ Diff  service/user.py"));
}
