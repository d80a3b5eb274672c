//! The bell and the desktop notice, in the words that the user's terminal understands.

use crate::config::Notify;
use crate::plain;

/// The ways to ask a terminal for a desktop notice.
#[derive(Clone, Copy)]
enum Dialect {
    Osc9,
    Osc99,
    Osc777,
}

/// Terminals that show notices, each with a variable that it sets and a part of its value.
const TERMINALS: [(&str, &str, Dialect); 13] = [
    ("TERM", "kitty", Dialect::Osc99),
    ("TERM", "ghostty", Dialect::Osc9),
    ("TERM", "wezterm", Dialect::Osc9),
    ("TERM", "foot", Dialect::Osc777),
    ("TERM", "rxvt-unicode", Dialect::Osc777),
    ("TERM_PROGRAM", "iTerm", Dialect::Osc9),
    ("TERM_PROGRAM", "WezTerm", Dialect::Osc9),
    ("TERM_PROGRAM", "ghostty", Dialect::Osc9),
    ("TERM_PROGRAM", "Warp", Dialect::Osc777),
    // These outlast tmux, which sets the two above.
    ("LC_TERMINAL", "iTerm", Dialect::Osc9),
    ("KITTY_WINDOW_ID", "", Dialect::Osc99),
    ("WEZTERM_PANE", "", Dialect::Osc9),
    ("GHOSTTY_RESOURCES_DIR", "", Dialect::Osc9),
];

/// Something that the user is to be told while they look elsewhere.
#[derive(Debug, PartialEq)]
pub struct Alert {
    pub words: String,
    /// The terminal has said that it lost the focus. Otherwise it has said nothing of that.
    pub is_away: bool,
}

impl Alert {
    /// What to send to the terminal. `variable` reads the environment.
    pub fn sequence(
        &self,
        notify: Notify,
        project: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> String {
        let known = TERMINALS
            .into_iter()
            .find_map(|(name, part, dialect)| variable(name)?.contains(part).then_some(dialect));
        let dialect = match notify {
            Notify::Off => return String::new(),
            Notify::Bell => None,
            Notify::Auto => known.filter(|_| self.is_away),
            Notify::Desktop => known.or(Some(Dialect::Osc9)),
        };
        let folder = project.rsplit('/').next().unwrap_or(project);
        let text = plain::one_line(&format!("{} ({folder})", self.words), 200);
        let text = plain::visible(&text).replace(';', ",");
        let request = match dialect {
            None => return "\x07".into(),
            Some(Dialect::Osc9) => format!("\x1b]9;stepglass: {text}\x1b\\"),
            Some(Dialect::Osc99) => format!("\x1b]99;;stepglass: {text}\x1b\\"),
            Some(Dialect::Osc777) => format!("\x1b]777;notify;stepglass;{text}\x1b\\"),
        };
        match variable("TMUX") {
            Some(_) => format!("\x1bPtmux;{}\x1b\\\x07", request.replace('\x1b', "\x1b\x1b")),
            None => request + "\x07",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(notify: Notify, is_away: bool, variables: &[(&str, &str)]) -> String {
        let variable = |name: &str| Some(variables.iter().find(|set| set.0 == name)?.1.into());
        Alert { words: "Look".into(), is_away }.sequence(notify, "/a/b;\x1b\\\x07\nc", variable)
    }

    #[test]
    fn a_terminal_gets_the_notice_that_it_knows_and_a_name_stays_text() {
        let (kitty, text) = ([("TERM", "xterm-kitty")], "Look (b,^[\\^G c)");
        assert_eq!(
            sent(Notify::Auto, true, &kitty),
            format!("\x1b]99;;stepglass: {text}\x1b\\\x07")
        );
        assert_eq!(
            sent(Notify::Auto, true, &[("TERM", "foot")]),
            format!("\x1b]777;notify;stepglass;{text}\x1b\\\x07")
        );
        assert_eq!(
            sent(Notify::Desktop, false, &[("TMUX", "1")]),
            format!("\x1bPtmux;\x1b\x1b]9;stepglass: {text}\x1b\x1b\\\x1b\\\x07")
        );
        assert_eq!(sent(Notify::Auto, false, &kitty), "\x07");
        assert_eq!(sent(Notify::Auto, true, &[("TERM", "xterm")]), "\x07");
        assert_eq!(sent(Notify::Bell, true, &kitty), "\x07");
        assert_eq!(sent(Notify::Off, true, &kitty), "");
    }
}
