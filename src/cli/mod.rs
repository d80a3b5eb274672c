//! Arguments, exit statuses, and one file for each subcommand.

mod compare;
mod doctor;
mod eval;
mod manual;
mod narrate;
mod piped;
mod print;
mod queries;
mod replay;
mod restore;
mod rewind;
mod run;
mod save_task;
mod scratch;
mod screen;
mod sessions;
mod setup;
mod store;
mod tool;
mod tour;
mod trace;
mod trust;
mod wiring;

use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};

use crate::agent::Breakpoint;
use crate::bus::RestoreKind;
use crate::config::{Layer, Settings};

const NOT_FINISHED: u8 = 1;
const BAD_USAGE: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  stepglass                                        the full screen; it helps you choose a model
  stepglass tour                                   two minutes through it, with no model
  git diff | stepglass run \"review this\"           piped input goes with the task
  stepglass run --plan \"how to split @app.py?\"     attach a file, and only read
  stepglass run --approve edits \"fix the typo\"     headless; edits go ahead, commands do not
  stepglass undo                                   take back what the latest turn changed
  stepglass trace 3f9a --step 2                    one step of a past session
  stepglass rewind 3f9a --step 2                   files and conversation as just before it
  stepglass eval bundled --models a,b              which model solves more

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

#[derive(Args, Default)]
#[command(next_help_heading = "Options for every command")]
struct Flags {
    #[command(flatten)]
    settings: Layer,

    /// Let reads run, and only show changes and commands
    #[arg(long, global = true)]
    dry_run: bool,

    /// Let the model only read, and answer with a plan
    #[arg(long, global = true)]
    plan: bool,

    /// Let commands that run unasked write only in the project and the temp folder (Linux)
    #[arg(long, global = true)]
    sandbox: bool,

    /// Stop before each request and each action
    #[arg(long, global = true)]
    step_mode: bool,

    /// Stop at a tool, at path:GLOB, or after a `repair` or an `error`; headless, the turn ends there
    #[arg(long = "break", global = true, value_name = "ON")]
    breakpoints: Vec<Breakpoint>,

    /// Go on with this project's latest session
    #[arg(long = "continue", global = true, conflicts_with = "resume")]
    continue_latest: bool,

    /// Go on with this session
    #[arg(long, global = true, value_name = "ID")]
    resume: Option<String>,
}

impl Flags {
    fn wants_sandbox(&self, settings: &Settings) -> bool {
        self.sandbox || settings.commands.sandbox == Some(true)
    }
}

#[derive(Subcommand)]
enum Command {
    /// Do one task headless: the answer on stdout, progress on stderr
    #[command(after_help = run::EXAMPLES)]
    Run(run::Run),
    /// Choose a model, test it and save it; or pull or import one
    #[command(after_help = setup::EXAMPLES)]
    Setup(setup::Setup),
    /// Check the config, server, model, memory, terminal and sandbox
    Doctor,
    /// Two minutes through trace, review, inspector and undo, with recorded replies
    Tour,
    /// List this project's sessions, latest first
    Sessions(sessions::Sessions),
    /// Print or export a session, a step, or the bytes of a request
    Trace(trace::TraceArgs),
    /// Go back to just before a step, as a new session; --dry-run shows what that writes
    Rewind(rewind::Rewind),
    /// Show two sessions side by side, from where they part
    Compare(compare::Compare),
    /// Put a session's replies through today's parser and tools, in a scratch copy, with no model
    Replay(replay::Replay),
    /// Measure models and protocols on a suite of tasks
    Eval(eval::Eval),
    /// Add a recorded turn to a suite, as a task
    SaveTask(save_task::SaveTask),
    /// Run one tool by hand, and print its observation
    Tool(tool::Tool),
    /// Take back the file changes of this project's latest turn; --dry-run shows them
    Undo(restore::Restore),
    /// Restore what the last undo took back
    Redo(restore::Restore),
    /// Write the rest of a change that a crash cut short
    Finish(restore::Restore),
    /// Show how much room checkpoints take, or prune them
    Store(store::Store),
    /// Let this project's .stepglass.toml run commands, allow them and name a server
    Trust(trust::Trust),
    /// Print the completions for a shell
    #[command(after_help = manual::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  stepglass man > ~/.local/share/man/man1/stepglass.1")]
    Man,
}

/// An error that reaches here arose before any work began: it is one of usage or of settings.
pub fn main() -> ExitCode {
    crate::memory::keep_little();
    let Arguments { command, flags } = Arguments::parse();
    let outcome = match command {
        None => screen::execute(&flags),
        Some(Command::Run(run)) => run.execute(&flags),
        Some(Command::Setup(setup)) => setup.execute(&flags),
        Some(Command::Doctor) => doctor::execute(&flags),
        Some(Command::Tour) => tour::execute(&flags),
        Some(Command::Completions { shell }) => Ok(manual::completions(shell)),
        Some(Command::Man) => manual::page(),
        Some(Command::Sessions(sessions)) => sessions.execute(flags.dry_run),
        Some(Command::Trace(trace)) => trace.execute(),
        Some(Command::Rewind(rewind)) => rewind.execute(&flags),
        Some(Command::Compare(compare)) => compare.execute(),
        Some(Command::Replay(replay)) => replay.execute(&flags),
        Some(Command::Eval(eval)) => eval.execute(&flags),
        Some(Command::SaveTask(task)) => task.execute(&flags),
        Some(Command::Tool(tool)) => tool.execute(&flags),
        Some(Command::Undo(restore)) => restore.execute(RestoreKind::Undo, &flags),
        Some(Command::Redo(restore)) => restore.execute(RestoreKind::Redo, &flags),
        Some(Command::Finish(restore)) => restore.execute(RestoreKind::Finish, &flags),
        Some(Command::Store(store)) => store.execute(flags.dry_run),
        Some(Command::Trust(trust)) => trust.execute(flags.dry_run),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        print::notice(error);
        BAD_USAGE
    }))
}
