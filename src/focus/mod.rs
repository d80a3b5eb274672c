//! Gets a change in one place out of a small model. Such a model cannot find its way in a project, and
//! loses itself in a long prompt. So the place is found for it, it is asked one short question about a
//! few lines, and only what passes some checks is proposed. docs/models.md has the rules.

mod edit;
mod imports;
mod lines;
mod names;
mod plan;
mod reply;
mod source;
mod task;
#[cfg(test)]
mod tests;

pub use plan::{Conditions, Move, next, shown};
pub use reply::{Reading, is_complete, read, rewritten};
