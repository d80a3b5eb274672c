//! The fields between two lines of dashes at the top of a Markdown file. They are called YAML, but real files have
//! unquoted colons, globs and brackets that no YAML parser takes. So a value is simply all that follows its key.

use anyhow::Context;
use itertools::Itertools;

use crate::locale::t;
use crate::workspace::alternatives;

/// A Markdown file, split into its fields and the rest.
#[derive(Default)]
pub struct Document<'a> {
    /// Each key, with the rest of its line and the lines below it.
    fields: Vec<(&'a str, Vec<&'a str>)>,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> anyhow::Result<Self> {
        let is_rule = |line: &str| line.trim_end() == "---";
        let mut lines = text.trim_start().split_inclusive('\n');
        let (first, second) = lines.clone().next_tuple().unwrap_or_default();
        // Without a field below it, the first line is a horizontal rule.
        if !is_rule(first) || key_of(second).is_none() && !lines.clone().skip(1).any(is_rule) {
            return Ok(Self { body: text.trim(), ..Self::default() });
        }
        let (mut fields, mut length) =
            (Vec::<(_, Vec<_>)>::new(), lines.next().map_or(0, str::len));
        loop {
            let line = lines.next().with_context(|| t!("extension-open-front-matter"))?;
            length += line.len();
            match (key_of(line), fields.last_mut()) {
                _ if is_rule(line) => break,
                (Some((key, value)), _) => fields.push((key, vec![value.trim()])),
                (None, Some((_, value))) if !line.starts_with('#') => value.push(line.trim()),
                (None, _) => {}
            }
        }
        Ok(Self { fields, body: text.trim_start()[length..].trim() })
    }

    fn lines(&self, key: &str) -> &[&'a str] {
        self.fields.iter().rfind(|(own, _)| *own == key).map_or(&[], |(_, lines)| lines)
    }

    pub fn has(&self, key: &str) -> bool {
        !self.lines(key).is_empty()
    }

    /// The value of `key` in one line. It is empty if there is none.
    pub fn text(&self, key: &str) -> String {
        let is_block_sign = |line: &str| line.starts_with(['|', '>']) && line.len() <= 3;
        let lines = self.lines(key).iter().enumerate();
        let lines =
            lines.filter(|(index, line)| !(line.is_empty() || *index == 0 && is_block_sign(line)));
        unquoted(&lines.map(|(_, line)| line).join(" "))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        let value = self.text(key).to_lowercase();
        let word = value.split_whitespace().next()?;
        Some(["true", "yes", "on"].contains(&word))
    }

    /// The items of a list, which may be below `key`, in brackets, or only joined by commas.
    pub fn list(&self, key: &str) -> Vec<String> {
        let items = |line: &&str| {
            let line = line.split(" #").next().unwrap_or("").trim_start_matches("- ").trim();
            let line = line
                .strip_prefix('[')
                .filter(|_| line.ends_with(']') || line == "[")
                .map_or(line, |rest| rest.strip_suffix(']').unwrap_or(rest));
            let bare = |item: &str| item.trim_matches(['"', '\'']).to_owned();
            Vec::from_iter(alternatives(line).into_iter().map(bare))
        };
        let items = self.lines(key).iter().flat_map(items);
        items.filter(|item| !item.is_empty() && !item.starts_with(['#', ']'])).collect()
    }
}

/// The key that `line` begins with, and the rest.
fn key_of(line: &str) -> Option<(&str, &str)> {
    let is_key = |key: &str| {
        key.starts_with(char::is_alphabetic)
            && key.trim_end().chars().all(|sign| sign.is_alphanumeric() || "-_".contains(sign))
    };
    line.split_once(':').filter(|(key, _)| is_key(key)).map(|(key, rest)| (key.trim_end(), rest))
}

fn unquoted(value: &str) -> String {
    let inside = |mark| value.strip_prefix(mark)?.strip_suffix(mark);
    match (inside('"'), inside('\'')) {
        (Some(inside), _) => serde_json::from_str(value).unwrap_or_else(|_| inside.into()),
        (_, Some(inside)) => inside.replace("''", "'"),
        _ => value.into(),
    }
}
