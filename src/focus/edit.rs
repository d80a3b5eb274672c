//! A change to some lines of a file, as the arguments of `edit_file`.

use std::ops::Range;

use serde_json::{Value, json};

use super::source::Source;

/// New text in place of some lines of a file, which are counted from 0.
pub struct Edit {
    pub lines: Range<usize>,
    pub text: String,
}

impl Edit {
    /// The arguments of `edit_file` that make `edits` in `source`. They come from the bottom up.
    pub fn arguments(source: &Source, edits: &[Self]) -> Value {
        let mut edits = Vec::from_iter(edits.iter().map(|edit| edit.anchored(source)));
        let mut arguments = json!({"path": source.path});
        match (arguments.as_object_mut(), edits.len()) {
            (Some(fields), 1) if let Some(Value::Object(only)) = edits.pop() => fields.extend(only),
            _ => arguments["edits"] = edits.into(),
        }
        arguments
    }

    /// The edit without the lines that stay, but with enough text to find its place by.
    fn anchored(&self, source: &Source) -> Value {
        let Range { mut start, mut end } = self.lines;
        let mut new = Vec::from_iter(self.text.split_inclusive('\n'));
        let same =
            new.iter().zip(start..end).take_while(|(it, line)| **it == source.line(*line)).count();
        new.drain(..same);
        start += same;
        while start < end && new.pop_if(|last| *last == source.line(end - 1)).is_some() {
            end -= 1;
        }
        let mut new = new.concat();
        while source.lines(start..end).trim().is_empty() && (start > 0 || end < source.line_count())
        {
            if start > 0 {
                start -= 1;
                let joint = if source.line(start).ends_with('\n') { "" } else { "\n" };
                new = [source.line(start), joint, &new].concat();
            } else {
                new += source.line(end);
                end += 1;
            }
        }
        json!({"old": source.lines(start..end), "new": new, "start_line": start + 1, "end_line": end})
    }
}
