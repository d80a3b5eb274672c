//! ATIF, the Agent Trajectory Interchange Format. A file is one JSON object, whose steps are read one at a time.

use std::fmt;
use std::io::Read;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::diffs;
use super::format::Sink;
use super::steps::{CallResult, Steps, text_of};
use crate::bus::{AgentInfo, Usage};
use crate::external::Ended;
use crate::json::Lenient;
use crate::plain;

/// All of a file that is needed before its steps, wherever in the file that stands.
#[derive(Deserialize)]
pub struct Header {
    schema_version: String,
    #[serde(default)]
    agent: Value,
    #[serde(default)]
    pub session_id: Value,
}

pub fn header(file: impl Read) -> Option<Header> {
    serde_json::from_reader(file)
        .ok()
        .filter(|header: &Header| header.schema_version.starts_with("ATIF"))
}

impl Header {
    pub fn model(&self) -> &str {
        self.agent["model_name"].text()
    }

    pub fn agent(&self) -> AgentInfo {
        let name = plain::one_line(self.agent["name"].as_str().unwrap_or("ATIF"), 60);
        AgentInfo {
            name,
            version: plain::one_line(self.agent["version"].text(), 40),
            ..AgentInfo::default()
        }
    }
}

pub fn read(file: impl Read, steps: &mut Steps, sink: Sink) -> Result<()> {
    Ok(serde_json::Deserializer::from_reader(file)
        .deserialize_map(&mut Trajectory { steps, sink })?)
}

/// Visits the object of a file, and the list of steps in that.
struct Trajectory<'a, 'b> {
    steps: &'a mut Steps,
    sink: Sink<'b>,
}

impl<'de> Visitor<'de> for &mut Trajectory<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of steps")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match &*name {
                "steps" => fields.next_value_seed(&mut *self)?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(step) = list.next_element::<Value>()? {
            add(step, self.steps);
            (self.sink)(std::mem::take(&mut self.steps.events))
                .map_err(|error| de::Error::custom(format!("{error:#}")))?;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Trajectory<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

fn add(step: Value, steps: &mut Steps) {
    steps.set_time(step["timestamp"].text());
    match step["source"].text() {
        "user" => return steps.prompt(&text_of(&step["message"])),
        "agent" => steps.begin_whole_reply(),
        other => return steps.skip(other),
    }
    steps.set_model(step["model_name"].text());
    steps.add_words(step["reasoning_content"].text(), true);
    steps.add_words(&text_of(&step["message"]), false);
    let metrics = &step["metrics"];
    let [input, cached, output] =
        ["prompt_tokens", "cached_tokens", "completion_tokens"].map(|name| metrics[name].count());
    steps.set_usage(Usage {
        input,
        cached,
        output,
        cost: metrics["cost_usd"].as_f64(),
        ..Usage::default()
    });
    for call in step["tool_calls"].items() {
        steps.add_call(
            call["tool_call_id"].text(),
            call["function_name"].text(),
            call["arguments"].clone(),
        );
    }
    for result in step["observation"]["results"].items() {
        // An agent that has no tools still gets results, such as what its terminal shows.
        if step["tool_calls"].items().is_empty() {
            steps.add_call("", "observation", Value::Null);
        }
        let (extra, text) = (&result["extra"], text_of(&result["content"]));
        let has_failed = extra["status"].as_str().is_some_and(|status| status != "ok");
        let is_ours = extra["status"].is_string();
        let change = is_ours.then(|| diffs::of_patch(extra["diff"].text(), steps));
        let ended = Ended { text, has_failed, exit_code: None };
        steps.add_result(
            result["source_call_id"].text(),
            CallResult { ended, change, is_declined: extra["status"] == "declined" },
        );
    }
}
