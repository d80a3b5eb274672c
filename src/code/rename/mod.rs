//! Renames a symbol so that the program does what it did, or says why it cannot be sure of that.
//!
//! Each file is scanned for what the name does there (`scan`, `languages`). Scopes and imports then
//! say which occurrences mean the renamed definitions (`targets`), and whether they can safely get
//! the new name (`plan`, `clash`). There is no type checker: a member changes only on evidence of its
//! receiver's type (`infer`, `type_index`) or by a name that is `distinctive`, and otherwise the
//! rename is refused.

mod clash;
mod distinctive;
mod infer;
mod languages;
mod modules;
mod occurrence;
mod plan;
mod request;
mod scan;
mod scopes;
mod site;
mod source;
mod targets;
mod type_index;
mod uses;

use std::collections::BTreeMap;
use std::path::Path;

use languages::Language;
pub use modules::Modules;
use plan::Plan;
pub use request::Request;
use scan::Scanner;
use source::{Family, Source};
use targets::Targets;

use super::names::has_word;
use super::reading::parser_input;
use crate::syntax::Stop;
use crate::workspace::Text;

/// Collects the files, and then works out the rename.
pub struct Rename<'a> {
    request: Request<'a>,
    modules: Modules,
    /// The files by the name of their language.
    families: BTreeMap<&'static str, Family>,
    /// Whether some file has the old name as a key of data or as an option.
    is_data: bool,
}

impl<'a> Rename<'a> {
    pub fn new(request: Request<'a>, modules: Modules) -> Self {
        Self { request, modules, families: BTreeMap::new(), is_data: false }
    }

    /// Takes note of a file with a grammar, and says whether it had to be kept. `None` if it could
    /// not be parsed and scanned within the limits.
    pub fn add(&mut self, path: &Path, text: Text, is_chosen: bool, stop: Stop) -> Option<bool> {
        let (language, source) = (Language::of(path)?, parser_input(&text));
        let Request { old, new, .. } = self.request;
        let family = self.families.entry(language.name).or_default();
        let imports_all = (language.imports_all)(&source, &self.modules);
        family.merges_modules |= imports_all && !language.has_module_paths
            || language.lists_exports && source.contains("export * from");
        self.is_data = self.is_data || distinctive::is_data(&source, old);
        if !has_word(&text, old) && !has_word(&text, new) {
            return Some(false);
        }
        let scanner = Scanner::parse(path, &source, &self.modules, stop)?;
        let (old, new) = (scanner.uses(old)?, scanner.uses(new)?);
        let (path, outside_callees) = (path.into(), scanner.outside_callees(&old));
        let source =
            Source { path, text, is_chosen, language, old, new, imports_all, outside_callees };
        family.sources.push(source);
        Some(true)
    }

    /// Says whether the types of some receivers depend on definitions that are not known yet. Every
    /// source file is then to be shown to [`Self::learn`].
    pub fn has_questions(&mut self) -> bool {
        let mut has_questions = false;
        for Family { sources, type_index, .. } in self.families.values_mut() {
            has_questions |=
                type_index.ask(sources.iter().flat_map(|source| &source.old.occurrences));
        }
        has_questions
    }

    /// Looks in one file for the definitions that [`Self::has_questions`] asks about.
    pub fn learn(&mut self, path: &Path, text: &Text, stop: Stop) {
        let family = Language::of(path).and_then(|language| self.families.get_mut(language.name));
        if let Some(family) = family {
            family.type_index.learn(path, text, &self.modules, stop);
        }
    }

    /// Works out the files that change. The error is for the model.
    pub fn plan(&self) -> Result<Plan<'_>, String> {
        let mut plan = Vec::new();
        for family in self.families.values() {
            if let Some(targets) = Targets::choose(self.request, family, self.is_data) {
                plan.extend(plan::of(&targets)?);
            }
        }
        plan.sort_by_key(|(source, _)| &source.path);
        let sources = self.families.values().flat_map(|family| &family.sources);
        let uses = sources.filter_map(|source| Some((source, source.old.occurrences.first()?)));
        let first = uses.min_by_key(|(source, _)| &source.path);
        let Some((source, found)) = first.filter(|_| plan.is_empty()) else { return Ok(plan) };
        let owner = self.request.owner.map(|owner| format!("{owner}.")).unwrap_or_default();
        let (old, place) = (self.request.old, source.place(found.place.start));
        Err(format!(
            "`{owner}{old}` is not defined in those files. At {place} it is an import, a module, a key or something else's name. To change only its uses, use mode ast or text."
        ))
    }
}
