//! How the model's own git commands run when nobody has been asked: in the project's repository alone,
//! and with every program turned off that its config or its attributes could start.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use itertools::Itertools;

use super::{NO_FETCH, Repository};

/// `/dev/null` stands for a program that cannot be started, and for a folder with no hooks.
const SETTINGS: &str = "core.fsmonitor=false core.hooksPath=/dev/null log.showSignature=false \
    gpg.program=/dev/null gpg.openpgp.program=/dev/null gpg.x509.program=/dev/null \
    gpg.ssh.program=/dev/null diff.submodule=short status.submoduleSummary=false \
    submodule.recurse=false stash.showPatch=false";
/// An empty command is no filter.
const FILTER_SETTINGS: [&str; 4] = ["clean=", "smudge=", "process=", "required=false"];
/// How long a question to git may take, and how many bytes its answer may have.
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_BYTES: u64 = 32 << 20;

/// git, as it is to be started in one folder.
pub struct Guarded {
    folder: PathBuf,
    /// All of its environment.
    pub variables: Vec<(String, String)>,
    /// What goes between `git` and the subcommand.
    pub options: Vec<String>,
    /// Whether its config names hooks, which a write of the index would start.
    pub has_hooks: bool,
}

/// What git has printed, and how it has ended.
pub struct Answer {
    pub is_ok: bool,
    pub text: String,
}

impl Repository {
    /// How to start git in `folder` with just these `variables`. `None` if it would find another
    /// repository there, or would take other files for this one's.
    pub fn guarded(&self, folder: &Path, mut variables: Vec<(String, String)>) -> Option<Guarded> {
        variables.extend(NO_FETCH.map(|(name, value)| (name.into(), value.into())));
        let options = vec!["--no-pager".into(), "--no-optional-locks".into()];
        let mut git = Guarded { folder: folder.into(), variables, options, has_hooks: false };
        for setting in SETTINGS.split(' ') {
            git.set(setting);
        }
        let found = git.output(&["rev-parse", "--show-toplevel", "--absolute-git-dir"])?;
        let own = [self.top.clone(), self.git_folder().canonicalize().ok()?];
        if !found.lines().map(PathBuf::from).eq(own) {
            return None;
        }
        let keys = git.output(&["config", "-z", "--name-only", "--list"])?;
        git.has_hooks = keys.split('\0').any(|key| key.starts_with("hook."));
        let filters =
            keys.split('\0').filter_map(|key| key.strip_prefix("filter.")?.rsplit_once('.'));
        for name in filters.map(|(name, _)| name).unique() {
            // No setting on the command line can have such a name.
            if name.contains(['=', char::REPLACEMENT_CHARACTER]) {
                return None;
            }
            for setting in FILTER_SETTINGS {
                git.set(&format!("filter.{name}.{setting}"));
            }
        }
        Some(git)
    }
}

impl Guarded {
    /// Adds a setting of the form `name=value`, which outranks every config file.
    pub fn set(&mut self, setting: &str) {
        self.options.extend(["-c".into(), setting.into()]);
    }

    /// What git prints for `arguments`, if it succeeds.
    pub fn output(&self, arguments: &[impl AsRef<str>]) -> Option<String> {
        self.ask(arguments).filter(|answer| answer.is_ok).map(|answer| answer.text)
    }

    /// Runs git. `None` if it cannot be started, takes too long or says too much.
    pub fn ask(&self, arguments: &[impl AsRef<str>]) -> Option<Answer> {
        let mut command = Command::new("git");
        command.current_dir(&self.folder).env_clear().envs(self.variables.iter().cloned());
        command.args(&self.options).args(arguments.iter().map(AsRef::as_ref));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        let (printed, (sender, receiver)) = (child.stdout.take(), mpsc::channel());
        let read = move || {
            let mut bytes = Vec::new();
            let count = printed?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
            ((count as u64) < MAX_BYTES).then(|| sender.send(bytes).ok())?
        };
        let reader = std::thread::Builder::new().spawn(read);
        let bytes = reader.ok().and_then(|_| receiver.recv_timeout(TIMEOUT).ok());
        if bytes.is_none() {
            let _ = child.kill();
        }
        let is_ok = child.wait().ok()?.success();
        Some(Answer { is_ok, text: String::from_utf8_lossy(&bytes?).into() })
    }
}
