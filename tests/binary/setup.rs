//! The first run, `setup` and the tour.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

fn ollama(script: impl Into<Vec<Reply>>) -> Server {
    let model = |name, size: u64| json!({"name": name, "size": size, "details": {"quantization_level": "Q4_K_M"}});
    let show = json!({"capabilities": ["completion", "tools"], "model_info": {"general.architecture": "x", "x.context_length": 32768}});
    let models = json!({"models": [model("huge:900b", 1 << 50), model("tiny:1b", 1 << 20)]});
    Server::knowing(Wire::Ollama, json!({"/api/tags": models, "/api/show": show}), script)
}

fn answering(sandbox: &Sandbox, input: &str) -> Run {
    let mut child = sandbox.command(&["setup"]).stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_newcomer_gets_to_an_approved_edit_by_pressing_enter() {
    let (mut sandbox, server) = (Sandbox::new(), ollama([say("OK"), edit(), say("Added.")]));
    sandbox.set("STEPGLASS_LOCAL_SERVERS", &server.url);
    let mut pty = Pty::of(env!("CARGO_BIN_EXE_stepglass"), &sandbox, &[], (80, 24));
    pty.expect("tiny:1b");
    assert_has(
        &pty.text(),
        &["fits in RAM · Q4_K_M · context 32K", "too large", "Q8 is", "Take the tour"],
    );
    pty.go("\r", "answered in");
    pty.send(TASK);
    pty.expect("y accept");
    pty.go("y", "Added.");
    assert_eq!(sandbox.read(USER_PY), after());
    assert_has(&sandbox.config(), &["model = \"tiny:1b\"", &server.url]);
}

#[test]
fn a_key_in_the_environment_is_offered_and_not_used_unasked() {
    let (mut sandbox, hosted) = (Sandbox::new(), Site::start(|_, _| response(500, "", "")));
    sandbox.set("OPENAI_API_KEY", "sk-0123456789");
    sandbox.set("OPENAI_BASE_URL", &hosted.url);
    sandbox.set("STEPGLASS_LOCAL_SERVERS", &format!("{}/v1", deaf_address().1));
    let run = answering(&sandbox, "");
    assert_has(
        &run.stdout,
        &["OPENAI_API_KEY is set", "needs ANTHROPIC_API_KEY", "stepglass can run a model itself"],
    );
    let headless = sandbox.stepglass(&["run", "hi"]);
    assert_has(&headless.stderr, &["stepglass setup"]);
    assert_eq!((run.status, headless.status, hosted.requests("").len()), (Some(2), Some(2), 0));
}

#[test]
fn a_server_that_is_only_searched_for_gets_no_key() {
    let (mut sandbox, found) =
        (Sandbox::new(), Site::start(|_, _| response(200, "", r#"{"data": [{"id": "local"}]}"#)));
    sandbox.set("API_KEY", "k-0123456789");
    sandbox.set("STEPGLASS_LOCAL_SERVERS", &format!("{}/v1", found.url));
    assert_has(&answering(&sandbox, "").stdout, &["1  local"]);
    assert!(found.requests("").iter().all(|request| !request.head.contains("k-0123456789")));
}

#[test]
fn saving_keeps_the_comments_the_mark_and_the_line_ends() {
    let (sandbox, server) = (Sandbox::new(), ollama([say("OK")]));
    let config = |model: &str| {
        format!(
            "\u{feff}# mine\r\nprovider = \"ollama\"\r\nbase_url = \"{}\"\r\nmodel = \"{model}\" # why\r\n\r\n[timeouts]\r\n# slow\r\ncommand = 9\r\n",
            server.url
        )
    };
    sandbox.configure(config("old"));
    assert_has(&answering(&sandbox, "1\n").stdout, &["tiny:1b answered in", "Saved in"]);
    assert_eq!((sandbox.config(), server.count()), (config("tiny:1b"), 1));
}

#[test]
fn a_model_that_fails_its_test_is_not_saved() {
    let (sandbox, server) =
        (Sandbox::new(), ollama([status(404, json!({"error": "model 'scripted' not found"}))]));
    sandbox.configure("# mine\n");
    let run: Run = sandbox.command(&["setup"]).args(server.flags()).output().unwrap().into();
    assert_eq!((run.status, &*sandbox.config()), (Some(1), "# mine\n"));
    assert_has(&run.stderr, &["not found"]);
}

#[test]
fn a_model_that_reasons_before_it_answers_passes_its_test() {
    let server = Site::start(|line, request| match request.body["max_tokens"].as_u64() {
        _ if !line.ends_with("/chat/completions") => response(404, "", ""),
        Some(..500) => response(400, "", r#"{"error": {"message": "max_tokens was reached"}}"#),
        // It thinks on and on, and the stream never comes to a proper end.
        _ => {
            let thought = json!({"choices": [{"delta": {"reasoning_content": "hm"}}]});
            let events =
                format!("data: {thought}\n\n").repeat(99) + "data: {\"error\": \"late\"}\n\n";
            response(200, "Content-Type: text/event-stream\r\n", events)
        }
    });
    let address = format!("{}/v1", server.url);
    let run = Sandbox::new().stepglass(&["setup", "--model", "m", "--base-url", &address]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
}

#[test]
fn the_key_of_the_old_server_does_not_go_to_the_new_one() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []).endless());
    sandbox.configure(format!(
        "base_url = '{}/v1'\nmodel = 'old'\napi_key_command = 'echo k-0123456789'\n",
        deaf_address().1
    ));
    assert!(sandbox.command(&["setup"]).args(server.flags()).output().unwrap().status.success());
    assert_eq!(sandbox.stepglass(&["run", "hi"]).status, Some(0));
    assert_has(&sandbox.config(), &["#api_key_command = 'echo"]);
    assert!([1, 2].iter().all(|&number| !server.request(number).head.contains("k-0123456789")));
}

#[test]
fn the_tour_goes_through_review_inspector_the_hunt_for_a_cause_and_undo_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let mut pty = Pty::with(&sandbox, &["tour".into()], (160, 45));
    pty.expect("the replies are recorded");
    pty.go("\r", "Press y to accept");
    pty.go("y", "Press y all the same");
    pty.go("y", "Then press F4");
    pty.go(F4, "Request");
    pty.go("\x1b", "Type /bisect");
    pty.send("/bisect sh check.sh");
    pty.expect("passed before step 4");
    pty.go("b", "Counters usually start");
    pty.go("\x1b", "back to the prompt");
    pty.go("\x1b", "Type /profile 4");
    pty.send("/profile 4");
    pty.expect("2.1 read_file cart.py");
    pty.go("\x1b", "Type /resample 4");
    pty.send("/resample 4");
    pty.expect("5 times");
    pty.go("\r", "2 of 5  edit_file cart.py");
    pty.go("\x1b", "Now type /undo");
    pty.send("/undo");
    pty.expect("Press y to put the file back");
    pty.go("y", "That is all");
    pty.press("\x03");
    assert_eq!((pty.finish(), sandbox.tree(), sandbox.data().exists()), (0, before, false));
}

#[test]
fn completions_and_the_man_page_know_every_command() {
    let sandbox = Sandbox::new();
    for arguments in [
        &["completions", "bash"][..],
        &["completions", "zsh"],
        &["completions", "fish"],
        &["man"],
        &["--help"],
    ] {
        assert_has(&sandbox.stepglass(arguments).stdout, &["doctor", "rewind", "approve"]);
    }
    sandbox.write("words", sandbox.stepglass(&["completions", "bash"]).stdout);
    sandbox.sh("source words; COMP_WORDS=(stepglass doc); COMP_CWORD=1; _stepglass stepglass doc stepglass; [ $COMPREPLY = doctor ]");
}

#[test]
fn a_server_that_was_found_never_gets_the_key_of_a_hosted_one() {
    let models = json!({"/v1/models": {"data": [{"id": "local"}]}});
    let (mut sandbox, server) =
        (Sandbox::new(), Server::knowing(Wire::OpenAi, models, []).endless());
    sandbox.set("OPENAI_API_KEY", "sk-0123456789");
    sandbox.set("STEPGLASS_LOCAL_SERVERS", &format!("{}/v1", server.url.trim_end_matches("/v1")));
    sandbox.configure("api_key_command = 'echo sk-0123456789'\n");
    assert_eq!(answering(&sandbox, "1\n").status, Some(0));
    assert_eq!(sandbox.stepglass(&["run", "hi"]).status, Some(0));
    assert!([1, 2].iter().all(|&number| !server.request(number).head.contains("sk-0123456789")));
}

#[test]
fn the_address_that_was_tested_is_saved_and_another_spelling_keeps_the_key() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []).endless());
    let address = format!("{}/v1", server.url.trim_end_matches("/v1"));
    sandbox.configure(format!("base_url = '{address}'\napi_key_command = 'echo k-0123456789'\n"));
    sandbox.stepglass(&["setup", "--model", "m", "--base-url", &format!("{address}/")]);
    assert_has(&server.request(1).head, &["k-0123456789"]);
    assert_has(&sandbox.config(), &["\napi_key_command"]);
    sandbox.configure("");
    sandbox.set("BASE_URL", &address);
    sandbox.set("MODEL_NAME", "m");
    sandbox.stepglass(&["setup", "--model", "m"]);
    assert_has(&sandbox.config(), &[&address]);
}

#[test]
fn a_task_that_is_typed_before_there_is_a_model_is_kept() {
    let server = Site::start(|_, _| response(200, "", r#"{"models": []}"#));
    let mut sandbox = Sandbox::new();
    sandbox.set("STEPGLASS_LOCAL_SERVERS", &server.url);
    let mut pty = Pty::of(env!("CARGO_BIN_EXE_stepglass"), &sandbox, &[], (80, 24));
    pty.expect("Pull a model");
    pty.go("fix the cart\r", "Not sent yet");
    pty.go("\r", "Which model");
    pty.go("\x1b", "Import a model");
    pty.go("\x1b", "> fix the cart");
}

#[test]
fn a_script_that_answers_nonsense_is_not_asked_again() {
    for (input, cause) in [("y\n".repeat(9), "not on the list"), ("y".repeat(9000), "over 8 KiB")] {
        let run = answering(&Sandbox::new(), &input);
        assert_has(&run.stderr, &[cause, "setup --model NAME"]);
        assert_eq!(run.status, Some(2));
    }
}

#[test]
fn a_dry_run_saves_nothing_and_says_so_in_the_users_language() {
    let (sandbox, server) = (Sandbox::new(), ollama([say("OK")]));
    sandbox.configure("# mine\n");
    let mut setup = sandbox.command(&["setup", "--dry-run", "--lang", "zh"]);
    let run: Run = setup.args(server.flags()).output().unwrap().into();
    assert_has(&run.stdout, &["试运行不会保存任何内容"]);
    assert_eq!((run.status, &*sandbox.config()), (Some(0), "# mine\n"));
}

#[test]
fn no_blank_stands_between_two_chinese_sentences() {
    let run = Sandbox::new().stepglass(&["setup", "--lang", "zh"]);
    assert_has(&run.stdout, &["本机没有模型服务器响应。"]);
    assert!(!run.stdout.contains("。 "), "{}", run.stdout);
}
