//! Text that may be too large to keep in memory for a whole session.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const LOST: &str = "[This text can no longer be read from the session's log.]";

/// A string that is either in memory or loaded anew each time it is read. A clone is cheap.
#[derive(Clone)]
pub struct LazyText(Source);

#[derive(Clone)]
enum Source {
    Held(Arc<String>),
    Deferred { length: usize, load: Arc<dyn Fn() -> Option<String> + Send + Sync> },
}

impl LazyText {
    /// The text of `length` bytes that `load` gives.
    pub fn deferred(
        length: usize,
        load: impl Fn() -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        Self(Source::Deferred { length, load: Arc::new(load) })
    }

    /// The text, or a sentence that says that it is lost.
    pub fn read(&self) -> Cow<'_, str> {
        match &self.0 {
            Source::Held(text) => Cow::Borrowed(text),
            Source::Deferred { load, .. } => load().map_or(LOST.into(), Cow::Owned),
        }
    }

    /// Its length in bytes, which is known without loading it.
    pub fn len(&self) -> usize {
        match &self.0 {
            Source::Held(text) => text.len(),
            Source::Deferred { length, .. } => *length,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl From<String> for LazyText {
    fn from(mut text: String) -> Self {
        text.shrink_to_fit();
        Self(Source::Held(Arc::new(text)))
    }
}

impl From<&str> for LazyText {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl Default for LazyText {
    fn default() -> Self {
        String::new().into()
    }
}

impl PartialEq for LazyText {
    fn eq(&self, other: &Self) -> bool {
        self.read() == other.read()
    }
}

impl fmt::Debug for LazyText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.read(), formatter)
    }
}

impl fmt::Display for LazyText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.read())
    }
}

impl Serialize for LazyText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.read())
    }
}

impl<'de> Deserialize<'de> for LazyText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::from)
    }
}
