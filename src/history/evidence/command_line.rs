//! What a command line says about the files that it touches.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use ast_grep_language::SupportLang;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tree_sitter::Node;

use crate::plain::among;
use crate::syntax;

/// These write no file, whatever their arguments.
const READERS: &str = "echo printf sleep true false : test [ [[ cat head tail wc ls pwd date seq grep \
    egrep fgrep cut tr diff cmp stat du df basename dirname which ps whoami id uname exit wait read \
    set break continue";
/// These write only what their arguments name.
const WRITERS: &str = "cp mv rm rmdir unlink mkdir touch ln tee chmod truncate dd install";
/// What these name is not copied anywhere.
const NO_SOURCES: &str =
    "rm rmdir unlink mkdir touch chmod truncate test [ ls stat du cd echo printf";
const LONGEST: usize = 16 << 10;
/// So many entries of a folder are held against a pattern.
const MOST_EXPANDED: usize = 5000;

#[derive(Clone, Default)]
pub struct CommandLine {
    /// Each pipeline, with its redirections.
    pub statements: Vec<Statement>,
    /// Every program in it is known, so it writes only what it names.
    pub is_transparent: bool,
    /// It starts something that may leave its family of processes.
    pub may_detach: bool,
    /// It changes its folder, so there is no telling what a word is relative to.
    moves: bool,
    /// Where it starts.
    folder: PathBuf,
}

#[derive(Clone, Default)]
pub struct Statement {
    /// The words that may name something that it reads.
    pub read: Vec<String>,
    /// The words that name something that it writes.
    pub written: Vec<String>,
}

impl CommandLine {
    pub fn parse(line: &str, folder: &Path) -> Self {
        let tree = Some(line).filter(|line| line.len() <= LONGEST);
        let Some(tree) = tree.and_then(|line| syntax::parse(SupportLang::Bash, line)) else {
            return Self::default();
        };
        let mut parsed = Self { folder: folder.into(), ..Self::default() };
        parsed.is_transparent = !tree.root_node().has_error();
        let mut end_of_statement = 0;
        syntax::walk(&tree, |node| {
            let is_list = node.child_by_field_name("body").is_some_and(|it| it.kind() == "list");
            let begins = among("command pipeline redirected_statement", node.kind()) && !is_list;
            if begins && node.start_byte() >= end_of_statement {
                end_of_statement = node.end_byte();
                parsed.statements.push(Statement::default());
            }
            match node.kind() {
                "command" => parsed.add_command(node, line),
                "file_redirect" => parsed.add_redirection(node, line),
                "&" => parsed.may_detach = true,
                _ => {}
            }
            true
        });
        parsed
    }

    fn add(&mut self, word: Node, line: &str, is_written: bool) {
        let text = line.get(word.byte_range()).unwrap_or_default();
        self.is_transparent &= !(is_written && text.contains(['$', '`', '{', '\\']));
        let text = text.replace(['"', '\''], "");
        // `of=FILE` and `--output=FILE` name a file too.
        let value = text.split_once('=').map(|(_, value)| value.to_owned());
        if let Some(statement) = self.statements.last_mut() {
            let words = if is_written { &mut statement.written } else { &mut statement.read };
            words.extend(value.into_iter().chain([text]));
        }
    }

    fn add_command(&mut self, command: Node, line: &str) {
        let text = |node: Node| line.get(node.byte_range()).unwrap_or_default();
        let name = command.child_by_field_name("name").map_or("", text);
        let arguments =
            Vec::from_iter(command.children_by_field_name("argument", &mut command.walk()));
        let has_flag = |flags: &[&str]| {
            arguments.iter().any(|&word| flags.iter().any(|flag| text(word).starts_with(flag)))
        };
        let is_writer = among(WRITERS, name) || name == "sed" && has_flag(&["-i", "--in-place"]);
        // A backup gets a name that the line does not have, and `sed` can be told to write any file.
        let has_backups = among("cp mv ln install", name) && has_flag(&["-b", "--backup"]);
        self.is_transparent &= (among(WRITERS, name) || among(READERS, name)) && !has_backups;
        self.may_detach |= among("nohup setsid disown daemon tmux screen", name);
        self.moves |= among("cd pushd", name);
        let copies = among("cp ln install", name) && !has_flag(&["-t", "--target"]);
        for (index, &word) in arguments.iter().enumerate() {
            if is_writer && (!copies || index + 1 == arguments.len()) {
                self.add(word, line, true);
            }
            if !among(NO_SOURCES, name) {
                self.add(word, line, false);
            }
        }
        // The last word may be a folder, in which the others keep their names.
        if let (Some(statement), [sources @ .., last]) =
            (self.statements.last_mut(), &arguments[..])
            && among("cp mv ln install", name)
        {
            let inside = |&source| format!("{}/{}", text(*last), last_name(text(source)));
            statement
                .written
                .extend(sources.iter().map(inside).map(|word| word.replace(['"', '\''], "")));
        }
    }

    fn add_redirection(&mut self, redirection: Node, line: &str) {
        let is_output = line.get(redirection.byte_range()).is_some_and(|text| text.contains('>'));
        let target = redirection.child_by_field_name("destination");
        if let Some(target) = target.filter(|target| target.kind() != "number") {
            self.add(target, line, is_output);
        }
    }

    /// What `statements` of it have written, now that they have run.
    pub fn targets<'a>(&self, statements: &'a [Statement]) -> Targets<'a> {
        let words =
            Vec::from_iter(statements.iter().flat_map(|it| &it.written).map(String::as_str));
        let mut paths = HashSet::new();
        for path in words.iter().flat_map(|word| self.expanded(word)) {
            let entry = path.parent().zip(path.file_name());
            paths.extend(
                entry.and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name))),
            );
            paths.extend(path.canonicalize());
        }
        Targets { words, paths, goes_by_name: self.moves }
    }

    /// The paths that `word` may stand for, with `~` and a pattern in its last name expanded.
    pub fn expanded(&self, word: &str) -> Vec<PathBuf> {
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|home| word.strip_prefix(home));
        let path = match in_home.zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => self.folder.join(word),
        };
        let Some((folder, glob)) = path.parent().zip(glob(last_name(word))) else {
            return vec![path];
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(MOST_EXPANDED);
        entries
            .filter(|it| glob.matched(it.file_name(), false).is_ignore())
            .map(|it| it.path())
            .collect()
    }

    pub fn only_reads(&self) -> bool {
        self.is_transparent && self.statements.iter().all(|statement| statement.written.is_empty())
    }

    /// Whether `name` stands anywhere in its arguments, also inside a quoted script.
    pub fn mentions(&self, name: &str) -> bool {
        let mut words = self.statements.iter().flat_map(|it| it.read.iter().chain(&it.written));
        words.any(|word| word.contains(name))
    }

    /// Whether it takes files out of git's stash.
    pub fn unstashes(&self) -> bool {
        let unstashes = |pair: &[String]| pair[0] == "stash" && among("pop apply branch", &pair[1]);
        self.statements.iter().any(|statement| statement.read.windows(2).any(unstashes))
    }
}

/// What a command line names as written.
pub struct Targets<'a> {
    words: Vec<&'a str>,
    /// Absolute, both with a last link followed and without.
    paths: HashSet<PathBuf>,
    goes_by_name: bool,
}

impl Targets<'_> {
    /// Whether the file at the absolute `path` is one of them.
    pub fn has(&self, path: &Path) -> bool {
        let is_namesake = |word: &&str| path.file_name() == Some(last_name(word).as_ref());
        self.paths.contains(path) || self.goes_by_name && self.words.iter().any(is_namesake)
    }

    /// Whether it may be one of them, or in one of them, or a folder that was made on the way to one.
    pub fn may_have(&self, path: &Path) -> bool {
        self.words.iter().any(|word| word.contains(['*', '?', '[', '~']))
            || path.ancestors().any(|above| self.paths.contains(above))
            || self
                .words
                .iter()
                .any(|word| word.split('/').any(|name| path.ends_with(name) && !name.is_empty()))
            || self.words.iter().any(|word| path.iter().any(|name| name == last_name(word)))
    }
}

fn last_name(word: &str) -> &str {
    word.trim_end_matches('/').rsplit('/').next().unwrap_or(word)
}

/// `None` if `name` is no pattern.
fn glob(name: &str) -> Option<Gitignore> {
    let pattern = Some(name).filter(|name| name.contains(['*', '?', '[']) && name.len() < 200)?;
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
        for line in
            ["make", "echo $(make)", "echo > $OUT", "cp -b a b", "cd x; touch a", "echo 'a", "./ls"]
        {
            assert!(!CommandLine::parse(line, "/".as_ref()).is_transparent, "{line}");
        }
    }

    #[test]
    fn what_is_written_is_told_from_what_is_only_read() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        fs::create_dir(top.join("out dir")).unwrap();
        std::os::unix::fs::symlink("real.log", top.join("log")).unwrap();
        for name in ["real.log", "lib.rs"] {
            fs::write(top.join(name), "").unwrap();
        }
        let line = CommandLine::parse(
            "cp in.txt 'out dir' && pytest t.py > log; sed -i s/a/b/ *.rs",
            &top,
        );
        let targets = line.targets(&line.statements);
        for name in ["out dir/in.txt", "real.log", "lib.rs"] {
            assert!(targets.has(&top.join(name)), "{name}");
        }
        assert!(
            !targets.has(&top.join("in.txt"))
                && !targets.has(&top.join("t.py"))
                && line.mentions("t.py")
        );
        let copying = line.targets(&line.statements[..1]);
        assert!(
            copying.may_have(&top.join("out dir/y")) && !copying.may_have(&top.join("notes.md"))
        );
    }
}
