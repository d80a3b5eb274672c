//! Text that only grows, held as lines. A very long line is held in several segments, so that no
//! single piece is ever expensive to lay out.

const SEGMENT_BYTES: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Segment {
    /// The text, without its line ending.
    pub text: String,
    /// The line that it is part of, counted from 0.
    pub line: usize,
    /// Whether it continues an earlier segment of that line.
    pub continued: bool,
}

#[derive(Default)]
pub struct Lines {
    closed: Vec<Segment>,
    open: Segment,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let mut lines = Self::default();
        lines.push(text);
        lines.close();
        lines
    }

    /// Holds only some lines of a text, each with its number and its ending, in order.
    pub fn sparse<'a>(numbered: impl IntoIterator<Item = (usize, &'a [u8])>) -> Self {
        let mut lines = Self::default();
        for (number, line) in numbered {
            lines.open.line = number;
            lines.push(&String::from_utf8_lossy(line));
        }
        lines.close();
        lines
    }

    /// Appends `text`. The segments do not depend on how the text is cut into pushes.
    pub fn push(&mut self, text: &str) {
        for (index, mut rest) in text.split('\n').enumerate() {
            if index > 0 {
                if self.open.text.ends_with('\r') {
                    self.open.text.pop();
                }
                self.end_segment(false);
            }
            while !rest.is_empty() {
                if self.open.text.len() >= SEGMENT_BYTES {
                    let space = self.open.text.rfind(' ').filter(|at| at + 80 > SEGMENT_BYTES);
                    let word = space.map(|at| self.open.text.split_off(at + 1));
                    self.end_segment(true);
                    self.open.text = word.unwrap_or_default();
                }
                let room = rest.ceil_char_boundary(SEGMENT_BYTES - self.open.text.len());
                self.open.text.push_str(&rest[..room]);
                rest = &rest[room..];
            }
        }
    }

    /// Ends a last line that has no newline.
    pub fn close(&mut self) {
        if !self.open.text.is_empty() {
            self.end_segment(false);
        }
    }

    fn end_segment(&mut self, continued: bool) {
        let line = self.open.line + usize::from(!continued);
        let next = Segment { text: String::new(), line, continued };
        self.closed.push(std::mem::replace(&mut self.open, next));
    }

    /// Returns the segments that will not change.
    pub fn closed(&self) -> &[Segment] {
        &self.closed
    }

    pub fn open(&self) -> Option<&Segment> {
        Some(&self.open).filter(|open| !open.text.is_empty())
    }

    pub fn text(&self) -> String {
        let joint = |next: &Segment| if next.continued || next.line == 0 { "" } else { "\n" };
        let segments = self.closed.iter().chain([&self.open]);
        segments.flat_map(|segment| [joint(segment), &segment.text]).collect()
    }

    pub fn len(&self) -> usize {
        self.closed.len() + usize::from(self.open().is_some())
    }

    /// Returns the segment at `index`. The one after the closed segments is the open one.
    pub fn get(&self, index: usize) -> &Segment {
        self.closed.get(index).unwrap_or(&self.open)
    }

    pub fn line_count(&self) -> usize {
        self.open.line
    }

    pub fn segments_of(&self, line: usize) -> std::ops::Range<usize> {
        let before = |line| self.closed.partition_point(|segment| segment.line < line);
        before(line)..before(line + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_segments_that_add_up_to_it() {
        let long = "中 ab".repeat(5000);
        let lines = Lines::of(&format!("first\r\n{long}\nlast"));
        assert_eq!(lines.line_count(), 3);
        assert_eq!(lines.get(0).text, "first");
        let parts = &lines.closed()[lines.segments_of(1)];
        assert!(parts.iter().all(|part| part.text.len() < SEGMENT_BYTES + 4));
        assert_eq!(parts.iter().map(|part| &*part.text).collect::<String>(), long);
    }
}
