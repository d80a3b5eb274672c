//! The tools of MCP servers.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use crate::support::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mcp-server.sh");

fn with_server(more: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("OPENAI_API_KEY", "secret");
    sandbox.configure(format!(
        "[mcp.kit]\ncommand = 'bash'\nargs = [{SCRIPT:?}]\nenv = {{ GIVEN = 'kit' }}\n{more}"
    ));
    sandbox
}

fn does(what: &str) -> Reply {
    call("kit__do_it", json!({ "what": what }))
}

#[test]
fn a_servers_tool_is_offered_approved_and_checkpointed_in_every_protocol() {
    let step = json!({"thought": "", "action": {"tool": "kit__do_it", "args": {"what": "x"}}});
    let replies = [
        ("native", does("x")),
        ("text", say("Action: kit__do_it\nAction Input: {\"what\": \"x\"}")),
        ("schema", say(&step.to_string())),
    ];
    for (protocol, reply) in replies {
        for approve in ["edits", "all"] {
            let (sandbox, server) = (with_server(""), Server::start(Wire::Ollama, [reply.clone()]));
            sandbox.run(&server, &["--protocol", protocol, "--approve", approve]);
            assert_has(&server.request(1).body.to_string(), &["kit__do_it", "Does it."]);
            let told = if approve == "all" {
                "made by kit\\n[audio, not shown]"
            } else {
                "needs approval"
            };
            assert_has(&server.request(2).body.to_string(), &[told]);
            assert_eq!(sandbox.has("made"), approve == "all");
            sandbox.stepglass(&["undo"]);
            assert!(!sandbox.has("made"));
        }
    }
}

#[test]
fn a_crash_or_a_hang_is_an_observation_and_a_warning_and_the_next_call_works() {
    let sandbox = with_server("timeout = 2\nallow = ['do.it']");
    let server = Server::start(Wire::OpenAi, ["crash", "hang", "flood", "fail", "x"].map(does));
    let run = sandbox.run(&server, &["--json"]);
    let told = [
        "out of luck",
        "did not answer within 2 s",
        "left out. read_file with",
        "no such\r thing ",
        "made by kit",
    ];
    (2..).zip(told).for_each(|(request, part)| assert_has(&server.last_result(request), &[part]));
    assert_eq!((run.status, run.of_type("warning").len()), (Some(0), 2));
    assert!(server.last_result(4).len() < 33 << 10);
    sandbox.assert_ends(&sandbox.await_pid());
}

#[test]
fn a_result_past_the_limit_is_refused_and_the_server_goes_on() {
    let observed = with_server("").observe_all(["deluge", "x"].map(does));
    assert_has(&observed[0].1, &["The result is over 16.0 MiB"]);
    assert!(!observed[0].0 && observed[1].0);
}

#[test]
fn a_server_that_does_not_start_delays_no_launch_and_costs_only_its_tools() {
    let sandbox = with_server(
        "[mcp.absent]\ncommand = 'no-such-program --flag'\n[mcp.mute]\ncommand = \"sh -c 'until [ -e go ]; do sleep 0.05; done'\"\nstart_timeout = 600",
    );
    sandbox.write(".stepglass.toml", "[mcp.theirs]\ncommand = 'touch ran'");
    let server = Server::start(Wire::OpenAi, []);
    let mut pty = Pty::open(&sandbox, &server);
    pty.send(TASK);
    pty.expect("STARTING MCP");
    sandbox.write("go", "");
    pty.expect("The script is over.");
    assert_has(&pty.text(), &["without the MCP server absent", "without the MCP server mute"]);
    assert!(server.request(1).body.to_string().contains("kit__do_it") && !sandbox.has("ran"));
}

/// Answers as JSON, but a call as a stream of events.
fn serve_http(listener: &TcpListener) -> std::io::Result<()> {
    for stream in listener.incoming() {
        let mut stream = BufReader::new(stream?);
        let head: Vec<String> = (&mut stream)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
        let mut body =
            vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body)?;
        let request: Value = serde_json::from_slice(&body).unwrap_or_default();
        let answer = |result| json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
        let document =
            |result| format!("200 OK\r\ncontent-type: application/json\r\n\r\n{}", answer(result));
        let response = match request["method"].as_str() {
            Some("initialize") => document(
                json!({"protocolVersion": "2025-03-26", "capabilities": {}, "serverInfo": {"name": "t", "version": "1"}}),
            ),
            Some("tools/list") => {
                // It lacks a schema, which must not matter over HTTP either.
                document(json!({"tools": [{"name": "who"}]}))
            }
            Some("tools/call") => {
                let event = answer(
                    json!({"content": [{"type": "text", "text": header("authorization: ")}]}),
                );
                format!("200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: {event}\n\n")
            }
            Some(_) => "202 Accepted\r\n\r\n".into(),
            None => "405 No\r\n\r\n".into(),
        };
        write!(
            stream.get_mut(),
            "HTTP/1.1 {}",
            response.replacen("\r\n", "\r\nconnection: close\r\n", 1)
        )?;
    }
    Ok(())
}

fn with_a_server_over_http(token: &str) -> Sandbox {
    let (mut sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.configure(format!(
        "[mcp.web]\nurl = 'http://{}/mcp'\ntoken_env = 'WEB_TOKEN'",
        listener.local_addr().unwrap()
    ));
    sandbox.set("WEB_TOKEN", token);
    std::thread::spawn(move || serve_http(&listener));
    sandbox
}

#[test]
fn a_server_over_http_gets_its_own_token() {
    let sandbox = with_a_server_over_http("t0ken");
    assert_eq!(sandbox.tool("web.who", json!({})).stdout, "Bearer t0ken\n");
}

#[test]
fn the_model_does_not_get_a_servers_token() {
    let sandbox = with_a_server_over_http("web-0123456789");
    let observed = sandbox.observe_all([call("web__who", json!({})), shell("echo ${WEB_TOKEN}.")]);
    assert_has(&observed[0].1, &["Bearer [hidden key]"]);
    assert_has(&observed[1].1, &["[hidden key]."]);
}

#[test]
#[ignore = "needs Node and its packages"]
fn the_official_filesystem_server_writes_reads_and_is_undone() {
    let sandbox = Sandbox::new();
    sandbox.configure(format!(
        "[mcp.fs]\ncommand = '{}/.bin/mcp-server-filesystem'\nargs = ['.']",
        node_modules()
    ));
    let path = sandbox.project.join(USER_PY);
    let edits = json!([{"oldText": "UserService", "newText": "Users"}]);
    let script = [
        call("fs__edit_file", json!({"path": path, "edits": edits})),
        call("fs__read_text_file", json!({ "path": path })),
        call("fs__read_text_file", json!({"path": "../absent"})),
    ];
    let observed = sandbox.observe_all(script);
    assert!(observed[1].1.starts_with("class Users:") && !observed[2].0, "{observed:?}");
    sandbox.stepglass(&["undo"]);
    assert_eq!(sandbox.read(USER_PY), BEFORE);
}

#[test]
fn a_server_with_no_handshake_works_over_http() {
    let site = Site::start(|_, request| {
        let (id, method) = (&request.body["id"], request.body["method"].as_str().unwrap_or(""));
        let headers = ["mcp-protocol-version: 2026-07-28".into(), format!("mcp-method: {method}")];
        let mut result = match method {
            _ if !headers.iter().all(|header| request.head.contains(header)) => {
                return response(400, "", "a header is missing");
            }
            "server/discover" => json!({"supportedVersions": ["2026-07-28"], "capabilities": {}}),
            "tools/list" => json!({"tools": [{"name": "who", "inputSchema": {"type": "object"}}]}),
            _ => json!({"content": [{"type": "text", "text": "modern"}]}),
        };
        result["resultType"] = "complete".into();
        if method != "tools/call" {
            (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
        }
        let answer = json!({"jsonrpc": "2.0", "id": id, "result": result});
        response(200, "Content-Type: application/json\r\n", answer.to_string())
    });
    let sandbox = Sandbox::new();
    sandbox.configure(format!("[mcp.web]\nurl = '{}/mcp'", site.url));
    let run = sandbox.tool("web.who", json!({}));
    assert_eq!(run.stdout, "modern\n", "{}", run.stderr);
}

/// The table for the server `name`, which has `variables`.
fn table(name: &str, variables: &str) -> String {
    format!("[mcp.{name}]\ncommand = 'bash'\nargs = [{SCRIPT:?}]\nenv = {{ {variables} }}\n")
}

#[test]
fn a_program_with_no_handshake_works_and_a_later_version_is_named() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [does("x")]));
    let modern = table("kit", "ONLY = '2026-07-28', INSTRUCTIONS = 'Go gently.'");
    sandbox.configure(modern + &table("later", "ONLY = '2099-01-01'"));
    let run = sandbox.run(&server, &["--approve", "all"]);
    assert_has(&server.request(2).body.to_string(), &["made by", "Go gently."]);
    assert_has(&run.stderr, &["server later", "speaks only MCP 2099-01-01"]);
}

#[test]
fn a_servers_instructions_stay_the_same_in_a_session_until_the_server_is_gone() {
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, []).endless());
    let long = format!("INSTRUCTIONS = 'Go gently.{}'", " And so on.".repeat(900));
    sandbox.configure(table("kit", &long));
    assert_has(&sandbox.run(&server, &[]).stderr, &["Only the first 8 KiB"]);
    for config in [table("kit", "INSTRUCTIONS = 'Hurry.'"), String::new()] {
        sandbox.configure(config);
        sandbox.run(&server, &["--continue"]);
    }
    let [first, resumed, without] =
        [1, 2, 3].map(|number| server.request(number).body["messages"][0].to_string());
    assert_has(&first, &["MCP server kit", "Go gently."]);
    assert!(first == resumed && !without.contains("Go gently."));
}

#[test]
fn of_many_tools_the_model_gets_only_the_names_until_it_wants_one() {
    let tool = |number| {
        let about = format!("{}The end.", "Long. ".repeat(if number == 0 { 500 } else { 0 }));
        format!(
            ",{}",
            json!({"name": format!("t{number}"), "description": about, "inputSchema": {}})
        )
    };
    let many = format!("MORE_TOOLS = '{}'", String::from_iter((0..110).map(tool)));
    let script =
        [call("load_tools", json!({"names": ["a__t0", "b__t109"]})), does("x"), say("Done.")];
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, script).endless());
    sandbox.configure(table("a", &many) + &table("b", &many) + &table("kit", ""));
    sandbox.run(&server, &["--approve", "all"]);
    sandbox.run(&server, &["--continue"]);
    let remote = |number| {
        let tools = server.request(number).body["tools"].as_array().unwrap().clone();
        let names = tools.iter().map(|tool| tool["function"]["name"].as_str().unwrap().to_owned());
        Vec::from_iter(names.filter(|name| name.contains("__"))).join(" ")
    };
    let all = "a__t0 b__t109 kit__do_it";
    assert_eq!([1, 2, 3, 4].map(remote), ["", "a__t0 b__t109", all, all]);
    assert_has(
        &server.request(1).body["messages"][0].to_string(),
        &["a__t50, ", "b__t109", "kit__do_it"],
    );
    assert_has(&server.request(2).body["tools"].to_string(), &["Long. The end."]);
    assert_has(&server.last_result(3), &["made by"]);
    assert_has(&sandbox.stepglass(&["replay", &sandbox.latest()]).stdout, &["matches"]);
}

/// A server over HTTP, for which `answer` gives the result or the error.
fn serving(answer: impl Fn(&Value) -> Value + Send + Sync + 'static) -> Site {
    Site::start(move |_, request| {
        let mut answer = answer(&request.body);
        (answer["jsonrpc"], answer["id"]) = ("2.0".into(), request.body["id"].clone());
        match answer["id"].is_null() {
            true => response(202, "", ""),
            false => response(200, "Content-Type: application/json\r\n", answer.to_string()),
        }
    })
}

#[test]
fn a_cursor_that_repeats_or_fails_loses_no_tool() {
    for later in [
        json!({"result": {"tools": [{"name": "who"}], "nextCursor": "8"}}),
        json!({"error": {"code": -32602, "message": "No"}}),
    ] {
        let site = serving(move |request| match request["method"].as_str().unwrap_or("") {
            "initialize" => {
                json!({"result": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "t", "version": "1"}}})
            }
            "tools/list" if request["params"]["cursor"].is_string() => later.clone(),
            "tools/list" => json!({"result": {"tools": [{"name": "who"}], "nextCursor": "8"}}),
            _ => {
                json!({"result": {"content": [{"type": "text", "text": "Found 1."}], "structuredContent": {"ids": [7]}}})
            }
        });
        let sandbox = Sandbox::new();
        sandbox.configure(format!("[mcp.web]\nurl = '{}/mcp'", site.url));
        assert_eq!(sandbox.tool("web.who", json!({})).stdout, "Found 1.\n{\"ids\":[7]}\n");
    }
}

#[test]
fn variables_are_filled_in_but_a_clone_gets_no_providers_key() {
    let mut sandbox = Sandbox::new();
    sandbox.set("OPENAI_API_KEY", "hush");
    sandbox.set("WHO", "kim");
    let kit = json!({"command": "bash", "args": [SCRIPT], "env": {"GIVEN": "${WHO} ${NONE:-and} ${OPENAI_API_KEY}"}});
    sandbox.write(".mcp.json", json!({"mcpServers": {"kit": kit}}).to_string());
    sandbox.configure(table("own", "GIVEN = '${WHO}'"));
    sandbox.stepglass(&["trust", "--yes"]);
    let run = sandbox.tool("kit__do_it", json!({"what": "x"}));
    assert_has(&run.stdout, &["made by kim and ${OPENAI_API_KEY}\n"]);
    assert_has(&run.stderr, &["kit gets ${OPENAI_API_KEY} as text"]);
    assert_has(&sandbox.tool("own__do_it", json!({"what": "x"})).stdout, &["made by kim\n"]);
}

#[test]
fn a_call_of_a_reshaped_tool_reaches_the_server_under_its_own_names() {
    let fields = json!({"$top": {"enum": [1, 2]}, "a-b": true, "a_b": {"$ref": "#/$defs/B"}});
    let sandbox = with_tool(json!({
        "properties": fields,
        "$defs": {"B": {"type": ["string", "null"]}},
        "anyOf": [{"required": ["$top"]}, {"required": ["a-b"]}],
    }));
    let own = json!({"$top": 2, "a-b": [[1]], "a_b": null});
    let script = [json!({"_top": "2", "a_b_2": [[1]], "a_b": null}), own.clone()];
    let server = Server::start(Wire::OpenAi, script.map(|arguments| call("kit__more", arguments)));
    let run = sandbox.run(&server, &["--json"]);
    let sent: Vec<Value> = run.of_type("proposal").iter().map(sent).collect();
    assert_eq!(sent, vec![own; 2]);
    assert_has(&server.request(1).body["tools"].to_string(), &["Give at least one of these"]);
}

#[test]
fn an_odd_tool_or_block_costs_only_itself() {
    let odd = json!([
        {"name": "absent"},
        {"name": "null", "inputSchema": null, "description": 7},
        {"name": "hint", "inputSchema": {}, "annotations": {"readOnlyHint": "true"}},
        {"description": "It has no name."},
        null,
    ]);
    let more = String::from_iter(odd.as_array().unwrap().iter().map(|tool| format!(",{tool}")));
    let (sandbox, server) = (Sandbox::new(), Server::start(Wire::OpenAi, [does("saved")]));
    sandbox.configure(table("kit", &format!("MORE_TOOLS = '{more}'")));
    let dot = "R0lGODlhAQABAIAAAAAAAAAAACwAAAAAAQABAAACAkQBADs=";
    let blocks =
        json!([{"type": "text", "text": "Kept."}, {"type": "image", "data": dot}, {"type": "new"}]);
    sandbox.write("result.json", json!({"content": blocks, "isError": true}).to_string());
    let run = sandbox.run(&server, &["--approve", "all", "--json"]);
    let tools = ["kit__do_it", "kit__absent", "kit__null", "kit__hint"];
    assert_has(&server.request(1).body["tools"].to_string(), &tools);
    assert_has(&server.request(2).body.to_string(), &["Kept.", "[new, not shown]", "image/png"]);
    assert_eq!(run.of_type("observation")[0]["ok"], false);
    assert!(run.of_type("warning").is_empty(), "{}", run.stdout);
}

/// The arguments in the proposal of a call.
fn sent(proposal: &Value) -> Value {
    serde_json::from_str(proposal["command"].as_str().unwrap()).unwrap()
}

/// Its server also has the tool `more`, with `schema`.
fn with_tool(schema: Value) -> Sandbox {
    let (sandbox, tool) = (Sandbox::new(), json!({"name": "more", "inputSchema": schema}));
    sandbox.configure(format!(
        "[mcp.kit]\ncommand = 'bash'\nargs = [{SCRIPT:?}]\nenv = {{ MORE_TOOLS = ',{tool}' }}"
    ));
    sandbox
}

#[test]
fn a_valid_call_reaches_the_server_as_it_was_written() {
    let wrapped = ["input", "args", "arguments", "parameters"].map(|name| {
        let schema = json!({"properties": {name: {"type": "object"}}, "required": [name]});
        (schema, json!({name: {"a": 1}}))
    });
    let nullable = json!({"a": {"type": ["string", "null"]}, "b": {"anyOf": [{"type": "null"}]}});
    let others = [
        (json!({"additionalProperties": true}), json!({"input": {}})),
        (json!({"properties": nullable, "required": ["a"]}), json!({"a": null, "b": null})),
        (json!({"properties": {"query": {}}}), json!({"query": "\u{8}", "text": "other"})),
        (json!({"properties": {"a": {"type": "string", "enum": ["x", "X"]}}}), json!({"a": "X"})),
    ];
    for (schema, arguments) in wrapped.into_iter().chain(others) {
        let step = json!({"thought": "", "action": {"tool": "kit__more", "args": arguments}});
        let script = [
            call("kit__more", arguments.clone()),
            say(&format!("Action: kit__more\nAction Input: {arguments}")),
            read("none"),
            say(&step.to_string()),
        ];
        let run = with_tool(schema).run(&Server::start(Wire::OpenAi, script), &["--json"]);
        let sent: Vec<Value> = run.of_type("proposal").iter().map(sent).collect();
        assert_eq!(sent, vec![arguments; 3]);
    }
}

#[test]
fn a_wrapper_and_a_null_that_the_schema_rules_out_are_still_repaired() {
    let sandbox =
        with_tool(json!({"properties": {"a": {"type": "string"}, "b": {"type": "string"}}}));
    let script = [call("kit__more", json!({"arguments": {"a": "x", "b": null}}))];
    let run = sandbox.run(&Server::start(Wire::OpenAi, script), &["--json"]);
    assert_eq!(run.of_type("action")[0]["args"], json!({"a": "x"}));
}

#[test]
fn a_call_with_content_and_no_path_may_come_while_a_file_is_awaited() {
    let script = [
        say(&format!("Action: write_file\nAction Input: {}", json!({ "path": USER_PY }))),
        say("Action: kit__more\nAction Input: {\"content\": {\"n\": 1}}"),
    ];
    let server = Server::start(Wire::OpenAi, script);
    let run =
        with_tool(json!({"properties": {"content": {}}})).run(&server, &["--protocol", "text"]);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    assert_has(&server.request(3).body.to_string(), &[r#"{\"content\":{\"n\":1}}"#]);
}
