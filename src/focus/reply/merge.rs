//! Applies to the file only what the model has really changed. Its own blanks, quotes and comments do not
//! count, and the lines that it was not shown stay where they are.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::bus::Piece;
use crate::focus::lines::{Kind, kinds, scan};
use crate::focus::plan::is_about_comments;
use crate::focus::source::{Source, docstring, fence_name, indent, language};
use crate::focus::task::Task;

pub const REMOVING: &str = "remove delete drop simplify shorten rewrite";

/// How the lines of a reply are to be written.
pub struct Style<'a> {
    /// What one level is indented by in the file.
    unit: &'a str,
    /// Whether the task is about comments, so that the model's count.
    takes_comments: bool,
    /// Whether it asks for something to go, which may be a comment.
    removes: bool,
}

impl<'a> Style<'a> {
    pub fn of(file: &'a Source, piece: &Piece, task: &Task) -> Self {
        let takes_comments = is_about_comments(task) && !piece.extent.is_guess();
        Self { unit: file.indent_unit(), takes_comments, removes: task.says(REMOVING) }
    }
}

/// A line of a reply, as it is to be written, and in the form in which it is compared.
struct Line {
    text: String,
    key: String,
}

/// The source of `piece`, with the differences between the lines that were shown and `reply`.
pub fn merge(piece: &Piece, reply: &[String], style: &Style) -> String {
    let (path, source) = (&piece.site.path, Vec::from_iter(piece.source.lines()));
    let is_literal = style.takes_comments || language(path).is_none();
    let (own_kinds, own_docstring) = (kinds(path, &source), docstring(path, &piece.source));
    let shown = Vec::from_iter(piece.shown.iter().copied().filter(|&line| line < source.len()));
    let hidden =
        Some(own_docstring.clone()).filter(|it| !shown.contains(&it.start)).unwrap_or_default();
    let reply = fitted(piece, reply, is_literal, !is_literal || !hidden.is_empty(), style);
    let old_key = |&line: &usize| {
        let text = source[line].strip_prefix(&piece.indent).unwrap_or(source[line]);
        key(path, text, own_kinds[line], is_literal)
    };
    let old_keys = Vec::from_iter(shown.iter().map(old_key));
    let new_keys = Vec::from_iter(reply.iter().map(|line| line.key.clone()));
    // The lines that are merged so far, how many of the source those stand for, and the brackets that are open.
    let (mut merged, mut done, mut depth) = (Vec::new(), shown.first().copied().unwrap_or(0), 0);
    let kept = |lines: Range<usize>| {
        lines.filter(|it| !hidden.contains(it)).map(|it| source[it].to_owned())
    };
    merged.extend(kept(0..done));
    for operation in capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys) {
        let (tag, gone, come) = operation.as_tag_tuple();
        let mut come = reply[come].iter().map(|line| &line.text);
        for &line in &shown[gone] {
            let (own, kind, new) = (source[line], own_kinds[line], come.next());
            // A comment goes with the line that it stands above.
            let is_its_comment = |above: &usize| new.is_none() && own_kinds[*above] == Kind::Aside;
            let start = (done..line).rev().take_while(is_its_comment).last().unwrap_or(line);
            merged.extend(kept(std::mem::replace(&mut done, line + 1)..start));
            // Within brackets and strings, lines are aligned as their author likes.
            let is_free = depth > 0
                || kind != Kind::Code && kind != Kind::OpensString
                || !own.starts_with(&piece.indent);
            let (scanned, is_prose) =
                (scan(path, own), kind == Kind::Aside || own_docstring.contains(&line));
            merged.extend(match (new, tag) {
                (None, _) => (is_prose && !style.removes).then(|| own.into()),
                (Some(_), DiffTag::Equal) if is_free || own.trim().is_empty() => Some(own.into()),
                (Some(new), DiffTag::Equal) => Some(format!("{}{}", indent(new), own.trim_start())),
                (Some(new), _) if is_literal || kind != Kind::Code => Some(new.clone()),
                (Some(new), _) => {
                    Some(format!("{}{}", ended_like(path, scanned.code, new), scanned.comment))
                }
            });
            depth += if kind == Kind::InString { 0 } else { scanned.depth };
        }
        merged.extend(come.cloned());
    }
    merged.extend(kept(done..source.len()));
    put_docstring(path, &mut merged, &source[hidden]);
    let ending = if piece.source.is_empty() || piece.source.ends_with('\n') { "\n" } else { "" };
    merged.join("\n") + ending
}

fn key(path: &str, line: &str, kind: Kind, is_literal: bool) -> String {
    match kind {
        Kind::InString => line.into(),
        Kind::Code if !is_literal => scan(path, line).key,
        _ => line.trim().into(),
    }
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

/// The lines of `reply` at the level of `piece`, and indented in the file's own way. Unless they are to be
/// `literal`, the model's comments and empty lines are left out.
fn fitted(
    piece: &Piece,
    reply: &[String],
    is_literal: bool,
    drops_docstring: bool,
    style: &Style,
) -> Vec<Line> {
    let (path, lines) = (&piece.site.path, Vec::from_iter(reply.iter().map(String::as_str)));
    let docstring = docstring(path, &(lines.join("\n") + "\n"));
    let own_step =
        step(path, &Vec::from_iter(piece.source.lines())).filter(|_| !style.unit.contains('\t'));
    let unit = own_step.map_or(style.unit.into(), |width| " ".repeat(width));
    let given_step = step(path, &lines).unwrap_or(width(&unit).max(1));
    let base = lines.first().map_or(0, |first| width(first));
    // A string that was shown without its indentation gets that back.
    let own_kinds = kinds(path, &Vec::from_iter(piece.source.lines()));
    let mut in_strings = piece
        .source
        .lines()
        .zip(own_kinds)
        .filter(|(line, kind)| *kind == Kind::InString && !line.is_empty());
    let string_indent = if in_strings.all(|(line, _)| line.starts_with(&piece.indent)) {
        &piece.indent
    } else {
        ""
    };
    let line = |(number, (line, kind)): (usize, (&&str, Kind))| {
        if drops_docstring && docstring.contains(&number) || kind == Kind::Aside && !is_literal {
            return None;
        }
        let code = if is_literal || kind != Kind::Code { line } else { scan(path, line).code };
        let relative = width(line).saturating_sub(base);
        let (levels, rest) =
            (unit.repeat(relative / given_step), " ".repeat(relative % given_step));
        let text = match kind {
            _ if code.is_empty() => String::new(),
            Kind::InString if !piece.source.is_empty() => format!("{string_indent}{code}"),
            Kind::InString => code.into(),
            _ => format!("{}{levels}{rest}{}", piece.indent, code.trim_start()),
        };
        Some(Line { text, key: key(path, code, kind, is_literal) })
    };
    lines.iter().zip(kinds(path, &lines)).enumerate().filter_map(line).collect()
}

fn width(line: &str) -> usize {
    indent(line).replace('\t', "    ").len()
}

/// By how much a block in `lines` is indented: the least step inwards outside brackets and strings.
fn step(path: &str, lines: &[&str]) -> Option<usize> {
    let (mut depth, mut previous, mut least) = (0, None, None::<usize>);
    for (line, kind) in lines.iter().zip(kinds(path, lines)) {
        if matches!(kind, Kind::Code | Kind::OpensString) && !line.trim().is_empty() {
            if depth <= 0 {
                let step = previous.and_then(|it| width(line).checked_sub(it)).filter(|&it| it > 1);
                least = least.into_iter().chain(step).min();
                previous = Some(width(line));
            }
            depth += scan(path, line).depth;
        }
    }
    least
}
