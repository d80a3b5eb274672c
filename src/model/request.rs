//! A request to a model, in no provider's shape.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::json::{items_of, text_of, without_nulls};
use crate::bus::{Adaptation, PlacedPicture, ToolCall};
use crate::config::Think;
use crate::picture::References;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub system: Vec<Section>,
    /// The conversation. It starts with a user message, and no two of those are adjacent.
    pub messages: Vec<Message>,
    /// How many of the messages are an example, which is the same in every session.
    pub examples: usize,
    pub tools: Vec<ToolSpec>,
    /// The JSON Schema that the reply must follow.
    pub schema: Option<Value>,
    /// Whether to take the likeliest token and not penalise repeats, of which code is full.
    pub greedy: bool,
    /// What makes one sample differ from the next. With it, not only the likeliest token is taken.
    pub seed: Option<u32>,
    /// The text at which the server is to end the reply.
    pub stop: Option<String>,
    pub window: Option<u32>,
    pub max_output: Option<u32>,
    /// The pictures that its images stand for.
    #[serde(skip)]
    pub references: References,
    /// Whether the user has set `max_output`, so that it is not to be lowered.
    pub is_limit_users_own: bool,
    /// How much reasoning to ask for. With `None`, nothing is said of it.
    pub think: Option<Think>,
    /// What the requests that continue this one have in common. With `None`, it is not worth caching.
    pub cache_key: Option<String>,
    /// The changes that this server has needed.
    pub adaptations: Vec<Adaptation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    User(Content),
    Assistant {
        text: String,
        /// The tool calls, whose arguments are valid JSON objects.
        calls: Vec<ToolCall>,
        /// What the provider wants back unchanged, such as signed thinking.
        opaque: Value,
        /// About how many tokens of reasoning that stands for.
        reasoning_tokens: u32,
        /// Whether something ahead of it in the conversation has changed since the model wrote it.
        prefix_changed: bool,
    },
    /// The result of one call. It comes straight after the message that made the call.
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
        Self::Assistant {
            text,
            calls: Vec::new(),
            opaque: Value::Null,
            reasoning_tokens: 0,
            prefix_changed: false,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub schema: Value,
    /// Whether it is an MCP server's, which the model can do without.
    pub is_remote: bool,
}

impl ToolSpec {
    /// The tool in the shape that OpenAI began and Ollama follows.
    pub(super) fn as_function(&self) -> Value {
        json!({
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": self.schema},
        })
    }
}

/// What a request has besides text, which bears on how long its reply may take and why it may fail.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    pub has_tools: bool,
    pub has_pictures: bool,
}

impl Request {
    pub fn contents(&self) -> Contents {
        Contents {
            has_tools: !self.tools.is_empty(),
            has_pictures: !self.references.pictures().is_empty(),
        }
    }

    /// The temperature to ask for, unless the server is to choose.
    pub(super) fn temperature(&self) -> Option<Value> {
        self.greedy.then(|| if self.seed.is_some() { json!(0.8) } else { json!(0) })
    }

    /// The sections of the system prompt, joined.
    pub fn system_text(&self) -> String {
        let texts = self.system.iter().map(|section| section.text.trim_end());
        texts.filter(|text| !text.is_empty()).join("\n\n")
    }

    /// The tools, each in a provider's `shape`, or `None` if there are none.
    pub(super) fn tools_as(&self, shape: fn(&ToolSpec) -> Value) -> Option<Value> {
        (!self.tools.is_empty()).then(|| self.offered().map(shape).collect())
    }

    /// The tools, but for those of MCP servers that this server has refused or has no room for.
    pub(super) fn offered(&self) -> impl Iterator<Item = &ToolSpec> {
        let is_refused = |change: &Adaptation, place: usize, tool: &ToolSpec| match change {
            Adaptation::OmitTool { name } => *name == tool.name,
            Adaptation::LimitTools { count } => place >= *count,
            other => *other == Adaptation::OmitMcpTools,
        };
        let is_offered = move |(place, tool): &(usize, &ToolSpec)| {
            !tool.is_remote
                || !self.adaptations.iter().any(|change| is_refused(change, *place, tool))
        };
        self.tools.iter().enumerate().filter(is_offered).map(|(_, tool)| tool)
    }

    /// The limit to ask for on the reply.
    pub(super) fn output_limit(&self) -> Option<u32> {
        let lowered = self.adaptations.iter().filter_map(|change| match change {
            Adaptation::LimitOutput { tokens } if !self.is_limit_users_own => Some(*tokens),
            _ => None,
        });
        Some(lowered.fold(self.max_output?, u32::min))
    }

    pub(super) fn has(&self, adaptation: &Adaptation) -> bool {
        self.adaptations.contains(adaptation)
    }

    /// Whether the server has refused the field at `path`.
    pub(super) fn omits(&self, path: &str) -> bool {
        self.adaptations
            .iter()
            .any(|change| matches!(change, Adaptation::Omit { field } if field == path))
    }

    /// Whether the server has refused this level or kind of reasoning.
    pub(super) fn avoids(&self, refused: &str) -> bool {
        self.adaptations
            .iter()
            .any(|change| matches!(change, Adaptation::Avoid { value, .. } if value == refused))
    }
}

/// What is left of a reply's `opaque` without its reasoning: what a server refuses a message without.
/// That is Gemini's signatures, which are small, and a blank in place of DeepSeek's text.
pub fn without_reasoning(opaque: &Value) -> Value {
    let is_geminis = |detail: &&Value| {
        detail["type"] == "reasoning.encrypted" && text_of(&detail["format"]).starts_with("google")
    };
    let details = Vec::from_iter(items_of(&opaque["reasoning_details"]).iter().filter(is_geminis));
    let details = Some(details).filter(|details| !details.is_empty());
    let kept = without_nulls(
        json!({"reasoning_content": opaque.get("reasoning_content").map(|_| ""), "extra_content": opaque["extra_content"], "reasoning_details": details}),
    );
    if kept == json!({}) { Value::Null } else { kept }
}

/// One part of the system prompt.
#[derive(Clone, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Part {
    Text(String),
    Image(Image),
    /// A picture of the conversation. It becomes an image or a note before a back end gets it.
    #[serde(skip)]
    Picture(PlacedPicture),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    /// The image's bytes in base 64, or the reference that stands for them until the request is sent.
    pub data: String,
}

impl Image {
    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.data)
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self(vec![Part::Text(text)])
    }
}

impl Content {
    /// `text`, followed by `pictures`.
    pub fn illustrated<'a>(
        text: String,
        pictures: impl IntoIterator<Item = &'a PlacedPicture>,
    ) -> Self {
        let pictures = pictures.into_iter().cloned().map(Part::Picture);
        Self(std::iter::once(Part::Text(text)).chain(pictures).collect())
    }

    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    /// Cuts each of its texts to `bytes`.
    pub fn clip(&mut self, bytes: usize) {
        for part in &mut self.0 {
            if let Part::Text(text) = part {
                *text = crate::plain::clip(text, bytes).into();
            }
        }
    }

    /// Joins its texts, with an empty line between them.
    pub fn text(&self) -> String {
        let texts = self.0.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Image(_) | Part::Picture(_) => None,
        });
        Vec::from_iter(texts).join("\n\n")
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &Image> {
        self.0
            .iter()
            .filter_map(|part| if let Part::Image(image) = part { Some(image) } else { None })
    }

    /// Converts it to a plain string if it has no image. Otherwise it becomes a list of the text, as
    /// a `text_type`, and then of each image in a provider's `shape`.
    pub(super) fn to_json(&self, text_type: &str, shape: fn(&Image) -> Value) -> Value {
        if self.images().next().is_none() {
            return self.text().into();
        }
        let text = json!({"type": text_type, "text": self.text()});
        std::iter::once(text).chain(self.images().map(shape)).collect()
    }
}
