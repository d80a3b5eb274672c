//! One labelled part of a step in the trace pane.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use crate::bus::{Detail, Hit, Kind, Observation, StyledLine};
use crate::plain;
use crate::ui::text::{Budget, Code, Lines, Styled};
use crate::ui::theme;

pub struct Section {
    pub kind: Kind,
    source: Source,
    /// Its text in lines, from when it is first drawn.
    lines: OnceCell<Box<Lines>>,
    /// The segments that have colours of their own, by their index.
    painted: RefCell<HashMap<usize, Styled>>,
}

enum Source {
    /// It is still growing, and a logged event will replace it.
    Live,
    Text(String),
    Observation(Box<Observation>),
}

impl Section {
    fn new(kind: Kind, source: Source) -> Self {
        Self { kind, source, lines: OnceCell::new(), painted: RefCell::default() }
    }

    pub(super) fn of_text(kind: Kind, text: String) -> Self {
        Self::new(kind, Source::Text(text))
    }

    pub(super) fn of_observation(kind: Kind, observation: &Observation) -> Self {
        Self::new(kind, Source::Observation(Box::new(observation.clone())))
    }

    /// The start of a section that is still arriving.
    pub(super) fn live(kind: Kind, text: &str) -> Self {
        let mut lines = Lines::default();
        lines.push(text);
        Self { lines: Box::new(lines).into(), ..Self::new(kind, Source::Live) }
    }

    /// The last lines of a running command, in its colours.
    pub(super) fn of_output(output: &[StyledLine]) -> Self {
        let painted = Vec::from_iter(output.iter().map(Styled::of_output));
        let text: String =
            painted.iter().map(|line| format!("{}\n", plain::clip(line.text(), 4000))).collect();
        let painted = RefCell::new(painted.into_iter().enumerate().collect());
        Self { painted, ..Self::live(Kind::Output, &text) }
    }

    pub(super) fn push(&mut self, text: &str) {
        if let Some(lines) = self.lines.get_mut() {
            lines.push(text);
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Live)
    }

    pub fn text(&self) -> String {
        let trimmed = |text: &str| text.trim_start_matches('\n').trim_end().into();
        match &self.source {
            Source::Live => self.lines.get().map(|lines| lines.text()).unwrap_or_default(),
            Source::Text(text) => trimmed(text),
            Source::Observation(observation) => trimmed(&observation.text.read()),
        }
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Box::new(Lines::of(&self.text())))
    }

    pub fn detail(&self) -> Option<&Detail> {
        match &self.source {
            Source::Observation(observation) => observation.detail.as_ref(),
            Source::Live | Source::Text(_) => None,
        }
    }

    /// The search hit that segment `index` is a row of, and which row of the result that is.
    fn hit_at(&self, index: usize) -> Option<(&Hit, usize)> {
        let Source::Observation(observation) = &self.source else { return None };
        let Some(Detail::Hits { hits }) = &observation.detail else { return None };
        let row = self.lines().get(index).line.checked_sub(observation.preface_lines)?;
        hits.iter().find(|hit| hit.rows.contains(&row)).map(|hit| (hit, row))
    }

    /// Whether segment `index` is a line around a search hit, which a brief view leaves out.
    pub fn is_around_hit(&self, index: usize) -> bool {
        self.hit_at(index).is_some_and(|(hit, row)| row != hit.rows.start && row != hit.marked)
    }

    /// Segment `index` in its own colours, or `None` if it is plain.
    pub fn painted(&self, index: usize, budget: &mut Budget) -> Option<Styled> {
        if let Some(known) = self.painted.borrow().get(&index) {
            return Some(known.clone());
        }
        let (hit, row) = self.hit_at(index)?;
        let styled = paint_hit(hit, row, &self.lines().get(index).text, budget);
        if !budget.ran_out {
            self.painted.borrow_mut().insert(index, styled.clone());
        }
        Some(styled)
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
