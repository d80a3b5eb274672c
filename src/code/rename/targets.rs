//! Decides which of the things that have the name are meant, and so which occurrences change.

use std::collections::HashSet;

use super::distinctive::is_distinctive;
use super::languages::Language;
use super::modules::names_of;
use super::occurrence::{Class, Kind, Module, Occurrence, Receiver, Role};
use super::request::Request;
use super::scopes::Scope;
use super::source::{Family, Source};
use crate::code::names::{has_word, is_capitalised};
use crate::plain::is_listed;

/// The definitions that get the new name, among the files of one language.
pub struct Targets<'a> {
    pub request: Request<'a>,
    pub language: &'static Language,
    pub family: &'a Family,
    /// Whether top-level declarations are renamed.
    pub top: bool,
    /// Whether members are renamed.
    pub members: bool,
    /// Whether variables and parameters inside functions are renamed.
    locals: bool,
    /// The files that declare the name at their top.
    definers: Vec<&'a Source>,
    /// The modules in which the name means something else.
    other_modules: HashSet<&'a str>,
    /// The types whose member is meant.
    pub owners: HashSet<&'a str>,
    /// The other types that have a member of that name.
    rivals: HashSet<&'a str>,
    /// Whether values of other types have such a member too, so that an access has to show whose it
    /// means.
    is_shared: bool,
    /// Whether its name alone shows that a member is the renamed one.
    is_distinctive: bool,
    /// Whether object literals have to follow the member.
    has_signature: bool,
    /// The functions that take the renamed parameter by name.
    pub callees: HashSet<&'a str>,
}

/// Why an occurrence can be neither renamed nor left. It completes "There it …".
pub type Doubt = &'static str;

/// The doubt about a member whose owner cannot be told.
pub const UNTYPED: Doubt =
    "is a member of a value whose type is not plain to see, and may be another object's";
const UNKNOWN_CALLEE: Doubt =
    "is a keyword argument of a call that may or may not reach the renamed parameter";

impl<'a> Targets<'a> {
    /// Decides which definitions are meant, if `family` has any files. A bare name means what is
    /// declared at the top of a file, if that is a function or a type. Else it means methods, else
    /// variables, and else fields and parameters.
    pub fn choose(request: Request<'a>, family: &'a Family, is_data: bool) -> Option<Self> {
        let (sources, language) = (&family.sources, family.sources.first()?.language);
        let chosen = || sources.iter().filter(|source| source.is_chosen);
        let kinds = || chosen().flat_map(|source| &source.old.scopes).flat_map(Scope::kinds);
        let mut own = Vec::from_iter(chosen().flat_map(Source::members));
        let owners = related_types(request.owner, own.iter().map(|(found, _)| &found.class));
        own.retain(|(found, _)| owners.contains(found.class.name.as_str()));
        let definers = Vec::from_iter(chosen().filter(|source| source.defines_at_top()));

        let is_item = |top: &Scope| top.kinds().any(Kind::is_item);
        let has_item = definers.iter().any(|source| source.old.top().is_none_or(is_item));
        let has_method = own.iter().any(|(_, member)| member.is_method);
        let is_tied = own.iter().any(|(_, member)| member.is_tied);
        let is_bare = request.owner.is_none();
        let are_members_meant = match has_item {
            true => language.has_implicit_self && has_method,
            false => has_method || !kinds().any(|kind| *kind == Kind::Variable),
        };
        let members = !own.is_empty() && (!is_bare || is_tied || are_members_meant);
        let only_methods = members && has_method && !has_item;
        let top = is_tied || is_bare && !definers.is_empty() && !only_methods;
        let locals = is_tied || is_bare && !only_methods && !top;

        let classes = sources.iter().flat_map(Source::members).map(|(found, _)| &*found.class.name);
        let rivals = HashSet::from_iter(classes.filter(|class| !owners.contains(class)));
        let has_signature =
            chosen().flat_map(Source::roles).any(|role| matches!(role, Role::Signature));
        let is_shared = is_listed(language.members, request.old)
            || !rivals.is_empty()
            || sources.iter().flat_map(Source::roles).any(|role| match role {
                Role::Access(receiver) => family.type_index.resolve(receiver) == Receiver::Foreign,
                Role::DataKey(_) => !has_signature,
                _ => false,
            });
        let mut callees = HashSet::new();
        for kind in kinds().filter(|_| locals) {
            if let Kind::Parameter(names) = kind {
                callees.extend(names.iter().map(String::as_str));
            }
        }
        // A data class takes its fields by name.
        own.retain(|(found, member)| members && found.function == 0 && !member.is_method);
        callees.extend(own.iter().map(|(found, _)| found.class.name.as_str()));
        Some(Self {
            request,
            language,
            family,
            top,
            members,
            locals,
            definers,
            other_modules: other_modules(sources),
            owners,
            rivals,
            is_shared,
            is_distinctive: is_distinctive(request.old) && (has_method || !is_data),
            has_signature,
            callees,
        })
    }

    /// Whether the member of the type `name` is renamed.
    pub fn is_owner(&self, name: &str) -> bool {
        self.members && self.owners.contains(name)
    }

    /// Whether `found`, which is in `source`, gets the new name.
    pub fn changes(&self, source: &Source, found: &Occurrence) -> Result<bool, Doubt> {
        match &found.role {
            _ if found.is_lexical() => match source.old.resolve(found) {
                Some(scope) => self.changes_scope(source, scope),
                None => Ok(self.reaches(source)),
            },
            Role::Imported(module) => Ok(self.provides(module)),
            Role::Export => match source.old.top() {
                Some(top) => self.changes_scope(source, top),
                None => Ok(self.top && source.is_chosen),
            },
            Role::Member(_) => Ok(self.is_owner(&found.class.name)),
            Role::Access(receiver) => self.changes_access(source, found, receiver),
            Role::Argument(callee) if self.callees.contains(callee.as_str()) => Ok(true),
            Role::Argument(callee) if self.may_forward(source, callee) => Err(UNKNOWN_CALLEE),
            Role::DataKey(receiver) if self.members && self.has_signature => {
                self.changes_member(found, receiver)
            }
            _ => Ok(false),
        }
    }

    /// Whether `callee` may hand a keyword argument on to a function whose parameter is renamed.
    fn may_forward(&self, source: &Source, callee: &str) -> bool {
        let is_built_in =
            is_listed(self.language.built_ins, callee) || is_listed(self.language.members, callee);
        let takes_its_own = is_built_in && !matches!(callee, "dict" | "update" | "replace");
        !self.callees.is_empty() && !takes_its_own && !source.outside_callees.contains(callee)
    }

    /// Whether the bindings of `scope`, which is in `source`, get the new name.
    pub fn changes_scope(&self, source: &Source, scope: &Scope) -> Result<bool, Doubt> {
        let is_meant = if scope.is_top() { self.top } else { self.locals };
        let defines = is_meant && source.is_chosen && scope.defines();
        if scope.imports_from_outside() || scope.kinds().any(|kind| matches!(kind, Kind::Module(_)))
        {
            return if defines { Err("is both imported and defined") } else { Ok(false) };
        }
        let is_own =
            |found: &Occurrence| found.binds_in(&scope.range) && self.is_owner(&found.class.name);
        let follows = |kind: &Kind| match kind {
            Kind::Import(module) => self.provides(module),
            Kind::Prototype => self.top || self.members && self.language.has_implicit_self,
            Kind::InClass => self.members && source.old.occurrences.iter().any(is_own),
            _ => false,
        };
        Ok(defines || scope.kinds().any(follows))
    }

    /// Whether `module` gives a renamed definition to the files that import it.
    fn provides(&self, module: &Module) -> bool {
        let is_own = !module.is_outside && !self.other_modules.contains(module.name.as_str());
        let is_exported = || self.definers.iter().any(|source| source.exports());
        self.top && is_own && (!self.language.lists_exports || is_exported())
    }

    /// Whether the renamed definitions can be seen in `source` with no import of their name.
    pub fn reaches(&self, source: &Source) -> bool {
        let is_seen = |definer: &&Source| {
            if self.language.exports_by_case {
                return definer.path.parent() == source.path.parent();
            }
            let is_ambient = definer.old.top().is_some_and(|top| top.has(&Kind::AmbientItem));
            is_ambient || self.language.shares_names && !definer.is_static()
        };
        self.top && (source.imports_all || self.definers.iter().any(is_seen))
            || self.members && self.language.has_implicit_self
    }

    fn changes_access(
        &self,
        source: &Source,
        found: &Occurrence,
        receiver: &Receiver,
    ) -> Result<bool, Doubt> {
        let is_path = source.text.body()[..found.place.start].ends_with(b"::");
        let is_nested_type = is_capitalised(self.request.old) && !self.language.has_preprocessor;
        // Where members need no `self`, these may also name a function or a type that is no member.
        let is_static = self.language.has_implicit_self
            && match receiver {
                Receiver::Own => !self.owners.contains(found.class.name.as_str()),
                Receiver::Type(_) => is_path || is_nested_type,
                _ => false,
            };
        let inherits =
            |types: &HashSet<&str>| found.class.family().any(|name| types.contains(name));
        let mut modules = self.definers.iter().flat_map(|source| names_of(&source.path));
        match receiver {
            Receiver::Library | Receiver::Foreign => Ok(false),
            Receiver::Module(name) if self.top => Ok(self.provides(&Module::own(name))),
            Receiver::Module(name) if modules.any(|own| own == name) => Ok(false),
            Receiver::Own if self.members && inherits(&self.owners) => Ok(true),
            Receiver::Own if inherits(&self.rivals) => Ok(false),
            Receiver::Own if is_static && source.imports_from_outside() => Ok(false),
            Receiver::Type(name) if self.is_owner(name) => Ok(true),
            Receiver::Type(name) if self.rivals.contains(name.as_str()) => Ok(false),
            _ if !self.members => Ok(self.top && is_static),
            _ => self.changes_member(found, receiver),
        }
    }

    /// Whether a member access gets the new name. A member changes only where there is evidence
    /// that `receiver` is of an owner's type.
    fn changes_member(&self, found: &Occurrence, receiver: &Receiver) -> Result<bool, Doubt> {
        let receiver = self.family.type_index.resolve(receiver);
        let lineage = match &receiver {
            Receiver::Type(name) => self.family.type_index.lineage(name),
            Receiver::Own => self.family.type_index.lineage(&found.class.name),
            _ => Vec::new(),
        };
        let defines = |name: &&&str| self.owners.contains(*name) || self.rivals.contains(*name);
        match receiver {
            _ if let Some(definer) = lineage.iter().find(defines) => {
                Ok(self.owners.contains(definer))
            }
            Receiver::Library | Receiver::Foreign => Ok(false),
            _ if self.is_shared => Err(UNTYPED),
            Receiver::Doubtful => Err(UNTYPED),
            Receiver::Literal if self.owners.contains("") => Ok(true),
            // With no base, a bare call can only mean a member of an enclosing or an imported type.
            Receiver::Own if self.language.has_implicit_self && lineage.len() == 1 => Ok(true),
            // A type's only such member, if it passes the name on, is likely to wrap a library's.
            _ if self.is_distinctive && !(found.is_relayed && self.owners.len() == 1) => Ok(true),
            _ => Err(UNTYPED),
        }
    }

    /// The place of a renamed member that something outside the project calls by its name.
    pub fn outside_override(&self) -> Option<String> {
        let (name, sources) = (self.request.old, &self.family.sources);
        let own = |source: &'a Source| {
            source.members().filter(|(found, _)| self.is_owner(&found.class.name))
        };
        let is_declared = sources.iter().flat_map(own).any(|(_, member)| !member.overrides);
        let is_used = sources
            .iter()
            .flat_map(Source::roles)
            .any(|role| matches!(role, Role::Access(_) | Role::Use));
        let is_hook = self.language.is_common_member(name) || !is_used && !name.starts_with("test");
        sources.iter().find_map(|source| {
            let base_calls = [format!("super().{name}"), format!("super.{name}")];
            let calls_base = base_calls.iter().any(|call| has_word(&source.text, call));
            let (found, _) = own(source).find(|(found, member)| {
                let is_trait_method = member.overrides && self.language.has_module_paths;
                member.overrides && !is_declared
                    || found.class.has_outside_base && (is_trait_method || is_hook || calls_base)
            })?;
            Some(source.place(found.place.start))
        })
    }
}

/// The names of the modules that have the old name for something that is not renamed.
fn other_modules(sources: &[Source]) -> HashSet<&str> {
    let (mut providers, mut others) = (HashSet::new(), HashSet::new());
    for source in sources {
        let is_given = source.is_chosen && (!source.language.lists_exports || source.exports());
        if source.imports_from_outside() || source.defines_at_top() && !is_given {
            others.extend(names_of(&source.path));
        } else if source.defines_at_top() {
            providers.extend(names_of(&source.path));
        }
    }
    &others - &providers
}

/// The names of the `classes` whose member is meant: `owner` with those that it inherits from and
/// those that inherit from it, or all of them.
fn related_types<'a>(
    owner: Option<&'a str>,
    classes: impl Iterator<Item = &'a Class> + Clone,
) -> HashSet<&'a str> {
    let Some(owner) = owner else {
        return classes.map(|class| class.name.as_str()).collect();
    };
    let (mut related, mut count) = (HashSet::from([owner]), 0);
    while related.len() > count {
        count = related.len();
        for class in classes.clone() {
            if class.family().any(|name| related.contains(name)) {
                related.extend(class.family());
            }
        }
    }
    related
}
