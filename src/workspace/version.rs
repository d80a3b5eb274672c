//! What stands at one path at one time: a file, a link or a folder, with its mode.

use serde::{Deserialize, Serialize};

use super::{Blob, Text};

const KIND_BITS: u32 = 0o170_000;
pub(super) const FILE: u32 = 0o100_000;
pub(super) const LINK: u32 = 0o120_000;
pub(super) const FOLDER: u32 = 0o040_000;

/// The content and mode of one path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// A file's bytes or a link's target. It is empty for a folder.
    #[serde(rename = "hash")]
    pub content: Blob,
    /// The kind and the permissions, as `stat` gives them.
    pub mode: u32,
}

pub(super) fn kind(mode: u32) -> u32 {
    mode & KIND_BITS
}

impl Version {
    pub fn file(content: Blob, permissions: u32) -> Self {
        Self { content, mode: FILE | permissions }
    }

    pub(super) fn folder(permissions: u32) -> Self {
        Self { content: Blob::new(Vec::new()), mode: FOLDER | permissions }
    }

    pub fn is_file(&self) -> bool {
        kind(self.mode) == FILE
    }

    pub fn is_link(&self) -> bool {
        kind(self.mode) == LINK
    }

    pub fn is_folder(&self) -> bool {
        kind(self.mode) == FOLDER
    }

    pub fn permissions(&self) -> u32 {
        self.mode & !KIND_BITS
    }

    /// The content as text. `None` for a binary file, and if the bytes are not loaded.
    pub fn text(&self) -> Option<Text> {
        Text::decode(self.content.bytes().filter(|bytes| bytes.len() as u64 <= super::FILE_LIMIT)?)
    }

    pub(super) fn holding(&self, text: &Text) -> Self {
        Self { content: Blob::new(text.encode()), mode: self.mode }
    }

    pub(super) fn without_bytes(&self) -> Self {
        Self { content: self.content.without_bytes(), mode: self.mode }
    }

    /// Whether the two differ in nothing but their permissions.
    pub fn alike(one: Option<&Self>, other: Option<&Self>) -> bool {
        one.map(|version| (kind(version.mode), &version.content))
            == other.map(|version| (kind(version.mode), &version.content))
    }
}
