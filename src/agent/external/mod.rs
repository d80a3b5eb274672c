//! A turn of an external agent. What it says becomes steps and calls, its requests for permission
//! become proposals, and checkpoints find all that it writes.

mod calls;
mod prompt;
mod relay;
mod steps;
mod writes;

use std::time::Duration;

use super::{Agent, Next, Turn};
use crate::agent_io::Abort;
use crate::bus::{Delta, Event, Finish, StopReason};
use crate::executor::Approver;
use crate::extensions::{Places, agent_question};
use crate::external::{ExternalAgent, Failure, Session};
use crate::locale::t;
use crate::undo::{Activity, Watch};
use calls::Calls;
use relay::Interruption;
use steps::Steps;

/// The longest that an agent may take to answer outside a turn.
const START_PATIENCE: Duration = Duration::from_secs(60);

/// An external agent, which is started by the first prompt and again after it has ended.
pub struct External {
    agent: ExternalAgent,
    session: Option<Session>,
    /// The session of stepglass that it has been started for.
    serves: Option<String>,
    /// What its processes write, over all their launches.
    activity: Activity,
    /// What it says that its session has cost so far, in dollars.
    spent: f64,
}

/// One turn, while it is under way.
struct Relay<'a> {
    own: &'a mut Agent,
    external: &'a mut External,
    turn: &'a mut Turn,
    steps: Steps,
    calls: Calls,
    /// The project since the last checkpoint.
    watch: Option<Watch>,
    interruption: Option<Interruption>,
    /// What the agent has to be told of its calls, beyond that they were refused.
    untold: Vec<String>,
}

impl External {
    pub fn new(agent: ExternalAgent) -> Self {
        Self { agent, session: None, serves: None, activity: Activity::of_server(), spent: 0.0 }
    }

    pub async fn close(&mut self) {
        if let Some(session) = self.session.take() {
            session.connection.close().await;
        }
    }

    /// Ends the agent unless it can go on with the session of stepglass that has this `id`, and says whether it runs.
    async fn keep_if_fit(&mut self, id: &str) -> bool {
        let is_fit = |session: &Session| session.id().is_some() && !session.connection.has_exited();
        if self.serves.as_deref() != Some(id) || !self.session.as_ref().is_some_and(is_fit) {
            self.close().await;
        }
        self.session.is_some()
    }

    fn name(&self) -> String {
        self.session
            .as_ref()
            .map_or_else(|| self.agent.name(), |session| session.info(&self.agent).provider)
    }

    /// Ends the agent, and says why.
    async fn fail(&mut self, failure: Failure) -> Abort {
        let name = self.name();
        Abort::Failed(match self.session.take() {
            Some(session) => session.connection.fail(&name, failure).await,
            None => failure.describe(&name),
        })
    }
}

impl Agent {
    /// Has `external` work on the latest prompt.
    pub(super) async fn run_external(
        &mut self,
        external: &mut External,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        self.approver.update_permissions(&mut self.io)?;
        self.executor.report_jobs(&mut self.io)?;
        self.context.prepare_for_external(&mut self.io).await?;
        let (steps, calls) = Default::default();
        let mut relay = Relay {
            own: self,
            external,
            turn,
            steps,
            calls,
            watch: None,
            interruption: None,
            untold: Vec::new(),
        };
        loop {
            relay.own.check_trust(relay.external).await?;
            let result = relay.exchange().await;
            let finished = relay.finish(&result).await;
            match result.and_then(|stop| Ok((stop, finished?)))? {
                (None, _) => {}
                (Some(finish), text)
                    if relay.own.conclude(text.clone(), finish, relay.turn).await?
                        == Next::Answered =>
                {
                    return Ok(());
                }
                _ => {}
            }
            relay.own.take_messages(relay.turn).await?;
            if relay.steps.prompts >= relay.own.settings().max_steps {
                return Err(Abort::Stopped(StopReason::StepLimit));
            }
        }
    }

    /// Fails if the agent has to be started, and would run files of the project that the user has not trusted.
    async fn check_trust(&mut self, external: &mut External) -> Result<(), Abort> {
        if external.keep_if_fit(self.io.journal.session()).await || !external.agent.needs_trust {
            return Ok(());
        }
        let (environment, agent) = (self.executor.environment(), external.agent.clone());
        let places = Places::new(&environment.services.workspace, &environment.settings);
        let question = self
            .io
            .blocking(move || agent_question(&places, agent.project_files(), Some(&agent.given)))
            .await?;
        question.map_or(Ok(()), |question| Err(Abort::Failed(question.reminder)))
    }
}

impl Relay<'_> {
    /// Sends one prompt, and follows the agent to the end of it. Says how its answer has ended, unless it has to hear more first.
    async fn exchange(&mut self) -> Result<Option<Finish>, Abort> {
        let mut prompt = prompt::Prompt::of(
            self.own.io.journal.conversation(),
            std::mem::take(&mut self.untold),
        );
        self.steps.prompts += 1;
        self.begin_step()?;
        self.begin_watching().await?;
        self.turn.snapshot.finish(&mut self.own.io).await;
        if self.connect().await? {
            prompt.recap.clear();
        }
        let Some(session) = &mut self.external.session else { return Err(Abort::Cancelled) };
        if !prompt.pictures.is_empty() && !session.takes_pictures() {
            prompt.pictures.clear();
            self.own.io.journal.warn(t!("agent-no-pictures"))?;
        }
        let id = session.prompt(prompt.into_blocks());
        let reason = self.follow(id).await;
        match (self.interruption.take().map(|it| it.abort), reason) {
            (Some(Some(abort)), _) | (_, Err(abort)) => Err(abort),
            (Some(None), _) => Ok(None),
            (None, Ok(reason)) => match &*reason {
                "max_tokens" => Ok(Some(Finish::Length)),
                "max_turn_requests" => Err(Abort::Stopped(StopReason::StepLimit)),
                "refusal" => {
                    Err(Abort::Stopped(StopReason::ContentFilter { detail: String::new() }))
                }
                "cancelled" => Err(Abort::Stopped(StopReason::AgentStopped)),
                _ => Ok(Some(Finish::Complete)),
            },
        }
    }

    /// Gets the agent ready for a prompt. Says whether it knows the conversation so far.
    async fn connect(&mut self) -> Result<bool, Abort> {
        let Self { own: Agent { io, executor, .. }, external, .. } = self;
        let (environment, own_id) = (executor.environment(), io.journal.session().to_owned());
        let (folder, limit) = (
            environment.services.workspace.root(),
            environment.settings.first_token_timeout.min(START_PATIENCE),
        );
        let latest = io.journal.conversation().model.as_ref().and_then(|model| model.agent.clone());
        let earlier = latest
            .filter(|it| it.command.as_ref() == Some(&external.agent.given))
            .and_then(|it| it.session);
        let External { agent, session, activity, .. } = &mut **external;
        let (is_new, show) = (session.is_none(), io.journal.deltas());
        let connecting = async {
            let (session, remembers) = match session {
                Some(session) => (session, true),
                None => {
                    show(Delta::StartingAgent);
                    let session = session.insert(Session::start(agent, folder, activity, limit)?);
                    let remembers = session.open(agent, folder, earlier.as_deref()).await?;
                    (session, remembers)
                }
            };
            session.make_it_ask().await.map(|()| (remembers, session.info(agent)))
        };
        match io.inbox.unless_cancelled(connecting).await {
            Ok(Ok((remembers, info))) => {
                if is_new {
                    (external.serves, external.spent) = (Some(own_id), 0.0);
                    io.journal.record(Event::Model(info))?;
                }
                Ok(remembers)
            }
            Ok(Err(failure)) => Err(external.fail(failure).await),
            Err(cancelled) => {
                external.fail(Failure::Ended).await;
                Err(cancelled)
            }
        }
    }

    /// Logs all that is left of an exchange that has come to `result`, and gives the words of its answer.
    async fn finish(&mut self, result: &Result<Option<Finish>, Abort>) -> Result<String, Abort> {
        let closed = self.close_calls(result.as_ref().err()).await;
        let finish = match result {
            Ok(Some(finish)) => *finish,
            Err(Abort::Failed(_)) => Finish::Broken,
            _ => Finish::Cancelled,
        };
        let text = self.end_step(finish);
        // With nobody to send another prompt, nothing of the agent is to outlive the last checkpoint.
        let is_last = !self.own.approver.is_attended()
            && self.own.settings().check.is_none()
            && *result != Ok(None);
        if is_last {
            self.external.close().await;
        }
        let recorded = self.end_watching().await;
        let watched = self.watch_step().await;
        closed.and(recorded).and(watched).and(text)
    }
}
