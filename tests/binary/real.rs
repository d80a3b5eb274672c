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
        pty.press("\x03");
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

#[test]
#[ignore = "needs real servers"]
fn a_schema_step_ends_in_an_approved_write() {
    for (provider, server) in [("ollama", OLLAMA), ("openai", LLAMA)] {
        let sandbox = Sandbox::new();
        sandbox.write("NEWS.txt", "- first release\n");
        sandbox.configure("max_output = 200");
        let mut pty = Pty::with(&sandbox, &flags(provider, server, "smol"), (160, 45));
        pty.send("Note the new logo in NEWS.txt.");
        pty.expect("y accept");
        assert_has(&pty.text(), &["smol", "· schema", "write_file NEWS.txt"]);
        assert_eq!(sandbox.read("NEWS.txt"), "- first release\n");
        pty.press("y");
        pty.expect("✓ NEWS.txt");
        assert_ne!(sandbox.read("NEWS.txt"), "- first release\n");
    }
}
