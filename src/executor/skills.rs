//! Loads a skill for the model, and lets it read a skill's own files unasked.

use std::path::Path;

use super::action::{ActionContext, EarlyEnd};
use crate::agent_io::{Abort, in_background};
use crate::bus::{Event, Observation, Seen, Skill};
use crate::extensions::load_skill;
use crate::plain;
use crate::workspace::is_likely_secret;

const NOT_RUN: &str =
    "[Its lines of the form !`command` have not been run. Run those that you need.]";

pub(super) async fn load(
    context: &mut ActionContext<'_>,
    name: &str,
) -> Result<Observation, EarlyEnd> {
    let skills = &context.io.journal.conversation().skills.offered;
    let Some(skill) = skills.iter().find(|skill| skill.name.eq_ignore_ascii_case(name)).cloned()
    else {
        let known =
            plain::join_truncated(&Vec::from_iter(skills.iter().map(|it| it.name.clone())), 30);
        return Err(EarlyEnd::failed(format!(
            "There is no skill {:?}. The skills are: {known}.",
            plain::one_line(name, 80)
        )));
    };
    let (name, path) = (skill.name.clone(), skill.path.clone());
    let whole = in_background(move || load_skill(&skill)).await?;
    let whole = whole
        .map_err(|error| EarlyEnd::failed(format!("The skill {name} is not loaded: {error:#}.")))?;
    let mut text = plain::clip(&whole, context.budget).into_owned();
    text.extend(
        (text.len() < whole.len())
            .then(|| format!("\n[It is longer. read_file with the path {path} has the rest.]")),
    );
    text.extend(whole.contains("!`").then(|| format!("\n{NOT_RUN}")));
    context.io.journal.record(Event::Skill { name, text: text.clone(), sent_from: None })?;
    Ok(Observation::ok(text))
}

/// Notes that a read, which has shown `text`, has loaded a skill, if it was of one's `SKILL.md`.
pub(super) fn note_read(
    context: &mut ActionContext<'_>,
    seen: &Seen,
    text: &str,
) -> Result<(), Abort> {
    if !seen.path.ends_with("SKILL.md") || seen.lines.start > 0 {
        return Ok(());
    }
    let (workspace, journal) = (&context.environment.services.workspace, &mut context.io.journal);
    let is_read = |skill: &&Skill| workspace.locate(&skill.path) == workspace.locate(&seen.path);
    let name = journal.conversation().skills.offered.iter().find(is_read).map(|it| it.name.clone());
    journal.record_all(name.map(|name| Event::Skill { name, text: text.into(), sent_from: None }))
}

/// Whether `real`, a path with no link in it, is a skill's folder or a file in one that is no likely secret.
pub(super) fn holds(context: &ActionContext<'_>, real: &Path) -> bool {
    let skills = &context.io.journal.conversation().skills;
    let files = skills.offered.iter().map(|skill| &skill.path).chain(&skills.sent_files);
    let files = files
        .map(Path::new)
        .filter(|file| file.file_name().is_some_and(|it| it.eq_ignore_ascii_case("SKILL.md")));
    let folders = files.filter_map(Path::parent);
    folders
        .into_iter()
        .any(|folder| real.strip_prefix(folder).is_ok_and(|it| !is_likely_secret(it)))
}
