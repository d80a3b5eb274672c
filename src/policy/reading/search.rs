//! grep and ripgrep. They only read if no file that they would look in is a likely secret.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ignore::{DirEntry, WalkBuilder};

use super::arguments::{Argument, Flag, Flags, Parsed};
use super::place::Place;
use crate::workspace::endless_ignore_file;

/// What both take.
const COMMON: Flags = "-abcFHilnoPqsvwx -A= -B= -C= -e= -m= --after-context= --before-context= --context= \
    --count --files-with-matches --files-without-match --fixed-strings --ignore-case --invert-match \
    --line-buffered --line-number --line-regexp --max-count= --no-filename --no-messages --null \
    --only-matching --quiet --regexp= --text --with-filename --word-regexp";
const GREP: Flags = "-# -EGhILrRzZ --binary-files= --color? --colour? --exclude= --exclude-dir= \
    --extended-regexp --include= --perl-regexp --recursive";
const RIPGREP: Flags = "-0.INpSuU -d= -g= -M= -r= -t= -T= --case-sensitive --color= --column \
    --count-matches --files --glob= --heading --hidden --iglob= --json --max-columns= \
    --max-columns-preview --max-depth= --max-filesize= --multiline --multiline-dotall --no-config \
    --no-heading --no-ignore --no-line-number --pcre2 --pretty --replace= --smart-case --sort= --stats \
    --trim --type= --type-not= --unrestricted --vimgrep";

/// The paths among the operands, which follow the pattern unless a flag has given that.
fn paths<'a>(parsed: &mut Parsed<'a>) -> Option<Vec<&'a str>> {
    if !parsed.has("-e= --regexp= --files") {
        parsed.take_first()?;
    }
    Some(parsed.texts().collect())
}

/// The flags to add, if grep only reads with these `arguments`.
pub fn grep(arguments: &[Argument], place: &Place) -> Option<Vec<&'static str>> {
    let mut parsed = Parsed::of(arguments, &[COMMON, GREP])?;
    let mut paths = paths(&mut parsed)?;
    if !parsed.has("-rR --recursive") {
        return paths.iter().all(|path| place.may_read(path)).then(Vec::new);
    }
    paths.extend(paths.is_empty().then_some("."));
    let filters =
        Vec::from_iter(parsed.flags.iter().filter(|flag| flag.is_one_of("--include= --exclude=")));
    let has_git = Arc::new(AtomicBool::new(false));
    let shape = |walk: &mut WalkBuilder| {
        let skipped = Vec::from_iter(parsed.values("--exclude-dir=").map(String::from));
        let has_git = Arc::clone(&has_git);
        walk.standard_filters(false).filter_entry(move |entry| {
            let is_git = entry.file_name() == ".git";
            has_git.fetch_or(is_git, Relaxed);
            !is_folder(entry)
                || !is_git && !skipped.iter().any(|glob| matches(glob, entry) == Some(true))
        });
    };
    let is_open = |path: &&str| {
        place.may_search(path, parsed.has("-R"), shape, |file| is_included(&filters, file))
    };
    // git's own files are never what is looked for, and its config may hold a token.
    paths
        .iter()
        .all(is_open)
        .then(|| Vec::from_iter(has_git.load(Relaxed).then_some("--exclude-dir=.git")))
}

/// Whether grep may read `file`. The last of its `filters` that matches decides, and with none the first does.
fn is_included(filters: &[&Flag], file: &DirEntry) -> bool {
    let includes = |filter: &&Flag| filter.name == "--include";
    let applies =
        |filter: &&&Flag| matches(filter.value.unwrap_or(""), file).unwrap_or(includes(filter));
    filters.iter().rfind(applies).map_or(!filters.first().is_some_and(includes), includes)
}

/// Whether `glob` matches the name of `entry`. `None` for a glob on which greps may disagree.
fn matches(glob: &str, entry: &DirEntry) -> Option<bool> {
    let name = entry.file_name().to_str().filter(|_| !glob.contains(['?', '[', '\\', '/']))?;
    match glob.split_once('*') {
        None => Some(name == glob),
        Some((_, end)) if end.contains('*') => None,
        Some((start, end)) => {
            Some(name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)))
        }
    }
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The flags to add, if ripgrep only reads with these `arguments`. The walk is made by ripgrep's own library.
pub fn ripgrep(arguments: &[Argument], is_piped: bool, place: &Place) -> Option<Vec<&'static str>> {
    let mut parsed = Parsed::of(arguments, &[COMMON, RIPGREP])?;
    let mut paths = paths(&mut parsed)?;
    // A glob such as `*` would let it into git's folder, as `--hidden` does.
    let added = vec!["--no-config", "--glob=!.git"];
    if parsed.has("--files") {
        return paths.iter().all(|path| place.may_name(path)).then_some(added);
    }
    paths.extend((paths.is_empty() && !is_piped).then_some("."));
    let (mut globs, mut types) = (OverrideBuilder::new(place.folder), TypesBuilder::new());
    // It drops an `=` after a letter.
    let values = |flags| parsed.values(flags).map(|value| value.strip_prefix('=').unwrap_or(value));
    for glob in ["!.git"].into_iter().chain(values("-g= --glob=")) {
        globs.add(glob).ok()?;
    }
    for glob in values("--iglob=") {
        globs.case_insensitive(true).ok()?.add(glob).ok()?;
    }
    types.add_defaults();
    for flag in parsed.flags.iter().filter(|flag| flag.is_one_of("-t= --type= -T= --type-not=")) {
        match flag.is_one_of("-t= --type=") {
            true => types.select(flag.value?),
            false => types.negate(flag.value?),
        };
    }
    let (globs, types) = (globs.build().ok()?, types.build().ok()?);
    let level = parsed.flags.iter().filter(|flag| flag.is_one_of("-u --unrestricted")).count();
    let (ignores, would_hang) =
        (level == 0 && !parsed.has("--no-ignore"), Arc::new(AtomicBool::new(false)));
    let shape = |walk: &mut WalkBuilder| {
        walk.standard_filters(ignores).hidden(level < 2 && !parsed.has("-. --hidden"));
        walk.current_dir(place.folder).overrides(globs.clone()).types(types.clone());
        if ignores {
            walk.add_custom_ignore_filename(".rgignore");
        }
        let would_hang = Arc::clone(&would_hang);
        walk.filter_entry(move |entry| {
            let hangs = is_folder(entry) && endless_ignore_file(entry.path()).is_some();
            would_hang.fetch_or(hangs, Relaxed);
            !hangs
        });
    };
    // It matches globs and ignore rules with a path as that is written, and this walk with where that leads.
    let is_direct = |path: &str| {
        let written = place.folder.join(path);
        !written.is_dir()
            || place.inside(path) == Some(written)
            || !parsed.has("-g= --glob= --iglob=")
    };
    let is_open = |path: &&str| is_direct(path) && place.may_search(path, false, shape, |_| true);
    (paths.iter().all(is_open) && !would_hang.load(Relaxed)).then_some(added)
}
