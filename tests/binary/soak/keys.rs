//! What a terminal sends.

use fastrand::Rng;

use super::life::LARGEST;
use super::text;

/// As the kitty protocol spells it. A bare escape byte would swallow the start of what follows.
pub const ESC: &str = "\x1b[27u";
pub const DETACH: &str = "\x1d";
pub const DOWN: &str = "\x1b[B";
pub const F3: &str = "\x1bOR";

/// Each of these can lead to a write: `n` and `d` take a hunk back in `/diff`.
const DECIDING: &str = "yaeipnd";
/// There is no `L`, which is meant to leave a job running.
const HARMLESS: &str = "bcfghjklmoqrstuvwxzAYNGJK12345678 []+-=/?@!#\"'\\*é中🎉";
/// Without Ctrl+C and Ctrl+D, which quit, and Ctrl+M, which is Enter.
const WITH_CONTROL: &[u8] = b"abefghjklnoprstuwxyz]";
#[rustfmt::skip]
const NAMED: [&str; 24] = [
    "\t", "\t", "\t", "\x1b[Z", "\x7f", ESC,
    "\x1b[A", DOWN, "\x1b[C", "\x1b[D", "\x1b[1;5C", "\x1b[1;2A",
    "\x1b[H", "\x1b[F", "\x1b[2~", "\x1b[3~", "\x1b[5~", "\x1b[6~",
    "\x1bOP", "\x1bOQ", "\x1bOS", "\x1b[15~", "\x1b[21~", "\x1b[24~",
];

pub fn paste(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}

/// Any key but Enter, a paste, a mouse event or a change of focus.
pub fn any(dice: &mut Rng, may_decide: bool) -> String {
    match dice.u8(..20) {
        0..3 if may_decide => letter(dice, DECIDING).into(),
        0..7 => letter(dice, HARMLESS).into(),
        7..13 => text::one_of(dice, &NAMED).into(),
        13..16 => char::from(dice.choice(WITH_CONTROL).unwrap() & 0x1f).into(),
        16 => format!("\x1b{}", letter(dice, "yabdef")),
        17 if dice.bool() => paste(text::one_of(dice, &["y", "a", "yyyy\r", "a\ny\n", "\ty"])),
        17 => paste(&text::words(dice, 8)),
        18 => mouse(dice),
        _ => text::one_of(dice, &["\x1b[I", "\x1b[O", "\x1b[121;1:3u", "\x1b[99~"]).into(),
    }
}

pub fn letter(dice: &mut Rng, letters: &str) -> char {
    dice.choice(Vec::from_iter(letters.chars())).unwrap()
}

/// A click, a drag or the wheel, perhaps outside the window.
fn mouse(dice: &mut Rng) -> String {
    let button = dice.choice([0, 0, 1, 2, 32, 64, 65]).unwrap();
    let (col, row) = (dice.u16(1..=LARGEST.0), dice.u16(1..=LARGEST.1));
    format!("\x1b[<{button};{col};{row}M\x1b[<{button};{col};{row}m")
}
