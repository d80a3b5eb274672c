//! Markdown that is still arriving. It is cut into small pieces that later text cannot change, so
//! only the last one is ever looked at twice.

mod prose;
mod split;
mod table;

pub use prose::prose;
pub use split::{Piece, Stream};
