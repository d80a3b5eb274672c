//! Arguments, exit statuses, and one file for each subcommand.

mod narrate;
mod print;
mod run;
mod screen;
mod sessions;
mod trace;
mod wiring;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::config::Layer;

const NOT_FINISHED: u8 = 1;
const BAD_USAGE: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  stepglass --model qwen3:8b                       the full screen, on a local Ollama
  stepglass run --approve edits \"fix the typo\"     headless; edits go ahead, commands do not
  stepglass trace 3f9a --step 2                    one step of a past session

Exit status: 0 answered, 1 not finished, 2 bad usage or settings, 130 interrupted.";

/// A coding agent that shows every step and writes nothing unapproved.
/// With no command, it opens the full screen in the current folder.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Args)]
struct Flags {
    #[command(flatten)]
    settings: Layer,

    /// Let reads run, and only show changes and commands
    #[arg(long, global = true)]
    dry_run: bool,

    /// Stop before each request and each action
    #[arg(long, global = true)]
    step_mode: bool,

    /// Go on with this project's latest session
    #[arg(long = "continue", global = true, conflicts_with = "resume")]
    continue_latest: bool,

    /// Go on with this session
    #[arg(long, global = true, value_name = "ID")]
    resume: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Do one task headless: the answer on stdout, progress on stderr
    Run(run::Run),
    /// List this project's sessions, latest first
    Sessions(sessions::Sessions),
    /// Print every step of a session
    Trace(trace::Trace),
}

/// An error that reaches here arose before any work began: it is one of usage or of settings.
pub fn main() -> ExitCode {
    let Arguments { command, flags } = Arguments::parse();
    let outcome = match command {
        None => screen::execute(&flags),
        Some(Command::Run(run)) => run.execute(&flags),
        Some(Command::Sessions(sessions)) => sessions.execute(),
        Some(Command::Trace(trace)) => trace.execute(),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        print::note(&format!("stepglass: {error:#}\n"));
        BAD_USAGE
    }))
}
