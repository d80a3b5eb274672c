//! Applies to the file only what the model has really changed. Its own blanks, quotes and comments do not
//! count, and the lines that it was not shown stay where they are.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::bus::Piece;
use crate::focus::source::{docstring, fence_name, indent, language, scan};

/// How the lines of a reply are to be written.
pub struct Style<'a> {
    /// What one level is indented by in the file.
    pub unit: &'a str,
    /// Whether the task is about comments, so that the model's count.
    pub takes_comments: bool,
}

/// The source of `piece`, with the differences between the lines that were shown and `reply`.
pub fn merge(piece: &Piece, reply: &[String], style: &Style) -> String {
    let path = &piece.site.path;
    let is_literal = style.takes_comments || language(path).is_none();
    let reply = if is_literal { reply.into() } else { without_remarks(path, reply) };
    let reply = indented(piece, &reply, style);
    let source = Vec::from_iter(piece.source.lines());
    let shown = Vec::from_iter(piece.shown.iter().copied().filter(|&line| line < source.len()));
    let key = |line: &str| if is_literal { line.trim().into() } else { scan(path, line).key };
    let old_keys = Vec::from_iter(shown.iter().map(|&line| key(source[line])));
    let new_keys = Vec::from_iter(reply.iter().map(|line| key(line)));
    let is_hidden = |lines: &std::ops::Range<usize>| !shown.contains(&lines.start);
    let docstring = Some(docstring(path, &piece.source)).filter(is_hidden).unwrap_or_default();
    // The lines that are merged so far, how many of the source those stand for, and the brackets that are open.
    let (mut merged, mut done, mut depth) = (Vec::new(), 0, 0);
    let mut keep_until = |merged: &mut Vec<String>, end: usize, skip: usize| {
        let kept = (done..end).filter(|line| !docstring.contains(line));
        merged.extend(kept.map(|line| source[line].to_owned()));
        done = end + skip;
    };
    keep_until(&mut merged, shown.first().copied().unwrap_or(0), 0);
    for operation in capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys) {
        let (tag, gone, come) = operation.as_tag_tuple();
        let mut come = reply[come].iter();
        for &line in &shown[gone] {
            keep_until(&mut merged, line, 1);
            let (own, scanned) = (source[line], scan(path, source[line]));
            // Within brackets and strings, lines are aligned as their author likes.
            let is_free = depth > 0 || !own.starts_with(&piece.indent) || own.trim().is_empty();
            merged.extend(come.next().map(|new| match tag {
                DiffTag::Equal if is_free => own.into(),
                DiffTag::Equal => format!("{}{}", indent(new), own.trim_start()),
                _ if is_literal => new.clone(),
                _ => format!("{}{}", ended_like(path, scanned.code, new), scanned.comment),
            }));
            depth += scanned.depth;
        }
        merged.extend(come.cloned());
    }
    keep_until(&mut merged, source.len(), 0);
    put_docstring(path, &mut merged, &source[docstring]);
    let ending = if piece.source.is_empty() || piece.source.ends_with('\n') { "\n" } else { "" };
    merged.join("\n") + ending
}

/// `new` without a semicolon, in a script whose `old` line does without one.
fn ended_like<'a>(path: &str, old: &str, new: &'a str) -> &'a str {
    let is_script = matches!(fence_name(path), "javascript" | "typescript");
    if is_script && !old.ends_with([';', '{', '}', ',']) { new.trim_end_matches(';') } else { new }
}

/// Puts `docstring` right under the signature in `lines`.
fn put_docstring(path: &str, lines: &mut Vec<String>, docstring: &[&str]) {
    let mut depth = 0;
    let ends_signature = |line: &String| {
        let scanned = scan(path, line);
        depth += scanned.depth;
        depth <= 0 && scanned.key.ends_with(':')
    };
    let place = lines.iter().position(ends_signature).map_or(lines.len(), |line| line + 1);
    lines.splice(place..place, docstring.iter().map(|line| line.to_string()));
}

/// `lines` without the comments, the docstring and the empty lines that the model has made up.
fn without_remarks(path: &str, lines: &[String]) -> Vec<String> {
    let docstring = docstring(path, &(lines.join("\n") + "\n"));
    let code = lines.iter().enumerate().filter(|(line, _)| !docstring.contains(line));
    let code = code.map(|(_, line)| scan(path, line).code).filter(|code| !code.trim().is_empty());
    code.map(String::from).collect()
}

/// `lines` at the level of `piece`, and indented in the file's own way.
fn indented(piece: &Piece, lines: &[String], style: &Style) -> Vec<String> {
    let width = |line: &str| indent(line).replace('\t', "    ").len();
    let base = lines.first().map_or(0, |first| width(first));
    let step = |lines: &mut dyn Iterator<Item = &str>| {
        let mut pairs = lines.filter(|line| !line.trim().is_empty()).tuple_windows();
        let opens = |line: &str| {
            line.trim_end().ends_with([':', '{']) || line.trim_start().starts_with("def ")
        };
        pairs.find_map(|(line, next)| {
            width(next).checked_sub(width(line)).filter(|&it| it > 0 && opens(line))
        })
    };
    let own_step = step(&mut piece.source.lines()).filter(|_| !style.unit.contains('\t'));
    let unit = own_step.map_or(style.unit.into(), |width| " ".repeat(width));
    let given_step = step(&mut lines.iter().map(String::as_str)).unwrap_or(width(&unit).max(1));
    let place = |line: &String| {
        let relative = width(line).saturating_sub(base);
        let (levels, rest) =
            (unit.repeat(relative / given_step), " ".repeat(relative % given_step));
        let text = line.trim_start();
        if text.is_empty() {
            String::new()
        } else {
            format!("{}{levels}{rest}{text}", piece.indent)
        }
    };
    lines.iter().map(place).collect()
}
