//! Gives the model the files that the user has named with an @.

use itertools::Itertools;
use serde_json::json;

use super::pictures::{self, Author};
use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Event, Expansion, Proposal};
use crate::locale::t;
use crate::locate::{self, MOST_MENTIONS};
use crate::model_session::ModelSession;
use crate::services::Services;
use crate::tools::{self, Context, Outcome, Refusal, ToolSet};
use crate::workspace::Workspace;

/// A file or folder that exists, and the lines of it that are meant.
struct Attachment<'a> {
    path: &'a str,
    /// The first line, and how many there are.
    lines: Option<(usize, usize)>,
}

/// Reads each mentioned file as the model would. One that needs approval is left for the model to ask for.
pub async fn attach(
    io: &mut AgentIo,
    services: &Services,
    model: &ModelSession,
    author: Author,
) -> Result<(), Abort> {
    let settled = pictures::attach(io, &services.workspace, model.window(), author).await?;
    let mentions = io.journal.conversation().said.iter().flat_map(|text| locate::mentions(text));
    let mut mentions = mentions
        .filter(|mention| !settled.contains(mention) && !Expansion::is_resource(mention))
        .collect_vec();
    if let Some(first) = mentions.drain(MOST_MENTIONS.min(mentions.len())..).next() {
        io.journal.warn(t!("attachment-too-many", first, most = MOST_MENTIONS))?;
    }
    let budget = model.output_budget() * 3 / 2 / mentions.len().max(1);
    for mention in &mentions {
        let bare = mention
            .trim_end_matches(['.', ',', ';', ':', '?', '!', ')', '`', '\'', '"'])
            .trim_end_matches("'s");
        match Attachment::find(mention, bare, &services.workspace) {
            Some(attachment) => attachment.add(io, services, model, budget).await?,
            // Without a dot or a slash it may as well be a decorator or a person.
            None if bare.contains(['/', '.']) => {
                io.journal.warn(t!("attachment-missing", path = bare))?
            }
            None => {}
        }
    }
    Ok(())
}

impl<'a> Attachment<'a> {
    /// Finds what `mention` names. `bare` is `mention` without the punctuation after it.
    fn find(mention: &'a str, bare: &'a str, workspace: &Workspace) -> Option<Self> {
        // Chinese puts no blank after a name.
        let non_ascii = bare.char_indices().rev().filter(|(_, character)| !character.is_ascii());
        let starts = non_ascii.take(200).map(|(at, _)| &bare[..at]);
        let starts =
            starts.filter(|start| start.ends_with(|last: char| last.is_ascii_alphanumeric()));
        let whole =
            [mention, bare].into_iter().chain(starts).map(|path| Self { path, lines: None });
        let exists = |path: &str| {
            !path.is_empty() && workspace.locate(path).is_some_and(|place| place.exists())
        };
        whole.chain(Self::with_lines(bare)).find(|candidate| exists(candidate.path))
    }

    /// Reads `a.py:10-20` or `a.py#L10`.
    fn with_lines(mention: &'a str) -> Option<Self> {
        let (path, lines) = mention.rsplit_once([':', '#'])?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let number = |text: &str| text.trim_start_matches('L').parse::<usize>().ok();
        let (first, last) = (number(first)?, number(last)?);
        Some(Self { path, lines: Some((first.min(last), last.abs_diff(first).saturating_add(1))) })
    }

    async fn add(
        &self,
        io: &mut AgentIo,
        services: &Services,
        model: &ModelSession,
        budget: usize,
    ) -> Result<(), Abort> {
        let (path, workspace) = (self.path, &services.workspace);
        if let Some(Proposal::Read { reason, .. }) = tools::read_approval(workspace, path) {
            return io.journal.warn(t!(
                "attachment-needs-approval",
                path,
                reason = reason.describe()
            ));
        }
        let resolved = workspace.resolve(path).ok();
        let file = resolved.as_ref().and_then(|path| workspace.read(path).ok());
        if let Some(Err(cause)) = file.filter(|file| !file.is_unicode()).map(|file| file.prose()) {
            io.journal.warn(t!("attachment-ascii-only", path, cause = cause.to_string()))?;
        }
        let conversation = io.journal.conversation();
        let briefing = conversation.prompt().and_then(|prompt| prompt.briefing.as_ref());
        let name = resolved.map_or(path.into(), |resolved| resolved.to_string());
        if conversation.turn().next().is_none()
            && briefing.is_some_and(|briefing| briefing.shown.contains(&name))
        {
            return Ok(());
        }
        let mut outcome = io.inbox.unless_cancelled(self.read(services, model, budget)).await?;
        if let Ok(Outcome::Lines(text, _)) = &outcome {
            // Rows of numbers take far more tokens for their size than code does, so less of them is read.
            let (tokens, most) = (model.counter().text(text) as usize, budget * 2 / 5);
            if tokens > most {
                let shorter = self.read(services, model, text.len() * most / tokens);
                outcome = io.inbox.unless_cancelled(shorter).await?;
            }
        }
        let attached = |text| Event::Attached { path: path.into(), text, picture: None };
        match outcome {
            Ok(Outcome::Lines(text, seen)) => {
                io.journal.record_all([attached(text), Event::Seen(seen)])
            }
            Ok(Outcome::Text(text)) => io.journal.record(attached(text)),
            Ok(Outcome::Picture(picture)) => pictures::record(io, picture),
            Ok(_) => Ok(()),
            Err(Refusal(cause)) => io.journal.warn(t!("attachment-unreadable", path, cause)),
        }
    }

    async fn read(
        &self,
        services: &Services,
        model: &ModelSession,
        budget: usize,
    ) -> Result<Outcome, Refusal> {
        let (path, (offset, limit)) = (self.path, self.lines.unzip());
        let (tool, arguments) = match services.workspace.locate(path) {
            Some(place) if place.is_dir() => ("list_files", json!({ "path": path })),
            _ => ("read_file", json!({"path": path, "offset": offset, "limit": limit})),
        };
        let call = ToolSet::call_built_in(tool, arguments).map_err(Refusal)?;
        call.run(Context { window: model.window(), ..Context::new(services, budget) }).await
    }
}
