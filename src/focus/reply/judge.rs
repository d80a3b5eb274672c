//! The checks that a sample has to pass before it is proposed.

use std::collections::HashSet;

use ast_grep_language::SupportLang;
use itertools::Itertools;
use serde_json::Value;

use super::merge::{self, REMOVING};
use super::{doubt, extract};
use crate::bus::{Defect, Extent, Focus, Piece};
use crate::conversation::{Focusing, SampleResult};
use crate::focus::edit::Edit;
use crate::focus::lines::scan;
use crate::focus::plan::shown;
use crate::focus::source::{Source, language};
use crate::focus::task::Task;
use crate::focus::{imports, names};
use crate::syntax::{self, Syntax};
use crate::workspace::Workspace;

/// A sample that can be proposed, with any doubt against it.
pub struct Fit {
    pub arguments: Value,
    pub doubt: Option<Defect>,
}

pub struct Judge<'a> {
    pub workspace: &'a Workspace,
    pub turn: &'a Focusing,
    pub task: Task,
}

impl Judge<'_> {
    /// Judges `reply`, which is to be `piece` and `is_whole` unless it was cut off.
    pub fn judge(
        &self,
        focus: &Focus,
        piece: &Piece,
        reply: &str,
        is_whole: bool,
    ) -> Result<Fit, Defect> {
        let (site, path) = (&piece.site, piece.site.path.as_str());
        let source = Source::read(self.workspace, path).filter(|it| it.hash == site.hash);
        let source = source.ok_or(Defect::Outdated)?;
        let mut text = self.merged(&source, focus, reply, is_whole).ok_or(Defect::Missing)?;
        let mut failed =
            self.turn.samples.iter().filter(|it| matches!(it.result, SampleResult::FailedCheck(_)));
        if text == piece.source {
            return Err(Defect::Unchanged);
        } else if text == source.lines(site.lines.clone())
            || failed.any(|it| {
                self.merged(&source, &it.focus, &it.reply, it.is_whole).as_ref() == Some(&text)
            })
        {
            return Err(Defect::Repeated);
        } else if piece.extent == Extent::Addition && is_stub(path, &text) {
            return Err(Defect::Missing);
        } else if piece.extent == Extent::Addition && site.lines.start > 0 {
            let is_wide = piece.indent.is_empty() && language(path) == Some(SupportLang::Python);
            text.insert_str(0, if is_wide { "\n\n" } else { "\n" });
        }
        if !piece.extent.is_guess() && self.is_gutted(piece, reply, &text) {
            return Err(Defect::Shortened);
        }
        let after = source.with(site.lines.clone(), &text);
        if let Some(Syntax::NewError(_)) = syntax::compare(path, &source.text, &after) {
            return Err(Defect::Unparsed);
        }
        let (statements, doubt) = lacking_imports(self.workspace, &source, &after, &text)?;
        let doubt = match (piece.extent.is_guess(), statements.first()) {
            // The next guess would leave its import behind.
            (true, Some(statement)) => return Err(Defect::Undefined { name: statement.clone() }),
            (true, None) => None,
            (false, _) => doubt.or_else(|| doubt::find(&self.task, &source, piece, &text)),
        };
        let import =
            imports::edit(&source, &statements).filter(|it| it.lines.start <= site.lines.start);
        let edits = [Some(Edit { lines: site.lines.clone(), text }), import];
        Ok(Fit {
            arguments: Edit::arguments(&source, &Vec::from_iter(edits.into_iter().flatten())),
            doubt,
        })
    }

    /// What `reply` makes of the site of `focus`.
    fn merged(
        &self,
        source: &Source,
        focus: &Focus,
        reply: &str,
        is_whole: bool,
    ) -> Option<String> {
        let piece = focus.piece()?;
        let mut lines = extract::extract(&focus.opening, piece, reply)
            .filter(|code| is_whole || code.is_closed)?
            .lines;
        if piece.extent == Extent::NextLine {
            let (path, guess) = (&piece.site.path, lines.first()?.clone());
            let later = piece
                .source
                .lines()
                .skip(piece.shown.first()? + 1)
                .map(|line| scan(path, line).key);
            let own = shown(piece).trim_end().to_owned();
            let opens = |line: &str| scan(path, line).key.ends_with([':', '{']);
            // A guess that skips the line says that it is one too many, and an unlike one that a line is missing.
            if later.filter(|key| !key.is_empty()).take(1).contains(&scan(path, &guess).key)
                && !opens(&own)
            {
                lines.clear();
            } else if !extract::is_like_shown(piece, &guess)
                && !opens(&guess)
                && focus.seed.is_none_or(|it| it % 2 == 0)
                && !guess.contains("return")
            {
                lines = vec![guess.trim_start().into(), own];
            }
        }
        Some(merge::merge(piece, &lines, &merge::Style::of(source, piece, &self.task)))
    }

    /// Whether `text` has lost most of the lines of `piece`, or some for which `reply` has a comment such as "the rest".
    fn is_gutted(&self, piece: &Piece, reply: &str, text: &str) -> bool {
        let lost = piece.source.lines().count().saturating_sub(text.lines().count());
        let is_elision = |line: &str| {
            let comment = scan(&piece.site.path, line).comment.to_lowercase();
            line.trim() == "..."
                || ["...", "rest of", "remaining", "unchanged", "existing", "same as"]
                    .iter()
                    .any(|it| comment.contains(it))
        };
        let has_lost = || {
            let kept = HashSet::<_>::from_iter(text.lines().map(str::trim));
            lost > 0 || piece.source.lines().any(|line| !kept.contains(line.trim()))
        };
        reply.lines().any(|line| is_elision(line) && !piece.source.contains(line.trim()))
            && has_lost()
            || lost > 6 && lost * 2 > piece.shown.len() && !self.task.says(REMOVING)
    }
}

/// Whether the definition `text` has a placeholder for its body.
fn is_stub(path: &str, text: &str) -> bool {
    let mut lines =
        text.lines().map(|line| scan(path, line).code.trim_end_matches([' ', ';', '}']).trim());
    let last = lines.rfind(|line| !line.is_empty()).unwrap_or("");
    ["...", "todo!()", "unimplemented!()"].iter().any(|end| last.ends_with(end))
}

/// The imports for the names that `after` uses anew in `new`. One with no import is a defect or, where it may
/// come from elsewhere, a doubt.
fn lacking_imports(
    workspace: &Workspace,
    source: &Source,
    after: &str,
    new: &str,
) -> Result<(Vec<String>, Option<Defect>), Defect> {
    let (earlier, mut statements, mut doubt) =
        (names::undefined(&source.path, &source.text), Vec::new(), None);
    let is_closed = names::known(&source.path).is_some_and(|known| known.is_closed);
    let is_closed = is_closed && !names::has_wildcard(&source.text);
    for name in names::undefined(&source.path, after).into_iter().filter(|it| !earlier.contains(it))
    {
        // `string.lower()` or `queue.pop()` is more likely a variable that is gone.
        let was_local = source.text.contains(&format!("{name} = ")) || !new.contains(&name);
        let is_present = |statement: &String| source.text.contains(statement);
        match imports::statement(workspace, source, &name).filter(|_| !was_local) {
            Some(statement) => statements.extend(Some(statement).filter(|it| !is_present(it))),
            None if is_closed => return Err(Defect::Undefined { name }),
            None if source.text.contains(&name) => {}
            None => doubt = Some(Defect::Undefined { name }),
        }
    }
    Ok((statements.into_iter().unique().collect(), doubt))
}
