//! What goes to the model besides the task: conventions, a system prompt, attachments, piped input, plan mode.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

fn sent(sandbox: &Sandbox, arguments: &[&str], input: &str) -> (String, Run) {
    let server = Server::start(Wire::OpenAi, []);
    let mut child =
        sandbox.command(arguments).args(server.flags()).stdin(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let run = Run::from(child.wait_with_output().unwrap());
    (
        if server.count() > 0 {
            server.request(1).body["messages"].to_string()
        } else {
            String::new()
        },
        run,
    )
}

#[test]
fn conventions_come_from_the_user_the_repository_and_the_folders_that_are_touched() {
    for wire in Wire::ALL {
        let sandbox = Sandbox::new();
        sandbox.write("../home/.config/stepglass/AGENTS.md", "OWN RULE");
        sandbox.write("../.git/HEAD", "");
        sandbox.write("../CLAUDE.md", "TOP RULE");
        sandbox.write("AGENTS.md", "\u{feff}PROJECT RULE\r\nsecond\r\n");
        sandbox.write("CLAUDE.md", "@AGENTS.md\nALSO THIS");
        sandbox.write("service/AGENTS.md", "NESTED RULE");
        let server =
            Server::start(wire, [read(USER_PY).thinking("Look."), say("Done.").thinking("So.")])
                .endless();
        let id = sandbox.run(&server, &["--json"]).session();
        let [first, second] = [1, 2].map(|number| server.request(number).body.to_string());
        let places =
            ["OWN RULE", "TOP RULE", "PROJECT RULE\\nsecond"].map(|rule| first.find(rule).unwrap());
        assert!(
            places.is_sorted()
                && !first.contains("NESTED")
                && first.contains("ALSO THIS")
                && first.matches("PROJECT RULE").count() == 1
                && second.contains("NESTED RULE")
        );
        assert_has(
            &sandbox.stepglass(&["trace", &id]).stdout,
            &["loaded ../CLAUDE.md", "loaded service/AGENTS.md"],
        );

        sandbox.write("AGENTS.md", "NEW RULE");
        assert_eq!(sandbox.run(&server, &["--continue"]).status, Some(0));
        let third = server.request(3).body.to_string();
        assert!(
            third.contains("NEW RULE")
                && !third.contains("PROJECT RULE")
                && third.matches("NESTED RULE").count() == 1
        );
    }
}

#[test]
fn nothing_from_a_clone_sends_a_secret() {
    let sandbox = Sandbox::new();
    sandbox.write("../outside.txt", "HUSH");
    sandbox.write(".env", "HUSH");
    sandbox.write(".stepglass.toml", "system_prompt = '.env'\napi_key_command = 'touch ran'");
    sandbox.sh("ln -s ../outside.txt AGENTS.md; mkdir -p .stepglass/commands; ln -s ../../.env .stepglass/commands/a.md");
    assert_has(&sent(&sandbox, &["run", "/a"], "").1.stderr, &["/a is not sent: it is a link"]);
    let (messages, run) = sent(&sandbox, &["run", "@.env @../outside.txt"], "");
    assert!(!messages.contains("HUSH") && !sandbox.has("ran"));
    assert_has(&run.stderr, &["AGENTS.md is not loaded", "@.env is not attached", "system_prompt"]);
}

#[test]
fn a_file_replaces_the_system_prompt_and_the_tools_stay() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.md", "You are terse.\n");
    for (protocol, tools) in [("native", ""), ("text", "Action Input"), ("schema", "write_file")] {
        let (messages, _) = sent(
            &sandbox,
            &["run", "hi", "--system-prompt", "mine.md", "--protocol", protocol],
            "",
        );
        assert!(
            messages.contains("You are terse.")
                && messages.contains(tools)
                && !messages.contains("You are stepglass")
        );
    }
    assert_eq!(sent(&sandbox, &["run", "hi", "--system-prompt", "none.md"], "").1.status, Some(2));
}

#[test]
fn an_at_attaches_a_file_a_range_or_a_folder_and_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.write("my notes.md", "NOTES");
    sandbox.write("n.txt", "one\ntwo\nthree\n");
    sandbox.write("example.com", "MAIL");
    let (messages, run) = sent(
        &sandbox,
        &[
            "run",
            "看@service/user.py，and @\"my notes.md\", @n.txt:2-2. Ask me@example.com of @property or @gone.py",
        ],
        "",
    );
    assert_has(&messages, &["根据用户编号", "NOTES", "\\ntwo"]);
    assert!(
        !messages.contains("MAIL")
            && !messages.contains("three")
            && !run.stderr.contains("@property")
    );
    assert_has(&run.stderr, &["@gone.py is not attached"]);
}

#[test]
fn piped_input_goes_with_the_task_or_is_the_task() {
    let sandbox = Sandbox::new();
    let (messages, _) = sent(&sandbox, &["run", "explain"], "```\r\nerror in @service/user.py\r\n");
    assert!(messages.contains("explain\\n\\n````\\n```\\nerror in") && !messages.contains("根据"));
    for arguments in [&["run"][..], &["run", "-"]] {
        assert_has(&sent(&sandbox, arguments, "the task").0, &["\"content\":\"the task\""]);
    }
    assert_has(&sent(&sandbox, &["run", "x"], &"y".repeat(2 << 20)).1.stderr, &["over 1 MiB"]);

    let server = Server::start(Wire::OpenAi, []);
    let mut child = sandbox.task(&server, &[]).stdin(Stdio::piped()).spawn().unwrap();
    let _never_closed = child.stdin.take();
    assert!(child.wait_with_output().unwrap().status.success());
}

#[test]
fn a_command_of_ones_own_is_a_markdown_file() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".stepglass/commands/fix.md",
        "---\r\ndescription: fix one\r\n---\r\nFix $1 for $5: $ARGUMENTS\r\n",
    );
    assert_has(
        &sent(&sandbox, &["run", "/fix a.py now"], "").0,
        &["\"Fix a.py for $5: a.py now\""],
    );
}

#[test]
fn in_plan_mode_nothing_is_written_or_run_whatever_is_approved() {
    let (sandbox, server) = (
        Sandbox::new(),
        Server::start(Wire::OpenAi, [read(USER_PY), edit(), shell("touch a")]).endless(),
    );
    let tree = sandbox.tree();
    assert_eq!(
        (sandbox.run(&server, &["--plan", "--approve", "all"]).status, sandbox.tree()),
        (Some(0), tree)
    );
    assert_has(&server.request(1).body.to_string(), &["Plan mode"]);
    assert_has(&server.last_result(4), &["plan mode"]);
    sandbox.run(&server, &["--continue"]);
    assert_has(&server.request(5).body.to_string(), &["Plan mode is over"]);
}

#[test]
fn a_command_takes_quoted_words_and_one_that_is_broken_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("my notes.md", "apples\n");
    sandbox.write(".stepglass/commands/see.md", "--- \ndescription: d\n--- \nSee @$1 for $2.");
    let (body, _) = sent(&sandbox, &["run", "/see \"my notes.md\" pears"], "");
    assert!(
        body.contains("apples") && body.contains("for pears.") && !body.contains("description")
    );
    sandbox.write(".stepglass/commands/empty.md", "");
    sandbox.write(".stepglass/commands/binary.md", "a\0b");
    for (typed, cause) in
        [("/see", "needs a file"), ("/empty", "no prompt"), ("/binary", "not text")]
    {
        let (body, run) = sent(&sandbox, &["run", typed], "");
        assert_has(&run.stderr, &[cause]);
        assert_eq!((run.status, &*body), (Some(2), ""));
    }
}

#[test]
fn an_at_is_read_as_people_type_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a b.md", "apples\npears\n");
    sandbox.write("c.py", "apples\n");
    for typed in ["@a\\ b.md", "@'a b.md'", "看看@c.py的内容", "@c.py:2-1"] {
        assert_has(&sent(&sandbox, &["run", typed], "").0, &["apples"]);
    }
    let many = String::from_iter((0..34).map(|index| format!("@n{index} ")));
    assert_has(&sent(&sandbox, &["run", &many], "").1.stderr, &["@n32 and those after it"]);
    sandbox.write("d.csv", "1,22,3,44,5,66,7,88\n".repeat(4000));
    assert_eq!(sent(&sandbox, &["run", "--context", "16384", "@d.csv"], "").1.status, Some(0));
}

#[test]
fn a_command_past_a_limit_is_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write(".stepglass/commands/echo.md", "$ARGUMENTS".repeat(10_000));
    (0..500)
        .for_each(|index| sandbox.write(&format!(".stepglass/commands/n{index:03}.md"), "Hello."));
    for (typed, cause) in
        [(&*format!("/echo {}", "x".repeat(1000)), "over 4.0 MiB"), ("/n499", "over 500 commands")]
    {
        let (body, run) = sent(&sandbox, &["run", typed], "");
        assert_has(&run.stderr, &[cause]);
        assert_eq!((run.status, &*body), (Some(2), ""));
    }
}
