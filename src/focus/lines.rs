//! What a line of code holds. It uses no grammar, as it has to work on a fragment that does not parse.

use ast_grep_language::SupportLang;

use super::source::language;

/// What a line is, given those before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Code,
    /// It is empty, or has only a comment.
    Aside,
    /// It opens a string that goes on in the next line.
    OpensString,
    /// It starts within such a string, so each of its blanks counts.
    InString,
}

/// The kind of each of `lines`, which are of the file at `path`.
pub fn kinds(path: &str, lines: &[&str]) -> Vec<Kind> {
    use SupportLang::*;
    let (quotes, has_blocks): (&[&str], _) = match language(path) {
        None => return vec![Kind::Code; lines.len()],
        Some(Python) => (&["\"\"\"", "'''"], false),
        Some(JavaScript | TypeScript | Tsx | Go) => (&["`"], true),
        Some(Java) => (&["\"\"\""], true),
        Some(other) => (&[], !matches!(other, Ruby | Bash)),
    };
    let (mut open, mut in_comment) = (None, false);
    let kind = |line: &&str| {
        let text = line.trim();
        if let Some(quote) = open {
            open = Some(quote).filter(|quote| line.matches(quote).count() % 2 == 0);
            return Kind::InString;
        } else if in_comment || has_blocks && text.starts_with("/*") {
            in_comment = !text.contains("*/");
            return if in_comment || text.ends_with("*/") { Kind::Aside } else { Kind::Code };
        }
        let scanned = scan(path, line);
        let is_open = |quote: &&str| {
            let is_quoted = ["'", "\""].iter().any(|it| line.contains(&format!("{it}{quote}{it}")));
            scanned.code.matches(quote).count() % 2 == 1 && !is_quoted
        };
        open = quotes.iter().copied().find(is_open);
        match open {
            Some(_) => Kind::OpensString,
            None if scanned.key.is_empty() => Kind::Aside,
            None => Kind::Code,
        }
    };
    lines.iter().map(kind).collect()
}

/// A line of code, scanned for its strings, its brackets and its comment.
pub struct Scanned<'a> {
    /// The line without its comment and its end.
    pub code: &'a str,
    /// The comment, with the blanks ahead of it.
    pub comment: &'a str,
    /// The code in a form that is the same whatever its blanks and its kind of quotes.
    pub key: String,
    /// How many more round and square brackets it opens than it closes.
    pub depth: isize,
}

/// Scans `line` of the file at `path`. A line of a file that is no code has no comment.
pub fn scan<'a>(path: &str, line: &'a str) -> Scanned<'a> {
    use SupportLang::*;
    let (line, language) = (line.trim_end(), language(path));
    let marker = language.map(|it| if matches!(it, Python | Ruby | Bash) { "#" } else { "//" });
    let has_one_kind_of_string = matches!(language, Some(Python | JavaScript | TypeScript | Tsx));
    let (mut key, mut depth, mut quote, mut previous) = (String::new(), 0, None, ' ');
    let mut end = line.len();
    for (at, sign) in line.char_indices() {
        let is_escaped = previous == '\\';
        match (quote, sign) {
            (Some(open), _) if sign == open && !is_escaped => quote = None,
            (Some(_), _) => {}
            // A lifetime or an apostrophe has no partner.
            (None, '"' | '\'' | '`') if line[at + 1..].contains(sign) => quote = Some(sign),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            _ if previous.is_whitespace()
                && marker.is_some_and(|it| line[at..].starts_with(it)) =>
            {
                end = line[..at].trim_end().len();
                break;
            }
            _ => {}
        }
        match sign {
            '\'' if has_one_kind_of_string => key.push('"'),
            ' ' | '\t' if quote.is_none() && (language.is_some() || key.is_empty()) => {}
            _ => key.push(sign),
        }
        previous = if is_escaped && sign == '\\' { '/' } else { sign };
    }
    if matches!(language, Some(JavaScript | TypeScript | Tsx)) {
        key.truncate(key.trim_end_matches(';').len());
    }
    Scanned { code: &line[..end], comment: &line[end..], key, depth }
}
