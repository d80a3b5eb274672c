//! What llama-server, Ollama and LM Studio say of themselves when they stand behind a compatible
//! endpoint. All would otherwise fail silently: by dropping tools or the start of a long prompt, or
//! with an empty reply.

use serde_json::Value;

use super::capabilities::{Dialect, Reasoning};
use super::json::{items_of, limit_of};
use super::{Capabilities, Probe, ollama};
use crate::config::Endpoint;

/// The context window that Ollama's compatible endpoints give a model, on all but large machines.
const OLLAMA_WINDOW: u32 = 4096;
/// The larger of the windows that LM Studio loads a model with, unless it is told another.
const LM_STUDIO_WINDOW: u32 = 8192;

/// The requests that identify these servers. `root` leads from the base address to the server's
/// root. Other servers answer 404.
pub(super) fn probes(root: &str) -> Vec<Probe> {
    ["props", "api/ps", "api/v1/models"].map(|path| Probe::get(format!("{root}{path}"))).into()
}

/// Reads the answers to those requests, which are the last of `answers`, unless it is another server.
pub(super) fn capabilities(endpoint: &Endpoint, answers: &[Value]) -> Option<Capabilities> {
    let [.., props, running, library] = answers else { return None };
    lm_studio(library, &endpoint.model)
        .or_else(|| llama_server(props))
        .or_else(|| ollama(running, &endpoint.model))
}

fn llama_server(props: &Value) -> Option<Capabilities> {
    let window = limit_of(&props["default_generation_settings"]["n_ctx"]);
    let template = props["chat_template"].as_str();
    let native_tools = props["chat_template_caps"]["supports_tools"]
        .as_bool()
        .or(template.map(|template| template.contains("tool")));
    (window.is_some() || native_tools.is_some()).then(|| Capabilities {
        native_tools,
        can_see: props["modalities"]["vision"].as_bool(),
        reasoning: Reasoning {
            is_able: template.map(Reasoning::is_in_template),
            ..Reasoning::default()
        },
        dialect: Dialect::Template,
        size: props["model_path"].as_str().and_then(super::size::billions),
        constrains: window.is_some(),
        window,
        largest_window: window,
        ..Capabilities::default()
    })
}

fn ollama(running: &Value, model: &str) -> Option<Capabilities> {
    running["models"].as_array()?;
    if model.ends_with("cloud") {
        return Some(Capabilities::default());
    }
    let stated =
        ollama::listed(running, model).and_then(|model| limit_of(&model["context_length"]));
    let window = stated.or(Some(OLLAMA_WINDOW));
    let provisional = stated.is_none();
    Some(Capabilities {
        dialect: Dialect::Desktop,
        constrains: true,
        window,
        largest_window: window,
        provisional,
        ..Capabilities::default()
    })
}

fn lm_studio(library: &Value, name: &str) -> Option<Capabilities> {
    let instance_of = |model| items_of(model).iter().find(|instance| instance["id"] == name);
    let is_named = |model: &&Value| model["key"] == name.split('@').next().unwrap_or(name);
    let models = items_of(&library["models"]).iter();
    let model = models
        .clone()
        .find(|model| instance_of(&model["loaded_instances"]).is_some())
        .or(models.clone().find(is_named))?;
    let instance = instance_of(&model["loaded_instances"]).unwrap_or(&model["loaded_instances"][0]);
    let (loaded, largest) =
        (limit_of(&instance["config"]["context_length"]), limit_of(&model["max_context_length"]));
    let options = model["capabilities"]["reasoning"]["allowed_options"].as_array();
    let default = model["capabilities"]["reasoning"]["default"].as_str();
    Some(Capabilities {
        can_see: model["capabilities"]["vision"].as_bool(),
        reasoning: Reasoning {
            is_able: options.map(|_| true),
            is_mandatory: options.map(|options| !options.contains(&"off".into())),
            is_off_by_default: default.map(|default| default == "off"),
            ..Reasoning::default()
        },
        dialect: Dialect::Desktop,
        provisional: loaded.is_none(),
        window: loaded.or(Some(LM_STUDIO_WINDOW.min(largest.unwrap_or(u32::MAX)))),
        largest_window: loaded.or(largest),
        quantization: model["quantization"]["name"].as_str().map(String::from),
        size: model["params_string"].as_str().and_then(super::size::billions),
        ..Capabilities::default()
    })
}
