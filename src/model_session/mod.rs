//! One model as an agent knows it: its back end, what it can do, and how large its window is.

mod backoff;
mod counter;
mod memory;
mod pictures;
mod sample;
mod send;
mod trial;

use std::rc::Rc;
use std::sync::Arc;

pub use backoff::{Backoff, Wait};
pub use counter::TokenCounter;
pub use sample::Resend;
pub use send::Attempt;

use crate::agent_io::{Abort, AgentIo, Journal};
use crate::bus::{Delta, Event, ModelInfo, Price, ProtocolReason, StopReason};
use crate::config::{ProtocolChoice, Settings, Think};
use crate::conversation::Conversation;
use crate::locale::t;
use crate::model::{Backend, Capabilities, Remedy, Request, size};
use crate::protocol::{LiveReply, Protocol, Refused, ReplyReader};
use crate::tools::{Audience, ToolSet, output_budget};
use crate::workspace::Workspace;

/// The room for a reply in a window of four times as much or more, unless that is very large.
const USUAL_REPLY_RESERVE: u32 = 16_384;
/// The least that is asked for as the limit of a reply, however full the window is.
const SMALLEST_REPLY: u32 = 1024;
/// The most tokens of reasoning on a short question.
const QUESTION_THINKING: u32 = 2048;
/// A price that rises for a shorter prompt than this is no reason to shrink the conversation.
const SMALLEST_TIER: u32 = 200_000;

/// A share of `window` that any one reply should fit in.
pub fn reply_share(window: u32) -> u32 {
    (window / 4).min(USUAL_REPLY_RESERVE)
}

/// One model, with all that the agent has learnt about it.
#[derive(Clone)]
pub struct ModelSession {
    backend: Rc<dyn Backend>,
    settings: Settings,
    workspace: Arc<Workspace>,
    /// The tools that the model is offered.
    tools: ToolSet,
    capabilities: Capabilities,
    /// Whether the server has said what the model can do, or `None` until it has been asked.
    is_heard: Option<bool>,
    refused: Refused,
    /// What an overflow has shown the window to be, in tokens as we count them.
    found_window: Option<u32>,
    /// The tokens of the largest request that has been answered.
    largest_answered: u32,
    counter: TokenCounter,
}

impl ModelSession {
    pub fn new(backend: Box<dyn Backend>, settings: Settings, workspace: Arc<Workspace>) -> Self {
        Self {
            capabilities: backend.assumed(),
            backend: backend.into(),
            settings,
            workspace,
            tools: ToolSet::default(),
            is_heard: None,
            refused: Refused::default(),
            found_window: None,
            largest_answered: 0,
            counter: TokenCounter::default(),
        }
    }

    /// The same model for a subagent. Its parent has just had a reply, so it does not wait for memory.
    pub fn for_subagent(&self) -> Self {
        let mut model = self.clone();
        model.settings.min_free_memory = 0;
        model
    }

    /// The same model for a try in the scratch copy `workspace`.
    pub fn for_try(&self, workspace: &Arc<Workspace>) -> Self {
        Self { workspace: Arc::clone(workspace), ..self.clone() }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub fn reads_ahead(&self) -> bool {
        self.backend.reads_ahead()
    }

    pub fn has_probed(&self) -> bool {
        self.is_heard.is_some()
    }

    /// Asks the server what the model can do.
    pub async fn probe(&mut self) {
        let stated = self.backend.capabilities().await;
        self.is_heard = self.is_heard.max(Some(stated.is_some()));
        if let Some(stated) = stated {
            self.capabilities = stated;
        }
        self.offer(self.tools.clone());
    }

    /// Sets the model's tools. One that is known to be small is offered only a few of them.
    pub fn offer(&mut self, mut tools: ToolSet) {
        if tools.audience != Audience::Subagent {
            tools.audience =
                if self.has_few_parameters() { Audience::Small } else { Audience::Capable };
        }
        self.tools = tools;
    }

    fn has_few_parameters(&self) -> bool {
        size::is_small(self.capabilities.size, &self.backend.identity().model)
    }

    /// Whether a change in one place is asked of it in short questions. A protocol that the user has named holds.
    pub fn is_focused(&self) -> bool {
        self.has_few_parameters()
            && self.settings.protocol == ProtocolChoice::Auto
            && self.tools.audience != Audience::Subagent
    }

    /// Whether the server has the model go on from the first words of a reply. It cannot reason ahead of those.
    pub fn can_begin_reply(&self) -> bool {
        self.capabilities.constrains && !self.refused.opening && !self.reasons_on_questions()
    }

    pub fn stop_beginning_replies(&mut self) {
        self.refused.opening = true;
    }

    /// Reasoning only burns time on a short question, so it takes a level that the user has set.
    fn reasons_on_questions(&self) -> bool {
        let reasoning = &self.capabilities.reasoning;
        reasoning.is_mandatory == Some(true)
            || reasoning.is_able != Some(false)
                && !matches!(self.settings.think, Think::Auto | Think::Off)
    }

    pub fn set_protocol(&mut self, choice: ProtocolChoice) {
        self.settings.protocol = choice;
    }

    pub fn set_think(&mut self, think: Think) {
        self.settings.think = think;
    }

    /// Asks the server about the model if it will know better by now, or if it has said nothing so far
    /// and `may_probe`.
    pub async fn refresh(&mut self, io: &mut AgentIo, may_probe: bool) -> Result<(), Abort> {
        if self
            .is_heard
            .is_none_or(|is_heard| if is_heard { self.capabilities.provisional } else { may_probe })
        {
            io.inbox.unless_cancelled(self.probe()).await?;
        }
        Ok(())
    }

    /// Gets a model on this machine ready. It warns of one that will not fit in memory and waits while
    /// memory is short. Then it has the server load the model, if that shows a window which the user
    /// has set there.
    pub async fn make_ready(&mut self, io: &mut AgentIo, is_attended: bool) -> Result<(), Abort> {
        if self.backend.identity().is_local {
            let to_load = self.capabilities.bytes_to_load.take();
            let patience = (!is_attended).then_some(self.settings.server_start_timeout);
            memory::wait_until_free(io, to_load, self.settings.min_free_memory, patience).await?;
        }
        if self.capabilities.wants_loading && self.settings.context.is_none() {
            io.inbox.unless_cancelled(self.backend.load()).await?;
            io.inbox.unless_cancelled(self.probe()).await?;
            self.capabilities.wants_loading = false;
            self.capabilities.bytes_to_load = None;
        }
        Ok(())
    }

    /// Records who is asked next and how, if that has changed. Otherwise it shows that `if_unchanged`.
    pub fn announce(&self, journal: &mut Journal, if_unchanged: bool) -> Result<(), Abort> {
        let info = self.info_with(journal.conversation().wanted_tools.clone());
        if journal.conversation().model.as_ref() == Some(&info) {
            if if_unchanged {
                journal.show(Delta::Model(info.into()));
            }
            return Ok(());
        }
        let is_muted = self.capabilities.reasoning.excludes_tools == Some(true)
            && self.protocol() == Protocol::Native
            && self.settings.think != Think::Off;
        let warning = is_muted.then(|| Event::Warning {
            text: t!("warning-no-reasoning-with-tools", model = &info.name),
        });
        journal.record_all([Event::Model(info)].into_iter().chain(warning))
    }

    pub fn info(&self) -> ModelInfo {
        self.info_with(Vec::new())
    }

    /// The same, once these MCP tools have been loaded. Signed reasoning is bound to the tools that were offered.
    fn info_with(&self, wanted_tools: Vec<String>) -> ModelInfo {
        let mut empty = Conversation::default();
        empty.wanted_tools = wanted_tools;
        let (protocol, reason) = self.protocol_and_reason();
        let identity = self.backend.identity();
        let remote = self.tools.all().filter(|tool| tool.is_remote());
        let preamble = Protocol::Native.request(&empty, &self.tools, None);
        let preamble = serde_json::json!([preamble.system, preamble.tools]).to_string();
        ModelInfo {
            price: self.price(),
            agent: None,
            provider: identity.provider,
            name: identity.model,
            quantization: self.capabilities.quantization.clone(),
            window: self.window(),
            protocol: protocol.name().into(),
            reason,
            think: Some(self.settings.think),
            nearest_level: self
                .capabilities
                .reasoning
                .nearest_level(self.settings.think)
                .map(String::from),
            preamble: blake3::hash(preamble.as_bytes()).to_hex()[..8].into(),
            mcp_tools: remote.map(|tool| tool.name.clone()).collect(),
        }
    }

    pub fn price(&self) -> Option<Price> {
        self.settings
            .prices
            .get(&self.backend.identity().model)
            .copied()
            .or(self.capabilities.price)
    }

    /// Stops a turn that has reached the user's limit on cost, or whose cost cannot be told.
    pub fn check_cost(&self, journal: &Journal) -> Result<(), Abort> {
        let spending = &journal.conversation().spending;
        Err(Abort::Stopped(match self.settings.max_cost {
            Some(limit) if spending.dollars >= limit => {
                StopReason::CostLimit { spent: spending.dollars, limit }
            }
            Some(_)
                if spending.is_incomplete
                    && self.price().is_none()
                    && !self.capabilities.dialect.is_self_hosted() =>
            {
                StopReason::NoPrice { model: self.backend.identity().model }
            }
            _ => return Ok(()),
        }))
    }

    fn protocol_and_reason(&self) -> (Protocol, ProtocolReason) {
        Protocol::choose(self.settings.protocol, &self.capabilities, self.refused)
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol_and_reason().0
    }

    /// Whether this is a small model. Having no native tools is the best sign that we have of one.
    pub fn is_small(&self) -> bool {
        self.refused.tools || self.capabilities.native_tools == Some(false)
    }

    /// Whether pictures are sent. They are unless the model is known not to take them, or has refused one.
    pub fn can_see(&self) -> bool {
        self.capabilities.can_see != Some(false) && !self.refused.pictures
    }

    /// The window as the user or the server gives it.
    fn stated_window(&self) -> Option<u32> {
        let wanted = self.settings.context.or(self.capabilities.window)?;
        Some(wanted.min(self.capabilities.largest_window.unwrap_or(u32::MAX)))
    }

    /// The context window in tokens, if it is known.
    pub fn window(&self) -> Option<u32> {
        self.stated_window().into_iter().chain(self.found_window).min()
    }

    /// The limit to ask for on a reply, as long as the window has room for it.
    pub fn max_output(&self) -> Option<u32> {
        self.settings.max_output.or(self.capabilities.max_output)
    }

    /// The part of `window` that is kept free for the reply.
    pub fn reply_reserve(&self, window: u32) -> u32 {
        reply_share(window).max(window / 10).max(self.max_output().unwrap_or(0)).min(window / 4)
    }

    /// The most tokens of a prompt at the model's usual price, unless the user has chosen a window.
    pub fn cheap_tokens(&self) -> Option<u32> {
        let tokens = self.price()?.above?.tokens;
        (tokens >= SMALLEST_TIER && self.settings.context.is_none()).then_some(tokens)
    }

    /// Sets the window that an overflow has shown, and gives the one that it replaces.
    pub fn replace_found_window(&mut self, window: Option<u32>) -> Option<u32> {
        std::mem::replace(&mut self.found_window, window)
    }

    /// How many bytes one observation may take.
    pub fn output_budget(&self) -> usize {
        output_budget(self.window())
    }

    pub fn counter(&self) -> &TokenCounter {
        &self.counter
    }

    pub fn max_steps(&self) -> u32 {
        self.settings.max_steps
    }

    pub fn backoff(&self) -> Backoff {
        Backoff::new(&self.settings)
    }

    pub fn reply_reader(&self) -> ReplyReader {
        let (workspace, tools) = (Arc::clone(&self.workspace), self.tools.clone());
        ReplyReader::new(self.protocol(), workspace, tools, self.output_budget())
    }

    /// The request that asks for the next step of `conversation`.
    pub fn request(&self, conversation: &Conversation) -> Request {
        let (protocol, capabilities) = (self.protocol(), &self.capabilities);
        let narrow_to = self.is_small().then_some(&*self.workspace);
        let mut request = protocol.request(conversation, &self.tools, narrow_to);
        pictures::resolve(&mut request, self.can_see());
        request.window = self.stated_window();
        let needed = std::mem::replace(&mut request.max_output, self.max_output());
        request.is_limit_users_own = self.settings.max_output.is_some();
        request.think = Some(self.settings.think);
        request.cache_key = conversation.cache_key.clone();
        if conversation.focus().is_some() {
            request.schema.take_if(|_| !capabilities.constrains || self.refused.schema);
            request.greedy = !self.reasons_on_questions();
            let thinking = if request.greedy { 0 } else { QUESTION_THINKING };
            request.think = request.think.map(|own| if request.greedy { Think::Off } else { own });
            request.max_output = self.settings.max_output.or(needed.map(|it| it + thinking));
        } else if protocol != Protocol::Native && capabilities.constrains {
            // A small model on a local server. Left alone it may write until the window is full, and
            // one that reasons goes round in circles if it always takes the likeliest token.
            request.greedy =
                capabilities.reasoning.is_able != Some(true) || self.settings.think == Think::Off;
            request.max_output = request.max_output.or(self.window().map(reply_share));
            request.seed = Some(conversation.current.focusing.try_number).filter(|&it| it > 1);
        }
        request
    }

    /// How many tokens the next request would take.
    pub fn tokens(&self, journal: &Journal) -> u32 {
        self.counter.request(&self.request(journal.conversation()))
    }

    /// Gives up what the server has turned down: pictures, or a window or a protocol that the user has not chosen.
    /// Says whether it did.
    pub fn fall_back(&mut self, remedy: Remedy) -> bool {
        match (remedy, self.protocol()) {
            (Remedy::DropPictures, _) if !self.refused.pictures => self.refused.pictures = true,
            (Remedy::LowerWindow, _)
                if self.settings.context.is_none() && self.capabilities.spare_window.is_some() =>
            {
                self.capabilities.window = self.capabilities.spare_window.take()
            }
            _ if self.settings.protocol != ProtocolChoice::Auto => return false,
            (Remedy::DropTools, Protocol::Native) => self.refused.tools = true,
            (Remedy::DropSchema, Protocol::Schema) => self.refused.schema = true,
            _ => return false,
        }
        true
    }

    /// Asks once for the next step, and shows the reply as it streams.
    pub async fn send_step(&mut self, io: &mut AgentIo) -> Result<Attempt, Abort> {
        let mut request = self.request(io.journal.conversation());
        let breakdown = self.counter.breakdown(&request, io.journal.conversation());
        // Hosted servers refuse a limit that the window has no room for.
        if let Some(window) = self.window().filter(|_| !request.is_limit_users_own) {
            let room = window.saturating_sub(breakdown.total()).max(SMALLEST_REPLY);
            request.max_output = request.max_output.map(|limit| limit.min(room));
        }
        let front_end = io.journal.deltas();
        let awaited = io.journal.conversation().awaited();
        let mut live =
            LiveReply::new(self.protocol(), awaited, &self.workspace, &self.tools, &front_end)
                .answering(io.journal.conversation().focus());
        let attempt =
            self.send(io, &mut request, Some(breakdown), &mut |chunk| live.take(chunk)).await?;
        front_end(Delta::Streamed);
        let shown = live.said();
        let tokens = self.counter.learn(&request, attempt.reply.usage);
        if !attempt.reply.is_empty() {
            self.largest_answered = self.largest_answered.max(tokens);
        }
        Ok(Attempt { shown, ..attempt })
    }
}
