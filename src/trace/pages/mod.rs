//! All that the log knows of one step, a page for each question that one might have of it.

mod measures;
mod request;
mod story;

use std::borrow::Cow;

use super::{Request, StepRecord, Trace};
use crate::bus::{Event, Reply};
use crate::page::{Block, Body, Mood, Page};

impl Trace {
    /// Events are masked as they are logged, but the files that they name are not.
    fn masked(&self, mut blocks: Vec<Block>) -> Vec<Block> {
        for block in &mut blocks {
            if let Body::Text(text) | Body::Code(_, text) = &mut block.body
                && let Cow::Owned(masked) = self.keys.masked(text)
            {
                *text = masked;
            }
        }
        blocks
    }
}

impl StepRecord<'_> {
    pub fn page(self, page: Page) -> Vec<Block> {
        let blocks = match page {
            Page::Step => Ok([self.facts()].into_iter().chain(self.story()).collect()),
            Page::Request => self.request().map(|sent| request::readable(&sent.body.read())),
            Page::Bytes => self.request().map(|sent| vec![request::bytes(&sent.body.read())]),
            Page::Changes => request::changes(self),
            Page::Reply => Ok(self.replies()),
            Page::Diff => Ok(self.diffs()),
            Page::Context => Ok(measures::context(self)),
            Page::Time => Ok(measures::time(self)),
        };
        self.shown(blocks)
    }

    /// Its request as an export has it: whole if it is the first, and else what is new in it.
    pub fn request_for_export(
        self,
        sent: anyhow::Result<Request>,
        earlier: Option<Request>,
    ) -> Vec<Block> {
        self.shown(sent.map(|sent| match earlier {
            Some(earlier) => request::changes_in_brief(&earlier, &sent),
            None => request::readable(&sent.body.read()),
        }))
    }

    fn shown(self, blocks: anyhow::Result<Vec<Block>>) -> Vec<Block> {
        let blocks = blocks.unwrap_or_else(|error| {
            vec![Block::text("Not known", error.to_string()).in_mood(Mood::Trouble)]
        });
        self.recording.masked(blocks)
    }

    /// The start of [`Page::Context`], which does not repeat what other steps show.
    pub fn window(self) -> Vec<Block> {
        Vec::from_iter(self.sent().map(|sent| measures::window(self, sent.fill)))
    }

    fn replies(self) -> Vec<Block> {
        let mut blocks = Vec::new();
        for stamped in self.events() {
            match &stamped.event {
                Event::Retry { cause, reply, .. } => blocks.push(
                    Block::text("An attempt that failed", format!("{cause}\n{}", reply.as_sent()))
                        .in_mood(Mood::Trouble),
                ),
                Event::Reply(reply) => blocks.extend(as_it_came(reply)),
                _ => {}
            }
        }
        blocks
    }

    fn diffs(self) -> Vec<Block> {
        let blocks = Vec::from_iter(
            self.story().into_iter().filter(|block| matches!(block.body, Body::Code("diff", _))),
        );
        if blocks.is_empty() {
            vec![Block::text("No diff", "This step proposed and changed no file.")]
        } else {
            blocks
        }
    }
}

fn as_it_came(reply: &Reply) -> Vec<Block> {
    let mut blocks = Vec::new();
    blocks.extend(
        (!reply.thinking.is_empty())
            .then(|| Block::text("Thinking", &reply.thinking).in_mood(Mood::Thought)),
    );
    blocks.extend((!reply.text.is_empty()).then(|| Block::text("Text", &reply.text)));
    blocks.extend(reply.calls.iter().map(|call| {
        Block::new(
            format!("Call {}, id {}", call.name, call.id),
            Body::Code("json", call.arguments.clone()),
        )
        .in_mood(Mood::Action)
    }));
    blocks.extend((!reply.opaque.is_null()).then(|| {
        Block::new(
            "What the provider wants back",
            Body::Code("json", format!("{:#}", reply.opaque)),
        )
    }));
    blocks.push(Block::text("Finish", format!("{:?}", reply.finish).to_lowercase()));
    blocks
}
