//! Whole turns of short questions, with scripted replies. They test the harness, and say nothing of any model.

mod locating;

use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::bus::{Check, Clue, Defect, Extent, Focus, Wanted};
use crate::conversation::{Focusing, Sample, SampleResult};
use crate::workspace::{Text, Workspace};

const TEXT: &str = r#""""Helpers for text."""

import re

LIMIT = 80


def shorten(text, width=LIMIT, mark='...'):
    """Cuts `text`, and ends it with an ellipsis.

    Nothing is cut from a text that fits.
    """
    # Most texts fit.
    if len(text) <= width:  # inclusive
        return text

    return text[:width] + mark


class Wrapper:
    def __init__(self, width):
        self.width = width

    def wrap(self, text):
        if not text:
            raise ValueError('nothing to wrap')
        return re.findall('.{%d}' % self.width, text)
"#;

struct Turn {
    folder: TempDir,
    workspace: Workspace,
    state: Focusing,
}

impl Turn {
    fn new(files: &[(&str, &str)], task: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let file = folder.path().join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let workspace = Workspace::open(folder.path()).unwrap();
        Self { folder, workspace, state: Focusing { task: task.into(), ..Focusing::default() } }
    }

    fn on_text(task: &str) -> Self {
        let other = "def wrap_up(items):\n    return [item for item in items if item]\n";
        Self::new(&[("lib/text.py", TEXT), ("lib/lists.py", other)], task)
    }

    fn next(&self) -> Move {
        let conditions =
            Conditions { has_tools: false, is_first_turn: true, can_begin_reply: true, steps: 30 };
        next(&self.workspace, &self.state, conditions)
    }

    fn question(&self) -> Focus {
        let Move::Ask(focus) = self.next() else {
            panic!("nothing is asked for: {}", self.state.task)
        };
        *focus
    }

    /// Replies with `code` in a fence, and gives the file as that leaves it.
    fn reply(&mut self, code: &str) -> Result<String, Defect> {
        self.reply_with(&format!("```\n{code}\n```\nThat does it."))
    }

    fn reply_with(&mut self, reply: &str) -> Result<String, Defect> {
        let focus = self.question();
        let (result, outcome) = match read(&self.workspace, &self.state, &focus, reply, true) {
            Reading::Discarded(defect) => (SampleResult::Discarded(defect.clone()), Err(defect)),
            Reading::Chosen(label) => (SampleResult::Chosen(label.clone()), Ok(label)),
            Reading::Call(tool, arguments) if tool == "edit_file" => {
                (SampleResult::Written, Ok(self.write(&arguments)))
            }
            Reading::Call(_, arguments) => (SampleResult::Written, Ok(arguments.to_string())),
        };
        self.state.samples.push(Sample {
            focus,
            reply: reply.into(),
            is_whole: true,
            result,
            is_overtaken: false,
        });
        outcome
    }

    fn write(&self, arguments: &Value) -> String {
        let file = self.folder.path().join(arguments["path"].as_str().unwrap());
        let text = std::fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
        let mut lines = Vec::from_iter(text.split_inclusive('\n'));
        for edit in arguments["edits"].as_array().map_or(std::slice::from_ref(arguments), |all| all)
        {
            let [first, last] =
                ["start_line", "end_line"].map(|it| edit[it].as_u64().unwrap() as usize);
            let old: String = lines.splice(first - 1..last, edit["new"].as_str()).collect();
            assert_eq!(old, edit["old"]);
        }
        std::fs::write(file, lines.concat()).unwrap();
        lines.concat()
    }

    fn fail_check(&mut self) {
        let check = Check { output: "AssertionError: 3 != 4".into(), ..Check::default() };
        self.state.samples.last_mut().unwrap().result = SampleResult::FailedCheck(check);
    }
}

#[test]
fn the_site_is_found_by_a_name_a_quotation_a_traceback_or_its_words() {
    let traceback = "Why does this happen? Fix it.\nTraceback (most recent call last):\n  File \"/srv/lib/text.py\", line 20, in wrap\n    raise ValueError('nothing to wrap')\nValueError: nothing to wrap";
    for (task, name, clue) in [
        ("shorten should strip the text first.", "shorten", Clue::Name),
        ("Make Wrapper.wrap use shorten() on each line.", "wrap", Clue::Name),
        ("Let the Wrapper constructor round the width.", "__init__", Clue::Name),
        ("Set LIMIT to 100.", "LIMIT", Clue::Name),
        ("The message 'nothing to wrap' needs a capital.", "wrap", Clue::Quote),
        (traceback, "wrap", Clue::Traceback),
        ("Fix the crash at lib/text.py:17.", "shorten", Clue::Traceback),
        ("In lists.py, keep the zeros.", "wrap_up", Clue::File),
    ] {
        let focus = Turn::on_text(task).question();
        let site = &focus.piece().unwrap_or_else(|| panic!("{task}: {}", focus.headline())).site;
        assert_eq!((site.name.as_str(), site.clue), (name, clue), "{task}");
    }
}

#[test]
fn what_is_no_change_in_one_place_is_left_to_the_conversation() {
    for task in [
        "What does shorten do?",
        "Move shorten to lists.py.",
        "Write tests for shorten.",
        "Delete the function shorten.",
        "Create lib/new.py with a function shorten_all(texts).",
        "Add type hints in text.py and lists.py.",
        "hello",
        "shorten is used by the importer. Can it return None?",
        "I rewrote shorten yesterday. Please review it.",
        "shorten is wrong, but do not change anything.",
        "thanks, shorten looks good now",
        "Don't change anything, just tell me why shorten is slow",
        "Add type hints to all functions in text.py",
        "Change the width of shorten to 9 and update the docs",
        "Make shorten strip its text and make wrap_up keep zeros",
        "",
    ] {
        assert!(matches!(Turn::on_text(task).next(), Move::Leave), "{task}");
    }
}

#[test]
fn only_the_real_change_reaches_the_file() {
    let mut turn = Turn::on_text("shorten should strip the text first.");
    let question = turn.question().question;
    assert!(!question.contains("ellipsis") && !question.contains("Most texts"), "{question}");
    let reply = "import os\n\ndef shorten(text, width = LIMIT, mark=\"...\"):\n  \"\"\"Made up.\"\"\"\n  # Strip it.\n  text = text.strip()  # here\n\n  if len(text) <= width:\n    return text\n  return text[:width] + mark\n\nprint(shorten('a'))";
    let wanted = TEXT.replace("    # Most", "    text = text.strip()\n    # Most");
    assert_eq!(turn.reply(reply), Ok(wanted));
    assert!(
        matches!(turn.next(), Move::Answer(text) if text == "Changed shorten in lib/text.py:8.")
    );
}

#[test]
fn a_default_takes_one_line_whatever_else_the_model_writes() {
    let mut turn = Turn::on_text("Make mark in shorten default to '~'.");
    let focus = turn.question();
    assert_eq!(
        (focus.piece().unwrap().extent, focus.opening.as_str()),
        (Extent::Line, "```python\ndef shorten")
    );
    let reply = "(text, width=LIMIT, mark='~'):\n    return None\n";
    assert!(is_complete(&focus, reply) && !is_complete(&focus, "(text, width"));
    assert_eq!(turn.reply_with(reply), Ok(TEXT.replace("'...'", "'~'")));
}

#[test]
fn a_definition_is_put_back_in_every_language() {
    // Each file, the model's reply with its own indentation, and the line that has to come of it.
    for (path, text, reply) in [
        (
            "a.js",
            "class A {\n  twice (n) {\n    // why\n    return n * 2\n  }\n}\n",
            "twice(n) {\n    return n * 3;\n}\n\nconsole.log(1);",
        ),
        (
            "a.ts",
            "export function twice(n: number) {\n\t// why\n\treturn n * 2\n}\n",
            "export function twice(n: number) {\n  return n * 3;\n}",
        ),
        (
            "a.rs",
            "impl A {\n    fn twice<'a>(n: &'a u8) -> u8 {\n        // why\n        n * 2\n    }\n}\n",
            "fn twice<'a>(n: &'a u8) -> u8 {\n    n * 3\n}\nfn main() {}",
        ),
        (
            "a.go",
            "package a\n\nfunc twice(n int) int {\n\t// why\n\treturn n * 2\n}\n",
            "package main\n\nfunc twice(n int) int {\n    return n * 3\n}",
        ),
        (
            "A.java",
            "class A {\n  int twice(int n) {\n    // why\n    return n * 2;\n  }\n}\n",
            "class B {\n    int twice(int n) {\n        return n * 3;\n    }\n}",
        ),
        (
            "a.c",
            "int twice(int n)\n{\n\t// why\n\treturn n * 2;\n}\n",
            "#include <stdio.h>\nint twice(int n)\n{\n    return n * 3;\n}",
        ),
        (
            "a.cpp",
            "int A::twice(int n) {\n  // why\n  return n * 2;\n}\n",
            "int A::twice(int n) {\n    return n * 3;\n}",
        ),
        (
            "a.rb",
            "class A\n  def twice(n)\n    # why\n    n * 2\n  end\nend\n",
            "def twice(n)\n  n * 3\nend\nputs twice(1)",
        ),
        (
            "a.sh",
            "twice() {\n  # why\n  echo $(($1 * 2))\n}\n",
            "twice() {\n    echo $(($1 * 3))\n}\ntwice 1",
        ),
        ("a.py", "def twice(n):\r\n\t# why\r\n\treturn n * 2", "def twice(n):\n    return n * 3"),
    ] {
        let written = Turn::new(&[(path, text)], "twice should multiply by three.").reply(reply);
        let wanted = text.replace("* 2", "* 3").replace('\r', "");
        assert_eq!(written, Ok(wanted), "{path}");
    }
}

#[test]
fn a_sample_that_is_unfit_is_asked_for_again_until_the_turn_gives_up() {
    let mut turn = Turn::new(
        &[("text.py", &(TEXT.to_owned() + &"# more\n".repeat(500)))],
        "Wrapper.wrap should strip the text.",
    );
    let body = |last: &str| {
        format!(
            "def wrap(self, text):\n    if not text:\n        raise ValueError('nothing to wrap')\n    {last}"
        )
    };
    assert_eq!(turn.question().seed, None);
    for (reply, defect) in [
        (body("return re.findall(\".{%d}\" % self.width, text)"), Defect::Unchanged),
        (body("return re.findall(text"), Defect::Unparsed),
        (body("return stripped(text)"), Defect::Undefined { name: "stripped".into() }),
        ("def other():\n    pass".into(), Defect::Missing),
        (String::new(), Defect::Missing),
        (String::new(), Defect::Missing),
    ] {
        assert_eq!(turn.reply(&reply), Err(defect));
    }
    assert!(turn.state.samples[1..].iter().all(|sample| sample.focus.seed.is_some()));
    assert!(matches!(turn.next(), Move::GiveUp(text) if text.starts_with("Nothing was changed")));
}

#[test]
fn a_doubted_sample_is_proposed_if_no_better_one_comes() {
    let mut turn = Turn::on_text("Set LIMIT to 100.");
    assert_eq!(turn.reply("LIMIT = 10 * 10"), Err(Defect::Lacks { value: "100".into() }));
    assert_eq!(turn.reply("LIMIT = 80"), Err(Defect::Unchanged));
    assert_eq!(turn.reply("LIMIT = 7"), Ok(TEXT.replace("= 80", "= 10 * 10")));
}

#[test]
fn a_sample_that_does_not_square_with_the_prompt_is_doubted() {
    let code = "def check(text):\n    log(text)\n    if text in ('no', 'f'):\n        raise OSError('bad flag given')\n    return 75 if text else 64\n";
    let (keeps, loses) =
        (|it: &str| Defect::Keeps { value: it.into() }, Defect::Loses { value: "no".into() });
    for (task, old, new, defect) in [
        ("check should take \"off\" too.", "'no', 'f'", "'off', 'f'", loses),
        ("In check, lower the size from 64 to 60.", "75", "60", keeps("64")),
        (
            "The message \"bad flag given\" of check is unkind.",
            "log(text)",
            "log(text, 1)",
            keeps("bad flag given"),
        ),
        ("check gives the wrong size.", "    log(text)\n", "", Defect::Shortened),
    ] {
        assert_eq!(
            Turn::new(&[("a.py", code)], task).reply(&code.replace(old, new)),
            Err(defect),
            "{task}"
        );
    }
    let code = "enum Fault {\n    Long,\n}\nfn check() -> Fault {\n    Fault::Long\n}\n";
    let written = Turn::new(&[("a.rs", code)], "check() gives the wrong fault.")
        .reply("fn check() -> Fault {\n    Fault::Empty\n}");
    assert_eq!(written, Err(Defect::Undefined { name: "Empty".into() }));
}

#[test]
fn a_function_or_a_method_is_added_with_the_import_that_it_needs() {
    let mut turn = Turn::on_text("Add a function rows(text, width) to text.py.");
    let added = "def rows(text, width):\n    return math.ceil(len(text) / width)\n";
    let wanted = TEXT
        .replace("import re\n", "import re\nimport math\n")
        .replace("class ", &format!("{added}\n\nclass "));
    assert_eq!(turn.reply(added), Ok(wanted));

    let mut turn = Turn::on_text("Wrapper needs a widen method.");
    assert!(turn.question().question.contains("self.width = width"));
    let unknown = Defect::Undefined { name: "columns".into() };
    assert_eq!(turn.reply("def widen(self):\n    self.columns += 1"), Err(unknown));
    let wanted = format!("{TEXT}\n    def widen(self):\n        self.width += 1\n");
    assert_eq!(turn.reply("def widen(self):\n  self.width += 1"), Ok(wanted));
}

#[test]
fn a_rename_and_an_import_are_only_chosen() {
    assert!(
        Turn::on_text("In text.py, wrap should be called fold.")
            .question()
            .headline()
            .contains("rename wrap to fold")
    );
    let mut turn = Turn::on_text("In text.py, rename shorten to clip.");
    let call = turn.reply_with("\"rename shorten to clip\"").unwrap();
    assert_eq!(call, r#"{"query":"shorten","replacement":"clip","mode":"symbol"}"#);

    let mut turn = Turn::new(
        &[("text.py", &TEXT.replace("import re\n\n", ""))],
        "text.py fails with a NameError.",
    );
    assert_eq!(turn.reply_with("add the missing import re"), Ok(TEXT.into()));
}

#[test]
fn an_early_exit_is_written_alone_ahead_of_a_body_that_stays() {
    let body =
        "    let parts = text.split(',').map(str::trim).filter(|part| !part.starts_with('#'));\n"
            .repeat(3);
    let code = format!(
        "fn parse(text: &str) -> Result<u32, String> {{\n    // Why.\n{body}    Ok(1)\n}}\n"
    );
    let mut turn =
        Turn::new(&[("a.rs", &code)], "parse should return Err(\"no size\") for an empty string");
    let focus = turn.question();
    assert!(focus.opening.ends_with("String> {\n    if"), "{}", focus.opening);
    let guard = " text.is_empty() {\n        return Err(\"no size\".into());\n    }\n";
    assert!(!is_complete(&focus, guard) && is_complete(&focus, &format!("{guard}\n")));
    assert_eq!(
        turn.reply_with(&format!("{guard}    todo!()\n")),
        Ok(code.replace("    // Why", &format!("    if{guard}    // Why")))
    );

    let mut turn = Turn::on_text("shorten(abc, 0) gives dots, but should be empty");
    assert_eq!(turn.reply("def shorten(text, width=LIMIT, mark='...'):\n    if len(text) <= width:\n        return text\n    return text[:width] + mark"), Err(Defect::Unchanged));
    let written = turn.reply_with(" width == 0:\n        return ''\n    if len(text) <= width:\n");
    assert_eq!(
        written,
        Ok(TEXT.replace("    # Most", "    if width == 0:\n        return ''\n    # Most"))
    );
}

#[test]
fn what_the_model_makes_up_behind_the_start_of_a_function_is_dropped_and_an_old_value_leads_to_its_line()
 {
    let rest: String =
        (0..30).map(|it| format!("    let unit_{it} = seconds / {it}00_000;\n")).collect();
    let code = format!("fn show(seconds: u64) {{\n    let short = \"0s\";\n{rest}}}\n");
    let mut turn = Turn::new(&[("a.rs", &code)], "Make show print its u64 with a capital.");
    let shown = plan::shown(turn.question().piece().unwrap());
    assert!(shown.starts_with("fn show") && !shown.contains('}'), "{shown}");
    let reply = shown.replace("0s", "0S") + "    print(short);\n}";
    assert_eq!(turn.reply(&reply), Ok(code.replace("0s", "0S")));

    let turn = Turn::new(&[("a.rs", &code)], "No time is shown as \"0s\". Make it \"0ms\".");
    assert_eq!(turn.question().piece().unwrap().extent, Extent::Line);
}

#[test]
fn the_code_is_preferred_to_its_declaration_to_a_document_in_passing_and_to_a_namesake_of_a_string()
{
    let files = [
        ("README.md", "The `version` method takes `-V`.\n"),
        (
            "index.d.ts",
            "export class Option {\n  /** Names that conflict, from each call. */\n  version(names: string): this;\n}\n",
        ),
        ("lib/option.js", "class Option {\n  version(names) {\n    this.flag = '-V';\n  }\n}\n"),
        (
            "src/lib.rs",
            "struct Size(u8);\nimpl Size {\n    fn b(bytes: u8) -> u8 {\n        bytes\n    }\n}\nimpl fmt::Debug for Size {\n    fn fmt(&self) {\n        todo!()\n    }\n}\nfn unit(text: &str) -> String {\n    format!(\"cannot parse unit of {text:?}\")\n}\n",
        ),
    ];
    for (task, path, name) in [
        (
            "calling .version() twice on an Option forgets the names from the first call",
            "lib/option.js",
            "version",
        ),
        ("Make `version()` use `-v`. Code only, I'll do the readme.", "lib/option.js", "version"),
        (
            "It fails with `cannot parse unit of \"bytes\"`. Accept \"bytes\" as well as \"b\".",
            "src/lib.rs",
            "unit",
        ),
        ("Change the Debug impl for Size to show the count.", "src/lib.rs", "fmt"),
    ] {
        let focus = Turn::new(&files, task).question();
        let site = &focus.piece().unwrap_or_else(|| panic!("{task}: {}", focus.headline())).site;
        assert_eq!((&*site.path, &*site.name), (path, name), "{task}");
    }
}

#[test]
fn a_name_from_another_module_of_the_project_is_imported_in_the_files_own_way() {
    for (path, code, other, defining, wanted) in [
        (
            "lib/a.js",
            "const fs = require('fs');\nnear(fs);\n",
            "lib/b.js",
            "function near() {}\nexports.near = near;\n",
            "const { near } = require('./b');",
        ),
        (
            "lib/a.js",
            "import x from './x.js';\nnear(x);\n",
            "b.js",
            "export default function near() {}\n",
            "import near from '../b.js';",
        ),
        (
            "a.ts",
            "import x from \"./x\";\nnear(x);\n",
            "util/b.ts",
            "export function near() {}\n",
            "import { near } from \"./util/b\";",
        ),
        (
            "src/a.rs",
            "fn go() {\n    near();\n}\n",
            "src/util/mod.rs",
            "pub fn near() {}\n",
            "use crate::util::near;",
        ),
    ] {
        let turn = Turn::new(
            &[(path, code), (other, defining)],
            &format!("{path} fails: near is not defined"),
        );
        assert!(turn.question().headline().contains(wanted), "{}", turn.question().headline());
    }
}

#[test]
fn a_rename_is_known_however_it_is_put() {
    for task in [
        "rename shorten -> clip",
        "Rename `shorten()` → `clip()`.",
        "Hi, would you mind renaming the `shorten` helper in text.py to `clip`?",
        "Could we call shorten as clip?",
        "The name of shorten should be clip.",
    ] {
        assert!(
            Turn::on_text(task).question().headline().contains("rename shorten to clip"),
            "{task}"
        );
    }
    for question in [
        "Would you mind explaining shorten?",
        "How can we use shorten?",
        "Can you see a bug in shorten?",
    ] {
        assert!(matches!(Turn::on_text(question).next(), Move::Leave), "{question}");
    }
}

#[test]
fn a_property_is_a_new_method_a_parameter_is_none_and_a_stub_is_not_proposed() {
    let mut turn = Turn::on_text("Add an `is_wide` property to `Wrapper` that is True over 80.");
    assert_eq!(turn.question().opening, "```python\n@property\ndef is_wide");
    assert_eq!(turn.reply_with("(self): ...\n```"), Err(Defect::Missing));
    let written =
        turn.reply_with("(self):\n    return True if self.width > 80 else False\n```").unwrap();
    assert!(
        written.contains("\n\n    @property\n    def is_wide(self):\n        return True"),
        "{written}"
    );

    let focus = Turn::on_text(
        "give shorten an optional key function (default None), as in shorten('a', key=len)",
    )
    .question();
    assert_eq!(focus.piece().map(|it| &*it.site.name), Some("shorten"), "{}", focus.headline());
}

#[test]
fn a_name_in_backticks_does_not_outweigh_the_line_that_is_quoted() {
    let checks: String = (0..9)
        .map(|it| {
            format!(
                "    if text[{it}] == 'x':\n        raise ValueError('bad sign {it} in the text')\n"
            )
        })
        .collect();
    let code = format!("def check(text):\n{checks}    raise ValueError('wrong number of parts')\n");
    let turn = Turn::new(
        &[("a.py", &code)],
        "In `check`, reword \"wrong number of parts\" to \"too short\".",
    );
    assert_eq!(turn.question().piece().unwrap().extent, Extent::Line);
}

#[test]
fn in_doubt_the_model_chooses_and_a_list_is_gone_through() {
    let code = "def parse(text):\n    return int(text)\n";
    let mut turn = Turn::new(
        &[("a.py", &format!("class A:\n    {}class B:\n    {0}", code.replace("\n ", "\n     ")))],
        "parse() should strip the text.",
    );
    assert!(matches!(turn.question().wanted, Wanted::Choice { options } if options.len() == 2));
    turn.reply_with("change B.parse").unwrap();
    assert_eq!(turn.question().piece().unwrap().site.lines, 4..6);

    let mut turn = Turn::new(
        &[("a.py", "def low_a():\n    return 1\n\n\ndef low_b():\n    return 1\n")],
        "low_a and low_b should return 2.",
    );
    turn.reply("def low_a():\n    return 2").unwrap();
    assert!(!turn.reply("def low_b():\n    return 2").unwrap().contains('1'));
    assert!(matches!(turn.next(), Move::Answer(_)));
}

#[test]
fn of_a_long_function_or_a_data_file_only_a_part_is_shown() {
    let filler = |from: usize| {
        String::from_iter((from..from + 300).map(|it| format!("    step_{it}(state)\n")))
    };
    let code = format!(
        "def run(state):\n{}    if state.is_stale:\n        state.reload()\n{}",
        filler(0),
        filler(300)
    );
    let focus =
        Turn::new(&[("a.py", &code)], "run() should also clear the state when it is stale.")
            .question();
    assert!(
        focus.question.contains("state.reload()") && focus.question.len() < 800,
        "{}",
        focus.question
    );

    let focus =
        Turn::new(&[("a.py", &code)], "run() should raise ValueError if state is None.").question();
    assert!(focus.question.contains("def run(state):\n    step_0"), "{}", focus.question);

    let json = "{\n  \"host\": \"a\",\n  \"port\": 8080\n}\n";
    let written =
        Turn::new(&[("settings.json", json)], "Change the port in settings.json to 9090.")
            .reply("{\n\"port\": 9090\n}");
    assert_eq!(written, Ok(json.replace("8080", "9090")));

    let files = [("app.ini", "HOST=a\nLOG_LEVEL=info\nPORT=80\n")];
    let focus = Turn::new(&files, "Set LOG_LEVEL to debug in app.ini.").question();
    assert_eq!(shown(focus.piece().unwrap()), "LOG_LEVEL=info\n");
}

#[test]
fn a_reply_that_leaves_the_rest_to_a_comment_is_never_proposed() {
    let mut turn = Turn::on_text("shorten should return '' for None instead.");
    let reply = "def shorten(text, width=LIMIT, mark='...'):\n    text = text or ''\n    # ... rest of the function";
    for _ in 0..4 {
        assert_eq!(turn.reply(reply), Err(Defect::Shortened));
    }
}

#[test]
fn strings_block_comments_decorators_and_wrapped_signatures_come_through() {
    for (path, text, task, old, new) in [
        (
            "a.py",
            "def usage():\n    return '''One\n\n# two\n'''\n",
            "usage should end with three.",
            "two\n",
            "two\n\n# three\n",
        ),
        (
            "a.js",
            "function page(t) {\n  return `\n<p>${t}</p>\n`\n}\n",
            "page should trim t.",
            "{t}",
            "{t.trim()}",
        ),
        (
            "a.py",
            "def load(s, a=None,\n        b=None):\n    if s:\n        return str(s)\n",
            "load should give bytes.",
            "str(",
            "bytes(",
        ),
        (
            "a.py",
            "@cache(size=2)\ndef load(s):\n    return s\n",
            "Raise the size of the cache on load() to 3.",
            "2",
            "3",
        ),
    ] {
        let wanted = text.replace(old, new);
        assert_eq!(Turn::new(&[(path, text)], task).reply(&wanted), Ok(wanted), "{task}");
    }
    let text = "function area(r) {\n  /* in\n   * metres */\n  return r * r\n}\n";
    let written = Turn::new(&[("a.js", text)], "area should double r.")
        .reply("function area(r) {\n  return 2 * r\n}");
    assert_eq!(written, Ok(text.replace("r * r", "2 * r")));
}

#[test]
fn a_namesake_of_the_file_an_overload_and_another_types_method_are_not_the_site() {
    let code = "def glob(a):\n    return a\n\n@overload\ndef walk(a: int): ...\ndef walk(a):\n    return a\n\nclass Tree:\n    def size(self):\n        return 0\n\nclass Leaf:\n    def __len__(self):\n        return 1\n";
    for (task, name, line) in [
        ("In glob.py, walk should reject None.", "walk", 5),
        ("add __len__ to Tree", "__len__", 11),
    ] {
        let focus = Turn::new(&[("glob.py", code)], task).question();
        assert_eq!(
            focus.piece().map(|it| (it.site.name.as_str(), it.site.lines.start)),
            Some((name, line)),
            "{task}"
        );
    }
}

#[test]
fn a_short_quotation_is_a_whole_string_and_a_test_is_not_its_site() {
    let code = "fn zero() -> &'static str {\n    \"0s\"\n}\nfn ten() -> &'static str {\n    \"10s\"\n}\n#[test]\nfn a() {\n    assert_eq!(zero(), \"0s\");\n}\n";
    let focus = Turn::new(&[("lib.rs", code)], "We print \"0s\". Make it \"none\".").question();
    assert_eq!(focus.piece().map(|piece| piece.site.name.as_str()), Some("zero"));
}

#[test]
fn a_likely_secret_is_never_shown() {
    let turn = Turn::new(
        &[("secrets.py", "TOKEN_A = 'x'\n"), (".env", "PORT=1\n")],
        "Set TOKEN_A in secrets.py to 'y'.",
    );
    assert!(matches!(turn.next(), Move::Leave));
}

#[test]
fn in_a_try_each_line_is_guessed_unseen_and_each_guess_replaces_the_last() {
    let code = "def total(items):\n    \"\"\"The sum.\"\"\"\n    result = 1\n    for item in items:\n        result += item\n    return result\n";
    let tests = "from a import total\nassert total([1, 2]) == 3\n";
    let mut turn = Turn::new(&[("a.py", code), ("test_a.py", tests)], "Fix the bug in total().");
    turn.state.try_number = 1;
    turn.reply(&code.replace("+=", "*=")).unwrap();
    turn.fail_check();
    let focus = turn.question();
    assert_eq!(focus.opening, "```python\ndef total(items):\n   ");
    assert!(
        focus.question.starts_with("The sum.\n\nassert total([1, 2]) == 3\n"),
        "{}",
        focus.question
    );
    assert_eq!(turn.reply_with(" result = 0"), Ok(code.replace("= 1", "= 0")));
    turn.fail_check();
    assert_eq!(turn.reply_with(" for item in items:"), Err(Defect::Unchanged));
    assert_eq!(turn.reply_with(" result *= item"), Err(Defect::Repeated));
}

#[test]
fn names_are_undefined_only_where_nothing_binds_them() {
    for (path, code, wanted) in [
        (
            "a.py",
            "import a.b as c\nfrom d import e\ndef f(g, *h, i: int = j):\n    for k, (l, m) in g:\n        with e() as n, c.o as (p, q):\n            r = [s for s in h if (t := s)]\n    try: pass\n    except OSError as u: v[k] = f(w=lambda x: x + t + u + r + l + m + n + p + q + i)\ndef y():\n    return g\n",
            "g j v",
        ),
        (
            "a.js",
            "const { a, b: c } = require('x')\nfunction d(e, [f] = g) {\n  for (const h of e) { try { i({ a, j }) } catch (k) { c.l = (m) => m + k + h + f + d } }\n}\n",
            "g i j",
        ),
        (
            "a.rs",
            "use a::{B, c};\nstruct D { e: B }\nfn f<G>(h: &D, i: G) -> J {\n    let (k, mut l) = c(h.e);\n    match k { Some(m) => println!(\"{}\", m + n), D { e } => l(|o| o + e + i) }\n}\n",
            "J n",
        ),
    ] {
        assert_eq!(names::undefined(path, code).join(" "), wanted, "{path}");
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 64, ..crate::testing::seeded() })]

    #[test]
    fn no_prompt_or_reply_panics(task in "(shorten|wrap|LIMIT|add|rename|to|in|default|text\\.py|:[0-9]{1,30}|['\"`()é中\n .]){0,14}", reply in "(```|def shorten|wrap|LIMIT|[ \t\n():'\"#é中=]){0,30}") {
        let mut turn = Turn::on_text(&task);
        if matches!(turn.next(), Move::Ask(_)) && let Ok(written) = turn.reply_with(&reply) {
            assert_ne!(written, TEXT);
        }
    }
}

fn spliced(path: &str, source: &str, reply: &str) -> Result<String, Defect> {
    let (text, task) = (Text::decode(source.as_bytes()).unwrap(), "add_up must start at 1");
    rewritten((path, &text), &crate::locate::excerpt::find(path, &text, task)[0], reply, task)
}

#[test]
fn in_the_conversation_only_the_change_is_taken_from_a_reply_that_loses_or_adds_what_is_around_it()
{
    let words = "Long words. ".repeat(30);
    let method = format!(
        "    def add_up(self):\n        \"\"\"{words}\n        \"\"\"\n        total = 0\n        step = 2\n\n        # Why.\n        return total + step\n"
    );
    let source = format!("class Sum:\n{method}\n    def other(self):\n        pass\n");
    let bare = "def add_up(self):\n    total = 1\n    step = 2\n    return total + step\n";
    for reply in [
        bare.into(),
        format!("import os\n\n{bare}\nprint(add_up(None))\n"),
        bare.replace(":\n", ":\n    \"\"\"Made up.\"\"\"\n"),
        format!("class Sum:\n{}", textwrap::indent(bare, "    ")),
    ] {
        assert_eq!(spliced("m.py", &source, &reply), Ok(method.replace("= 0", "= 1")), "{reply}");
    }
    assert_eq!(spliced("m.py", &source, &bare.replace("= 1", "= 0")), Err(Defect::Unchanged));
    assert_eq!(
        spliced("m.py", &source, "def add_up(self):\n    return 1\n"),
        Err(Defect::Shortened)
    );
    assert_eq!(spliced("m.py", &source, "def other(self):\n    return 1\n"), Err(Defect::Missing));
}

#[test]
fn a_method_that_does_not_parse_alone_is_taken_whole() {
    let source = "class Sum {\n  add_up() {\n    return 0;\n  }\n}\n";
    let new = spliced("m.js", source, "add_up() {\n  return 1;\n}\n");
    assert_eq!(new.unwrap(), "  add_up() {\n    return 1;\n  }\n");
}
