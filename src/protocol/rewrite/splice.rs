//! Puts a definition that a small model has written again in the place of the one that it was shown.
//! Such a model tends to lose the indentation, the docstring and the comments, so those are kept for it.

use similar::{DiffTag, TextDiff};

use crate::locate::excerpt::{self, Excerpt};

/// Why a reply cannot stand in place of a definition. The gravest comes last.
#[derive(Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Fault {
    /// The reply does not have the definition.
    Missing,
    Unchanged,
    /// Most of its lines are gone.
    Shortened,
}

/// What is to stand in place of `excerpt`, which is of the file at `path`.
pub fn rewritten(path: &str, excerpt: &Excerpt, reply: &str, task: &str) -> Result<String, Fault> {
    let name = excerpt.name.as_deref().ok_or(Fault::Missing)?;
    let old = excerpt.source.as_str();
    let new = indented_as(old, &definition_in(path, reply, name).ok_or(Fault::Missing)?);
    let task = task.to_lowercase();
    let documented = with_docstring(path, excerpt, &new).filter(|_| !task.contains("docstring"));
    let new = documented.unwrap_or(new);
    let mut new = if task.contains("comment") { new } else { with_comments(old, &new) };
    new.truncate(new.trim_end_matches('\n').len());
    new.push_str(&old[old.trim_end_matches('\n').len()..]);
    let code = |text: &str| {
        let docstring = excerpt::docstring(path, text).map_or(0, |lines| lines.len());
        text.lines().count().saturating_sub(docstring)
    };
    if new == old {
        Err(Fault::Unchanged)
    } else if code(&new) * 2 < code(old) {
        Err(Fault::Shortened)
    } else {
        Ok(new)
    }
}

/// The definition of `name` in `reply`, without the imports, the class or the examples around it.
fn definition_in(path: &str, reply: &str, name: &str) -> Option<String> {
    let lines = Vec::from_iter(reply.split_inclusive('\n'));
    let definitions = excerpt::definitions(path, reply);
    if let Some(found) = definitions.iter().find(|found| found.name == name && !found.is_local) {
        return Some(lines.get(found.lines.clone())?.concat());
    }
    // In some languages a method does not parse outside its class.
    let reply = reply.trim_start_matches('\n');
    let is_named = excerpt::tokens(reply.lines().next()?).any(|word| word == name);
    (is_named && reply.trim_end().ends_with('}')).then(|| reply.into())
}

/// `new`, shifted so that its first line is indented as that of `old` is.
fn indented_as(old: &str, new: &str) -> String {
    let indent = |text: &'_ str| text.len() - text.trim_start_matches([' ', '\t']).len();
    let (wanted, given) = (&old[..indent(old)], &new[..indent(new)]);
    let shifted = |line: &str| match line.strip_prefix(given) {
        Some(rest) if !line.trim().is_empty() => format!("{wanted}{rest}"),
        _ => line.into(),
    };
    new.split_inclusive('\n').map(shifted).collect()
}

/// `new` with the docstring of `excerpt`, or `None` if it is to stay as it is.
/// A docstring that the model made up in place of a hidden one goes.
fn with_docstring(path: &str, excerpt: &Excerpt, new: &str) -> Option<String> {
    let own = excerpt::docstring(path, &excerpt.source).filter(|lines| !lines.is_empty())?;
    let given = excerpt::docstring(path, new)?;
    if !given.is_empty() && excerpt.hidden.is_none() {
        return None;
    }
    let docstring = excerpt.source.split_inclusive('\n').skip(own.start).take(own.len());
    let mut lines = Vec::from_iter(new.split_inclusive('\n'));
    lines.get(given.clone())?;
    // A docstring stands right under the signature, ahead of any comment.
    let is_aside = |line: &&&str| line.trim().is_empty() || line.trim_start().starts_with('#');
    let place = given.start - lines[..given.start].iter().rev().take_while(is_aside).count();
    lines.drain(given);
    lines.splice(place..place, docstring);
    Some(lines.concat())
}

/// `new` with the comments and the empty lines of `old` that it lacks between two unchanged lines.
fn with_comments(old: &str, new: &str) -> String {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let is_aside = |line: &&str| {
        let line = line.trim();
        line.is_empty() || line == "#" || line.starts_with("# ") || line.starts_with("//")
    };
    let mut kept = String::new();
    for operation in TextDiff::from_slices(&old, &new).ops() {
        let (gone, come) = (&old[operation.old_range()], &new[operation.new_range()]);
        let is_lost = operation.tag() == DiffTag::Delete && gone.iter().all(is_aside);
        kept += &if is_lost { gone.concat() } else { come.concat() };
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Text;

    fn spliced(path: &str, source: &str, reply: &str) -> Result<String, Fault> {
        let (text, task) = (Text::decode(source.as_bytes()).unwrap(), "add_up must start at 1");
        rewritten(path, &excerpt::find(path, &text, task)[0], reply, task)
    }

    #[test]
    fn only_the_change_is_taken_from_a_reply_that_loses_or_adds_what_is_around_it() {
        let words = "Long words. ".repeat(30);
        let method = format!(
            "    def add_up(self):\n        \"\"\"{words}\n        \"\"\"\n        total = 0\n        step = 2\n\n        # Why.\n        return total + step\n"
        );
        let source = format!("class Sum:\n{method}\n    def other(self):\n        pass\n");
        let bare = "def add_up(self):\n    total = 1\n    step = 2\n    return total + step\n";
        for reply in [
            bare.into(),
            format!("import os\n\n{bare}\nprint(add_up(None))\n"),
            bare.replace(":\n", ":\n    \"\"\"Made up.\"\"\"\n"),
            format!("class Sum:\n{}", indented_as("    ", bare)),
        ] {
            assert_eq!(
                spliced("m.py", &source, &reply),
                Ok(method.replace("= 0", "= 1")),
                "{reply}"
            );
        }
        assert_eq!(spliced("m.py", &source, &bare.replace("= 1", "= 0")), Err(Fault::Unchanged));
        assert_eq!(
            spliced("m.py", &source, "def add_up(self):\n    return 1\n"),
            Err(Fault::Shortened)
        );
        assert_eq!(
            spliced("m.py", &source, "def other(self):\n    return 1\n"),
            Err(Fault::Missing)
        );
    }

    #[test]
    fn a_method_that_does_not_parse_alone_is_taken_whole() {
        let source = "class Sum {\n  add_up() {\n    return 0;\n  }\n}\n";
        let new = spliced("m.js", source, "add_up() {\n  return 1;\n}\n");
        assert_eq!(new.unwrap(), "  add_up() {\n    return 1;\n  }\n");
    }
}
