//! Fills in `{file}` and `{files}` in a command of the user's. The names reach the shell as its
//! arguments, never as a part of its text, and a name that could be taken for code is given only to
//! a command that is known to leave it alone.

use ast_grep_language::SupportLang;
use itertools::Itertools;
use tree_sitter::{Node, Tree};

use super::quoting::{Quoting, unquote};
use crate::plain::is_listed;
use crate::syntax;

/// The word that stands for the file names while the command is parsed.
const MARK: &str = "STEPGLASS_FILE_NAMES";
const SHELLS: &str = "sh bash dash ash ksh zsh";
/// Programs that read their arguments or their input as code, or split them into words again.
const INTERPRETERS: &str = "eval xargs parallel ssh su runuser watch script flock trap let make \
    gmake just fish csh tcsh pwsh powershell nix-shell entr vim nvim ex";
const MAX_DEPTH: usize = 4;

/// A script that takes the names as its arguments.
pub struct Script {
    pub text: String,
    /// Whether every possible file name stays plain text in it.
    takes_any_name: bool,
}

impl Script {
    /// The script for `command`. With `{file}` it runs the command once for each name.
    pub fn of(command: &str) -> Self {
        // `${file}` is a variable of the user's own.
        let mark = |command: &str, placeholder: &str| {
            let variable = format!("${placeholder}");
            command.split(&variable).map(|piece| piece.replace(placeholder, MARK)).join(&variable)
        };
        let singly = mark(command, "{file}");
        let marked = mark(&singly, "{files}");
        let exact = if marked.contains(MARK) { exact(&marked, 0) } else { Some(marked.clone()) };
        let takes_any_name = exact.is_some();
        let mut text = exact.unwrap_or_else(|| spliced(&marked));
        if singly != command {
            text = format!(
                "status=0; for file do (set -- \"$file\"\n{text}\n) || status=$?; done; exit $status"
            );
        }
        Self { text, takes_any_name }
    }

    /// Whether it is safe to give it `name`.
    pub fn takes(&self, name: &str) -> bool {
        self.takes_any_name || is_plain(name)
    }
}

/// Whether no shell gives any of its characters a meaning, however often it is read.
fn is_plain(text: &str) -> bool {
    text.chars().all(|character| match character.is_ascii() {
        true => character.is_ascii_alphanumeric() || "./_-+@,:=".contains(character),
        false => !character.is_whitespace() && !character.is_control(),
    })
}

/// `script` with its marks filled in, if every name is sure to stay one piece of text there.
fn exact(script: &str, depth: usize) -> Option<String> {
    let tree = syntax::parse(SupportLang::Bash, script)
        .filter(|tree| depth <= MAX_DEPTH && !tree.root_node().has_error())?;
    let mut commands = Vec::new();
    syntax::walk(&tree, |node| {
        commands.extend((node.kind() == "command").then_some(node));
        true
    });
    let mut edits = Vec::new();
    for command in commands {
        edits.extend(nested(command, script, depth)?);
    }
    let nested_count = edits.len();
    for (at, _) in script.match_indices(MARK) {
        if !edits[..nested_count].iter().any(|edit| edit.range.contains(&at)) {
            is_argument(&tree, script, at)?.then_some(())?;
            edits.push(reference(Some(&tree), at));
        }
    }
    Some(edited(script, edits))
}

/// `script` with its marks filled in, for plain names alone.
fn spliced(script: &str) -> String {
    let tree = syntax::parse(SupportLang::Bash, script);
    let marks = script.match_indices(MARK);
    edited(script, marks.map(|(at, _)| reference(tree.as_ref(), at)).collect())
}

/// New text for a range of a script.
struct Edit {
    range: std::ops::Range<usize>,
    text: String,
}

fn edited(script: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.range.start));
    let mut script = script.to_owned();
    for edit in edits {
        script.replace_range(edit.range, &edit.text);
    }
    script
}

/// The edit that fills in a script which `command` hands to a shell, and passes the names on.
/// `None` if `command` may read a name as code.
fn nested(command: Node, script: &str, depth: usize) -> Option<Option<Edit>> {
    let mut cursor = command.walk();
    let arguments = command.children_by_field_name("argument", &mut cursor);
    let nodes = Vec::from_iter(command.child_by_field_name("name").into_iter().chain(arguments));
    let words = Vec::from_iter(nodes.iter().map(|node| literal(&script[node.byte_range()])));
    let name = |index: usize| Some(words.get(index)?.as_ref()?.rsplit('/').next().unwrap_or(""));
    let has = |flag: &str| words.iter().flatten().any(|word| word == flag);
    let is_interpreter = |index: &usize| match name(*index) {
        Some("xargs") => !has("-0") && !has("--null"),
        Some(name) => is_listed(SHELLS, name) || is_listed(INTERPRETERS, name),
        // A variable may name any program.
        None => *index == 0,
    };
    let Some(first) = (0..words.len()).find(is_interpreter) else {
        return Some(None);
    };
    let quoted = |text: String| format!("'{}'", text.replace('\'', r"'\''"));
    let rest = &words[first + 1..];
    if first == 0 && name(first)? == "eval" {
        let inner = rest.iter().cloned().collect::<Option<Vec<_>>>()?.join(" ");
        let range = nodes.get(1)?.start_byte()..nodes.last()?.end_byte();
        return Some(Some(Edit { range, text: quoted(exact(&inner, depth + 1)?) }));
    }
    // These two put names into the text of the script that they are given.
    let is_template = (0..first).any(|index| matches!(name(index), Some("xargs" | "find")));
    if is_template || !is_listed(SHELLS, name(first)?) {
        return None;
    }
    let is_flag = |word: &&String| word.starts_with(['-', '+']) || *word == "pipefail";
    let flags = Vec::from_iter(rest.iter().map_while(|word| word.as_ref().filter(is_flag)));
    let operand = rest.get(flags.len())?.as_ref()?;
    if !flags.iter().any(|flag| !flag.starts_with("--") && flag.contains('c')) {
        // The script is a file, and the names are its arguments.
        return (flags.is_empty() || !operand.contains(MARK)).then_some(None);
    }
    let inner = exact(operand, depth + 1)?;
    if !operand.contains(MARK) {
        return Some(None);
    }
    let range = nodes[first + 1 + flags.len()].byte_range();
    (flags.len() + 1 == rest.len())
        .then(|| Some(Edit { range, text: format!("{} sh \"$@\"", quoted(inner)) }))
}

/// What the shell makes of `word`, unless that takes an expansion.
fn literal(word: &str) -> Option<String> {
    let mut text = String::new();
    for quoted in unquote(word)? {
        match quoted {
            ('$' | '`', Quoting::Bare | Quoting::Double) | ('(', Quoting::Bare) => return None,
            ('\n', Quoting::Backslash) => {}
            (character, _) => text.push(character),
        }
    }
    Some(text)
}

/// Whether the mark at `at` is a word, or a part of one, that does not look like another language's code.
fn is_argument(tree: &Tree, script: &str, at: usize) -> Option<bool> {
    let mut word = tree.root_node().descendant_for_byte_range(at, at + MARK.len())?;
    while is_listed("string concatenation command_name", word.parent()?.kind()) {
        word = word.parent()?;
    }
    let parent = word.parent()?;
    let places = "command file_redirect for_statement variable_assignment unary_expression";
    let program = parent.child_by_field_name("name").map_or("", |name| &script[name.byte_range()]);
    let is_printed = is_listed("echo printf", program) && parent.parent()?.kind() != "pipeline";
    let is_path = is_plain(&script[word.byte_range()].replace(['\'', '"', '$'], ""));
    Some(is_listed(places, parent.kind()) && (is_path || is_printed))
}

/// The edit that puts the shell's arguments in the place of the mark at `at`, whatever quotes it is in.
fn reference(tree: Option<&Tree>, at: usize) -> Edit {
    let range = at..at + MARK.len();
    let node = tree.and_then(|tree| tree.root_node().descendant_for_byte_range(at, range.end));
    let kinds = "string raw_string ansi_c_string heredoc_body command_substitution";
    let quotes =
        std::iter::successors(node, Node::parent).find(|node| is_listed(kinds, node.kind()));
    let text = match quotes.map(|node| (node.kind(), node.byte_range())) {
        Some(("string" | "raw_string", whole)) if whole.len() == MARK.len() + 2 => {
            return Edit { range: whole, text: "\"$@\"".into() };
        }
        Some(("string" | "heredoc_body", _)) => "${*}",
        Some(("raw_string", _)) => "'\"$*\"'",
        Some(("ansi_c_string", _)) => "'\"$*\"$'",
        _ => "\"$@\"",
    };
    Edit { range, text: text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ODD: [&str; 5] =
        ["./a b", "./a;date>RAN;", "./$(date>RAN)`date>RAN`", "./'\";date>RAN;\"'", "./*\\"];

    /// What `command` prints for the names that it takes, each of them a file that holds its name.
    fn printed(command: &str, names: &[&str]) -> String {
        let (folder, script) = (tempfile::tempdir().unwrap(), Script::of(command));
        for name in names {
            std::fs::write(folder.path().join(name), name).unwrap();
        }
        let mut bash = std::process::Command::new("bash");
        bash.args(["-c", &script.text, "bash"])
            .args(names.iter().filter(|name| script.takes(name)));
        let output = bash.current_dir(&folder).output().unwrap();
        assert!(!folder.path().join("RAN").exists(), "{command}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[test]
    fn any_name_stays_text_where_the_shell_can_be_followed() {
        for command in [
            "cat {files}",
            "cat \"{files}\"",
            "cat '{file}' | cat",
            "cat ./{file} && echo \"{file} is done\" > /dev/null",
            "dd 'if={file}' 2> /dev/null",
            "cat < \"$PWD/{file}\"",
            "for file in {files}; do cat \"${file}\"; done",
            "bash -c \"cat {file} && true\"",
            "bash -ec \"cat \\\"{files}\\\"\"",
            "env A=1 sh -c 'cat {files}'",
            "sh -c \"bash -c 'cat {file}'\"",
            "sh -c 'cat \"$1\"' sh {file}",
            "eval cat {file}",
            "eval \"cat '{files}'\"",
            "printf '%s\\0' {files} | xargs -0 cat",
        ] {
            assert_eq!(printed(command, &ODD), ODD.concat(), "{command}");
        }
    }

    #[test]
    fn elsewhere_only_plain_names_are_taken() {
        let names = [&["./one.py", "./第二.py"][..], &ODD].concat();
        for command in [
            "echo {files} | xargs cat",
            "echo cat {file} | sh",
            "printf '%s\\0' {files} | xargs -0 -I% sh -c 'cat %'",
            "find {files} -exec sh -c 'cat {}' ';'",
            "bash -c \"cd $PWD; cat {files}\"",
            "sh -c 'cat {files}' name",
            "name={file}; eval \"cat $name\"",
            "$BASH -c 'cat {file}'",
            "awk 'BEGIN { system(\"cat {file}\") }'",
            "sh <<END\ncat {files}\nEND",
        ] {
            assert_eq!(printed(command, &names), "./one.py./第二.py", "{command}");
        }
    }
}
