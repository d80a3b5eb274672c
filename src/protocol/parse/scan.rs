//! Reads a reply once from the left. A call consumes its own arguments, so nothing inside them can
//! be taken for a marker.

use super::cursor::{Cursor, Took};
use super::marker::{self, Marker};
use super::parsed::{Flaw, Parsed, malformed};
use super::text::{head, split_line, split_run};
use super::{bare, fence, name, prose, tagged};
use crate::model::CALL_LIMIT;
use crate::tools::{Repair, ToolSet};

/// The markers as the text protocol spells them.
const EXACT_MARKERS: [&str; 4] = ["Thought:", "Action:", "Observation:", "Final Answer:"];

/// Splits `reply` into its parts. `at_limit` says that the server stopped it, so that its last line
/// may be incomplete.
pub fn parse(reply: &str, at_limit: bool, tools: &ToolSet) -> Parsed {
    let mut cursor = Cursor::new(reply, at_limit, tools);
    cursor.parsed.flaw = cursor.scan().err();
    cursor.finish()
}

/// The content of `path`, from a reply that was asked for nothing else. `None` if it has no block,
/// or takes another step first. Nothing inside the block is read as a call.
pub fn file_content<'a>(
    reply: &'a str,
    path: &str,
    at_limit: bool,
    tools: &ToolSet,
) -> Result<Option<&'a str>, Flaw> {
    let text = match reply.trim_start().split_once("</think>") {
        Some((thinking, rest)) if thinking.starts_with("<think>") || !thinking.contains("```") => {
            rest.trim_start()
        }
        None if reply.trim_start().starts_with("<think>") => "",
        _ => reply.trim_start(),
    };
    let start = if text.starts_with("```") { Some(0) } else { text.find("\n```") };
    let Some((prose, blocks)) = start.map(|start| text.split_at(start)) else { return Ok(None) };
    let ahead = parse(prose, false, tools);
    if !ahead.calls.is_empty() || ahead.flaw.is_some() {
        return Ok(None);
    }
    let Some((content, after)) = fence::file(blocks, path, at_limit)? else { return Ok(None) };
    // A shorter block after it is an example of its use. A longer one may be the real file.
    if after.split("\n```").skip(1).step_by(2).any(|other| other.len() > content.len() + 12) {
        return malformed("it has several code blocks");
    }
    Ok(Some(content))
}

impl Cursor<'_> {
    fn scan(&mut self) -> Result<(), Flaw> {
        let mut line_start = true;
        while let Some(next) = self.rest.chars().next() {
            let calls = self.parsed.calls.len();
            self.check_count(calls)?;
            if calls > 0 && (line_start || next == '<') && prose::is_result(self.rest) {
                self.drop_invention();
                continue;
            }
            let took = self.thinking(line_start)?
                || self.section(line_start)?
                || (line_start && (self.fenced()? || self.bare()?))
                || self.tagged()?;
            if took {
                line_start = true;
                self.followed &= self.parsed.calls.len() == calls;
                continue;
            }
            let length = match next {
                '`' => code_span(self.rest),
                '<' if calls > 0 => head(self.rest, 60).find('>').map_or(1, |end| end + 1),
                _ => self.rest.bytes().take_while(u8::is_ascii_alphanumeric).count(),
            };
            self.take_text(length.max(next.len_utf8()));
            line_start = next == '\n' || (line_start && next.is_whitespace());
        }
        Ok(())
    }

    /// Reads a marker of the text protocol, and the section that it opens.
    fn section(&mut self, line_start: bool) -> Took {
        let Some((marker, rest)) = marker::at(self.rest) else { return Ok(false) };
        if !line_start && !self.opens_inside_line(marker, rest) {
            return Ok(false);
        }
        self.parsed.repairs.note_if(!line_start && marker == Marker::Action, Repair::StepOnOneLine);
        let written = &self.rest[..self.rest.len() - rest.len()];
        let acted = !self.parsed.calls.is_empty();
        self.note_opening();
        match marker {
            Marker::Thought => {
                self.rest = rest.trim_start_matches(' ');
                self.in_thought = true;
            }
            Marker::Action if self.action(rest)? => self.in_thought = false,
            Marker::Observation | Marker::Answer if acted => self.drop_invention(),
            Marker::Answer if self.skip_thinking() => return Ok(true),
            Marker::Answer => self.answer(rest),
            Marker::Action | Marker::Input | Marker::Observation => return Ok(false),
        }
        let is_styled = !EXACT_MARKERS.contains(&written.trim_start()) && written.is_ascii();
        self.parsed.repairs.note_if(is_styled, Repair::MarkerStyle);
        self.marked = true;
        Ok(true)
    }

    /// Whether a marker inside a line goes on with a step. In plain prose the same words are only words.
    fn opens_inside_line(&self, marker: Marker, rest: &str) -> bool {
        let ends_sentence =
            |text: &str| [". ", "! ", "? ", "。"].iter().any(|end| text.ends_with(end));
        let may_act = self.in_thought || ends_sentence(&self.parsed.said);
        match marker {
            Marker::Answer => self.in_thought && ends_sentence(&self.parsed.thought),
            Marker::Action => may_act && name::is_call(rest, self.tools),
            _ => false,
        }
    }

    /// Reads a fenced block. It is an example, unless it ends the reply and a call was to be expected there.
    fn fenced(&mut self) -> Took {
        let sign = if self.rest.starts_with('~') { '~' } else { '`' };
        let (run, _) = split_run(self.rest, |character| character == sign);
        if run.len() < 3 {
            return Ok(false);
        }
        let closing = self.rest.find(&format!("\n{run}"));
        let end = closing.map_or(self.rest.len(), |at| at + 1 + run.len());
        let (content, after) = (fence::inside(self.rest), &self.rest[end..]);
        let is_step = matches!(marker::at(content), Some((Marker::Thought | Marker::Action, _)));
        let is_call =
            is_step || tagged::opens(content) || bare::looks_like_call(content, self.tools);
        let is_last = after.trim_end().is_empty()
            || (is_step && self.lead_in().is_none() && self.rest.trim_end().ends_with(run));
        let more_calls = || {
            bare::looks_like_call(fence::inside(after), self.tools)
                || matches!(marker::at(after.trim_start()), Some((Marker::Observation, _)))
        };
        let is_meant = is_call && self.announces_call() && (is_last || more_calls());
        if !is_meant || self.literals > CALL_LIMIT {
            self.take_text(end);
            return Ok(true);
        }
        self.parsed.repairs.note(Repair::FencedStep);
        self.literals += 1;
        if is_last {
            self.rest = content.trim_end().strip_suffix(run).unwrap_or(content);
        } else {
            let length = content.len().saturating_sub(after.len() + run.len());
            self.rest = content.get(..length).unwrap_or("");
            self.scan()?;
            self.rest = after;
        }
        Ok(true)
    }
}

/// The length of the inline code that `text` starts with, or of its backticks if it never closes.
fn code_span(text: &str) -> usize {
    let (ticks, inside) = split_run(text, |character| character == '`');
    let (line, _) = split_line(head(inside, 1000));
    ticks.len() + line.find(ticks).map_or(0, |end| end + ticks.len())
}
