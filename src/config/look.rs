//! How the screen looks and sounds: as it is set, or else as the environment suggests.

use super::{ColorDepth, Layer, Notify, Theme};
use crate::locale::Language;
use crate::os;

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
    pub fn resolve(flags: &Layer, file: &Layer) -> Self {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let terminal = variable("TERM");
        let has = |signs: &[&str]| signs.iter().any(|sign| terminal.contains(sign));
        let depth = match variable("COLORTERM").as_str() {
            _ if has(&["dumb", "vt100", "vt220"]) => ColorDepth::None,
            "truecolor" | "24bit" => ColorDepth::Truecolor,
            _ if has(&["direct", "kitty", "alacritty", "ghostty", "wezterm", "foot"])
                || !variable("WT_SESSION").is_empty() =>
            {
                ColorDepth::Truecolor
            }
            _ if has(&["256"]) => ColorDepth::Indexed,
            _ => ColorDepth::Basic,
        };
        let is_light = [";7", ";15"].iter().any(|end| variable("COLORFGBG").ends_with(end));
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(os::env_var);
        let is_chinese = locale.is_some_and(|locale| locale.starts_with("zh"));
        let theme = if is_light { Theme::Light } else { Theme::Dark };
        let language = if is_chinese { Language::Chinese } else { Language::English };
        let no_colour = (!variable("NO_COLOR").is_empty()).then_some(ColorDepth::None);
        Self {
            theme: flags.theme.or(file.theme).unwrap_or(theme),
            depth: flags.colors.or(no_colour).or(file.colors).unwrap_or(depth),
            language: flags.language.or(file.language).unwrap_or(language),
            mouse: file.mouse.unwrap_or(false),
            notify: file.notify.unwrap_or_default(),
        }
    }
}
