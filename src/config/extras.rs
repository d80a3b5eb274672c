//! What the user adds to each request: `[headers]` and `[extra_body]`.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use reqwest::header::{self, HeaderMap, HeaderValue};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Provider;
use super::choice::Lookup;
use crate::problem::Problem;
use crate::secrets::Secret;

/// The headers and body fields for one server.
#[derive(Clone, Default)]
pub struct Extras {
    pub headers: HeaderMap,
    pub body: Map<String, Value>,
    /// The variables that a secret header has taken its value from.
    pub(super) key_variables: Vec<String>,
}

/// The name of a header, in lower case.
#[derive(Clone, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(try_from = "String")]
pub struct HeaderName(String);

impl HeaderName {
    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for HeaderName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match header::HeaderName::try_from(name) {
            Ok(header::CONTENT_LENGTH | header::TRANSFER_ENCODING) => {
                Err("stepglass has to set that header itself")
            }
            Ok(name) => Ok(Self(name.as_str().into())),
            Err(_) => Err("a header's name has only letters, digits and dashes, and no colon"),
        }
    }
}

impl Extras {
    /// Adds the headers that the variables of `provider`'s own tools stand for.
    pub(super) fn add_variables(
        &mut self,
        provider: Provider,
        variable: Lookup,
    ) -> anyhow::Result<()> {
        let defaults = provider.defaults();
        for &(source, name, lead) in defaults.header_variables {
            if let Some(value) = variable(source) {
                self.add(name, &format!("{lead}{value}")).context(source)?;
            }
        }
        let Some(source) = defaults.headers_variable else { return Ok(()) };
        for line in
            variable(source).unwrap_or_default().lines().filter(|line| !line.trim().is_empty())
        {
            let flaw = || {
                Problem::new(
                    format!("{source} has a line with no colon"),
                    "Write each as `Name: value`.",
                )
            };
            let (name, value) = line.split_once(':').ok_or_else(flaw)?;
            self.add(name.trim(), value).context(source)?;
        }
        Ok(())
    }

    /// Adds the `[headers]` table, with each `${NAME}` replaced by that variable's value.
    pub(super) fn add_table(
        &mut self,
        table: &BTreeMap<HeaderName, String>,
        variable: Lookup,
    ) -> anyhow::Result<()> {
        for (HeaderName(name), written) in table {
            let (mut value, mut rest) = (String::new(), written.as_str());
            while let Some((before, after)) = rest.split_once("${")
                && let Some((source, after)) = after.split_once('}')
            {
                let Some(found) = variable(source) else {
                    bail!(Problem::new(
                        format!("the header {name} needs {source}, which is not set"),
                        "Set it, or change [headers]."
                    ));
                };
                value.extend([before, &found]);
                if !secrets_of_header(name, &found).is_empty() {
                    self.key_variables.push(source.into());
                }
                rest = after;
            }
            self.add(name, &(value + rest)).context("[headers]")?;
        }
        Ok(())
    }

    fn add(&mut self, name: &str, value: &str) -> anyhow::Result<()> {
        let HeaderName(name) = HeaderName::try_from(name.to_owned()).map_err(anyhow::Error::msg)?;
        let flaw = format!("the header {name} holds a line break or another control character");
        let mut value =
            HeaderValue::try_from(value.trim()).map_err(|_| Problem::new(flaw, "Remove that."))?;
        value.set_sensitive(true);
        self.headers.insert(header::HeaderName::try_from(name)?, value);
        Ok(())
    }

    /// The keys among them, which are to be masked like any other.
    pub(super) fn secrets(&self) -> Vec<Secret> {
        let in_header = |(name, value): (&header::HeaderName, &HeaderValue)| {
            secrets_of_header(name.as_str(), &String::from_utf8_lossy(value.as_bytes()))
        };
        let in_body = self.body.iter().flat_map(|(name, value)| secrets_of_field(name, value));
        self.headers.iter().flat_map(in_header).chain(in_body).collect()
    }

    /// Puts the user's fields into `body`, over any of the same name.
    pub fn add_to(&self, body: &mut Value) {
        if let Value::Object(fields) = body {
            merge_fields(fields, &self.body);
        }
    }
}

pub(super) fn secrets_of_header(name: &str, value: &str) -> Vec<Secret> {
    match name.ends_with("authorization") || name.ends_with("key") {
        true => Secret::of_key(value.rsplit(' ').next().unwrap_or("")),
        false => Secret::of_variable(name, value),
    }
}

fn secrets_of_field(name: &str, value: &Value) -> Vec<Secret> {
    match value {
        Value::String(text) if name == "key" => Secret::of_key(text),
        Value::String(text) => Secret::of_variable(name, text),
        Value::Array(items) => items.iter().flat_map(|item| secrets_of_field(name, item)).collect(),
        Value::Object(fields) => {
            fields.iter().flat_map(|(name, value)| secrets_of_field(name, value)).collect()
        }
        _ => Vec::new(),
    }
}

/// Puts `stronger` into `fields`, table by table. A table of another `type` has other fields, so it
/// is replaced whole.
pub(super) fn merge_fields(fields: &mut Map<String, Value>, stronger: &Map<String, Value>) {
    for (name, value) in stronger {
        match (fields.get_mut(name), value) {
            (Some(Value::Object(old)), Value::Object(new))
                if new.get("type").is_none_or(|kind| old.get("type") == Some(kind)) =>
            {
                merge_fields(old, new)
            }
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_users_fields_win_and_leave_their_neighbours() {
        let own = json!({"options": {"top_k": 20, "num_ctx": 9}, "thinking": {"type": "disabled"}});
        let extras = Extras { body: serde_json::from_value(own).unwrap(), ..Extras::default() };
        let mut body = json!({"options": {"num_ctx": 1, "seed": 2}, "thinking": {"type": "adaptive", "display": "summarized"}});
        extras.add_to(&mut body);
        assert_eq!(
            body,
            json!({"options": {"num_ctx": 9, "seed": 2, "top_k": 20}, "thinking": {"type": "disabled"}})
        );
    }

    #[test]
    fn a_header_takes_variables_and_never_a_line_break() {
        let add = |written: &str| {
            let table =
                [(HeaderName::try_from("X-Team".to_owned()).unwrap(), written.into())].into();
            let variable =
                |name: &str| Some(["a", "a\r\nEvil: 1"][name.parse::<usize>().ok()?].to_owned());
            let mut extras = Extras::default();
            extras
                .add_table(&table, &variable)
                .map(|()| extras.headers["x-team"].clone())
                .map_err(|error| format!("{error:#}"))
        };
        assert_eq!(add("t-${0}-$HOME-${").unwrap(), "t-a-$HOME-${");
        assert!(add("${1}").unwrap_err().contains("x-team holds a line break"));
        assert!(add("${UNSET}").unwrap_err().contains("needs UNSET"));
    }
}
