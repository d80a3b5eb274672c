//! What follows `Action:`: a tool's name, and its input in whatever shape.

use serde_json::Value;

use super::fence;
use super::flaw::Flaw;
use super::literal::{self, Literal};
use super::marker;
use super::name::{DRESSING, input_at, is_answer, name_at};
use super::parsed::Written;
use super::reader::{Reader, Took};
use crate::tools::{Repair, ToolSet};

impl<'a> Reader<'a> {
    pub(super) fn action(&mut self, text: &'a str) -> Took {
        let unfenced = fence::inside(text);
        if unfenced.starts_with('{') || unfenced.starts_with("[{") {
            self.parsed.repairs.note(Repair::JsonAction);
            let blob = self.literal(unfenced)?;
            self.rest = fence::past_close(self.rest, unfenced.len() < text.trim_start().len());
            return self
                .blobs(blob)
                .then_some(true)
                .ok_or(Flaw::Malformed("its JSON names no tool".into()));
        }
        let line = text.trim_start().split('\n').next().unwrap_or("");
        let after_line = &text.trim_start()[line.len()..];
        let (name, rest) = name_at(text);
        let whole = line.trim().trim_matches(DRESSING).trim_end_matches('.');
        if marker::at(line).is_some()
            || ["none", "n/a", "null", "无"].contains(&name_or(whole, name).as_str())
        {
            self.rest = if marker::at(line).is_some() { text.trim_start() } else { after_line };
            if let Some(input) = input_at(self.rest) {
                self.rest = input.split_once('\n').map_or("", |(_, rest)| rest);
            }
            return Ok(true);
        }
        let known = self.tools.find(name).is_some();
        let mut call = Written { name: name.into(), ..Written::default() };
        if let Some(input) = input_at(rest).or(rest.strip_prefix("()").and_then(input_at)) {
            self.input(&mut call, input)?;
        } else if let Some(arguments) = rest.strip_prefix('(').filter(|_| known || self.marked) {
            self.call_syntax(&mut call, arguments)?;
        } else if let Some(bracketed) =
            rest.strip_prefix('[').filter(|_| known && line.trim_end().ends_with(']'))
        {
            let inside = bracketed.split('\n').next().unwrap_or("").trim_end();
            call.unnamed.push(bare(inside.strip_suffix(']').unwrap_or(inside), &call.name)?.into());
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
            (call.name, self.rest) = (whole.into(), after_line);
        } else {
            return Ok(false);
        }
        self.fenced_content(&mut call)?;
        self.add(call);
        Ok(true)
    }

    fn input(&mut self, call: &mut Written, text: &'a str) -> Result<(), Flaw> {
        let text = text.trim_start();
        let unfenced = fence::inside(text);
        let fenced = unfenced.len() < text.len();
        let line = text.split('\n').next().unwrap_or("");
        let tool = self.tools.find(&call.name);
        let is_argument = |name: &str| tool.is_some_and(|tool| tool.argument(name).is_some());
        // A shell command may start with a quoted word, and go on.
        let is_one_string =
            line.trim_end().ends_with('"') && serde_json::from_str::<String>(line).is_ok();
        if fenced {
            self.parsed.repairs.note(Repair::FencedInput);
        }
        if let Some(json) = line
            .starts_with("{\\\"")
            .then(|| serde_json::from_str(&format!("\"{}\"", line.trim_end())).ok())
            .flatten()
        {
            call.unnamed.push(json);
            self.rest = &text[line.len()..];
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
        } else if literal::keyword(unfenced)
            .is_some_and(|(name, _)| is_argument(name) && !name.starts_with(char::is_uppercase))
        {
            self.keywords(call, unfenced)?;
            self.rest = fence::past_close(self.rest, fenced);
        } else if let Some(block) = fence::block(text, false) {
            let (content, rest) = block?;
            call.unnamed.push(content.trim().into());
            self.rest = rest;
        } else {
            self.rest = &text[line.len()..];
            self.check_line_is_all(tool.is_some_and(|tool| tool.proposes()))?;
            let bare = bare(line.trim(), &call.name)?;
            if !["", "none", "n/a", "null", "无"].contains(&bare.to_lowercase().as_str()) {
                call.unnamed.push(bare.into());
            }
        }
        Ok(())
    }

    /// `path="a", limit=3`, or `path: a` on a line each.
    fn keywords(&mut self, call: &mut Written, text: &'a str) -> Result<(), Flaw> {
        self.parsed.repairs.note(Repair::KeyValuePairs);
        let mut literal = Literal::new(text, &mut self.parsed.repairs);
        (_, call.named) = literal.arguments(None)?;
        self.rest = literal.rest;
        let line = self.rest.split('\n').next().unwrap_or("").trim().trim_matches('`');
        if !line.is_empty() && marker::at(line).is_none() {
            return Err(Flaw::Malformed("a value is not in quotes".into()));
        }
        self.check_line_is_all(false)
    }

    /// An input with nothing to close it is whole only if the model stopped of its own accord and,
    /// where it `matters`, wrote nothing after it that could be more of it.
    fn check_line_is_all(&self, matters: bool) -> Result<(), Flaw> {
        let next = self.rest.trim_start();
        if self.at_limit && next.is_empty() {
            Err(Flaw::CutOff)
        } else if matters
            && marker::at(next).is_none()
            && !marker::may_begin(next.trim_end())
            && next.trim_end() != "```"
        {
            Err(Flaw::Malformed("it is not clear where its input ends".into()))
        } else {
            Ok(())
        }
    }

    /// A file's text may follow its call in a fenced block, where it needs no escapes.
    pub(super) fn fenced_content(&mut self, call: &mut Written) -> Result<(), Flaw> {
        let Some(tool) = self.tools.find(&call.name).filter(|tool| tool.name == "write_file")
        else {
            return Ok(());
        };
        call.flatten()?;
        let given =
            |wanted| call.named.iter().find(|(name, _)| tool.argument(name) == Some(wanted));
        let path =
            given("path").map(|(_, path)| path).or(call.unnamed.first()).and_then(Value::as_str);

        if given("content").is_none()
            && call.unnamed.len() < 2
            && let Some(block) = fence::file(self.rest, path.unwrap_or(""), self.at_limit)
        {
            let (content, rest) = block?;
            call.named.insert("content".into(), content.into());
            self.rest = rest;
        }
        Ok(())
    }
}

/// `None (no tool is needed)` is as good as `None`.
fn name_or(whole: &str, name: &str) -> String {
    if name.eq_ignore_ascii_case("none") { name } else { whole }.to_lowercase()
}

/// An input with no name and no JSON round it, for the tool `name`.
fn bare<'a>(line: &'a str, name: &str) -> Result<&'a str, Flaw> {
    let inside = |quote| {
        line.strip_prefix(quote)?.strip_suffix(quote).filter(|inner: &&str| !inner.contains(quote))
    };
    if let Some(quoted) = ['"', '\'', '`'].into_iter().find_map(inside) {
        return Ok(quoted);
    }
    let runs_into_marker = line.match_indices(' ').any(|(at, _)| marker::at(&line[at..]).is_some());
    let unclear = match ToolSet::built_in().find(name).map(|tool| tool.name.as_str()) {
        Some("execute_command") if is_unfinished(line) => return Err(Flaw::CutOff),
        Some("delete_file" | "write_file") => line.contains(' '),
        Some("search_code") => false,
        _ => line.starts_with('<') && line.ends_with('>'),
    };
    if unclear || runs_into_marker {
        return Err(Flaw::Malformed("it is not clear what its input is".into()));
    }
    Ok(line)
}

/// A shell would ask for more.
fn is_unfinished(command: &str) -> bool {
    let (mut open, mut escaped) = (None, false);
    for character in command.chars() {
        match (std::mem::take(&mut escaped), open, character) {
            (true, ..) => {}
            (_, None | Some('"'), '\\') => escaped = true,
            (_, None, '"' | '\'') => open = Some(character),
            (_, Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    open.is_some() || escaped || command.ends_with('|') || command.ends_with("&&")
}
