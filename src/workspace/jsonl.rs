//! An append-only private file with one JSON value on each line.
//!
//! A crash can tear the last line. Every append therefore starts with a newline, so that it is never
//! joined to a torn line, and a reader is told which lines are damaged.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::open_private;
use crate::os;

/// A JSON Lines file of `T`. The first append creates it.
pub struct Jsonl<T> {
    path: PathBuf,
    item: PhantomData<fn() -> T>,
}

/// The value on one line, or the bytes of a line that does not parse.
pub type Line<T> = Result<T, Vec<u8>>;

impl<T: Serialize + DeserializeOwned> Jsonl<T> {
    pub fn at(path: PathBuf) -> Self {
        Self { path, item: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's size in bytes, or 0 if it does not exist.
    pub fn size(&self) -> u64 {
        self.path.metadata().map_or(0, |file| file.len())
    }

    /// Appends `value` in one write, and returns the file so that the caller can sync it.
    pub fn append(&self, value: &T) -> io::Result<File> {
        let mut file = open_private(&self.path)?;
        file.write_all(format!("\n{}", serde_json::to_string(value)?).as_bytes())?;
        Ok(file)
    }

    /// Reads the lines from byte `start` on, and returns them with the offset of the file's end.
    pub fn read_from(&self, start: u64) -> io::Result<(Vec<Line<T>>, u64)> {
        let Some(mut file) = os::if_found(File::open(&self.path))? else {
            return Ok((Vec::new(), start));
        };
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        file.read_to_end(&mut bytes)?;
        let lines = bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        let parsed = lines.map(|line| serde_json::from_slice(line).map_err(|_| line.to_vec()));
        Ok((parsed.collect(), start + bytes.len() as u64))
    }

    /// Reads the values from byte `start` on, and skips damaged lines.
    pub fn values_from(&self, start: u64) -> io::Result<Vec<T>> {
        Ok(self.read_from(start)?.0.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_spoils_neither_of_its_neighbours() {
        let folder = tempfile::tempdir().unwrap();
        let file = Jsonl::<Vec<u8>>::at(folder.path().join("new/lists.jsonl"));
        assert_eq!(file.read_from(0).unwrap(), (Vec::new(), 0));
        file.append(&vec![1]).unwrap().write_all(b"\n[2,").unwrap();
        let torn_at = file.size();
        file.append(&vec![3]).unwrap();

        let lines = vec![Ok(vec![1]), Err(b"[2,".to_vec()), Ok(vec![3])];
        assert_eq!(file.read_from(0).unwrap(), (lines, file.size()));
        assert_eq!(file.values_from(torn_at).unwrap(), [[3]]);
    }
}
