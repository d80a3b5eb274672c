//! How the screen looks and sounds.

use clap::ValueEnum;
use serde::Deserialize;

use crate::locale::Language;
use crate::os;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Theme {
    #[default]
    Dark,
    Light,
    /// Dark, with blue and orange for green and red
    #[value(aliases = ["colorblind", "color-blind", "colourblind"])]
    #[serde(alias = "colorblind", alias = "color-blind", alias = "colourblind")]
    ColourBlind,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum)]
#[serde(try_from = "toml::Value")]
pub enum ColorDepth {
    #[default]
    Truecolor,
    #[value(name = "256")]
    Indexed,
    #[value(name = "16")]
    Basic,
    None,
}

impl TryFrom<toml::Value> for ColorDepth {
    type Error = &'static str;

    fn try_from(given: toml::Value) -> Result<Self, Self::Error> {
        Self::from_str(given.to_string().trim_matches('"'), true)
            .or(Err(r#"it must be "truecolor", 256, 16 or "none""#))
    }
}

/// How the user is told that something waits for them.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Notify {
    /// The bell, and a desktop notice if the terminal is known to show one and has lost the focus.
    #[default]
    Auto,
    Bell,
    Desktop,
    Off,
}

/// The settings for the screen's appearance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Appearance {
    pub theme: Theme,
    pub depth: ColorDepth,
    pub language: Language,
    pub mouse: bool,
    pub notify: Notify,
}

impl Appearance {
    /// What the environment suggests, for a user who has set nothing.
    pub(super) fn detect() -> Self {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let terminal_is =
            |names: &str| names.split(' ').any(|name| variable("TERM").contains(name));
        let depth = match variable("COLORTERM").as_str() {
            _ if terminal_is("dumb vt100 vt220") => ColorDepth::None,
            "truecolor" | "24bit" => ColorDepth::Truecolor,
            _ if terminal_is("direct kitty alacritty ghostty wezterm foot") => {
                ColorDepth::Truecolor
            }
            _ if !variable("WT_SESSION").is_empty() => ColorDepth::Truecolor,
            _ if terminal_is("256") => ColorDepth::Indexed,
            _ => ColorDepth::Basic,
        };
        let is_light = [";7", ";15"].iter().any(|end| variable("COLORFGBG").ends_with(end));
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(os::env_var);
        let is_chinese = locale.is_some_and(|locale| locale.starts_with("zh"));
        let theme = if is_light { Theme::Light } else { Theme::Dark };
        let language = if is_chinese { Language::Chinese } else { Language::English };
        Self { theme, depth, language, ..Self::default() }
    }
}
