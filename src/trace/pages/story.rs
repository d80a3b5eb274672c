//! A step from its prompt to its last observation.

use crate::bus::{
    Cause, Change, Choice, Event, FileChange, Intervention, Kind, Observation, Proposal, Status,
};
use crate::page::{Block, Body, Mood};
use crate::plain;
use crate::session::Stamped;
use crate::timeline::Timing;
use crate::trace::{StepRecord, Trace};
use crate::workspace::Version;

/// How many lines of one block are shown where two sessions are compared.
const BRIEF_LINES: usize = 12;

fn clock(at: i64) -> String {
    let local = jiff::Timestamp::from_millisecond(at)
        .map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map(|time| time.strftime("%Y-%m-%d %H:%M:%S %:z").to_string()).unwrap_or_default()
}

impl Trace {
    /// What follows the last step.
    pub fn epilogue(&self) -> Vec<Block> {
        self.masked(self.tail().flat_map(|line| self.blocks(line)).filter(has_body).collect())
    }
}

fn has_body(block: &Block) -> bool {
    block.body != Body::Text(String::new())
}

impl<'a> StepRecord<'a> {
    /// The first thing that came of it, and what that was about.
    pub(super) fn subject(self) -> (&'a str, &'a str) {
        let subject = self.events().find_map(|line| match &line.event {
            Event::Action(action) => Some((action.tool.as_str(), action.target())),
            Event::Answer { .. } => Some(("answer", "")),
            Event::Correction { .. } => Some(("unusable reply", "")),
            Event::ContentAsked { path, .. } => Some(("asked for", path)),
            _ => None,
        });
        subject.unwrap_or(("no reply", ""))
    }

    /// `Step 3: edit_file a.py`
    pub fn headline(self) -> String {
        let (subject, target) = self.subject();
        format!("Step {}: {}", self.number(), plain::one_line(&format!("{subject} {target}"), 80))
    }

    pub(super) fn facts(self) -> Block {
        let mut facts =
            vec![("Task", plain::one_line(self.task(), 200)), ("Sent", clock(self.moment().at))];
        let step = self.step();
        facts.extend(step.model.as_ref().map(|model| ("Model", model.describe())));
        if let Some(usage) = step.cost.map(|cost| cost.usage) {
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
                step.tally.cost.map_or("no price is set".into(), |cost| format!("${cost:.5}")),
            ));
            let parts = Timing::NAMES.iter().zip(step.timing.parts());
            let parts =
                Vec::from_iter(parts.map(|(name, time)| format!("{name} {}", plain::span(time))));
            facts.push((
                "Time",
                format!("{}: {}", plain::span(step.timing.total()), parts.join(", ")),
            ));
        }
        let facts = facts.into_iter().map(|(name, value)| (name.into(), value)).collect();
        Block::new(format!("Step {}", self.number()), Body::Facts(facts))
    }

    pub(super) fn story(self) -> Vec<Block> {
        self.story_of(|_| true)
    }

    fn story_of(self, is_wanted: fn(&Event) -> bool) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (&at, line) in self.step().events.iter().zip(self.events()) {
            match &line.event {
                Event::Observation(observation) => blocks.extend(self.observation(observation, at)),
                event if is_wanted(event) => blocks.extend(self.recording.blocks(line)),
                _ => {}
            }
        }
        blocks.retain(has_body);
        // A review that came back is logged twice.
        blocks.dedup();
        blocks
    }

    /// Just enough blocks to tell this step from another.
    pub(in crate::trace) fn in_brief(self) -> Vec<Block> {
        let step = self.step();
        let model =
            step.model.as_ref().map(|model| format!("{}, {}, ", model.name, model.protocol));
        let model = model.unwrap_or_default();
        let tokens = step.cost.map_or(0, |cost| cost.usage.total());
        let heading = Block::text(
            format!("Step {}", self.number()),
            format!("{model}{tokens} tokens, {}", plain::span(step.timing.total())),
        );
        let story =
            self.recording.masked(self.story_of(|event| !matches!(event, Event::Paused(_))));
        [heading].into_iter().chain(story.into_iter().map(shortened)).collect()
    }

    /// The observation in event `at` as the tool gave it, and what of that reached the model.
    fn observation(self, observation: &Observation, at: usize) -> Vec<Block> {
        let text = observation.text.read();
        let edited = self.step().call_at(at).and_then(|call| call.edited_result.as_ref());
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
        let (name, mood) = if observation.status != Status::Failed {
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
                Vec::from_iter(lines.by_ref().take(BRIEF_LINES).map(|line| plain::clip(line, 400)));
            let more = lines.count();
            kept.extend(
                (more > 0).then(|| format!("… {} more", plain::counted(more, "line")).into()),
            );
            *text = kept.join("\n");
        }
        Body::Facts(facts) => {
            facts.retain(|(name, _)| plain::is_listed("Verdict Comment File", name))
        }
        Body::Bars(_) => {}
    }
    block
}

impl Trace {
    /// The blocks for one event. An observation's depend on later events, and are not among them.
    fn blocks(&self, Stamped { event, at }: &Stamped) -> Vec<Block> {
        let block = match event {
            Event::Forked { .. } => Block::text("◆ Rewind", event.describe()).in_mood(Mood::User),
            Event::Conventions { path, .. } | Event::SystemPrompt { path, .. } => {
                Block::text("Loaded", path)
            }
            Event::Attached { path, text } => Block::text(format!("Attached: {path}"), text),
            Event::Reply(_) => Block::text("Thinking", event.describe()).in_mood(Mood::Thought),
            Event::Action(action) => {
                Block::new(format!("Call {}", action.tool), Body::Code("toml", action.arguments()))
                    .in_mood(Mood::Action)
            }
            Event::Proposal { proposal, .. } => self.proposed("Proposed", proposal),
            Event::Decision(decision) => {
                let mut facts = vec![
                    ("Verdict".into(), decision.describe()),
                    ("By".into(), decision.decider()),
                    ("At".into(), clock(*at)),
                ];
                let comments = decision.comments().map(|comment| plain::one_line(comment, 4000));
                facts.extend(comments.map(|comment| ("Comment".into(), comment)));
                let edited =
                    decision.edited.iter().filter(|_| decision.choices.contains(&Choice::Edited));
                let edited = edited.map(|proposal| self.proposed("As edited", proposal));
                let decided = Block::new("Decision", Body::Facts(facts)).in_mood(Mood::User);
                return [decided].into_iter().chain(edited).collect();
            }
            Event::Conflict { saved } => {
                self.diff("Not written, as this was saved meanwhile", saved).in_mood(Mood::Trouble)
            }
            Event::Changed { by, change, .. } => {
                let done = (*by != Cause::Edit).then(|| self.diff("Then changed", change));
                return done.into_iter().chain([hashes(change)]).collect();
            }
            Event::FullOutput { output } => {
                let text = output.bytes().map(String::from_utf8_lossy);
                Block::text(
                    "The whole output",
                    text.unwrap_or("It is missing from the store.".into()),
                )
            }
            // Other blocks and pages show these.
            Event::Intervened(Intervention::Observation { .. })
            | Event::Model(_)
            | Event::Briefing(_)
            | Event::Map { .. }
            | Event::Plan { .. } => return Vec::new(),
            _ => return Vec::from_iter(event.kind().map(|kind| note(kind, event.describe()))),
        };
        vec![block]
    }

    fn proposed(&self, title: &str, proposal: &Proposal) -> Block {
        match proposal {
            Proposal::Change(change) => self.diff(title, change),
            Proposal::Command(run) => Block::new(
                format!("{title}, {}", run.setting()),
                Body::Code("sh", run.command.clone()),
            ),
            Proposal::Read { path, reason } => {
                Block::text(title, format!("to read {path}, which is {reason}"))
            }
        }
    }

    fn diff(&self, title: &str, change: &Change) -> Block {
        let is_withheld = |file: &FileChange| self.withheld.contains(file.path.as_str());
        let (withheld, files): (Vec<_>, _) = change.files.iter().cloned().partition(is_withheld);
        let note = |file: &FileChange| {
            format!("{}: not shown, as it is likely to hold secrets\n", file.path)
        };
        let text = withheld.iter().map(note).chain([Change { files }.patch()]).collect();
        Block::new(format!("{title}: {}", change.summary()), Body::Code("diff", text))
    }
}

/// An event's own words, under a title that may be longer than its label.
fn note(kind: Kind, text: String) -> Block {
    let title = match kind {
        Kind::Intervention => "◆ You stepped in",
        Kind::Repaired => "Repairs",
        Kind::Told => "The model was corrected",
        Kind::Stopped => "End",
        other => &other.label(),
    };
    let mood = match kind {
        Kind::You | Kind::Intervention | Kind::Setting | Kind::Paused => Mood::User,
        Kind::Warning | Kind::Retry | Kind::Repaired | Kind::Told | Kind::Stopped => Mood::Trouble,
        Kind::Thought => Mood::Thought,
        _ => Mood::Plain,
    };
    Block::text(title, text).in_mood(mood)
}

fn hashes(change: &Change) -> Block {
    let name = |side: &Option<Version>| {
        side.as_ref()
            .and_then(|version| version.content.hash())
            .map_or("none".into(), |hash| hash.to_string())
    };
    let sides = change.listed().flat_map(|(_, file)| {
        [
            ("File".into(), file.summary()),
            ("  before".into(), name(&file.before)),
            ("  after".into(), name(&file.after)),
        ]
    });
    Block::new("Written", Body::Facts(sides.collect()))
}
