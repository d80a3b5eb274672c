//! The files that the user names with an @.

use serde_json::{Value, json};

use super::{Abort, Agent};
use crate::bus::{Event, Proposal};
use crate::tools::{self, Call, Outcome, Refusal};

const MOST: usize = 32;

/// `@a.py`, `@"my notes.md"` and `@a.py:10-20`, but none in an address or in a fenced block, such as piped input.
pub fn mentions(text: &str) -> Vec<String> {
    let (mut found, mut fence) = (Vec::new(), 0);
    for line in text.lines() {
        let ticks = line.bytes().take_while(|&it| it == b'`').count();
        if ticks >= fence.max(3) {
            fence = if fence == 0 { ticks } else { 0 };
        }
        let is_start = |at: &usize| {
            fence == 0
                && !line[..*at]
                    .ends_with(|it: char| it.is_ascii_alphanumeric() || "_.-/\\".contains(it))
        };
        for at in line.match_indices('@').map(|(at, _)| at).filter(is_start).take(MOST + 1) {
            let rest = crate::plain::clip(&line[at + 1..], 4096);
            // A terminal escapes the blanks of a file that is dropped on it.
            let rest = rest.replace("\\ ", "\0");
            let quoted = ['"', '\'']
                .iter()
                .find_map(|&mark| Some(rest.strip_prefix(mark)?.split_once(mark)?.0));
            let word = quoted
                .or(rest
                    .split(|it: char| it.is_whitespace() || "，。；？！、）".contains(it))
                    .next())
                .map(|it| it.replace('\0', " "));
            found.extend(word.filter(|it| !it.is_empty() && !found.contains(it)));
        }
        found.truncate(MOST + 1);
    }
    found
}

impl Agent {
    /// Each is read as the model would read it. What it would have to ask for is left for it to ask for.
    pub(super) async fn attach(&mut self) -> Result<(), Abort> {
        let mut mentions = std::mem::take(&mut self.mentions);
        if let Some(first) = mentions.drain(MOST.min(mentions.len())..).next() {
            let text =
                format!("@{first} and those after it are not attached: a prompt takes {MOST}.");
            self.journal.record(Event::Warning { text })?;
        }
        let budget = self.budget() * 3 / 2 / mentions.len().max(1);
        for mention in mentions {
            let exists = |path: &str| self.workspace.locate(path).is_some_and(|it| it.exists());
            let bare = mention
                .trim_end_matches(['.', ',', ';', ':', '?', '!', ')', '`', '\'', '"'])
                .trim_end_matches("'s");
            let range = bare.rsplit_once([':', '#']).and_then(|(path, lines)| {
                let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
                let [first, last] =
                    [first, last].map(|it| it.trim_start_matches('L').parse::<usize>().ok());
                Some((
                    path,
                    Some(first?.min(last?)),
                    Some(last?.abs_diff(first?).saturating_add(1)),
                ))
            });
            // Chinese puts no blank after a name.
            let cuts = bare
                .char_indices()
                .rev()
                .filter(|(_, it)| !it.is_ascii())
                .take(200)
                .map(|(at, _)| &bare[..at])
                .filter(|it| it.ends_with(|it: char| it.is_ascii_alphanumeric()));
            let whole = [mention.as_str(), bare].into_iter().chain(cuts);
            let readings = whole.map(|it| (it, None, None)).chain(range);
            let Some((path, offset, limit)) =
                readings.filter(|it| !it.0.is_empty()).find(|it| exists(it.0))
            else {
                // It may as well be a decorator or a person.
                if bare.contains(['/', '.']) {
                    self.journal.record(Event::Warning {
                        text: format!("@{bare} is not attached: there is no such file."),
                    })?;
                }
                continue;
            };
            let resolved = self.workspace.resolve(path).ok();
            let is_readable = tools::clearance(&self.workspace, path).is_none();
            let file = resolved
                .as_ref()
                .filter(|_| is_readable)
                .and_then(|path| self.workspace.read(path).ok());
            if let Some(Err(cause)) =
                file.filter(|file| !file.is_unicode()).map(|file| file.prose())
            {
                let text = format!("The model can read only the ASCII in @{path}: {cause}.");
                self.journal.record(Event::Warning { text })?;
            }
            let briefing = self.journal.conversation().prompt().and_then(|it| it.briefing.as_ref());
            let name = resolved.as_ref().map_or(path, |resolved| resolved.as_str());
            if briefing.is_some_and(|it| it.shown.iter().any(|shown| shown == name))
                && self.journal.conversation().turn().next().is_none()
            {
                continue;
            }
            let (tool, arguments) =
                match self.workspace.locate(path).is_some_and(|place| place.is_dir()) {
                    true => ("list_files", json!({ "path": path })),
                    false => ("read_file", json!({"path": path, "offset": offset, "limit": limit})),
                };
            let outcome = match tools::clearance(&self.workspace, path) {
                Some(Proposal::Read { is, .. }) => {
                    Err(Refusal(format!("it is {is}. The model can ask to read it.")))
                }
                _ => self.read_within(tool, &arguments, budget).await?,
            };
            let attached = |text| Event::Attached { path: path.into(), text };
            let events = match outcome {
                Ok(Outcome::Lines(text, seen)) => vec![attached(text), Event::Seen(seen)],
                Ok(Outcome::Text(text)) => vec![attached(text)],
                Ok(_) => Vec::new(),
                Err(Refusal(cause)) => {
                    vec![Event::Warning { text: format!("@{path} is not attached: {cause}") }]
                }
            };
            events.into_iter().try_for_each(|event| self.journal.record(event))?;
        }
        Ok(())
    }

    /// Rows of numbers take far more tokens for their size than code does, so less of them is read.
    async fn read_within(
        &mut self,
        tool: &str,
        arguments: &Value,
        budget: usize,
    ) -> Result<Result<Outcome, Refusal>, Abort> {
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        let call = || Call::of(tool, &arguments).map_err(Abort::Failed);
        let outcome = self.run_tool(tool, call()?.tool, budget).await?;
        if let Ok(Outcome::Lines(text, _)) = &outcome {
            let (tokens, most) = (self.counter.text(text) as usize, budget * 2 / 5);
            if tokens > most {
                return self.run_tool(tool, call()?.tool, text.len() * most / tokens).await;
            }
        }
        Ok(outcome)
    }
}
