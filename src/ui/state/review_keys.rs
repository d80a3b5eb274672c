//! The keys of a review.

use crossterm::event::KeyCode;

use crate::bus::Proposal;
use crate::ui::keymap::Flag::{HasEditor, SeveralFiles, SeveralHunks};
use crate::ui::keymap::KeyAction::Review as Own;
use crate::ui::keymap::ReviewAction::*;
use crate::ui::keymap::shared::{DIFF_VIEW, ENTER, ESC, ESCAPE, NEW_LINE, PANE};
use crate::ui::keymap::{Binding, KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::review::{Purpose, Review};

pub static KEYMAPS: &[&Keymap] = &[
    &CHANGE,
    &COMMAND,
    &READ,
    &TAKE_BACK,
    &RESTORE,
    &HUNK_ENTRY,
    &COMMAND_ENTRY,
    &COMMENT_ENTRY,
    &PREFIX_ENTRY,
];

/// The keys that are active while `review` has the keyboard.
pub fn of(review: &Review, has_editor: bool) -> KeyContext {
    let keymap = match (review.entry.as_ref().map(|entry| entry.purpose), &review.proposal) {
        (Some(Purpose::Hunk), _) => &HUNK_ENTRY,
        (Some(Purpose::Command), _) => &COMMAND_ENTRY,
        (Some(Purpose::Comment), _) => &COMMENT_ENTRY,
        (Some(Purpose::Prefix), _) => &PREFIX_ENTRY,
        (None, _) if review.is_whole() => &RESTORE,
        (None, _) if review.plan().is_some() => &TAKE_BACK,
        (None, Proposal::Change(_)) => &CHANGE,
        (None, Proposal::Command(_)) => &COMMAND,
        (None, Proposal::Read { .. }) => &READ,
    };
    keymap
        .context()
        .with(SeveralHunks, review.parts.len() > 1)
        .with(SeveralFiles, review.has_several_files())
        .with(HasEditor, has_editor)
}

#[rustfmt::skip]
static CHANGE: Keymap = PANE.extend(&[&[
    bind(&[letter('y')], Own(Decide(true)), "accept"),
    bind(&[letter('n')], Own(Decide(false)), "reject"),
    bind(&[letter('a')], Own(DecideRest(true)), "accept all remaining hunks").hint("all"),
    bind(&[letter('d')], Own(DecideRest(false)), "reject all remaining hunks").hint("none"),
], EDIT, COMMENT, SPLIT, HUNKS, DIFF_VIEW, ESCAPE]);

#[rustfmt::skip]
static COMMAND: Keymap = PANE.extend(&[SINGLE, EDIT, COMMENT, &[
    bind(&[letter('p')], Own(Allow), "allow commands with this prefix").hint("allow…"),
], ESCAPE]);

static READ: Keymap = PANE.extend(&[SINGLE, COMMENT, ESCAPE]);

/// For `/diff`, which shows changes that have been written.
#[rustfmt::skip]
static TAKE_BACK: Keymap = PANE.extend(&[&[
    bind(&[letter('y')], Own(Decide(true)), "keep this hunk").hint("keep"),
    bind(&[letter('n')], Own(Decide(false)), "revert this hunk").hint("revert"),
    bind(&[letter('a')], Own(DecideRest(true)), "keep all remaining hunks and finish").hint("keep the rest"),
    bind(&[letter('d')], Own(DecideRest(false)), "revert all remaining hunks").hint("revert the rest"),
], SPLIT, HUNKS, DIFF_VIEW, ESCAPE]);

/// For an undo, a redo or a rewind, which is applied whole or not at all.
#[rustfmt::skip]
static RESTORE: Keymap = PANE.extend(&[&[
    bind(&[letter('y'), letter('a')], Own(Decide(true)), "apply"),
    bind(&[letter('n'), letter('d')], Own(Decide(false)), "cancel"),
], HUNKS, DIFF_VIEW, ESCAPE]);

/// For a proposal that has only one part.
static SINGLE: &[Binding] = &[
    bind(&[letter('y'), letter('a')], Own(Decide(true)), "accept"),
    bind(&[letter('n'), letter('d')], Own(Decide(false)), "reject"),
];

#[rustfmt::skip]
static EDIT: &[Binding] = &[
    bind(&[letter('e')], Own(Edit), "edit in your editor, then accept").hint("edit").when(&[HasEditor]),
    bind(&[letter('e'), letter('i')], Own(Edit), "edit here, then accept").hint("edit").unless(&[HasEditor]),
    bind(&[letter('i')], Own(EditInPlace), "edit here, then accept").hint("edit here"),
];

static COMMENT: &[Binding] =
    &[bind(&[letter('c')], Own(Comment), "reject and tell the model why").hint("comment")];
static SPLIT: &[Binding] =
    &[bind(&[letter('s')], Own(Split), "split the hunk into smaller ones").hint("split")];

#[rustfmt::skip]
static HUNKS: &[Binding] = &[
    bind(&[letter('j'), letter('J'), key(KeyCode::Right)], Own(NextHunk(1)), "next hunk").hint("next").when(&[SeveralHunks]),
    bind(&[letter('k'), letter('K'), key(KeyCode::Left)], Own(NextHunk(-1)), "previous hunk (you can change its decision)").hint("back").when(&[SeveralHunks]),
    bind(&[letter(']')], Own(NextFile(1)), "next file").hint("file").when(&[SeveralFiles]),
    bind(&[letter('[')], Own(NextFile(-1)), "previous file").when(&[SeveralFiles]),
];

static ENTRY: Keymap =
    Keymap::new(Letters::Text, &[&[bind(&[ESC, control('c')], Own(CancelEntry), "back")]]);
static LINES: &[Binding] = &[bind(NEW_LINE, Own(NewLine), "add a line")];

#[rustfmt::skip]
static HUNK_ENTRY: Keymap = ENTRY.extend(&[&[
    bind(&[control('s')], Own(SubmitEntry), "accept as edited"),
    bind(&[ENTER], Own(NewLine), "add a line"),
], LINES]);
static COMMAND_ENTRY: Keymap =
    ENTRY.extend(&[&[bind(&[ENTER, control('s')], Own(SubmitEntry), "run it")], LINES]);
#[rustfmt::skip]
static COMMENT_ENTRY: Keymap = ENTRY.extend(&[&[bind(&[ENTER, control('s')], Own(SubmitEntry), "reject with this comment")], LINES]);
static PREFIX_ENTRY: Keymap = ENTRY.extend(&[&[bind(&[ENTER], Own(SubmitEntry), "continue")]]);
