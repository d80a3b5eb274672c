//! `stepglass resample`: a step's request again, with the replies grouped by what they would do.

use clap::Args;

use super::{Flags, NOT_FINISHED, long_work, print};
use crate::bus::{Item, ProgressHandle, Resampled, Sampling};
use crate::host::Project;
use crate::locale::t;
use crate::trace::Trace;

#[derive(Args)]
pub struct Resample {
    /// The session's id from `stepglass sessions`, or the start of it
    id: String,

    /// The step whose request is sent again
    #[arg(long, value_name = "N")]
    step: u32,

    /// How many replies to ask for
    #[arg(long, value_name = "K", default_value_t = Sampling::USUAL_SAMPLES)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(Sampling::MOST_SAMPLES)))]
    samples: u32,

    /// Leave out an item that `stepglass profile` names, such as 3.1, AGENTS.md or map
    #[arg(long, value_name = "ITEM")]
    without: Vec<Item>,

    /// Also sample without each large item in turn, and rank those by how much the action changes
    #[arg(long)]
    rank: bool,

    /// Print each reply, and mark the tokens that the model was unsure of
    #[arg(long, conflicts_with = "json")]
    replies: bool,

    /// Print the groups and their replies as one JSON object
    #[arg(long)]
    json: bool,
}

impl Resample {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let project = Project::open(&flags.options())?;
        let trace = Trace::export(&project.folders, &self.id)?;
        let sampling = Sampling {
            session: trace.id.clone(),
            step: self.step,
            samples: self.samples,
            model: project
                .settings
                .endpoint
                .as_ref()
                .filter(|_| flags.settings.model.is_some())
                .map(|it| it.model.clone()),
            without: self.without.clone(),
            ranks: self.rank,
        };
        let progress = ProgressHandle::default();
        let (outcome, signal) = long_work::run(&progress, async {
            let (sampler, _files) = project.sampler(&trace, &sampling, None).await?;
            print::note(&(sampler.estimate()?.join("\n") + "\n"));
            anyhow::Ok(if flags.dry_run { None } else { Some(sampler.run(&progress).await) })
        })?;
        let Some(outcome) = outcome? else { return Ok(0) };
        let Ok(resampled) = outcome.map_err(print::notice) else {
            return Ok(signal.unwrap_or(NOT_FINISHED));
        };
        let text = if self.json { print::json_line(&resampled)? } else { self.report(&resampled) };
        let status = print::finish(trace.secrets.masked(&text));
        print::note(&(resampled.notes.join("\n") + "\n"));
        Ok(signal.unwrap_or(if resampled.is_complete { status } else { NOT_FINISHED }))
    }

    fn report(&self, Resampled { trials, recorded, .. }: &Resampled) -> String {
        let mut text = String::new();
        for trial in trials {
            if trials.len() > 1 || !trial.without.is_empty() {
                text += &format!("{}\n", trial.heading());
            }
            for group in &trial.groups {
                let count = group.variants.len();
                let ways = if count > 1 { t!("sample-ways", count) } else { String::new() };
                text += &format!("  {}{ways}\n", group.describe(trial.samples()));
                for variant in group.variants.iter().filter(|_| self.replies) {
                    let lines = format!(
                        "{}\n{}",
                        group.describe_variant(variant),
                        print::blocks(&variant.blocks)
                    );
                    text.extend(lines.lines().map(|line| format!("      {line}\n")));
                }
            }
        }
        if !recorded.is_empty()
            && !trials.iter().flat_map(|trial| &trial.groups).any(|group| group.is_recorded)
        {
            text += &format!("{}\n", t!("sample-none-recorded", action = recorded));
        }
        text
    }
}
