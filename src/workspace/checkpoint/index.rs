//! What is known to be in the store already, so that an unchanged file is never read twice. It is
//! only a cache: one that is missing, damaged or from another build costs time and nothing else.

use std::collections::HashMap;
use std::path::Path;

use blake3::Hash;

use crate::workspace::write_private;

/// The bytes of one entry: its key and its hash.
const RECORD: usize = 40;

/// A cache from a file's metadata to the hash of its content.
pub struct Index {
    /// The generation of the store that the cache is valid for.
    pub generation: Hash,
    /// Content hashes, by a file's stamp or by the [`key`] of a listing.
    known: HashMap<u64, Hash>,
}

/// The key under which the index notes that the store has this listing.
pub fn key(listing: Hash) -> u64 {
    listing.as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

impl Index {
    pub fn load(path: &Path, generation: Hash) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        let records = match bytes.split_first_chunk() {
            Some((sum, records)) if checksum(generation, records) == *sum => records.as_chunks().0,
            _ => &[],
        };
        let record = |record: &[u8; RECORD]| {
            let (key, hash) = (record.first_chunk()?, record.last_chunk()?);
            Some((u64::from_le_bytes(*key), Hash::from_bytes(*hash)))
        };
        Self { generation, known: records.iter().filter_map(record).collect() }
    }

    pub fn get(&self, key: u64) -> Option<Hash> {
        self.known.get(&key).copied()
    }

    /// Makes `known` the whole index and saves it at `path`, unless nothing in it is new.
    pub fn replace(&mut self, known: Vec<(u64, Hash)>, path: &Path) {
        if known.iter().all(|(key, _)| self.known.contains_key(key)) {
            return;
        }
        let mut records = Vec::with_capacity(known.len() * RECORD);
        for (key, hash) in &known {
            records.extend(key.to_le_bytes());
            records.extend(hash.as_bytes());
        }
        let bytes = [&checksum(self.generation, &records).as_bytes()[..], &records].concat();
        let _ = write_private(path, &bytes);
        self.known = known.into_iter().collect();
    }
}

fn checksum(generation: Hash, records: &[u8]) -> Hash {
    blake3::keyed_hash(generation.as_bytes(), records)
}
