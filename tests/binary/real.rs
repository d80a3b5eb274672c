//! Real servers with SmolLM2-135M-Instruct. A model that small shows that the clients work, and
//! nothing about tasks. Opt in with `.ci/servers cargo test -- --ignored`.

use crate::support::*;

const OLLAMA: &str = "STEPGLASS_TEST_OLLAMA";
const LLAMA: &str = "STEPGLASS_TEST_LLAMA";
const CLIENTS: [(&str, &str); 6] = [
    ("openai-responses", OLLAMA),
    ("ollama", OLLAMA),
    ("openai", OLLAMA),
    ("anthropic", OLLAMA),
    ("openai", LLAMA),
    ("anthropic", LLAMA),
];

fn address(server: &str) -> String {
    std::env::var(server)
        .unwrap_or_else(|_| panic!("{server} is not set: run this under .ci/servers"))
}

fn flags(provider: &str, server: &str, model: &str) -> Vec<String> {
    ["--provider", provider, "--base-url", &address(server), "--model", model]
        .map(String::from)
        .into()
}

fn run(sandbox: &Sandbox, task: &str, flags: &[String]) -> Run {
    sandbox.command(&["run", task, "--json"]).args(flags).output().unwrap().into()
}

#[test]
#[ignore = "needs real servers"]
fn each_client_streams_a_reply() {
    for (provider, server) in CLIENTS {
        let sandbox = Sandbox::new();
        sandbox.configure("max_output = 40\nmax_steps = 1");
        let run = run(&sandbox, "What is the capital of France?", &flags(provider, server, "smol"));
        let reply = &run.of_type("reply")[0];
        let context = format!("{provider} on {server}: {reply} {}", run.stderr);
        assert!(reply["finish"] == "complete" || reply["finish"] == "length", "{context}");
        assert!(reply["text"].as_str().unwrap().len() > 3, "{context}");
        assert!(
            reply["usage"]["input"].as_u64() > Some(20)
                && reply["usage"]["output"].as_u64() > Some(1),
            "{context}"
        );
    }
}

#[test]
#[ignore = "needs real servers"]
fn each_client_is_cancelled_in_mid_stream_and_goes_on() {
    for (provider, server) in CLIENTS {
        let sandbox = Sandbox::new();
        sandbox.configure("max_output = 400\nmax_steps = 1");
        let mut pty = Pty::with(&sandbox, &flags(provider, server, "smol"), (160, 45));
        pty.send("Write a very long story about a lighthouse keeper.");
        pty.expect("THINKING");
        pty.press("\x1b");
        pty.expect("Cancelled.");
        pty.send("Now say hello.");
        pty.expect("THINKING");
        pty.press("\x04");
        assert_eq!(pty.finish(), 0);
    }
}

#[test]
#[ignore = "needs real servers"]
fn a_missing_model_is_named() {
    let run = run(&Sandbox::new(), "hi", &flags("ollama", OLLAMA, "absent"));
    assert_eq!(run.status, Some(1));
    assert_has(&run.stderr, &["ollama pull absent"]);
}

/// The model is too small to choose its tool reliably, so it gets several tasks to try.
#[test]
#[ignore = "needs real servers"]
fn a_schema_step_ends_in_an_approved_write() {
    let tasks = [
        "Create hello.py, which prints hello.",
        "Write a new file hello.py.",
        "Create hello.py with a function that adds two numbers.",
    ];
    for (provider, server) in [("ollama", OLLAMA), ("openai", LLAMA)] {
        let gets_to_a_write = |task: &&str| {
            let sandbox = Sandbox::new();
            sandbox.configure("max_output = 150\nmax_steps = 3");
            let mut pty = Pty::with(&sandbox, &flags(provider, server, "smol"), (160, 45));
            pty.send(task);
            pty.expect("Context");
            let shows = |pty: &Pty, sign: &str| pty.text().contains(sign);
            assert!(
                eventually(|| shows(&pty, "y accept") || shows(&pty, "IDLE")),
                "{}",
                pty.text()
            );
            if !shows(&pty, "y accept") || !shows(&pty, "write_file hello.py") {
                return false;
            }
            assert!(shows(&pty, "· schema") && !sandbox.has("hello.py"));
            pty.press("y");
            pty.expect("✓ hello.py");
            assert!(!sandbox.read("hello.py").is_empty());
            true
        };
        assert!(tasks.iter().any(gets_to_a_write), "{provider} on {server} wrote nothing");
    }
}

#[test]
#[ignore = "needs real servers"]
fn a_file_a_folder_and_a_repository_are_imported_and_answer() {
    let folder = address("STEPGLASS_TEST_MODELS");
    let weights = format!("{folder}/smol");
    let hub = Site::start(move |line, _| match line.strip_prefix("get /own/er/resolve/main/") {
        Some(file) => response(200, "", std::fs::read(format!("{weights}/{file}")).unwrap()),
        None => {
            let files = std::fs::read_dir(&weights)
                .unwrap()
                .map(|entry| json!({"path": entry.unwrap().file_name().to_str()}));
            response(200, "", Value::from_iter(files).to_string())
        }
    });
    for source in [format!("{folder}/smol.gguf"), format!("{folder}/smol"), "own/er".into()] {
        let mut sandbox = Sandbox::new();
        sandbox.set("OLLAMA_HOST", &address(OLLAMA));
        sandbox.set("HF_ENDPOINT", &hub.url);
        let run = sandbox.stepglass(&["setup", "import", &source, "--name", "imported"]);
        assert_has(&(run.stdout + &run.stderr), &["imported answered in"]);
        assert_has(&sandbox.stepglass(&["doctor"]).stdout, &["✓ model", "8192 tokens"]);
        // With another tokenizer, the model garbles code.
        let show = [
            "-s",
            "--noproxy",
            "*",
            "-d",
            r#"{"model": "imported"}"#,
            &format!("{}/api/show", address(OLLAMA)),
        ];
        let shown = std::process::Command::new("curl").args(show).output().unwrap().stdout;
        assert_has(&String::from_utf8_lossy(&shown), &[r#""tokenizer.ggml.pre":"smollm""#]);
        assert_has(&sandbox.stepglass(&["setup"]).stdout, &["imported", "Q8_0 · context 8K"]);
    }
}

#[test]
#[ignore = "needs real servers"]
fn both_servers_have_the_model_go_on_from_the_first_words_of_a_short_question() {
    for (variable, provider, suffix) in
        [("STEPGLASS_TEST_OLLAMA", "ollama", ""), ("STEPGLASS_TEST_LLAMA", "openai", "/v1")]
    {
        let (sandbox, url) = (Sandbox::new(), std::env::var(variable).unwrap() + suffix);
        let model = if suffix.is_empty() { "smol" } else { "smol-135m" };
        let task = "get_user_by_id should return None.";
        let run = sandbox.stepglass(&[
            "run",
            task,
            "--provider",
            provider,
            "--base-url",
            &url,
            "--model",
            model,
            "--max-steps",
            "1",
            "--json",
        ]);
        let text = run.of_type("reply")[0]["text"].take();
        let text = text.as_str().unwrap().trim_start_matches("```python\ndef get_user_by_id");
        assert!(
            text.starts_with('(') && (!suffix.is_empty() || !run.stdout.contains(r#""text":"```"#)),
            "{}",
            run.stdout
        );
    }
}
