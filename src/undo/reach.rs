//! What a command line may change, as far as its text tells. It decides whether a warning is worth showing.

use std::path::{Path, PathBuf};

use super::ChangeLog;
use super::evidence::CommandLine;
use crate::plain::is_listed;
use crate::workspace::checkpoint::Reach;

/// git's subcommands that change its history, its refs or its config.
const HISTORY: &str = "am branch checkout cherry-pick commit config filter-branch filter-repo gc merge \
    notes prune pull rebase reflog remote reset revert stash submodule switch tag update-ref worktree";
/// Programs whose work is done on the system or on another machine.
const ELSEWHERE: &str = "sudo doas su apt apt-get dnf yum pacman apk brew snap pipx rustup systemctl \
    launchctl crontab ssh scp sftp docker podman kubectl helm terraform tofu pulumi ansible-playbook \
    aws gcloud az gh glab psql mysql mongosh redis-cli dropdb createdb twine";
/// The verbs with which those programs only show something.
const SHOWING: &str =
    "ps images logs inspect list ls view get describe status diff show search version";
/// Programs that start the one that follows.
const WRAPPERS: &str = "timeout time env nice nohup command python python3";
/// The same for a program with one of some arguments.
const ELSEWHERE_WITH: [(&str, &str); 6] = [
    ("git", "push send-email --global --system"),
    ("npm pnpm yarn bun", "publish unpublish -g --global global"),
    ("cargo go gem make", "install uninstall publish push deploy"),
    ("pip pip3", "--user --break-system-packages"),
    ("uv poetry", "publish tool --system"),
    (
        "curl wget",
        "-X --request -d --data --data-raw --json -F --form -T --upload-file --post-data",
    ),
];

impl ChangeLog {
    /// What the shell may change with the line `text`, which starts in `folder`.
    pub fn reach(&self, text: &str, folder: &Path) -> Reach {
        let (line, top) = (CommandLine::parse(text, folder), self.workspace.root());
        let mut reach = Reach::default();
        // A path is taken from each folder that the line may be in, so one after this would seem to be inside.
        let leaves_for_home = text
            .split(['&', ';', '\n'])
            .any(|part| ["cd", "cd ~", "cd $HOME"].contains(&part.trim()));
        reach.has_outside = leaves_for_home && !line.only_reads();
        for word in line.statements.iter().flat_map(|statement| &statement.written) {
            self.add_path(word, &line, &mut reach);
        }
        for (name, arguments) in
            line.unknown.iter().filter_map(|words| unwrapped(words).split_first())
        {
            let is_in = |list, word: &str| {
                is_listed(list, word) || word.starts_with("-X") && is_listed(list, "-X")
            };
            let has = |list| arguments.iter().any(|word| is_in(list, word));
            let mut verbs = arguments.iter().filter(|word| !word.starts_with('-')).take(2);
            let only_shows =
                !is_listed("sudo doas su ssh", name) && verbs.any(|verb| is_listed(SHOWING, verb));
            let is_log =
                arguments.first().is_some_and(|verb| is_listed("log grep show diff", verb));
            reach.is_anywhere |= name != "cd";
            reach.has_history |= name == "git" && has(HISTORY) && !is_log && !has("--list");
            reach.has_outside |= is_listed(ELSEWHERE, name) && !only_shows
                || ELSEWHERE_WITH.iter().any(|(names, words)| is_listed(names, name) && has(words));
            // Most of its words are no paths. One counts if it leads to something, or into a folder that is there.
            let is_place = |path: &PathBuf| {
                path.exists()
                    || path
                        .parent()
                        .is_some_and(|folder| folder.is_dir() && folder.parent().is_some())
            };
            let paths = arguments.iter().map(|word| word.rsplit('=').next().unwrap_or(word));
            let is_more_than_a_way = |word: &&str| {
                name != "cd" || !line.expanded(word).iter().any(|path| self.is_in(path))
            };
            for word in paths
                .filter(is_more_than_a_way)
                .filter(|word| line.expanded(word).iter().any(is_place))
            {
                self.add_path(word, &line, &mut reach);
            }
        }
        reach.is_anywhere |= !line.is_transparent && line.unknown.is_empty();
        reach.has_history |= reach.paths.iter().any(|path| path.starts_with(top.join(".git")));
        reach.paths = reach
            .paths
            .iter()
            .filter_map(|path| Some(path.strip_prefix(top).ok()?.into()))
            .collect();
        reach
    }

    /// Notes that `word` names something that may be written. After a `cd` it may stand for several paths.
    fn add_path(&self, word: &str, line: &CommandLine, reach: &mut Reach) {
        let word = if is_listed("~ $HOME ${HOME}", word) { "~/" } else { word };
        let paths = line.expanded(word);
        let located = paths.iter().filter_map(|path| self.workspace.locate(path.to_str()?));
        let located = Vec::from_iter(located);
        let is_outside = !located.is_empty() && !located.iter().any(|path| self.is_in(path));
        // A word such as sed's `/a/d` only looks like a path: not even its first folder is there.
        let first = PathBuf::from_iter(Path::new(word).components().take(2));
        let is_path = first.is_relative() || first.exists();
        reach.has_outside |= is_outside && is_path && !is_scratch(word.as_ref());
        reach.paths.extend(located);
    }

    fn is_in(&self, path: &Path) -> bool {
        let real = path.to_str().and_then(|path| self.workspace.locate(path));
        real.is_some_and(|real| real.starts_with(self.workspace.root()))
    }
}

/// `words` from the program that does the work, which follows any wrapper and its settings.
fn unwrapped(words: &[String]) -> &[String] {
    let is_setting = |word: &String| {
        is_listed(WRAPPERS, word)
            || word.contains('=')
            || word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
    };
    let is_script = words.first().is_some_and(|name| name.starts_with("python"))
        && words.get(1).is_none_or(|flag| flag != "-m");
    match words.iter().position(|word| !is_setting(word)) {
        Some(start) if !is_script => &words[start..],
        _ => words,
    }
}

/// Whether nobody would miss what is at `path`, as it is a device, or a file for the moment in the temp folder.
fn is_scratch(path: &Path) -> bool {
    let is_in = |temp: &Path| {
        path.starts_with(temp) && !path.exists() || path.parent() == Some(temp) && path.is_file()
    };
    let is_stream = path
        .to_str()
        .is_some_and(|path| is_listed("/dev/null /dev/stdout /dev/stderr /dev/tty", path));
    is_stream || is_in("/tmp".as_ref()) || is_in(&std::env::temp_dir())
}
