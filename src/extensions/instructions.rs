//! Files of instructions such as AGENTS.md, with what they import, and rules that apply by path.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use super::front_matter::Document;
use super::places::Source;
use super::{Entry, Kind, Places, Report, State, Trust};
use crate::config::Glob;
use crate::locale::t;
use crate::os;

const OVERRIDE: &str = "AGENTS.override.md";
/// The files of one folder, in the order in which the model gets them.
const NAMES: [&str; 5] =
    [OVERRIDE, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
const RULES: &str = ".claude/rules";
const AT_HOME: [&str; 3] = [".claude/CLAUDE.md", ".codex/AGENTS.md", ".config/opencode/AGENTS.md"];
const LARGEST: u64 = 4 << 20;
/// How many imports may lead from a file of instructions to another file.
const MOST_HOPS: usize = 4;
const MOST_FILES: usize = 500;

pub struct InstructionFile {
    pub label: String,
    pub text: String,
    pub scope: Scope,
}

/// The files that some instructions are for.
#[derive(Clone, Default)]
pub struct Scope {
    /// The folder that `globs` are relative to.
    folder: PathBuf,
    globs: Vec<Glob>,
    /// The globs in words for the model. With none, the instructions always apply.
    pub patterns: Vec<String>,
}

/// The files that have been loaded so far, each once.
pub struct Instructions {
    pub files: Vec<InstructionFile>,
    pub report: Report,
    places: Places,
    /// Where each of them really is, with the patterns that it has been loaded for.
    seen: HashSet<(PathBuf, Vec<String>)>,
}

impl Scope {
    fn new(places: &Places, folder: &Path, patterns: &[String]) -> anyhow::Result<Self> {
        let globs = patterns.iter().map(|pattern| Glob::try_from(pattern.clone())).try_collect()?;
        let lead = places.label(folder);
        let lead = if lead.is_empty() || lead.ends_with('/') { lead } else { lead + "/" };
        let patterns = patterns.iter().map(|pattern| format!("{lead}{pattern}")).collect();
        Ok(Self { folder: folder.into(), globs, patterns })
    }

    /// Whether it has globs, and the absolute `path` matches one.
    pub fn covers(&self, path: &Path) -> bool {
        let relative = path.strip_prefix(&self.folder).ok().and_then(Path::to_str);
        relative.is_some_and(|path| self.globs.iter().any(|glob| glob.matches(path)))
    }
}

impl Instructions {
    /// The user's own files, and those from the top of the repository down to the project.
    pub fn outer(places: &Places) -> Self {
        let (files, report, seen) = Default::default();
        let mut all = Self { files, report, places: places.clone(), seen };
        let own = ["AGENTS.md", "CLAUDE.md"].map(|name| places.config().join(name));
        for file in chain!(own, places.at_home(&AT_HOME)).filter(|file| file.path.exists()) {
            all.load(&file, &Scope::default(), None, &[]);
        }
        for rule in places.at_home(&[RULES]).iter().flat_map(Source::markdown_files) {
            all.load(&rule, &Scope::default(), Some(places.workspace.root()), &[]);
        }
        for folder in places.project_folders().iter().rev() {
            all.load_folder(folder, &Scope::default());
        }
        all
    }

    /// Adds the files in `folder`, which is below the project's.
    pub fn add_nested(&mut self, folder: &Path) {
        let folder = Source { path: self.places.workspace.root().join(folder), is_projects: true };
        let scope = Scope::new(&self.places, &folder.path, &["**".into()]).unwrap_or_default();
        self.load_folder(&folder, &scope);
    }

    /// The folder below the project's whose instructions the file at the relative `path` is among, if there is one.
    pub fn folder_of(path: &Path) -> Option<&Path> {
        let own =
            path.ancestors().find(|it| it.ends_with(RULES) || it.ends_with(".claude/CLAUDE.md"));
        let folder = match own {
            Some(own) => own.ancestors().nth(2),
            None => path.parent().filter(|_| NAMES.iter().any(|name| path.ends_with(name))),
        };
        folder.filter(|folder| folder.file_name().is_some())
    }

    /// Whether the file at `real` has been loaded for all that `scope` covers.
    fn has(&self, real: &Path, scope: &Scope) -> bool {
        [Vec::new(), scope.patterns.clone()]
            .into_iter()
            .any(|it| self.seen.contains(&(real.into(), it)))
    }

    fn load_folder(&mut self, folder: &Source, scope: &Scope) {
        let is_overridden = folder.join(OVERRIDE).path.exists();
        for name in NAMES.into_iter().filter(|name| folder.join(name).path.exists()) {
            if name == "AGENTS.md" && is_overridden {
                let entry = Entry::of_file(Kind::Instructions, &self.places, &folder.join(name));
                self.report.add(entry.with(State::Off(t!("extension-shadowed", other = OVERRIDE))));
            } else {
                self.load(&folder.join(name), scope, None, &[]);
            }
        }
        for rule in Some(folder.join(RULES))
            .filter(|it| it.path.exists())
            .iter()
            .flat_map(Source::markdown_files)
        {
            self.load(&rule, scope, Some(&folder.path), &[]);
        }
    }

    /// Loads `file` and its imports. If it is a rule, its own globs are relative to `rule_folder`.
    /// `importers` are the files that have led to it.
    fn load(
        &mut self,
        file: &Source,
        scope: &Scope,
        rule_folder: Option<&Path>,
        importers: &[PathBuf],
    ) {
        let real = file.path.canonicalize().unwrap_or(file.path.clone());
        if self.has(&real, scope)
            || !self.seen.insert((real.clone(), scope.patterns.clone()))
            || self.report.skips(Kind::Instructions, &self.places, file)
        {
            return;
        }
        let mut entry = Entry::of_file(Kind::Instructions, &self.places, file);
        let (text, scope) = match self.read(file, scope, rule_folder) {
            Ok((text, _)) if text.is_empty() => return,
            Ok(read) => read,
            Err(error) => return self.report.add(entry.with(State::of(&error))),
        };
        if let Some(same) =
            self.files.iter().find(|it| it.text == text && it.scope.patterns == scope.patterns)
        {
            return self
                .report
                .add(entry.with(State::Off(t!("extension-same", other = &same.label))));
        }
        entry.cost = if scope.patterns.is_empty() { (text.len(), 0) } else { (0, text.len()) };
        let importer = importers
            .last()
            .map(|it| t!("extension-imported-by", importer = self.places.label(it)));
        let paths = (!scope.patterns.is_empty())
            .then(|| t!("extension-for-paths", paths = scope.patterns.join(", ")));
        entry.note = chain(importer, paths).join(" · ");
        let imports = imports_in(&text);
        self.files.retain(|file| file.label != entry.name || !scope.patterns.is_empty());
        self.files.push(InstructionFile { label: entry.name.clone(), text, scope: scope.clone() });
        self.report.add(entry);
        let chain = [importers, &[real]].concat();
        for written in imports {
            if let Some(imported) = self.admit(file, &written, &chain, &scope) {
                self.load(&imported, &scope, None, &chain);
            }
        }
    }

    fn read(
        &self,
        file: &Source,
        scope: &Scope,
        rule_folder: Option<&Path>,
    ) -> anyhow::Result<(String, Scope)> {
        anyhow::ensure!(self.files.len() < MOST_FILES, t!("extension-too-many", most = MOST_FILES));
        let text = self.places.read(file, LARGEST)?;
        let Some(folder) = rule_folder else { return Ok((text.trim().into(), scope.clone())) };
        let document = Document::parse(&text)?;
        let scope = match [document.list("paths"), document.list("globs")].concat().as_slice() {
            [] => scope.clone(),
            patterns => Scope::new(&self.places, folder, patterns)?,
        };
        Ok((document.body.into(), scope))
    }

    /// The file that `importer` means by `written`, if it may be loaded. `chain` ends with where `importer` really is.
    fn admit(
        &mut self,
        importer: &Source,
        written: &str,
        chain: &[PathBuf],
        scope: &Scope,
    ) -> Option<Source> {
        let (places, own) = (&self.places, chain.last()?);
        let bare =
            written.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '*', '"', '\'']);
        let bare = bare.split('#').next().unwrap_or(bare);
        let folders = [importer.path.parent()?, own.parent()?];
        let candidates = [written, bare].into_iter().cartesian_product(folders);
        let mut paths = candidates
            .flat_map(|(name, folder)| folder.join(os::expand_home(name.as_ref())).canonicalize());
        let Some(real) = paths.next() else {
            // Anything else may as well be a package, a decorator or a person.
            let entry = Entry::new(Kind::Instructions, format!("@{bare}"), places, importer);
            let is_file_name =
                bare.ends_with(".md") || bare.starts_with(['.', '~']) && bare.contains('/');
            self.report
                .entries
                .extend(is_file_name.then(|| entry.with(State::Broken(t!("extension-no-file")))));
            return None;
        };
        let mut entry = Entry::new(Kind::Instructions, places.label(&real), places, importer);
        // What a project's file has led to can lead further, wherever it is.
        let is_cloned = chain.iter().any(|path| path.starts_with(&places.top));
        let is_inside = real.starts_with(&places.top);
        if chain.contains(&real) {
            let circle = chain.iter().skip_while(|path| **path != real).chain([&real]);
            entry.name = format!("@{bare}");
            entry.state = State::Broken(t!(
                "extension-circle",
                files = circle.map(|it| places.label(it)).join(" → ")
            ));
        } else if real.is_dir() || self.has(&real, scope) {
            return None;
        } else if chain.len() > MOST_HOPS {
            entry.state = State::Broken(t!("extension-too-deep", most = MOST_HOPS));
        } else if places.is_secret(&real) || is_cloned && !is_inside {
            entry.note = if places.is_secret(&real) {
                t!("read-likely-secret")
            } else {
                t!("read-outside-project")
            };
            entry.state = Trust::read(places)
                .state_of(&json!(["import", real.to_string_lossy()]), &Default::default());
        }
        if entry.state != State::Loaded {
            self.report.add(entry);
            return None;
        }
        Some(Source { path: real, is_projects: is_inside })
    }
}

/// The words after an @ in the Markdown `text`, outside its code and its comments.
fn imports_in(text: &str) -> Vec<String> {
    let (mut prose, mut done) = (String::new(), 0);
    for (event, place) in Parser::new(text).into_offset_iter() {
        let is_code = matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
        let is_comment = matches!(event, Event::InlineHtml(_) | Event::Start(Tag::HtmlBlock))
            && text[place.clone()].starts_with("<!--");
        if (is_code || is_comment) && place.start >= done {
            prose.extend([&text[done..place.start], " "]);
            done = place.end;
        }
    }
    let prose = (prose + &text[done..]).replace("\\ ", "\0");
    let words = prose.split(|sign: char| sign.is_whitespace() || "，。；：（）".contains(sign));
    let paths =
        words.filter_map(|word| word.trim_start_matches(['(', '[', '*', '"']).strip_prefix('@'));
    let paths = paths.filter_map(|path| path.split("](").next()).filter(|path| !path.is_empty());
    paths.map(|path| path.replace('\0', " ")).unique().take(MOST_FILES).collect()
}
