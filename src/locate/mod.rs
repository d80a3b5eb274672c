//! The files that a prompt names: by a path, by a bare name, as a module, or through a symbol.

pub mod excerpt;
mod fences;
mod mentions;
mod words;

use std::cell::OnceCell;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;

pub use excerpt::REWRITE_BYTES;
pub use fences::{ends_in_fence, unfenced};
pub use mentions::{MOST_MENTIONS, mentions};
pub use words::{
    Word, is_change_verb, is_file_name, is_kind_of_symbol, is_polite_request, is_question, prose,
    quotations, symbol_names, words,
};

use crate::code::{FileHits, Scope, is_peripheral, project_files};
use crate::plain::{self, is_listed};
use crate::syntax;
use crate::workspace::{Text, Workspace};

/// The time limit for listing the files. After it, those seen so far are used.
const LISTING_TIME: Duration = Duration::from_millis(300);
/// The most files that one name may mean.
const MOST_NAMESAKES: usize = 4;

/// The project's files, listed when they are first needed.
pub struct Listing<'a> {
    workspace: &'a Workspace,
    /// Files that count as there although they may be gone.
    former: &'a [String],
    /// The files, and whether that is all of them.
    listed: OnceCell<(Vec<String>, bool)>,
}

/// The files that have one name from the prompt in their code.
pub struct Symbol {
    pub definers: Vec<String>,
    pub users: Vec<String>,
}

impl<'a> Listing<'a> {
    pub fn new(workspace: &'a Workspace, former: &'a [String]) -> Self {
        Self { workspace, former, listed: OnceCell::new() }
    }

    pub fn files(&self) -> &[String] {
        &self.listed().0
    }

    pub fn is_whole(&self) -> bool {
        self.listed().1
    }

    fn listed(&self) -> &(Vec<String>, bool) {
        self.listed.get_or_init(|| {
            let deadline = Instant::now() + LISTING_TIME;
            let in_time = project_files(self.workspace).take_while(|_| Instant::now() < deadline);
            let mut files = Vec::from_iter(in_time);
            let is_whole = Instant::now() < deadline;
            let is_gone = |path: &&String| !self.workspace.root().join(path).exists();
            files.extend(self.former.iter().filter(is_gone).cloned());
            (files, is_whole)
        })
    }

    /// For each name of a file in `task`, the files that it may mean. They need not exist.
    pub fn named_in(&self, task: &str) -> Vec<Vec<String>> {
        let (mut named, mut rest) = (Vec::new(), plain::clip(task, 8 << 10).into_owned());
        // A name with a blank or a character beyond ASCII is not one word, so it is looked for whole.
        if rest.contains('.') && (!rest.is_ascii() || rest.contains(['"', '\'', '`', '@'])) {
            for file in self.files() {
                let name = file.rsplit('/').next().unwrap_or(file);
                let is_unusual = name.contains('.') && (!name.is_ascii() || name.contains(' '));
                if is_unusual && rest.contains(name) {
                    rest = rest.replace(file, " ").replace(name, " ");
                    named.push(vec![file.clone()]);
                }
            }
        }
        named.extend(words(&rest).iter().map(|word| self.meant_by(word)));
        named.into_iter().filter(|files| !files.is_empty()).unique().collect()
    }

    /// The files that `word` may mean, as a path, a file's name or a module.
    fn meant_by(&self, word: &Word) -> Vec<String> {
        let Ok(path) = self.workspace.resolve(word.text).map(|path| path.to_string()) else {
            return Vec::new();
        };
        if self.workspace.root().join(&path).is_file() || self.former.contains(&path) {
            return vec![path];
        }
        if word.text.contains('.') {
            let namesakes = self.ending_in(&path);
            if !namesakes.is_empty() {
                return namesakes;
            } else if is_file_name(word.text) {
                return [self.near_misses(path.as_ref()), vec![path]].concat();
            }
        } else if is_customary_name(word.text) {
            let topmost = self.likeliest(|file| {
                file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(word.text))
            });
            if let Some(file) = topmost.into_iter().next() {
                return vec![file];
            }
        }
        // `shop.cart.add` is in the module `shop/cart`, or else in `shop`.
        let (module, most) =
            (word.text.replace('.', "/"), if word.text.contains('.') { 3 } else { 1 });
        let modules = Path::new(&module).ancestors().filter(|module| module.file_name().is_some());
        let modules = modules.take(most).filter(|_| word.may_be_module);
        let mut found = modules.map(|module| self.likeliest(|file| is_module(file, module)));
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// The likeliest of the files that `fits` accepts.
    fn likeliest(&self, fits: impl Fn(&Path) -> bool) -> Vec<String> {
        likeliest(self.files().iter().map(String::as_str).filter(|file| fits(file.as_ref())))
    }

    /// The files whose paths end with the names of `path`, in any letter case.
    fn ending_in(&self, path: &str) -> Vec<String> {
        let path = path.to_lowercase();
        self.likeliest(|file| Path::new(&file.to_string_lossy().to_lowercase()).ends_with(&path))
    }

    /// The files that may be meant by `path`, which does not exist: it has a wrong folder, or the plural's s.
    fn near_misses(&self, path: &Path) -> Vec<String> {
        let [stem, extension] = [path.file_stem(), path.extension()].map(|part| part?.to_str());
        let (Some(stem), Some(extension)) = (stem, extension) else { return Vec::new() };
        let folder = path.parent().filter(|folder| self.workspace.root().join(folder).is_dir());
        let other = stem.strip_suffix('s').map_or(format!("{stem}s"), String::from);
        let stems = folder.is_none().then_some(stem).into_iter().chain([other.as_str()]);
        let name = |stem| folder.unwrap_or("".as_ref()).join(format!("{stem}.{extension}"));
        stems.flat_map(|stem| self.ending_in(&name(stem).to_string_lossy())).collect()
    }
}

/// Where each of `names` is defined and used, as far as that is found within `time`.
pub fn symbols(workspace: &Workspace, names: &[&str], time: Duration) -> Vec<Symbol> {
    let files = hits(workspace, names, time);
    let defined = |file: &FileHits| {
        Vec::from_iter(file.hits.iter().filter(|hit| hit.defines).map(|hit| hit.name).unique())
    };
    let symbol = |name: usize| {
        let users = files.iter().filter(|file| file.hits.iter().any(|hit| hit.name == name));
        let definers = users.clone().filter(|file| defined(file).contains(&name));
        // Of all that define `add`, `Cart.add` means the one that defines `Cart` too.
        let definers = definers.max_set_by_key(|file| defined(file).len());
        Symbol {
            definers: likeliest(definers.iter().filter_map(|file| file.path.to_str())),
            users: users.filter_map(|file| file.path.to_str()).map(String::from).collect(),
        }
    };
    (0..names.len()).map(symbol).filter(|symbol| !symbol.definers.is_empty()).collect()
}

/// The files that have `name` in their code, as far as those are found within `time`.
pub fn users(workspace: &Workspace, name: &str, time: Duration) -> Vec<String> {
    let files = hits(workspace, &[name], time);
    files.iter().filter_map(|file| file.path.to_str()).map(String::from).collect()
}

fn hits(workspace: &Workspace, names: &[&str], time: Duration) -> Vec<FileHits> {
    let deadline = Instant::now() + time;
    let stop = || Instant::now() > deadline;
    Scope::of(workspace, &stop).symbols(names).unwrap_or_default().files
}

/// Reads a file, unless it may be a secret. Such a file goes to a model only if the model asks for
/// it, where the user can see that.
pub fn read_unless_secret(workspace: &Workspace, path: &str) -> Option<Text> {
    let path = workspace.resolve(path).ok()?;
    let name = path.as_str().rsplit('/').next()?.to_lowercase();
    let has_sign =
        [".env", "secret", "credential", "password"].iter().any(|sign| name.contains(sign));
    (!has_sign && !workspace.is_secret(path.as_ref())).then(|| workspace.read(&path).ok())?
}

/// The topmost few of `files`. Tests and examples count only where there is nothing else.
fn likeliest<'a>(files: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut files = files.min_set_by_key(|file| is_peripheral(file.as_ref()));
    files.sort_by_key(|file| file.matches('/').count());
    files.into_iter().take(MOST_NAMESAKES).map(String::from).collect()
}

fn is_module(file: &Path, module: &Path) -> bool {
    syntax::is_code(file) && file.with_extension("").ends_with(module)
}

/// Whether `word` is a usual way to name a file without its extension: `README`, `the changelog`.
fn is_customary_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_uppercase())
        || is_listed("readme changelog dockerfile makefile", &word.to_lowercase())
}
