//! The random model. Whatever it asks to write or to run carries a marker that occurs nowhere else.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use fastrand::Rng;

use super::text::{self, one_of};
use crate::support::*;

pub const FILES: [&str; 4] = ["app.py", "lib/深い.rs", "notes.md", "lib/a b.js"];
const SCRATCH_FILES: [&str; 4] = ["new/a.py", "new/b.json", "new/deep/c.txt", "d.sh"];
/// The server falls silent ahead of this.
const STALL: char = '§';

/// It has three places to edit, far enough apart to be hunks of their own.
pub fn file_text(first_line: &str) -> String {
    let line = |number: usize| match number % 12 {
        0 => format!("slot_{} = 'empty'\n", number / 12),
        _ => format!("value_{number} = {number}  # 第{number}行\n"),
    };
    format!("{first_line}\n{}", String::from_iter((0..30).map(line)))
}

pub struct Model(Mutex<State>);

struct State {
    dice: Rng,
    markers: HashSet<String>,
    /// How many replies there were of each kind.
    kinds: BTreeMap<&'static str, usize>,
}

impl Model {
    pub fn new(dice: Rng) -> Self {
        Self(Mutex::new(State { dice, markers: HashSet::new(), kinds: BTreeMap::new() }))
    }

    pub fn reply(&self, wire: Wire, request: &Value) -> Reply {
        let mut state = self.0.lock().unwrap();
        let is_native = request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        let (kind, reply) = match state.dice.u8(..100) {
            0..7 => ("faults", state.fault()),
            7..12 => ("mangled calls", state.mangled(wire)),
            12..24 => ("answers", say(&text::markdown(&mut state.dice))),
            _ if is_native => ("native calls", state.native_calls(wire)),
            _ => ("calls in text", state.call_in_text()),
        };
        *state.kinds.entry(kind).or_default() += 1;
        reply
    }

    pub fn steps(&self) -> usize {
        self.0.lock().unwrap().kinds.values().sum()
    }

    pub fn summary(&self) -> String {
        format!("replies: {:?}", self.0.lock().unwrap().kinds)
    }

    /// Those that it has given out. A key may have made something like one out of another.
    pub fn markers_in(&self, text: &str) -> Vec<String> {
        let state = self.0.lock().unwrap();
        let candidates = text.match_indices("MARK").filter_map(|(at, _)| text.get(at..at + 12));
        candidates.filter(|marker| state.markers.contains(*marker)).map(String::from).collect()
    }
}

impl State {
    fn marker(&mut self) -> String {
        let marker = format!("MARK{:08x}", self.dice.u32(..));
        self.markers.insert(marker.clone());
        marker
    }

    fn native_calls(&mut self, wire: Wire) -> Reply {
        let mut reply = Reply::default();
        if self.dice.u8(..3) == 0 {
            reply = reply.saying(&text::markdown(&mut self.dice));
        }
        // The other two servers would ask for thinking back by the call's id, which recurs in a
        // session that has been through several of them.
        if matches!(wire, Wire::Ollama | Wire::Anthropic) && self.dice.bool() {
            reply = reply.thinking(&text::words(&mut self.dice, 20));
        }
        for _ in 0..self.dice.choice([1, 1, 1, 1, 1, 3]).unwrap() {
            let (tool, arguments) = self.action();
            reply = reply.and(tool, arguments);
        }
        reply
    }

    fn call_in_text(&mut self) -> Reply {
        let (thought, (tool, arguments)) = (text::words(&mut self.dice, 10), self.action());
        say(&format!("Thought: {thought}\nAction: {tool}\nAction Input: {arguments}"))
    }

    fn action(&mut self) -> (&'static str, Value) {
        let marker = self.marker();
        let dice = &mut self.dice;
        let (file, scratch) = (one_of(dice, &FILES), one_of(dice, &SCRATCH_FILES));
        let (words, slot) = (text::words(dice, 8), dice.u8(..3));
        let run = |program: &str| format!("soak-mark {marker}; {program}");
        match dice.u8(..100) {
            0..16 => ("read_file", json!({"path": one_of(dice, &[file, file, scratch, ".env"])})),
            16..20 => ("list_files", json!({})),
            20..28 => {
                let mode = one_of(dice, &["text", "regex", "ast", "symbol"]);
                ("search_code", json!({"query": one_of(dice, &["slot_1", &words]), "mode": mode}))
            }
            28..30 => ("explain_concept", json!({"name": "UserService"})),
            30..44 => {
                let (old, new) =
                    (format!("slot_{slot} = "), format!("slot_{slot} = '{marker}' or "));
                ("edit_file", json!({"path": file, "old": old, "new": new}))
            }
            44..52 => {
                let (query, new) = (r"slot_(\d) = .*", format!("slot_${{1}} = '{marker}'"));
                ("replace_pattern", json!({"query": query, "replacement": new, "mode": "regex"}))
            }
            52..64 => {
                let content = file_text(&format!("# {marker} {words}"));
                let path = one_of(dice, &[scratch, scratch, scratch, file, "../outside"]);
                ("write_file", json!({"path": path, "content": content}))
            }
            64..70 => ("delete_file", json!({ "path": scratch })),
            70..72 => ("revert_change", json!({})),
            72..83 => {
                let program = one_of(dice, &["echo done", "false", "soak-noise", "soak-daemon"]);
                ("execute_command", json!({"command": run(program)}))
            }
            83 => (
                "execute_command",
                json!({"command": run(one_of(dice, &["soak-family", "soak-ask"]))}),
            ),
            84..88 => {
                let program = one_of(dice, &["soak-family", "soak-stubborn", "soak-ask"]);
                ("execute_command", json!({"command": run(program), "background": true}))
            }
            88..93 => match one_of(dice, &["output", "input", "stop"]) {
                "input" => ("job", json!({"id": dice.u8(1..4), "action": "input", "text": "Ada"})),
                action => ("job", json!({"id": dice.u8(1..4), "action": action})),
            },
            93..96 => ("update_plan", json!({"items": [{"text": words, "status": "doing"}]})),
            96..99 => ("ask_user", json!({ "question": words })),
            _ => ("give_up", json!({ "reason": words })),
        }
    }

    fn mangled(&mut self, wire: Wire) -> Reply {
        let (tool, arguments) = self.action();
        let whole = arguments.to_string();
        let half = &whole[..whole.floor_char_boundary(whole.len() / 2)];
        match self.dice.u8(..7) {
            // Ollama's arguments are always JSON.
            0 if wire != Wire::Ollama => call(tool, half.into()),
            0 | 1 => say(&format!("Action: {tool}\nAction Input: {half}")),
            2 => {
                say(&format!("<tool_call>{{'name': '{tool}', 'arguments': {whole},}}</tool_call>"))
            }
            3 => call("no_such_tool", arguments),
            4 => call(tool, json!({"path": 7, "surplus": [[null]]})),
            5 => call(tool, arguments).at_limit(),
            _ => say(""),
        }
    }

    fn fault(&mut self) -> Reply {
        let error = |code, words: &str| status(code, json!({"error": {"message": words}}));
        match self.dice.u8(..13) {
            0..2 => error(500, &text::words(&mut self.dice, 10)).header("Retry-After: 0\r\n"),
            2..4 => error(429, "slow down").header("Retry-After: 0\r\n"),
            4 => error(401, "wrong key"),
            5..7 => error(400, "prompt is too long"),
            7..9 => raw(200, &text::markdown(&mut self.dice)),
            9 => {
                let (tool, arguments) = self.action();
                call(tool, arguments).cut()
            }
            10 => say("").hanging_up(),
            11 => say(&format!("Well, {STALL}")).hold_at(STALL),
            _ => say("Too late.").held(),
        }
    }
}
