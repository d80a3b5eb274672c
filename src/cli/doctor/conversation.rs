//! `stepglass doctor --conversation`: a real agent holds a short conversation with the user's model,
//! in a scratch folder, and its events are judged.

use std::path::Path;

use anyhow::Context;

use super::Finding::{self, Failed, Passed, Warning};
use super::Report;
use crate::bus::{Command, Ending, Event, Reply, Think};
use crate::host::{self, HeadlessRun, NO_SCRATCH, Options, Project, Scratch};
use crate::locale::t;
use crate::model::Capabilities;
use crate::plain;
use crate::signal::Termination;
use crate::timeline::Timeline;

const FILE: &str = "stock.txt";
const FIRST_PROMPT: &str =
    "Use a tool to read the text file in this folder. How many crates of plums are in stock?";
const SECOND_PROMPT: &str =
    "Each crate holds 37 plums, and 15 percent are bad. How many good plums is that? Use no tool.";
/// Hosted servers cache no prompt of under 1,024 to 4,096 tokens, so the file is made longer than that.
const LINES_FOR_CACHE: usize = 400;
const MOST_STEPS: u32 = 4;

/// Holds the conversation, and reports on it. Returns the exit status for a signal, if one has ended it.
pub fn check(
    home: &Project,
    model: &Capabilities,
    report: &mut Report,
) -> anyhow::Result<Option<u8>> {
    let mut scratch = Scratch::new(home, Path::new(""))?;
    let settings = &mut scratch.project.settings;
    (settings.max_steps, settings.approve, settings.commands) =
        (MOST_STEPS, Default::default(), Default::default());
    let lines = if model.dialect.is_self_hosted() { 2 } else { LINES_FOR_CACHE };
    let others = (1..=lines).map(|shelf| format!("shelf {shelf}: no crates of any other fruit\n"));
    let text: String = ["plums: 120 crates\n".to_owned()].into_iter().chain(others).collect();
    std::fs::write(scratch.root().join(FILE), text).context(NO_SCRATCH)?;

    let runtime = host::runtime()?;
    let mut termination = runtime.block_on(async { Termination::listen() })?;
    let (options, endpoint) = (
        Options { dry_run: true, ..Options::default() },
        host::endpoint(&scratch.project.settings)?,
    );
    let mut config = scratch.project.clone().labelled_agent_config("doctor".into(), &options);
    config.backend = Some(crate::engine::backend(endpoint, &config.settings)?);
    let mut run = HeadlessRun::start(config, Command::Prompt(FIRST_PROMPT.into()), None)?;
    let mut events = Vec::new();
    for subject in ["doctor-first-prompt", "doctor-second-prompt"] {
        let start = events.len();
        while let Some(event) = runtime.block_on(run.next_event(&mut termination)) {
            events.push(event);
        }
        report.add(subject, turn(&events[start..]));
        if start > 0 || !matches!(events.last(), Some(Event::End { ending: Ending::Answered, .. }))
        {
            break;
        }
        run.go_on(Command::Prompt(SECOND_PROMPT.into()));
    }
    if let Some(status) = run.finish() {
        return Ok(Some(status));
    }
    let replies = Vec::from_iter(
        events
            .iter()
            .filter_map(|event| if let Event::Reply(reply) = event { Some(reply) } else { None }),
    );
    let timeline = Timeline::of(&events);
    report.add("doctor-call", call(&timeline));
    report.add("doctor-reasoning", reasoning(&replies, scratch.project.settings.think, model));
    report.add("doctor-caching", caching(&replies, model));
    for event in events.iter().filter(|event| matches!(event, Event::Adapted { .. })) {
        report.add("doctor-adapted", Passed(event.describe()));
    }
    if let Some(Event::Session { id, .. }) = events.first() {
        let cost = timeline.tally().cost.map(|cost| format!(", {}", plain::dollars(cost)));
        report.add(
            "doctor-trace",
            Passed(format!("stepglass trace {id}{}", cost.unwrap_or_default())),
        );
    }
    Ok(None)
}

/// Judges the `events` of one turn.
fn turn(events: &[Event]) -> Finding {
    let answer = events.iter().rfind(|event| matches!(event, Event::Answer { .. }));
    match (events.last(), answer) {
        (Some(Event::End { ending: Ending::Answered, .. }), Some(answer)) => {
            Passed(t!("doctor-answered", answer = plain::one_line(&answer.describe(), 60)))
        }
        (end, _) => Failed(end.map(Event::describe).unwrap_or_default(), t!("doctor-read-trace")),
    }
}

fn call(timeline: &Timeline) -> Finding {
    let mut calls =
        timeline.steps().iter().flat_map(|step| step.calls.iter().map(move |call| (step, call)));
    match calls.find(|(_, call)| call.observation.as_ref().is_some_and(|result| result.is_ok())) {
        Some((step, call)) => {
            let protocol = step.model.as_ref().map_or("", |model| &model.protocol);
            Passed(t!("doctor-called", call = call.action.headline(), protocol))
        }
        None => Failed(t!("doctor-no-call"), t!("doctor-no-call.fix")),
    }
}

fn reasoning(replies: &[&Reply], think: Think, model: &Capabilities) -> Finding {
    let is_shown =
        |reply: &&Reply| !reply.thinking.trim().is_empty() || reply.text.contains("</think>");
    let shown = replies.iter().copied().filter(is_shown).count();
    match replies.iter().find(|reply| reply.thinking_hidden) {
        _ if shown > 0 => Passed(t!("doctor-reasoning-shown", shown, replies = replies.len())),
        Some(hidden) => Warning(
            format!("{} {}", t!("doctor-reasoning-hidden"), hidden.describe_thinking()),
            t!("doctor-reasoning-hidden.fix"),
        ),
        None if think == Think::Off => Passed(t!("doctor-reasoning-off")),
        None if model.reasoning.is_able == Some(false) => Passed(t!("doctor-reasoning-unable")),
        None => Warning(t!("doctor-no-reasoning"), t!("doctor-no-reasoning.fix")),
    }
}

fn caching(replies: &[&Reply], model: &Capabilities) -> Finding {
    let usages = replies.iter().map(|reply| reply.usage).filter(|usage| usage.input > 0);
    match usages.clone().filter_map(|usage| usage.cached_percent()).max() {
        Some(percent @ 1..) => Passed(t!("doctor-cached", percent)),
        _ if replies.len() < 2 => Warning(t!("doctor-caching-untried"), t!("doctor-read-trace")),
        _ if model.dialect.is_self_hosted() => Passed(t!("doctor-caching-unreported")),
        _ if usages.count() == 0 => Warning(t!("doctor-no-counts"), t!("doctor-not-cached.fix")),
        _ => Warning(t!("doctor-not-cached"), t!("doctor-not-cached.fix")),
    }
}
