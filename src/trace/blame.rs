//! Which call wrote each line of a file. The ledger knows the step. Only the log knows the call, and
//! which of its lines the user typed in a review.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{StepRecord, Trace, TraceCache};
use crate::bus::{Author, Blame, CallId, Cause, Choice, Decision, Event, FileChange, Proposal};
use crate::locale::t;
use crate::undo::{Authorship, ChangeLog, Past, Write};
use crate::workspace::{ProjectPath, Version, Workspace};

/// Blames the file `given` as a `change` of a session left it, if that was made, or else as it is now.
pub fn blame(
    given: &str,
    change: Option<(String, FileChange)>,
    workspace: &Workspace,
    change_log: &ChangeLog,
    traces: &TraceCache,
) -> Result<Blame> {
    let (past, subfolder) = (change_log.past()?, change_log.project().subfolder());
    let open = |session: &str| traces.get(session).ok();
    let then = change.and_then(|(session, change)| {
        past.authorship_after(
            &session,
            &FileChange::between(change.path.below(subfolder), change.before, change.after),
        )
    });
    if let Some((text, authorship)) = then {
        let as_of = authorship.writes.last().map(|write| write.origin.step);
        return Ok(Blame { as_of, ..with_calls(given, text, authorship, open) });
    }
    let whole = workspace.whole()?;
    let path = whole.resolve(&workspace.root().join(given).to_string_lossy())?;
    anyhow::ensure!(whole.root().join(&path).is_file(), t!("blame-gone", path = given));
    let text = whole.read(&path)?.lossy().into_owned();
    let now = whole.version(&path)?.with_context(|| t!("blame-gone", path = given))?;
    let authorship = past.authorship(&path, &text, &now);
    Ok(with_calls(path.relative_to(subfolder).as_str(), text, authorship, open))
}

impl Trace {
    /// Blames each file that the session has written, as it left that, for the lines of its own steps.
    pub fn blames<'a>(&'a self, past: &'a Past) -> impl Iterator<Item = Blame> + 'a {
        let subfolder = self.home.subfolder.clone().unwrap_or(ProjectPath::top());
        let writes = past.writes_of(&self.id).into_iter().rev();
        writes.unique_by(|write| write.file.path.clone()).filter_map(
            move |Write { file, .. }| {
                let path = file.path.relative_to(&subfolder);
                let (text, mut authorship) = past.authorship_after(&self.id, &file)?;
                let Authorship { lines, writes } = &mut authorship;
                for line in lines {
                    line.take_if(|write| writes[*write].origin.session != self.id);
                }
                let mut shown = [FileChange::between(path, file.before, file.after)];
                past.fill(&mut shown);
                let blame = || with_calls(shown[0].path.as_str(), text, authorship, |_| Some(self));
                (!self.withheld.covers(&shown[0])).then(blame)
            },
        )
    }
}

/// Names the call of each write, and takes out the user's lines. A session that cannot be opened keeps all of its lines.
fn with_calls<T: Deref<Target = Trace>>(
    path: &str,
    text: String,
    Authorship { lines: written, writes }: Authorship,
    open: impl Fn(&str) -> Option<T>,
) -> Blame {
    let texts = Vec::from_iter(text.lines());
    let by_write = written.iter().enumerate().filter_map(|(line, write)| Some(((*write)?, line)));
    let by_write = by_write.into_group_map().into_iter().sorted_by_key(|(write, _)| *write);
    let by_session = by_write.into_group_map_by(|(write, _)| &writes[*write].origin.session);
    let (mut lines, mut authors, mut places) =
        (vec![None; texts.len()], Vec::new(), HashMap::new());
    for (session, own) in by_session.into_iter().sorted_by_key(|(_, own)| own[0].0) {
        let trace = open(session);
        for (write, numbers) in own {
            let Write { origin, .. } = &writes[write];
            let step = trace.as_ref().and_then(|trace| trace.step(Some(origin.step)).ok());
            let made = step.and_then(|step| step.call_that_made(&writes[write]));
            let call = made.unwrap_or(origin.call.max(1));
            let drafted = step.and_then(|step| step.drafted(call, writes[write].cause));
            let call = CallId { session: session.clone(), step: origin.step, call };
            for number in numbers {
                if drafted.as_ref().is_none_or(|drafted| drafted.contains(texts[number].trim())) {
                    lines[number] = Some(*places.entry(call.clone()).or_insert_with(|| {
                        authors.push(Author { call: call.clone(), task: origin.task.clone() });
                        authors.len() - 1
                    }));
                }
            }
        }
    }
    Blame { path: path.into(), lines, authors, as_of: None, text: text.clone() }
}

impl StepRecord<'_> {
    /// The number of its call that made `write`.
    fn call_that_made(self, write: &Write) -> Option<u32> {
        let is_it = |file: &FileChange| {
            // The log's paths start at the session's folder, and the ledger's at the top.
            write.file.path.as_str().ends_with(file.path.as_str().trim_start_matches("../"))
                && Version::alike(file.after.as_ref(), write.file.after.as_ref())
        };
        let mut events = self.step().events.iter().zip(self.events());
        let (&at, _) = events.find(|(_, line)| {
            matches!(&line.event, Event::Changed { change, .. } if change.files.iter().any(is_it))
        })?;
        let calls = self.step().calls.iter().take_while(|call| call.first_event <= at);
        u32::try_from(calls.count()).ok().filter(|count| *count > 0)
    }

    /// The lines that the model itself gave for a call, trimmed, if the user has edited that.
    fn drafted(self, call: u32, cause: Cause) -> Option<HashSet<String>> {
        let (call, events) = (self.call(call).ok()?, || self.events().map(|line| &line.event));
        let trimmed = |text: &str| Vec::from_iter(text.lines().map(|line| line.trim().to_owned()));
        if call.is_edited {
            let Event::Action(first) = &self.trace.events[call.first_event].event else {
                return None;
            };
            return Some(
                first.args.values().filter_map(|it| it.as_str()).flat_map(trimmed).collect(),
            );
        }
        let is_edited = |decision: &Decision| decision.choices.contains(&Choice::Edited);
        let review = events().find_map(|event| match event {
            Event::Reviewed(decision) if cause == Cause::Edit => Some(decision),
            _ => None,
        });
        let own = call.proposals.iter().filter_map(|proposed| proposed.decision.as_ref());
        own.chain(review).any(is_edited).then_some(())?;
        let proposed = events().filter_map(|event| match event {
            Event::Review { change, .. }
            | Event::Proposal { proposal: Proposal::Change(change), review: None, .. } => {
                Some(change)
            }
            _ => None,
        });
        let texts = proposed
            .flat_map(|change| &change.files)
            .filter_map(|file| file.after.as_ref()?.text());
        Some(texts.flat_map(|text| trimmed(&text.lossy())).collect())
    }
}
