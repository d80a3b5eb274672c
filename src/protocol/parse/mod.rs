//! Finds the calls, the thought and the answer in a reply's text, in any of the forms that models
//! use, and names each repair that this took.
//!
//! What has two meanings is a [`Flaw`], never a guess.
//!
//! `scan` walks the reply and hands each call to `react`, `tagged` or `blob`, which share the cursor
//! in `reader`. The other files are plain functions on text.

mod blob;
mod fence;
mod flaw;
mod literal;
pub mod marker;
mod name;
mod parsed;
mod prose;
mod react;
mod reader;
mod scan;
mod tagged;
#[cfg(test)]
mod tests;

use serde_json::Value;

use literal::Literal;

pub use flaw::Flaw;
pub use parsed::{Parsed, Written};
pub use scan::parse;

use crate::tools::{Repairs, ToolSet};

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

/// The content of `path`, from a reply that was asked for nothing else. `None` if it has no block,
/// or takes another step first. Nothing inside the block is read as a call.
pub fn file_block<'a>(
    reply: &'a str,
    path: &str,
    at_limit: bool,
    tools: &ToolSet,
) -> Option<Result<&'a str, Flaw>> {
    let text = reply.trim_start();
    let thinks = text.starts_with("<think>")
        || text.find("</think>").is_some_and(|end| !text[..end].contains("```"));
    let text = if thinks { text.split_once("</think>")?.1.trim_start() } else { text };
    let (prose, blocks) =
        text.split_at(if text.starts_with("```") { 0 } else { text.find("\n```")? });
    let ahead = parse(prose, false, tools);
    if !ahead.calls.is_empty() || ahead.flaw.is_some() {
        return None;
    }
    Some(fence::file(blocks, path, at_limit)?.and_then(|(content, after)| {
        // A shorter block after it is an example of its use. A longer one may be the real file.
        match after.split("\n```").skip(1).step_by(2).any(|other| other.len() > content.len() + 12)
        {
            true => Err(Flaw::Malformed("it has several code blocks".into())),
            false => Ok(content),
        }
    }))
}
