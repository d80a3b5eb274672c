//! What follows `Action:`: a tool's name, and its input in whatever shape.

use serde_json::Value;

use super::cursor::{Cursor, Took};
use super::literal::{self, Literal};
use super::name::{DRESSING, input_at, is_answer, name_at};
use super::parsed::{Flaw, flatten, malformed};
use super::text::split_line;
use super::{fence, marker};
use crate::shell;
use crate::tools::{RawCall, Repair, ToolEntry, ToolKind};

impl<'a> Cursor<'a> {
    /// Reads an action. `text` is what follows its marker.
    pub(super) fn action(&mut self, text: &'a str) -> Took {
        let text = text.trim_start();
        let unfenced = fence::inside(text);
        if unfenced.starts_with('{') || unfenced.starts_with("[{") {
            self.parsed.repairs.note(Repair::JsonAction);
            self.json_calls(unfenced)?;
            self.rest = fence::past_close(self.rest, unfenced.len() < text.len());
            return Ok(true);
        }
        let (line, after_line) = split_line(text);
        let (name, rest) = name_at(text);
        let whole = line.trim().trim_matches(DRESSING).trim_end_matches('.');
        // `None (no tool is needed)` is as good as `None`.
        if marker::at(line).is_some() || name.eq_ignore_ascii_case("none") || means_nothing(whole) {
            self.rest = if marker::at(line).is_some() { text } else { after_line };
            if let Some(input) = input_at(self.rest) {
                self.rest = input.split_once('\n').map_or("", |(_, rest)| rest);
            }
            return Ok(true);
        }
        let tool = self.tools.find(name);
        let known = tool.is_some();
        let mut call = RawCall::new(name);
        if let Some(input) = input_at(rest).or(rest.strip_prefix("()").and_then(input_at)) {
            self.input(&mut call, input)?;
        } else if let Some(arguments) = rest.strip_prefix('(').filter(|_| known || self.marked) {
            self.call_syntax(&mut call, arguments)?;
        } else if known && rest.starts_with('[') && line.trim_end().ends_with(']') {
            let inside = split_line(&rest[1..]).0.trim_end();
            call.unnamed.push(bare_input(inside.strip_suffix(']').unwrap_or(inside), tool)?.into());
            self.rest = after_line;
        } else if known && fence::inside(rest).starts_with('{') {
            self.parsed.repairs.note(Repair::UnmarkedInput);
            self.input(&mut call, rest)?;
        } else if let Some(input) = input_at(after_line) {
            call.name = whole.into();
            self.input(&mut call, input)?;
        } else if self.marked || (known && whole == name && name.contains('_')) {
            if self.at_limit && after_line.trim().is_empty() {
                return Err(Flaw::CutOff);
            }
            call.name = whole.into();
            self.rest = after_line;
        } else {
            return Ok(false);
        }
        self.fenced_content(&mut call)?;
        self.add(call);
        Ok(true)
    }

    /// Reads the input of `call`. `text` is what follows its marker.
    fn input(&mut self, call: &mut RawCall, text: &'a str) -> Result<(), Flaw> {
        let text = text.trim_start();
        let unfenced = fence::inside(text);
        let fenced = unfenced.len() < text.len();
        let (line, after_line) = split_line(text);
        let tool = self.tools.find(&call.name);
        let keyword =
            literal::keyword(unfenced).filter(|_| !unfenced.starts_with(char::is_uppercase));
        // A shell command may start with a quoted word, and go on.
        let is_one_string =
            line.trim_end().ends_with('"') && serde_json::from_str::<String>(line).is_ok();
        self.parsed.repairs.note_if(fenced, Repair::FencedInput);
        if line.starts_with("{\\\"")
            && let Some(json) = literal::json_string(line.trim_end())
        {
            call.unnamed.push(json.into());
            self.rest = after_line;
        } else if unfenced.starts_with('{') || is_one_string {
            call.unnamed.push(self.literal(unfenced)?);
            self.rest = fence::past_close(self.rest, fenced);
            if is_one_string {
                self.check_line_is_all(false)?;
            }
        } else if marker::at(text).is_some() {
            self.rest = text;
        } else if is_answer(&call.name) {
            call.unnamed.push(text.into());
            self.rest = "";
        } else if keyword.and_then(|(name, _)| tool?.argument(name)).is_some() {
            self.keywords(call, unfenced)?;
            self.rest = fence::past_close(self.rest, fenced);
        } else if let Some((content, rest)) = fence::block(text, false)? {
            call.unnamed.push(content.trim().into());
            self.rest = rest;
        } else {
            self.rest = after_line;
            self.check_line_is_all(tool.is_some_and(ToolEntry::proposes))?;
            let input = bare_input(line.trim(), tool)?;
            if !input.is_empty() && !means_nothing(input) {
                call.unnamed.push(input.into());
            }
        }
        Ok(())
    }

    /// Reads `path="a", limit=3`, or `path: a` on a line each.
    fn keywords(&mut self, call: &mut RawCall, text: &'a str) -> Result<(), Flaw> {
        self.parsed.repairs.note(Repair::KeyValuePairs);
        self.rest = Literal::new(text, &mut self.parsed.repairs).arguments(call, false)?;
        let line = split_line(self.rest).0.trim().trim_matches('`');
        if !line.is_empty() && marker::at(line).is_none() {
            return malformed("a value is not in quotes");
        }
        self.check_line_is_all(false)
    }

    /// Checks that an input with nothing to close it is whole: the model stopped of its own accord
    /// and, where it `matters`, wrote nothing after it that could be more of it.
    fn check_line_is_all(&self, matters: bool) -> Result<(), Flaw> {
        let next = self.rest.trim_start();
        let ends = || marker::at(next).is_some() || marker::may_begin(next.trim_end());
        if self.at_limit && next.is_empty() {
            Err(Flaw::CutOff)
        } else if matters && !ends() && next.trim_end() != "```" {
            malformed("it is not clear where its input ends")
        } else {
            Ok(())
        }
    }

    /// Reads a file's text from a fenced block after its call, where it needs no escapes.
    fn fenced_content(&mut self, call: &mut RawCall) -> Result<(), Flaw> {
        let tool = self.tools.find(&call.name).filter(|tool| tool.kind == ToolKind::Write);
        let Some(tool) = tool else { return Ok(()) };
        flatten(call)?;
        let given =
            |wanted| call.named.iter().find(|(name, _)| tool.argument(name) == Some(wanted));
        let path = given("path").map(|(_, path)| path).or(call.unnamed.first());
        let path = path.and_then(Value::as_str).unwrap_or("");
        let lacks_content = given("content").is_none() && call.unnamed.len() < 2;
        let block = if lacks_content { fence::file(self.rest, path, self.at_limit)? } else { None };
        if let Some((content, rest)) = block {
            call.named.insert("content".into(), content.into());
            self.rest = rest;
        }
        Ok(())
    }
}

/// Whether `text` is a word that models write where they have no tool or no input.
fn means_nothing(text: &str) -> bool {
    ["none", "n/a", "null", "无"].contains(&text.to_lowercase().as_str())
}

/// Reads an input for `tool` that has no name and no JSON round it.
fn bare_input<'a>(line: &'a str, tool: Option<&ToolEntry>) -> Result<&'a str, Flaw> {
    let inside = |quote| {
        line.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote))
    };
    if let Some(quoted) = ['"', '\'', '`'].into_iter().find_map(inside) {
        return Ok(quoted);
    }
    let runs_into_marker = line.match_indices(' ').any(|(at, _)| marker::at(&line[at..]).is_some());
    let unclear = match tool.map(|tool| tool.kind) {
        Some(ToolKind::Command) if shell::is_unfinished(line) => return Err(Flaw::CutOff),
        Some(ToolKind::Delete | ToolKind::Write) => line.contains(' '),
        Some(ToolKind::Search) => false,
        _ => line.starts_with('<') && line.ends_with('>'),
    };
    if unclear || runs_into_marker {
        return malformed("it is not clear what its input is");
    }
    Ok(line)
}
