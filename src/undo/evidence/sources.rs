//! Finds files that a command may copy or remove and that no checkpoint covers. Once such a file is
//! gone, its copy is the last one, and undo must keep it.

use std::fs::Metadata;
use std::iter::repeat;
use std::mem::take;
use std::path::Path;

use super::command_line::CommandLine;
use super::targets::Targets;
use crate::undo::record::Source;
use crate::workspace::checkpoint::{Uncovered, UncoveredKind};
use crate::workspace::{FileChange, ProjectPath};

/// The limit on the paths in one command line, and on the entries that are counted in one folder.
const MAX_ENTRIES: usize = 1000;

/// What a command line names, as it was before the line ran.
#[derive(Default)]
pub struct Sources {
    /// The files that are read, each with the index of its statement.
    read: Vec<(usize, Source)>,
    removed: Vec<Source>,
}

impl Sources {
    /// The paths in `line` that exist and are `at_risk`. `top` is the top of the project.
    pub fn of(line: &CommandLine, top: &Path, at_risk: impl Fn(&Path, &Metadata) -> bool) -> Self {
        let source = |path: &Path| {
            let path = path.canonicalize().ok()?;
            let is_system = ["/dev", "/proc", "/sys"].iter().any(|system| path.starts_with(system));
            let metadata =
                path.metadata().ok().filter(|_| !is_system && !top.starts_with(&path))?;
            at_risk(&path, &metadata).then(|| Source {
                size: size(&path, &metadata),
                path: path.strip_prefix(top).unwrap_or(&path).to_string_lossy().into(),
                copies: Vec::new(),
            })
        };
        let named = |words: &[String]| {
            let paths = words.iter().flat_map(|word| line.expanded(word)).take(MAX_ENTRIES);
            Vec::from_iter(paths.filter_map(|path| source(&path)))
        };
        let statements = line.statements.iter().enumerate();
        let read = statements.flat_map(|(index, part)| repeat(index).zip(named(&part.read)));
        let removed = line.statements.iter().flat_map(|statement| named(&statement.removed));
        let read = read.take(MAX_ENTRIES).collect();
        Self { read, removed: removed.take(MAX_ENTRIES).collect() }
    }

    /// What the line has removed outside the project. The checkpoints show what it has inside.
    pub fn removed_outside(&self, top: &Path) -> impl Iterator<Item = Uncovered> {
        let outside = self.removed.iter().filter(|source| Path::new(&source.path).is_absolute());
        let project = ProjectPath::new(&top.to_string_lossy());
        outside.filter(|source| source.is_lost(top)).map(move |source| {
            let path = ProjectPath::new(&source.path).relative_to(&project);
            Uncovered::at(UncoveredKind::Removed, path)
        })
    }

    /// What the line read, each with those of the changed `files` that were there before, and that its
    /// statement may have copied it to.
    pub fn with_copies(&self, line: &CommandLine, top: &Path, files: &[FileChange]) -> Vec<Source> {
        let mut filled = Vec::new();
        for group in self.read.chunk_by(|one, next| one.0 == next.0).filter(|_| !files.is_empty()) {
            let (index, _) = group[0];
            let targets = Targets::of(line, line.statements.get(index..=index).unwrap_or_default());
            let rewritten = files.iter().filter(|file| file.versions().count() == 2);
            let paths = rewritten.map(|file| file.path.clone());
            let mut copies = Vec::from_iter(paths.filter(|path| targets.may_have(&top.join(path))));
            for (_, source) in group {
                // A long list stands once: the sources of one statement usually go together.
                let copies = if copies.len() > 8 { take(&mut copies) } else { copies.clone() };
                filled.push(Source { copies, ..source.clone() });
            }
        }
        filled
    }
}

/// The bytes of a file, or the number of entries in and below a folder.
fn size(path: &Path, metadata: &Metadata) -> u64 {
    if !metadata.is_dir() {
        return metadata.len();
    }
    ignore::WalkBuilder::new(path).standard_filters(false).build().take(MAX_ENTRIES).count() as u64
}

impl Source {
    /// Whether some of what it held is no longer there.
    pub fn is_lost(&self, top: &Path) -> bool {
        let path = top.join(&self.path);
        !path.metadata().is_ok_and(|now| size(&path, &now) >= self.size)
    }
}
