//! The change or command that waits for a decision, the one being written, or an earlier one.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{Canvas, Panel, band, draw_rows};
use crate::bus::Proposal;
use crate::plain;
use crate::ui::text::{Budget, Motion, Row, Scroll, Styled, Window, Wrap};
use crate::ui::theme;
use crate::ui::transcript::{Proposed, Sheet, SheetRow, Sign, Transcript};

pub struct DiffPane {
    /// What `sheet` was made from: proposals, by id and state, or a draft.
    source: Option<Vec<(u64, String)>>,
    sheet: Sheet,
    scroll: Scroll,
}

impl Default for DiffPane {
    fn default() -> Self {
        Self { source: Some(Vec::new()), sheet: Sheet::default(), scroll: Scroll::from_top() }
    }
}

impl DiffPane {
    pub fn shift(&mut self, motion: Motion) {
        self.scroll.shift(motion);
    }

    /// `step` is the one selected in the trace. A `footer` takes the pane's last row.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        panel: &Panel,
        transcript: &mut Transcript,
        step: Option<usize>,
        footer: Option<Styled>,
    ) {
        let (width, height) = panel.size();
        let height = height.saturating_sub(usize::from(footer.is_some()));
        let (title, sheet, empty) = match &mut transcript.draft {
            Some(draft) => {
                if self.source.take().is_some() {
                    self.scroll = Scroll::following();
                }
                let title = panel.title("Diff").and(&format!("  {}  ", draft.path), theme::STRONG);
                let title = title
                    .and(&format!("+{}", draft.added), theme::GOOD)
                    .and("  writing…", theme::THOUGHT);
                (title, &mut draft.sheet, "")
            }
            None => {
                let shown = proposals(transcript, step);
                self.load(shown);
                let empty = match step {
                    Some(_) => "This step changed nothing.",
                    None => "Changes and commands appear here before they happen.",
                };
                (title(panel, shown), &mut self.sheet, empty)
            }
        };
        let window = match sheet.rows.len() {
            0 => Window {
                rows: Styled::new(empty, theme::DIM).rows(width, Wrap::Words),
                ..Window::default()
            },
            count => self
                .scroll
                .window(count, height, |index| lay_out(sheet, index, width, &mut canvas.budget)),
        };
        panel.draw(canvas.buffer, &title, &window);
        if let (Some(footer), Some(place)) = (footer, panel.inner().rows().next_back()) {
            let place = Rect { x: place.x - 1, width: place.width + 2, ..place };
            let mut row = footer.row(width).style(theme::SELECTED);
            row.spans.insert(0, Span::raw(" "));
            draw_rows(canvas.buffer, place, &[row]);
        }
    }

    fn load(&mut self, proposals: &[Proposed]) {
        let source =
            Some(proposals.iter().map(|proposed| (proposed.id, proposed.state())).collect());
        if source == self.source {
            return;
        }
        *self = Self { source, ..Self::default() };
        for proposed in proposals {
            if proposals.len() > 1 {
                self.sheet.rows.push(SheetRow::Heading(match &proposed.proposal {
                    Proposal::Change(change) => {
                        format!("{}  {}", change.summary(), proposed.state())
                    }
                    Proposal::Command { .. } => format!("Command  {}", proposed.state()),
                }));
            }
            self.sheet.add(&proposed.proposal);
        }
    }
}

fn proposals(transcript: &Transcript, step: Option<usize>) -> &[Proposed] {
    if let Some(waiting) = transcript.review() {
        return std::slice::from_ref(waiting);
    }
    let latest = transcript.steps.last().filter(|latest| !latest.proposals.is_empty());
    let at = |index: Option<usize>| transcript.steps.get(index?);
    let step = at(step).or(latest).or(at(transcript.featured));
    step.map_or(&[], |step| &step.proposals)
}

fn title(panel: &Panel, shown: &[Proposed]) -> Styled {
    let title = panel.title("Diff");
    let [proposed] = shown else {
        return title;
    };
    let title = match &proposed.proposal {
        Proposal::Command { command, .. } => match command.lines().count() {
            lines @ 2.. => title.and(&format!("  command of {lines} lines"), theme::ATTENTION),
            _ => title.and("  command", theme::STRONG),
        },
        Proposal::Change(change) => change.files.iter().fold(title, |title, file| {
            let (added, removed) = file.counts();
            let extent = match (&file.before, file.hunk_count()) {
                (None, _) => "  new file".into(),
                _ if file.after.is_none() => "  delete the file".into(),
                (_, hunks @ 2..) => format!("  {}", plain::counted(hunks, "hunk")),
                _ => String::new(),
            };
            let path = ending(file.path.as_str(), panel.size().0.saturating_sub(24).max(16));
            title
                .and(&format!("  {path}  "), theme::STRONG)
                .and(&format!("+{added} "), theme::GOOD)
                .and(&format!("−{removed}"), theme::BAD)
                .and(&extent, theme::DIM)
        }),
    };
    match proposed.decision {
        Some(_) => title.and(&format!("  {}", proposed.state()), theme::ACCENT),
        None => title,
    }
}

/// A long path loses its start, never the file's name.
fn ending(path: &str, width: usize) -> String {
    match path.len().checked_sub(width) {
        Some(excess @ 1..) => format!("…{}", &path[path.ceil_char_boundary(excess)..]),
        _ => path.into(),
    }
}

fn lay_out(sheet: &mut Sheet, index: usize, width: usize, budget: &mut Budget) -> Vec<Row> {
    let (code, segment, sign, numbers) = match &sheet.rows[index] {
        SheetRow::Heading(text) => {
            return Styled::new(text, theme::STRONG).rows(width, Wrap::Anywhere);
        }
        SheetRow::Note(text) => return Styled::new(text, theme::DIM).rows(width, Wrap::Words),
        &SheetRow::Code { code, segment, sign, old, new } => {
            (&mut sheet.codes[code], segment, sign, [old, new])
        }
    };
    let (mark, mark_style, background) = match sign {
        Sign::Same => ("  ", theme::TEXT, theme::TEXT),
        Sign::Removed => ("- ", theme::BAD, theme::REMOVED),
        Sign::Added => ("+ ", theme::GOOD, theme::ADDED),
        Sign::Shell if segment == 0 => ("$ ", theme::ATTENTION, theme::CODE),
        Sign::Shell => ("> ", theme::ATTENTION, theme::CODE),
    };
    let continued = code.lines.get(segment).continued;
    let digits = sheet.last_line.to_string().len().max(2);
    let number = |line: Option<usize>| match line {
        _ if sign == Sign::Shell => String::new(),
        Some(line) => format!("{:>digits$} ", line + 1),
        None => " ".repeat(digits + 1),
    };
    let gutter =
        [Span::styled(numbers.map(number).concat(), theme::DIM), Span::styled(mark, mark_style)];
    let mut rows = code.segment(segment, budget).hanging(&gutter, width, Wrap::Anywhere);
    // A wrapped line must not pass for two, least of all in a command.
    let wrapped = Span::styled(format!("{}↳ ", " ".repeat(gutter[0].width())), theme::DIM);
    for (index, row) in rows.iter_mut().enumerate().skip(usize::from(!continued)) {
        row.spans.splice(..if index == 0 { 2 } else { 1 }, [wrapped.clone()]);
    }
    rows.into_iter().map(|row| band(row, width, background).into()).collect()
}
