//! When the agent is to stop for the user: at every step, or where a breakpoint says.

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::bus::{Control, DebuggerState, Delta, Event};
use crate::config::Glob;
use crate::locale::t;
use crate::tools::ToolSet;

#[derive(Clone)]
pub struct Breakpoint {
    /// The name by which it is shown and removed.
    name: String,
    on: Trigger,
}

#[derive(Clone)]
enum Trigger {
    /// A call of the tool that the breakpoint is named after.
    Tool,
    Path(Glob),
    Trouble(Trouble),
}

/// Something that went wrong in a step, and that a breakpoint can wait for.
#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Repair,
    Error,
    /// The watched command has begun to fail.
    Red,
}

impl std::str::FromStr for Breakpoint {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let (kind, what) = given.trim().split_once(':').unwrap_or(("", given));
        let is_glob = kind.is_empty() && what.contains(['/', '*', '.', '?', '[']);
        let (name, on) = match (if is_glob { "path" } else { kind }, what.trim()) {
            (_, "") => return Err(t!("breakpoint-usage")),
            ("", "repair" | "repairs") => ("repair".into(), Trigger::Trouble(Trouble::Repair)),
            ("", "error" | "errors") => ("error".into(), Trigger::Trouble(Trouble::Error)),
            ("", "red") => ("red".into(), Trigger::Trouble(Trouble::Red)),
            ("path", glob) => {
                let parsed = Glob::try_from(glob.to_owned()).map_err(|error| error.to_string())?;
                (format!("path:{glob}"), Trigger::Path(parsed))
            }
            ("" | "tool", name) => match ToolSet::built_in().find(name) {
                Some(entry) => (entry.name.clone(), Trigger::Tool),
                // An MCP server may not have listed its tools yet.
                None if name.contains("__") => (name.into(), Trigger::Tool),
                None => return Err(t!("breakpoint-no-such-tool", name)),
            },
            (kind, _) => return Err(t!("breakpoint-no-such-kind", kind)),
        };
        Ok(Self { name, on })
    }
}

/// The breakpoints and the stepping mode of one agent.
pub struct Debugger {
    step_mode: bool,
    stepping: bool,
    breakpoints: Vec<Breakpoint>,
    /// The command that runs after each change.
    watch: Option<String>,
    /// It is cancelled when that is taken off or replaced.
    watching: CancellationToken,
    /// Why the agent is to stop at the next point, whatever that is.
    due: Option<String>,
    front_end: UnboundedSender<Event>,
}

impl Debugger {
    pub fn new(
        step_mode: bool,
        breakpoints: Vec<Breakpoint>,
        watch: Option<String>,
        front_end: UnboundedSender<Event>,
    ) -> Self {
        let debugger = Self {
            step_mode,
            stepping: step_mode,
            breakpoints,
            watch,
            watching: CancellationToken::new(),
            due: None,
            front_end,
        };
        if step_mode || debugger.watch.is_some() || !debugger.breakpoints.is_empty() {
            debugger.announce();
        }
        debugger
    }

    /// Makes it stop wherever `parent` would.
    pub fn inherit(&mut self, parent: &Self) {
        (self.step_mode, self.stepping) = (parent.step_mode, parent.stepping);
        self.breakpoints.clone_from(&parent.breakpoints);
    }

    pub fn handle_command(&mut self, control: Control) -> Result<(), String> {
        match control {
            Control::Stepping(on) => self.stepping = on,
            Control::StepMode(on) => {
                self.step_mode = on;
                self.stepping = on;
            }
            Control::Break(given) => {
                let new: Breakpoint = given.parse()?;
                self.breakpoints.retain(|old| old.name != new.name);
                self.breakpoints.push(new);
            }
            Control::Watch(command) => {
                self.watch = command;
                std::mem::take(&mut self.watching).cancel();
            }
            Control::Unbreak(None) => self.breakpoints.clear(),
            Control::Unbreak(Some(given)) => {
                let name = given.parse::<Breakpoint>()?.name;
                let index = self.breakpoints.iter().position(|breakpoint| breakpoint.name == name);
                self.breakpoints.remove(index.ok_or(t!("breakpoint-not-set", name))?);
            }
        }
        self.announce();
        Ok(())
    }

    fn announce(&self) {
        let breakpoints =
            self.breakpoints.iter().map(|breakpoint| breakpoint.name.clone()).collect();
        let state = DebuggerState {
            step_mode: self.step_mode,
            stepping: self.stepping,
            breakpoints,
            watch: self.watch.clone(),
        };
        let _ = self.front_end.send(Event::Live(Delta::DebuggerState(state)));
    }

    pub fn watch(&self) -> Option<&str> {
        self.watch.as_deref()
    }

    pub fn watching(&self) -> CancellationToken {
        self.watching.clone()
    }

    pub fn breaks_on(&self, trouble: Trouble) -> bool {
        self.breakpoints.iter().any(|it| matches!(it.on, Trigger::Trouble(on) if on == trouble))
    }

    pub fn end_turn(&mut self) {
        self.due = None;
        if std::mem::replace(&mut self.stepping, self.step_mode) != self.step_mode {
            self.announce();
        }
    }

    /// Makes the agent stop at the next point, if there is a breakpoint on `trouble`.
    pub fn notice(&mut self, trouble: Trouble, what: &str) {
        for Breakpoint { name, on } in &self.breakpoints {
            if matches!(on, Trigger::Trouble(on) if *on == trouble) {
                let what = crate::plain::one_line(what.lines().next().unwrap_or(""), 200);
                self.due.get_or_insert_with(|| t!("breakpoint-hit-by", name, what));
            }
        }
    }

    /// Whether the agent would stop ahead of a call of `tool` that touches `paths`.
    pub fn would_stop(&self, tool: &str, paths: &[String], is_repaired: bool) -> bool {
        self.stepping
            || self.due.is_some()
            || self.hit(Some(tool), paths).is_some()
            || is_repaired && self.breaks_on(Trouble::Repair)
    }

    fn hit(&self, tool: Option<&str>, paths: &[String]) -> Option<String> {
        self.breakpoints.iter().find_map(|Breakpoint { name, on }| match on {
            Trigger::Tool => (tool == Some(name)).then(|| t!("breakpoint-hit", name)),
            Trigger::Path(glob) => {
                let what = paths.iter().find(|path| glob.matches(path))?;
                Some(t!("breakpoint-hit-by", name, what))
            }
            Trigger::Trouble(_) => None,
        })
    }

    /// Says why to stop ahead of a call of `tool` that touches `paths`, or else ahead of a request.
    pub fn reason(&mut self, tool: Option<&str>, paths: &[String]) -> Option<String> {
        let hit = self.hit(tool, paths);
        let stepping =
            || if self.step_mode { t!("stop-in-step-mode") } else { t!("stop-while-stepping") };
        self.due.take().or(hit).or(self.stepping.then(stepping))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_breakpoint_has_one_name_however_it_is_typed() {
        let name = |typed: &str| typed.parse::<Breakpoint>().ok().map(|breakpoint| breakpoint.name);
        for (typed, wanted) in [
            (" errors ", "error"),
            ("tool: readFile", "read_file"),
            ("files__read", "files__read"),
            ("src/*.rs", "path:src/*.rs"),
            ("path: Makefile", "path:Makefile"),
        ] {
            assert_eq!(name(typed).as_deref(), Some(wanted));
        }
        assert_eq!(["", "path:", "nothing", "line:3"].map(name), [const { None }; 4]);
    }
}
