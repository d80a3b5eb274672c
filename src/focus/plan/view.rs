//! Which lines of a site the model is shown. It changes a few lines far more surely than many, and sooner.

use std::ops::Range;

use itertools::Itertools;

use super::relevance::{QUOTED, Relevance, has_number};
use crate::bus::{Extent, Piece, Site};
use crate::focus::lines::{Kind, kinds, scan};
use crate::focus::source::{docstring, indent, is_preamble, language};
use crate::focus::task::{COMMON, Task, Token};
use crate::locate::REWRITE_BYTES;
use crate::plain::{self, is_listed};

/// Up to this size a definition is shown whole, even where one line of it stands out.
const SHORT_BYTES: usize = 240;
/// Up to this size it is shown whole, unless one line will do.
const MEDIUM_BYTES: usize = 800;
const WINDOW_BYTES: usize = 500;
const CONDITIONS: &str = "if when unless case whenever";
const EXITS: &str = "raise raises throw throws return reject refuse panic";
const PARAMETERS: &str = "parameter param argument arg";
const EDGES: &str = "empty blank negative zero";
/// A line with this score has a name or a number from the task that no other has.
const TELLING: f64 = 2.0;
const ABOUT_DOCS: &str = "docstring docstrings documentation documented document doc docs typo";

pub fn is_about_comments(task: &Task) -> bool {
    let mentions =
        Vec::from_iter(task.tokens.iter().filter(|it| is_listed("comment comments", &it.text)));
    let is_name = |it: &&Token| it.is_marked || it.after == "true";
    task.says(ABOUT_DOCS) || !mentions.is_empty() && !mentions.iter().any(is_name)
}

fn adds_parameter(task: &Task) -> bool {
    task.says("optional") || task.says("add give new") && task.says(PARAMETERS)
}

/// What is known of where in a site the change goes, in lines counted from its start.
#[derive(Clone, Default)]
pub struct Aim {
    /// The line that a traceback names.
    pub pinned: Option<usize>,
    /// The only lines that may be shown, where the site is a whole file.
    pub within: Option<Range<usize>>,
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
pub fn views(site: &Site, source: &str, aim: &Aim, task: &Task) -> Vec<Piece> {
    let code = Code::new(site, source, aim, task);
    let (all, best) = (0..code.lines.len(), code.best());
    let size = code.size(all.clone());
    let is_definition = !(site.name.is_empty() || is_about_comments(task) && is_preamble(source));
    let whole = (if is_definition { Extent::Definition } else { Extent::Lines }, all);
    let replaced =
        best.filter(|&best| code.is_replaced(best, task) && (size > SHORT_BYTES || !is_definition));
    let derive = code.lines.iter().position(|(_, line)| line.trim_start().starts_with("#[derive("));
    let line = code.line_of_default(task, &site.name).or(derive.filter(|_| task.says("derive")));
    let line = line.or(replaced.map(|line| code.line_of_value(line, task)));
    let window =
        best.filter(|_| size > WINDOW_BYTES).map(|best| (Extent::Lines, code.window(best)));
    // A model that has copied all of it does better with a part, and is done sooner.
    let is_telling = size > MEDIUM_BYTES || best.is_some_and(|best| code.scores[best] >= TELLING);
    let mut views = match window {
        // A new parameter has to be in the signature, and to be used.
        _ if adds_parameter(task) && size <= REWRITE_BYTES => vec![whole],
        Some(window) if size > REWRITE_BYTES / 2 => vec![window],
        Some(window) if is_telling => vec![window, whole],
        Some(window) => vec![whole, window],
        None => vec![whole],
    };
    if let Some(is_sure) = code.guard(task) {
        let place = if is_sure && size > SHORT_BYTES { 0 } else { 1 };
        views.insert(place, (Extent::Guard, 0..code.signature()));
    }
    views.splice(..0, line.map(|line| (Extent::Line, line..line + 1)));
    views.retain(|(_, range)| code.size(range.clone()) <= REWRITE_BYTES);
    views.into_iter().filter_map(|(extent, range)| code.piece(extent, range)).collect()
}

/// All of the definition `source`, which stands at `site`.
pub fn whole(site: &Site, source: &str, task: &Task) -> Option<Piece> {
    let code = Code::new(site, source, &Aim::default(), task);
    code.piece(Extent::Definition, 0..code.lines.len())
}

/// The lines of the function `source` that have code, and how many of those its signature takes.
pub fn code_and_signature(site: &Site, source: &str) -> (Vec<usize>, usize) {
    let code = Code::new(site, source, &Aim::default(), &Task::new(""));
    let is_function =
        !site.name.is_empty() && code.lines.first().is_some_and(|(_, line)| line.contains('('));
    let lines = code.lines.iter().map(|(number, _)| *number).filter(|_| is_function);
    (lines.collect(), code.signature())
}

/// The first lines of the function of `piece`, from which its parameters and its ways can be seen.
pub fn start_of(piece: &Piece) -> String {
    let code = Code::new(&piece.site, &piece.source, &Aim::default(), &Task::new(""));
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
    fn new(site: &'a Site, source: &'a str, aim: &Aim, task: &Task) -> Self {
        let path = site.path.as_str();
        let hides = language(path).is_some() && !is_about_comments(task);
        let is_kept = site.name.is_empty() || task.says(ABOUT_DOCS);
        let docstring = if is_kept { 0..0 } else { docstring(path, source) };
        let kinds = kinds(path, &Vec::from_iter(source.lines()));
        let is_code = |(number, _): &(usize, &str)| {
            aim.within.as_ref().is_none_or(|within| within.contains(number))
                && !docstring.contains(number)
                && (!hides || kinds[*number] != Kind::Aside)
        };
        let lines = Vec::from_iter(source.lines().enumerate().filter(is_code));
        let texts = Vec::from_iter(lines.iter().map(|(_, line)| *line));
        let mut scores = Relevance::of(task).scores(&texts, &site.name);
        if let Some(index) = lines.iter().position(|(number, _)| Some(*number) == aim.pinned) {
            scores[index] += QUOTED / 2.0;
        }
        // A docstring and a decorator stand at the start.
        let is_about_head =
            task.says("docstring decorate decorator") && scores.iter().all(|score| *score < 1.0);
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

        let is_about_default =
            task.says("default defaults") && !name.is_empty() && !adds_parameter(task);
        let find = |is_other| (0..self.signature()).find(|index| has_default(index, is_other));
        let is_named = |token: &Token| {
            token.text == "default" && (token.is_marked || is_listed(PARAMETERS, &token.after))
        };
        let means_own =
            task.tokens.iter().any(is_named) || !task.values().is_empty() && !task.says("return");
        let only = || {
            let defaults = (0..self.signature())
                .flat_map(|index| self.lines[index].1.matches('=').map(move |_| index));
            let is_plain =
                !task.values().is_empty() && self.scores.iter().all(|score| *score < TELLING);
            defaults.exactly_one().ok().filter(|_| is_plain && !task.says("return"))
        };
        find(true)
            .or_else(|| find(false).filter(|_| means_own))
            .or_else(only)
            .filter(|_| is_about_default)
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
            && self.scores.iter().all(|&score| score < QUOTED * 0.75);
        let is_sure = task.says(EXITS)
            && (is_edge || is_named && task.says(CONDITIONS))
            && !task.says("instead than");
        may_be.then_some(is_sure)
    }

    /// Whether `task` asks for another value in the line at `index`, and in no other.
    fn is_replaced(&self, index: usize, task: &Task) -> bool {
        let others = self.scores.iter().enumerate().filter(|(other, _)| *other != index);
        let stands_out = others.map(|(_, score)| score * 1.5).all(|it| it < self.scores[index]);
        let line = self.lines[index].1;
        // A message that only shows a fault is not what is to change.
        let is_quoted = self.scores[index] >= QUOTED
            && (task.is_about_text() || task.says("instead than"))
            && !(task.says("if unless") && task.says(EXITS) && task.values().is_empty());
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
        let is_elsewhere = |number: &&str| {
            let mut holders = self.lines.iter().positions(|(_, line)| has_number(line, number));
            holders.any(|other| other != index) && (number.len() > 2 || !has_number(line, number))
        };
        let is_about_more =
            task.says("add") && !is_quoted || task.old_numbers().iter().any(is_elsewhere);
        stands_out && !is_about_more && (is_quoted || is_plain)
    }

    /// The line at `index` or, if another kind of error is wanted, the one just ahead of it that names the kind.
    fn line_of_value(&self, index: usize, task: &Task) -> usize {
        let is_of_error = |text: &str| text.contains("Error") || text.contains("Exception");
        let start = (index.saturating_sub(2)..=index).rfind(|it| is_of_error(self.lines[*it].1));
        start.filter(|_| task.values().into_iter().any(is_of_error)).unwrap_or(index)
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
                None if window.len() > 1 => return window,
                // It is in a long statement, so the lines around it have to do.
                None => {
                    let start = (index.saturating_sub(2)..index).find(|it| fits(&(*it..index + 1)));
                    let start = start.filter(|it| width(*it) <= width(index)).unwrap_or(index);
                    let is_in =
                        |end: &usize| fits(&(start..*end)) && width(end - 1) >= width(start);
                    let end = (index + 1..=self.lines.len()).take_while(is_in).last();
                    return start..end.unwrap_or(index + 1);
                }
            }
        }
    }
}
