//! What a checkpoint of an unchanged project costs, beside `git status`: `cargo bench --bench checkpoint`.
//!
//! The real binary runs `true` again and again, for a scripted model. The time from `action` to
//! `proposal` in its `--json` output is one checkpoint. `FILES` sets the size of the project, and
//! `PROJECT` names an existing repository to use instead.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

const ROUNDS: usize = 15;
const FILES_IN_A_FOLDER: usize = 20;

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let project = match env::var_os("PROJECT") {
        Some(project) => PathBuf::from(project),
        None => generate(
            &scratch.path().join("project"),
            env::var("FILES").map_or(Ok(50_000), |it| it.parse())?,
        )?,
    };
    // Until then git and stepglass both distrust the files' times.
    std::thread::sleep(Duration::from_secs(3));
    let mut checkpoints = checkpoints(&project, scratch.path())?;
    let first = checkpoints.remove(0);
    let mut statuses = Vec::new();
    for _ in 0..=ROUNDS {
        let began = Instant::now();
        git(&project, &["status", "--porcelain"])?;
        statuses.push(began.elapsed());
    }
    let (checkpoint, status) = (median(checkpoints), median(statuses.split_off(1)));
    println!("first checkpoint  {first:.1?}");
    println!("later checkpoint  {checkpoint:.1?} (median of {ROUNDS})");
    println!("git status        {status:.1?} (median of {ROUNDS})");
    println!("ratio             {:.2}", checkpoint.as_secs_f64() / status.as_secs_f64());
    Ok(())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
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

fn generate(project: &Path, files: usize) -> Result<PathBuf> {
    for file in 0..files {
        let number = file / FILES_IN_A_FOLDER;
        let folder = project.join(format!("package_{}/module_{}", number / 50, number % 50));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file_{file}.rs")), format!("// file {file}\n").repeat(100))?;
    }
    fs::write(project.join(".gitignore"), "/target\nnode_modules/\n*.log\n*.o\n.cache\n")?;
    for arguments in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "files"]] {
        git(project, arguments)?;
    }
    Ok(project.into())
}

/// The time that each one took, the first included.
fn checkpoints(project: &Path, home: &Path) -> Result<Vec<Duration>> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || serve(&listener));
    let mut child = Command::new(env!("CARGO_BIN_EXE_stepglass"))
        .args([
            "run",
            "go",
            "--json",
            "--approve",
            "all",
            "--provider",
            "ollama",
            "--model",
            "scripted",
            "--base-url",
            &url,
        ])
        .current_dir(project)
        .env_clear()
        .env("HOME", home)
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut times, mut began) = (Vec::new(), Instant::now());
    for line in BufReader::new(child.stdout.take().context("no output")?).lines() {
        let event: Value = serde_json::from_str(&line?)?;
        if event["type"] == "action" {
            began = Instant::now();
        } else if event["type"] == "proposal" {
            times.push(began.elapsed());
            ensure!(event["coverage"].as_str().is_some_and(|it| it.starts_with("Undo")), "{event}");
        }
    }
    ensure!(child.wait()?.success() && times.len() == ROUNDS + 1, "the run failed");
    Ok(times)
}

/// As much of Ollama as this takes.
fn serve(listener: &TcpListener) -> Result<()> {
    let mut round = 0;
    for stream in listener.incoming() {
        let mut stream = BufReader::new(stream?);
        let head: Vec<String> =
            (&mut stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
        let length =
            head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        stream.read_exact(&mut vec![0; length.unwrap_or(0)])?;
        let is_chat = head.first().is_some_and(|line| line.contains("/api/chat"));
        round += usize::from(is_chat);
        let call = json!({"function": {"name": "execute_command", "arguments": {"command": format!("true {round}")}}});
        let message = if round <= ROUNDS + 1 {
            json!({"tool_calls": [call]})
        } else {
            json!({"content": "Done."})
        };
        let status = if is_chat { "200 OK" } else { "404 Not Found" };
        let body = json!({"message": message, "done": true, "done_reason": "stop"});
        writeln!(stream.get_mut(), "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{body}")?;
    }
    Ok(())
}
