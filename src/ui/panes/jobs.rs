//! The list of jobs with the output of one of them, or the terminal of the one that the user is attached to.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use super::{Panel, overlay};
use crate::bus::{JobState, JobView};
use crate::plain;
use crate::ui::jobs::Jobs;
use crate::ui::text::{Row, Styled, Window, Wrap};
use crate::ui::theme;

fn line(job: &JobView) -> Styled {
    let (state, style) = match &job.state {
        JobState::Running => ("running", theme::GOOD),
        JobState::Waiting { hidden: false } => ("waiting for input", theme::ATTENTION),
        JobState::Waiting { hidden: true } => ("waiting for hidden input", theme::ATTENTION),
        JobState::Ended(how) => (how.as_str(), theme::DIM),
    };
    Styled::said(&job.id.map_or("Command".into(), |id| format!("Job {id}")), theme::STRONG)
        .say(&format!("  {state}"), style)
        .say(if job.stays { "  stays after stepglass" } else { "" }, theme::ATTENTION)
        .and(&format!("  $ {}", plain::first_line(&job.command, 300)), theme::TEXT)
}

pub fn panel(buffer: &mut Buffer, area: Rect) -> Panel {
    overlay(buffer, area, area.width, area.height)
}

/// Gives the caret of the terminal, if one is shown.
pub fn draw(buffer: &mut Buffer, panel: &Panel, jobs: &Jobs, keys: &Styled) -> Option<Position> {
    let (width, height) = panel.size();
    if let Some((terminal, job)) =
        jobs.attached.as_ref().and_then(|it| it.terminal.as_ref()).zip(jobs.current())
    {
        let screen = terminal.screen();
        let rows = (0..screen.size().0).map(|row| terminal_row(screen, row)).collect();
        panel.draw(buffer, &line(job), &Window { rows, ..Window::default() });
        panel.footnote(buffer, keys, 0);
        let ((row, column), inner) = (screen.cursor_position(), panel.inner());
        return (!screen.hide_cursor()).then(|| Position::new(inner.x + column, inner.y + row));
    }
    let listed = (height / 3).max(1);
    let mut rows: Vec<Row> = Vec::new();
    for (index, job) in
        jobs.all.iter().enumerate().skip((jobs.selected + 1).saturating_sub(listed)).take(listed)
    {
        let is_selected = index == jobs.selected;
        let mut row = line(job).row(width.saturating_sub(2)).style(if is_selected {
            theme::SELECTED
        } else {
            theme::TEXT
        });
        row.spans.insert(0, Span::styled(if is_selected { "▸ " } else { "  " }, theme::KEY));
        rows.push(row);
    }
    match jobs.current() {
        None => {
            rows = Styled::said(
                "No jobs. A server or other command that goes on running appears here.",
                theme::DIM,
            )
            .rows(width, Wrap::Words)
        }
        Some(job) => {
            rows.push(
                Span::styled(format!("process {} {}", job.pid, "─".repeat(width)), theme::BORDER)
                    .into(),
            );
            let output: Vec<Row> = job
                .tail
                .iter()
                .flat_map(|line| Styled::inked(line).rows(width, Wrap::Anywhere))
                .collect();
            let skipped = output.len().saturating_sub(height.saturating_sub(rows.len()));
            rows.extend(output.into_iter().skip(skipped));
        }
    }
    panel.draw(buffer, &Styled::said("Jobs", theme::STRONG), &Window { rows, ..Window::default() });
    panel.footnote(buffer, keys, 0);
    None
}

fn terminal_row(screen: &vt100::Screen, row: u16) -> Row {
    let colour = |colour| match colour {
        vt100::Color::Default => Color::Reset,
        vt100::Color::Idx(index) => Color::Indexed(index),
        vt100::Color::Rgb(red, green, blue) => Color::Rgb(red, green, blue),
    };
    let mut styled = Styled::default();
    for cell in (0..screen.size().1)
        .filter_map(|column| screen.cell(row, column))
        .filter(|it| !it.is_wide_continuation())
    {
        let marks = [
            (cell.bold(), Modifier::BOLD),
            (cell.underline(), Modifier::UNDERLINED),
            (cell.inverse(), Modifier::REVERSED),
        ];
        let modifiers = marks.into_iter().filter(|(is_set, _)| *is_set).map(|(_, it)| it).collect();
        let style = Style::new()
            .fg(colour(cell.fgcolor()))
            .bg(colour(cell.bgcolor()))
            .add_modifier(modifiers);
        styled.push(&if cell.has_contents() { cell.contents() } else { " ".into() }, style);
    }
    Row::from(styled.spans(0..styled.text().len()))
}
