//! Writes the parts of a change that were accepted.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Observed, report};
use crate::agent::{Abort, Agent};
use crate::bus::{Cause, Change, Choice, Event, FileChange, Proposal, Seen};
use crate::undo::ApplyError;

impl Agent {
    /// `notes` say what the tool forgave in drawing `change` up.
    pub(super) async fn write(
        &mut self,
        mut change: Change,
        notes: Vec<String>,
        budget: usize,
    ) -> Result<Observed, Abort> {
        if !notes.is_empty() {
            self.journal.record(Event::Repaired { repairs: notes.clone() })?;
        }
        let workspace = Arc::clone(&self.workspace);
        let noted = self.in_change_log(move |_| {
            workspace.note_hard_links(&mut change);
            change
        });
        let change = self.inbox.unless_cancelled(noted).await??;
        let proposal = Proposal::Change(change.clone());
        let decision = self.decide(proposal.clone()).await?;
        if !decision.verdict.lets_through() {
            return Ok(Err(report::refusal(&proposal, &decision)));
        }
        let reviewed = match &decision.edited {
            Some(Proposal::Change(edited)) => edited,
            _ => &change,
        };
        let choices: Vec<Choice> =
            (0..reviewed.parts().len()).map(|part| decision.choice(part)).collect();
        let accepted = reviewed.only(&Vec::from_iter(choices.iter().map(Choice::takes)));
        let accepted = self.workspace.with_hard_links(accepted, &change);
        let origin = self.origin();
        let landing = self.in_change_log(move |change_log| {
            let mut landed = change_log.apply(&origin, Cause::Edit, &accepted)?;
            let judged =
                |file: FileChange| if file.syntax.is_some() { file } else { file.parsed() };
            landed.change.files = landed.change.files.into_iter().map(judged).collect();
            Ok(landed)
        });
        let landed = match landing.await? {
            Ok(landed) => landed,
            Err(ApplyError::Conflict(saved)) => {
                let text = report::conflict(&saved, reviewed, &choices, budget);
                return self.journal.record(Event::Conflict { saved }).map(|()| Err(text));
            }
            Err(error) => return Ok(Err(error.to_string())),
        };

        // The files are written by now, and the model is told so even if the log has failed.
        self.journal.close(Event::Changed {
            by: Cause::Edit,
            change: landed.change.clone(),
            more: 0,
            ignored: Vec::new(),
        });
        let now: HashMap<_, _> =
            landed.change.files.iter().map(|it| (&it.path, &it.after)).collect();
        let as_proposed = |file: &&FileChange| now.get(&file.path) == Some(&&file.after);
        for seen in Vec::from_iter(
            change.files.iter().filter(as_proposed).filter_map(|file| self.seen_after(file)),
        ) {
            self.journal.close(Event::Seen(seen));
        }
        let mut text = report::landing(reviewed, &choices, &landed, budget);
        let exchange = self.journal.conversation().exchange();
        let goes_by_lines = exchange.is_some_and(|it| it.argument("end_line").is_some());
        if let Some((added, removed)) = landed
            .change
            .files
            .last()
            .map(FileChange::counts)
            .filter(|it| goes_by_lines && it.0 != it.1)
        {
            text.push_str(&format!(
                "\nThe lines below it have moved by {:+}.",
                added as isize - removed as isize
            ));
        }
        if !notes.is_empty() {
            text.push_str(&format!("\nstepglass {}.", notes.join("; ")));
        }
        self.look_after(&landed.change, budget, &mut text).await;
        Ok(Ok(text))
    }

    /// A model that knew a file still does after its own change to it.
    fn seen_after(&self, file: &FileChange) -> Option<Seen> {
        let whole = crate::tools::seen_whole(file.path.as_str(), &file.after.as_ref()?.text()?);
        let Some(before) = file.before.as_ref().filter(|it| it.content.bytes() != Some(b"")) else {
            return Some(whole);
        };
        let earlier = self.journal.conversation().known.get(file.path.as_str())?;
        let lines = if earlier.lines == (0..earlier.total) { whole.lines.clone() } else { 0..0 };
        (before.content.hash() == earlier.hash.parse().ok()).then_some(Seen { lines, ..whole })
    }
}
