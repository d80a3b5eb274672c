//! The page that shows a step's events, from its prompt to its last observation.

use itertools::{Itertools, chain};

use crate::bus::{
    self, Cause, Change, Choice, Decision, Event, FileChange, Intervention, Kind, Observation,
    Picture, Proposal, Status, Usage,
};
use crate::locale::{self, t};
use crate::page::{Block, BlockKind, Body, Figure};
use crate::plain;
use crate::session::Stamped;
use crate::trace::{StepRecord, Trace, totals};
use crate::workspace::Version;

/// How many lines of one block are shown where two sessions are compared.
const BRIEF_LINES: usize = 12;

/// How much of a step is shown.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// Just enough to tell it from another step: no stops, times or hashes.
    Brief,
    Full,
}

impl<'a> StepRecord<'a> {
    /// Returns the first thing that came of the step, and what that was about.
    pub(super) fn subject(self) -> (String, &'a str) {
        let subject = self.events().find_map(|line| match &line.event {
            Event::Action(action) => Some((action.tool.clone(), action.target())),
            Event::Answer { .. } => Some((t!("page-subject-answer"), "")),
            Event::Correction { .. } => Some((t!("page-subject-unusable"), "")),
            Event::Chosen { label } => Some((t!("page-subject-choice"), label)),
            Event::Discarded { .. } => Some((t!("page-subject-discarded"), "")),
            Event::ContentAsked { path, .. } => Some((t!("page-subject-asked"), path)),
            _ => None,
        });
        subject.unwrap_or_else(|| (t!("page-subject-none"), ""))
    }

    /// Returns a title such as `Step 3: edit_file a.py`.
    pub fn headline(self) -> String {
        let (subject, target) = self.subject();
        let about = plain::one_line(&format!("{subject} {target}"), 80);
        t!("page-step-about", step = self.number(), about)
    }

    /// Returns the table that opens the page.
    pub(super) fn facts(self) -> Block {
        let step = self.step();
        let task = (t!("page-task"), plain::one_line(self.task(), 200));
        let mut facts = vec![task, (t!("page-sent"), local_time(self.moment().at))];
        facts.extend(step.model.as_ref().map(|model| (t!("page-model"), model.describe())));
        if let Some(cost) = step.cost {
            let Usage { input, cached, output, .. } = cost.usage;
            let tokens = match cost.usage.total() {
                0 => t!("page-tokens.unknown"),
                _ if output == 0 => t!("agent-tokens", input),
                _ => t!("page-tokens.value", input, cached, output),
            };
            facts.push((t!("page-tokens"), tokens));
            let dollars = step.tally.cost.map(|cost| format!("${cost:.5}"));
            let has_subagents =
                self.events().any(|line| matches!(line.event, Event::Subagent { .. }));
            let dollars = dollars.map(|cost| {
                if has_subagents { t!("page-cost-with-subagents", cost) } else { cost }
            });
            facts.push((t!("page-cost"), dollars.unwrap_or(t!("page-cost.unknown"))));
            let total = plain::span(step.timing.total());
            let [waiting, first, generation, tool] = step.timing.parts().map(plain::span);
            let time = t!("page-time.value", total, waiting, first, generation, tool);
            facts.push((t!("page-time"), time));
        }
        Block::new(t!("page-step", step = step.number), Body::Facts(facts))
    }

    /// Returns the blocks for the step's events, in order.
    pub(super) fn event_blocks(self, depth: Depth) -> Vec<Block> {
        let (events, subagents) = (self.step().events.iter().zip(self.events()), self.subagents());
        let blocks = events.flat_map(|(&at, line)| match &line.event {
            Event::Observation(observation) => {
                let pictures = observation.pictures.iter().map(picture_block);
                chain(self.observation(observation, at), pictures).collect()
            }
            Event::Action(action) if depth == Depth::Full => {
                let own = subagents.iter().filter(|(number, _)| self.events().any(|line| matches!(&line.event, Event::Subagent { number: own, id, .. } if own == number && *id == action.id)));
                chain(self.trace.blocks(line, depth), own.map(|(number, trace)| subagent_facts(*number, trace))).collect()
            }
            _ => self.trace.blocks(line, depth),
        });
        // A review that came back is logged twice.
        blocks.filter(Block::has_body).dedup().collect()
    }

    /// Returns just enough blocks to tell this step from another.
    pub(in crate::trace) fn in_brief(self) -> Vec<Block> {
        let step = self.step();
        let model = step.model.iter().map(|model| format!("{}, {}", model.name, model.protocol));
        let time = plain::span(step.timing.total());
        let text =
            chain(model, [t!("page-figures", tokens = step.usage().total(), time)]).join(", ");
        let heading = Block::text(t!("page-step", step = step.number), text);
        let blocks = self.trace.masked(self.event_blocks(Depth::Brief));
        chain([heading], blocks.into_iter().map(shortened)).collect()
    }

    /// Shows the observation in event `at` as the tool gave it, and says what of it reached the model.
    fn observation(self, observation: &Observation, at: usize) -> Vec<Block> {
        let text = observation.text.read();
        let later = self.compactions().find_map(|(step, event)| match *event {
            Event::Masked { through, keep } if through >= self.number() => {
                bus::is_masked(text.len(), keep).then(|| t!("page-observation.masked", step, keep))
            }
            Event::Summarised { through, .. } if through >= self.number() => {
                Some(t!("page-observation.summarised", step))
            }
            _ => None,
        });
        let sent =
            |name: String| t!("page-observation.sent", name) + later.as_deref().unwrap_or("");
        let (name, kind) = match observation.status {
            Status::Failed => (t!("page-observation.failed"), BlockKind::Problem),
            _ => (t!("page-observation"), BlockKind::Plain),
        };
        match self.step().call_at(at).and_then(|call| call.edited_result.as_ref()) {
            None => vec![Block::text(sent(name), text).with_kind(kind)],
            Some(edited) => vec![
                Block::text(t!("page-observation.original", name), text).with_kind(kind),
                Block::text(sent(t!("page-observation.edited")), edited).with_kind(BlockKind::User),
            ],
        }
    }
}

/// Cuts a block's text to its first lines, without the lines of a diff that only repeat a file's name.
fn shortened(mut block: Block) -> Block {
    let is_diff = matches!(block.body, Body::Code("diff", _));
    if let Body::Text(text) | Body::Code(_, text) = &mut block.body {
        // Within a hunk, a line that starts like those is a removed `-- ` or an added `++ `.
        let mut in_header = false;
        let mut lines = text.lines().filter(|line| {
            in_header = line.starts_with("diff --git ") || in_header && !line.starts_with("@@");
            !(is_diff && in_header && (line.starts_with("--- ") || line.starts_with("+++ ")))
        });
        let kept = lines.by_ref().take(BRIEF_LINES).map(|line| plain::clip(line, 400)).join("\n");
        *text = match lines.count() {
            0 => kept,
            count => format!("{kept}\n{}", t!("page-more-lines", count)),
        };
    }
    block
}

impl Trace {
    /// Returns the blocks for the events that follow the last step.
    pub fn trailing_blocks(&self) -> Vec<Block> {
        let blocks = self.tail().flat_map(|line| self.blocks(line, Depth::Full));
        self.masked(blocks.filter(Block::has_body).collect())
    }

    /// Returns the blocks for one event. Those of an observation depend on later events, so a step
    /// makes them itself.
    fn blocks(&self, Stamped { event, at }: &Stamped, depth: Depth) -> Vec<Block> {
        vec![match event {
            Event::Conventions { path, .. } | Event::SystemPrompt { path, .. } => {
                Block::text(t!("page-loaded"), path)
            }
            Event::McpInstructions { server, .. } => {
                Block::text(t!("page-loaded"), t!("event-mcp-instructions", server))
            }
            Event::Attached { picture: Some(picture), path, .. } => {
                Block { title: t!("page-attached", path), ..picture_block(picture) }
            }
            Event::Attached { path, text, .. } => Block::text(t!("page-attached", path), text),
            Event::Action(action) => {
                let title = t!("page-call", tool = &action.tool);
                Block::code(title, "toml", action.arguments()).with_kind(BlockKind::Action)
            }
            Event::Proposal { proposal, .. } => self.proposal(t!("page-proposed"), proposal),
            Event::Review { change, .. } => self.diff(t!("page-review"), change),
            Event::Reviewed(decision) => decision_facts(decision, *at, depth),
            Event::Decision(decision) => {
                let edited =
                    decision.edited.iter().filter(|_| decision.choices.contains(&Choice::Edited));
                let edited = edited.map(|proposal| self.proposal(t!("page-edited"), proposal));
                return chain([decision_facts(decision, *at, depth)], edited).collect();
            }
            Event::Conflict { saved } => {
                self.diff(t!("page-conflict"), saved).with_kind(BlockKind::Problem)
            }
            Event::Changed { by, change, .. } => {
                let diff = (*by != Cause::Edit).then(|| self.diff(t!("page-changed"), change));
                return chain(diff, [written(change, depth)]).collect();
            }
            Event::FullOutput { output } => {
                let text = output.bytes().map(String::from_utf8_lossy);
                Block::text(t!("page-output"), text.unwrap_or(t!("page-output.missing").into()))
            }
            Event::Paused(_) if depth == Depth::Brief => return Vec::new(),
            // Other blocks and pages show these.
            Event::Intervened(Intervention::Observation { .. })
            | Event::Model(_)
            | Event::Briefing(_)
            | Event::Map { .. }
            | Event::Surroundings(_)
            | Event::Plan { .. } => return Vec::new(),
            _ => return Vec::from_iter(described(event)),
        }]
    }

    fn proposal(&self, title: String, proposal: &Proposal) -> Block {
        match proposal {
            Proposal::Change(change) => self.diff(title, change),
            Proposal::Command(run) => {
                Block::code(t!("page-command", title, setting = run.setting()), "sh", &run.command)
            }
            Proposal::Read { path, reason } => {
                Block::text(title, t!("page-read", path, reason = reason.describe()))
            }
        }
    }

    fn diff(&self, title: String, change: &Change) -> Block {
        let is_withheld = |file: &FileChange| self.withheld.paths.contains(file.path.as_str());
        let (withheld, files): (Vec<_>, _) = change.files.iter().cloned().partition(is_withheld);
        let notes = withheld.iter().map(|file| t!("page-withheld", path = file.path.as_str()));
        let text = chain(notes, [Change { files }.patch()]).join("\n");
        Block::code(t!("page-diff", title, files = change.summary()), "diff", text)
    }
}

/// Shows an event's description, under a title that may be longer than its label in the trace.
fn described(event: &Event) -> Option<Block> {
    let (title, kind) = match event.kind()? {
        _ if matches!(event, Event::Forked { .. }) => (t!("page-rewind"), BlockKind::User),
        _ if matches!(event, Event::Reply(_)) => (t!("page-thinking"), BlockKind::Thought),
        Kind::Intervention => (t!("page-intervention"), BlockKind::User),
        Kind::Repaired => (t!("page-repairs"), BlockKind::Problem),
        Kind::Told => (t!("page-correction"), BlockKind::Problem),
        Kind::Stopped => (t!("page-end"), BlockKind::Problem),
        kind @ (Kind::You | Kind::Setting | Kind::Paused) => (kind.label(), BlockKind::User),
        kind @ (Kind::Warning | Kind::Retry) => (kind.label(), BlockKind::Problem),
        kind @ Kind::Thought => (kind.label(), BlockKind::Thought),
        kind => (kind.label(), BlockKind::Plain),
    };
    Some(Block::text(title, event.describe()).with_kind(kind))
}

/// Lists the steps of a subagent, with what they have taken together.
fn subagent_facts(number: u32, trace: &Trace) -> Block {
    let (tally, time) = totals(trace.steps());
    let cost = tally.cost.map_or(t!("page-cost.unknown"), |cost| format!("${cost:.5}"));
    let mut facts = vec![
        (
            t!("page-tokens"),
            t!("page-subagent.tokens", input = tally.input_tokens, output = tally.output_tokens),
        ),
        (t!("page-cost"), cost),
        (t!("page-time"), time),
    ];
    for step in trace.steps() {
        let calls = step.step().calls.iter().map(|call| call.action.headline()).join("; ");
        let about = if calls.is_empty() { step.subject().0 } else { plain::one_line(&calls, 200) };
        facts.push((t!("page-step", step = step.number()), about));
    }
    Block::new(t!("page-subagent", number, id = &trace.id), Body::Facts(facts))
}

/// Names a picture, and holds it for a medium that can show it.
fn picture_block(picture: &Picture) -> Block {
    let media_type = picture.media_type.name();
    let figure = picture.base64().map(|base64| Figure { media_type, base64 });
    let text = match figure {
        Some(_) => picture.describe(),
        None => t!("page-picture.missing", picture = picture.describe()),
    };
    Block { figure, ..Block::text(t!("page-picture"), text) }
}

fn decision_facts(decision: &Decision, at: i64, depth: Depth) -> Block {
    let mut facts = vec![(t!("page-decision.verdict"), decision.describe())];
    if depth == Depth::Full {
        facts.push((t!("page-decision.by"), decision.decider()));
        facts.push((t!("page-decision.at"), local_time(at)));
    }
    let comments = decision.comments().map(|comment| plain::one_line(comment, 4000));
    facts.extend(comments.map(|comment| (t!("page-decision.comment"), comment)));
    Block::new(t!("page-decision"), Body::Facts(facts)).with_kind(BlockKind::User)
}

/// Lists the files that were written, with the hash of each before and after.
fn written(change: &Change, depth: Depth) -> Block {
    let hash = |id, side: &Option<Version>| {
        let hash = side.as_ref().and_then(|version| version.content.hash());
        let hash = hash.map_or(t!("page-written.none"), |hash| hash.to_string());
        (format!("  {}", locale::text(id)), hash)
    };
    let mut facts = Vec::new();
    for (_, file) in change.listed() {
        facts.push((t!("page-written.file"), file.summary()));
        if depth == Depth::Full {
            facts.push(hash("page-written.before", &file.before));
            facts.push(hash("page-written.after", &file.after));
        }
    }
    Block::new(t!("page-written"), Body::Facts(facts))
}

fn local_time(at: i64) -> String {
    let Ok(time) = jiff::Timestamp::from_millisecond(at) else { return String::new() };
    let local = time.to_zoned_datetime(jiff::tz::TimeZone::system());
    local.strftime("%Y-%m-%d %H:%M:%S %:z").to_string()
}
