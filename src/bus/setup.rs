//! Choosing a model, as a series of forms. The screen and `stepglass setup` each draw the same ones.

use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use crate::config::Server;
use crate::{os, plain};

/// A step that a front end asks the set-up to take.
#[derive(Clone, Debug, PartialEq)]
pub enum SetupStep {
    Start,
    /// Looks for servers on this machine, even if one is configured.
    Search,
    /// Lists the models of the server in use, to switch to one for this session.
    Switch,
    Models(Server),
    /// Sets up a model on the engine that stepglass runs itself.
    Local(String, Consent),
    Ask(InputKind),
    Given(InputKind, String),
    Tour,
}

/// What the user has agreed to have downloaded.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Consent {
    Nothing,
    Model,
    ModelAndEngine,
}

/// What a typed text is taken for.
#[derive(Clone, Debug, PartialEq)]
pub enum InputKind {
    /// A model to test and to save.
    Model(Server),
    /// A model for this session only.
    ModelForNow(Server),
    Address,
    Pull(Server),
    Import(Server),
}

/// One screen of the set-up.
#[derive(Clone, Debug, Default)]
pub struct Form {
    pub title: String,
    pub notes: Vec<String>,
    pub offers: Vec<Offer>,
    pub entry: Option<InputKind>,
}

/// One choice on a form.
#[derive(Clone, Debug)]
pub struct Offer {
    pub label: String,
    pub detail: String,
    pub step: SetupStep,
}

/// What a step has led to.
#[derive(Debug)]
pub enum SetupOutcome {
    Form(Form),
    /// The chosen server and model, and a message for the user.
    Chosen(Server, String, String),
}

/// How far a long step is, in bytes.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub activity: String,
    pub done: u64,
    /// The size of the whole, or 0 if that is unknown.
    pub total: u64,
}

/// The progress of a running step, and the way to stop that step.
#[derive(Clone, Debug, Default)]
pub struct ProgressHandle {
    progress: Arc<Mutex<Progress>>,
    pub cancelled: CancellationToken,
}

impl PartialEq for ProgressHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.progress, &other.progress)
    }
}

impl ProgressHandle {
    pub fn set(&self, activity: &str, done: u64, total: u64) {
        *os::lock(&self.progress) =
            Progress { activity: plain::one_line(activity, 200), done, total };
    }

    pub fn read(&self) -> Progress {
        os::lock(&self.progress).clone()
    }
}
