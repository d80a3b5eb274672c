//! What can be typed at the prompt that is meant for stepglass and not for the model.

use clap::ValueEnum;

use super::debugger;
use super::keymap::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::layer::{Effect, Io};
use super::layers::menu;
use super::layers::setup::Setup;
use super::state::State;
use super::state::composer::completer::CommandInfo;
use crate::bus::{
    Approve, Command, Control, DebuggerState, ProtocolChoice, Query, RestoreKind, SetupStep, Switch,
};
use crate::config::{Appearance, Template};
use crate::page::Page;
use crate::plain;

/// What a command does. After an error, what was typed stays in the prompt.
pub type Outcome = Result<Vec<Effect>, &'static str>;
/// Runs a command with its arguments.
type Run = fn(&State, &str) -> Outcome;

/// The user's templates are listed after this many commands.
const BEFORE_TEMPLATES: usize = 4;

struct Slash {
    /// The first name is the one that is listed.
    names: &'static [&'static str],
    /// The arguments, in brackets where they may be left out.
    arguments: &'static str,
    description: &'static str,
    /// What the command does when it has no arguments, if a key does the same.
    action: Option<KeyAction>,
    run: Run,
}

const fn slash(
    names: &'static [&'static str],
    arguments: &'static str,
    description: &'static str,
    run: Run,
) -> Slash {
    Slash { names, arguments, description, action: None, run }
}

/// A command that does only what a key does.
const fn keyed(
    names: &'static [&'static str],
    description: &'static str,
    action: KeyAction,
) -> Slash {
    slash(names, "", description, |_, _| Ok(Vec::new())).or(action)
}

impl Slash {
    const fn or(self, action: KeyAction) -> Self {
        Self { action: Some(action), ..self }
    }
}

#[rustfmt::skip]
static COMMANDS: &[Slash] = &[
    keyed(&["/help", "/keys"], "show the keys that are active", KeyAction::Help),
    slash(&["/model", "/models", "/protocol"], "[NAME]", "switch the model or protocol", switch_model),
    slash(&["/plan"], "[TASK]", "turn plan mode (read only) on or off", plan_mode),
    slash(&["/new", "/clear"], "", "start a new session", |state, _| when_idle(state, Effect::Send(Command::Open(None)))),
    slash(&["/diff"], "[session]", "review the turn's changes and revert some", diff),
    slash(&["/undo"], "[--force]", "preview and undo a turn", |state, flag| restore(state, if is_forced(flag)? { RestoreKind::ForcedUndo } else { RestoreKind::Undo })),
    slash(&["/redo"], "[--force]", "restore what was undone", |state, flag| restore(state, if is_forced(flag)? { RestoreKind::ForcedRedo } else { RestoreKind::Redo })),
    slash(&["/approve", "/approvals"], "[MODE]", "choose the approval mode", approval_mode).or(KeyAction::ApprovalMode),
    slash(&["/resume", "/sessions"], "[ID]", "browse or resume past sessions", |_, id| Ok(vec![Effect::Resume(id.into())])).or(KeyAction::Sessions),
    slash(&["/inspect"], "[N]", "inspect a step", |state, step| inspect(state, number(step)?, Page::Step)).or(KeyAction::Debug(DebugAction::Inspect)),
    slash(&["/context"], "[N]", "show what fills the context window", context),
    slash(&["/time", "/timeline"], "[N]", "show time and token use", |state, step| inspect(state, number(step)?, Page::Time)),
    slash(&["/rewind"], "[N]", "rewind to before a step, in a new session", |state, step| Ok(vec![debugger::rewind(state, number(step)?)])),
    slash(&["/compare"], "[ID]", "compare this session with another", compare),
    slash(&["/step"], "", "turn step mode on or off", step_mode),
    slash(&["/break"], "[ON]", "break on a tool, path:GLOB, repair or error", add_breakpoint),
    slash(&["/unbreak"], "[ON]", "remove one breakpoint, or all", |_, on| Ok(vec![control(Control::Unbreak(given(on)))])),
    slash(&["/compact"], "", "summarise the conversation now", compact),
    slash(&["/copy"], "", "copy the latest answer", copy_answer),
    keyed(&["/search", "/find"], "search the chat", KeyAction::Search),
    keyed(&["/history"], "search the prompt history", KeyAction::Prompt(PromptAction::SearchHistory)),
    keyed(&["/editor"], "write the prompt in your editor", KeyAction::Prompt(PromptAction::Editor)),
    keyed(&["/jobs"], "show jobs and their output", KeyAction::Jobs),
    keyed(&["/zoom"], "zoom in or out", KeyAction::Zoom),
    slash(&["/theme"], "[NAME]", "set the theme: dark, light or colour-blind", theme),
    slash(&["/language", "/lang"], "[NAME]", "English or 简体中文", language),
    slash(&["/mouse"], "", "turn mouse support on or off", mouse),
    slash(&["/setup"], "", "choose, pull or import the default model", |_, _| Ok(vec![Effect::open(Setup::new(SetupStep::Start))])),
    slash(&["/tour"], "", "take a two-minute tour with recorded replies", |state, _| when_idle(state, Effect::Io(Io::Run("tour")))),
    slash(&["/trust"], "", "trust this project's config (after a restart)", |state, _| when_idle(state, Effect::Io(Io::Run("trust")))),
    slash(&["/finish"], "", "finish a write that a crash interrupted", |state, _| restore(state, RestoreKind::Finish)),
    slash(&["/store"], "", "show the disk space that checkpoints use", |_, _| Ok(vec![Effect::Ask(Query::StoreSize)])),
    keyed(&["/exit", "/quit", "exit", "quit"], "quit", KeyAction::Quit),
];

fn find(name: &str) -> Option<&'static Slash> {
    COMMANDS.iter().find(|command| command.names.contains(&name))
}

/// Every command, and every template that no command hides.
pub fn list(templates: &[Template]) -> Vec<CommandInfo> {
    let command = |command: &Slash| CommandInfo {
        names: command.names.iter().map(|&name| name.into()).collect(),
        arguments: command.arguments,
        description: command.description.into(),
        action: command.action,
    };
    let template = |template: &Template| CommandInfo {
        names: vec![format!("/{}", template.name)],
        arguments: "",
        description: template.description.clone(),
        action: None,
    };
    let mut all: Vec<_> = COMMANDS.iter().map(command).collect();
    let visible = templates.iter().map(template).filter(|info| find(&info.names[0]).is_none());
    all.splice(BEFORE_TEMPLATES..BEFORE_TEMPLATES, visible);
    all
}

/// Runs `text` as a slash command. Returns `None` if it is none: a path may start with a slash too.
pub fn run(text: &str, state: &State) -> Option<Outcome> {
    let (name, rest) = plain::first_word(text);
    let is_unknown =
        |word: &str| word.chars().all(char::is_alphabetic) && !state.composer.has_template(word);
    Some(match find(name).filter(|_| name.starts_with('/') || rest.is_empty()) {
        Some(Slash { arguments: "", .. }) if !rest.is_empty() => {
            Err("That command takes no arguments.")
        }
        Some(Slash { action: Some(action), .. }) if rest.is_empty() => {
            Ok(vec![Effect::Key(*action)])
        }
        Some(command) => (command.run)(state, rest),
        None if rest.is_empty() && name.strip_prefix('/').is_some_and(is_unknown) => {
            Err("No such command. Type / to list them.")
        }
        None => return None,
    })
}

/// Runs what the user typed after a `!`.
pub fn shell(command: &str, state: &State) -> Outcome {
    if command.is_empty() {
        return Err("Type a command after the !.");
    } else if command.split(' ').next() == Some("cd") && !command.contains(['&', ';', '\n']) {
        return Err(
            "Each command starts in the project's folder. Add the rest: !cd DIR && COMMAND",
        );
    }
    let mut effects = when_idle(state, Effect::Send(Command::Shell(command.into())))?;
    effects.push(Effect::FollowTurn);
    Ok(effects)
}

pub fn describe_breakpoints(debugger: &DebuggerState) -> Effect {
    Effect::Notice(match debugger.breakpoints.as_slice() {
        [] => "No breakpoints. /break takes a tool, path:GLOB, repair or error.".into(),
        some => format!("Breakpoints: {}", some.join(", ")),
    })
}

fn given(argument: &str) -> Option<String> {
    (!argument.is_empty()).then(|| argument.into())
}

fn number(argument: &str) -> Result<Option<u32>, &'static str> {
    given(argument)
        .map(|text| text.parse())
        .transpose()
        .or(Err("The argument must be a step number."))
}

fn is_forced(argument: &str) -> Result<bool, &'static str> {
    match argument {
        "" => Ok(false),
        "--force" | "force" => Ok(true),
        _ => Err("The only option is --force."),
    }
}

/// The value called `name` or, with no name, the one after `current`.
fn named<T: ValueEnum + PartialEq>(name: &str, current: &T) -> Option<T> {
    let mut onwards = T::value_variants().iter().cycle().skip_while(|value| *value != current);
    if name.is_empty() { onwards.nth(1).cloned() } else { T::from_str(name, true).ok() }
}

fn control(control: Control) -> Effect {
    Effect::Send(Command::Control(control))
}

fn when_idle(state: &State, effect: Effect) -> Outcome {
    if state.is_busy() {
        return Err("A turn is running. Wait for it, or cancel it.");
    }
    Ok(vec![Effect::Key(KeyAction::Review(ReviewAction::Close)), effect])
}

fn restore(state: &State, kind: RestoreKind) -> Outcome {
    when_idle(state, Effect::Ask(Query::Plan(kind)))
}

fn diff(state: &State, scope: &str) -> Outcome {
    match scope {
        "" | "turn" => restore(state, RestoreKind::Turn),
        "session" | "all" => restore(state, RestoreKind::Session),
        _ => Err("Type /diff, or /diff session."),
    }
}

fn inspect(state: &State, step: Option<u32>, page: Page) -> Outcome {
    Ok(vec![debugger::inspect(state, step, page)])
}

fn context(state: &State, step: &str) -> Outcome {
    let step = number(step)?.or(state.shown().transcript.latest_asked);
    let step =
        step.ok_or("No request has been sent yet. AGENTS.md is read with your first prompt.")?;
    inspect(state, Some(step), Page::Context)
}

fn approval_mode(_: &State, name: &str) -> Outcome {
    let mode = Approve::ALL.into_iter().find(|mode| mode.name() == name);
    mode.map(menu::set_approval_mode).ok_or("The modes are none, edits and all.")
}

fn compare(state: &State, other: &str) -> Outcome {
    let transcript = &state.live.transcript;
    let other = given(other).or(transcript.fork.as_ref().map(|fork| fork.from.clone()));
    let (other, own) = other
        .zip(transcript.id.clone())
        .ok_or("This session is not a fork. Name another session, or pick two in /resume.")?;
    Ok(vec![Effect::Ask(Query::Compare(other, own))])
}

fn step_mode(state: &State, _: &str) -> Outcome {
    let is_on = !state.agent.debugger.step_mode;
    let notice = if is_on {
        "Step mode is on: the agent stops before each request and action."
    } else {
        "Step mode is off."
    };
    Ok(vec![control(Control::StepMode(is_on)), Effect::notice(notice)])
}

fn add_breakpoint(state: &State, on: &str) -> Outcome {
    Ok(vec![match given(on) {
        Some(on) => control(Control::Break(on)),
        None => describe_breakpoints(&state.agent.debugger),
    }])
}

fn switch_model(state: &State, words: &str) -> Outcome {
    let (protocols, models): (Vec<_>, Vec<_>) =
        words.split_whitespace().partition(|word| ProtocolChoice::named(word).is_some());
    match (models.len(), protocols.len()) {
        (0, 0) => Ok(vec![Effect::open(Setup::new(SetupStep::Switch))]),
        (2.., _) | (_, 2..) => {
            Err("Name a model, a protocol (auto, native, text, schema), or both.")
        }
        (0, _) if !state.agent.status.has_model => Err("No model is set up."),
        _ => Ok(vec![Effect::Send(Command::Switch(Switch {
            server: None,
            model: models.first().map(|&model| model.into()),
            protocol: protocols.first().and_then(|name| ProtocolChoice::named(name)),
        }))]),
    }
}

fn plan_mode(state: &State, task: &str) -> Outcome {
    let is_on = if task.is_empty() { !state.agent.status.plan_mode } else { task != "off" };
    let notice = if is_on {
        "Plan mode is on: the model may only read. /plan turns it off."
    } else {
        "Plan mode is off."
    };
    let mut effects = vec![Effect::Send(Command::SetPlanMode(is_on)), Effect::notice(notice)];
    if !["", "on", "off"].contains(&task) {
        effects.extend([Effect::InsertInPrompt(task.into()), Effect::SendToModel]);
    }
    Ok(effects)
}

fn compact(state: &State, _: &str) -> Outcome {
    if !state.agent.status.has_model {
        return Err("No model is set up.");
    }
    when_idle(state, Effect::Send(Command::Compact))
}

fn copy_answer(state: &State, _: &str) -> Outcome {
    let answer = given(&state.live.transcript.answer).ok_or("There is nothing to copy.")?;
    Ok(vec![Effect::copy("the answer", answer)])
}

fn theme(state: &State, name: &str) -> Outcome {
    let theme =
        named(name, &state.look.theme).ok_or("The themes are dark, light and colour-blind.")?;
    Ok(vec![Effect::SetLook(Appearance { theme, ..state.look })])
}

fn language(state: &State, name: &str) -> Outcome {
    let language = named(name, &state.look.language).ok_or("The languages are en and zh-CN.")?;
    Ok(vec![Effect::SetLook(Appearance { language, ..state.look })])
}

fn mouse(state: &State, _: &str) -> Outcome {
    let mouse = !state.look.mouse;
    let notice =
        if mouse { "The mouse is on. Hold Shift to select text." } else { "The mouse is off." };
    Ok(vec![Effect::SetLook(Appearance { mouse, ..state.look }), Effect::notice(notice)])
}
