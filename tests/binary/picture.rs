//! What the model is told stays true.
