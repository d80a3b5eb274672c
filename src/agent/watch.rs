//! The watched command. It runs in a scratch copy on the files as each step left them, while the loop goes on.

use std::sync::Arc;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Agent;
use crate::agent_io::{Abort, AgentIo, Trouble};
use crate::bus::{Check, Delta, Event, Fork, Watched};
use crate::config::Settings;
use crate::executor::{Approver, Copy};
use crate::locale::t;
use crate::process::Sandbox;
use crate::services::Services;
use crate::undo::{FilesThen, Write};

/// A step whose files are to be checked.
struct Order {
    session: String,
    command: String,
    step: u32,
    /// The checkpoint that was taken last, and the first step whose writes it lacks.
    snapshot: Option<(blake3::Hash, u32)>,
    /// The turn and the number of programs so far. While those stay, so do the ignored files.
    age: (u32, u32),
    wanted: CancellationToken,
}

/// The session and the result of an order, unless that was called off.
pub type Verdict = Option<(String, Watched)>;

/// The agent's end of the task that runs the checks, one after the other.
pub struct Watcher {
    orders: UnboundedSender<Order>,
    results: UnboundedReceiver<Verdict>,
    outstanding: usize,
    /// Where the session has been forked while checks were under way.
    fork: Option<Fork>,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Watcher {
    fn start(
        services: Services,
        settings: Settings,
        show: impl Fn(Delta) + Send + 'static,
    ) -> Self {
        let ((orders, mut ordered), (done, results)) =
            (unbounded_channel::<Order>(), unbounded_channel());
        let stop = CancellationToken::new();
        let mut worker =
            Worker { services, settings, stop: stop.clone(), copy: None, latest: None };
        let working = stop.clone().run_until_cancelled_owned(async move {
            while let Some(order) = ordered.recv().await {
                let watched = order.wanted.run_until_cancelled(worker.watch(&order)).await;
                watched.iter().for_each(|watched| show(Delta::Watched(watched.clone())));
                let _ = done.send(watched.map(|watched| (order.session, watched)));
            }
        });
        let task = tokio::spawn(async move { working.await.unwrap_or_default() });
        Self { orders, results, outstanding: 0, fork: None, stop, task }
    }

    /// The next result. It never comes if no check is under way.
    pub async fn next(watcher: &mut Option<Self>) -> Verdict {
        if let Some(watcher) = watcher
            && let Some(result) = watcher.results.recv().await
        {
            return result;
        }
        std::future::pending().await
    }

    /// Notes that the agent has gone over to the session with these `events`.
    pub fn enter(&mut self, events: &[Event]) {
        self.fork = if let Some(Event::Session { fork, .. }) = events.first() {
            fork.clone()
        } else {
            None
        };
    }

    /// Ends the check that is running, and removes the copy.
    pub async fn stop(self) {
        self.stop.cancel();
        let _ = self.task.await;
    }
}

struct Worker {
    services: Services,
    settings: Settings,
    stop: CancellationToken,
    /// The copy, with the age of the order that it was made for.
    copy: Option<(Arc<Copy>, (u32, u32))>,
    /// The session and the command of the latest check, and whether that passed.
    latest: Option<(String, String, bool)>,
}

impl Worker {
    async fn watch(&mut self, order: &Order) -> Watched {
        let (check, turned_red) = self.check(order).await.unwrap_or_else(|error| {
            let (command, output) = (order.command.clone(), format!("{error:#}"));
            (
                Check {
                    command,
                    ending: "Not run".into(),
                    output,
                    unrunnable: true,
                    ..Check::default()
                },
                false,
            )
        });
        Watched { step: order.step, check, turned_red }
    }

    /// Checks the files after the step, and says whether that has turned the check red.
    async fn check(&mut self, order: &Order) -> anyhow::Result<(Check, bool)> {
        let Order { session, command, step, snapshot, age, .. } = order;
        let (services, settings, stop) =
            (self.services.clone(), self.settings.clone(), self.stop.clone());
        let (copy, id) = (self.copy.clone().map(|(copy, _)| copy), session.clone());
        let preparing = tokio::task::spawn_blocking(move || {
            let new =
                || Copy::of(&services.workspace, &settings, &|| stop.is_cancelled()).map(Arc::new);
            anyhow::Ok((copy.map_or_else(new, Ok)?, services.change_log.past()?.writes_of(&id)))
        });
        let (copy, mut writes) = preparing.await??;
        let is_stale = self.copy.get_or_insert((Arc::clone(&copy), *age)).1 != *age;
        let limit = self.settings.check_timeout;
        // A job's writes are recorded late, under the step that started it.
        writes.sort_by_key(|write| write.origin.step);
        let ahead_of = |step: u32| writes.partition_point(|write: &Write| write.origin.step < step);
        let (root, held) =
            snapshot.map_or((None, 0), |(root, first)| (Some(root), ahead_of(first)));
        let own = ahead_of(*step)..ahead_of(step.saturating_add(1));
        let check =
            copy.check_at(FilesThen::of(&writes, root, held, own.end), command, limit).await?;
        // It may lack what has been installed since it was made.
        if !check.passed && is_stale {
            self.copy = None;
            drop(copy);
            return Box::pin(self.check(order)).await;
        }
        let latest = self.latest.replace((session.clone(), command.clone(), check.passed));
        // The user may have changed files between two turns.
        let known = latest
            .filter(|latest| (&latest.0, &latest.1) == (session, command) && own.start > held);
        let turned_red = match known {
            _ if check.passed || check.unrunnable => false,
            Some((.., had_passed)) => had_passed,
            None => {
                copy.check_at(FilesThen::before(&writes, root, held, own), command, limit)
                    .await?
                    .passed
            }
        };
        Ok((check, turned_red))
    }
}

impl Agent {
    /// Has the latest step checked if it has changed files. Only a breakpoint on `red` makes the loop wait for that.
    pub(super) async fn watch_step(&mut self) -> Result<(), Abort> {
        let is_first = self.watcher.is_none();
        let (AgentIo { journal, inbox }, environment) = (&self.io, self.executor.environment());
        let conversation = journal.conversation();
        let changing = conversation.turn().next().filter(|step| !step.changed.is_empty());
        let is_unwatched = changing.is_some() && inbox.debugger.watch().is_none();
        if let Some((step, command)) = changing.zip(inbox.debugger.watch()) {
            let (services, settings) = (&environment.services, &environment.settings);
            let watcher = self.watcher.get_or_insert_with(|| {
                Watcher::start(services.clone(), settings.clone(), journal.deltas())
            });
            let (session, snapshot) = (journal.session().into(), conversation.current.snapshot);
            let order = Order {
                session,
                command: command.into(),
                step: step.number,
                snapshot,
                age: (conversation.latest.turn, conversation.latest.program),
                wanted: inbox.debugger.watching(),
            };
            watcher.outstanding += usize::from(watcher.orders.send(order).is_ok());
        }
        if is_unwatched {
            self.io.inbox.debugger.notice(Trouble::Red, &t!("watch-none-for-red"));
        } else if is_first && self.watcher.is_some() && Sandbox::new(Vec::new()).is_none() {
            self.io.journal.warn(t!("copy-unconfined"))?;
        }
        self.record_watched(self.io.inbox.debugger.breaks_on(Trouble::Red)).await
    }

    /// A script gets the last verdicts before the end of the turn.
    pub(super) async fn finish_watching(&mut self) -> Result<(), Abort> {
        self.record_watched(!self.approver.is_attended()).await
    }

    /// Logs the results that have come and, if it `waits`, all that are still to come.
    async fn record_watched(&mut self, waits: bool) -> Result<(), Abort> {
        while let Some(watcher) = self.watcher.as_mut().filter(|watcher| watcher.outstanding > 0) {
            let result = match waits {
                true => self.io.inbox.unless_cancelled(watcher.results.recv()).await?,
                false => watcher.results.try_recv().ok(),
            };
            let Some(result) = result else { break };
            self.take_watched(result);
        }
        Ok(())
    }

    pub(super) fn take_watched(&mut self, verdict: Verdict) {
        let Some(watcher) = &mut self.watcher else { return };
        watcher.outstanding = watcher.outstanding.saturating_sub(1);
        let is_of_this_session = |(session, watched): &(String, Watched)| {
            session == self.io.journal.session()
                || watcher.fork.iter().any(|it| it.from == *session && it.keeps_step(watched.step))
        };
        let Some((_, watched)) = verdict.filter(is_of_this_session) else { return };
        if watched.turned_red && self.io.inbox.status().is_busy {
            self.io.inbox.debugger.notice(Trouble::Red, &t!("watch-red-at", step = watched.step));
        }
        self.io.journal.record_result(Event::Watched(watched));
    }
}
