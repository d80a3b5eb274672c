//! Commands that go on running, and commands that want input.

use rustix::process::Signal;
use vt100::Color::Idx;

use crate::support::*;

const ATTACH: &str = "\x14";
const SERVER: &str = "echo listening; echo $$ > pid; while read line; do echo \"got $line\"; echo $line >> seen; done";

pub fn background(command: &str) -> Reply {
    call("execute_command", json!({"command": command, "background": true}))
}

pub fn job(action: &str, text: Option<&str>) -> Reply {
    call("job", json!({"id": 1, "action": action, "text": text}))
}

fn unasked(sandbox: &Sandbox, server: &Server) -> Pty {
    let mut pty = Pty::with(
        sandbox,
        &[server.flags(), vec!["--approve".into(), "all".into()]].concat(),
        (160, 45),
    );
    pty.send(TASK);
    pty
}

#[test]
fn a_job_is_started_read_written_to_and_stopped() {
    let sandbox = Sandbox::new();
    let script = [
        background(SERVER),
        job("input", Some("one")),
        job("output", None),
        job("stop", None),
        job("input", Some("two")),
        call("job", json!({"id": "7", "action": "output"})),
    ];
    let observed = sandbox.observe_all(script);
    assert_eq!(
        Vec::from_iter(observed.iter().map(|result| result.0)),
        [true, true, true, true, false, false]
    );
    let told = [
        "\nlistening",
        "\none\ngot one",
        "No new output",
        "Job 1 is stopped",
        "has ended",
        "The jobs are: 1 (`echo listening",
    ];
    observed.iter().zip(told).for_each(|((_, text), part)| assert_has(text, &[part]));
    sandbox.assert_ends(&sandbox.await_pid());
    sandbox.stepglass(&["undo"]);
    assert!(!sandbox.has("seen"));
}

#[test]
fn an_early_failure_is_the_result_and_input_needs_approval_of_its_own() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.observe(background("echo no port; exit 3")),
        (false, "Exit status 3\nno port".into())
    );
    sandbox.configure("[commands]\nallow = ['bash', 'touch']");
    let server = Server::exact(
        Wire::OpenAi,
        [background("bash --norc"), job("input", Some("touch ran")), say("Done.")],
    );
    sandbox.run(&server, &[]);
    assert_has(&server.last_result(3), &["needs approval"]);
    assert!(!sandbox.has("ran"));
}

#[test]
fn headless_a_command_that_waits_becomes_a_job_and_one_that_only_sleeps_does_not() {
    let sandbox = Sandbox::new();
    let observed = sandbox.observe_all([
        shell("printf 'Working: '; sleep 1.5; echo done"),
        shell("read -p 'Name? ' name; echo hello $name"),
        job("input", Some("ann")),
    ]);
    assert_eq!(observed[0].1, "Exit status 0\nWorking: done");
    assert_has(&observed[1].1, &["Job 1 is waiting for input", "Name?"]);
    assert_has(&observed[2].1, &["Job 1 has ended: exit status 0", "hello ann"]);
}

#[test]
fn the_gap_in_long_output_can_be_read() {
    let sandbox = Sandbox::new();
    let script = |request: usize, body: &Value| match body.to_string().split_once("with the path ")
    {
        None => shell("seq 200000"),
        Some((_, rest)) if request == 2 => call(
            "read_file",
            json!({"path": rest.split(' ').next(), "offset": 100_000, "limit": 2}),
        ),
        Some(_) => say("Read."),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script));
    sandbox.run(&server, &["--approve", "all"]);
    let capped = server.last_result(2);
    let (head, rest) = capped.split_once("\n[… 1.2 MiB left out.").unwrap();
    let next = head.lines().last().unwrap().parse::<usize>().unwrap() + 1;
    assert!(
        head.starts_with("Exit status 0\n1\n")
            && rest.contains(&format!("offset {next} "))
            && rest.ends_with("\n200000")
    );
    assert!(server.last_result(3).ends_with("(lines 100000-100001 of 200000)\n100000\n100001"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_timeout_ends_even_a_descendant_that_has_left_its_session_and_its_parent() {
    let sandbox = Sandbox::new();
    let command =
        "(setsid sh -c 'trap \"\" TERM HUP; echo $$ > pid; sleep 300' &); trap '' TERM; sleep 300";
    let server = Server::start(
        Wire::OpenAi,
        [call("execute_command", json!({"command": command, "timeout": 2})), say("Done.").held()],
    );
    let running = sandbox.task(&server, &["--approve", "all"]).spawn().unwrap();
    assert_has(&server.last_result(2), &["Timed out"]);
    sandbox.assert_ends(&sandbox.await_pid());
    server.release();
    running.wait_with_output().unwrap();
}

#[test]
fn no_job_outlives_stepglass_however_that_ends() {
    for signal in [None, Some(Signal::HUP), Some(Signal::TERM), Some(Signal::KILL)] {
        let sandbox = Sandbox::new();
        let immune = if signal == Some(Signal::KILL) { "" } else { "nohup" };
        let server = Server::start(
            Wire::OpenAi,
            [background(&format!("echo up; {immune} sleep 300 & echo $! > pid"))],
        );
        let mut pty = unasked(&sandbox, &server);
        pty.expect("The script is over.");
        pty.expect("jobs 1");
        match signal {
            Some(signal) => pty.signal(signal),
            None => pty.send("exit"),
        }
        sandbox.assert_ends(&sandbox.await_pid());
    }
}

#[test]
fn the_jobs_view_shows_a_job_and_can_leave_it_running() {
    let sandbox = Sandbox::new();
    let server = Server::start(
        Wire::OpenAi,
        [background(
            "echo $$ > pid; echo ticking; until [ -e go ]; do sleep 0.05; done; echo still here; touch ended",
        )],
    );
    let mut pty = unasked(&sandbox, &server);
    pty.expect("The script is over.");
    pty.press(ATTACH);
    pty.expect("Job 1  running");
    pty.press("L");
    pty.expect("stays after stepglass");
    pty.press(ATTACH);
    pty.send("exit");
    assert_eq!(pty.finish(), 0);
    pty.expect("is still running");
    sandbox.write("go", "");
    let log = sandbox.data().join(format!("job-{}.log", sandbox.await_pid()));
    assert!(eventually(
        || sandbox.has("ended") && sandbox.read(log.to_str().unwrap()).contains("still here")
    ));
}

#[test]
fn output_streams_in_its_colours_with_its_progress_bar_collapsed() {
    let sandbox = Sandbox::new();
    let command = "printf '\\e[31mRED\\e[0m\\nbar 1\\rbar 2' | tr a-z A-Z | sed 's/M/m/g'; until [ -e go ]; do sleep 0.05; done";
    let server = Server::start(Wire::OpenAi, [shell(&command.replace("RED", "warm"))]);
    let pty = unasked(&sandbox, &server);
    pty.expect("BAR 2");
    assert_eq!((pty.cell("WARm").fgcolor(), pty.text().contains("BAR 1")), (Idx(1), false));
    sandbox.write("go", "");
    assert_eq!(server.last_result(2), "Exit status 0\nWARm\nBAR 2");
}

#[test]
fn what_is_typed_at_a_hidden_prompt_is_neither_logged_nor_sent() {
    let sandbox = Sandbox::new();
    let server = Server::start(
        Wire::OpenAi,
        [shell(
            "read -p 'User: ' user; read -sp 'Password: ' word < /dev/tty; echo; echo $user has ${#word} letters",
        )],
    );
    let mut pty = unasked(&sandbox, &server);
    pty.expect("A command waits for input");
    pty.press(ATTACH);
    pty.expect("all other keys go to the command");
    pty.send("ann");
    pty.expect("waiting for hidden input");
    pty.press(ATTACH);
    pty.send("hunter2");
    pty.expect("Not sent.");
    pty.press(ATTACH);
    pty.expect("waiting for hidden input");
    pty.send("hunter2");
    assert_has(&server.last_result(2), &["User: ann", "ann has 7 letters"]);
    pty.expect("Esc close");
    pty.send("hunter2");
    pty.press(ATTACH);
    pty.send("exit");
    pty.finish();
    // Status 1 is no match. An error would be 2.
    sandbox.sh("grep -r hunter2 \"$HOME\" || status=$?; [ \"$status\" = 1 ]");
    assert!(server.count() == 2 && !server.request(2).body.to_string().contains("hunter2"));
}

#[test]
fn a_command_may_close_its_terminal_and_come_back_to_it() {
    let command = "exec </dev/null >/dev/null 2>&1; sleep 0.3; seq 30000 > /dev/tty";
    assert!(Sandbox::new().observe(shell(command)).1.ends_with("\n30000"));
}

#[test]
fn the_model_hears_of_a_job_that_fails_at_once_or_later() {
    let sandbox = Sandbox::new();
    assert!(!sandbox.observe(background("no-such-program &")).0);
    const ENDED: &str = "Job 1 has ended: exit status 3";
    // The model keeps working until it hears of the end, and then takes one more step.
    let script = |request: usize, body: &Value| match body.to_string() {
        _ if request == 1 => background("echo up; until [ -e go ]; do sleep 0.05; done; exit 3"),
        body if !body.contains(ENDED) => shell(&format!("touch go; echo {request}")),
        body if !body.contains("echo last") => shell("echo last"),
        _ => say("Done."),
    };
    let server = Server::at(deaf_address().0, Wire::OpenAi, Value::Null, Box::new(script));
    assert_eq!(sandbox.run(&server, &["--approve", "all", "--max-steps", "500"]).status, Some(0));
    assert_eq!(server.request(server.count()).body.to_string().matches(ENDED).count(), 1);
}

#[test]
fn a_command_that_exits_when_its_timeout_stops_it_counts_as_killed() {
    let command = json!({"command": "trap 'exit 3' TERM HUP; sleep 300 & wait", "timeout": 1});
    let server = Server::start(Wire::OpenAi, [call("execute_command", command), say("Done.")]);
    let run = Sandbox::new().run(&server, &["--approve", "all", "--json"]);
    assert_eq!(run.of_type("observation")[0]["detail"]["state"], "killed");
}
