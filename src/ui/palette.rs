//! Panes draw in the dark theme's true colours. This turns a finished frame into the theme that is
//! set, and into the colours that the terminal has.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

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

pub fn apply(buffer: &mut Buffer, look: Appearance) {
    if (look.theme, look.depth) == (Theme::Dark, ColorDepth::Truecolor) {
        return;
    }
    // Neighbours are nearly always alike.
    let mut latest = None;
    for cell in &mut buffer.content {
        let drawn = (cell.fg, cell.bg);
        let (_, (fg, bg, marks)) = *latest.insert(
            latest
                .filter(|(seen, _)| *seen == drawn)
                .unwrap_or_else(|| (drawn, converted(cell, look))),
        );
        (cell.fg, cell.bg, cell.modifier) = (fg, bg, cell.modifier | marks);
    }
}

fn converted(cell: &Cell, Appearance { theme, depth, .. }: Appearance) -> (Color, Color, Modifier) {
    let swapped = |colour, table: &[(u32, u32)]| {
        let found = table.iter().find(|(from, _)| Color::from_u32(*from) == colour);
        found.map(|(_, to)| Color::from_u32(*to))
    };
    let (fg, bg) = match (theme, depth) {
        (Theme::ColourBlind, _) => {
            [cell.fg, cell.bg].map(|colour| swapped(colour, &COLOUR_BLIND).unwrap_or(colour)).into()
        }
        // With 16 colours the terminal's own palette makes it light.
        (Theme::Light, ColorDepth::Truecolor | ColorDepth::Indexed) => {
            let or = |colour, default| {
                if colour == Color::Reset { Color::from_u32(default) } else { colour }
            };
            let ground =
                swapped(cell.bg, &LIGHT_BACKGROUNDS).or(swapped(cell.bg, &LIGHT_FOREGROUNDS));
            (
                swapped(cell.fg, &LIGHT_FOREGROUNDS).unwrap_or(or(cell.fg, LIGHT_TEXT)),
                ground.unwrap_or(or(cell.bg, LIGHT_BACKGROUND)),
            )
        }
        _ => (cell.fg, cell.bg),
    };
    let is_on =
        |styles: &[ratatui::style::Style]| styles.iter().any(|style| style.bg == Some(cell.bg));
    let stands_out = is_on(&[theme::SELECTED]) || cell.fg == Color::from_u32(0x1e1e1e);
    let is_marked = is_on(&[theme::ADDED_WORD, theme::REMOVED_WORD, theme::HIT]);
    let marks = if stands_out {
        Modifier::REVERSED
    } else if is_marked {
        Modifier::UNDERLINED
    } else {
        Modifier::empty()
    };
    match depth {
        ColorDepth::Truecolor => (fg, bg, Modifier::empty()),
        ColorDepth::Indexed => (indexed(fg, false), indexed(bg, true), Modifier::empty()),
        // No background is quiet enough, so a changed line is written in its background's hue.
        ColorDepth::Basic if is_on(&[theme::SELECTED]) => (Color::Reset, Color::Reset, marks),
        ColorDepth::Basic
            if stands_out
                || is_on(&[
                    theme::ADDED,
                    theme::REMOVED,
                    theme::ADDED_WORD,
                    theme::REMOVED_WORD,
                ]) =>
        {
            (basic(bg), Color::Reset, marks)
        }
        ColorDepth::Basic => (basic(fg), Color::Reset, marks),
        ColorDepth::None => (Color::Reset, Color::Reset, marks),
    }
}

/// The nearest of xterm's cube and greys. A tinted background has to keep its tint, however dark it is.
fn indexed(colour: Color, is_background: bool) -> Color {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let Color::Rgb(red, green, blue) = colour else {
        return colour;
    };
    let (low, high) = (red.min(green).min(blue), red.max(green).max(blue));
    if high - low < if is_background { 20 } else { 28 } {
        return Color::Indexed(232 + (low.midpoint(high).saturating_sub(3) / 10).min(23));
    }
    let level = |value: u8| {
        (0..6).min_by_key(|&index| LEVELS[usize::from(index)].abs_diff(value)).unwrap_or(0)
    };
    let [red, green, blue] = [red, green, blue].map(|value| {
        if is_background && high < 128 { u8::from(value == high) } else { level(value) }
    });
    Color::Indexed(16 + 36 * red + 6 * green + blue)
}

fn basic(colour: Color) -> Color {
    let Color::Rgb(red, green, blue) = colour else {
        return if matches!(colour, Color::Indexed(16..)) { Color::Reset } else { colour };
    };
    let (low, high) = (red.min(green).min(blue), red.max(green).max(blue));
    let is_strong = |value: u8| u16::from(value - low) * 5 > u16::from(high - low) * 3;
    match [red, green, blue].map(is_strong) {
        _ if u16::from(high - low) * 4 < u16::from(high) => {
            if high < 170 {
                Color::DarkGray
            } else {
                Color::Reset
            }
        }
        [red, green, blue] => {
            Color::Indexed(u8::from(red) + 2 * u8::from(green) + 4 * u8::from(blue))
        }
    }
}
