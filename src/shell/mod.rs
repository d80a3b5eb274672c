//! What a command line runs, where that can be told for certain from its text.

mod line;
mod placeholders;
mod quoting;

use itertools::Itertools;

pub use line::{Command, Join, Word, is_assignment, parse};
pub use placeholders::Script;

use quoting::unquote;

/// The words of each command that [`parse`] gives, if none has a redirection or sets a variable.
pub fn simple_commands(line: &str) -> Option<Vec<Vec<String>>> {
    parse(line)?.iter().map(|command| command.is_simple.then(|| command.texts())).collect()
}

/// Quotes `word`, if it needs that, so that the shell and [`parse`] read it as one word.
pub fn quoted(word: &str) -> String {
    let is_bare = word.chars().all(|sign| sign.is_alphanumeric() || "-_./:=".contains(sign));
    match is_bare && !word.is_empty() {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// `words` as a command line.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    words.into_iter().map(|word| quoted(word.as_ref())).join(" ")
}

/// Whether a shell would ask for more of `line`.
pub fn is_unfinished(line: &str) -> bool {
    unquote(line).is_none() || line.ends_with('|') || line.ends_with("&&")
}

/// The words that an allowed command starts with.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Prefix {
    pub text: String,
    words: Vec<String>,
}

impl TryFrom<String> for Prefix {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_only_words = |command: &Command| {
            let rest = text.get(command.place.end..).unwrap_or_default();
            rest.trim().is_empty() && !command.words.iter().any(|word| word.text.ends_with('*'))
        };
        match parse(&text).as_deref() {
            Some([command]) if is_only_words(command) => {
                Ok(Self { words: command.texts(), text: text.trim().into() })
            }
            _ => Err(format!(
                "{:?} is not the first words of one plain command, such as \"cargo test\" (no *, no chain, no $)",
                crate::plain::one_line(&text, 80)
            )),
        }
    }
}

impl From<Prefix> for String {
    fn from(prefix: Prefix) -> Self {
        prefix.text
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
        let matches = |command: &Command| allowed.iter().any(|rule| rule.starts(&command.texts()));
        parse(line).is_some_and(|commands| commands.iter().all(matches))
    }

    #[test]
    fn every_part_must_match_and_nothing_may_hide_in_it() {
        for line in [
            "cargo test",
            " cargo  'test' -p a --x=1 -- \"a b\" 2\n",
            "ls && cargo test | ls; ls || ls\nls",
            "ls *.rs 'a;$(b)' 中文",
            "ls 2>&1 | ls >/dev/null && ls 2> /dev/null |& ls &>/dev/null; ls > /dev/null 2>&1",
            "# why\nls a#b # what\nls \\\n  -l && \\\n  ls",
            r#"ls "a\|b" "c$" "d$|e" \( ! f \) stash@{0} @{u}..HEAD 'it'\''s'"#,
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
            "ls 2>&1x",
            "ls 2>x",
            "ls >&x",
            "ls >/dev/null/x",
            "ls >/dev/null x",
            "ls {a}>/dev/null",
            "ls {a,b}",
            "ls {1..3}",
            "ls \"$X\"",
            "ls $?",
            "ls\\\nx",
            "ls < x",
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
        fn bash_runs_just_the_words_that_are_parsed(
            rest in r#"( | |ok|no|\n|2>&1|>/dev/null|\.\.|[;&|'"\\#$(){},=*!\[\]]){1,8}"#,
        ) {
            let line = format!("ok {rest}");
            if allows(&line) {
                let script = r#"ok() { printf '%s\0' ok "$@" >&3; }; PATH=/absent; set -f; eval "$0" 3>&1"#;
                let ran = std::process::Command::new("/bin/bash").args(["-c", script, &line]).output().unwrap();
                let said = String::from_utf8_lossy(&ran.stderr);
                prop_assert!(said.is_empty() || said.contains("syntax error"), "{}", said);
                let parsed = Vec::from_iter(parse(&line).unwrap().iter().flat_map(Command::texts));
                for word in String::from_utf8_lossy(&ran.stdout).split_terminator('\0') {
                    prop_assert!(parsed.iter().any(|known| known == word), "{:?}", word);
                }
            }
        }
    }
}
