//! The values of the settings for colours and notifications.

use clap::ValueEnum;
use serde::Deserialize;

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
    #[default]
    Bell,
    Desktop,
    Off,
}
