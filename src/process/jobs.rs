//! All the commands of one agent. None outlives it, unless the user has said so.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::mpsc::UnboundedSender;

use super::{Invocation, Job, Owner, Spool, State};
use crate::bus::{Event, JobCommand, JobView};
use crate::{os, plain};

/// The output of this many commands that have ended can still be read.
const ENDED_KEPT: usize = 20;
const MOST_RUNNING: usize = 16;

/// A handle to one agent's commands.
#[derive(Clone)]
pub struct Jobs {
    owner: Owner,
    /// The folder for output that does not fit in memory, and that of jobs which stay.
    folder: PathBuf,
    events: UnboundedSender<Event>,
    table: Arc<Mutex<Table>>,
}

#[derive(Default)]
struct Table {
    jobs: Vec<Arc<Job>>,
    /// Long texts that no command printed, each with its name.
    texts: VecDeque<(String, Spool)>,
    last_serial: u32,
    last_id: u32,
}

impl Table {
    /// The jobs that the model of the open session may know of.
    fn own(&self) -> impl Iterator<Item = &Arc<Job>> {
        self.jobs.iter().filter(|job| job.state().other_session.is_none())
    }
}

impl Jobs {
    /// Ids go on from `last_id`, so that one from earlier in the session means nothing new.
    pub fn new(folder: PathBuf, last_id: u32, events: UnboundedSender<Event>) -> Self {
        let table = Arc::new(Table { last_id, ..Table::default() }.into());
        Self { owner: Owner::unique(), folder, events, table }
    }

    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    /// Starts a command, and forgets the oldest that has ended if too many are kept.
    pub fn start(&self, invocation: Invocation) -> io::Result<Arc<Job>> {
        let mut table = os::lock(&self.table);
        let has_ended = |job: &Arc<Job>| job.state().exit.is_some();
        let ended = table.jobs.iter().filter(|job| has_ended(job)).count();
        if table.jobs.len() - ended >= MOST_RUNNING {
            let cause = format!("{MOST_RUNNING} jobs are running. Stop one first.");
            return Err(io::Error::other(cause));
        } else if ended >= ENDED_KEPT
            && let Some(oldest) = table.jobs.iter().position(has_ended)
        {
            table.jobs.remove(oldest);
        }
        table.last_serial += 1;
        let (serial, command) = (table.last_serial, invocation.command.into());
        let view = JobView { serial, command, is_awaited: true, ..JobView::default() };
        let spool = Spool::in_folder(self.folder.clone());
        let job =
            Job::start(invocation, view, self.owner.mark(serial), spool, self.events.clone())?;
        table.jobs.push(job.clone());
        Ok(job)
    }

    /// The jobs of the session that is `left` go on running for the user, but the model of the one
    /// that is `entered` knows only its own. Its ids go on from `last_id`, and those up to `shared` go with it.
    pub fn change_session(&self, left: &str, entered: &str, last_id: u32, shared: u32) {
        let mut table = os::lock(&self.table);
        for mut state in table.jobs.iter().map(|job| job.state()) {
            if state.view.id.is_none_or(|id| id > shared) {
                state.other_session.get_or_insert_with(|| left.into());
            }
            state.other_session.take_if(|session| session == entered);
        }
        table.last_id = last_id;
    }

    /// Gives `job` an id, by which the model can refer to it.
    pub fn number(&self, job: &Job) -> u32 {
        let mut table = os::lock(&self.table);
        table.last_id = table.last_id.saturating_add(1);
        job.update(|state| state.view.id = Some(table.last_id));
        table.last_id
    }

    /// The first job of the open session that `is_wanted` accepts.
    pub fn find(&self, is_wanted: impl Fn(&JobView) -> bool) -> Option<Arc<Job>> {
        os::lock(&self.table).own().find(|job| is_wanted(&job.state().view)).cloned()
    }

    /// The jobs that have ended since the model last heard of them, each with how.
    pub fn newly_ended(&self) -> Vec<(u32, String)> {
        let news = |job: &Arc<Job>| {
            let mut state = job.state();
            let news = state.view.id.zip(state.ending())?;
            (!std::mem::replace(&mut state.end_is_told, true)).then_some(news)
        };
        os::lock(&self.table).own().filter_map(news).collect()
    }

    /// Describes each job that has an id.
    pub fn list(&self) -> Vec<String> {
        let describe = |job: &Arc<Job>| {
            let view = job.state().view.clone();
            Some(format!("{} (`{}`)", view.id?, plain::one_line(&view.command, 60)))
        };
        os::lock(&self.table).own().filter_map(describe).collect()
    }

    /// The path under which the model can read all that a job has printed.
    pub fn output_name(&self, view: &JobView) -> String {
        output_path(&self.owner.mark(view.serial))
    }

    /// The output that is kept under the path `name`.
    pub fn spool(&self, name: &str) -> Option<Spool> {
        if let Some(job) = self.find(|view| self.output_name(view) == name) {
            return Some(job.state().output.spool());
        }
        let table = os::lock(&self.table);
        table.texts.iter().find(|(known, _)| known == name).map(|(_, spool)| spool.clone())
    }

    /// `text` cut as a command's output would be, and kept so that the gap can be read.
    pub fn capped(&self, text: &str, budget: usize) -> String {
        if text.len() <= budget {
            return text.into();
        }
        let mut spool = Spool::in_folder(self.folder.clone());
        for line in text.split_inclusive('\n') {
            spool.push(line);
        }
        let name = output_path(text);
        let excerpt = spool.excerpt(Default::default(), budget, Some(&name));
        let texts = &mut os::lock(&self.table).texts;
        texts.push_front((name, spool));
        texts.truncate(ENDED_KEPT);
        excerpt
    }

    pub fn handle_command(&self, serial: u32, command: JobCommand) {
        let table = os::lock(&self.table);
        if let Some(job) = table.jobs.iter().find(|job| job.state().view.serial == serial) {
            job.handle_command(command);
        }
    }

    /// Ends them all, and says what is left running.
    pub async fn shut_down(&self) -> Vec<String> {
        let all = std::mem::take(&mut os::lock(&self.table).jobs);
        let stays = |state: &State| state.view.stays && state.exit.is_none();
        let (staying, ending): (Vec<_>, Vec<_>) = all.iter().partition(|job| stays(&job.state()));
        join_all(ending.iter().map(|job| job.stop())).await;
        self.owner.sweep(&Vec::from_iter(staying.iter().map(|job| job.mark.as_str())));
        let leave = |job: &Arc<Job>| {
            let JobView { pid, command, .. } = job.state().view.clone();
            let command = plain::one_line(&command, 80);
            match self.leave(job, pid) {
                Ok(log) => format!(
                    "`{command}` is still running, and writes to {}. To stop it: kill -- -{pid}",
                    log.display()
                ),
                Err(error) => format!("`{command}` could not be left running: {error}"),
            }
        };
        staying.into_iter().map(leave).collect()
    }

    /// Leaves `job` running, and returns the path of its log. A command whose terminal closes is hung
    /// up on, so a `cat` goes on holding that.
    fn leave(&self, job: &Job, pid: u32) -> io::Result<PathBuf> {
        let path = self.folder.join(format!("job-{pid}.log"));
        let log = File::options().create(true).append(true).mode(0o600).open(&path)?;
        let mut holder = std::process::Command::new("/bin/sh");
        holder.args(["-c", "trap '' HUP; exec cat"]);
        holder.stdin(job.pty.hand_over()?).stdout(log).stderr(Stdio::null());
        holder.env_clear().env("PATH", "/usr/bin:/bin").process_group(0).spawn().map(|_| path)
    }
}

/// A path for saved output, made from some text that is unique to it.
fn output_path(unique: &str) -> String {
    format!("output:{}", &blake3::hash(unique.as_bytes()).to_hex()[..6])
}
