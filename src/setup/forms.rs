//! What the set-up says and offers.

use itertools::Itertools;

use super::listing::{Fit, ServerListing, how_to_get_ollama};
use crate::bus::{Form, InputKind, Offer, SetupStep};
use crate::config::{Provider, Server};
use crate::locale::{self, t};
use crate::memory::Memory;
use crate::model::ListedModel;
use crate::{os, plain};

/// The hosted providers, each with its name and the variable for its key.
const HOSTED: [(&str, Provider, &str); 2] = [
    ("OpenAI", Provider::OpenaiResponses, "OPENAI_API_KEY"),
    ("Anthropic", Provider::Anthropic, "ANTHROPIC_API_KEY"),
];

/// An offer whose label is the message `id`, and whose detail is that message's `.detail`.
fn offer(id: &str, step: SetupStep) -> Offer {
    Offer { label: locale::text(id), detail: locale::text(&format!("{id}.detail")), step }
}

/// The offers for a server's models. Local ones that fit come first, as Enter takes the first.
fn model_offers(listing: &ServerListing, entry: &InputKind) -> Vec<Offer> {
    let memory = Memory::now();
    let rank = |model: &&ListedModel| {
        (model.is_forwarded, listing.fit(model, memory) == Some(Fit::TooLarge))
    };
    let offer = |model: &ListedModel| Offer {
        label: plain::one_line(&model.name, 200),
        detail: describe(model, listing.fit(model, memory)),
        step: SetupStep::Given(entry.clone(), model.name.clone()),
    };
    listing.models().sorted_by_key(rank).map(offer).collect()
}

/// A model's size, fit, quantization and window, as far as they are known.
fn describe(model: &ListedModel, fit: Option<Fit>) -> String {
    let size = model.bytes.filter(|_| !model.is_forwarded).map(plain::size);
    let fit = match fit {
        Some(Fit::Now) => Some(t!("setup-fits")),
        Some(Fit::OnceFreed) => Some(t!("setup-fits-once-freed")),
        Some(Fit::TooLarge) => Some(t!("setup-too-large")),
        None => model.is_forwarded.then(|| t!("setup-forwarded")),
    };
    let in_thousands =
        |tokens: u32| tokens.div_ceil(if tokens.is_multiple_of(1000) { 1000 } else { 1024 });
    let window = model.window.map(|tokens| t!("setup-window", thousands = in_thousands(tokens)));
    [size, fit, model.quantization.clone(), window].into_iter().flatten().join(" · ")
}

/// A form that describes each server, and offers its models and Ollama's ways to get more. `entry`
/// says what a model's name is taken for on a server.
fn choice(title: String, listings: &[ServerListing], entry: fn(Server) -> InputKind) -> Form {
    let mut form = Form { title, ..Form::default() };
    for listing in listings {
        let entry = entry(listing.server.clone());
        form.notes.push(listing.summary());
        form.offers.extend(model_offers(listing, &entry));
        form.entry.get_or_insert(entry);
    }
    if listings.iter().flat_map(ServerListing::models).any(|model| model.quantization.is_some()) {
        form.notes.push(t!("setup-quantizations"));
    }
    if let Some(ollama) = listings.iter().find(|listing| listing.is_ollama() && listing.answers()) {
        let ask = |kind: fn(Server) -> InputKind| SetupStep::Ask(kind(ollama.server.clone()));
        form.offers.push(offer("setup-pull", ask(InputKind::Pull)));
        form.offers.push(offer("setup-import", ask(InputKind::Import)));
    }
    form
}

/// The first form. `is_configured` says that `listings` are of the configured server, and not of a
/// search. Where they have no model, the `local` form is a part of it.
pub fn start(listings: &[ServerListing], is_configured: bool, local: Option<Form>) -> Form {
    let mut form = choice(t!("setup-title"), listings, InputKind::Model);
    if listings.is_empty() && !is_configured {
        form.notes.push(t!("setup-no-server"));
        form.notes.extend(crate::process::is_installed("ollama").then(how_to_get_ollama));
    }
    let others = super::local::forms::others();
    match local {
        Some(local) => {
            // The first says what these are, and the others are about the first choice.
            let has_terms = local.notes.len() > 1;
            let (mut notes, gap) = (local.notes.into_iter(), has_terms.then(String::new));
            form.notes.extend(notes.next().into_iter().chain(gap).chain(notes));
            form.offers.extend(local.offers.into_iter().chain([others]));
        }
        None => form.offers.push(Offer { label: t!("setup-local-title"), ..others }),
    }
    form.offers.push(offer("setup-tour", SetupStep::Tour));
    for (name, provider, variable) in HOSTED {
        let detail = match os::env_var(variable) {
            Some(_) => t!("setup-hosted-with-key", variable),
            None => t!("setup-hosted-needs-key", variable),
        };
        let step = SetupStep::Models(Server::usual(provider));
        form.offers.push(Offer { label: name.into(), detail, step });
    }
    form.offers.push(offer("setup-another-server", SetupStep::Ask(InputKind::Address)));
    let search = if is_configured { "setup-search" } else { "setup-search-again" };
    form.offers.push(offer(search, SetupStep::Search));
    form
}

/// The form for the models of one server. The choice is saved if `is_saved`.
pub fn models(listing: ServerListing, is_saved: bool) -> Form {
    let mut form = match is_saved {
        true => choice(t!("setup-title"), &[listing], InputKind::Model),
        false => choice(t!("setup-switch-title"), &[listing], InputKind::ModelForNow),
    };
    form.notes.push(t!("setup-type-a-name"));
    form.offers.push(offer("setup-other-servers", SetupStep::Search));
    form
}

/// The form that asks for one line of text.
pub fn question(entry: InputKind) -> Form {
    let (title, notes) = match entry {
        InputKind::Pull(_) => (t!("setup-which-model"), t!("setup-pull.notes")),
        InputKind::Import(_) => (t!("setup-which-source"), t!("setup-import.notes")),
        InputKind::Address => (t!("setup-which-address"), t!("setup-another-server.notes")),
        InputKind::Model(_) | InputKind::ModelForNow(_) => (t!("setup-which-model"), String::new()),
    };
    let notes = notes.lines().map(String::from).collect();
    Form { title, notes, offers: Vec::new(), entry: Some(entry) }
}
