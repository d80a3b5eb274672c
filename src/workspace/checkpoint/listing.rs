//! A folder as the store holds it. docs/sessions.md describes the format.

use std::collections::{HashSet, VecDeque};
use std::io;

use blake3::Hash;

use crate::workspace::version::{self, FOLDER};
use crate::workspace::{Blob, ProjectPath, Store, Version};

/// The tag for content that git ignores. Other content has the tag 0.
const IGNORED_CONTENT: u8 = 128;

/// Why a checkpoint leaves something out. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, strum::FromRepr)]
#[repr(u8)]
pub enum Gap {
    Git = 1,
    /// An ignored dependency or build tree. In a checkpoint of ledger 1, anything that is ignored.
    Rebuildable = 2,
    /// A file that is too large, or an ignored folder with too many files.
    Large = 3,
    /// An unreadable file, a pipe, a device, a name that is not UTF-8, or a folder nested too deep.
    Unreadable = 4,
    Own = 5,
    /// A place where a home folder may keep credentials.
    Private = 6,
    /// Outside the current subfolder of a repository that is too large to cover whole.
    Elsewhere = 7,
}

/// What a listing stores for one name.
#[derive(Clone, Copy, PartialEq)]
pub enum Stored {
    /// A file's bytes, a link's target or a folder's listing.
    Content(Hash),
    /// Something that was left out, with a hash that stays the same until it is written.
    Gap(Gap, u64),
}

/// One name in a folder's listing.
#[derive(Clone, Copy, PartialEq)]
pub struct ListingEntry<'a> {
    pub name: &'a str,
    pub mode: u32,
    pub stored: Stored,
    /// Whether git ignores it. This is stored only for content.
    pub is_ignored: bool,
}

/// What a checkpoint has for one path.
#[derive(Debug, PartialEq)]
pub enum Covered {
    Yes(Option<Version>),
    /// It is in a dependency or build tree.
    Rebuildable,
    No,
}

impl<'a> ListingEntry<'a> {
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.mode.to_le_bytes());
        match self.stored {
            Stored::Content(hash) => {
                bytes.push(if self.is_ignored { IGNORED_CONTENT } else { 0 });
                bytes.extend(hash.as_bytes());
            }
            Stored::Gap(gap, stamp) => {
                bytes.extend([gap as u8].into_iter().chain(stamp.to_le_bytes()))
            }
        }
        bytes.extend(self.name.as_bytes());
        bytes.push(0);
    }

    fn read(bytes: &mut &'a [u8]) -> Option<Self> {
        let (mode, rest) = bytes.split_first_chunk()?;
        let is_ignored = rest.first() == Some(&IGNORED_CONTENT);
        let (stored, rest) = match rest.split_first()? {
            (&(0 | IGNORED_CONTENT), rest) => {
                let (hash, rest) = rest.split_first_chunk()?;
                (Stored::Content(Hash::from_bytes(*hash)), rest)
            }
            (&code, rest) => {
                let (stamp, rest) = rest.split_first_chunk()?;
                (Stored::Gap(Gap::from_repr(code)?, u64::from_le_bytes(*stamp)), rest)
            }
        };
        let end = memchr::memchr(0, rest)?;
        *bytes = &rest[end + 1..];
        let name = str::from_utf8(&rest[..end]).ok()?;
        Some(Self { name, mode: u32::from_le_bytes(*mode), stored, is_ignored })
    }

    /// The stored version, or `None` for a gap.
    pub fn version(&self) -> Option<Version> {
        match self.stored {
            _ if self.inside().is_some() => Some(Version::folder(self.mode)),
            Stored::Content(hash) => Some(Version { content: Blob::named(hash), mode: self.mode }),
            Stored::Gap(..) => None,
        }
    }

    /// Its own listing, if it is a folder that the checkpoint covers.
    pub fn inside(&self) -> Option<Hash> {
        match self.stored {
            Stored::Content(hash) if version::kind(self.mode) == FOLDER => Some(hash),
            _ => None,
        }
    }
}

/// Reads a listing from the store. No `hash` gives an empty listing.
pub fn fetch(store: &Store, hash: Option<Hash>) -> io::Result<Blob> {
    hash.map_or(Ok(Blob::new(Vec::new())), |hash| store.fetch(&Blob::named(hash)))
}

pub fn entries(listing: &Blob) -> impl Iterator<Item = ListingEntry<'_>> {
    let mut bytes = listing.bytes().unwrap_or_default();
    std::iter::from_fn(move || ListingEntry::read(&mut bytes))
}

/// What the checkpoint `root` has for `path`, and its listing if that is a folder.
pub fn find(store: &Store, root: Hash, path: &ProjectPath) -> io::Result<(Covered, Option<Hash>)> {
    let mut found = (Covered::Yes(Some(Version::folder(0))), Some(root));
    for name in path.names() {
        let listing = fetch(store, found.1)?;
        let Some(entry) = entries(&listing).find(|entry| entry.name == name) else {
            return Ok((Covered::Yes(None), None));
        };
        found = match entry.stored {
            Stored::Gap(Gap::Rebuildable, _) => return Ok((Covered::Rebuildable, None)),
            Stored::Gap(..) => return Ok((Covered::No, None)),
            Stored::Content(_) => (Covered::Yes(entry.version()), entry.inside()),
        };
    }
    Ok(found)
}

/// Up to `most` files of the checkpoint `root`, from the top down.
pub fn some_files(store: &Store, root: Hash, most: usize) -> Vec<(ProjectPath, Version)> {
    let (mut files, mut folders) = (Vec::new(), VecDeque::from([(ProjectPath::top(), root)]));
    while let Some((folder, hash)) = folders.pop_front().filter(|_| files.len() < most) {
        let Ok(listing) = fetch(store, Some(hash)) else { continue };
        for entry in entries(&listing).filter(|entry| !entry.is_ignored).take(most) {
            let path = folder.join(entry.name);
            match entry.inside() {
                Some(inside) => folders.push_back((path, inside)),
                None => files.extend(entry.version().map(|version| (path, version))),
            }
        }
    }
    files.truncate(most);
    files
}

/// Adds all that the checkpoint `root` needs to `kept`. `opened` has the folders done so far.
pub fn reachable(store: &Store, root: Hash, kept: &mut HashSet<Hash>, opened: &mut HashSet<Hash>) {
    kept.insert(root);
    let listing = opened.insert(root).then(|| fetch(store, Some(root)).ok()).flatten();
    for entry in listing.iter().flat_map(entries) {
        match (entry.inside(), entry.stored) {
            (Some(inside), _) => reachable(store, inside, kept, opened),
            (None, Stored::Content(hash)) => drop(kept.insert(hash)),
            (None, Stored::Gap(..)) => {}
        }
    }
}
