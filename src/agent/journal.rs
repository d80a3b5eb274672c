//! The one way out for events: to the log first, then into the conversation, then to the front end.
//! No provider key gets past here, so none reaches any of the three.

use std::borrow::Cow;

use tokio::sync::mpsc::UnboundedSender;

use super::Abort;
use super::conversation::Conversation;
use crate::bus::{Blob, Delta, Event, Fill, Sent};
use crate::config::Keys;
use crate::session::Log;

pub struct Journal {
    log: Log,
    conversation: Conversation,
    front_end: UnboundedSender<Event>,
    announced: bool,
    keys: Keys,
    /// The body of the latest request, which the log has.
    sent: String,
}

impl Journal {
    pub fn new(log: Log, history: &[Event], front_end: UnboundedSender<Event>) -> Self {
        let mut conversation = Conversation::default();
        history.iter().for_each(|event| conversation.apply(event));
        let sent = Sent::latest(history).unwrap_or_default();
        Self { log, conversation, front_end, announced: false, keys: Keys::configured(), sent }
    }

    /// Leaves this session for another, and gives what that holds.
    pub fn turn_to(&mut self, id: Option<&str>) -> anyhow::Result<Vec<Event>> {
        let (log, events) = self.log.sibling(id)?;
        *self = Self::new(log, &events, self.front_end.clone());
        Ok(events)
    }

    pub fn refresh_keys(&mut self) {
        self.keys = Keys::configured();
    }

    /// Logs a request's body, and gives it as it is to be sent. `fill` is `None` unless it is a step's.
    pub fn request(&mut self, body: &str, fill: Option<Fill>) -> Result<String, Abort> {
        let body = self.keys.masked_json(body).into_owned();
        let earlier = fill.map(|_| std::mem::take(&mut self.sent));
        let sent = Sent::new(&body, &earlier.unwrap_or_default(), fill.unwrap_or_default());
        self.enter(Event::Sent(Sent { aside: fill.is_none(), ..sent }))?;
        if fill.is_some() {
            self.sent.clone_from(&body);
        }
        Ok(body)
    }

    /// Output that the next observation gives only in part.
    pub fn uncut(&mut self, output: &str) {
        self.close(Event::Uncut {
            output: Blob::new(self.keys.masked(output).into_owned().into()),
        });
    }

    /// The files that an event names are the user's, and are stored as they are. So where one holds a
    /// key, the log says where, and an export can mask it when the key is long out of use.
    fn masked(&self, mut event: Event) -> Vec<Event> {
        if self.keys.is_empty() {
            return vec![event];
        }
        let json = serde_json::to_string(&event).unwrap_or_default();
        if let Cow::Owned(json) = self.keys.masked_json(&json)
            && let Ok(mut masked) = serde_json::from_str::<Event>(&json)
        {
            masked
                .blobs_mut()
                .into_iter()
                .zip(event.blobs_mut())
                .for_each(|(bare, whole)| std::mem::swap(bare, whole));
            event = masked;
        }
        let mut marks = Vec::new();
        for version in
            event.change().iter().flat_map(|change| &change.files).flat_map(|file| file.versions())
        {
            let places = self.keys.places(version.content.bytes().unwrap_or_default());
            marks.extend(
                places.map(|bytes| Event::KeyAt { file: version.content.without_bytes(), bytes }),
            );
        }
        marks.into_iter().chain([event]).collect()
    }

    pub fn session(&self) -> &str {
        self.log.id()
    }

    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// An event that cannot be logged is still shown, but it ends the turn: nothing may take effect
    /// without a record.
    pub fn record(&mut self, event: Event) -> Result<(), Abort> {
        let entered = Vec::from_iter(self.masked(event).into_iter().map(|event| self.enter(event)));
        entered.into_iter().collect()
    }

    fn enter(&mut self, event: Event) -> Result<(), Abort> {
        if !std::mem::replace(&mut self.announced, true) {
            self.send(self.log.header());
        }
        let logged = self.log.append(&event);
        self.conversation.apply(&event);
        self.send(event);
        logged.map_err(|cause| {
            Abort::Failed(format!(
                "Cannot save the session to {}: {cause}. Nothing more was run or written. Free \
                 some space there, or point XDG_DATA_HOME at a folder that you can write to.",
                self.log.path().display()
            ))
        })
    }

    /// Records an event that closes something. If the log fails now, the next record reports it.
    pub fn close(&mut self, event: Event) {
        // A call by hand that was not valid is no session.
        if !self.announced {
            return self.send(event);
        }
        let _ = self.record(event);
    }

    pub fn show(&self, delta: Delta) {
        self.send(Event::Live(delta));
    }

    /// To the front end alone.
    pub fn send(&self, event: Event) {
        // If the front end is gone, the inbox says so.
        let _ = self.front_end.send(event);
    }
}
