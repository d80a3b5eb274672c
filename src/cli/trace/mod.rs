//! `stepglass trace`: a stored session or one of its steps, for reading or for another program.

mod html;
mod markdown;
mod patch;
mod redact;

use clap::{Args, ValueEnum};

use super::narrate::{Detail, narrate};
use super::print;
use crate::bus::{Block, Page};
use crate::config::Folders;
use crate::plain;
use crate::secrets::JsonMasker;
use crate::trace::{StepRecord, Trace};

#[derive(Args)]
pub struct TraceArgs {
    /// From `stepglass sessions`; its start is enough
    id: String,

    /// Only this step
    #[arg(long, value_name = "N")]
    step: Option<u32>,

    /// Exactly the bytes of that step's request body, or else of the latest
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

/// A part of a document, under a heading.
struct Chapter {
    title: String,
    blocks: Vec<Block>,
    /// What is there for whoever wants it, each under a heading of its own.
    extras: Vec<(&'static str, Vec<Block>)>,
}

impl TraceArgs {
    pub fn execute(self) -> anyhow::Result<u8> {
        let (recording, withheld) = Trace::export(&Folders::find()?, &self.id)?;
        if self.request {
            let mut body = recording.step(self.step)?.request()?;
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
        let keys = &recording.keys;
        let title = format!("stepglass session {}", recording.id);
        Ok(print::status(match self.format {
            Format::Text => print::out(&keys.masked(
                &events.iter().map(|line| narrate(&line.event, detail)).collect::<String>(),
            )),
            Format::Jsonl => events.iter().try_for_each(print::json),
            Format::Patch => print::exactly(&patch::of(&recording, step, &withheld)?),
            Format::Markdown => print::out(&markdown::of(
                &title,
                &recording.home.project,
                &chapters(&recording, step),
            )),
            Format::Html => {
                print::out(&html::of(&title, &recording.home.project, &chapters(&recording, step)))
            }
        }))
    }
}

/// Each request repeats the one before, so only the first is given whole.
fn chapters(recording: &Trace, only: Option<StepRecord>) -> Vec<Chapter> {
    let steps = only.map_or(recording.steps().collect(), |step| vec![step]);
    let mut turn = None;
    let chapter = |(index, step): (usize, StepRecord)| {
        let mut extras = vec![("Raw reply", step.page(Page::Reply)), ("Context", step.window())];
        extras.push(if index == 0 {
            ("Request", step.page(Page::Request))
        } else {
            ("Request, against the one before", step.page(Page::Changes))
        });
        let first = step.turn().next().map(StepRecord::number);
        extras.extend(
            (std::mem::replace(&mut turn, first) != first)
                .then(|| ("Timeline of the turn", step.page(Page::Time))),
        );
        let mut blocks = step.page(Page::Step);
        blocks.first_mut().into_iter().for_each(|facts| facts.title.clear());
        Chapter { title: step.headline(), blocks, extras }
    };
    let mut chapters = Vec::from_iter(steps.into_iter().enumerate().map(chapter));
    let blocks = if only.is_none() { recording.epilogue() } else { Vec::new() };
    chapters.extend((!blocks.is_empty()).then(|| Chapter {
        title: "Then".into(),
        blocks,
        extras: Vec::new(),
    }));
    chapters
}
