//! Reads the tensors of a safetensors file, a piece at a time.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use half::f16;
use rustix::fs::OFlags;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::os;

/// The longest list of tensors. Real ones take less than one MiB.
const LONGEST_HEADER: u64 = 16 << 20;

#[derive(Clone, Copy, Deserialize)]
enum Kind {
    BF16,
    F16,
    F32,
}

#[derive(Deserialize)]
struct Entry {
    dtype: Kind,
    shape: Vec<u64>,
    data_offsets: (u64, u64),
}

pub(super) struct Tensor {
    pub name: String,
    pub shape: Vec<u64>,
    kind: Kind,
    file: Arc<File>,
    start: u64,
}

impl Kind {
    fn bytes(self) -> usize {
        if matches!(self, Self::F32) { 4 } else { 2 }
    }
}

/// Lists the tensors in the file at `path`.
pub(super) fn tensors(path: &Path) -> anyhow::Result<Vec<Tensor>> {
    let mut file = os::open_regular(path, OFlags::empty())?;
    let (mut length, mut header) = ([0; 8], Vec::new());
    file.read_exact(&mut length).ok().context("it is cut short")?;
    let length = u64::from_le_bytes(length);
    ensure!(length <= LONGEST_HEADER, "it is not a safetensors file");
    (&file).take(length).read_to_end(&mut header)?;
    let mut entries: Map<String, Value> =
        serde_json::from_slice(&header).ok().context("it is not a safetensors file")?;
    entries.shift_remove("__metadata__");
    let (room, file) = (file.metadata()?.len().saturating_sub(8 + length), Arc::new(file));
    let tensor = |(name, entry): (String, Value)| {
        let Entry { dtype: kind, shape, data_offsets: (first, end) } =
            Entry::deserialize(entry).ok().context(format!("{name} is not BF16, F16 or F32"))?;
        let bytes = shape.iter().try_fold(kind.bytes() as u64, |all, &it| all.checked_mul(it));
        ensure!(end <= room, "it is cut short");
        ensure!(bytes > Some(0) && bytes == end.checked_sub(first), "{name} has the wrong size");
        Ok(Tensor { name, shape, kind, file: Arc::clone(&file), start: 8 + length + first })
    };
    entries.into_iter().map(tensor).collect()
}

impl Tensor {
    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Reads `count` values, from value number `first` on.
    pub fn read(&self, first: u64, count: usize) -> std::io::Result<Vec<f32>> {
        let width = self.kind.bytes();
        let mut bytes = vec![0; count * width];
        self.file.read_exact_at(&mut bytes, self.start + first * width as u64)?;
        let halves = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        Ok(match self.kind {
            Kind::BF16 => halves.map(|bits| f32::from_bits(u32::from(bits) << 16)).collect(),
            Kind::F16 => halves.map(|bits| f16::from_bits(bits).to_f32()).collect(),
            Kind::F32 => bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect(),
        })
    }
}
