//! `stepglass setup`: the set-up's forms as numbered lists, and pulling and importing by command.

use std::io::{BufRead, IsTerminal, Read, stderr, stdin};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::{Args, Subcommand};
use unicode_width::UnicodeWidthStr;

use super::{Flags, NOT_FINISHED, print, tour};
use crate::bus::{Form, InputKind, Offer, ProgressHandle, SetupOutcome, SetupStep};
use crate::host::{self, Project};
use crate::locale::{self, padded, tr};
use crate::plain;
use crate::setup::{self, Import};

pub const EXAMPLES: &str = "\
Examples:
  stepglass setup                                    choose from what is running
  stepglass setup --provider anthropic --model NAME  test that, and save it
  stepglass setup pull qwen3:8b
  stepglass setup import Qwen/Qwen3-8B-GGUF:Q5_K_M   HF_ENDPOINT names a mirror
  stepglass setup import ./model.gguf --name mine";

const LONGEST_ANSWER: u64 = 8 << 10;
const IN_A_SCRIPT: &str = "In a script, name the model: stepglass setup --model NAME";

#[derive(Args)]
pub struct Setup {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Download a model from Ollama's registry
    Pull {
        /// The model's name, such as qwen3:8b
        name: String,
    },
    /// Make an Ollama model of a GGUF file, safetensors, a URL or a Hugging Face repository
    Import(Import),
}

impl Setup {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let settings = Project::open(&flags.options())?.settings;
        locale::speak(settings.look.language);
        let setup =
            setup::Setup { settings, progress: ProgressHandle::default(), dry_run: flags.dry_run };
        let (runtime, ollama) = (host::runtime()?, setup.ollama());
        let take = |step| runtime.block_on(with_progress(&setup.progress, setup.take(step)));
        let got = match self.action {
            Some(Action::Pull { name }) => runtime
                .block_on(with_progress(&setup.progress, setup.pull(&ollama, &name)))
                .map(|()| name),
            Some(Action::Import(import)) => {
                runtime.block_on(with_progress(&setup.progress, setup.import(&ollama, &import)))
            }
            None => match flags.settings.model.clone().zip(setup.settings.server()) {
                Some((model, server)) => {
                    return Ok(report(take(SetupStep::Given(InputKind::Model(server), model))));
                }
                None => return run_forms(flags, take),
            },
        };
        // A model that is set already stays.
        Ok(match got {
            Ok(name) if setup.settings.endpoint.is_none() => {
                report(take(SetupStep::Given(InputKind::Model(ollama), name)))
            }
            Ok(name) => print_line(&format!(
                "Ollama now has {name}. To use it: stepglass setup --provider ollama --model {name}"
            )),
            Err(error) => report(Err(error)),
        })
    }
}

fn print_line(text: &str) -> u8 {
    print::finish(format!("{}\n", tr(text)))
}

fn report(outcome: anyhow::Result<SetupOutcome>) -> u8 {
    match outcome {
        Ok(SetupOutcome::Chosen(.., said)) => {
            print_line(&format!("{said}\nNow start stepglass in your project's folder."))
        }
        Ok(SetupOutcome::Form(_)) => NOT_FINISHED,
        Err(error) => {
            print::notice(tr(&format!("{error:#}")));
            NOT_FINISHED
        }
    }
}

/// Shows how far `work` is: as a bar on a terminal, and otherwise as a line for each stage.
async fn with_progress<T>(progress: &ProgressHandle, work: impl Future<Output = T>) -> T {
    let (mut work, mut last) = (std::pin::pin!(work), String::new());
    loop {
        if let Ok(done) = tokio::time::timeout(Duration::from_millis(100), &mut work).await {
            print::progress("");
            return done;
        }
        let (doing, bar) = progress.read();
        print::progress(format!("{bar}  {}", tr(&doing)).trim_start());
        if !stderr().is_terminal() && std::mem::replace(&mut last, doing) != last {
            print::note(&format!("{}\n", tr(&last)));
        }
    }
}

fn run_forms(
    flags: &Flags,
    take: impl Fn(SetupStep) -> anyhow::Result<SetupOutcome>,
) -> anyhow::Result<u8> {
    let (mut step, mut form) = (SetupStep::Start, None);
    loop {
        match take(step) {
            Ok(SetupOutcome::Form(next)) => show(form.insert(next))?,
            chosen @ Ok(SetupOutcome::Chosen(..)) => return Ok(report(chosen)),
            failed if form.is_none() || !stdin().is_terminal() => return Ok(report(failed)),
            failed => drop(report(failed)),
        }
        step = ask(form.as_ref().context("there is nothing to choose from")?)?;
        if step == SetupStep::Tour {
            return tour::execute(flags);
        }
    }
}

fn show(form: &Form) -> std::io::Result<()> {
    let labels = Vec::from_iter(form.offers.iter().map(Offer::shown));
    let column = labels.iter().map(|label| label.width()).max().unwrap_or(0).min(40);
    let mut text = format!("\n{}\n", tr(&form.title));
    text.extend(form.notes.iter().map(|note| print::hanging("", &tr(note))));
    text.extend((!labels.is_empty()).then_some("\n"));
    for ((number, offer), label) in (1..).zip(&form.offers).zip(&labels) {
        text += &print::hanging(
            &format!("{number:3}  {}  ", padded(label, column)),
            &tr(&offer.detail),
        );
    }
    print::out(&text)
}

fn ask(form: &Form) -> anyhow::Result<SetupStep> {
    loop {
        print::note(&if form.offers.is_empty() {
            "> ".into()
        } else {
            format!("\n{} ", tr("Type a number or a name [1]:"))
        });
        let mut answer = String::new();
        if stdin().lock().take(LONGEST_ANSWER).read_line(&mut answer)? == 0 {
            print::note("\n");
            bail!("nothing was chosen. {IN_A_SCRIPT}");
        }
        ensure!(
            answer.ends_with('\n') || (answer.len() as u64) < LONGEST_ANSWER,
            "that answer is over {}. {IN_A_SCRIPT}",
            plain::size(LONGEST_ANSWER)
        );
        let answer = answer.trim();
        let number = if answer.is_empty() { Ok(1) } else { answer.parse::<usize>() };
        let numbered =
            number.as_ref().ok().and_then(|number| form.offers.get(number.checked_sub(1)?));
        match (
            numbered.or(form.offers.iter().find(|offer| offer.label.eq_ignore_ascii_case(answer))),
            &form.entry,
        ) {
            (Some(offer), _) => return Ok(offer.step.clone()),
            (None, Some(entry)) if number.is_err() => {
                return Ok(SetupStep::Given(entry.clone(), answer.into()));
            }
            (None, _) if form.offers.is_empty() => return Ok(SetupStep::Start),
            (None, _) => {
                ensure!(stdin().is_terminal(), "{answer:?} is not on the list. {IN_A_SCRIPT}")
            }
        }
    }
}
