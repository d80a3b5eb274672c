//! What a checkpoint of an unchanged project costs, beside `git status`: `cargo bench --bench checkpoint`.
//!
//! The real binary runs `true` again and again, for a scripted model. The time from `action` to
//! `proposal` in its `--json` output is one checkpoint. `FILES` sets the size of the project, and
//! `PROJECT` names an existing repository to use instead.

mod support;

use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use support::model::{Reply, serve};
use support::{Home, median};

const ROUNDS: usize = 15;

fn main() -> Result<()> {
    let mut home = Home::new()?;
    if let Some(project) = env::var_os("PROJECT") {
        home.project = project.into();
    } else {
        home.generate(env::var("FILES").map_or(Ok(50_000), |count| count.parse())?)?;
        for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "files"]] {
            git(&home.project, arguments)?;
        }
    }

    let mut checkpoints = checkpoints(&home)?;
    let first = checkpoints.remove(0);
    let mut statuses = Vec::new();
    for _ in 0..=ROUNDS {
        let began = Instant::now();
        git(&home.project, &["status", "--porcelain"])?;
        statuses.push(began.elapsed());
    }
    let (checkpoint, status) = (median(checkpoints), median(statuses.split_off(1)));
    println!("first checkpoint  {first:.1?}");
    println!("later checkpoint  {checkpoint:.1?} (median of {ROUNDS})");
    println!("git status        {status:.1?} (median of {ROUNDS})");
    println!("ratio             {:.2}", checkpoint.as_secs_f64() / status.as_secs_f64());
    Ok(())
}

fn git(project: &Path, arguments: &[&str]) -> Result<()> {
    let settings =
        ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
    let status = Command::new("git")
        .args(settings)
        .args(arguments)
        .current_dir(project)
        .stdout(Stdio::null())
        .status();
    ensure!(status.context("cannot run git")?.success(), "git {arguments:?} failed");
    Ok(())
}

/// The time that each one took, the first included.
fn checkpoints(home: &Home) -> Result<Vec<Duration>> {
    let model = serve(|step| match step <= ROUNDS {
        true => Reply::Call("execute_command", json!({"command": format!("sh -c : {step}")})),
        false => Reply::Say("Done.".into()),
    })?;
    let mut run = home.command();
    run.args(["run", "go", "--json", "--approve", "all"]).args(model);
    let mut child = run.stdout(Stdio::piped()).spawn()?;
    let (mut times, mut began) = (Vec::new(), Instant::now());
    for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
        let event: Value = serde_json::from_str(&line?)?;
        if event["type"] == "action" {
            began = Instant::now();
        } else if event["type"] == "proposal" {
            times.push(began.elapsed());
            ensure!(event["coverage"].is_null(), "{event}");
        }
    }
    ensure!(child.wait()?.success() && times.len() == ROUNDS + 1, "the run failed");
    Ok(times)
}
