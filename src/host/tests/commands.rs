//! Every command gets one answer, and the status follows the commands.

use super::*;
use crate::bus::{AgentStatus, Control, Intervention};

#[test]
fn a_command_at_the_wrong_time_is_rejected_and_changes_nothing() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("");
        let mut driver = fixture.start(vec![write("a"), say("done")]);
        assert!(driver.decide(1, Verdict::Accepted).await.is_err());
        assert!(driver.send(Command::Open(Some("none".into()))).await.is_err());
        driver.prompt().await;
        let id = driver.review().await;
        assert!(driver.decide(id + 1, Verdict::Accepted).await.is_err());
        for command in [
            Command::Prompt("again".into()),
            Command::Continue,
            Command::Intervene(Intervention::Skip),
            Command::Control(Control::Break("no_such_tool".into())),
        ] {
            assert!(driver.send(command).await.is_err());
        }
        assert!(!fixture.path("a").exists());
        driver.decide(id, Verdict::Accepted).await.unwrap();
        assert_eq!(driver.end().await, Ending::Answered);
        let answered = driver.events.iter().filter_map(|event| match event {
            Event::Live(Delta::Answered { id, .. }) => Some(*id),
            _ => None,
        });
        assert!(answered.eq(1..=9));
    });
}

#[test]
fn the_status_is_published_whenever_it_changes() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("");
        let mut driver = fixture.start(vec![write("a"), say("done")]);
        driver.send(Command::Approve(Approve::Edits)).await.unwrap();
        driver.send(Command::SetPlanMode(true)).await.unwrap();
        driver.turn().await;
        let published = driver.events.iter().filter_map(|event| match event {
            Event::Live(Delta::Status(AgentStatus { approve, plan_mode, is_busy, .. })) => {
                Some((*approve, *plan_mode, *is_busy))
            }
            _ => None,
        });
        let (none, edits) = (Approve::None, Approve::Edits);
        let expected = [
            (none, false, false),
            (edits, false, false),
            (edits, true, false),
            (edits, true, true),
            (edits, true, false),
        ];
        assert_eq!(Vec::from_iter(published), expected);
        assert_eq!(driver.statuses(), [Status::Declined]);
    });
}

#[test]
fn a_call_is_edited_or_skipped_at_a_breakpoint() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("approve = 'edits'");
        let mut driver = fixture.start(vec![write("a"), write("c"), say("done")]);
        driver.send(Command::Control(Control::Break("write_file".into()))).await.unwrap();
        driver.prompt().await;
        let is_stop = |event: &Event| matches!(event, Event::Paused(_)).then_some(());
        let edit = |args: Value| {
            Command::Intervene(Intervention::Call { args: args.as_object().unwrap().clone() })
        };
        driver.until(is_stop).await;
        assert!(driver.send(edit(json!({"path": "b"}))).await.is_err());
        driver.send(edit(json!({"path": "b", "content": "x"}))).await.unwrap();
        driver.send(Command::Continue).await.unwrap();
        driver.until(is_stop).await;
        driver.send(Command::Intervene(Intervention::Skip)).await.unwrap();
        driver.end().await;
        assert_eq!(driver.statuses(), [Status::Ok, Status::Skipped]);
        assert_eq!(["a", "b", "c"].map(|name| fixture.path(name).exists()), [false, true, false]);
    });
}
