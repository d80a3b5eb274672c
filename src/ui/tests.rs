//! Each pane's states, drawn from events and keys by the code that ships.

mod calls;
mod habits;
mod room;
mod typing;

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};
use proptest::prelude::*;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::layer::{Io, Owner, Response};
use super::state::Focus;
use super::{Launch, app, screen};
use crate::bus::{
    self, AgentEnd, AgentStatus, Approve, Change, Command, Decider, Decision, Delta, Event,
    FileChange, ModelInfo, Proposal, Query, QueryResult, SessionSummary, Side, Verdict,
};
use crate::workspace::{Blob, ProjectPath, Version};

const READY: AgentStatus = AgentStatus {
    approve: Approve::None,
    plan_mode: false,
    has_model: true,
    reads_ahead: false,
    is_busy: false,
};
const WIDE: (u16, u16) = (110, 28);
const NARROW: (u16, u16) = (80, 24);

/// The app that ships, and the agent's end of its bus.
struct App {
    app: app::App,
    agent: AgentEnd,
}

impl App {
    fn new(launch: Launch) -> Self {
        let (front_end, agent) = bus::connect();
        Self { app: app::App::new(launch, front_end.commands), agent }
    }
}

impl Deref for App {
    type Target = app::App;

    fn deref(&self) -> &app::App {
        &self.app
    }
}

impl DerefMut for App {
    fn deref_mut(&mut self) -> &mut app::App {
        &mut self.app
    }
}

/// Something that has left the app.
#[derive(Debug, PartialEq)]
enum Output {
    Send(Command),
    Io(Owner, Io),
}

fn launch(model: Option<&str>) -> App {
    let model = model.map(|name| ModelInfo {
        name: name.into(),
        quantization: Some("Q4_K_M".into()),
        window: Some(8192),
        protocol: "native".into(),
        ..ModelInfo::default()
    });
    App::new(Launch { project: "/shop".into(), model, ..Launch::default() })
}

fn logged(events: serde_json::Value) -> Vec<Event> {
    serde_json::from_value(events).unwrap()
}

fn file(path: &str, before: &str, after: &str) -> FileChange {
    let version = |content: &str| Some(Version::file(Blob::new(content.into()), 0o644));
    FileChange::between(ProjectPath::new(path), version(before), version(after)).compared().parsed()
}

fn proposal(files: Vec<FileChange>) -> Event {
    Event::Proposal {
        review: None,
        id: 1,
        waits: true,
        guarded: false,
        proposal: Proposal::Change(Change { files }),
    }
}

/// One finished step, and the request for the second.
fn opening() -> Vec<Event> {
    logged(json!([
        {"type": "prompt", "text": "Add a lookup by email to UserService, 按邮箱查询用户"},
        {"type": "request", "step": 1, "nth": 1, "limit": 30},
        {"type": "reply", "thinking": "Find the class first.", "finish": "complete",
         "usage": {"input": 790, "output": 22}, "first_token_ms": 400, "total_ms": 900},
        {"type": "action", "id": "a", "tool": "search_code", "args": {"query": "UserService", "glob": "*.py"}},
        {"type": "observation", "ok": true, "text": "3 matches in 2 files\na.py:1: one\na.py:7: two\nb.py:2: \u{1b}[31m",
         "detail": {"kind": "hits", "hits": []}},
        {"type": "request", "step": 2, "nth": 2, "limit": 30},
    ]))
}

fn proposing() -> Vec<Event> {
    let before: String = (1..=12).map(|n| format!("line_{n} = {n}  # 第{n}行\n")).collect();
    let after = before.replace("line_1 ", "first ")
        + "last = 'a line that is too long to fit in one row of the pane, so it wraps'";
    let call = logged(json!([
        {"type": "reply", "finish": "complete", "usage": {"input": 900, "output": 80}, "total_ms": 2000},
        {"type": "remark", "text": "Adding it beside `get_user_by_id`."},
        {"type": "action", "id": "b", "tool": "edit_file", "args": {"path": "service/user.py"}},
    ]));
    [opening(), call, vec![proposal(vec![file("service/user.py", &before, &after)])]].concat()
}

fn after(events: Vec<Event>) -> App {
    let mut app = launch(Some("small:9b"));
    for event in events {
        app.apply(event);
    }
    app
}

/// Takes the I/O that the app has asked for, and then the commands that it has sent, but for notifications and checks.
fn io(app: &mut App) -> Vec<Output> {
    let asked = std::iter::from_fn(|| app.app.next_io());
    let asked = asked.filter(|(_, io)| !matches!(io, Io::Ring(_)));
    let sent = std::iter::from_fn(|| app.agent.commands.try_recv().ok());
    let sent = sent.filter(|(_, command)| !matches!(command, Command::Lsp(_)));
    let sent = sent.map(|(_, command)| Output::Send(command));
    asked.map(|(owner, io)| Output::Io(owner, io)).chain(sent).collect()
}

fn prompt(app: &App) -> String {
    app.state().composer.prompt().text()
}

fn press(app: &mut App, keys: &[KeyCode]) {
    keys.iter().for_each(|&key| app.input(Input::Key(key.into())));
}

fn frame(app: &mut App, (width, height): (u16, u16)) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    let seen = screen::draw(&mut buffer, app);
    app.drawn(seen, Instant::now());
    let mut text = String::new();
    for row in buffer.content.chunks(usize::from(width).max(1)) {
        let mut at = 0;
        while let Some(cell) = row.get(at) {
            text.push_str(cell.symbol());
            at += cell.symbol().width().max(1);
        }
        text.push('\n');
    }
    // The seconds in the status bar are masked.
    let seconds = regex::Regex::new(r"   \d+ s( .*\n)\z").unwrap();
    seconds
        .replace(&text, |found: &regex::Captures| {
            " ".repeat(found[0].len() - found[1].len()) + &found[1]
        })
        .into()
}

fn in_half_a_second(app: &mut App) {
    app.tick(Instant::now() + Duration::from_millis(501));
}

#[test]
fn first_screen() {
    insta::assert_snapshot!("ready", frame(&mut launch(Some("small:9b")), WIDE));
    insta::assert_snapshot!("no_model", frame(&mut launch(None), NARROW));
}

#[test]
fn a_prompt_waits_for_the_first_model_and_comes_back_if_that_is_refused() {
    let mut app = launch(None);
    press(&mut app, &[KeyCode::Esc]);
    let has_sent = |app: &mut App| io(app).contains(&Output::Send(Command::Prompt("go".into())));
    type_in(&mut app, "/model bad\rgo\r");
    app.apply(Event::Live(Delta::Answered { id: 1, result: Err("No such model.".into()) }));
    assert_eq!((prompt(&app), has_sent(&mut app)), ("go".into(), false));
    press(&mut app, &[KeyCode::Backspace; 2]);
    type_in(&mut app, "/model good\rgo\r");
    assert!(!has_sent(&mut app));
    app.apply(Event::Live(Delta::Status(READY)));
    app.apply(Event::Live(Delta::Answered { id: 2, result: Ok(()) }));
    assert!(has_sent(&mut app));
}

#[test]
fn a_mode_is_shown_once_the_agent_reports_it() {
    let mut app = launch(Some("small:9b"));
    type_in(&mut app, "/approve all\r");
    assert!(io(&mut app).contains(&Output::Send(Command::Approve(Approve::All))));
    assert_eq!(app.state().agent.status().approve, Approve::None);
    app.apply(Event::Live(Delta::Status(AgentStatus { approve: Approve::All, ..READY })));
    assert!(frame(&mut app, WIDE).contains("approve: all"));
}

#[test]
fn a_prompt_counts_as_a_turn_until_it_is_refused_and_then_comes_back() {
    let mut app = launch(Some("small:9b"));
    type_in(&mut app, "go\r");
    assert!(app.state().is_busy());
    app.apply(Event::Live(Delta::Answered { id: 1, result: Err("No.".into()) }));
    assert_eq!((app.state().is_busy(), prompt(&app)), (false, "go".into()));
}

#[test]
fn a_notice_that_is_wider_than_the_prompt_is_shown_whole() {
    let mut app = launch(Some("m"));
    type_in(&mut app, "/plan");
    press(&mut app, &[KeyCode::Enter]);
    assert!(frame(&mut app, WIDE).contains("turns it off."));
}

#[test]
fn markdown() {
    let text = "# Title\nSome **bold**, `code` and a [link](https://example.com).\n\n\
        1. First, with enough words to wrap round the edge of the pane\n   - nested 中文 🎉\n\
        2. Second\n   ```rust\n   let x = 1;\n   ```\n\n- [x] done\n- [ ] to do\n\n\
        | Name | 数量 | Note |\n|---|--:|---|\n| 苹果 🍎 | 3 | a cell that is long enough to wrap |\n\n\
        > quoted <b>\n\n---\n```py\nprint(";
    let mut app = after(opening());
    text.chars().for_each(|letter| app.apply(Event::Live(Delta::Text(letter.into()))));
    insta::assert_snapshot!(frame(&mut app, (110, 36)));
}

#[test]
fn previews() {
    let preview = |whole, first_line, old: &str, new: &str| {
        let deltas = [
            Delta::Thought("It belongs at the end.".into()),
            Delta::Call { tool: "write_file".into(), target: "a.py".into() },
            Delta::Preview { path: "a.py".into(), first_line, whole },
            Delta::PreviewText(Side::Old, old.into()),
        ];
        let typed = new.chars().map(|letter| Delta::PreviewText(Side::New, letter.into()));
        after(
            opening().into_iter().chain(deltas.into_iter().chain(typed).map(Event::Live)).collect(),
        )
    };
    let old = "import os\nold = 1\nkept_line = 2\nnot_reached = 3\n";
    insta::assert_snapshot!(
        "preview_of_a_write",
        frame(&mut preview(true, 0, old, "import os\nnew = 1\nkept_line = 2\nmo"), WIDE)
    );
    insta::assert_snapshot!(
        "preview_of_an_edit",
        frame(&mut preview(false, 98, "kept\na = 1", "kept\na = 2\nb ="), NARROW)
    );
}

#[test]
fn a_review_from_waiting_to_decided() {
    let mut app = after(proposing());
    insta::assert_snapshot!("review_waiting", frame(&mut app, NARROW));
    in_half_a_second(&mut app);
    insta::assert_snapshot!("review_open", frame(&mut app, WIDE));
    press(&mut app, &[KeyCode::Char('?')]);
    insta::assert_snapshot!("help_in_review", frame(&mut app, NARROW));
    press(&mut app, &[KeyCode::Esc, KeyCode::Char('a'), KeyCode::Enter]);
    assert_eq!(
        io(&mut app),
        [Output::Send(Command::Decide(Decision::whole(1, Verdict::Accepted, Decider::User)))]
    );
    let ending = logged(json!([
        {"type": "decision", "id": 1, "verdict": "accepted", "by": "user"},
        {"type": "observation", "ok": true, "text": "Accepted and applied"},
        {"type": "request", "step": 3, "nth": 3, "limit": 30},
        {"type": "reply"},
        {"type": "end", "ending": "failed", "message": "Cannot reach the server. Start it."},
    ]));
    ending.into_iter().for_each(|event| app.apply(event));
    insta::assert_snapshot!("decided_then_failed", frame(&mut app, WIDE));
}

#[test]
fn a_command_in_review() {
    let command = logged(json!([{
        "type": "proposal", "id": 1, "waits": true, "kind": "command", "folder": "/shop/api", "timeout_seconds": 120,
        "command": format!("cargo test\r\necho \u{202e}ok{}rm -r x", "\n".repeat(20)),
    }]));
    let mut app = after([opening(), command].concat());
    frame(&mut app, NARROW);
    press(&mut app, &[KeyCode::Tab]);
    insta::assert_snapshot!(frame(&mut app, NARROW));
}

#[test]
fn a_step_in_full() {
    let mut app = after(opening());
    press(&mut app, &[KeyCode::Tab, KeyCode::Up, KeyCode::Enter]);
    insta::assert_snapshot!(frame(&mut app, NARROW));
}

#[test]
fn the_prompt_wraps_and_the_help_follows_the_focus() {
    let mut app = launch(Some("small:9b"));
    press(&mut app, &[KeyCode::Char('?')]);
    insta::assert_snapshot!("help_at_the_prompt", frame(&mut app, NARROW));
    app.input(Input::Paste(format!("{}\rsecond", "word 中文 ".repeat(10))));
    frame(&mut app, NARROW);
    press(&mut app, &[KeyCode::Up, KeyCode::Up, KeyCode::Char('^')]);
    insta::assert_snapshot!("prompt_wrapped", frame(&mut app, NARROW));
}

fn session(id: &str, task: &str) -> SessionSummary {
    SessionSummary {
        id: id.into(),
        home: crate::bus::Home { project: "/shop".into(), ..Default::default() },
        task: task.into(),
        updated: jiff::Timestamp::UNIX_EPOCH,
        fork: None,
        imported: None,
        depth: 0,
        digest: None,
        excerpt: None,
        fate: None,
    }
}

/// The session browser, with two sessions listed.
fn browsing() -> App {
    let mut app = launch(Some("small:9b"));
    app.input(Input::Key(KeyEvent::new(KeyCode::Char('o'), KeyModifiers::CONTROL)));
    let sessions =
        vec![session("3f9a01bc", "Fix the cart"), session("77aa0e12", &"很长的任务".repeat(9))];
    let [Output::Io(owner, Io::Ask(_))] = io(&mut app)[..] else {
        panic!("no listing was asked for")
    };
    app.receive(owner, Response::Query(Ok(QueryResult::Sessions(sessions))));
    app
}

#[test]
fn the_browser() {
    let mut app = browsing();
    let epoch = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::system());
    let time = epoch.strftime("%Y-%m-%d %H:%M").to_string();
    press(&mut app, &[KeyCode::Down]);
    insta::assert_snapshot!(frame(&mut app, NARROW).replace(&time[5..], "MM-DD hh:mm"));
}

#[test]
fn a_proposal_takes_the_keyboard_only_after_a_quiet_half_second_on_screen() {
    let decides = |before_frame: &[KeyCode], size, after_frame: &[KeyCode], wait: bool| {
        let mut app = after(proposing());
        press(&mut app, before_frame);
        frame(&mut app, size);
        press(&mut app, after_frame);
        if wait {
            in_half_a_second(&mut app);
        }
        press(&mut app, &[KeyCode::Char('a')]);
        !io(&mut app).is_empty()
    };
    assert!(decides(&[], WIDE, &[], true));
    assert!(decides(&[], WIDE, &[KeyCode::Char('x'), KeyCode::Tab], false));
    assert!(!decides(&[], WIDE, &[], false));
    assert!(!decides(&[], WIDE, &[KeyCode::Left], true));
    assert!(!decides(&[KeyCode::Tab], WIDE, &[], true));
    assert!(!decides(&[], (10, 3), &[], true));
    assert!(!decides(&[], (10, 3), &[KeyCode::Tab], true));
    assert!(!decides(&[KeyCode::BackTab, KeyCode::Tab, KeyCode::Tab], WIDE, &[], true));
}

#[test]
fn tab_goes_round_all_three_panes_during_a_review() {
    let mut app = after(proposing());
    frame(&mut app, NARROW);
    for tab in ["[Diff !]", "[Trace]", "[Chat]", "[Diff !]"] {
        press(&mut app, &[KeyCode::Tab]);
        assert!(frame(&mut app, NARROW).contains(tab), "{tab}");
    }
}

#[test]
fn shift_with_a_movement_selects_nothing() {
    let mut app = launch(Some("small:9b"));
    app.input(Input::Paste("draft".into()));
    app.input(Input::Key(KeyEvent::new(KeyCode::Home, KeyModifiers::SHIFT)));
    app.input(Input::Key(KeyEvent::new(KeyCode::Char('X'), KeyModifiers::SHIFT)));
    assert_eq!(prompt(&app), "Xdraft");
}

#[test]
fn keys_typed_ahead_do_not_join_last_times_draft_and_it_is_not_lost() {
    let relaunch = || {
        let model = Some(ModelInfo::default());
        App::new(Launch { model, draft: Some("old idea".into()), ..Launch::default() })
    };
    let keys = |app: &mut App, codes: &[KeyCode]| {
        let batch = Vec::from_iter(codes.iter().map(|&code| Input::Key(code.into())));
        app.inputs(&batch, Instant::now());
    };

    let mut patient = relaunch();
    patient.inputs(&[Input::FocusGained], Instant::now());
    in_half_a_second(&mut patient);
    keys(&mut patient, &[KeyCode::Char('s')]);
    assert_eq!(prompt(&patient), "old ideas");

    let mut hasty = relaunch();
    keys(&mut hasty, &[KeyCode::Char('g'), KeyCode::Char('o')]);
    in_half_a_second(&mut hasty);
    assert!(frame(&mut hasty, NARROW).contains("↑ your draft from last time"));
    assert_eq!(hasty.changed_draft().as_deref(), Some("old idea\ngo"));
    keys(&mut hasty, &[KeyCode::Enter]);
    assert!(
        matches!(io(&mut hasty).last(), Some(Output::Send(Command::Prompt(text))) if text == "go")
    );
    assert_eq!(hasty.changed_draft().as_deref(), Some("old idea"));
    keys(&mut hasty, &[KeyCode::Up]);
    assert_eq!(prompt(&hasty), "old idea");
}

#[test]
fn a_window_of_more_cells_than_16_bits_count_is_filled() {
    let text = frame(&mut after(opening()), (500, 150));
    assert_eq!(text.lines().position(|row| row.contains("ASKING MODEL")), Some(149));
}

#[test]
fn thinking_and_text_in_turns_stay_two_sections() {
    let turns = [Delta::Thought("a".into()), Delta::Text("b".into())].map(Event::Live);
    let app = after(opening().into_iter().chain(turns.into_iter().cycle().take(100)).collect());
    assert_eq!(app.state().live.transcript.steps[1].sections.len(), 2);
}

fn several_files() -> Vec<FileChange> {
    let lines: String = (1..=12).map(|n| format!("line_{n} = total({n})\n")).collect();
    vec![
        file(
            "a.py",
            &lines,
            &lines
                .replace("total(1)", "sum_of(1)")
                .replace("total(3)", "sum_of(3")
                .replace("(12)", "(12, 中文)"),
        ),
        file("b.txt", "one\r\n\ttwo\r\nthree\r\n", "one\n    two  \r\nthree"),
        file("c.js", "ok(a, b);\n", "ok(a,\u{a0}b\u{200d}); // \u{202e}👩‍🔬\n"),
    ]
}

fn reviewing(files: Vec<FileChange>) -> App {
    let thought = logged(json!([{"type": "thought", "text": "The old name says too little."}]));
    let mut app = after([opening(), thought, vec![proposal(files)]].concat());
    frame(&mut app, WIDE);
    in_half_a_second(&mut app);
    app
}

fn type_in(app: &mut App, keys: &str) {
    press(
        app,
        &Vec::from_iter(
            keys.chars().map(|key| if key == '\r' { KeyCode::Enter } else { KeyCode::Char(key) }),
        ),
    );
}

#[test]
fn a_change_over_several_files() {
    let mut app = reviewing(several_files());
    type_in(&mut app, "syctoo early");
    insta::assert_snapshot!("comment", frame(&mut app, NARROW));
    type_in(&mut app, "\r]");
    insta::assert_snapshot!("several_files", frame(&mut app, (110, 50)));
    type_in(&mut app, "v-[");
    insta::assert_snapshot!("side_by_side", frame(&mut app, NARROW));
    type_in(&mut app, "e");
    insta::assert_snapshot!("hunk_in_place", frame(&mut app, NARROW));
}

#[test]
fn scrolling_away_from_a_hunk_hands_over_to_one_in_view() {
    let mut app = reviewing(several_files());
    frame(&mut app, (80, 21));
    press(&mut app, &[KeyCode::End]);
    frame(&mut app, (80, 21));
    assert!(frame(&mut app, (80, 21)).contains("▸ hunk 3/4"));
}

#[test]
fn a_review_of_many_files_turns_its_page() {
    let mut app = reviewing(Vec::from_iter(
        (1..=90).map(|n| file(&format!("{n}.txt"), "a\n", &format!("to {n}\n"))),
    ));
    type_in(&mut app, &"y".repeat(84));
    assert!(frame(&mut app, NARROW).contains("+ to 85") && io(&mut app).is_empty());
}

#[test]
fn every_key_and_command_has_its_messages() {
    let keymaps = super::keymaps().into_iter().chain([&super::state::composer::completer::KEYMAP]);
    for binding in keymaps.flat_map(|keymap| keymap.bindings()) {
        for id in [binding.message.to_owned(), format!("{}.hint", binding.message)] {
            assert_ne!(crate::locale::text(&id), id);
        }
    }
    assert!(
        super::slash::list("/", &Default::default())
            .iter()
            .all(|item| !item.meaning.starts_with("slash-"))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, ..crate::testing::seeded() })]

    #[test]
    fn any_keys_at_any_size_leave_it_standing(
        moves in prop::collection::vec((0..31usize, 0..130u16, 0..32u16), 1..16),
    ) {
        use KeyCode::*;
        let keys = [Tab, BackTab, Up, Down, PageUp, PageDown, Home, End, Enter, Esc, F(1), F(2), Left, F(3)];
        let keys = Vec::from_iter(keys.into_iter().chain("中ynecsjk]v+-/@gGN".chars().map(Char)));
        let mut app = reviewing(several_files());
        for (key, width, height) in moves {
            press(&mut app, &[keys[key]]);
            let text = frame(&mut app, (width, height));
            prop_assert!(text.lines().all(|row| row.width() == usize::from(width)), "{}", text);
        }
    }
}

#[test]
fn a_search_in_an_empty_pane_ends() {
    let mut app = after(Vec::new());
    press(&mut app, &[KeyCode::BackTab, KeyCode::Char('/'), KeyCode::Char('x')]);
    assert!(frame(&mut app, WIDE).contains("No match"));
    let mut buffer = Buffer::empty(Rect::new(0, 0, WIDE.0, WIDE.1));
    assert!(!screen::draw(&mut buffer, &app).is_unfinished);
}

#[test]
fn a_long_search_shows_its_end_and_outlasts_a_redraw() {
    let mut app = after(opening());
    let control = |letter| Input::Key(KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL));
    app.input(control('s'));
    app.input(Input::Paste("中文".repeat(30) + "END"));
    press(&mut app, &[KeyCode::Enter]);
    app.input(control('l'));
    assert!(frame(&mut app, NARROW).contains("中文END   No match"));
}

#[test]
fn a_call_that_is_submitted_unchanged_is_not_an_edit() {
    let stop = logged(json!([
        {"type": "action", "id": "b", "tool": "read_file", "args": {"path": "a.py"}},
        {"type": "paused", "before": "action", "step": 2, "why": "step mode"},
    ]));
    let mut app = after([opening(), stop].concat());
    press(&mut app, &[KeyCode::Tab, KeyCode::Char('e')]);
    app.input(Input::Key(KeyEvent::new(KeyCode::Char('s'), KeyModifiers::CONTROL)));
    assert_eq!(io(&mut app), []);
    assert!(frame(&mut app, WIDE).contains("Nothing was edited."));
}

#[test]
fn a_second_proposal_waits_its_turn_and_has_to_be_seen_too() {
    let mut app = reviewing(several_files());
    let proposal = Proposal::Change(Change { files: vec![file("other", "a\n", "b\n")] });
    app.apply(Event::Proposal { id: 2, waits: true, guarded: false, review: None, proposal });
    let accepted = |id| Decision::whole(id, Verdict::Accepted, Decider::User);
    type_in(&mut app, "a");
    assert_eq!(io(&mut app), [Output::Send(Command::Decide(accepted(1)))]);
    app.apply(Event::Decision(accepted(1)));
    press(&mut app, &[KeyCode::Tab]);
    assert_ne!(app.focus(), Some(Focus::Review));
    frame(&mut app, WIDE);
    press(&mut app, &[KeyCode::Tab, KeyCode::Char('a')]);
    assert_eq!(io(&mut app), [Output::Send(Command::Decide(accepted(2)))]);
}

#[test]
fn a_frame_moves_the_gate_only_once_it_is_fed_back() {
    let mut app = after(proposing());
    let seen = screen::draw(&mut Buffer::empty(Rect::new(0, 0, WIDE.0, WIDE.1)), &app);
    assert_eq!((seen.shows_diff, app.deadline()), (true, None));
    app.drawn(seen, Instant::now());
    assert!(app.deadline().is_some());
}

#[test]
fn a_result_goes_to_the_layer_that_asked() {
    let mut app = browsing();
    let [Output::Io(first, Io::Ask(_))] = io(&mut app)[..] else {
        panic!("no search was asked for")
    };
    // The help lies over the browser when its search comes back.
    press(&mut app, &[KeyCode::F(1)]);
    app.receive(first, Response::Query(Ok(QueryResult::Hits(Default::default(), Vec::new()))));
    press(&mut app, &[KeyCode::Esc, KeyCode::Char('x')]);
    assert!(
        matches!(io(&mut app)[..], [Output::Io(owner, Io::Ask(Query::Search(_)))] if owner == first)
    );

    // A second browser goes on waiting for its own listing.
    press(&mut app, &[KeyCode::Esc]);
    app.input(Input::Key(KeyEvent::new(KeyCode::Char('o'), KeyModifiers::CONTROL)));
    assert!(
        matches!(io(&mut app)[..], [Output::Io(owner, Io::Ask(Query::Sessions { .. }))] if owner != first)
    );
    app.receive(first, Response::Query(Err(anyhow::anyhow!("too late"))));
    type_in(&mut app, "x");
    assert_eq!(io(&mut app), []);
}

/// These are all that the runner sets a timer for.
#[test]
fn an_idle_screen_asks_for_no_further_frame() {
    let ending = logged(json!([{"type": "end", "ending": "answered", "message": ""}]));
    let mut app = after([opening(), ending].concat());
    app.inputs(&[Input::Key(KeyCode::Char('x').into())], Instant::now());
    let seen = screen::draw(&mut Buffer::empty(Rect::new(0, 0, WIDE.0, WIDE.1)), &app);
    assert!(!seen.is_unfinished && !seen.is_animated && !app.state().is_working());
    app.drawn(seen, Instant::now());
    assert_eq!(app.deadline(), None);
}
