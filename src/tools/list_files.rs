use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::plain;

/// List the files below a folder, except ignored ones.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFiles {
    path: Option<String>,
    /// Such as *.py
    glob: Option<String>,
}

impl Tool for ListFiles {
    fn reads(&self) -> Option<&str> {
        self.path.as_deref()
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let (workspace, start) = context.readable(self.path.as_deref().unwrap_or("."))?;
        let files = workspace.files(&start, self.glob.as_deref())?;
        let mut files: Vec<_> = files.take_while(|_| !context.cancelled.is_cancelled()).collect();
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
        text.extend((start.as_str() != ".").then(|| format!(" in {start}")));
        text.extend(self.glob.iter().map(|glob| format!(" matching {glob}")));
        text.extend(shown.iter().map(|path| format!("\n{}", path.display())));
        if let more @ 1.. = files.len() - shown.len() {
            text.push_str(&format!("\n[{more} more. Narrow the list with path or glob.]"));
        }
        Ok(Outcome::Text(text))
    }
}
