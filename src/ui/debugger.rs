//! What the debugger's keys do: pause, continue, intervene at a stop, inspect and rewind.

use super::keymap::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::layer::Effect;
use super::layers::blame;
use super::layers::inspector::Inspector;
use super::layers::menu::{self, Menu};
use super::layers::profiler::Profiler;
use super::layers::rewrite::Rewrite;
use super::layers::samples::Samples;
use super::state::State;
use crate::bus::{Command, Control, Intervention, Place, Sampling};
use crate::locale::t;
use crate::page::Page;
use crate::plain;
use crate::timeline::ToolCall;

pub fn handle(action: DebugAction, state: &State) -> Vec<Effect> {
    let pending = state.live.transcript.pending();
    let intervene = |intervention| vec![Effect::Send(Command::Intervene(intervention))];
    let set_stepping = |is_on| Effect::Send(Command::Control(Control::Stepping(is_on)));
    match action {
        DebugAction::Pause => vec![set_stepping(true)],
        DebugAction::Continue { stepping } if !state.is_busy() => {
            let end_review = Effect::Key(KeyAction::Review(ReviewAction::Close));
            vec![end_review, set_stepping(stepping), Effect::Send(Command::Proceed)]
        }
        // With no stop, the agent is only waiting for free memory.
        DebugAction::Continue { stepping } => {
            let stepping = pending.stop.map(|_| set_stepping(stepping));
            stepping.into_iter().chain([Effect::Send(Command::Continue)]).collect()
        }
        DebugAction::Focus => vec![Effect::FocusStop],
        DebugAction::Note => vec![Effect::ReturnToPrompt],
        DebugAction::Skip => intervene(Intervention::Skip),
        DebugAction::AskAgain => intervene(Intervention::Again { withdrawn: true }),
        DebugAction::SwitchModel => vec![
            Effect::ReturnToPrompt,
            Effect::Key(KeyAction::Prompt(PromptAction::Clear)),
            Effect::InsertInPrompt("/model ".into()),
            Effect::Notice(t!("debugger-name-model")),
        ],
        DebugAction::EditCall => {
            let edit = |text| Effect::open(Rewrite::new(None, text, state.has_editor()));
            pending.calls.last().map(|call| edit(call.action.arguments())).into_iter().collect()
        }
        DebugAction::EditObservation => edit_observation(pending.calls, state.has_editor()),
        DebugAction::Inspect => vec![inspect(state, None, Page::Step)],
        DebugAction::Rewind => vec![rewind(state, None)],
        DebugAction::Blame => vec![blame_shown_line(state)],
        DebugAction::Profile => vec![profile(state, None, false)],
        DebugAction::Resample => vec![resample(state, None, None)],
    }
}

/// Opens the observation that the model has not had yet, or a menu if there are several.
fn edit_observation(calls: &[ToolCall], has_editor: bool) -> Vec<Effect> {
    let item = |call @ ToolCall { action, .. }: &ToolCall| {
        let edit = Rewrite::new(Some(action.id.clone()), call.result()?, has_editor);
        let label = plain::one_line(&format!("{} {}", action.tool, action.target()), 60);
        Some((label, vec![Effect::open(edit)]))
    };
    let mut items: Vec<_> = calls.iter().filter_map(item).collect();
    if items.len() == 1 {
        return items.remove(0).1;
    }
    vec![Effect::open(Menu::new(t!("debugger-which"), t!("debugger-which.preface"), items))]
}

/// Opens the inspector at the step with this number, or else at the current one.
pub fn inspect(state: &State, number: Option<u32>, page: Page) -> Effect {
    at_step(state, number, |session, step| {
        let place = Place { session: session.into(), step, page };
        Effect::open(Inspector::new(place, later_call(state, number)))
    })
}

/// Offers to rewind to before the step with this number, or else the current one.
pub fn rewind(state: &State, number: Option<u32>) -> Effect {
    at_step(state, number, |session, step| {
        menu::rewind(session, step, later_call(state, number), state.context())
    })
}

/// The number of the selected call, unless that is its step's first or a step has been named by its `number`.
fn later_call(state: &State, number: Option<u32>) -> Option<u32> {
    state.shown().selected_call().filter(|call| *call > 1 && number.is_none())
}

/// Opens the profile of the step with this number, or else of the current one or, `ahead`, of the next request.
pub fn profile(state: &State, number: Option<u32>, ahead: bool) -> Effect {
    at_step(state, number, |session, step| {
        Effect::open(Profiler::new(
            session.into(),
            Some(step).filter(|_| !ahead || number.is_some()),
        ))
    })
}

/// Offers to sample the step with this number again, or else the current one.
pub fn resample(state: &State, number: Option<u32>, model: Option<String>) -> Effect {
    at_step(state, number, |session, step| {
        Effect::open(Samples::new(Sampling {
            session: session.into(),
            step,
            model: model.clone(),
            ..Sampling::default()
        }))
    })
}

/// Opens the blame at the first changed line that the diff pane has in view.
pub fn blame_shown_line(state: &State) -> Effect {
    let session = state.shown().transcript.id.clone().unwrap_or_default();
    match state.shown().diff().line_in_view(state.review().is_some()) {
        Some((file, line, true)) => {
            blame::open(file.path.to_string(), Some((session, file)), Some(line))
        }
        Some((file, line, false)) => blame::open(file.path.to_string(), None, Some(line)),
        None => Effect::Notice(t!("blame-no-diff")),
    }
}

/// Calls `open` with the session and the step's number, or says that there is no such step.
fn at_step(state: &State, number: Option<u32>, open: impl Fn(&str, u32) -> Effect) -> Effect {
    let transcript = state.shown().current();
    let step = match number {
        Some(number) => transcript.steps.iter().find(|step| step.number == number),
        None => transcript.steps.get(state.shown().current_step()),
    };
    match (transcript.id.as_deref().zip(step), transcript.steps.last()) {
        (Some((session, step)), _) => open(session, step.number),
        (None, Some(last)) => Effect::Notice(t!("debugger-no-such-step", last = last.number)),
        (None, None) => Effect::Notice(t!("debugger-no-step")),
    }
}
