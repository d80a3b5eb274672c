//! Reads a patch. Models miscount the lines of a hunk, so only the signs ahead of its lines count.

use crate::plain;

/// What a patch does to one file.
#[derive(Debug, PartialEq)]
pub struct FilePatch {
    pub path: String,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    Add {
        content: String,
        is_executable: bool,
    },
    Delete,
    /// The file is moved as well, if it has a path to go `to`.
    Update {
        hunks: Vec<Hunk>,
        to: Option<String>,
    },
}

#[derive(Debug, Default, PartialEq)]
pub struct Hunk {
    /// Lines that stand above it, such as the start of its class and of its method.
    pub anchors: Vec<String>,
    /// The number that its heading gives its first old line, counted from 1. If it has no old
    /// lines, that is the line which it follows.
    pub line: Option<usize>,
    /// Each line with its sign, which is a space, `-` or `+`.
    pub lines: Vec<(char, String)>,
    pub is_at_end: bool,
    /// Whether the old side and the new side are said to end with no line break.
    pub is_open: [bool; 2],
}

impl Hunk {
    pub fn old(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter(|(sign, _)| *sign != '+').map(|(_, text)| text.as_str())
    }
}

/// The files of the patch `text`. `path` is the file of hunks that have no heading for one.
pub fn patch(text: &str, path: Option<&str>) -> Result<Vec<FilePatch>, String> {
    let mut lines = Vec::from_iter(text.lines());
    while lines.pop_if(|last| last.is_empty() || last.starts_with("```")).is_some() {}
    let is_marked = lines.iter().any(|line| line.starts_with("*** ") && line.contains(" File:"));
    lines.retain(|line| {
        is_marked || !matches!(line.trim_end(), "*** Begin Patch" | "*** End Patch")
    });
    let files = if is_marked { marked(&lines)? } else { unified(&lines, path)? };
    if files.is_empty() {
        return Err("It names no file. Start each with `*** Update File: PATH`, or with `--- a/PATH` and `+++ b/PATH`.".into());
    }
    Ok(files)
}

/// Reads the form that starts with `*** Begin Patch`.
fn marked(lines: &[&str]) -> Result<Vec<FilePatch>, String> {
    let mut files = Vec::new();
    let is_heading = |line: &str| {
        line.starts_with("*** ")
            && !line.starts_with("*** Move to:")
            && line.trim_end() != "*** End of File"
    };
    if lines.iter().any(|line| line.trim() == "*** Begin Patch")
        && !lines.iter().any(|line| line.trim() == "*** End Patch")
    {
        return Err("It has no line `*** End Patch`, so it may be cut off.".into());
    }
    for section in lines.chunk_by(|_, next| !is_heading(next)) {
        let Some((heading, mut body)) = section.split_first() else { continue };
        let (kind, path) = heading.split_once(':').unwrap_or((heading.trim_end(), ""));
        let action = match kind {
            "*** Add File" => Action::Add { content: added(&hunks(body)?)?, is_executable: false },
            "*** Delete File" => Action::Delete,
            "*** Update File" => {
                let to = body.first().and_then(|line| line.strip_prefix("*** Move to:"));
                body = &body[usize::from(to.is_some())..];
                if let [old, new, next, ..] = body
                    && old.starts_with("--- ")
                    && new.starts_with("+++ ")
                    && next.starts_with("@@")
                {
                    body = &body[2..];
                }
                Action::Update { hunks: hunks(body)?, to: to.map(|to| to.trim().into()) }
            }
            "*** Begin Patch" | "*** End Patch"
                if !body.iter().any(|line| line.starts_with(['+', '-'])) =>
            {
                continue;
            }
            _ if !is_heading(heading) => continue,
            _ => return Err(unreadable(heading)),
        };
        files.push(FilePatch { path: path.trim().into(), action });
    }
    Ok(files)
}

fn unified(lines: &[&str], path: Option<&str>) -> Result<Vec<FilePatch>, String> {
    let starts = |at: usize, lead: &str| lines.get(at).is_some_and(|line| line.starts_with(lead));
    let (mut firsts, mut is_in_header) = (Vec::new(), false);
    for at in 0..lines.len() {
        let has_names = starts(at, "--- ") && starts(at + 1, "+++ ") && starts(at + 2, "@@");
        if starts(at, "diff ") || starts(at, "Index: ") || has_names && !is_in_header {
            firsts.push(at);
            is_in_header = true;
        }
        is_in_header &= !starts(at, "@@");
    }
    if let Some(path) = path.filter(|_| firsts.is_empty()) {
        let body = &lines[lines.iter().position(|line| line.starts_with("@@")).unwrap_or(0)..];
        return Ok(vec![FilePatch {
            path: path.into(),
            action: Action::Update { hunks: hunks(body)?, to: None },
        }]);
    } else if let Some(line) =
        lines[..firsts.first().copied().unwrap_or(0)].iter().find(|line| line.starts_with("@@"))
    {
        return Err(unreadable(line));
    }
    let ends = firsts.iter().skip(1).copied().chain([lines.len()]);
    firsts.iter().zip(ends).map(|(&first, end)| unified_file(&lines[first..end])).collect()
}

fn unified_file(lines: &[&str]) -> Result<FilePatch, String> {
    let (header, body) =
        lines.split_at(lines.iter().position(|line| line.starts_with("@@")).unwrap_or(lines.len()));
    let field = |lead: &str| {
        header.iter().find_map(|line| line.strip_prefix(lead)?.split('\t').next()).map(str::trim)
    };
    let is_odd = |line: &&&str| {
        ["old mode", "copy from", "Binary files", "GIT binary", "new file mode 12"]
            .iter()
            .any(|lead| line.starts_with(lead))
            || line.contains('"') && line.contains('\\')
    };
    if let Some(line) = header.iter().find(is_odd) {
        return Err(format!(
            "`{}` cannot be done by a patch. Use a command for that file.",
            plain::one_line(line, 100)
        ));
    }
    let named = || {
        field("diff --git ")?
            .split_once(" b/")
            .map(|(old, new)| (old.to_owned(), format!("b/{new}")))
    };
    let names = field("--- ").zip(field("+++ ")).map(|(old, new)| (old.to_owned(), new.to_owned()));
    let (old, new) =
        names.or_else(named).ok_or_else(|| unreadable(lines.first().unwrap_or(&"")))?;
    let [old, new] =
        [&old, &new].map(|name| Some(name.trim_matches('"')).filter(|name| *name != "/dev/null"));
    let has_leads =
        old.is_none_or(|old| old.starts_with("a/")) && new.is_none_or(|new| new.starts_with("b/"));
    let [old, new] =
        [old, new].map(|name| name.map(|name| name[if has_leads { 2 } else { 0 }..].to_owned()));
    let (hunks, mode) = (hunks(body)?, field("new file mode "));
    let (path, action) = match (
        old.filter(|_| mode.is_none()),
        new.filter(|_| field("deleted file mode").is_none()),
    ) {
        (None, Some(new)) => {
            (new, Action::Add { content: added(&hunks)?, is_executable: mode == Some("100755") })
        }
        (Some(old), None) => (old, Action::Delete),
        // `diff a.py.orig a.py` is no move.
        (Some(old), Some(new))
            if old != new
                && (has_leads && !old.starts_with(&new) && !new.starts_with(&old)
                    || field("rename to ").is_some()) =>
        {
            (old, Action::Update { hunks, to: Some(new) })
        }
        (Some(old), Some(new)) if new.starts_with(&old) => {
            (old, Action::Update { hunks, to: None })
        }
        (_, Some(new)) => (new, Action::Update { hunks, to: None }),
        (None, None) => return Err(unreadable(lines.first().unwrap_or(&""))),
    };
    Ok(FilePatch { path, action })
}

fn hunks(lines: &[&str]) -> Result<Vec<Hunk>, String> {
    let mut hunks = vec![Hunk::default()];
    // A blank line stands for an unchanged one that has lost its space, unless nothing follows it.
    let mut blanks = 0;
    for &line in lines {
        if line.starts_with("@@") && hunks.last().is_some_and(|last| !last.lines.is_empty()) {
            hunks.push(Hunk::default());
        }
        let Some(hunk) = hunks.last_mut() else { break };
        match line.chars().next() {
            None => blanks += 1,
            Some(sign @ (' ' | '-' | '+')) => {
                hunk.lines
                    .extend(std::iter::repeat_n((' ', String::new()), std::mem::take(&mut blanks)));
                hunk.lines.push((sign, line[1..].into()));
            }
            Some('\\') => {
                let sign = hunk.lines.last().map_or(' ', |(sign, _)| *sign);
                hunk.is_open = [hunk.is_open[0] || sign != '+', hunk.is_open[1] || sign != '-'];
            }
            _ if line.trim_end() == "*** End of File" => hunk.is_at_end = true,
            _ => {
                let heading = line.strip_prefix("@@").ok_or_else(|| unreadable(line))?.trim();
                let number = heading
                    .strip_prefix('-')
                    .and_then(|rest| rest.split([',', ' ']).next()?.parse().ok());
                let named = if heading.starts_with('-') {
                    heading.split_once("@@").map_or("", |(_, name)| name)
                } else {
                    heading
                };
                let anchor = named.trim_end_matches("@@").trim();
                let is_anchor = anchor.contains(char::is_alphanumeric);
                hunk.anchors.extend(is_anchor.then(|| anchor.to_owned()));
                (hunk.line, blanks) = (number.or(hunk.line), 0);
            }
        }
    }
    hunks.retain(|hunk| !hunk.lines.is_empty());
    Ok(hunks)
}

/// The content of a new file.
fn added(hunks: &[Hunk]) -> Result<String, String> {
    let mut content = String::new();
    for (sign, text) in hunks.iter().flat_map(|hunk| &hunk.lines) {
        if *sign != '+' && !text.is_empty() {
            return Err(format!(
                "Each line of a new file starts with +, and `{sign}{}` does not.",
                plain::clip(text, 100)
            ));
        }
        content.extend([text, "\n"]);
    }
    if hunks.last().is_some_and(|last| last.is_open[1]) {
        content.pop();
    }
    Ok(content)
}

fn unreadable(line: &str) -> String {
    format!(
        "The line `{}` has no place in it. Each line of a hunk starts with a space, - or +.",
        plain::one_line(line, 100)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let describe = |FilePatch { path, action }| match action {
            Action::Add { content, is_executable } => {
                format!("add {path} {content:?} {is_executable}")
            }
            Action::Delete => format!("delete {path}"),
            Action::Update { hunks, to } => format!("update {path} {} {to:?}", hunks.len()),
        };
        patch(text, None).unwrap().into_iter().map(describe).collect()
    }

    #[test]
    fn both_forms_add_delete_move_and_update() {
        let marked = "*** Begin Patch\n*** Add File: n\n+1\n\n+2\n*** Delete File: d\n*** Update File: u\n*** Move to: v\n@@ def f\n-a\n+b\n@@\n-c\n*** End of File\n*** End Patch\n";
        assert_eq!(
            outline(marked),
            ["add n \"1\\n\\n2\\n\" false", "delete d", "update u 2 Some(\"v\")"]
        );
        let unified = "```diff\ndiff --git a/n b/n\nnew file mode 100755\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+1\n\\ No newline at end of file\n\
            diff --git a/u b/v w\nrename from u\nrename to v w\ndiff --git a/d b/d\n--- a/d\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n\
            --- x.orig\t2020\n+++ x\t2021\n@@ -1,9 +1,9 @@\n--- a comment\n+++ another\n same\n```";
        assert_eq!(
            outline(unified),
            ["add n \"1\" true", "update u 0 Some(\"v w\")", "delete d", "update x 1 None"]
        );
    }

    #[test]
    fn a_patch_that_is_cut_off_or_has_a_stray_line_is_refused() {
        for text in [
            "*** Begin Patch\n*** Add File: a\n+1",
            "--- a\n+++ a\n@@\n-a\nb\n+c",
            "@@\n-a\n+b",
            "diff --git a/a b/a\nold mode 100644",
        ] {
            assert!(patch(text, None).is_err(), "{text}");
        }
    }
}
