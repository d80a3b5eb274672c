//! What a command line runs, where that can be told for certain from its text.

mod placeholders;
mod quoting;

use ast_grep_language::SupportLang;
use tree_sitter::Node;

pub use placeholders::Script;

use crate::syntax;
use quoting::{Quoting, unquote};

const MAX_BYTES: usize = 16 << 10;
const JOINS: [&str; 4] = ["&&", "||", "|", ";"];

/// One word of a command.
pub struct Word {
    /// The word without its quotes.
    pub text: String,
    /// Whether it has a wildcard outside quotes.
    pub is_pattern: bool,
}

/// The text of the words that [`parse`] gives.
pub fn simple_commands(line: &str) -> Option<Vec<Vec<String>>> {
    let texts = |words: Vec<Word>| words.into_iter().map(|word| word.text).collect();
    Some(parse(line)?.into_iter().map(texts).collect())
}

/// The words of each command in a chain or pipe. `None` for anything more than
/// that: a substitution, a variable, a redirection, an assignment, a background job, a line that does not parse.
///
/// The grammar and the shell disagree in places. So every byte has to be accounted for by a piece
/// that is looked at again here, and what is not plain is `None`.
pub fn parse(line: &str) -> Option<Vec<Vec<Word>>> {
    let is_odd =
        |next: char| (next.is_whitespace() || next.is_control()) && !" \t\n".contains(next);
    if line.len() > MAX_BYTES || line.contains(is_odd) {
        return None;
    }
    let tree =
        syntax::parse(SupportLang::Bash, line).filter(|tree| !tree.root_node().has_error())?;
    let (mut pieces, mut is_plain) = (Vec::new(), true);
    syntax::walk(&tree, |node| match node.kind() {
        "program" | "list" | "pipeline" => true,
        kind => {
            is_plain &= kind == "command" || JOINS.contains(&kind);
            pieces.push(node);
            false
        }
    });
    let (mut commands, mut at) = (Vec::new(), 0);
    for piece in pieces {
        is_plain &= line.get(at..piece.start_byte())?.trim_ascii().is_empty();
        at = piece.end_byte();
        if piece.kind() == "command" {
            commands.push(words(piece, line)?);
        }
    }
    (is_plain && line.get(at..)?.trim_ascii().is_empty() && !commands.is_empty())
        .then_some(commands)
}

/// The words of one command, if it has nothing but plain words.
fn words(command: Node, line: &str) -> Option<Vec<Word>> {
    let (mut words, mut at) = (Vec::new(), None);
    for child in command.children(&mut command.walk()) {
        let kinds = ["command_name", "word", "number", "string", "raw_string", "concatenation"];
        let is_blank = |gap: &str| !gap.is_empty() && gap.trim_matches([' ', '\t']).is_empty();
        let is_spaced = |at| line.get(at..child.start_byte()).is_some_and(is_blank);
        if !kinds.contains(&child.kind()) || !at.is_none_or(is_spaced) {
            return None;
        }
        at = Some(child.end_byte());
        words.push(plain_word(line.get(child.byte_range())?)?);
    }
    words.first().is_some_and(|name| !name.text.contains('=')).then_some(words)
}

/// `written` without its quotes, unless it has an expansion, an escape or an operator.
fn plain_word(written: &str) -> Option<Word> {
    let mut word = Word { text: String::new(), is_pattern: false };
    for (character, quoting) in unquote(written)? {
        match quoting {
            Quoting::Backslash => return None,
            Quoting::Double if "$`".contains(character) => return None,
            Quoting::Bare if "$` \t\n;&|<>(){}#!".contains(character) => return None,
            _ => word.text.push(character),
        }
        word.is_pattern |= quoting == Quoting::Bare && "*?[".contains(character);
    }
    Some(word)
}

/// Whether a shell would ask for more of `line`.
pub fn is_unfinished(line: &str) -> bool {
    unquote(line).is_none() || line.ends_with('|') || line.ends_with("&&")
}

/// The words that an allowed command starts with.
#[derive(Clone, Debug, PartialEq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Prefix {
    pub text: String,
    words: Vec<String>,
}

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match simple_commands(&text).as_deref() {
            Some([words]) if !words.iter().any(|word| word.ends_with('*')) => {
                Ok(Self { words: words.clone(), text: text.trim().into() })
            }
            _ => Err(format!(
                "{:?} is not the first words of one plain command, such as \"cargo test\" (no *, no chain, no $)",
                crate::plain::one_line(&text, 80)
            )),
        }
    }
}

impl Prefix {
    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn starts(&self, command: &[String]) -> bool {
        command.starts_with(&self.words)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn allows(line: &str) -> bool {
        let allowed =
            ["cargo test", "ls", "ok"].map(|prefix| Prefix::try_from(prefix.to_owned()).unwrap());
        let matches = |command: &Vec<String>| allowed.iter().any(|prefix| prefix.starts(command));
        simple_commands(line).is_some_and(|commands| commands.iter().all(matches))
    }

    #[test]
    fn every_part_must_match_and_nothing_may_hide_in_it() {
        for line in [
            "cargo test",
            " cargo  'test' -p a --x=1 -- \"a b\" 2\n",
            "ls && cargo test | ls; ls || ls\nls",
            "ls *.rs 'a;$(b)' 中文",
        ] {
            assert!(allows(line), "{line}");
        }
        for line in [
            "",
            "cargo",
            "cargo testx",
            "'cargo test'",
            "./ls",
            "ls; rm x",
            "ls\nrm x",
            "ls | sh",
            "ls & ls",
            "ls &",
            "ls $(rm x)",
            "ls `rm x`",
            "ls \"$(rm x)\"",
            "ls $X",
            "ls <(rm x)",
            "ls > x",
            "ls 2>&1",
            "ls < x",
            "ls |& ls",
            "ls <<E\nx\nE",
            "X=1 ls",
            "env ls",
            "(ls)",
            "{ ls; }",
            "! ls",
            "ls 'a",
            "ls &&",
            "ls \\\n; rm x",
            "ls #\nrm x",
            "ls a#;rm x",
            "ls\rx",
            "ls\n\\rm x",
            "ls() { rm x; }",
            "ls $'\\''; rm x",
        ] {
            assert!(!allows(line), "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, ..crate::testing::seeded() })]

        #[test]
        fn bash_runs_nothing_else_for_a_line_that_is_allowed(rest in r#"( | |ok|no|\n|[;&|'"\\#$(){}=*!\[\]~]){1,8}"#) {
            let line = format!("ok {rest}");
            if allows(&line) {
                let script = "ok() { :; }; PATH=/absent; eval \"$0\"";
                let ran = std::process::Command::new("/bin/bash").args(["-c", script, &line]).output().unwrap();
                let said = String::from_utf8_lossy(&ran.stderr);
                prop_assert!(said.is_empty() || said.contains("syntax error"), "{}", said);
            }
        }
    }
}
