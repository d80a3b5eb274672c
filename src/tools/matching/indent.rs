//! How the model's indentation maps to the file's: a shift, tabs for spaces, two spaces for four.

use itertools::Itertools;

/// The usual widths of a level, the commonest first.
const STEPS: [usize; 4] = [4, 2, 8, 3];

/// The blanks that `line` starts with.
pub fn of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// How a whole file is indented.
#[derive(Clone, Copy)]
pub struct Style {
    tabs: bool,
    step: usize,
}

impl Style {
    pub fn of(text: &str) -> Self {
        let count = |lead: &str| text.lines().filter(|line| line.starts_with(lead)).count();
        Self { tabs: count("\t") > count("  "), step: step(&[text]).unwrap_or(STEPS[0]) }
    }
}

/// The commonest number of spaces by which one line is deeper or shallower than the one before.
fn step(texts: &[&str]) -> Option<usize> {
    let changes = texts.iter().flat_map(|text| {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let depths = lines.map(|line| line.len() - line.trim_start_matches(' ').len());
        depths.tuple_windows().map(|(above, below): (usize, usize)| above.abs_diff(below))
    });
    let counts = changes.filter(|change| STEPS.contains(change)).counts();
    STEPS.into_iter().rev().filter(|step| counts.contains_key(step)).max_by_key(|step| counts[step])
}

/// A rule that converts the model's indentation to the file's.
pub struct Reindent<'a> {
    /// The model's indentation and the file's, for each line that was matched. Sorted.
    pairs: Vec<(&'a str, &'a str)>,
    /// The columns of one level, for the model and for the file.
    steps: (usize, usize),
    shift: isize,
    tabs: bool,
    /// Whether some line is not indented as the model had it.
    pub changes: bool,
}

fn columns(indent: &str, tab: usize) -> usize {
    indent.chars().map(|blank| if blank == '\t' { tab } else { 1 }).sum()
}

fn scaled(indent: &str, (from, to): (usize, usize)) -> isize {
    let columns = columns(indent, from);
    (columns / from * to + columns % from) as isize
}

impl<'a> Reindent<'a> {
    /// Finds the one rule that gives the file's indentation for all of `pairs`, if there is one.
    pub fn between(
        mut pairs: Vec<(&'a str, &'a str)>,
        typed: [&str; 2],
        file: Style,
    ) -> Option<Self> {
        pairs.sort_unstable();
        pairs.dedup();
        let tabs = match pairs.iter().all(|(_, found)| found.is_empty()) {
            true => file.tabs,
            false => pairs.iter().any(|(_, found)| found.contains('\t')),
        };
        let shift = |steps: (usize, usize)| {
            let shift = |(typed, found): &(&str, &str)| {
                columns(found, steps.1) as isize - scaled(typed, steps)
            };
            Some((steps, pairs.iter().map(shift).dedup().at_most_one().ok()?.unwrap_or(0)))
        };
        let typed_step = step(&typed);
        let (steps, shift) = if tabs {
            typed_step.into_iter().chain(STEPS).find_map(|step| shift((step, step)))?
        } else {
            let plain = shift((file.step, file.step));
            let by_levels = plain.filter(|(_, shift)| shift % file.step as isize == 0);
            by_levels.or_else(|| shift((typed_step?, file.step))).or(plain)?
        };
        let changes = pairs.iter().any(|(typed, found)| typed != found);
        Some(Self { pairs, steps, shift, tabs, changes })
    }

    /// Reindents `line`. `None` if it would have to start left of the margin.
    pub fn apply(&self, line: &str) -> Option<String> {
        let (typed, rest) = line.split_at(of(line).len());
        let nearest = self.pairs.get(self.pairs.partition_point(|(known, _)| *known < typed));
        let indent = match nearest.filter(|(known, _)| *known == typed) {
            _ if !self.changes => typed.into(),
            Some((_, found)) => (*found).into(),
            None => {
                let columns = usize::try_from(scaled(typed, self.steps) + self.shift).ok()?;
                let tabs = if self.tabs { columns / self.steps.1 } else { 0 };
                "\t".repeat(tabs) + &" ".repeat(columns - tabs * self.steps.1)
            }
        };
        Some(indent + rest)
    }
}
