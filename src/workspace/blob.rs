//! A file's bytes, named by their hash.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Serialised as its hash alone: the bytes live in the [`super::Store`], and a blob read from a log
/// has none until they are fetched from there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blob {
    hash: String,
    #[serde(skip)]
    bytes: Option<Arc<[u8]>>,
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        let hash = blake3::hash(&bytes).to_string();
        Self { hash, bytes: Some(bytes.into()) }
    }

    pub fn named(hash: blake3::Hash) -> Self {
        Self { hash: hash.to_string(), bytes: None }
    }

    /// `None` if a damaged log holds something else in its place.
    pub fn hash(&self) -> Option<blake3::Hash> {
        self.hash.parse().ok()
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }

    pub fn without_bytes(&self) -> Self {
        Self { hash: self.hash.clone(), bytes: None }
    }
}
