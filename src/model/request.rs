//! A request to a model, in no provider's shape.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bus::ToolCall;

#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    pub system: Vec<Section>,
    /// The first is the user's, and no two of the user's are adjacent.
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// The reply must be JSON of this shape.
    pub schema: Option<Value>,
    /// Take the likeliest token, and do not penalise repeats: code is full of them.
    pub greedy: bool,
    pub window: Option<u32>,
    pub max_output: Option<u32>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    User(Content),
    Assistant {
        text: String,
        /// Their arguments are valid JSON objects.
        calls: Vec<ToolCall>,
        opaque: Value,
        /// Something ahead of it in the conversation has changed since the model wrote it.
        prefix_changed: bool,
    },
    /// One for each call, straight after the message that made it.
    Result {
        id: String,
        tool: String,
        ok: bool,
        content: Content,
    },
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User(text.into().into())
    }

    pub fn assistant(text: String) -> Self {
        Self::Assistant { text, calls: Vec::new(), opaque: Value::Null, prefix_changed: false }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

impl ToolSpec {
    /// The shape that OpenAI began and Ollama follows.
    pub(super) fn as_function(&self) -> Value {
        serde_json::json!({
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": self.schema},
        })
    }
}

impl Request {
    /// The sections of the system prompt, joined.
    pub fn system_text(&self) -> String {
        let texts = self.system.iter().map(|section| section.text.trim_end());
        Vec::from_iter(texts.filter(|text| !text.is_empty())).join("\n\n")
    }
}

/// One part of the system prompt.
#[derive(Serialize, Deserialize)]
pub struct Section {
    pub kind: SectionKind,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum SectionKind {
    Instructions,
    /// How to call the tools, for a model that has no native ones.
    Tools,
    /// A file such as AGENTS.md.
    Conventions,
    Map,
}

impl Section {
    pub fn new(kind: SectionKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }
}

/// What the user or a tool gives the model.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Content(pub Vec<Part>);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    /// `data` is in base 64.
    Image {
        media_type: String,
        data: String,
    },
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl Content {
    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    /// Its texts, with an empty line between them.
    pub fn text(&self) -> String {
        let texts = self.0.iter().filter_map(|part| {
            if let Part::Text(text) = part { Some(text.as_str()) } else { None }
        });
        Vec::from_iter(texts).join("\n\n")
    }

    /// The media type and the data of each image.
    pub(super) fn images(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter_map(|part| match part {
            Part::Image { media_type, data } => Some((media_type.as_str(), data.as_str())),
            Part::Text(_) => None,
        })
    }

    /// A plain string if it has no image. Otherwise a list, of the text as a `text_type` and then each `image`.
    pub(super) fn to_json(&self, text_type: &str, image: impl Fn(&str, &str) -> Value) -> Value {
        if self.images().next().is_none() {
            return self.text().into();
        }
        let images = self.images().map(|(media_type, data)| image(media_type, data));
        [serde_json::json!({"type": text_type, "text": self.text()})]
            .into_iter()
            .chain(images)
            .collect()
    }
}
