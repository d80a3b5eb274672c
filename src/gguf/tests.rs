use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{Header, Precision, Weights};

const PARTS: &str = "input_layernorm post_attention_layernorm self_attn.k_proj self_attn.v_proj \
    self_attn.o_proj mlp.gate_proj mlp.up_proj mlp.down_proj self_attn.q_proj";

/// A model of one layer and two heads, in which every value of a row is the number of that row.
fn model(folder: &Path, config: Value) -> Vec<(String, PathBuf)> {
    let (mut entries, mut data) = (Map::new(), Vec::new());
    for part in PARTS.split_whitespace() {
        let (first, rows) = (data.len(), if part.ends_with("norm") { 1 } else { 8 });
        let bits = |row: u8| ((f32::from(row).to_bits() >> 16) as u16).to_le_bytes();
        data.extend((0..rows).flat_map(|row| bits(row).repeat(32)));
        let shape = if rows == 1 { json!([32]) } else { json!([rows, 32]) };
        let entry = json!({"dtype": "BF16", "shape": shape, "data_offsets": [first, data.len()]});
        entries.insert(format!("model.layers.0.{part}.weight"), entry);
    }
    let list = Value::Object(entries).to_string();
    let mut whole = json!({
        "model_type": "llama", "num_hidden_layers": 1, "max_position_embeddings": 8192, "hidden_size": 32,
        "intermediate_size": 8, "num_attention_heads": 2, "rms_norm_eps": 1e-5, "vocab_size": 4, "eos_token_id": 2,
    });
    whole.as_object_mut().unwrap().extend(config.as_object().unwrap().clone());
    let tokenizer = json!({
        "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]},
        "added_tokens": [{"id": 2, "content": "<end>", "special": true}],
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits", "individual_digits": true}, {"type": "ByteLevel"}]},
    });
    let files = [
        ("config.json", format!("\u{feff}{whole}").into_bytes()),
        ("tokenizer.json", tokenizer.to_string().into()),
        ("chat_template.jinja", "{{ messages }}".into()),
        ("a.safetensors", [&(list.len() as u64).to_le_bytes(), list.as_bytes(), &data].concat()),
    ];
    let write = |(name, bytes): (&str, Vec<u8>)| {
        fs::write(folder.join(name), bytes).unwrap();
        (name.to_owned(), folder.join(name))
    };
    files.map(write).into()
}

fn converted(folder: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let weights = Weights::open(&model(folder, json!({}))).unwrap();
    weights.convert(Precision::Q8, &mut bytes, |_, _| Ok(())).unwrap();
    bytes
}

fn header_of(folder: &Path, bytes: &[u8]) -> anyhow::Result<Header> {
    fs::write(folder.join("m.gguf"), bytes).unwrap();
    Header::read(&folder.join("m.gguf"))
}

#[test]
fn a_converted_model_has_its_facts_its_tokenizer_and_its_heads_interleaved() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = converted(folder.path());
    let header = header_of(folder.path(), &bytes).unwrap();
    assert!(header.can_chat());
    assert_eq!((header.window, header.quantization.as_deref()), (Some(8192), Some("Q8_0")));
    assert_eq!((header.parameters, header.bytes_per_token), (7 * 256 + 64, 2 * 2 * 16 * 2));
    for text in ["smollm", "a b", "<end>", "[PAD3]", "blk.0.attn_q.weight"] {
        assert!(memchr::memmem::find(&bytes, text.as_bytes()).is_some(), "{text}");
    }
    // The last tensor is that of the queries: eight blocks of 34 bytes, and 16 of padding.
    let rows = bytes[bytes.len() - 288..].chunks_exact(34).map(|block| {
        let scale = half::f16::from_le_bytes([block[0], block[1]]).to_f32();
        (scale * f32::from(block[2])).round() as u8
    });
    assert_eq!(Vec::from_iter(rows), [0, 2, 1, 3, 4, 6, 5, 7]);
}

#[test]
fn a_model_that_would_come_out_wrong_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    for (config, cause) in [
        (json!({"model_type": "qwen3"}), "of the type qwen3"),
        (json!({"rope_scaling": {"factor": 8}}), "scales its positions"),
        (json!({"num_hidden_layers": 2}), "a file may be missing"),
        (json!({"num_attention_heads": 0}), "does not have the shape"),
        (json!({"vocab_size": 2}), "more tokens"),
    ] {
        let error = Weights::open(&model(folder.path(), config)).err().unwrap();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused_and_a_damaged_one_never_panics() {
    let folder = tempfile::tempdir().unwrap();
    let (bytes, mut random) = (converted(folder.path()), fastrand::Rng::with_seed(1));
    for length in (0..bytes.len() - 100).step_by(37) {
        assert!(header_of(folder.path(), &bytes[..length]).is_err(), "{length}");
    }
    let mut refused = 0;
    for _ in 0..500 {
        let mut damaged = bytes.clone();
        damaged[random.usize(..1200)..][..4].fill(random.choice([0, 9, 0x7f, 0xff]).unwrap());
        refused += usize::from(header_of(folder.path(), &damaged).is_err());
    }
    assert!(refused > 100, "{refused}");
}
