//! Typing is never a decision.
