//! A model that stepglass runs itself, in llama.cpp's `llama-server` on a private Unix socket.
//!
//! [`Library`] knows the models and engines on the disk. An [`Engine`] runs one model when it is needed, through
//! a `Lease` on a process that all instances of stepglass share. `Managed` is that as a [`Backend`].

mod arguments;
mod backend;
mod cache;
pub mod catalogue;
mod found;
mod gauge;
mod lease;
mod library;
mod machine;
mod model;
pub mod program;
mod runner;
mod server;

use std::sync::Arc;

use anyhow::bail;

pub use found::Found;
pub use library::Library;
pub use machine::{Card, Machine};
pub use model::{Lookup, Model};
pub use runner::{Engine, Started};

use crate::config::{Endpoint, Provider, Settings};
use crate::locale::t;
use crate::model::{Backend, Client};
use crate::problem::Problem;

/// The back end for `endpoint`. Nothing is started or contacted yet. It fails if a local model, or an
/// engine for it, is not on this machine.
pub fn backend(endpoint: Endpoint, settings: &Settings) -> anyhow::Result<Box<dyn Backend>> {
    if endpoint.provider != Provider::Local {
        return Ok(Box::new(Client::new(endpoint, settings)));
    }
    let (library, name) = (Library::of(settings), &endpoint.model);
    let fix = t!("engine-set-up", model = crate::shell::quoted(name));
    let Lookup::Here(model) = Model::look_up(name, &library)? else {
        bail!(Problem::new(t!("engine-model-absent", model = name), fix));
    };
    if program::candidates(settings).is_empty() {
        bail!(Problem::new(t!("engine-absent"), fix));
    }
    Ok(backend_on(Engine::new(model, settings), endpoint, settings))
}

/// The back end that asks `engine`.
pub fn backend_on(
    engine: Arc<Engine>,
    endpoint: Endpoint,
    settings: &Settings,
) -> Box<dyn Backend> {
    Box::new(backend::Managed::new(engine, Client::new(endpoint, settings)))
}

/// A short name for `facts` that can be that of a file.
fn digest(facts: impl std::fmt::Debug) -> String {
    blake3::hash(format!("{facts:?}").as_bytes()).to_hex()[..12].into()
}
