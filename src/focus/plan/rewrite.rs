//! The samples for a site that is there already: its views in turn and, in a try, guesses after those.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;

use super::candidate::Candidate;
use super::guess::{Faulty, is_vague};
use super::view::{self, Aim};
use super::{Move, Planner, question};
use crate::bus::{Clue, Extent, Piece, Site};
use crate::focus::source::{Source, is_preamble};
use crate::focus::task::Task;
use crate::locate::REWRITE_BYTES;
use crate::plain;
use crate::workspace::Workspace;

/// How many samples of a try go to a task that says what is wrong, ahead of any guesses.
const SAMPLES_AS_TOLD: usize = 5;
const FAILURE_LINES: usize = 3;

/// The site that is to change.
pub struct Target {
    file: Rc<Source>,
    site: Site,
    /// Its text as the turn found it.
    source: String,
    aim: Aim,
}

impl Target {
    /// Its decorators and its comment are a part of it where `task` may be about those.
    pub fn of(candidate: &Candidate, task: &Task) -> Self {
        let (mut site, file) = (candidate.site(), Rc::clone(&candidate.source));
        let whole = file.with_decorators(site.lines.clone());
        let is_named = plain::words(file.lines(whole.start..site.lines.start))
            .any(|it| it.len() > 3 && task.words.contains(it));
        let within = candidate.is_loose().then(|| candidate.lines());
        if within.is_some() {
            site.lines = 0..file.line_count();
        } else if view::is_about_comments(task) {
            site.lines = file.with_comment(site.lines);
        } else if task.says(question::MODIFIERS) || is_named {
            site.lines = whole;
        }
        let aim = Aim { pinned: candidate.line.map(|line| line - site.lines.start), within };
        Self { source: file.lines(site.lines.clone()).into(), file, site, aim }
    }

    /// The site of `piece`, unless it takes another search to know it.
    pub(super) fn again(workspace: &Workspace, piece: &Piece) -> Option<Self> {
        let Piece { site, source, extent, .. } = piece;
        if *extent == Extent::Addition || site.clue == Clue::Traceback || site.name.is_empty() {
            return None;
        }
        let file = Source::read(workspace, &site.path).filter(|file| file.hash == site.hash)?;
        Some(Self {
            file: file.into(),
            site: site.clone(),
            source: source.clone(),
            aim: Aim::default(),
        })
    }

    /// The site of a sample that has failed its check. The next starts from what was there before, and replaces it.
    pub(super) fn after_failure(planner: &Planner) -> Option<Self> {
        let (last, _) = planner.turn.failed().next()?;
        let Site { path, name, lines, clue, .. } = &last.site;
        let file = Source::read(planner.workspace, path)?;
        let namesakes = file.definitions().into_iter().filter(|it| it.name == *name);
        let now = match namesakes.min_by_key(|it| it.lines.start.abs_diff(lines.start)) {
            // It takes in what stood above the definition in that sample.
            Some(it) => {
                let ahead = last.source.lines().take_while(|line| is_preamble(line)).count();
                let distance =
                    |lines: &Range<usize>| (it.lines.start - lines.start).abs_diff(ahead);
                let wider =
                    [file.with_decorators(it.lines.clone()), file.with_comment(it.lines.clone())];
                [it.lines.clone()].into_iter().chain(wider).min_by_key(distance)?
            }
            None => name.is_empty().then(|| 0..file.line_count())?,
        };
        let is_loose = name.is_empty() && *clue > Clue::File;
        let ends = last.shown.first().zip(last.shown.last()).filter(|_| is_loose);
        let within = ends.map(|(first, last)| *first..last + 1);
        let source = if last.source.is_empty() { file.lines(now.clone()) } else { &last.source };
        Some(Self {
            source: source.into(),
            site: file.site(name, now, *clue),
            file: file.into(),
            aim: Aim { pinned: None, within },
        })
    }
}

impl Planner<'_> {
    pub(super) fn rewrite(&self, target: &Target) -> Move {
        let (Self { workspace, turn, task, conditions }, Target { file, site, source, aim }) =
            (self, target);
        let earlier_tries = (turn.try_number as usize).saturating_sub(1);
        let as_told = match is_vague(task, site) {
            true => usize::from(earlier_tries == 0),
            false => SAMPLES_AS_TOLD,
        };
        if let Some(guessed) = turn
            .asked()
            .checked_sub(as_told)
            .filter(|_| turn.try_number > 0 && conditions.can_begin_reply)
        {
            let number = earlier_tries * conditions.steps.saturating_sub(as_told) + guessed;
            if let Some(focus) =
                (Faulty { file, site: site.clone(), source }).guess(workspace, task, number)
            {
                return Move::Ask(focus.into());
            }
        }
        let views = view::views(site, source, aim, task);
        let Some(piece) = views.iter().cycle().nth(turn.asked()) else { return Move::Leave };
        self.out_of_samples(piece, file.text.len() > REWRITE_BYTES).unwrap_or_else(|| {
            let failure = turn.failed().next().map_or(String::new(), |(_, check)| {
                format!(
                    "An earlier fix has failed its check:\n{}\n\n",
                    gist(&check.output, &check.ending)
                )
            });
            Move::Ask(
                question::rewrite(task, piece.clone(), &failure, self.seed(views.len())).into(),
            )
        })
    }
}

/// The few lines of a check's `output` that say most, or else its `ending`.
fn gist(output: &str, ending: &str) -> String {
    let is_telling =
        |line: &&str| ["assert", "Error", "error", "expected"].iter().any(|it| line.contains(it));
    let telling =
        output.lines().filter(is_telling).chain(output.lines().next_back()).chain([ending]);
    telling.map(|line| plain::one_line(line, 120)).unique().take(FAILURE_LINES).join("\n")
}
