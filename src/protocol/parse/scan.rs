//! Reads a reply once from the left. A call consumes its own arguments, so nothing inside them can
//! be taken for a marker.

use super::flaw::Flaw;
use super::marker::{self, Marker};
use super::parsed::Parsed;
use super::reader::{Reader, Took, too_many};
use super::{blob, fence, name, prose, tagged};
use crate::model::CALL_LIMIT;
use crate::tools::{Repair, ToolSet};

/// Splits `reply` into its parts. `at_limit` says that the server stopped it, so that its last line
/// may be incomplete.
pub fn parse(reply: &str, at_limit: bool, tools: &ToolSet) -> Parsed {
    let mut reader = Reader::new(reply, at_limit, tools);
    let flaw = reader.read().err();
    reader.finish(flaw)
}

impl Reader<'_> {
    fn read(&mut self) -> Result<(), Flaw> {
        let mut line_start = true;
        while let Some(next) = self.rest.chars().next() {
            if self.parsed.calls.len() > CALL_LIMIT {
                self.parsed.calls.clear();
                return Err(too_many());
            }
            let calls = self.parsed.calls.len();
            if calls > 0 && (line_start || next == '<') && prose::is_result(self.rest) {
                self.drop_invention();
                continue;
            }
            let took = self.thinking(line_start)?
                || (line_start && (self.section()? || self.fenced()? || self.bare()?))
                || (!line_start && self.section_in_line()?)
                || self.tagged()?;
            if took {
                line_start = true;
                self.followed &= self.parsed.calls.len() == calls;
                continue;
            }
            let length = match next {
                '`' => code_span(self.rest),
                '<' if calls > 0 => self
                    .rest
                    .bytes()
                    .take(60)
                    .position(|byte| byte == b'>')
                    .map_or(1, |end| end + 1),
                _ if next.is_ascii_alphanumeric() => {
                    self.rest.bytes().take_while(u8::is_ascii_alphanumeric).count()
                }
                _ => next.len_utf8(),
            };
            self.text(length);
            line_start = next == '\n' || (line_start && next.is_whitespace());
        }
        Ok(())
    }

    fn section(&mut self) -> Took {
        match marker::at(self.rest) {
            Some((marker, length)) => self.open(marker, length),
            None => Ok(false),
        }
    }

    /// A step on one line. In plain prose the same words are only words.
    fn section_in_line(&mut self) -> Took {
        let ends_sentence =
            |text: &str| [". ", "! ", "? ", "。"].iter().any(|end| text.ends_with(end));
        let after_sentence = || ends_sentence(&self.parsed.said);
        match marker::at(self.rest) {
            Some((Marker::Answer, length))
                if self.in_thought && ends_sentence(&self.parsed.thought) =>
            {
                self.open(Marker::Answer, length)
            }
            Some((Marker::Action, length))
                if (self.in_thought || after_sentence())
                    && name::is_call(&self.rest[length..], self.tools) =>
            {
                self.parsed.repairs.note(Repair::StepOnOneLine);
                self.open(Marker::Action, length)
            }
            _ => Ok(false),
        }
    }

    fn open(&mut self, marker: Marker, length: usize) -> Took {
        let (written, rest) = self.rest.split_at(length);
        let acted = !self.parsed.calls.is_empty();
        self.note_opening();
        match marker {
            Marker::Thought => {
                self.rest = rest.trim_start_matches(' ');
                self.in_thought = true;
            }
            Marker::Action => {
                if !self.action(rest)? {
                    return Ok(false);
                }
                self.in_thought = false;
            }
            Marker::Observation | Marker::Answer if acted => self.drop_invention(),
            Marker::Answer if self.was_thinking() => return Ok(true),
            Marker::Answer => self.answer(rest),
            Marker::Input | Marker::Observation => return Ok(false),
        }
        let exact = ["Thought:", "Action:", "Observation:", "Final Answer:"]
            .contains(&written.trim_start());
        if !exact && written.is_ascii() {
            self.parsed.repairs.note(Repair::MarkerStyle);
        }
        self.marked = true;
        Ok(true)
    }

    /// Reads a fenced block. It is an example, unless it ends the reply and a call was to be expected there.
    fn fenced(&mut self) -> Took {
        let Some(sign) = self.rest.chars().next().filter(|sign| ['`', '~'].contains(sign)) else {
            return Ok(false);
        };
        let run = &self.rest[..self.rest.len() - self.rest.trim_start_matches(sign).len()];
        if run.len() < 3 {
            return Ok(false);
        }
        let closing = self.rest.find(&format!("\n{run}")).map(|at| at + 1 + run.len());
        let (content, end) = (fence::inside(self.rest), closing.unwrap_or(self.rest.len()));
        let is_step = matches!(marker::at(content), Some((Marker::Thought | Marker::Action, _)));
        let is_call =
            is_step || tagged::opens(content) || blob::looks_like_call(content, self.tools);
        let last = self.rest.trim_end().len() <= end
            || (is_step && self.lead_in().is_none() && self.rest.trim_end().ends_with(run));
        let more_calls = || {
            let next = self.rest[end..].trim_start();
            blob::looks_like_call(fence::inside(next), self.tools)
                || matches!(marker::at(next), Some((Marker::Observation, _)))
        };
        if is_call && self.literals <= CALL_LIMIT && self.announces_call() && (last || more_calls())
        {
            self.parsed.repairs.note(Repair::FencedStep);
            self.literals += 1;
            if last {
                self.rest = content.trim_end().strip_suffix(run).unwrap_or(content);
            } else {
                let after = &self.rest[end..];
                self.rest = content
                    .get(..content.len().saturating_sub(after.len() + run.len()))
                    .unwrap_or("");
                self.read()?;
                self.rest = after;
            }
        } else {
            self.text(end);
        }
        Ok(true)
    }
}

/// The length of the inline code that `text` starts with, or of its backticks if it never closes.
fn code_span(text: &str) -> usize {
    let inside = text.trim_start_matches('`');
    let ticks = &text[..text.len() - inside.len()];
    let near = &inside[..inside.floor_char_boundary(1000)];
    let line = near.split('\n').next().unwrap_or("");
    ticks.len() + line.find(ticks).map_or(0, |end| end + ticks.len())
}
