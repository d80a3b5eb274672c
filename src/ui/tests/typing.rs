//! Typing on each surface where a letter can decide something, on a clock of the test's own.

use super::*;
use crate::bus::Choice;

const SENTENCES: [&str; 28] = [
    "and",
    "yes",
    "no",
    "add a test",
    "edit it",
    "can you",
    "please",
    "i think",
    "just",
    "a b",
    "Yes",
    "Just do it",
    "dad",
    "say",
    "very good",
    "zany",
    "kay",
    "hey",
    "x y",
    "really",
    "ya",
    "a的",
    "éa",
    "- a",
    "нет",
    "в общем",
    "Ну да",
    "ναι",
];

struct Typist {
    app: App,
    now: Instant,
}

impl Typist {
    fn at(mut app: App, keys: &[KeyCode]) -> Self {
        frame(&mut app, WIDE);
        press(&mut app, keys);
        frame(&mut app, WIDE);
        io(&mut app);
        Self { app, now: Instant::now() }
    }

    fn wait(&mut self, milliseconds: u64) {
        self.now += Duration::from_millis(milliseconds);
        self.app.tick(self.now);
    }

    /// With a `gap` of 0 all of `text` is read at once. No timer fires meanwhile, as in a busy loop.
    fn write(&mut self, text: &str, gap: u64) {
        let key = |character| match character {
            '\r' => KeyCode::Enter.into(),
            '\t' => KeyCode::Tab.into(),
            '\x7f' => KeyCode::Backspace.into(),
            '\n' => KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL),
            other => KeyCode::Char(other).into(),
        };
        let keys = Vec::from_iter(text.chars().map(key).map(Input::Key));
        for batch in keys.chunks(if gap == 0 { keys.len() } else { 1 }) {
            self.now += Duration::from_millis(gap);
            self.app.inputs(batch, self.now);
        }
    }
}

fn at_a_stop() -> App {
    let stop = logged(json!([
        {"type": "action", "id": "b", "tool": "delete_file", "args": {"path": "a.py"}},
        {"type": "paused", "before": "action", "step": 2, "why": "step mode"},
    ]));
    after([opening(), stop].concat())
}

fn surfaces() -> Vec<Typist> {
    use KeyCode::{Char, Down, Enter, Tab};
    let waiting = |events| after([opening(), logged(events)].concat());
    let command = || {
        waiting(json!([{"type": "proposal", "id": 1, "waits": true, "kind": "command",
            "command": "make all", "folder": "/", "timeout_seconds": 1}]))
    };
    let read = waiting(
        json!([{"type": "proposal", "id": 1, "waits": true, "kind": "read", "path": "../a", "is": "outside the project"}]),
    );
    vec![
        Typist::at(reviewing(several_files()), &[]),
        Typist::at(reviewing(several_files()), &[Char('/'), Char('o'), Enter]),
        Typist::at(command(), &[Tab]),
        Typist::at(command(), &[Tab, Char('p'), Enter, Down]),
        Typist::at(read, &[Tab]),
        Typist::at(at_a_stop(), &[Tab]),
        Typist::at(after(opening()), &[Tab]),
    ]
}

#[test]
fn a_sentence_lands_whole_in_the_prompt_and_does_nothing_else() {
    for gap in [0, 200] {
        for mut typist in surfaces() {
            typist.write("a\x7fan", gap);
            assert_eq!(
                (prompt(&typist.app), typist.app.focus()),
                ("an".into(), Some(Focus::Prompt))
            );
        }
        for sentence in SENTENCES {
            for (surface, mut typist) in surfaces().into_iter().enumerate() {
                let view = typist.app.state().live.settings();
                typist.write(sentence, gap);
                typist.wait(1000);
                let mut app = typist.app;
                assert_eq!((&*prompt(&app), io(&mut app)), (sentence, vec![]), "{surface}");
                let state = app.state();
                assert!(app.layers().top().is_none() && !state.layout.is_zoomed());
                assert!(state.live.settings() == view);
                assert!(state.approvals.current().is_none_or(|review| {
                    let is_undecided = review.parts().iter().all(|part| part.choice.is_none());
                    is_undecided && (review.current(), review.revision()) == (0, 0)
                }));
            }
        }
    }
}

#[test]
fn an_unmarked_paste_keeps_its_line_breaks_and_tabs() {
    for text in ["y\r", "\ry", "y\ny\n", "c\rs\r\r", "j\r", "/a\r\ty\r", "yes please\r"] {
        let at_the_prompt = text.len() > 2 && !text.contains(' ');
        let stop = at_the_prompt.then(|| Typist::at(at_a_stop(), &[]));
        for (surface, mut typist) in surfaces().into_iter().chain(stop).enumerate() {
            typist.write(text, 0);
            typist.write("\r", 10);
            typist.wait(1000);
            let pasted = text.replace('\r', "\n") + "\n";
            assert_eq!((prompt(&typist.app), io(&mut typist.app)), (pasted, vec![]), "{surface}");
        }
    }
}

#[test]
fn a_decision_shows_at_once_and_is_sent_after_the_pause() {
    let mut typist = Typist::at(reviewing(several_files()), &[]);
    typist.write("jjjkkkk", 30);
    typist.write("yny", 333);
    let shown = frame(&mut typist.app, WIDE);
    assert!(shown.contains("hunk 4/4") && shown.contains("▸ accept…"), "{shown}");
    typist.write("n", 333);
    typist.wait(200);
    assert_eq!(io(&mut typist.app), []);
    typist.wait(100);
    let sent = io(&mut typist.app);
    let [Output::Send(Command::Decide(decision))] = &sent[..] else {
        panic!("{sent:?}");
    };
    use Choice::{Accepted, Rejected};
    assert_eq!(decision.choices, [Accepted, Rejected, Accepted, Rejected]);
    assert_eq!(typist.app.deadline(), None);
}

#[test]
fn a_held_key_does_not_decide_a_proposal_that_came_after_it() {
    let mut typist = Typist::at(reviewing(several_files()), &[]);
    typist.write("a", 0);
    typist.app.apply(proposal(vec![file("other", "a\n", "b\n")]));
    frame(&mut typist.app, WIDE);
    typist.wait(1000);
    assert!(!io(&mut typist.app).iter().any(|effect| matches!(effect, Output::Send(_))));
}

#[test]
fn a_word_does_not_delete_a_session() {
    let mut typist = Typist::at(browsing(), &[KeyCode::Delete]);
    typist.write("yesterday", 200);
    typist.wait(1000);
    assert_eq!(io(&mut typist.app), []);
    assert!(frame(&mut typist.app, WIDE).contains("/ yesterday"));
}

#[test]
fn a_slash_at_a_proposal_begins_text_unless_a_pause_follows() {
    let mut typist = Typist::at(reviewing(several_files()), &[]);
    typist.write("/tmp is wrong", 150);
    assert_eq!(
        (prompt(&typist.app).as_str(), typist.app.search().is_some()),
        ("/tmp is wrong", false)
    );
    let mut typist = Typist::at(reviewing(several_files()), &[]);
    typist.write("/", 150);
    typist.wait(400);
    assert!(typist.app.search().is_some());
}

#[test]
fn what_is_typed_after_quitting_does_not_reach_the_agent() {
    for next in ["!make\r", "ls\r"] {
        let mut typist = Typist::at(launch(Some("small:9b")), &[]);
        typist.write(&format!("exit\r{next}"), 0);
        let output = io(&mut typist.app);
        assert_eq!(output.last(), Some(&Output::Io(Owner::App, Io::Quit)), "{output:?}");
        assert_eq!(prompt(&typist.app), "");
    }
}
