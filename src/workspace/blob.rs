//! A file's bytes, named by their hash.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Serialised as its hash alone: the bytes live in the session's content store, and a blob read
/// from a log has none until [`Blob::fill`] brings them back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blob {
    hash: String,
    #[serde(skip)]
    bytes: Option<Arc<[u8]>>,
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        let hash = blake3::hash(&bytes).to_string();
        let bytes = Some(bytes.into());
        Self { hash, bytes }
    }

    /// `None` if a damaged log holds something else in its place.
    pub fn hash(&self) -> Option<blake3::Hash> {
        self.hash.parse().ok()
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }

    /// Takes `bytes` only if they are the ones that the hash names.
    pub fn fill(&mut self, bytes: Vec<u8>) {
        if self.hash() == Some(blake3::hash(&bytes)) {
            self.bytes = Some(bytes.into());
        }
    }
}
