//! The threads on which agents and a project's first checkpoint run, so that neither can hold up a front end.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Context;
use tokio::runtime::{Builder, Runtime};

use crate::agent::{Agent, AgentConfig};
use crate::bus::{self, Approve, FrontEnd};
use crate::policy::Policy;
use crate::undo::ChangeLog;

/// Unoptimised, the loop's nested futures come near the default of 2 MiB.
pub(super) const AGENT_STACK_BYTES: usize = 16 << 20;

pub fn runtime() -> anyhow::Result<Runtime> {
    Builder::new_current_thread().enable_all().build().context("cannot start")
}

/// Starts an agent, which ends when its front end is dropped. Join its thread before exiting: it may have a
/// command to stop and a last event to log, and it names the jobs that are left running.
pub fn start_agent(config: AgentConfig) -> anyhow::Result<(FrontEnd, JoinHandle<Vec<String>>)> {
    let (runtime, (front_end, agent_end)) = (runtime()?, bus::connect());
    let serve = move || {
        let left_running = runtime.block_on(async { Agent::new(config, agent_end).serve().await });
        // A cancelled search or name lookup may still be winding down.
        runtime.shutdown_background();
        left_running
    };
    let thread =
        std::thread::Builder::new().name("agent".into()).stack_size(AGENT_STACK_BYTES).spawn(serve);
    Ok((front_end, thread.context("cannot start")?))
}

/// A project's first checkpoint, which reads every file, taken in the background. Dropping this ends all
/// checkpoints of the project, so it is kept until the last agent has ended.
pub struct WarmUp {
    change_log: Arc<ChangeLog>,
    thread: Option<JoinHandle<()>>,
}

impl WarmUp {
    /// Takes the checkpoint only if the agent of `config` may come to run a command.
    pub fn start(config: &AgentConfig) -> Self {
        let Policy { attended, has_reviewer, approve, allowed, dry_run, .. } = &config.policy;
        let may_run =
            *attended || *has_reviewer || *approve != Approve::None || !allowed.is_empty();
        let change_log = Arc::clone(&config.services.change_log);
        let shared = Arc::clone(&change_log);
        // If it fails, the next one says why.
        let take = move || drop(shared.checkpoints().take());
        let is_wanted =
            may_run && !dry_run && config.backend.is_some() || config.external.is_some();
        Self {
            change_log,
            thread: is_wanted.then(|| std::thread::Builder::new().spawn(take).ok()).flatten(),
        }
    }
}

impl Drop for WarmUp {
    fn drop(&mut self) {
        self.change_log.abandon_checkpoints();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
