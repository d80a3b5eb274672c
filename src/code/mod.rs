//! Finds things in source code: text, patterns of syntax, and the definitions and uses of names.
//! It only reads. A search runs on every core, and keeps no more than where its hits are.

mod definitions;
mod dependencies;
mod grouping;
mod impact;
mod macros;
mod map;
mod names;
mod nearest;
mod paths;
mod pattern;
mod ranking;
mod reading;
mod rename;
mod rewrite;
mod search;
mod symbols;
mod text;

pub use definitions::{Definition, DefinitionKind, definitions_in};
pub use dependencies::dependencies;
pub use impact::{affected_files, note_impact};
pub use map::Map;
pub use names::{has_word, last_name, longest_name};
pub use paths::Paths;
pub use pattern::{PATTERN_HELP, Patterns};
pub use ranking::{Index, is_peripheral};
pub use reading::{masked, parser_input, project_files, read, read_lossy};
pub use rename::{Modules, Rename, Request};
pub use rewrite::{TOO_LARGE, UNPARSED};
pub use search::{FileHits, Findings, Gap, Hit, Scope};
pub use text::{Options, TextQuery, is_beyond_ascii};
