//! Reads a finished reply in the light of its conversation.

use std::sync::Arc;

use super::reading::{self, Objection, ParsedReply};
use super::rewrite::Rewriter;
use super::{Protocol, parse};
use crate::bus::{Event, Reply};
use crate::conversation::Conversation;
use crate::tools::ToolSet;
use crate::workspace::Workspace;

pub struct ReplyReader {
    protocol: Protocol,
    workspace: Arc<Workspace>,
    tools: ToolSet,
    /// How many bytes of a file the model may be shown at once.
    budget: usize,
}

impl ReplyReader {
    pub fn new(
        protocol: Protocol,
        workspace: Arc<Workspace>,
        tools: ToolSet,
        budget: usize,
    ) -> Self {
        Self { protocol, workspace, tools, budget }
    }

    /// What `reply` says and asks for. It answers the latest request of `conversation`.
    pub fn parse(&self, reply: &Reply, conversation: &Conversation) -> ParsedReply {
        let mut parsed = reading::read(
            reply,
            self.protocol,
            &self.tools,
            conversation.latest.step,
            conversation.awaited(),
        );
        self.rewriter(conversation).validate(&mut parsed);
        self.rewriter(conversation).place_edit(&mut parsed);
        parsed
    }

    /// What `reply` asks for, where it is the latest in `conversation` already.
    pub fn parse_again(&self, reply: &Reply, conversation: &Conversation) -> ParsedReply {
        let awaited = conversation.turn().nth(1).and_then(|step| step.awaits.as_deref());
        reading::read(reply, self.protocol, &self.tools, conversation.latest.step, awaited)
    }

    /// The events that ask the model for the content of `path`, or tell it why it cannot write that.
    pub fn content_request(
        &self,
        conversation: &Conversation,
        path: String,
        objection: Option<Objection>,
    ) -> Vec<Event> {
        self.rewriter(conversation).content_request(path, objection)
    }

    fn rewriter<'a>(&'a self, conversation: &'a Conversation) -> Rewriter<'a> {
        Rewriter { conversation, workspace: &self.workspace, budget: self.budget }
    }
}

/// The text of a reply, without the thinking that it may begin with.
pub fn words_of(text: &str) -> String {
    parse::parse(text, false, ToolSet::built_in()).said
}
