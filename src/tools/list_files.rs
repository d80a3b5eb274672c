use schemars::JsonSchema;
use serde::Deserialize;

use super::place::Place;
use super::{Context, Outcome, Refusal, Tool};
use crate::plain;
use crate::workspace::escaped;

/// List the files below a folder, by default the project.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFiles {
    path: Option<String>,
    /// Such as *.py
    glob: Option<String>,
}

impl ListFiles {
    pub(super) fn of(folder: &str) -> Self {
        Self { path: Some(folder.into()), glob: None }
    }
}

impl Tool for ListFiles {
    fn reads(&self) -> Option<&str> {
        self.path.as_deref()
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let mut place = Place::of(context, self.path.as_deref(), self.glob.as_deref())?;
        let list = |Place { workspace, start, glob, everything }: &Place| {
            let files = workspace.files_or_everything(start, glob.as_deref(), *everything)?;
            Ok(Vec::from_iter(files.take_while(|_| !context.cancelled.is_cancelled())))
        };
        let (mut files, passed_over) = place.look(false, list, Vec::is_empty)?;
        // Where not all fit, the top of the tree says more than the depths of its first folder.
        files.sort_by_cached_key(|path| path.components().count());
        let mut room = context.budget;
        let fits = |path: &&std::path::PathBuf| {
            room = room.saturating_sub(path.as_os_str().len() + 1);
            room > 0
        };
        let mut shown: Vec<_> = files.iter().take_while(fits).collect();
        shown.sort();

        let mut text = plain::counted(files.len(), "file");
        let start = &place.start;
        text.extend((self.path.is_some() && start.as_str() != ".").then(|| format!(" in {start}")));
        text.extend(self.glob.iter().map(|glob| format!(" matching {glob}")));
        text.push_str(place.caveat());
        text.extend(shown.iter().map(|path| format!("\n{}", path.display())));
        if let more @ 1.. = files.len() - shown.len() {
            text.push_str(&format!("\n[{more} more. Narrow the list with path or glob.]"));
        }
        if place.glob.as_deref() == Some(&format!("{}/*", escaped(start.as_str()))) {
            let names = place
                .workspace
                .names_in(start)
                .into_iter()
                .map(|name| start.join(&name.to_string_lossy()));
            let folders = Vec::from_iter(
                names
                    .filter(|path| place.workspace.existing_folder(path).is_ok())
                    .map(|path| format!("{path}/")),
            );
            text.extend((!folders.is_empty()).then(|| {
                format!("\n[The folders beside them: {}]", plain::join_truncated(&folders, 40))
            }));
        }
        Ok(Outcome::Text(text + &passed_over))
    }
}
