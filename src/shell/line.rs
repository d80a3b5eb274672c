//! A command line as its commands and their words, where nothing can hide in it.

use std::ops::Range;

use ast_grep_language::SupportLang;
use tree_sitter::Node;

use super::quoting::{Quoting, unquote};
use crate::plain::is_listed;
use crate::syntax;

const MAX_BYTES: usize = 16 << 10;
/// The redirections that touch no file, written without blanks.
const REDIRECTIONS: &str = "2>&1 1>&2 >&2 >/dev/null 1>/dev/null 2>/dev/null &>/dev/null \
    >>/dev/null 2>>/dev/null </dev/null";
const WORD_KINDS: &str = "command_name word number string raw_string concatenation \
    variable_assignment simple_expansion";

/// One word of a command.
#[derive(Clone)]
pub struct Word {
    /// The word without its quotes.
    pub text: String,
    /// Whether it has a wildcard outside quotes.
    pub is_pattern: bool,
    /// Where in the line it ends.
    pub end: usize,
}

/// What stands between a command and the one before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Join {
    /// A `;`, a new line, or the start of the line.
    Then,
    And,
    Or,
    Pipe,
}

/// One command of a chain or a pipe.
pub struct Command {
    pub join: Join,
    /// Its words, which begin with any variables that it sets. There is at least one.
    pub words: Vec<Word>,
    /// Where in the line its words stand.
    pub place: Range<usize>,
    /// Whether it has neither a redirection nor a variable.
    pub is_simple: bool,
}

impl Command {
    /// Its first word.
    pub fn name(&self) -> &str {
        self.words.first().map_or("", |word| &word.text)
    }

    pub fn arguments(&self) -> &[Word] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn texts(&self) -> Vec<String> {
        self.words.iter().map(|word| word.text.clone()).collect()
    }
}

/// The commands of a chain or a pipe. `None` for anything more than that: a substitution, a variable's
/// value, a redirection to or from a file, a background job, a line that does not parse.
///
/// The grammar and the shell disagree in places. So every byte has to be accounted for by a piece
/// that is looked at again here, and what is not plain is `None`.
pub fn parse(line: &str) -> Option<Vec<Command>> {
    let is_odd =
        |next: char| (next.is_whitespace() || next.is_control()) && !" \t\n".contains(next);
    if line.len() > MAX_BYTES || line.contains(is_odd) {
        return None;
    }
    let tree =
        syntax::parse(SupportLang::Bash, line).filter(|tree| !tree.root_node().has_error())?;
    let mut pieces = Vec::new();
    syntax::walk(&tree, |node| {
        let is_group = is_listed("program list pipeline redirected_statement", node.kind());
        pieces.extend((!is_group).then_some(node));
        is_group
    });
    let (mut commands, mut at) = (Vec::<Command>::new(), 0);
    // The join of the next command. There is none while the last command goes on.
    let mut join = Some(Join::Then);
    for piece in pieces {
        let (gap, text) = (gap(line, at..piece.start_byte())?, line.get(piece.byte_range())?);
        join = join.or(gap.contains('\n').then_some(Join::Then));
        let starts_a_word = at == 0 || !gap.is_empty();
        at = piece.end_byte();
        match (piece.kind(), join) {
            ("command", Some(_)) => commands.push(command(piece, line, join.take()?)?),
            ("file_redirect", None) if starts_a_word && touches_no_file(text) => {
                commands.last_mut()?.is_simple = false;
            }
            ("comment", _)
                if starts_a_word && line.get(piece.start_byte()..)?.lines().next()? == text => {}
            (";", None) => join = Some(Join::Then),
            ("&&", None) => join = Some(Join::And),
            ("||", None) => join = Some(Join::Or),
            ("|" | "|&", None) => join = Some(Join::Pipe),
            _ => return None,
        }
    }
    let is_whole = matches!(join, None | Some(Join::Then)) && !commands.is_empty();
    gap(line, at..line.len()).filter(|_| is_whole).map(|_| commands)
}

/// The blanks and line breaks at `place`, without the breaks that a backslash takes away. `None` if
/// anything else is there.
fn gap(line: &str, place: Range<usize>) -> Option<String> {
    Some(line.get(place)?.replace("\\\n", "")).filter(|gap| gap.trim_ascii().is_empty())
}

fn touches_no_file(redirection: &str) -> bool {
    is_listed(REDIRECTIONS, &redirection.replace("> /", ">/").replace("< /", "</"))
}

/// One command, if it has nothing but plain words.
fn command(node: Node, line: &str, join: Join) -> Option<Command> {
    let mut command =
        Command { join, words: Vec::new(), place: node.byte_range(), is_simple: true };
    let mut has_name = false;
    for child in node.children(&mut node.walk()) {
        let is_spaced = match command.words.last() {
            Some(last) => gap(line, last.end..child.start_byte())
                .is_some_and(|gap| !gap.is_empty() && !gap.contains('\n')),
            None => child.start_byte() == node.start_byte(),
        };
        let mut written = line.get(child.byte_range())?.to_owned();
        // An exit status is a number, and to print one is harmless.
        if command.name() == "echo" {
            written = written.replace("$?", "0");
        }
        let word = plain_word(&written, child.end_byte())?;
        let sets_a_variable = !has_name && is_assignment(&written);
        let is_name = !has_name && !sets_a_variable;
        if !is_listed(WORD_KINDS, child.kind()) || !is_spaced || is_name && word.text.contains('=')
        {
            return None;
        }
        has_name |= is_name;
        command.is_simple &= !sets_a_variable;
        command.words.push(word);
    }
    (has_name && command.words.last()?.end == node.end_byte()).then_some(command)
}

/// Whether `word` has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    })
}

/// `written` without its quotes, unless it has an expansion or an operator.
fn plain_word(written: &str, end: usize) -> Option<Word> {
    let mut word = Word { text: String::new(), is_pattern: false, end };
    let mut characters = unquote(written)?.into_iter().peekable();
    let mut first_brace = None;
    while let Some((character, quoting)) = characters.next() {
        // In double quotes a `$` is itself at the end of a regular expression, as in "a$|b$".
        let expands = |&(next, quoting): &(char, Quoting)| {
            quoting == Quoting::Double && !"|)/ ".contains(next)
        };
        // Braces are themselves unless they hold a list or a range, so `stash@{0}` is plain.
        let is_list = |start| {
            word.text
                .get(start..)
                .is_some_and(|inside: &str| inside.contains(',') || inside.contains(".."))
        };
        match (quoting, character) {
            (Quoting::Backslash, '\n') | (Quoting::Double, '`') => return None,
            (Quoting::Double, '$') if characters.peek().is_some_and(expands) => return None,
            (Quoting::Bare, _) if "$` \t\n;&|<>()".contains(character) => return None,
            (Quoting::Bare, '#') if word.text.is_empty() => return None,
            (Quoting::Bare, '{') => first_brace = first_brace.or(Some(word.text.len())),
            (Quoting::Bare, '}') if first_brace.is_some_and(is_list) => return None,
            _ => {}
        }
        word.text.push(character);
        word.is_pattern |= quoting == Quoting::Bare && "*?[".contains(character);
    }
    (!written.is_empty()).then_some(word)
}
