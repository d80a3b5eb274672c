//! `search_code` beside ripgrep and the ast-grep CLI, each as a whole process on the same files:
//! `cargo bench --bench search -- PROJECT --text WORD --ast PATTERN`. `rg` and `ast-grep` have to be on the PATH.

mod support;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::{Value, json};

use support::{binary, median};

#[derive(Parser)]
struct Options {
    project: PathBuf,
    #[arg(long)]
    text: Vec<String>,
    #[arg(long)]
    regex: Vec<String>,
    #[arg(long)]
    ast: Vec<String>,
    /// The files for --ast
    #[arg(long, default_value = "*")]
    glob: String,
    #[arg(long, default_value_t = 7)]
    rounds: usize,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let (options, home) = (Options::parse(), tempfile::tempdir()?);
    let modes = [("text", &options.text), ("regex", &options.regex), ("ast", &options.ast)];
    for (mode, query) in
        modes.iter().flat_map(|(mode, queries)| queries.iter().map(move |query| (*mode, query)))
    {
        let glob = (mode == "ast").then_some(&options.glob);
        let mut ours = Command::new(binary());
        ours.args([
            "tool",
            "search_code",
            &json!({"query": query, "mode": mode, "glob": glob}).to_string(),
        ]);
        let mut theirs = Command::new(if mode == "ast" { "ast-grep" } else { "rg" });
        match glob {
            Some(glob) => theirs.args([
                "run",
                "--json=stream",
                "--no-ignore",
                "hidden",
                "--globs",
                glob,
                "--pattern",
                query,
                ".",
            ]),
            None => theirs
                .args(["-nS", "--hidden", "-g", "!.git"])
                .args((mode == "text").then_some("-F"))
                .args(["--", query, "."]),
        };
        let (mut times, mut outputs) = ([Vec::new(), Vec::new()], [String::new(), String::new()]);
        for _ in 0..=options.rounds {
            for (side, command) in [&mut ours, &mut theirs].into_iter().enumerate() {
                let began = Instant::now();
                let output = command
                    .current_dir(&options.project)
                    .env("HOME", home.path())
                    .stdin(Stdio::null())
                    .output();
                times[side].push(began.elapsed());
                outputs[side] = String::from_utf8_lossy(
                    &output.with_context(|| format!("cannot run {command:?}"))?.stdout,
                )
                .into();
            }
        }
        // The first round only warms the caches.
        let [time, peer_time] = times.map(|mut times| median(times.split_off(1)));
        let hits = same_hits(&outputs[0], &outputs[1], glob.is_some());
        let ratio = time.as_secs_f64() / peer_time.as_secs_f64();
        println!(
            "{mode:5} {query:32} {time:8.0?} against {peer_time:8.0?}  ratio {ratio:.2}  {}",
            hits.unwrap_or_else(|cause| format!("DIFFERENT: {cause}"))
        );
    }
    Ok(())
}

/// The totals have to agree, and so has the count of each file that our summary names.
fn same_hits(ours: &str, theirs: &str, is_json: bool) -> Result<String> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for line in theirs.lines() {
        let file = match is_json {
            true => serde_json::from_str::<Value>(line)?["file"].as_str().unwrap_or("").to_owned(),
            false => line.split(':').next().unwrap_or("").into(),
        };
        *counts.entry(file.trim_start_matches("./").into()).or_default() += 1;
    }
    let (heading, total) = (ours.lines().next().unwrap_or(""), counts.values().sum::<usize>());
    let expected = if total == 0 {
        "No match".into()
    } else {
        format!("{total} matches in {} files", counts.len())
    };
    ensure!(heading.starts_with(&expected), "{heading}, against {expected}");
    for (file, rest) in ours
        .lines()
        .take_while(|line| *line != "The best:")
        .filter_map(|line| line.split_once(": "))
    {
        let count = rest.split_once(" (at ").and_then(|(count, _)| count.parse().ok());
        ensure!(count.is_none() || count.as_ref() == counts.get(file), "in {file}");
    }
    Ok(expected)
}
