//! The files that the user names with an @.

use serde_json::json;

use super::{Agent, Stop, halt};
use crate::bus::Event;
use crate::tools::{self, Outcome, Refusal};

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
        for at in line.match_indices('@').map(|(at, _)| at).filter(is_start).take(MOST) {
            let rest = crate::plain::clip(&line[at + 1..], 4096);
            let quoted = rest.strip_prefix('"').and_then(|it| Some(it.split_once('"')?.0));
            let word = quoted.or(rest
                .split(|it: char| it.is_whitespace() || "，。；？！、）".contains(it))
                .next());
            found.extend(
                word.filter(|it| !it.is_empty() && !found.iter().any(|known| known == it))
                    .map(String::from),
            );
        }
        found.truncate(MOST);
    }
    found
}

impl Agent {
    /// Each is read as the model would read it. What it would have to ask for is left for it to ask for.
    pub(super) async fn attach(&mut self) -> Result<(), Stop> {
        let mentions = std::mem::take(&mut self.mentions);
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
                Some((path, Some(first?), Some(last?.checked_sub(first?)?.saturating_add(1))))
            });
            let readings =
                [(mention.as_str(), None, None), (bare, None, None)].into_iter().chain(range);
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
            let briefing = self.journal.conversation().prompt().and_then(|it| it.briefing.as_ref());
            if briefing.is_some_and(|it| it.shown.iter().any(|shown| shown == path))
                && self.journal.conversation().turn().next().is_none()
            {
                continue;
            }
            let (tool, arguments) = match self.workspace.root().join(path).is_dir() {
                true => ("list_files", json!({ "path": path })),
                false => ("read_file", json!({"path": path, "offset": offset, "limit": limit})),
            };
            let call = halt::checked(tool, &arguments.as_object().cloned().unwrap_or_default())
                .map_err(Stop::Failed)?;
            let outcome = match tools::clearance(&self.workspace, path) {
                Some(_) => Err(Refusal("it is outside the project, or likely to hold secrets. The model can ask to read it.".into())),
                None => self.run_tool(tool, call.tool, budget).await?,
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
}
