//! What llama-server and Ollama say of themselves when they stand behind a compatible endpoint.
//! Both would otherwise fail silently: one drops tools, the other the start of a long prompt.

use serde_json::Value;

use super::json::limit_of;
use super::{Capabilities, Probe, ollama};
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
    let supports_tools = props["chat_template_caps"]["supports_tools"].as_bool();
    let template = props["chat_template"].as_str();
    let is_ollama = running["models"].is_array();
    let window = stated.or(is_ollama.then_some(OLLAMA_WINDOW));
    Capabilities {
        native_tools: supports_tools.or(template.map(|template| template.contains("tool"))),
        constrains: window.is_some(),
        window,
        largest_window: window,
        provisional: is_ollama && stated.is_none(),
        ..Capabilities::default()
    }
}
