//! When the agent is to stop for the user: at every step, or where a breakpoint says.

use tokio::sync::mpsc::UnboundedSender;

use crate::bus::{Control, DebuggerState, Delta, Event};
use crate::config::Glob;
use crate::tools::ToolSet;

#[derive(Clone)]
pub struct Breakpoint {
    /// The name by which it is shown and removed.
    name: String,
    on: Trigger,
}

#[derive(Clone)]
enum Trigger {
    Tool(String),
    Path(Glob),
    Trouble(Trouble),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trouble {
    Repair,
    Error,
}

impl std::str::FromStr for Breakpoint {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let given = given.trim();
        let tool = |name: &str| match ToolSet::built_in().find(name) {
            Some(entry) => Ok(entry.name.clone()),
            // An MCP server may not have listed its tools yet.
            None if name.contains("__") => Ok(name.into()),
            None => {
                Err(format!("There is no tool {name:?}. Give a tool, repair, error, or path:GLOB."))
            }
        };
        let (name, on) = match given
            .split_once(':')
            .map(|(kind, what)| (kind, what.trim()))
            .unwrap_or(("", given))
        {
            (_, "") => return Err("Give a tool, repair, error, or path:GLOB.".into()),
            ("", "repair" | "repairs") => ("repair".into(), Trigger::Trouble(Trouble::Repair)),
            ("", "error" | "errors") => ("error".into(), Trigger::Trouble(Trouble::Error)),
            (kind, glob)
                if kind == "path"
                    || kind.is_empty() && glob.contains(['/', '*', '.', '?', '[']) =>
            {
                (
                    format!("path:{glob}"),
                    Trigger::Path(
                        Glob::try_from(glob.to_owned()).map_err(|error| error.to_string())?,
                    ),
                )
            }
            ("" | "tool", name) => tool(name).map(|name| (name.clone(), Trigger::Tool(name)))?,
            (kind, _) => {
                return Err(format!(
                    "There is no kind of breakpoint {kind:?}. Give a tool, repair, error, or path:GLOB."
                ));
            }
        };
        Ok(Self { name, on })
    }
}

pub struct Debugger {
    step_mode: bool,
    stepping: bool,
    breakpoints: Vec<Breakpoint>,
    /// Why the agent is to stop at the next point, whatever that is.
    due: Option<String>,
    front_end: UnboundedSender<Event>,
}

impl Debugger {
    pub fn new(
        step_mode: bool,
        breakpoints: Vec<Breakpoint>,
        front_end: UnboundedSender<Event>,
    ) -> Self {
        let debugger = Self { step_mode, stepping: step_mode, breakpoints, due: None, front_end };
        if step_mode || !debugger.breakpoints.is_empty() {
            debugger.announce();
        }
        debugger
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
            Control::Unbreak(None) => self.breakpoints.clear(),
            Control::Unbreak(Some(given)) => {
                let name = given.parse::<Breakpoint>()?.name;
                let index = self.breakpoints.iter().position(|breakpoint| breakpoint.name == name);
                self.breakpoints.remove(index.ok_or(format!("There is no breakpoint on {name}."))?);
            }
        }
        self.announce();
        Ok(())
    }

    fn announce(&self) {
        let breakpoints =
            self.breakpoints.iter().map(|breakpoint| breakpoint.name.clone()).collect();
        let watching =
            DebuggerState { step_mode: self.step_mode, stepping: self.stepping, breakpoints };
        let _ = self.front_end.send(Event::Live(Delta::DebuggerState(watching)));
    }

    pub fn end_turn(&mut self) {
        self.due = None;
        if std::mem::replace(&mut self.stepping, self.step_mode) != self.step_mode {
            self.announce();
        }
    }

    /// Makes the agent stop at the next point, if there is a breakpoint on `trouble`.
    pub fn notice(&mut self, trouble: Trouble, what: &str) {
        let hit = self
            .breakpoints
            .iter()
            .find(|breakpoint| matches!(breakpoint.on, Trigger::Trouble(on) if on == trouble));
        let what = crate::plain::one_line(what.lines().next().unwrap_or(""), 200);
        self.due = self.due.take().or(hit.map(|hit| format!("breakpoint on {}: {what}", hit.name)));
    }

    /// Why to stop ahead of a call of `tool` that touches `paths`, or else ahead of a request.
    pub fn reason(&mut self, tool: Option<&str>, paths: &[String]) -> Option<String> {
        let hit = self.breakpoints.iter().find_map(|breakpoint| match &breakpoint.on {
            Trigger::Tool(name) => (tool == Some(name)).then(|| format!("breakpoint on {name}")),
            Trigger::Path(glob) => paths
                .iter()
                .find(|path| glob.matches(path))
                .map(|path| format!("breakpoint on {}: {path}", breakpoint.name)),
            Trigger::Trouble(_) => None,
        });
        let stepping =
            self.stepping.then(|| if self.step_mode { "step mode" } else { "stepping" }.into());
        self.due.take().or(hit).or(stepping)
    }
}
