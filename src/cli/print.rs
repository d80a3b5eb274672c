//! Standard output and error. Either may be a terminal, if only at the end of a pipe, so no control
//! character is ever written to them as it is.

use std::io::{self, IsTerminal, Write};

use crate::bus::Event;
use crate::plain;

pub fn out(text: &str) -> io::Result<()> {
    io::stdout().write_all(shown(text).as_bytes())
}

/// Progress and errors. There is nowhere to report that this failed.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(shown(text).as_bytes());
}

/// Asks the user, who has to be at a terminal.
pub fn confirm(question: &str) -> anyhow::Result<bool> {
    anyhow::ensure!(
        io::stdin().is_terminal(),
        "there is no terminal to ask at. Add --yes to go ahead."
    );
    note(&format!("{question} Type yes to go ahead: "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    let agrees = answer.trim().eq_ignore_ascii_case("yes");
    if !agrees {
        note("Left as it was.\n");
    }
    Ok(agrees)
}

fn shown(text: &str) -> String {
    plain::visible(&text.replace("\r\n", "\n")).into_owned()
}

/// One line that parses back to exactly the event. JSON itself escapes only the controls below 32.
pub fn json(event: &Event) -> io::Result<()> {
    let mut line = String::new();
    for character in serde_json::to_string(event)?.chars() {
        if plain::is_hidden(character) {
            let units = character.encode_utf16(&mut [0; 2]).to_vec();
            line.extend(units.iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    io::stdout().write_all(line.as_bytes())
}

/// The exit status of a command that only prints. A reader that has seen enough is no failure.
pub fn status(printed: io::Result<()>) -> u8 {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            note(&format!("stepglass: cannot write the output: {error}\n"));
            super::NOT_FINISHED
        }
        _ => 0,
    }
}
