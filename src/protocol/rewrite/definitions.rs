//! The definitions in a source file, as far as their first words and their indentation show.
//!
//! It uses no grammar, as it has to work in any language, and on a fragment that does not parse.

use crate::plain::is_listed;

/// The keywords that start a definition.
const DEFINERS: &str = "def class function fn func struct enum interface trait const module";

/// The names that `old` defines and `new` no longer has. One that the task mentions may be meant to go.
pub fn lost<'a>(old: &'a str, new: &str, task: &str) -> Vec<&'a str> {
    let is_lost = |name: &&str| !has_word(new, name) && !has_word(task, name);
    old.lines().filter_map(defined_name).filter(is_lost).take(12).collect()
}

/// `old` with the top-level definitions of `part` in the places of their namesakes, or after the
/// last. `None` unless `part` leaves something out, and that is the only way to read it.
pub fn merged<'a>(old: &'a str, part: &'a str, task: &str) -> Option<String> {
    let (mut units, given) = (units(old), units(part));
    let names = |units: &[Unit<'a>]| Vec::from_iter(units.iter().filter_map(|unit| unit.name));
    let (mut left_out, given_names) = (names(&units), names(&given));
    left_out.retain(|name| !given_names.contains(name));
    // A name in the task may be one to rename or remove.
    let is_partial = !left_out.is_empty() && !left_out.iter().any(|name| has_word(task, name));
    // With a definition copied as it was, this is a try at the whole file.
    let is_copied = |new: &Unit| new.name.is_some() && units.iter().any(|old| old.is_same(new));
    let is_doubtful = units.iter().chain(&given).any(Unit::is_doubtful);
    if !is_partial || given.is_empty() || given.iter().any(is_copied) || is_doubtful {
        return None;
    }
    let gaps = units.iter().filter(|unit| unit.name.is_some()).map(|unit| unit.gap);
    let gap = gaps.fold(1, usize::max);
    for unit in given {
        let is_known = units.iter().any(|old| old.is_same(&unit));
        let mut namesakes =
            units.iter_mut().filter(|old| old.name.is_some() && old.name == unit.name);
        match (namesakes.next(), namesakes.next()) {
            // The file's own comments and decorators stay.
            (Some(only), None) if !unit.lead.contains('@') || only.lead.ends_with(unit.lead) => {
                only.body = unit.body
            }
            (Some(_), _) => return None,
            _ if is_known => {}
            // Loose statements, or a method with no class round it, have no one place.
            _ if unit.name.is_none() || unit.is_method() => return None,
            _ => {
                let after_last = units.iter().rposition(|old| old.name.is_some())? + 1;
                units.insert(after_last, Unit { gap, ..unit });
            }
        }
    }
    let spell = |unit: &Unit| {
        format!("{}{}{}\n", "\n".repeat(unit.gap), unit.lead, unit.body.trim_end_matches('\n'))
    };
    let merged: String = units.iter().map(spell).collect();
    let ending = &old[old.trim_end_matches('\n').len()..];
    Some(format!("{}{ending}", merged.trim_end_matches('\n')))
}

/// A top-level statement with all that is indented under it.
struct Unit<'a> {
    /// How many empty lines are ahead of it.
    gap: usize,
    /// Its comments and decorators.
    lead: &'a str,
    body: &'a str,
    name: Option<&'a str>,
}

impl Unit<'_> {
    fn is_same(&self, other: &Self) -> bool {
        self.body.trim_end() == other.body.trim_end()
    }

    fn is_method(&self) -> bool {
        self.body.starts_with([' ', '\t'])
            || self.body.lines().take(1).any(|line| line.contains("self"))
    }

    /// Whether a comment or a string at the margin has cut a definition in two.
    fn is_doubtful(&self) -> bool {
        let is_code =
            |line: &str| line.starts_with([' ', '\t', '}']) && !line.trim_start().starts_with('*');
        let unpaired = |quote: &&str| self.body.matches(*quote).count() % 2 == 1;
        let tail = if self.body.starts_with(['#', '@', '/']) { self.body } else { "" };
        self.lead.lines().chain(tail.lines()).any(is_code)
            || ["\"\"\"", "'''", "`"].iter().any(unpaired)
    }
}

/// Splits `text` into its top-level statements.
fn units(text: &str) -> Vec<Unit<'_>> {
    let mut units: Vec<Unit> = Vec::new();
    // Where the last unit's body starts, and where the lead of the next one does.
    let (mut at, mut body_start, mut lead_start, mut gap) = (0, 0, None, 0);
    for line in text.split_inclusive('\n') {
        let (start, end) = (at, at + line.len());
        at = end;
        let continues =
            line.starts_with([' ', '\t', '}', ')', ']', '{']) || line.trim_end() == "end";
        match units.last_mut() {
            _ if line == "\n" && lead_start.is_none() => gap += 1,
            _ if line == "\n" => {}
            Some(last) if continues && lead_start.is_none() => {
                last.body = &text[body_start..end];
                gap = 0;
            }
            _ if line.starts_with(['#', '@', '/']) || (continues && lead_start.is_some()) => {
                _ = lead_start.get_or_insert(start)
            }
            _ => {
                let lead = &text[lead_start.take().unwrap_or(start)..start];
                units.push(Unit { gap, lead, body: line, name: defined_name(line) });
                gap = 0;
                body_start = start;
            }
        }
    }
    units.extend(lead_start.map(|start| Unit { gap, lead: "", body: &text[start..], name: None }));
    units
}

/// The name in `def name(`, `pub fn name`, `class Name` and the like, up to one level deep.
fn defined_name(line: &str) -> Option<&str> {
    let is_deep = line.starts_with("     ") || line.starts_with("\t\t");
    let is_modifier = |word: &&str| is_listed("pub export async default", word);
    let mut words = line.split_whitespace().skip_while(is_modifier);
    let definer = words.next().filter(|word| is_listed(DEFINERS, word) && !is_deep)?;
    let is_local = definer == "const" && line.starts_with([' ', '\t']);
    identifiers(words.next()?).next().filter(|name| !name.is_empty() && !is_local)
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}

fn has_word(text: &str, word: &str) -> bool {
    identifiers(text).any(|found| found == word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const OLD: &str = "import os\n\n\n# Why.\ndef a():\n    x = 1\n\n    return x\n\n\ndef b():\n    pass\n\n\nprint(a())\n";

    #[test]
    fn a_definition_replaces_its_namesake_or_follows_the_last() {
        let replaced = merged(OLD, "import os\ndef b():\n    return 2\n", "fix b");
        assert_eq!(replaced.unwrap(), OLD.replace("pass", "return 2"));
        let added = merged(OLD, "def c():\n    pass\n", "add c");
        assert_eq!(added.unwrap(), OLD.replace("print", "def c():\n    pass\n\n\nprint"));
    }

    #[test]
    fn what_has_no_one_place_is_not_merged() {
        for (part, task) in [
            ("def c():\n    pass\n", "rename b to c"),
            ("def c(self):\n    pass\n", ""),
            ("    def c():\n        pass\n", ""),
            ("def b():\n    pass\nb()\n", ""),
            (OLD, ""),
            ("def b():\n    pass\n", "remove the unused function"),
            ("@cached\ndef b():\n    return 2\n", ""),
            ("import o\ndef b():\n    return 2\n", ""),
            ("", ""),
        ] {
            assert_eq!(merged(OLD, part, task), None, "{part}");
        }
    }

    #[test]
    fn the_files_own_comments_stay_and_a_cut_definition_is_left_alone() {
        let commented = merged(OLD, "# Fixed\ndef a():\n    return 2\n", "").unwrap();
        assert!(commented.contains("# Why.\ndef a():\n    return 2\n\n\ndef b"));
        for middle in ["# print(x)\n", "    y = \"\"\"\ntext\n\"\"\"\n"] {
            let old = format!("def a():\n    x = 1\n{middle}    return x\n\ndef b():\n    pass\n");
            assert_eq!(merged(&old, "def a():\n    return 2\n", ""), None);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn adding_a_definition_changes_no_other_byte(lines in prop::collection::vec("\n|def [a-z]{6}:\n|  x\n|# c\n|\\}\n|y\n| \n", 0..14)) {
            let old = lines.concat();
            if let Some(merged) = merged(&old, "def NEW:\n", "") {
                let (before, after) = merged.split_once("def NEW:\n").unwrap();
                prop_assert!(old.ends_with(after) && old.starts_with(before.trim_end_matches('\n')), "{:?}", merged);
                prop_assert_eq!(old.len(), before.trim_end_matches('\n').len() + 1 + after.len());
            }
        }
    }
}
