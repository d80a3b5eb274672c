//! Drops, samples and watches that meet an agent in the middle of its work.

use super::*;
use crate::bus::{Control, Intervention, Item, ProgressHandle};
use crate::conversation::Conversation;
use crate::trace::Trace;

#[test]
fn a_drop_that_comes_during_the_last_reply_is_logged() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("");
        let mut driver = fixture.start(vec![call("list_files", json!({})), say("done")]);
        driver.prompt().await;
        driver.until(|event| matches!(event, Event::Request { step: 2, .. }).then_some(())).await;
        let dropped = Intervention::Drop { item: Item::Result { step: 1, call: 1 } };
        driver.send(Command::Intervene(dropped.clone())).await.unwrap();
        driver.end().await;
        let logged = |event: &Event| (!matches!(event, Event::Live(_))).then(|| event.clone());
        assert_eq!(driver.until(logged).await, Event::Intervened(dropped));
    });
}

#[test]
fn a_sample_does_not_outlive_a_rewind_or_a_new_prompt() {
    let fork =
        bus::Fork { from: "a".into(), step: Some(1), call: None, files: true, conversation: true };
    for later in [Event::Forked { fork, told: String::new() }, Event::Prompt { text: "go".into() }]
    {
        let mut conversation = Conversation::default();
        conversation.apply(&Event::Intervened(Intervention::Sample { reply: Box::default() }));
        assert!(conversation.curation.sample.is_some());
        conversation.apply(&later);
        assert!(conversation.curation.sample.is_none());
    }
}

#[test]
fn a_watch_that_is_taken_off_ends_its_checks() {
    on_the_real_clock(async || {
        let fixture = Fixture::new("approve = 'edits'\nwatch = 'sleep 600'");
        let mut driver = fixture.start(vec![write("a"), write("b"), write("c"), say("done")]);
        driver.prompt().await;
        driver.until(|event| matches!(event, Event::Request { step: 3, .. }).then_some(())).await;
        driver.send(Command::Control(Control::Watch(Some("true".into())))).await.unwrap();
        let step =
            |event: &Event| if let Event::Watched(it) = event { Some(it.step) } else { None };
        assert_eq!(driver.until(step).await, 3);
        driver.close().await;
    });
}

#[test]
fn bisect_blames_no_step_for_what_the_user_saved_in_the_middle_of_a_turn() {
    on_the_real_clock(async || {
        let fixture = Fixture::new("approve = 'edits'");
        std::fs::write(fixture.path("b"), "old\n").unwrap();
        let edit = call("edit_file", json!({"path": "b", "old": "old", "new": "new"}));
        let mut driver = fixture.start(vec![write("a"), edit, say("done")]);
        driver.prompt().await;
        driver.until(|event| matches!(event, Event::Request { step: 2, .. }).then_some(())).await;
        std::fs::write(fixture.path("b"), "old\nBROKEN\n").unwrap();
        driver.end().await;
        let archive = Archive::at(&fixture.project.folders.data);
        let trace = Trace::open(&archive, &archive.list(None).unwrap()[0].id).unwrap();
        let (check, progress) = (Some("! grep -q BROKEN b"), ProgressHandle::default());
        let found = fixture.project.bisect(&trace, check, &progress).await.unwrap();
        assert!(
            found.step.is_none() && found.finding.contains("No step broke it"),
            "{}",
            found.finding
        );
    });
}
