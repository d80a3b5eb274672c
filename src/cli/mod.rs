//! Arguments, exit statuses, and one file for each subcommand.

mod acp;
mod bisect;
mod blame;
mod compare;
mod doctor;
mod eval;
mod import;
mod login;
mod long_work;
mod manual;
mod narrate;
mod piped;
mod print;
mod profile;
mod replay;
mod resample;
mod restore;
mod rewind;
mod run;
mod save_task;
mod screen;
mod sessions;
mod setup;
mod store;
mod tool;
mod tour;
mod trace;
mod trust;

use std::process::ExitCode;

use clap::{Args, ColorChoice, Parser, Subcommand};

use crate::agent_io::Breakpoint;
use crate::bus::RestoreKind;
use crate::config::Layer;
use crate::host::{Options, Resume};

const NOT_FINISHED: u8 = 1;
const BAD_USAGE: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  stepglass                                        open the full screen, and choose a model
  stepglass tour                                   a two-minute tour that needs no model
  git diff | stepglass run \"review this\"           add piped input to the task
  stepglass run --plan \"how to split @app.py?\"     attach a file, and get a plan
  stepglass run --approve edits \"fix the typo\"     approve edits, but not commands
  stepglass --agent claude                         trace, review and undo another agent
  stepglass undo                                   undo the changes of the last prompt
  stepglass trace 3f9a --step 2                    print one step of a past session
  stepglass rewind 3f9a --step 2                   go back to just before step 2
  stepglass eval bundled --models a,b              compare two models on 30 tasks

A turn is one prompt and all that follows it. A step is one request to the model within a turn.

Exit status: 0 answered, 1 not finished, 2 bad usage or settings, 130 interrupted.";

/// A coding agent that shows every step and writes nothing unapproved.
/// With no command, it opens the full screen in the current folder.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, color = help_colors())]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

/// Left to itself, clap colours even a dumb terminal if `CI` or `CLICOLOR` is set.
fn help_colors() -> ColorChoice {
    if crate::os::is_terminal_dumb() { ColorChoice::Never } else { ColorChoice::Auto }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Options for every command")]
struct Flags {
    #[command(flatten)]
    settings: Layer,

    /// Show changes and commands without carrying them out; files are still read
    #[arg(long, global = true)]
    dry_run: bool,

    /// Plan mode: the model can read but not change anything, and answers with a plan
    #[arg(long, global = true)]
    plan: bool,

    /// Let commands that run without approval write only in the project and the temp folder (Linux)
    #[arg(long, global = true)]
    sandbox: bool,

    /// Pause before each request to the model and each tool call (full screen only)
    #[arg(long, global = true)]
    step_mode: bool,

    /// Set a breakpoint. ON is a tool's name, path:GLOB, `repair` (a malformed reply was fixed), `error` or `red` (--watch begins to fail). With `run`, the turn ends there
    #[arg(long = "break", global = true, value_name = "ON")]
    breakpoints: Vec<Breakpoint>,

    /// Resume this project's latest session
    #[arg(long = "continue", global = true, conflicts_with = "resume")]
    continue_latest: bool,

    /// Resume the session with this id
    #[arg(long, global = true, value_name = "ID")]
    resume: Option<String>,
}

impl Flags {
    fn options(&self) -> Options {
        let latest = self.continue_latest.then_some(Resume::Latest);
        Options {
            settings: self.settings.clone(),
            dry_run: self.dry_run,
            plan_mode: self.plan,
            sandbox: self.sandbox,
            step_mode: self.step_mode,
            breakpoints: self.breakpoints.clone(),
            resume: self.resume.clone().map(Resume::Id).or(latest),
        }
    }
}

#[derive(Subcommand)]
enum Command {
    /// Run one task without the full screen. The answer goes to stdout, and progress to stderr
    #[command(after_help = run::EXAMPLES)]
    Run(run::Run),
    /// Serve an editor as an agent, by the Agent Client Protocol on stdio
    Acp,
    /// Choose, test and save a model, or pull or import one
    #[command(after_help = setup::EXAMPLES)]
    Setup(setup::Setup),
    /// Check the config, server, model, memory, terminal and sandbox, and list the extensions
    Doctor(doctor::Doctor),
    /// Take a two-minute tour of the trace, review, inspector and undo. It needs no model
    Tour,
    /// List this project's sessions, latest first
    Sessions(sessions::Sessions),
    /// Print or export a past session, one of its steps, or the exact request of a step
    Trace(trace::TraceArgs),
    /// Read a log of Claude Code, Codex or pi, or an ATIF file, as a read-only session, and print its id
    Import(import::Import),
    /// Go back to just before a step, in a new session; --dry-run shows the file changes
    Rewind(rewind::Rewind),
    /// Show which step wrote each line of a file, and why
    Blame(blame::Blame),
    /// Find the step after which --check COMMAND fails, in a scratch copy
    Bisect(bisect::Bisect),
    /// Rank what fills a request by size and by cost, and show where the prompt cache broke
    Profile(profile::Profile),
    /// Send a step's request again, and group the replies by what they would do; --dry-run says the cost
    Resample(resample::Resample),
    /// Show two sessions side by side, from the step where they differ
    Compare(compare::Compare),
    /// Check that a session's recorded replies still give the same results, in a scratch copy
    Replay(replay::Replay),
    /// Measure models and protocols on a suite of tasks
    Eval(eval::Eval),
    /// Save a turn of a past session as a task for `eval`
    SaveTask(save_task::SaveTask),
    /// Run one of the model's tools yourself, and print its result
    Tool(tool::Tool),
    /// Undo the file changes of this project's latest turn; --dry-run shows them
    Undo(restore::Restore),
    /// Restore what the last undo took back
    Redo(restore::Restore),
    /// Finish writing a change that a crash interrupted
    Finish(restore::Restore),
    /// Show how much disk space the saved copies for undo take, or prune them
    Store(store::Store),
    /// Trust this project's .stepglass.toml, hooks and MCP servers, so that they can run
    Trust(trust::Trust),
    /// Sign in to a remote MCP server
    Login(login::Login),
    /// Print the completions for a shell
    #[command(after_help = manual::COMPLETIONS)]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
    /// Print the man page
    #[command(after_help = "Example:\n  stepglass man > ~/.local/share/man/man1/stepglass.1")]
    Man,
}

/// Runs the program. An error that reaches here arose before any work began, so it counts as bad
/// usage or settings.
pub fn main() -> ExitCode {
    crate::memory::limit_allocator_cache();
    let Arguments { command, flags } = Arguments::parse();
    let outcome = match command {
        None => screen::execute(&flags),
        Some(Command::Run(run)) => run.execute(&flags),
        Some(Command::Acp) => acp::execute(&flags),
        Some(Command::Import(import)) => import.execute(flags.dry_run),
        Some(Command::Setup(setup)) => setup.execute(&flags),
        Some(Command::Doctor(doctor)) => doctor.execute(&flags),
        Some(Command::Tour) => tour::execute(&flags),
        Some(Command::Completions { shell }) => Ok(manual::completions(shell)),
        Some(Command::Man) => manual::page(),
        Some(Command::Sessions(sessions)) => sessions.execute(flags.dry_run),
        Some(Command::Trace(trace)) => trace.execute(),
        Some(Command::Rewind(rewind)) => rewind.execute(&flags),
        Some(Command::Blame(blame)) => blame.execute(&flags),
        Some(Command::Bisect(bisect)) => bisect.execute(&flags),
        Some(Command::Profile(profile)) => profile.execute(),
        Some(Command::Resample(resample)) => resample.execute(&flags),
        Some(Command::Compare(compare)) => compare.execute(),
        Some(Command::Replay(replay)) => replay.execute(&flags),
        Some(Command::Eval(eval)) => eval.execute(&flags),
        Some(Command::SaveTask(task)) => task.execute(&flags),
        Some(Command::Tool(tool)) => tool.execute(&flags),
        Some(Command::Undo(restore)) => restore.execute(RestoreKind::Undo, &flags),
        Some(Command::Redo(restore)) => restore.execute(RestoreKind::Redo, &flags),
        Some(Command::Finish(restore)) => restore.execute(RestoreKind::Finish, &flags),
        Some(Command::Store(store)) => store.execute(flags.dry_run),
        Some(Command::Trust(trust)) => trust.execute(&flags),
        Some(Command::Login(login)) => login.execute(&flags),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        print::notice(error);
        BAD_USAGE
    }))
}
