//! What the header of a GGUF file says of its model.

use std::collections::HashMap;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, bail, ensure};
use rustix::fs::OFlags;

use super::{ALIGNMENT, MAGIC, code};
use crate::os;

/// The most entries, and the most tensors. Real files have some dozens and some thousands.
const MOST_ENTRIES: u64 = 100_000;
/// The most items of all lists together. The largest vocabularies have a million, with their merges.
const MOST_ITEMS: u64 = 20_000_000;
/// The most bytes of all the texts that are kept, of which the chat template is by far the longest.
const MOST_TEXT: u64 = 16 << 20;
/// A longer list is a vocabulary, and does not have a number for each layer.
const MOST_LAYERS: u64 = 1024;
/// The names of the values of `general.file_type`, from 0 on.
const FILE_TYPES: &str = "F32 F16 Q4_0 Q4_1 - - - Q8_0 Q5_0 Q5_1 Q2_K Q3_K_S Q3_K_M Q3_K_L Q4_K_S Q4_K_M Q5_K_S Q5_K_M Q6_K";

/// The facts about a model that bear on running it.
#[derive(Clone, Debug, Default)]
pub struct Header {
    pub chat_template: Option<String>,
    /// Whether it makes embeddings or ranks, in place of text.
    pub is_pooled: bool,
    /// Whether it has experts or recurrent layers, which make a wrong draft dear.
    pub is_sparse_or_recurrent: bool,
    /// The window that it was trained for.
    pub window: Option<u32>,
    pub quantization: Option<String>,
    /// The parameters in this file, which may be one part of several.
    pub parameters: u64,
    /// The memory that one token of the window takes.
    pub bytes_per_token: u64,
}

enum Value {
    Text(String),
    /// One whole number, or one for each layer.
    Numbers(Vec<u64>),
    Other,
}

struct Reader<R> {
    file: BufReader<R>,
    items_left: u64,
    text_left: u64,
}

impl Header {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let file = os::open_regular(path, OFlags::empty())?;
        Self::parse(&file, file.metadata()?.len())
    }

    /// Reads the header of a `file` that has `length` bytes.
    pub(super) fn parse(file: impl Read + Seek, length: u64) -> anyhow::Result<Self> {
        let file = BufReader::with_capacity(1 << 16, file);
        let mut reader = Reader { file, items_left: MOST_ITEMS, text_left: MOST_TEXT };
        let is_gguf = reader.bytes().is_ok_and(|start| &start == MAGIC);
        ensure!(is_gguf, "it is not a GGUF file");
        ensure!(reader.u32()? >= 2, "it is in the first version of GGUF, which nothing reads now");
        let (tensors, entries) = (reader.u64()?, reader.u64()?);
        ensure!(tensors.max(entries) <= MOST_ENTRIES, "its header has over {MOST_ENTRIES} entries");
        let mut values = HashMap::new();
        for _ in 0..entries {
            let (key, kind) = (reader.text()?, reader.u32()?);
            values.insert(key, reader.value(kind)?);
        }
        let (mut parameters, mut end) = (0_u64, 0);
        for _ in 0..tensors {
            let (count, least_end) = reader.tensor()?;
            (parameters, end) = (parameters.saturating_add(count), end.max(least_end));
        }
        let start = reader.file.stream_position()? / ALIGNMENT * ALIGNMENT;
        ensure!(start.saturating_add(end) <= length, "it is cut short");
        Ok(Self { parameters, ..Self::of(&values) })
    }

    fn of(values: &HashMap<String, Value>) -> Self {
        let text = |key: &str| match values.get(key)? {
            Value::Text(text) => Some(text.clone()),
            _ => None,
        };
        let numbers = |key: &str| match values.get(key) {
            Some(Value::Numbers(numbers)) => &numbers[..],
            _ => &[],
        };
        let architecture = text("general.architecture").unwrap_or_default();
        let own = |key: &str| numbers(&format!("{architecture}.{key}"));
        let number = |key: &str| own(key).first().map(|&number| number.min(u32::MAX.into()));
        let heads = number("attention.head_count").unwrap_or(1).max(1);
        let head = number("embedding_length").unwrap_or(0) / heads;
        let lengths = ["attention.key_length", "attention.value_length"];
        let width: u64 = lengths.map(|key| number(key).unwrap_or(head)).iter().sum();
        // A hybrid model keeps the past of each token in only some of its layers.
        let layers = number("block_count").unwrap_or(0)
            / number("full_attention_interval").unwrap_or(1).max(1);
        let all_heads = match own("attention.head_count_kv") {
            [] => heads.saturating_mul(layers),
            [count] => count.saturating_mul(layers),
            each => each.iter().copied().fold(0, u64::saturating_add),
        };
        let file_type = numbers("general.file_type").first();
        let quantization = file_type.and_then(|&code| FILE_TYPES.split(' ').nth(code as usize));
        Self {
            chat_template: text("tokenizer.chat_template"),
            is_pooled: number("pooling_type").is_some_and(|kind| kind > 0),
            is_sparse_or_recurrent: ["expert_count", "ssm.state_size", "shortconv.l_cache"]
                .iter()
                .any(|key| number(key) > Some(0)),
            window: number("context_length").filter(|&tokens| tokens > 0).map(|n| n as u32),
            quantization: quantization.filter(|name| *name != "-").map(String::from),
            parameters: 0,
            bytes_per_token: all_heads.saturating_mul(width).saturating_mul(2),
        }
    }

    pub fn can_chat(&self) -> bool {
        self.chat_template.is_some() && !self.is_pooled
    }
}

impl<R: Read + Seek> Reader<R> {
    fn bytes<const N: usize>(&mut self) -> anyhow::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes).ok().context("it is cut short")?;
        Ok(bytes)
    }

    fn u32(&mut self) -> anyhow::Result<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> anyhow::Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn skip(&mut self, bytes: u64) -> anyhow::Result<Value> {
        self.file.seek_relative(bytes.try_into().ok().context("it is cut short")?)?;
        Ok(Value::Other)
    }

    fn text(&mut self) -> anyhow::Result<String> {
        let length = self.u64()?;
        self.text_left = self.text_left.checked_sub(length).context("its header is too long")?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact(&mut bytes).ok().context("it is cut short")?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn value(&mut self, kind: u32) -> anyhow::Result<Value> {
        match kind {
            code::STRING => self.text().map(Value::Text),
            code::U32 | code::I32 => Ok(Value::Numbers(vec![self.u32()?.into()])),
            code::ARRAY => self.list(),
            _ if width(kind)? == 8 => Ok(Value::Numbers(vec![self.u64()?])),
            _ => self.skip(width(kind)?),
        }
    }

    fn list(&mut self) -> anyhow::Result<Value> {
        let (kind, count) = (self.u32()?, self.u64()?);
        self.items_left = self.items_left.checked_sub(count).context("its header is too long")?;
        match kind {
            code::U32 | code::I32 if count <= MOST_LAYERS => {
                let numbers = (0..count).map(|_| self.u32().map(u64::from));
                numbers.collect::<Result<_, _>>().map(Value::Numbers)
            }
            code::STRING => (0..count).try_fold(Value::Other, |_, _| {
                let length = self.u64()?;
                self.skip(length)
            }),
            _ => self.skip(count * width(kind)?),
        }
    }

    /// Reads the entry of a tensor. Gives its count of values, and the least at which its data ends.
    fn tensor(&mut self) -> anyhow::Result<(u64, u64)> {
        let (name_length, mut count) = (self.u64()?, 1_u64);
        self.skip(name_length)?;
        let dimensions = self.u32()?;
        ensure!(dimensions <= 8, "its header is damaged");
        for _ in 0..dimensions {
            count = count.saturating_mul(self.u64()?);
        }
        let bits = match self.u32()? {
            0 => 32,
            1 | 30 => 16,
            8 => 8,
            _ => 1,
        };
        Ok((count, self.u64()?.saturating_add((count / 8).saturating_mul(bits))))
    }
}

/// The bytes that a number of this kind takes.
fn width(kind: u32) -> anyhow::Result<u64> {
    Ok(match kind {
        0 | 1 | code::BOOL => 1,
        2 | 3 => 2,
        code::U32 | code::I32 | code::F32 => 4,
        10..=12 => 8,
        _ => bail!("its header is damaged"),
    })
}
