//! What can be undone and redone: a fold over the ledger.

use super::record::{Cause, Record};

/// The turns of a project, latest last.
#[derive(Default)]
pub struct Turns<'a> {
    /// The records of each turn during which something changed.
    pub done: Vec<Vec<&'a Record>>,
    /// The undos that a redo can take back. They stay here whatever later turns do, so that nothing
    /// which an undo has replaced is out of reach.
    pub undone: Vec<Undone<'a>>,
}

pub struct Undone<'a> {
    pub undo: &'a Record,
    /// The records that it took back. There are none if the user took back single hunks.
    pub turn: Vec<&'a Record>,
}

impl<'a> Turns<'a> {
    pub fn of(records: &'a [Record]) -> Self {
        let mut turns = Self::default();
        for record in records {
            turns.add(record);
        }
        turns
    }

    fn add(&mut self, record: &'a Record) {
        let is_same_turn = |other: &&Record| other.origin.is_same_turn(&record.origin);
        let own = self.done.iter().rposition(|turn| turn.first().is_some_and(is_same_turn));
        match record.cause {
            Cause::Undo => {
                let turn = own.map(|index| self.done.remove(index));
                self.undone.extend(turn.map(|turn| Undone { undo: record, turn }));
            }
            Cause::Redo => self.redo(record),
            // It counts as the user's own edit, which no undo reverses. Only a redo does.
            Cause::TakeBack => self.undone.push(Undone { undo: record, turn: Vec::new() }),
            Cause::Finish => {}
            // What a job writes later does not make its turn the latest.
            Cause::Job if let Some(index) = own => self.done[index].push(record),
            Cause::Edit
            | Cause::Command
            | Cause::Job
            | Cause::Formatter
            | Cause::Linter
            | Cause::Rewind => {
                let mut turn = own.map(|index| self.done.remove(index)).unwrap_or_default();
                turn.push(record);
                self.done.push(turn);
            }
        }
    }

    fn redo(&mut self, redo: &'a Record) {
        let found = self.undone.iter().rposition(|it| it.undo.origin.is_same_turn(&redo.origin));
        let Some(Undone { undo, turn }) = found.map(|index| self.undone.remove(index)) else {
            return;
        };
        if redo.partial {
            // The files that it left alone can still be brought back, after all other redos.
            self.undone.insert(0, Undone { undo, turn: vec![redo] });
        }
        // The next undo has to reverse exactly what was written, if that is not the turn as it was.
        if redo.forced || redo.partial || turn.first().is_some_and(|first| first.partial) {
            self.done.extend(redo.has_files().then(|| vec![redo]));
        } else if !turn.is_empty() {
            self.done.push(turn);
        }
    }

    /// The latest turn that has work of its own in place, or else the very latest, and the turns after it.
    /// With `any_file`, whatever changed during a turn counts as its work.
    pub fn latest(&self, any_file: bool) -> Option<(&Vec<&'a Record>, &[Vec<&'a Record>])> {
        let is_work = |record: &&Record| !record.is_idle() || any_file && record.has_files();
        let working = self.done.iter().rposition(|turn| turn.iter().any(is_work));
        self.done[working.or(self.done.len().checked_sub(1))?..].split_first()
    }
}
