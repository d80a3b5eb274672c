//! The files that a prompt names: by a path, by a bare name, as a module, or through a symbol.

pub mod excerpt;
mod mentions;
mod words;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

pub use excerpt::REWRITE_BYTES;
pub use mentions::{MOST_MENTIONS, mentions};
use words::is_file_name;
pub use words::{Word, is_question, prose, symbol_names, words};

use crate::code::{Scope, is_peripheral};
use crate::plain::is_listed;
use crate::syntax;
use crate::workspace::{ProjectPath, Workspace};

/// The listing stops here, and goes by what it has seen.
const LISTING_TIME: Duration = Duration::from_millis(300);
/// Of the files that one name may mean.
const MOST_NAMESAKES: usize = 4;

/// The project's files, listed when they are first needed.
pub struct Listing<'a> {
    workspace: &'a Workspace,
    /// Files that count as there although they may be gone.
    former: &'a [String],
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
            let all = self.workspace.files(&ProjectPath::top(), None).into_iter().flatten();
            let in_time = all.take_while(|_| Instant::now() < deadline);
            let mut files =
                Vec::from_iter(in_time.filter_map(|path| path.into_os_string().into_string().ok()));
            let is_whole = Instant::now() < deadline;
            let is_gone = |path: &&String| !self.workspace.root().join(path).exists();
            files.extend(self.former.iter().filter(is_gone).cloned());
            (files, is_whole)
        })
    }

    /// For each name of a file in `task`, the files that it may mean. They need not exist.
    pub fn named_in(&self, task: &str) -> Vec<Vec<String>> {
        let mut named = Vec::new();
        // Such names are not single words, so they are looked for whole.
        let is_unusual =
            |name: &&str| name.contains('.') && (!name.is_ascii() || name.contains(' '));
        let mut rest = crate::plain::clip(task, 8 << 10).into_owned();
        if rest.contains('.') && (!rest.is_ascii() || rest.contains(['"', '\'', '`', '@'])) {
            for file in self.files() {
                let name = file.rsplit('/').next().filter(is_unusual);
                if let Some(name) = name.filter(|name| rest.contains(name)) {
                    rest = rest.replace(file, " ").replace(name, " ");
                    named.push(vec![file.clone()]);
                }
            }
        }
        for word in words(&rest) {
            let meant = self.meant_by(&word);
            if !meant.is_empty() && !named.contains(&meant) {
                named.push(meant);
            }
        }
        named
    }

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
            let has_stem = |file: &&String| {
                Path::new(file).file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(word.text))
            };
            let topmost = likeliest(self.files().iter().filter(has_stem)).into_iter().next();
            if let Some(file) = topmost {
                return vec![file];
            }
        }
        // `shop.cart.add` is in the module `shop/cart`, or else in `shop`.
        let module = word.text.replace('.', "/");
        let modules = Path::new(&module).ancestors().filter(|module| module.file_name().is_some());
        let mut found = modules
            .filter(|_| word.may_be_module)
            .take(if word.text.contains('.') { 3 } else { 1 })
            .map(|module| {
                likeliest(self.files().iter().filter(|file| is_module(file.as_ref(), module)))
            });
        found.find(|files| !files.is_empty()).unwrap_or_default()
    }

    /// The files whose paths end with the names of `path`, in any letter case.
    fn ending_in(&self, path: &str) -> Vec<String> {
        let path = path.to_lowercase();
        likeliest(
            self.files().iter().filter(|file| Path::new(&file.to_lowercase()).ends_with(&path)),
        )
    }

    /// The files that may be meant by `path`, which does not exist: it has a wrong folder, or the plural's s.
    fn near_misses(&self, path: &Path) -> Vec<String> {
        let [Some(stem), Some(extension)] =
            [path.file_stem(), path.extension()].map(|part| part?.to_str())
        else {
            return Vec::new();
        };
        let folder = path.parent().filter(|folder| self.workspace.root().join(folder).is_dir());
        let other = stem.strip_suffix('s').map_or(format!("{stem}s"), String::from);
        let stems = folder.is_none().then_some(stem).into_iter().chain([other.as_str()]);
        let name = |stem| folder.unwrap_or("".as_ref()).join(format!("{stem}.{extension}"));
        stems.flat_map(|stem| self.ending_in(&name(stem).to_string_lossy())).collect()
    }
}

/// Where each of `names` is defined and used, as far as that is found within `time`.
pub fn symbols(workspace: &Workspace, names: &[&str], time: Duration) -> Vec<Symbol> {
    if names.is_empty() {
        return Vec::new();
    }
    let deadline = Instant::now() + time;
    let stop = || Instant::now() > deadline;
    let found = Scope::of(workspace, &stop).symbols(names).unwrap_or_default();
    let files = Vec::from_iter(found.files.iter().filter_map(|file| {
        let defined = file.hits.iter().filter(|hit| hit.defines).map(|hit| hit.name);
        Some((file.path.to_str()?.to_owned(), HashSet::<usize>::from_iter(defined), &file.hits))
    }));
    let symbol = |name: usize| {
        let definers = files.iter().filter(|(_, defined, _)| defined.contains(&name));
        // Of all that define `add`, `Cart.add` means the one that defines `Cart` too.
        let most = definers.clone().map(|(_, defined, _)| defined.len()).max();
        let definers = definers.filter(|(_, defined, _)| Some(defined.len()) == most);
        let users = files.iter().filter(|(.., hits)| hits.iter().any(|hit| hit.name == name));
        Symbol {
            definers: likeliest(definers.map(|(path, ..)| path)),
            users: users.map(|(path, ..)| path.clone()).collect(),
        }
    };
    (0..names.len()).map(symbol).filter(|symbol| !symbol.definers.is_empty()).collect()
}

/// Tests and examples count only where there is nothing else.
fn likeliest<'a>(files: impl Iterator<Item = &'a String>) -> Vec<String> {
    let (peripheral, central): (Vec<_>, Vec<_>) =
        files.partition(|file| is_peripheral(file.as_ref()));
    let mut files = if central.is_empty() { peripheral } else { central };
    files.sort_by_key(|file| file.matches('/').count());
    files.into_iter().take(MOST_NAMESAKES).cloned().collect()
}

fn is_module(file: &Path, module: &Path) -> bool {
    let is_code = syntax::code_language(file).is_some() || syntax::is_other_code(file);
    is_code && file.with_extension("").ends_with(module)
}

/// Whether people call a file so, with no extension: `README`, `the changelog`.
fn is_customary_name(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_uppercase())
        || is_listed("readme changelog dockerfile makefile", &word.to_lowercase())
}
