use std::ops::Range;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::search_code::{Mode, invalid_regex};
use super::{Context, Outcome, Refusal, Tool};
use crate::code::Patterns;
use crate::plain;
use crate::workspace::{Change, FILE_LIMIT, FileError, ProjectPath, Text, is_likely_secret};

const MOST_FILES: usize = 5000;
const MOST_BYTES: usize = 64 << 20;
/// For one file. Finding every match of a regex such as `.*x|a` takes time by the square of a line.
const MATCHING_TIME: Duration = Duration::from_secs(10);
const TOO_LARGE: &str = "It would become too large.";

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
    Name,
}

/// A piece of the replacement.
enum Piece {
    Text(String),
    Group(usize),
}

impl Tool for ReplacePattern {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let workspace = &context.workspace;
        let rewrite = self.rewrite()?;
        let (mut files, mut passed_over, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut left = Vec::new();
        for name in workspace.files(&ProjectPath::top(), self.glob.as_deref())? {
            if context.cancelled.is_cancelled() {
                return Err(Refusal("Cancelled.".into()));
            }
            let name = name.to_string_lossy();
            let read =
                || workspace.resolve(&name).and_then(|path| Ok((workspace.read(&path)?, path)));
            let (before, path) = match (!is_likely_secret(name.as_ref().as_ref())).then(read) {
                Some(Ok(found)) => found,
                Some(Err(FileError::Binary(_))) => continue,
                None | Some(Err(_)) => {
                    passed_over.push(name.into_owned());
                    continue;
                }
            };
            let deadline = Instant::now() + MATCHING_TIME;
            let stop = || context.cancelled.is_cancelled() || Instant::now() > deadline;
            let (file, new) = (path.as_ref(), self.replacement.as_str());
            let after = match &rewrite {
                Rewrite::Regex(pattern, template) => replaced(&before, pattern, template, &stop),
                Rewrite::Syntax(patterns) => {
                    self.spliced(&before, patterns.rewrites(file, &before, new, &stop))
                }
                Rewrite::Name => {
                    let places = crate::code::places_of(&self.query, file, &before, &stop);
                    let renamed = |all: Vec<_>| all.into_iter().map(|it| (it, new)).collect();
                    self.spliced(&before, places.map(renamed))
                }
            };
            let after = after.map_err(|cause| {
                Refusal(format!(
                    "Nothing was changed, because of {path}. {cause} Leave it out with `glob`."
                ))
            })?;
            let stays = || crate::code::has_word(after.as_ref().unwrap_or(&before), &self.query);
            left.extend((matches!(rewrite, Rewrite::Name) && stays()).then(|| path.to_string()));
            if let Some(after) = after.filter(|after| *after != before) {
                bytes += before.body().len() + after.body().len();
                files.push(workspace.change(path, Some(&before), &after)?);
            }
            if files.len() > MOST_FILES || bytes > MOST_BYTES {
                let most = plain::size(MOST_BYTES as u64);
                return Err(Refusal(format!(
                    "That would change over {MOST_FILES} files or {most}. Narrow it with `glob`."
                )));
            }
        }
        let passed_over = (!passed_over.is_empty()).then(|| {
            format!(
                "passed over as secret, too large or unreadable: {}",
                plain::some_of(&passed_over, 4)
            )
        });
        if files.is_empty() {
            let note = passed_over.map(|note| format!(" ({note})")).unwrap_or_default();
            return Err(Refusal(format!(
                "No file has a match for `{}` that this would change{note}.",
                plain::clip(&self.query, 200)
            )));
        }
        let left = (!left.is_empty()).then(|| {
            format!("left the name in strings, comments or prose of {}", plain::some_of(&left, 6))
        });
        let files = files.into_par_iter().map(|file| file.parsed()).collect();
        Ok(Outcome::Change {
            change: Change { files },
            notes: passed_over.into_iter().chain(left).collect(),
        })
    }
}

impl ReplacePattern {
    fn rewrite(&self) -> Result<Rewrite, Refusal> {
        match self.mode {
            Some(Mode::Ast) => {
                let patterns = Patterns::new(&self.query, None).map_err(Refusal)?;
                match patterns.unbound(&self.replacement) {
                    Some(name) => Err(Refusal(format!(
                        "The query does not bind {name}. Name what is to be kept, as in `old($$$ARGS)` and `new($$$ARGS)`."
                    ))),
                    None => Ok(Rewrite::Syntax(patterns)),
                }
            }
            Some(Mode::Symbol)
                if self.query.is_empty() || crate::code::last_name(&self.query) != self.query =>
            {
                Err(Refusal("In mode symbol the query is one bare name.".into()))
            }
            Some(Mode::Symbol) => Ok(Rewrite::Name),
            _ => self.pattern().and_then(|it| Ok(Rewrite::Regex(it.clone(), self.template(&it)?))),
        }
    }

    /// `pieces` is `None` if the file could not be parsed.
    fn spliced(
        &self,
        text: &Text,
        pieces: Option<Vec<(Range<usize>, impl AsRef<[u8]>)>>,
    ) -> Result<Option<Text>, &'static str> {
        let pieces = pieces.ok_or("It has the text, and could not be parsed and matched within the limits of size and time.")?;
        if pieces.iter().any(|(place, _)| str::from_utf8(&text.body()[place.clone()]).is_err()) {
            return Err("A match holds bytes that are not UTF-8.");
        } else if pieces.iter().map(|(_, new)| new.as_ref().len() as u64).sum::<u64>() > FILE_LIMIT
        {
            return Err(TOO_LARGE);
        }
        let refusal = text.refuses(&self.replacement).filter(|_| !pieces.is_empty());
        refusal.map_or_else(|| Ok((!pieces.is_empty()).then(|| text.replaced(&pieces))), Err)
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

    /// `$1`, `${1}`, `${name}` and `\1` are groups, and `$$` is a dollar. Any other `$` is itself:
    /// the regex crate would take `$name` for a group, and silently put nothing there.
    fn template(&self, pattern: &Regex) -> Result<Vec<Piece>, Refusal> {
        let references = regex::Regex::new(r"\$\$|\\[\\nt]|[$\\](\d+)|\$\{(\w+)\}")
            .ok()
            .filter(|_| self.mode == Some(Mode::Regex));
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for found in references.iter().flat_map(|it| it.captures_iter(&self.replacement)) {
            let (whole, name) =
                (found.get_match(), found.get(1).or(found.get(2)).map(|it| it.as_str()));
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

/// `None` if nothing matches.
fn replaced(
    text: &Text,
    pattern: &Regex,
    template: &[Piece],
    stop: &dyn Fn() -> bool,
) -> Result<Option<Text>, &'static str> {
    let (plain, original) = text.without_returns();
    let (mut pieces, mut size) = (Vec::new(), 0);
    // As in sed, `\s+$` stays within its line. Only a query that names a newline can match one.
    let spans = ["\n", "\\n", "(?s", "\\s\\S", "\\A", "\\z"]
        .iter()
        .any(|sign| pattern.as_str().contains(sign));
    let mut next = 0;
    let stretches = plain.split(|&byte| byte == b'\n' && !spans).map(|stretch| {
        next += stretch.len() + 1;
        (next - stretch.len() - 1, stretch)
    });
    for (start, found) in
        stretches.flat_map(|(start, it)| pattern.captures_iter(it).map(move |found| (start, found)))
    {
        let whole = found.get_match();
        // `^` and `$` match after the last newline too, where there is no line.
        if start + whole.start() == plain.len() && matches!(plain[..], [] | [.., b'\n']) {
            break;
        }
        if stop() {
            return Err("The query takes too long to match there.");
        }
        let mut new = Vec::new();
        for piece in template {
            let bytes = match piece {
                Piece::Text(text) => text.as_bytes(),
                Piece::Group(group) => found.get(*group).map_or(&[][..], |it| it.as_bytes()),
            };
            size += bytes.len() as u64;
            if size > FILE_LIMIT {
                return Err(TOO_LARGE);
            }
            new.extend(bytes);
        }
        pieces.push((original(start + whole.start())..original(start + whole.end()), new));
    }
    if pieces.is_empty() {
        return Ok(None);
    }
    for piece in template {
        if let Piece::Text(new) = piece {
            text.refuses(new).map_or(Ok(()), Err)?;
        }
    }
    let edges = pieces.iter().flat_map(|(place, _)| [place.start, place.end]);
    if text.may_split_character(edges) {
        return Err("It is not UTF-8, and a match may lie in the middle of one of its characters.");
    }
    let after = text.replaced(&pieces);
    match text.is_unicode() && !after.is_unicode() {
        true => Err("A match lies in the middle of one of its characters."),
        false => Ok(Some(after)),
    }
}
