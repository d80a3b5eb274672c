//! Which arguments make a program write a file or run another program.

use super::scripts;
use crate::plain::is_listed;
use crate::shell;

/// What is known of some programs. Each list has a space between any two entries.
struct Program {
    /// The programs' names. A subcommand is joined to its program by a colon.
    names: &'static str,
    /// Whether it only reads apart from the flags below, so that any path and any other flag is
    /// fine.
    only_reads: bool,
    /// The letters that write or run something.
    short: &'static str,
    /// The other letters that take a value, which ends a bundle.
    valued: &'static str,
    /// The long flags that write or run something, however they are abbreviated.
    long: &'static str,
    /// Whole arguments that write or run something, such as subcommands.
    words: &'static str,
}

const fn program(names: &'static str, short: &'static str, long: &'static str) -> Program {
    Program { names, only_reads: false, short, valued: "", long, words: "" }
}

const fn reader(names: &'static str, short: &'static str, long: &'static str) -> Program {
    Program { only_reads: true, ..program(names, short, long) }
}

impl Program {
    const fn valued(self, valued: &'static str) -> Self {
        Self { valued, ..self }
    }

    const fn words(self, words: &'static str) -> Self {
        Self { words, ..self }
    }
}

const GIT: &str = "output output-directory ext-diff extcmd exec upload-pack receive-pack \
    open-files-in-pager config template export-marks unsafe-paths strategy";
const NPM: &str = "global call prefix script-shell node-options userconfig";
/// The flags that make `git branch NAME` and `git tag NAME` list rather than create.
const GIT_LISTING: &str = "-l --list --contains --no-contains --merged --no-merged --points-at \
    --sort --format --verify";

#[rustfmt::skip]
static PROGRAMS: &[Program] = &[
    reader("cat head tail wc ls grep egrep fgrep echo printf pwd true false test which whoami id \
        uname ps df du stat cut tr nl tac rev comm cmp diff paste join fold column od hexdump \
        strings basename dirname realpath readlink seq sleep printenv jq md5sum sha1sum sha256sum \
        sha512sum cksum", "", ""),
    reader("sort", "oT", "output compress-program temporary-directory").valued("ktS"),
    reader("shuf iconv base64 less", "oO", "output log-file"),
    reader("tree", "oR", "").valued("LPI"),
    reader("file", "C", "compile"),
    reader("date", "s", "set").valued("dfrI"),
    reader("uniq", "", "").valued("fsw"),
    reader("xxd", "", "").valued("cglos"),
    reader("json.tool", "", ""),
    reader("tee", "", ""),
    reader("rg", "", "pre hostname-bin"),
    reader("ag ack bat", "", "pager output"),
    reader("fd fdfind", "xX", "exec exec-batch").valued("edtES"),
    reader("yq", "is", "inplace in-place split-exp").valued("opI"),
    reader("find", "", "").words("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls"),
    reader("sed gsed", "iIf", "in-place file").valued("el"),
    reader("awk gawk mawk nawk", "fEilopdDW", "file exec include load pretty-print profile \
        dump-variables debug source").valued("Fv"),
    program("git", "", GIT).words("config difftool mergetool foreach filter-branch hook instaweb \
        send-email credential daemon"),
    program("git:grep", "O", GIT).valued("efABCm"),
    program("git:rebase", "xs", GIT).valued("XSC"),
    program("git:format-patch git:archive git:bugreport git:diagnose", "o", GIT),
    program("git:clone git:ls-remote", "uc", GIT).valued("bo"),
    program("git:difftool", "xt", GIT),
    program("git:branch", "dDmMcCfu", "delete move copy force set-upstream-to edit-description"),
    program("git:tag", "df", "delete force"),
    program("git:bisect", "", GIT).words("run"),
    program("git:remote", "", GIT).words("add remove rm rename set-url set-head set-branches prune \
        update"),
    program("git:reflog git:stash", "", GIT).words("expire delete drop clear"),
    program("git:worktree git:notes", "", GIT).words("add remove move prune repair append edit"),
    program("cargo", "Z", "config target-dir out-dir artifact-dir build-dir root").valued("pFj"),
    program("pytest py.test", "oc", "basetemp junitxml junit-xml override-ini debug log-file html \
        rootdir pastebin tx pdbcls").valued("kmnrWp"),
    program("go", "", "").words("-o -w -exec -toolexec -vettool -ldflags -gcflags -asmflags \
        -gccgoflags -overlay -modfile -pkgdir -trace"),
    program("make gmake", "fE", "file makefile eval").valued("jlCIoW"),
    program("go:env", "", "").words("-w -u"),
    program("npm pnpm yarn", "gcu", NPM),
    program("npm:audit pnpm:audit yarn:audit", "gc", NPM).words("fix"),
    program("rubocop standardrb", "aAxor", "auto-gen-config regenerate-todo").valued("cf"),
    program("wget", "OoaPe", "append-output use-askpass"),
    program("tar", "IFPg", "to-command use-compress-program checkpoint-action info-script \
        new-volume-script rsh-command rmt-command absolute-names listed-incremental index-file"),
    program("curl", "oOJDcK", "output remote-name dump-header cookie-jar config trace trace-ascii \
        stderr libcurl").valued("HXdAeumw"),
    program("rsync", "e", "rsh rsync-path"),
    program("sh bash dash zsh ksh fish", "cs", "command"),
    program("python", "c", "").valued("mWX"),
    program("node", "epr", "eval print require import loader"),
    program("perl ruby php", "eEirMm", ""),
];

/// Programs that run the program that their arguments name.
const WRAPPERS: &str = "env xargs time timeout nice ionice nohup command builtin exec eval sudo \
    doas watch stdbuf setsid strace parallel";
/// Programs after which the one that counts may follow, as in `python -m pytest`.
const LAUNCHERS: &str = "python uv uvx poetry pipenv pdm hatch npx bunx bundle rustup";
/// Words in any program's flag which suggest that it writes or runs something.
const UNSAFE_WORDS: &str = "o out output outfile outdir outputdir outputfile write overwrite save \
    dest destination dump export log logfile junit junitxml basetemp inplace place fix delete remove exec \
    execute eval command cmd program shell editor pager plugin plugins require config dir directory \
    coverprofile cpuprofile memprofile blockprofile mutexprofile prof update \
    updatesnapshot apply autocorrect correct autofix noqa bless regen regenerate emit";
/// Programs that show nothing of the content of the files that they are given.
const NAME_ONLY_PROGRAMS: &str =
    "ls stat test du echo printf basename dirname realpath readlink which find cd";
/// Words that mark a flag as harmless when it begins or ends with one.
const SAFE_WORDS: &str = "no show print exclude include ignore format level style failure";

/// Flags of their own, which are not abbreviations of `--target-dir` and `--in-place`.
const WHOLE_FLAGS: &str = "target in";

/// The flags of one program, as a rule names it.
pub struct Flags<'a> {
    name: &'a str,
    program: Option<&'static Program>,
    /// The words after the program's name, of which the first `spelled` are the rule's own.
    arguments: &'a [String],
    spelled: usize,
}

impl<'a> Flags<'a> {
    /// Finds the program in `command`. The first `spelled` words of `command` are those of the
    /// rule.
    pub fn of(command: &'a [String], spelled: usize) -> Self {
        let names = Vec::from_iter(command.iter().take(spelled).map(|word| name_of(word)));
        let mut start = command.iter().take_while(|word| shell::is_assignment(word)).count();
        while names.get(start).is_some_and(|name| is_wrapper(name) || is_listed(LAUNCHERS, name)) {
            let mut later = start + 1..names.len();
            let inner = later.clone().find(|&index| known(names[index]).is_some());
            let is_name = |&index: &usize| {
                let word = &command[index];
                !word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                    && !word.contains('=')
            };
            match inner.or_else(|| later.find(is_name)) {
                Some(inner) => start = inner,
                None => break,
            }
        }
        let name = names.get(start).copied().unwrap_or("");
        let arguments = command.get(start + 1..).unwrap_or_default();
        let subcommand =
            subcommand(arguments).and_then(|at| known(&format!("{name}:{}", arguments[at])));
        let program = subcommand.or(known(name));
        Self { name, program, arguments, spelled: spelled.saturating_sub(start + 1) }
    }

    /// The further arguments that may name a file which the program writes.
    pub fn writable(&self) -> Vec<&'a str> {
        let own = &self.arguments[..self.spelled];
        if self.only_reads() && !own.iter().any(|word| self.is_unsafe(word)) {
            return Vec::new();
        }
        let scripts = is_listed("sed gsed", self.name).then(|| scripts::of_sed(self.arguments));
        let scripts = scripts.flatten().unwrap_or_default();
        let further = self.arguments.iter().map(String::as_str).enumerate().skip(self.spelled);
        let is_script = |index| scripts.iter().any(|(at, _)| *at == index);
        further.filter(|(index, _)| !is_script(*index)).map(|(_, word)| word).collect()
    }

    /// The further arguments that may name a file which the program reads.
    pub fn readable(&self) -> &'a [String] {
        if is_listed(NAME_ONLY_PROGRAMS, self.name) { &[] } else { &self.arguments[self.spelled..] }
    }

    fn only_reads(&self) -> bool {
        self.program.is_some_and(|program| program.only_reads)
    }

    /// Whether an argument that the rule does not spell out writes a file or runs a program.
    pub fn write_or_run(&self) -> bool {
        let (own, further) = self.arguments.split_at(self.spelled);
        let is_unsafe = |(index, word): (usize, &String)| match further.get(index + 1) {
            _ if word.starts_with('-') && own.contains(word) && !word.ends_with("-report") => false,
            Some(next) if word.ends_with("-report") => self.is_unsafe(&format!("{word}={next}")),
            _ => self.is_unsafe(word),
        };
        further.iter().enumerate().any(is_unsafe) || self.by_position(further)
    }

    /// Whether one of `further` writes or runs something by where it stands, and not by its name.
    fn by_position(&self, further: &[String]) -> bool {
        let operands = self.operands();
        let is_further = |&&(index, _): &&(usize, &str)| index >= self.spelled;
        let mut further_operands = operands.iter().filter(is_further).map(|(_, word)| *word);
        match self.name {
            "tee" => further_operands.any(|file| file != "/dev/null"),
            "uniq" | "xxd" => operands.iter().skip(1).any(|operand| is_further(&operand)),
            "json.tool" => {
                let files = operands.iter().filter(|(_, word)| word.parse::<u8>().is_err());
                files.skip(1).any(|operand| is_further(&operand))
            }
            "sed" | "gsed" => !scripts::of_sed(self.arguments).is_some_and(|all| {
                all.iter().filter(is_further).all(|(_, text)| scripts::is_plain_sed(text))
            }),
            "awk" | "gawk" | "mawk" | "nawk" => {
                !further.iter().all(|word| scripts::is_plain_awk(word))
            }
            "make" | "gmake" => further.iter().any(|word| scripts::is_make_override(word)),
            // Its own flags, ahead of the subcommand, choose its settings and its repository.
            "git" => {
                let mut before = self.arguments.iter().enumerate().take_while(|(index, word)| {
                    word.starts_with('-')
                        || *index > 0 && is_listed("-C -c", &self.arguments[index - 1])
                });
                let harmless = "--no-pager -P --no-optional-locks --version";
                before.any(|(index, word)| index >= self.spelled && !is_listed(harmless, word))
                    || self.makes_git_ref()
            }
            name => is_wrapper(name) && !further.is_empty(),
        }
    }

    /// Whether it is `git branch NAME` or `git tag NAME`, which creates one.
    fn makes_git_ref(&self) -> bool {
        let Some(at) = subcommand(self.arguments) else { return false };
        let lists = |word: &String| is_listed(GIT_LISTING, word.split('=').next().unwrap_or(word));
        let mut further = self.arguments[self.spelled.max(at + 1)..].iter();
        is_listed("branch tag", &self.arguments[at])
            && further.any(|word| !word.starts_with('-'))
            && !self.arguments.iter().any(lists)
    }

    /// The arguments that are neither flags nor their values, each with its place.
    fn operands(&self) -> Vec<(usize, &'a str)> {
        let valued = self.program.map_or("", |program| program.valued);
        let (mut operands, mut words) = (Vec::new(), self.arguments.iter().enumerate());
        while let Some((index, word)) = words.next() {
            match word.strip_prefix('-') {
                Some("-") => operands.extend(words.by_ref().map(|(at, word)| (at, word.as_str()))),
                Some(letter) if letter.len() == 1 && valued.contains(letter) => drop(words.next()),
                None | Some("") => operands.push((index, word.as_str())),
                Some(_) => {}
            }
        }
        operands
    }

    /// Whether the argument `word` writes or runs something, going by its name.
    fn is_unsafe(&self, word: &str) -> bool {
        let flag = word.split('=').next().unwrap_or(word);
        let name = flag.trim_start_matches('-');
        // Go takes its flags with two dashes as well.
        let lists =
            |words| is_listed(words, flag) || flag != name && is_listed(words, &format!("-{name}"));
        if self.program.is_some_and(|program| lists(program.words)) {
            return true;
        } else if name.is_empty() || name == flag {
            return false;
        }
        let is_long = flag.starts_with("--");
        let letters = || name.chars().take_while(char::is_ascii_alphanumeric);
        let is_known = match self.program {
            _ if is_long && is_listed(WHOLE_FLAGS, name) && !self.only_reads() => false,
            Some(program) if is_long => program.long.split(' ').any(|long| long.starts_with(name)),
            Some(program) => letters()
                .take_while(|&letter| !program.valued.contains(letter))
                .any(|letter| program.short.contains(letter)),
            None if is_long => {
                ["output", "write", "in-place"].iter().any(|long| long.starts_with(name))
            }
            None if is_listed("version verbose json color nocolor", name) => false,
            None => {
                letters().any(|letter| letter == 'o' || name.len() <= 3 && "iuw".contains(letter))
            }
        };
        let has_long_name = is_long || self.program.is_none() || self.name == "go";
        is_known || has_long_name && !self.only_reads() && sounds_unsafe(name, word)
    }
}

/// Whether the words of a flag's `name` suggest that it writes or runs something. `word` is the
/// whole argument.
fn sounds_unsafe(name: &str, word: &str) -> bool {
    // `--outDir` is two words.
    let mut spaced = String::new();
    for character in name.chars() {
        spaced.extend(character.is_uppercase().then_some('-'));
        spaced.push(character.to_ascii_lowercase());
    }
    let parts = Vec::from_iter(spaced.split(['-', '_', '.']));
    let is_safe =
        [parts.first(), parts.last()].iter().flatten().any(|end| is_listed(SAFE_WORDS, end));
    // `--cov-report=term` prints, and `--cov-report=html` and `--html-report x` write.
    let value = word.split_once('=').map(|(_, value)| value);
    let names_report = match parts.as_slice() {
        [.., "cov", "report"] => {
            !value.is_some_and(|value| value.is_empty() || value.starts_with("term"))
        }
        [first, .., "report"] => !is_listed(SAFE_WORDS, first),
        _ => {
            parts.contains(&"report") && (word.contains([':', '.', '/']) || parts.contains(&"file"))
        }
    };
    !is_safe && parts.iter().any(|part| is_listed(UNSAFE_WORDS, part)) || names_report
}

/// Where the first argument stands that is no flag, and no value of git's own flags.
fn subcommand(arguments: &[String]) -> Option<usize> {
    let is_value =
        |at: usize| at > 0 && is_listed("-C -c --git-dir --work-tree", &arguments[at - 1]);
    (0..arguments.len()).find(|&at| !arguments[at].starts_with('-') && !is_value(at))
}

/// A program's name without its folder, and for Python without its version.
fn name_of(word: &str) -> &str {
    let name = word.rsplit('/').next().unwrap_or(word);
    if name.starts_with("python") { "python" } else { name }
}

fn known(name: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| is_listed(program.names, name))
}

fn is_wrapper(name: &str) -> bool {
    is_listed(WRAPPERS, name)
}
