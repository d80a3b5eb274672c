//! A call as the model wrote it, and one that can run.

use serde_json::{Map, Value};

use super::{Context, Outcome, Refusal, Tool, ToolKind};
use crate::bus::Action;
use crate::workspace::{Change, Workspace};

/// The arguments of a call, by name.
pub type Args = Map<String, Value>;

/// A call as written: neither its name nor its arguments have been checked.
#[derive(Debug, Default)]
pub struct RawCall {
    pub name: String,
    pub unnamed: Vec<Value>,
    pub named: Args,
}

/// A call that names a tool and gives it all that it needs.
pub struct Call {
    pub name: String,
    pub kind: ToolKind,
    /// The arguments that the model gave, under their own names and in their own types.
    pub args: Args,
    pub tool: Box<dyn Tool>,
}

impl RawCall {
    /// A call of `name` with no arguments yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A call of `name` with one unnamed value, which may be an object of all its arguments.
    pub fn with(name: &str, input: Value) -> Self {
        Self { unnamed: vec![input], ..Self::new(name) }
    }
}

impl Call {
    /// The call as an event holds it.
    pub fn action(&self, id: String) -> Action {
        Action { id, tool: self.name.clone(), args: self.args.clone() }
    }

    /// Runs the tool on a thread where it may block. If the future is dropped, the tool is told to stop.
    pub async fn run(self, context: Context) -> Result<Outcome, Refusal> {
        self.run_with(context, crate::code::note_impact).await
    }

    /// Like [`Self::run`], for a change that is to be joined with others. Its impact is not worked out.
    pub async fn draft(self, context: Context) -> Result<Outcome, Refusal> {
        self.run_with(context, |_, _| {}).await
    }

    async fn run_with(
        self,
        context: Context,
        annotate: fn(&Workspace, &mut Change),
    ) -> Result<Outcome, Refusal> {
        let _cancel_on_drop = context.cancelled.clone().drop_guard();
        let running = tokio::task::spawn_blocking(move || {
            let mut outcome = self.tool.run(&context);
            if let Ok(Outcome::Change { change, .. }) = &mut outcome {
                annotate(&context.workspace, change);
            }
            outcome
        });
        running.await.unwrap_or_else(|crash| Err(Refusal(format!("{} failed: {crash}", self.name))))
    }
}
