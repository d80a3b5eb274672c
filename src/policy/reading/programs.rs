//! The programs that only read, each with the flags that keep it so. git and the searches have files of their own.

use super::arguments::{Argument, Flags, Parsed};
use super::place::Place;
use crate::plain::is_listed;
use crate::policy::{folders, scripts};

/// What a program does with its operands.
#[derive(Clone, Copy)]
enum Operands {
    /// They are no paths.
    Text,
    /// It shows names, sizes and the like.
    Names,
    /// It shows what is in them.
    Files,
    /// Anything else, which this function judges.
    Other(fn(Parsed, &Place) -> bool),
}

use Operands::{Files, Names, Other, Text};

#[rustfmt::skip]
static PROGRAMS: &[(&str, Operands, Flags)] = &[
    ("cat", Files, "-AbeEnstTuv --number --number-nonblank --show-all --show-ends --show-tabs --squeeze-blank"),
    ("head tail", Other(head_or_tail), "-# -qv -n= -c= --lines= --bytes= --quiet --verbose"),
    ("wc", Files, "-clLmw --bytes --chars --lines --words --max-line-length"),
    ("nl", Files, "-b= -i= -n= -s= -v= -w= --body-numbering="),
    ("sort", Files, "-bdfghMnrsuVz -k= -t= --key= --field-separator= --numeric-sort --human-numeric-sort \
        --version-sort --reverse --unique --ignore-case --stable"),
    ("cut", Files, "-s -b= -c= -d= -f= --characters= --delimiter= --fields= --complement --only-delimited"),
    ("paste", Files, "-s -d="),
    ("comm", Files, "-123"),
    ("cmp", Files, "-bls"),
    ("column", Files, "-t -s="),
    ("fold", Files, "-s -w="),
    ("od", Files, "-abcdxv -A= -j= -N= -t="),
    ("hexdump", Files, "-Ccv -n= -s="),
    ("file", Files, "-b --brief --mime --mime-type --mime-encoding"),
    ("tac rev cksum md5sum sha1sum sha256sum sha512sum", Files, ""),
    ("ls", Names, "-1aAbBcCdFgGhiklmnopqQrRsStuUvxX --all --almost-all --classify --color? --directory \
        --full-time --group-directories-first --human-readable --ignore= --recursive --reverse --sort= --time-style="),
    ("stat", Names, "-f -c= --format= --printf="),
    ("du", Names, "-abchkms -d= --max-depth= --exclude= --apparent-size --human-readable --summarize"),
    ("realpath readlink", Names, "-ef"),
    ("tr", Text, "-cCds"),
    ("basename dirname", Text, ""),
    ("uname", Text, "-amnoprsv"),
    ("whoami nproc", Text, ""),
    ("which", Other(|parsed, _| names_programs(&parsed)), "-a"),
    // Any other operand would set the clock.
    ("date", Other(|parsed, _| parsed.texts().all(|format| format.starts_with('+'))), "-uR --utc"),
    ("uniq", Other(uniq), "-cdiu -f= -s= --count --repeated --unique --ignore-case"),
    ("diff", Other(diff), "-abBciNpqrsuwy -U= -x= --brief --color? --exclude= --ignore-all-space \
        --ignore-blank-lines --new-file --recursive --side-by-side --strip-trailing-cr --unified?"),
    ("sed", Other(sed), "-nEr -e= --expression= --quiet --silent --regexp-extended"),
    ("awk", Other(awk), "-F="),
    ("jq", Other(jq), "-acejMrsS --compact-output --raw-output --slurp --sort-keys --tab"),
    ("fd fdfind", Other(fd), "-aFgHiIpsu -d= -e= -E= -t= --exclude= --extension= --full-path --glob \
        --hidden --max-depth= --no-ignore --type="),
    ("tree", Names, "-aCdDfFhinprst -I= -L= -P= --charset= --dirsfirst --du --filelimit= --gitignore \
        --noreport --prune"),
];

const FIND_SWITCHES: &str = "( ) ! -a -and -o -or -not -print -print0 -ls -prune -quit -empty -depth \
    -xdev -executable -readable -writable -true -false";
const FIND_TESTS: &str = "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -size \
    -maxdepth -mindepth -mtime -mmin -ctime -cmin -newermt -perm -user -printf";
/// The words, besides single letters, that an awk program or a jq filter may have, even in its strings.
const AWK_WORDS: &str = "BEGIN END NR NF FNR FS OFS FILENAME print printf if else next exit in length \
    substr index split sub gsub tolower toupper int sum total count";
const JQ_WORDS: &str = "keys unsorted length type select map has to from entries sort by unique group \
    first last add min max any all not and or if then else end null true false empty test contains \
    startswith endswith join tostring tonumber values";

/// Whether the program `name` only reads with these `arguments`.
pub fn reads(name: &str, arguments: &[Argument], place: &Place) -> bool {
    if name == "find" {
        return find(arguments, place);
    }
    let Some((_, operands, flags)) = PROGRAMS.iter().find(|known| is_listed(known.0, name)) else {
        return false;
    };
    // tree takes the values of `-Io a b` from the words that follow, and so writes `b`.
    let hides_a_flag = |argument: &Argument| {
        let letters = argument.text.strip_prefix('-').filter(|rest| !rest.starts_with('-'));
        letters
            .and_then(|all| all.split_once(['I', 'L', 'P']))
            .is_some_and(|(_, rest)| !rest.is_empty())
    };
    if name == "tree" && arguments.iter().any(hides_a_flag) {
        return false;
    }
    let parsed = Parsed::of(arguments, &[flags]);
    parsed.filter(|parsed| !parsed.has_late_flag || cfg!(target_os = "linux")).is_some_and(
        |parsed| match operands {
            Text => {
                names(parsed.operands.iter().copied().filter(|operand| operand.is_match), place)
            }
            Names => names(parsed.operands, place),
            Files => files(&parsed, place),
            Other(judge) => judge(parsed, place),
        },
    )
}

pub fn is_builtin(name: &str) -> bool {
    is_listed("cd echo printf pwd true false test type command set", name)
}

/// Whether the shell's own command `name` only reads with these `arguments`.
pub fn builtin_reads(name: &str, arguments: &[Argument], place: &Place) -> bool {
    let texts = Vec::from_iter(arguments.iter().map(|argument| argument.text.as_str()));
    let looks_up = |flags| Parsed::of(arguments, &[flags]).is_some_and(|all| names_programs(&all));
    let is_known = match (name, texts.as_slice()) {
        ("cd", [to]) => return may_enter(to, place),
        ("pwd", [] | ["-P" | "-L"]) | ("true" | "false", []) | ("echo", _) => true,
        ("printf", [format, ..]) => {
            is_plain_format(format) && !arguments.iter().any(|word| word.is_match)
        }
        ("test", ["-d" | "-e" | "-f" | "-s" | "-x", path]) => place.may_name(path),
        ("set", ["-o", "pipefail"]) => true,
        ("type", _) => looks_up("-a"),
        ("command", ["-v", ..]) => looks_up("-v"),
        _ => false,
    };
    is_known && names(arguments.iter().filter(|argument| argument.is_match), place)
}

/// Whether `cd` is sure to enter `path`, and that is an ordinary folder of the project.
pub fn may_enter(path: &str, place: &Place) -> bool {
    let entered = folders::entered(path, place.folder);
    let inside = entered.as_deref().and_then(|real| real.strip_prefix(place.workspace.root()).ok());
    let is_gits = |name: &std::ffi::OsStr| name.eq_ignore_ascii_case(".git");
    inside.is_some_and(|inside| !inside.iter().any(is_gits)) && place.may_read(path)
}

/// Whether `format` only prints strings and numbers. With `-v` or `%n`, printf sets a variable.
fn is_plain_format(format: &str) -> bool {
    let is_width = |sign: char| sign.is_ascii_digit() || "-.".contains(sign);
    let converts = |rest: &str| rest.trim_start_matches(is_width).starts_with(['s', 'd']);
    !format.starts_with('-') && format.replace("%%", "").split('%').skip(1).all(converts)
}

fn names<'a>(paths: impl IntoIterator<Item = &'a Argument>, place: &Place) -> bool {
    paths.into_iter().all(|path| place.may_name(&path.text))
}

fn files(parsed: &Parsed, place: &Place) -> bool {
    parsed.texts().all(|path| place.may_read(path))
}

fn names_programs(parsed: &Parsed) -> bool {
    parsed.texts().all(|name| !name.contains(['/', '~']))
}

/// In their old forms, `tail +1f` and `tail -cf` follow a file for ever.
fn head_or_tail(parsed: Parsed, place: &Place) -> bool {
    let is_count = |value: &str| value.contains(|sign: char| sign.is_ascii_digit());
    parsed.values("-c=").all(is_count)
        && !parsed.texts().any(|path| path.starts_with('+'))
        && files(&parsed, place)
}

/// A second operand is the file that it writes.
fn uniq(parsed: Parsed, place: &Place) -> bool {
    parsed.operands.len() < 2 && !parsed.has_late_flag && files(&parsed, place)
}

/// It compares the files in two folders also without `-r`, and follows links.
fn diff(parsed: Parsed, place: &Place) -> bool {
    parsed
        .texts()
        .all(|path| place.may_search(path, true, |walk| _ = walk.standard_filters(false), |_| true))
}

fn sed(mut parsed: Parsed, place: &Place) -> bool {
    let mut all = Vec::from_iter(parsed.values("-e= --expression="));
    if all.is_empty() {
        all.extend(parsed.take_first());
    }
    !all.is_empty() && all.into_iter().all(scripts::is_plain_sed) && files(&parsed, place)
}

fn awk(mut parsed: Parsed, place: &Place) -> bool {
    let is_known = |word: &str| word.len() < 2 || is_listed(AWK_WORDS, word);
    let is_plain = |program: &str| {
        scripts::is_plain_awk(program)
            && !program.contains("\\\n")
            && after_patterns(program).split(|sign: char| !sign.is_ascii_alphabetic()).all(is_known)
    };
    // After the program, a flag is a file's name.
    !parsed.has_late_flag && parsed.take_first().is_some_and(is_plain) && files(&parsed, place)
}

/// An awk `program` without the regex, or the range of two, that it starts with.
fn after_patterns(program: &str) -> &str {
    fn after_regex(text: &str) -> Option<&str> {
        Some(text.trim_start().strip_prefix('/')?.split_once('/')?.1)
    }
    let Some(rest) = after_regex(program) else { return program };
    rest.trim_start().strip_prefix(',').and_then(after_regex).unwrap_or(rest)
}

fn jq(mut parsed: Parsed, place: &Place) -> bool {
    // What follows a dot is the name of a field.
    let is_known = |term: &str| {
        let function = term.split('.').next().unwrap_or(term);
        function
            .split('_')
            .all(|word| word.bytes().all(|byte| byte.is_ascii_digit()) || is_listed(JQ_WORDS, word))
    };
    let is_plain = |filter: &str| {
        let ends_a_term = |sign: char| !sign.is_alphanumeric() && !"._".contains(sign);
        // `..` and `1.` end in a dot, and a function may follow.
        let is_number = |term: &str| {
            term.starts_with(|first: char| first.is_ascii_digit()) && term.contains('.')
        };
        !filter.contains("..")
            && filter.split(ends_a_term).all(|term| is_known(term) && !is_number(term))
    };
    parsed.take_first().is_some_and(is_plain) && files(&parsed, place)
}

fn fd(mut parsed: Parsed, place: &Place) -> bool {
    parsed.operands.is_empty() || parsed.take_first().is_some() && names(parsed.operands, place)
}

/// Its paths come first, and then an expression of words.
fn find(arguments: &[Argument], place: &Place) -> bool {
    let is_path = |word: &&Argument| !word.text.starts_with(['-', '(', '!']);
    let paths = Vec::from_iter(arguments.iter().take_while(is_path));
    let mut words = arguments.iter().skip(paths.len());
    while let Some(word) = words.next() {
        let is_test =
            is_listed(FIND_TESTS, &word.text) && words.next().is_some_and(|value| !value.is_match);
        if !is_test && !is_listed(FIND_SWITCHES, &word.text) {
            return false;
        }
    }
    names(paths, place)
}
