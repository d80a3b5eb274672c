//! Reads JSON that another program has written, where a field may be missing or of another type.

use serde_json::Value;

pub trait Lenient {
    /// The string that it is, or else an empty one.
    fn text(&self) -> &str;

    /// The items of the list that it is, or else none.
    fn items(&self) -> &[Value];

    /// The count that it is, or else 0.
    fn count(&self) -> u32;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or("")
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u32 {
        self.as_u64().map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
    }
}
