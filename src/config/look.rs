//! How the screen looks and sounds: as it is set, or else as the environment suggests.

use clap::ValueEnum;
use serde::Deserialize;

use super::Layer;
use crate::locale::Language;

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
pub enum Depth {
    #[default]
    Truecolor,
    #[value(name = "256")]
    Indexed,
    #[value(name = "16")]
    Basic,
    None,
}

impl TryFrom<toml::Value> for Depth {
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
    #[default]
    Bell,
    Desktop,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Look {
    pub theme: Theme,
    pub depth: Depth,
    pub language: Language,
    pub mouse: bool,
    pub notify: Notify,
}

impl Look {
    pub fn resolve(flags: &Layer, file: &Layer) -> Self {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let terminal = variable("TERM");
        let has = |signs: &[&str]| signs.iter().any(|sign| terminal.contains(sign));
        let depth = match variable("COLORTERM").as_str() {
            _ if has(&["dumb", "vt100", "vt220"]) => Depth::None,
            "truecolor" | "24bit" => Depth::Truecolor,
            _ if has(&["direct", "kitty", "alacritty", "ghostty", "wezterm", "foot"])
                || !variable("WT_SESSION").is_empty() =>
            {
                Depth::Truecolor
            }
            _ if has(&["256"]) => Depth::Indexed,
            _ => Depth::Basic,
        };
        let is_light = [";7", ";15"].iter().any(|end| variable("COLORFGBG").ends_with(end));
        let locale =
            ["LC_ALL", "LC_MESSAGES", "LANG"].map(variable).into_iter().find(|it| !it.is_empty());
        let is_chinese = locale.is_some_and(|it| it.starts_with("zh"));
        let no_colour = (!variable("NO_COLOR").is_empty()).then_some(Depth::None);
        Self {
            theme: flags.theme.or(file.theme).unwrap_or(if is_light {
                Theme::Light
            } else {
                Theme::Dark
            }),
            depth: flags.colors.or(no_colour).or(file.colors).unwrap_or(depth),
            language: flags.language.or(file.language).unwrap_or(if is_chinese {
                Language::Chinese
            } else {
                Language::English
            }),
            mouse: file.mouse.unwrap_or(false),
            notify: file.notify.unwrap_or_default(),
        }
    }
}
