//! Keyboard layouts without Latin letters. A terminal reports the letter that a key types, so a
//! binding has to be found by where that letter is on the keyboard.

use crossterm::event::{KeyCode, KeyEvent, KeyEventState, KeyModifiers};

/// The letters of a layout, and below them the same keys on a US keyboard.
#[rustfmt::skip]
const LAYOUTS: [(&str, &str); 8] = [
    // Russian, and the keys in which Ukrainian and Belarusian differ from it.
    ("йцукенгшщзхъфывапролджэячсмитьбюё", "qwertyuiop[]asdfghjkl;'zxcvbnm,.`"),
    ("іїєґў", "s]'\\o"),
    // Greek.
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    // Hebrew.
    ("קראטוןםפשדגכעיחלךףזסבהנמצתץ", "ertyuiopasdfghjkl;zxcvbnm,."),
    // Arabic, and the keys in which Persian differs from it.
    ("ضصثقفغعهخحجدشسيبلاتنمكطئءؤرىةوزظ", "qwertyuiop[]asdfghjkl;'zxcvnm,./"),
    ("یکگچ", "d;']"),
    // Korean.
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", "qwertyuiopasdfghjklzxcvbnm"),
    // Thai.
    ("ๆไำพะัีรนยบลฟหกดเ้่าสวงผปแอิืทมใฝ", "qwertyuiop[]asdfghjkl;'zxcvbnm,./"),
];

/// The character of the US key that types `letter`, or else `letter` itself. A capital gives a capital.
pub fn latin(letter: char) -> char {
    if letter.is_ascii() {
        return letter;
    }
    let small = letter.to_lowercase().next().unwrap_or(letter);
    let mut keys = LAYOUTS.iter().flat_map(|(own, latin)| own.chars().zip(latin.chars()));
    match keys.find(|&(own, _)| own == small) {
        Some((_, latin)) if small == letter => latin,
        Some((_, latin)) => latin.to_ascii_uppercase(),
        None => letter,
    }
}

/// A character with Ctrl or Alt as a US keyboard gives it: a capital with Shift, whatever Caps Lock
/// says. Any other key stays as it is.
pub fn latin_chord(mut key: KeyEvent) -> KeyEvent {
    let is_chord = key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
    let (KeyCode::Char(typed), true) = (key.code, is_chord) else { return key };
    // The Greek layout has its semicolon in the place of Q.
    let is_greek_q = typed == ';' && key.modifiers == KeyModifiers::CONTROL;
    let letter = if is_greek_q { 'q' } else { latin(typed) };
    key.code = KeyCode::Char(match key.modifiers.contains(KeyModifiers::SHIFT) {
        true => letter.to_ascii_uppercase(),
        false if key.state.contains(KeyEventState::CAPS_LOCK) => letter.to_ascii_lowercase(),
        false => letter,
    });
    key
}

/// [`latin_chord`], for where Shift makes no difference to a chord.
pub fn plain_chord(key: KeyEvent) -> KeyEvent {
    match latin_chord(key).code {
        KeyCode::Char(letter) if !(key.modifiers - KeyModifiers::SHIFT).is_empty() => {
            let small = KeyCode::Char(letter.to_ascii_lowercase());
            KeyEvent::new(small, key.modifiers - KeyModifiers::SHIFT)
        }
        _ => key,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_letter_has_one_key() {
        for (own, latin) in LAYOUTS {
            assert_eq!(own.chars().count(), latin.len(), "{own}");
        }
        assert!(LAYOUTS.iter().flat_map(|(own, _)| own.chars()).all_unique());
        assert_eq!(String::from_iter("сψבؤㅊแ".chars().map(latin)), "cccccc");
        assert_eq!(String::from_iter("ПΣіé中.".chars().map(latin)), "GSsé中.");
    }
}
