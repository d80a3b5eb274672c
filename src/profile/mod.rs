//! The context profiler. It follows a session's conversation from request to request, and shares the
//! tokens of each out among its parts.

mod cache;
mod parts;
mod waste;

use std::collections::HashMap;

use crate::bus::{Event, Profile, Sent, Share, Usage};
use crate::conversation::Conversation;
use crate::model_session::TokenCounter;
use crate::plain;
use crate::timeline::Step;
use crate::trace::{StepRecord, Trace};
use cache::Breaks;
use parts::Part;
use waste::Reads;

const EXCERPT_BYTES: usize = 2000;

/// A share, with what is needed to go on measuring it.
#[derive(Default)]
struct Account {
    share: Share,
    /// The length of its text when that was last guessed at, and the guess.
    guessed: Option<(usize, f64)>,
    summed: f64,
}

#[derive(Default)]
struct Profiler {
    conversation: Conversation,
    accounts: Vec<Account>,
    places: HashMap<Part, usize>,
    /// The accounts that the latest request has, each with its tokens there.
    present: Vec<(usize, f64)>,
    /// In the latest request with the whole conversation: the tokens to one of the guess, and those of the fixed parts.
    scale: Option<(f64, [f64; 3])>,
}

/// Profiles the request of `step`, or else the next one.
pub fn profile(trace: &Trace, step: Option<StepRecord>) -> Profile {
    let end = step.map(|step| step.step().sent.unwrap_or(step.step().request) + 1);
    let requests = trace.steps().filter_map(|step| Some((step.step().sent?, step.step())));
    let requests: HashMap<usize, &Step> = requests.collect();
    let (mut profiler, mut reads, mut breaks) =
        (Profiler::default(), Reads::default(), Breaks::default());
    for (index, line) in trace.events.iter().take(end.unwrap_or(usize::MAX)).enumerate() {
        if let (Event::Sent(sent), Some(step)) = (&line.event, requests.get(&index)) {
            profiler.count(sent, step);
            breaks.request(step, line.at, profiler.conversation.focus().is_some());
        }
        reads.apply(&line.event, &profiler.conversation);
        breaks.apply(&line.event, &profiler.conversation);
        profiler.conversation.apply(&line.event);
    }
    if step.is_none() {
        profiler.weigh(None);
    }
    let window = profiler.conversation.model.as_ref().and_then(|model| model.window);
    let is_counted = step.and_then(|step| step.step().context).is_some_and(|it| it.is_counted);
    let mut shares = profiler.into_shares();
    for share in &mut shares {
        reads.mark(share);
        for text in [&mut share.label, &mut share.excerpt] {
            *text = trace.secrets.masked(text).into_owned();
        }
    }
    Profile {
        step: step.map(StepRecord::number),
        window,
        is_counted,
        shares,
        cache_breaks: breaks.found,
    }
}

impl Profiler {
    /// Adds the request `sent` to the accounts of its parts.
    fn count(&mut self, sent: &Sent, step: &Step) {
        let tokens = f64::from(step.context.map_or(sent.fill.total(), |context| context.tokens));
        let scaled = |part: u32| f64::from(part) * tokens / f64::from(sent.fill.total().max(1));
        self.weigh(Some((
            tokens,
            [sent.fill.instructions, sent.fill.tools, sent.fill.pictures].map(scaled),
        )));
        let prompt = Usage { output: 0, cost: None, ..step.usage() };
        let dollars = prompt.cost_at(step.model.as_ref().and_then(|model| model.price));
        for &(place, own) in &self.present {
            let Account { share, summed, .. } = &mut self.accounts[place];
            *summed += own;
            share.requests += 1;
            if let Some(dollars) = dollars {
                *share.dollars.get_or_insert(0.0) += dollars * own / tokens.max(1.0);
            }
        }
    }

    /// Finds the tokens of each part of the next request. It may be `known` how many the whole has, and the fixed parts.
    fn weigh(&mut self, known: Option<(f64, [f64; 3])>) {
        let Self { conversation, accounts, places, present, scale } = self;
        present.clear();
        let mut open = |part: Part, label: parts::Label| {
            let item = part.item();
            *places.entry(part).or_insert_with(|| {
                let share =
                    Share { item, label: plain::one_line(&label(), 200), ..Share::default() };
                accounts.push(Account { share, ..Account::default() });
                accounts.len() - 1
            })
        };
        if let (Some(_), Some((tokens, _))) = (conversation.focus(), known) {
            return present.push((open(Part::Question, &|| Part::Question.label()), tokens));
        }
        let fixed = Part::FIXED.map(|part| open(part.clone(), &|| part.label()));
        let mut texts = Vec::new();
        parts::visit(conversation, |part, label, text| texts.push((open(part, label), text)));
        for (place, text) in texts {
            let Account { share, guessed, .. } = &mut accounts[place];
            let length = text.len();
            if guessed.is_none_or(|(earlier, _)| earlier != length) {
                let (text, reasoning) = text.joined();
                *guessed = Some((
                    length,
                    f64::from(TokenCounter::default().text(&text).saturating_add(reasoning)),
                ));
                share.excerpt = plain::clip(&text, EXCERPT_BYTES).into();
            }
            present.push((place, guessed.map_or(0.0, |(_, tokens)| tokens)));
        }
        if let Some((tokens, fixed)) = known {
            let guess: f64 = present.iter().map(|(_, tokens)| tokens).sum();
            *scale = Some(((tokens - fixed.iter().sum::<f64>()).max(0.0) / guess.max(1.0), fixed));
        }
        let (factor, sizes) = scale.unwrap_or((1.0, [0.0; 3]));
        // In a short request the framing outweighs the text, and that says nothing of text which is added later.
        let factor = if known.is_some() { factor } else { factor.min(1.5) };
        present.iter_mut().for_each(|(_, tokens)| *tokens *= factor);
        present.extend(fixed.into_iter().zip(sizes).filter(|(_, tokens)| *tokens > 0.0));
    }

    fn into_shares(mut self) -> Vec<Share> {
        for (place, tokens) in self.present {
            self.accounts[place].share.tokens = tokens.round() as u32;
        }
        let curation = &self.conversation.curation;
        let share = |Account { share, summed, .. }| {
            let is_pinned =
                share.item.as_ref().is_some_and(|item| curation.pinned.contains_key(item));
            let is_dropped =
                share.item.as_ref().is_some_and(|item| curation.dropped.contains(item));
            Share { summed: summed.round() as u64, is_pinned, is_dropped, ..share }
        };
        self.accounts.into_iter().map(share).filter(|it| it.summed > 0 || it.tokens > 0).collect()
    }
}
