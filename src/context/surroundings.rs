//! Tells the model where and when it works.

use std::env::consts::{ARCH, OS};
use std::sync::Arc;
use std::time::Duration;

use crate::agent_io::{Abort, AgentIo, in_background};
use crate::bus::{Event, Surroundings};
use crate::conversation::Conversation;
use crate::workspace::{Scratch, Workspace};
use crate::{plain, process};

/// The longest that a request waits for `git status`.
const GIT_PATIENCE: Duration = Duration::from_millis(500);

/// Starts to find out what the model has to be told, which is nothing unless the folder, the date or the
/// branch is new to it. `timeout` is that of a command which sets none.
pub fn look(
    conversation: &Conversation,
    workspace: &Arc<Workspace>,
    timeout: Duration,
) -> Option<impl Future<Output = Surroundings> + use<>> {
    let folder = workspace.root().to_string_lossy().into_owned();
    let date =
        jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string();
    let branch = workspace.repository().and_then(|repository| repository.branch());
    let told = conversation
        .instructions
        .later_surroundings
        .iter()
        .chain(&conversation.instructions.surroundings)
        .next();
    if told
        .is_some_and(|told| (&told.folder, &told.date, &told.branch) == (&folder, &date, &branch))
    {
        return None;
    }
    let (workspace, shared) = (Arc::clone(workspace), Arc::clone(workspace));
    let status =
        workspace.repository().map(|_| in_background(move || shared.repository()?.is_dirty()));
    Some(async move {
        let git = match status {
            None => "not in git".into(),
            Some(status) => {
                let head = branch.as_ref().map_or("git HEAD detached".into(), |name| {
                    format!("git branch {}", plain::one_line(name, 200))
                });
                match tokio::time::timeout(GIT_PATIENCE, status).await {
                    Ok(Ok(Some(true))) => {
                        format!("{head}, dirty: uncommitted changes at this point")
                    }
                    Ok(Ok(Some(false))) => format!("{head}, clean at this point"),
                    _ => head,
                }
            }
        };
        let (shell, seconds) = (process::usual_shell(), timeout.as_secs());
        let scratch = Scratch::of(&workspace).map(|scratch| {
            format!("\nScratch folder for throwaway files: {}", scratch.path().display())
        });
        let text = format!(
            "Project folder: {folder} ({git})\nSystem: {OS} {ARCH}. Shell: {shell}, default timeout {seconds} s. Date: {date}{}",
            scratch.unwrap_or_default()
        );
        Surroundings { text, folder, date, branch }
    })
}

/// Records what [`look`] finds.
pub async fn record(
    io: &mut AgentIo,
    looking: Option<impl Future<Output = Surroundings>>,
) -> Result<(), Abort> {
    let Some(looking) = looking else { return Ok(()) };
    let found = io.inbox.unless_cancelled(looking).await?;
    io.journal.record(Event::Surroundings(found))
}
