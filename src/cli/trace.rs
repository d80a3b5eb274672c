//! `stepglass trace`: a stored session, in full.

use anyhow::ensure;
use clap::Args;

use super::narrate::{Detail, narrate};
use super::print;
use crate::bus::Event;
use crate::config::Folders;
use crate::plain;
use crate::session::Archive;

#[derive(Args)]
pub struct Trace {
    /// From `stepglass sessions`; its start is enough
    id: String,

    /// Only this step
    #[arg(long, value_name = "N")]
    step: Option<u32>,
}

impl Trace {
    pub fn execute(self) -> anyhow::Result<u8> {
        let events = Archive::at(&Folders::find()?.data).load(&self.id)?;
        let (mut text, mut current, mut steps) = (String::new(), None, 0);
        for event in &events {
            match event {
                Event::Request { step, .. } => (current, steps) = (Some(*step), *step),
                Event::Prompt { .. } => current = None,
                _ => {}
            }
            if self.step.is_none() || self.step == current {
                text.push_str(&narrate(event, Detail::Full));
            }
        }
        let steps = plain::counted(steps as usize, "step");
        ensure!(!text.is_empty(), "session {} has {steps}, counted from 1.", self.id);
        Ok(print::status(print::out(&text)))
    }
}
