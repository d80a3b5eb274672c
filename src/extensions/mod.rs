//! What users add to an agent, in the files that Claude Code, Codex and opencode read: instructions, skills,
//! commands, hooks and MCP servers. This module only finds and reads them. docs/extensions.md has the rules.

mod agent_files;
mod commands;
mod front_matter;
mod hooks;
mod instructions;
mod places;
mod programs;
mod report;
mod rule;
mod servers;
mod skills;
mod template;
#[cfg(test)]
mod tests;
mod trust;

pub use agent_files::{AGENT_FILES, agent_question};
pub use commands::Commands;
pub use hooks::{Hook, HookAction};
pub use instructions::{InstructionFile, Instructions};
pub use places::Places;
pub use programs::Programs;
pub use report::{Entry, Kind, Report, State};
pub use skills::{load_skill, skills};
pub use template::Template;
pub use trust::Trust;
