//! Calls in the shapes that other agents' tools have, put into ours. What only differs in a name is
//! in `spelling`. A shape with more than one meaning is left as it is, and so gets refused.

use ignore::types::TypesBuilder;
use itertools::Itertools;
use serde_json::{Value, json};

use super::spelling::{is_harmless, names, squashed};
use super::{Args, RawCall, Repair, Repairs};
use crate::code::{Options, TextQuery};
use crate::{plain, shell};

/// A longer timeout in whole thousands is taken for milliseconds. Nobody waits over an hour for a command.
const LONGEST_SECONDS: f64 = 3600.0;

/// Rewrites a `call` whose name means the built-in `tool`. Returns the tool that it is for, if that is another.
pub(super) fn translate(
    tool: &str,
    call: &mut RawCall,
    repairs: &mut Repairs,
) -> Option<&'static str> {
    let mut shape = Shape { name: &call.name, args: &mut call.named, repairs };
    shape.drop_defaults();
    match tool {
        "edit_file" => return shape.edit(),
        "apply_patch" => return shape.patch(),
        "execute_command" => return shape.command(),
        "read_file" => shape.read(),
        "search_code" => shape.search(),
        "job" => shape.job(),
        "ask_user" => shape.questions(),
        _ => {}
    }
    None
}

struct Shape<'a> {
    /// The tool's name as the model wrote it.
    name: &'a str,
    args: &'a mut Args,
    repairs: &'a mut Repairs,
}

impl Shape<'_> {
    /// The key under which one of the space-separated `spellings` is given.
    fn key(&self, spellings: &str) -> Option<String> {
        let mut given = self.args.iter().filter(|(_, value)| !value.is_null());
        Some(given.find(|(key, _)| plain::is_listed(spellings, &squashed(key)))?.0.clone())
    }

    /// The key under which our argument `name` is given, in any spelling.
    fn key_for(&self, name: &str) -> Option<String> {
        self.args.keys().find(|key| names(name, key)).cloned()
    }

    /// Replaces an argument with our argument `name`, if that is not given and `convert` makes a value of it.
    fn turn(
        &mut self,
        spellings: &str,
        name: &str,
        convert: impl FnOnce(&Value) -> Option<Value>,
    ) -> bool {
        let Some(key) = self.key(spellings).filter(|_| self.key_for(name).is_none()) else {
            return false;
        };
        let Some(value) = convert(&self.args[&key]) else { return false };
        self.args.shift_remove(&key);
        self.args.insert(name.into(), value);
        self.repairs.note(Repair::alias(&key, name));
        true
    }

    /// Leaves out the options of other agents' tools where they ask for what happens here anyway.
    fn drop_defaults(&mut self) {
        self.args.retain(|key, value| {
            let is_default = match squashed(key).as_str() {
                "dangerouslydisablesandbox" | "withescalatedpermissions" | "tty" => *value == false,
                "sandboxpermissions" => *value == "use_default",
                "shell" => value.as_str().is_some_and(is_shell),
                "env" => *value == json!({}),
                _ => false,
            };
            self.repairs.note_if(is_default, Repair::unknown_argument(key));
            !is_default
        });
        for (_, value) in
            self.args.iter_mut().filter(|(key, _)| *key != "pattern" && names("glob", key))
        {
            if let Some(globs) = words_of(value) {
                *value = globs.join(",").into();
            }
        }
    }

    /// OpenAI's own tool names one file and what to do with it.
    fn patch(&mut self) -> Option<&'static str> {
        self.turn("operation", "patch", |operation| {
            let kinds =
                [("create_file", "Add"), ("update_file", "Update"), ("delete_file", "Delete")];
            let (_, kind) = kinds.into_iter().find(|(name, _)| operation["type"] == *name)?;
            let (path, diff) =
                (operation["path"].as_str()?, operation["diff"].as_str().unwrap_or(""));
            Some(format!("*** {kind} File: {path}\n{diff}").into())
        });
        self.search_blocks().then_some("edit_file")
    }

    fn read(&mut self) {
        let range = self.key("viewrange linerange").map(|key| self.args[&key].clone());
        if self.turn("viewrange linerange", "offset", |range| range.get(0).cloned()) {
            // -1 stands for the end of the file.
            let last = range.and_then(|range| range.get(1)?.as_u64());
            self.args.extend(last.map(|last| ("end_line".into(), last.into())));
        }
    }

    fn edit(&mut self) -> Option<&'static str> {
        let action = self.args.get("command").and_then(Value::as_str).map(squashed);
        let action =
            action.filter(|action| plain::is_listed("view create strreplace insert", action));
        if action.is_some() {
            self.args.shift_remove("command");
        }
        match action.as_deref() {
            Some("view") => {
                self.read();
                return Some("read_file");
            }
            Some("create") => return Some("write_file"),
            // That tool deletes the old text if it is given no new one.
            Some("strreplace") if self.key_for("new").is_none() => {
                _ = self.args.insert("new".into(), "".into())
            }
            _ => {}
        }
        if self.turn("insertline", "end_line", |line| line.as_u64().map(Value::from)) {
            let next = self.args["end_line"].as_u64().map(|line| line.saturating_add(1));
            self.args.insert("start_line".into(), json!(next));
        }
        // Each edit of a list may name the file once more.
        let path = self.key_for("path").map(|key| self.args[&key].clone());
        let edits = self.args.get_mut("edits").and_then(Value::as_array_mut).into_iter().flatten();
        for edit in edits.filter_map(Value::as_object_mut) {
            edit.retain(|key, value| {
                let is_spare =
                    is_harmless(key) || names("path", key) && Some(&*value) == path.as_ref();
                self.repairs.note_if(is_spare, Repair::unknown_argument(key));
                !is_spare
            });
        }
        let inserts = self.args.get("edit_mode").is_some_and(|mode| mode == "insert");
        self.turn("cellnumber", "cell", |index| {
            Some(index.as_u64()?.saturating_add(u64::from(!inserts)).to_string().into())
        });
        let is_patch = self.key("patch diff").is_some() && self.key_for("old").is_none();
        (is_patch && !self.search_blocks()).then_some("apply_patch")
    }

    /// Turns blocks of `<<<<<<< SEARCH`, `=======` and `>>>>>>> REPLACE` into a list of edits.
    fn search_blocks(&mut self) -> bool {
        let is_read = self.turn("patch diff", "edits", |text| blocks(text.as_str()?));
        self.repairs.note_if(is_read, Repair::SearchBlocks);
        is_read
    }

    fn search(&mut self) {
        let is_pattern = self.key("pattern").is_some()
            || self.turn("regex regexp", "query", |query| query.is_string().then(|| query.clone()));
        let mode = |is_regex: bool| json!(if is_regex { "regex" } else { "text" });
        self.turn("regex isregex isregexp useregex", "mode", |flag| flag.as_bool().map(mode));
        self.turn("literal fixedstrings", "mode", |flag| Some(mode(!flag.as_bool()?)));
        let query = self.key_for("query").and_then(|key| self.args[&key].as_str());
        let is_regex = |query: &str| {
            query.contains(|sign| r"\.+*?()|[]{}^$".contains(sign))
                && TextQuery::of(query, true, Options::default()).is_ok()
        };
        if is_pattern && self.key("mode notinside").is_none() && query.is_some_and(is_regex) {
            self.args.insert("mode".into(), mode(true));
            self.repairs.note(Repair::PatternAsRegex);
        }
        self.turn("casesensitive", "ignore_case", |flag| Some((!flag.as_bool()?).into()));
        self.turn("outputmode", "files_only", |mode| match mode.as_str()? {
            "content" => Some(false.into()),
            "files_with_matches" | "count" => Some(true.into()),
            _ => None,
        });
        // Here `pattern` is the query, though it is also a name for a glob.
        let has_glob = self.args.keys().any(|key| key != "pattern" && names("glob", key));
        if let Some(glob) = self
            .args
            .get("type")
            .and_then(Value::as_str)
            .filter(|_| !has_glob)
            .and_then(glob_of_type)
        {
            self.args.shift_remove("type");
            self.args.insert("glob".into(), glob.into());
            self.repairs.note(Repair::alias("type", "glob"));
        }
        // Lines always have their numbers.
        self.args.shift_remove("-n");
    }

    fn command(&mut self) -> Option<&'static str> {
        self.timeout();
        let key = self.key_for("command")?;
        let extra = self.key("args argv arguments").filter(|extra| self.args[extra].is_array());
        let listed = |text: &str| serde_json::from_str(text).ok().filter(Value::is_array);
        let words = match (&self.args[&key], &extra) {
            (Value::String(program), Some(extra)) if !program.contains(' ') => {
                words_of(&self.args[extra]).map(|rest| [vec![program.clone()], rest].concat())
            }
            (Value::String(text), None) => listed(text).as_ref().and_then(words_of),
            (list, None) => words_of(list),
            _ => None,
        };
        if let Some(words) = words {
            extra.iter().for_each(|extra| _ = self.args.shift_remove(extra));
            self.args[&key] = line_of(&words).into();
            self.repairs.note(Repair::Argv);
        }
        let (folder, patch) = patch_in(self.args[&key].as_str()?)?;
        if let Some(folder) = folder {
            let cwd = self.key_for("cwd").unwrap_or("cwd".into());
            let base = self.args.get(&cwd).and_then(Value::as_str).unwrap_or("");
            let joined = std::path::Path::new(base).join(folder);
            self.args.insert(cwd, joined.to_string_lossy().into());
        }
        self.args.retain(|given, _| {
            *given != key && !names("timeout", given) && !names("background", given)
        });
        self.args.insert("patch".into(), patch.into());
        Some("apply_patch")
    }

    fn timeout(&mut self) {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let seconds = |milliseconds: f64| json!((milliseconds / 1000.0).ceil() as u64);
        let is_turned =
            self.turn("timeoutms timeoutmillis timeoutmilliseconds", "timeout", |value| {
                number(value).map(seconds)
            });
        // Claude Code's tool is called just so, and counts in milliseconds.
        let is_milliseconds = |given: &f64| {
            self.name == "Bash" && *given >= 1000.0
                || *given > LONGEST_SECONDS && given % 1000.0 == 0.0
                || *given > crate::config::LONGEST_WAIT_SECONDS as f64
        };
        let given = self
            .args
            .get("timeout")
            .filter(|_| !is_turned)
            .and_then(number)
            .filter(is_milliseconds);
        self.args.extend(given.map(|given| ("timeout".into(), seconds(given))));
        self.repairs.note_if(is_turned || given.is_some(), Repair::Milliseconds);
    }

    /// Other agents have a tool for each action.
    fn job(&mut self) {
        let typed = self.key_for("text").and_then(|key| self.args.get_mut(&key));
        let action = match (squashed(self.name).as_str(), typed) {
            ("killshell" | "killbash" | "taskstop", _) => "stop",
            ("writestdin", Some(Value::String(text))) if !text.is_empty() => {
                text.truncate(text.strip_suffix('\n').unwrap_or(text).len());
                "input"
            }
            ("bashoutput" | "writestdin" | "taskoutput", _) => "output",
            _ => return,
        };
        self.args.entry("action").or_insert(action.into());
    }

    /// Makes one text of several questions, and of the answers that they offer.
    fn questions(&mut self) {
        let worded = |question: &Value| {
            let option = |option: &Value| {
                let label = option.as_str().or(option["label"].as_str()).unwrap_or("");
                let meaning = option["description"].as_str().map(|text| format!(": {text}"));
                format!("\n- {label}{}", meaning.unwrap_or_default())
            };
            let options = question["options"].as_array().into_iter().flatten().map(option);
            Some(format!("{}{}", question["question"].as_str()?, String::from_iter(options)))
        };
        self.turn("questions", "question", |all| {
            Some(
                all.as_array()?.iter().map(worded).collect::<Option<Vec<_>>>()?.join("\n\n").into(),
            )
        });
        if self.args.get("options").is_some_and(Value::is_array)
            && let Some(text) = worded(&Value::Object(self.args.clone()))
        {
            self.args.shift_remove("options");
            self.args["question"] = text.into();
            self.repairs.note(Repair::alias("options", "question"));
        }
    }
}

/// The glob for one of ripgrep's names of file types, such as `py`.
fn glob_of_type(name: &str) -> Option<String> {
    let known = TypesBuilder::new().add_defaults().definitions();
    Some(known.iter().find(|kind| kind.name() == name)?.globs().join(","))
}

fn words_of(list: &Value) -> Option<Vec<String>> {
    let words = list.as_array().filter(|words| !words.is_empty())?;
    words.iter().map(|word| word.as_str().map(String::from)).collect()
}

fn is_shell(program: &str) -> bool {
    matches!(program.rsplit('/').next(), Some("bash" | "sh"))
}

/// The command line that runs `words`. One that only starts a shell on a line is that line.
fn line_of(words: &[String]) -> String {
    match words {
        // No program has such a name.
        [line] if line.contains(' ') && !line.starts_with(['/', '.']) => line.clone(),
        [program, flags, line] if is_shell(program) && plain::is_listed("-c -lc -cl", flags) => {
            line.clone()
        }
        _ => shell::join(words),
    }
}

/// The folder and the patch of a line that does nothing but call `apply_patch`, which is no program.
fn patch_in(line: &str) -> Option<(Option<String>, String)> {
    let start = line
        .find("apply_patch")
        .filter(|_| line.contains("*** Begin Patch") || line.contains("\n+++ "))?;
    let folder = match line[..start].trim() {
        "" => None,
        before => match shell::simple_commands(before.strip_suffix("&&")?)?.concat().as_slice() {
            [cd, folder] if cd == "cd" => Some(folder.clone()),
            _ => return None,
        },
    };
    let Some(document) = line[start + "apply_patch".len()..].trim().strip_prefix("<<") else {
        let [_, patch] = shell::simple_commands(&line[start..])?.concat().try_into().ok()?;
        return Some((folder, patch));
    };
    let (word, rest) = document.split_once('\n')?;
    let (patch, last) = rest.rsplit_once('\n')?;
    (word.trim_matches([' ', '-', '\'', '"']) == last.trim()).then(|| (folder, patch.into()))
}

/// The edits in `text`, if it is nothing but search and replace blocks.
fn blocks(text: &str) -> Option<Value> {
    let is_marker = |line: &str, signs: &[char], word: &str| {
        let rest = line.trim_end().trim_start_matches(signs);
        rest == word && line.trim_end().len() >= word.len() + 5
    };
    let (mut lines, mut edits) = (text.lines(), Vec::new());
    while let Some(first) = lines.find(|line| !line.trim().is_empty()) {
        is_marker(first, &['<', '-'], " SEARCH").then_some(())?;
        let body = Vec::from_iter(
            lines.by_ref().take_while_inclusive(|line| !is_marker(line, &['>', '+'], " REPLACE")),
        );
        let (_, body) =
            body.split_last().filter(|(last, _)| is_marker(last, &['>', '+'], " REPLACE"))?;
        let (old, new) = body.split(|line| is_marker(line, &['='], "")).collect_tuple()?;
        edits.push(json!({"old": old.join("\n"), "new": new.join("\n")}));
    }
    (!edits.is_empty()).then(|| edits.into())
}

#[cfg(test)]
mod tests {
    use super::super::ToolSet;
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Delete File: a\n*** End Patch";

    fn read(name: &str, args: Value) -> Result<(String, Value, Vec<String>), String> {
        let call = RawCall { named: args.as_object().unwrap().clone(), ..RawCall::new(name) };
        let mut repairs = Repairs::default();
        let (tool, fitted) = ToolSet::built_in().repair(call, &mut repairs)?;
        let call = tool.call(fitted)?;
        Ok((call.name, call.args.into(), repairs.phrases()))
    }

    #[test]
    fn the_calls_of_other_agents_are_read_and_each_repair_is_named() {
        let heredoc = format!("cd api && apply_patch <<'EOF'\n{PATCH}\nEOF\n");
        let blocks = "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE";
        #[rustfmt::skip]
        let cases = [
            ("shell", json!({"command": ["bash", "-lc", "a | b"], "workdir": "x", "timeout_ms": 1500}), "execute_command", json!({"command": "a | b", "cwd": "x", "timeout": 2})),
            ("shell", json!({"command": ["echo", "a b", "$x"]}), "execute_command", json!({"command": "echo 'a b' '$x'"})),
            ("exec", json!({"command": "git", "args": ["status"]}), "execute_command", json!({"command": "git status"})),
            ("exec_command", json!({"cmd": ["a | b"], "login": true, "tty": false, "shell": "bash"}), "execute_command", json!({"command": "a | b"})),
            ("apply_patch", json!({"operation": {"type": "update_file", "path": "a", "diff": "-a"}}), "apply_patch", json!({"patch": "*** Update File: a\n-a"})),
            ("multiedit", json!({"filePath": "a", "edits": [{"filePath": "a", "oldString": "a", "newString": "b"}]}), "edit_file", json!({"path": "a", "edits": [{"old": "a", "new": "b"}]})),
            ("Bash", json!({"command": "a", "timeout": 2000}), "execute_command", json!({"command": "a", "timeout": 2})),
            ("execute_command", json!({"command": "a", "timeout": 120_000}), "execute_command", json!({"command": "a", "timeout": 120})),
            ("shell", json!({"command": ["apply_patch", PATCH]}), "apply_patch", json!({"patch": PATCH})),
            ("bash", json!({"command": heredoc}), "apply_patch", json!({"patch": PATCH, "cwd": "api"})),
            ("apply_patch", json!({"input": PATCH}), "apply_patch", json!({"patch": PATCH})),
            ("edit_file", json!({"path": "a", "diff": "@@\n-a\n+b"}), "apply_patch", json!({"path": "a", "patch": "@@\n-a\n+b"})),
            ("replace_in_file", json!({"path": "a", "diff": blocks}), "edit_file", json!({"path": "a", "edits": [{"old": "a", "new": "b"}]})),
            ("MultiEdit", json!({"file_path": "a", "edits": [{"old_string": "a", "new_string": "b", "replace_all": "true"}]}), "edit_file", json!({"path": "a", "edits": [{"old": "a", "new": "b", "all": true}]})),
            ("str_replace_editor", json!({"command": "view", "path": "a", "view_range": [3, 9]}), "read_file", json!({"path": "a", "offset": 3, "end_line": 9})),
            ("str_replace_editor", json!({"command": "create", "path": "a", "file_text": "b"}), "write_file", json!({"path": "a", "content": "b"})),
            ("str_replace_editor", json!({"command": "insert", "path": "a", "insert_line": 2, "new_str": "b"}), "edit_file", json!({"path": "a", "new": "b", "start_line": 3, "end_line": 2})),
            ("Grep", json!({"pattern": "a|b", "-i": true, "-C": 2, "-n": true, "type": "go"}), "search_code", json!({"query": "a|b", "mode": "regex", "ignore_case": true, "context": 2, "glob": "*.go"})),
            ("grep", json!({"pattern": "f("}), "search_code", json!({"query": "f("})),
            ("move_file", json!({"source": "a", "destination": "b"}), "move_file", json!({"path": "a", "to": "b"})),
            ("KillShell", json!({"shell_id": "2"}), "job", json!({"id": 2, "action": "stop"})),
            ("Task", json!({"prompt": "find it", "subagent_type": "Explore"}), "subagent", json!({"task": "find it"})),
            ("WebFetch", json!({"url": "http://a", "prompt": "sum up"}), "fetch_url", json!({"url": "http://a"})),
            ("AskUserQuestion", json!({"questions": [{"question": "Which?", "options": [{"label": "a"}]}]}), "ask_user", json!({"question": "Which?\n- a"})),
        ];
        for (name, given, tool, wanted) in cases {
            let (read_as, args, repairs) = read(name, given.clone()).unwrap();
            assert_eq!((read_as.as_str(), args), (tool, wanted), "{given}");
            assert!(!repairs.is_empty(), "{given}");
        }
    }

    #[test]
    fn what_has_two_meanings_is_left_as_it_is() {
        let args = |given: Value| read("execute_command", given).map(|(_, args, _)| args);
        let more = format!("apply_patch <<EOF\n{PATCH}\nEOF\nrm b");
        for given in [
            json!({"command": "a", "timeout": 7200}),
            json!({"command": more}),
            json!({"command": "[ -f a ]"}),
        ] {
            assert_eq!(args(given.clone()), Ok(given));
        }
        assert!(
            args(json!({"command": "a", "env": {"A": "1"}}))
                .unwrap_err()
                .contains("no argument `env`")
        );
        assert_eq!(blocks("<<<<<<< SEARCH\na\n=======\n=======\nb\n>>>>>>> REPLACE"), None);
    }
}
