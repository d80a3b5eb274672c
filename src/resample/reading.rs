//! What a sample would do, and how it is shown.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::bus::{Action, Group, Reply, Token, Trial, Variant};
use crate::conversation::Conversation;
use crate::locale::t;
use crate::model_session::ModelSession;
use crate::page::{Block, BlockKind, Body, UNSURE};
use crate::plain;
use crate::protocol::Intent;

/// How many of the least sure tokens are listed with their alternatives.
const MOST_DOUBTS: usize = 12;

pub struct Reading {
    /// The tools and their targets, such as `edit_file user.py`.
    pub action: String,
    /// All the arguments, or the words of an answer.
    text: String,
    thought: String,
}

impl Reading {
    pub fn of(reply: &Reply, model: &ModelSession, conversation: &Conversation) -> Self {
        let parsed = model.reply_reader().parse(reply, conversation);
        let remote = conversation.model.as_ref().map_or(&[][..], |model| &model.mcp_tools);
        let of_action =
            |action: Action| (action.headline().trim_end().to_owned(), action.arguments());
        let (actions, texts): (Vec<_>, Vec<_>) = (parsed.intents.into_iter())
            .map(|intent| match intent {
                Intent::Call(id, call) => of_action(call.action(id)),
                Intent::Answer(text) => (t!("page-subject-answer"), text),
                Intent::Write(path, _) => (format!("write_file {path}"), String::new()),
                // No server is running that could say what its tool takes.
                Intent::Fault(_, Some(call)) if remote.contains(&call.name) => {
                    let args = serde_json::from_str(&call.arguments).unwrap_or_default();
                    of_action(Action { id: call.id, tool: call.name, args })
                }
                Intent::Fault(text, _) => (t!("page-subject-unusable"), text),
                Intent::Choice(label) => {
                    (format!("{} {label}", t!("page-subject-choice")), String::new())
                }
                Intent::Discard(defect) => {
                    (t!("sample-discarded", defect = defect.describe()), reply.text.clone())
                }
            })
            .unzip();
        let thoughts = [reply.thinking.trim(), &parsed.thought, &parsed.remark];
        Self {
            action: plain::one_line(&actions.iter().unique().join(" + "), 300),
            text: texts.join("\n"),
            thought: thoughts.iter().filter(|text| !text.is_empty()).join("\n"),
        }
    }

    /// Counts `reply`, which it is the reading of, in its group of `trial`.
    pub fn join(self, reply: Reply, trial: &mut Trial, recorded: Option<&Self>) {
        let recorded = recorded.filter(|recorded| recorded.action == self.action);
        let place =
            trial.groups.iter().position(|group| group.action == self.action).unwrap_or_else(
                || {
                    trial.groups.push(Group {
                        action: self.action.clone(),
                        count: 0,
                        is_recorded: recorded.is_some(),
                        variants: Vec::new(),
                    });
                    trial.groups.len() - 1
                },
            );
        let group = &mut trial.groups[place];
        group.count += 1;
        match group.variants.iter_mut().find(|variant| variant.text == self.text) {
            Some(variant) => variant.count += 1,
            None => {
                let is_recorded = recorded.is_some_and(|recorded| recorded.text == self.text);
                group.variants.push(Variant {
                    count: 1,
                    is_recorded,
                    blocks: self.blocks(&reply.tokens),
                    text: self.text,
                    reply,
                })
            }
        }
        group.variants.sort_by_key(|variant| Reverse(variant.count));
        trial.groups.sort_by_key(|group| Reverse(group.count));
    }

    fn blocks(&self, tokens: &[Token]) -> Vec<Block> {
        let thought = Block::text(t!("story-thought"), &self.thought).with_kind(BlockKind::Thought);
        let mut blocks = Vec::from_iter(Some(thought).filter(Block::has_body));
        blocks.push(Block::text(&self.action, self.text.trim_end()).with_kind(BlockKind::Action));
        if tokens.is_empty() {
            return blocks;
        }
        let runs = tokens.iter().map(|token| (token.text.clone(), token.probability));
        blocks.push(Block::new(t!("sample-tokens"), Body::shaded(runs)));
        let unsure = tokens.iter().enumerate().filter(|(_, token)| token.probability < UNSURE);
        let least = unsure.k_smallest_by(MOST_DOUBTS, |(_, one), (_, other)| {
            one.probability.total_cmp(&other.probability)
        });
        let odds = |text: &str, probability: f32| format!("{text:?} {:.0}%", 100.0 * probability);
        let doubts = Vec::from_iter(least.sorted_by_key(|(place, _)| *place).map(|(_, token)| {
            let others = token
                .alternatives
                .iter()
                .map(|(text, probability)| odds(text, *probability))
                .join(", ");
            (odds(&token.text, token.probability), others)
        }));
        blocks.extend(
            (!doubts.is_empty()).then(|| Block::new(t!("sample-doubts"), Body::Facts(doubts))),
        );
        blocks
    }
}
