//! The pages of the inspector, as blocks that belong to no medium in particular. The screen and the
//! exports each draw them.

use unicode_width::UnicodeWidthStr;

use crate::locale::padded;

/// The length of a full bar in plain text.
const BAR_WIDTH: usize = 30;
/// A token with a lower probability than this is one that the model was unsure of.
pub const UNSURE: f32 = 0.7;

/// One of the inspector's views of a step.
#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Page {
    Step,
    Request,
    Bytes,
    Changes,
    Reply,
    Diff,
    Context,
    Time,
}

/// A titled part of a page. Its own words are already in the user's language.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub title: String,
    pub kind: BlockKind,
    pub body: Body,
    /// A picture that follows the body, where the medium can show one.
    pub figure: Option<Figure>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    pub media_type: &'static str,
    pub base64: String,
}

/// What a block is about, which decides the colour of its title.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BlockKind {
    Plain,
    Thought,
    Action,
    /// Something that the user did.
    User,
    Problem,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Text(String),
    /// A language, and code in it.
    Code(&'static str, String),
    /// A table of names and values.
    Facts(Vec<(String, String)>),
    Bars(Vec<Bar>),
    /// Lines of a reply, in pieces, each with the probability that the model gave it.
    Shaded(Vec<Vec<(String, f32)>>),
}

/// One row of a bar chart.
#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// Each part is a shade, by its place in [`Bar::SHADES`], and its share of the full length.
    pub parts: Vec<(usize, f64)>,
    pub note: String,
    /// Whether it stands for the step that is being inspected.
    pub is_current: bool,
}

impl Bar {
    pub const SHADES: [&str; 4] = ["█", "▓", "▒", "░"];

    /// Returns each part's shade and cells, where the full length is `width`. A bar that is not
    /// empty gets at least one cell.
    pub fn cells(&self, width: usize) -> Vec<(usize, usize)> {
        let largest = self.parts.iter().map(|(_, share)| *share).fold(f64::MIN_POSITIVE, f64::max);
        let (mut cells, mut reached, mut drawn) = (Vec::new(), 0.0, 0);
        for &(shade, share) in &self.parts {
            reached += share * width as f64;
            let end = (reached.round() as usize).max(usize::from(share >= largest));
            let end = end.clamp(drawn, width);
            cells.push((shade, end - drawn));
            drawn = end;
        }
        cells
    }

    fn as_text(&self) -> String {
        let cells = self.cells(BAR_WIDTH).into_iter();
        let drawn: String = cells.map(|(shade, count)| Self::SHADES[shade].repeat(count)).collect();
        format!("{drawn:BAR_WIDTH$}  {}", self.note)
    }
}

impl Block {
    pub fn new(title: impl Into<String>, body: Body) -> Self {
        Self { title: title.into(), kind: BlockKind::Plain, body, figure: None }
    }

    pub fn text(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(title, Body::Text(text.into()))
    }

    pub fn code(title: impl Into<String>, language: &'static str, code: impl Into<String>) -> Self {
        Self::new(title, Body::Code(language, code.into()))
    }

    pub fn with_kind(self, kind: BlockKind) -> Self {
        Self { kind, ..self }
    }

    pub fn has_body(&self) -> bool {
        self.body != Body::Text(String::new())
    }
}

impl Body {
    pub fn shaded(pieces: impl Iterator<Item = (String, f32)>) -> Self {
        let (mut lines, mut line) = (Vec::new(), Vec::new());
        for (text, probability) in pieces {
            for piece in text.split_inclusive('\n') {
                line.push((piece.trim_end_matches(['\r', '\n']).to_owned(), probability));
                lines.extend(piece.ends_with('\n').then(|| std::mem::take(&mut line)));
            }
        }
        lines.push(line);
        Self::Shaded(lines)
    }

    /// Returns the width of the widest name or label of a table.
    pub fn label_width(&self) -> usize {
        match self {
            Self::Facts(facts) => facts.iter().map(|(name, _)| name.width()).fold(0, usize::max),
            Self::Bars(bars) => bars.iter().map(|bar| bar.label.width()).fold(0, usize::max),
            Self::Text(_) | Self::Code(..) | Self::Shaded(_) => 0,
        }
    }

    pub fn as_text(&self) -> String {
        let width = self.label_width();
        let line = |label: &str, value: &str| format!("{}  {value}\n", padded(label, width));
        match self {
            Self::Text(text) | Self::Code(_, text) => text.clone(),
            Self::Facts(facts) => facts.iter().map(|(name, value)| line(name, value)).collect(),
            Self::Bars(bars) => bars.iter().map(|bar| line(&bar.label, &bar.as_text())).collect(),
            Self::Shaded(lines) => {
                let marked = |(text, probability): &(String, f32)| match *probability < UNSURE {
                    true => format!("⟦{text}⟧"),
                    false => text.clone(),
                };
                lines.iter().flat_map(|line| line.iter().map(marked).chain(["\n".into()])).collect()
            }
        }
    }
}
