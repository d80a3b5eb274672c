//! Every colour on the screen. None is the only signal: each has a word or a sign beside it.

use ratatui::style::{Color, Modifier, Style};

const fn rgb(hex: u32) -> Color {
    Color::from_u32(hex)
}

const fn ink(hex: u32) -> Style {
    Style::new().fg(rgb(hex))
}

const fn bold(hex: u32) -> Style {
    ink(hex).add_modifier(Modifier::BOLD)
}

/// Dark, bold text on the colour of `style`.
pub const fn badge(style: Style) -> Style {
    match style.fg {
        Some(colour) => bold(0x1e1e1e).bg(colour),
        None => style,
    }
}

/// Returns a syntax colour that can be read on a diff. One Dark's grey for comments is too faint on red or green.
pub fn legible(colour: Color) -> Color {
    if colour == rgb(0x5c6370) { rgb(0x939aa6) } else { colour }
}

pub const TEXT: Style = Style::new();
pub const STRONG: Style = Style::new().add_modifier(Modifier::BOLD);
pub const DIM: Style = ink(0x868d99);
pub const BORDER: Style = ink(0x4b5263);
pub const ACCENT: Style = ink(0x61afef);
pub const KEY: Style = bold(0x61afef);
pub const ATTENTION: Style = bold(0xe5c07b);
pub const GOOD: Style = ink(0x98c379);
pub const BAD: Style = ink(0xe06c75);
/// A control or invisible character, spelled out.
pub const SPELLED: Style = ink(0xc678dd).add_modifier(Modifier::REVERSED);
pub const SELECTED: Style = ink(0xdcdfe4).bg(rgb(0x3e4451));
pub const STATUS: Style = ink(0xabb2bf).bg(rgb(0x282c34));

pub const THOUGHT: Style = ink(0xff9e00).add_modifier(Modifier::ITALIC);
pub const ACTION: Style = bold(0x00c853);
pub const OBSERVATION: Style = ink(0xabb2bf).bg(rgb(0x1e1e1e));

pub const HEADING: Style = bold(0xc678dd);
pub const INLINE_CODE: Style = ink(0xe5c07b);
pub const LINK: Style = ink(0x56b6c2).add_modifier(Modifier::UNDERLINED);
pub const CODE: Style = ink(0xabb2bf).bg(rgb(0x282c34));
pub const ADDED: Style = ink(0xabb2bf).bg(rgb(0x1b3323));
pub const REMOVED: Style = ink(0xabb2bf).bg(rgb(0x3d2024));
/// The words that differ within a line.
pub const ADDED_WORD: Style = bold(0xe9f7ea).bg(rgb(0x2b6139));
pub const REMOVED_WORD: Style = bold(0xfdeaea).bg(rgb(0x74303a));
/// The line that a search found.
pub const HIT: Style = STRONG.bg(rgb(0x3a3520));
