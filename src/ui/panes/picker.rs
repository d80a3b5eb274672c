//! A list that fills the screen, with a page on the selected item beside it or below it.

use std::cell::{Cell, RefCell};

use ratatui::layout::Rect;

use super::document::Document;
use super::{Canvas, Panel, split_bottom, split_left, view};
use crate::page::Block;
use crate::plain;
use crate::ui::keymap::shared::READER;
use crate::ui::keymap::{KeyAction, Keymap, PickerAction, bind, letter};
use crate::ui::text::{Budget, Motion, Row, Scroll, Styled, Wrap};
use crate::ui::theme;

/// From this width on, the page is beside the list.
const WIDE: u16 = 120;

#[rustfmt::skip]
pub static KEYMAP: Keymap = READER.extend(&[&[
    bind(&[letter('J')], KeyAction::Picker(PickerAction::ScrollPage(1)), "key-details-down").yielding(),
    bind(&[letter('K')], KeyAction::Picker(PickerAction::ScrollPage(-1)), "key-details-up").yielding(),
]]);

#[derive(Default)]
pub struct Picker {
    pub selected: usize,
    scroll: RefCell<Scroll>,
    page: Document,
    /// The rows of the list in the latest frame.
    height: Cell<usize>,
}

/// What a [`Picker`] shows in one frame.
pub struct Listing<'a> {
    pub title: Styled,
    /// The lines that stay above the list.
    pub header: Vec<Styled>,
    pub count: usize,
    /// Lays out an item in a width.
    pub item: &'a dyn Fn(usize, usize, &mut Budget) -> Styled,
    pub page_title: String,
    pub hints: Styled,
}

impl Picker {
    pub fn show(&mut self, blocks: Vec<Block>) {
        self.page = Document::default();
        self.page.fill(blocks);
    }

    /// Selects `item`, with some of those before it in view.
    pub fn jump_to(&mut self, item: usize) {
        self.selected = item;
        self.scroll.get_mut().put_on_top(item.saturating_sub(3));
    }

    /// Handles a key that moves in a list of `count` items, or in the page. Returns whether it was one.
    pub fn handle(&mut self, action: KeyAction, count: usize) -> bool {
        let wanted = match action {
            KeyAction::Move(Motion::Rows(rows)) => self.selected.saturating_add_signed(rows),
            KeyAction::Move(Motion::Pages(pages)) => {
                self.selected.saturating_add_signed(pages * self.height.get() as isize)
            }
            KeyAction::Move(Motion::Top) => 0,
            KeyAction::Move(Motion::Bottom) => count,
            KeyAction::Picker(PickerAction::ScrollPage(by)) => {
                self.page.scroll_mut().shift(Motion::Rows(3 * by));
                self.selected
            }
            _ => return false,
        };
        self.selected = wanted.min(count.saturating_sub(1));
        true
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, listing: Listing) {
        let area = view(canvas.buffer, area).area;
        let (list, page) = match area.width >= WIDE {
            true => split_left(area, 58),
            false => split_bottom(area, area.height * 2 / 5),
        };
        let panel = Panel::new(list, true);
        let (width, height) = panel.size();
        let mut header =
            Vec::from_iter(listing.header.iter().flat_map(|line| line.rows(width, Wrap::Words)));
        header.truncate(height.saturating_sub(3));
        self.height.set(height - header.len());
        let mut scroll = self.scroll.borrow_mut();
        scroll.reveal(self.selected..self.selected + 1);
        let mut window = scroll.window(listing.count, self.height.get(), |index| {
            let (mark, style) = super::selection(index == self.selected);
            let item = (listing.item)(index, width.saturating_sub(2), &mut canvas.budget);
            vec![Styled::new(mark, theme::KEY).then(item).row(width).style(style)]
        });
        window.rows.splice(..0, header);
        panel.draw(canvas.buffer, &listing.title, &window);
        panel.footnote(canvas.buffer, &listing.hints, 9);
        let panel = Panel::new(page, false);
        let window = self.page.window(panel.size(), false, &mut canvas.budget);
        panel.draw(canvas.buffer, &Styled::new(&listing.page_title, theme::STRONG), &window);
    }

    /// The room for the hints of a picker in `area`.
    pub fn hints_width(area: Rect) -> usize {
        let list = if area.width >= WIDE { split_left(area, 58).0 } else { area };
        usize::from(list.width).saturating_sub(13)
    }
}

/// The rows that show how far some work is.
pub fn progress_rows(progress: &crate::bus::ProgressHandle, width: usize) -> Vec<Row> {
    let progress = progress.read();
    let mut rows = Styled::new(&progress.activity, theme::ATTENTION).rows(width, Wrap::Words);
    let bar = (progress.total > 0)
        .then(|| plain::progress_bar(progress.done, progress.total, width.min(40)));
    rows.extend(bar.map(|bar| Styled::new(&bar, theme::ACCENT).row(width)));
    rows
}
