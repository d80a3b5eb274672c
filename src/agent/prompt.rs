//! What happens to a prompt before the model gets it: the user's hooks look at it, and a saved prompt is filled in.

use serde_json::Map;

use super::{Agent, Turn};
use crate::agent_io::Abort;
use crate::bus::{
    Action, CommandState, Detail, Event, Expansion, HookEvent, Observation, PromptPart,
};
use crate::executor::{self, ActionContext, EarlyEnd};
use crate::locale::t;
use crate::policy::Caller;
use crate::{locate, plain};

const SHELL: &str = "execute_command";
const LEAST_OUTPUT_BYTES: usize = 1000;

impl Agent {
    /// Gets the prompt that has just been logged ready for the model. If that fails, the model never hears of it.
    pub(super) async fn prepare_prompt(
        &mut self,
        typed: &str,
        expansion: Option<Expansion>,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        let is_due = expansion.is_some() || self.has_hooks(HookEvent::UserPromptSubmit);
        self.io.journal.record_all(is_due.then_some(Event::Preparing))?;
        self.start_session(turn).await?;
        let heard = executor::hooks::prompt_submit(&mut self.context_for(turn), typed).await?;
        if let Some(why) = heard.objection {
            return Err(Abort::Failed(t!("hook-blocked-prompt", why)));
        } else if let Some(expansion) = expansion {
            self.expand(expansion, turn).await?;
        }
        self.io.journal.record_all(is_due.then_some(Event::Prepared))?;
        self.attach_resources().await
    }

    /// Runs the hooks for the start of the session, ahead of its first turn in this process.
    pub(super) async fn start_session(&mut self, turn: &mut Turn) -> Result<(), Abort> {
        let Some(source) = self.session_start.take() else { return Ok(()) };
        executor::hooks::session_start(&mut self.context_for(turn), source).await
    }

    /// Records what the user has typed during the turn, but for any that a hook blocks.
    pub(super) async fn take_messages(&mut self, turn: &mut Turn) -> Result<(), Abort> {
        for text in self.io.inbox.take_messages() {
            if executor::hooks::prompt_submit(&mut self.context_for(turn), &text)
                .await?
                .objection
                .is_none()
            {
                self.io.journal.record(Event::Message { text })?;
            }
        }
        Ok(())
    }

    pub(super) fn has_hooks(&self, event: HookEvent) -> bool {
        self.executor.environment().programs.hooks.iter().any(|hook| hook.event == event)
    }

    /// The context for work that is no call of the model's.
    pub(super) fn context_for<'a>(&'a mut self, turn: &'a mut Turn) -> ActionContext<'a> {
        let budget = self.output_budget();
        self.executor.begin(
            &mut self.io,
            &mut self.approver,
            &mut turn.snapshot,
            Caller::Model,
            budget,
        )
    }

    async fn expand(&mut self, expansion: Expansion, turn: &mut Turn) -> Result<(), Abort> {
        let words = Some(expansion.words()).filter(|_| !expansion.is_plain());
        let Expansion { prompt, skill, .. } = expansion;
        let all = prompt.iter().chain(skill.iter().flat_map(|skill| &skill.parts));
        let lines = all.filter(|part| matches!(part, PromptPart::Shell(_))).count();
        if lines > 0 {
            self.begin_users_step()?;
            self.executor.begin_reply(&self.io, false);
        }
        let (room, mut number) =
            ((self.output_budget() * 3 / 2 / lines.max(1)).max(LEAST_OUTPUT_BYTES), 0);
        let loaded = match skill {
            Some(skill) => {
                let whole = self.fill(skill.parts, room, &mut number, turn).await?;
                let most = self.output_budget() * 2;
                let rest = (whole.len() > most).then(|| {
                    format!(
                        "\n[It is longer. read_file with the path {} has the rest.]",
                        skill.path
                    )
                });
                let text = plain::clip(&whole, most).into_owned() + &rest.unwrap_or_default();
                Some(Event::Skill { name: skill.name, text, sent_from: Some(skill.path) })
            }
            None => None,
        };
        let text = self.fill(prompt, room, &mut number, turn).await?;
        self.io.journal.record_all([Event::Expanded { text, words }].into_iter().chain(loaded))
    }

    /// The text of `parts`. The output of a shell line may take `room` bytes, and `number` counts those lines.
    async fn fill(
        &mut self,
        parts: Vec<PromptPart>,
        room: usize,
        number: &mut u32,
        turn: &mut Turn,
    ) -> Result<String, Abort> {
        let mut text = String::new();
        for part in parts {
            text += &match part {
                PromptPart::Text(text) => text,
                PromptPart::Shell(command) => {
                    *number += 1;
                    self.run_shell_line(command, *number, room, turn).await?
                }
                PromptPart::OfServer { server, name, arguments } => {
                    self.executor.server_prompt(&mut self.io, &server, &name, &arguments).await?
                }
            };
        }
        Ok(text)
    }

    /// Runs `command` as if the model had asked for it, and gives what stands for it in the prompt.
    async fn run_shell_line(
        &mut self,
        command: String,
        number: u32,
        room: usize,
        turn: &mut Turn,
    ) -> Result<String, Abort> {
        let args = Map::from_iter([("command".into(), command.clone().into())]);
        let call = self.executor.tools().call(SHELL, &args).map_err(Abort::Failed)?;
        let id = format!("call_{}_{number}", self.io.journal.conversation().latest.step);
        self.io.journal.record(Event::Action(Action { id, tool: SHELL.into(), args }))?;
        let mut context = self.context_for(turn);
        context.budget = room;
        let outcome = executor::run_tool(&mut context, call).await;
        let (result, abort) = executor::take_effect(&mut context, outcome).await;
        let text = match &result {
            Ok(
                it @ Observation {
                    detail: Some(Detail::Command { state: CommandState::Exited(0), .. }),
                    ..
                },
            ) => it.summary_and_body().1.trim_end().into(),
            Ok(it) | Err(EarlyEnd::Observed(it)) => {
                format!("[`{command}`: {}]", it.text.read().trim_end())
            }
            Err(EarlyEnd::Aborted(_)) => String::new(),
        };
        context.observe(result).and(abort)?;
        self.io.inbox.check().map(|()| text)
    }

    /// Attaches each resource that the prompt names as `@SERVER:URI`.
    async fn attach_resources(&mut self) -> Result<(), Abort> {
        let mentions =
            self.io.journal.conversation().said.iter().flat_map(|text| locate::mentions(text));
        for mention in Vec::from_iter(mentions.filter(|mention| Expansion::is_resource(mention))) {
            let (path, budget) =
                (mention.trim_end_matches(['.', ',', ';', '?', '!', ')']), self.output_budget());
            let (server, uri) = path.split_once(':').unwrap_or_default();
            let event = match self.executor.resource(&mut self.io, server, uri).await? {
                Ok(text) => Event::Attached {
                    path: path.into(),
                    text: format!("{path}\n{}", plain::clip(&text, budget)),
                    picture: None,
                },
                Err(cause) => Event::Warning { text: t!("attachment-unreadable", path, cause) },
            };
            self.io.journal.record(event)?;
        }
        Ok(())
    }
}
