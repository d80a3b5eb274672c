//! `stepglass setup`: shows the set-up's forms as numbered lists, or pulls or imports a model.

mod local;

use std::io::{BufRead, IsTerminal, Read, stdin};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::{Args, Subcommand};
use itertools::Itertools;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use unicode_width::UnicodeWidthStr;

use super::{Flags, NOT_FINISHED, print, tour};
use crate::bus::{Form, InputKind, Offer, ProgressHandle, SetupOutcome, SetupStep};
use crate::host::{self, Project};
use crate::locale::{self, padded, t};
use crate::plain;
use crate::setup::{self, Import};

pub const EXAMPLES: &str = "\
Examples:
  stepglass setup                                    choose from the servers that are running
  stepglass setup local --yes                        get a model that stepglass runs itself
  stepglass setup --provider anthropic --model NAME  test that model, and save it
  stepglass setup pull qwen3:8b                      download from Ollama's registry
  stepglass setup import Qwen/Qwen3-8B-GGUF:Q5_K_M   download from Hugging Face, or HF_ENDPOINT
  stepglass setup import ./model.gguf --name mine    use a file that you have";

const LONGEST_ANSWER: u64 = 8 << 10;
const IN_A_SCRIPT: &str =
    "In a script, name the model: stepglass setup --model NAME, or stepglass setup local --yes";

#[derive(Args)]
pub struct Setup {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Get an engine and a model that stepglass runs itself, with no server and no key
    #[command(after_help = local::EXAMPLES)]
    Local(local::Local),
    /// Download a model from Ollama's registry
    Pull {
        /// The model's name, such as qwen3:8b
        name: String,
    },
    /// Create an Ollama model from a GGUF file, safetensors, a URL or a Hugging Face repository
    Import(Import),
}

impl Setup {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let settings = Project::open(&flags.options())?.settings;
        locale::set_language(settings.look.language);
        let progress = ProgressHandle::default();
        let setup = setup::Setup { settings, progress: progress.clone(), dry_run: flags.dry_run };
        let (runtime, ollama) = (host::runtime()?, setup.ollama());
        let take = |step| wait_for(&runtime, &progress, setup.take(step));
        let choose = |server, model| {
            run_forms(flags, SetupStep::Given(InputKind::Model(server), model), false, take)
        };
        let added = match (self.action, flags.settings.model.clone().zip(setup.settings.server())) {
            (Some(Action::Local(local)), _) => return local.execute(flags, &setup, &runtime),
            (Some(Action::Pull { name }), _) => {
                wait_for(&runtime, &progress, setup.pull(&ollama, &name))
            }
            (Some(Action::Import(import)), _) => {
                wait_for(&runtime, &progress, setup.import(&ollama, &import))
            }
            (None, Some((model, server))) => return choose(server, model),
            (None, None) => return run_forms(flags, SetupStep::Start, false, take),
        };
        // A model that is configured already stays.
        Ok(match added {
            Ok(model) if setup.settings.endpoint.is_none() => choose(ollama, model)?,
            Ok(model) => print::finish(t!("setup-added", model) + "\n"),
            Err(error) => report(Err(error)),
        })
    }
}

/// Prints how the set-up has ended, and returns the exit status.
fn report(outcome: anyhow::Result<SetupOutcome>) -> u8 {
    match outcome {
        Ok(SetupOutcome::Chosen(.., message)) => {
            return print::finish(format!("{message}\n{}\n", t!("setup-now-start")));
        }
        Ok(SetupOutcome::Form(_)) => {}
        Err(error) => print::notice(error),
    }
    NOT_FINISHED
}

/// Runs `work`, and shows how far it is: as a bar on a terminal, and otherwise as a line for each
/// stage.
fn wait_for<T>(runtime: &Runtime, handle: &ProgressHandle, work: impl Future<Output = T>) -> T {
    let (mut work, mut stage) = (std::pin::pin!(work), String::new());
    loop {
        let for_a_moment = async { timeout(Duration::from_millis(100), &mut work).await };
        if let Ok(outcome) = runtime.block_on(for_a_moment) {
            print::progress("");
            return outcome;
        }
        let progress = handle.read();
        let bar = plain::transfer_bar(progress.done, progress.total);
        print::progress(format!("{bar}  {}", progress.activity).trim_start());
        if !print::shows_progress() && stage != progress.activity {
            stage = progress.activity;
            print::note(&format!("{stage}\n"));
        }
    }
}

/// Takes `step`, and then those that the user chooses. With `yes`, a local model that is offered first is taken unasked.
fn run_forms(
    flags: &Flags,
    mut step: SetupStep,
    yes: bool,
    take: impl Fn(SetupStep) -> anyhow::Result<SetupOutcome>,
) -> anyhow::Result<u8> {
    let (mut form, mut spare) = (None, Vec::new().into_iter());
    while step != SetupStep::Tour {
        let is_file = matches!(&step, SetupStep::Local(model, _) if Path::new(model).is_absolute());
        match take(step) {
            Ok(SetupOutcome::Form(Form { notes, offers, entry, .. })) if yes => {
                let mut models =
                    offers.into_iter().filter(|it| matches!(it.step, SetupStep::Local(..)));
                let first = models.next().context("no model fits in this machine's memory. Use a server or a hosted model: stepglass setup")?;
                spare = spare.chain(models).collect_vec().into_iter();
                // The last note of a form that takes a text says what can be typed.
                let notes = notes.iter().dropping_back(entry.is_some().into());
                notes.for_each(|note| print::note(&print::hanging("", note)));
                step = agree(first);
                continue;
            }
            // A file of another program, which nobody has named, may be one that only that program can load.
            Err(error) if is_file && let Some(next) = spare.next() => {
                print::notice(error);
                step = agree(next);
                continue;
            }
            Ok(SetupOutcome::Form(next)) => show(form.insert(next))?,
            // A user at a terminal can make another choice.
            Err(error) if form.is_some() && stdin().is_terminal() => print::notice(error),
            outcome => return Ok(report(outcome)),
        }
        step = ask(form.as_ref().context("there is nothing to choose from")?)?;
    }
    tour::execute(flags)
}

fn agree(offer: Offer) -> SetupStep {
    print::note(&format!("{}\n", t!("setup-taking", model = offer.label, detail = offer.detail)));
    offer.step
}

fn show(form: &Form) -> std::io::Result<()> {
    let column = form.offers.iter().map(|offer| offer.label.width()).max().unwrap_or(0).min(40);
    let mut text = format!("\n{}\n", form.title);
    text.extend(form.notes.iter().map(|note| print::hanging("", note)));
    text.extend((!form.offers.is_empty()).then_some("\n"));
    for (number, offer) in (1..).zip(&form.offers) {
        let lead = format!("{number:3}  {}  ", padded(&offer.label, column));
        text += &print::hanging(&lead, &offer.detail);
    }
    print::out(&text)
}

/// Reads the user's answer to `form`: an offer's number or label, or a text of their own.
fn ask(form: &Form) -> anyhow::Result<SetupStep> {
    let Form { offers, entry, .. } = form;
    let prompt = if offers.is_empty() { "> ".into() } else { format!("\n{} ", t!("setup-prompt")) };
    loop {
        print::note(&prompt);
        let mut answer = String::new();
        if stdin().lock().take(LONGEST_ANSWER).read_line(&mut answer)? == 0 {
            print::note("\n");
            bail!("nothing was chosen. {IN_A_SCRIPT}");
        }
        let is_whole = answer.ends_with('\n') || (answer.len() as u64) < LONGEST_ANSWER;
        ensure!(is_whole, "that answer is over {}. {IN_A_SCRIPT}", plain::size(LONGEST_ANSWER));
        let answer = answer.trim();
        let number = if answer.is_empty() { Some(1) } else { answer.parse::<usize>().ok() };
        let numbered = number.and_then(|number| offers.get(number.checked_sub(1)?));
        let named = offers.iter().find(|offer| offer.label.eq_ignore_ascii_case(answer));
        match (numbered.or(named), entry.clone().filter(|_| number.is_none())) {
            (Some(offer), _) => return Ok(offer.step.clone()),
            (None, Some(entry)) => return Ok(SetupStep::Given(entry, answer.into())),
            _ if offers.is_empty() => return Ok(SetupStep::Start),
            _ => ensure!(stdin().is_terminal(), "{answer:?} is not on the list. {IN_A_SCRIPT}"),
        }
    }
}
