//! Choosing a model, as a series of forms. The screen and `stepglass setup` each draw the same ones.

use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use crate::config::Server;
use crate::locale::tr;
use crate::os;
use crate::plain;

/// A step that a front end asks the set-up to take.
#[derive(Clone, Debug, PartialEq)]
pub enum SetupStep {
    Start,
    /// Looks for servers on this machine, though one is set.
    Search,
    /// The models of the server in use, to turn to one for this session.
    Switch,
    Models(Server),
    Ask(InputKind),
    Given(InputKind, String),
    Tour,
}

/// What a typed text is taken for.
#[derive(Clone, Debug, PartialEq)]
pub enum InputKind {
    /// A model to test and to save.
    Model(Server),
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
    /// Whether the label is a model's name.
    pub is_model: bool,
    pub detail: String,
    pub step: SetupStep,
}

impl Offer {
    /// Its label on one line, and in the user's language unless it is a model's name.
    pub fn shown(&self) -> String {
        if self.is_model { plain::one_line(&self.label, 200) } else { tr(&self.label).into() }
    }
}

#[derive(Debug)]
pub enum SetupOutcome {
    Form(Form),
    /// The chosen server and model, and a message for the user.
    Chosen(Server, String, String),
}

/// How far a long step is, and the way to stop it.
#[derive(Clone, Debug, Default)]
pub struct ProgressHandle {
    reading: Arc<Mutex<(String, u64, u64)>>,
    pub cancelled: CancellationToken,
}

impl PartialEq for ProgressHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.reading, &other.reading)
    }
}

impl ProgressHandle {
    /// Reports progress in bytes. `total` is 0 if it is unknown.
    pub fn set(&self, doing: &str, done: u64, total: u64) {
        *os::lock(&self.reading) = (plain::one_line(doing, 200), done, total);
    }

    /// What is being done, and a bar of how far it is.
    pub fn read(&self) -> (String, String) {
        let (doing, done, total) = os::lock(&self.reading).clone();
        let bar = match (done, total) {
            (0, 0) => String::new(),
            (_, 0) => plain::size(done),
            _ => {
                let percent = done.min(total) as f64 / total as f64 * 100.0;
                let bar = plain::progress_bar(done, total, 24);
                format!("{bar} {percent:3.0}%  {} / {}", plain::size(done), plain::size(total))
            }
        };
        (doing, bar)
    }
}
