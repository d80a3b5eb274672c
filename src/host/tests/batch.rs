//! One review for all the edits of a reply.

use super::*;
use crate::bus::{Change, Choice, Control};

/// Two hunks apart, so that each of its ends can be decided alone.
const LONG: &str = "top\n1\n2\n3\n4\n5\n6\n7\n8\nend\n";

fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit_file", json!({"path": path, "old": old, "new": new}))
}

fn run(command: &str) -> (&'static str, Value) {
    ("execute_command", json!({"command": command}))
}

/// A reply with `calls`, and then an answer.
fn replies(calls: &[(&str, Value)]) -> Replies {
    let call = |(number, (name, arguments)): (usize, &(&str, Value))| ToolCall {
        id: format!("call-{number}"),
        name: name.to_string(),
        arguments: arguments.to_string(),
    };
    let calls = calls.iter().enumerate().map(call).collect();
    vec![say("").map(|reply| Reply { calls, ..reply }), say("done")]
}

/// Starts a turn in a project whose files `a`, `b` and `c` hold [`LONG`].
async fn begin(config: &str, calls: &[(&str, Value)]) -> (Fixture, Driver) {
    let fixture = Fixture::new(config);
    for name in ["a", "b", "c"] {
        std::fs::write(fixture.path(name), LONG).unwrap();
    }
    let mut driver = fixture.start(replies(calls));
    driver.prompt().await;
    (fixture, driver)
}

/// The first and the last line of a file.
fn ends(fixture: &Fixture, name: &str) -> String {
    let text = std::fs::read_to_string(fixture.path(name)).unwrap();
    format!("{} {}", text.lines().next().unwrap(), text.lines().next_back().unwrap())
}

impl Driver {
    /// The next review of several calls. Nothing else may be asked, and the turn may not end, before it.
    async fn joint_review(&mut self) -> (u64, Change) {
        self.until(|event| match event {
            Event::Review { id, change, .. } => Some((*id, change.clone())),
            Event::Proposal { waits: true, .. } | Event::End { .. } => panic!("{event:?}"),
            _ => None,
        })
        .await
    }

    async fn choose(&mut self, id: u64, choices: &[Choice]) {
        let decision = Decision::of_parts(id, Decider::User, choices.into(), None);
        self.send(Command::Decide(decision)).await.unwrap();
    }

    /// Waits for the end of the turn, before which nothing more may be asked.
    async fn finish(&mut self) {
        self.until(|event| match event {
            Event::Proposal { waits: true, .. } | Event::Review { .. } => panic!("{event:?}"),
            other => matches!(other, Event::End { .. }).then_some(()),
        })
        .await
    }

    fn result(&self, call: usize) -> String {
        self.observations()[call].text.to_string()
    }
}

#[test]
fn every_kind_of_edit_joins_and_builds_on_those_before_it() {
    on_a_paused_clock(async || {
        let calls = [
            ("write_file", json!({"path": "new/d", "content": "top\nend\n"})),
            edit("new/d", "end", "last"),
            ("read_file", json!({"path": "b"})),
            edit("a", "nowhere", "x"),
            ("delete_file", json!({"path": "c"})),
            ("replace_pattern", json!({"query": "top", "replacement": "first"})),
        ];
        let (fixture, mut driver) = begin("", &calls).await;
        let (id, change) = driver.joint_review().await;
        assert_eq!(change.summary(), "new/d +2 −0, c deleted +0 −10, a +1 −1, b +1 −1");
        assert!(!fixture.path("new").exists() && fixture.path("c").exists());
        driver.decide(id, Verdict::Accepted).await.unwrap();
        driver.finish().await;
        use Status::{Failed, Ok};
        assert_eq!(driver.statuses(), [Ok, Ok, Ok, Failed, Ok, Ok]);
        assert_eq!(["new/d", "a"].map(|name| ends(&fixture, name)), ["first last", "first end"]);
        assert!(driver.result(2).contains("top"), "the read comes before the replacement");
        assert!(!fixture.path("c").exists());
    });
}

#[test]
fn two_edits_of_a_file_are_one_diff_and_each_call_hears_of_its_own_hunk() {
    on_a_paused_clock(async || {
        let calls = [edit("a", "top", "TOP\nmore"), edit("a", "end", "END")];
        let (fixture, mut driver) = begin("", &calls).await;
        let (id, change) = driver.joint_review().await;
        assert_eq!((change.files.len(), change.parts().len()), (1, 2));
        driver.choose(id, &[Choice::Rejected, Choice::Accepted]).await;
        driver.finish().await;
        assert_eq!(driver.statuses(), [Status::Declined, Status::Ok]);
        assert_eq!(driver.result(1), "Accepted and applied: a +1 −1");
        assert_eq!(ends(&fixture, "a"), "top END");
    });
}

#[test]
fn a_comment_leaves_the_rest_of_the_reply_unasked() {
    on_a_paused_clock(async || {
        let [a, b, c] = ["a", "b", "c"].map(|name| edit(name, "top", "TOP"));
        let config = "commands.allow = ['touch']";
        let (fixture, mut driver) = begin(config, &[a, b, c, run("touch ran"), run("make")]).await;
        let (id, _) = driver.joint_review().await;
        driver
            .choose(id, &[Choice::Accepted, Choice::Comment("Why?".into()), Choice::Unasked])
            .await;
        driver.finish().await;
        use Status::{Declined, Ok, Skipped};
        assert_eq!(driver.statuses(), [Ok, Declined, Skipped, Skipped, Skipped]);
        assert!(driver.result(1).ends_with("The user says: Why?"));
        assert_eq!(
            ["a", "b", "c"].map(|name| ends(&fixture, name)),
            ["TOP end", "top end", "top end"]
        );
        assert!(!fixture.path("ran").exists());
    });
}

#[test]
fn a_message_during_a_review_keeps_later_calls_from_being_asked() {
    on_a_paused_clock(async || {
        let (_fixture, mut driver) = begin("", &[edit("a", "top", "TOP"), run("make")]).await;
        let id = driver.review().await;
        driver.send(Command::Say("Wait.".into())).await.unwrap();
        driver.decide(id, Verdict::Accepted).await.unwrap();
        driver.finish().await;
        assert_eq!(driver.statuses(), [Status::Ok, Status::Skipped]);
    });
}

#[test]
fn a_command_between_edits_sees_only_those_before_it() {
    on_the_real_clock(async || {
        let calls = [edit("a", "top", "TOP"), run("cp a a2; cp b b2"), edit("b", "top", "TOP")];
        let (fixture, mut driver) = begin("commands.allow = ['cp']", &calls).await;
        let (id, _) = driver.joint_review().await;
        driver.decide(id, Verdict::Accepted).await.unwrap();
        driver.finish().await;
        assert_eq!(
            ["a2", "b2", "b"].map(|name| ends(&fixture, name)),
            ["TOP end", "top end", "TOP end"]
        );
    });
}

#[test]
fn a_file_that_a_command_uses_or_changes_is_asked_for_again() {
    for (command, last) in [("cp a a2", "a"), ("cp a b", "b")] {
        on_the_real_clock(async || {
            let [a, c] = ["a", "c"].map(|name| edit(name, "top", "TOP"));
            let calls = [a, c, run(command), edit(last, "end", "END")];
            let (fixture, mut driver) = begin("commands.allow = ['cp']", &calls).await;
            let (id, _) = driver.joint_review().await;
            driver.decide(id, Verdict::Accepted).await.unwrap();
            let id = driver.review().await;
            assert_eq!(ends(&fixture, last), "TOP end");
            driver.decide(id, Verdict::Accepted).await.unwrap();
            driver.finish().await;
            assert_eq!(ends(&fixture, last), "TOP END");
        });
    }
}

#[test]
fn a_conflict_fails_the_calls_on_those_lines_and_no_other() {
    on_a_paused_clock(async || {
        let calls = [edit("a", "top", "one"), edit("a", "one", "two"), edit("b", "top", "TOP")];
        let (fixture, mut driver) = begin("", &calls).await;
        let (id, _) = driver.joint_review().await;
        std::fs::write(fixture.path("a"), LONG.replace("top", "mine")).unwrap();
        driver.decide(id, Verdict::Accepted).await.unwrap();
        driver.finish().await;
        assert_eq!(driver.statuses(), [Status::Failed, Status::Failed, Status::Ok]);
        assert_eq!(["a", "b"].map(|name| ends(&fixture, name)), ["mine end", "TOP end"]);
    });
}

#[test]
fn a_cancelled_review_writes_nothing_and_answers_every_call() {
    on_a_paused_clock(async || {
        let (fixture, mut driver) = begin("", &["a", "b"].map(|name| edit(name, "top", "X"))).await;
        driver.joint_review().await;
        driver.send(Command::Cancel).await.unwrap();
        driver.finish().await;
        assert_eq!(driver.statuses(), [Status::Cancelled; 2]);
        assert_eq!(ends(&fixture, "a"), "top end");
    });
}

#[test]
fn a_call_with_a_breakpoint_is_left_for_its_stop() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("");
        let write = |name| ("write_file", json!({"path": name, "content": "x\n"}));
        let mut driver = fixture.start(replies(&["a", "b", "c"].map(write)));
        driver.send(Command::Control(Control::Break("path:c".into()))).await.unwrap();
        driver.prompt().await;
        let (id, change) = driver.joint_review().await;
        assert_eq!(change.summary(), "a +1 −0, b +1 −0");
        driver.decide(id, Verdict::Accepted).await.unwrap();
        driver.until(|event| matches!(event, Event::Paused(_)).then_some(())).await;
        assert!(fixture.path("b").exists() && !fixture.path("c").exists());
    });
}

#[test]
fn a_formatter_runs_once_after_the_last_edit() {
    on_the_real_clock(async || {
        let config =
            "approve = 'edits'\n[[after_write]]\nglob = '[ab]'\nformat = 'echo {files} >> log'";
        let calls = [edit("a", "top", "X"), edit("b", "top", "X"), edit("a", "nowhere", "X")];
        let (fixture, mut driver) = begin(config, &calls).await;
        driver.finish().await;
        assert_eq!(std::fs::read_to_string(fixture.path("log")).unwrap(), "./a ./b\n");
    });
}

#[test]
fn a_comment_on_a_command_holds_back_the_accepted_edits_after_it() {
    on_a_paused_clock(async || {
        let calls = [edit("a", "top", "TOP"), run("touch ran"), edit("b", "top", "TOP")];
        let (fixture, mut driver) = begin("", &calls).await;
        let (id, _) = driver.joint_review().await;
        driver.choose(id, &[Choice::Accepted, Choice::Accepted]).await;
        let asks = |event: &Event| match event {
            Event::Proposal { waits: true, id, .. } => Some(*id),
            _ => None,
        };
        let id = driver.until(asks).await;
        driver.choose(id, &[Choice::Comment("leave b alone".into())]).await;
        driver.finish().await;
        assert_eq!([ends(&fixture, "a"), ends(&fixture, "b")], ["TOP end", "top end"]);
        assert!(driver.result(1).contains("leave b alone"));
    })
}
