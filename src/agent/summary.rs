//! Has the model write notes in place of its old steps. The steps stay until it has.

use super::context::reserve;
use super::conversation::{Entry, MASK, Step};
use super::counter::Counter;
use super::retry::{Patience, Wait};
use super::{Abort, Agent, parse};
use crate::bus::{Delta, Event, Finish, Reply, Usage};
use crate::model::{Message, ModelError, Remedy, Request, StreamChunk};
use crate::plain;

const INSTRUCTIONS: &str = include_str!("../../assets/prompts/summary.md");
const NO_NOTES: &str =
    "(No notes could be written. This is the bare record, and parts are missing.)";
/// A reply that came and was of no use is asked for again this often: each may take minutes.
const UNUSABLE_RETRIES: u32 = 2;
/// The record is halved this often for a server that finds it too long.
const HALVINGS: u32 = 3;

/// Why a summary is wanted, which says what happens if there is none.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// The user has asked for it.
    Asked,
    /// The next request fits without it.
    Useful,
    /// The next request does not.
    Required,
}

enum Failure {
    Request(ModelError),
    /// What is wrong with a reply that came to its end.
    Unusable(&'static str),
}

impl Failure {
    fn cause(&self) -> String {
        match self {
            Self::Request(error) => error.cause.clone(),
            Self::Unusable(flaw) => (*flaw).into(),
        }
    }
}

impl Agent {
    /// Replaces the steps up to `through`.
    pub(super) async fn summarise(
        &mut self,
        through: u32,
        window: u32,
        need: Need,
    ) -> Result<(), Abort> {
        let conversation = self.journal.conversation();
        let whole: String =
            conversation.entries[..conversation.extent(through)].iter().map(lines_of).collect();
        let most = (window / 10).min(2000);
        let (notes, usage) = self.ask_for_notes(&whole, window).await?;
        let failure = match notes {
            Ok(notes) => {
                let text = ends_of(&notes, most, &self.counter);
                return self.journal.record(Event::Summarised { through, text, usage });
            }
            Err(failure) => failure,
        };
        self.journal.record(Event::SummaryFailed { cause: failure.cause(), usage })?;
        match (need, failure) {
            (Need::Useful, _) => Ok(()),
            (Need::Asked, _) => Err(Abort::Failed(
                "Nothing was summarised, and the conversation is as it was. Try again later."
                    .into(),
            )),
            // The next request would fail too, so the steps would be given up for nothing.
            (Need::Required, Failure::Request(error)) if error.is_outage => Err(error.into()),
            (Need::Required, _) => {
                self.journal.record(Event::Warning {
                    text: format!(
                        "The steps up to {through} no longer fit, so the model gets a shortened record of them in place of a summary. Tell it again what it must not forget."
                    ),
                })?;
                let text = format!("{NO_NOTES}\n{}", ends_of(&whole, most, &self.counter));
                self.journal.record(Event::Summarised { through, text, usage: Usage::default() })
            }
        }
    }

    /// Asks until there are notes on `record`, or nothing more can be done. The usage is the last try's.
    async fn ask_for_notes(
        &mut self,
        record: &str,
        window: u32,
    ) -> Result<(Result<String, Failure>, Usage), Abort> {
        let (mut patience, mut unusable, mut halvings) = (Patience::default(), 0, 0);
        loop {
            let shown = ends_of(record, (window / 2) >> halvings, &self.counter);
            let request = Request {
                system: INSTRUCTIONS.into(),
                messages: vec![Message::User(shown)],
                window: Some(window),
                // A model that thinks needs room for that too.
                max_output: Some(reserve(window)),
                ..Request::default()
            };
            self.journal.show(Delta::Summarising);
            let (mut reply, mut ignore) = (Reply::default(), |_: StreamChunk| None);
            let body = self.journal.request(&self.client.body(&request), None)?;
            let stream = self.client.stream(&request, body, &mut reply, &mut ignore);
            let outcome = self.inbox.unless_cancelled(stream).await?;
            let failure = match outcome.map_err(Failure::Request).and_then(|()| notes_in(&reply)) {
                Ok(notes) => return Ok((Ok(notes), reply.usage)),
                Err(failure) => failure,
            };
            let remedy = match &failure {
                Failure::Request(error) => error.remedy,
                Failure::Unusable(_) if unusable == UNUSABLE_RETRIES => Remedy::None,
                Failure::Unusable(_) => {
                    unusable += 1;
                    Remedy::Retry(None)
                }
            };
            let wait = match remedy {
                Remedy::Shrink(_) if halvings < HALVINGS => {
                    halvings += 1;
                    Some(Wait::AT_ONCE)
                }
                _ => patience.after(remedy, &self.settings),
            };
            let Some(wait) = wait else {
                return Ok((Err(failure), reply.usage));
            };
            self.sit_out(wait, remedy, failure.cause(), reply).await?;
        }
    }
}

fn notes_in(reply: &Reply) -> Result<String, Failure> {
    let notes = parse::parse(&reply.text, false).said;
    Err(Failure::Unusable(match reply.finish {
        Finish::Complete if !notes.is_empty() => return Ok(notes),
        Finish::Complete => "The model wrote no notes",
        Finish::Filtered => "The provider's content filter ended the notes",
        Finish::Length | Finish::Cancelled | Finish::Broken => "The notes were cut off",
    }))
}

/// `text` in about `tokens`, without its middle if need be.
fn ends_of(text: &str, tokens: u32, counter: &Counter) -> String {
    let share = f64::from(tokens) / f64::from(counter.text(text).max(1));
    if share >= 1.0 {
        return text.into();
    }
    let bytes = (text.len() as f64 * share) as usize;
    let (head, tail) =
        (text.floor_char_boundary(bytes / 3), text.ceil_char_boundary(text.len() - bytes * 2 / 3));
    format!("{}\n[…]\n{}", &text[..head], &text[tail..])
}

/// An entry as the writer of the notes gets it.
fn lines_of(entry: &Entry) -> String {
    let said = |text: &String| format!("User: {}\n", plain::clip(text, 1000));
    match entry {
        Entry::Prompt(prompt) => prompt.notices.iter().chain([&prompt.text]).map(said).collect(),
        Entry::Summary(text) => format!("Earlier notes: {text}\n"),
        Entry::Step(step) => {
            record(step, 200) + &step.messages.iter().map(said).collect::<String>()
        }
    }
}

/// A step as plain lines, each part cut to `bytes`.
pub fn record(step: &Step, bytes: usize) -> String {
    let mut lines = Vec::from_iter(
        [&step.said]
            .into_iter()
            .chain(&step.told)
            .map(|text| plain::clip(text, bytes).into_owned()),
    );
    for exchange in &step.exchanges {
        let (arguments, result) =
            (plain::clip(&exchange.call.arguments, bytes), plain::clip(&exchange.result, bytes));
        lines.push(format!(
            "{} {arguments} gave: {}",
            exchange.call.name,
            result.split(MASK).next().unwrap_or("")
        ));
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n") + "\n"
}
