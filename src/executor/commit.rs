//! A commit that the user has asked for: approved, and then made by git in a terminal of its own, so
//! that hooks and signing work as they do in the user's shell.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::action::{ActionContext, EarlyEnd, Environment};
use super::{jobs, watch};
use crate::agent_io::Abort;
use crate::bus::{Cause, Change, Commit, Observation, Proposal, Run, Target};
use crate::config::LONGEST_WAIT_SECONDS;
use crate::locale::{self, t};
use crate::plain;
use crate::undo::{CommitPlan, CommitScope};
use crate::workspace::{ProjectPath, Version, list};

const SCRIPT: &str = include_str!("../../assets/commit.sh");

/// Works out what a commit of `scope` would hold right now.
pub async fn plan_commit(
    environment: &Environment,
    session: String,
    scope: CommitScope,
) -> Result<CommitPlan, Abort> {
    let planned = environment.in_change_log(move |log| log.plan_commit(&session, scope)).await?;
    planned.map_err(|error| Abort::Failed(format!("{error:#}")))
}

/// Asks the user about `plan` with `message`, makes the commit, and records the observation.
pub async fn commit(
    context: &mut ActionContext<'_>,
    scope: CommitScope,
    plan: CommitPlan,
    message: String,
) -> Result<(), Abort> {
    let result = approve_and_run(context, scope, plan, message).await;
    context.observe(result)
}

async fn approve_and_run(
    context: &mut ActionContext<'_>,
    scope: CommitScope,
    plan: CommitPlan,
    message: String,
) -> Result<Observation, EarlyEnd> {
    let top = context.environment.services.workspace.top().to_owned();
    let folder = top.to_string_lossy().into();
    let run = Run { folder, timeout_seconds: LONGEST_WAIT_SECONDS, ..Run::default() };
    let to = Target::Commit(Box::new(describe(&plan)));
    let proposal = Proposal::Command(Run { command: message.clone(), to, ..run.clone() });
    let ruling = context.rule(&proposal)?;
    let message = match context.approve(ruling, &proposal).await?.edited {
        Some(Proposal::Command(edited)) => edited.command,
        _ => message,
    };

    let checkpoint = watch::checkpoint(context).await?;
    let session = context.io.journal.session().into();
    let now = plan_commit(context.environment, session, scope).await?;
    if (&now.change, &now.branch) != (&plan.change, &plan.branch) {
        return Err(EarlyEnd::failed(t!("commit-outdated")));
    }
    let script = write_script(&now, &message, &top)
        .map_err(|error| EarlyEnd::failed(t!("commit-no-scratch", cause = error.to_string())))?;
    let run = Run { command: format!("/bin/sh {}", quoted(&script.to_string_lossy())), ..run };
    // Only a hook writes files here, as a formatter would.
    let watch = watch::begin(context, Cause::Formatter, None, Some(checkpoint)).await?;
    let work = jobs::start(context, &run, None, watch.activity());
    let observation = watch::with_heartbeat(&watch, work).await;
    watch::end(context, watch, Change::default()).await?;
    Ok(observation)
}

/// What the review shows of `plan`.
fn describe(plan: &CommitPlan) -> Commit {
    let new_secrets = plan.change.files.iter().filter(|file| file.before.is_none());
    let new_secrets = new_secrets.filter(|file| file.is_secret()).map(|file| file.path.clone());
    let line = |id: &str, files: &[ProjectPath]| {
        (!files.is_empty()).then(|| format!("{} {}", locale::text(id), list(files)))
    };
    let warnings =
        [line("commit-mixed", &plan.mixed), line("commit-secret", &Vec::from_iter(new_secrets))];
    let notes = [line("commit-partial", &plan.partial), line("commit-left-out", &plan.left_out)];
    Commit {
        branch: plan.branch.clone(),
        tasks: plan.tasks.clone(),
        files: plan
            .change
            .files
            .iter()
            .map(|file| plain::first_line(&file.summary(), 4200))
            .collect(),
        warnings: warnings.into_iter().flatten().collect(),
        notes: notes.into_iter().flatten().collect(),
    }
}

/// Writes the script and all that it reads into a temporary folder, which it removes itself.
/// Returns the script's path.
fn write_script(plan: &CommitPlan, message: &str, top: &Path) -> io::Result<PathBuf> {
    let folder = tempfile::Builder::new().prefix("stepglass-").tempdir()?;
    let committed = plan.change.files.iter().map(|file| (&file.path, &file.after));
    let lists =
        [("committed", Vec::from_iter(committed)), ("staged", Vec::from_iter(&plan.staged))];
    for (name, entries) in lists {
        let mut lines = String::new();
        for (number, (path, version)) in entries.into_iter().enumerate() {
            let copy = folder.path().join(format!("{name}-{number}"));
            lines += &line_for(path, version.as_ref(), copy, top)?;
        }
        fs::write(folder.path().join(name), lines)?;
    }
    fs::write(folder.path().join("message"), message)?;
    fs::write(folder.path().join("git-commit"), SCRIPT)?;
    Ok(folder.keep().join("git-commit"))
}

/// The line that makes an index hold `version` at `path`. Its content is written to `copy`, unless
/// it is too large to hold: then it is the file as it stands.
fn line_for(
    path: &ProjectPath,
    version: Option<&Version>,
    copy: PathBuf,
    top: &Path,
) -> io::Result<String> {
    let name = quoted(path.as_str());
    let Some(version) = version else { return Ok(format!("drop {name}\n")) };
    let source = match version.content.bytes() {
        Some(bytes) => fs::write(&copy, bytes).map(|()| copy)?,
        None => top.join(path),
    };
    Ok(format!("put {:o} {} {name}\n", version.mode, quoted(&source.to_string_lossy())))
}

/// `text` as one word that means nothing to the shell.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
