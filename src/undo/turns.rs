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

/// One undo, with the turn that it took back.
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
            | Cause::Unasked
            | Cause::Hook
            | Cause::Rewind => {
                let mut turn = own.map(|index| self.done.remove(index)).unwrap_or_default();
                turn.push(record);
                self.done.push(turn);
            }
        }
    }

    fn redo(&mut self, redo: &'a Record) {
        let is_same_turn = |undone: &Undone| undone.undo.origin.is_same_turn(&redo.origin);
        let Some(index) = self.undone.iter().rposition(is_same_turn) else { return };
        let Undone { undo, turn } = self.undone.remove(index);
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

#[cfg(test)]
mod tests {
    use super::Cause::{Command, Edit, Job, Redo, TakeBack, Undo};
    use super::*;
    use crate::undo::record::{Origin, Run};

    fn record(cause: Cause, turn: u32) -> Record {
        Record::new(&Origin { turn, ..Origin::default() }, cause)
    }

    /// The numbers of the turns that are done, and of those that are undone.
    fn fold(records: &[(Cause, u32)]) -> (Vec<u32>, Vec<u32>) {
        let records = Vec::from_iter(records.iter().map(|&(cause, turn)| record(cause, turn)));
        let Turns { done, undone } = Turns::of(&records);
        (
            done.iter().map(|turn| turn[0].origin.turn).collect(),
            undone.iter().map(|undone| undone.undo.origin.turn).collect(),
        )
    }

    #[test]
    fn an_undo_takes_a_whole_turn_and_a_redo_returns_it() {
        let records = [(Edit, 1), (Edit, 2), (Command, 2), (Undo, 2), (Redo, 2)];
        assert_eq!(fold(&records[..4]), (vec![1], vec![2]));
        assert_eq!(fold(&records), (vec![1, 2], vec![]));
    }

    #[test]
    fn an_undone_turn_can_be_redone_after_later_work() {
        assert_eq!(fold(&[(Edit, 1), (Undo, 1), (Edit, 2)]), (vec![2], vec![1]));
        assert_eq!(fold(&[(Edit, 1), (Undo, 1), (Edit, 2), (Redo, 1)]), (vec![2, 1], vec![]));
    }

    #[test]
    fn a_late_write_of_a_job_does_not_make_its_turn_the_latest() {
        assert_eq!(fold(&[(Command, 1), (Edit, 2), (Job, 1)]).0, [1, 2]);
        assert_eq!(fold(&[(Command, 1), (Edit, 2), (Edit, 1)]).0, [2, 1]);
    }

    #[test]
    fn hunks_that_were_taken_back_leave_their_turn_done() {
        assert_eq!(fold(&[(Edit, 1), (TakeBack, 1)]), (vec![1], vec![1]));
        assert_eq!(fold(&[(Edit, 1), (TakeBack, 1), (Redo, 1)]), (vec![1], vec![]));
    }

    #[test]
    fn what_a_partial_redo_left_out_is_redone_last() {
        let mut records = [(Edit, 1), (Edit, 2), (Undo, 2), (Undo, 1), (Redo, 1)]
            .map(|(cause, turn)| record(cause, turn));
        records[4].partial = true;
        let undone = Turns::of(&records).undone;
        assert_eq!(Vec::from_iter(undone.iter().map(|undone| undone.undo.origin.turn)), [1, 2]);
    }

    #[test]
    fn a_turn_that_only_built_is_skipped() {
        let mut records = [record(Edit, 1), record(Command, 2)];
        records[1].program = Some(Run { idle: true, ..Run::default() });
        let turns = Turns::of(&records);
        let (latest, later) = turns.latest(false).unwrap();
        assert_eq!((latest[0].origin.turn, later.len()), (1, 1));
    }
}
