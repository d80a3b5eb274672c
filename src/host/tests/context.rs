//! What the model is sent when the window is full.

use super::*;
use crate::model::Message;

#[test]
fn a_file_whose_text_has_left_the_context_is_not_overwritten() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("context = 6000\napprove = 'edits'");
        let names = ["a", "b", "c", "d"];
        for name in names {
            std::fs::write(fixture.path(name), format!("the text of {name}\n").repeat(250))
                .unwrap();
        }
        let reads = names.map(|name| call("read_file", json!({ "path": name })));
        let mut driver =
            fixture.start(reads.into_iter().chain([write("a"), write("d"), say("done")]).collect());
        assert_eq!(driver.turn().await, Ending::Answered);
        assert!(driver.events.iter().any(|event| matches!(event, Event::Masked { .. })));
        assert_eq!(driver.statuses()[4..], [Status::Failed, Status::Ok]);
    });
}

#[test]
fn a_result_that_cannot_fit_is_cut_and_not_hidden() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("context = 2800");
        std::fs::write(fixture.path("a"), "123456789\n".repeat(400)).unwrap();
        let mut driver = fixture.start(vec![call("read_file", json!({"path": "a"})), say("done")]);
        assert_eq!(driver.turn().await, Ending::Answered);
        assert!(driver.events.iter().any(|event| matches!(event, Event::Masked { keep: 1.., .. })));
        let requests = driver.requests.lock().unwrap();
        let Some(Message::Result { content, .. }) = requests[1].messages.last() else { panic!() };
        assert!((20..270).contains(&content.text().lines().count()));
    });
}

#[test]
fn a_prompt_that_cannot_fit_is_refused_before_it_is_sent() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("context = 4096");
        let mut driver = fixture.start(Vec::new());
        driver.send(Command::Prompt("word ".repeat(9000))).await.unwrap();
        assert_eq!(driver.end().await, Ending::Failed);
        assert!(driver.requests.lock().unwrap().is_empty());
    });
}
