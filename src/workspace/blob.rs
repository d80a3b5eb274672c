//! A file's bytes, named by their hash.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

/// A file's content. It is serialised as its hash alone, so a blob that was read from a log has no
/// bytes until they are fetched from the store.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blob {
    hash: String,
    #[serde(skip)]
    bytes: Bytes,
}

#[derive(Clone, Default)]
enum Bytes {
    #[default]
    None,
    Held(Arc<[u8]>),
    /// The size of content that is too large to hold, and is only ever streamed.
    Large(u64),
    /// Bytes that are fetched on first use, so that a long session opens without its files.
    Lazy(Arc<LazyLock<Option<Blob>, Fetch>>),
}

type Fetch = Box<dyn FnOnce() -> Option<Blob> + Send>;

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.hash)
    }
}

impl Blob {
    pub fn new(bytes: Vec<u8>) -> Self {
        let hash = blake3::hash(&bytes).to_string();
        Self { hash, bytes: Bytes::Held(bytes.into()) }
    }

    /// A blob of which only the hash is known.
    pub fn named(hash: blake3::Hash) -> Self {
        Self { hash: hash.to_string(), bytes: Bytes::None }
    }

    /// The content's hash, or `None` if a damaged log holds something else in its place.
    pub fn hash(&self) -> Option<blake3::Hash> {
        self.hash.parse().ok()
    }

    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.bytes {
            Bytes::None | Bytes::Large(_) => None,
            Bytes::Held(bytes) => Some(bytes),
            Bytes::Lazy(lazy) => LazyLock::force(lazy).as_ref()?.bytes(),
        }
    }

    /// The size in bytes, or `None` if only the hash is known.
    pub fn size(&self) -> Option<u64> {
        match self.bytes {
            Bytes::Large(size) => Some(size),
            _ => Some(self.bytes()?.len() as u64),
        }
    }

    /// This blob with `bytes`, which the caller has checked against its hash.
    pub(super) fn holding(&self, bytes: Vec<u8>) -> Self {
        Self { hash: self.hash.clone(), bytes: Bytes::Held(bytes.into()) }
    }

    /// This blob with its size in place of its bytes.
    pub(super) fn sized(&self, size: u64) -> Self {
        Self { hash: self.hash.clone(), bytes: Bytes::Large(size) }
    }

    pub fn without_bytes(&self) -> Self {
        Self { hash: self.hash.clone(), bytes: Bytes::None }
    }

    /// Makes the blob call `fetch` the first time that its bytes are needed.
    pub(super) fn load_with(&mut self, fetch: Fetch) {
        self.bytes = Bytes::Lazy(Arc::new(LazyLock::new(fetch)));
    }
}
