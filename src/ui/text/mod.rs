//! From text to rows of cells. Panes lay out only what is on screen, in pieces of bounded size, so
//! a frame costs the same however much lies behind it.

mod code;
mod lines;
mod scroll;
mod styled;

pub use code::{Budget, Code};
pub use lines::{Lines, Segment};
pub use scroll::{Motion, Scroll, Window};
pub use styled::{Styled, Wrap, breaks, fitted};

pub type Row = ratatui::text::Line<'static>;
