//! The running commands, as the screen knows them.

use crate::bus::{JobState, JobView};

/// The length of the list beyond which jobs that have ended are dropped.
const MOST_LISTED: usize = 20;

#[derive(Default)]
pub struct Jobs {
    all: Vec<JobView>,
}

pub fn has_ended(job: &JobView) -> bool {
    matches!(job.state, JobState::Ended(_))
}

impl Jobs {
    /// The jobs in the order in which they started.
    pub fn all(&self) -> &[JobView] {
        &self.all
    }

    pub fn update(&mut self, mut view: JobView) {
        view.raw = Vec::new();
        match self.all.iter_mut().find(|job| job.serial == view.serial) {
            Some(known) => *known = view,
            None => self.all.push(view),
        }
        let is_full = self.all.len() > MOST_LISTED;
        self.all.retain(|job| !has_ended(job) || (job.id.is_some() && !is_full));
    }

    pub fn running(&self) -> usize {
        self.all.iter().filter(|job| job.id.is_some() && !has_ended(job)).count()
    }

    /// The command that the agent is waiting for.
    pub fn awaited(&self) -> Option<&JobView> {
        self.all.iter().rfind(|job| job.is_awaited && !has_ended(job))
    }

    /// A command that is waiting for input, and whether that input is hidden.
    pub fn waiting(&self) -> Option<(&JobView, bool)> {
        self.all.iter().rev().find_map(|job| match job.state {
            // A server that takes keys as well has no need of them.
            JobState::Waiting { hidden } if hidden || job.is_awaited => Some((job, hidden)),
            _ => None,
        })
    }

    pub fn awaits_password(&self) -> bool {
        self.waiting().is_some_and(|(_, hidden)| hidden)
    }
}
