//! Each job at its usual size and at ten times that, on the real screen with a scripted model:
//! `cargo bench --bench growth`, or `… -- reply` for the jobs with that in their name.
//! It prints the table in docs/performance.md, and needs Linux.

mod jobs;
#[path = "../support/mod.rs"]
mod support;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use support::peak_memory;
use support::screen::Screen;

/// One row of the table, at one size.
pub struct Measure {
    what: String,
    time: Duration,
    /// `None` for a job without a screen.
    frame: Option<Duration>,
    peak_kib: u64,
}

impl Measure {
    /// `time` is what the job took. The frame is timed with `keys`, on `screen` as that left it.
    pub fn of(what: &str, time: Duration, screen: &mut Screen, keys: [&str; 2]) -> Result<Self> {
        let frame = Some(screen.frame(keys)?);
        Ok(Self { what: what.into(), time, frame, peak_kib: screen.peak_memory()? })
    }

    /// Runs a command that has no screen. Its peak is read every millisecond until it ends.
    pub fn of_command(what: &str, command: &mut Command) -> Result<Self> {
        let (began, mut peak_kib) = (Instant::now(), 0);
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        while child.try_wait()?.is_none() {
            peak_kib = peak_memory(child.id()).unwrap_or(peak_kib);
            std::thread::sleep(Duration::from_millis(1));
        }
        ensure!(child.wait()?.success(), "{command:?} failed");
        Ok(Self { what: what.into(), time: began.elapsed(), frame: None, peak_kib })
    }
}

fn main() -> Result<()> {
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!("| Job | Time, ms | at 10× | Peak memory, MiB | at 10× | Frame, ms | at 10× |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (_, job) in jobs::ALL.iter().filter(|(name, _)| name.contains(&wanted)) {
        for (usual, large) in job(1)?.iter().zip(&job(10)?) {
            let both = |figure: fn(&Measure) -> Option<f64>, digits: usize| {
                let cell = |measure| {
                    figure(measure).map_or("".into(), |value| format!("{value:.digits$}"))
                };
                format!("{} | {}", cell(usual), cell(large))
            };
            println!(
                "| {} | {} | {} | {} |",
                usual.what,
                both(|row| Some(row.time.as_secs_f64() * 1e3), 0),
                both(|row| Some(row.peak_kib as f64 / 1024.0), 0),
                both(|row| Some(row.frame?.as_secs_f64() * 1e3), 1),
            );
        }
    }
    Ok(())
}
