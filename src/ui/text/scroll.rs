//! Scrolls through items whose heights are not known until they are laid out. The position is an
//! item and a row in it, so only the items near it are ever laid out, also after a resize.

use std::collections::HashMap;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::Row;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Rows(isize),
    Pages(isize),
    Top,
    Bottom,
}

/// An item, and a row in it.
type Place = (usize, usize);

/// A search that needs longer goes on in the next frame.
const SEARCH_SHARE: Duration = Duration::from_millis(8);
const FEWEST_SEARCHED: usize = 50;

/// A search under way.
struct Wanted {
    /// The text to find, in lower case.
    text: String,
    by: isize,
    /// Where the search began. It is `None` until a frame has said where the view is.
    from: Option<Place>,
    /// How many items it has been through.
    distance: usize,
}

pub struct Scroll {
    /// The first row in view, or `None` while the view follows the bottom.
    top: Option<Place>,
    /// Whether the view follows the bottom once it gets there.
    follows: bool,
    /// Motions wait for the next frame, which knows the size.
    rows: isize,
    pages: isize,
    reveal: Option<Range<usize>>,
    wanted: Option<Wanted>,
    /// Where the latest search ended.
    pub found: Option<Place>,
}

#[derive(Default)]
pub struct Window {
    pub rows: Vec<Row>,
    /// The items that the rows belong to.
    pub items: Range<usize>,
    pub more_above: bool,
    pub more_below: bool,
}

impl Default for Scroll {
    fn default() -> Self {
        Self::from_top()
    }
}

impl Scroll {
    pub fn following() -> Self {
        Self {
            top: None,
            follows: true,
            rows: 0,
            pages: 0,
            reveal: None,
            wanted: None,
            found: None,
        }
    }

    pub fn from_top() -> Self {
        Self { top: Some((0, 0)), follows: false, ..Self::following() }
    }

    pub fn shift(&mut self, motion: Motion) {
        // A search that ended later would take the view away again.
        self.wanted.take_if(|wanted| wanted.from.is_some());
        match motion {
            Motion::Rows(rows) => self.rows += rows,
            Motion::Pages(pages) => self.pages += pages,
            Motion::Top => self.jump(Some((0, 0))),
            Motion::Bottom => self.jump(None),
        }
    }

    /// Scrolls `item` as close to the top as it will go.
    pub fn put_on_top(&mut self, item: usize) {
        self.jump(Some((item, 0)));
    }

    /// Sets the position, and drops the motions that were waiting.
    fn jump(&mut self, top: Option<Place>) {
        self.top = top;
        self.rows = 0;
        self.pages = 0;
    }

    /// Moves as little as will bring `items` into view, or the first of them.
    pub fn reveal(&mut self, items: Range<usize>) {
        self.reveal = Some(items);
    }

    /// Finds the next or the previous row with `text`, or with `by` 0 the first from here on. It wraps around.
    pub fn seek(&mut self, text: &str, by: isize) {
        let by = if self.found.is_some() { by } else { by.min(0) };
        self.wanted = Some(Wanted { text: text.to_lowercase(), by, from: self.found, distance: 0 });
    }

    /// Whether a frame has begun a search, and left some of it for the next.
    pub fn is_seeking(&self) -> bool {
        self.wanted.as_ref().is_some_and(|wanted| wanted.from.is_some())
    }

    pub fn window(
        &mut self,
        count: usize,
        height: usize,
        lay_out: impl FnMut(usize) -> Vec<Row>,
    ) -> Window {
        let mut items = Items { lay_out, laid_out: HashMap::new(), count };
        let end = (count, 0);
        let mut top = match self.top {
            Some((item, row)) if item < count => {
                (item, row.min(items.rows(item).len().saturating_sub(1)))
            }
            _ => items.back(end, height),
        };
        let page = height.saturating_sub(1).max(1) as isize;
        top = match std::mem::take(&mut self.rows) + std::mem::take(&mut self.pages) * page {
            up @ ..0 => items.back(top, up.unsigned_abs()),
            down => items.forward(top, down.unsigned_abs()),
        };
        if let Some(wanted) = self.reveal.take().filter(|wanted| wanted.end <= count) {
            top = top.max(items.back((wanted.end, 0), height)).min((wanted.start, 0));
        }
        if let Some(mut wanted) = self.wanted.take() {
            self.found = items.find(&mut wanted, top);
            self.wanted = Some(wanted)
                .filter(|wanted| self.found.is_none() && count > 0 && wanted.distance <= count);
            if let Some(found) =
                self.found.filter(|found| !(top..items.forward(top, height)).contains(found))
            {
                top = items.back(found, height / 3);
            }
        }
        let more_below = items.forward(top, height) < end;
        if !more_below {
            top = items.back(end, height);
        }
        self.top = Some(top).filter(|_| more_below || !self.follows);

        let (mut rows, mut shown) = (Vec::new(), top.0..top.0);
        for item in top.0..count {
            if rows.len() == height {
                break;
            }
            shown.end = item + 1;
            let skipped = if item == top.0 { top.1 } else { 0 };
            let room = height - rows.len();
            rows.extend(std::mem::take(items.rows(item)).into_iter().skip(skipped).take(room));
        }
        Window { rows, items: shown, more_above: top > (0, 0), more_below }
    }
}

struct Items<F> {
    lay_out: F,
    laid_out: HashMap<usize, Vec<Row>>,
    count: usize,
}

impl<F: FnMut(usize) -> Vec<Row>> Items<F> {
    fn rows(&mut self, item: usize) -> &mut Vec<Row> {
        self.laid_out.entry(item).or_insert_with(|| (self.lay_out)(item))
    }

    fn find(&mut self, wanted: &mut Wanted, top: Place) -> Option<Place> {
        let (count, text, by, first) =
            (self.count, wanted.text.as_str(), wanted.by, wanted.distance);
        let from = *wanted.from.insert(wanted.from.filter(|from| from.0 < count).unwrap_or(top));
        let began = Instant::now();
        let has_time =
            |distance: &usize| distance - first < FEWEST_SEARCHED || began.elapsed() < SEARCH_SHARE;
        (first..=count).filter(|_| count > 0).take_while(has_time).find_map(|distance| {
            wanted.distance = distance + 1;
            let item = if by < 0 { from.0 + count - distance } else { from.0 + distance } % count;
            let rows = Vec::from_iter(
                (self.lay_out)(item).iter().map(|row| row.to_string().trim().to_lowercase()),
            );
            let is_wrapped = |row: usize| {
                rows.get(row + 1).is_some_and(|next| {
                    !next.contains(text) && format!("{} {next}", rows[row]).contains(text)
                })
            };
            let is_beyond = |row: usize| {
                distance > 0
                    || if by < 0 { row < from.1 } else { row >= from.1 + by.unsigned_abs() }
            };
            let mut hits = (0..rows.len())
                .filter(|&row| is_beyond(row) && (rows[row].contains(text) || is_wrapped(row)));
            if by < 0 { hits.next_back() } else { hits.next() }.map(|row| (item, row))
        })
    }

    fn back(&mut self, (mut item, mut row): Place, mut by: usize) -> Place {
        while by > row && item > 0 {
            by -= row;
            item -= 1;
            row = self.rows(item).len();
        }
        (item, row.saturating_sub(by))
    }

    fn forward(&mut self, (mut item, row): Place, by: usize) -> Place {
        let mut row = row + by;
        while item < self.count {
            match row.checked_sub(self.rows(item).len()) {
                Some(rest) => (item, row) = (item + 1, rest),
                None => return (item, row),
            }
        }
        (self.count, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rows of items that have two rows each, and how many items were laid out for them.
    fn shown(scroll: &mut Scroll, count: usize) -> (String, usize) {
        let mut laid_out = 0;
        let window = scroll.window(count, 3, |item| {
            laid_out += 1;
            vec![format!("{item}a ").into(), format!("{item}b ").into()]
        });
        (window.rows.iter().map(Row::to_string).collect(), laid_out)
    }

    #[test]
    fn it_follows_only_from_the_bottom() {
        let mut scroll = Scroll::following();
        assert_eq!(shown(&mut scroll, 3).0, "1b 2a 2b ");
        scroll.shift(Motion::Rows(-1));
        assert_eq!(shown(&mut scroll, 3).0, "1a 1b 2a ");
        assert_eq!(shown(&mut scroll, 4).0, "1a 1b 2a ");
        scroll.shift(Motion::Pages(9));
        assert_eq!(shown(&mut scroll, 4).0, "2b 3a 3b ");
        assert_eq!(shown(&mut scroll, 5).0, "3b 4a 4b ");
    }

    #[test]
    fn only_what_is_near_the_window_is_laid_out() {
        let mut scroll = Scroll::following();
        assert_eq!(shown(&mut scroll, 1_000_000).1, 2);
        scroll.reveal(7..8);
        assert_eq!(shown(&mut scroll, 1_000_000), ("7a 7b 8a ".into(), 5));
    }

    #[test]
    fn a_long_search_is_spread_over_frames() {
        let (mut scroll, mut frames) = (Scroll::from_top(), 0);
        let slowly = |item: usize| {
            std::thread::sleep(SEARCH_SHARE / 40);
            vec![Row::from(format!("item {item}"))]
        };
        for (text, found) in [("Item 199", Some((199, 0))), ("absent", None)] {
            scroll.seek(text, 0);
            while scroll.wanted.is_some() {
                scroll.window(200, 3, slowly);
                frames += 1;
                assert_eq!(scroll.is_seeking(), scroll.wanted.is_some());
            }
            assert_eq!(scroll.found, found);
        }
        assert!(frames >= 8, "{frames}");
    }
}
