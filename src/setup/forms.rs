//! What the set-up says and offers.

use itertools::Itertools;

use super::ServerListing;
use crate::bus::{Form, InputKind, Offer, SetupStep};
use crate::config::{Provider, Server};
use crate::memory::Memory;
use crate::model::ListedModel;
use crate::os;
use crate::plain;

const QUANTIZATIONS: &str = "Q4 is the smallest and fastest but slips most; Q5 and Q6 slip less; Q8 is near lossless at twice Q4's size.";
pub const NO_SERVER: &str = "No model server answers on this machine.";
const HOSTED: [(&str, Provider, &str); 2] = [
    ("OpenAI", Provider::OpenaiResponses, "OPENAI_API_KEY"),
    ("Anthropic", Provider::Anthropic, "ANTHROPIC_API_KEY"),
];

pub fn how_to_get_ollama() -> &'static str {
    match crate::process::is_installed("ollama") {
        true => "Ollama is installed: start it with `ollama serve` in another terminal.",
        false => {
            "For a local model, get Ollama from https://ollama.com/download and start it with `ollama serve`."
        }
    }
}

/// Whether a model of this size fits, in words. A fifth is added for its context, and a GPU is not counted.
pub fn fit(bytes: u64, memory: Memory) -> (bool, &'static str) {
    match bytes.saturating_add(bytes / 5) {
        needed if needed <= memory.free => (true, "fits in RAM"),
        needed if needed <= memory.total => (true, "fits if you free some RAM"),
        _ => (false, "too large for this RAM"),
    }
}

fn offer(label: &str, detail: &str, step: SetupStep) -> Offer {
    Offer { label: label.into(), is_model: false, detail: detail.into(), step }
}

/// The offers for a server's models. Local ones that fit come first, as Enter takes the first.
fn model_offers(survey: &ServerListing, entry: &InputKind) -> Vec<Offer> {
    let memory = Memory::now().filter(|_| survey.is_local);
    let verdict = |model: &ListedModel| match model.is_forwarded {
        true => Some((false, "hosted: your code leaves this machine")),
        false => Some(fit(model.bytes?, memory?)),
    };
    let mut models = Vec::from_iter(survey.models.iter().flatten());
    models.sort_by_key(|model| (model.is_forwarded, verdict(model).is_some_and(|(fits, _)| !fits)));
    let described = |model: &ListedModel| {
        let window = model.window.map(|tokens| {
            format!("context {}K", tokens.div_ceil(if tokens % 1000 == 0 { 1000 } else { 1024 }))
        });
        let facts = [
            model.bytes.filter(|_| !model.is_forwarded).map(plain::size),
            verdict(model).map(|verdict| verdict.1.into()),
            model.quantization.clone(),
            window,
        ];
        let detail = facts.into_iter().flatten().join(" · ");
        Offer {
            is_model: true,
            ..offer(&model.name, &detail, SetupStep::Given(entry.clone(), model.name.clone()))
        }
    };
    models.into_iter().map(described).collect()
}

fn download_offers(server: &Server) -> [Offer; 2] {
    [
        offer(
            "Pull a model",
            "from Ollama's registry",
            SetupStep::Ask(InputKind::Pull(server.clone())),
        ),
        offer(
            "Import a model",
            "from a file, a folder, a URL or Hugging Face",
            SetupStep::Ask(InputKind::Import(server.clone())),
        ),
    ]
}

impl ServerListing {
    /// A sentence saying that the local Ollama does not answer, if so. [`how_to_get_ollama`] is the
    /// fix.
    pub fn absent_ollama(&self) -> Option<String> {
        (self.models.is_err() && self.is_local && self.server.provider == Provider::Ollama)
            .then(|| format!("Ollama does not answer at {}.", self.address))
    }
}

pub(super) fn finding(survey: &ServerListing) -> String {
    let kind = if survey.server.provider == Provider::Ollama { "Ollama" } else { "A server" };
    match (&survey.models, survey.absent_ollama()) {
        (Ok(models), _) => {
            format!("{kind} at {} has {}.", survey.address, plain::counted(models.len(), "model"))
        }
        (_, Some(absent)) => format!("{absent} {}", how_to_get_ollama()),
        (Err(error), None) => format!("{error:#}"),
    }
}

fn notes(surveys: &[ServerListing]) -> Vec<String> {
    let is_quantized = surveys
        .iter()
        .flat_map(|survey| survey.models.iter().flatten())
        .any(|model| model.quantization.is_some());
    surveys.iter().map(finding).chain(is_quantized.then(|| QUANTIZATIONS.into())).collect()
}

/// The first form. `is_set` says that `surveys` is of the configured server, and not of a search.
pub fn start(surveys: Vec<ServerListing>, is_set: bool) -> Form {
    let mut notes = notes(&surveys);
    notes.extend(surveys.is_empty().then(|| format!("{NO_SERVER} {}", how_to_get_ollama())));
    let mut offers = Vec::from_iter(
        surveys
            .iter()
            .flat_map(|survey| model_offers(survey, &InputKind::Model(survey.server.clone()))),
    );
    let ollama = surveys
        .iter()
        .find(|survey| survey.server.provider == Provider::Ollama && survey.models.is_ok());
    offers.extend(ollama.into_iter().flat_map(|survey| download_offers(&survey.server)));
    offers.push(offer(
        "Take the tour",
        "two minutes, on recorded replies: no model",
        SetupStep::Tour,
    ));
    for (name, provider, variable) in HOSTED {
        let detail = match os::env_var(variable).is_some() {
            true => format!("hosted and paid; {variable} is set"),
            false => format!("hosted and paid; needs {variable}"),
        };
        offers.push(offer(name, &detail, SetupStep::Models(Server::usual(provider))));
    }
    offers.push(offer(
        "Another server",
        "DeepSeek, Doubao, vLLM, or Ollama elsewhere",
        SetupStep::Ask(InputKind::Address),
    ));
    offers.push(offer(
        if is_set { "Look on this machine" } else { "Look again" },
        "for Ollama, llama-server and LM Studio",
        SetupStep::Search,
    ));
    let entry = surveys.first().map(|survey| InputKind::Model(survey.server.clone()));
    Form { title: "Choose a model".into(), notes, offers, entry }
}

pub fn models(survey: ServerListing, to_keep: bool) -> Form {
    let server = survey.server.clone();
    let entry = if to_keep {
        InputKind::Model(server.clone())
    } else {
        InputKind::ModelForNow(server.clone())
    };
    let mut offers = model_offers(&survey, &entry);
    offers.extend(
        (server.provider == Provider::Ollama && survey.models.is_ok())
            .then(|| download_offers(&server))
            .into_iter()
            .flatten(),
    );
    offers.push(offer("Other servers", "", SetupStep::Search));
    let mut notes = notes(std::slice::from_ref(&survey));
    notes.push("A name that is not listed can be typed in.".into());
    Form {
        title: if to_keep { "Choose a model" } else { "Switch model" }.into(),
        notes,
        offers,
        entry: Some(entry),
    }
}

pub fn question(entry: InputKind) -> Form {
    let (title, notes): (_, &[&str]) = match entry {
        InputKind::Pull(_) => (
            "Which model?",
            &[
                "A name from ollama.com/library, such as qwen3:8b (5 GB) or qwen3:4b (2.5 GB).",
                QUANTIZATIONS,
            ],
        ),
        InputKind::Import(_) => (
            "From where?",
            &[
                "A GGUF file, a folder of safetensors, the URL of a GGUF file, or a Hugging Face repository as OWNER/NAME or OWNER/NAME:Q4_K_M.",
                "HF_ENDPOINT names a mirror.",
            ],
        ),
        InputKind::Address => (
            "Which address?",
            &[
                "Such as https://api.deepseek.com/v1 or http://192.168.1.5:11434",
                "Its key is read from API_KEY.",
            ],
        ),
        InputKind::Model(_) | InputKind::ModelForNow(_) => ("Which model?", &[]),
    };
    Form {
        title: title.into(),
        notes: notes.iter().map(|note| note.to_string()).collect(),
        offers: Vec::new(),
        entry: Some(entry),
    }
}
