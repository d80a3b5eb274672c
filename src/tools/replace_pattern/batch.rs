//! Collects the files that a replacement changes, within its limits.

use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::plain;
use crate::tools::context::check_no_mask;
use crate::tools::{Context, Outcome, Refusal, Repair};
use crate::workspace::{
    Change, FileChange, FileError, ProjectPath, Text, Workspace, is_likely_secret,
};

const MAX_FILES: usize = 5000;
pub const MAX_BYTES: usize = 64 << 20;
/// The time limit for one file. Finding every match of a regex such as `.*x|a` takes time that is
/// quadratic in a line's length.
const MATCHING_TIME: Duration = Duration::from_secs(10);

/// The change so far, with what the model is to be told of it.
pub struct Batch<'a> {
    pub workspace: &'a Workspace,
    context: &'a Context,
    pub files: Vec<FileChange>,
    bytes: usize,
    passed_over: Vec<String>,
    notes: Vec<Repair>,
}

/// A file's text, or why there is none. A likely secret has no error.
type FileText = Result<(ProjectPath, Text), Option<FileError>>;

impl<'a> Batch<'a> {
    pub fn new(context: &'a Context) -> Self {
        let (files, passed_over, notes) = Default::default();
        Self { workspace: &context.workspace, context, files, bytes: 0, passed_over, notes }
    }

    /// Says when to give up on the file that is begun now.
    pub fn time_limit(&self) -> impl Fn() -> bool {
        let deadline = Instant::now() + MATCHING_TIME;
        move || self.context.cancelled.is_cancelled() || Instant::now() > deadline
    }

    /// Reads one file. If it `is_chosen` and has text that cannot be searched, it is noted as
    /// skipped.
    pub fn read(&mut self, file: &Path, is_chosen: bool) -> Result<FileText, Refusal> {
        if self.context.cancelled.is_cancelled() {
            return Err(Refusal("Cancelled.".into()));
        }
        let (workspace, name) = (self.workspace, file.to_string_lossy());
        let read = |path| workspace.read(&path).map(|text| (path, text));
        let text = match is_likely_secret(file) {
            true => Err(None),
            false => workspace.resolve(&name).and_then(read).map_err(Some),
        };
        if is_chosen && !matches!(text, Ok(_) | Err(Some(FileError::Binary(_)))) {
            self.passed_over.push(name.into_owned());
        }
        Ok(text)
    }

    /// Adds the change of one file, unless it is a secret.
    pub fn add(&mut self, path: ProjectPath, before: &Text, after: &Text) -> Result<(), Refusal> {
        if self.workspace.is_secret(path.as_ref()) {
            self.passed_over.push(path.to_string());
            return Ok(());
        }
        check_no_mask(&path, Some(before), after)?;
        crate::tools::notebook::check_kept(&path, Some(before), after)?;
        before.check_unseen_kept(after, true).map_err(|cause| because_of(&path, &cause))?;
        self.bytes += before.body().len() + after.body().len();
        self.files.push(self.workspace.change(path, Some(before), after)?);
        if self.files.len() > MAX_FILES || self.bytes > MAX_BYTES {
            let most = plain::size(MAX_BYTES as u64);
            return Err(Refusal(format!(
                "That would change over {MAX_FILES} files or {most}. Narrow it with `glob`."
            )));
        }
        Ok(())
    }

    /// Tells the model of up to `most` of the `places` that were left out, if there are any.
    pub fn note(&mut self, places: &[String], most: usize, note: fn(String) -> Repair) {
        self.notes.extend((!places.is_empty()).then(|| note(plain::join_truncated(places, most))));
    }

    /// Proposes the change, or says that `query` changes nothing.
    pub fn finish(self, query: &str) -> Result<Outcome, Refusal> {
        let Self { files, passed_over, mut notes, .. } = self;
        if !passed_over.is_empty() {
            notes
                .insert(0, Repair::SkippedFiles { places: plain::join_truncated(&passed_over, 4) });
        }
        if files.is_empty() {
            let notes = String::from_iter(notes.iter().map(|note| format!(" ({note})")));
            let query = plain::clip(query, 200);
            return Err(Refusal(format!(
                "No file has a match for `{query}` that this would change{notes}."
            )));
        }
        let files = files.into_par_iter().map(|file| file.parsed()).collect();
        Ok(Outcome::Change { change: Change { files }, repairs: notes.into_iter().collect() })
    }
}

/// Refuses the whole change because of one file.
pub fn because_of(path: impl Display, cause: &str) -> Refusal {
    Refusal(format!(
        "Nothing was changed, because of {path}. {cause} To go on without it, leave it out with `glob`."
    ))
}
