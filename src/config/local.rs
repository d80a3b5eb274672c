//! The `[local]` table, which is about the engine that stepglass runs itself.

use std::num::NonZeroU64;
use std::path::PathBuf;

use merge::Merge;
use merge::option::overwrite_none;
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize, Merge, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Local {
    /// The `llama-server` to try first.
    pub engine: Option<PathBuf>,
    /// The checksums that an archive of the engine may have, with spaces between them.
    pub sha256: Option<String>,
    /// The seconds without a request after which the engine is stopped.
    pub idle: Option<NonZeroU64>,
    /// Further arguments for the engine.
    pub args: Option<Vec<String>>,
}
