//! `stepglass compare`: two sessions side by side, from the step at which they diverge.

use anyhow::Context;
use clap::Args;
use itertools::{Itertools, chain};
use textwrap::Options;

use super::print;
use crate::config::Folders;
use crate::locale::padded;
use crate::page::Block;
use crate::plain;
use crate::trace::{Trace, compare};

#[derive(Args)]
pub struct Compare {
    /// A session's id from `stepglass sessions`; a prefix is enough
    one: String,
    /// The session to compare it with [default: the one that it was rewound from]
    other: Option<String>,
}

impl Compare {
    pub fn execute(self) -> anyhow::Result<u8> {
        let folders = Folders::find()?;
        let one = Trace::export(&folders, &self.one)?;
        let parent = one.fork.as_ref().map(|fork| &fork.from);
        let other = self.other.as_ref().or(parent).with_context(|| {
            format!("session {} is not a fork. Name a second session to compare it with.", one.id)
        })?;
        let other = Trace::export(&folders, other)?;
        let both = if self.other.is_some() { [&one, &other] } else { [&other, &one] };
        let comparison = compare(both);
        let width = (print::width().unwrap_or(160).max(43) - 3) / 2;
        let mut text = format!("{}\n", comparison.shared);
        for sides in &comparison.rows {
            let [left, right] = sides.each_ref().map(|blocks| column(blocks, width));
            text += &format!("{0}─┼─{0}\n", "─".repeat(width));
            for pair in left.into_iter().zip_longest(right) {
                let (left, right) = pair.or_default();
                text.extend([format!("{} │ {right}", padded(&left, width)).trim_end(), "\n"]);
            }
        }
        Ok(print::finish(text))
    }
}

fn column(blocks: &[Block], width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for block in blocks {
        let body = block.body.as_text();
        for (indent, line) in chain([("", &*block.title)], body.lines().map(|line| ("  ", line))) {
            let line = plain::visible(line).replace(['\t', '\n'], "    ");
            let options = Options::new(width).initial_indent(indent).subsequent_indent("  ");
            rows.extend(textwrap::wrap(&line, options).into_iter().map(String::from));
        }
    }
    rows
}
