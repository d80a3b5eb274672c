//! A session as a document, with a chapter for each step. Only a few chapters are in memory at once.

use std::io;

use rayon::prelude::*;

use crate::page::{Block, Page};
use crate::trace::{Request, StepRecord, Trace};

/// How many chapters are laid out side by side.
const BATCH: usize = 16;
const EPILOGUE: &str = "Then";

pub struct Document<'a> {
    steps: Vec<StepRecord<'a>>,
    /// What follows the last step.
    epilogue: Vec<Block>,
}

/// A part of a document, under a heading.
pub struct Chapter {
    pub index: usize,
    pub title: String,
    pub blocks: Vec<Block>,
    /// What is there for whoever wants it, each under a heading of its own.
    pub extras: Vec<(&'static str, Vec<Block>)>,
}

/// A step with the requests that its chapter compares.
struct Draft<'a> {
    index: usize,
    step: StepRecord<'a>,
    request: anyhow::Result<Request>,
    earlier: Option<Request>,
}

impl<'a> Document<'a> {
    pub fn of(trace: &'a Trace, only: Option<StepRecord<'a>>) -> Self {
        match only {
            Some(step) => Self { steps: vec![step], epilogue: Vec::new() },
            None => Self { steps: trace.steps().collect(), epilogue: trace.epilogue() },
        }
    }

    pub fn titles(&self) -> impl Iterator<Item = String> {
        let epilogue = (!self.epilogue.is_empty()).then(|| EPILOGUE.into());
        self.steps.iter().map(|step| step.headline()).chain(epilogue)
    }

    /// Gives `write` each chapter in order, as `render` has laid it out.
    pub fn write(
        self,
        render: fn(&Chapter) -> String,
        write: impl Fn(&str) -> io::Result<()>,
    ) -> io::Result<()> {
        // Each request is pieced together from the one before, so only that part is done in order.
        let mut latest = None;
        let mut drafts = self.steps.iter().enumerate().map(|(index, &step)| {
            let request = step.request_after(latest.as_ref());
            let earlier = request.as_ref().ok().and_then(|request| latest.replace(request.clone()));
            Draft { index, step, request, earlier }
        });
        let mut next_batch = || Vec::from_iter(drafts.by_ref().take(BATCH));
        let mut batch = next_batch();
        while !batch.is_empty() {
            let lay_out = || batch.into_par_iter().map(|draft| render(&draft.chapter())).collect();
            let (texts, following): (Vec<String>, _) = rayon::join(lay_out, &mut next_batch);
            texts.iter().try_for_each(|text| write(text))?;
            batch = following;
        }
        if self.epilogue.is_empty() {
            return Ok(());
        }
        let (index, title) = (self.steps.len(), EPILOGUE.into());
        write(&render(&Chapter { index, title, blocks: self.epilogue, extras: Vec::new() }))
    }
}

impl Draft<'_> {
    fn chapter(self) -> Chapter {
        let Self { index, step, request, earlier } = self;
        let heading = if earlier.is_some() { "Request, against the one before" } else { "Request" };
        let mut extras = vec![
            ("Raw reply", step.page(Page::Reply)),
            ("Context", step.window()),
            (heading, step.request_for_export(request, earlier)),
        ];
        if index == 0 || step.turn().next().is_some_and(|first| first.number() == step.number()) {
            extras.push(("Timeline of the turn", step.page(Page::Time)));
        }
        let mut blocks = step.page(Page::Step);
        if let Some(facts) = blocks.first_mut() {
            facts.title.clear();
        }
        Chapter { index, title: step.headline(), blocks, extras }
    }
}
