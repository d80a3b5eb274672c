//! stepglass: a terminal coding agent that shows every step and writes nothing unapproved.
//! docs/architecture.md shows how these modules fit together.

#![cfg_attr(not(test), deny(clippy::unwrap_used, clippy::expect_used, clippy::panic))]
// These panic on a closed pipe, and would bypass the escaping of control characters.
#![deny(clippy::print_stdout, clippy::print_stderr, unsafe_code)]

mod acp;
mod acp_server;
mod agent;
mod agent_io;
mod bisect;
mod bus;
mod cli;
mod code;
mod config;
mod context;
mod conversation;
mod download;
mod engine;
mod eval;
mod executor;
mod extensions;
mod external;
mod focus;
#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing)))]
mod fuzz;
mod gguf;
mod git;
mod host;
mod http;
mod import;
mod json;
mod locale;
mod locate;
mod lsp;
mod mcp;
mod memory;
mod model;
mod model_session;
mod os;
mod page;
mod picture;
mod plain;
mod policy;
mod problem;
mod process;
mod profile;
mod protocol;
mod replay;
mod resample;
mod secrets;
mod services;
mod session;
mod setup;
mod shell;
mod signal;
mod syntax;
#[cfg(test)]
mod testing;
mod timeline;
mod tools;
mod trace;
mod ui;
mod undo;
mod web;
mod workspace;

// The crate is a library only so that a fuzzer can link it. It has no API to build on.
#[doc(hidden)]
pub use cli::main;
