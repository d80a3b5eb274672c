use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::plain;
use crate::workspace::FILE_LIMIT;

/// Replace text in a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    path: String,
    /// Copied exactly from the file. Must occur once.
    old: String,
    new: String,
    /// Replace every occurrence
    all: Option<bool>,
}

impl Tool for EditFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let path = context.workspace.resolve(&self.path)?;
        let before = context.workspace.read(&path)?;
        if self.old.is_empty() {
            return Err(Refusal(
                "`old` is empty. To add text, put a neighbouring line in `old`, and that line \
                 together with the added text in `new`."
                    .into(),
            ));
        }
        let (places, overlaps) = before.find(&self.old);
        if places.is_empty() {
            return Err(Refusal(format!(
                "`old` was not found in {path}. Read the file, and copy the text exactly, \
                 indentation included."
            )));
        }
        if (places.len() > 1 || overlaps) && self.all != Some(true) {
            let line = |place: &std::ops::Range<usize>| before.line_at(place.start).to_string();
            let mut lines: Vec<_> = places.iter().take(8).map(line).collect();
            lines.dedup();
            return Err(Refusal(format!(
                "`old` occurs more than once in {path}, from line {}. Add neighbouring lines to \
                 make it unique, or set `all`.",
                lines.join(", ")
            )));
        }
        if before.may_split_character(&places) {
            return Err(Refusal(format!(
                "{path} is not UTF-8, and `old` may start in the middle of one of its characters. \
                 Start it with a space, or at the start of a line."
            )));
        }
        if places.len().saturating_mul(self.new.len()) as u64 > FILE_LIMIT {
            let limit = plain::size(FILE_LIMIT);
            return Err(Refusal(format!("That would make {path} larger than {limit}.")));
        }
        let after = before.replaced(&places, &self.new);
        super::propose(path, Some(&before), &after, &self.new)
    }
}
