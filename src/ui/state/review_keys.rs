//! The keys of a review.

use crossterm::event::KeyCode;

use crate::bus::{Proposal, Run, Target};
use crate::ui::keymap::Flag::{
    HasEditor, HasErrors, HasOffer, OffersServer, SeveralFiles, SeveralHunks,
};
use crate::ui::keymap::KeyAction::{LineBreak, Review as Own};
use crate::ui::keymap::ReviewAction::*;
use crate::ui::keymap::shared::{DIFF_VIEW, ENTER, ESC, ESCAPE, NEW_LINE, PANE};
use crate::ui::keymap::{Binding, KeyContext, Keymap, Letters, bind, control, key, letter};
use crate::ui::review::{Purpose, Review};

/// The keymaps for deciding.
pub static KEYMAPS: &[&Keymap] = &[&CHANGE, &COMMAND, &FETCH, &COMMIT, &READ, &TAKE_BACK, &RESTORE];
/// The keymaps of the text fields.
pub static ENTRIES: &[&Keymap] = &[
    &HUNK_ENTRY,
    &COMMAND_ENTRY,
    &MESSAGE_ENTRY,
    &COMMENT_ENTRY,
    &JOINT_COMMENT_ENTRY,
    &PREFIX_ENTRY,
];

/// The keys that are active while `review` has the keyboard.
pub fn of(review: &Review, has_editor: bool) -> KeyContext {
    let keymap = match (review.entry().map(|entry| entry.purpose), review.proposal()) {
        (Some(Purpose::Hunk), _) => &HUNK_ENTRY,
        (Some(Purpose::Command | Purpose::Address), _) => &COMMAND_ENTRY,
        (Some(Purpose::Message), _) => &MESSAGE_ENTRY,
        (Some(Purpose::Comment), _) if review.is_joint() => &JOINT_COMMENT_ENTRY,
        (Some(Purpose::Comment), _) => &COMMENT_ENTRY,
        (Some(Purpose::Prefix), _) => &PREFIX_ENTRY,
        (None, _) if review.is_whole() => &RESTORE,
        (None, _) if review.plan().is_some() => &TAKE_BACK,
        (None, Proposal::Change(_)) => &CHANGE,
        (None, Proposal::Command(run)) if run.to.is_commit() => &COMMIT,
        (None, Proposal::Command(run)) if run.to.is_web() => &FETCH,
        (None, Proposal::Command(Run { to: Target::Tries | Target::Agent { .. }, .. })) => &READ,
        (None, Proposal::Command(_)) => &COMMAND,
        (None, Proposal::Read { .. }) => &READ,
    };
    keymap
        .context()
        .with(SeveralHunks, review.parts().len() > 1)
        .with(SeveralFiles, review.has_several_files())
        .with(HasErrors, !review.checks.errors().is_empty())
        .with(OffersServer, review.checks.offer.is_some())
        .with(HasEditor, has_editor)
        .with(HasOffer, review.run().is_some_and(|run| !run.offer.is_empty()))
}

/// The name of the key that takes the offer of a command.
pub fn offer_key() -> String {
    let keys = COMMAND.context().with(HasOffer, true);
    keys.key_for(Own(TakeOffer)).map(|(key, _)| key).unwrap_or_default()
}

#[rustfmt::skip]
static CHANGE: Keymap = PANE.extend(&[&[
    bind(&[letter('y')], Own(Decide(true)), "key-accept"),
    bind(&[letter('n')], Own(Decide(false)), "key-reject"),
    bind(&[letter('a')], Own(DecideRest(true)), "key-accept-rest"),
    bind(&[letter('d')], Own(DecideRest(false)), "key-reject-rest"),
    bind(&[letter('x')], Own(SendErrors), "key-send-errors").when(&[HasErrors]).yielding(),
    bind(&[letter('L')], Own(UseServer), "key-use-server").when(&[OffersServer]).yielding(),
], EDIT, COMMENT, SPLIT, HUNKS, DIFF_VIEW, ESCAPE]);

#[rustfmt::skip]
static COMMAND: Keymap = PANE.extend(&[SINGLE, EDIT, COMMENT, &[
    bind(&[letter('t')], Own(TakeOffer), "key-allow-tests").when(&[HasOffer]).yielding(),
    bind(&[letter('p')], Own(Allow), "key-allow"),
], ESCAPE]);

static FETCH: Keymap = PANE.extend(&[
    SINGLE,
    EDIT,
    COMMENT,
    &[bind(&[letter('p')], Own(Allow), "key-allow-host")],
    ESCAPE,
]);

static COMMIT: Keymap = PANE.extend(&[SINGLE, EDIT, ESCAPE]);

static READ: Keymap = PANE.extend(&[SINGLE, COMMENT, ESCAPE]);

/// The keys of `/diff`, which shows changes that have been written.
#[rustfmt::skip]
static TAKE_BACK: Keymap = PANE.extend(&[&[
    bind(&[letter('y')], Own(Decide(true)), "key-keep-hunk"),
    bind(&[letter('n')], Own(Decide(false)), "key-revert-hunk"),
    bind(&[letter('a')], Own(DecideRest(true)), "key-keep-rest"),
    bind(&[letter('d')], Own(DecideRest(false)), "key-revert-rest"),
], SPLIT, HUNKS, DIFF_VIEW, ESCAPE]);

/// The keys of an undo, a redo or a rewind, which is applied whole or not at all.
#[rustfmt::skip]
static RESTORE: Keymap = PANE.extend(&[&[
    bind(&[letter('y'), letter('a')], Own(Decide(true)), "key-apply"),
    bind(&[letter('n'), letter('d')], Own(Decide(false)), "key-cancel"),
], HUNKS, DIFF_VIEW, ESCAPE]);

/// The keys of a proposal that has only one part.
static SINGLE: &[Binding] = &[
    bind(&[letter('y'), letter('a')], Own(Decide(true)), "key-accept"),
    bind(&[letter('n'), letter('d')], Own(Decide(false)), "key-reject"),
];

static EDIT: &[Binding] = &[
    bind(&[letter('e')], Own(Edit), "key-edit").when(&[HasEditor]),
    bind(&[letter('e'), letter('i')], Own(Edit), "key-edit-without-editor").unless(&[HasEditor]),
    bind(&[letter('i')], Own(EditInPlace), "key-edit-here"),
];

static COMMENT: &[Binding] = &[bind(&[letter('c')], Own(Comment), "key-comment")];
static SPLIT: &[Binding] = &[bind(&[letter('s')], Own(Split), "key-split")];

#[rustfmt::skip]
static HUNKS: &[Binding] = &[
    bind(&[letter('j'), letter('J'), key(KeyCode::Right)], Own(NextHunk(1)), "key-next-hunk").when(&[SeveralHunks]),
    bind(&[letter('k'), letter('K'), key(KeyCode::Left)], Own(NextHunk(-1)), "key-previous-hunk").when(&[SeveralHunks]),
    bind(&[letter(']')], Own(NextFile(1)), "key-next-file").when(&[SeveralFiles]),
    bind(&[letter('[')], Own(NextFile(-1)), "key-previous-file").when(&[SeveralFiles]),
];

static ENTRY: Keymap =
    Keymap::new(Letters::Text, &[&[bind(&[ESC, control('c')], Own(CancelEntry), "key-back")]]);
static LINES: &[Binding] = &[bind(NEW_LINE, LineBreak, "key-new-line")];

#[rustfmt::skip]
static HUNK_ENTRY: Keymap = ENTRY.extend(&[&[
    bind(&[control('s')], Own(SubmitEntry), "key-accept-edit"),
    bind(&[ENTER], LineBreak, "key-new-line"),
], LINES]);
static COMMAND_ENTRY: Keymap =
    ENTRY.extend(&[&[bind(&[ENTER, control('s')], Own(SubmitEntry), "key-run")], LINES]);
static MESSAGE_ENTRY: Keymap =
    ENTRY.extend(&[&[bind(&[ENTER, control('s')], Own(SubmitEntry), "key-commit")], LINES]);
static COMMENT_ENTRY: Keymap =
    ENTRY.extend(&[&[bind(&[ENTER, control('s')], Own(SubmitEntry), "key-send-comment")], LINES]);
#[rustfmt::skip]
static JOINT_COMMENT_ENTRY: Keymap = ENTRY.extend(&[&[
    bind(&[ENTER], Own(SubmitEntry), "key-send-comment-now"),
    bind(&[control('s')], Own(SaveComment), "key-save-comment"),
], LINES]);
static PREFIX_ENTRY: Keymap = ENTRY.extend(&[&[bind(&[ENTER], Own(SubmitEntry), "key-continue")]]);
