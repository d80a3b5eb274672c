//! The panes of the main screen, and the widgets that they share with the layers. A pane owns its
//! scroll position and selection, and reads the rest from the transcript.

pub mod chat;
pub mod completion;
pub mod diff;
pub mod document;
pub mod picker;
pub mod prompt;
pub mod stop;
pub mod trace;
pub mod welcome;

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::text::Span;
use ratatui::widgets::{Block, BorderType, Borders, Widget};

use super::keymap::Pane;
use super::room::Room;
use super::text::{Budget, Row, Styled, Window};
use super::theme;
use crate::locale::t;

/// A frame that is being drawn.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub budget: Budget,
    pub seen: Seen,
}

/// What a frame showed. Drawing changes no state, so the runner feeds this back to the app.
#[derive(Default)]
pub struct Seen {
    pub caret: Option<Position>,
    /// Another frame would show more, though nothing has changed.
    pub is_unfinished: bool,
    /// A progress bar is on screen, and moves without any event.
    pub is_animated: bool,
    /// The window had no room for anything but a request for more.
    pub is_too_small: bool,
    /// The diff pane of the live session was on screen, with nothing over it.
    pub shows_diff: bool,
    /// Where each pane or its tab is.
    pub areas: Vec<(Pane, Rect)>,
    /// The room of the diff pane, if the next frame is to give it no less.
    pub held: Option<Room>,
    /// The nearest part of the review in view, if the current one has been scrolled away.
    pub nearest_part: Option<usize>,
    /// The rows and columns that an attached command's terminal has room for.
    pub terminal_size: Option<(u16, u16)>,
}

/// A box with a title.
pub struct Panel {
    pub area: Rect,
    pub border: Style,
}

impl Panel {
    pub fn new(area: Rect, focused: bool) -> Self {
        Self { area, border: if focused { theme::ACCENT } else { theme::BORDER } }
    }

    pub fn inner(&self) -> Rect {
        self.area.inner(Margin::new(2, 1))
    }

    pub fn size(&self) -> (usize, usize) {
        (self.inner().width.into(), self.inner().height.into())
    }

    pub fn has_focus(&self) -> bool {
        self.border != theme::BORDER
    }

    /// Styles the title of a pane. A mark shows that it has the keyboard, so that colour need not.
    pub fn title(&self, name: &str) -> Styled {
        match self.border {
            theme::BORDER => Styled::new(name, theme::STRONG),
            border => Styled::new(&format!("● {name}"), border.patch(theme::STRONG)),
        }
    }

    pub fn draw(&self, buffer: &mut Buffer, title: &Styled, window: &Window) {
        // A block restyles every cell that it covers, which is slow, so each edge is a block of its own.
        let edge = |side| {
            let block = Block::new().borders(side | Borders::LEFT | Borders::RIGHT);
            block.border_type(BorderType::Rounded).border_style(self.border)
        };
        let (mut top, mut bottom) = (edge(Borders::TOP), edge(Borders::BOTTOM));
        let room = self.size().0.saturating_sub(if window.more_above { 4 } else { 0 });
        if title.width() > 0 {
            top = top.title(in_border(title.row(room)));
        }
        if window.more_above {
            top = top.title(in_border(Span::styled("↑", theme::DIM).into()).right_aligned());
        }
        if window.more_below {
            let more = Span::styled(t!("pane-more-below"), theme::ATTENTION);
            bottom = bottom.title_bottom(in_border(more.into()).right_aligned());
        }
        let (area, sides) = (self.area, edge(Borders::NONE));
        let places = [
            area.columns().next(),
            area.columns().next_back(),
            area.rows().next(),
            area.rows().next_back(),
        ];
        for (block, place) in [&sides, &sides, &top, &bottom].into_iter().zip(places) {
            block.render(place.unwrap_or_default(), buffer);
        }
        draw_rows(buffer, self.inner(), &window.rows);
    }

    /// Draws `rows`, all of which fit.
    pub fn draw_all(&self, buffer: &mut Buffer, title: &Styled, rows: Vec<Row>) {
        self.draw(buffer, title, &Window { rows, ..Window::default() });
    }

    /// Puts `note` in the bottom border, and keeps `spared` cells free to the right of it.
    pub fn footnote(&self, buffer: &mut Buffer, note: &Styled, spared: usize) {
        if let Some(bottom) = self.area.rows().next_back().filter(|_| note.width() > 0) {
            let row = in_border(note.row(self.size().0.saturating_sub(spared)));
            buffer.set_line(bottom.x + 1, bottom.y, &row, bottom.width.saturating_sub(2));
        }
    }
}

/// Prepares `row` to stand in a border: it gets a blank on each side, and none of the border's style.
fn in_border(mut row: Row) -> Row {
    row.spans.insert(0, Span::raw(" "));
    row.push_span(" ");
    row.style(Style::reset())
}

/// Draws `rows` from the top of `area`. A row's own style fills its whole width.
pub fn draw_rows(buffer: &mut Buffer, area: Rect, rows: &[Row]) {
    for (row, place) in rows.iter().zip(area.rows()) {
        if row.style != theme::TEXT {
            buffer.set_style(place, row.style);
        }
        buffer.set_line(place.x, place.y, row, place.width);
    }
}

/// Fills `row` up to `width` with blanks.
pub fn pad(row: &mut Row, width: usize, style: Style) {
    row.push_span(Span::styled(" ".repeat(width.saturating_sub(row.width())), style));
}

/// Puts `row` on a `background` that is `width` cells wide, after `lead`.
fn band(lead: impl Into<Span<'static>>, mut row: Row, width: usize, background: Style) -> Row {
    pad(&mut row, width, theme::TEXT);
    for span in &mut row.spans {
        span.style = background.patch(span.style);
    }
    row.spans.insert(0, lead.into());
    row
}

/// Clears a box of at most this size in the middle of `area`.
pub fn popup(buffer: &mut Buffer, area: Rect, width: u16, height: u16) -> Panel {
    let (width, height) = (width.min(area.width), height.min(area.height));
    let (x, y) = (area.x + (area.width - width) / 2, area.y + (area.height - height) / 2);
    let place = Rect::new(x, y, width, height);
    // One cell wider on each side, so that no wide character behind it reaches into its border.
    let cleared = Rect::new(x.saturating_sub(1), y, width + 2, height).intersection(area);
    ratatui::widgets::Clear.render(cleared, buffer);
    Panel::new(place, true)
}

/// Clears a box that takes all of `area`.
pub fn view(buffer: &mut Buffer, area: Rect) -> Panel {
    popup(buffer, area, area.width, area.height)
}

/// Returns the mark and the style of a row in a list.
pub fn selection(is_selected: bool) -> (&'static str, Style) {
    if is_selected { ("▸ ", theme::SELECTED) } else { ("  ", theme::TEXT) }
}

/// Splits `area` into the rest and its last `height` rows.
pub fn split_bottom(area: Rect, height: u16) -> (Rect, Rect) {
    let height = height.min(area.height);
    let top = Rect { height: area.height - height, ..area };
    (top, Rect { y: top.bottom(), height, ..area })
}

/// Splits `area` into its left `percent` and the rest.
pub fn split_left(area: Rect, percent: u32) -> (Rect, Rect) {
    let width = (u32::from(area.width) * percent / 100) as u16;
    (Rect { width, ..area }, Rect { x: area.x + width, width: area.width - width, ..area })
}
