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

const BOTTOM: Place = (usize::MAX, 0);

/// A search that needs longer goes on in the next frame.
const SEARCH_SHARE: Duration = Duration::from_millis(8);
const FEWEST_SEARCHED: usize = 50;

/// A search under way.
struct Search {
    /// The text to find, in lower case.
    text: String,
    by: isize,
    /// Where the search began. It is `None` until a frame has said where the view is.
    from: Option<Place>,
    /// How many items it has been through.
    distance: usize,
}

/// A scroll position. By default it starts at the top.
#[derive(Default)]
pub struct Scroll {
    /// The first row in view. It is past the last item while the view follows the bottom.
    top: Place,
    /// Whether the view follows the bottom once it gets there.
    follows: bool,
    /// Motions wait for the next frame, which knows the size.
    rows: isize,
    pages: isize,
    reveal: Option<Range<usize>>,
    search: Option<Search>,
    /// Where the latest search ended.
    pub found: Option<Place>,
}

/// The rows that are in view.
#[derive(Default)]
pub struct Window {
    pub rows: Vec<Row>,
    /// The items that the rows belong to.
    pub items: Range<usize>,
    pub more_above: bool,
    pub more_below: bool,
}

impl Window {
    /// Creates a window of `height` rows onto `count` items of one row each, from the item `first` on.
    pub fn of(count: usize, first: usize, height: usize, row: impl Fn(usize) -> Row) -> Self {
        let items = first..count.min(first + height);
        let (more_above, more_below) = (first > 0, items.end < count);
        Self { rows: items.clone().map(row).collect(), items, more_above, more_below }
    }
}

impl Scroll {
    pub fn following() -> Self {
        Self { top: BOTTOM, follows: true, ..Self::default() }
    }

    pub fn shift(&mut self, motion: Motion) {
        // A search that ended later would take the view away again.
        self.search.take_if(|search| search.from.is_some());
        match motion {
            Motion::Rows(rows) => self.rows += rows,
            Motion::Pages(pages) => self.pages += pages,
            Motion::Top => self.put_on_top(0),
            Motion::Bottom => self.put_on_top(BOTTOM.0),
        }
    }

    /// Scrolls `item` as close to the top as it will go, and drops the motions that were waiting.
    pub fn put_on_top(&mut self, item: usize) {
        self.top = (item, 0);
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
        self.search = Some(Search { text: text.to_lowercase(), by, from: self.found, distance: 0 });
    }

    /// Whether a frame has begun a search, and left some of it for the next.
    pub fn is_seeking(&self) -> bool {
        self.search.as_ref().is_some_and(|search| search.from.is_some())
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
            (item, row) if item < count => {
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
        if let Some(mut search) = self.search.take() {
            self.found = items.find(&mut search, top);
            let in_view = top..items.forward(top, height);
            match self.found {
                Some(found) if !in_view.contains(&found) => top = items.back(found, height / 3),
                None if count > 0 && search.distance <= count => self.search = Some(search),
                _ => {}
            }
        }
        let more_below = items.forward(top, height) < end;
        if !more_below {
            top = items.back(end, height);
        }
        self.top = if self.follows && !more_below { BOTTOM } else { top };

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

/// The items of one frame, each laid out at most once.
struct Items<F> {
    lay_out: F,
    laid_out: HashMap<usize, Vec<Row>>,
    count: usize,
}

impl<F: FnMut(usize) -> Vec<Row>> Items<F> {
    fn rows(&mut self, item: usize) -> &mut Vec<Row> {
        self.laid_out.entry(item).or_insert_with(|| (self.lay_out)(item))
    }

    /// Goes on with `search` for as long as this frame has time. `top` is where a new search starts.
    fn find(&mut self, search: &mut Search, top: Place) -> Option<Place> {
        let (count, by) = (self.count, search.by);
        let from = *search.from.insert(search.from.filter(|from| from.0 < count).unwrap_or(top));
        let (began, at_least) = (Instant::now(), search.distance + FEWEST_SEARCHED);
        while count > 0 && search.distance <= count {
            let distance = search.distance;
            if distance >= at_least && began.elapsed() >= SEARCH_SHARE {
                break;
            }
            search.distance += 1;
            let item = if by < 0 { from.0 + count - distance } else { from.0 + distance } % count;
            let is_past = |row| if by < 0 { row < from.1 } else { row >= from.1 + by as usize };
            let hits = rows_with(&search.text, &(self.lay_out)(item));
            let mut hits = hits.into_iter().filter(|&row| distance > 0 || is_past(row));
            if let Some(row) = if by < 0 { hits.next_back() } else { hits.next() } {
                return Some((item, row));
            }
        }
        None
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

/// Returns the rows in which `text` starts, ignoring case. It may run on into the next row.
fn rows_with(text: &str, rows: &[Row]) -> Vec<usize> {
    let rows = Vec::from_iter(rows.iter().map(|row| row.to_string().trim().to_lowercase()));
    let has_text = |&row: &usize| match rows.get(row + 1) {
        Some(next) if !next.contains(text) => format!("{} {next}", rows[row]).contains(text),
        _ => rows[row].contains(text),
    };
    (0..rows.len()).filter(has_text).collect()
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
        let (mut scroll, mut frames) = (Scroll::default(), 0);
        let slowly = |item: usize| {
            std::thread::sleep(SEARCH_SHARE / 40);
            vec![Row::from(format!("item {item}"))]
        };
        for (text, found) in [("Item 199", Some((199, 0))), ("absent", None)] {
            scroll.seek(text, 0);
            while scroll.search.is_some() {
                scroll.window(200, 3, slowly);
                frames += 1;
                assert_eq!(scroll.is_seeking(), scroll.search.is_some());
            }
            assert_eq!(scroll.found, found);
        }
        assert!(frames >= 8, "{frames}");
    }
}
