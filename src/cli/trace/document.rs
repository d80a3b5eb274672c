//! A session as a document, with a section for each step. Only a few sections are in memory at once.

use std::io;
use std::path::Path;

use rayon::prelude::*;

use crate::page::{Block, Page};
use crate::trace::{Request, StepRecord, Trace};

/// How many sections are laid out side by side.
const BATCH: usize = 16;
const TRAILING_TITLE: &str = "Then";

pub struct Document<'a> {
    steps: Vec<StepRecord<'a>>,
    /// The title and the blocks of each section that follows the last step.
    trailing: Vec<(String, Vec<Block>)>,
}

/// A part of a document, under a heading.
pub struct Section {
    pub index: usize,
    pub title: String,
    pub blocks: Vec<Block>,
    /// Further blocks that are folded away, each group under a heading of its own.
    pub details: Vec<(String, Vec<Block>)>,
}

/// A step with the requests that its section compares.
struct Prepared<'a> {
    index: usize,
    step: StepRecord<'a>,
    request: anyhow::Result<Request>,
    earlier: Option<Request>,
}

impl<'a> Document<'a> {
    pub fn of(trace: &'a Trace, only: Option<StepRecord<'a>>, data: &Path) -> Self {
        match only {
            Some(step) => Self { steps: vec![step], trailing: Vec::new() },
            None => {
                let then = Some(trace.trailing_blocks()).filter(|blocks| !blocks.is_empty());
                let then = then.map(|blocks| (TRAILING_TITLE.into(), blocks));
                let trailing =
                    then.into_iter().chain(super::analysis::sections(trace, data)).collect();
                Self { steps: trace.steps().collect(), trailing }
            }
        }
    }

    pub fn titles(&self) -> impl Iterator<Item = String> {
        let trailing = self.trailing.iter().map(|(title, _)| title.clone());
        self.steps.iter().map(|step| step.headline()).chain(trailing)
    }

    /// Gives `write` each section in order, as `render` has laid it out.
    pub fn write(
        self,
        render: fn(&Section) -> String,
        write: impl Fn(&str) -> io::Result<()>,
    ) -> io::Result<()> {
        // Each request is pieced together from the one before, so only that part is done in order.
        let mut latest = None;
        let mut prepared = self.steps.iter().enumerate().map(|(index, &step)| {
            let request = step.request_after(latest.as_ref());
            let earlier = request.as_ref().ok().and_then(|request| latest.replace(request.clone()));
            Prepared { index, step, request, earlier }
        });
        let mut next_batch = || Vec::from_iter(prepared.by_ref().take(BATCH));
        let mut batch = next_batch();
        while !batch.is_empty() {
            let lay_out = || batch.into_par_iter().map(|step| render(&step.section())).collect();
            let (texts, following): (Vec<String>, _) = rayon::join(lay_out, &mut next_batch);
            texts.iter().try_for_each(|text| write(text))?;
            batch = following;
        }
        (self.steps.len()..).zip(self.trailing).try_for_each(|(index, (title, blocks))| {
            write(&render(&Section { index, title, blocks, details: Vec::new() }))
        })
    }
}

impl Prepared<'_> {
    fn section(self) -> Section {
        let Self { index, step, request, earlier } = self;
        let heading = if earlier.is_some() { "Request, against the one before" } else { "Request" };
        let mut details = vec![
            ("Raw reply".into(), step.page(Page::Reply)),
            ("Context".into(), step.window()),
            (heading.into(), step.request_for_export(request, earlier)),
        ];
        if index == 0 || step.turn().next().is_some_and(|first| first.number() == step.number()) {
            details.push(("Timeline of the turn".into(), step.page(Page::Time)));
        }
        for (number, subagent) in step.subagents() {
            let mut earlier = None;
            for own in subagent.steps() {
                let request = own.request_after(earlier.as_ref());
                let before =
                    request.as_ref().ok().and_then(|request| earlier.replace(request.clone()));
                let title = format!("Subagent {number}, step {}", own.number());
                let blocks = [own.page(Page::Step), own.page(Page::Reply)].concat();
                details.push((title.clone(), blocks));
                details
                    .push((format!("{title}: request"), own.request_for_export(request, before)));
            }
        }
        let mut blocks = step.page(Page::Step);
        // The first block is the step's facts, and the section's title names the step already.
        blocks[0].title.clear();
        Section { index, title: step.headline(), blocks, details }
    }
}
