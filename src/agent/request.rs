//! One step's request: from the conversation to what the reply asks for, through whatever goes
//! wrong on the way.

use crate::agent_io::{Abort, AgentIo, Trouble};
use crate::bus::{Event, Finish, Reply, StopReason};
use crate::context::{ContextManager, shrink_after_overflow};
use crate::model::Remedy;
use crate::model_session::{Attempt, ModelSession};
use crate::protocol::{Intent, ReplyReader};

/// How often one request is shrunk for a server that finds it too long.
const MOST_SHRINKS: u32 = 3;

/// What a reply asks for, and how it ended.
pub struct Step {
    pub intents: Vec<Intent>,
    pub finish: Finish,
}

/// Asks the model for step `nth` of the turn.
pub async fn next_step(
    io: &mut AgentIo,
    model: &mut ModelSession,
    context: &mut ContextManager,
    nth: u32,
    is_attended: bool,
) -> Result<Step, Abort> {
    model.announce(io, nth == 1).await?;
    context.prepare(io, model, nth == 1).await?;
    model.wait_for_free_memory(io, is_attended).await?;
    let step = io.journal.conversation().latest.step.saturating_add(1);
    io.journal.record(Event::Request { step, nth, limit: model.max_steps() })?;
    let Attempt { reply, error, shown } = send_with_retry(io, model, context).await?;
    let finish = reply.finish;
    let intents = record_reply(io, &model.reply_reader(), reply)?;
    match (finish, error) {
        (Finish::Complete | Finish::Length, _) => Ok(Step { intents, finish }),
        (Finish::Cancelled, _) => {
            io.journal
                .record_all((!shown.trim().is_empty()).then_some(Event::Remark { text: shown }))?;
            Err(Abort::Cancelled)
        }
        (_, Some(error)) => Err(error.into()),
        (_, None) => Err(Abort::Stopped(StopReason::ContentFilter)),
    }
}

/// Sends the request until it gives a reply, or nothing more can be done.
async fn send_with_retry(
    io: &mut AgentIo,
    model: &mut ModelSession,
    context: &mut ContextManager,
) -> Result<Attempt, Abort> {
    let (mut backoff, mut shrinks) = (model.backoff(), 0);
    loop {
        let attempt = model.send_step(io).await?;
        let Some(error) = &attempt.error else { return Ok(attempt) };
        match error.remedy {
            Remedy::Shrink(stated) if shrinks < MOST_SHRINKS => {
                shrinks += 1;
                if !shrink_after_overflow(io, model, stated).await? {
                    return Ok(attempt);
                }
            }
            remedy if model.fall_back(remedy) => {}
            remedy => match backoff.next(remedy) {
                Some(wait) => wait.pass(io, error.cause.clone(), attempt.reply).await?,
                None => return Ok(attempt),
            },
        }
        // The protocol or the window may be another by now.
        model.announce(io, true).await?;
        context.prepare(io, model, true).await?;
    }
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
        (!parsed.thought.is_empty()).then_some(Event::Thought { text: parsed.thought }),
        (!parsed.remark.is_empty()).then_some(Event::Remark { text: parsed.remark }),
        (!repairs.is_empty()).then_some(Event::Repaired { repairs }),
    ];
    io.journal.record_all(events.into_iter().flatten())?;
    Ok(parsed.intents)
}
