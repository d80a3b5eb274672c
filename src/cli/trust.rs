//! `stepglass trust`: trusts this project's config file, hooks and servers, in their present form.

use anyhow::{Context, ensure};
use clap::Args;
use itertools::Itertools;

use super::{Flags, NOT_FINISHED, print};
use crate::bus::TrustQuestion;
use crate::config::{PROJECT_FILE, ProjectFile};
use crate::extensions::{self, Kind, State};
use crate::host::{self, Project};

const UNSAVED: &str = "cannot save the trust setting";

#[derive(Args)]
pub struct Trust {
    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,

    /// With --yes, also let the instructions import files from outside the project, and likely secrets
    #[arg(long, requires = "yes")]
    imports: bool,

    /// Stop trusting all of it
    #[arg(long, conflicts_with = "yes")]
    revoke: bool,
}

impl Trust {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let project = Project::open_without_its_file(&flags.options())?;
        let (file, places) =
            (host::project_file(&project.workspace, &project.id())?, project.places());
        let report = project.extensions(|_| false);
        let mut programs =
            report.entries.iter().filter(|it| matches!(it.kind, Kind::Hook | Kind::Server));
        let has_trusted = programs.any(|entry| entry.is_projects && entry.state == State::Loaded);
        let (imports, mut programs): (Vec<_>, Vec<_>) =
            report.questions().into_iter().partition(|it| it.is_import);
        programs.extend(match project.external_agent(&flags.options(), &[]) {
            Some(agent) => host::question_on(&agent, &places),
            None => extensions::agent_question(&places, &extensions::AGENT_FILES, None),
        });
        if self.revoke {
            if !flags.dry_run {
                file.iter().try_for_each(|file| file.set_trusted(false)).context(UNSAVED)?;
                extensions::Trust::revoke(&places).context(UNSAVED)?;
            }
            return Ok(print::finish(if flags.dry_run { "" } else { "No longer trusted.\n" }));
        }
        report.faults().iter().for_each(print::notice);
        let has_main_question = file.is_some() || !programs.is_empty();
        ensure!(
            has_main_question || has_trusted || !imports.is_empty(),
            "there is no {PROJECT_FILE} in this project, and no hook, MCP server or import that needs trust."
        );
        let mut is_refused = false;
        if has_main_question {
            print::note(&file.iter().map(quoted).chain(programs.iter().map(shown)).join("\n"));
            is_refused = !(flags.dry_run || self.yes || print::confirm("Trust it?")?);
            if !is_refused && !flags.dry_run {
                file.iter().try_for_each(|file| file.set_trusted(true)).context(UNSAVED)?;
                programs
                    .iter()
                    .try_for_each(|it| extensions::Trust::save(&places, &it.keys, true))
                    .context(UNSAVED)?;
            }
        }
        for import in imports {
            print::note(&format!("\n{}", shown(&import)));
            if self.yes && !self.imports {
                print::note("It is not loaded. Add --imports to allow that too.\n");
            } else if !flags.dry_run && (self.yes || print::confirm("Load it?")?) {
                extensions::Trust::save(&places, &import.keys, true).context(UNSAVED)?;
            } else {
                is_refused |= !flags.dry_run;
            }
        }
        Ok(
            match (
                is_refused,
                flags.dry_run || self.yes && !self.imports && !has_main_question && !has_trusted,
            ) {
                (true, _) => NOT_FINISHED,
                (_, true) => 0,
                _ => print::finish("Trusted, until it changes.\n"),
            },
        )
    }
}

fn quoted(file: &ProjectFile) -> String {
    let quoted = barred(file.text.trim_start_matches('\u{feff}'));
    format!(
        "{PROJECT_FILE} reads:\n{quoted}If you trust it, it can run commands, approve commands automatically, and choose the server that gets your code and your key.\n"
    )
}

fn shown(question: &TrustQuestion) -> String {
    let blocks = question.blocks.iter().map(|block| {
        format!("{}\n{}", crate::plain::one_line(&block.title, 400), barred(&block.body.as_text()))
    });
    format!("{}\n{}", question.preface, String::from_iter(blocks))
}

fn barred(text: &str) -> String {
    text.lines().map(|line| format!("  │ {line}\n")).collect()
}
