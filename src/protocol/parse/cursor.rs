//! The parser's state, and the steps that every form of call shares.

use serde_json::Value;

use super::literal::Literal;
use super::marker;
use super::name::is_answer;
use super::parsed::{Flaw, Parsed, malformed};
use super::prose::LeadIn;
use super::text::{head, split_line};
use crate::model::CALL_LIMIT;
use crate::tools::{RawCall, Repair, ToolSet};

/// A place in a reply, with what has been found so far.
pub struct Cursor<'a> {
    pub rest: &'a str,
    pub tools: &'a ToolSet,
    pub at_limit: bool,
    /// Whether plain text now belongs to a `Thought:`.
    pub in_thought: bool,
    /// Whether the reply is in the text protocol.
    pub marked: bool,
    /// The reply, less any thinking that it began with.
    spoken: &'a str,
    /// The prose ahead of the first marker or call.
    opening: Option<LeadIn>,
    /// Whether prose has come since the last call.
    pub followed: bool,
    /// How many values have been read, calls or not.
    pub literals: usize,
    pub parsed: Parsed,
}

/// Whether something was read.
pub type Took = Result<bool, Flaw>;

const THINKING: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
];

impl<'a> Cursor<'a> {
    pub fn new(reply: &'a str, at_limit: bool, tools: &'a ToolSet) -> Self {
        Self {
            tools,
            rest: reply,
            at_limit,
            in_thought: false,
            marked: false,
            spoken: reply,
            opening: None,
            followed: false,
            literals: 0,
            parsed: Parsed::default(),
        }
    }

    /// What was found, once the reply has been read up to its end or to a flaw.
    pub fn finish(mut self) -> Parsed {
        if self.is_example() {
            return Parsed { said: self.spoken.trim().into(), ..Parsed::default() };
        } else if !self.parsed.answered {
            self.take_prose_as_thought();
        }
        let Parsed { thought, said, .. } = &self.parsed;
        Parsed { thought: thought.trim().into(), said: said.trim().into(), ..self.parsed }
    }

    /// In the text protocol, prose that has no marker belongs to the thought.
    fn take_prose_as_thought(&mut self) {
        if self.marked {
            self.parsed.thought.insert_str(0, &std::mem::take(&mut self.parsed.said));
        }
    }

    /// Takes `length` bytes as plain text. After a call, only a thought is worth keeping.
    pub fn take_text(&mut self, length: usize) {
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        if self.in_thought {
            self.parsed.thought.push_str(text);
        } else if self.parsed.calls.is_empty() {
            self.parsed.said.push_str(text);
        } else {
            self.followed |= text.starts_with(char::is_alphabetic);
        }
    }

    /// Reads a block of thinking, or the closing tag of one that was never opened.
    pub fn thinking(&mut self, line_start: bool) -> Took {
        for (open, close) in THINKING {
            if line_start && let Some(inside) = self.rest.strip_prefix(open) {
                let closed = inside.split_once(close);
                let (thought, rest) = closed.unwrap_or((inside, ""));
                self.parsed.thought.extend([thought.trim(), "\n"]);
                self.rest = rest;
                if self.parsed.said.trim().is_empty() {
                    self.spoken = rest;
                }
                return closed.map(|_| true).ok_or(Flaw::OnlyThinking);
            } else if let Some(rest) = self.rest.strip_prefix(close)
                && (line_start || !rest.starts_with(' '))
            {
                self.restart(rest);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Starts afresh at `rest`. Some templates open the thinking themselves, so all before was thinking.
    fn restart(&mut self, rest: &'a str) {
        let Parsed { thought, said, .. } = std::mem::take(&mut self.parsed);
        let parsed = Parsed { thought: thought + &said, ..Parsed::default() };
        let fresh = Self::new(rest, self.at_limit, self.tools);
        *self = Self { parsed, followed: self.followed, literals: self.literals, ..fresh };
    }

    /// Skips to a closing tag on its own line, if one shows that the text up to there is thinking.
    pub fn skip_thinking(&mut self) -> bool {
        let Some((before, rest)) = self.rest.split_once("\n</think>") else { return false };
        let quoted = before.contains("<think>") || before.matches("```").count() % 2 == 1;
        if !quoted {
            self.restart(rest);
        }
        !quoted
    }

    /// Takes `text` as the final answer, whatever it looks like, and ends the reply.
    pub fn answer(&mut self, text: &str) {
        self.take_prose_as_thought();
        self.parsed.said.push_str(text.trim_start_matches(' '));
        self.parsed.answered = true;
        self.rest = "";
    }

    /// Adds a call. One of a made-up tool for answering is taken as the answer.
    pub fn add(&mut self, call: RawCall) {
        if !is_answer(&call.name) {
            self.parsed.calls.push(call);
        } else if self.parsed.calls.is_empty() {
            let given = call.unnamed.iter().chain(call.named.values()).next();
            let inner = given.and_then(|value| value.as_object()?.values().next());
            match inner.or(given) {
                Some(Value::String(text)) => self.answer(text),
                other => self.answer(&other.map(Value::to_string).unwrap_or_default()),
            }
        }
    }

    /// Drops the rest of the reply, which starts with a result that the model made up.
    pub fn drop_invention(&mut self) {
        if !self.skip_thinking() {
            self.parsed.repairs.note(Repair::InventedResult);
            self.parsed.invented = true;
            self.rest = "";
        }
    }

    /// The end of the prose so far, if the reply is nothing but prose so far.
    pub fn lead_in(&self) -> Option<LeadIn> {
        LeadIn::of(&self.parsed.said).filter(|_| !self.marked && self.parsed.calls.is_empty())
    }

    /// Remembers the prose so far, where a step or a call may begin.
    pub fn note_opening(&mut self) {
        self.opening = self.lead_in().or(self.opening.take());
    }

    /// Whether the markers and calls are only part of what the prose has to say.
    fn is_example(&self) -> bool {
        let Parsed { calls, flaw, invented, answered, .. } = &self.parsed;
        let Some(opening) = &self.opening else { return false };
        let tools: Vec<_> = calls.iter().filter_map(|call| self.tools.find(&call.name)).collect();
        match flaw {
            Some(Flaw::CutOff | Flaw::OnlyThinking) if calls.is_empty() => false,
            None if calls.is_empty() && !answered => self.marked && !opening.announces(),
            None if tools.is_empty() => self.marked && opening.introduces() && !opening.announces(),
            _ => {
                let proposes = flaw.is_some() || tools.iter().any(|tool| tool.proposes());
                opening.shows_example(self.followed && !invented, proposes)
            }
        }
    }

    /// Whether a call with no marker or tag of its own is meant, and not merely shown.
    pub fn announces_call(&self) -> bool {
        self.lead_in().is_none_or(|lead_in| lead_in.announces())
    }

    /// Reads the value that `text` starts with, and moves past it.
    pub fn literal(&mut self, text: &'a str) -> Result<Value, Flaw> {
        let mut literal = Literal::new(text, &mut self.parsed.repairs);
        let value = literal.value()?;
        self.rest = literal.rest;
        self.check_ending()?;
        Ok(value)
    }

    /// Reads the arguments of `tool(…)`. `text` is what follows the opening bracket.
    pub fn call_syntax(&mut self, call: &mut RawCall, text: &'a str) -> Result<(), Flaw> {
        self.parsed.repairs.note(Repair::FunctionSyntax);
        self.rest = Literal::new(text, &mut self.parsed.repairs).arguments(call, true)?;
        self.check_ending()
    }

    /// Refuses the whole reply once `count` calls or values are too many.
    pub fn check_count(&mut self, count: usize) -> Result<(), Flaw> {
        if count > CALL_LIMIT {
            self.parsed.calls.clear();
            return malformed(format!("it has more than {CALL_LIMIT} calls"));
        }
        Ok(())
    }

    /// Looks at what follows a value, for signs that an unescaped quote has ended it too soon.
    fn check_ending(&mut self) -> Result<(), Flaw> {
        self.literals += 1;
        self.check_count(self.literals)?;
        let (line, _) = split_line(head(self.rest, 200));
        let line = &line[..line.find(['<', '[', '{', '(']).unwrap_or(line.len())];
        let next = line.trim_start_matches([' ', ';', '`', '*']);
        let stray_quote =
            line.contains(['"', '\'']) && !line.starts_with(' ') && marker::at(next).is_none();
        let near = head(self.rest, 64 << 10).lines();
        let mut after = near.take_while(|line| marker::at(line).is_none() && !line.contains("{\""));
        let closes_again = |line: &str| line.trim_end().ends_with("\"}") && !line.contains('{');
        if stray_quote || after.any(closes_again) {
            return malformed("text follows its end. A quote inside a string must be written \\\"");
        }
        Ok(())
    }
}
