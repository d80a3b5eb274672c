//! `stepglass trace`: a stored session or one of its steps, for reading or for another program.

mod analysis;
mod atif;
mod document;
mod html;
mod markdown;
mod patch;
mod redact;

use clap::{Args, ValueEnum};

use super::narrate::{Detail, narrate};
use super::print;
use crate::config::Folders;
use crate::locale::t;
use crate::secrets::JsonMasker;
use crate::trace::Trace;
use crate::{picture, plain};
use document::Document;

#[derive(Args)]
pub struct TraceArgs {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,

    /// Show only this step
    #[arg(long, value_name = "N")]
    step: Option<u32>,

    /// Print the exact request body of that step, or else of the latest
    #[arg(long, conflicts_with = "format")]
    request: bool,

    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    /// The log's events, each with its time
    #[value(alias = "json")]
    Jsonl,
    /// Everything that the session wrote, for `git apply`
    Patch,
    /// One page that needs no other file
    Html,
    /// The Agent Trajectory Interchange Format, which evaluation tools read
    Atif,
}

impl TraceArgs {
    pub fn execute(self) -> anyhow::Result<u8> {
        let folders = Folders::find()?;
        let trace = Trace::export(&folders, &self.id)?;
        if self.request {
            let step = trace.step(self.step)?;
            let mut body = step.request()?.body.to_string();
            let mut value = serde_json::from_str(&body)?;
            if JsonMasker::default().mask(&trace.secrets, &mut value) {
                body = value.to_string();
            } else if let Some(sent) = step.sent() {
                let events = trace.events_of(None).into_iter();
                let pictures =
                    Vec::from_iter(events.flat_map(|line| line.event.pictures()).cloned());
                body = picture::with_bytes(body.clone(), &sent.pictures, &pictures).unwrap_or(body);
            }
            return Ok(print::status(print::exactly(body.as_bytes())));
        }
        let withheld = &trace.withheld.paths;
        if !withheld.is_empty() && matches!(self.format, Format::Text) {
            let paths = plain::join_truncated(&Vec::from_iter(withheld.iter().cloned()), 8);
            print::notice(t!("patch-withheld", paths));
        }
        let step = trace.step_if_given(self.step)?;
        let events = trace.events_of(step);
        let text =
            |event| trace.secrets.masked(&narrate(event, Detail::Full { withheld })).into_owned();
        let project = &trace.home.project;
        let title = format!("stepglass session {}", trace.id);
        Ok(print::status(match self.format {
            Format::Text => events.iter().try_for_each(|line| print::out(&text(&line.event))),
            Format::Jsonl => events.iter().try_for_each(print::json),
            Format::Atif => atif::print(&trace, step),
            Format::Patch => print::exactly(&patch::of(&trace, step)?),
            Format::Markdown => {
                markdown::print(&title, project, Document::of(&trace, step, &folders.data))
            }
            Format::Html => html::print(&title, project, Document::of(&trace, step, &folders.data)),
        }))
    }
}
