//! What is known of a step, laid out for no medium in particular. The inspector and the exports
//! each draw these.

#[derive(Clone, Copy, Debug, PartialEq)]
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

impl Page {
    pub const ALL: [Self; 8] = [
        Self::Step,
        Self::Request,
        Self::Bytes,
        Self::Changes,
        Self::Reply,
        Self::Diff,
        Self::Context,
        Self::Time,
    ];
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub title: String,
    pub mood: Mood,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Plain,
    Thought,
    Action,
    /// Something that the user did.
    User,
    Trouble,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Text(String),
    /// A language, and code in it.
    Code(&'static str, String),
    Facts(Vec<(String, String)>),
    Bars(Vec<Bar>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    /// Each part is a shade, by its place in [`Bar::SHADES`], and its share of the full length.
    pub parts: Vec<(usize, f64)>,
    pub note: String,
}

impl Bar {
    pub const SHADES: [&str; 4] = ["█", "▓", "▒", "░"];

    /// Each part's shade and cells, where the full length is `width`. A bar of anything shows.
    pub fn cells(&self, width: usize) -> Vec<(usize, usize)> {
        let (mut reached, mut drawn) = (0.0, 0);
        let largest = self.parts.iter().map(|(_, share)| *share).fold(f64::MIN_POSITIVE, f64::max);
        let cells = |&(shade, share): &(usize, f64)| {
            reached += share * width as f64;
            let end = (reached.round() as usize)
                .max(usize::from(share >= largest))
                .clamp(drawn, width.max(drawn));
            (shade, end - std::mem::replace(&mut drawn, end))
        };
        self.parts.iter().map(cells).collect()
    }
}

impl Block {
    pub fn new(title: impl Into<String>, body: Body) -> Self {
        Self { title: title.into(), mood: Mood::Plain, body }
    }

    pub fn text(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self::new(title, Body::Text(text.into()))
    }

    pub fn in_mood(self, mood: Mood) -> Self {
        Self { mood, ..self }
    }
}

impl Body {
    pub fn as_text(&self) -> String {
        const BAR: usize = 30;
        let column = |names: &mut dyn Iterator<Item = &String>| {
            names.map(|name| name.chars().count()).max().unwrap_or(0)
        };
        match self {
            Self::Text(text) | Self::Code(_, text) => text.clone(),
            Self::Facts(facts) => {
                let column = column(&mut facts.iter().map(|(name, _)| name));
                facts.iter().map(|(name, value)| format!("{name:column$}  {value}\n")).collect()
            }
            Self::Bars(bars) => {
                let column = column(&mut bars.iter().map(|bar| &bar.label));
                let line = |bar: &Bar| {
                    let drawn: String = bar
                        .cells(BAR)
                        .iter()
                        .map(|&(shade, cells)| Bar::SHADES[shade].repeat(cells))
                        .collect();
                    format!("{:column$}  {drawn:BAR$}  {}\n", bar.label, bar.note)
                };
                bars.iter().map(line).collect()
            }
        }
    }
}
