//! The tables of keys.

use crossterm::event::{KeyCode, KeyModifiers};

use super::Act::{Browsing, Completing, Debug, InReview, Inspecting, OnJobs, SettingUp};
use super::Deciding::{Change, Command, Past, Read, Whole};
use super::{
    Act, Binding, BrowseAct, DebugAct, InspectAct, JobAct, Key, ListAct, ReviewAct, Situation, View,
};
use crate::bus::Point;
use crate::ui::review::Purpose;
use crate::ui::text::Motion;

const fn key(code: KeyCode) -> Key {
    (code, KeyModifiers::NONE)
}

const fn letter(letter: char) -> Key {
    key(KeyCode::Char(letter))
}

const fn control(letter: char) -> Key {
    (KeyCode::Char(letter), KeyModifiers::CONTROL)
}

const fn bind(
    keys: &'static [Key],
    act: Act,
    help: &'static str,
    when: fn(&Situation) -> bool,
) -> Binding {
    Binding { keys, act, help, when }
}

const ESC: Key = key(KeyCode::Esc);
const ENTER: Key = key(KeyCode::Enter);
const TAB: Key = key(KeyCode::Tab);
const NEW_LINE: &[Key] =
    &[control('j'), (KeyCode::Enter, KeyModifiers::ALT), (KeyCode::Enter, KeyModifiers::SHIFT)];
const STEP: Act = Debug(DebugAct::Go { stepping: true });
const RUN: Act = Debug(DebugAct::Go { stepping: false });
const UP: &[Key] = &[key(KeyCode::Up), letter('k')];
const DOWN: &[Key] = &[key(KeyCode::Down), letter('j')];

/// The first binding that has the key and applies takes it.
#[rustfmt::skip]
static BINDINGS: &[Binding] = &[
    bind(&[ESC, control('c')], Act::Back, "close", |it| it.overlay),
    bind(&[ENTER], OnJobs(JobAct::Attach), "attach|attach, and type into it", |it| it.jobs && it.job_runs),
    bind(&[letter('x')], OnJobs(JobAct::Stop), "stop", |it| it.jobs && it.job_runs),
    bind(&[letter('L')], OnJobs(JobAct::Stay), "leave running on exit", |it| it.jobs && it.job_runs),
    bind(&[control('t')], Act::Back, "close", |it| it.jobs),
    bind(&[control('t')], OnJobs(JobAct::Open), "type into it|type into the command that waits", |it| it.job_waits),
    bind(&[control('t')], OnJobs(JobAct::Open), "jobs|the jobs, and the command that runs", |_| true),
    bind(&[ENTER], Act::Open, "choose", |it| it.menu),
    bind(&[letter('y')], InReview(ReviewAct::Decide(true)), "accept", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('n')], InReview(ReviewAct::Decide(false)), "reject", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('a')], InReview(ReviewAct::DecideRest(true)), "all|accept all that remain", |it| it.decides(&[Change])),
    bind(&[letter('d')], InReview(ReviewAct::DecideRest(false)), "none|reject all that remain", |it| it.decides(&[Change])),
    bind(&[letter('a')], InReview(ReviewAct::Decide(true)), "accept", |it| it.decides(&[Command, Read])),
    bind(&[letter('d')], InReview(ReviewAct::Decide(false)), "reject", |it| it.decides(&[Command, Read])),
    bind(&[letter('y')], InReview(ReviewAct::Decide(true)), "keep|keep this hunk", |it| it.decides(&[Past])),
    bind(&[letter('n')], InReview(ReviewAct::Decide(false)), "take back|take this hunk back", |it| it.decides(&[Past])),
    bind(&[letter('a')], InReview(ReviewAct::DecideRest(true)), "keep the rest|keep all that remain, and finish", |it| it.decides(&[Past])),
    bind(&[letter('d')], InReview(ReviewAct::DecideRest(false)), "take back the rest|take back all that remain", |it| it.decides(&[Past])),
    bind(&[letter('y'), letter('a')], InReview(ReviewAct::Decide(true)), "do all this", |it| it.decides(&[Whole])),
    bind(&[letter('n'), letter('d')], InReview(ReviewAct::Decide(false)), "leave it", |it| it.decides(&[Whole])),
    bind(&[letter('e')], InReview(ReviewAct::Edit), "edit|edit it in your editor, and accept that", |it| it.decides(&[Change, Command]) && it.has_editor),
    bind(&[letter('e'), letter('i')], InReview(ReviewAct::Edit), "edit|edit it here, and accept that", |it| it.decides(&[Change, Command]) && !it.has_editor),
    bind(&[letter('i')], InReview(ReviewAct::EditInPlace), "edit here|edit it here, and accept that", |it| it.decides(&[Change, Command])),
    bind(&[letter('c')], InReview(ReviewAct::Comment), "comment|reject it, and tell the model why", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('p')], InReview(ReviewAct::Allow), "allow…|let commands that start so run unasked", |it| it.decides(&[Command])),
    bind(&[letter('s')], InReview(ReviewAct::Split), "split|split the hunk into smaller ones", |it| it.decides(&[Change, Past])),
    bind(&[letter('j'), letter('J'), key(KeyCode::Right)], InReview(ReviewAct::Hunk(1)), "next|next hunk", |it| it.deciding.is_some() && it.several_hunks),
    bind(&[letter('k'), letter('K'), key(KeyCode::Left)], InReview(ReviewAct::Hunk(-1)), "back|hunk before, also to change a decision", |it| it.deciding.is_some() && it.several_hunks),
    bind(&[letter(']')], InReview(ReviewAct::File(1)), "file|next file", |it| it.deciding.is_some() && it.several_files),
    bind(&[letter('[')], InReview(ReviewAct::File(-1)), "file before", |it| it.deciding.is_some() && it.several_files),
    bind(&[letter('s')], STEP, "step|on to the next stop", |it| it.in_stop),
    bind(&[letter('c')], RUN, "continue|continue, up to a breakpoint", |it| it.in_stop),
    bind(&[letter('e')], Debug(DebugAct::EditCall), "edit call|edit the call's arguments", |it| it.in_stop && it.stop == Some(Point::Action)),
    bind(&[letter('o')], Debug(DebugAct::EditObservation), "edit observation|edit an observation before the model gets it", |it| it.in_stop && it.observed),
    bind(&[letter('x')], Debug(DebugAct::Skip), "skip|skip this action", |it| it.in_stop && it.stop == Some(Point::Action)),
    bind(&[letter('a')], Debug(DebugAct::Again), "ask again|set the latest reply aside, and ask again", |it| it.in_stop && it.replied),
    bind(&[letter('n')], Debug(DebugAct::Note), "note|add a note for the model", |it| it.in_stop),
    bind(&[letter('m')], Debug(DebugAct::Model), "model|turn to another model or protocol", |it| it.in_stop),
    bind(&[letter('i')], Debug(DebugAct::Inspect), "inspect|inspect the step", |it| it.has_steps && (it.in_trace || it.in_stop)),
    bind(&[letter('r')], Debug(DebugAct::Rewind), "rewind|rewind to before the step", |it| it.has_steps && (it.in_trace || it.in_stop)),
    bind(&[key(KeyCode::F(4))], Debug(DebugAct::Inspect), "inspect|inspect the step", |it| !it.overlay),
    bind(&[letter('v')], Act::SwitchSides, "sides|side by side, or unified", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[letter('+'), letter('=')], Act::Widen(1), "context|more context", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[letter('-')], Act::Widen(-1), "less context", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[ESC], InReview(ReviewAct::Close), "close|close, and change nothing", |it| it.own_review && !it.past),
    bind(&[TAB], Act::Review, "review what is waiting", |it| it.review_waits),
    bind(&[TAB], Debug(DebugAct::Focus), "step in|edit, skip or ask again", |it| it.stop.is_some() && it.typing),
    bind(&[ESC], Act::Back, "back to the prompt", |it| it.stop.is_some() && !it.typing && !it.past && !it.expanded),
    bind(&[ESC], Act::Cancel, "cancel", |it| it.busy && !it.past),
    bind(&[ENTER], Act::Send, "add this note", |it| it.typing && it.stop.is_some()),
    bind(&[ENTER], Act::Send, "send", |it| it.typing),
    bind(NEW_LINE, Act::NewLine, "add a line", |it| it.typing),
    bind(&[ENTER, ESC], Act::Expand, "back to all steps", |it| it.in_trace && it.expanded),
    bind(&[ENTER], Act::Expand, "in full|show the step in full", |it| it.in_trace),
    bind(&[key(KeyCode::Left), letter('h')], Act::Step(-1), "step before", |it| !it.typing && !it.overlay && it.deciding.is_none()),
    bind(&[key(KeyCode::Right), letter('l')], Act::Step(1), "step after", |it| !it.typing && !it.overlay && it.deciding.is_none()),
    bind(UP, Act::Step(-1), "select the step before", |it| it.in_trace && !it.expanded),
    bind(DOWN, Act::Step(1), "select the step after", |it| it.in_trace && !it.expanded),
    bind(UP, Act::Move(Motion::Rows(-1)), "scroll up", |it| !it.typing),
    bind(DOWN, Act::Move(Motion::Rows(1)), "scroll down", |it| !it.typing),
    bind(&[letter('g')], Act::Move(Motion::Top), "to the start", |it| !it.typing),
    bind(&[letter('G')], Act::Move(Motion::Bottom), "to the end, and follow", |it| !it.typing),
    bind(&[control('u')], Act::Move(Motion::Rows(-10)), "ten rows up", |it| !it.typing),
    bind(&[control('d')], Act::Move(Motion::Rows(10)), "ten rows down", |it| !it.typing),
    bind(&[key(KeyCode::Up)], Act::Recall(-1), "an earlier prompt", |_| true),
    bind(&[key(KeyCode::Down)], Act::Recall(1), "a later prompt", |_| true),
    bind(&[control('r')], Act::SearchHistory, "search the earlier prompts", |it| it.typing),
    bind(&[(KeyCode::Char('e'), KeyModifiers::ALT)], Act::Editor, "write the prompt in your editor (also Ctrl+X Ctrl+E)", |it| it.typing),
    bind(&[letter('/')], Act::Search, "search|search this pane", |it| !it.typing && !it.menu && !it.jobs),
    bind(&[control('s')], Act::Search, "search|search this pane", |it| !it.menu && !it.jobs),
    bind(&[letter('y')], Act::Copy, "copy|copy the step, or its change", |it| (it.in_trace || it.in_diff) && !it.review_waits && !it.own_review && it.deciding.is_none() && it.has_steps),
    bind(&[key(KeyCode::PageUp)], Act::Move(Motion::Pages(-1)), "page up", |_| true),
    bind(&[key(KeyCode::PageDown)], Act::Move(Motion::Pages(1)), "page down", |_| true),
    bind(&[key(KeyCode::Home)], Act::Move(Motion::Top), "to the start", |it| !it.typing || it.prompt_empty),
    bind(&[key(KeyCode::End)], Act::Move(Motion::Bottom), "to the end, and follow", |it| !it.typing || it.prompt_empty),
    bind(&[TAB], Act::Cycle(1), "next pane", |it| !it.overlay),
    bind(&[key(KeyCode::BackTab)], Act::Cycle(-1), "previous pane", |it| !it.overlay),
    bind(&[letter('z'), key(KeyCode::F(2))], Act::Zoom, "zoom in or out", |it| !it.typing && !it.overlay),
    bind(&[key(KeyCode::F(2))], Act::Zoom, "zoom in or out", |it| it.typing),
    bind(&[key(KeyCode::F(3))], Act::Modes, "choose what goes ahead unasked", |it| !it.overlay),
    bind(&[control('o')], Act::Sessions, "browse past sessions", |_| true),
    bind(&[ESC], Act::Back, "back to this session", |it| it.past),
    bind(&[ESC], Act::Back, "back to the prompt", |it| !it.typing),
    bind(&[letter('?'), key(KeyCode::F(1))], Act::Help, "these keys", |it| !it.typing || it.prompt_empty),
    bind(&[key(KeyCode::F(1))], Act::Help, "these keys", |_| true),
    bind(&[control('c'), control('d')], Act::Quit, "leave (or type exit)", |it| it.prompt_empty),
    bind(&[control('z')], Act::Suspend, "suspend; fg brings it back", |_| true),
    bind(&[control('l')], Act::Redraw, "draw the screen again", |_| true),
    bind(&[control('c')], Act::ClearPrompt, "clear the prompt; Ctrl+Y brings it back", |_| true),
];

/// While text is typed in a review these are all the keys that are not text.
#[rustfmt::skip]
static ENTRY_BINDINGS: &[Binding] = &[
    bind(&[control('s')], InReview(ReviewAct::Submit), "accept as edited", |it| it.entering == Some(Purpose::Hunk)),
    bind(&[ENTER], InReview(ReviewAct::NewLine), "add a line", |it| it.entering == Some(Purpose::Hunk)),
    bind(&[ENTER, control('s')], InReview(ReviewAct::Submit), "run it", |it| it.entering == Some(Purpose::Command)),
    bind(&[ENTER, control('s')], InReview(ReviewAct::Submit), "reject with this comment", |it| it.entering == Some(Purpose::Comment)),
    bind(&[ENTER], InReview(ReviewAct::Submit), "go on", |_| true),
    bind(NEW_LINE, InReview(ReviewAct::NewLine), "add a line", |it| it.entering != Some(Purpose::Prefix)),
    bind(&[ESC, control('c')], InReview(ReviewAct::Abandon), "back", |_| true),
];

/// All other keys go to the command. Terminals send Ctrl+] as Ctrl+5.
#[rustfmt::skip]
static ATTACHED_BINDINGS: &[Binding] = &[
    bind(&[ESC], OnJobs(JobAct::Detach), "close", |it| !it.job_runs),
    bind(&[control('t')], OnJobs(JobAct::Open), "to the command that waits", |it| !it.job_runs && it.job_waits),
    bind(&[control('t'), control(']'), control('5')], OnJobs(JobAct::Detach), "detach; all other keys go to the command", |_| true),
];

/// These hold in the panes and in the inspector, ahead of the keys of either.
#[rustfmt::skip]
static RUNNING_BINDINGS: &[Binding] = &[
    bind(&[ENTER], STEP, "step|on to the next stop", |it| it.stop.is_some() && (it.in_stop || it.typing && it.prompt_empty)),
    bind(&[control('g'), key(KeyCode::F(10))], STEP, "step|on to the next stop", |it| it.stop.is_some()),
    bind(&[key(KeyCode::F(5))], RUN, "continue|continue, up to a breakpoint", |it| it.stop.is_some()),
    bind(&[control('g'), key(KeyCode::F(5))], RUN, "go on", |it| it.paused),
    bind(&[key(KeyCode::F(5))], RUN, "go on|go on with the unanswered turn", |it| it.open),
    bind(&[control('g'), key(KeyCode::F(10))], STEP, "step|go on with it, step by step", |it| it.open),
    bind(&[control('g')], Debug(DebugAct::Pause), "pause|pause before the next request or action", |it| it.busy),
];

#[rustfmt::skip]
static INSPECTOR_BINDINGS: &[Binding] = &[
    bind(&[key(KeyCode::Left), letter('h')], Inspecting(InspectAct::Step(-1)), "step before", |_| true),
    bind(&[key(KeyCode::Right), letter('l')], Inspecting(InspectAct::Step(1)), "after|step after", |_| true),
    bind(&[TAB], Inspecting(InspectAct::TurnPage(1)), "page|next page", |_| true),
    bind(&[key(KeyCode::BackTab)], Inspecting(InspectAct::TurnPage(-1)), "page before", |_| true),
    bind(&[letter('n')], Inspecting(InspectAct::Block(1)), "part|next part", |_| true),
    bind(&[letter('p'), letter('N')], Inspecting(InspectAct::Block(-1)), "part before", |_| true),
    bind(&[letter('y')], Inspecting(InspectAct::Copy { whole: false }), "copy|copy the marked part", |_| true),
    bind(&[letter('Y')], Inspecting(InspectAct::Copy { whole: true }), "copy the page", |_| true),
    bind(&[letter('r')], Debug(DebugAct::Rewind), "rewind|rewind to before this step", |_| true),
    bind(&[letter('1')], Inspecting(InspectAct::Page(0)), "the step from start to end", |_| true),
    bind(&[letter('2')], Inspecting(InspectAct::Page(1)), "its request, readable", |_| true),
    bind(&[letter('3')], Inspecting(InspectAct::Page(2)), "its request, byte for byte", |_| true),
    bind(&[letter('4')], Inspecting(InspectAct::Page(3)), "what differs from the request before", |_| true),
    bind(&[letter('5')], Inspecting(InspectAct::Page(4)), "the reply as it came", |_| true),
    bind(&[letter('6')], Inspecting(InspectAct::Page(5)), "the diff", |_| true),
    bind(&[letter('7')], Inspecting(InspectAct::Page(6)), "what fills the window", |_| true),
    bind(&[letter('8')], Inspecting(InspectAct::Page(7)), "where time and tokens went", |_| true),
];

/// All other keys go into the search.
#[rustfmt::skip]
static BROWSER_BINDINGS: &[Binding] = &[
    bind(&[ENTER], Browsing(BrowseAct::Open), "open|open it, read only", |_| true),
    bind(&[control('r')], Browsing(BrowseAct::Resume), "resume|go on with it", |_| true),
    bind(&[TAB], Browsing(BrowseAct::Filter), "filter|only those with errors, repairs or changes", |_| true),
    bind(&[control('p')], Browsing(BrowseAct::Scope), "projects|this project's, or those of all", |_| true),
    bind(&[control('k')], Browsing(BrowseAct::Compare), "compare|compare two, side by side", |_| true),
    bind(&[control('y')], Browsing(BrowseAct::Copy), "copy id|copy its id", |_| true),
    bind(&[key(KeyCode::Delete), control('x')], Browsing(BrowseAct::Delete), "delete|delete it, after asking", |_| true),
];

#[rustfmt::skip]
static DELETING_BINDINGS: &[Binding] = &[
    bind(&[letter('y')], Browsing(BrowseAct::Confirm), "delete", |_| true),
    bind(&[letter('n'), ESC, control('c')], Browsing(BrowseAct::Spare), "keep", |_| true),
];

#[rustfmt::skip]
static REWRITING_BINDINGS: &[Binding] = &[
    bind(&[control('s')], Debug(DebugAct::Submit), "take this", |_| true),
    bind(&[ENTER, control('j')], Debug(DebugAct::NewLine), "add a line", |_| true),
    bind(&[ESC, control('c')], Act::Back, "leave it as it was", |_| true),
];

/// For a view that is read and not typed in, and with no letters for the browser.
#[rustfmt::skip]
static VIEW_BINDINGS: &[Binding] = &[
    bind(&[key(KeyCode::Up)], Act::Move(Motion::Rows(-1)), "up", |it| !it.reads()),
    bind(&[key(KeyCode::Down)], Act::Move(Motion::Rows(1)), "down", |it| !it.reads()),
    bind(UP, Act::Move(Motion::Rows(-1)), "scroll up", Situation::reads),
    bind(DOWN, Act::Move(Motion::Rows(1)), "scroll down", Situation::reads),
    bind(&[key(KeyCode::PageUp)], Act::Move(Motion::Pages(-1)), "page up", |_| true),
    bind(&[key(KeyCode::PageDown)], Act::Move(Motion::Pages(1)), "page down", |_| true),
    bind(&[key(KeyCode::Home), letter('g')], Act::Move(Motion::Top), "to the start", Situation::reads),
    bind(&[key(KeyCode::End), letter('G')], Act::Move(Motion::Bottom), "to the end", Situation::reads),
    bind(&[control('u')], Act::Move(Motion::Rows(-10)), "ten rows up", Situation::reads),
    bind(&[control('d')], Act::Move(Motion::Rows(10)), "ten rows down", Situation::reads),
    bind(&[letter('/'), control('s')], Act::Search, "search|search this pane", Situation::reads),
    bind(&[control('z')], Act::Suspend, "suspend; fg brings it back", |_| true),
    bind(&[ESC, control('c')], Act::Back, "close", |_| true),
    bind(&[letter('q'), key(KeyCode::F(4))], Act::Back, "close", Situation::reads),
    bind(&[control('o')], Act::Back, "close", |it| it.view == Some(View::Browser)),
    bind(&[letter('?')], Act::Help, "keys|these keys", Situation::reads),
    bind(&[key(KeyCode::F(1))], Act::Help, "keys|these keys", |_| true),
];

#[rustfmt::skip]
static COMPLETION_BINDINGS: &[Binding] = &[
    bind(&[ENTER], Completing(ListAct::Take), "choose", |_| true),
    bind(&[TAB], Completing(ListAct::TokenBreakdown), "complete", |_| true),
    bind(&[key(KeyCode::Up), control('p')], Completing(ListAct::Move(-1)), "up", |_| true),
    bind(&[key(KeyCode::Down), control('n'), control('r')], Completing(ListAct::Move(1)), "down", |_| true),
    bind(&[ESC], Completing(ListAct::Leave), "close", |_| true),
];

#[rustfmt::skip]
static SETUP_BINDINGS: &[Binding] = &[
    bind(&[ENTER], SettingUp(ListAct::Take), "choose", |_| true),
    bind(&[ESC], SettingUp(ListAct::Leave), "back", |_| true),
    bind(&[control('c'), control('d')], Act::Quit, "leave", |_| true),
    bind(&[control('o')], Act::Sessions, "browse past sessions", |_| true),
];

/// No other key counts while a search is open, so that `n` never rejects a hunk.
#[rustfmt::skip]
static SEARCH_BINDINGS: &[Binding] = &[
    bind(&[ENTER], Act::SettleSearch, "done", |it| it.search == Some(false)),
    bind(&[letter('n'), ENTER], Act::Seek(1), "next", |it| it.search == Some(true)),
    bind(&[letter('N'), letter('p')], Act::Seek(-1), "before", |it| it.search == Some(true)),
    bind(&[key(KeyCode::Down), control('s')], Act::Seek(1), "next", |_| true),
    bind(&[key(KeyCode::Up), control('r')], Act::Seek(-1), "before", |_| true),
    bind(&[letter('k')], Act::Move(Motion::Rows(-1)), "scroll up", |it| it.search == Some(true)),
    bind(&[letter('j')], Act::Move(Motion::Rows(1)), "scroll down", |it| it.search == Some(true)),
    bind(&[key(KeyCode::PageUp)], Act::Move(Motion::Pages(-1)), "page up", |_| true),
    bind(&[key(KeyCode::PageDown)], Act::Move(Motion::Pages(1)), "page down", |_| true),
    bind(&[letter('/')], Act::Search, "search|search this pane", |it| it.search == Some(true)),
    bind(&[control('l')], Act::Redraw, "draw the screen again", |_| true),
    bind(&[ESC, control('c')], Act::CloseSearch, "close", |_| true),
];

/// Every text that a hint or the help may show.
#[cfg(test)]
pub fn all_help() -> impl Iterator<Item = &'static str> {
    let tables = [
        BINDINGS,
        ENTRY_BINDINGS,
        ATTACHED_BINDINGS,
        RUNNING_BINDINGS,
        INSPECTOR_BINDINGS,
        BROWSER_BINDINGS,
        DELETING_BINDINGS,
        REWRITING_BINDINGS,
        VIEW_BINDINGS,
        COMPLETION_BINDINGS,
        SETUP_BINDINGS,
        SEARCH_BINDINGS,
    ];
    tables.into_iter().flatten().flat_map(|it| it.help.split('|'))
}

pub(super) fn bindings(situation: &Situation) -> impl Iterator<Item = &'static Binding> + use<> {
    let tables: [&[Binding]; 3] = match (situation.view, situation.entering) {
        _ if situation.attached => [ATTACHED_BINDINGS, &[], &[]],
        _ if situation.search.is_some() => [SEARCH_BINDINGS, &[], &[]],
        _ if situation.completing => [COMPLETION_BINDINGS, RUNNING_BINDINGS, BINDINGS],
        (Some(View::Setup), _) => [SETUP_BINDINGS, VIEW_BINDINGS, &[]],
        (Some(View::Inspector), _) => [INSPECTOR_BINDINGS, RUNNING_BINDINGS, VIEW_BINDINGS],
        (Some(View::Browser), _) => [BROWSER_BINDINGS, VIEW_BINDINGS, &[]],
        (Some(View::Deleting), _) => [DELETING_BINDINGS, &[], &[]],
        (Some(View::Reading), _) => [VIEW_BINDINGS, &[], &[]],
        (Some(View::Rewriting), _) => [REWRITING_BINDINGS, &[], &[]],
        (None, Some(_)) => [ENTRY_BINDINGS, &[], &[]],
        (None, None) => [RUNNING_BINDINGS, BINDINGS, &[]],
    };
    tables.into_iter().flatten()
}
