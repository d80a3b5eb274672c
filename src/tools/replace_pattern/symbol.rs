//! Mode symbol: one rename over the whole project, as a change.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Batch, MAX_BYTES, UNPARSED, because_of, time_limit};
use crate::code::{self, Modules, Rename, Request};
use crate::plain;
use crate::syntax;
use crate::tools::{Context, Refusal, Repair};
use crate::workspace::{FileChange, FileError, ProjectPath, Text, Workspace};

/// How often the files are read again to follow a value to its type.
const PASSES: usize = 4;

/// Adds a rename to `batch`. Files that `glob` leaves out are looked at too, since the rename must
/// not break them.
pub fn rename(
    context: &Context,
    request: Request,
    glob: Option<&str>,
    batch: &mut Batch,
) -> Result<(), Refusal> {
    let (workspace, old, new) = (&context.workspace, request.old, request.new);
    let files: Vec<PathBuf> = workspace.files(&ProjectPath::top(), None)?.collect();
    let chosen: HashSet<PathBuf> = workspace.files(&ProjectPath::top(), glob)?.collect();
    let mut rename = Rename::new(request, Modules::of(workspace.root(), &files));
    let (mut mentioning, mut kept_bytes) = (Vec::new(), 0);
    for file in &files {
        let is_chosen = chosen.contains(file);
        let has_grammar = syntax::code_language(file).is_some();
        if !is_chosen && !has_grammar {
            continue;
        }
        let (path, text) = match batch.read(context, file, is_chosen)? {
            Ok(found) => found,
            Err(Some(FileError::Binary(_))) if !may_hold(workspace, file, old) => continue,
            Err(Some(error)) if is_chosen && has_grammar => {
                return Err(because_of(
                    file.display(),
                    &format!("It may use the name, and cannot be read: {error}"),
                ));
            }
            Err(_) => continue,
        };
        let (is_mentioned, size) = (code::has_word(&text, old), text.body().len());
        if is_chosen && !text.is_unicode() && !old.is_ascii() && has_grammar {
            return Err(because_of(
                path,
                "It is not UTF-8, so a name that is not ASCII cannot be matched there.",
            ));
        }
        let is_kept = match has_grammar {
            true => rename.add(file, text, is_chosen, &time_limit(context)),
            false => (!is_mentioned || !syntax::is_other_code(file)).then_some(false),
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
        mentioning.extend((is_mentioned && is_chosen).then_some(path));
    }
    for _ in 0..PASSES {
        if !rename.has_questions() {
            break;
        }
        for file in files.iter().filter(|file| syntax::code_language(file).is_some()) {
            if let Ok((_, text)) = batch.read(context, file, false)? {
                rename.learn(file, &text, &time_limit(context));
            }
        }
    }
    let plan = rename.plan().map_err(|cause| Refusal(format!("Nothing was changed. {cause}")))?;
    let mut cleared = HashSet::new();
    for (source, pieces) in plan {
        let path = workspace.resolve(&source.path.to_string_lossy())?;
        if let Some(cause) = source.text.refuses(new) {
            return Err(Refusal(format!("Nothing was changed, because of {path}. {cause}")));
        } else if source.text.may_split_character(pieces.iter().map(|(place, _)| place.start)) {
            return Err(because_of(
                path,
                "It is not UTF-8, and the name may start in the middle of one of its characters.",
            ));
        }
        let after = source.text.replaced(&pieces);
        cleared.extend((!code::has_word(&after, old)).then(|| path.clone()));
        match source.is_named_after(old) {
            true => batch.files.extend(moved(
                workspace,
                path,
                &source.path.with_file_name(format!("{new}.java")),
                &after,
            )?),
            false => batch.add(workspace, path, &source.text, &after)?,
        }
    }
    let left = Vec::from_iter(
        mentioning.iter().filter(|path| !cleared.contains(path)).map(ProjectPath::to_string),
    );
    if !left.is_empty() {
        let places = plain::join_truncated(&left, 6);
        batch.skipped.push(Repair::SkippedMentions { places });
    }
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

/// The changes that move a Java class to the file of its new name.
fn moved(
    workspace: &Workspace,
    from: ProjectPath,
    to: &Path,
    text: &Text,
) -> Result<[FileChange; 2], Refusal> {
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
