//! Finds the calls, the thought and the answer in a reply's text, in any of the forms that models
//! use, and names each repair that this took.
//!
//! The text is read once from the left, and a call consumes its own arguments, so nothing inside
//! them can be taken for a marker. What has two meanings is a [`Flaw`], never a guess.

mod blob;
mod fence;
mod literal;
pub mod marker;
mod react;
mod tagged;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use literal::Literal;
use marker::Marker;

use crate::model::CALL_LIMIT;
use crate::tools::Repairs;

#[derive(Debug, PartialEq)]
pub enum Flaw {
    /// A call that does not end.
    CutOff,
    /// How a call is wrong.
    Malformed(String),
    /// The reply stops inside its thinking.
    OnlyThinking,
}

/// A call as written: neither its name nor its arguments have been checked.
#[derive(Debug, Default)]
pub struct Written {
    pub name: String,
    pub unnamed: Vec<Value>,
    pub named: Map<String, Value>,
}

#[derive(Debug, Default)]
pub struct Parsed {
    pub thought: String,
    /// The answer or, beside calls, a remark.
    pub said: String,
    pub calls: Vec<Written>,
    /// If there is one, no call of the reply may run.
    pub flaw: Option<Flaw>,
    pub repairs: Repairs,
    /// The model went on to make up a result.
    pub invented: bool,
    /// `said` was marked as the final answer.
    pub answered: bool,
}

/// `at_limit` says that the server stopped the reply, so that its last line may be half of one.
pub fn parse(reply: &str, at_limit: bool) -> Parsed {
    let mut reader = Reader {
        rest: reply,
        at_limit,
        in_thought: false,
        marked: false,
        parsed: Parsed::default(),
    };
    reader.parsed.flaw = reader.read().err();
    let Reader { mut parsed, marked, .. } = reader;
    if marked && !parsed.calls.is_empty() {
        parsed.thought.insert_str(0, &std::mem::take(&mut parsed.said));
    }
    parsed.thought = parsed.thought.trim().into();
    parsed.said = parsed.said.trim().into();
    parsed
}

/// The arguments of a native call, which servers pass on as the model wrote them.
pub fn arguments(text: &str, repairs: &mut Repairs) -> Result<Value, Flaw> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let mut literal = Literal::new(text, repairs);
    let value = literal.value()?;
    match literal.rest.trim() {
        "" => Ok(value),
        _ => Err(Flaw::Malformed("text follows its arguments".into())),
    }
}

/// The first fenced block in `text`, as the content of the file at `path`.
pub fn file_block<'a>(text: &'a str, path: &str, at_limit: bool) -> Option<Result<&'a str, Flaw>> {
    let start = if text.starts_with("```") { 0 } else { text.find("\n```")? };
    Some(fence::file(&text[start..], path, at_limit)?.map(|(content, _)| content))
}

struct Reader<'a> {
    rest: &'a str,
    at_limit: bool,
    /// Plain text now belongs to a `Thought:`.
    in_thought: bool,
    /// The reply is in the text protocol.
    marked: bool,
    parsed: Parsed,
}

/// Whether something was read.
type Took = Result<bool, Flaw>;

const THINKING: [(&str, &str); 4] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
];

impl<'a> Reader<'a> {
    fn read(&mut self) -> Result<(), Flaw> {
        let mut line_start = true;
        while let Some(next) = self.rest.chars().next() {
            if self.parsed.calls.len() > CALL_LIMIT {
                self.parsed.calls.clear();
                return Err(Flaw::Malformed(format!("it has more than {CALL_LIMIT} calls")));
            }
            let took = self.thinking(line_start)?
                || (line_start && (self.section()? || self.fenced()? || self.bare()?))
                || (!line_start && self.section_in_line()?)
                || self.tagged()?;
            if took {
                line_start = true;
                continue;
            }
            let length = match next {
                '`' => code_span(self.rest),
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

    /// Takes `length` bytes as plain text. After a call, only a thought is worth keeping.
    fn text(&mut self, length: usize) {
        let (text, rest) = self.rest.split_at(length);
        self.rest = rest;
        if self.in_thought {
            self.parsed.thought.push_str(text);
        } else if self.parsed.calls.is_empty() {
            self.parsed.said.push_str(text);
        }
    }

    fn thinking(&mut self, line_start: bool) -> Took {
        if !self.rest.starts_with(['<', '[']) {
            return Ok(false);
        }
        for (open, close) in THINKING {
            if let Some(inside) = self.rest.strip_prefix(open).filter(|_| line_start) {
                let (thought, rest) = inside.split_once(close).unwrap_or((inside, ""));
                self.parsed.thought.extend([thought.trim(), "\n"]);
                self.rest = rest;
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
        let Parsed { thought, said, .. } = std::mem::take(&mut self.parsed);
        self.parsed.thought = format!("{said}{thought}\n");
        (self.rest, self.in_thought, self.marked) = (rest, false, false);
    }

    /// Whether the remaining text turned out to be thinking, up to a closing tag on its own line.
    fn was_thinking(&mut self) -> bool {
        let Some((before, rest)) = self.rest.split_once("\n</think>") else {
            return false;
        };
        let quoted = before.contains("<think>") || before.matches("```").count() % 2 == 1;
        if !quoted {
            self.restart(rest);
        }
        !quoted
    }

    fn section(&mut self) -> Took {
        match marker::at(self.rest) {
            Some((marker, length)) => self.open(marker, length),
            None => Ok(false),
        }
    }

    /// A step on one line. In plain prose the same words are only words.
    fn section_in_line(&mut self) -> Took {
        let after_sentence =
            || self.parsed.said.ends_with(". ") || self.parsed.said.ends_with('。');
        match marker::at(self.rest) {
            Some((Marker::Answer, length)) if self.in_thought => self.open(Marker::Answer, length),
            Some((Marker::Action, length))
                if (self.in_thought || after_sentence())
                    && react::is_call(&self.rest[length..]) =>
            {
                self.parsed.repairs.note("split a step written on one line");
                self.open(Marker::Action, length)
            }
            _ => Ok(false),
        }
    }

    fn open(&mut self, marker: Marker, length: usize) -> Took {
        let (written, rest) = self.rest.split_at(length);
        let acted = !self.parsed.calls.is_empty();
        match marker {
            Marker::Thought => (self.rest, self.in_thought) = (rest.trim_start_matches(' '), true),
            Marker::Action if self.introduces_example() => return Ok(false),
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
            self.parsed.repairs.note("read a marker in another style");
        }
        self.marked = true;
        Ok(true)
    }

    /// All that follows a final answer is the answer, whatever it looks like.
    fn answer(&mut self, text: &str) {
        let earlier = std::mem::replace(&mut self.parsed.said, text.into());
        self.parsed.thought.insert_str(0, &earlier);
        (self.parsed.answered, self.rest) = (true, "");
    }

    fn drop_invention(&mut self) {
        if !self.was_thinking() {
            self.parsed.repairs.note("dropped a result that the model made up");
            (self.parsed.invented, self.rest) = (true, "");
        }
    }

    /// The end of the prose so far, if the reply is nothing but prose so far.
    fn lead_in(&self) -> Option<String> {
        let said = &self.parsed.said;
        let end = said[said.floor_char_boundary(said.len().saturating_sub(300))..].trim_end();
        let is_prose = !self.marked && self.parsed.calls.is_empty() && !end.is_empty();
        is_prose.then(|| end.rsplit('\n').next().unwrap_or(end).to_lowercase().replace('’', "'"))
    }

    fn introduces_example(&self) -> bool {
        const SIGNS: [&str; 16] = [
            "for example",
            "for instance",
            "an example",
            "example:",
            "e.g.",
            "illustrat",
            "would",
            "could",
            "like this",
            "like so",
            "look like",
            "looks like",
            "such as",
            "例如",
            "示例",
            "比如",
        ];
        self.lead_in().is_some_and(|it| {
            it.ends_with([':', '：']) && SIGNS.iter().any(|sign| it.contains(sign))
        })
    }

    /// Whether a call with no marker or tag of its own is meant, and not merely shown.
    fn announces_call(&self) -> bool {
        const SIGNS: [&str; 8] = [
            "i'll ",
            "i will ",
            "let me ",
            "let's ",
            "i need to ",
            "i'm going to ",
            "我来",
            "让我",
        ];
        const SHOWS: [&str; 3] = ["show", "explain", "demonstrat"];
        let announces = |it: String| {
            SIGNS.iter().any(|sign| it.contains(sign))
                && !SHOWS.iter().any(|sign| it.contains(sign))
        };
        self.lead_in().is_none_or(announces) && !self.introduces_example()
    }

    fn literal(&mut self, text: &'a str) -> Result<Value, Flaw> {
        let mut literal = Literal::new(text, &mut self.parsed.repairs);
        let value = literal.value()?;
        self.rest = literal.rest;
        self.check_ending()?;
        Ok(value)
    }

    /// An unescaped quote can end a string, and the call with it, too soon. What is left over shows it.
    fn check_ending(&self) -> Result<(), Flaw> {
        let line = self.rest.split('\n').next().unwrap_or("");
        let line = &line[..line
            .find(['<', '[', '{', '('])
            .unwrap_or(line.len())
            .min(line.floor_char_boundary(200))];
        let next = line.trim_start_matches([' ', ';', '`', '*']);
        let stray_quote =
            line.contains(['"', '\'']) && !line.starts_with(' ') && marker::at(next).is_none();
        let after = self
            .rest
            .lines()
            .take_while(|line| marker::at(line).is_none() && !line.contains("{\""));
        let closes_again =
            after.take(2000).any(|line| line.trim_end().ends_with("\"}") && !line.contains('{'));
        if stray_quote || closes_again {
            return Err(Flaw::Malformed(
                "text follows its end. A quote inside a string must be written \\\"".into(),
            ));
        }
        Ok(())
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
