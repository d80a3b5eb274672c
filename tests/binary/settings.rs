//! Flags, environment and the config file.

use crate::support::*;

const EXAMPLE: &str = include_str!("../../config.example.toml");

#[test]
fn the_example_config_loads_as_it_is_and_with_every_setting_switched_on() {
    let is_setting =
        |line: &&str| line.starts_with('#') && !line.starts_with("# ") && line.contains(['=', '[']);
    assert!(EXAMPLE.lines().filter(is_setting).count() > 5);
    let switched_on: Vec<_> =
        EXAMPLE.lines().map(|line| &line[usize::from(is_setting(&line))..]).collect();
    let as_windows_saves_it = format!("\u{feff}{}", switched_on.join("\r\n"));
    for config in [EXAMPLE, &as_windows_saves_it] {
        let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, [say("Hello.")]));
        sandbox.configure(config);
        sandbox.set("OLLAMA_HOST", server.url.trim_start_matches("http://"));
        assert_eq!(sandbox.stepglass(&["run", "Who is it?"]).stdout, "Hello.\n");
        assert_eq!(server.request(1).body["model"], "qwen3:8b");
    }
}

#[test]
fn flags_work_before_and_after_the_subcommand_and_beat_the_file() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::Ollama, [edit()]));
    sandbox.configure(format!(
        "base_url = '{}'\nmodel = 'filed'\napprove = 'all'\ncontext = 5000",
        server.url
    ));
    sandbox.stepglass(&["--model", "flagged", "run", "hi", "--approve", "none"]);
    let body = server.request(1).body;
    assert_eq!((&body["model"], &body["options"]["num_ctx"]), (&json!("flagged"), &json!(5000)));
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn three_variables_set_up_a_compatible_server_past_any_proxy() {
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("Hello.")]));
    let proxy = Server::start(Wire::OpenAi, []);
    sandbox.set("HTTP_PROXY", &proxy.url);
    sandbox.set("BASE_URL", &format!("{}/v1/", server.url));
    sandbox.set("MODEL_NAME", "deep");
    sandbox.set("API_KEY", "k-1");
    assert_eq!(sandbox.stepglass(&["run", "hi"]).stdout, "Hello.\n");
    assert_eq!(server.request(1).body["model"], "deep");
    assert_has(&server.request(1).head, &["bearer k-1"]);
}

#[test]
fn a_bad_config_exits_2_with_the_file_the_line_and_the_cause() {
    let nested = |open: &str, close: &str| open.repeat(200_000) + &close.repeat(200_000);
    let deep_glob = format!("[[after_write]]\nglob = '{}'", nested("{a,", "}"));
    let deep_list = format!("model = {}", nested("[", "]"));
    for (config, cause) in [
        (&b"model = 'm'\nmodle = 'sk-secret'"[..], "line 2: unknown field `modle`"),
        (b"provider = 'olama'", "line 1: unknown variant `olama`"),
        (b"\n\nmax_steps = 0", "line 3"),
        (b"model = qwen", "line 1"),
        (b"[prices.m]\ninput = 1\noutput = 1\ncached = -1", "line 4: a price is"),
        (deep_glob.as_bytes(), "line 2: a glob has up to"),
        (deep_list.as_bytes(), "line 1"),
        (b"\xff\xfem\0", "not UTF-8"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.configure(config);
        for arguments in [&["run", "hi"][..], &[]] {
            let run = sandbox.stepglass(arguments);
            assert_eq!((run.status, run.stderr.lines().count()), (Some(2), 1));
            assert_has(&run.stderr, &["config.toml", cause]);
            assert!(!run.stderr.contains("sk-secret"));
        }
    }
}

#[test]
fn bad_usage_exits_2_and_says_what_to_do() {
    for (arguments, advice) in [
        (&["run", "hi"][..], "--model"),
        (&["run", " "], "task is empty"),
        (&["run", "hi", "--provider", "pigeon"], "ollama"),
        (&["run", "hi", "--context", "0"], "1 or more"),
        (&["run", "hi", "--base-url", "ftp://x"], "http://"),
        (&["run", "hi", "--step-mode"], "full screen"),
        (&["run", "hi", "--continue"], "no session yet"),
        (&["trace", "../../etc/passwd"], "stepglass sessions"),
        (&[], "needs a terminal"),
    ] {
        let run = Sandbox::new().stepglass(arguments);
        assert_eq!((run.status, &*run.stdout), (Some(2), ""));
        assert_has(&run.stderr, &[advice]);
    }
}

#[test]
fn an_unknown_key_is_given_the_nearest_valid_one() {
    for (config, nearest) in [
        ("max_step = 3", "`max_steps`"),
        ("[timeouts]\ncomand = 3", "`command`"),
        ("[profiles.a]\nmodle = 'm'", "`model`"),
        ("[keys]\nacept = 'y'", "`accept`"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.configure(config);
        assert_has(
            &sandbox.stepglass(&["run", "hi"]).stderr,
            &[&format!("nearest valid one is {nearest}")],
        );
    }
}

#[test]
fn each_profile_has_its_own_server_and_key() {
    let (mut sandbox, [usual, work]) =
        (Sandbox::new(), [(); 2].map(|()| Server::start(Wire::OpenAi, [])));
    sandbox.configure(format!(
        "base_url = '{}/v1/chat/completions'\nmodel = 'usual'\napi_key_env = 'MINE'\n[profiles.work]\nbase_url = '{}/v1'\nmodel = 'big'\napi_key_command = 'echo k-work; echo login: me'",
        usual.url, work.url
    ));
    sandbox.set("MINE", "k-mine");
    sandbox.stepglass(&["run", "hi"]);
    sandbox.stepglass(&["run", "hi", "--profile", "work"]);
    assert_has(&usual.request(1).head, &["bearer k-mine\r"]);
    assert_has(&work.request(1).head, &["bearer k-work\r"]);
    sandbox.set("STEPGLASS_PROFILE", "wrok");
    let run = sandbox.stepglass(&["run", "hi"]);
    assert_eq!((run.status, &work.request(1).body["model"]), (Some(2), &json!("big")));
    assert_has(&run.stderr, &["wrok", "work"]);
}

#[test]
fn a_profile_and_the_rest_of_the_file_keep_their_keys_apart() {
    let script = [shell("echo $TOP $WORK"), say("Done.")];
    let (mut sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script));
    let third_party = Site::start(|_, _| response(400, "", ""));
    sandbox.configure(format!(
        "provider = 'openai'\nbase_url = '{}'\nmodel = 'm'\napi_key_env = 'TOP'\n\
         [profiles.work]\nprovider = 'openai'\napi_key_env = 'WORK'\n",
        third_party.url
    ));
    sandbox.set("TOP", "top-0123456789");
    sandbox.set("WORK", "work-0123456789");
    sandbox.set("OPENAI_BASE_URL", &server.url);
    sandbox.stepglass(&["run", "--profile", "work", "--approve", "all", "hi"]);
    assert_has(&server.request(1).head, &["work-0123456789"]);
    assert!(!server.request(2).body.to_string().contains("0123456789"));
}

#[test]
fn a_file_of_settings_that_is_a_pipe_or_too_large_is_refused() {
    for (making, arguments, limit) in [
        ("mkfifo .stepglass.toml", &["run", "hi"][..], "1.0 MiB"),
        ("head -c 1048577 /dev/zero > .stepglass.toml", &["run", "hi"], "1.0 MiB"),
        ("mkfifo p.md", &["run", "hi", "--system-prompt", "p.md"], "4.0 MiB"),
        ("mkfifo s.toml", &["eval", "s.toml"], "16.0 MiB"),
        ("head -c 131073 /dev/zero > .stepglass/commands/c.md", &["run", "/c"], "128 KiB"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(&format!("mkdir -p .stepglass/commands; {making}"));
        let run = sandbox.stepglass(arguments);
        assert_has(&run.stderr, &[&format!("not a regular file of up to {limit}")]);
        assert_eq!(run.status, Some(2));
    }
}

#[test]
fn a_profile_that_sets_the_reviewers_timeout_keeps_the_reviewer() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [edit()]));
    sandbox.configure("review.command = 'true'\nprofiles.slow.review.timeout = 9999");
    sandbox.run(&server, &["--profile", "slow"]);
    assert_eq!(sandbox.read(USER_PY), after());
}
