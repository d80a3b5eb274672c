//! A long-lived program that works in the project by itself, as another agent does.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use itertools::chain;
use tokio::io::AsyncRead;
use tokio::process::ChildStdin;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::io::InspectReader;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::meter::Meter;
use super::{DRAIN_TIME, Exit, Output, Owner, Service, usual_shell};
use crate::config::KnownSecrets;
use crate::os;
use crate::undo::Activity;

const LAST_OUTPUT_BYTES: usize = 1500;
/// Ends a process group when its own input closes, which it does even if stepglass is killed.
const WATCHDOG: &str = r#"read -r _; kill -s KILL -- "$1""#;

/// When it exits or is dropped, all that it has started is ended too.
pub struct Supervised {
    errors: Arc<Mutex<Output>>,
    task: JoinHandle<Option<Exit>>,
    stop: DropGuard,
}

/// Ends what has left the program's session.
struct Sweeper(Owner);

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.0.sweep(&[]);
    }
}

impl Supervised {
    /// Starts `command` through the shell, and notes its writes in `activity`. Unlike any other program
    /// it keeps the provider keys, as it asks a model of its own.
    pub fn start(
        command: &str,
        mut variables: BTreeMap<String, String>,
        folder: &Path,
        activity: &Activity,
    ) -> io::Result<(Self, impl AsyncRead + Unpin + use<>, ChildStdin)> {
        let keys = KnownSecrets::variables().into_iter();
        variables.extend(keys.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))));
        let (sweeper, arguments) =
            (Sweeper(Owner::unique()), ["-c", "--", command].map(String::from));
        let (mut service, output, input) =
            Service::start(&sweeper.0, usual_shell(), &arguments, &variables, folder)?;
        let (errors, stop) = (Arc::clone(&service.errors), CancellationToken::new());
        let (mut meter, stopped) =
            (Meter::start(service.session.leader, Some(activity)), stop.clone());
        let printed = meter.printed();
        let output = InspectReader::new(output, move |bytes: &[u8]| printed.add(bytes.len()));
        let group = service.session.leader.map(|leader| format!("-{leader}"));
        let arguments = Vec::from_iter(chain(["-c", WATCHDOG, "sh"].map(String::from), group));
        let watchdog = Service::start(&sweeper.0, "/bin/sh", &arguments, &BTreeMap::new(), folder)?;
        let task = tokio::spawn(async move {
            let exit = stopped.run_until_cancelled(meter.wait(&mut *service.session.child)).await;
            drop((meter, watchdog, service, sweeper));
            exit?.ok()
        });
        Ok((Self { errors, task, stop: stop.drop_guard() }, output, input))
    }

    pub fn has_exited(&self) -> bool {
        self.task.is_finished()
    }

    /// Gives it `grace` to exit, and then ends it. Returns how it has exited by itself, and the end of its standard error.
    pub async fn end(mut self, grace: Duration) -> (Option<Exit>, String) {
        let exit = match timeout(grace, &mut self.task).await {
            Ok(exit) => exit,
            Err(_) => {
                drop(self.stop);
                self.task.await
            }
        };
        // The task that reads its last words has the other reference.
        let drained = async {
            while Arc::strong_count(&self.errors) > 1 {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = timeout(DRAIN_TIME, drained).await;
        let all = os::lock(&self.errors).take_unsent(1 << 20, None);
        // A secret that has been cut is no longer found.
        let last =
            crate::plain::tail(KnownSecrets::all().masked(&all).trim(), LAST_OUTPUT_BYTES).into();
        (exit.ok().flatten(), last)
    }
}
