//! Masks the texts inside an event or a request, and leaves its structure whole.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::BuildHasher;

use serde_json::Value;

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

impl JsonMasker {
    /// Masks `value` in place, and says whether that changed it.
    pub fn mask(&mut self, secrets: &Secrets, value: &mut Value) -> bool {
        let mut has_masked = false;
        match value {
            Value::String(text) => has_masked = self.mask_text(secrets, text),
            Value::Array(items) => items.retain_mut(|item| {
                let is_masked = self.mask(secrets, item);
                has_masked |= is_masked;
                // A signature holds only for the text as it was, so the two go together.
                !is_masked || item["signature"].as_str().is_none_or(str::is_empty)
            }),
            Value::Object(fields) => {
                for (name, field) in fields {
                    has_masked |= match field {
                        Value::String(json) if name == "arguments" => self.mask_json(secrets, json),
                        Value::Object(_) if is_listed(ARGUMENTS, name) => {
                            self.mask_all(secrets, field)
                        }
                        Value::String(_) if is_listed(STRUCTURAL, name) => false,
                        _ => name != "extra_content" && self.mask(secrets, field),
                    };
                }
            }
            _ => {}
        }
        has_masked
    }

    /// Masks every text in a tool's arguments, the names of their fields included.
    fn mask_all(&mut self, secrets: &Secrets, value: &mut Value) -> bool {
        let mut has_masked = false;
        match value {
            Value::String(text) => has_masked = self.mask_text(secrets, text),
            Value::Array(items) => {
                for item in items {
                    has_masked |= self.mask_all(secrets, item);
                }
            }
            Value::Object(fields) => {
                for (mut name, mut field) in std::mem::take(fields) {
                    has_masked |= self.mask_text(secrets, &mut name);
                    has_masked |= self.mask_all(secrets, &mut field);
                    fields.insert(name, field);
                }
            }
            _ => {}
        }
        has_masked
    }

    /// Masks arguments that are JSON inside a string, so that they stay JSON.
    fn mask_json(&mut self, secrets: &Secrets, json: &mut String) -> bool {
        let Ok(mut value) = serde_json::from_str(json) else {
            return self.mask_text(secrets, json);
        };
        let has_masked = self.mask_all(secrets, &mut value);
        if has_masked {
            *json = value.to_string();
        }
        has_masked
    }

    fn mask_text(&mut self, secrets: &Secrets, text: &mut String) -> bool {
        let hash = self.passed.hasher().hash_one(&*text);
        if !self.passed.contains(&hash)
            && let Cow::Owned(masked) = secrets.masked(text)
        {
            *text = masked;
            return true;
        }
        self.passed.insert(hash);
        false
    }
}
