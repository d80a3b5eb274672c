use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::web;

/// Get a web page as Markdown.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FetchUrl {
    url: String,
    // The end of a long page's first part tells of it.
    #[schemars(extend("hidden" = true))]
    part: Option<usize>,
}

/// A part of a page that the model wants, counted from 1.
pub struct Fetch {
    pub url: Url,
    pub part: usize,
}

impl Tool for FetchUrl {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        let url = web::address(&self.url).map_err(Refusal)?;
        Ok(Outcome::Fetch(Fetch { url, part: self.part.unwrap_or(1).max(1) }))
    }
}
