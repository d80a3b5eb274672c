//! The interface between an agent and a model.

use std::sync::Arc;

use futures_util::future::LocalBoxFuture;

use super::builder::Watch;
use super::capabilities::Capabilities;
use super::error::ModelError;
use super::request::{Contents, Request};
use crate::bus::{Adaptation, Delta, Reply};

/// Shows progress to the user.
pub type Reporter = Arc<dyn Fn(Delta) + Send + Sync>;

/// A source of a model's replies: an HTTP server, or a script.
pub trait Backend: Send {
    fn identity(&self) -> Identity;

    /// What the model can do. It is `None` if that cannot be learnt just now, and is worth asking again.
    fn capabilities(&self) -> LocalBoxFuture<'_, Option<Capabilities>>;

    /// What the model is taken to be able to do until then.
    fn assumed(&self) -> Capabilities {
        Capabilities::default()
    }

    /// Has the server load the model with the server's own settings. A failure is left for the next
    /// request to report.
    fn load(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {})
    }

    /// Renders `request` as the JSON that is logged and sent.
    fn render(&self, request: &Request) -> String;

    /// Sends a rendered request, whose secrets have been masked, and fills `reply` as it arrives.
    /// To cancel, drop the future: `reply` keeps what had come.
    fn stream<'a>(
        &'a self,
        body: String,
        contents: Contents,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>>;

    /// A further change to `request` that might get it past `error`.
    fn adaptation(&self, _request: &Request, _error: &ModelError) -> Option<Adaptation> {
        None
    }

    /// Whether it makes use of [`Self::read_ahead`].
    fn reads_ahead(&self) -> bool {
        false
    }

    /// Has the model read, in the background, a rendered request as far as `marker` in its text, so that
    /// a request which starts the same way is quick. `None` stops that.
    fn read_ahead(&self, _body_and_marker: Option<(String, &'static str)>) {}

    /// Says where to show what it does before a reply can begin.
    fn report_to(&self, _reporter: Reporter) {}

    /// Ends whatever it has started.
    fn shut_down(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

/// Asks once outside any session, and makes the changes that the server demands on the way.
pub async fn ask(
    backend: &dyn Backend,
    mut request: Request,
    watch: Watch<'_>,
) -> Result<Reply, ModelError> {
    loop {
        let (body, mut reply) = (backend.render(&request), Reply::default());
        let Err(error) = backend.stream(body, request.contents(), &mut reply, &mut *watch).await
        else {
            return Ok(reply);
        };
        let adaptation = backend.adaptation(&request, &error);
        request.adaptations.push(adaptation.ok_or(error)?);
    }
}

pub struct Identity {
    pub provider: String,
    pub model: String,
    /// The model and the place where it runs, which is what an adaptation holds for.
    pub server: String,
    /// Whether the model runs on this machine, and so takes its memory.
    pub is_local: bool,
}
