//! Panes draw in the dark theme's true colours. This turns a finished frame into the theme that is
//! set, and into the colours that the terminal has.

use itertools::Itertools;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier, Style};

use super::theme;
use crate::config::{Appearance, ColorDepth, Theme};

const LIGHT_BACKGROUND: u32 = 0xfafafa;
const LIGHT_TEXT: u32 = 0x383a42;

#[rustfmt::skip]
const LIGHT_FOREGROUNDS: [(u32, u32); 18] = [
    (0xabb2bf, LIGHT_TEXT), (0xdcdfe4, LIGHT_TEXT), (0x868d99, 0x666a73), (0x939aa6, 0x666a73), (0x4b5263, 0xb0b3ba), (0x1e1e1e, LIGHT_BACKGROUND),
    (0x61afef, 0x1f5fcf), (0xe5c07b, 0x8a5d00), (0x98c379, 0x2c7a2b), (0xe06c75, 0xc0302a), (0xc678dd, 0xa626a4), (0x56b6c2, 0x06708f),
    (0xd19a66, 0x986801), (0xff9e00, 0xb35400), (0x00c853, 0x007a33), (0xe9f7ea, 0x0b3d15), (0xfdeaea, 0x5c0d12), (0xbe5046, 0xca1243),
];
#[rustfmt::skip]
const LIGHT_BACKGROUNDS: [(u32, u32); 8] = [
    (0x1e1e1e, 0xefefef), (0x282c34, 0xe8e8eb), (0x3e4451, 0xd2d7e2), (0x3a3520, 0xfff3bf),
    (0x1b3323, 0xdcf7dc), (0x3d2024, 0xffe0e0), (0x2b6139, 0xa8e6b0), (0x74303a, 0xffb3b3),
];
/// The colours to swap: blue for green and orange for red.
#[rustfmt::skip]
const COLOUR_BLIND: [(u32, u32); 10] = [
    (0x98c379, 0x56b4e9), (0x00c853, 0x56b4e9), (0x1b3323, 0x12304f), (0x2b6139, 0x1c5a99), (0xe9f7ea, 0xeaf3fd),
    (0xe06c75, 0xf0873c), (0x3d2024, 0x45290c), (0x74303a, 0x8a4b08), (0xff9e00, 0xf0e442), (0x61afef, 0xb4a7f5),
];

/// Converts the colours of a finished frame.
pub fn apply(buffer: &mut Buffer, look: Appearance) {
    if (look.theme, look.depth) == (Theme::Dark, ColorDepth::Truecolor) {
        return;
    }
    // Neighbours nearly always have the same colours, so each run of them is converted once.
    for run in buffer.content.chunk_by_mut(|one, next| (one.fg, one.bg) == (next.fg, next.bg)) {
        let style = converted(&run[0], look);
        for cell in run {
            cell.set_style(style);
        }
    }
}

/// The foreground and the background of `cell` in the theme that is set.
fn themed(cell: &Cell, look: Appearance) -> [Color; 2] {
    let swap = |colour, table: &[(u32, u32)]| {
        let found = table.iter().find(|(from, _)| Color::from_u32(*from) == colour);
        found.map_or(colour, |(_, to)| Color::from_u32(*to))
    };
    let light = |colour, default| match colour {
        Color::Reset => Color::from_u32(default),
        _ => swap(colour, &LIGHT_FOREGROUNDS),
    };
    match (look.theme, look.depth) {
        (Theme::ColourBlind, _) => [cell.fg, cell.bg].map(|colour| swap(colour, &COLOUR_BLIND)),
        // With 16 colours the terminal's own palette makes it light.
        (Theme::Light, ColorDepth::Truecolor | ColorDepth::Indexed) => {
            [light(cell.fg, LIGHT_TEXT), light(swap(cell.bg, &LIGHT_BACKGROUNDS), LIGHT_BACKGROUND)]
        }
        _ => [cell.fg, cell.bg],
    }
}

/// The style that gives `cell` its theme's colours, as nearly as the terminal can show them.
fn converted(cell: &Cell, look: Appearance) -> Style {
    let [fg, bg] = themed(cell, look);
    let is_on = |styles: &[Style]| styles.iter().any(|style| style.bg == Some(cell.bg));
    let is_badge = cell.fg == Color::from_u32(0x1e1e1e);
    let is_changed = is_on(&[theme::ADDED, theme::REMOVED, theme::ADDED_WORD, theme::REMOVED_WORD]);
    let mut plain = Style::new().fg(Color::Reset).bg(Color::Reset);
    if is_badge || is_on(&[theme::SELECTED]) {
        plain = plain.add_modifier(Modifier::REVERSED);
    } else if is_on(&[theme::ADDED_WORD, theme::REMOVED_WORD, theme::HIT]) {
        plain = plain.add_modifier(Modifier::UNDERLINED);
    }
    match look.depth {
        ColorDepth::Truecolor => Style::new().fg(fg).bg(bg),
        ColorDepth::Indexed => Style::new().fg(indexed(fg, false)).bg(indexed(bg, true)),
        ColorDepth::Basic if is_on(&[theme::SELECTED]) => plain,
        // No background is quiet enough, so a changed line is written in its background's hue.
        ColorDepth::Basic => plain.fg(basic(if is_badge || is_changed { bg } else { fg })),
        ColorDepth::None => plain,
    }
}

/// The nearest of xterm's cube and greys. A tinted background has to keep its tint, however dark it is.
fn indexed(colour: Color, is_background: bool) -> Color {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let Color::Rgb(red, green, blue) = colour else { return colour };
    let (low, high) = (red.min(green).min(blue), red.max(green).max(blue));
    if high - low < if is_background { 20 } else { 28 } {
        return Color::Indexed(232 + (low.midpoint(high).saturating_sub(3) / 10).min(23));
    }
    let level = |value: u8| match is_background && high < 128 {
        true => u8::from(value == high),
        false => {
            LEVELS.iter().position_min_by_key(|level| level.abs_diff(value)).unwrap_or(0) as u8
        }
    };
    Color::Indexed(16 + 36 * level(red) + 6 * level(green) + level(blue))
}

/// The nearest of the 16 basic colours.
fn basic(colour: Color) -> Color {
    let Color::Rgb(red, green, blue) = colour else {
        return if matches!(colour, Color::Indexed(16..)) { Color::Reset } else { colour };
    };
    let (low, high) = (red.min(green).min(blue), red.max(green).max(blue));
    if u16::from(high - low) * 4 < u16::from(high) {
        return if high < 170 { Color::DarkGray } else { Color::Reset };
    }
    let bit = |value: u8| u8::from(u16::from(value - low) * 5 > u16::from(high - low) * 3);
    Color::Indexed(bit(red) + 2 * bit(green) + 4 * bit(blue))
}
