//! Masks the texts inside an event or a request, and leaves its structure whole.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::BuildHasher;

use serde_json::{Map, Value};

use super::Secrets;
use crate::plain::is_listed;

/// Fields whose values are tags, ids, hashes or a provider's sealed data.
const STRUCTURAL: &str = "type kind by verdict ending finish approve before status role model id \
    call_id tool_call_id tool_use_id hash root signature encrypted_content data extra_content";
/// Fields that hold a tool's arguments, inside which no name means anything.
const ARGUMENTS: &str = "args arguments input";

/// Masks secrets in JSON. It remembers the texts that it has let through, and lets them through
/// again unread. So a request costs only what is new in it, and its start stays as the provider has
/// cached and signed it.
#[derive(Default)]
pub struct JsonMasker {
    passed: HashSet<u64>,
}

struct Walk<'a> {
    secrets: &'a Secrets,
    passed: &'a mut HashSet<u64>,
    has_masked: bool,
}

impl JsonMasker {
    /// Masks `value` in place, and says whether that changed it.
    pub fn mask(&mut self, secrets: &Secrets, value: &mut Value) -> bool {
        let mut walk = Walk { secrets, passed: &mut self.passed, has_masked: false };
        walk.structure(value);
        walk.has_masked
    }
}

impl Walk<'_> {
    fn structure(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.retain_mut(|item| {
                let had_masked = std::mem::take(&mut self.has_masked);
                self.structure(item);
                // A signature holds only for the text as it was, so the two go together.
                let is_signed =
                    item["signature"].as_str().is_some_and(|signature| !signature.is_empty());
                let is_void = self.has_masked && is_signed;
                self.has_masked |= had_masked;
                !is_void
            }),
            Value::Object(fields) => {
                for (name, field) in fields {
                    match field {
                        Value::String(json) if name == "arguments" => self.encoded(json),
                        Value::Object(_) if is_listed(ARGUMENTS, name) => self.arguments(field),
                        Value::String(_) if is_listed(STRUCTURAL, name) => {}
                        _ if name == "extra_content" => {}
                        _ => self.structure(field),
                    }
                }
            }
            _ => {}
        }
    }

    fn arguments(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                for item in items {
                    self.arguments(item);
                }
            }
            Value::Object(fields) => {
                let masked = std::mem::take(fields).into_iter().map(|(mut name, mut field)| {
                    self.text(&mut name);
                    self.arguments(&mut field);
                    (name, field)
                });
                *fields = Map::from_iter(masked);
            }
            _ => {}
        }
    }

    /// Masks arguments that are JSON inside a string, so that they stay JSON.
    fn encoded(&mut self, json: &mut String) {
        let Ok(mut value) = serde_json::from_str::<Value>(json) else {
            return self.text(json);
        };
        let had_masked = std::mem::take(&mut self.has_masked);
        self.arguments(&mut value);
        if self.has_masked {
            *json = value.to_string();
        }
        self.has_masked |= had_masked;
    }

    fn text(&mut self, text: &mut String) {
        let hash = self.passed.hasher().hash_one(&*text);
        if self.passed.contains(&hash) {
            return;
        }
        match self.secrets.masked(text) {
            Cow::Owned(masked) => (*text, self.has_masked) = (masked, true),
            Cow::Borrowed(_) => _ = self.passed.insert(hash),
        }
    }
}
