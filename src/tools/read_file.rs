use std::os::unix::fs::FileExt;

use schemars::JsonSchema;
use serde::Deserialize;

use super::list_files::ListFiles;
use super::notebook::{HOW_TO_EDIT, Notebook};
use super::{Context, Outcome, Refusal, Tool, output_budget, seen_whole};
use crate::bus::Seen;
use crate::picture::{self, Picture, PictureError};
use crate::plain;
use crate::workspace::{FileError, ProjectPath, Workspace};

/// In a window of so many tokens a read gives three times what other results do, so most files come whole.
const LARGE_WINDOW: u32 = 128_000;

/// Read a text file, notebook or picture. Over 30 KB may come in parts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadFile {
    path: String,
    /// First line, from 1
    offset: Option<isize>,
    /// Lines; default all
    limit: Option<usize>,
    #[schemars(extend("hidden" = true))]
    end_line: Option<usize>,
}

impl Tool for ReadFile {
    fn reads(&self) -> Option<&str> {
        Some(&self.path)
    }

    // Lines carry no numbers: what the model copies into an edit must be the file's own text.
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let first = self.offset.unwrap_or(1).max(1).unsigned_abs();
        let up_to_end = self.end_line.and_then(|last| last.checked_sub(first - 1));
        let limit = self
            .limit
            .into_iter()
            .chain(up_to_end)
            .filter(|&limit| limit > 0)
            .min()
            .unwrap_or(usize::MAX);
        if let Some(output) = &context.output {
            let part = output.read(&self.path, first, limit, context.budget);
            return part.map(Outcome::Text).map_err(|error| Refusal(error.to_string()));
        }
        let (workspace, path) = context.readable(&self.path)?;
        let is_inside = workspace.root().starts_with(context.workspace.root());
        let name = if is_inside { path.as_str() } else { &self.path };
        let refusal = |cause| Refusal(format!("The picture {name} is not shown: {cause}."));
        if let Some(file) = open_picture(&workspace, &path) {
            return Picture::read(name, file, context.window)
                .map(Outcome::Picture)
                .map_err(refusal);
        }
        let text = match workspace.read(&path) {
            Err(FileError::Binary(_)) if picture::has_picture_ending(name) => {
                return Err(refusal(PictureError::OtherType));
            }
            Err(FileError::Folder(_)) => {
                let Outcome::Text(listing) = ListFiles::of(&self.path).run(context)? else {
                    return Err(FileError::Folder(name.into()).into());
                };
                return Err(Refusal(format!("{name} is a folder, with {listing}")));
            }
            text => text?,
        };
        let notebook = Notebook::parse(name, &text).filter(|notebook| notebook.cell_count() > 0);
        let content =
            notebook.as_ref().map_or_else(|| text.lossy(), |notebook| notebook.render().into());
        let total = if notebook.is_some() { content.lines().count() } else { text.line_count() };
        let length = plain::counted(total, "line");
        // A negative offset counts from the end.
        let first = self
            .offset
            .filter(|&offset| offset < 0)
            .map_or(first, |offset| total.saturating_add_signed(offset) + 1);
        let is_roomy =
            context.window >= Some(LARGE_WINDOW) && context.budget == output_budget(context.window);
        let budget = if is_roomy { 3 * context.budget } else { context.budget };
        if total == 0 {
            return Ok(Outcome::Text(format!("{name} is empty.")));
        } else if first > total {
            return Err(Refusal(format!("{name} has only {length}.")));
        }

        let mut shown = String::new();
        let (mut last, mut is_cut) = (first - 1, false);
        for line in content.lines().skip(first - 1).take(limit) {
            if last >= first && shown.len() + line.len() > budget {
                break;
            }
            last += 1;
            shown.extend(["\n", &plain::clip(line, budget)]);
            if line.len() > budget {
                is_cut = true;
                let size = plain::size(line.len() as u64);
                shown.push_str(&format!("\n[Line {last} is too long to show whole: {size}.]"));
            }
        }
        if last < total {
            let next = last + 1;
            shown.push_str(&format!("\n[The file is longer. Read on with offset {next}.]"));
        }
        let is_whole = first == 1 && last == total;
        let part = if is_whole { length } else { format!("lines {first}-{last} of {total}") };
        if let Some(notebook) = notebook {
            // These are not the file's own lines.
            let (cells, seen) = (
                plain::counted(notebook.cell_count(), "cell"),
                Seen { lines: 0..0, ..seen_whole(name, &text) },
            );
            return Ok(Outcome::Lines(
                format!("{name} (a notebook of {cells}, shown as {part}){shown}\n{HOW_TO_EDIT}"),
                seen,
            ));
        }
        let caveat = text.encoding_note();
        let lines = first - 1..if is_cut { first - 1 } else { last };
        let seen = Seen { lines, ..seen_whole(name, &text) };
        Ok(Outcome::Lines(format!("{name} ({part}{caveat}){shown}"), seen))
    }
}

/// Opens the file at `path` if it is a picture.
fn open_picture(workspace: &Workspace, path: &ProjectPath) -> Option<std::fs::File> {
    let (file, mut start) = (workspace.open_regular(path)?, [0; Picture::START_BYTES]);
    let length = file.read_at(&mut start, 0).ok()?;
    picture::is_picture(path.as_str(), &start[..length]).then_some(file)
}
