//! The approval modes and plan mode, as the modes of a session.

use serde_json::{Value, json};

use crate::bus::Approve;

#[derive(Clone, Copy, PartialEq)]
pub struct Mode {
    pub id: &'static str,
    name: &'static str,
    /// The approval mode. Plan mode has none, as it only reads.
    pub approve: Option<Approve>,
}

const MODES: [Mode; 4] = [
    Mode { id: "ask", name: "Ask", approve: Some(Approve::None) },
    Mode { id: "edits", name: "Approve edits", approve: Some(Approve::Edits) },
    Mode { id: "all", name: "Approve all", approve: Some(Approve::All) },
    Mode { id: "plan", name: "Plan", approve: None },
];

impl Mode {
    pub fn named(id: &str) -> Option<Self> {
        MODES.into_iter().find(|mode| mode.id == id)
    }

    pub fn of(approve: Approve, plan_mode: bool) -> Self {
        MODES
            .into_iter()
            .find(|mode| mode.approve == (!plan_mode).then_some(approve))
            .unwrap_or(MODES[0])
    }

    /// The state of a session that is in this mode.
    pub fn state(self) -> Value {
        let describe = |mode: Self| {
            let meaning = mode
                .approve
                .map_or("the model only reads, and answers with a plan".into(), Approve::meaning);
            json!({"id": mode.id, "name": mode.name, "description": meaning})
        };
        json!({"currentModeId": self.id, "availableModes": MODES.map(describe)})
    }
}
