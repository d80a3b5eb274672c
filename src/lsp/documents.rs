//! The texts that a server is given for one check.

use std::path::{Path, PathBuf};

use crate::code;
use crate::config::Glob;
use crate::workspace::{Change, FileChange, ProjectPath, Text, Version, Workspace};

/// The most changed files that are checked.
const MOST_CHANGED: usize = 100;
/// The most unchanged files that are checked because they use a changed one.
const MOST_AFFECTED: usize = 60;
const LARGEST: usize = 2 << 20;

/// One file, before and after a change.
pub struct Document {
    pub path: String,
    pub absolute: PathBuf,
    pub language: String,
    /// It is `None` for a new file.
    pub before: Option<String>,
    /// It is empty for a deleted file, as a server cannot be told to overlook one that is on disk.
    pub after: String,
    /// Whether it is new and not on disk yet.
    pub is_unwritten: bool,
    /// Whether the change deletes it.
    pub is_deleted: bool,
}

/// The files of `change` that `glob` matches and those that use them, and whether none is left out.
pub fn of(workspace: &Workspace, change: &Change, glob: &Glob) -> (Vec<Document>, bool) {
    let is_wanted =
        |path: &ProjectPath| glob.matches(path.as_str()) && !workspace.is_secret(path.as_ref());
    let is_source =
        |file: &&FileChange| file.versions().all(Version::is_file) && is_wanted(&file.path);
    let changed = Vec::from_iter(change.files.iter().filter(is_source));
    let document = |path: &ProjectPath, before: Option<&Text>, after: &Text| {
        let absolute = workspace.root().join(path);
        before.into_iter().chain([after]).all(|text| text.body().len() <= LARGEST).then(|| {
            Document {
                path: path.to_string(),
                language: language(path.as_ref()),
                before: before.map(|text| text.lossy().into()),
                after: after.lossy().into(),
                is_unwritten: false,
                is_deleted: false,
                absolute,
            }
        })
    };
    let of_changed = |file: &&FileChange| {
        let (before, after) = file.texts()?;
        // A file that is moved takes its errors along.
        let is_origin = |other: &&&FileChange| {
            let name = |file: &FileChange| file.path.as_str().rsplit('/').next().map(String::from);
            other.after.is_none() && (other.before == file.after || name(other) == name(file))
        };
        let before = match file.before {
            Some(_) => Some(before),
            None => changed.iter().find(is_origin).and_then(|old| Some(old.texts()?.0)),
        };
        let document = document(&file.path, before.as_ref(), &after)?;
        let is_unwritten = file.before.is_none() && !document.absolute.exists();
        Some(Document { is_unwritten, is_deleted: file.after.is_none(), ..document })
    };
    let mut documents = Vec::from_iter(changed.iter().take(MOST_CHANGED).filter_map(of_changed));
    let is_complete = documents.len() == changed.len();
    let users = code::affected_files(workspace, &changed).into_iter();
    let users = users.filter_map(|path| path.to_str().map(ProjectPath::new)).filter(is_wanted);
    let of_user =
        |path| workspace.read(&path).ok().and_then(|text| document(&path, Some(&text), &text));
    let mut users = users.filter_map(of_user);
    documents.extend(users.by_ref().take(MOST_AFFECTED));
    (documents, is_complete && users.next().is_none())
}

/// The protocol's name for the language of a file. For most languages that is the extension.
fn language(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    String::from(match &*extension {
        "py" | "pyi" => "python",
        "ts" | "mts" | "cts" => "typescript",
        "tsx" => "typescriptreact",
        "js" | "mjs" | "cjs" => "javascript",
        "jsx" => "javascriptreact",
        "rs" => "rust",
        "h" => "c",
        "cc" | "cxx" | "hh" | "hpp" => "cpp",
        "cs" => "csharp",
        "rb" => "ruby",
        "kt" => "kotlin",
        "hs" => "haskell",
        "ex" | "exs" => "elixir",
        "sh" | "bash" => "shellscript",
        "yml" => "yaml",
        "md" => "markdown",
        other => other,
    })
}
