//! The blocks of an editor's prompt as one text, with its pictures.

use serde_json::Value;

use crate::acp::Error;
use crate::bus::Command;
use crate::json::Lenient;
use crate::picture::MOST_AT_ONCE;
use crate::plain;

/// The most text of a prompt with all that is embedded in it, as of a paste.
const TEXT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    /// The commands that attach its pictures.
    pub pictures: Vec<Command>,
}

impl Prompt {
    pub fn of(blocks: &Value) -> Result<Self, Error> {
        let (mut prompt, mut embedded) = (Self::default(), String::new());
        let refusal = |why: &str| Err(Error::new(Error::BAD_PARAMS, why));
        for block in blocks.items() {
            let resource = &block["resource"];
            match block["type"].text() {
                "text" => prompt.add(block["text"].text()),
                "resource_link" => {
                    let uri = block["uri"].text();
                    prompt.add(&path_of(uri).map_or(uri.into(), |path| mention(&path)))
                }
                "resource" if let Some(text) = resource["text"].as_str() => {
                    let name =
                        path_of(resource["uri"].text()).unwrap_or(resource["uri"].text().into());
                    prompt.add(&name);
                    embedded += &format!("\n\n{name}:\n{}", plain::fenced(text));
                }
                "resource" if resource["mimeType"].text().starts_with("image/") => {
                    prompt.add_picture(resource["blob"].text())
                }
                "image" => prompt.add_picture(block["data"].text()),
                _ => {
                    return refusal(
                        "A prompt can have text, pictures, links and files of text, and nothing else.",
                    );
                }
            }
        }
        prompt.text += &embedded;
        match (prompt.text.trim().is_empty(), prompt.pictures.len()) {
            _ if prompt.text.len() > TEXT_BYTES => refusal(
                "A prompt has up to 1 MiB of text. Link to a large file instead of embedding it.",
            ),
            (_, count) if count > MOST_AT_ONCE => {
                refusal(&format!("A prompt has up to {MOST_AT_ONCE} pictures."))
            }
            (true, 0) => refusal("The prompt is empty."),
            (true, _) => Ok(Self { text: "Look at this.".into(), ..prompt }),
            _ => Ok(prompt),
        }
    }

    /// Editors cut a sentence into blocks at each mention, with or without the blanks.
    fn add(&mut self, piece: &str) {
        let is_joined = self.text.ends_with(|last: char| !last.is_whitespace())
            && piece.starts_with(|first: char| !first.is_whitespace());
        self.text.extend([if is_joined { " " } else { "" }, piece]);
    }

    fn add_picture(&mut self, base64: &str) {
        self.pictures.push(Command::Attach {
            name: format!("picture {}", self.pictures.len() + 1),
            base64: base64.into(),
        });
    }
}

/// The path of a `file:` address, with any lines that it names as `#L3-5`.
fn path_of(uri: &str) -> Option<String> {
    let url = reqwest::Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    let lines = url
        .fragment()
        .filter(|lines| lines.starts_with('L'))
        .map(|lines| format!("#{}", lines.replace(':', "-")));
    Some(url.to_file_path().ok()?.to_string_lossy().into_owned() + &lines.unwrap_or_default())
}

fn mention(path: &str) -> String {
    if path.contains(char::is_whitespace) { format!("@\"{path}\"") } else { format!("@{path}") }
}
