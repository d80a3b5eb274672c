//! The one way out for events: to the log first, then into the conversation, then to the front end.
//! No secret gets past here, so none reaches any of the three. The one exception is a proposal on its
//! way to the front end: the user has to see all of what they approve.

use std::collections::HashSet;

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use super::abort::Abort;
use crate::bus::{Blob, Delta, Event, Picture, Proposal, Reply, Sent, TokenBreakdown};
use crate::config::KnownSecrets;
use crate::conversation::Conversation;
use crate::locale::t;
use crate::picture::{self, References};
use crate::secrets::{EnvFiles, JsonMasker, Reach};
use crate::session::{Log, requests};
use crate::trace::masked;
use crate::undo::Origin;

/// A longer prompt is taken for pasted or piped output, which may quote any file of the project.
const TYPED_BYTES: usize = 1 << 10;

pub struct Journal {
    log: Log,
    conversation: Conversation,
    front_end: UnboundedSender<Event>,
    has_sent_header: bool,
    env_files: EnvFiles,
    request_masker: JsonMasker,
    /// The secrets that the log has a [`Event::KeyAt`] for, from this run.
    marked: HashSet<Vec<u8>>,
    /// The body of the latest request, which the log has.
    sent: String,
}

impl Journal {
    pub fn new(log: Log, history: &[Event], front_end: UnboundedSender<Event>) -> Self {
        let mut env_files = match log.header() {
            Event::Session { home, .. } => EnvFiles::of(home.project.as_ref()),
            _ => EnvFiles::default(),
        };
        let reach = if history.is_empty() { Reach::Near } else { Reach::Far };
        KnownSecrets::note(env_files.look(reach));
        let mut conversation = conversation_of(history);
        conversation.cache_key = Some(log.id().into());
        Self {
            log,
            conversation,
            front_end,
            has_sent_header: false,
            env_files,
            request_masker: JsonMasker::default(),
            marked: HashSet::new(),
            sent: requests::latest(history).unwrap_or_default(),
        }
    }

    /// Leaves this session for another, and gives what that holds. A review that is open there may be kept.
    pub fn switch_to(
        &mut self,
        id: Option<&str>,
        keeps_review: bool,
    ) -> anyhow::Result<Vec<Event>> {
        let (log, events) = self.log.sibling(id, keeps_review)?;
        *self = Self::new(log, &events, self.front_end.clone());
        Ok(events)
    }

    pub fn log_of_subagent(&self, number: u32) -> Log {
        self.log.of_subagent(number)
    }

    /// Makes this the journal of the subagent of `parent` that has this `number`.
    pub fn inherit(&mut self, parent: &Self, number: u32) {
        self.conversation.inherit(&parent.conversation, number);
    }

    /// Makes this the journal of a try that goes on from `earlier`, and is the subagent with this `number`.
    pub fn go_on_from(&mut self, earlier: Conversation, number: u32) {
        self.conversation = earlier;
        self.conversation.number_proposals(number);
    }

    /// Makes the next request be searched for secrets in full, as it goes to another server.
    pub fn refresh_keys(&mut self) {
        self.request_masker = JsonMasker::default();
    }

    /// A request's body with its secrets masked.
    pub fn masked_request(&mut self, body: &str) -> Result<String, Abort> {
        let mut value: Value = serde_json::from_str(body).map_err(unmaskable)?;
        Ok(match self.request_masker.mask(&KnownSecrets::all(), &mut value) {
            true => value.to_string(),
            false => body.to_owned(),
        })
    }

    /// Logs a request's body, and gives it as it is to be sent. Only that has the bytes of its pictures.
    /// `fill` is `None` unless it is a step's.
    pub fn record_request(
        &mut self,
        body: &str,
        references: &References,
        fill: Option<TokenBreakdown>,
    ) -> Result<String, Abort> {
        let (body, places) = references.unmarked(self.masked_request(body)?);
        let earlier = fill.map(|_| std::mem::take(&mut self.sent));
        let sent = requests::encode(&body, &earlier.unwrap_or_default(), fill.unwrap_or_default());
        self.enter(Event::Sent(Sent { aside: fill.is_none(), pictures: places.clone(), ..sent }))?;
        if fill.is_some() {
            self.sent.clone_from(&body);
        }
        picture::with_bytes(body, &places, references.pictures())
            .ok_or_else(|| Abort::Failed(t!("error-picture-masked")))
    }

    /// Takes note of the secrets in any new `.env` file.
    pub fn look_for_secrets(&mut self) {
        KnownSecrets::note(self.env_files.look(Reach::Far));
    }

    /// Stores an output that the next observation gives only in part.
    pub fn record_full_output(&mut self, output: &str) {
        self.look_for_secrets();
        let output = Blob::new(KnownSecrets::all().masked(output).into_owned().into());
        self.record_result(Event::FullOutput { output });
    }

    /// Returns a [`Event::KeyAt`] for each new secret in the files of `event`.
    ///
    /// Those files are the user's, and are stored as they are. So where one holds a
    /// secret, the log says where, and an export can mask it when it is long out of use.
    fn marks(&mut self, event: &Event) -> Vec<Event> {
        let (secrets, mut marks) = (KnownSecrets::all(), Vec::new());
        let files = event.change().into_iter().flat_map(|change| &change.files);
        for version in files.flat_map(|file| file.versions()) {
            let content = version.content.bytes().unwrap_or_default();
            for bytes in secrets.occurrences(content) {
                if self.marked.insert(content[bytes.clone()].into()) {
                    marks.push(Event::KeyAt { file: version.content.without_bytes(), bytes });
                }
            }
        }
        marks
    }

    pub fn session(&self) -> &str {
        self.log.id()
    }

    pub fn log_path(&self) -> std::path::PathBuf {
        self.log.path()
    }

    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// The current step, as the ledger of changes names it.
    pub fn origin(&self) -> Origin {
        let task = self.conversation.prompt().map_or("", |prompt| &prompt.text);
        Origin {
            session: self.session().into(),
            turn: self.conversation.latest.turn,
            step: self.conversation.latest.step,
            call: self.conversation.latest.call,
            task: crate::plain::one_line(task, 120),
            by_hand: self.conversation.state.is_by_hand(),
        }
    }

    /// Masks `event`, logs it and passes it on. An event that cannot be logged is still shown, but
    /// it ends the turn: nothing may take effect without a record.
    pub fn record(&mut self, event: Event) -> Result<(), Abort> {
        if let Some(reach) = reach_for(&event) {
            KnownSecrets::note(self.env_files.look(reach));
        }
        // A subagent's request was masked whole, and its pieces have to stay as they are.
        let is_piece = matches!(event.unwrapped(), Event::Sent(_));
        let masked = if is_piece {
            None
        } else {
            masked(&event, &KnownSecrets::all()).map_err(unmaskable)?
        };
        let marked = Vec::from_iter(self.marks(&event).into_iter().map(|mark| self.enter(mark)));
        let entered = match masked {
            Some(masked)
                if matches!(event.unwrapped(), Event::Proposal { .. } | Event::Review { .. }) =>
            {
                let logged = self.log_and_apply(&masked);
                self.send(event);
                logged
            }
            masked => self.enter(masked.unwrap_or(event)),
        };
        marked.into_iter().chain([entered]).collect()
    }

    fn enter(&mut self, mut event: Event) -> Result<(), Abort> {
        let logged = self.log_and_apply(&event);
        // A front end keeps its events, and only names a picture.
        event.pictures_mut().iter_mut().for_each(Picture::unload);
        self.send(event);
        logged
    }

    fn log_and_apply(&mut self, event: &Event) -> Result<(), Abort> {
        if !std::mem::replace(&mut self.has_sent_header, true) {
            self.send(self.log.header());
        }
        let logged = self.log.append(event);
        self.conversation.apply(event);
        let path = || self.log.path().display().to_string();
        logged.map_err(|cause| {
            Abort::Failed(t!("error-log", path = path(), cause = cause.to_string()))
        })
    }

    pub fn record_all(&mut self, events: impl IntoIterator<Item = Event>) -> Result<(), Abort> {
        events.into_iter().try_for_each(|event| self.record(event))
    }

    /// Records a warning about something that has already happened, whether or not the log fails.
    pub fn warn_anyway(&mut self, text: String) {
        self.record_result(Event::Warning { text });
    }

    pub fn warn(&mut self, text: String) -> Result<(), Abort> {
        self.record(Event::Warning { text })
    }

    /// Records something that has already happened. If the log fails now, the next record reports it.
    pub fn record_result(&mut self, event: Event) {
        // A call by hand that was not valid is no session.
        if !self.has_sent_header {
            return self.send(event);
        }
        let _ = self.record(event);
    }

    pub fn show(&self, delta: Delta) {
        self.send(Event::Live(delta));
    }

    /// A function that shows deltas, and does not hold on to the journal.
    pub fn deltas(&self) -> impl Fn(Delta) + Clone + use<> {
        let front_end = self.front_end.clone();
        move |delta| drop(front_end.send(Event::Live(delta)))
    }

    /// Sends `event` to the front end without logging it.
    pub fn send(&self, event: Event) {
        // If the front end is gone, the inbox says so.
        let _ = self.front_end.send(event);
    }
}

/// How far to look for new `.env` files before `event` is masked. A command may print one and then
/// delete it, so there is a look before it runs as well as after.
fn reach_for(event: &Event) -> Option<Reach> {
    match event {
        Event::Prompt { text } | Event::Message { text } if text.len() <= TYPED_BYTES => {
            Some(Reach::Near)
        }
        Event::Prompt { .. }
        | Event::Message { .. }
        | Event::Briefing(_)
        | Event::Attached { .. }
        | Event::ContentAsked { .. }
        | Event::Focused(_)
        | Event::Checked(_)
        | Event::Expanded { .. }
        | Event::Hook(_)
        | Event::Proposal { proposal: Proposal::Command(_), .. }
        | Event::Observation(_) => Some(Reach::Far),
        _ => None,
    }
}

/// Folds `history` into a conversation.
///
/// A session may hold a secret that was not known when it was logged. The next request masks that,
/// and a provider refuses thinking that it signed after other text, so such thinking is left out.
fn conversation_of(history: &[Event]) -> Conversation {
    let is_signed = |reply: &Reply| {
        reply.opaque.as_array().into_iter().flatten().any(|block| block["signature"].is_string())
    };
    let secrets = KnownSecrets::all();
    let mut texts =
        history.iter().filter(|event| !matches!(event, Event::Sent(_) | Event::Subagent { .. }));
    let is_stale =
        history.iter().any(|event| matches!(event, Event::Reply(reply) if is_signed(reply)))
            && texts.any(|event| !matches!(masked(event, &secrets), Ok(None)));
    let mut conversation = Conversation::default();
    for event in history {
        match event {
            Event::Reply(reply) if is_stale && is_signed(reply) => {
                conversation.apply(&Event::Reply(Reply { opaque: Value::Null, ..reply.clone() }))
            }
            _ => conversation.apply(event),
        }
    }
    conversation
}

/// Returns the failure of a step whose secrets cannot be masked. It names only the kind of error,
/// as its message may quote the text.
fn unmaskable(error: serde_json::Error) -> Abort {
    Abort::Failed(t!("error-masking", kind = format!("{:?}", error.classify())))
}
