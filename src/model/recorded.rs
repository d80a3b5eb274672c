//! The tour's replies, played at about the pace of a model. They are in assets/tour.toml.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{Fault, Message, ReplyBuilder, Request};
use crate::bus::Finish;

const PACE: Duration = Duration::from_millis(25);

#[derive(Default, Deserialize)]
struct Script {
    reply: Vec<Recorded>,
}

/// Each text is in English and in Chinese.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Recorded {
    /// It follows this many results of the first turn, and a last one that succeeded or did not.
    after: Option<(usize, bool)>,
    thinking: [String; 2],
    text: [String; 2],
    tool: String,
    arguments: Value,
}

pub(super) async fn play(request: &Request, mut builder: ReplyBuilder<'_>) -> Result<(), Fault> {
    let script: Script = toml::from_str(include_str!("../../assets/tour.toml"))
        .map_err(|error| Fault::Garbled(error.to_string()))?;
    let results = request.messages.iter().filter(|it| matches!(it, Message::Result { .. })).count();
    let place = match request.messages.last() {
        Some(Message::Result { ok, .. }) => Some((results, *ok)),
        _ => (results == 0).then_some((0, true)),
    };
    let language = usize::from(
        matches!(request.messages.first(), Some(Message::User(text)) if !text.is_ascii()),
    );
    let chosen = script.reply.iter().find(|it| it.after == place).or(script.reply.last());
    let Recorded { thinking, text, tool, arguments, .. } =
        chosen.ok_or(Fault::Garbled(String::new()))?;
    let arguments = if tool.is_empty() { String::new() } else { arguments.to_string() };
    tokio::time::sleep(12 * PACE).await;
    builder.reply.first_token_ms = 12 * PACE.as_millis() as u64;
    for (kind, whole) in [&thinking[language], &text[language], &arguments].into_iter().enumerate()
    {
        for piece in Vec::from_iter(whole.chars()).chunks(3).map(String::from_iter) {
            match kind {
                0 => builder.thinking(&piece),
                1 => builder.text(&piece),
                _ => builder
                    .call_for(Some(0), "", tool)
                    .map(|index| builder.arguments(index, &piece.into()))?,
            }
            tokio::time::sleep(PACE).await;
        }
    }
    builder.reply.finish = Finish::Complete;
    Ok(())
}
