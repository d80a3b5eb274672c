//! One labelled part of a step in the trace pane.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use ratatui::style::{Modifier, Style};
use strum::EnumCount;

use crate::bus::{Detail, Ending, Event, Hit, Intervention, Kind, Observation, StyledLine};
use crate::locale::{self, Language, t};
use crate::plain;
use crate::ui::text::{Budget, Code, Lines, Styled};
use crate::ui::theme;

pub struct Section {
    pub kind: Kind,
    /// Which of its step's calls it goes with, counted from 0.
    pub(super) place: usize,
    source: Source,
    /// Its text in lines, for each language in which it has been drawn.
    lines: [OnceCell<Box<Lines>>; Language::COUNT],
    /// The segments that have colours of their own, by their index.
    painted: RefCell<HashMap<usize, Styled>>,
}

/// Where the text of a section comes from.
enum Source {
    /// Text that is still growing. A logged event will replace it.
    Live(Box<Lines>),
    /// The model's own text.
    Text(String),
    /// The description of an event.
    Event(Rc<Event>),
}

impl Section {
    fn new(kind: Kind, source: Source) -> Self {
        Self { kind, place: 0, source, lines: Default::default(), painted: RefCell::default() }
    }

    /// Creates a section for `text`, unless that is blank.
    pub(super) fn of_text(kind: Kind, text: String) -> Option<Self> {
        (!text.trim().is_empty()).then(|| Self::new(kind, Source::Text(text)))
    }

    /// Creates a section for `event`, unless that has no words.
    pub(super) fn of_event(kind: Kind, event: &Rc<Event>) -> Option<Self> {
        let is_blank = match &**event {
            // Its text may be on the disk, and is not loaded until it is drawn.
            Event::Observation(observation) => observation.text.is_empty(),
            other => describe(other).trim().is_empty(),
        };
        (!is_blank).then(|| Self::new(kind, Source::Event(Rc::clone(event))))
    }

    /// Creates a section that is still arriving.
    pub(super) fn live(kind: Kind, text: &str) -> Self {
        let mut section = Self::new(kind, Source::Live(Box::default()));
        section.push(text);
        section
    }

    /// Creates a section for the last lines of a running command, in its colours.
    pub(super) fn of_output(output: &[StyledLine]) -> Self {
        let mut section = Self::live(Kind::Output, "");
        for (index, line) in output.iter().map(Styled::of_output).enumerate() {
            section.push(&format!("{}\n", plain::clip(line.text(), 4000)));
            section.painted.get_mut().insert(index, line);
        }
        section
    }

    pub(super) fn push(&mut self, text: &str) {
        if let Source::Live(lines) = &mut self.source {
            lines.push(text);
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Live(_))
    }

    /// Whether it tells of a reply that could not be used, or of a request or a turn that failed.
    pub fn is_error(&self) -> bool {
        let has_failed = |event: &Event| matches!(event, Event::End { ending: Ending::Failed, .. });
        matches!(self.kind, Kind::Told | Kind::Retry)
            || matches!(&self.source, Source::Event(event) if has_failed(event))
    }

    pub fn text(&self) -> String {
        let trimmed = |text: &str| text.trim_start_matches('\n').trim_end().into();
        match &self.source {
            Source::Live(lines) => lines.text(),
            Source::Text(text) => trimmed(text),
            Source::Event(event) => trimmed(&describe(event)),
        }
    }

    pub fn lines(&self) -> &Lines {
        if let Source::Live(lines) = &self.source {
            return lines;
        }
        self.lines[locale::language() as usize].get_or_init(|| Lines::of(&self.text()).into())
    }

    fn observation(&self) -> Option<&Observation> {
        let Source::Event(event) = &self.source else { return None };
        let Event::Observation(observation) = &**event else { return None };
        Some(observation)
    }

    fn detail(&self) -> Option<&Detail> {
        self.observation()?.detail.as_ref()
    }

    /// Returns the search hit that segment `index` is a row of, and which row of the result that is.
    fn hit_at(&self, index: usize) -> Option<(&Hit, usize)> {
        let Detail::Hits { hits } = self.detail()? else { return None };
        let row = self.lines().get(index).line.checked_sub(self.observation()?.preface_lines)?;
        hits.iter().find(|hit| hit.rows.contains(&row)).map(|hit| (hit, row))
    }

    /// Returns segment `index` in its own colours, or `None` if it is plain.
    pub fn painted(&self, index: usize, budget: &mut Budget) -> Option<Styled> {
        if let Some(known) = self.painted.borrow().get(&index) {
            return Some(known.clone());
        }
        if self.kind == Kind::Thought {
            // Summaries of reasoning have Markdown's bold lines for headings.
            let heading = self.lines().get(index).text.strip_prefix("**")?.strip_suffix("**")?;
            return Some(Styled::new(heading, Style::new().add_modifier(Modifier::BOLD)));
        }
        let (hit, row) = self.hit_at(index)?;
        let styled = paint_hit(hit, row, &self.lines().get(index).text, budget);
        if !budget.ran_out {
            self.painted.borrow_mut().insert(index, styled.clone());
        }
        Some(styled)
    }
}

/// Returns the words of `event`, without what the screen shows elsewhere.
fn describe(event: &Event) -> String {
    match event {
        Event::Intervened(Intervention::Call { .. }) => t!("trace-call-edited"),
        Event::End { ending: Ending::Stopped, .. } => t!("trace-stopped"),
        Event::End { ending: Ending::Failed, .. } => t!("trace-failed"),
        other => other.describe(),
    }
}

/// Colours one row of a search hit: the code as code, and the matching line marked.
fn paint_hit(hit: &Hit, row: usize, line: &str, budget: &mut Budget) -> Styled {
    let is_heading = row == hit.rows.start;
    let column = if is_heading && row != hit.marked { line.len() } else { hit.column };
    let (lead, code) = line.split_at(line.floor_char_boundary(column));
    let code = Code::new(&hit.path, Lines::default()).as_next(code, budget);
    if is_heading {
        Styled::new(lead, theme::ACCENT).then(code)
    } else if row == hit.marked {
        Styled::new(lead, theme::ATTENTION).then(code).on(theme::HIT)
    } else {
        Styled::new(lead, theme::DIM).then(code)
    }
}
