//! The start and the end of a command's output, in constant memory.

use crate::plain;

const GLIMPSE_BYTES: usize = 1024;

pub struct Output {
    budget: usize,
    head: Vec<u8>,
    /// Trimmed only when it is twice as long as needed, so trimming costs little per byte.
    tail: Vec<u8>,
    total: u64,
}

impl Output {
    /// Keeps about `budget` bytes: a third from the start, the rest from the end, where errors are.
    pub fn new(budget: usize) -> Self {
        Self { budget, head: Vec::new(), tail: Vec::new(), total: 0 }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let room = self.budget / 3 - self.head.len();
        self.head.extend(&bytes[..room.min(bytes.len())]);
        self.tail.extend(bytes);
        if self.tail.len() > 2 * self.budget {
            self.tail.drain(..self.tail.len() - self.budget);
        }
    }

    /// The very end, for a live view.
    pub fn glimpse(&self) -> String {
        readable(last(&self.tail, GLIMPSE_BYTES))
    }

    pub fn text(&self) -> String {
        if self.total <= self.budget as u64 {
            return readable(&self.tail);
        }
        let tail = last(&self.tail, self.budget - self.head.len());
        let gap = plain::size(self.total - self.budget as u64);
        format!("{}\n[… {gap} left out …]\n{}", readable(&self.head), readable(tail))
    }
}

fn last(bytes: &[u8], count: usize) -> &[u8] {
    &bytes[bytes.len().saturating_sub(count)..]
}

fn readable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_output_keeps_both_ends_and_names_the_gap() {
        let mut output = Output::new(9);
        output.push(b"abcdefghi");
        assert_eq!(output.text(), "abcdefghi");
        (0..100).for_each(|_| output.push(b"0123456789"));
        assert_eq!(output.text(), "abc\n[… 1000 bytes left out …]\n456789");
        assert!(output.tail.len() <= 18);
    }
}
