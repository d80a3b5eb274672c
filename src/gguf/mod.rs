//! GGUF, the format in which llama.cpp takes a model: reading its header, and making one of safetensors.

mod convert;
mod header;
mod quantize;
mod safetensors;
#[cfg(test)]
mod tests;
mod tokenizer;
mod write;

pub use convert::Weights;
pub use header::Header;
pub use quantize::Precision;

const MAGIC: &[u8; 4] = b"GGUF";
/// What the place of each tensor is a multiple of, unless the file says otherwise.
const ALIGNMENT: u64 = 32;

/// The codes of the types of a value in the header.
mod code {
    pub const U32: u32 = 4;
    pub const I32: u32 = 5;
    pub const F32: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const STRING: u32 = 8;
    pub const ARRAY: u32 = 9;
}
