//! Parses source code, and says whether a change breaks it.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ast_grep_core::tree_sitter::LanguageExt;
use ast_grep_language::SupportLang;
use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use crate::locale::t;
use crate::plain::is_listed;

/// Says when long work has to give up.
pub type Stop<'a> = &'a dyn Fn() -> bool;

/// The languages of programs, as opposed to those of data.
pub const CODE: [SupportLang; 11] = {
    use SupportLang::*;
    [Bash, C, Cpp, Go, Java, JavaScript, Python, Ruby, Rust, Tsx, TypeScript]
};

thread_local! {
    /// This thread's parser. It keeps its buffers from one file to the next.
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// The time limit for a syntax check. After it there is no verdict.
const PARSE_TIME: Duration = Duration::from_millis(500);
const PATIENT_PARSE_TIME: Duration = Duration::from_secs(10);
/// The largest file that is parsed. A tree takes many times the size of its source.
pub const LARGEST_SOURCE: u64 = 4 << 20;
/// The limit on the parser's progress reports, which bounds its memory. The parser reports after
/// every hundred steps, and a step may take 240 bytes. It aborts the process when it gets no more.
const MAX_REPORTS: usize = 20_000;
const YAML_COLUMNS: usize = 120;
const PYTHON_COLUMNS: usize = 380;
/// The limit on the names of all the heredocs that one line opens.
const RUBY_HEREDOC_BYTES: usize = 255;
static HEREDOC: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?m)(?:^|[^"'`\n])<<[~-]?(?:\w+|'[^']*|"[^"]*|`[^`]*)"#).ok());

/// The result of a syntax check on a change, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Syntax {
    Ok,
    /// The parser objects to the file, but no more than it did before.
    NoNewError,
    /// A new error at this line, counted from 1.
    NewError(usize),
}

impl Syntax {
    /// The verdict in the user's language.
    pub fn describe(self) -> String {
        match self {
            Self::Ok => t!("syntax-ok"),
            Self::NoNewError => t!("syntax-no-new-error"),
            Self::NewError(line) => t!("syntax-new-error", line),
        }
    }
}

/// The language of `path`, by its extension. Only the grammars that Cargo.toml builds in may be
/// named here: asking for another panics.
pub fn language(path: &Path) -> Option<SupportLang> {
    use SupportLang::*;
    Some(match path.extension()?.to_str()? {
        "sh" | "bash" => Bash,
        "c" => C,
        "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" => Cpp,
        "css" => Css,
        "go" => Go,
        "java" => Java,
        "js" | "jsx" | "cjs" | "mjs" => JavaScript,
        "json" => Json,
        "py" | "pyi" => Python,
        "rb" => Ruby,
        "rs" => Rust,
        "ts" | "cts" | "mts" => TypeScript,
        "tsx" => Tsx,
        "yaml" | "yml" => Yaml,
        _ => return None,
    })
}

/// The language of `path`, if it is that of a program.
pub fn code_language(path: &Path) -> Option<SupportLang> {
    language(path).filter(|language| CODE.contains(language))
}

/// Whether `path` is source code, even in a language that there is no grammar for.
pub fn is_code(path: &Path) -> bool {
    let others = "cs kt kts swift scala php lua dart ex exs hs ml zig m mm vue svelte pl r jl sql";
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    code_language(path).is_some() || is_listed(others, &extension)
}

/// Parses `source` with a short time limit, for when somebody is waiting to review.
pub fn parse(language: SupportLang, source: &str) -> Option<Tree> {
    parse_within(language, source, PARSE_TIME, &|| false)
}

/// Parses `source`, the code of the file at `path`, with a long time limit. It is for a search that
/// should miss nothing until it is told to `stop`.
pub fn parse_code(path: &Path, source: &str, stop: Stop) -> Option<Tree> {
    let language = code_language(path).filter(|_| source.len() as u64 <= LARGEST_SOURCE)?;
    parse_within(language, source, PATIENT_PARSE_TIME, stop)
}

fn parse_within(language: SupportLang, source: &str, time: Duration, stop: Stop) -> Option<Tree> {
    if overruns_scanner(language, source) {
        return None;
    }
    let deadline = Instant::now() + time;
    let (mut reports, mut offset) = (0, 0);
    let mut goes_on = |state: &ParseState| {
        // At the end it balances the tree, which takes steps but no memory.
        reports += usize::from(state.current_byte_offset() != offset);
        offset = state.current_byte_offset();
        match reports <= MAX_REPORTS && Instant::now() < deadline && !stop() {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        }
    };
    let options = ParseOptions::new().progress_callback(&mut goes_on);
    let mut read = |at: usize, _| source.as_bytes().get(at..).unwrap_or_default();
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&language.get_ts_language()).ok()?;
        let tree = parser.parse_with_options(&mut read, None, Some(options));
        // A parse that was given up would keep all of its memory.
        parser.reset();
        tree
    })
}

/// Whether `source` would crash its grammar's scanner. Three grammars keep more state than
/// tree-sitter has room for, and it then aborts the process: YAML's from 254 open blocks, two to a
/// column, Python's from 384, and Ruby's for long heredoc names.
fn overruns_scanner(language: SupportLang, source: &str) -> bool {
    let has_lead = |marks: &[u8], most: usize| {
        source.split(['\n', '\r']).any(|line| {
            let lead = line.bytes().take_while(|byte| marks.contains(byte));
            lead.map(|byte| if byte == b'\t' { 8 } else { 1 }).sum::<usize>() > most
        })
    };
    match language {
        SupportLang::Yaml => has_lead(b" \t-?:", YAML_COLUMNS),
        SupportLang::Python => has_lead(b" \t", PYTHON_COLUMNS),
        SupportLang::Ruby => {
            let (mut bytes, mut end) = (0, 0);
            HEREDOC.iter().flat_map(|regex| regex.find_iter(source)).any(|found| {
                let is_new_line = source[end..found.start()].contains('\n');
                (bytes, end) = (found.len() + if is_new_line { 0 } else { bytes }, found.end());
                bytes > RUBY_HEREDOC_BYTES
            })
        }
        _ => false,
    }
}

/// The text of `node`.
pub fn text<'a>(node: Node, source: &'a str) -> &'a str {
    source.get(node.byte_range()).unwrap_or("")
}

/// The child of `node` in the first of `fields` that it has. They have a space between them.
pub fn field<'tree>(node: Node<'tree>, fields: &str) -> Option<Node<'tree>> {
    fields.split(' ').find_map(|field| node.child_by_field_name(field))
}

/// Whether a leaf of this kind is a name, in any of the grammars.
pub fn is_name(kind: &str) -> bool {
    kind.contains("identifier") || matches!(kind, "constant" | "word" | "variable_name")
}

/// The text of the line of `node` ahead of it.
pub fn lead<'a>(node: Node, source: &'a str) -> Option<&'a str> {
    source.get(node.start_byte().checked_sub(node.start_position().column)?..node.start_byte())
}

/// Whether some node of `tree` is inside more than `most` others.
pub fn is_deeper_than(tree: &Tree, most: usize) -> bool {
    // The ends of the nodes that the walk is in.
    let (mut ends, mut is_deeper) = (Vec::new(), false);
    walk(tree, |node| {
        while ends.pop_if(|end| *end <= node.start_byte()).is_some() {}
        is_deeper |= ends.len() > most;
        ends.push(node.end_byte());
        !is_deeper && ends.len() + node.descendant_count() > most
    });
    is_deeper
}

/// Shows `visit` each node in the order of the source, but none below one for which it gives false.
pub fn walk<'tree>(tree: &'tree Tree, mut visit: impl FnMut(Node<'tree>) -> bool) {
    let mut cursor = tree.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// Checks whether `after` has syntax errors that `before` lacks. `None` if there is no grammar for
/// `path`.
pub fn compare(path: &str, before: &str, after: &str) -> Option<Syntax> {
    let language = language(path.as_ref())?;
    let new = errors(language, after)?;
    if new.is_empty() {
        return Some(Syntax::Ok);
    }
    let old = errors(language, before)?;
    if new.len() <= old.len() {
        return Some(Syntax::NoNewError);
    }
    let same = before.lines().zip(after.lines()).take_while(|(old, new)| old == new).count();
    let is_new = |line: &&usize| **line >= same || old.binary_search(line).is_err();
    let line = new.iter().find(is_new).or(new.last())?;
    Some(Syntax::NewError((line + 1).min(after.lines().count())))
}

/// The lines with a syntax error, counted from 0 and in order.
fn errors(language: SupportLang, source: &str) -> Option<Vec<usize>> {
    // Some grammars count a missing last newline as an error.
    let source = format!("{source}\n");
    let (mut lines, is_python) = (Vec::new(), language == SupportLang::Python);
    walk(&parse(language, &source)?, |node| {
        let is_innermost =
            node.has_error() && !node.children(&mut node.walk()).any(|child| child.has_error());
        if node.is_error() || is_innermost || is_python && is_misindented(node, &source) {
            lines.push(node.start_position().row);
        }
        node.has_error() || is_python
    });
    Some(lines)
}

/// Whether `node` has an indentation error. Python's grammar lets an empty block pass, and
/// statements that are out of line with each other.
fn is_misindented(node: Node, source: &str) -> bool {
    if !matches!(node.kind(), "block" | "module") {
        return false;
    }
    let mut cursor = node.walk();
    let statements =
        Vec::from_iter(node.named_children(&mut cursor).filter(|child| !child.is_extra()));
    let leads = statements.iter().filter_map(|statement| lead(*statement, source));
    let mut indents = leads.filter(|lead| lead.trim_end_matches([' ', '\t']).is_empty());
    match node.kind() {
        "module" => indents.any(|indent| !indent.is_empty()),
        _ => statements.is_empty() || !indents.all_equal(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_language_tells_whole_from_broken() {
        for (extensions, whole, broken) in [
            ("sh", "if a; then b; fi", "if a; then b;"),
            ("c h cpp", "int f() { return 1; }", "int f() { return 1;"),
            ("css", "a { top: 0; }", "a { top: 0;"),
            ("go", "package a\nfunc f() {}", "package a\nfunc f() {"),
            ("java", "class A { int a; }", "class A { int a }"),
            ("js ts tsx", "f(1);", "f(1;"),
            ("json", "[1, 2]", "[1 2]"),
            ("py", "def f():\n    # note\n    a; b\n    return 1", "def f(:\n    return 1"),
            ("py", "if a: b", "if a:\nb"),
            ("py", "def f():\n    a\n    b", "def f():\n    a\n      b"),
            ("rb", "def f\nend", "def f\n"),
            ("rs", "fn f() {}", "fn f() {"),
            ("yml", "a: [1]", "a: [1"),
        ] {
            for path in extensions.split(' ').map(|extension| format!("a.{extension}")) {
                assert_eq!(compare(&path, broken, whole), Some(Syntax::Ok), "{path}");
                assert_eq!(compare(&path, broken, broken), Some(Syntax::NoNewError), "{path}");
                assert!(
                    matches!(compare(&path, whole, broken), Some(Syntax::NewError(_))),
                    "{path}"
                );
            }
        }
        assert_eq!(compare("a.swift", "", "{"), None);
    }

    #[test]
    fn what_would_abort_a_scanner_gets_no_verdict() {
        let stairs = |line: &str, steps| -> String {
            (0..steps).map(|depth| format!("{}{line}\n", " ".repeat(depth))).collect()
        };
        for (path, source) in [
            ("a.yml", stairs("a:", 300)),
            ("a.yml", "- ".repeat(300) + "a"),
            ("a.py", stairs("if f'{a}':", 600)),
            ("a.rb", format!("x = <<{0}\nb\n{0}", "A".repeat(300))),
            ("a.rb", format!("f({})", "<<ABCDEFG,".repeat(100))),
        ] {
            assert_eq!(compare(path, "", &source), None, "{path}");
        }
        let heredocs = "f(<<~'A', <<B)\nA\nB\n".repeat(100) + "x == '<<'\n" + &"y\n".repeat(200);
        assert_eq!(compare("a.rb", "", &heredocs), Some(Syntax::Ok));
        assert_eq!(compare("a.yml", "", &stairs("a:", 120)), Some(Syntax::Ok));
    }
}
