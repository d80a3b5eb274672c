//! Takes from a reply the code that was asked for, and none of what the model has put around it.

use crate::bus::{Clue, Extent, Piece};
use crate::focus::lines::{Kind, kinds, scan};
use crate::focus::plan::shown;
use crate::focus::source::{indent, is_decorator, language};
use crate::plain::{self, is_listed};

/// The lines that were asked for.
pub struct Extracted {
    pub lines: Vec<String>,
    /// Whether something follows them, so that no more of the reply is needed.
    pub is_closed: bool,
}

/// Finds the code for `piece` in `reply`, which goes on from `opening`.
pub fn extract(opening: &str, piece: &Piece, reply: &str) -> Option<Extracted> {
    let (block, is_fenced) = block(opening, reply, &plain::fence_for(&shown(piece)));
    let lines = Vec::from_iter(block.lines().skip_while(|line| line.trim().is_empty()));
    let (start, length) = match piece.extent {
        Extent::Definition | Extent::Body | Extent::Addition => definition(piece, &lines)?,
        Extent::Line => line(piece, &lines, lines.iter().position(|it| is_like_shown(piece, it))?)?,
        Extent::NextLine => line(piece, &lines, opening.matches('\n').count().checked_sub(1)?)?,
        Extent::Guard => (0, guard(piece, &lines)?),
        Extent::Lines => (0, statements(piece, &lines)),
    };
    let rest = lines.get(start + length..)?;
    let mut lines = Vec::from_iter(lines[start..start + length].iter().map(|it| it.to_string()));
    while lines.pop_if(|line| line.trim().is_empty()).is_some() {}
    let is_closed = is_fenced || !rest.is_empty();
    (!lines.is_empty()).then_some(Extracted { lines, is_closed })
}

/// `reply` without any reasoning that it begins with. Its blanks stay, as it may go on from an opening.
pub fn after_thinking(reply: &str) -> &str {
    reply.rsplit_once("</think>").map_or(reply, |(_, rest)| rest)
}

/// The text inside the reply's first block, and whether its closing `fence` has come.
/// A server may repeat the opening, or have the model begin afresh.
fn block(opening: &str, reply: &str, fence: &str) -> (String, bool) {
    let reply = after_thinking(reply);
    let opens_block = |line: &str| line.starts_with(fence) && line.trim().len() > fence.len();
    let first_fence = reply.lines().find(|line| line.starts_with(fence));
    let is_afresh = opening.is_empty()
        || reply.trim_start().starts_with(fence)
        || first_fence.is_some_and(opens_block);
    let whole = if is_afresh { reply.into() } else { format!("{opening}{reply}") };
    let mut lines = whole.split_inclusive('\n');
    if lines.clone().any(|line| line.starts_with(fence)) {
        lines.find(|line| line.starts_with(fence));
    }
    let inside = lines.clone().take_while(|line| !line.starts_with(fence)).collect();
    (inside, lines.any(|line| line.starts_with(fence)))
}

/// The start and the length of the definition, as far as its indentation and its brackets show.
fn definition(piece: &Piece, lines: &[&str]) -> Option<(usize, usize)> {
    let (path, name) = (&piece.site.path, &piece.site.name);
    let old = Vec::from_iter(shown(piece).lines().map(|line| scan(path, line).key));
    let has_name = |line: &&str| {
        let code = scan(path, line).code.trim_start();
        let is_import = is_listed("import from use", plain::first_word(code).0);
        !is_import && !is_decorator(code) && plain::words(code).any(|word| word == name)
    };
    let head = lines.iter().position(has_name)?;
    let is_ahead = |line: &&&str| is_decorator(line) || old.contains(&scan(path, line).key);
    let start = head - lines[..head].iter().rev().take_while(is_ahead).count();
    let (level, mut depth, kinds) = (indent(lines[head]).len(), 0, kinds(path, lines));
    for (index, line) in lines.iter().enumerate().skip(head) {
        let (scanned, in_string) = (scan(path, line), kinds[index] == Kind::InString);
        let is_outside = index > head && indent(line).len() <= level && !line.trim().is_empty();
        if is_outside && depth <= 0 && !in_string {
            let is_closer =
                scanned.key.starts_with('}') && !scanned.key.ends_with('{') || scanned.key == "end";
            if is_closer && indent(line).len() == level {
                return Some((start, index + 1 - start));
            }
            let continues = scanned.key.starts_with(['{', '}', '.', ')'])
                && indent(line).len() == level
                || is_listed("where rescue ensure", plain::first_word(line.trim()).0)
                || !scanned.key.is_empty() && old[1.min(old.len())..].contains(&scanned.key);
            if !continues {
                return Some((start, index - start));
            }
        }
        depth += if in_string { 0 } else { scanned.depth };
    }
    Some((start, lines.len() - start))
}

/// How many of `lines` are the signature and the `if` after it, unless that is the function's own first statement.
fn guard(piece: &Piece, lines: &[&str]) -> Option<usize> {
    let (path, start) = (&piece.site.path, piece.shown.len());
    let first = lines.get(start).filter(|line| plain::words(line).next() == Some("if"))?;
    let is_own = piece.source.lines().any(|line| scan(path, line).key == scan(path, first).key);
    let (level, mut depth) = (indent(first).len(), 0);
    let is_inside = |(index, line): &(usize, &&str)| {
        let is_inside = *index == 0 || depth > 0 || indent(line).len() > level;
        depth += scan(path, line).depth;
        is_inside
    };
    let length = lines[start..].iter().enumerate().take_while(is_inside).count();
    // One with an `else` would take in the rest of the function.
    Some(match lines.get(start + length).map(|line| line.trim()) {
        _ if is_own => start,
        Some("}") if indent(lines[start + length]).len() == level => start + length + 1,
        Some(next) if next.starts_with("} else") => start,
        _ => start + length,
    })
}

pub fn is_like_shown(piece: &Piece, line: &str) -> bool {
    let [old, new] =
        [&shown(piece), line].map(|line| scan(&piece.site.path, &plain::clip(line, 400)).key);
    similar::TextDiff::from_chars(&old, &new).ratio() > 0.4
}

/// The start and the length of what stands for one line at `start`. It may have been broken into several.
fn line(piece: &Piece, lines: &[&str], start: usize) -> Option<(usize, usize)> {
    let (path, mut depth) = (&piece.site.path, 0);
    let wanted = scan(path, &shown(piece)).depth;
    let closes = |line: &&str| {
        depth += scan(path, line).depth;
        depth <= wanted
    };
    Some((start, lines.get(start..)?.iter().position(closes)? + 1))
}

/// How many of `lines` stand for those that were shown. Examples follow the last of those after an empty line.
fn statements(piece: &Piece, lines: &[&str]) -> usize {
    let (path, old) = (&piece.site.path, shown(piece));
    let last = scan(path, old.lines().next_back().unwrap_or("")).key;
    let is_last = |line: &&str| scan(path, line).key == last;
    let copies = old.lines().filter(is_last).count();
    let end =
        lines.iter().enumerate().filter(|(_, line)| is_last(line)).nth(copies.saturating_sub(1));
    // Lines may be added to a file of which no statement has been named.
    let is_code =
        language(path).is_some() && (!piece.site.name.is_empty() || piece.site.clue > Clue::File);
    // The model makes up the rest of a block that it has been shown only the start of.
    let is_cut_open = old.matches('{').count() > old.matches('}').count();
    if let Some((end, _)) = end.filter(|_| is_code && is_cut_open) {
        return end + 1;
    }
    let gap =
        |(end, _)| lines.iter().skip(end).position(|it| it.trim().is_empty()).map(|gap| end + gap);
    end.filter(|_| is_code).and_then(gap).unwrap_or(lines.len())
}
