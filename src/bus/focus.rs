//! The short questions that a small model is asked in place of the conversation.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::locale::{self, t};

/// One question, which is all that its request holds besides the user's instructions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    pub wanted: Wanted,
    pub question: String,
    /// The first words of the reply, which the model goes on from.
    pub opening: String,
    /// What makes this sample differ from others. With none, the likeliest token is taken.
    pub seed: Option<u32>,
}

/// What a question asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Wanted {
    Choice { options: Vec<Alternative> },
    Code(Piece),
}

/// One option of a choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    pub label: String,
    /// The tool and the arguments that carry it out, if the model has nothing to write for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<(String, Value)>,
}

/// The code that the model is to write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub site: Site,
    pub extent: Extent,
    /// The lines that it starts from. After a failed check those are the ones that the turn found at the site.
    pub source: String,
    /// The lines of `source` that the reply stands for, counted from 0. The others stay as they are.
    pub shown: Vec<usize>,
    /// What the first of those is indented by.
    pub indent: String,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub path: String,
    /// The hash of the whole file.
    pub hash: String,
    /// What is defined there, or is to be. It is empty for lines outside any definition.
    pub name: String,
    /// The lines, counted from 0.
    pub lines: Range<usize>,
    pub clue: Clue,
}

/// What in the prompt has led to a site. The surest comes last.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Clue {
    Words,
    File,
    Quote,
    Name,
    Traceback,
}

/// How much of a site the model writes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Definition,
    /// Some statements of a definition, or some lines of a file.
    Lines,
    Line,
    /// The line that follows the opening. The model is not shown the one that is there.
    NextLine,
    /// All that follows the signature, likewise.
    Body,
    /// A new `if` that follows the signature.
    Guard,
    /// A new function or method.
    Addition,
}

/// Why a sample is not proposed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Defect {
    /// It does not have what was asked for.
    Missing,
    Unchanged,
    Unparsed,
    Undefined {
        name: String,
    },
    /// It is the same as one that has been tried.
    Repeated,
    /// It leaves out most of the lines.
    Shortened,
    /// It does not have a value that the prompt asks for.
    Lacks {
        value: String,
    },
    /// It still has a value that the prompt wants changed.
    Keeps {
        value: String,
    },
    /// It takes out a value where the prompt only asks for more.
    Loses {
        value: String,
    },
    /// The file has changed since the question.
    Outdated,
}

impl Piece {
    /// The first line of the file that the reply stands for, counted from 0.
    pub fn first_line(&self) -> usize {
        self.site.lines.start + self.shown.first().unwrap_or(&0)
    }
}

impl Extent {
    /// Whether the model writes it without seeing it, so that only a check can tell its worth.
    pub fn is_guess(self) -> bool {
        matches!(self, Self::NextLine | Self::Body)
    }
}

impl Site {
    /// Such as `slugify in text.py:83`.
    pub fn describe(&self) -> String {
        let place = format!("{}:{}", self.path, self.lines.start + 1);
        if self.name.is_empty() { place } else { t!("focus-site", name = &self.name, place) }
    }
}

impl Focus {
    pub fn piece(&self) -> Option<&Piece> {
        if let Wanted::Code(piece) = &self.wanted { Some(piece) } else { None }
    }

    /// What is asked for, and why, on one line.
    pub fn headline(&self) -> String {
        let piece @ Piece { site, extent, .. } = match &self.wanted {
            Wanted::Code(piece) => piece,
            Wanted::Choice { options } => {
                let options = options.iter().map(|option| &option.label).join("; ");
                return t!("focus-choice", options);
            }
        };
        let clue = locale::text(match site.clue {
            Clue::Words => "focus-by-words",
            Clue::File => "focus-by-file",
            Clue::Quote => "focus-by-quote",
            Clue::Name => "focus-by-name",
            Clue::Traceback => "focus-by-traceback",
        });
        let line = piece.first_line() + 1;
        let site = site.describe();
        match extent {
            Extent::Definition => t!("focus-definition", site, clue),
            Extent::Lines => t!("focus-lines", site, clue),
            Extent::Line => t!("focus-line", site, clue),
            Extent::NextLine => t!("focus-next-line", site, line),
            Extent::Body => t!("focus-body", site),
            Extent::Guard => t!("focus-guard", site, clue),
            Extent::Addition => t!("focus-addition", site),
        }
    }
}

impl Defect {
    /// Shows it as the end of a sentence about the sample.
    pub fn describe(&self) -> String {
        match self {
            Self::Missing => t!("defect-missing"),
            Self::Unchanged => t!("defect-unchanged"),
            Self::Unparsed => t!("defect-unparsed"),
            Self::Undefined { name } => t!("defect-undefined", name),
            Self::Repeated => t!("defect-repeated"),
            Self::Shortened => t!("defect-shortened"),
            Self::Keeps { value } => t!("defect-keeps", value),
            Self::Loses { value } => t!("defect-loses", value),
            Self::Lacks { value } => t!("defect-lacks", value),
            Self::Outdated => t!("defect-outdated"),
        }
    }
}
