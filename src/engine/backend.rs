//! The engine as a back end. It is spoken to as any llama-server is, but what the model can do is read
//! from its file, so that nothing has to be started to know it.

use std::sync::{Arc, OnceLock};

use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value};

use super::Engine;
use super::runner::Facts;
use crate::bus::{Adaptation, Finish, Reply};
use crate::config::Think;
use crate::locale::t;
use crate::model::{
    Backend, Capabilities, Client, Content, Contents, Dialect, Identity, Message, ModelError, Part,
    Reasoning, Remedy, Reporter, Request, SectionKind, Watch, size,
};
use crate::problem::Problem;

pub(super) struct Managed {
    engine: Arc<Engine>,
    /// What renders the requests. It sends none.
    client: Client,
    can_reason: OnceLock<bool>,
    /// The engine's one slot. A request that waited there behind others would be taken for unanswered.
    slot: tokio::sync::Mutex<()>,
}

impl Managed {
    pub fn new(engine: Arc<Engine>, client: Client) -> Self {
        client.assume(Capabilities { dialect: Dialect::Template, ..Capabilities::default() });
        Self { engine, client, can_reason: OnceLock::new(), slot: Default::default() }
    }

    fn capabilities_of(&self, Facts { header, window, .. }: &Facts) -> Capabilities {
        let template = header.chat_template.as_deref().unwrap_or("");
        let can_reason = Reasoning::is_in_template(template);
        // The first part of a split model has only some of its parameters.
        let counted = header.parameters as f32 / 1e9;
        Capabilities {
            // A template that cannot show a past call cannot hold a conversation with tools.
            native_tools: Some(template.contains("tools") && template.contains("tool_calls")),
            can_see: Some(false),
            reasoning: Reasoning { is_able: Some(can_reason), ..Reasoning::default() },
            dialect: Dialect::Template,
            constrains: true,
            window: Some(*window),
            largest_window: Some(*window),
            quantization: header.quantization.clone(),
            size: Some(size::billions(&self.engine.model.name).unwrap_or(0.0).max(counted)),
            ..Capabilities::default()
        }
    }
}

/// Moves the map from ahead of the examples to after them, so that all up to there is the same in every project.
fn put_examples_first(request: &mut Request) {
    if let (1.., Some(Message::User(Content(parts)))) =
        (request.examples, request.messages.get_mut(request.examples))
    {
        let maps = request.system.extract_if(.., |section| section.kind == SectionKind::Map);
        parts.splice(..0, maps.filter(|map| !map.text.is_empty()).map(|map| Part::Text(map.text)));
    }
}

impl Backend for Managed {
    fn identity(&self) -> Identity {
        self.client.identity()
    }

    fn capabilities(&self) -> LocalBoxFuture<'_, Option<Capabilities>> {
        Box::pin(async {
            let model = self.capabilities_of(self.engine.facts().await.ok()?);
            self.can_reason.get_or_init(|| model.reasoning.is_able == Some(true));
            self.client.assume(model.clone());
            Some(model)
        })
    }

    fn assumed(&self) -> Capabilities {
        Capabilities { dialect: Dialect::Template, ..Capabilities::default() }
    }

    fn render(&self, request: &Request) -> String {
        let (mut request, entry) = (request.clone(), self.engine.model.entry);
        put_examples_first(&mut request);
        let is_unasked = request.think.is_none_or(|think| think == Think::Auto);
        if is_unasked && entry.is_some_and(|entry| !entry.thinks_unasked()) {
            request.think = Some(Think::Off);
            request.greedy |= request.tools.is_empty();
        }
        let thinks = self.can_reason.get() == Some(&true) && request.think != Some(Think::Off);
        let mut body: Map<String, Value> =
            serde_json::from_str(&self.client.render(&request)).unwrap_or_default();
        let advice = entry.filter(|_| !request.greedy).map(|entry| entry.sampling(thinks).clone());
        for (field, value) in
            advice.into_iter().flatten().chain([("return_progress".into(), true.into())])
        {
            body.entry(field).or_insert(value);
        }
        Value::Object(body).to_string()
    }

    fn stream<'a>(
        &'a self,
        body: String,
        contents: Contents,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>> {
        Box::pin(async move {
            let request = self.engine.begin_request();
            let _slot = self.slot.lock().await;
            let server = request.server().await.map_err(|error| {
                reply.finish = Finish::Broken;
                let (cause, advice) = match error.downcast() {
                    Ok(Problem { cause, fix }) => (cause, fix),
                    Err(other) => (format!("{other:#}"), t!("engine-no-such-model.fix")),
                };
                ModelError::outage(Remedy::None, cause, advice)
            })?;
            let engine = Arc::clone(&self.engine);
            let observer = Box::new(move |frame: &Value| engine.gauge.observe(frame));
            let client = self.client.through(server.http.clone(), observer);
            let Err(error) = client.stream(body, contents, reply, watch).await else {
                return Ok(());
            };
            // The next try starts it again.
            let crash = |cause: String| {
                let cause = t!("engine-crashed", cause);
                ModelError::outage(Remedy::Retry(None), cause, t!("engine-crashed.fix"))
            };
            Err(server.cause_of_death().await.map_or(error, crash))
        })
    }

    fn adaptation(&self, request: &Request, error: &ModelError) -> Option<Adaptation> {
        self.client.adaptation(request, error)
    }

    fn reads_ahead(&self) -> bool {
        true
    }

    fn read_ahead(&self, body_and_marker: Option<(String, &'static str)>) {
        self.engine.read_ahead(body_and_marker);
    }

    fn report_to(&self, reporter: Reporter) {
        self.engine.report_to(reporter);
    }

    fn shut_down(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(self.engine.shut_down())
    }
}

impl Drop for Managed {
    fn drop(&mut self) {
        self.engine.stop_background();
        self.engine.gauge.clear();
    }
}
