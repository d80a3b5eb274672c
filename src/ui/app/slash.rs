//! What can be typed at the prompt that is meant for stepglass and not for the model.

use clap::ValueEnum;

use super::{App, Effect};
use crate::bus::{
    Approve, Command, Control, DebuggerState, Page, ProtocolChoice, Query, RestoreKind, SetupStep,
    Switch,
};
use crate::ui::keymap::{Act, DebugAct, JobAct};
use crate::ui::panes::menu::Pick;
use crate::ui::transcript::Activity;

/// An objection leaves what was typed in the prompt.
type Outcome = Result<(), &'static str>;

pub struct Slash {
    /// The first is the one that is listed.
    pub names: &'static [&'static str],
    /// In brackets where they may be left out.
    pub arguments: &'static str,
    pub meaning: &'static str,
    /// What a key does too.
    pub act: Option<Act>,
    run: fn(&mut App, &str) -> Outcome,
}

const fn slash(
    names: &'static [&'static str],
    arguments: &'static str,
    meaning: &'static str,
    run: fn(&mut App, &str) -> Outcome,
) -> Slash {
    Slash { names, arguments, meaning, act: None, run }
}

/// One that does just what a key does.
const fn keyed(names: &'static [&'static str], meaning: &'static str, act: Act) -> Slash {
    slash(names, "", meaning, |_, _| Ok(())).or(act)
}

impl Slash {
    const fn or(self, act: Act) -> Self {
        Self { act: Some(act), ..self }
    }
}

#[rustfmt::skip]
pub static COMMANDS: &[Slash] = &[
    keyed(&["/help", "/keys"], "the keys that work just now", Act::Help),
    slash(&["/model", "/models", "/protocol"], "[NAME]", "turn to another model or protocol", App::switch),
    slash(&["/plan"], "[TASK]", "let the model only read, or write again", App::plan),
    slash(&["/new", "/clear"], "", "begin a new session", |app, _| app.when_idle(Effect::Send(Command::Open(None)))),
    slash(&["/diff"], "[session]", "review what the turn changed, and take some back", App::diff),
    slash(&["/undo"], "[--force]", "preview, then take back a turn", |app, it| app.wish(forced(it, RestoreKind::Undo, RestoreKind::ForcedUndo)?)),
    slash(&["/redo"], "[--force]", "restore what was undone", |app, it| app.wish(forced(it, RestoreKind::Redo, RestoreKind::ForcedRedo)?)),
    slash(&["/approve", "/approvals"], "[MODE]", "choose what goes ahead unasked", App::choose_mode).or(Act::Modes),
    slash(&["/resume", "/sessions"], "[ID]", "browse past sessions, or go on with one", App::go_on_with).or(Act::Sessions),
    slash(&["/inspect"], "[N]", "a step in depth", |app, it| number(it).map(|it| app.inspect(it, Page::Step))).or(Act::Debug(DebugAct::Inspect)),
    slash(&["/context"], "[N]", "what fills the window", App::show_context),
    slash(&["/time", "/timeline"], "[N]", "where time and tokens went", |app, it| number(it).map(|it| app.inspect(it, Page::Time))),
    slash(&["/rewind"], "[N]", "back to before a step, as a new session", |app, it| number(it).map(|it| app.offer_rewind(it))),
    slash(&["/compare"], "[ID]", "this session beside another, or its source", App::compare),
    slash(&["/step"], "", "step mode, on or off", App::step_mode),
    slash(&["/break"], "[ON]", "stop at a tool, path:GLOB, repair or error", App::set_breakpoint),
    slash(&["/unbreak"], "[ON]", "remove that breakpoint, or all", |app, it| { app.tell(Command::Control(Control::Unbreak(given(it)))); Ok(()) }),
    slash(&["/compact"], "", "summarise the conversation now", App::compact),
    slash(&["/copy"], "", "copy the latest answer", App::copy_answer),
    keyed(&["/search", "/find"], "search the chat", Act::Search),
    keyed(&["/history"], "search the earlier prompts", Act::SearchHistory),
    keyed(&["/editor"], "write the prompt in your editor", Act::Editor),
    keyed(&["/jobs"], "the jobs, with their output", Act::OnJobs(JobAct::Open)),
    keyed(&["/zoom"], "zoom in or out", Act::Zoom),
    slash(&["/theme"], "[NAME]", "dark, light or colour-blind", |app, it| named(it, &mut app.look.theme, "The themes are dark, light and colour-blind.")),
    slash(&["/language", "/lang"], "[NAME]", "English or 简体中文", App::switch_language),
    slash(&["/mouse"], "", "wheel and clicks, on or off", App::switch_mouse),
    slash(&["/setup"], "", "choose, pull or import a model, and keep it", |app, _| { app.set_up(SetupStep::Start); Ok(()) }),
    slash(&["/tour"], "", "two minutes through it all, with recorded replies", |app, _| app.when_idle(app.own_command("tour"))),
    slash(&["/trust"], "", "let this project's settings count, from the next start", |app, _| app.when_idle(app.own_command("trust"))),
    slash(&["/finish"], "", "write the rest of a change that a crash cut short", |app, _| app.wish(RestoreKind::Finish)),
    slash(&["/store"], "", "how much room checkpoints take", |app, _| { app.effects.push(Effect::Ask(Query::StoreSize)); Ok(()) }),
    keyed(&["/exit", "/quit", "exit", "quit"], "leave", Act::Quit),
];

fn given(rest: &str) -> Option<String> {
    (!rest.is_empty()).then(|| rest.into())
}

fn forced(
    argument: &str,
    plain: RestoreKind,
    forced: RestoreKind,
) -> Result<RestoreKind, &'static str> {
    match argument {
        "" => Ok(plain),
        "--force" | "force" => Ok(forced),
        _ => Err("Type it alone, or with --force."),
    }
}

fn number(rest: &str) -> Result<Option<u32>, &'static str> {
    given(rest).map(|it| it.parse()).transpose().or(Err("Give a step's number, or nothing."))
}

/// With no name, the next one.
fn named<T: ValueEnum + PartialEq>(
    name: &str,
    setting: &mut T,
    objection: &'static str,
) -> Outcome {
    let next = T::value_variants().iter().cycle().skip_while(|it| *it != setting).nth(1).cloned();
    *setting =
        if name.is_empty() { next } else { T::from_str(name, true).ok() }.ok_or(objection)?;
    Ok(())
}

impl App {
    fn show_context(&mut self, rest: &str) -> Outcome {
        let step = number(rest)?.or(self.board().transcript.latest_asked);
        self.inspect(
            Some(step.ok_or("Nothing is sent yet. AGENTS.md is read with your first prompt.")?),
            Page::Context,
        );
        Ok(())
    }

    /// False if `text` is no such command. A path may start with a slash too.
    pub(super) fn obey(&mut self, text: &str) -> bool {
        let (name, rest) = crate::plain::first_word(text);
        let command = COMMANDS
            .iter()
            .find(|it| it.names.contains(&name))
            .filter(|_| name.starts_with('/') || rest.is_empty());
        let is_word = name.strip_prefix('/').is_some_and(|it| it.chars().all(char::is_alphabetic));
        let typed = std::mem::take(&mut self.prompt);
        let outcome = match command {
            Some(Slash { arguments: "", .. }) if !rest.is_empty() => {
                Err("That command takes nothing after it.")
            }
            Some(Slash { act: Some(act), .. }) if rest.is_empty() => {
                self.act(*act);
                Ok(())
            }
            Some(command) => (command.run)(self, rest),
            None if is_word
                && rest.is_empty()
                && self.templates.iter().all(|it| it.name != name[1..]) =>
            {
                Err("No such command. / lists them.")
            }
            None => {
                self.prompt = typed;
                return false;
            }
        };
        if let Err(objection) = outcome {
            (self.prompt, self.notice) = (typed, Some(objection.into()));
        }
        true
    }

    pub(super) fn when_idle(&mut self, effect: Effect) -> Outcome {
        if self.situation().busy {
            return Err("Not while a turn runs. Wait, or cancel it.");
        }
        self.end_review();
        self.effects.push(effect);
        Ok(())
    }

    fn wish(&mut self, wish: RestoreKind) -> Outcome {
        self.when_idle(Effect::Ask(Query::Plan(wish)))
    }

    fn diff(&mut self, of: &str) -> Outcome {
        match of {
            "" | "turn" => self.wish(RestoreKind::Turn),
            "session" | "all" => self.wish(RestoreKind::Session),
            _ => Err("Type /diff, or /diff session."),
        }
    }

    fn choose_mode(&mut self, name: &str) -> Outcome {
        let mode = Approve::ALL
            .into_iter()
            .find(|it| it.name() == name)
            .ok_or("The modes are none, edits and all.")?;
        self.pick(Pick::Approve(mode));
        Ok(())
    }

    fn go_on_with(&mut self, id: &str) -> Outcome {
        self.resume(id.into());
        Ok(())
    }

    fn compare(&mut self, other: &str) -> Outcome {
        let transcript = &self.live.transcript;
        let both = given(other)
            .or(transcript.fork.as_ref().map(|fork| fork.from.clone()))
            .zip(transcript.id.clone());
        let (other, own) =
            both.ok_or("This session is no fork. Name another, or pick two in /resume.")?;
        self.effects.push(Effect::Ask(Query::Compare(other, own)));
        Ok(())
    }

    fn step_mode(&mut self, _: &str) -> Outcome {
        let on = !self.watching.step_mode;
        self.notice = Some(
            if on { "It stops before each request and action." } else { "Step mode is off." }
                .into(),
        );
        self.tell(Command::Control(Control::StepMode(on)));
        Ok(())
    }

    fn set_breakpoint(&mut self, on: &str) -> Outcome {
        match given(on) {
            Some(on) => self.tell(Command::Control(Control::Break(on))),
            None => self.notice = Some(breakpoints(&self.watching)),
        }
        Ok(())
    }

    fn switch(&mut self, words: &str) -> Outcome {
        let protocols = Vec::from_iter(words.split_whitespace().filter_map(ProtocolChoice::named));
        let models = Vec::from_iter(
            words.split_whitespace().filter(|word| ProtocolChoice::named(word).is_none()),
        );
        match (models.len(), protocols.len()) {
            (0, 0) => self.set_up(SetupStep::Switch),
            (2.., _) | (_, 2..) => {
                return Err("Name a model, a protocol (auto, native, text, schema), or both.");
            }
            (0, _) if !self.has_model() => return Err("No model is set up."),
            _ => {
                self.switch_model(Switch {
                    server: None,
                    model: models.first().map(|it| it.to_string()),
                    protocol: protocols.first().copied(),
                });
            }
        }
        Ok(())
    }

    fn plan(&mut self, task: &str) -> Outcome {
        self.plan_mode = match task {
            "" => !self.plan_mode,
            _ => task != "off",
        };
        self.tell(Command::SetPlanMode(self.plan_mode));
        self.notice = Some(
            if self.plan_mode {
                "The model may only read. /plan ends that."
            } else {
                "Plan mode is off."
            }
            .into(),
        );
        if !["", "on", "off"].contains(&task) {
            self.prompt.set(task);
            self.say_to_model();
        }
        Ok(())
    }

    fn compact(&mut self, _: &str) -> Outcome {
        self.has_model().then_some(()).ok_or("No model is set up.")?;
        self.when_idle(Effect::Send(Command::Compact))
            .map(|()| self.live.transcript.activity = Activity::Summarising)
    }

    fn copy_answer(&mut self, _: &str) -> Outcome {
        let text = given(&self.live.transcript.answer).ok_or("There is nothing to copy.")?;
        self.effects.push(Effect::Copy { name: "the answer".into(), text });
        Ok(())
    }

    fn switch_language(&mut self, name: &str) -> Outcome {
        named(name, &mut self.look.language, "The languages are en and zh-CN.")
            .map(|()| self.greet())
    }

    fn switch_mouse(&mut self, _: &str) -> Outcome {
        self.look.mouse ^= true;
        self.notice = Some(
            if self.look.mouse {
                "The mouse is on. Hold Shift to select text."
            } else {
                "The mouse is off."
            }
            .into(),
        );
        Ok(())
    }
}

pub(super) fn breakpoints(watching: &DebuggerState) -> String {
    match watching.breakpoints.as_slice() {
        [] => "No breakpoints. /break takes a tool, path:GLOB, repair or error.".into(),
        some => format!("It stops on: {}", some.join(", ")),
    }
}
