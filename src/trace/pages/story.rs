//! A step from its prompt to its last observation.

use crate::bus::{
    Action, Block, Body, Cause, Change, Choice, Ending, Event, FileChange, Intervention, Mood,
    Proposal,
};
use crate::plain;
use crate::session::Stamped;
use crate::trace::timing::Timing;
use crate::trace::{StepRecord, Trace};
use crate::workspace::Version;

/// Of one observation or the like, where two sessions are compared.
const BRIEF_LINES: usize = 12;

fn clock(at: i64) -> String {
    let local = jiff::Timestamp::from_millisecond(at)
        .map(|it| it.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map(|it| it.strftime("%Y-%m-%d %H:%M:%S %:z").to_string()).unwrap_or_default()
}

impl Trace {
    /// What follows the last step.
    pub fn epilogue(&self) -> Vec<Block> {
        self.masked(
            self.tail().iter().flat_map(|it| told(&it.event, it.at)).filter(has_body).collect(),
        )
    }
}

fn has_body(block: &Block) -> bool {
    block.body != Body::Text(String::new())
}

impl<'a> StepRecord<'a> {
    /// The first thing that came of it, and what that was about.
    pub(super) fn deed(self) -> (&'a str, &'a str) {
        let deed = self.events().iter().find_map(|it| match &it.event {
            Event::Action(action) => Some((action.tool.as_str(), action.target())),
            Event::Answer { .. } => Some(("answer", "")),
            Event::Correction { .. } => Some(("unusable reply", "")),
            Event::ContentAsked { path, .. } => Some(("asked for", path)),
            _ => None,
        });
        deed.unwrap_or(("no reply", ""))
    }

    /// `Step 3: edit_file a.py`
    pub fn headline(self) -> String {
        let (deed, target) = self.deed();
        format!("Step {}: {}", self.number(), plain::one_line(&format!("{deed} {target}"), 80))
    }

    pub(super) fn facts(self) -> Block {
        let mut facts =
            vec![("Task", plain::one_line(self.task(), 200)), ("Sent", clock(self.moment().at))];
        facts.extend(self.model().map(|model| {
            (
                "Model",
                format!(
                    "{} on {}, {} protocol ({})",
                    model.name, model.provider, model.protocol, model.reason
                ),
            )
        }));
        if let Some(usage) = self.reply().map(|reply| reply.usage) {
            facts.push((
                "Tokens",
                match usage.total() {
                    0 => "the server gave no count".into(),
                    _ => format!(
                        "{} in ({} of them cached), {} out",
                        usage.input, usage.cached, usage.output
                    ),
                },
            ));
            facts.push((
                "Cost",
                self.cost().map_or("no price is set".into(), |cost| format!("${cost:.5}")),
            ));
        }
        let timing = self.timing();
        let parts = Timing::NAMES
            .iter()
            .zip(timing.parts())
            .map(|(name, time)| format!("{name} {}", plain::span(time)));
        facts.extend(self.reply().map(|_| {
            (
                "Time",
                format!("{}: {}", plain::span(timing.total()), Vec::from_iter(parts).join(", ")),
            )
        }));
        let facts = facts.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Block::new(format!("Step {}", self.number()), Body::Capabilities(facts))
    }

    pub(super) fn story(self) -> Vec<Block> {
        self.story_of(|_| true)
    }

    fn story_of(self, is_wanted: fn(&Event) -> bool) -> Vec<Block> {
        let (mut blocks, mut action) = (Vec::new(), None);
        for Stamped { event, at } in self.events().iter().filter(|it| is_wanted(&it.event)) {
            match event {
                Event::Action(current) => action = Some(current),
                Event::Observation(observation) => {
                    let has_failed = observation.status == crate::bus::Status::Failed;
                    blocks.extend(self.observation(action, has_failed, &observation.text))
                }
                _ => {}
            }
            blocks.extend(told(event, *at));
        }
        blocks.retain(has_body);
        // A review that came back is logged twice.
        blocks.dedup();
        blocks
    }

    /// Enough to tell it from another.
    pub(in crate::trace) fn in_brief(self) -> Vec<Block> {
        let model =
            self.model().map(|it| format!("{}, {}, ", it.name, it.protocol)).unwrap_or_default();
        let tokens = self.reply().map_or(0, |reply| reply.usage.total());
        let heading = Block::text(
            format!("Step {}", self.number()),
            format!("{model}{tokens} tokens, {}", plain::span(self.timing().total())),
        );
        let story =
            self.recording.masked(self.story_of(|event| !matches!(event, Event::Paused(_))));
        [heading].into_iter().chain(story.into_iter().map(shortened)).collect()
    }

    /// As the tool gave it, and what of that reached the model.
    fn observation(self, action: Option<&Action>, has_failed: bool, text: &str) -> Vec<Block> {
        let mut later = self.events().iter().chain(self.aftermath()).rev().map(|it| &it.event);
        let edited = later.find_map(|event| match event {
            Event::Intervened(Intervention::Observation { id, text })
                if action.is_some_and(|it| it.id == *id) =>
            {
                Some(text)
            }
            _ => None,
        });
        let shrunk = self.shrinkings().find_map(|(from, event)| match *event {
            Event::Masked { through, keep }
                if through >= self.number() && crate::bus::is_masked(text.len(), keep) =>
            {
                Some(match keep {
                    0 => format!("; from step {from} on, only its first line"),
                    _ => format!("; from step {from} on, only its first {keep} bytes"),
                })
            }
            Event::Summarised { through, .. } if through >= self.number() => {
                Some(format!("; from step {from} on, only a summary"))
            }
            _ => None,
        });
        let (name, mood) = if !has_failed {
            ("Observation", Mood::Plain)
        } else {
            ("Observation of a failure", Mood::Trouble)
        };
        let got = format!("as the model got it{}", shrunk.unwrap_or_default());
        match edited {
            None => vec![Block::text(format!("{name}, {got}"), text).in_mood(mood)],
            Some(edited) => vec![
                Block::text(format!("{name}, as the tool gave it"), text).in_mood(mood),
                Block::text(format!("◆ Observation, edited by you, {got}"), edited)
                    .in_mood(Mood::User),
            ],
        }
    }
}

fn shortened(mut block: Block) -> Block {
    let is_diff = matches!(block.body, Body::Code("diff", _));
    match &mut block.body {
        Body::Text(text) | Body::Code(_, text) => {
            // Within a hunk, a line that starts so is a removed `-- ` or an added `++ `.
            let mut in_header = false;
            let mut lines = text.lines().filter(|line| {
                in_header = line.starts_with("diff --git ") || in_header && !line.starts_with("@@");
                !(is_diff && in_header && (line.starts_with("--- ") || line.starts_with("+++ ")))
            });
            let mut kept =
                Vec::from_iter(lines.by_ref().take(BRIEF_LINES).map(|it| plain::clip(it, 400)));
            let more = lines.count();
            kept.extend(
                (more > 0).then(|| format!("… {} more", plain::counted(more, "line")).into()),
            );
            *text = kept.join("\n");
        }
        Body::Capabilities(facts) => {
            facts.retain(|(name, _)| plain::is_listed("Verdict Comment File", name))
        }
        Body::Bars(_) => {}
    }
    block
}

fn told(event: &Event, at: i64) -> Vec<Block> {
    let block = match event {
        Event::Prompt { text } | Event::Message { text } => {
            Block::text("You", text).in_mood(Mood::User)
        }
        Event::Forked { .. } => Block::text("◆ Rewind", event.describe()).in_mood(Mood::User),
        Event::Paused(stop) => Block::text("Stopped", &stop.why).in_mood(Mood::User),
        Event::Intervened(Intervention::Observation { .. }) => return Vec::new(),
        Event::Intervened(intervention) => {
            Block::text("◆ You stepped in", intervention.describe()).in_mood(Mood::User)
        }
        Event::Masked { .. }
        | Event::Summarised { .. }
        | Event::Restored { .. }
        | Event::JobEnded { .. } => Block::text("Context", event.describe()),
        Event::Conventions { path, .. } | Event::SystemPrompt { path, .. } => {
            Block::text("Loaded", path)
        }
        Event::Attached { path, text } => Block::text(format!("Attached: {path}"), text),
        Event::Mode { .. } | Event::Allowed { .. } | Event::Planning { .. } => {
            Block::text("Setting", event.describe()).in_mood(Mood::User)
        }
        Event::Warning { text } => Block::text("Warning", text).in_mood(Mood::Trouble),
        Event::Retry { cause, .. } => Block::text("Retry", cause).in_mood(Mood::Trouble),
        Event::Reply(reply) => {
            Block::text("Thinking", reply.thinking.trim()).in_mood(Mood::Thought)
        }
        Event::Thought { text } | Event::Remark { text } => {
            Block::text("Thought", text).in_mood(Mood::Thought)
        }
        Event::Repaired { repairs } => {
            Block::text("Repairs", repairs.join("\n")).in_mood(Mood::Trouble)
        }
        Event::ContentAsked { path, text } => {
            Block::text(format!("Asked for the content of {path}"), text)
        }
        Event::Action(action) => {
            Block::new(format!("Call {}", action.tool), Body::Code("toml", action.arguments()))
                .in_mood(Mood::Action)
        }
        Event::Correction { text, .. } => {
            Block::text("The model was corrected", text).in_mood(Mood::Trouble)
        }
        Event::Proposal { proposal, .. } => proposed("Proposed", proposal),
        Event::Decision(decision) => {
            let mut facts = vec![
                ("Verdict".into(), decision.describe()),
                ("By".into(), decision.decider()),
                ("At".into(), clock(at)),
            ];
            facts.extend(
                decision.comments().map(|it| ("Comment".into(), plain::one_line(it, 4000))),
            );
            let edited =
                decision.edited.iter().filter(|_| decision.choices.contains(&Choice::Edited));
            let decided = Block::new("Decision", Body::Capabilities(facts)).in_mood(Mood::User);
            return [decided]
                .into_iter()
                .chain(edited.map(|it| proposed("As edited", it)))
                .collect();
        }
        Event::Conflict { saved } => {
            diff("Not written, as this was saved meanwhile", saved).in_mood(Mood::Trouble)
        }
        Event::Changed { by, change, .. } => {
            let done = (*by != Cause::Edit).then(|| diff("Then changed", change));
            return done.into_iter().chain([hashes(change)]).collect();
        }
        Event::FullOutput { output } => {
            let text = output
                .bytes()
                .map_or("It is missing from the store.".into(), String::from_utf8_lossy);
            Block::text("The whole output", text)
        }
        Event::Outcome(outcome) => Block::text("Outcome", outcome.describe()),
        Event::SummaryFailed { .. } => {
            Block::text("Warning", event.describe()).in_mood(Mood::Trouble)
        }
        Event::Answer { text } => Block::text("Answer", text),
        Event::End { ending: Ending::Cancelled, .. } => Block::text("End", "cancelled"),
        Event::End { message, .. } => Block::text("End", message).in_mood(Mood::Trouble),
        _ => return Vec::new(),
    };
    vec![block]
}

fn proposed(title: &str, proposal: &Proposal) -> Block {
    match proposal {
        Proposal::Change(change) => diff(title, change),
        Proposal::Command(run) => {
            Block::new(format!("{title}, {}", run.setting()), Body::Code("sh", run.command.clone()))
        }
        Proposal::Read { path, is } => Block::text(title, format!("to read {path}, which is {is}")),
    }
}

fn diff(title: &str, change: &Change) -> Block {
    let is_withheld = |file: &FileChange| {
        file.is_secret() && file.versions().any(|version| version.content.bytes().is_none())
    };
    let (withheld, files): (Vec<_>, _) = change.files.iter().cloned().partition(is_withheld);
    let note =
        |file: &FileChange| format!("{}: not shown, as it is likely to hold secrets\n", file.path);
    let text = withheld.iter().map(note).chain([Change { files }.patch()]).collect();
    Block::new(format!("{title}: {}", change.summary()), Body::Code("diff", text))
}

fn hashes(change: &Change) -> Block {
    let name = |side: &Option<Version>| {
        side.as_ref().and_then(|it| it.content.hash()).map_or("none".into(), |it| it.to_string())
    };
    let sides = change.listed().flat_map(|(_, file)| {
        [
            ("File".into(), file.summary()),
            ("  before".into(), name(&file.before)),
            ("  after".into(), name(&file.after)),
        ]
    });
    Block::new("Written", Body::Capabilities(sides.collect()))
}
