//! Makes a GGUF file of a model in safetensors, for the families of SmolLM2 and SmolLM3. Only a few
//! rows of a tensor are in memory at a time.

use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::quantize::{BLOCK, Precision};
use super::safetensors::{self, Tensor};
use super::tokenizer::Tokenizer;
use super::write::Builder;
use super::{ALIGNMENT, Header};
use crate::config::read_utf8;

/// The largest JSON file. The tokenizer of SmolLM3 takes 16 MiB.
const LARGEST_DOCUMENT: u64 = 64 << 20;
const LARGEST_VOCABULARY: u32 = 1 << 20;
/// How many values are converted at a time.
const PIECE: u64 = 1 << 20;
/// The most values in one head, which is read whole.
const LARGEST_HEAD: u64 = 1 << 24;

/// The tensors of a layer, by their names in safetensors and in GGUF.
const IN_LAYER: [(&str, &str); 9] = [
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

/// What is needed of `config.json`.
#[derive(Deserialize)]
struct Config {
    model_type: String,
    num_hidden_layers: u32,
    max_position_embeddings: u32,
    hidden_size: u32,
    intermediate_size: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    rms_norm_eps: f32,
    vocab_size: u32,
    rope_theta: Option<f32>,
    #[serde(default)]
    rope_parameters: Value,
    #[serde(default)]
    rope_scaling: Value,
    bos_token_id: Option<u32>,
    /// One id, or a list of them.
    #[serde(default)]
    eos_token_id: Value,
}

/// A tensor, with how it is to be written.
struct Planned {
    tensor: Tensor,
    name: String,
    /// The values in each of its heads, if it has heads whose rows llama.cpp wants in another order.
    head: Option<u64>,
}

/// A model in safetensors that can be converted.
pub struct Weights {
    header: Builder,
    tensors: Vec<Planned>,
}

impl Weights {
    /// Fails unless `config`, the text of a `config.json`, is of a model that can be converted.
    pub fn check(config: &str) -> anyhow::Result<()> {
        Config::parse(config).map(drop)
    }

    /// Reads all but the values of the model whose `files` have these names and places.
    pub fn open(files: &[(String, PathBuf)]) -> anyhow::Result<Self> {
        let place = |name: &str| files.iter().find(|(own, _)| own == name).map(|(_, path)| &**path);
        let needed = |name: &str| place(name).with_context(|| format!("it has no {name}"));
        let config = Config::parse(&text_of(needed("config.json")?)?)?;
        let mut header = config.describe();
        let tokenizer: Tokenizer = json_of(needed("tokenizer.json")?).context("tokenizer.json")?;
        tokenizer.describe(config.vocab_size as usize, &mut header)?;
        let template = match place("chat_template.jinja") {
            Some(file) => Some(text_of(file)?),
            None => {
                let settings = place("tokenizer_config.json").map(json_of::<Value>).transpose();
                let settings = settings.context("tokenizer_config.json")?.unwrap_or_default();
                settings["chat_template"].as_str().map(String::from)
            }
        };
        template.iter().for_each(|template| header.text("tokenizer.chat_template", template));
        let mut tensors = Vec::new();
        for (name, path) in files.iter().filter(|(name, _)| name.ends_with(".safetensors")) {
            for tensor in safetensors::tensors(path).context(name.clone())? {
                tensors.push(config.plan(tensor)?);
            }
        }
        let layers = tensors.iter().map(|it| &it.name).filter(|name| name.starts_with("blk."));
        let is_whole = layers.count() == config.num_hidden_layers as usize * IN_LAYER.len()
            && tensors.iter().map(|planned| &planned.name).all_unique();
        ensure!(is_whole, "its safetensors do not have each tensor once, so a file may be missing");
        Ok(Self { header, tensors })
    }

    /// About how many bytes it comes to.
    pub fn bytes(&self, precision: Precision) -> u64 {
        self.tensors.iter().map(|planned| precision.bytes(planned.tensor.count())).sum()
    }

    /// What the header of the GGUF file will say.
    pub fn header(&self) -> anyhow::Result<Header> {
        let header = Header::parse(Cursor::new(self.header.clone().finish()), u64::MAX)?;
        let parameters = self.tensors.iter().map(|planned| planned.tensor.count()).sum();
        Ok(Header { parameters, ..header })
    }

    /// Writes the GGUF file on a thread of its own, which stops if the future is dropped. `report` gets
    /// the bytes so far and in all.
    pub async fn save(
        self,
        precision: Precision,
        file: File,
        report: impl Fn(u64, u64) + Send + 'static,
    ) -> anyhow::Result<()> {
        let stop = CancellationToken::new();
        let _unless_done = stop.clone().drop_guard();
        let go_on = move |done, total| {
            ensure!(!stop.is_cancelled(), "it was stopped");
            report(done, total);
            Ok(())
        };
        let write = move || {
            self.convert(precision, &mut BufWriter::new(&file), go_on)?;
            Ok(file.sync_data()?)
        };
        tokio::task::spawn_blocking(write).await?
    }

    /// Writes the GGUF file. `go_on` gets the bytes so far and in all, and can end the work by failing.
    pub(super) fn convert(
        self,
        precision: Precision,
        out: &mut impl Write,
        mut go_on: impl FnMut(u64, u64) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let Self { mut header, tensors } = self;
        let stored = |tensor: &Tensor| match tensor.shape[..] {
            [_] => Precision::F32,
            [.., columns] if columns.is_multiple_of(BLOCK as u64) => precision,
            _ => Precision::F16,
        };
        header.number("general.file_type", precision.file_type());
        header.number("general.quantization_version", 2);
        for Planned { tensor, name, .. } in &tensors {
            header.tensor(name, &tensor.shape, stored(tensor));
        }
        let (mut done, total, mut bytes) = (0, header.data_bytes, Vec::new());
        out.write_all(&header.finish())?;
        for Planned { tensor, head, .. } in &tensors {
            let (count, piece) = (tensor.count(), head.unwrap_or(PIECE));
            for first in (0..count).step_by(piece as usize) {
                let mut values = tensor.read(first, piece.min(count - first) as usize)?;
                if let (Some(_), [_, columns]) = (head, &tensor.shape[..]) {
                    values = interleave_halves(&values, *columns as usize);
                }
                bytes.clear();
                stored(tensor).encode(&values, &mut bytes);
                done += bytes.len() as u64;
                out.write_all(&bytes)?;
                go_on(done, total)?;
            }
            let padding = done.next_multiple_of(ALIGNMENT) - done;
            out.write_all(&[0; ALIGNMENT as usize][..padding as usize])?;
            done += padding;
        }
        Ok(out.flush()?)
    }
}

/// Takes the rows of one head from its two halves in turn.
fn interleave_halves(head: &[f32], columns: usize) -> Vec<f32> {
    let (first, second) = head.split_at(head.len() / 2);
    first.chunks(columns).interleave(second.chunks(columns)).collect_vec().concat()
}

fn text_of(path: &Path) -> anyhow::Result<String> {
    Ok(read_utf8(path, LARGEST_DOCUMENT)?.trim_start_matches('\u{feff}').into())
}

fn json_of<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    Ok(serde_json::from_str(&text_of(path)?)?)
}

impl Config {
    fn parse(text: &str) -> anyhow::Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        let whole: Value = serde_json::from_str(text).context("config.json")?;
        let kind = whole["model_type"].as_str().unwrap_or("unknown");
        ensure!(["llama", "smollm3"].contains(&kind), "it is of the type {kind}");
        let config = Self::deserialize(&whole).context("config.json")?;
        let rope = config.rope_parameters["rope_type"].as_str().unwrap_or("default");
        ensure!(config.rope_scaling.is_null() && rope == "default", "it scales its positions");
        ensure!(config.vocab_size <= LARGEST_VOCABULARY, "it has over {LARGEST_VOCABULARY} tokens");
        Ok(config)
    }

    fn key_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    fn describe(&self) -> Builder {
        let (mut header, family) = (Builder::default(), &self.model_type);
        header.text("general.architecture", family);
        for (key, number) in [
            ("block_count", Some(self.num_hidden_layers)),
            ("context_length", Some(self.max_position_embeddings)),
            ("embedding_length", Some(self.hidden_size)),
            ("feed_forward_length", Some(self.intermediate_size)),
            ("attention.head_count", Some(self.num_attention_heads)),
            ("attention.head_count_kv", Some(self.key_heads())),
            ("attention.key_length", self.head_dim),
            ("attention.value_length", self.head_dim),
            ("vocab_size", Some(self.vocab_size)),
        ] {
            number.into_iter().for_each(|number| header.number(&format!("{family}.{key}"), number));
        }
        let nested = self.rope_parameters["rope_theta"].as_f64().map(|base| base as f32);
        let base = self.rope_theta.or(nested).unwrap_or(10_000.0);
        header.fraction(&format!("{family}.rope.freq_base"), base);
        header.fraction(&format!("{family}.attention.layer_norm_rms_epsilon"), self.rms_norm_eps);
        let last = self.eos_token_id.as_array().and_then(|ids| ids.last());
        let end = last.unwrap_or(&self.eos_token_id).as_u64().map(|id| id as u32);
        self.bos_token_id
            .into_iter()
            .for_each(|id| header.number("tokenizer.ggml.bos_token_id", id));
        end.into_iter().for_each(|id| header.number("tokenizer.ggml.eos_token_id", id));
        header
    }

    fn plan(&self, tensor: Tensor) -> anyhow::Result<Planned> {
        let stem = tensor.name.strip_suffix(".weight").unwrap_or("");
        let in_layer = stem.strip_prefix("model.layers.").and_then(|rest| {
            let (layer, part) = rest.split_once('.')?;
            Some((layer, IN_LAYER.iter().find(|(theirs, _)| *theirs == part)?.1))
        });
        let (name, heads) = match (stem, in_layer) {
            ("model.embed_tokens", _) => ("token_embd".into(), None),
            ("model.norm", _) => ("output_norm".into(), None),
            ("lm_head", _) => ("output".into(), None),
            (_, Some((layer, part))) => {
                let heads = [("attn_q", self.num_attention_heads), ("attn_k", self.key_heads())];
                let heads = heads.into_iter().find(|(name, _)| *name == part);
                (format!("blk.{layer}.{part}"), heads.map(|(_, count)| u64::from(count)))
            }
            _ => bail!("it has the unknown tensor {}", tensor.name),
        };
        let head = match (heads, &tensor.shape[..]) {
            (None, [_] | [_, _]) => None,
            (Some(heads @ 1..), [rows, _]) if rows.is_multiple_of(heads * 2) => {
                Some(tensor.count() / heads)
            }
            _ => bail!("{} does not have the shape that config.json gives", tensor.name),
        };
        ensure!(head <= Some(LARGEST_HEAD), "{} is too wide", tensor.name);
        Ok(Planned { tensor, name: format!("{name}.weight"), head })
    }
}
