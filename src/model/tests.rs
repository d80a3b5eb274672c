//! What all providers have to do alike.

use super::request::{Content, Image, Part};
use super::*;
use crate::config::{Layer, Settings};

pub fn endpoint() -> Endpoint {
    let (_data, folders) = crate::testing::folders();
    let flags =
        Layer { model: Some("a".into()), provider: Some(Provider::Ollama), ..Layer::default() };
    Settings::load(&flags, None, &folders).unwrap().endpoint.unwrap()
}

#[test]
fn every_provider_sends_an_image_beside_its_text() {
    let image = Part::Image(Image { media_type: "image/png".into(), data: "QUJD".into() });
    let content = Content(vec![Part::Text("What is this?".into()), image]);
    let request = Request { messages: vec![Message::User(content)], ..Request::default() };
    for (provider, pointer, expected) in [
        (Provider::Ollama, "/messages/1/images/0", "QUJD"),
        (Provider::Openai, "/messages/1/content/1/image_url/url", "data:image/png;base64,QUJD"),
        (Provider::OpenaiResponses, "/input/0/content/1/image_url", "data:image/png;base64,QUJD"),
        (Provider::Anthropic, "/messages/0/content/0/source/data", "QUJD"),
    ] {
        let body = api(provider).body(&endpoint(), &request);
        assert_eq!(body.pointer(pointer), Some(&expected.into()), "{body}");
        assert!(body.to_string().contains("What is this?"));
    }
}

#[test]
fn an_optional_field_is_left_out_and_never_sent_as_null() {
    for provider in
        [Provider::Ollama, Provider::Openai, Provider::OpenaiResponses, Provider::Anthropic]
    {
        let body = api(provider).body(&endpoint(), &Request::default()).to_string();
        assert!(!body.contains("null") && !body.contains("tools"), "{body}");
    }
}
