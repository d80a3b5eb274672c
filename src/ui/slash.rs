//! What can be typed at the prompt that is meant for stepglass and not for the model.

use clap::ValueEnum;

use super::debugger;
use super::keymap::{DebugAction, KeyAction, PromptAction, ReviewAction, usual_key};
use super::layer::{Effect, Io};
use super::layers::bisect::Bisect;
use super::layers::cost::Cost;
use super::layers::extensions::Extensions;
use super::layers::setup::Setup;
use super::layers::{self, menu};
use super::panes::completion::Item;
use super::state::State;
use crate::bus::{
    Approve, Command, CommitScope, Control, LspCommand, ProtocolChoice, Query, RestoreKind,
    SetupStep, Switch, Think,
};
use crate::config::Appearance;
use crate::extensions::{Commands, Template};
use crate::locale::{self, t};
use crate::page::Page;
use crate::plain;

/// What a command does. After an error, what was typed stays in the prompt.
pub type Outcome = Result<Vec<Effect>, String>;
/// Runs a command with its arguments.
type Run = fn(&State, &str) -> Outcome;

/// The user's templates are listed after this many commands.
const BEFORE_TEMPLATES: usize = 4;

/// A slash command. The message `slash-help` describes it, in the attribute of its first name.
struct Slash {
    /// The first name is the one that is listed.
    names: &'static [&'static str],
    /// The arguments, in brackets where they may be left out.
    arguments: &'static str,
    /// What the command does when it has no arguments, if a key does the same.
    action: Option<KeyAction>,
    run: Run,
}

const fn slash(names: &'static [&'static str], arguments: &'static str, run: Run) -> Slash {
    Slash { names, arguments, action: None, run }
}

/// A command that does only what a key does.
const fn keyed(names: &'static [&'static str], action: KeyAction) -> Slash {
    slash(names, "", |_, _| Ok(Vec::new())).or(action)
}

impl Slash {
    const fn or(self, action: KeyAction) -> Self {
        Self { action: Some(action), ..self }
    }
}

#[rustfmt::skip]
static COMMANDS: &[Slash] = &[
    keyed(&["/help", "/keys"], KeyAction::Help),
    slash(&["/model", "/models", "/protocol"], "[NAME]", switch_model),
    slash(&["/plan"], "[TASK]", plan_mode),
    slash(&["/new", "/clear"], "", |state, _| when_idle(state, Effect::Send(Command::Open(None)))),
    slash(&["/diff"], "[session]", diff),
    slash(&["/commit"], "[session|MESSAGE]", commit),
    slash(&["/undo"], "[--force]", |state, flag| forcible(state, flag, RestoreKind::Undo, RestoreKind::ForcedUndo)),
    slash(&["/redo"], "[--force]", |state, flag| forcible(state, flag, RestoreKind::Redo, RestoreKind::ForcedRedo)),
    slash(&["/approve", "/approvals"], "[MODE]", approval_mode).or(KeyAction::ApprovalMode),
    slash(&["/think", "/effort"], "[LEVEL]", think),
    slash(&["/resume", "/sessions"], "[ID]", |_, id| Ok(vec![Effect::Resume(id.into())])).or(KeyAction::Sessions),
    slash(&["/inspect"], "[N]", |state, step| inspect(state, step, Page::Step)).or(KeyAction::Debug(DebugAction::Inspect)),
    slash(&["/context"], "[N]", context),
    slash(&["/cost", "/usage"], "", cost),
    slash(&["/time", "/timeline"], "[N]", |state, step| inspect(state, step, Page::Time)),
    slash(&["/rewind"], "[N]", |state, step| Ok(vec![debugger::rewind(state, number(step)?)])),
    slash(&["/compare"], "[ID]", compare),
    slash(&["/blame"], "[PATH[:LINE]]", blame),
    slash(&["/bisect"], "[COMMAND]", bisect),
    slash(&["/watch"], "[COMMAND|off]", watch),
    slash(&["/profile"], "[N]", |state, step| Ok(vec![debugger::profile(state, number(step)?, !state.shows_past())])),
    slash(&["/resample"], "[N] [MODEL]", resample),
    slash(&["/step"], "", step_mode),
    slash(&["/break"], "[ON]", add_breakpoint),
    slash(&["/unbreak"], "[ON]", |_, on| Ok(vec![control(Control::Unbreak(given(on)))])),
    slash(&["/compact"], "", compact),
    slash(&["/copy"], "", copy_answer),
    keyed(&["/search", "/find"], KeyAction::Search),
    keyed(&["/history"], KeyAction::Prompt(PromptAction::SearchHistory)),
    keyed(&["/editor"], KeyAction::Prompt(PromptAction::Editor)),
    keyed(&["/jobs"], KeyAction::Jobs),
    keyed(&["/zoom"], KeyAction::Zoom),
    slash(&["/lsp"], "", |_, _| Ok(vec![Effect::Send(Command::Lsp(LspCommand::List))])),
    slash(&["/extensions", "/skills", "/hooks", "/mcp", "/memory"], "", |state, _| Ok(vec![Effect::open(Extensions::new(state.agent.servers.clone()))])),
    slash(&["/theme"], "[NAME]", theme),
    slash(&["/language", "/lang"], "[NAME]", language),
    slash(&["/mouse"], "", mouse),
    slash(&["/setup"], "", |_, _| Ok(vec![Effect::open(Setup::new(SetupStep::Start))])),
    slash(&["/tour"], "", |state, _| when_idle(state, Effect::Io(Io::Run("tour")))),
    slash(&["/trust"], "", |state, _| when_idle(state, Effect::Ask(Query::Untrusted))),
    slash(&["/login"], "", |state, _| when_idle(state, Effect::Io(Io::Run("login")))),
    slash(&["/finish"], "", |state, _| restore(state, RestoreKind::Finish)),
    slash(&["/store"], "", |_, _| Ok(vec![Effect::Ask(Query::StoreSize)])),
    keyed(&["/exit", "/quit", "exit", "quit"], KeyAction::Quit),
];

fn find(name: &str) -> Option<&'static Slash> {
    COMMANDS.iter().find(|command| command.names.contains(&name))
}

/// Whether `/name` is one of the screen's own commands.
pub fn is_own_command(name: &str) -> bool {
    find(&format!("/{name}")).is_some()
}

/// Lists every command under its name that is most like `word`, and every saved prompt.
pub fn list(word: &str, commands: &Commands) -> Vec<Item> {
    let describe = |name: &str| locale::text(&format!("slash-help.{name}"));
    let command = |command: &Slash| {
        let name =
            command.names.iter().min_by_key(|name| (**name != word, !name.starts_with(word)));
        let key = command.action.map(usual_key).unwrap_or_default();
        let meaning = describe(&command.names[0][1..]);
        Some(Item { text: name?.to_string(), arguments: command.arguments.into(), meaning, key })
    };
    let template = |Template { name, description, hint, is_built_in, .. }: &Template| {
        let meaning = if *is_built_in { describe(name) } else { description.clone() };
        Item { text: format!("/{name}"), arguments: hint.clone(), meaning, ..Item::default() }
    };
    let mut all: Vec<_> = COMMANDS.iter().filter_map(command).collect();
    let of_servers = commands.server_prompts().map(|(name, prompt)| Item {
        text: format!("/{name}"),
        arguments: plain::one_line(&prompt.hint(), 24),
        meaning: prompt.description.clone(),
        ..Item::default()
    });
    all.splice(
        BEFORE_TEMPLATES..BEFORE_TEMPLATES,
        commands.templates().map(template).chain(of_servers),
    );
    all
}

/// Runs `text` as a slash command. Returns `None` if it is none: a path may start with a slash too.
pub fn run(text: &str, state: &State) -> Option<Outcome> {
    let (name, rest) = plain::first_word(text);
    Some(match find(name).filter(|_| name.starts_with('/') || rest.is_empty()) {
        Some(Slash { arguments: "", .. }) if !rest.is_empty() => Err(t!("slash-no-arguments")),
        Some(&Slash { action: Some(key), .. }) if rest.is_empty() => Ok(vec![Effect::Key(key)]),
        Some(command) => (command.run)(state, rest),
        None if let Err(error) = state.composer.commands.resolve(text) => Err(error.to_string()),
        None => return None,
    })
}

/// Runs what the user typed after a `!`.
pub fn shell(command: &str, state: &State) -> Outcome {
    if command.is_empty() {
        return Err(t!("slash-shell-empty"));
    } else if command.split(' ').next() == Some("cd") && !command.contains(['&', ';', '\n']) {
        return Err(t!("slash-shell-cd"));
    }
    let mut effects = when_idle(state, Effect::Send(Command::Shell(command.into())))?;
    effects.push(Effect::FollowTurn);
    Ok(effects)
}

/// The notice that lists the breakpoints.
pub fn describe_breakpoints(breakpoints: &[String]) -> String {
    let list = breakpoints.join(", ");
    if list.is_empty() { t!("slash-no-breakpoints") } else { t!("slash-breakpoints", list) }
}

fn given(argument: &str) -> Option<String> {
    (!argument.is_empty()).then(|| argument.into())
}

fn number(argument: &str) -> Result<Option<u32>, String> {
    given(argument).map(|text| text.parse()).transpose().map_err(|_| t!("slash-step-number"))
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
        return Err(t!("notice-busy"));
    }
    Ok(vec![Effect::Key(KeyAction::Review(ReviewAction::Close)), effect])
}

fn restore(state: &State, kind: RestoreKind) -> Outcome {
    when_idle(state, Effect::Ask(Query::Plan(kind)))
}

fn forcible(state: &State, flag: &str, usual: RestoreKind, forced: RestoreKind) -> Outcome {
    match flag {
        "" => restore(state, usual),
        "--force" | "force" => restore(state, forced),
        _ => Err(t!("slash-only-force")),
    }
}

fn diff(state: &State, scope: &str) -> Outcome {
    match scope {
        "" | "turn" => restore(state, RestoreKind::Turn),
        "session" | "all" => restore(state, RestoreKind::Session),
        _ => Err(t!("slash-diff-scopes")),
    }
}

fn commit(state: &State, words: &str) -> Outcome {
    let (scope, message) = match words {
        "session" => (CommitScope::Session, None),
        _ => (CommitScope::Turn, given(words)),
    };
    let mut effects = when_idle(state, Effect::Send(Command::Commit { scope, message }))?;
    effects.push(Effect::FollowTurn);
    Ok(effects)
}

fn inspect(state: &State, step: &str, page: Page) -> Outcome {
    Ok(vec![debugger::inspect(state, number(step)?, page)])
}

fn context(state: &State, step: &str) -> Outcome {
    let step = number(step)?.or(state.shown().current().latest_asked);
    Ok(vec![debugger::inspect(state, Some(step.ok_or(t!("slash-no-request"))?), Page::Context)])
}

fn cost(state: &State, _: &str) -> Outcome {
    let transcript = state.shown().current();
    let session = transcript.id.clone().filter(|_| transcript.latest_asked.is_some());
    Ok(vec![Effect::open(Cost::new(session.ok_or(t!("slash-no-cost"))?))])
}

fn approval_mode(_: &State, name: &str) -> Outcome {
    Approve::from_str(name, false).map(menu::set_approval_mode).map_err(|_| t!("slash-modes"))
}

fn compare(state: &State, other: &str) -> Outcome {
    let transcript = &state.live.transcript;
    let other = given(other).or(transcript.fork.as_ref().map(|fork| fork.from.clone()));
    let (other, own) = other.zip(transcript.id.clone()).ok_or(t!("slash-not-a-fork"))?;
    Ok(vec![Effect::Ask(Query::Compare(other, own))])
}

fn blame(state: &State, place: &str) -> Outcome {
    let place = place.trim_start_matches('@').trim_matches('"');
    Ok(vec![match crate::plain::path_and_line(place) {
        _ if place.is_empty() => debugger::blame_shown_line(state),
        Some((path, line)) => layers::blame::open(path.into(), None, Some(line.saturating_sub(1))),
        None => layers::blame::open(place.into(), None, None),
    }])
}

fn bisect(state: &State, command: &str) -> Outcome {
    let session = state.shown().transcript.id.clone().ok_or(t!("debugger-no-step"))?;
    let command = given(command).or(state.agent.debugger().watch.clone());
    Ok(vec![Effect::open(Bisect::new(session, command))])
}

fn watch(state: &State, command: &str) -> Outcome {
    Ok(match (command, &state.agent.debugger().watch) {
        ("", Some(command)) => vec![Effect::Notice(t!("watch-on", command))],
        ("", None) => return Err(t!("watch-usage")),
        ("off", _) => vec![control(Control::Watch(None)), Effect::Notice(t!("watch-off"))],
        _ => {
            vec![control(Control::Watch(given(command))), Effect::Announce(t!("watch-on", command))]
        }
    })
}

fn resample(state: &State, words: &str) -> Outcome {
    let (first, rest) = plain::first_word(words);
    Ok(vec![match first.parse() {
        Ok(step) => debugger::resample(state, Some(step), given(rest)),
        Err(_) => debugger::resample(state, None, given(words)),
    }])
}

fn step_mode(state: &State, _: &str) -> Outcome {
    let is_on = !state.agent.debugger().step_mode;
    let notice = if is_on { t!("slash-step-on") } else { t!("slash-step-off") };
    Ok(vec![control(Control::StepMode(is_on)), Effect::Notice(notice)])
}

fn add_breakpoint(state: &State, on: &str) -> Outcome {
    Ok(vec![match on {
        "" => Effect::Notice(describe_breakpoints(&state.agent.debugger().breakpoints)),
        _ => control(Control::Break(on.into())),
    }])
}

fn switch_model(state: &State, words: &str) -> Outcome {
    let (protocols, models): (Vec<_>, Vec<_>) =
        words.split_whitespace().partition(|word| ProtocolChoice::named(word).is_some());
    match (models.len(), protocols.len()) {
        _ if state.has_external_agent() => Err(t!("agent-cannot")),
        (0, 0) => Ok(vec![Effect::open(Setup::new(SetupStep::Switch))]),
        (2.., _) | (_, 2..) => Err(t!("slash-model-usage")),
        (0, _) if !state.agent.status().has_model => Err(t!("notice-no-model")),
        _ => Ok(vec![Effect::Send(Command::Switch(Switch {
            model: models.first().map(|&model| model.into()),
            protocol: protocols.first().and_then(|name| ProtocolChoice::named(name)),
            ..Switch::default()
        }))]),
    }
}

fn think(state: &State, level: &str) -> Outcome {
    if !state.agent.status().has_model {
        return Err(t!("notice-no-model"));
    } else if state.has_external_agent() {
        return Err(t!("agent-cannot"));
    } else if level.is_empty() {
        let current = state.live.transcript.model.as_ref().and_then(|model| model.think);
        return Ok(vec![menu::think_levels(current.unwrap_or_default())]);
    }
    Think::from_str(level, true).map(menu::set_think).map_err(|_| t!("slash-think-levels"))
}

fn plan_mode(state: &State, task: &str) -> Outcome {
    let is_on = if task.is_empty() { !state.agent.status().plan_mode } else { task != "off" };
    let notice = if is_on { t!("slash-plan-on") } else { t!("slash-plan-off") };
    let mut effects = vec![Effect::Send(Command::SetPlanMode(is_on)), Effect::Notice(notice)];
    if !["", "on", "off"].contains(&task) {
        effects.extend([Effect::InsertInPrompt(task.into()), Effect::SendToModel]);
    }
    Ok(effects)
}

fn compact(state: &State, _: &str) -> Outcome {
    if !state.agent.status().has_model {
        return Err(t!("notice-no-model"));
    }
    when_idle(state, Effect::Send(Command::Compact))
}

fn copy_answer(state: &State, _: &str) -> Outcome {
    let answer = given(&state.live.transcript.answer).ok_or(t!("copy-nothing"))?;
    Ok(vec![Effect::copy(t!("copy-answer"), answer)])
}

fn theme(state: &State, name: &str) -> Outcome {
    let theme = named(name, &state.look().theme).ok_or(t!("slash-themes"))?;
    Ok(vec![Effect::SetLook(Appearance { theme, ..state.look() })])
}

fn language(state: &State, name: &str) -> Outcome {
    let language = named(name, &state.look().language).ok_or(t!("slash-languages"))?;
    Ok(vec![Effect::SetLook(Appearance { language, ..state.look() })])
}

fn mouse(state: &State, _: &str) -> Outcome {
    let mouse = !state.look().mouse;
    let notice = if mouse { t!("slash-mouse-on") } else { t!("slash-mouse-off") };
    Ok(vec![Effect::SetLook(Appearance { mouse, ..state.look() }), Effect::Notice(notice)])
}
