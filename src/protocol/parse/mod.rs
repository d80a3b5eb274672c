//! Finds the calls, the thought and the answer in a reply's text, in any of the forms that models
//! use, and names each repair that this took.
//!
//! What has two meanings is a [`Flaw`], never a guess.
//!
//! `scan` walks the reply and hands each call to `react`, `tagged` or `bare`, which share the
//! `cursor`. The other files are plain functions on text. Imports go in that order, and never back.

mod bare;
mod cursor;
mod fence;
mod literal;
pub mod marker;
mod name;
mod parsed;
mod prose;
mod react;
mod scan;
mod tagged;
#[cfg(test)]
mod tests;
mod text;

pub use literal::{arguments, json_string};
pub use parsed::{Flaw, Parsed, flatten};
pub use scan::{file_content, parse};
