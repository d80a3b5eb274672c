//! Masks the secrets in an event.

use crate::bus::Event;
use crate::secrets::{JsonMasker, Secrets};

/// Returns `event` with a mask for each secret, or `None` if it holds none. The files that it names stay as
/// they are. It fails, rather than let a secret through, if the masked event is no valid one.
pub fn masked(event: &Event, secrets: &Secrets) -> serde_json::Result<Option<Event>> {
    let mut value = serde_json::to_value(event)?;
    if !JsonMasker::default().mask(secrets, &mut value) {
        return Ok(None);
    }
    let (mut masked, mut original) = (serde_json::from_value::<Event>(value)?, event.clone());
    for (bare, whole) in masked.blobs_mut().into_iter().zip(original.blobs_mut()) {
        std::mem::swap(bare, whole);
    }
    Ok(Some(masked))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::Secret;

    #[test]
    fn a_secret_that_spells_a_part_of_the_format_is_masked_in_the_text_alone() {
        for secret in ["content_asked", "\",\"text\":\"", "\"type\":\"content"] {
            let mut secrets = Secrets::default();
            secrets.extend([Secret::Anywhere(secret.into())]);
            let event = |text: &str| Event::ContentAsked {
                path: "a".into(),
                text: text.into(),
                after_omission: false,
            };
            assert_eq!(masked(&event(secret), &secrets).unwrap(), Some(event("[hidden key]")));
        }
    }
}
