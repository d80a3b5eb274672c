//! Which lines of a site the model is shown. It changes a few lines far more surely than many, and sooner.

use std::ops::Range;

use itertools::Itertools;

use super::relevance::{QUOTED, Relevance};
use crate::bus::{Extent, Piece, Site};
use crate::focus::lines::{Kind, kinds, scan};
use crate::focus::source::{docstring, indent, language};
use crate::focus::task::{COMMON, Task};
use crate::locate::REWRITE_BYTES;
use crate::plain::{self, is_listed};

/// Up to this size a definition is shown whole, even where one line of it stands out.
const SHORT_BYTES: usize = 240;
/// Up to this size it is shown whole, unless one line will do.
const MEDIUM_BYTES: usize = 800;
const WINDOW_BYTES: usize = 500;
const CONDITIONS: &str = "if when unless case whenever";
const EXITS: &str = "raise raises throw throws return reject refuse panic";
const EDGES: &str = "empty blank negative zero";
/// A line with this score has a name or a number from the task that no other has.
const TELLING: f64 = 2.0;
const ABOUT_DOCS: &str = "docstring docstrings documentation documented document doc docs typo";

pub fn is_about_comments(task: &Task) -> bool {
    task.says(ABOUT_DOCS)
        || task.tokens.iter().any(|it| {
            is_listed("comment comments", &it.text) && !it.is_marked && it.after != "true"
        })
}

/// The lines of a site that have code, with how much the task is about each.
struct Code<'a> {
    site: &'a Site,
    source: &'a str,
    /// The number of each line within the site, and its text.
    lines: Vec<(usize, &'a str)>,
    scores: Vec<f64>,
}

/// The ways to show `source`, which stands at `site`, in the order in which to try them.
/// `pinned` is the line of it that a traceback names.
pub fn views(site: &Site, source: &str, pinned: Option<usize>, task: &Task) -> Vec<Piece> {
    let code = Code::new(site, source, pinned, task);
    let (all, best) = (0..code.lines.len(), code.best());
    let whole = if site.name.is_empty() { Extent::Lines } else { Extent::Definition };
    let size = code.size(all.clone());
    let mut views = Vec::new();
    if let Some(line) = code.line_of_default(task, &site.name) {
        views.push((Extent::Line, line..line + 1));
    } else if let Some(best) = best.filter(|&best| code.is_replaced(best, task))
        && (size > SHORT_BYTES || site.name.is_empty())
    {
        views.push((Extent::Line, best..best + 1));
    }
    let guard = code.guard(task).map(|is_sure| (is_sure, (Extent::Guard, 0..code.signature())));
    let is_first = |(is_sure, _): &(bool, _)| *is_sure && size > SHORT_BYTES;
    views.extend(guard.clone().filter(is_first).map(|(_, view)| view));
    let window =
        best.filter(|_| size > WINDOW_BYTES).map(|best| (Extent::Lines, code.window(best)));
    // A model that has copied all of it does better with a part, and is done sooner.
    let in_order = match best {
        Some(_) if size > REWRITE_BYTES / 2 => [window, None],
        Some(best) if size > MEDIUM_BYTES || code.scores[best] >= TELLING && window.is_some() => {
            [window, Some((whole, all))]
        }
        _ => [Some((whole, all)), window],
    };
    let [first, second] = in_order;
    views.extend(
        [first, guard.filter(|it| !is_first(it)).map(|(_, view)| view), second]
            .into_iter()
            .flatten(),
    );
    views.retain(|(_, range)| code.size(range.clone()) <= REWRITE_BYTES);
    views.into_iter().filter_map(|(extent, range)| code.piece(extent, range)).collect()
}

/// All of the definition `source`, which stands at `site`.
pub fn whole(site: &Site, source: &str, task: &Task) -> Option<Piece> {
    let code = Code::new(site, source, None, task);
    code.piece(Extent::Definition, 0..code.lines.len())
}

/// The lines of the function `source` that have code, and how many of those its signature takes.
pub fn code_and_signature(site: &Site, source: &str) -> (Vec<usize>, usize) {
    let code = Code::new(site, source, None, &Task::new(""));
    let is_function =
        !site.name.is_empty() && code.lines.first().is_some_and(|(_, line)| line.contains('('));
    let lines = code.lines.iter().map(|(number, _)| *number).filter(|_| is_function);
    (lines.collect(), code.signature())
}

/// The first lines of the function of `piece`, from which its parameters and its ways can be seen.
pub fn start_of(piece: &Piece) -> String {
    let code = Code::new(&piece.site, &piece.source, None, &Task::new(""));
    let fits = |end: &usize| code.size(0..*end) <= SHORT_BYTES;
    let end =
        (code.signature()..=code.lines.len()).take_while(fits).last().unwrap_or(code.signature());
    code.piece(Extent::Lines, 0..end).as_ref().map(shown).unwrap_or_default()
}

/// The text that the model is shown of `piece`.
pub fn shown(piece: &Piece) -> String {
    let lines = Vec::from_iter(piece.source.lines());
    let shown = piece.shown.iter().filter_map(|number| lines.get(*number));
    shown.map(|line| format!("{}\n", line.strip_prefix(&piece.indent).unwrap_or(line))).collect()
}

impl<'a> Code<'a> {
    /// Comments, docstrings and empty lines are left out, unless the task is about those. They cost time,
    /// and what the model is not shown it cannot spoil.
    fn new(site: &'a Site, source: &'a str, pinned: Option<usize>, task: &Task) -> Self {
        let path = site.path.as_str();
        let hides = language(path).is_some() && !is_about_comments(task);
        let is_kept = site.name.is_empty() || task.says(ABOUT_DOCS);
        let docstring = if is_kept { 0..0 } else { docstring(path, source) };
        let kinds = kinds(path, &Vec::from_iter(source.lines()));
        let is_code = |(number, _): &(usize, &str)| {
            !docstring.contains(number) && (!hides || kinds[*number] != Kind::Aside)
        };
        let lines = Vec::from_iter(source.lines().enumerate().filter(is_code));
        let texts = Vec::from_iter(lines.iter().map(|(_, line)| *line));
        let mut scores = Relevance::of(task).scores(&texts, &site.name);
        if let Some(index) = lines.iter().position(|(number, _)| Some(*number) == pinned) {
            scores[index] += QUOTED / 2.0;
        }
        // A docstring and a decorator stand at the start.
        let is_about_head = task.says("docstring decorate decorator") && task.phrases.is_empty();
        scores.iter_mut().take(usize::from(is_about_head)).for_each(|first| *first += QUOTED / 2.0);
        Self { site, source, lines, scores }
    }

    fn piece(&self, extent: Extent, range: Range<usize>) -> Option<Piece> {
        let lines = self.lines.get(range)?;
        let indent = indent(lines.first()?.1).into();
        let shown = lines.iter().map(|(number, _)| *number).collect();
        Some(Piece { site: self.site.clone(), extent, source: self.source.into(), shown, indent })
    }

    fn size(&self, range: Range<usize>) -> usize {
        self.lines[range].iter().map(|(_, line)| line.trim().len() + 2).sum()
    }

    fn best(&self) -> Option<usize> {
        let best = self.scores.iter().position_min_by(|one, other| other.total_cmp(one))?;
        (self.scores[best] > 0.0).then_some(best)
    }

    /// How many lines the signature takes.
    fn signature(&self) -> usize {
        let mut depth = 0;
        let is_open = |(_, line): &&(usize, &str)| {
            depth += scan(&self.site.path, line).depth;
            depth > 0
        };
        (self.lines.iter().take_while(is_open).count() + 1).min(self.lines.len())
    }

    /// The line of the signature that has the default of a parameter which `task` names, if it speaks of defaults.
    fn line_of_default(&self, task: &Task, name: &str) -> Option<usize> {
        // A parameter that is itself called `default` is meant only if no other is.
        let has_default = |index: &usize, is_other: bool| {
            let line = self.lines[*index].1;
            let mut settings = line.split([',', '(']).skip(usize::from(*index == 0));
            settings.any(|part| {
                let parameter = plain::words(part).next().filter(|_| part.contains('='));
                parameter.is_some_and(|it| task.words.contains(it) && (it != "default") == is_other)
            })
        };
        let is_about_default = task.says("default defaults") && !name.is_empty();
        let find = |is_other| (0..self.signature()).find(|index| has_default(index, is_other));
        find(true).or_else(|| find(false)).filter(|_| is_about_default)
    }

    /// Whether `task` surely asks for an early exit, if it may.
    fn guard(&self, task: &Task) -> Option<bool> {
        let signature = &self.lines[..self.signature()];
        let opens = scan(&self.site.path, signature.last()?.1).key.ends_with([':', '{']);
        let inside = signature
            .iter()
            .flat_map(|(_, line)| plain::words(line))
            .skip_while(|word| *word != self.site.name);
        let is_named =
            inside.skip(1).any(|name| task.words.contains(name) && !is_listed(COMMON, name));
        let has_example =
            task.tokens.iter().any(|token| token.is_called && token.text == self.site.name);
        let is_edge = task.says(EDGES);
        let may_be = opens
            && signature.iter().any(|(_, line)| line.contains('('))
            && signature.len() < self.lines.len()
            && (is_edge || has_example || task.says(CONDITIONS))
            && (task.says(EXITS) || is_edge)
            && self.scores.iter().all(|&score| score < QUOTED / 2.0);
        let is_sure = task.says(EXITS)
            && (is_edge || is_named && task.says(CONDITIONS))
            && !task.says("instead than");
        may_be.then_some(is_sure)
    }

    /// Whether `task` asks for another value in the line at `index`, and in no other.
    fn is_replaced(&self, index: usize, task: &Task) -> bool {
        let others = self.scores.iter().enumerate().filter(|(other, _)| *other != index);
        let stands_out = others.map(|(_, score)| score * 1.5).all(|it| it < self.scores[index]);
        let is_quoted = self.scores[index] >= QUOTED;
        let line = self.lines[index].1;
        let has_its_like = |value: &&str| match value.trim_start_matches('-').chars().next() {
            Some('0'..='9') => {
                plain::words(line).any(|word| word.starts_with(|it: char| it.is_ascii_digit()))
            }
            _ if value.ends_with("Error") => line.contains("Error"),
            _ if is_listed("true false", &value.to_lowercase()) => {
                ["true", "false"].iter().any(|it| line.to_lowercase().contains(it))
            }
            _ => line.contains(['"', '\'']),
        };
        // In a data file a value need not be quoted.
        let is_setting = language(&self.site.path).is_none() && task.says("to");
        let is_plain =
            (is_setting || task.values().iter().any(has_its_like)) && !task.says(CONDITIONS);
        let is_number =
            |text: &&String| text.starts_with(|it: char| it.is_ascii_digit()) && text.len() > 2;
        let mut numbers = task.tokens.iter().map(|token| &token.text).filter(is_number);
        let recurs =
            numbers.any(|it| self.lines.iter().filter(|(_, line)| line.contains(it)).count() > 1);
        stands_out && !recurs && (is_quoted || is_plain) && !task.says("add")
    }

    /// The whole statements around the line at `index`, as far as its indentation shows those.
    fn window(&self, index: usize) -> Range<usize> {
        let width = |index: usize| indent(self.lines[index].1).len();
        let continues = |index: usize| {
            let line = self.lines[index].1.trim_start();
            let word = plain::words(line).next().filter(|word| line.starts_with(word));
            line.starts_with([')', ']', '}', '{', '.'])
                || word.is_some_and(|it| is_listed("else elif except finally end", it))
        };
        let statement = |index: usize| {
            let level = width(index);
            let opens = |other: &usize| width(*other) <= level && !continues(*other);
            let start = (0..=index).rev().find(opens).unwrap_or(0);
            let level = width(start);
            let ends = |other: &usize| {
                width(*other) < level || width(*other) == level && !continues(*other)
            };
            start..(start + 1..self.lines.len()).find(ends).unwrap_or(self.lines.len())
        };
        let fits = |range: &Range<usize>| self.size(range.clone()) <= WINDOW_BYTES;
        let mut window = Some(statement(index)).filter(fits).unwrap_or(index..index + 1);
        loop {
            let level = width(window.start);
            let parent = (0..window.start).rev().find(|&other| width(other) < level);
            let is_inner =
                |other: &usize| self.lines.get(*other).is_some() && width(*other) >= level;
            let earlier =
                (0..window.start).rev().take_while(is_inner).find(|&it| width(it) == level);
            let later = Some(window.end).filter(is_inner);
            let wider = [
                parent.map(statement),
                earlier.map(|earlier| statement(earlier).start..window.end),
                later.map(|later| window.start..statement(later).end),
            ];
            let grows = |wider: &Range<usize>| wider.len() > window.len() && wider.contains(&index);
            match wider.into_iter().flatten().filter(grows).find(fits) {
                Some(wider) => window = wider,
                None => return window,
            }
        }
    }
}
