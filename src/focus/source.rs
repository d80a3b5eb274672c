//! A file of the project as the questions need it, and the habits of its language.

use std::ops::Range;

use ast_grep_language::SupportLang;

use crate::bus::{Clue, Site};
use crate::code::{self, Definition};
use crate::locate::{self, excerpt};
use crate::syntax;
use crate::tools::seen_whole;
use crate::workspace::{Text, Workspace};

pub struct Source {
    pub path: String,
    pub hash: String,
    /// Its text, with line feeds alone.
    pub text: String,
    /// Where each line starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl Source {
    /// Reads the file at `path`, unless it may be a secret or is a notebook.
    pub fn read(workspace: &Workspace, path: &str) -> Option<Self> {
        let content = locate::read_unless_secret(workspace, path)?;
        (!path.ends_with(".ipynb")).then(|| Self::of(path, &content))
    }

    pub fn of(path: &str, content: &Text) -> Self {
        let (text, hash) = (content.unix(), seen_whole(path, content).hash);
        let ends = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let starts = std::iter::once(0).chain(ends).collect();
        Self { path: path.into(), hash, text, starts }
    }

    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The text of those of `lines` that it has.
    pub fn lines(&self, lines: Range<usize>) -> &str {
        let start = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        self.text.get(start(lines.start)..start(lines.end)).unwrap_or("")
    }

    pub fn line(&self, line: usize) -> &str {
        self.lines(line..line.saturating_add(1))
    }

    /// Its text with `new` in place of `lines`.
    pub fn with(&self, lines: Range<usize>, new: &str) -> String {
        let ahead = self.lines(0..lines.start);
        let joint = if ahead.is_empty() || ahead.ends_with('\n') { "" } else { "\n" };
        [ahead, joint, new, self.lines(lines.end..usize::MAX)].concat()
    }

    pub fn definitions(&self) -> Vec<Definition> {
        code::definitions_in(self.path.as_ref(), &self.text, &|| false)
    }

    pub fn site(&self, name: &str, lines: Range<usize>, clue: Clue) -> Site {
        Site { path: self.path.clone(), hash: self.hash.clone(), name: name.into(), lines, clue }
    }

    /// The comment that ends just above `line`.
    pub fn comment_above(&self, line: usize) -> &str {
        let is_comment = |line: &usize| self.line(*line).trim_start().starts_with(['#', '/', '*']);
        let start = (0..line).rev().take(40).take_while(is_comment).last();
        self.lines(start.unwrap_or(line)..line)
    }

    /// `lines` with the decorators or attributes above them.
    pub fn with_decorators(&self, lines: Range<usize>) -> Range<usize> {
        let start = (0..lines.start).rev().take_while(|line| is_decorator(self.line(*line))).last();
        start.unwrap_or(lines.start)..lines.end
    }

    /// `lines` with their decorators, and the comment above those.
    pub fn with_comment(&self, lines: Range<usize>) -> Range<usize> {
        let lines = self.with_decorators(lines);
        lines.start - self.comment_above(lines.start).lines().count()..lines.end
    }

    /// What one level of a block is indented by.
    pub fn indent_unit(&self) -> &str {
        let lines = self.text.lines().zip(self.text.lines().skip(1));
        let mut openings = lines.filter(|(line, next)| {
            indent(line).is_empty() && line.ends_with([':', '{']) && !next.trim().is_empty()
        });
        let unit = openings.find_map(|(_, next)| Some(indent(next)).filter(|it| !it.is_empty()));
        let is_ruby = language(&self.path) == Some(SupportLang::Ruby);
        unit.unwrap_or(if is_ruby { "  " } else { "    " })
    }
}

pub fn language(path: &str) -> Option<SupportLang> {
    syntax::code_language(path.as_ref())
}

/// The name of the language of `path` at a code fence.
pub fn fence_name(path: &str) -> &str {
    use SupportLang::*;
    match language(path) {
        Some(Python) => "python",
        Some(JavaScript) => "javascript",
        Some(TypeScript | Tsx) => "typescript",
        Some(Rust) => "rust",
        Some(Ruby) => "ruby",
        Some(Bash) => "bash",
        Some(Cpp) => "cpp",
        _ => {
            let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
            if extension.chars().all(char::is_alphanumeric) { extension } else { "" }
        }
    }
}

pub fn indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The lines of the docstring in `code`, which is one definition of the file at `path`.
pub fn docstring(path: &str, code: &str) -> Range<usize> {
    excerpt::docstring(path, code).unwrap_or_default()
}

pub fn is_decorator(line: &str) -> bool {
    line.trim_start().starts_with('@') || line.trim_start().starts_with("#[")
}

/// Whether `line` may stand above a definition as a comment or a decorator.
pub fn is_preamble(line: &str) -> bool {
    line.trim_start().starts_with(['#', '/', '*', '@']) && !line.starts_with("#define")
}
