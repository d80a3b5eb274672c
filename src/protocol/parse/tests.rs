//! Mangled replies, from the text to the calls that would run. The cases are model-written and
//! model-labelled.

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::bus::{Finish, Reply, ToolCall};
use crate::protocol::reader::read;
use crate::protocol::{Intent, Protocol};
use crate::tools::ToolSet;

const SHARED_CASES: &str = include_str!("../../../tests/fixtures/replies.jsonl");
const MORE_CASES: &str = include_str!("../../../tests/fixtures/more-replies.jsonl");

/// In the shape of a case's `expect`.
fn outcome(text: &str, finish: Finish, protocol: Protocol) -> Value {
    let reply = Reply { text: text.into(), finish, ..Reply::default() };
    let mut calls = Vec::new();
    for intent in read(&reply, protocol, ToolSet::built_in(), 1, None).intents {
        match intent {
            Intent::Answer(text) => return json!({ "final": text }),
            Intent::Call(_, call) => calls.push(json!({"tool": call.name, "args": call.args})),
            Intent::Choice(_) | Intent::Discard(_) => panic!("no question was asked"),
            Intent::Write(..) | Intent::Fault(..) => {}
        }
    }
    if calls.is_empty() { json!({"retry": true}) } else { json!({ "calls": calls }) }
}

fn cases() -> Vec<Value> {
    SHARED_CASES
        .lines()
        .chain(MORE_CASES.lines())
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_case_under_every_protocol() {
    assert_eq!(SHARED_CASES.lines().count(), 72);
    let mut failures = std::collections::BTreeSet::new();
    for case in cases() {
        for protocol in [Protocol::Text, Protocol::Native, Protocol::Schema] {
            let got = outcome(case["reply"].as_str().unwrap(), Finish::Complete, protocol);
            let passes = match (case["expect"]["final"].as_str(), got["final"].as_str()) {
                (Some(part), Some(answer)) => answer.contains(part),
                _ => got == case["expect"],
            };
            failures.extend((!passes).then(|| format!("{}: {got}\n", case["id"])));
        }
    }
    assert!(failures.is_empty(), "{}", String::from_iter(failures));
}

/// Wherever the server cuts a reply, no write or command comes of it but one that it holds whole.
/// Thinking that the template opened is left out: until its closing tag, nothing shows what it is.
#[test]
fn no_cut_of_any_case_changes_what_would_be_written_or_run() {
    let mut failures = Vec::new();
    for case in cases().iter().filter(|case| {
        case["expect"]["calls"].is_array() && !case.to_string().contains("\\n</think>")
    }) {
        let (text, whole) =
            (case["reply"].as_str().unwrap(), case["expect"]["calls"].as_array().unwrap());
        for (end, _) in text.char_indices() {
            let got = outcome(&text[..end], Finish::Length, Protocol::Text);
            let proposes = |call: &&Value| {
                ToolSet::built_in().find(call["tool"].as_str().unwrap()).unwrap().proposes()
            };
            let strays = got["calls"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(proposes)
                .filter(|call| !whole.contains(call));
            failures.extend(strays.map(|call| format!("{} cut at {end}: {call}\n", case["id"])));
        }
    }
    assert!(failures.is_empty(), "{}", failures.concat());
}

#[test]
fn a_clean_step_needs_no_repair_and_a_mangled_one_names_each() {
    let repairs = |text: &str| {
        read(
            &Reply { text: text.into(), ..Reply::default() },
            Protocol::Text,
            ToolSet::built_in(),
            1,
            None,
        )
        .repairs
        .phrases()
    };
    assert!(
        repairs("Thought: Look.\nAction: read_file\nAction Input: {\"path\": \"a\"}").is_empty()
    );
    assert_eq!(
        repairs("Action: readFile\nAction Input: {file_path: 'a', \"limit\": \"3\",}"),
        [
            "quoted a key",
            "read a string in other quotes",
            "dropped a trailing comma",
            "read readFile as read_file",
            "read file_path as path",
            "converted limit to its type",
        ]
    );
}

#[test]
fn content_that_was_asked_for_is_taken_as_it_is_or_not_at_all() {
    let written = |path: &str, text: &str, finish| {
        let reply = Reply { text: text.into(), finish, ..Reply::default() };
        match read(&reply, Protocol::Schema, ToolSet::built_in(), 1, Some(path)).intents.remove(0) {
            Intent::Call(_, call) if call.name == "write_file" => {
                call.args["content"].as_str().map(String::from)
            }
            _ => None,
        }
    };
    for (path, content) in [
        ("a.json", "{\"name\": \"shell\", \"args\": {}}\n"),
        ("a.md", "```sh\nx\n```\n<|im_end|>\n"),
    ] {
        assert_eq!(
            written(path, &format!("<think>Hm.</think>```\n{content}```"), Finish::Complete)
                .unwrap(),
            content
        );
    }
    let two_blocks =
        "Wrong:\n```ini\nport=1\n```\nRight:\n```ini\n[server]\nhost=local\nport=2\n```";
    assert_eq!(written("a.ini", two_blocks, Finish::Complete), None);
    assert_eq!(written("a.py", "```\n\"\"\"Usage:\n```\nrun", Finish::Length), None);
}

#[test]
fn a_flood_of_calls_or_of_near_calls_is_refused_whole() {
    for piece in ["{thought:1}", "Action: list_files\n", "read_file(“\n", "read_file(a)"] {
        let text = format!("Thought: x\n{}", piece.repeat(20_000));
        assert_eq!(
            outcome(&text, Finish::Complete, Protocol::Text),
            json!({"retry": true}),
            "{piece}"
        );
    }
}

#[test]
fn no_two_calls_of_a_reply_get_one_id() {
    let call =
        |id: &str| ToolCall { id: id.into(), name: "list_files".into(), arguments: "{}".into() };
    let reply = Reply { calls: ["call_1_2", "", "a", "a"].map(call).into(), ..Reply::default() };
    let intents = read(&reply, Protocol::Native, ToolSet::built_in(), 1, None).intents;
    let ids = intents.iter().map(|intent| if let Intent::Call(id, _) = intent { id } else { "" });
    assert_eq!(Vec::from_iter(ids), ["call_1_2", "call_1_3", "a", "call_1_4"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..crate::testing::seeded() })]

    #[test]
    fn any_splice_of_two_cases_is_read_without_a_panic(picks: [prop::sample::Index; 4]) {
        static REPLIES: std::sync::LazyLock<Vec<Vec<char>>> =
            std::sync::LazyLock::new(|| cases().iter().map(|case| case["reply"].as_str().unwrap().chars().collect()).collect());
        let (first, second) = (picks[0].get(&REPLIES), picks[1].get(&REPLIES));
        let text: String = first[..picks[2].index(first.len())].iter().chain(&second[picks[3].index(second.len())..]).collect();
        let reply = Reply { text, ..Reply::default() };
        prop_assert!(!read(&reply, Protocol::Text, ToolSet::built_in(), 1, Some("a.md")).intents.is_empty());
    }

    #[test]
    fn any_content_comes_through_valid_json_unchanged(
        parts in prop::collection::vec("\nAction: |\nObservation: |```|</think>|</tool_call>|[\"'\\\\{}\n\tb中]", 0..12),
    ) {
        let args = json!({"path": "a", "content": parts.concat()});
        let expected = json!({"calls": [{"tool": "write_file", "args": args}]});
        let tagged = format!("<tool_call>{}</tool_call>", json!({"name": "write_file", "arguments": args}));
        for text in [format!("Action: write_file\nAction Input: {args}"), tagged] {
            prop_assert_eq!(&outcome(&text, Finish::Complete, Protocol::Text), &expected);
        }
    }
}
