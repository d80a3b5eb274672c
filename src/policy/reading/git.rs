//! Whether a git command only reads. One that would show lines is first asked which files those are from.

use std::path::Path;

use itertools::Itertools;

use super::arguments::{Argument, Flag, Parsed};
use super::git_commands::{
    COMMITS, EXACT, FILES, LINES, LISTING, SETTINGS, SUBCOMMANDS, SUMMARY, Shows, Subcommand,
};
use super::place::Place;
use super::{Insertions, after, programs};
use crate::git::Guarded;
use crate::plain::is_listed;
use crate::policy::folders;

/// Without it, `git diff` writes the times of the files that it has compared to the index.
const NO_REFRESH: &str = "diff.autoRefreshIndex=false";

/// What makes git only read with these `arguments`. It adds to the `variables` that git is to have.
pub fn judge(
    mut arguments: &[Argument],
    name_end: usize,
    variables: &mut Vec<(String, String)>,
    place: &Place,
) -> Option<Insertions> {
    let mut folder = place.folder.to_owned();
    loop {
        arguments = match arguments {
            [only] if only.text == "--version" => return Some(Vec::new()),
            [flag, rest @ ..] if is_listed("--no-pager -P --no-optional-locks", &flag.text) => rest,
            [flag, to, rest @ ..] if flag.text == "-C" && !to.is_match => {
                let may_enter = programs::may_enter(&to.text, &Place { folder: &folder, ..*place });
                folder = folders::entered(&to.text, &folder).filter(|_| may_enter)?;
                rest
            }
            _ => break,
        };
    }
    let is_named = |known: &&Subcommand| {
        let mut given =
            arguments.iter().filter(|word| !word.is_match).map(|word| word.text.as_str());
        known.name.split(' ').all(|word| given.next() == Some(word))
    };
    let subcommand = SUBCOMMANDS.iter().find(is_named)?;
    let (name, arguments) = arguments.split_at_checked(subcommand.name.split(' ').count())?;
    let parsed = Parsed::of(arguments, subcommand.flags)
        .filter(|_| !name.iter().any(|word| word.is_match))?;
    // These placeholders check a signature, which takes a program.
    let is_signed = |format: &str| format.contains("%G") || format.contains("signature");
    // An empty value could not be passed on in one word with its flag.
    let is_empty = |flag: &Flag| flag.value == Some("") && !flag.name.starts_with("--");
    if parsed.values("--format? --pretty? --sort=").any(is_signed)
        || parsed.flags.iter().any(is_empty)
    {
        return None;
    }
    let place = &Place { folder: &folder, ..*place };
    let mut git = place.workspace.repository()?.guarded(&folder, std::mem::take(variables))?;
    if git.has_hooks || !parsed.has(EXACT) {
        git.set(NO_REFRESH);
    }
    let mut added = Vec::from_iter(subcommand.added.split_whitespace());
    // Any flag at all would make it show the lines.
    added.extend(
        (subcommand.name == "stash show" && !parsed.has("-p --patch") && !parsed.has(SUMMARY))
            .then_some("--stat"),
    );
    if !(Question { git: &git, subcommand, parsed, place }).only_reads() {
        return None;
    }
    *variables = git.variables;
    Some([after(name_end, git.options), after(name.last()?.end, added)].concat())
}

/// One git command, whose flags are all known.
struct Question<'a> {
    git: &'a Guarded,
    subcommand: &'a Subcommand,
    parsed: Parsed<'a>,
    place: &'a Place<'a>,
}

impl Question<'_> {
    fn only_reads(mut self) -> bool {
        let shows = self.subcommand.shows;
        // git grep takes brackets for the grouping of its patterns.
        let has_group = self.parsed.texts().any(|word| word == "(" || word == ")");
        // A wildcard is looked at with all that it may stand for, which may pick other commits.
        let is_unsure = self.parsed.operands.iter().any(|operand| operand.is_match)
            && (self.parsed.has(LINES) || shows == Shows::Patch)
            && self.parsed.has("-# -n= --max-count= --skip=");
        if has_group || is_unsure {
            return false;
        }
        if shows == Shows::Matches && !self.parsed.has("-e=") && self.parsed.take_first().is_none()
        {
            return false;
        }
        let (parsed, place) = (&self.parsed, self.place);
        let count = parsed.operands.len();
        parsed.texts().all(|operand| self.stays_inside(operand))
            && match shows {
                Shows::Names => true,
                Shows::NamesFor(most) => count <= most,
                Shows::Refs => count == 0 || parsed.has(LISTING) || parsed.has("-l"),
                Shows::Setting => parsed.texts().exactly_one().is_ok_and(|key| {
                    let is_address = key.starts_with("remote.") && key.ends_with(".url");
                    is_listed(SETTINGS, &key.to_lowercase())
                        || is_address && self.has_no_login(&["config", "--get-all", key])
                }),
                Shows::Remotes if self.subcommand.name == "remote" => {
                    count == 0 && (parsed.flags.is_empty() || self.has_no_login(&["remote", "-v"]))
                }
                Shows::Remotes => {
                    let flags = Vec::from_iter(parsed.flags.iter().map(|flag| flag.name.as_str()));
                    self.has_no_login(
                        &[vec!["remote", "get-url"], flags, vec!["--"], parsed.texts().collect()]
                            .concat(),
                    )
                }
                Shows::Files => parsed.texts().all(|path| {
                    !path.contains(':')
                        && place.may_read(path)
                        && place.is_open_file(&place.folder.join(path))
                }),
                Shows::Matches => self.searches_open_files().is_some(),
                Shows::Patch => {
                    self.shows_open_files(parsed.has(LINES) || !parsed.has(SUMMARY)).is_some()
                }
                Shows::PatchIfAsked => !parsed.has(LINES) || self.shows_open_files(true).is_some(),
            }
    }

    /// Whether `operand`, taken as a path, never leaves the project. With one that does, `git diff`
    /// compares any two files, tracked or not.
    fn stays_inside(&self, operand: &str) -> bool {
        let root = self.place.workspace.root();
        let mut steps = folders::steps(operand, self.place.folder)
            .skip_while(|step| operand.starts_with('/') && !step.starts_with(root))
            .peekable();
        steps.peek().is_some()
            && steps.all(|step| step.starts_with(root))
            && self.place.may_name(operand)
    }

    /// Whether no address that git prints for `arguments` may hold a password or a token.
    fn has_no_login(&self, arguments: &[&str]) -> bool {
        let has_login = |address: &str| match address.rsplit_once('@').map(|(start, _)| start) {
            // A name alone is how ssh is told the account.
            Some(start) => start.strip_prefix("ssh://").unwrap_or(start).contains([':', '/']),
            None => false,
        };
        let is_plain = |word: &str| !has_login(word) && !word.contains('?') && !word.contains("::");
        self.git.ask(arguments).is_some_and(|answer| answer.text.split_whitespace().all(is_plain))
    }

    /// The operands before a `--`, which may name commits, and those after it.
    fn operands(&self) -> (Vec<&str>, Vec<&str>) {
        let mut first = Vec::from_iter(self.parsed.texts());
        let paths = first.split_off(self.parsed.before_dashes.unwrap_or(first.len()));
        (first, paths)
    }

    /// The objects that `operands` name, as hashes.
    fn objects(&self, operands: &[&str]) -> Option<Vec<String>> {
        if operands.is_empty() {
            return Some(Vec::new());
        }
        let named = self.git.ask(&[&["rev-parse", "--revs-only"], operands].concat())?.text;
        Some(named.lines().map(|hash| hash.trim_start_matches('^').into()).collect())
    }

    /// `Some` if every one of `operands` that names an object names a commit. A blob or a tree has no
    /// name by which to tell a secret.
    fn names_only_commits(&self, operands: &[&str]) -> Option<()> {
        let commits = self.objects(operands)?.into_iter().map(|hash| hash + "^{commit}");
        let question = Vec::from_iter(["rev-parse".into()].into_iter().chain(commits));
        (question.len() == 1 || self.git.output(&question).is_some()).then_some(())
    }

    /// `Some` if `git grep` looks only in the work tree, and there in no file that is closed to it.
    fn searches_open_files(&self) -> Option<()> {
        let (first, paths) = self.operands();
        self.objects(&first).filter(Vec::is_empty)?;
        let tracked = self
            .git
            .output(&[&["ls-files", "-z", "--full-name", "--"], &first[..], &paths].concat())?;
        let top = self.place.workspace.top();
        let mut folders =
            tracked.split_terminator('\0').filter_map(|path| Path::new(path).parent()).dedup();
        // A tracked folder may have become a link.
        let is_direct = |folder: &Path| {
            top.join(folder).canonicalize().ok().is_none_or(|real| real == top.join(folder))
        };
        (folders.all(is_direct) && self.are_open(tracked.split_terminator('\0'))).then_some(())
    }

    /// `Some` if all the files are open that its operands name, and whose lines it shows if it `has_lines`.
    fn shows_open_files(&self, has_lines: bool) -> Option<()> {
        let (mut first, paths) = self.operands();
        let is_stored_file = |operand: &mut &str| {
            operand.contains(':')
                && ![":!", ":^", ":("].iter().any(|magic| operand.starts_with(magic))
        };
        let stored = Vec::from_iter(first.extract_if(.., is_stored_file));
        for operand in &stored {
            self.is_open_stored_file(operand).filter(|_| self.subcommand.name == "show")?;
        }
        self.names_only_commits(&first)?;
        if !has_lines || first.is_empty() && !stored.is_empty() {
            return Some(());
        }
        let mut question =
            Vec::from_iter(["-c", NO_REFRESH, "-c", "diff.relative=false"].map(String::from));
        let own = [self.subcommand.name, self.subcommand.added, "--numstat -z --no-color"];
        question.extend(own.iter().flat_map(|words| words.split_whitespace()).map(String::from));
        question.extend(is_listed("log show", self.subcommand.name).then(|| "--format=".into()));
        let choosing = self
            .parsed
            .flags
            .iter()
            .filter(|flag| flag.is_one_of(COMMITS) || flag.is_one_of(FILES));
        question.extend(choosing.map(|flag| flag.written()));
        let operands =
            [first, Vec::from_iter(self.parsed.before_dashes.map(|_| "--")), paths].concat();
        question.extend(operands.iter().map(|operand| (*operand).to_owned()));
        let answer = self.git.ask(&question)?;
        // An operand that git does not know makes the command itself fail in the same way.
        let is_mistaken = || {
            self.git
                .ask(&[&["rev-parse"], &operands[..]].concat())
                .is_some_and(|answer| !answer.is_ok)
        };
        let is_known = answer.is_ok || answer.text.is_empty() && is_mistaken();
        (is_known && self.are_open(changed_paths(&answer.text))).then_some(())
    }

    /// `Some` if `operand`, such as `HEAD:src/a.py`, names an open file of a commit or of the index.
    fn is_open_stored_file(&self, operand: &str) -> Option<()> {
        let (commit, path) = operand.split_once(':')?;
        let stage = ["0:", "1:", "2:", "3:"].iter().find_map(|stage| path.strip_prefix(stage));
        let path = stage.filter(|_| commit.is_empty()).unwrap_or(path);
        // `:/text` and `HEAD^{/a:b}` search the messages of commits.
        if path.contains([':', '}']) || path.starts_with('/') || self.place.has_git_moved {
            return None;
        }
        self.names_only_commits(&Vec::from_iter(Some(commit).filter(|name| !name.is_empty())))?;
        let is_relative = path.starts_with("./") || path.starts_with("../");
        let start = if is_relative { self.place.folder } else { self.place.workspace.top() };
        let file = folders::steps(path, start).last().unwrap_or(start.into());
        self.place.is_open_file(&file).then_some(())
    }

    /// Whether the lines of all these files may be shown. Their paths are from the top of the repository.
    fn are_open<'p>(&self, paths: impl IntoIterator<Item = &'p str>) -> bool {
        let top = self.place.workspace.top();
        !self.place.has_git_moved
            && paths.into_iter().unique().all(|path| self.place.is_open_file(&top.join(path)))
    }
}

/// The paths in the output of `--numstat -z`. A file that was renamed has its two after its counts.
fn changed_paths(output: &str) -> Vec<&str> {
    let (mut paths, mut fields) = (Vec::new(), output.split('\0'));
    while let Some(field) = fields.next() {
        match field.rsplit_once('\t') {
            Some((_, "")) => paths.extend(fields.by_ref().take(2)),
            Some((_, path)) => paths.push(path),
            None => {}
        }
    }
    paths
}
