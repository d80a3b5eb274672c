//! One step's request: from the conversation to what the reply asks for, through whatever goes
//! wrong on the way.

use super::focus;
use crate::agent_io::{Abort, AgentIo, Trouble};
use crate::bus::{Event, Finish, Focus, Reply, StopReason, Unusable};
use crate::context::{ContextManager, shrink_after_overflow};
use crate::focus::Move;
use crate::locale::t;
use crate::model::{ModelError, Remedy};
use crate::model_session::{Attempt, ModelSession, Wait};
use crate::plain;
use crate::protocol::{Intent, ReplyReader};

/// How often one request is shrunk for a server that finds it too long.
const MOST_SHRINKS: u32 = 3;

/// What a reply asks for, and how it ended.
pub struct Step {
    pub intents: Vec<Intent>,
    pub finish: Finish,
    /// What is wrong with it, should it turn out to have nothing usable.
    pub flaw: Unusable,
}

/// Asks the model for step `nth` of the turn. Where a small model's work is over, it is not asked, and the step is the answer.
pub async fn next_step(
    io: &mut AgentIo,
    model: &mut ModelSession,
    context: &mut ContextManager,
    nth: u32,
    is_attended: bool,
) -> Result<Step, Abort> {
    model.check_cost(&io.journal)?;
    model.refresh(io, nth == 1).await?;
    model.make_ready(io, is_attended).await?;
    model.announce(&mut io.journal, nth == 1)?;
    let plan = || focus::plan(context.workspace(), io.journal.conversation(), model);
    let planned = match (!io.inbox.status().plan_mode).then(plan).flatten() {
        Some(planning) => io.inbox.unless_cancelled(planning).await??,
        None => Move::Leave,
    };
    match planned {
        Move::Ask(focus) => {
            context.prepare_question(io, model)?;
            io.journal.record(Event::Focused(*focus))?;
        }
        Move::Answer(text) => {
            let intents = vec![Intent::Answer(text)];
            return Ok(Step { intents, finish: Finish::Complete, flaw: Unusable::Malformed });
        }
        Move::GiveUp(why) => return Err(Abort::Failed(why)),
        Move::Leave => {
            let is_first =
                nth as usize <= io.journal.conversation().current.focusing.samples.len() + 1;
            context.prepare(io, model, is_first).await?
        }
    }
    model.check_cost(&io.journal)?;
    let step = io.journal.conversation().latest.step.saturating_add(1);
    io.journal.record(Event::Request { step, nth, limit: model.max_steps() })?;
    let Attempt { reply, error, shown } = match io.journal.conversation().curation.sample.clone() {
        Some(reply) => Attempt { reply, error: None, shown: String::new() },
        None => send_with_retry(io, model, context).await?,
    };
    let (finish, detail, is_blank) = (reply.finish, reply.filter_reason.clone(), reply.is_blank());
    let flaw = match finish {
        Finish::Length => Unusable::CutOff,
        Finish::Complete if is_blank => Unusable::Empty,
        _ => Unusable::Malformed,
    };
    // Some chat templates close the first words as a message of their own, and the model begins anew.
    let opening = io.journal.conversation().focus().map_or("", |focus| &focus.opening);
    let language = reply.text.lines().next().and_then(|line| line.strip_prefix("```"));
    let opens_block = language.is_some_and(|language| language.contains(char::is_alphabetic));
    if opens_block && !reply.text.starts_with(opening) {
        model.stop_beginning_replies();
    }
    let intents = record_reply(io, &model.reply_reader(), reply)?;
    match (finish, error) {
        (Finish::Complete | Finish::Length, _) => {
            if finish == Finish::Length && is_blank {
                io.journal.warn(t!("warning-reasoning-cut-off"))?;
            }
            Ok(Step { intents, finish, flaw })
        }
        (Finish::Cancelled, _) => {
            io.journal
                .record_all((!shown.trim().is_empty()).then_some(Event::Remark { text: shown }))?;
            Err(Abort::Cancelled)
        }
        (_, Some(error)) if error.remedy == Remedy::MendCall => {
            Ok(Step { intents: vec![Intent::Fault(about_bad_call(&error), None)], finish, flaw })
        }
        (_, Some(error)) => Err(error.into()),
        (_, None) => Err(Abort::Stopped(StopReason::ContentFilter { detail })),
    }
}

/// Tells the model that the server could not read its call. The same request would get the same call.
fn about_bad_call(error: &ModelError) -> String {
    let words = plain::one_line(&error.words, 400);
    format!(
        "Your last call did not run, as the server could not read it: {words}\nSend it again, whole and in the exact form of a tool call."
    )
}

/// Sends the request until it gives a reply, or nothing more can be done.
async fn send_with_retry(
    io: &mut AgentIo,
    model: &mut ModelSession,
    context: &mut ContextManager,
) -> Result<Attempt, Abort> {
    let (mut backoff, mut shrinks, mut is_short_copy_answered) = (model.backoff(), 0, false);
    loop {
        let attempt = model.send_step(io).await?;
        let may_be_overflow = model.may_have_overflowed(&attempt);
        let (remedy, cause) = match &attempt.error {
            _ if model.check_cost(&io.journal).is_err() => return Ok(attempt),
            Some(error) => (error.remedy, error.cause.clone()),
            None if may_be_overflow => (Remedy::None, t!("model-empty-reply")),
            None => return Ok(attempt),
        };
        // A passing fault looks the same as an overflow, until the whole request has failed again.
        let is_overflow = std::mem::take(&mut is_short_copy_answered) && may_be_overflow;
        let mut failed = attempt.reply.clone();
        let wait = match if is_overflow { Remedy::Shrink(None) } else { remedy } {
            Remedy::Shrink(stated)
                if shrinks < MOST_SHRINKS && shrink_after_overflow(io, model, stated).await? =>
            {
                shrinks += 1;
                Wait::NONE
            }
            Remedy::Shrink(_) => return Ok(attempt),
            _ if model.fall_back(remedy) || drop_refused_reasoning(io, remedy)? => Wait::NONE,
            Remedy::None if attempt.error.is_some() && drop_opening(io, model)? => Wait::NONE,
            _ if let Some(wait) = backoff.next(remedy) => wait,
            _ if may_be_overflow && let Some(answer) = model.try_shorter(io).await? => {
                is_short_copy_answered = true;
                failed = answer;
                Wait::NONE
            }
            _ => return Ok(attempt),
        };
        wait.pass(io, cause, failed).await?;
        // The protocol or the window may be another by now.
        model.refresh(io, true).await?;
        model.announce(&mut io.journal, true)?;
        if io.journal.conversation().focus().is_none() {
            context.prepare(io, model, true).await?;
        }
    }
}

/// Asks a short question without the first words of its reply, which some chat templates refuse. Says whether it had any.
fn drop_opening(io: &mut AgentIo, model: &mut ModelSession) -> Result<bool, Abort> {
    let Some(focus) = io.journal.conversation().focus().filter(|it| !it.opening.is_empty()) else {
        return Ok(false);
    };
    let bare = Focus { opening: String::new(), ..focus.clone() };
    model.stop_beginning_replies();
    io.journal.record(Event::Focused(bare)).map(|()| true)
}

/// Stops sending earlier reasoning back, if that is the `remedy`. Says whether there was any.
fn drop_refused_reasoning(io: &mut AgentIo, remedy: Remedy) -> Result<bool, Abort> {
    let signed = io.journal.conversation().all_steps().rfind(|step| !step.opaque.is_null());
    let through = signed.map(|step| step.number).filter(|_| remedy == Remedy::DropReasoning);
    io.journal
        .record_all(through.map(|through| Event::ReasoningMasked { through, refused: true }))?;
    Ok(through.is_some())
}

/// Records `reply` with its thought, and gives what it asks for. One that did not come whole asks for nothing.
pub fn record_reply(
    io: &mut AgentIo,
    reader: &ReplyReader,
    reply: Reply,
) -> Result<Vec<Intent>, Abort> {
    let is_whole = matches!(reply.finish, Finish::Complete | Finish::Length);
    let parsed =
        if is_whole { reader.parse(&reply, io.journal.conversation()) } else { Default::default() };
    let repairs = parsed.repairs.phrases();
    if let Some(first) = repairs.first() {
        io.inbox.debugger.notice(Trouble::Repair, first);
    }
    let events = [
        Some(Event::Reply(reply)),
        parsed.is_unfocused.then_some(Event::Unfocused),
        (!parsed.thought.is_empty()).then_some(Event::Thought { text: parsed.thought }),
        (!parsed.remark.is_empty()).then_some(Event::Remark { text: parsed.remark }),
        (!repairs.is_empty()).then_some(Event::Repaired { repairs }),
    ];
    io.journal.record_all(events.into_iter().flatten())?;
    Ok(parsed.intents)
}
