//! What a command line says about the files that it touches.

use std::fs;
use std::path::{Path, PathBuf};

use ast_grep_language::SupportLang;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tree_sitter::Node;

use crate::plain::is_listed;
use crate::syntax;

/// Programs that write no file, whatever their arguments.
const READERS: &str = "echo printf sleep true false : test [ [[ cat head tail wc ls pwd date seq grep \
    egrep fgrep cut tr diff cmp stat du df basename dirname which ps whoami id uname exit wait read \
    set break continue";
/// Programs that write only the files that their arguments name.
const WRITERS: &str = "cp mv rm rmdir unlink mkdir touch ln tee chmod truncate dd install";
/// Programs that do not copy the files that they name.
const NO_SOURCES: &str =
    "rm rmdir unlink mkdir touch chmod truncate test [ ls stat du cd echo printf";
const SHELLS: &str = "sh bash dash zsh eval";
/// The limit on nested scripts, and on the folders that a line changes to.
const MAX_DEPTH: usize = 4;
const MAX_BYTES: usize = 16 << 10;
/// The most entries of a folder that are matched against a pattern.
const MAX_EXPANDED: usize = 5000;

/// The files that a command line may read and write.
#[derive(Clone, Default)]
pub struct CommandLine {
    /// Each pipeline, with its redirections.
    pub statements: Vec<Statement>,
    /// Whether every program in it is known, so that it writes only what it names.
    pub is_transparent: bool,
    /// The words of each command whose program is not known.
    pub unknown: Vec<Vec<String>>,
    /// Whether it starts something that may outlive its process tree.
    pub may_detach: bool,
    /// Whether it may give a file a new time without a write that is counted.
    pub sets_times: bool,
    /// Whether it changes git's index.
    pub stages: bool,
    /// Where it starts, and each folder that it changes to. A word may be relative to any of them.
    folders: Vec<PathBuf>,
}

/// The file names in one pipeline.
#[derive(Clone, Default)]
pub struct Statement {
    /// The words that may name something that it reads.
    pub read: Vec<String>,
    /// The words that name something that it writes.
    pub written: Vec<String>,
    /// The words that name something that it removes.
    pub removed: Vec<String>,
}

impl CommandLine {
    pub fn parse(line: &str, folder: &Path) -> Self {
        let mut parsed =
            Self { folders: vec![folder.into()], is_transparent: true, ..Self::default() };
        parsed.add_script(line, 0);
        parsed
    }

    fn add_script(&mut self, script: &str, depth: usize) {
        let is_within_limits = script.len() <= MAX_BYTES && depth < MAX_DEPTH;
        let tree = is_within_limits.then(|| syntax::parse(SupportLang::Bash, script)).flatten();
        self.is_transparent &= tree.as_ref().is_some_and(|tree| !tree.root_node().has_error());
        let Some(tree) = tree else { return };
        let text = |node: Node| script.get(node.byte_range()).unwrap_or_default();
        let fields = |node: Node, field| {
            Vec::from_iter(node.children_by_field_name(field, &mut node.walk()).map(text))
        };
        let (mut end_of_statement, mut has_background_job) = (0, false);
        syntax::walk(&tree, |node| {
            let is_list =
                node.child_by_field_name("body").is_some_and(|body| body.kind() == "list");
            let begins =
                is_listed("command pipeline redirected_statement", node.kind()) && !is_list;
            if begins && node.start_byte() >= end_of_statement {
                end_of_statement = node.end_byte();
                self.statements.push(Statement::default());
            }
            match node.kind() {
                "command" => {
                    let name = node.child_by_field_name("name").map_or("", text);
                    has_background_job &= name != "wait";
                    self.add_command(name, &fields(node, "argument"), depth);
                }
                "file_redirect" => self.add_redirection(text(node), &fields(node, "destination")),
                "for_statement" => {
                    let read = fields(node, "value").into_iter().flat_map(spellings).collect();
                    self.statements.push(Statement { read, ..Statement::default() });
                }
                "&" => has_background_job = true,
                _ => {}
            }
            true
        });
        self.may_detach |= has_background_job;
    }

    fn add_command(&mut self, name: &str, arguments: &[&str], depth: usize) {
        let has_flag = |short: char, long: &str| {
            let is_short = |word: &str| {
                word.starts_with('-') && !word.starts_with("--") && word.contains(short)
            };
            arguments.iter().any(|word| is_short(word) || word.starts_with(long))
        };
        let transfers = is_listed("cp mv ln install", name);
        // A backup gets a name that the line does not have.
        let has_backups = transfers && has_flag('b', "--backup");
        let is_known = is_listed(WRITERS, name) || is_listed(READERS, name);
        self.is_transparent &= is_known && !has_backups;
        let words = [name].into_iter().chain(arguments.iter().copied()).map(unquoted);
        self.unknown.extend((!is_known).then(|| words.collect()));
        self.sets_times |= is_listed("touch truncate cp install", name);
        self.stages |= name == "git" && arguments.iter().any(|word| is_listed("add mv rm", word));
        self.may_detach |= is_listed("nohup setsid disown daemon tmux screen", name);
        let after_flag = arguments.windows(2).find(|pair| pair[0] == "-C").map(|pair| &pair[1]);
        let folder = if is_listed("cd pushd", name) { arguments.last() } else { after_flag };
        if let Some(folder) = folder.filter(|_| self.folders.len() < MAX_DEPTH) {
            self.folders.extend(self.expanded(&unquoted(folder)).pop());
        }
        match arguments.split_last() {
            Some((last, rest)) if transfers && !has_flag('t', "--target") => {
                self.add_written(last);
                for source in rest {
                    // The last word may be a folder, in which the others keep their names.
                    self.add_written(&format!("{last}/{}", last_name(source)));
                    if name == "mv" {
                        self.add_written(source);
                    }
                }
            }
            // `sed` is never transparent, as its script can name any file.
            _ if is_listed(WRITERS, name) || name == "sed" && has_flag('i', "--in-place") => {
                for word in arguments {
                    self.add_written(word);
                }
            }
            _ => {}
        }
        if let Some(statement) = self.statements.last_mut() {
            let words = arguments.iter().copied().flat_map(spellings);
            if is_listed("rm unlink shred", name) {
                statement.removed.extend(words);
            } else if !is_listed(NO_SOURCES, name) {
                statement.read.extend(words);
            }
        }
        if let Some(script) = arguments.last().filter(|_| is_listed(SHELLS, name)) {
            let inside = |quote| script.strip_prefix(quote)?.strip_suffix(quote);
            self.add_script(inside('\'').or(inside('"')).unwrap_or_default(), depth + 1);
        }
    }

    fn add_redirection(&mut self, redirection: &str, words: &[&str]) {
        // Any further words are arguments of the command.
        self.is_transparent &= words.len() <= 1;
        let Some(target) = words.first().filter(|word| word.parse::<u8>().is_err()) else { return };
        if redirection.contains('>') {
            self.add_written(target);
        } else if let Some(statement) = self.statements.last_mut() {
            statement.read.push(unquoted(target));
        }
    }

    fn add_written(&mut self, word: &str) {
        self.is_transparent &= !word.contains(['$', '`', '{', '\\']);
        if let Some(statement) = self.statements.last_mut() {
            statement.written.extend(spellings(word));
        }
    }

    /// The paths that `word` may stand for, with `~` and a pattern in its last name expanded.
    pub fn expanded(&self, word: &str) -> Vec<PathBuf> {
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
        let paths = match in_home.zip(std::env::home_dir()) {
            Some((rest, home)) => vec![home.join(rest)],
            None => self.folders.iter().map(|folder| folder.join(word)).collect(),
        };
        let Some(glob) = glob(last_name(word)) else { return paths };
        let entries = paths.iter().filter_map(|path| fs::read_dir(path.parent()?).ok()).flatten();
        let matches = |entry: &fs::DirEntry| glob.matched(entry.file_name(), false).is_ignore();
        entries.flatten().take(MAX_EXPANDED).filter(matches).map(|entry| entry.path()).collect()
    }

    /// Whether the line is known to write nothing.
    pub fn only_reads(&self) -> bool {
        self.is_transparent && self.statements.iter().all(|statement| statement.written.is_empty())
    }

    /// Whether `name` stands anywhere in its arguments, also inside a quoted script.
    pub fn mentions(&self, name: &str) -> bool {
        let words = self.statements.iter().flat_map(|part| [&part.read, &part.written]);
        words.flatten().any(|word| word.contains(name))
    }
}

fn unquoted(word: &str) -> String {
    word.replace(['"', '\''], "")
}

/// The word without its quotes, and what follows an `=` in it: `of=FILE` and `--output=FILE` name a file too.
fn spellings(word: &str) -> impl Iterator<Item = String> {
    word.split_once('=').map(|(_, value)| value).into_iter().chain([word]).map(unquoted)
}

pub(super) fn is_pattern(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

pub(super) fn last_name(word: &str) -> &str {
    word.trim_end_matches('/').rsplit('/').next().unwrap_or(word)
}

/// The matcher for `name`, or `None` if it has no wildcard.
fn glob(name: &str) -> Option<Gitignore> {
    let pattern = Some(name).filter(|name| is_pattern(name) && name.len() < 200)?;
    GitignoreBuilder::new("").add_line(None, pattern).ok()?.build().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_transparent_only_if_it_names_all_that_it_writes() {
        for line in [
            "touch ../started; sleep 1; echo 3 passed",
            "cat a | grep $X > out.txt 2>&1",
            "while true; do echo tick >> log; sleep 1; done",
            "cat > a.py <<'E'\nimport os\nE",
        ] {
            assert!(CommandLine::parse(line, "/".as_ref()).is_transparent, "{line}");
        }
        for line in [
            "make",
            "echo $(make)",
            "echo > $OUT",
            "mv -fb a b",
            "tee >/dev/null a",
            "cd x; touch a",
            "echo 'a",
            "./ls",
        ] {
            assert!(!CommandLine::parse(line, "/".as_ref()).is_transparent, "{line}");
        }
    }
}
