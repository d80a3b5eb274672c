//! The commands that are running, as the screen knows them, and the one that the user is typing into.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::bus::{JobState, JobView};

/// Jobs that have ended stay in the list until there are this many.
const MOST: usize = 20;

#[derive(Default)]
pub struct Jobs {
    /// In the order of their start.
    pub all: Vec<JobView>,
    pub selected: usize,
    pub attached: Option<Attached>,
}

pub struct Attached {
    pub serial: u32,
    /// `None` until a frame has said how large it is.
    pub terminal: Option<vt100::Parser>,
}

pub fn has_ended(job: &JobView) -> bool {
    matches!(job.state, JobState::Ended(_))
}

impl Jobs {
    pub fn update(&mut self, mut view: JobView) {
        let attached = self.attached.as_mut().filter(|it| it.serial == view.serial);
        if let Some(terminal) = attached.and_then(|it| it.terminal.as_mut()) {
            terminal.process(&std::mem::take(&mut view.raw));
        }
        match self.all.iter_mut().find(|job| job.serial == view.serial) {
            Some(known) => *known = view,
            None => self.all.push(view),
        }
        let shown = self.attached.as_ref().map(|it| it.serial);
        let is_full = self.all.len() > MOST;
        self.all.retain(|job| {
            !has_ended(job) || shown == Some(job.serial) || (job.id.is_some() && !is_full)
        });
        self.selected = self.selected.min(self.all.len().saturating_sub(1));
    }

    pub fn running(&self) -> usize {
        self.all.iter().filter(|job| job.id.is_some() && !has_ended(job)).count()
    }

    /// The command that the agent is waiting for.
    pub fn awaited(&self) -> Option<&JobView> {
        self.all.iter().rfind(|job| job.is_awaited && !has_ended(job))
    }

    /// One that waits for input, and whether that is hidden.
    pub fn waiting(&self) -> Option<(&JobView, bool)> {
        self.all.iter().rev().find_map(|job| match job.state {
            // A server that takes keys as well has no need of them.
            JobState::Waiting { hidden } if hidden || job.is_awaited => Some((job, hidden)),
            _ => None,
        })
    }

    pub fn current(&self) -> Option<&JobView> {
        match &self.attached {
            Some(attached) => self.all.iter().find(|job| job.serial == attached.serial),
            None => self.all.get(self.selected),
        }
    }
}

impl Attached {
    /// What a terminal sends for `key`.
    pub fn bytes(&self, key: KeyEvent) -> Vec<u8> {
        let is_application =
            self.terminal.as_ref().is_some_and(|it| it.screen().application_cursor());
        let cursor =
            |letter: char| format!("\x1b{}{letter}", if is_application { 'O' } else { '[' });
        let text = match key.code {
            KeyCode::Char(letter @ ('a'..='z' | ' ' | '4'..='7'))
                if key.modifiers.contains(KeyModifiers::CONTROL) =>
            {
                char::from(if letter.is_ascii_digit() {
                    letter as u8 - b'4' + 0x1c
                } else {
                    letter as u8 & 0x1f
                })
                .into()
            }
            KeyCode::Char(character) => character.into(),
            KeyCode::Enter => "\r".into(),
            KeyCode::Tab => "\t".into(),
            KeyCode::BackTab => "\x1b[Z".into(),
            KeyCode::Backspace => "\x7f".into(),
            KeyCode::Esc => "\x1b".into(),
            KeyCode::Up => cursor('A'),
            KeyCode::Down => cursor('B'),
            KeyCode::Right => cursor('C'),
            KeyCode::Left => cursor('D'),
            KeyCode::Home => cursor('H'),
            KeyCode::End => cursor('F'),
            KeyCode::Delete => "\x1b[3~".into(),
            KeyCode::PageUp => "\x1b[5~".into(),
            KeyCode::PageDown => "\x1b[6~".into(),
            _ => String::new(),
        };
        format!("{}{text}", if key.modifiers.contains(KeyModifiers::ALT) { "\x1b" } else { "" })
            .into()
    }
}
