//! A call as the model wrote it, and one that can run.

use serde_json::{Map, Value};

use super::{Context, Outcome, Refusal, Tool, ToolKind, missing};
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
    /// The arguments that the tool does not have. The model is told of them with the result.
    pub ignored: Vec<String>,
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

    /// Starts the tool at once, on a thread where it may block. If the future is dropped, the tool is told to stop.
    pub fn run(self, context: Context) -> impl Future<Output = Result<Outcome, Refusal>> {
        self.run_with(context, crate::code::note_impact)
    }

    /// Like [`Self::run`], for a change that is to be joined with others. Its impact is not worked out.
    pub async fn draft(self, context: Context) -> Result<Outcome, Refusal> {
        self.run_with(context, |_, _| {}).await
    }

    fn run_with(
        self,
        context: Context,
        annotate: fn(&Workspace, &mut Change),
    ) -> impl Future<Output = Result<Outcome, Refusal>> {
        let (name, cancel_on_drop) = (self.name.clone(), context.cancelled.clone().drop_guard());
        let running = tokio::task::spawn_blocking(move || {
            let mut outcome = self.tool.run(&context);
            match (&mut outcome, self.args.get("path").and_then(Value::as_str)) {
                (Ok(Outcome::Change { change, .. }), _) => annotate(&context.workspace, change),
                (Err(Refusal(text)), Some(path))
                    if self.kind != ToolKind::Write && self.kind != ToolKind::Remote =>
                {
                    text.push_str(&missing::advice(&context, path))
                }
                _ => {}
            }
            outcome
        });
        async move {
            let _cancel_on_drop = cancel_on_drop;
            running.await.unwrap_or_else(|crash| Err(Refusal(format!("{name} failed: {crash}"))))
        }
    }
}
