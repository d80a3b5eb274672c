//! Mode symbol: one rename over the whole project, as a change.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::batch::{Batch, MAX_BYTES, because_of};
use crate::code::{self, Modules, Rename, Request, UNPARSED};
use crate::tools::{Refusal, Repair};
use crate::workspace::{FileChange, FileError, ProjectPath, Text, Workspace};
use crate::{plain, syntax};

/// How often the files are read again to follow a value to its type.
const PASSES: usize = 4;
const NOT_ASCII: &str = "It is not UTF-8, so a name that is not ASCII cannot be matched there.";
const MID_CHARACTER: &str =
    "It is not UTF-8, and the name may start in the middle of one of its characters.";

/// Adds a rename to `batch`. Files that `glob` leaves out are looked at too, since the rename must
/// not break them.
pub fn rename(batch: &mut Batch, request: Request, glob: Option<&str>) -> Result<(), Refusal> {
    let (workspace, Request { old, new, .. }) = (batch.workspace, request);
    let files: Vec<PathBuf> = workspace.files(&ProjectPath::top(), None)?.collect();
    let chosen: HashSet<PathBuf> = workspace.files(&ProjectPath::top(), glob)?.collect();
    let mut rename = Rename::new(request, Modules::of(workspace.root(), &files));
    let (mut mentioning, mut kept_bytes) = (BTreeSet::new(), 0);
    for file in &files {
        let is_chosen = chosen.contains(file);
        let has_grammar = syntax::code_language(file).is_some();
        if !is_chosen && !has_grammar {
            continue;
        }
        let (path, text) = match batch.read(file, is_chosen)? {
            Ok(found) => found,
            Err(Some(FileError::Binary(_))) if !may_hold(workspace, file, old) => continue,
            Err(Some(error)) if is_chosen && has_grammar => {
                let cause = format!("It may use the name, and cannot be read: {error}");
                return Err(because_of(file.display(), &cause));
            }
            Err(_) => continue,
        };
        let (is_mentioned, size) = (code::has_word(&text, old), text.body().len());
        if is_chosen && !text.is_unicode() && !old.is_ascii() && has_grammar {
            return Err(because_of(path, NOT_ASCII));
        }
        let is_kept = match has_grammar {
            true => rename.add(file, text, is_chosen, &batch.time_limit()),
            false => (!is_mentioned || !syntax::is_code(file)).then_some(false),
        };
        match is_kept {
            None if is_chosen && is_mentioned => return Err(because_of(path, UNPARSED)),
            Some(true) => kept_bytes += size,
            _ => {}
        }
        if kept_bytes > MAX_BYTES {
            let most = plain::size(MAX_BYTES as u64);
            return Err(Refusal(format!(
                "Nothing was changed: over {most} of source has one of the two names. Use mode ast or text, with `glob`."
            )));
        }
        mentioning.extend((is_mentioned && is_chosen).then_some(file));
    }
    for _ in 0..PASSES {
        if !rename.has_questions() {
            break;
        }
        for file in files.iter().filter(|file| syntax::code_language(file).is_some()) {
            if let Ok((_, text)) = batch.read(file, false)? {
                rename.learn(file, &text, &batch.time_limit());
            }
        }
    }
    let plan = rename.plan().map_err(|cause| Refusal(format!("Nothing was changed. {cause}")))?;
    for (source, pieces) in plan {
        let path = workspace.resolve(&source.path.to_string_lossy())?;
        if let Some(cause) = source.text.refuses(new) {
            return Err(Refusal(format!("Nothing was changed, because of {path}. {cause}")));
        } else if source.text.may_split_character(pieces.iter().map(|(place, _)| place.start)) {
            return Err(because_of(path, MID_CHARACTER));
        }
        let after = source.text.replaced(&pieces);
        if !code::has_word(&after, old) {
            mentioning.remove(&source.path);
        }
        match source.is_named_after(old) {
            true => batch.files.extend(moved(workspace, path, new, &after)?),
            false => batch.add(path, &source.text, &after)?,
        }
    }
    let left = Vec::from_iter(mentioning.iter().map(|file| file.display().to_string()));
    batch.note(&left, 6, |places| Repair::SkippedMentions { places });
    Ok(())
}

/// Whether a file that is not text has `name`, as one in UTF-16 with no byte-order mark would.
fn may_hold(workspace: &Workspace, file: &Path, name: &str) -> bool {
    let version = || workspace.version(&workspace.resolve(file.to_str()?).ok()?).ok()?;
    let holds = |bytes: &[u8]| {
        let narrow = Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != 0));
        memchr::memmem::find(&narrow, name.as_bytes()).is_some()
    };
    syntax::code_language(file).is_some()
        && version().is_some_and(|version| version.content.bytes().is_some_and(holds))
}

/// The changes that move a Java class to the file of its new `name`.
fn moved(
    workspace: &Workspace,
    from: ProjectPath,
    name: &str,
    text: &Text,
) -> Result<[FileChange; 2], Refusal> {
    let to = Path::new(from.as_str()).with_file_name(format!("{name}.java"));
    let to = workspace.resolve(&to.to_string_lossy())?;
    if workspace.version(&to)?.is_some() {
        return Err(Refusal(format!(
            "Nothing was changed. The class would move to {to}, which exists. Choose another name."
        )));
    }
    workspace.check_writable(&from)?;
    let before = workspace.version(&from)?;
    Ok([FileChange::between(from, before, None).compared(), workspace.change(to, None, text)?])
}
