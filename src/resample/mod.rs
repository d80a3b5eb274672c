//! What-if: sends a past step's request again, whole or without some of its items, and groups the
//! replies by what they would do. Nothing runs, and the session stays as it is.

mod chance;
mod reading;
mod request;

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use crate::bus::{
    Event, Item, Order, ProgressHandle, ProtocolChoice, Resampled, Sampling, Trial, Usage,
};
use crate::config::{Endpoint, Settings};
use crate::conversation::Conversation;
use crate::locale::t;
use crate::model::Backend;
use crate::model::sampling::{SAMPLING_TEMPERATURE, is_greedy};
use crate::model_session::{ModelSession, Resend};
use crate::plain;
use crate::profile::profile;
use crate::trace::StepRecord;
use crate::workspace::Workspace;
use reading::Reading;

/// How many items are left out in turn, and the least share of the request that one of them has.
const MOST_RANKED: usize = 8;
const LEAST_PERCENT: u64 = 2;
/// The tokens that a reply is taken to have, if the recorded one has no count.
const USUAL_REPLY: u32 = 300;

/// One request that is to be sampled.
struct Planned {
    trial: Trial,
    conversation: Conversation,
    resend: Resend,
    tokens: u32,
}

pub struct Sampler<'a> {
    step: StepRecord<'a>,
    model: ModelSession,
    is_same_model: bool,
    samples: u32,
    planned: Vec<Planned>,
    /// What the step did in the session, if it had a reply.
    recorded: Option<Reading>,
    max_cost: Option<f64>,
}

/// The model to ask. It is never at a server that the user has not configured.
pub fn endpoint_for(
    step: StepRecord,
    named: Option<&str>,
    settings: &Settings,
) -> Result<Option<Endpoint>> {
    let is_configured =
        |provider: &String| settings.endpoint.iter().any(|it| it.provider.to_string() == *provider);
    let own = step.step().model.as_ref().filter(|model| is_configured(&model.provider));
    match named.or(own.map(|model| &*model.name)) {
        Some(name) if settings.endpoint.iter().all(|it| it.model != name) => {
            settings.endpoint_of(name).map(Some)
        }
        _ => Ok(settings.endpoint.clone()),
    }
}

/// Whether the replies to `step` can only be read beside the files as they were then.
pub fn needs_files(step: StepRecord) -> bool {
    let protocol =
        step.step().model.as_ref().and_then(|model| ProtocolChoice::named(&model.protocol));
    protocol != Some(ProtocolChoice::Native)
        || step.events().any(|line| matches!(line.event, Event::Focused(_)))
}

impl<'a> Sampler<'a> {
    /// Draws up the requests, and asks the server only what its model can do.
    pub async fn new(
        step: StepRecord<'a>,
        sampling: &Sampling,
        backend: Box<dyn Backend>,
        mut settings: Settings,
        files: Arc<Workspace>,
    ) -> Result<Self> {
        let logged = request::Logged::of(step)?;
        let (identity, max_cost) = (backend.identity(), settings.max_cost);
        let same = step
            .step()
            .model
            .as_ref()
            .filter(|it| (&it.provider, &it.name) == (&identity.provider, &identity.model));
        if let Some(model) = same {
            settings.protocol = ProtocolChoice::named(&model.protocol).unwrap_or_default();
            settings.think = model.think.unwrap_or(settings.think);
            settings.context = model.window;
        }
        let mut model = ModelSession::new(backend, settings, files);
        model.probe().await;

        let profile = profile(step.trace, Some(step));
        let total = profile.total(Order::Size);
        let present = Vec::from_iter(
            profile.ranked(Order::Size).into_iter().filter(|it| it.tokens > 0 && !it.is_dropped),
        );
        let share_of = |item: &Item| {
            let share = present.iter().find(|share| share.item.as_ref() == Some(item));
            share.with_context(|| {
                t!("sample-no-such-item", item = item.to_string(), step = step.number())
            })
        };
        let large = present.iter().filter(|share| {
            sampling.ranks && u64::from(share.tokens) * 100 >= total * LEAST_PERCENT
        });
        let large = large
            .filter_map(|share| share.item.clone())
            .filter(|item| !sampling.without.contains(item));
        let others = large.take(MOST_RANKED).map(|item| [&sampling.without[..], &[item]].concat());
        let mut planned = Vec::new();
        for without in [sampling.without.clone()].into_iter().chain(others) {
            let shares: Vec<_> = without.iter().map(share_of).try_collect()?;
            let label = match shares.iter().map(|share| share.title()).join(", ") {
                none if none.is_empty() => t!("sample-whole"),
                _ if let Some(last) =
                    shares.last().filter(|_| !planned.is_empty() && shares.len() > 1) =>
                {
                    t!("sample-also-without", items = last.title())
                }
                items => t!("sample-without", items),
            };
            let saved: u64 = shares.iter().map(|share| u64::from(share.tokens)).sum();
            // Requests that are compared are all made in the same way.
            let is_exact = same.is_some() && without.is_empty() && !sampling.ranks;
            let (conversation, resend) = logged.without(&without, &model, is_exact);
            let trial = Trial { without, label, ..Trial::default() };
            planned.push(Planned {
                trial,
                conversation,
                resend,
                tokens: total.saturating_sub(saved) as u32,
            });
        }
        ensure!(
            !sampling.ranks || planned.len() > 1,
            t!("sample-nothing-to-rank", step = step.number())
        );
        let reply = step.events().find_map(|line| {
            if let Event::Reply(reply) = &line.event { Some(reply) } else { None }
        });
        let recorded = reply
            .filter(|reply| !reply.is_blank())
            .map(|reply| Reading::of(reply, &model, &logged.conversation));
        let samples = sampling.samples.clamp(1, Sampling::MOST_SAMPLES);
        Ok(Self {
            step,
            model,
            is_same_model: same.is_some(),
            samples,
            planned,
            recorded,
            max_cost,
        })
    }

    fn requests(&self) -> u64 {
        self.planned.len() as u64 * u64::from(self.samples)
    }

    fn name(&self) -> String {
        self.model.backend().identity().model
    }

    /// Says what will be sent, and what that may cost. It fails if that is more than the user allows.
    pub fn estimate(&self) -> Result<Vec<String>> {
        let output =
            Some(self.step.step().usage().output).filter(|it| *it > 0).unwrap_or(USUAL_REPLY);
        let usages =
            self.planned.iter().map(|it| Usage { input: it.tokens, output, ..Usage::default() });
        let usages = Vec::from_iter(
            usages.flat_map(|usage| std::iter::repeat_n(usage, self.samples as usize)),
        );
        let (tokens, dollars) = self.cost_of(&usages);
        let (step, count, model) = (self.step.number(), self.requests(), self.name());
        let mut lines =
            vec![t!("sample-estimate", step, count, model, tokens), self.price_note(dollars)];
        match (self.max_cost, dollars) {
            (Some(limit), Some(dollars)) if dollars > limit => bail!(t!(
                "sample-over-limit",
                dollars = plain::dollars(dollars),
                limit = plain::dollars(limit)
            )),
            (Some(_), None) if !self.model.is_self_hosted() => {
                bail!(t!("stopped-without-price", model = self.name()))
            }
            _ => {}
        }
        let mut planned = self.planned.iter();
        if let Some(first) = planned.next().filter(|first| first.resend.logged.is_none()) {
            lines.push(t!("sample-rebuilt", what = &first.trial.label));
        }
        lines.extend(planned.map(|it| format!("  {}", it.trial.label)));
        if self
            .planned
            .iter()
            .take(1)
            .any(|it| self.model.body_of(&it.resend).is_ok_and(|body| is_greedy(&body)))
        {
            lines.push(t!("sample-greedy", temperature = SAMPLING_TEMPERATURE.to_string()));
        }
        Ok(lines)
    }

    fn cost_of(&self, usages: &[Usage]) -> (u64, Option<f64>) {
        let dollars = usages.iter().filter_map(|usage| usage.cost_at(self.model.price()));
        (
            usages.iter().map(|usage| u64::from(usage.total())).sum(),
            dollars.reduce(|one, other| one + other),
        )
    }

    fn price_note(&self, dollars: Option<f64>) -> String {
        match dollars {
            Some(dollars) => t!("sample-price", dollars = plain::dollars(dollars)),
            None if self.model.is_self_hosted() => t!("sample-free"),
            None => t!("sample-no-price"),
        }
    }

    /// Takes the samples. What has come is kept if the user stops it, or if a later request fails.
    pub async fn run(mut self, progress: &ProgressHandle) -> Result<Resampled> {
        let (mut usages, mut stop, total) = (Vec::new(), None, self.requests());
        let (mut planned, mut trials) = (std::mem::take(&mut self.planned), Vec::new());
        for Planned { trial, conversation, resend, .. } in &mut planned {
            for number in 1..=self.samples {
                let done = usages.len() as u64;
                progress.set(&t!("sample-running", number = done + 1, total), done, total);
                let spent = self
                    .cost_of(&usages)
                    .1
                    .zip(self.max_cost)
                    .filter(|(spent, limit)| spent >= limit);
                stop = stop.or(spent.map(|(spent, limit)| {
                    t!(
                        "stopped-at-cost-limit",
                        spent = plain::dollars(spent),
                        limit = plain::dollars(limit)
                    )
                }));
                if stop.is_some() {
                    break;
                }
                let sampling = self.model.sample(resend, conversation, number);
                match progress.cancelled.run_until_cancelled(sampling).await.transpose()? {
                    None => stop = Some(t!("sample-stopped")),
                    Some(Err(error)) => stop = Some(error.to_string()),
                    Some(Ok(mut reply)) => {
                        usages.push(std::mem::take(&mut reply.usage));
                        // Signatures hold only for the model and the very request that they came from.
                        if !self.is_same_model || resend.logged.is_none() {
                            reply.opaque.take();
                        }
                        Reading::of(&reply, &self.model, conversation).join(
                            reply,
                            trial,
                            self.recorded.as_ref(),
                        );
                    }
                }
            }
            trials.extend((trial.samples() > 0).then(|| std::mem::take(trial)));
        }
        self.model.backend().shut_down().await;
        ensure!(!trials.is_empty(), stop.unwrap_or_default());
        chance::rank(&mut trials);
        for variant in trials
            .iter_mut()
            .flat_map(|trial| &mut trial.groups)
            .flat_map(|group| &mut group.variants)
        {
            variant.blocks = self.step.trace.masked(std::mem::take(&mut variant.blocks));
        }
        let (tokens, dollars) = self.cost_of(&usages);
        let spent = t!("sample-spent", count = usages.len(), tokens)
            + &dollars.map_or(String::new(), |it| format!(", {}", plain::dollars(it)));
        Ok(Resampled {
            step: self.step.number(),
            model: self.name(),
            recorded: self.recorded.map(|reading| reading.action).unwrap_or_default(),
            trials,
            is_complete: stop.is_none(),
            notes: [spent].into_iter().chain(stop).collect(),
        })
    }
}
