//! All the commands of one agent. None outlives it, unless the user has said so.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::join_all;
use tokio::sync::mpsc::UnboundedSender;

use super::{Invocation, Job, Owner, Spool};
use crate::bus::{Event, JobCommand, JobState, JobView};

/// The output of this many commands that have ended can still be read.
const ENDED_KEPT: usize = 20;
const MOST_RUNNING: usize = 16;

#[derive(Clone)]
pub struct Jobs {
    owner: Owner,
    /// For output that does not fit in memory, and that of jobs which stay.
    folder: PathBuf,
    events: UnboundedSender<Event>,
    table: Arc<Mutex<Table>>,
}

#[derive(Default)]
struct Table {
    jobs: Vec<Job>,
    /// Long texts that no command printed, each with its name.
    texts: VecDeque<(String, Spool)>,
    /// By serial, the session of each job that is not the open session's.
    away: HashMap<u32, String>,
    serials: u32,
    ids: u32,
}

impl Table {
    /// The jobs that the model of the open session may know of.
    fn own(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| !self.away.contains_key(&job.state().view.serial))
    }
}

impl Jobs {
    /// Ids go on from `last_id`, so that one from earlier in the session means nothing new.
    pub fn new(folder: PathBuf, last_id: u32, events: UnboundedSender<Event>) -> Self {
        Self {
            owner: Owner::unique(),
            folder,
            events,
            table: Arc::new(Table { ids: last_id, ..Table::default() }.into()),
        }
    }

    pub fn owner(&self) -> &Owner {
        &self.owner
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self, invocation: Invocation) -> io::Result<Job> {
        let mut table = self.table();
        let has_ended = |job: &Job| job.state().exit.is_some();
        let ended = table.jobs.iter().filter(|job| has_ended(job)).count();
        if table.jobs.len() - ended >= MOST_RUNNING {
            return Err(io::Error::other(format!(
                "{MOST_RUNNING} jobs are running. Stop one first."
            )));
        } else if let Some(oldest) =
            table.jobs.iter().position(has_ended).filter(|_| ended >= ENDED_KEPT)
        {
            table.jobs.remove(oldest);
        }
        table.serials += 1;
        let view = JobView {
            serial: table.serials,
            command: invocation.command.into(),
            is_awaited: true,
            ..JobView::default()
        };
        let mark = self.owner.mark(view.serial);
        let job = Job::start(
            invocation,
            view,
            mark,
            Spool::in_folder(self.folder.clone()),
            self.events.clone(),
        )?;
        table.jobs.push(job.clone());
        Ok(job)
    }

    /// The jobs of the session that is `left` go on running for the user, but the model of the one
    /// that is `entered` knows only its own. Its ids go on from `last_id`, and those up to `shared` go with it.
    pub fn change_session(&self, left: &str, entered: &str, last_id: u32, shared: u32) {
        let table = &mut *self.table();
        for job in &table.jobs {
            let view = &job.state().view;
            if view.id.is_none_or(|id| id > shared) {
                table.away.entry(view.serial).or_insert_with(|| left.into());
            }
        }
        table.away.retain(|_, session| session != entered);
        table.ids = last_id;
    }

    /// Makes it a job that the model can refer to.
    pub fn number(&self, job: &Job) -> u32 {
        let mut table = self.table();
        table.ids = table.ids.saturating_add(1);
        job.update(|state| state.view.id = Some(table.ids));
        table.ids
    }

    pub fn find(&self, is_it: impl Fn(&JobView) -> bool) -> Option<Job> {
        self.table().own().find(|job| is_it(&job.state().view)).cloned()
    }

    /// The jobs that have ended since the model last heard of them, each with how.
    pub fn newly_ended(&self) -> Vec<(u32, String)> {
        let news = |job: &Job| {
            let mut state = job.state();
            let (Some(id), JobState::Ended(how)) = (state.view.id, state.view.state.clone()) else {
                return None;
            };
            (!std::mem::replace(&mut state.end_is_told, true)).then_some((id, how))
        };
        self.table().own().filter_map(news).collect()
    }

    /// Those that have an id, in words.
    pub fn list(&self) -> Vec<String> {
        let describe = |job: &Job| {
            let view = job.state().view.clone();
            Some(format!("{} (`{}`)", view.id?, crate::plain::one_line(&view.command, 60)))
        };
        self.table().own().filter_map(describe).collect()
    }

    /// The path under which the model can read all that it has printed.
    pub fn output_name(&self, view: &JobView) -> String {
        format!("output:{}", &blake3::hash(self.owner.mark(view.serial).as_bytes()).to_hex()[..6])
    }

    pub fn spool(&self, name: &str) -> Option<Spool> {
        let text =
            self.table().texts.iter().find(|(known, _)| known == name).map(|entry| entry.1.clone());
        text.or_else(|| {
            Some(self.find(|view| self.output_name(view) == name)?.state().output.spool())
        })
    }

    /// `text` cut as a command's output would be, and kept so that the gap can be read.
    pub fn capped(&self, text: &str, budget: usize) -> String {
        if text.len() <= budget {
            return text.into();
        }
        let mut spool = Spool::in_folder(self.folder.clone());
        text.split_inclusive('\n').for_each(|line| spool.push(line));
        let name = format!("output:{}", &blake3::hash(text.as_bytes()).to_hex()[..6]);
        let excerpt = spool.excerpt(Default::default(), budget, Some(&name));
        let texts = &mut self.table().texts;
        texts.push_front((name, spool));
        texts.truncate(ENDED_KEPT);
        excerpt
    }

    pub fn handle_command(&self, serial: u32, command: JobCommand) {
        let job = self.table().jobs.iter().find(|job| job.state().view.serial == serial).cloned();
        if let Some(job) = job {
            job.handle_command(command);
        }
    }

    /// Ends them all, and says what is left running.
    pub async fn shut_down(&self) -> Vec<String> {
        let all = std::mem::take(&mut self.table().jobs);
        let stays = |job: &&Job| {
            let state = job.state();
            state.view.stays && state.exit.is_none()
        };
        let (staying, ending): (Vec<&Job>, Vec<&Job>) = all.iter().partition(stays);
        join_all(ending.into_iter().map(Job::stop)).await;
        self.owner.sweep(&Vec::from_iter(staying.iter().map(|job| job.mark())));
        let leave = |job: &Job| {
            let JobView { pid, command, .. } = job.state().view.clone();
            let command = crate::plain::one_line(&command, 80);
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

    /// A command whose terminal closes is hung up on, so a `cat` goes on holding it.
    fn leave(&self, job: &Job, pid: u32) -> io::Result<PathBuf> {
        let path = self.folder.join(format!("job-{pid}.log"));
        let log = File::options().create(true).append(true).mode(0o600).open(&path)?;
        let mut holder = std::process::Command::new("/bin/sh");
        holder
            .args(["-c", "trap '' HUP; exec cat"])
            .stdin(job.pty().hand_over()?)
            .stdout(log)
            .stderr(Stdio::null());
        holder.env_clear().env("PATH", "/usr/bin:/bin").process_group(0).spawn().map(|_| path)
    }
}
