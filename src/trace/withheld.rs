//! Finds the files whose lines an export leaves out.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::bus::{Blob, Cause, Decider, Event, FileChange, Proposal};
use crate::secrets::EnvFiles;
use crate::session::Stamped;
use crate::workspace::Version;

/// A file that starts or ends with a secret file is a copy of it, unless that is shorter than this.
const SHORTEST_PART: usize = 16;

/// The likely secrets that a session changed, and that nobody agreed to read, and their copies.
#[derive(Default)]
pub struct Withheld {
    project: PathBuf,
    /// The secret files that were read with approval, and those that the model wrote from nothing.
    cleared: HashSet<PathBuf>,
    /// The withheld files that the log names.
    pub paths: BTreeSet<String>,
    /// What such files hold, or held during the session.
    contents: Vec<Blob>,
}

impl Withheld {
    /// Looks through `events`, and at the secret files that are `present` in the project today.
    pub(super) fn of(events: &[Stamped], project: PathBuf, present: &EnvFiles) -> Self {
        let events = events.iter().map(|line| &line.event);
        let (mut cleared, mut asked) = (HashSet::new(), None);
        let (mut secrets, mut touched) = (BTreeSet::new(), HashSet::new());
        // What another agent has written without a review may be a copy, as what a command writes may.
        let mut is_unreviewed = false;
        for event in events.clone() {
            if let Event::Decision(decision) = event {
                is_unreviewed = matches!(decision.by, Decider::Unasked | Decider::Imported);
            }
            match event {
                Event::Proposal { id, proposal: Proposal::Read { path, .. }, .. } => {
                    asked = Some((*id, Path::new(path)))
                }
                Event::Decision(decision) if decision.verdict.allows_effect() => {
                    let read = asked.take().filter(|(id, _)| *id == decision.id);
                    cleared.extend(read.map(|(_, path)| path.to_owned()));
                }
                _ => {}
            }
            for file in files_of(event).filter(|file| file.is_secret()) {
                if !is_by_model(event) || is_unreviewed || file.before.is_some() {
                    touched.insert(file.path.to_string());
                }
                secrets.insert(file.path.to_string());
            }
        }
        let written = secrets.iter().filter(|path| !touched.contains(*path));
        cleared.extend(written.map(|path| project.join(path)));
        secrets.retain(|path| !cleared.contains(&project.join(path)));
        let unread = present.contents().filter(|(path, _)| !cleared.contains(*path));
        let contents = unread.map(|(_, bytes)| Blob::new(bytes)).collect();
        let mut withheld = Self { paths: secrets, project, cleared, contents };
        withheld.add_copies(events);
        withheld
    }

    /// Follows the content of secret files to other names, through any number of moves and edits.
    fn add_copies<'a>(&mut self, events: impl Iterator<Item = &'a Event> + Clone) {
        for file in events.clone().flat_map(files_of) {
            if self.paths.contains(file.path.as_str()) {
                self.add_contents(file.versions());
            }
        }
        for event in events {
            for file in files_of(event) {
                // A secret file often starts as a copy of its sample, which makes no secret of that.
                let holds = |side: &Option<Version>| side.iter().any(|version| self.holds(version));
                let is_overwritten = || holds(&file.after) && !holds(&file.before);
                if self.covers(file) || file.is_sample() && !is_by_model(event) && is_overwritten()
                {
                    self.paths.insert(file.path.to_string());
                    self.add_contents(file.after.iter());
                }
            }
        }
    }

    fn add_contents<'a>(&mut self, versions: impl Iterator<Item = &'a Version>) {
        for version in versions {
            if version.is_file() && !self.contents.contains(&version.content) {
                self.contents.push(version.content.clone());
            }
        }
    }

    /// Whether `version` is a copy of a secret file, or starts or ends with one.
    fn holds(&self, version: &Version) -> bool {
        let bytes = version.content.bytes().unwrap_or_default();
        let mut secrets = self.contents.iter().filter_map(Blob::bytes);
        !bytes.trim_ascii().is_empty()
            && secrets.any(|secret| match secret.len() < SHORTEST_PART {
                true => bytes == secret,
                false => bytes.starts_with(secret) || bytes.ends_with(secret),
            })
    }

    /// Takes the result out of each call of another agent on a secret file, as nobody may have been asked.
    pub(super) fn strip_calls(&self, events: &mut [Stamped]) {
        let (mut is_external, mut is_withheld) = (false, false);
        let is_cleared = |path| self.cleared.contains(&self.project.join(path));
        for line in events {
            match &mut line.event {
                Event::Model(model) => is_external = model.agent.is_some(),
                Event::Action(action) => {
                    let file = action.secret_file().map(PathBuf::from);
                    is_withheld = is_external && file.is_some_and(|file| !is_cleared(file))
                }
                Event::Observation(observation) if is_withheld => {
                    observation.text = "Not shown, as the file is likely to hold secrets.".into()
                }
                _ => {}
            }
        }
    }

    /// Whether an export leaves out the lines of `file`, which may also be one that only the ledger knows of.
    pub fn covers(&self, file: &FileChange) -> bool {
        let has_copy = || file.versions().any(|version| self.holds(version));
        let is_copy = || !self.contents.is_empty() && !file.is_sample() && has_copy();
        let is_cleared = self.cleared.contains(&self.project.join(&file.path));
        self.paths.contains(file.path.as_str()) || !is_cleared && (file.is_secret() || is_copy())
    }
}

fn files_of(event: &Event) -> impl Iterator<Item = &FileChange> {
    event.change().into_iter().flat_map(|change| &change.files)
}

/// Whether the change in `event` is one that the model wrote.
fn is_by_model(event: &Event) -> bool {
    matches!(
        event,
        Event::Proposal { .. }
            | Event::Review { .. }
            | Event::Reviewed(_)
            | Event::Changed { by: Cause::Edit, .. }
    )
}
