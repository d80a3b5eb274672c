//! What follows from the settings and from all that the server has said of the model.

use super::Agent;
use super::protocol::Protocol;
use crate::bus::ModelInfo;
use crate::model::Capabilities;
use crate::tools;

impl Agent {
    pub(super) fn protocol(&self) -> (Protocol, String) {
        Protocol::choose(self.settings.protocol, &self.facts(), self.refused)
    }

    pub(super) fn facts(&self) -> Capabilities {
        self.facts.clone().unwrap_or_default()
    }

    /// The window as the user or the server gives it.
    pub(super) fn stated_window(&self) -> Option<u32> {
        let facts = self.facts();
        let wanted = self.settings.context.or(facts.window)?;
        Some(wanted.min(facts.largest_window.unwrap_or(u32::MAX)))
    }

    pub(super) fn window(&self) -> Option<u32> {
        self.stated_window().into_iter().chain(self.found_window).min()
    }

    pub(super) fn model_info(&self) -> ModelInfo {
        let (protocol, reason) = self.protocol();
        let endpoint = self.client.endpoint();
        ModelInfo {
            provider: endpoint.provider.to_string(),
            name: endpoint.model.clone(),
            quantization: self.facts.as_ref().and_then(|it| it.quantization.clone()),
            window: self.window(),
            protocol: protocol.name().into(),
            reason,
            price: self.settings.prices.get(&endpoint.model).copied(),
            mcp_tools: tools::all().filter(|it| it.is_remote).map(|it| it.name.into()).collect(),
        }
    }
}
