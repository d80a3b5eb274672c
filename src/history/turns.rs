//! What can be undone and redone: a fold over the ledger.

use super::record::{Cause, Record};

/// Latest last.
#[derive(Default)]
pub struct Turns<'a> {
    /// The records of each turn during which something changed.
    pub done: Vec<Vec<&'a Record>>,
    /// The same for each that has been undone, after the record of its undo. They stay here whatever
    /// later turns do, so that nothing which an undo has replaced is out of reach.
    pub undone: Vec<Vec<&'a Record>>,
}

impl<'a> Turns<'a> {
    pub fn of(records: &'a [Record]) -> Self {
        let mut turns = Self::default();
        for record in records {
            let position = |among: &[Vec<&Record>]| {
                let is_it = |first: &&Record| first.origin.is_same_turn(&record.origin);
                among.iter().rposition(|records| records.first().is_some_and(is_it))
            };
            let take = |from: &mut Vec<Vec<&'a Record>>| Some(from.remove(position(from)?));
            match record.cause {
                Cause::Undo => turns
                    .undone
                    .extend(take(&mut turns.done).map(|turn| [vec![record], turn].concat())),
                // An undo has to bring back whatever else it replaced.
                Cause::Redo if record.forced => {
                    take(&mut turns.undone);
                    turns.done.push(vec![record]);
                }
                Cause::Redo => turns.done.extend(
                    take(&mut turns.undone)
                        .map(|mut turn| turn.split_off(1))
                        .filter(|turn| !turn.is_empty()),
                ),
                // It counts as the user's own edit, which no undo reverses. Only a redo does.
                Cause::TakeBack => turns.undone.push(vec![record]),
                Cause::Finish => {}
                // What a job writes later does not make its turn the latest.
                Cause::Job if let Some(turn) = position(&turns.done) => {
                    turns.done[turn].push(record)
                }
                Cause::Edit
                | Cause::Command
                | Cause::Job
                | Cause::Formatter
                | Cause::Linter
                | Cause::Rewind => {
                    let mut turn = take(&mut turns.done).unwrap_or_default();
                    turn.push(record);
                    turns.done.push(turn);
                }
            }
        }
        turns
    }

    /// The latest turn that has work of its own in place, or else the very latest, and the turns after it.
    /// With `any_file`, whatever changed during a turn counts as its work.
    pub fn latest(&self, any_file: bool) -> Option<(&Vec<&'a Record>, &[Vec<&'a Record>])> {
        let is_work = |record: &&Record| !record.is_idle() || any_file && record.has_files();
        let working = self.done.iter().rposition(|turn| turn.iter().any(is_work));
        self.done[working.or(self.done.len().checked_sub(1))?..].split_first()
    }
}
