//! Translation of the interface, by message id. The messages are [Fluent](https://projectfluent.org)
//! files in `assets/locales`.
//!
//! The language is one setting for the whole process. Only the screen, `doctor` and `setup` set it, so
//! headless runs are always in English. Text for the model never depends on that setting: it is in the
//! code, or is formatted with [`Language::English`].

#[cfg(test)]
mod tests;

use std::sync::{LazyLock, Mutex};

use clap::ValueEnum;
use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};
use serde::Deserialize;
use unicode_width::UnicodeWidthStr;

use crate::os;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum, strum::EnumCount)]
pub enum Language {
    #[default]
    #[value(name = "en")]
    #[serde(rename = "en")]
    English,
    #[value(name = "zh-CN", aliases = ["zh", "zh_CN"])]
    #[serde(rename = "zh-CN", alias = "zh", alias = "zh_CN", alias = "zh-cn")]
    Chinese,
}

type Bundle = FluentBundle<FluentResource>;

/// Builds the bundle of the messages in `assets/locales/$tag`.
macro_rules! bundle {
    ($tag:literal) => {
        bundle!($tag: "agent", "analysis", "check", "extensions", "external", "focus", "local", "panes", "screen", "setup", "tools", "undo")
    };
    ($tag:literal: $($file:literal),*) => {
        load($tag, concat!($(include_str!(concat!("../../assets/locales/", $tag, "/", $file, ".ftl")), "\n"),*))
    };
}

static ENGLISH: LazyLock<Bundle> = LazyLock::new(|| bundle!("en"));
static CHINESE: LazyLock<Bundle> = LazyLock::new(|| bundle!("zh-CN"));
static LANGUAGE: Mutex<Language> = Mutex::new(Language::English);

/// Formats a message in the current language: `t!("session-deleted", id = &session.id, count)`.
macro_rules! t {
    (@value $name:ident) => { $name };
    (@value $name:ident $value:expr) => { $value };
    ($id:literal) => { $crate::locale::text($id) };
    ($id:literal, $($name:ident $(= $value:expr)?),+ $(,)?) => {{
        let mut arguments = fluent_bundle::FluentArgs::new();
        $(arguments.set(stringify!($name), $crate::locale::t!(@value $name $($value)?));)+
        $crate::locale::language().format($id, Some(&arguments))
    }};
}
pub(crate) use t;

pub fn language() -> Language {
    *os::lock(&LANGUAGE)
}

pub fn set_language(language: Language) {
    *os::lock(&LANGUAGE) = language;
}

/// Returns a message that takes no arguments, in the current language.
pub fn text(id: &str) -> String {
    language().format(id, None)
}

/// Returns `text` with blanks after it, up to `width` cells.
pub fn padded(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

impl Language {
    /// Formats the message `id`, or its attribute if `id` is `message.attribute`.
    pub fn format(self, id: &str, arguments: Option<&FluentArgs>) -> String {
        let bundle = if self == Self::Chinese { &CHINESE } else { &ENGLISH };
        let pattern = match id.split_once('.') {
            Some((id, name)) => bundle
                .get_message(id)
                .and_then(|message| Some(message.get_attribute(name)?.value())),
            None => bundle.get_message(id).and_then(|message| message.value()),
        };
        let mut errors = Vec::new();
        let text = pattern.map(|pattern| bundle.format_pattern(pattern, arguments, &mut errors));
        debug_assert!(text.is_some() && errors.is_empty(), "cannot format {id}: {errors:?}");
        text.unwrap_or(id.into()).into_owned()
    }
}

/// Parses the messages of one language. A test checks that they have no errors.
fn load(tag: &str, source: &str) -> Bundle {
    let mut bundle = Bundle::new_concurrent(Vec::from_iter(tag.parse()));
    // Terminals show the marks that would isolate an argument from right-to-left text.
    bundle.set_use_isolating(false);
    let resource = FluentResource::try_new(source.into()).unwrap_or_else(|(parsed, _)| parsed);
    bundle.add_resource_overriding(resource);
    bundle
}
