//! The assignments of a `.env` file. Its dialects disagree on escapes and comments, and the file may
//! be printed as it is, so a value is given in each form that it can take. Nothing is expanded.

use itertools::Itertools;

/// Each name with a form of its value. A line that is commented out counts too: it often holds a
/// key that still works.
pub fn assignments(text: &str) -> Vec<(&str, String)> {
    let (mut found, mut next_line) = (Vec::new(), 0);
    // The lines inside a value are read too, as its quote may have been left open by mistake.
    for line in text.split('\n') {
        let end = next_line + line.len();
        next_line = end + 1;
        let Some((name, value)) = assignment(line) else { continue };
        let forms = match quoted(&text[end - value.len()..]) {
            Some(quoted) => [quoted.replace('\r', ""), unescaped(quoted)],
            None => {
                let value =
                    value.split(" #").next().unwrap_or(value).trim_start_matches(QUOTES).trim();
                [value, value.split('#').next().unwrap_or(value)].map(String::from)
            }
        };
        found.extend(forms.into_iter().dedup().map(|form| (name, form)));
    }
    found
}

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The name, and the rest of the line from where the value starts.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['#', ' ', '\t']);
    let (name, value) =
        line.split_once(": ").filter(|(name, _)| !name.contains('=')).or(line.split_once('='))?;
    let name = name.strip_prefix("export ").unwrap_or(name).trim();
    let is_name = name.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter));
    (is_name && !name.is_empty()).then_some((name, value.trim_start_matches([' ', '\t'])))
}

/// What lies between the quote that `text` starts with and the one that closes it.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let inside = &text[1..];
    let is_escaped = |at: usize| {
        quote == '"'
            && inside[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1
    };
    let (end, _) = inside.match_indices(quote).find(|(at, _)| !is_escaped(*at))?;
    let after = inside[end + 1..].trim_start_matches([' ', '\t']);
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n', '#', ';']);
    (ends_line || !inside[..end].contains('\n')).then_some(&inside[..end])
}

fn unescaped(text: &str) -> String {
    let mut plain = String::new();
    let mut characters = text.chars().filter(|&letter| letter != '\r');
    while let Some(character) = characters.next() {
        plain.extend(match character {
            '\\' => characters.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
            _ => Some(character),
        });
    }
    plain
}
