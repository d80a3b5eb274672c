//! Which call wrote each line of a file, and which step broke a check.

use serde::Serialize;

/// One call of a session.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct CallId {
    pub session: String,
    pub step: u32,
    /// Its number in the step, counted from 1.
    pub call: u32,
}

/// A file, with the call that wrote each of its lines.
#[derive(Debug, Default)]
pub struct Blame {
    pub path: String,
    pub text: String,
    /// For each line, the place of its author in `authors`, if an agent has written it.
    pub lines: Vec<Option<usize>>,
    pub authors: Vec<Author>,
    /// The step that left the file so, unless it is shown as it is now.
    pub as_of: Option<u32>,
}

#[derive(Debug)]
pub struct Author {
    pub call: CallId,
    /// The start of the prompt that the call was made for.
    pub task: String,
}

impl Blame {
    pub fn author_of(&self, line: usize) -> Option<&Author> {
        self.authors.get((*self.lines.get(line)?)?)
    }

    /// The lines that an agent has written, each with its number from 1.
    pub fn written(&self) -> impl Iterator<Item = (usize, &str, &Author)> {
        let lines = self.text.lines().enumerate();
        lines.filter_map(|(index, text)| Some((index + 1, text, self.author_of(index)?)))
    }
}

/// What a bisection has found.
#[derive(Debug)]
pub struct Bisection {
    /// The step that made the check fail, if one did.
    pub step: Option<u32>,
    /// The finding, in a sentence or two.
    pub finding: String,
    /// What the check printed where it first failed.
    pub output: String,
}
