//! `--provider local` with real models from the hub, on conda-forge's llama.cpp. Opt in with
//! `.ci/servers cargo test -- --ignored`.

use std::process::Command;

use rustix::process::Signal;

use crate::support::*;

const SETTINGS: &str = "{\n  \"host\": \"localhost\",\n  \"port\": 8080\n}\n";

/// An empty home that reaches the hub and conda-forge as this process does. The engine's official
/// releases are a loopback server that has none.
fn newcomer() -> (Sandbox, Site) {
    assert!(std::env::var("STEPGLASS_TEST_MODELS").is_ok(), "run this under .ci/servers");
    let (mut sandbox, mirror) = (Sandbox::new(), Site::start(|_, _| response(404, "", "")));
    sandbox.set("HF_ENDPOINT", "");
    let is_of_network = |name: &str| {
        ["HF_ENDPOINT", "SSL_", "_CA_", "_PROXY", "CONDARC"]
            .iter()
            .any(|it| name.to_uppercase().contains(it))
    };
    for (name, value) in std::env::vars().filter(|(name, _)| is_of_network(name)) {
        sandbox.set(&name, &value);
    }
    sandbox.set("STEPGLASS_ENGINE_MIRROR", &mirror.url);
    sandbox.set("STEPGLASS_ENGINE_SHA256", &"0".repeat(64));
    sandbox.write("settings.json", SETTINGS);
    (sandbox, mirror)
}

/// The command lines of the processes that have a path in the sandbox's home.
fn processes(sandbox: &Sandbox) -> Vec<String> {
    let all = Command::new("ps").args(["-Aww", "-o", "args="]).output().unwrap().stdout;
    let all = String::from_utf8_lossy(&all);
    all.lines()
        .filter(|line| line.contains(sandbox.home.to_str().unwrap()))
        .map(String::from)
        .collect()
}

#[test]
#[ignore = "needs the hub and conda-forge"]
fn from_an_empty_home_the_smallest_model_answers_and_a_larger_one_makes_the_edit() {
    let (sandbox, _mirror) = newcomer();
    let set_up = |model| {
        let run = sandbox.stepglass(&["setup", "local", "--yes", "--model", model]);
        assert_has(&(run.stdout + &run.stderr), &[&format!("{model} answered in")]);
    };
    let task = ["run", "Change the port in settings.json to 9090.", "--approve", "edits", "--json"];
    set_up("SmolLM2-135M-Instruct");
    let usage = || {
        sandbox
            .stepglass(
                &[&task[..], &["--max-steps", "1", "--dry-run", "--protocol", "schema"]].concat(),
            )
            .of_type("reply")[0]["usage"]
            .take()
    };
    let (first, second) = (usage(), usage());
    assert!(
        first["cached"].as_u64() < Some(50) && second["cached"].as_u64() > Some(600),
        "{first} {second}"
    );
    assert_has(&sandbox.stepglass(&["doctor"]).stdout, &["✓ engine", "✓ model", "8192 tokens"]);
    assert_eq!(processes(&sandbox), [""; 0]);

    let mut pty = Pty::with(&sandbox, &[], (160, 45));
    pty.press("what is ");
    assert!(eventually(|| processes(&sandbox).iter().any(|line| line.contains("engine.sock"))));
    pty.signal(Signal::KILL);
    assert!(eventually(|| processes(&sandbox).is_empty()), "{:?}", processes(&sandbox));

    set_up("SmolLM2-1.7B-Instruct");
    let run = sandbox.stepglass(&task);
    assert_eq!(sandbox.read("settings.json"), SETTINGS.replace("8080", "9090"), "{}", run.stdout);
    assert_eq!(processes(&sandbox), [""; 0]);
}

#[test]
#[ignore = "needs real servers"]
fn a_folder_of_safetensors_is_converted_once_at_first_need() {
    let (mut sandbox, _mirror) = newcomer();
    let cache = std::env::var("STEPGLASS_TEST_MODELS").unwrap();
    sandbox.set("PATH", &format!("{cache}/llama/bin"));
    sandbox.configure(format!(
        "provider = 'local'\nmodel = '{cache}/smol'\nmax_output = 20\nmax_steps = 1"
    ));
    let made = || {
        let run = sandbox.stepglass(&["run", "What is the capital of France?", "--json"]);
        assert_has(run.of_type("reply")[0]["text"].as_str().unwrap(), &["thought"]);
        let mut models = std::fs::read_dir(sandbox.data().join("local/models")).unwrap();
        models.next().unwrap().unwrap().metadata().unwrap().modified().unwrap()
    };
    assert_eq!(made(), made());
}
