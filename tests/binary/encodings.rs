//! Text in older encodings, and names in either Unicode form.

use std::io::Write;
use std::process::Stdio;

use crate::support::*;

/// 不要修改
const GBK: &[u8] = b"\xb2\xbb\xd2\xaa\xd0\xde\xb8\xc4";

#[test]
fn conventions_that_are_not_utf8_are_named_and_not_sent() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", [b"Rules\n", GBK].concat());
    let server = Server::start(Wire::OpenAi, [say("Done.")]);
    let run = sandbox.run(&server, &[]);
    assert_has(&run.stderr, &["AGENTS.md is not loaded", "line 2 is not UTF-8", "iconv"]);
    assert!(!server.request(1).body.to_string().contains('\u{fffd}'));
}

#[test]
fn a_command_a_system_prompt_or_piped_input_that_is_not_utf8_is_refused() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []));
    let run = |task: &str, input: &[u8]| -> Run {
        let mut command = sandbox.command(&["run", task]);
        let mut child = command.args(server.flags()).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    };
    sandbox.write(".stepglass/commands/fix.md", b"Pr\xfcfe alles");
    let mut runs = vec![(run("/fix", b""), "fix.md"), (run("-", GBK), "piped input")];
    sandbox.write("system.md", GBK);
    sandbox.configure(format!("system_prompt = '{}'", sandbox.project.join("system.md").display()));
    runs.push((run("task", b""), "system.md"));
    for (run, source) in runs {
        assert_has(&run.stderr, &[source, "line 1 is not UTF-8"]);
        assert_eq!(run.status, Some(2));
    }
}

#[test]
fn an_attachment_that_is_not_utf8_is_named_to_both() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [say("Done.")]));
    sandbox.write("notes.txt", GBK);
    let run: Run =
        sandbox.command(&["run", "See @notes.txt"]).args(server.flags()).output().unwrap().into();
    assert_has(&run.stderr, &["only the ASCII in @notes.txt", "not UTF-8"]);
    assert_has(&server.request(1).body.to_string(), &["not UTF-8"]);
}

#[test]
fn a_query_that_is_not_ascii_names_the_files_that_it_cannot_match() {
    let sandbox = Sandbox::new();
    sandbox.write("old.py", [b"log('", GBK, b"')\n"].concat());
    sandbox.write("new.py", "log('不要') # \u{fffd}\n");
    sandbox.write("logo.png", b"\x89PNG\0\xff");
    for (query, mode) in
        [("不要", "text"), (r"\p{Han}", "regex"), ("log('不要')", "ast"), ("不要", "symbol")]
    {
        let found = sandbox.tool("search_code", json!({"query": query, "mode": mode})).stdout;
        assert!(found.ends_with("cannot be matched there: old.py\n"), "{found}");
    }
    let replaced = sandbox.tool("replace_pattern", json!({"query": "不要", "replacement": "no"}));
    assert_has(&replaced.stdout, &["new.py +1 −1", "not UTF-8: old.py"]);
}

#[test]
fn a_wildcard_matches_bytes_that_are_not_utf8_and_a_replacement_keeps_them() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", b"log('gr\xf6\xdfer')\n");
    let found = sandbox.tool("search_code", json!({"query": r"log\(.*\)", "mode": "regex"}));
    assert_has(&found.stdout, &["a.py:1: log('gr\u{fffd}\u{fffd}er') [not UTF-8]"]);
    let replace = |query, with, mode| {
        sandbox.tool("replace_pattern", json!({"query": query, "replacement": with, "mode": mode}))
    };
    replace(r"log\((.*)\)", "say($1)", "regex");
    replace("say($A)", "tell($A, 1)", "ast");
    assert_has(&replace("'.*'", "''", "regex").stdout, &["Line 1 has bytes that are not UTF-8"]);
    assert_eq!(sandbox.bytes("a.py"), b"tell('gr\xf6\xdfer', 1)\n");
}

#[test]
fn a_name_in_another_unicode_form_is_the_same_file() {
    let [composed, decomposed] =
        ["caf\u{e9}/r\u{e9}sum\u{e9}.md", "cafe\u{301}/re\u{301}sume\u{301}.md"];
    for (stored, typed) in [(composed, decomposed), (decomposed, composed)] {
        let (sandbox, folder) = (Sandbox::new(), typed.split_once('/').unwrap().0);
        sandbox.write(stored, "old text\n");
        let server = Server::start(Wire::OpenAi, [say("Done.")]);
        sandbox
            .command(&["run", &format!("See @{typed} in @{folder}")])
            .args(server.flags())
            .output()
            .unwrap();
        assert_has(&server.request(1).body.to_string(), &["old text", "1 file"]);

        let before = sandbox.tree().into_keys().collect::<Vec<_>>();
        let observed = sandbox.observe_all([
            read(typed),
            write(typed, "new text\n"),
            call("edit_file", json!({"path": typed, "old": "new", "new": "newer"})),
            call("search_code", json!({"query": "newer", "path": folder})),
            call(
                "replace_pattern",
                json!({"query": "text", "replacement": "words", "glob": typed}),
            ),
        ]);
        assert!(observed.iter().all(|(ok, _)| *ok), "{observed:?}");
        assert_eq!(sandbox.read(stored), "newer words\n");
        assert_eq!(sandbox.tree().into_keys().collect::<Vec<_>>(), before);
        sandbox.tool("delete_file", json!({ "path": typed }));
        assert!(!sandbox.has(stored));
    }
}
