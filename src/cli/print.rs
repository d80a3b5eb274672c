//! Standard output and error. Either may be a terminal, if only at the end of a pipe, so no control
//! character is ever written to them as it is. Either may be a CI log, so no secret is.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::ensure;
use serde::Serialize;
use unicode_width::UnicodeWidthChar;

use crate::config::KnownSecrets;
use crate::page::Block;
use crate::secrets::JsonMasker;
use crate::{os, plain};

pub fn out(text: &str) -> io::Result<()> {
    io::stdout().write_all(shown(text).as_bytes())
}

/// Prints `bytes` unchanged for another program. Only a terminal gets control characters spelled
/// out.
pub fn exactly(bytes: &[u8]) -> io::Result<()> {
    match io::stdout().is_terminal() {
        true => out(&format!("{}\n", String::from_utf8_lossy(bytes).trim_end_matches('\n'))),
        false => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
    }
}

/// The width of the terminal that the output goes to.
pub fn width() -> Option<usize> {
    Some(rustix::termios::tcgetwinsize(io::stdout()).ok()?.ws_col.into())
}

/// Puts `text` after `lead`. On a terminal it is wrapped, with later lines indented as far as `lead`.
pub fn hanging(lead: &str, text: &str) -> String {
    let indent = " ".repeat(textwrap::core::display_width(lead));
    let width = width().filter(|width| *width >= indent.len() + 20).unwrap_or(usize::MAX);
    let options = textwrap::Options::new(width).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

/// Whether standard error is a terminal on which a line can be replaced.
pub fn shows_progress() -> bool {
    io::stderr().is_terminal() && !os::is_terminal_dumb()
}

/// Prints a line that the next one replaces, if the terminal [`shows_progress`].
pub fn progress(line: &str) {
    if let (true, Ok(size)) = (shows_progress(), rustix::termios::tcgetwinsize(io::stderr())) {
        let (line, mut width) = (shown(&line.replace(['\n', '\t'], " ")), 0);
        let fits = |character: &char| {
            width += character.width().unwrap_or(0);
            width < usize::from(size.ws_col)
        };
        let line: String = line.chars().take_while(fits).collect();
        let _ = write!(io::stderr(), "\r{line}\x1b[K");
    }
}

/// Escapes `text` for HTML or XML, in an element or an attribute.
pub fn escape_markup(text: &str) -> String {
    let text = shown(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let text = text.replace('"', "&quot;").replace('\'', "&#39;");
    // XML has no way to write these two.
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Prints progress or an error on standard error. There is nowhere to report that this failed.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(shown(text).as_bytes());
}

/// Prints an address that the user is to open. It is not masked, as its codes look like keys.
pub fn address(address: &reqwest::Url) {
    let _ = writeln!(io::stderr(), "{address}");
}

/// Prints a line in stepglass's own name. An error is given with its causes.
pub fn notice(text: impl Display) {
    note(&format!("stepglass: {text:#}\n"));
}

/// Asks the user, who has to be at a terminal.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    let can_ask = io::stdin().is_terminal();
    ensure!(can_ask, "cannot ask for confirmation without a terminal. Add --yes to confirm.");
    note(&format!("{question} Type yes to go ahead: "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agrees = answer.trim().eq_ignore_ascii_case("yes");
    if !agrees {
        note("Nothing was changed.\n");
    }
    Ok(agrees)
}

/// Masks the secrets in `text`, and spells out its control characters.
fn shown(text: &str) -> String {
    plain::visible(&KnownSecrets::all().masked(text).replace("\r\n", "\n")).into_owned()
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    io::stdout().write_all(json_line(value)?.as_bytes())
}

/// Formats one line of JSON that parses back to exactly `value`, but for its secrets. JSON itself escapes only the
/// controls below 32.
pub fn json_line(value: &impl Serialize) -> io::Result<String> {
    let (mut value, mut line) = (serde_json::to_value(value)?, String::new());
    JsonMasker::default().mask(&KnownSecrets::all(), &mut value);
    for character in value.to_string().chars() {
        if plain::is_hidden(character) {
            let units = character.encode_utf16(&mut [0; 2]).to_vec();
            line.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            line.push(character);
        }
    }
    Ok(line + "\n")
}

/// Lays out a page as plain text.
pub fn blocks(blocks: &[Block]) -> String {
    let laid_out = |block: &Block| {
        let lines = block
            .body
            .as_text()
            .lines()
            .map(|line| format!("  {}\n", line.trim_end()))
            .collect::<Vec<_>>();
        format!("{}\n{}", block.title, lines.concat())
    };
    Vec::from_iter(blocks.iter().map(laid_out)).join("\n")
}

/// Prints the whole output of a command, and returns its exit status.
pub fn finish(text: impl Display) -> u8 {
    status(out(&text.to_string()))
}

/// The exit status of a command that only prints. A reader that has seen enough is no failure.
pub fn status(printed: io::Result<()>) -> u8 {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            notice(format!("cannot write the output: {error}"));
            super::NOT_FINISHED
        }
        _ => 0,
    }
}
