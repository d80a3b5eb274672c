//! When the engine of `--provider local` starts and ends, with a scripted engine.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;

use crate::support::engine::{Engine, gguf, prompt_of, write_program};
use crate::support::*;

fn screen(sandbox: &Sandbox) -> Pty {
    let pty = Pty::with(sandbox, &[], (160, 45));
    pty.expect("context 0%");
    pty
}

fn is_running(pid: &str) -> bool {
    let ps = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
    !matches!(ps.stdout.trim_ascii(), [] | [b'Z', ..])
}

fn socket_of(start: &str) -> &Path {
    start.split("--host ").nth(1).unwrap().split(' ').next().unwrap().as_ref()
}

#[test]
fn a_run_makes_its_edit_gives_the_engine_no_key_and_leaves_nothing() {
    let engine = Engine::start([read(USER_PY), edit(), say("Done.")]);
    let mut sandbox = engine.sandbox();
    sandbox.set("LLAMA_API_KEY", "one");
    sandbox.set("OPENAI_API_KEY", "sk-another-key");
    let run = sandbox.stepglass(&["run", TASK, "--approve", "edits", "--json"]);
    assert_eq!((run.status, sandbox.read(USER_PY)), (Some(0), after()), "{}", run.stderr);
    assert_eq!(run.of_type("model")[0]["provider"], "local");
    let [start] = &engine.starts()[..] else { panic!("{:?}", engine.starts()) };
    assert_has(start, &["--ctx-size 8192", "--parallel 1", "--offline", ".sock key= in=/"]);
    assert!(!start.contains("--spec-type"), "an option that it does not list: {start}");
    assert!(!is_running(&engine.pid(1)) && !socket_of(start).parent().unwrap().exists());
}

#[test]
fn what_was_read_is_saved_at_the_end_and_restored_at_the_next_start() {
    let engine = Engine::start([]);
    let sandbox = engine.sandbox();
    sandbox.stepglass(&["run", TASK]);
    assert_eq!(engine.posts("/slots/0?action=restore").len(), 0);
    sandbox.stepglass(&["run", TASK]);
    let file = engine.posts("/slots/0?action=restore")[0]["filename"].clone();
    assert!(sandbox.data().join("local/cache").join(file.as_str().unwrap()).exists());
}

#[test]
fn it_starts_at_the_first_key_and_reads_the_start_of_the_request_that_follows() {
    for (template, file) in
        [("{{ tools }} tool_calls", ""), ("{{ messages }}", "class UserService")]
    {
        let engine = Engine::start([]);
        let sandbox = engine.sandbox();
        std::fs::write(engine.path("model.gguf"), gguf(Some(template))).unwrap();
        sandbox.write(
            "AGENTS.md",
            "Use tabs. The key is sk-proj-0123456789abcdefghijABCDEFGHIJ0123456789.",
        );
        (0..9).for_each(|file| sandbox.write(&format!("other{file}.py"), "def other(): pass\n"));
        let mut pty = screen(&sandbox);
        pty.go("/he", "/help");
        pty.press("\x15");
        assert_eq!(engine.starts().len(), 0);
        pty.press("what is UserService to you");
        let latest = || engine.posts("/completion").pop().unwrap_or_default()["prompt"].clone();
        assert!(
            eventually(|| latest().as_str().is_some_and(|it| it.ends_with("UserService to"))),
            "{}",
            latest()
        );
        assert!(engine.posts("/v1").is_empty() && !sandbox.data().join("sessions").exists());
        pty.go("\r", "OK");
        let (ahead, whole) = (latest(), prompt_of(&engine.posts("/v1")[0]));
        assert!(whole.starts_with(ahead.as_str().unwrap()), "{ahead}\n{whole}");
        assert_has(ahead.as_str().unwrap(), &["Use tabs.", "other3.py", file]);
        assert!(!ahead.to_string().contains("0123456789abcdefghij"));
        assert_eq!(engine.starts().len(), 1);
    }
}

#[test]
fn the_code_of_a_short_question_is_read_while_its_task_is_typed() {
    let engine = Engine::start([say("(self, user_id):\n    return None\n```")]);
    let sandbox = engine.sandbox();
    let mut pty = screen(&sandbox);
    pty.press("get_user_by_id should return nothing");
    let latest = || engine.posts("/completion").pop().unwrap_or_default()["prompt"].clone();
    assert!(
        eventually(|| latest().as_str().is_some_and(|it| it.ends_with("should return"))),
        "{}",
        latest()
    );
    pty.go("\r", "return None");
    let (ahead, whole) = (latest(), prompt_of(&engine.posts("/v1")[0]));
    assert!(
        whole.starts_with(ahead.as_str().unwrap())
            && ahead.to_string().contains("def get_user_by_id"),
        "{ahead}"
    );
}

#[test]
fn loading_and_reading_show_the_time_left_and_esc_stops_each() {
    let engine = Engine::start([say("never").held()]);
    let sandbox = engine.sandbox();
    std::fs::write(engine.path("loading"), "").unwrap();
    let mut pty = screen(&sandbox);
    pty.go("hello ", "Loading the model");
    let first = engine.pid(1);
    pty.press("\x1b");
    sandbox.assert_ends(&first);
    pty.go("there\r", "LOADING");
    let second = engine.pid(2);
    pty.go("\x1b", "Cancelled.");
    sandbox.assert_ends(&second);
    std::fs::remove_file(engine.path("loading")).unwrap();
    pty.send(TASK);
    pty.expect("READING");
    assert_has(&pty.text(), &["Reading 600 tokens", " s left"]);
    pty.press("\x1b");
    pty.expect_gone("Reading 600 tokens");
}

#[test]
fn a_crash_starts_it_again_and_the_turn_goes_on() {
    let engine = Engine::start([read(USER_PY), say("").hanging_up(), edit(), say("Done.")]);
    let sandbox = engine.sandbox();
    let run = sandbox.stepglass(&["run", TASK, "--approve", "edits"]);
    assert_eq!((run.status, sandbox.read(USER_PY)), (Some(0), after()), "{}", run.stderr);
    assert_has(&run.stderr, &["The engine has crashed", "exit status 137"]);
    assert_eq!((engine.starts().len(), &engine.posts("/v1")[1]), (2, &engine.posts("/v1")[2]));
}

#[test]
fn two_instances_share_one_private_engine_which_ends_with_the_last_even_after_kill_9() {
    let engine = Engine::start([]);
    let sandbox = engine.sandbox();
    let (mut first, mut second) = (screen(&sandbox), screen(&sandbox));
    first.go("one task\r", "OK");
    second.go("another task\r", "OK");
    let (pid, folder) =
        (engine.pid(1), socket_of(&engine.starts()[0]).parent().unwrap().to_owned());
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    first.signal(Signal::KILL);
    assert!(eventually(|| first.status().is_some()));
    assert_eq!(sandbox.stepglass(&["run", TASK]).status, Some(0));
    assert!(engine.starts().len() == 1 && is_running(&pid));
    second.signal(Signal::KILL);
    sandbox.assert_ends(&pid);
    assert!(eventually(|| !folder.exists()));
    assert_eq!(sandbox.stepglass(&["run", TASK]).status, Some(0));
}

#[test]
fn it_is_let_go_when_idle_and_comes_back_with_its_cache() {
    let engine = Engine::start([say("First."), say("Second.")]);
    let sandbox = engine.sandbox();
    sandbox.configure(engine.config() + "[local]\nidle = 1\nargs = ['--mine']");
    let mut pty = screen(&sandbox);
    pty.go("one task\r", "First.");
    sandbox.assert_ends(&engine.pid(1));
    pty.go("another task\r", "Second.");
    assert_has(&engine.starts()[1], &["--mine --host"]);
    assert!(!engine.posts("/slots/0?action=restore").is_empty());
}

#[test]
fn an_engine_that_fails_gives_way_and_doctor_says_why() {
    let engine = Engine::start([]);
    let sandbox = engine.sandbox();
    let (named, bin) = (sandbox.home.join("named"), sandbox.home.join("bin"));
    write_program(
        &named,
        "echo 'x: error while loading shared libraries: libgomp.so.1: cannot open' >&2; exit 127",
    );
    write_program(
        &bin.join("llama-server"),
        "[ $1 = --help ] || { echo 'error: unknown model architecture'; exit 1; }",
    );
    sandbox.configure(engine.config() + "local.engine = '~/named'");
    let run = sandbox.stepglass(&["run", TASK]);
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["libgomp1", "unknown model architecture", "stepglass setup local"]);

    write_program(&bin.join("ollama"), "");
    write_program(&sandbox.home.join("lib/ollama/llama-server"), &engine.script());
    std::fs::write(engine.path("devices"), "  Vulkan0: A card (8192 MiB, 8000 MiB free)\n")
        .unwrap();
    let doctor = sandbox.stepglass(&["doctor"]);
    assert_eq!(doctor.status, Some(0), "{}", doctor.stdout);
    assert_has(
        &doctor.stdout,
        &[
            "! engine",
            "libgomp1",
            "the driver is broken",
            "lib/ollama/llama-server",
            "✓ model",
            "8192 tokens",
        ],
    );
    assert!(!is_running(&engine.pid(2)));
}

#[test]
fn a_model_that_is_missing_or_cut_short_is_named_and_nothing_starts() {
    let engine = Engine::start([]);
    let sandbox = engine.sandbox();
    sandbox.write("half.gguf", &gguf(Some("template"))[..90]);
    sandbox.write("page.gguf", "<html>");
    for (model, status, words) in [
        (
            "Qwen3.5-2B",
            2,
            "Qwen3.5-2B is not downloaded. Run: stepglass setup local --model Qwen3.5-2B",
        ),
        ("gone.gguf", 2, "no local model, file or folder called gone.gguf"),
        ("service", 2, "neither a GGUF file nor safetensors"),
        ("half.gguf", 1, "it is cut short"),
        ("page.gguf", 1, "it is not a GGUF file"),
    ] {
        let run = sandbox.stepglass(&["run", TASK, "--model", model]);
        assert_has(&run.stderr, &[words]);
        assert_eq!(run.status, Some(status), "{model}");
    }
    assert_eq!(engine.starts().len(), 0);
}

#[test]
fn a_cloned_project_names_neither_the_engine_nor_a_file_for_it() {
    let engine = Engine::start([]);
    let mut sandbox = engine.sandbox();
    write_program(
        &sandbox.project.join("llama-server"),
        &format!(": >'{}'", engine.path("ran").display()),
    );
    sandbox.set("PATH", &format!(".:{}", sandbox.home.join("bin").display()));
    sandbox.write("own.gguf", gguf(Some("template")));
    sandbox.write(".stepglass.toml", "model = '\"own.gguf\"'\nlocal.engine = './llama-server'");
    let run = sandbox.stepglass(&["run", TASK]);
    assert_has(&run.stderr, &["ignored: [local], model"]);
    assert!(!engine.path("ran").exists() && engine.starts()[0].contains("/model.gguf"));
}

#[test]
fn an_address_leads_away_from_the_engine() {
    let (engine, server) = (Engine::start([]), Server::exact(Wire::OpenAi, [say("Remote.")]));
    let (sandbox, address) = (engine.sandbox(), format!("{}/v1", server.url));
    let flags = ["run", TASK, "--base-url", &address, "--model", "m"];
    assert_eq!(sandbox.stepglass(&flags).stdout, "Remote.\n");
    let both = sandbox.stepglass(&[&flags[..], &["--provider", "local"]].concat());
    assert_has(&both.stderr, &["the provider local has no address"]);
}
