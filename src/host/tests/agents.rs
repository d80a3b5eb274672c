//! Several agents in one process.

use super::*;
use crate::bus::{CommandState, Detail};

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp-server.sh");

/// The processes whose ids are in the file `name`, and whether each is running.
fn running(fixture: &Fixture, name: &str) -> Vec<bool> {
    let is_running = |id: &str| {
        let state =
            std::process::Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap();
        state.stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
    };
    std::fs::read_to_string(fixture.path(name)).unwrap().lines().map(is_running).collect()
}

#[test]
fn an_agent_that_ends_leaves_anothers_job_and_mcp_server_alive() {
    on_the_real_clock(async || {
        let script = format!("echo $$ >> servers; exec bash '{SERVER}'");
        let fixture = Fixture::new(&format!(
            "approve = 'all'\n[mcp.kit]\ncommand = 'bash'\nargs = ['-c', {script:?}]"
        ));
        let job = || {
            call(
                "execute_command",
                json!({"command": "echo $$ >> jobs; echo up; exec sleep 300", "background": true}),
            )
        };
        let mut first = fixture.start(vec![job(), say("started")]);
        assert_eq!(first.turn().await, Ending::Answered);
        let later = [
            call("job", json!({"id": 1, "action": "output"})),
            call("kit__do_it", json!({"what": "x"})),
            say("done"),
        ];
        let mut second = fixture.start([job(), say("started")].into_iter().chain(later).collect());
        assert_eq!(second.turn().await, Ending::Answered);
        assert_eq!([running(&fixture, "jobs"), running(&fixture, "servers")], [[true, true]; 2]);

        first.close().await;
        assert_eq!(second.turn().await, Ending::Answered);
        assert_eq!([running(&fixture, "jobs"), running(&fixture, "servers")], [[false, true]; 2]);
        assert_eq!(second.statuses(), [Status::Ok; 3]);
        assert_eq!(
            second.observations()[1].detail,
            Some(Detail::Command { state: CommandState::Running, job: Some(1), tests: None })
        );
        second.close().await;
    });
}

#[test]
fn a_cancel_reaches_only_its_own_agent() {
    on_a_paused_clock(async || {
        let fixture = Fixture::new("");
        let [mut first, mut second] =
            ["a", "b"].map(|name| fixture.start(vec![write(name), say("done")]));
        first.prompt().await;
        second.prompt().await;
        let (_, id) = (first.review().await, second.review().await);
        first.send(Command::Cancel).await.unwrap();
        assert_eq!(first.end().await, Ending::Cancelled);
        first.close().await;
        second.decide(id, Verdict::Accepted).await.unwrap();
        assert_eq!(second.end().await, Ending::Answered);
        assert_eq!(["a", "b"].map(|name| fixture.path(name).exists()), [false, true]);
    });
}

#[test]
fn a_headless_run_that_ends_leaves_the_projects_checkpoints_working() {
    on_the_real_clock(async || {
        let fixture = Fixture::new("approve = 'all'");
        let config = fixture.project.clone().agent_config(&Options::default(), false).unwrap();
        HeadlessRun::start(config, Command::Shell("true".into()), None).unwrap().finish();
        std::fs::write(fixture.path("a"), "new").unwrap();
        let remove = call("execute_command", json!({"command": "rm a"}));
        let mut driver = fixture.start(vec![remove, say("done")]);
        driver.turn().await;
        assert_eq!(driver.statuses(), [Status::Ok]);
        assert_eq!(driver.events.iter().filter_map(Event::change).count(), 1);
    });
}
