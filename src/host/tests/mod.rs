//! Whole agents in this process, with a scripted model and no socket. Most run on a paused clock.

mod agents;
mod batch;
mod causes;
mod commands;
mod context;
mod pictures;
mod turns;

use std::collections::VecDeque;
use std::sync::Mutex;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::agent::Agent;
use crate::bus::{
    self, Approve, Command, Decider, Decision, Delta, Ending, Finish, FrontEnd, Observation, Reply,
    Status, ToolCall, Verdict,
};
use crate::model::{Capabilities, ModelError, Request, Scripted};

type Replies = Vec<Result<Reply, ModelError>>;

fn say(text: &str) -> Result<Reply, ModelError> {
    Ok(Reply { text: text.into(), finish: Finish::Complete, ..Reply::default() })
}

fn call(tool: &str, arguments: Value) -> Result<Reply, ModelError> {
    let call =
        ToolCall { id: format!("id-{tool}"), name: tool.into(), arguments: arguments.to_string() };
    Ok(Reply { calls: vec![call], ..say("")? })
}

fn write(path: &str) -> Result<Reply, ModelError> {
    call("write_file", json!({"path": path, "content": "new\n"}))
}

/// A project in a temporary folder, with `config` as the user's settings.
struct Fixture {
    project: Project,
    _top: TempDir,
}

impl Fixture {
    fn new(config: &str) -> Self {
        let (top, folders) = crate::testing::folders();
        let root = top.path().join("project");
        for folder in [&root, &folders.config] {
            std::fs::create_dir(folder).unwrap();
        }
        std::fs::write(folders.config_file(), config).unwrap();
        let project =
            Project::at(&Options::default(), folders, Workspace::open(&root).unwrap()).unwrap();
        Self { project, _top: top }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.project.workspace.root().join(name)
    }

    /// Starts an agent in the test's own `LocalSet`. A request beyond `replies` fails the test.
    fn start(&self, replies: Replies) -> Driver {
        self.start_with(Capabilities::default(), replies)
    }

    fn start_with(&self, capabilities: Capabilities, replies: Replies) -> Driver {
        let (replies, requests) =
            (Mutex::new(VecDeque::from(replies)), Arc::<Mutex<Vec<Request>>>::default());
        let seen = Arc::clone(&requests);
        let model = Scripted::new("model", capabilities, move |request| {
            seen.lock().unwrap().push(request);
            replies.lock().unwrap().pop_front().expect("one request too many")
        });
        let config = self.project.clone().agent_config(&Options::default(), true).unwrap();
        let (bus, agent_end) = bus::connect();
        let agent = Agent::new(AgentConfig { backend: Some(Box::new(model)), ..config }, agent_end);
        Driver {
            bus,
            agent: tokio::task::spawn_local(Box::pin(agent.serve())),
            events: Vec::new(),
            requests,
        }
    }
}

/// The front end of one agent.
struct Driver {
    bus: FrontEnd,
    agent: tokio::task::JoinHandle<Vec<String>>,
    events: Vec<Event>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Driver {
    /// Reads events up to the first that `pick` takes.
    async fn until<T>(&mut self, pick: impl Fn(&Event) -> Option<T>) -> T {
        loop {
            let event = self.bus.events.recv().await.expect("the agent has ended");
            let picked = pick(&event);
            self.events.push(event);
            if let Some(picked) = picked {
                return picked;
            }
        }
    }

    /// Sends `command`, and gives the agent's answer to it.
    async fn send(&mut self, command: Command) -> Result<(), String> {
        let sent = self.bus.commands.send(command);
        let answer = |event: &Event| match event {
            Event::Live(Delta::Answered { id, result }) if *id == sent => Some(result.clone()),
            _ => None,
        };
        self.until(answer).await
    }

    async fn prompt(&mut self) {
        self.send(Command::Prompt("go".into())).await.unwrap();
    }

    async fn end(&mut self) -> Ending {
        self.until(|event| if let Event::End { ending, .. } = event { Some(*ending) } else { None })
            .await
    }

    async fn turn(&mut self) -> Ending {
        self.prompt().await;
        self.end().await
    }

    /// The id of the next proposal that waits for the user.
    async fn review(&mut self) -> u64 {
        self.until(|event| {
            if let Event::Proposal { id, waits: true, .. } = event { Some(*id) } else { None }
        })
        .await
    }

    async fn decide(&mut self, id: u64, verdict: Verdict) -> Result<(), String> {
        self.send(Command::Decide(Decision::whole(id, verdict, Decider::User))).await
    }

    fn observations(&self) -> Vec<&Observation> {
        let events = self.events.iter();
        events
            .filter_map(|event| {
                if let Event::Observation(observation) = event { Some(observation) } else { None }
            })
            .collect()
    }

    fn statuses(&self) -> Vec<Status> {
        self.observations().iter().map(|observation| observation.status).collect()
    }

    async fn close(self) {
        drop(self.bus);
        self.agent.await.unwrap();
    }
}

/// Runs `test` on a clock that jumps ahead whenever everything waits for it.
fn on_a_paused_clock(test: impl AsyncFnOnce() + Send) {
    on_the_real_clock(async || {
        tokio::time::pause();
        test().await
    });
}

fn on_the_real_clock(test: impl AsyncFnOnce() + Send) {
    let run = || tokio::task::LocalSet::new().block_on(&runtime().unwrap(), test());
    let builder = std::thread::Builder::new().stack_size(thread::AGENT_STACK_BYTES);
    std::thread::scope(|scope| drop(builder.spawn_scoped(scope, run).unwrap()));
}
