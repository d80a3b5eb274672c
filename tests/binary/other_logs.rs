//! The logs of other agents, and ATIF. The fixtures are model-written, and each tells the same story.

use crate::support::*;

pub const LOGS: [&str; 4] = ["claude.jsonl", "codex.jsonl", "pi.jsonl", "atif.json"];

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// Imports `content`, and gives the id and what was said of it.
#[track_caller]
pub fn import(sandbox: &Sandbox, content: impl AsRef<[u8]>) -> (String, String) {
    sandbox.write("../log", content);
    let run = sandbox.stepglass(&["import", "../log"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    (run.stdout.trim_end().into(), run.stderr)
}

fn story(sandbox: &Sandbox, id: &str) -> String {
    sandbox.stepglass(&["trace", id]).stdout.replace(id, "ID")
}

#[test]
fn each_format_gives_its_steps_diffs_tokens_and_tests() {
    for name in LOGS {
        let sandbox = Sandbox::new();
        let (id, said) = import(&sandbox, fixture(name));
        assert_has(&said, &["3 steps", if name == "atif.json" { "" } else { "1 from-the-future" }]);
        let (text, events) =
            (story(&sandbox, &id), sandbox.stepglass(&["trace", &id, "--format", "jsonl"]));
        assert_has(
            &text,
            &["Floats lose digits.", "cart.py +1 −1", "+    return math.fsum(items)", "model-one"],
        );
        assert_eq!(text.contains("    5 +"), name != "atif.json", "{text}");
        let field = |kind, pointer| {
            Vec::from_iter(
                events
                    .of_type(kind)
                    .iter()
                    .map(|event| event.pointer(pointer).cloned().unwrap_or_default()),
            )
        };
        assert_eq!(field("prompt", "/text"), ["Make the total exact"]);
        assert_eq!(field("answer", "/text"), ["It uses fsum now."]);
        assert_eq!(field("reply", "/usage/input"), [100, 200, 300]);
        assert_eq!(field("observation", "/detail/tests/failed").last().unwrap(), 1);
        assert_has(&sandbox.stepglass(&["sessions", "--search", "test_empty"]).stdout, &[&id]);
        assert_has(&sandbox.stepglass(&["trace", &id, "--format", "html"]).stdout, &["math.fsum"]);
        let patch = sandbox.stepglass(&["trace", &id, "--format", "patch"]);
        assert_eq!(
            (patch.stdout.contains("+    return"), patch.stderr.contains("only some")),
            (name == "claude.jsonl", name != "claude.jsonl")
        );
    }
}

#[test]
fn a_log_as_an_editor_or_a_crash_leaves_it_gives_the_same_session() {
    let sandbox = Sandbox::new();
    for name in LOGS {
        let clean = fixture(name);
        let expected = story(&sandbox, &import(&sandbox, &clean).0);
        let wide = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for variant in [
            format!("\u{feff}\n{}\n\n", clean.replace('\n', "\r\n")).into_bytes(),
            clean.trim_end().into(),
            wide,
        ] {
            assert_eq!(story(&sandbox, &import(&sandbox, variant).0), expected, "{name}");
        }
    }
    let (id, said) = import(&sandbox, fixture("pi.jsonl") + "7\n{\"type\":\"message\",\"mess");
    assert_has(&said, &["3 lines were skipped: 2 damaged, 1 from-the-future"]);
    assert_has(&story(&sandbox, &id), &["It uses fsum now."]);
}

#[test]
fn a_file_of_another_kind_is_refused_by_name_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let own = std::fs::read_to_string(sandbox.log(&sandbox.record([say("Hello.")]))).unwrap();
    for (content, kind) in [
        ("", "is empty"),
        ("# Notes\n", "no log of a kind"),
        ("{\"name\": \"package\"}", "no log of a kind"),
        ("SQLite format 3\0", "SQLite"),
        ("{\"sessionId\":\"a\",\"projectHash\":\"b\"}\n", "Gemini CLI"),
        ("{\"schema_version\":\"ATIF-v1.8\",\"steps\":[{", "cut short"),
        ("{\"type\":\"session\",\"cwd\":\"/a\"}\n", "no prompt and no reply"),
        (&own, "stepglass itself"),
    ] {
        sandbox.write("some file", content);
        let run = sandbox.stepglass(&["import", "some file"]);
        assert_eq!((run.status, &*run.stdout), (Some(2), ""));
        assert_has(&run.stderr, &["some file", kind]);
    }
    assert_eq!(std::fs::read_dir(sandbox.data().join("sessions")).unwrap().count(), 1);
}

#[test]
fn an_import_is_read_only_replaces_its_earlier_self_and_holds_no_secret() {
    let sandbox = Sandbox::new();
    let own = sandbox.record([say("Hello.")]);
    sandbox.write(".env", "DB_PASSWORD=correct-horse-battery\n");
    let log = fixture("claude.jsonl")
        .replace("import math", "correct-horse-battery")
        .replace("exact", "sk-ant-api03-Zx81kQ0pLmN4vB7cD2eF5gH8jK1mN4pQ7sT0vW3yA6");
    let (id, before) =
        (import(&sandbox, log.lines().take(6).collect::<Vec<_>>().join("\n")).0, sandbox.tree());
    assert_eq!(import(&sandbox, log).0, id);
    sandbox.sh(&format!("! grep -r -e correct-horse -e Zx81kQ0 '{}'", sandbox.data().display()));
    for arguments in [
        &["rewind", &id, "--step", "1"][..],
        &["run", "--resume", &id, "hi"],
        &["replay", &id],
        &["bisect", &id, "--check", "true"],
    ] {
        assert_has(&sandbox.stepglass(arguments).stderr, &["read-only"]);
    }
    Pty::with(&sandbox, &["--resume".into(), id.clone()], (160, 45)).expect("It uses fsum now.");
    assert_eq!(sandbox.tree(), before);
    assert_has(&sandbox.stepglass(&["compare", &id, &own]).stdout, &["fsum now", "Hello."]);
    assert_eq!(
        sandbox
            .run(&Server::start(Wire::OpenAi, [say("On.")]), &["--json", "--continue"])
            .session(),
        own
    );
}

/// An ATIF file with one call.
fn trajectory(tool: &str, arguments: Value, result: &str) -> String {
    let call = json!({"tool_call_id": "1", "function_name": tool, "arguments": arguments});
    let results = json!({"results": [{"source_call_id": "1", "content": result}]});
    let steps = json!([{"source": "agent", "tool_calls": [call], "observation": results}]);
    let agent = json!({"name": "last", "model_name": "named-late"});
    json!({"schema_version": "ATIF-v1.6", "session_id": "s", "steps": steps, "agent": agent})
        .to_string()
}

#[test]
fn an_export_leaves_out_what_another_agent_has_read_or_written_of_a_secret_file() {
    let (sandbox, mut ids) = (Sandbox::new(), Vec::new());
    for log in [
        trajectory("Read", json!({"file_path": ".env"}), "SHOP=unmarked"),
        trajectory("Write", json!({"file_path": ".env", "content": "SHOP=unmarked"}), "Done"),
    ] {
        let id = import(&sandbox, log).0;
        for format in ["text", "html", "atif", "jsonl"] {
            let export = sandbox.stepglass(&["trace", &id, "--format", format]).stdout;
            assert!(!export.contains("unmarked"), "{export}");
            assert_has(&export, &[".env", "named-late"]);
        }
        ids.push(id);
    }
    assert_eq!(ids[0], ids[1], "both files have one `session_id`");
}

#[test]
fn lines_that_a_log_leaves_out_are_not_filled_in_without_end() {
    let file = |number| format!("*** Update File: {number}\n@@ -19999 +19999 @@\n-{number}\n+b\n");
    let patch = format!("*** Begin Patch\n{}", String::from_iter((0..20).map(file)));
    let sandbox = Sandbox::new();
    import(&sandbox, trajectory("apply_patch", json!({ "input": patch }), "Done"));
    let stored = std::fs::read_dir(sandbox.data().join("store")).unwrap();
    let bytes: u64 = stored.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    assert!((1..400_000).contains(&bytes), "{bytes}");
}

#[test]
fn the_browser_offers_this_projects_logs_and_shows_how_their_context_grew() {
    let sandbox = Sandbox::new();
    let project = sandbox.project.to_str().unwrap();
    let claude = format!(
        ".claude/projects/{}/a.jsonl",
        project.replace(|sign: char| !sign.is_ascii_alphanumeric(), "-")
    );
    let pi = format!(".pi/agent/sessions/-{}--/a.jsonl", project.replace('/', "-"));
    for (name, path) in
        LOGS.iter().zip([&*claude, ".codex/sessions/2026/03/01/rollout-a.jsonl", &pi])
    {
        sandbox.write(&format!("../home/{path}"), fixture(name).replace("/projects/shop", project));
    }
    sandbox.write(
        "../home/.codex/sessions/2026/03/01/rollout-b.jsonl",
        fixture("codex.jsonl").replace("exact", "elsewhere"),
    );
    let mut pty = Pty::open(&sandbox, &Server::start(Wire::OpenAi, []));
    pty.go("\x0f", "[Codex]");
    assert_has(&pty.text(), &["[Claude Code] Make the total exact", "[pi]"]);
    assert!(!pty.text().contains("elsewhere"));
    pty.press("codex");
    pty.expect_gone("[pi]");
    pty.go("\r", "It uses fsum now.");
    pty.go(F4, "Request");
    pty.go("7", "The tokens of each request");
    pty.expect("300  30%");
}

#[test]
fn a_session_goes_out_as_atif_and_comes_back_with_its_diff() {
    let sandbox = Sandbox::new();
    let exported =
        sandbox.stepglass(&["trace", &sandbox.record(scenario()), "--format", "atif"]).stdout;
    let trajectory: Value = serde_json::from_str(&exported).unwrap();
    let steps = trajectory["steps"].as_array().unwrap();
    let outline = steps.iter().map(|step| {
        json!([step["step_id"], step["source"], step["tool_calls"][0]["function_name"]])
    });
    let expected = json!([
        [1, "user", null],
        [2, "agent", "search_code"],
        [3, "agent", "read_file"],
        [4, "agent", "edit_file"],
        [5, "agent", null]
    ]);
    assert_eq!(
        (json!(Vec::from_iter(outline)), &steps[1]["reasoning_content"]),
        (expected, &json!("Find the class first."))
    );
    assert_has(
        &story(&sandbox, &import(&sandbox, exported).0),
        &["service/user.py +3 −0", "    7 +", "完成"],
    );
}
