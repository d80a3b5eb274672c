//! What the set-up says and offers of the models that stepglass can run itself.

use std::cmp::Reverse;

use itertools::Itertools;

use super::install;
use crate::bus::{Consent, Form, InputKind, Offer, SetupStep};
use crate::config::{Provider, Server, Settings};
use crate::download::hub;
use crate::engine::{Found, Library, Lookup, Machine, Model, catalogue};
use crate::gguf::Header;
use crate::locale::t;
use crate::plain;

/// How many of the models on the disk the first form lists.
const FEW: usize = 4;
/// The most files that are opened to see what they are.
const MOST_OPENED: usize = 100;

/// What this machine has for running a model.
pub struct Local<'a> {
    pub settings: &'a Settings,
    pub library: &'a Library,
    pub machine: &'a Machine,
    pub lacks_engine: bool,
}

/// A model that can be chosen.
struct Choice {
    name: String,
    label: String,
    detail: String,
    /// How many bytes would be downloaded, unless it is here.
    download: Option<u64>,
}

/// A size that is only an estimate.
fn about(bytes: u64) -> String {
    plain::size(bytes).replace(".0 ", " ")
}

fn host_of(address: &str) -> String {
    crate::http::parse_url(address.trim())
        .map_or(address.into(), |url| url.authority().rsplit('@').next().unwrap_or("").into())
}

impl Local<'_> {
    /// The form with the choices. If it `is_whole` it has all of them, and otherwise those on the disk and
    /// the best one. `configured` comes first.
    pub fn form(&self, configured: Option<&str>, is_whole: bool) -> Form {
        let here = self.on_disk();
        let is_here =
            |name: &str| matches!(Model::look_up(name, self.library), Ok(Lookup::Here(_)));
        let suited = catalogue::suited(self.machine).take(if is_whole { usize::MAX } else { 1 });
        let remote = suited
            .filter(|entry| !is_here(&entry.name))
            .map(|entry| self.choice(&entry.name, Some(entry.download)));
        let mut choices = here
            .into_iter()
            .take(if is_whole { usize::MAX } else { FEW })
            .chain(remote)
            .collect_vec();
        let mut notes = vec![t!("setup-local-about")];
        match configured.map(|name| Model::look_up(name, self.library)) {
            Some(Ok(Lookup::Here(model))) => choices.insert(0, self.choice(&model.name, None)),
            // The size of one that is not in the catalogue is looked up, and then asked about.
            Some(Ok(Lookup::OnHub { name, entry, .. })) => {
                choices.insert(0, self.choice(&name, Some(entry.map_or(0, |entry| entry.download))))
            }
            Some(Err(error)) => notes.insert(0, format!("{error:#}")),
            None => {}
        }
        let choices = choices.into_iter().unique_by(|choice| choice.name.clone()).collect_vec();
        notes.extend(choices.first().into_iter().flat_map(|first| self.terms(first)));
        let offers = choices.into_iter().map(|choice| self.offer(choice)).collect();
        let entry = is_whole.then(|| InputKind::Model(Server::usual(Provider::Local)));
        notes.extend(is_whole.then(|| t!("setup-local-type-a-name")));
        Form { title: t!("setup-local-title"), notes, offers, entry }
    }

    /// The form that asks for one model, of which `download` bytes are to be fetched.
    pub fn confirmation(&self, name: &str, download: Option<u64>, mut notes: Vec<String>) -> Form {
        let choice = self.choice(name, download.filter(|&bytes| bytes > 0));
        notes.extend(self.terms(&choice));
        let offers = vec![self.offer(choice), others()];
        Form { title: t!("setup-local-title"), notes, offers, entry: None }
    }

    /// The form for changing to another model on the disk, for this session.
    pub fn switch(&self) -> Form {
        let entry = InputKind::ModelForNow(Server::usual(Provider::Local));
        let offer = |Choice { name, label, detail, .. }| Offer {
            label,
            detail,
            step: SetupStep::Given(entry.clone(), name),
        };
        let offers = self.on_disk().into_iter().map(offer).chain([others()]).collect();
        Form {
            title: t!("setup-switch-title"),
            notes: vec![t!("setup-type-a-name")],
            offers,
            entry: Some(entry),
        }
    }

    fn choice(&self, name: &str, download: Option<u64>) -> Choice {
        let size = match download {
            Some(0) => t!("setup-on-hub"),
            Some(bytes) => t!("setup-download", size = plain::size(bytes)),
            None => t!("setup-on-disk"),
        };
        let licence = catalogue::find(name).map(|entry| entry.licence.clone());
        let detail = [size].into_iter().chain(licence).join(" · ");
        Choice { name: name.into(), label: plain::one_line(name, 200), detail, download }
    }

    /// The models on the disk that can chat and that fit: stepglass's own, and then the largest first.
    fn on_disk(&self) -> Vec<Choice> {
        let fitting =
            |found: Found| Some((found.bytes().filter(|&bytes| self.machine.fits(bytes))?, found));
        let found = self.library.models().into_iter().filter_map(fitting);
        let found = found.sorted_by_key(|(bytes, found)| (!found.is_own(), Reverse(*bytes)));
        let choice = |(bytes, found): (u64, Found)| {
            let header = Header::read(&found.path).ok().filter(Header::can_chat)?;
            let facts = [
                Some(t!("setup-on-disk")),
                Some(plain::size(bytes)),
                header.quantization,
                Some(found.keeper.into()),
            ];
            let name =
                if found.is_own() { found.name.clone() } else { found.path.to_str()?.into() };
            let detail = facts.into_iter().flatten().join(" · ");
            Some(Choice { name, label: plain::one_line(&found.name, 200), detail, download: None })
        };
        found.take(MOST_OPENED).filter_map(choice).collect()
    }

    fn offer(&self, Choice { name, label, detail, download }: Choice) -> Offer {
        let consent = match download {
            Some(0) => Consent::Nothing,
            _ if self.lacks_engine => Consent::ModelAndEngine,
            _ => Consent::Model,
        };
        Offer { label, detail, step: SetupStep::Local(name, consent) }
    }

    /// What is known of `choice`, and what choosing it downloads.
    fn terms(&self, choice: &Choice) -> Vec<String> {
        let model = &choice.label;
        let known = catalogue::find(&choice.name).map(|entry| format!("{model}: {}", entry.known));
        let hub = hub::address().map_or("HF_ENDPOINT".into(), |url| host_of(url.as_str()));
        let weights = choice.download.filter(|&bytes| bytes > 0);
        let weights = weights.map(|bytes| t!("setup-terms-model", size = plain::size(bytes), hub));
        let (size, host) =
            (about(install::official_bytes(self.machine)), host_of(&install::releases()));
        let official =
            install::can_check(self.settings).then(|| t!("setup-terms-engine", size, host));
        let conda = install::conda().map(|_| about(install::CONDA_BYTES.0));
        let engine = match (official, conda) {
            _ if !self.lacks_engine => None,
            (Some(official), Some(size)) => Some(t!("setup-terms-or-conda", official, size)),
            (None, Some(size)) => Some(t!("setup-terms-engine", size, host = "conda-forge")),
            (official, None) => official,
        };
        let obstacle = (self.lacks_engine && engine.is_none()).then(|| t!("setup-terms-no-engine"));
        let what = match (weights, engine) {
            (Some(weights), Some(engine)) => Some(t!("setup-terms-both", weights, engine)),
            (weights, engine) => weights.or(engine),
        };
        let folder = self.library.folder.to_string_lossy();
        let terms =
            known.into_iter().chain(what.map(|what| t!("setup-terms", model, what, folder)));
        terms.chain(obstacle).collect()
    }
}

/// The offer that leads to all the choices.
pub fn others() -> Offer {
    let step = SetupStep::Models(Server::usual(Provider::Local));
    Offer { label: t!("setup-local-others"), detail: t!("setup-local-others.detail"), step }
}
