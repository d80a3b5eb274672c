//! Reads the shell's quotes and backslashes.

/// What protects a character from the shell.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Single,
    Double,
    Backslash,
}

/// The characters of `text` without its quotes. `None` if a quote or an escape is left open.
pub fn unquote(text: &str) -> Option<Vec<(char, Quoting)>> {
    use Quoting::{Backslash, Bare, Double, Single};

    let (mut plain, mut quoting, mut characters) = (Vec::new(), Bare, text.chars());
    while let Some(character) = characters.next() {
        match (quoting, character) {
            (Single, '\'') | (Double, '"') => quoting = Bare,
            (Bare, '\'') => quoting = Single,
            (Bare, '"') => quoting = Double,
            (Bare | Double, '\\') => match characters.next()? {
                // In double quotes a backslash escapes only a few characters, and otherwise stays.
                next if quoting == Double && !"$`\"\\\n".contains(next) => {
                    plain.extend([('\\', Backslash), (next, Backslash)])
                }
                next => plain.push((next, Backslash)),
            },
            _ => plain.push((character, quoting)),
        }
    }
    (quoting == Bare).then_some(plain)
}
