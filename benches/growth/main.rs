//! Each job at its usual size and at ten times that, on the real screen with a scripted model:
//! `cargo bench --bench growth`, or `… -- reply` for the jobs with that in their name.
//! It prints the table in docs/performance.md, and needs Linux.

mod jobs;
#[path = "../support/mod.rs"]
mod support;

use std::time::Duration;

use anyhow::Result;

use support::screen::Screen;

/// One row of the table, at one size.
pub struct Measure {
    what: String,
    time: Duration,
    frame: Duration,
    peak_kib: u64,
}

impl Measure {
    /// `time` is what the job took. The frame is timed with `keys`, on `screen` as that left it.
    pub fn of(what: &str, time: Duration, screen: &mut Screen, keys: [&str; 2]) -> Result<Self> {
        let frame = screen.frame(keys)?;
        Ok(Self { what: what.into(), time, frame, peak_kib: screen.peak_memory()? })
    }
}

fn main() -> Result<()> {
    let wanted = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    println!("| Job | Time, ms | at 10× | Peak memory, MiB | at 10× | Frame, ms | at 10× |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for (_, job) in jobs::ALL.iter().filter(|(name, _)| name.contains(&wanted)) {
        for (usual, large) in job(1)?.iter().zip(&job(10)?) {
            let both = |figure: fn(&Measure) -> f64, digits: usize| {
                format!("{:.digits$} | {:.digits$}", figure(usual), figure(large))
            };
            println!(
                "| {} | {} | {} | {} |",
                usual.what,
                both(|it| it.time.as_secs_f64() * 1e3, 0),
                both(|it| it.peak_kib as f64 / 1024.0, 0),
                both(|it| it.frame.as_secs_f64() * 1e3, 1),
            );
        }
    }
    Ok(())
}
