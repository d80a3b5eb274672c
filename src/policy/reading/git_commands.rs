//! git's subcommands that only read, each with the flags that keep it so.

use super::arguments::Flags;

/// What a subcommand shows, and so what else has to hold for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shows {
    /// Names of files, commits and refs, for any operands.
    Names,
    /// The same, for at most this many operands. One more would change something.
    NamesFor(usize),
    /// Branches or tags. An operand would make one, unless a flag says to list.
    Refs,
    /// The addresses of the remotes.
    Remotes,
    /// One setting.
    Setting,
    /// The lines that differ, unless a flag asks for less.
    Patch,
    /// The same, but only if a flag asks for that.
    PatchIfAsked,
    /// The lines of the files that it names.
    Files,
    /// The lines that match in the tracked files.
    Matches,
}

pub struct Subcommand {
    /// Its words, of which there may be two.
    pub name: &'static str,
    pub shows: Shows,
    pub flags: &'static [Flags],
    /// The flags that it is given to keep it from starting a program. A submodule has a config of its own.
    pub added: &'static str,
}

/// The flags that choose which commits are shown.
pub const COMMITS: Flags = "-# -EFi -n= --after= --all --all-match --ancestry-path --author= --before= \
    --branches? --cherry-pick --committer= --date-order --first-parent --follow --full-history --graph \
    --grep= --invert-grep --left-right --max-count= --merges --no-merges --no-walk --regexp-ignore-case \
    --remotes? --reverse --since= --skip= --tags? --topo-order --until=";
/// The flags that choose which files of a change are shown.
pub const FILES: Flags = "-R -C? -G= -M? -S= --cached --diff-filter= --find-renames? --include-untracked \
    --merge-base --no-renames --pickaxe-regex --staged";
/// The flags that ask for less than the lines.
pub const SUMMARY: Flags = "-s --compact-summary --dirstat? --name-only --name-status --no-patch \
    --numstat --quiet --raw --shortstat --stat? --summary";
/// The flags that ask for the lines, or that tell what is in them.
pub const LINES: Flags =
    "-pW -G= -S= -U? --check --color-words? --function-context --patch --unified? --word-diff?";
/// The flags for which git has to know whether a file with a new time has really changed.
pub const EXACT: Flags = "--exit-code --name-only --name-status --quiet --raw";
const DIFF_STYLE: Flags = "-bwz --color? --exit-code --histogram --ignore-all-space --ignore-blank-lines \
    --ignore-space-at-eol --ignore-space-change --minimal --no-color --no-ext-diff --no-prefix \
    --no-textconv --patience";
const COMMIT_STYLE: Flags = "--abbrev? --abbrev-commit --color? --date= --decorate? --format? --no-color \
    --no-decorate --oneline --parents --pretty? --relative-date";
/// The flags that make `git branch` and `git tag` list, whatever their operands.
pub const LISTING: Flags = "--contains? --list --merged? --no-contains? --no-merged? --points-at=";
const REF_STYLE: Flags = "--color? --format= --no-color --sort=";
/// The settings that may be shown. Others may hold a token.
pub const SETTINGS: &str = "user.name user.email core.autocrlf core.eol core.filemode \
    core.ignorecase init.defaultbranch pull.rebase";

const NO_DRIVERS: &str = "--no-ext-diff --no-textconv";

const fn subcommand(name: &'static str, shows: Shows, flags: &'static [Flags]) -> Subcommand {
    Subcommand { name, shows, flags, added: "" }
}

impl Subcommand {
    const fn with(self, added: &'static str) -> Self {
        Self { added, ..self }
    }
}

/// One of two words comes before that of its first word alone.
#[rustfmt::skip]
pub static SUBCOMMANDS: &[Subcommand] = &[
    subcommand("status", Shows::Names, &["-bsz -u? --branch --ignored? --long --no-renames --porcelain? \
        --short --show-stash --untracked-files?"]).with("--ignore-submodules=dirty"),
    subcommand("diff", Shows::Patch, &[FILES, SUMMARY, LINES, DIFF_STYLE])
        .with("--no-ext-diff --no-textconv --ignore-submodules=dirty"),
    subcommand("show", Shows::Patch, &["-#", FILES, SUMMARY, LINES, DIFF_STYLE, COMMIT_STYLE]).with(NO_DRIVERS),
    subcommand("log", Shows::PatchIfAsked, &[COMMITS, FILES, SUMMARY, LINES, DIFF_STYLE, COMMIT_STYLE]).with(NO_DRIVERS),
    subcommand("stash show", Shows::PatchIfAsked, &["-p --patch --include-untracked --name-only --name-status --stat?"])
        .with(NO_DRIVERS),
    subcommand("stash list", Shows::NamesFor(0), &["-# -n=", COMMIT_STYLE]),
    subcommand("blame", Shows::Files, &["-eflnpsw -C? -L= -M? --date= --line-porcelain --porcelain --show-email"])
        .with("--no-textconv"),
    subcommand("grep", Shows::Matches, &["-# -cEFhHiIlLnopPqvwW -A= -B= -C= -e= --break --color? --count \
        --extended-regexp --files-with-matches --fixed-strings --full-name --heading --ignore-case \
        --line-number --name-only --no-color --show-function --word-regexp"]).with("--no-textconv"),
    subcommand("branch", Shows::Refs, &["-arv --all --remotes --show-current --verbose", LISTING, REF_STYLE]),
    subcommand("tag", Shows::Refs, &["-l -n?", LISTING, REF_STYLE]),
    subcommand("for-each-ref", Shows::Names, &["--count=", REF_STYLE]),
    subcommand("show-ref", Shows::Names, &["--head --heads --tags --verify"]),
    subcommand("symbolic-ref", Shows::NamesFor(1), &["-q --quiet --short"]),
    subcommand("reflog show", Shows::Names, &["-# -n=", COMMIT_STYLE]),
    subcommand("reflog", Shows::NamesFor(0), &["-# -n=", COMMIT_STYLE]),
    subcommand("shortlog", Shows::Names, &["-ens --all --email --no-merges --numbered --since= --summary"]),
    subcommand("rev-list", Shows::Names, &["--count", COMMITS, COMMIT_STYLE]),
    subcommand("rev-parse", Shows::Names, &["-q --abbrev-ref? --git-common-dir --git-dir \
        --is-inside-work-tree --is-shallow-repository --quiet --short? --show-cdup --show-prefix \
        --show-toplevel --symbolic-full-name --verify"]),
    subcommand("merge-base", Shows::Names, &["--all --fork-point --is-ancestor"]),
    subcommand("describe", Shows::Names, &["--abbrev? --all --always --contains --exact-match --long --match= --tags"]),
    subcommand("ls-files", Shows::Names, &["-cdimostuz --cached --deleted --directory --eol --error-unmatch \
        --exclude-standard --full-name --ignored --modified --others --stage --unmerged"]),
    subcommand("ls-tree", Shows::Names, &["-dlrtz --full-name --long --name-only"]),
    subcommand("check-ignore", Shows::Names, &["-qv --no-index --quiet --verbose"]),
    subcommand("worktree list", Shows::NamesFor(0), &["--porcelain"]),
    subcommand("remote get-url", Shows::Remotes, &["--all --push"]),
    subcommand("remote", Shows::Remotes, &["-v --verbose"]),
    subcommand("config", Shows::Setting, &["--get"]),
];
