//! What a request is made of, and what each part has cost over the session.

use std::cmp::Reverse;

use itertools::{Itertools, chain};
use serde::Serialize;

use super::Item;
use crate::locale::t;
use crate::page::{Bar, Block, Body};
use crate::plain;

#[derive(Debug, Default, Serialize)]
pub struct Profile {
    /// The step whose request it is of. With none, it is of the next request.
    pub step: Option<u32>,
    pub window: Option<u32>,
    /// Whether the server has counted the whole. The parts are always estimates.
    pub is_counted: bool,
    pub shares: Vec<Share>,
    pub cache_breaks: Vec<CacheBreak>,
}

/// One part of the requests.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Share {
    /// What it is, if it can be left out.
    pub item: Option<Item>,
    pub label: String,
    /// Its tokens in this request, which are none if it has gone.
    pub tokens: u32,
    /// Its tokens in all requests so far, and how many have had it.
    pub summed: u64,
    pub requests: u32,
    /// Its part of what their prompts have cost.
    pub dollars: Option<f64>,
    /// The step in which the file that it shows was seen to have changed.
    pub stale_since: Option<u32>,
    /// Whether the model had the same text already.
    pub is_repeated: bool,
    pub is_pinned: bool,
    pub is_dropped: bool,
    /// The start of its text.
    #[serde(skip)]
    pub excerpt: String,
}

/// A request that did not start as the one before it.
#[derive(Debug, Serialize)]
pub struct CacheBreak {
    pub step: u32,
    pub cause: String,
    /// The tokens that the server says it has not taken from its cache.
    pub uncached: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Size,
    /// By the tokens in all requests.
    Cost,
}

impl Share {
    /// Its name on the command line and its label.
    pub fn title(&self) -> String {
        match &self.item {
            Some(item @ (Item::Result { .. } | Item::Attachments { .. })) => {
                format!("{item} {}", self.label)
            }
            _ => self.label.clone(),
        }
    }

    /// What is special about it, in a word or two each.
    pub fn marks(&self) -> String {
        let repeated = self.is_repeated.then(|| t!("profile-repeated"));
        let stale = self.stale_since.map(|step| t!("profile-stale", step));
        let pinned = self.is_pinned.then(|| t!("profile-pinned"));
        chain!(repeated, stale, pinned, self.is_dropped.then(|| t!("profile-dropped"))).join(", ")
    }

    pub fn is_wasted(&self) -> bool {
        self.is_repeated || self.stale_since.is_some()
    }

    pub fn measure(&self, order: Order) -> u64 {
        if order == Order::Size { self.tokens.into() } else { self.summed }
    }
}

impl Profile {
    pub fn total(&self, order: Order) -> u64 {
        self.shares.iter().map(|share| share.measure(order)).sum()
    }

    /// The shares that count in this `order`, the largest first.
    pub fn ranked(&self, order: Order) -> Vec<&Share> {
        let counting =
            self.shares.iter().filter(|share| share.measure(order) > 0 || share.is_pinned);
        counting.sorted_by_key(|share| Reverse(share.measure(order))).collect()
    }

    pub fn heading(&self, order: Order) -> String {
        let tokens = self.total(order);
        let size = self.window.map_or(String::new(), |window| t!("profile-of-window", window));
        match (order, self.step) {
            (Order::Size, Some(step)) if self.is_counted => {
                t!("profile-counted", step, tokens, size)
            }
            (Order::Size, Some(step)) => t!("profile-estimated", step, tokens, size),
            (Order::Size, None) => t!("profile-next", tokens, size),
            (Order::Cost, _) => {
                let dollars = self
                    .shares
                    .iter()
                    .filter_map(|share| share.dollars)
                    .reduce(|one, other| one + other);
                t!("profile-summed", tokens)
                    + &dollars.map_or(String::new(), |it| format!(", {}", plain::dollars(it)))
            }
        }
    }

    /// The `most` largest shares in each order, and the breaks of the cache.
    pub fn blocks(&self, most: usize) -> Vec<Block> {
        let chart = |order| {
            let (ranked, total) = (self.ranked(order), self.total(order).max(1) as f64);
            let bar = |label: &str, tokens: u64, shade, note: &str| Bar {
                label: plain::one_line(label, 44),
                parts: vec![(shade, tokens as f64 / total)],
                note: format!("{tokens:7} {:3.0}%  {note}", 100.0 * tokens as f64 / total)
                    .trim_end()
                    .into(),
                is_current: false,
            };
            let (listed, rest) = ranked.split_at(ranked.len().min(most));
            let bars = listed.iter().map(|share| {
                let dollars = share.dollars.filter(|_| order == Order::Cost).map(plain::dollars);
                let note = chain(dollars, [share.marks()]).join("  ");
                bar(
                    &share.title(),
                    share.measure(order),
                    if share.is_wasted() { 2 } else { 0 },
                    &note,
                )
            });
            let others = rest.iter().map(|share| share.measure(order)).sum();
            let others = (!rest.is_empty())
                .then(|| bar(&t!("profile-others", count = rest.len()), others, 3, ""));
            Block::new(self.heading(order), Body::Bars(bars.chain(others).collect()))
        };
        vec![chart(Order::Size), chart(Order::Cost), self.breaks(most)]
    }

    /// Lists the latest breaks of the cache, up to `most`.
    pub fn breaks(&self, most: usize) -> Block {
        let count = self.cache_breaks.len();
        let row = |CacheBreak { step, cause, uncached }: &CacheBreak| {
            let cost = uncached.map(|tokens| t!("profile-read-again", tokens));
            (t!("page-step", step = *step), chain([cause.clone()], cost).join("; "))
        };
        match count {
            0 => Block::text(t!("profile-breaks", count), t!("profile-no-breaks")),
            _ => Block::new(
                t!("profile-breaks", count),
                Body::Facts(
                    self.cache_breaks[count.saturating_sub(most)..].iter().map(row).collect(),
                ),
            ),
        }
    }
}
