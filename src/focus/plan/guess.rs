//! Guesses at a fix, where a check can tell a good one. A small model that is shown a faulty function copies
//! the fault. So it is shown what the function is for and its first lines, and writes only the next line.
//! One line after another is asked for in this way, and now and then all of the body.

use std::time::Duration;

use itertools::Itertools;

use super::view;
use crate::bus::{Extent, Focus, Piece, Site, Wanted};
use crate::code::is_peripheral;
use crate::focus::lines::scan;
use crate::focus::source::{Source, docstring, fence_name, indent};
use crate::focus::task::Task;
use crate::locate;
use crate::plain;
use crate::workspace::Workspace;

/// The most lines of code of a function that is gone through, and of one that is also written afresh.
const MOST_LINES: usize = 60;
const MOST_FRESH_LINES: usize = 16;
const DESCRIPTION_BYTES: usize = 600;
const EXAMPLE_BYTES: usize = 140;
const EXAMPLES: usize = 5;
const SEARCH_TIME: Duration = Duration::from_secs(1);

/// A function whose check fails.
pub struct Faulty<'a> {
    pub file: &'a Source,
    pub site: Site,
    /// Its text as the turn found it.
    pub source: &'a str,
}

impl Faulty<'_> {
    /// The guess with this `number`. Those of the first round take the likeliest token.
    pub fn guess(&self, workspace: &Workspace, task: &Task, number: usize) -> Option<Focus> {
        let (path, name) = (&self.site.path, &self.site.name);
        let (code, signature) = view::code_and_signature(&self.site, self.source);
        let lines = Vec::from_iter(self.source.lines());
        let has_content = |index: &usize| plain::words(lines[code[*index]]).nth(1).is_some();
        let mut round = Vec::from_iter((signature..code.len()).filter(has_content).map(Some));
        if round.is_empty() || code.len() > MOST_LINES {
            return None;
        }
        round.extend((code.len() <= MOST_FRESH_LINES).then_some(None));
        let (line, seed) =
            (round[number % round.len()], (number >= round.len()).then_some(number as u32));
        let base = indent(lines[*code.first()?]);
        let bare =
            |line: &usize| scan(path, lines[*line].strip_prefix(base).unwrap_or(lines[*line])).code;
        let (language, next) = (fence_name(path), line.unwrap_or(signature));
        // The last blank belongs to the token that follows it.
        let lead = indent(bare(&code[next])).strip_suffix(' ').unwrap_or(indent(bare(&code[next])));
        let opening =
            format!("```{language}\n{}\n{lead}", code[..next].iter().map(bare).format("\n"));
        let (extent, shown, indent) = match line {
            Some(line) => (Extent::NextLine, vec![code[line]], indent(lines[code[line]])),
            None => (Extent::Body, code, base),
        };
        let (site, source) = (self.site.clone(), self.source.into());
        let piece = Piece { site, extent, source, shown, indent: indent.into() };
        let task = if is_vague(task, &self.site) { "" } else { &task.told };
        let parts = [&self.description(), &self.examples(workspace), task];
        let question = format!(
            "{}Write the function {name} in {language}, with no comments.",
            String::from_iter(parts.iter().filter(|it| !it.is_empty()).flat_map(|it| [it, "\n\n"]))
        );
        Some(Focus { wanted: Wanted::Code(piece), question, opening, seed })
    }

    /// Its docstring or its comment or, in a file with little else, all the prose outside it.
    fn description(&self) -> String {
        let (file, lines) = (self.file, self.site.lines.clone());
        let own =
            Vec::from_iter(self.source.lines())[docstring(&self.site.path, self.source)].join("\n");
        let others = [file.lines(0..lines.start), file.lines(lines.end..usize::MAX)].concat();
        let is_alone = file.definitions().iter().filter(|it| !it.is_local).count() == 1;
        let text = match file.comment_above(lines.start) {
            _ if !own.is_empty() => &own,
            "" if is_alone => &others,
            comment => comment,
        };
        let lines = text.lines().map(|line| line.trim().trim_matches(['"', '#', '/', '*']).trim());
        let is_prose = |line: &&str| {
            !line.is_empty() && !line.contains("import ") && !line.starts_with("include")
        };
        plain::clip(&lines.filter(is_prose).join("\n"), DESCRIPTION_BYTES).into()
    }

    /// Some short lines of the project's tests that call it.
    fn examples(&self, workspace: &Workspace) -> String {
        let name = self.site.name.as_str();
        let users =
            locate::symbols(workspace, &[name], SEARCH_TIME).into_iter().flat_map(|it| it.users);
        let tests = users.filter(|path| is_peripheral(path.as_ref())).take(4);
        let tests = Vec::from_iter(tests.filter_map(|path| Source::read(workspace, &path)));
        let is_example = |line: &&str| {
            line.len() <= EXAMPLE_BYTES
                && line.contains(&format!("{name}("))
                && ["assert", "expect"].iter().any(|sign| line.contains(sign))
                && line.contains(|sign: char| sign.is_ascii_digit() || "'\"[".contains(sign))
        };
        let lines = tests.iter().flat_map(|test| test.text.lines().map(str::trim));
        lines.filter(is_example).unique().take(EXAMPLES).join("\n")
    }
}

/// Whether `task` says no more than that the code at `site` is wrong.
pub fn is_vague(task: &Task, site: &Site) -> bool {
    let own =
        Task::new(&format!("{} {} test failing pass error wrong correct", site.path, site.name))
            .stems();
    task.stems().iter().filter(|stem| !own.contains(stem)).count() <= 1 && task.values().is_empty()
}
