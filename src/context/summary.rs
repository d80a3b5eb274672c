//! Has the model write notes in place of its old steps. The steps stay until it has.

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Delta, Event, Finish, Think, Usage};
use crate::conversation::{Conversation, Entry, Step};
use crate::locale::t;
use crate::model::{Message, ModelError, Remedy, Request, Section, SectionKind};
use crate::model_session::{Attempt, ModelSession, TokenCounter, Wait, reply_share};
use crate::plain;
use crate::protocol::words_of;

const INSTRUCTIONS: &str = include_str!("../../assets/prompts/summary.md");
const NO_NOTES: &str =
    "(No notes could be written. This is the bare record, and parts are missing.)";
/// A reply that came and was of no use is asked for again this often: each may take minutes.
const UNUSABLE_RETRIES: u32 = 2;
/// The record is halved this often for a server that finds it too long.
const HALVINGS: u32 = 3;
/// The bytes of the user's earlier words that even the smallest window keeps.
const LEAST_ROOM: usize = 1000;
/// How much of a prompt or an answer the writer of the notes gets.
const WORDS_BYTES: usize = 4000;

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

/// Why there are no notes.
struct Failure {
    cause: String,
    /// The error of the request, unless a reply came to its end and was of no use.
    error: Option<ModelError>,
}

/// Replaces the steps up to `through` with the model's notes on them.
pub async fn summarise(
    io: &mut AgentIo,
    model: &ModelSession,
    through: u32,
    window: u32,
    need: Need,
) -> Result<(), Abort> {
    let conversation = io.journal.conversation();
    let whole: String =
        conversation.entries[..conversation.extent(through)].iter().map(lines_of).collect();
    let most = (window / 10).min(2000);
    let (room, is_cut) = room_for_user(conversation, model, through, window - most);
    let summarised = |io: &mut AgentIo, text, usage| {
        io.journal.record(Event::Summarised { through, text, room, usage })?;
        if is_cut { io.journal.warn(t!("summary-cuts-prompts")) } else { Ok(()) }
    };
    let (notes, usage) = ask_for_notes(io, model, &whole, window).await?;
    let failure = match notes {
        Ok(notes) => {
            let text = ends_of(&notes, most, model.counter());
            return summarised(io, text, usage);
        }
        Err(failure) => failure,
    };
    io.journal.record(Event::SummaryFailed { cause: failure.cause, usage })?;
    match (need, failure.error) {
        (Need::Useful, _) => Ok(()),
        (Need::Asked, _) => Err(Abort::Failed(t!("summary-not-made"))),
        // The next request would fail too, so the steps would be given up for nothing.
        (Need::Required, Some(error)) if error.is_outage => Err(error.into()),
        (Need::Required, _) => {
            io.journal.warn(t!("summary-replaced-by-record", through))?;
            let text = format!("{NO_NOTES}\n{}", ends_of(&whole, most, model.counter()));
            summarised(io, text, Usage::default())
        }
    }
}

/// How many bytes of the user's earlier words a `window` can keep beside the work, and whether there are more.
fn room_for_user(
    conversation: &Conversation,
    model: &ModelSession,
    through: u32,
    window: u32,
) -> (usize, bool) {
    let (counter, words) = (model.counter(), conversation.earlier_words(through));
    let fixed = counter.request(&Request { messages: Vec::new(), ..model.request(conversation) });
    let task = conversation.prompt().map_or(0, |prompt| counter.text(&prompt.text));
    let tokens = window
        .saturating_sub(model.reply_reserve(window))
        .saturating_sub(fixed)
        .saturating_sub(task)
        / 3
        * 2;
    let bytes_per_token = (words.len() + 30) as f64 / (f64::from(counter.text(&words)) + 10.0);
    let room = ((f64::from(tokens) * bytes_per_token) as usize).max(LEAST_ROOM);
    (room, words.len() > room)
}

/// Asks until there are notes on `record`, or nothing more can be done. The usage is the last try's.
async fn ask_for_notes(
    io: &mut AgentIo,
    model: &ModelSession,
    record: &str,
    window: u32,
) -> Result<(Result<String, Failure>, Usage), Abort> {
    let mut backoff = model.backoff();
    let (mut unusable, mut halvings) = (0, 0);
    loop {
        let shown = ends_of(record, (window / 2) >> halvings, model.counter());
        let mut request = Request {
            system: vec![Section::new(SectionKind::Instructions, INSTRUCTIONS)],
            messages: vec![Message::user(shown)],
            window: Some(window),
            // A model that always reasons needs room for that too.
            max_output: Some(reply_share(window)),
            think: Some(Think::Off),
            ..Request::default()
        };
        model.check_cost(&io.journal)?;
        io.journal.show(Delta::Summarising);
        let Attempt { reply, error, .. } =
            model.send(io, &mut request, None, &mut |_| None).await?;
        io.inbox.check()?;
        let notes = words_of(&reply.text);
        let cause = match (&error, reply.finish) {
            (Some(error), _) => error.cause.clone(),
            (_, Finish::Complete) if !notes.is_empty() => return Ok((Ok(notes), reply.usage)),
            (_, Finish::Complete) => t!("summary-empty"),
            (_, Finish::Filtered) => t!("summary-filtered"),
            (_, Finish::Length | Finish::Cancelled | Finish::Broken) => t!("summary-cut-off"),
        };
        unusable += u32::from(error.is_none());
        let remedy = match &error {
            Some(error) if error.remedy == Remedy::MendCall => Remedy::Retry(None),
            Some(error) => error.remedy,
            None if unusable > UNUSABLE_RETRIES => Remedy::None,
            None => Remedy::Retry(None),
        };
        let wait = match remedy {
            Remedy::Shrink(_) if halvings < HALVINGS => {
                halvings += 1;
                Some(Wait::NONE)
            }
            _ => backoff.next(remedy),
        };
        let Some(wait) = wait else { return Ok((Err(Failure { cause, error }), reply.usage)) };
        wait.pass(io, cause, reply).await?;
    }
}

/// Cuts `text` to about `tokens`, by leaving out its middle.
fn ends_of(text: &str, tokens: u32, counter: &TokenCounter) -> String {
    let share = f64::from(tokens) / f64::from(counter.text(text).max(1));
    if share >= 1.0 {
        return text.into();
    }
    plain::ends(text, (text.len() as f64 * share) as usize).into()
}

/// An entry as the writer of the notes gets it.
fn lines_of(entry: &Entry) -> String {
    let said = |text: &String| format!("User: {}\n", plain::ends(text, WORDS_BYTES));
    match entry {
        Entry::Prompt(prompt) => prompt.notices.iter().chain([&prompt.text]).map(said).collect(),
        Entry::Summary(text) => format!("Earlier notes: {text}\n"),
        Entry::Step(step) => {
            let bytes = if step.exchanges.is_empty() { WORDS_BYTES } else { 300 };
            transcript(step, bytes) + &step.messages.iter().map(said).collect::<String>()
        }
    }
}

/// A step as plain lines, each part cut to `bytes`.
pub fn transcript(step: &Step, bytes: usize) -> String {
    let texts = [&step.text].into_iter().chain(&step.feedback);
    let mut lines = Vec::from_iter(texts.map(|text| plain::clip(text, bytes).into_owned()));
    for exchange in &step.exchanges {
        let arguments = plain::clip(&exchange.call.arguments, bytes);
        let result = plain::ends(&exchange.unmasked_result(), bytes).into_owned();
        lines.push(format!("{} {arguments} gave: {result}", exchange.call.name));
    }
    lines.retain(|line| !line.is_empty());
    lines.join("\n") + "\n"
}
