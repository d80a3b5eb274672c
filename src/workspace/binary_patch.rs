//! The body of git's patch for a binary file.

use ring::digest;

const BASE_85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The bytes on one line of the patch, before they are encoded.
const LINE: usize = 52;

/// The patch from `old` to `new`, each of which is `None` if there is no such file.
pub fn between(old: Option<&[u8]>, new: Option<&[u8]>) -> Vec<u8> {
    let [from, to] = [old, new].map(|side| side.map_or("0".repeat(40), object_id));
    let index = format!("index {from}..{to}\nGIT binary patch\n");
    [index.into(), literal(new.unwrap_or_default()), literal(old.unwrap_or_default())].concat()
}

/// git's name for a file with these bytes.
fn object_id(bytes: &[u8]) -> String {
    let mut sum = digest::Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
    sum.update(format!("blob {}\0", bytes.len()).as_bytes());
    sum.update(bytes);
    sum.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// One side of the patch: its bytes, compressed and in base 85.
fn literal(bytes: &[u8]) -> Vec<u8> {
    let mut text = format!("literal {}\n", bytes.len()).into_bytes();
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6).chunks(LINE) {
        // The length is a letter: A to Z, and then a to z.
        text.push(BASE_85[9 + line.len()]);
        for group in line.chunks(4) {
            let value = u32::from_be_bytes(std::array::from_fn(|at| *group.get(at).unwrap_or(&0)));
            let digits = (0..5).rev().map(|place| value / 85u32.pow(place) % 85);
            text.extend(digits.map(|digit| BASE_85[digit as usize]));
        }
        text.push(b'\n');
    }
    text.push(b'\n');
    text
}
