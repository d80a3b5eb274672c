//! A session in ATIF 1.8, the Agent Trajectory Interchange Format. It is printed a step at a time.

use std::io::{self, Write};
use std::num::NonZero;

use itertools::Itertools;
use serde_json::{Value, json};

use super::print;
use crate::bus::{Event, Intervention};
use crate::session::Stamped;
use crate::timeline::{Tally, ToolCall};
use crate::trace::{StepRecord, Trace};

const VERSION: &str = "ATIF-v1.8";

pub fn print(trace: &Trace, only: Option<StepRecord>) -> io::Result<()> {
    let (mut output, mut count) = (io::BufWriter::new(io::stdout()), 0);
    let mut subagents = Vec::new();
    output.write_all(b"{\"steps\":[\n")?;
    for mut step in steps(trace, only, &mut subagents) {
        count += 1;
        step["step_id"] = count.into();
        write!(output, "{}{}", if count > 1 { "," } else { "" }, print::json_line(&step)?)?;
    }
    let rest = print::json_line(&trajectory(trace, only, count, subagents))?;
    write!(output, "],{}", rest.strip_prefix('{').unwrap_or(&rest))?;
    output.flush()
}

/// All of a trajectory but its steps, of which it has `count`.
fn trajectory(
    trace: &Trace,
    only: Option<StepRecord>,
    count: usize,
    subagents: Vec<Value>,
) -> Value {
    let own = Vec::from_iter(
        only.map_or_else(|| trace.steps().collect_vec(), |step| vec![step])
            .into_iter()
            .map(StepRecord::step),
    );
    let model = own.last().and_then(|step| step.model.as_deref());
    let (name, version) = match model.and_then(|model| model.agent.as_ref()) {
        Some(agent) => (agent.name.as_str(), agent.version.as_str()),
        None => ("stepglass", env!("CARGO_PKG_VERSION")),
    };
    let tally: Tally = own.iter().map(|step| &step.tally).sum();
    without_nulls(json!({
        "schema_version": VERSION,
        "session_id": trace.id,
        "trajectory_id": trace.id,
        "agent": without_nulls(json!({"name": name, "version": version, "model_name": model.map(|model| &model.name)})),
        "final_metrics": without_nulls(json!({
            "total_prompt_tokens": NonZero::new(tally.input_tokens),
            "total_completion_tokens": NonZero::new(tally.output_tokens),
            "total_cached_tokens": own.iter().map(|step| step.cached).sum::<u64>(),
            "total_cost_usd": tally.cost,
            "total_steps": count,
        })),
        "subagent_trajectories": Some(subagents).filter(|all| !all.is_empty()),
    }))
}

/// The steps of ATIF, in which the user's words are steps too. It adds the trajectories of any `subagents`.
fn steps<'a>(
    trace: &'a Trace,
    only: Option<StepRecord<'a>>,
    subagents: &'a mut Vec<Value>,
) -> Box<dyn Iterator<Item = Value> + 'a> {
    let wanted =
        trace.steps().filter(move |step| only.is_none_or(|only| only.number() == step.number()));
    let own = wanted.flat_map(move |step| {
        for (_, subagent) in step.subagents() {
            let mut all = Vec::from_iter(steps(&subagent, None, &mut Vec::new()));
            all.iter_mut().zip(1..).for_each(|(step, id)| step["step_id"] = id.into());
            let mut whole = trajectory(&subagent, None, all.len(), Vec::new());
            whole["steps"] = all.into();
            subagents.push(whole);
        }
        Vec::from_iter(step.events().filter_map(of_user).chain([of_agent(step)]))
    });
    Box::new(own.chain(trace.tail().filter(move |_| only.is_none()).filter_map(of_user)))
}

fn time(at: i64) -> Option<String> {
    jiff::Timestamp::from_millisecond(at).ok().filter(|_| at > 0).map(|time| time.to_string())
}

fn of_user(line: &Stamped) -> Option<Value> {
    let (source, text) = match &line.event {
        Event::Prompt { text }
        | Event::Message { text }
        | Event::Intervened(Intervention::Note { text }) => ("user", text),
        Event::Summarised { text, .. } => ("system", text),
        _ => return None,
    };
    Some(without_nulls(json!({"timestamp": time(line.at), "source": source, "message": text})))
}

fn of_agent(record: StepRecord) -> Value {
    let (step, usage) = (record.step(), record.step().usage());
    let texts = |pick: fn(&Event) -> Option<&String>| {
        record
            .events()
            .filter_map(|line| pick(&line.event))
            .filter(|text| !text.is_empty())
            .join("\n")
    };
    let message = texts(|event| {
        if let Event::Remark { text } | Event::Answer { text } = event { Some(text) } else { None }
    });
    let reasoning = texts(|event| match event {
        Event::Reply(reply) => Some(&reply.thinking),
        Event::Thought { text } => Some(text),
        _ => None,
    });
    let calls = step.calls.iter().map(|ToolCall { action, .. }| json!({"tool_call_id": action.id, "function_name": action.tool, "arguments": action.args}));
    let feedback = step.feedback.iter().map(|text| json!({"content": text}));
    let results = Vec::from_iter(
        step.calls.iter().filter_map(|call| result(call, record.trace)).chain(feedback),
    );
    // A count of 0 is one that was never given.
    let metrics = without_nulls(json!({
        "prompt_tokens": NonZero::new(usage.input),
        "completion_tokens": NonZero::new(usage.output),
        "cached_tokens": usage.cached,
        "cost_usd": step.tally.cost,
    }));
    without_nulls(json!({
        "timestamp": time(record.moment().at),
        "source": "agent",
        "model_name": step.model.as_ref().map(|model| &model.name),
        "message": message,
        "reasoning_content": Some(reasoning).filter(|text| !text.is_empty()),
        "tool_calls": (!step.calls.is_empty()).then(|| Vec::from_iter(calls)),
        "observation": (!results.is_empty()).then(|| json!({"results": results})),
        "metrics": (usage.total() > 0).then_some(metrics),
        "extra": {"step": step.number},
    }))
}

fn result(call: &ToolCall, trace: &Trace) -> Option<Value> {
    let changes = call
        .proposals
        .iter()
        .flat_map(|it| it.written().into_iter().chain(it.side_effects().filter_map(Event::change)));
    let diff = Some(changes.map(|change| change.patch()).join("")).filter(|diff| !diff.is_empty());
    let decision = call.proposals.last().and_then(|proposed| proposed.decision.as_ref());
    let extra = json!({
        "status": call.observation.as_ref()?.status,
        "verdict": decision.map(|decision| decision.verdict),
        "by": decision.map(|decision| decision.by),
        "diff": diff.map(|diff| trace.secrets.masked(&diff).into_owned()),
    });
    Some(
        json!({"source_call_id": call.action.id, "content": call.result(), "extra": without_nulls(extra)}),
    )
}

fn without_nulls(mut object: Value) -> Value {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
