//! The real binary, headless and in a pty. The model is a script on a loopback server, so these
//! test the program and say nothing of how well any model does. Only `real` talks to a model.

mod audit;
mod browser;
mod context;
mod conventions;
mod crash;
mod doctor;
mod edits;
mod eval;
mod faults;
mod guards;
mod headless;
mod hunks;
mod imports;
mod jobs;
mod large_inputs;
mod layers;
mod looks;
mod mcp;
mod network;
mod permissions;
mod prompt;
mod protocols;
mod real;
mod replay;
mod requests;
mod resume;
mod retries;
mod review;
mod rewind;
mod screen;
mod search;
mod sessions;
mod settings;
mod setup;
#[cfg(target_os = "linux")]
mod soak;
mod steering;
mod stops;
mod support;
mod tools;
mod undo;
mod wires;
