//! The keys of the jobs view, and of a command that the user is attached to.

use super::{App, Effect, Overlay};
use crate::bus::{Command, JobCommand};
use crate::ui::jobs::{Attached, has_ended};
use crate::ui::keymap::JobAct;

impl App {
    pub(super) fn act_on_jobs(&mut self, act: JobAct) {
        let current =
            self.jobs.current().filter(|job| !has_ended(job)).map(|job| (job.serial, job.stays));
        match (act, current) {
            (JobAct::Open, _) => {
                let wanted = self
                    .jobs
                    .waiting()
                    .map(|(job, _)| job)
                    .or(self.jobs.awaited().filter(|_| self.jobs.all.len() == 1));
                let is_hidden = self.jobs.waiting().is_some_and(|(_, hidden)| hidden);
                self.jobs.attached =
                    wanted.map(|job| Attached { serial: job.serial, terminal: None });
                // What is there may be the password, typed in the wrong place.
                if is_hidden && !self.prompt.is_empty() {
                    self.prompt.clear();
                }
                self.overlay = Some(Overlay::Jobs);
            }
            (JobAct::Attach, Some((serial, _))) => {
                self.jobs.attached = Some(Attached { serial, terminal: None })
            }
            (JobAct::Stop, Some((serial, _))) => self.tell_job(serial, JobCommand::Stop),
            (JobAct::Stay, Some((serial, stays))) => {
                self.tell_job(serial, JobCommand::Stay(!stays))
            }
            (JobAct::Detach, _) => {
                self.jobs
                    .attached
                    .take()
                    .into_iter()
                    .for_each(|it| self.tell_job(it.serial, JobCommand::Detach));
                self.jobs.all.retain(|job| job.id.is_some() || !has_ended(job));
                (self.jobs.selected, self.overlay) = (0, None);
            }
            (JobAct::Attach | JobAct::Stop | JobAct::Stay, None) => {}
        }
    }

    pub(super) fn tell_job(&mut self, serial: u32, command: JobCommand) {
        self.tell(Command::Job(serial, command));
    }

    /// Makes the attached command's terminal as large as the room for it.
    pub fn fit_terminal(&mut self, rows: u16, columns: u16) {
        let Some(Attached { serial, terminal }) = &mut self.jobs.attached else {
            return;
        };
        if terminal.as_ref().is_none_or(|it| it.screen().size() != (rows, columns)) {
            *terminal = Some(vt100::Parser::new(rows, columns, 0));
            self.effects
                .push(Effect::Send(Command::Job(*serial, JobCommand::Attach { rows, columns })));
        }
    }
}
