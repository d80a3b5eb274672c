//! Reads JSON from a server, trusting neither its size nor its shape.

use serde_json::Value;

use super::Fault;

/// The deepest JSON that is accepted. It is well below serde_json's 128, so that a part of a frame
/// can be read back from inside a logged event.
const DEPTH_LIMIT: usize = 100;
/// The most values in one frame. In memory a value takes many times the two bytes that it can take
/// on the wire.
const VALUE_LIMIT: usize = 500_000;

pub(super) fn decode(text: &str) -> Result<Value, Fault> {
    check_size(text)?;
    serde_json::from_str(text.trim_end()).map_err(|error| match error.is_eof() {
        true => Fault::CutShort("its last chunk is incomplete".into()),
        false => Fault::Garbled(text.into()),
    })
}

fn check_size(text: &str) -> Result<(), Fault> {
    let (mut bytes, mut in_string, mut depth, mut values) = (text.bytes(), false, 0usize, 0);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            _ if in_string => {}
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        if depth > DEPTH_LIMIT {
            return Err(Fault::TooLong(format!("{DEPTH_LIMIT} levels of JSON")));
        } else if values > VALUE_LIMIT {
            return Err(Fault::TooLong(format!("{VALUE_LIMIT} JSON values in one chunk")));
        }
    }
    Ok(())
}

/// `object` without those of its own fields that are null. A request's optional fields are written
/// in their place, and left out by this.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

pub(super) fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

pub(super) fn count_of(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

/// A positive count. Servers give 0 for a limit that they do not know.
pub(super) fn limit_of(value: &Value) -> Option<u32> {
    count_of(value).filter(|&limit| limit > 0)
}

pub(super) fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
