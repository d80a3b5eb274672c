//! The log as a record: each request, each decision, no key; and the exports made from it.

use std::fs;

use crate::support::*;

fn request(sandbox: &Sandbox, id: &str, step: usize) -> Vec<u8> {
    sandbox
        .command(&["trace", id, "--request", "--step", &step.to_string()])
        .output()
        .unwrap()
        .stdout
}

fn export(sandbox: &Sandbox, id: &str, format: &str) -> String {
    let run = sandbox.stepglass(&["trace", id, "--format", format]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    run.stdout
}

#[test]
fn each_stored_request_is_the_bytes_that_the_server_got() {
    for wire in Wire::ALL {
        for protocol in ["native", "text", "schema"] {
            let sandbox = Sandbox::new();
            let first = Server::start(wire, scenario());
            let id = sandbox.run(&first, &["--json", "--approve", "edits"]).session();
            let second = Server::start(wire, [say("Final Answer: \"é\" \u{1b}[0m 🎉"), say("{}")]);
            sandbox.run(&second, &["--continue", "--protocol", protocol, "--max-steps", "2"]);
            let sent = [&first, &second]
                .map(|server| {
                    Vec::from_iter((1..=server.count()).map(|number| server.request(number).bytes))
                })
                .concat();
            assert!(sent.len() > 4);
            for (step, bytes) in (1..).zip(sent) {
                assert!(request(&sandbox, &id, step) == bytes, "step {step}, {wire:?}, {protocol}");
            }
        }
    }
}

#[test]
fn a_step_that_was_sent_again_gives_the_request_that_was_answered() {
    let refusal =
        status(400, json!({"error": "registry.ollama.ai/library/x does not support tools"}));
    let (sandbox, server) =
        (Sandbox::new(), Server::start(Wire::Ollama, [refusal, say("Final Answer: hi")]));
    let id = sandbox.run(&server, &["--json", "--max-steps", "1"]).session();
    assert!(server.request(1).bytes != server.request(2).bytes);
    assert!(request(&sandbox, &id, 1) == server.request(2).bytes);
}

#[test]
fn the_log_grows_with_the_steps_though_the_requests_grow_with_their_square() {
    let size = |steps: usize| {
        let sandbox = Sandbox::new();
        (0..steps).for_each(|index| {
            sandbox.write(&format!("d/{index:03}.txt"), format!("line of {index:03}\n").repeat(40))
        });
        let server = Server::start(
            Wire::Anthropic,
            Vec::from_iter((0..steps).map(|index| read(&format!("d/{index:03}.txt")))),
        );
        let id = sandbox.run(&server, &["--json", "--max-steps", "200"]).session();
        assert!(request(&sandbox, &id, steps + 1) == server.request(steps + 1).bytes);
        sandbox.log(&id).metadata().unwrap().len()
    };
    let (short, long) = (size(15), size(60));
    assert!(long < short * 4, "{short} bytes, then {long}");
}

#[test]
fn a_key_is_in_no_request_log_or_export() {
    const KEY: &str = "sk-test-0123456789abcdef";
    let mut sandbox = Sandbox::new();
    sandbox.set("ANTHROPIC_API_KEY", KEY);
    sandbox.write("conf.py", format!("key = '{KEY}'\nport = 1\n"));
    let script = [
        read("conf.py"),
        shell("cat conf.py; seq 20000; cat conf.py"),
        call("edit_file", json!({"path": "conf.py", "old": "port = 1", "new": "port = 2"})),
        write("conf.py", "key = '[hidden key]'\nport = 3\n"),
    ];
    let server = Server::start(Wire::OpenAi, script);
    let mut command =
        sandbox.command(&["run", &format!("my key is {KEY}"), "--json", "--approve", "all"]);
    let run = Run::from(command.args(server.flags()).output().unwrap());
    assert_eq!(sandbox.read("conf.py"), format!("key = '{KEY}'\nport = 2\n"));
    assert_has(&server.last_result(2), &["key = '[hidden key]'"]);

    // By the time of the export the key is no longer set.
    sandbox.variables.pop();
    let exports = ["text", "markdown", "jsonl", "html"]
        .map(|format| export(&sandbox, &run.session(), format));
    let patch = sandbox.stepglass(&["trace", &run.session(), "--format", "patch"]);
    let others = [
        fs::read_to_string(sandbox.log(&run.session())).unwrap(),
        server.request(5).body.to_string(),
        run.stdout,
        patch.stdout,
    ];
    for text in exports.iter().chain(&others) {
        assert!(!text.contains(KEY), "{text}");
    }
}

#[test]
fn the_record_says_who_approved_what_with_the_hashes() {
    let sandbox = Sandbox::new();
    sandbox
        .configure("[commands]\nallow = [\"expr\"]\n[prices.scripted]\ninput = 10\noutput = 100\n");
    let server = Server::start(Wire::OpenAi, [edit(), shell("expr 1"), shell("rm -r service")]);
    let id = sandbox.run(&server, &["--json", "--approve", "edits"]).session();
    let [before, after] = [BEFORE, &after()].map(|text| blake3::hash(text.as_bytes()).to_string());
    assert_has(
        &export(&sandbox, &id, "markdown"),
        &[&before, &after, "approve edits", "allow", "$0.00920"],
    );
    let lines = export(&sandbox, &id, "jsonl");
    let decisions = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|event| event["type"] == "decision");
    let decisions = Vec::from_iter(decisions);
    assert!(
        decisions.len() == 3
            && decisions
                .iter()
                .all(|decision| decision["at"].is_u64() && decision["by"].is_string())
    );
}

#[test]
fn text_stays_text_in_html_and_markdown() {
    let nasty =
        "</pre><script>alert(1)</script><img src=x onerror=a> &amp; \u{1b}]0;x\u{7}\n````\n# up";
    let sandbox = Sandbox::new();
    let id = sandbox.record([
        write("<img src=y>.txt", nasty).thinking(nasty),
        call("<img>", json!({})),
        say(nasty),
    ]);
    let html = export(&sandbox, &id, "html");
    assert_has(&html, &["&lt;script&gt;alert(1)", "&amp;amp;"]);
    assert!(!["<script", "<img", "<link", "\u{1b}"].iter().any(|tag| html.contains(tag)));
    let markdown = export(&sandbox, &id, "markdown");
    let is_markup = |event| matches!(event, pulldown_cmark::Event::Html(it) | pulldown_cmark::Event::InlineHtml(it) if it.contains("<img") || it.contains("<script"));
    assert!(!pulldown_cmark::Parser::new(&markdown).any(is_markup) && !markdown.contains('\u{1b}'));
}

#[test]
#[ignore = "needs git"]
fn git_apply_takes_the_patch_and_gives_the_same_files() {
    let start = || {
        let sandbox = Sandbox::new();
        sandbox.write("dos.txt", "one\r\ntwo\r\n");
        sandbox.write("latin.txt", b"caf\xe9\nold\n");
        sandbox.write("bare", "no end");
        sandbox.write("gone.txt", "x\n");
        sandbox.write("run.sh", "true\n");
        sandbox.write("data.bin", b"\0\x01\x02");
        sandbox
    };
    let (sandbox, other) = (start(), start());
    let change = |path, old, new| call("edit_file", json!({"path": path, "old": old, "new": new}));
    let id = sandbox.record([
        edit(),
        change(USER_PY, "class UserService", "class Users"),
        change("dos.txt", "two", "2"),
        change("bare", "no end", "still none"),
        write("a \"b\" 中\t.txt", "odd\n"),
        call("delete_file", json!({"path": "gone.txt"})),
        shell("sed -i s/old/new/ latin.txt; chmod +x run.sh; printf '\\0\\377' >> data.bin; ln -s run.sh link; touch empty"),
    ]);
    let patch = sandbox.command(&["trace", &id, "--format", "patch"]).output().unwrap().stdout;
    other.write("../patch", patch);
    other.sh("git apply ../patch");
    assert!(sandbox.tree().into_values().eq(other.tree().into_values()));
}

#[test]
fn a_key_is_masked_where_a_line_is_cut_in_it_and_in_progress_but_a_plain_word_is_not() {
    const KEY: &str = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz";
    let mut sandbox = Sandbox::new();
    sandbox.set("ANTHROPIC_API_KEY", KEY);
    sandbox.set("OPENAI_API_KEY", "required");
    let lines: String = (20..30)
        .map(|index| format!("{}{KEY}{}\n", "x".repeat(index * 8), "y".repeat(50)))
        .collect();
    sandbox.write("long.txt", format!("{lines}{KEY}\nport = 1\n"));
    let change =
        call("edit_file", json!({"path": "long.txt", "old": "port = 1", "new": "port = 2"}));
    let server =
        Server::start(Wire::OpenAi, [call("search_code", json!({"query": "xxxx"})), change]);
    let stderr = sandbox.run(&server, &["--approve", "edits"]).stderr;
    let body = server.request(3).body.to_string();
    assert_has(&body, &["\"required\":[", "[hidden key]"]);
    assert!(stderr.contains("[hidden key]") && !(stderr + &body).contains(&KEY[..16]));
}

#[test]
fn the_patch_has_neither_undone_work_nor_the_users_edits() {
    let sandbox = Sandbox::new();
    let numbers: String = (1..=30).map(|number| format!("line {number}.\n")).collect();
    sandbox.write("f", &numbers);
    let change = |old, new| call("edit_file", json!({"path": "f", "old": old, "new": new}));
    let go_on = |reply: Reply| {
        sandbox.run(&Server::start(Wire::OpenAi, [reply]), &["--continue", "--approve", "all"])
    };
    let id = sandbox.record([change("line 11.", "first")]);
    go_on(write("undone.txt", "x\n"));
    sandbox.stepglass(&["undo"]);
    sandbox.write("f", sandbox.read("f").replace("line 25.", "mine"));
    go_on(change("line 13.", "second"));
    let patch = export(&sandbox, &id, "patch");
    assert!(
        patch.contains("+first")
            && patch.contains("+second")
            && !patch.contains("mine")
            && !patch.contains("undone"),
        "{patch}"
    );
    let fork = sandbox.stepglass(&["rewind", &id, "--step", "3", "--only", "files"]).stdout;
    let patch = export(&sandbox, fork.trim(), "patch");
    assert!(patch.contains("+first") && !patch.contains("second"), "{patch}");
}
