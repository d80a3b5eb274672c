//! `stepglass trace`: a stored session or one of its steps, for reading or for another program.

mod chapters;
mod html;
mod markdown;
mod patch;
mod redact;

use clap::{Args, ValueEnum};

use super::narrate::{Detail, narrate};
use super::print;
use crate::config::Folders;
use crate::plain;
use crate::secrets::JsonMasker;
use crate::trace::Trace;
use chapters::Document;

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
    /// All that it wrote, for `git apply`
    Patch,
    /// One page that needs no other file
    Html,
}

impl TraceArgs {
    pub fn execute(self) -> anyhow::Result<u8> {
        let (recording, withheld) = Trace::export(&Folders::find()?, &self.id)?;
        if self.request {
            let mut body = recording.step(self.step)?.request()?.body.to_string();
            let mut value = serde_json::from_str(&body)?;
            if JsonMasker::default().mask(&recording.keys, &mut value) {
                body = value.to_string();
            }
            return Ok(print::status(print::exactly(body.as_bytes())));
        }
        if !withheld.paths.is_empty() && matches!(self.format, Format::Text) {
            let paths = plain::join_truncated(&Vec::from_iter(withheld.paths.iter().cloned()), 8);
            print::notice(format!("Left out, as likely to hold secrets: {paths}"));
        }
        let step = self.step.map(|step| recording.step(Some(step))).transpose()?;
        let events = recording.events_of(step);
        let detail = Detail::Full { withheld: &withheld.paths };
        let (keys, project) = (&recording.keys, &recording.home.project);
        let title = format!("stepglass session {}", recording.id);
        Ok(print::status(match self.format {
            Format::Text => events
                .iter()
                .try_for_each(|line| print::out(&keys.masked(&narrate(&line.event, detail)))),
            Format::Jsonl => events.iter().try_for_each(print::json),
            Format::Patch => print::exactly(&patch::of(&recording, step, &withheld)?),
            Format::Markdown => markdown::print(&title, project, Document::of(&recording, step)),
            Format::Html => html::print(&title, project, Document::of(&recording, step)),
        }))
    }
}
