//! The text of a paste. tmux and some terminals pass a paste through their encoding of keys, so its
//! line ends and tabs arrive as escape sequences.

/// Turns each encoded line end and tab in `paste` back into its character.
pub fn decode(paste: &str) -> String {
    let mut pieces = paste.split("\x1b[");
    let mut text = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        text.extend(encoded_key(piece).map_or(["\x1b[", piece], |(key, rest)| [key, rest]));
    }
    text
}

/// Reads `CODE;MODIFIERS u` (CSI u) or `27;MODIFIERS;CODE ~` (modifyOtherKeys) at the start of
/// `piece`. Returns the key's text and what follows, if the key is a line end or a tab.
fn encoded_key(piece: &str) -> Option<(&'static str, &str)> {
    const CONTROL: u32 = 4;
    const RELEASE: &str = "3";
    let end = piece.find(|sign: char| !matches!(sign, '0'..='9' | ';' | ':'))?;
    let (parameters, rest) = piece.split_at(end);
    let (code, modifiers) = match (&Vec::from_iter(parameters.splitn(4, ';'))[..], rest.get(..1)?) {
        (&[code], "u") => (code, "1"),
        (&[code, modifiers, ..], "u") | (&["27", modifiers, code], "~") => (code, modifiers),
        _ => return None,
    };
    let (held, event) = modifiers.split_once(':').unwrap_or((modifiers, ""));
    let has_control = held.parse().unwrap_or(1_u32).saturating_sub(1) & CONTROL != 0;
    let code: u8 = code.split(':').next()?.parse().ok()?;
    let text = match (code.to_ascii_lowercase(), has_control) {
        (b'\r', _) | (b'm', true) => "\r",
        (b'\n', _) | (b'j', true) => "\n",
        (b'\t', _) | (b'i', true) => "\t",
        _ => return None,
    };
    Some((if event == RELEASE { "" } else { text }, rest.get(1..)?))
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn line_ends_and_tabs_are_decoded_and_other_sequences_stay() {
        for (character, spellings) in [
            ("\r", "13u 13;1u 13;2u 13;129u 13;;13u 109;5u 27;1;13~ 27;5;109~"),
            ("\n", "10u 106;5u 74;5u 106;69u 106::106;5:1u 27;5;106~"),
            ("\t", "9u 9;1u 105;5u 27;1;9~ 27;5;105~"),
            ("", "13;1:3u"),
        ] {
            for spelling in spellings.split(' ') {
                assert_eq!(decode(&format!("a\x1b[{spelling}1é")), format!("a{character}1é"));
            }
        }
        for text in ["\x1b[31mred\x1b[u", "\x1b[106u", "\x1b[13~", "\x1b[13", "\x1b[13é", "[13u"] {
            assert_eq!(decode(text), text);
        }
    }
}
