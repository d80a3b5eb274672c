//! The files that a command line names as written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::command_line::{CommandLine, Statement, is_pattern, last_name};

/// The paths that some statements write.
pub struct Targets<'a> {
    words: Vec<&'a str>,
    /// The absolute paths, both with a final link followed and without. A pattern adds none: by now
    /// it would also match files that others have made.
    paths: HashSet<PathBuf>,
}

impl<'a> Targets<'a> {
    /// The targets of some `statements` of `line`, after it has run.
    pub fn of(line: &CommandLine, statements: &'a [Statement]) -> Self {
        let written = statements.iter().flat_map(|statement| &statement.written);
        let words = Vec::from_iter(written.map(String::as_str));
        let mut paths = HashSet::new();
        let literal = words.iter().filter(|word| !is_pattern(word));
        for path in literal.flat_map(|word| line.expanded(word)) {
            if let Some((folder, name)) = path.parent().zip(path.file_name()) {
                paths.extend(folder.canonicalize().map(|folder| folder.join(name)));
            }
            paths.extend(path.canonicalize());
        }
        Self { words, paths }
    }

    /// Whether the file at the absolute `path` is one of them.
    pub fn has(&self, path: &Path) -> bool {
        self.paths.contains(path)
    }

    /// Whether it may be one of them, or in one of them, or a folder that was made on the way to one.
    pub fn may_have(&self, path: &Path) -> bool {
        let may_name = |word: &&str| {
            is_pattern(word)
                || word.split('/').any(|name| path.file_name() == Some(name.as_ref()))
                || path.iter().any(|name| name == last_name(word))
        };
        path.ancestors().any(|above| self.has(above)) || self.words.iter().any(may_name)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn what_is_written_is_told_from_what_is_only_read() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        fs::create_dir(top.join("out dir")).unwrap();
        std::os::unix::fs::symlink("real.log", top.join("log")).unwrap();
        fs::write(top.join("real.log"), "").unwrap();
        let text = "cp in.txt 'out dir' && pytest t.py > log; sed -i s/a/b/ lib.rs *.md; sh -c 'cd \"out dir\"; touch x'";
        let line = CommandLine::parse(text, &top);
        let targets = Targets::of(&line, &line.statements);
        for name in ["out dir/in.txt", "real.log", "lib.rs", "out dir/x"] {
            assert!(targets.has(&top.join(name)), "{name}");
        }
        for name in ["in.txt", "t.py", "notes.md"] {
            assert!(!targets.has(&top.join(name)), "{name}");
        }
        let copying = Targets::of(&line, &line.statements[..1]);
        assert!(
            copying.may_have(&top.join("out dir/y")) && !copying.may_have(&top.join("notes.md"))
        );
    }
}
