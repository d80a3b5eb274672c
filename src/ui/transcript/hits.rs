//! Colours for what a search found: the code as code, and the line of each hit marked.

use crate::ui::text::{Budget, Code, Lines, Styled};
use crate::ui::theme;

/// `src/a.py:12: code` or `src/a.py:12`, as the path, all up to the code, and the code.
fn place(line: &str) -> Option<(&str, &str, &str)> {
    let (path, rest) = line.split_once(':')?;
    let code = rest.trim_start_matches(|it: char| it.is_ascii_digit());
    let code = code
        .strip_prefix(": ")
        .or(["", " (definition)"].contains(&code).then_some(""))
        .filter(|_| code.len() < rest.len())?;
    Some((path, &line[..line.len() - code.len()], code))
}

/// `12 > code` or `11 | code`, as whether it is the hit, all up to the code, and the code.
fn numbered(line: &str) -> Option<(bool, &str, &str)> {
    let rest = line.trim_start().trim_start_matches(|it: char| it.is_ascii_digit());
    let code = rest
        .strip_prefix(" >")
        .or(rest.strip_prefix(" |"))
        .filter(|_| rest.len() < line.trim_start().len())?;
    Some((rest.starts_with(" >"), &line[..line.len() - code.len()], code))
}

/// A line around a hit, which a brief view leaves out.
pub fn is_context(line: &str) -> bool {
    matches!(numbered(line), Some((false, ..)))
}

pub fn paint(lines: &Lines, index: usize, budget: &mut Budget) -> Styled {
    let line = &lines.get(index).text;
    let mut coloured =
        |path: &str, code: &str| Code::new(path, Lines::default()).as_next(code, budget);
    if let Some((is_hit, lead, code)) = numbered(line) {
        let heading =
            (0..index).rev().map(|above| &lines.get(above).text).find(|it| numbered(it).is_none());
        let code = coloured(heading.and_then(|it| place(it)).map_or("", |it| it.0), code);
        let styled =
            Styled::new(lead, if is_hit { theme::ATTENTION } else { theme::DIM }).then(code);
        if is_hit { styled.on(theme::HIT) } else { styled }
    } else if let Some((path, lead, code)) = place(line) {
        Styled::new(lead, theme::ACCENT).then(coloured(path, code))
    } else {
        Styled::new(line, theme::TEXT)
    }
}
