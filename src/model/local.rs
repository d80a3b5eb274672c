//! What llama-server and Ollama say of themselves when they stand behind a compatible endpoint.
//! Both would otherwise fail silently: one drops tools, the other the start of a long prompt.

use serde_json::Value;

use super::{Capabilities, Probe, limit_of, ollama};
use crate::config::Endpoint;

/// The context window that Ollama's compatible endpoints give a model, on all but large machines.
const OLLAMA_WINDOW: u32 = 4096;

/// The requests that identify llama-server and Ollama. `root` leads from the base address to the
/// server's root. Other servers answer 404.
pub(super) fn probes(root: &str) -> Vec<Probe> {
    ["props", "api/ps"].map(|path| Probe::get(format!("{root}{path}"))).into()
}

pub(super) fn capabilities(endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
    let [.., props, running] = answers else {
        return Capabilities::default();
    };
    let loaded = ollama::listed(running, &endpoint.model).map(|model| &model["context_length"]);
    let stated = limit_of(loaded.unwrap_or(&props["default_generation_settings"]["n_ctx"]));
    let template_has_tools =
        props["chat_template"].as_str().map(|template| template.contains("tool"));
    let is_ollama = running["models"].is_array();
    Capabilities {
        native_tools: props["chat_template_caps"]["supports_tools"]
            .as_bool()
            .or(template_has_tools),
        constrains: is_ollama || stated.is_some(),
        window: stated.or(is_ollama.then_some(OLLAMA_WINDOW)),
        largest_window: stated.or(is_ollama.then_some(OLLAMA_WINDOW)),
        provisional: is_ollama && stated.is_none(),
        ..Capabilities::default()
    }
}
