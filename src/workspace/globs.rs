//! Globs as models write them: in .gitignore syntax, but also absolute, in a list, or with a folder
//! such as `[id]` that is meant as it stands.

use std::path::Path;

use ignore::overrides::{Override, OverrideBuilder};
use unicode_normalization::UnicodeNormalization;

/// The globs in a list such as `*.py, *.{js,ts}`.
pub fn alternatives(list: &str) -> Vec<&str> {
    let mut depth = 0usize;
    let is_separator = |character| {
        match character {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    };
    let globs = list.split(is_separator).map(str::trim).filter(|glob| !glob.is_empty());
    let words = |glob| match str::split_whitespace(glob).all(|word| word.contains('*')) {
        true => Vec::from_iter(str::split_whitespace(glob)),
        false => vec![glob],
    };
    globs.flat_map(words).collect()
}

/// The glob that matches `path` and nothing else.
pub fn escaped(path: &str) -> String {
    with_backslashes(path, "\\*?[]{}!#")
}

fn with_backslashes(text: &str, special: &str) -> String {
    let escape =
        |character| special.contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(escape).collect()
}

/// Compiles `glob` for paths that are relative to `root`. It matches whatever one of its readings does.
pub(super) fn matcher(glob: &str, root: &Path) -> Result<Override, ignore::Error> {
    let (mut builder, mut error) = (OverrideBuilder::new("."), None);
    let (root, mut is_usable) = (format!("{}/", root.display()), false);
    let listed = if glob.contains([',', ' ']) { alternatives(glob) } else { Vec::new() };
    for given in [glob].into_iter().chain(listed) {
        let (not, rest) = given.strip_prefix('!').map_or(("", given), |rest| ("!", rest));
        let anchored = rest.strip_prefix(&root).map(|inside| format!("/{inside}"));
        let rest = anchored.as_deref().unwrap_or(rest.trim_start_matches("./"));
        let literal =
            (rest.contains('[') && !rest.contains('\\')).then(|| with_backslashes(rest, "[]"));
        for reading in [rest].into_iter().chain(literal.as_deref()) {
            match builder.add(&String::from_iter(not.chars().chain(reading.nfc()))) {
                Ok(_) => is_usable |= reading == rest || rest.contains(']'),
                Err(cause) => error = error.or(Some(cause)),
            }
        }
    }
    error.filter(|_| !is_usable).map_or_else(|| builder.build(), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_by_any_reading_that_it_has() {
        let matches = |glob, path| {
            matcher(glob, "/p[1]".as_ref()).unwrap().matched(path, false).is_whitelist()
        };
        for (glob, path) in [
            ("/p[1]/src/*.py", "src/a.py"),
            ("**/[id]/page.tsx", "app/[id]/page.tsx"),
            ("app/[[...slug]]/*", "app/[[...slug]]/page.tsx"),
            ("*.[ch]", "a.c"),
            ("*.py, *.{js,ts}", "lib/a.ts"),
            ("*.py *.ts", "lib/a.ts"),
            ("a,b.txt", "a,b.txt"),
        ] {
            assert!(matches(glob, path), "{glob}");
        }
        assert!(!matches("/p[1]/*.py", "src/a.py"));
        assert!(matches(&escaped("a*[b]{c}"), "a*[b]{c}"));
    }
}
