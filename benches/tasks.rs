//! Runs the tasks of `assets/suite.toml` on a real model in Ollama, each in a scratch copy, and
//! counts those solved. docs/models.md has the method and the results.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Deserialize;

#[derive(Parser)]
struct Options {
    #[arg(long)]
    model: String,
    /// Ollama's address
    #[arg(long, default_value = "http://127.0.0.1:11434")]
    url: String,
    /// Each a protocol of stepglass, or `aider`.
    #[arg(long, value_delimiter = ',', default_value = "auto")]
    agents: Vec<String>,
    #[arg(long, default_value = "tuning")]
    part: Part,
    /// Only the tasks with these names
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    #[arg(long, default_value = "300")]
    seconds: u64,
    /// Keeps each attempt's project, output and session
    #[arg(long, default_value = "target/tasks")]
    out: PathBuf,
    #[arg(long, default_value = env!("CARGO_BIN_EXE_stepglass"))]
    stepglass: PathBuf,
    #[arg(long, default_value = "aider")]
    aider: PathBuf,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Tuning,
    HeldOut,
    All,
}

#[derive(Deserialize)]
struct Suite {
    task: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    name: String,
    kind: String,
    #[serde(default)]
    held_out: bool,
    prompt: String,
    check: String,
    files: BTreeMap<String, String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let mut tasks = toml::from_str::<Suite>(include_str!("../assets/suite.toml"))?.task;
    tasks.retain(|task| {
        options.part == Part::All || task.held_out == (options.part == Part::HeldOut)
    });
    tasks.retain(|task| options.only.is_empty() || options.only.contains(&task.name));
    let mut totals: BTreeMap<(&str, bool), (u32, u32, u64)> = BTreeMap::new();
    for agent in &options.agents {
        for task in &tasks {
            let started = Instant::now();
            let (solved, status) = attempt(&options, agent, task)?;
            let seconds = started.elapsed().as_secs();
            println!(
                "{:22} {agent:8} {:8} {seconds:4} s  {status}",
                task.name,
                if solved { "solved" } else { "failed" }
            );
            let total = totals.entry((agent, task.held_out)).or_default();
            *total = (total.0 + u32::from(solved), total.1 + 1, total.2 + seconds);
        }
    }
    for ((agent, held_out), (solved, tried, seconds)) in totals {
        println!(
            "{agent:8} {:8} {solved} of {tried} in {seconds} s",
            if held_out { "held out" } else { "tuning" }
        );
    }
    Ok(())
}

/// Whether the task was solved, and how the agent ended. The files are judged either way.
fn attempt(options: &Options, agent: &str, task: &Task) -> Result<(bool, String)> {
    // Outside any repository, so that no agent takes this one for its project.
    let scratch = tempfile::tempdir()?;
    let (project, home, answer) = (
        scratch.path().join("project"),
        scratch.path().join("home"),
        scratch.path().join("answer"),
    );
    fs::create_dir_all(&home)?;
    for (path, content) in &task.files {
        fs::create_dir_all(project.join(path).parent().unwrap_or(&project))?;
        fs::write(project.join(path), content)?;
    }
    let check = || {
        let mut check = Command::new("bash");
        check
            .args(["-c", &task.check])
            .env("ANSWER", &answer)
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .current_dir(&project);
        anyhow::Ok(run(check.stdout(Stdio::null()).stderr(Stdio::null()), 10)? == Some(0))
    };
    anyhow::ensure!(!check()?, "the check of {} passes with nothing done", task.name);
    let files_before = count_files(&project);

    let mut command = if agent == "aider" {
        aider(options, task, &home)?
    } else {
        stepglass(options, agent, task)
    };
    command
        .current_dir(&project)
        .env("HOME", &home)
        .env_remove("XDG_CONFIG_HOME")
        .env_remove("XDG_DATA_HOME");
    command.stdout(File::create(&answer)?).stderr(File::create(scratch.path().join("progress"))?);
    let status = run(&mut command, options.seconds)?
        .map_or("out of time".into(), |code| format!("exit {code}"));
    if agent == "aider" {
        // Its output also names the files that it was given. The model's words are in its history.
        let history = fs::read_to_string(home.join("chat")).unwrap_or_default();
        fs::write(
            &answer,
            history
                .lines()
                .filter(|line| !line.starts_with(['>', '#']))
                .collect::<Vec<_>>()
                .join("\n"),
        )?;
    }

    let intact = |(path, content): (&String, &String)| {
        fs::read_to_string(project.join(path)).is_ok_and(|now| now == *content)
    };
    let untouched = task.files.iter().all(intact) && count_files(&project) == files_before;
    let solved = check()? && (task.kind != "question" || untouched);
    let kept = options.out.join(agent).join(&task.name);
    let _ = fs::remove_dir_all(&kept);
    fs::create_dir_all(options.out.join(agent))?;
    Command::new("cp").arg("-R").arg(scratch.path()).arg(kept).status()?;
    Ok((solved, status))
}

fn stepglass(options: &Options, protocol: &str, task: &Task) -> Command {
    let mut command = Command::new(&options.stepglass);
    command.args([
        "run",
        &task.prompt,
        "--approve",
        "edits",
        "--protocol",
        protocol,
        "--provider",
        "ollama",
    ]);
    command.args(["--base-url", &options.url, "--model", &options.model]);
    command
}

/// aider is handed every file of the task, which stepglass has to find for itself.
fn aider(options: &Options, task: &Task, home: &Path) -> Result<Command> {
    // With a fresh price list in its cache, it does not go to the network for one.
    fs::create_dir_all(home.join(".aider/caches"))?;
    fs::write(home.join(".aider/caches/model_prices_and_context_window.json"), r#"{"none": {}}"#)?;
    let mut command = Command::new(&options.aider);
    command.args(["--model", &format!("ollama_chat/{}", options.model), "--message", &task.prompt]);
    command.args(
        "--yes-always --no-git --no-pretty --no-check-update --no-analytics --no-detect-urls"
            .split(' '),
    );
    command.args(
        "--no-show-model-warnings --no-show-release-notes --no-suggest-shell-commands".split(' '),
    );
    command
        .arg("--chat-history-file")
        .arg(home.join("chat"))
        .arg("--input-history-file")
        .arg(home.join("input"));
    command
        .args(task.files.keys())
        .env("OLLAMA_API_BASE", &options.url)
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
    Ok(command)
}

/// The exit status, or `None` if it had to be killed.
fn run(command: &mut Command, seconds: u64) -> Result<Option<i32>> {
    let mut child = command.stdin(Stdio::null()).process_group(0).spawn()?;
    let deadline = Instant::now() + Duration::from_secs(seconds);
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            kill_process_group(Pid::from_child(&child), Signal::KILL)?;
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(child.wait()?.code())
}

/// Hidden files are an agent's own.
fn count_files(project: &Path) -> usize {
    ignore::Walk::new(project).count()
}
