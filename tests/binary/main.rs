//! The real binary, headless and in a pty. The model is a script on a loopback server, so these
//! test the program and say nothing of how well any model does. Only `real` talks to a model.

mod context;
mod crash;
mod edits;
mod faults;
mod guards;
mod headless;
mod hunks;
mod jobs;
mod mcp;
mod permissions;
mod protocols;
mod real;
mod requests;
mod retries;
mod review;
mod screen;
mod search;
mod sessions;
mod settings;
mod steering;
mod support;
mod tools;
mod undo;
mod wires;
