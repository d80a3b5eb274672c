//! The inspector's pages. Together they show all that the log knows of one step.

mod cost;
mod request;
mod step;
mod usage;

use std::borrow::Cow;

use anyhow::Result;
use itertools::chain;

use super::{Request, StepRecord, Trace};
use crate::bus::{Event, Reply};
use crate::locale::t;
use crate::page::{Block, BlockKind, Body, Page};
pub use request::unquoted;
use step::Depth;

impl Trace {
    /// Returns what the session has cost, turn by turn.
    pub fn cost(&self) -> Vec<Block> {
        self.masked(cost::session(self))
    }

    /// Masks the secrets in `blocks`. Events are masked as they are logged, but the files that they
    /// name are not.
    pub fn masked(&self, mut blocks: Vec<Block>) -> Vec<Block> {
        for block in &mut blocks {
            if let Body::Text(text) | Body::Code(_, text) = &mut block.body
                && let Cow::Owned(masked) = self.secrets.masked(text)
            {
                *text = masked;
            }
        }
        blocks
    }
}

impl StepRecord<'_> {
    pub fn page(self, page: Page) -> Vec<Block> {
        self.shown(match page {
            Page::Step => Ok(chain([self.facts()], self.event_blocks(Depth::Full)).collect()),
            Page::Request => self.request().map(|sent| request::readable(&sent.body.read())),
            Page::Bytes => {
                let pictures = self.sent().map_or(0, |sent| sent.pictures.len());
                self.request().map(|sent| vec![request::bytes(&sent.body.read(), pictures)])
            }
            Page::Changes => request::changes(self),
            Page::Reply => Ok(self.events().flat_map(|line| attempt(&line.event)).collect()),
            Page::Diff => Ok(self.diffs()),
            Page::Context => Ok(usage::context(self)),
            Page::Time => Ok(usage::time(self)),
        })
    }

    /// Shows the request `sent` for an export: whole if it is the first, and else what is new in it.
    pub fn request_for_export(self, sent: Result<Request>, earlier: Option<Request>) -> Vec<Block> {
        self.shown(sent.map(|sent| match earlier {
            Some(earlier) => request::changes_in_brief(&earlier, &sent),
            None => request::readable(&sent.body.read()),
        }))
    }

    /// Masks `blocks`, or says why they could not be made.
    fn shown(self, blocks: Result<Vec<Block>>) -> Vec<Block> {
        self.trace.masked(blocks.unwrap_or_else(|error| {
            vec![Block::text(t!("page-unknown"), error.to_string()).with_kind(BlockKind::Problem)]
        }))
    }

    /// Returns the start of [`Page::Context`], which does not repeat what other steps show.
    pub fn window(self) -> Vec<Block> {
        Vec::from_iter(usage::window(self))
    }

    fn diffs(self) -> Vec<Block> {
        let mut blocks = self.event_blocks(Depth::Full);
        blocks.retain(|block| matches!(block.body, Body::Code("diff", _)));
        if blocks.is_empty() {
            blocks.push(Block::text(t!("page-no-diff"), t!("page-no-diff.text")));
        }
        blocks
    }
}

/// Shows the reply that `event` holds, as it came from the server.
fn attempt(event: &Event) -> Vec<Block> {
    match event {
        Event::Retry { cause, reply, .. } => {
            let text = format!("{cause}\n{}", reply.as_sent());
            vec![Block::text(t!("page-failed-attempt"), text).with_kind(BlockKind::Problem)]
        }
        Event::Reply(reply) => raw_reply(reply),
        _ => Vec::new(),
    }
}

fn raw_reply(reply: &Reply) -> Vec<Block> {
    let thinking =
        Block::text(t!("page-thinking"), reply.describe_thinking()).with_kind(BlockKind::Thought);
    let mut blocks = vec![thinking, Block::text(t!("page-text"), &reply.text)];
    blocks.retain(Block::has_body);
    for call in &reply.calls {
        let title = t!("page-raw-call", tool = &call.name, id = &call.id);
        blocks.push(Block::code(title, "json", &call.arguments).with_kind(BlockKind::Action));
    }
    if !reply.opaque.is_null() {
        blocks.push(Block::code(t!("page-opaque"), "json", format!("{:#}", reply.opaque)));
    }
    blocks.push(Block::text(t!("page-finish"), format!("{:?}", reply.finish).to_lowercase()));
    blocks
}
