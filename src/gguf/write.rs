//! Writes the header of a GGUF file.

use super::quantize::Precision;
use super::{ALIGNMENT, MAGIC, code};

const VERSION: u32 = 3;

/// A header that is being put together.
#[derive(Clone, Default)]
pub(super) struct Builder {
    entries: Vec<u8>,
    entry_count: u64,
    tensors: Vec<u8>,
    tensor_count: u64,
    /// The bytes of the tensors so far, with their padding.
    pub data_bytes: u64,
}

fn push_text(bytes: &mut Vec<u8>, text: &str) {
    bytes.extend((text.len() as u64).to_le_bytes());
    bytes.extend(text.as_bytes());
}

impl Builder {
    fn entry(&mut self, key: &str, kind: u32) -> &mut Vec<u8> {
        self.entry_count += 1;
        push_text(&mut self.entries, key);
        self.entries.extend(kind.to_le_bytes());
        &mut self.entries
    }

    fn list(&mut self, key: &str, kind: u32, count: usize) -> &mut Vec<u8> {
        let bytes = self.entry(key, code::ARRAY);
        bytes.extend(kind.to_le_bytes());
        bytes.extend((count as u64).to_le_bytes());
        bytes
    }

    pub fn text(&mut self, key: &str, text: &str) {
        push_text(self.entry(key, code::STRING), text);
    }

    pub fn number(&mut self, key: &str, number: u32) {
        self.entry(key, code::U32).extend(number.to_le_bytes());
    }

    pub fn fraction(&mut self, key: &str, number: f32) {
        self.entry(key, code::F32).extend(number.to_le_bytes());
    }

    pub fn flag(&mut self, key: &str, is_set: bool) {
        self.entry(key, code::BOOL).push(is_set.into());
    }

    pub fn texts(&mut self, key: &str, texts: &[String]) {
        let bytes = self.list(key, code::STRING, texts.len());
        texts.iter().for_each(|text| push_text(bytes, text));
    }

    pub fn numbers(&mut self, key: &str, numbers: &[i32]) {
        let bytes = self.list(key, code::I32, numbers.len());
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
    }

    /// Lists the next tensor. Its `shape` has the slowest dimension first, as in safetensors.
    pub fn tensor(&mut self, name: &str, shape: &[u64], precision: Precision) {
        self.tensor_count += 1;
        push_text(&mut self.tensors, name);
        self.tensors.extend((shape.len() as u32).to_le_bytes());
        self.tensors.extend(shape.iter().rev().flat_map(|length| length.to_le_bytes()));
        self.tensors.extend(precision.code().to_le_bytes());
        self.tensors.extend(self.data_bytes.to_le_bytes());
        self.data_bytes += precision.bytes(shape.iter().product()).next_multiple_of(ALIGNMENT);
    }

    /// All that goes ahead of the first tensor.
    pub fn finish(self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.extend(VERSION.to_le_bytes());
        bytes.extend(self.tensor_count.to_le_bytes());
        bytes.extend(self.entry_count.to_le_bytes());
        bytes.extend(self.entries);
        bytes.extend(self.tensors);
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT as usize), 0);
        bytes
    }
}
