//! The parser's state, and the steps that every form of call shares.

use serde_json::Value;

use super::flaw::Flaw;
use super::literal::Literal;
use super::marker;
use super::parsed::Parsed;
use super::prose::LeadIn;
use crate::model::CALL_LIMIT;
use crate::tools::{Repair, ToolSet};

/// A cursor in a reply, with what has been found so far.
pub struct Reader<'a> {
    pub rest: &'a str,
    pub tools: &'a ToolSet,
    pub at_limit: bool,
    /// Plain text now belongs to a `Thought:`.
    pub in_thought: bool,
    /// The reply is in the text protocol.
    pub marked: bool,
    /// The reply, less any thinking that it began with.
    spoken: &'a str,
    /// The prose ahead of the first marker or call.
    opening: Option<LeadIn>,
    /// Prose has come since the last call.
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

impl<'a> Reader<'a> {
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

    /// What was found, once the reply has been read up to its end or to a `flaw`.
    pub fn finish(mut self, flaw: Option<Flaw>) -> Parsed {
        self.parsed.flaw = flaw;
        let is_example = self.is_example();
        let Self { mut parsed, marked, spoken, .. } = self;
        if is_example {
            parsed = Parsed { said: spoken.into(), ..Parsed::default() };
        } else if marked && !parsed.answered {
            parsed.thought.insert_str(0, &std::mem::take(&mut parsed.said));
        }
        parsed.thought = parsed.thought.trim().into();
        parsed.said = parsed.said.trim().into();
        parsed
    }

    /// Takes `length` bytes as plain text. After a call, only a thought is worth keeping.
    pub fn text(&mut self, length: usize) {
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

    pub fn thinking(&mut self, line_start: bool) -> Took {
        if !self.rest.starts_with(['<', '[']) {
            return Ok(false);
        }
        for (open, close) in THINKING {
            if let Some(inside) = self.rest.strip_prefix(open).filter(|_| line_start) {
                let (thought, rest) = inside.split_once(close).unwrap_or((inside, ""));
                self.parsed.thought.extend([thought.trim(), "\n"]);
                self.rest = rest;
                if self.parsed.said.trim().is_empty() {
                    self.spoken = rest;
                }
                return if thought.len() == inside.len() {
                    Err(Flaw::OnlyThinking)
                } else {
                    Ok(true)
                };
            } else if let Some(rest) =
                self.rest.strip_prefix(close).filter(|rest| line_start || !rest.starts_with(' '))
            {
                self.restart(rest);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Some templates open the thinking themselves, so all that came before `rest` was thinking.
    fn restart(&mut self, rest: &'a str) {
        let Parsed { mut thought, said, .. } = std::mem::take(&mut self.parsed);
        thought.push_str(&said);
        self.parsed.thought = thought;
        (self.rest, self.spoken, self.opening) = (rest, rest, None);
        (self.in_thought, self.marked) = (false, false);
    }

    /// Whether the remaining text turned out to be thinking, up to a closing tag on its own line.
    pub fn was_thinking(&mut self) -> bool {
        let Some((before, rest)) = self.rest.split_once("\n</think>") else {
            return false;
        };
        let quoted = before.contains("<think>") || before.matches("```").count() % 2 == 1;
        if !quoted {
            self.restart(rest);
        }
        !quoted
    }

    /// All that follows a final answer is the answer, whatever it looks like.
    pub fn answer(&mut self, text: &str) {
        if self.marked {
            let earlier = std::mem::take(&mut self.parsed.said);
            self.parsed.thought.insert_str(0, &earlier);
        }
        self.parsed.said.push_str(text.trim_start_matches(' '));
        (self.parsed.answered, self.rest) = (true, "");
    }

    pub fn drop_invention(&mut self) {
        if !self.was_thinking() {
            self.parsed.repairs.note(Repair::InventedResult);
            (self.parsed.invented, self.rest) = (true, "");
        }
    }

    /// The end of the prose so far, if the reply is nothing but prose so far.
    pub fn lead_in(&self) -> Option<LeadIn> {
        LeadIn::of(&self.parsed.said).filter(|_| !self.marked && self.parsed.calls.is_empty())
    }

    /// Called where a step or a call may begin.
    pub fn note_opening(&mut self) {
        if let Some(lead_in) = self.lead_in() {
            self.opening = Some(lead_in);
        }
    }

    /// Whether the markers and calls are only part of what the prose has to say.
    fn is_example(&self) -> bool {
        let Parsed { calls, flaw, invented, answered, .. } = &self.parsed;
        let Some(opening) = &self.opening else {
            return false;
        };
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

    pub fn literal(&mut self, text: &'a str) -> Result<Value, Flaw> {
        let mut literal = Literal::new(text, &mut self.parsed.repairs);
        let value = literal.value()?;
        self.rest = literal.rest;
        self.check_ending()?;
        Ok(value)
    }

    /// An unescaped quote can end a string, and the call with it, too soon. What is left over shows it.
    pub fn check_ending(&mut self) -> Result<(), Flaw> {
        self.literals += 1;
        if self.literals > CALL_LIMIT {
            self.parsed.calls.clear();
            return Err(too_many());
        }
        let near = &self.rest[..self.rest.floor_char_boundary(64 << 10)];
        let line = near.split('\n').next().unwrap_or("");
        let line = &line[..line
            .find(['<', '[', '{', '('])
            .unwrap_or(line.len())
            .min(line.floor_char_boundary(200))];
        let next = line.trim_start_matches([' ', ';', '`', '*']);
        let stray_quote =
            line.contains(['"', '\'']) && !line.starts_with(' ') && marker::at(next).is_none();
        let mut after =
            near.lines().take_while(|line| marker::at(line).is_none() && !line.contains("{\""));
        let closes_again =
            after.any(|line| line.trim_end().ends_with("\"}") && !line.contains('{'));
        if stray_quote || closes_again {
            return Err(Flaw::Malformed(
                "text follows its end. A quote inside a string must be written \\\"".into(),
            ));
        }
        Ok(())
    }
}

pub fn too_many() -> Flaw {
    Flaw::Malformed(format!("it has more than {CALL_LIMIT} calls"))
}
