//! All that has been found, with what has become of each.

use itertools::Itertools;

use super::Places;
use super::places::Source;
use crate::bus::TrustQuestion;
use crate::config::KnownSecrets;
use crate::locale::{self, t};
use crate::page::{Block, Body};
use crate::plain;

/// The most lines about broken files at launch.
const MOST_FAULTS: usize = 5;
/// The longest name in the column of names. A longer one is given whole beside that.
const NAME_BYTES: usize = 24;
/// How many bytes make a token, roughly.
const TOKEN_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Kind {
    Instructions,
    Skill,
    Command,
    Hook,
    Server,
    /// A setting or a folder that stepglass has no use for.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Loaded,
    /// It waits for the user to trust this key.
    Untrusted(String),
    /// The user, or another of its name, has turned it off.
    Off(String),
    /// stepglass lacks what it needs.
    Unsupported(String),
    Broken(String),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    pub name: String,
    /// The file that it comes from.
    pub source: String,
    pub is_projects: bool,
    pub state: State,
    /// What it would run, when it applies, or the like.
    pub note: String,
    /// What it adds to every request, and what it adds once it is used, in bytes.
    pub cost: (usize, usize),
}

#[derive(Default)]
pub struct Report {
    pub entries: Vec<Entry>,
}

impl Entry {
    pub(super) fn new(
        kind: Kind,
        name: impl Into<String>,
        places: &Places,
        source: &Source,
    ) -> Self {
        Self {
            kind,
            name: name.into(),
            source: places.label(&source.path),
            is_projects: source.is_projects,
            state: State::Loaded,
            note: String::new(),
            cost: (0, 0),
        }
    }

    /// The entry for all of the file `source`.
    pub(super) fn of_file(kind: Kind, places: &Places, source: &Source) -> Self {
        Self::new(kind, places.label(&source.path), places, source)
    }

    pub(super) fn with(self, state: State) -> Self {
        Self { state, ..self }
    }

    /// Its name and, if that is not the same, its file.
    fn title(&self) -> String {
        let (name, source) = (plain::one_line(&self.name, 80), &self.source);
        if self.name == *source { source.clone() } else { format!("{name} ({source})") }
    }

    /// The line that says why it is not loaded, if it is broken or waits for trust.
    pub fn complaint(&self) -> Option<String> {
        let cause = match &self.state {
            State::Broken(cause) => cause.trim_end_matches('.').into(),
            State::Untrusted(_) => t!("extension-import-untrusted", why = &self.note),
            _ => return None,
        };
        Some(t!("instructions-not-loaded", path = self.title(), cause))
    }

    fn describe(&self) -> String {
        let tokens = |bytes: usize| bytes.div_ceil(TOKEN_BYTES);
        let state = match (&self.state, self.cost) {
            (State::Loaded, (0, 0)) => String::new(),
            (State::Loaded, (always, 0)) => t!("extension-tokens", tokens = tokens(always)),
            (State::Loaded, (0, used)) => t!("extension-tokens-used", used = tokens(used)),
            (State::Loaded, (always, used)) => {
                t!("extension-tokens-both", tokens = tokens(always), used = tokens(used))
            }
            (State::Untrusted(_), _) => t!("extension-untrusted"),
            (State::Off(why) | State::Unsupported(why) | State::Broken(why), _) => {
                t!("extension-skipped", why)
            }
        };
        let source = if self.name == self.source {
            String::new()
        } else {
            t!("extension-from", source = &self.source)
        };
        let whole = if self.name.len() > NAME_BYTES {
            plain::one_line(&self.name, 400)
        } else {
            String::new()
        };
        // The keys of a server that is not trusted are not known, and so would not be masked.
        let is_withheld = self.kind == Kind::Server && matches!(self.state, State::Untrusted(_));
        let note = plain::one_line(if is_withheld { "" } else { &self.note }, 300);
        [&whole, &state, &source, &note].into_iter().filter(|part| !part.is_empty()).join(" · ")
    }
}

impl State {
    pub(super) fn of(error: &anyhow::Error) -> Self {
        Self::Broken(format!("{error:#}"))
    }
}

impl Report {
    pub(super) fn add(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    /// Whether the setting `skip` covers `source`, which is then noted.
    pub(super) fn skips(&mut self, kind: Kind, places: &Places, source: &Source) -> bool {
        let off = || Entry::of_file(kind, places, source).with(State::Off(t!("extension-in-skip")));
        let entry = places.skips(source).then(off);
        self.entries.extend(entry.clone());
        entry.is_some()
    }

    /// A line for each broken file. The instructions are left to the turn that reads them.
    pub fn faults(&self) -> Vec<String> {
        let entries = self.entries.iter().filter(|entry| entry.kind != Kind::Instructions);
        let broken = entries.filter(|entry| matches!(entry.state, State::Broken(_)));
        let mut lines = Vec::from_iter(broken.filter_map(Entry::complaint));
        let count = lines.drain(MOST_FAULTS.min(lines.len())..).count();
        lines.extend((count > 0).then(|| t!("extension-more-faults", count)));
        lines
    }

    /// What the user is told at launch: the faults, and in one line what of the project's is not supported.
    pub fn notices(&self) -> Vec<String> {
        let (mut notices, entries) = (self.faults(), self.entries.iter());
        let unsupported =
            entries.filter(|it| it.is_projects && matches!(it.state, State::Unsupported(_)));
        let names = Vec::from_iter(unsupported.map(Entry::title).unique());
        let names = plain::join_truncated(&names, 4);
        notices.extend((!names.is_empty()).then(|| t!("extension-unsupported", names)));
        notices
    }

    /// What the user has to be asked: one question for all the hooks and servers, and one for each import.
    pub fn questions(&self) -> Vec<TrustQuestion> {
        let untrusted = self.entries.iter().filter_map(|entry| match &entry.state {
            State::Untrusted(key) => Some((key.clone(), entry)),
            _ => None,
        });
        let (imports, programs): (Vec<_>, Vec<_>) =
            untrusted.partition(|(_, entry)| entry.kind == Kind::Instructions);
        let secrets = KnownSecrets::all();
        let block = |entry: &Entry| {
            let lead = if entry.kind == Kind::Hook { "extension-hook" } else { "extension-server" };
            let title = format!("{} {}", locale::text(lead), entry.title());
            Block::code(title, "sh", secrets.masked(&entry.note))
        };
        let files = programs.iter().map(|(_, entry)| &entry.source).unique().join(", ");
        let of_programs = (!programs.is_empty()).then(|| TrustQuestion {
            is_import: false,
            preface: t!("trust-programs"),
            blocks: programs.iter().map(|(_, entry)| block(entry)).collect(),
            reminder: t!("trust-programs-withheld", files),
            keys: programs.iter().map(|(key, _)| key.clone()).collect(),
        });
        let of_imports = imports.into_iter().map(|(key, entry)| TrustQuestion {
            is_import: true,
            preface: t!("trust-import", importer = &entry.source),
            blocks: vec![Block::text(&entry.name, &entry.note)],
            reminder: entry.complaint().unwrap_or_default(),
            keys: vec![key],
        });
        of_programs.into_iter().chain(of_imports).collect()
    }

    /// The page that lists everything, by kind.
    pub fn page(&self) -> Vec<Block> {
        let block = |kind: &Kind| {
            let entries = self.entries.iter().filter(|entry| entry.kind == *kind);
            let fact = |entry: &Entry| {
                let mark = match entry.state {
                    State::Loaded => '✓',
                    State::Untrusted(_) => '?',
                    State::Off(_) | State::Unsupported(_) => '–',
                    State::Broken(_) => '✗',
                };
                (format!("{mark} {}", plain::one_line(&entry.name, NAME_BYTES)), entry.describe())
            };
            let facts = Vec::from_iter(entries.map(fact));
            let title = locale::text(match kind {
                Kind::Instructions => "extensions-instructions",
                Kind::Skill => "extensions-skills",
                Kind::Command => "extensions-commands",
                Kind::Hook => "extensions-hooks",
                Kind::Server => "extensions-servers",
                Kind::Other => "extensions-other",
            });
            (!facts.is_empty()).then(|| Block::new(title, Body::Facts(facts)))
        };
        <Kind as strum::VariantArray>::VARIANTS.iter().filter_map(block).collect()
    }
}
