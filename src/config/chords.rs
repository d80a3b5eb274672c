//! `[keys]`: the actions that can be given other keys, and keys as people write them.

use crossterm::event::{KeyCode, KeyModifiers};
use serde::Deserialize;

/// An action that `[keys]` can bind. Its name in snake case is the config key.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum KeyAction {
    Send,
    NewLine,
    Editor,
    History,
    Cancel,
    Interrupt,
    Quit,
    Suspend,
    Help,
    Search,
    Copy,
    Zoom,
    NextPane,
    PreviousPane,
    Modes,
    Jobs,
    Sessions,
    Accept,
    Reject,
    AcceptRest,
    RejectRest,
    Edit,
    Comment,
    Split,
    Pause,
    Step,
    Continue,
    Inspect,
    Rewind,
}

/// One key, or a list of them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Chords(pub Vec<(KeyCode, KeyModifiers)>);

impl TryFrom<toml::Value> for Chords {
    type Error = String;

    fn try_from(given: toml::Value) -> Result<Self, String> {
        let all = given.as_array().map_or(std::slice::from_ref(&given), Vec::as_slice);
        if all.is_empty() {
            return Err("an action needs at least one key".into());
        }
        let hint = r#"is not a key. Write it as "y", "ctrl+p", "alt+enter" or "f6""#;
        let parse = |key: &toml::Value| key.as_str().and_then(chord).ok_or(format!("{key} {hint}"));
        all.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

/// Parses a key with its modifiers, such as `ctrl+p`.
fn chord(mut given: &str) -> Option<(KeyCode, KeyModifiers)> {
    let mut modifiers = KeyModifiers::NONE;
    let has_both = |(held, rest): &(&str, &str)| !held.is_empty() && !rest.is_empty();
    while let Some((held, rest)) = given.split_once(['+', '-']).filter(has_both) {
        modifiers |= match held.trim().to_lowercase().as_str() {
            "ctrl" | "control" | "c" => KeyModifiers::CONTROL,
            "alt" | "meta" | "option" | "m" => KeyModifiers::ALT,
            "shift" => KeyModifiers::SHIFT,
            _ => return None,
        };
        given = rest.trim();
    }
    let is_shifted = modifiers.contains(KeyModifiers::SHIFT);
    let code = match given.to_lowercase().as_str() {
        "enter" | "return" => return Some((KeyCode::Enter, modifiers)),
        "esc" | "escape" => KeyCode::Esc,
        "tab" if is_shifted => KeyCode::BackTab,
        "tab" => KeyCode::Tab,
        "space" => KeyCode::Char(' '),
        "backspace" => KeyCode::Backspace,
        "delete" | "del" => KeyCode::Delete,
        "up" => KeyCode::Up,
        "down" => KeyCode::Down,
        "left" => KeyCode::Left,
        "right" => KeyCode::Right,
        "home" => KeyCode::Home,
        "end" => KeyCode::End,
        "pageup" | "pgup" => KeyCode::PageUp,
        "pagedown" | "pgdn" => KeyCode::PageDown,
        name => match given.parse::<char>() {
            Ok(letter) if is_shifted => KeyCode::Char(letter.to_ascii_uppercase()),
            Ok(letter) if modifiers.is_empty() => KeyCode::Char(letter),
            Ok(letter) => KeyCode::Char(letter.to_ascii_lowercase()),
            Err(_) => KeyCode::F(
                name.strip_prefix('f')?.parse().ok().filter(|number| (1..=24).contains(number))?,
            ),
        },
    };
    // A terminal sends the same bytes for these.
    Some(match (code, modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char('m'), KeyModifiers::CONTROL) => (KeyCode::Enter, KeyModifiers::NONE),
        (KeyCode::Char('i'), KeyModifiers::CONTROL) => (KeyCode::Tab, KeyModifiers::NONE),
        (KeyCode::Char('['), KeyModifiers::CONTROL) => (KeyCode::Esc, KeyModifiers::NONE),
        other => other,
    })
}
