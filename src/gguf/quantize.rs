//! The forms in which weights are stored.

use half::f16;

/// How many values share a scale in Q8_0.
pub(super) const BLOCK: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precision {
    F32,
    F16,
    /// Q8_0: a byte for each value, and a scale for each block.
    Q8,
}

impl Precision {
    /// Its code in the entry of a tensor.
    pub(super) fn code(self) -> u32 {
        match self {
            Self::F32 => 0,
            Self::F16 => 1,
            Self::Q8 => 8,
        }
    }

    /// Its code in `general.file_type`.
    pub(super) fn file_type(self) -> u32 {
        if self == Self::Q8 { 7 } else { self.code() }
    }

    /// The bytes that `count` values take.
    pub fn bytes(self, count: u64) -> u64 {
        match self {
            Self::F32 => count * 4,
            Self::F16 => count * 2,
            Self::Q8 => count.saturating_add(count / BLOCK as u64 * 2),
        }
    }

    pub(super) fn encode(self, values: &[f32], out: &mut Vec<u8>) {
        match self {
            Self::F32 => out.extend(values.iter().flat_map(|value| value.to_le_bytes())),
            Self::F16 => out.extend(values.iter().flat_map(|&it| f16::from_f32(it).to_le_bytes())),
            Self::Q8 => {
                for block in values.chunks(BLOCK) {
                    let scale = block.iter().fold(0.0_f32, |most, it| most.max(it.abs())) / 127.0;
                    let inverse = if scale == 0.0 { 0.0 } else { 1.0 / scale };
                    out.extend(f16::from_f32(scale).to_le_bytes());
                    out.extend(block.iter().map(|value| (value * inverse).round() as i8 as u8));
                }
            }
        }
    }
}
