//! An external agent: another program that runs in place of the built-in loop, and speaks ACP.
//! This module starts it and reads what it says. `agent::external` turns that into events.

mod call;
mod connection;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod known;
mod placing;
mod proposal;
mod session;

pub use call::{Call, CallKind, Ended, command_line, tool_name};
pub use connection::Failure;
pub use known::ExternalAgent;
pub use proposal::proposal_for;
pub use session::Session;
