//! Which lines the first question is about, for the many ways in which a change is asked for.

use super::*;

const LIMITS: &str = r#"DEFAULT_POOLSIZE = 10
DEFAULT_POOL_TIMEOUT = None
DEFAULT_WAIT_CONFIG = Wait(seconds=5.0)
TOO_LONG = "Longer than maximum length {max}."


class Length:
    def __init__(self, capacity):
        self.capacity = capacity

    def __call__(self, text):
        if len(text) >= self.capacity:
            raise ValueError(TOO_LONG.format(max=self.capacity))

    def __ge__(self, other):
        return self.capacity > other.capacity

    def __getstate__(self):
        return {"capacity": self.capacity}


def to_float(value, default=0.0):
    try:
        return float(value)
    except TypeError:
        return default


def week_of(day):
    if not 0 < day < 53:
        raise ValueError(f"Invalid week: {day}")


def parse_date(text):
    return week_of(int(text))
"#;

const SERVER: &str = r#"const app = {};

function configure() {
  app.enable('x-powered-by');
}

defineGetter(app, 'xhr', function xhr() {
  const value = this.get('Requested-With');

  return value === 'request';
});

module.exports = {
  MAX_LENGTH: 1024 * 64,
};

function is(type) {
  return type.length > MAX_LENGTH ? MAX_LENGTH : 0;
}

/** Gives the access time. */
function modified(file) {
  return file.mtime;
}

app.isMatch = (text) => text.length;

function last() {}
"#;

fn turn(task: &str) -> Turn {
    Turn::new(&[("limits.py", LIMITS), ("server.js", SERVER)], task)
}

#[test]
fn the_first_question_shows_the_line_that_is_to_change() {
    for (task, line) in [
        ("limits.py: default pool size 10 -> 32", "DEFAULT_POOLSIZE = 10"),
        ("Change the default wait from 5 seconds to 30.", "seconds=5.0"),
        (
            "\"hello\" is refused with \"Longer than maximum length 5.\", but should pass.",
            ">= self",
        ),
        ("a >= b is False for two Length objects of one size, which is wrong.", "> other"),
        (
            "Length should raise ValueError(\"capacity must be positive\") in its constructor.",
            "= capacity",
        ),
        ("to_float lets OverflowError escape. It should return the default then.", "except"),
        ("Give to_float an optional digits parameter (default None).", "return float"),
        ("The year 2020 fails with\n\nValueError: Invalid week: 53", "< 53"),
        ("Can you turn x-powered-by off by default? Leave modified alone.", "app.enable"),
        ("app.xhr is always false, pls fix", "=== 'request'"),
        ("parse_date(\"a?.txt\") fails as \"b.txt\" does. Make it strip the ending.", "int(text)"),
        ("parse_date('60') says \"Invalid week: 60\". The message should be kinder.", "Invalid"),
        ("Lower MAX_LENGTH to 16384.", "1024 * 64"),
        ("The doc comment on modified talks of the wrong time. Please fix it.", "access time"),
        ("week_of(0) gives a strange error that says too little. Can you take a look?", "< 53"),
    ] {
        let focus = turn(task).question();
        let piece = focus.piece().unwrap_or_else(|| panic!("{task}: {}", focus.headline()));
        assert!(shown(piece).contains(line), "{task}: {}", shown(piece));
    }
}

#[test]
fn a_loose_statement_and_a_comment_are_put_back_and_nothing_else_changes() {
    let mut getter = turn("app.xhr is always false, pls fix");
    let old = shown(getter.question().piece().unwrap());
    assert_eq!(
        getter.reply(&old.replace("'request'", "'a'")),
        Ok(SERVER.replace("'request'", "'a'"))
    );
    getter.fail_check();
    let old = shown(getter.question().piece().unwrap());
    assert_eq!(
        getter.reply(&old.replace("'request'", "'b'")),
        Ok(SERVER.replace("'request'", "'b'"))
    );

    let mut example = turn("app.xhr is always false, pls fix");
    let reply = old.replace("'request'", "'a'") + "\nconsole.log(app.xhr);";
    assert_eq!(example.reply(&reply), Ok(SERVER.replace("'request'", "'a'")));

    let mut wait =
        Turn::new(&[("a.py", "#: Short\nWAIT = 5\n")], "Raise WAIT, and fix its comment.");
    wait.reply("#: Long\nWAIT = 9").unwrap();
    wait.fail_check();
    assert_eq!(wait.reply("#: Long\nWAIT = 10"), Ok("#: Long\nWAIT = 10\n".into()));

    let mut comment = turn("The doc comment on modified talks of the wrong time. Please fix it.");
    let old = shown(comment.question().piece().unwrap());
    assert_eq!(comment.reply(&old.replace("access", "own")), Ok(SERVER.replace("access", "own")));
    comment.fail_check();
    assert_eq!(comment.reply(&old.replace("access", "new")), Ok(SERVER.replace("access", "new")));
}

#[test]
fn a_new_function_follows_its_neighbour_in_the_same_form_and_may_be_given_by_its_signature() {
    let mut added = turn("Please add app.filter(list) next to app.isMatch.");
    added.reply_with("add a new function filter").unwrap();
    assert_eq!(added.question().opening, "```javascript\napp.filter =");
    let written = added.reply_with(" (list) => list;\n```").unwrap();
    assert!(written.contains("text.length;\n\napp.filter = (list) => list;\n\nfunction last"));

    let code = "struct Set {\n    keys: u8,\n}\nimpl Set {\n    pub fn new() {}\n}\n";
    for task in ["add pub fn keys(&self) -> u8 to Set", "Add `pub fn keys(&self) -> u8` to Set."] {
        assert_eq!(Turn::new(&[("a.rs", code)], task).question().opening, "```rust\npub fn keys");
    }
}

#[test]
fn a_variable_is_renamed_within_its_function_unless_that_changes_a_meaning() {
    let code = "function a(x) {\n  const n = x.n;\n  return n + 1;\n}\nfunction b(n) {\n  return { n };\n}\n";
    let mut local = Turn::new(&[("a.js", code)], "In `a`, rename the local `n` to `count`.");
    let wanted = code.replace("const n", "const count").replace("return n", "return count");
    assert_eq!(local.reply_with("rename n to count in a"), Ok(wanted));
    for task in
        ["In `b`, rename the parameter `n` to `count`.", "In `a`, rename the local `n` to `x`."]
    {
        assert!(Turn::new(&[("a.js", code)], task).question().piece().is_some(), "{task}");
    }
    for body in ["n = 1\n    return f'{n!r}'", "global n\n    n = 1"] {
        let code = format!("def count():\n    {body}\n");
        let turn = Turn::new(&[("a.py", &code)], "In `count`, rename the variable `n` to `m`.");
        assert!(turn.question().piece().is_some(), "{body}");
    }
    let task = "parse_date(' 1') fails as unsupported. Strip the name first.";
    assert!(turn(task).question().piece().is_some());
    let task = "week_of should be camel case, call it weekOf";
    assert!(turn(task).question().headline().contains("rename week_of to weekOf"));
}

#[test]
fn a_missing_import_is_found_by_its_name_alone_and_taken_from_another_file() {
    for (path, code, other, example, error, wanted) in [
        (
            "a.py",
            "def f():\n    return dump(1)\n",
            "b.py",
            "from yaml import dump, load\ndump(2)\n",
            "NameError: name 'dump' is not defined",
            "from yaml import dump",
        ),
        (
            "a.go",
            "package a\n\nfunc f() {\n\tuuid.New()\n}\n",
            "b.go",
            "package a\n\nimport (\n\t\"x.org/uuid\"\n)\n\nvar id = uuid.New()\n",
            "./a.go:4:2: undefined: uuid",
            "import \"x.org/uuid\"",
        ),
        (
            "a/A.java",
            "package a;\n\nclass A {\n  Object f() { return new Cart(); }\n}\n",
            "b/Cart.java",
            "package b;\n\npublic class Cart {}\n",
            "a/A.java:[4,27] cannot find symbol: class Cart",
            "import b.Cart;",
        ),
        (
            "a.ts",
            "export const a = near();\n",
            "b.ts",
            "export function near() {}\n",
            "a.ts(1,18): error TS2304: Cannot find name 'near'.",
            "import { near } from './b';",
        ),
    ] {
        let headline = Turn::new(&[(path, code), (other, example)], error).question().headline();
        assert!(headline.contains(wanted), "{headline}");
    }
}

#[test]
fn a_message_that_is_given_by_an_example_need_not_have_its_data() {
    let mut turn = turn("Reword \"Invalid week: 53\" to \"There is no week 53 this year\".");
    let new = LIMITS.replace("Invalid week: {day}", "There is no week {day} this year");
    let old = shown(turn.question().piece().unwrap());
    assert_eq!(
        turn.reply(&old.replace("Invalid week: {day}", "There is no week {day} this year")),
        Ok(new)
    );
}

#[test]
fn a_line_that_binds_another_name_or_passes_data_is_not_copied_as_an_import() {
    for (path, code, other, example) in [
        ("a.py", "def f():\n    return path.sep\n", "b.py", "import os.path\n"),
        (
            "a.js",
            "function f() {\n  return path1;\n}\n",
            "b.js",
            "const path1 = require('pay')('key');\n",
        ),
    ] {
        let turn = Turn::new(
            &[(path, code), (other, example)],
            &format!("f in {path} fails: not defined"),
        );
        assert!(turn.question().piece().is_some(), "{}", turn.question().headline());
    }
}

#[test]
fn a_function_within_a_factory_is_a_place_of_its_own() {
    let filler = "  step();\n".repeat(110);
    let inner = "  function setNote(comment) {\n    // Why.\n    note = comment;\n  }\n";
    let code = format!("module.exports = function () {{\n  let note;\n{filler}{inner}}};\n");
    let mut turn =
        Turn::new(&[("a.js", &code)], "`setNote` should trim `comment`, the new comment.");
    let written = turn.reply("function setNote(comment) {\n  note = comment.trim();\n}");
    assert_eq!(written, Ok(code.replace("= comment", "= comment.trim()")));
}

#[test]
fn one_line_is_shown_for_a_message_with_a_twin_for_the_kind_of_an_error_and_for_a_derive() {
    let check = |what: &str| {
        format!(
            "    if {what} < 1:\n        raise ValueError(\n            '{what} must be greater than zero, but is not so here'\n        )\n"
        )
    };
    let code =
        format!("def seek(row, column, page):\n{}", ["row", "column", "page"].map(check).concat());
    let files =
        [("a.py", code.as_str()), ("a.rs", "#[derive(Debug)]\nenum Part {\n    Text(u8),\n}\n")];
    for (task, line, wanted) in [
        ("Reword 'column must be greater than zero' to 'no such column'.", 7, "'column must"),
        (
            "The 'column must be greater than zero' error should be a TypeError, same text.",
            6,
            "raise",
        ),
        ("derive Hash for Part, as they go in a HashSet", 0, "#[derive"),
    ] {
        let focus = Turn::new(&files, task).question();
        let piece = focus.piece().unwrap();
        assert_eq!((piece.extent, piece.first_line()), (Extent::Line, line), "{task}");
        assert!(shown(piece).starts_with(wanted), "{task}");
    }
    let mut kind =
        Turn::new(&files, "Make 'row must be greater than zero' raise TypeError, same text.");
    assert_eq!(kind.reply("raise TypeError("), Ok(code.replacen("ValueError", "TypeError", 1)));
    let task = "Length has no widen(). Please add one.";
    assert_eq!(turn(task).question().opening, "```python\ndef widen");
}

#[test]
fn the_answer_keeps_the_underscores_of_a_name() {
    let mut turn = turn("Length.__ge__ should be inclusive.");
    turn.reply("def __ge__(self, other):\n    return self.capacity >= other.capacity").unwrap();
    assert!(
        matches!(turn.next(), Move::Answer(text) if text == "Changed `__ge__ in limits.py:15`.")
    );
}
