//! Source code, coloured only where it is looked at and only as fast as frames can spare the time.

use std::cell::RefCell;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ratatui::style::{Color, Style};
use syntect::highlighting::{HighlightIterator, HighlightState, Highlighter, Theme};
use syntect::parsing::{ParseState, ScopeStack, SyntaxReference, SyntaxSet};
use two_face::theme::EmbeddedThemeName;

use super::{Lines, Styled};
use crate::ui::theme;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static THEME: LazyLock<Theme> =
    LazyLock::new(|| two_face::theme::extra().get(EmbeddedThemeName::TwoDark).clone());
static HIGHLIGHTER: LazyLock<Highlighter> = LazyLock::new(|| Highlighter::new(&THEME));

const FRAME_SHARE: Duration = Duration::from_millis(4);
/// A longer line stays plain: the grammars' regexes can take seconds on minified code.
const LONGEST_LINE: usize = 1000;
/// A line further ahead than this is not parsed up to; the parser starts afresh shortly before it.
const FURTHEST_CATCH_UP: usize = 3000;
const RUN_UP: usize = 200;

/// One frame's time for colouring.
#[derive(Default)]
pub struct Budget {
    spent: Duration,
    /// Whether something was left plain, so another frame is worth drawing.
    pub ran_out: bool,
}

/// Where each run of one colour ends.
type Colours = Vec<(usize, Style)>;

/// Lines of code, with a cache of their colours.
#[derive(Default)]
pub struct Code {
    pub lines: Lines,
    /// A file's path, or a fence's language.
    hint: String,
    /// The colours found so far. Drawing fills this cache, and moves the parser on.
    colours: RefCell<Vec<Option<Colours>>>,
    parser: RefCell<Option<Parser>>,
}

#[derive(Clone)]
struct Parser {
    parse: ParseState,
    highlight: HighlightState,
    /// The index of the next segment to parse.
    next: usize,
    is_prose: bool,
}

impl Code {
    pub fn new(hint: &str, lines: Lines) -> Self {
        Self { lines, hint: hint.into(), ..Self::default() }
    }

    pub fn segment(&self, index: usize, budget: &mut Budget) -> Styled {
        Styled::of_runs(&self.lines.get(index).text, &self.runs(index, budget))
    }

    pub fn runs(&self, index: usize, budget: &mut Budget) -> Colours {
        if index >= self.lines.closed().len() {
            return self.runs_as_next(&self.lines.get(index).text, budget);
        }
        if self.colours.borrow().get(index).is_none_or(Option::is_none) {
            self.parse_up_to(index + 1, budget);
        }
        self.colours.borrow().get(index).cloned().flatten().unwrap_or_default()
    }

    /// Colours `text` as if it were the next line.
    pub fn as_next(&self, text: &str, budget: &mut Budget) -> Styled {
        Styled::of_runs(text, &self.runs_as_next(text, budget))
    }

    fn runs_as_next(&self, text: &str, budget: &mut Budget) -> Colours {
        let end = self.lines.closed().len();
        self.parse_up_to(end, budget);
        let parser = self.parser.borrow();
        let ready = parser.as_ref().filter(|parser| parser.next == end);
        ready.map(|parser| parser.clone().colours(text)).unwrap_or_default()
    }

    fn parse_up_to(&self, end: usize, budget: &mut Budget) {
        if self.hint.is_empty() {
            return;
        } else if budget.spent > FRAME_SHARE {
            budget.ran_out = true;
            return;
        }
        let mut colours = self.colours.borrow_mut();
        let started = Instant::now();
        let within_reach = |next: usize| next <= end && end - next <= FURTHEST_CATCH_UP;
        let known =
            end.checked_sub(1).is_none_or(|last| matches!(colours.get(last), Some(Some(_))));
        let mut parser = match self.parser.take() {
            Some(parser) if within_reach(parser.next) && (known || parser.next < end) => parser,
            _ if within_reach(0) => Parser::new(&self.hint, 0),
            _ => Parser::new(&self.hint, end - RUN_UP),
        };
        let count = colours.len().max(end);
        colours.resize(count, None);
        while parser.next < end && !budget.ran_out {
            let index = parser.next;
            colours[index] = Some(parser.colours(&self.lines.get(index).text));
            budget.ran_out = budget.spent + started.elapsed() > FRAME_SHARE;
        }
        budget.spent += started.elapsed();
        self.parser.replace(Some(parser));
    }
}

impl Parser {
    fn new(hint: &str, next: usize) -> Self {
        let syntax = syntax_for(hint).unwrap_or_else(|| SYNTAXES.find_syntax_plain_text());
        let highlight = HighlightState::new(&HIGHLIGHTER, ScopeStack::new());
        Self {
            parse: ParseState::new(syntax),
            highlight,
            next,
            is_prose: syntax.name == "Markdown",
        }
    }

    fn colours(&mut self, text: &str) -> Colours {
        self.next += 1;
        if text.len() > LONGEST_LINE {
            return Vec::new();
        }
        let line = format!("{text}\n");
        let changes = self.parse.parse_line(&line, &SYNTAXES).unwrap_or_default();
        let regions = HighlightIterator::new(&mut self.highlight, &changes, &line, &HIGHLIGHTER);
        let (mut runs, mut end) = (Vec::new(), 0);
        for (style, text) in regions {
            let ink = style.foreground;
            end += text.len();
            let colour = theme::legible(Color::Rgb(ink.r, ink.g, ink.b));
            // The theme has Markdown's lists in red, which in a diff would pass for removed.
            let is_plain = self.is_prose && Some(colour) == theme::BAD.fg;
            runs.push((end, if is_plain { theme::TEXT } else { Style::new().fg(colour) }));
        }
        runs
    }
}

fn syntax_for(hint: &str) -> Option<&'static SyntaxReference> {
    let path = Path::new(hint);
    let names = [path.file_name(), path.extension()].into_iter().flatten();
    names.filter_map(|name| name.to_str()).find_map(|name| {
        SYNTAXES.find_syntax_by_token(match name {
            "shell" | "console" => "sh",
            "jsx" => "tsx",
            "csharp" => "cs",
            "golang" => "go",
            other => other,
        })
    })
}
