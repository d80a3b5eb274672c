//! The changes that a log tells of. Most logs have only the changed lines, and not the files.

use serde_json::Value;

use super::steps::Steps;
use crate::bus::{Action, Blob, Change, FileChange};
use crate::config::KnownSecrets;
use crate::json::Lenient;
use crate::plain;
use crate::workspace::{ProjectPath, Version};

/// What stands for a line that the log does not have, so that the others keep their numbers.
const UNKNOWN_LINE: &str = "⋯\n";
/// The tools that write a whole file, in lower case.
const WRITERS: &str = "write write_file create_file";

/// The change of the file at `path`. A side with no text is a file that does not exist.
pub fn whole(path: &str, before: Option<&str>, after: Option<&str>) -> FileChange {
    let secrets = KnownSecrets::all();
    let version =
        |text: &str| Version::file(Blob::new(secrets.masked(text).into_owned().into()), 0o644);
    FileChange::between(ProjectPath::new(path), before.map(version), after.map(version)).compared()
}

/// The lines of one file that some hunks show.
#[derive(Default)]
pub struct Excerpt {
    sides: [String; 2],
    /// How many lines the old side has.
    lines: usize,
}

impl Excerpt {
    /// Begins a hunk, at this line of the old file if that is known.
    pub fn begin_hunk(&mut self, line: Option<usize>, steps: &Steps) {
        let gap = line.map(|line| line.saturating_sub(self.lines + 1));
        let gap = gap.filter(|gap| steps.may_fill(*gap)).unwrap_or(usize::from(self.lines > 0));
        self.sides.iter_mut().for_each(|side| side.push_str(&UNKNOWN_LINE.repeat(gap)));
        self.lines += gap;
    }

    /// Adds a line of a hunk, with its sign.
    pub fn add(&mut self, line: &str) {
        let (sign, text) = line.split_at_checked(1).unwrap_or((" ", ""));
        let [old, new] = &mut self.sides;
        if matches!(sign, " " | "-") {
            old.extend([text, "\n"]);
            self.lines += 1;
        }
        if matches!(sign, " " | "+") {
            new.extend([text, "\n"]);
        }
    }

    /// Adds a line of a unified diff, which may begin a hunk.
    fn add_diff_line(&mut self, line: &str, steps: &Steps) {
        match line.strip_prefix("@@") {
            Some(heading) => self.begin_hunk(start_of(heading), steps),
            None => self.add(line),
        }
    }

    /// The change in the unified `diff` of one file.
    pub fn of_diff(path: &str, diff: &str, steps: &Steps) -> FileChange {
        let mut excerpt = Self::default();
        diff.lines()
            .skip_while(|line| !line.starts_with("@@"))
            .for_each(|line| excerpt.add_diff_line(line, steps));
        excerpt.into_change(steps.relative(path))
    }

    pub fn into_change(self, path: &str) -> FileChange {
        let mut file = whole(path, Some(&self.sides[0]), Some(&self.sides[1]));
        file.is_excerpt = true;
        file
    }
}

/// The line in ` -12,3 +12,4 @@`.
fn start_of(heading: &str) -> Option<usize> {
    heading.strip_prefix(" -")?.split([',', ' ']).next()?.parse().ok()
}

/// The change in a patch of git's, or in one of the form that OpenAI's models write.
pub fn of_patch(patch: &str, steps: &Steps) -> Change {
    let marked = ["*** Update File: ", "*** Add File: ", "*** Delete File: "];
    let (mut files, mut lines) = (Vec::new(), patch.lines().peekable());
    let ends_file = |line: &&str| {
        line.starts_with("diff --git ")
            || line.starts_with("*** ") && !line.starts_with("*** Move to")
    };
    let mut old_name = "";
    while let Some(line) = lines.next() {
        let (path, is_new) = match (
            marked.iter().find_map(|mark| line.strip_prefix(mark)),
            line.strip_prefix("+++ "),
        ) {
            (Some(path), _) => (path, line.starts_with(marked[1])),
            (None, Some(name)) => (
                name.strip_prefix("b/").or(old_name.strip_prefix("a/")).unwrap_or(name),
                old_name == "/dev/null",
            ),
            _ => {
                old_name = line.strip_prefix("--- ").unwrap_or("");
                continue;
            }
        };
        let mut excerpt = Excerpt::default();
        while let Some(line) = lines.next_if(|line| !ends_file(line)) {
            excerpt.add_diff_line(line, steps);
        }
        let path = steps.relative(path.trim());
        files.push(if is_new {
            whole(path, None, Some(&excerpt.sides[1]))
        } else {
            excerpt.into_change(path)
        });
    }
    Change { files }
}

/// The change that the arguments of `action` describe, under the names that agents use.
pub fn of_arguments(action: &Action, steps: &Steps) -> Option<Change> {
    let arguments = Value::Object(action.args.clone());
    let first = |fields: &Value, names: &[&str]| {
        names.iter().find_map(|name| fields[name].as_str().map(String::from))
    };
    if let Some(patch) =
        first(&arguments, &["input", "patch"]).filter(|patch| patch.contains("*** Begin Patch"))
    {
        return Some(of_patch(&patch, steps));
    }
    let (path, mut excerpt) = (first(&arguments, &Action::PATHS)?, Excerpt::default());
    let mut add = |old: &str, new: &str| {
        excerpt.begin_hunk(None, steps);
        old.lines().for_each(|line| excerpt.add(&format!("-{line}")));
        new.lines().for_each(|line| excerpt.add(&format!("+{line}")));
    };
    let content = first(&arguments, &["content"])
        .filter(|_| plain::is_listed(WRITERS, &action.tool.to_ascii_lowercase()));
    content.or(first(&arguments, &["file_text"])).iter().for_each(|content| add("", content));
    for edit in arguments["edits"].items().iter().chain([&arguments]) {
        let old = first(edit, &["old_string", "oldString", "oldText", "old_str", "old"]);
        let new = first(edit, &["new_string", "newString", "newText", "new_str", "new"]);
        old.zip(new).iter().for_each(|(old, new)| add(old, new));
    }
    (excerpt.sides[0] != excerpt.sides[1])
        .then(|| Change { files: vec![excerpt.into_change(&path)] })
}
