//! What is known to be in the store already, so that an unchanged file is never read twice. It is
//! only a cache: one that is missing, damaged or from another build costs time and nothing else.

use std::collections::HashMap;
use std::path::Path;

use blake3::Hash;

use crate::workspace::write_private;

const RECORD: usize = 40;

/// A cache from a file's metadata to the hash of its content.
pub struct Index {
    /// The generation of the store that the cache is valid for.
    pub generation: Hash,
    /// Content hashes, by a file's stamp or by the [`key`] of a listing.
    known: HashMap<u64, Hash>,
}

pub fn key(listing: Hash) -> u64 {
    listing.as_bytes().first_chunk().copied().map_or(0, u64::from_le_bytes)
}

impl Index {
    pub fn load(path: &Path, generation: Hash) -> Self {
        let bytes = std::fs::read(path).unwrap_or_default();
        let whole = bytes
            .split_first_chunk()
            .filter(|(stored_sum, records)| checksum(generation, records) == **stored_sum);
        let record = |record: &[u8; RECORD]| {
            Some((
                u64::from_le_bytes(*record.first_chunk()?),
                Hash::from_bytes(*record.last_chunk()?),
            ))
        };
        let records = whole.map_or(&[][..], |(_, records)| records.as_chunks().0);
        Self { generation, known: records.iter().filter_map(record).collect() }
    }

    pub fn get(&self, key: u64) -> Option<Hash> {
        self.known.get(&key).copied()
    }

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
