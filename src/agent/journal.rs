//! The one way out for events: to the log first, then into the conversation, then to the front end.

use tokio::sync::mpsc::UnboundedSender;

use super::Stop;
use super::conversation::Conversation;
use crate::bus::{Delta, Event};
use crate::session::Log;

pub struct Journal {
    log: Log,
    conversation: Conversation,
    front_end: UnboundedSender<Event>,
    announced: bool,
}

impl Journal {
    pub fn new(log: Log, history: &[Event], front_end: UnboundedSender<Event>) -> Self {
        let mut conversation = Conversation::default();
        history.iter().for_each(|event| conversation.apply(event));
        Self { log, conversation, front_end, announced: false }
    }

    pub fn session(&self) -> &str {
        self.log.id()
    }

    pub fn conversation(&self) -> &Conversation {
        &self.conversation
    }

    /// An event that cannot be logged is still shown, but it ends the turn: nothing may take effect
    /// without a record.
    pub fn record(&mut self, event: Event) -> Result<(), Stop> {
        if !std::mem::replace(&mut self.announced, true) {
            self.send(self.log.header());
        }
        let logged = self.log.append(&event);
        self.conversation.apply(&event);
        self.send(event);
        logged.map_err(|cause| {
            Stop::Failed(format!(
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

    fn send(&self, event: Event) {
        // If the front end is gone, the inbox says so.
        let _ = self.front_end.send(event);
    }
}
