//! Every request of many sessions, held to the rules of the real servers and to the types of the
//! providers' official SDKs. Opt in with
//! `STEPGLASS_TEST_PYTHON=$(.ci/python) cargo test --test binary -- --ignored sdk::`.

use std::collections::BTreeMap;
use std::io::{Cursor, Seek, Write};
use std::process::Command;
use std::sync::Mutex;

use crate::support::*;

const CHECKER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sdk/check.py");
const MCP_SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp-server.sh");
const LEVELS: [&str; 6] = ["auto", "off", "low", "medium", "high", "max"];
const MODELS: [(Wire, &str); 4] = [
    (
        Wire::Anthropic,
        "claude-haiku-4-5 claude-opus-4-5 claude-sonnet-4-6 claude-opus-4-7 claude-sonnet-5 \
         claude-haiku-5-5 claude-opus-5-5 claude-fable-5-2",
    ),
    (Wire::Responses, "gpt-4.1 o3 gpt-5 gpt-5.4-mini gpt-5.6-sol gpt-6-astra"),
    (
        Wire::OpenAi,
        "gpt-4.1 o3 gpt-5 gpt-5.4 gpt-5.6-sol gpt-6-luna deepseek-v4-pro gemini-2.5-flash \
         gemini-2.5-pro gemini-3.1-pro-preview gemini-3-flash-preview devstral-small-latest \
         magistral-medium-latest anthropic/claude-sonnet-5 openai/gpt-5.4 \
         google/gemini-3.1-pro-preview qwen3",
    ),
    (Wire::Ollama, "qwen3 llama3.1"),
];
/// What these models refuse, and stepglass learns from the refusal. Each may come once in a run.
/// Any other refusal is a fault, even if the run gets past it.
const LEARNT: [(&str, &str); 3] = [
    ("stral", r#"["body","stream_options"]"#),
    ("stral", "Tool call id was id_1_1"),
    ("gpt-5.4", "Function tools with reasoning_effort"),
];

/// A model at the server that has it.
#[derive(Clone, Copy)]
struct Model {
    wire: Wire,
    name: &'static str,
}

impl Model {
    fn all() -> impl Iterator<Item = Self> {
        let each = |(wire, names): (Wire, &'static str)| {
            names.split(' ').map(move |name| Self { wire, name })
        };
        MODELS.into_iter().flat_map(each)
    }

    fn vendor(self) -> Vendor {
        Vendor::of(self.wire, self.name)
    }

    /// What the real server says of the model when it is asked.
    fn facts(self) -> Value {
        let name = self.name;
        match self.vendor() {
            Vendor::Anthropic => json!({format!("/v1/models/{name}"): claude_record(name)}),
            Vendor::Ollama if name == "qwen3" => {
                json!({"/api/show": {"capabilities": ["completion", "tools", "thinking", "vision"]}})
            }
            Vendor::Ollama => json!({"/api/show": {"capabilities": ["completion", "tools"]}}),
            Vendor::OpenRouter => json!({"/v1/models": {"data": [{
                "id": name,
                "context_length": 200_000,
                "architecture": {"input_modalities": ["text", "image"]},
                "pricing": {"prompt": "0.000003", "completion": "0.000015"},
                "top_provider": {"max_completion_tokens": 64_000},
                "supported_parameters": ["max_tokens", "reasoning", "response_format", "structured_outputs", "tools"],
                "reasoning": {"mandatory": name.contains("gemini"), "supported_efforts": ["low", "medium", "high"]},
            }]}}),
            _ => json!({"/v1/models": {"data": [{"id": name, "object": "model"}]}}),
        }
    }

    /// A server that plays `script`, and writes a summary whenever it is asked for one.
    fn serving(self, script: Vec<Reply>) -> Server {
        let script = Mutex::new(script.into_iter());
        let next = move |_, body: &Value| {
            let step = (!is_summary(body)).then(|| script.lock().unwrap().next()).flatten();
            step.unwrap_or(say("My notes.").thinking("Briefly.")).spoken_by(self.vendor())
        };
        Server::at(deaf_address().0, self.wire, self.facts(), Box::new(next))
    }

    fn ask(self, sandbox: &Sandbox, server: &Server, prompt: &str, flags: &[&str]) -> Run {
        let mut command = sandbox.command(&["run", prompt, "--approve", "all"]);
        command.args(["--provider", &self.wire.provider(), "--base-url", &server.url]);
        command.args(["--model", self.name]).args(flags).output().unwrap().into()
    }
}

fn is_summary(body: &Value) -> bool {
    body.to_string().contains("You write the notes")
}

/// The checker's problems with each of `requests`.
fn problems(requests: &[Value]) -> Vec<Vec<String>> {
    let python = std::env::var("STEPGLASS_TEST_PYTHON").expect("run this through .ci/servers");
    let mut input = tempfile::tempfile().unwrap();
    let lines: String = requests.iter().map(|request| format!("{request}\n")).collect();
    input.write_all(lines.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let run = Run::from(Command::new(python).args(["-B", CHECKER]).stdin(input).output().unwrap());
    assert_eq!(
        (run.status, run.stdout.lines().count()),
        (Some(0), requests.len()),
        "{}",
        run.stderr
    );
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn request(wire: Wire, vendor: Vendor, body: &Value) -> Value {
    json!({"wire": format!("{wire:?}"), "vendor": format!("{vendor:?}"), "body": body})
}

/// What many sessions have sent, and what was wrong with it, so that one run shows every fault.
#[derive(Default)]
struct Findings {
    cases: Vec<String>,
    requests: Vec<Value>,
    /// The cases in which each fault was seen.
    faults: BTreeMap<String, Vec<String>>,
}

impl Findings {
    /// Takes in the `runs` of one case, whose requests must have each of `parts` in them.
    fn add(&mut self, model: Model, case: &str, server: &Server, runs: &[Run], parts: &[&str]) {
        let case = format!("{:?} {} {case}", model.wire, model.name);
        let bodies = Vec::from_iter((1..=server.count()).map(|number| server.request(number).body));
        let sent = Value::from(bodies.as_slice()).to_string();
        let mut refusals = Vec::from_iter(server.refusals().iter().map(Value::to_string));
        for (_, words) in LEARNT.iter().filter(|(name, _)| model.name.contains(name)) {
            refusals.extract_if(.., |it| it.contains(words)).take(runs.len()).for_each(drop);
        }
        let refused = refusals.into_iter().map(|refusal| format!("refused: {refusal}"));
        let failed = runs.iter().filter(|run| run.status != Some(0));
        let failed =
            failed.map(|run| format!("failed: {}", run.stderr.lines().last().unwrap_or("")));
        let lacking = parts.iter().filter(|part| !sent.contains(*part));
        for fault in refused.chain(failed).chain(lacking.map(|part| format!("not sent: {part}"))) {
            self.note(fault, &case);
        }
        // Ollama's own API is in none of the three SDKs, so only the server's rules hold there.
        for body in bodies.iter().filter(|_| model.wire != Wire::Ollama) {
            self.cases.push(case.clone());
            self.requests.push(request(model.wire, model.vendor(), body));
        }
    }

    fn note(&mut self, fault: String, case: &str) {
        let cases = self.faults.entry(fault).or_default();
        if cases.last().is_none_or(|last| last != case) {
            cases.push(case.into());
        }
    }

    #[track_caller]
    fn assert_none(mut self) {
        assert!(self.requests.len() >= Model::all().count(), "too few requests were seen");
        for (case, found) in std::mem::take(&mut self.cases).iter().zip(problems(&self.requests)) {
            found.into_iter().for_each(|problem| self.note(problem, case));
        }
        let lines =
            self.faults.iter().map(|(fault, cases)| format!("{fault}\n  {}\n", cases.join(", ")));
        assert!(self.faults.is_empty(), "\n{}", lines.collect::<String>());
    }
}

/// Two calls and an answer, then for a second prompt a call and an answer.
fn two_turns() -> Vec<Reply> {
    vec![
        read(USER_PY).and("list_files", json!({})).thinking("Look first.").saying("Looking."),
        say("It is a class.").thinking("That is enough."),
        call("search_code", json!({"query": "user_id"})),
        say("Twice."),
    ]
}

#[test]
#[ignore = "needs the SDKs"]
fn two_prompts_at_each_level_of_thinking() {
    let mut findings = Findings::default();
    for (model, level) in Model::all().flat_map(|model| LEVELS.map(|level| (model, level))) {
        let (sandbox, server) = (Sandbox::new(), model.serving(two_turns()));
        let first = model.ask(&sandbox, &server, "what is it?", &["--think", level]);
        // A small limit on the reply leaves little room for a budget of thinking.
        sandbox.configure("max_output = 1000");
        let second = model.ask(&sandbox, &server, "how often?", &["--think", level, "--continue"]);
        findings.add(model, level, &server, &[first, second], &["It is a class.", "user_id"]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn a_turn_that_another_provider_left_unfinished() {
    let mut findings = Findings::default();
    for model in Model::all() {
        let sandbox = Sandbox::new();
        let other = if model.wire == Wire::Anthropic { Wire::OpenAi } else { Wire::Anthropic };
        let before = Server::start(other, [read(USER_PY).thinking("Look first.")]);
        sandbox.run(&before, &["--max-steps", "1"]);
        let server = model.serving(two_turns());
        let run = model.ask(&sandbox, &server, "go on", &["--continue"]);
        findings.add(model, "resumed", &server, &[run], &[TASK, "get_user_by_id"]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn replies_that_are_empty_cut_off_or_malformed() {
    let mut findings = Findings::default();
    for model in Model::all() {
        // Ollama sends a call only when it is whole.
        let half = if model.wire == Wire::Ollama { json!({}) } else { json!(r#"{"path": "a"#) };
        let server = model.serving(vec![
            say("").thinking("On and on").at_limit(),
            read(USER_PY),
            say("\n").thinking("Nothing to say."),
            read(USER_PY).saying("\n\n").thinking("Again."),
            call("write_file", half).thinking("Write it.").at_limit(),
            call("no such tool!", json!({})).thinking("Guess."),
            say("Done."),
        ]);
        let run = model.ask(&Sandbox::new(), &server, "try", &[]);
        findings.add(model, "faulty", &server, &[run], &["such"]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn a_summary() {
    let mut findings = Findings::default();
    for model in Model::all() {
        let sandbox = Sandbox::new();
        let long = |number| write(&format!("f{number}"), "a").saying(&"Many words. ".repeat(400));
        let steps = (0..8).map(|number| long(number).thinking("Next."));
        let server = model.serving(steps.chain([say("Done.")]).collect());
        let run = model.ask(&sandbox, &server, "write them", &["--context", "8192"]);
        findings.add(model, "summary", &server, &[run], &["You write the notes", "My notes."]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn steps_in_a_schema_and_in_text() {
    let step = |tool: &str, args: Value| {
        json!({"thought": "", "action": {"tool": tool, "args": args}}).to_string()
    };
    let schema =
        [step("read_file", json!({"path": USER_PY})), step("answer", json!({"text": "Yes."}))];
    let action = format!("Action: read_file\nAction Input: {}", json!({"path": USER_PY}));
    let protocols = [("schema", schema), ("text", [action, "Final Answer: Yes.".into()])];
    let mut findings = Findings::default();
    for model in Model::all() {
        for (protocol, steps) in &protocols {
            let server = model.serving(steps.iter().map(|it| say(it).thinking("Hmm.")).collect());
            let run =
                model.ask(&Sandbox::new(), &server, "is it there?", &["--protocol", protocol]);
            findings.add(model, protocol, &server, &[run], &["return {"]);
        }
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn pictures_in_a_prompt_and_in_a_result() {
    let mut findings = Findings::default();
    for model in Model::all() {
        let sandbox = Sandbox::new();
        for (path, width) in [("a.png", 40), ("b.png", 50)] {
            let mut bytes = Cursor::new(Vec::new());
            image::GrayImage::new(width, 30).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
            sandbox.write(path, bytes.into_inner());
        }
        let both = read("b.png").and("read_file", json!({"path": USER_PY})).thinking("Compare.");
        let server = model.serving(vec![both, read("a.png"), say("They are black.")]);
        let run = model.ask(&sandbox, &server, "what is in @a.png?", &[]);
        let sees = ["claude", "gpt", "gemini"].iter().any(|line| model.name.contains(line));
        let start_of_png = if sees { "iVBORw0KGgo" } else { "a.png" };
        findings.add(model, "pictures", &server, &[run], &[start_of_png]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
fn many_mcp_tools_with_awkward_schemas() {
    let properties = json!({
        "any": true,
        "list": {"type": "array"},
        "maybe": {"type": ["string", "null"]},
        "page-size": {"type": "integer", "enum": [10, 20], "exclusiveMinimum": 0},
        "filter": {"$ref": "#/$defs/Filter"},
        "mode": {"oneOf": [{"const": "fast"}, {"type": "array", "items": false}]},
    });
    let awkward = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"Filter": {"type": "object", "properties": {"not": {"$ref": "#/$defs/Filter"}}}},
        "properties": properties,
        "anyOf": [{"required": ["any"]}, {"required": ["list"]}],
    });
    let names = (0..70).map(|number| (format!("t{number}"), json!({"type": "object"})));
    let tools: String = [("find pages/all".repeat(6), awkward)]
        .into_iter()
        .chain(names)
        .map(|(name, schema)| format!(",{}", json!({"name": name, "inputSchema": schema})))
        .collect();
    let entry = |name| {
        format!(
            "[mcp.{name}]\ncommand = 'bash'\nargs = [{MCP_SERVER:?}]\nenv = {{ MORE_TOOLS = '{tools}' }}\n"
        )
    };
    let plain =
        (0..70).flat_map(|number| [format!("kit__t{number}"), format!("mcp_1b__t{number}")]);
    let awkward = format!("kit__{}", "find_pages_all".repeat(6))[..60].to_owned();
    let loaded = Vec::from_iter(plain.chain([awkward]));
    let mut findings = Findings::default();
    for model in Model::all() {
        let sandbox = Sandbox::new();
        sandbox.configure(entry("kit") + &entry("1b"));
        let script = vec![
            call("load_tools", json!({ "names": loaded })),
            call("kit__do_it", json!({"what": "x"})).thinking("Try it."),
            say("Done."),
        ];
        let server = model.serving(script);
        let run = model.ask(&sandbox, &server, "do it", &["--context", "100000"]);
        findings.add(model, "mcp", &server, &[run], &["made by", "maybe", "1b__"]);
    }
    findings.assert_none();
}

#[test]
#[ignore = "needs the SDKs"]
#[rustfmt::skip]
fn the_checker_finds_what_is_wrong_with_a_request() {
    use {Vendor as V, Wire as W};
    let said = |role: &str, part: Value| json!({"messages": [{"role": role, "content": [part]}]});
    let google = |config: Value| json!({"extra_body": {"google": {"thinking_config": config}}});
    let function = |name: &str, a: Value| json!({"tools": [{"type": "function", "function": {"name": name, "parameters": {"type": "object", "properties": a}}}]});
    let reasoned = json!({"messages": [{"role": "assistant", "content": "a", "reasoning_content": "b"}]});
    let picture = json!({"type": "image_url", "image_url": {"url": "a"}});
    // An empty last part means that nothing is wrong.
    let cases = [
        (W::Anthropic, V::Anthropic, said("user", json!({"type": "text", "text": "a"})), ""),
        (W::Anthropic, V::Anthropic, said("user", json!({"type": "text", "text": "a", "b": 1})), "content.0.b: unknown"),
        (W::Anthropic, V::Anthropic, said("assistant", json!({"type": "thinking", "thinking": "a"})), "signature: missing"),
        (W::Anthropic, V::Anthropic, json!({"max_tokens": "9"}), "body.max_tokens"),
        (W::Anthropic, V::Anthropic, json!({"max_tokens": true}), "body.max_tokens"),
        (W::Anthropic, V::Anthropic, json!({"temperature": 0}), "temperature: unknown"),
        (W::Anthropic, V::Anthropic, json!({"thinking": {"type": "adaptive", "display": "all"}}), "thinking.display"),
        (W::Anthropic, V::Anthropic, json!({"stream": 1}), "body.stream"),
        (W::OpenAi, V::DeepSeek, reasoned.clone(), ""),
        (W::OpenAi, V::OpenAi, reasoned, "reasoning_content: unknown"),
        (W::OpenAi, V::OpenAi, json!({"messages": "a"}), "body.messages"),
        (W::OpenAi, V::OpenAi, json!({"reasoning_effort": "off"}), "reasoning_effort"),
        (W::OpenAi, V::OpenAi, said("user", picture.clone()), ""),
        (W::OpenAi, V::OpenAi, json!({"messages": [{"role": "tool", "tool_call_id": "a", "content": [picture]}]}), "content.0.type"),
        (W::OpenAi, V::OpenRouter, json!({"reasoning": {"effort": 1}}), "reasoning.effort"),
        (W::OpenAi, V::Gemini, google(json!({"include_thoughts": true, "thinking_level": "low"})), ""),
        (W::OpenAi, V::Gemini, google(json!({"thinking_level": "max"})), "not a valid ThinkingLevel"),
        (W::OpenAi, V::Gemini, google(json!({"thoughts": true})), "Extra inputs"),
        (W::OpenAi, V::Gemini, function("f", json!({"a": {"type": "string"}})), ""),
        (W::OpenAi, V::Gemini, function("f", json!({"a": {"type": ["string", "null"]}})), "tools.0.function: "),
        (W::OpenAi, V::Gemini, function("1f", json!({})), "name of a function"),
        (W::Responses, V::OpenAi, json!({"reasoning": {"summary": "auto"}}), ""),
        (W::Responses, V::OpenAi, json!({"input": [{"type": "reasoning", "id": "a"}]}), "summary: missing"),
        (W::Responses, V::OpenAi, json!({"input": [{"role": "user", "content": [{"type": "input_image", "url": "a"}]}]}), "url: unknown"),
    ];
    let requests = cases.each_ref().map(|(wire, vendor, fields, _)| {
        let mut body = match wire {
            W::Responses => json!({"model": "m", "stream": true}),
            _ => json!({"model": "m", "stream": true, "max_tokens": 9, "messages": []}),
        };
        body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        request(*wire, *vendor, &body)
    });
    for ((_, _, fields, expected), found) in cases.iter().zip(problems(&requests)) {
        let is_right = found.is_empty() == expected.is_empty() && found.concat().contains(expected);
        assert!(is_right, "{fields}: {found:?}");
    }
}
