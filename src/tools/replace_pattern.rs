mod symbol;

use std::fmt::Display;
use std::path::Path;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::search_code::{Mode, invalid_regex};
use super::{Context, Outcome, Refusal, Repair, Tool};
use crate::code::{self, Patterns, Request};
use crate::plain;
use crate::workspace::{
    Change, FILE_LIMIT, FileChange, FileError, ProjectPath, Text, Workspace, is_likely_secret,
};

const MAX_FILES: usize = 5000;
const MAX_BYTES: usize = 64 << 20;
/// The time limit for one file. Finding every match of a regex such as `.*x|a` takes time that is
/// quadratic in a line's length.
const MATCHING_TIME: Duration = Duration::from_secs(10);
const TOO_LARGE: &str = "It would become too large.";
const UNPARSED: &str =
    "It has the text, and could not be parsed and matched within the limits of size and time.";

/// Replace every match in all files. Case matters.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplacePattern {
    query: String,
    /// May have a regex's $1 or an ast pattern's $A
    replacement: String,
    mode: Option<Mode>,
    glob: Option<String>,
}

enum Rewrite {
    Regex(Regex, Vec<Piece>),
    Syntax(Patterns),
}

/// A piece of the replacement.
enum Piece {
    Text(String),
    Group(usize),
}

/// The change so far, with what the model is to be told of it.
#[derive(Default)]
struct Batch {
    files: Vec<FileChange>,
    bytes: usize,
    passed_over: Vec<String>,
    skipped: Vec<Repair>,
}

/// A file's text, or why there is none. A likely secret has no error.
type FileText = Result<(ProjectPath, Text), Option<FileError>>;

impl Batch {
    /// Reads one file. If it `is_chosen` and has text that cannot be searched, it is noted as
    /// skipped.
    fn read(
        &mut self,
        context: &Context,
        file: &Path,
        is_chosen: bool,
    ) -> Result<FileText, Refusal> {
        if context.cancelled.is_cancelled() {
            return Err(Refusal("Cancelled.".into()));
        }
        let (workspace, name) = (&context.workspace, file.to_string_lossy());
        let read =
            || workspace.resolve(&name).and_then(|path| Ok((path.clone(), workspace.read(&path)?)));
        let text = if is_likely_secret(file) { Err(None) } else { read().map_err(Some) };
        if is_chosen && !matches!(text, Ok(_) | Err(Some(FileError::Binary(_)))) {
            self.passed_over.push(name.into_owned());
        }
        Ok(text)
    }

    fn add(
        &mut self,
        workspace: &Workspace,
        path: ProjectPath,
        before: &Text,
        after: &Text,
    ) -> Result<(), Refusal> {
        if workspace.is_secret(path.as_ref()) {
            self.passed_over.push(path.to_string());
            return Ok(());
        }
        super::context::check_no_mask(&path, Some(before), after)?;
        before.check_unseen_kept(after, true).map_err(|cause| because_of(&path, &cause))?;
        self.bytes += before.body().len() + after.body().len();
        self.files.push(workspace.change(path, Some(before), after)?);
        if self.files.len() > MAX_FILES || self.bytes > MAX_BYTES {
            let most = plain::size(MAX_BYTES as u64);
            return Err(Refusal(format!(
                "That would change over {MAX_FILES} files or {most}. Narrow it with `glob`."
            )));
        }
        Ok(())
    }
}

fn because_of(path: impl Display, cause: &str) -> Refusal {
    Refusal(format!(
        "Nothing was changed, because of {path}. {cause} To go on without it, leave it out with `glob`."
    ))
}

/// Says when to give up on the file that is begun now.
fn time_limit(context: &Context) -> impl Fn() -> bool {
    let deadline = Instant::now() + MATCHING_TIME;
    move || context.cancelled.is_cancelled() || Instant::now() > deadline
}

impl Tool for ReplacePattern {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let mut batch = Batch::default();
        if self.mode == Some(Mode::Symbol) {
            let request = Request::new(&self.query, &self.replacement).map_err(Refusal)?;
            symbol::rename(context, request, self.glob.as_deref(), &mut batch)?;
        } else {
            self.replace(context, &mut batch)?;
        }
        let Batch { files, passed_over, mut skipped, .. } = batch;
        if !passed_over.is_empty() {
            let places = plain::join_truncated(&passed_over, 4);
            skipped.insert(0, Repair::SkippedFiles { places });
        }
        if files.is_empty() {
            let notes = String::from_iter(skipped.iter().map(|note| format!(" ({note})")));
            let query = plain::clip(&self.query, 200);
            return Err(Refusal(format!(
                "No file has a match for `{query}` that this would change{notes}."
            )));
        }
        let files = files.into_par_iter().map(|file| file.parsed()).collect();
        Ok(Outcome::Change { change: Change { files }, repairs: skipped.into_iter().collect() })
    }
}

impl ReplacePattern {
    fn replace(&self, context: &Context, batch: &mut Batch) -> Result<(), Refusal> {
        let rewrite = self.rewrite()?;
        let is_beyond_ascii = code::is_beyond_ascii(&self.query, self.mode == Some(Mode::Regex));
        let (mut legacy, mut in_macros) = (Vec::new(), Vec::new());
        for file in context.workspace.files(&ProjectPath::top(), self.glob.as_deref())? {
            let Ok((path, before)) = batch.read(context, &file, true)? else { continue };
            legacy.extend((is_beyond_ascii && !before.is_unicode()).then(|| path.to_string()));
            let stop = time_limit(context);
            let after = match &rewrite {
                Rewrite::Regex(pattern, template) => {
                    replaced(&before, pattern, template, &stop).map_err(String::from)
                }
                Rewrite::Syntax(patterns) => patterns
                    .rewritten(&file, &before, &self.replacement, &stop)
                    .map(|(after, unseen)| {
                        in_macros.extend(unseen.iter().map(|line| format!("{path}:{line}")));
                        after
                    })
                    .map_err(|cause| cause.unwrap_or(UNPARSED.into())),
            };
            if let Some(after) =
                after.map_err(|cause| because_of(&path, &cause))?.filter(|after| *after != before)
            {
                batch.add(&context.workspace, path, &before, &after)?;
            }
        }
        if !in_macros.is_empty() {
            let places = plain::join_truncated(&in_macros, 20);
            batch.skipped.push(Repair::SkippedMacros { places });
        }
        if !legacy.is_empty() {
            let places = plain::join_truncated(&legacy, 5);
            batch.skipped.push(Repair::SkippedNonUtf8 { places });
        }
        Ok(())
    }

    fn rewrite(&self) -> Result<Rewrite, Refusal> {
        if self.mode != Some(Mode::Ast) {
            let pattern = self.pattern()?;
            return self.template(&pattern).map(|template| Rewrite::Regex(pattern, template));
        }
        let patterns = Patterns::new(&self.query, None).map_err(Refusal)?;
        match patterns.unbound(&self.replacement) {
            Some(name) => Err(Refusal(format!(
                "The query does not bind {name}. Name what is to be kept, as in `old($$$ARGS)` and `new($$$ARGS)`."
            ))),
            None => Ok(Rewrite::Syntax(patterns)),
        }
    }

    fn pattern(&self) -> Result<Regex, Refusal> {
        if self.query.is_empty() {
            return Err(Refusal("The query is empty.".into()));
        }
        let source = match self.mode {
            Some(Mode::Regex) => self.query.clone(),
            _ => regex::escape(&self.query.replace("\r\n", "\n")),
        };
        RegexBuilder::new(&source).multi_line(true).build().map_err(invalid_regex)
    }

    /// Splits the replacement into text and groups. `$1`, `${1}`, `${name}` and `\1` are groups,
    /// and `$$` is a dollar. Any other `$` is itself: the regex crate would take `$name` for a
    /// group, and silently put nothing there.
    fn template(&self, pattern: &Regex) -> Result<Vec<Piece>, Refusal> {
        let references = regex::Regex::new(r"\$\$|\\[\\nt]|[$\\](\d+)|\$\{(\w+)\}")
            .ok()
            .filter(|_| self.mode == Some(Mode::Regex));
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for found in references.iter().flat_map(|regex| regex.captures_iter(&self.replacement)) {
            let whole = found.get_match();
            let name = found.get(1).or(found.get(2)).map(|group| group.as_str());
            let named =
                || pattern.capture_names().position(|known| known.is_some() && known == name);
            let piece = match name.map(|name| name.parse().ok().or_else(named)) {
                None => Piece::Text(whole.as_str()[1..].replace('n', "\n").replace('t', "\t")),
                Some(Some(group)) if group < pattern.captures_len() => Piece::Group(group),
                Some(Some(group)) => {
                    return Err(Refusal(format!(
                        "The query has no group {group}. Write $$ for a dollar sign."
                    )));
                }
                Some(None) => continue,
            };
            pieces.extend([Piece::Text(self.replacement[copied..whole.start()].into()), piece]);
            copied = whole.end();
        }
        pieces.push(Piece::Text(self.replacement[copied..].into()));
        Ok(pieces)
    }
}

/// `text` with every match of `pattern` replaced, or `None` if nothing matches.
fn replaced(
    text: &Text,
    pattern: &Regex,
    template: &[Piece],
    stop: &dyn Fn() -> bool,
) -> Result<Option<Text>, &'static str> {
    let (plain, original) = text.without_returns();
    // So that `.` and `[^"]` match bytes that are not UTF-8 too.
    let is_masked = !text.is_unicode() && !pattern.as_str().contains("(?-u");
    let masked = is_masked.then(|| code::masked(&plain, '\x1a'));
    let searched = masked.as_ref().map_or(&plain[..], String::as_bytes);
    let (mut splicer, mut new, mut size) = (None, Vec::new(), 0);
    // Where the matches start and end, if that could be inside a character.
    let mut edges: Vec<u32> = Vec::new();
    // As in sed, `\s+$` stays within its line. Only a query that names a newline can match one.
    let spans = ["\n", "\\n", "(?s", "\\s\\S", "\\A", "\\z"]
        .iter()
        .any(|sign| pattern.as_str().contains(sign));
    let mut next = 0;
    let stretches = searched.split(|&byte| byte == b'\n' && !spans).map(|stretch| {
        next += stretch.len() + 1;
        (next - stretch.len() - 1, stretch)
    });
    for (start, found) in stretches.flat_map(|(start, stretch)| {
        pattern.captures_iter(stretch).map(move |found| (start, found))
    }) {
        let whole = found.get_match();
        // `^` and `$` match after the last newline too, where there is no line.
        if start + whole.start() == plain.len() && matches!(plain[..], [] | [.., b'\n']) {
            break;
        }
        if stop() {
            return Err("The query takes too long to match there.");
        }
        new.clear();
        for piece in template {
            let bytes = match piece {
                Piece::Text(text) => text.as_bytes(),
                Piece::Group(group) => {
                    found.get(*group).map_or(&[][..], |group| &plain[start..][group.range()])
                }
            };
            size += bytes.len() as u64;
            if size > FILE_LIMIT {
                return Err(TOO_LARGE);
            }
            new.extend(bytes);
        }
        let place = original(start + whole.start())..original(start + whole.end());
        let follows_high_byte = |edge: &usize| {
            !text.is_unicode() && text.body()[..*edge].last().is_some_and(|byte| !byte.is_ascii())
        };
        edges.extend(
            [place.start, place.end].into_iter().filter(follows_high_byte).map(|edge| edge as u32),
        );
        splicer.get_or_insert_with(|| text.splicer()).replace(place, &new);
    }
    let Some(splicer) = splicer else {
        return Ok(None);
    };
    for piece in template {
        if let Piece::Text(new) = piece {
            text.refuses(new).map_or(Ok(()), Err)?;
        }
    }
    if text.may_split_character(edges.into_iter().map(|edge| edge as usize)) {
        return Err("It is not UTF-8, and a match may lie in the middle of one of its characters.");
    }
    let after = splicer.finish();
    match text.is_unicode() && !after.is_unicode() {
        true => Err("A match lies in the middle of one of its characters."),
        false => Ok(Some(after)),
    }
}
