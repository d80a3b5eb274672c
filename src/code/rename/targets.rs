//! Decides which of the things that have the name are meant, and so which occurrences change.

use std::collections::HashSet;

use super::distinctive::is_distinctive;
use super::languages::Language;
use super::modules::names_of;
use super::occurrence::{Affects, Kind, Module, Occurrence, Receiver, Role, TOP};
use super::scopes::Scope;
use super::site::is_capitalised;
use super::type_index::TypeIndex;
use super::{Request, Source};
use crate::plain::is_listed;

/// The definitions that get the new name, among the files of one language.
pub struct Targets<'a> {
    request: &'a Request<'a>,
    language: &'static Language,
    /// Whether top-level declarations are renamed.
    pub top: bool,
    pub members: bool,
    /// Whether variables and parameters inside functions are renamed.
    pub locals: bool,
    /// The files that declare it at their top.
    definers: Vec<&'a Source>,
    /// The modules in which the name means something else.
    other_modules: HashSet<&'a str>,
    /// The types whose member is renamed, and those whose member of that name is not.
    pub owners: HashSet<&'a str>,
    rivals: HashSet<&'a str>,
    /// Whether values of other types have such a member too, so that an access has to show whose it
    /// means.
    is_shared: bool,
    /// Whether its name alone shows that a member is the renamed one.
    is_distinctive: bool,
    type_index: &'a TypeIndex,
    /// Whether object literals have to follow the member.
    has_signature: bool,
    /// The functions that take the renamed parameter by name.
    callees: HashSet<&'a str>,
}

/// Why an occurrence can be neither renamed nor left. It completes "There it …".
pub type Doubt = &'static str;

/// The doubt about a member whose owner cannot be told.
pub const UNTYPED: Doubt =
    "is a member of a value whose type is not plain to see, and may be another object's";

fn is_outside(kind: &Kind) -> bool {
    matches!(kind, Kind::Import(module) if module.is_outside)
}

fn members<'a>(sources: &[&'a Source]) -> impl Iterator<Item = (&'a Source, &'a Occurrence)> {
    all(sources).filter(|(_, found)| found.member().is_some())
}

fn all<'a>(sources: &[&'a Source]) -> impl Iterator<Item = (&'a Source, &'a Occurrence)> {
    sources
        .iter()
        .flat_map(|&source| source.old.occurrences.iter().map(move |found| (source, found)))
}

impl Source {
    fn exports(&self) -> bool {
        self.old.occurrences.iter().any(|found| matches!(found.role, Role::Export))
    }

    fn imports_from_outside(&self) -> bool {
        self.old.scopes.top().is_some_and(|top| top.has(is_outside))
    }

    /// Whether a C file keeps its definition to itself.
    fn is_static(&self) -> bool {
        let is_header =
            self.path.extension().is_some_and(|ending| ending.as_encoded_bytes().starts_with(b"h"));
        let first = self
            .old
            .occurrences
            .iter()
            .find(|found| found.binding().is_some_and(|binding| binding.scope == TOP));
        let line = first.and_then(|found| {
            self.text.body()[..found.place.start].rsplit(|&byte| byte == b'\n').next()
        });
        self.language.has_preprocessor
            && !is_header
            && line.is_some_and(|line| line.starts_with(b"static "))
    }

    fn defines_at_top(&self) -> bool {
        let top = self.old.scopes.top();
        top.map_or_else(|| self.exports(), Scope::defines)
    }
}

impl<'a> Targets<'a> {
    /// Decides which definitions are meant. A bare name means what is declared at the top of a
    /// file, if that is a function or a type. Else it means methods, else variables, and else
    /// fields and parameters.
    pub fn choose(
        request: &'a Request<'a>,
        language: &'static Language,
        sources: &[&'a Source],
        type_index: &'a TypeIndex,
        is_data: bool,
    ) -> Self {
        let chosen = Vec::from_iter(sources.iter().copied().filter(|source| source.is_chosen));
        let owners = related_owners(request.owner, &chosen);
        let own = Vec::from_iter(
            members(&chosen)
                .filter(|(_, found)| owners.contains(found.class_name()))
                .filter_map(|(_, found)| found.member()),
        );
        let scopes = || chosen.iter().flat_map(|source| source.old.scopes.iter());
        let has_item =
            scopes().any(|scope| {
                scope.is_top() && scope.has(|kind| matches!(kind, Kind::Item | Kind::AmbientItem))
            }) || chosen.iter().any(|source| source.old.scopes.top().is_none() && source.exports());
        let has_variable = scopes().any(|scope| scope.has(|kind| *kind == Kind::Variable));
        let is_tied = own.iter().any(|member| member.is_tied);
        let has_method = own.iter().any(|member| member.is_method);
        let is_bare = request.owner.is_none();
        let are_members_meant = match has_item {
            true => language.has_implicit_self && has_method,
            false => has_method || !has_variable,
        };
        let members_change = !own.is_empty() && (!is_bare || is_tied || are_members_meant);
        let definers =
            Vec::from_iter(chosen.iter().copied().filter(|source| source.defines_at_top()));
        let only_methods = members_change && has_method && !has_item;
        let top = is_tied || is_bare && !definers.is_empty() && !only_methods;
        let locals = is_tied || is_bare && !only_methods && !top;

        let provides = |source: &Source| {
            source.is_chosen
                && !source.imports_from_outside()
                && (!language.lists_exports || source.exports())
        };
        let providers = HashSet::<&str>::from_iter(
            definers
                .iter()
                .filter(|source| provides(source))
                .flat_map(|source| names_of(&source.path)),
        );
        let means_another = |source: &&&Source| {
            source.imports_from_outside() || source.defines_at_top() && !provides(source)
        };
        let other_modules =
            sources.iter().filter(means_another).flat_map(|source| names_of(&source.path));
        let rivals = members(sources)
            .map(|(_, found)| found.class_name())
            .filter(|class| !owners.contains(class));
        let rivals = HashSet::from_iter(rivals);
        let has_signature = all(&chosen).any(|(_, found)| matches!(found.role, Role::Signature));
        let is_shared = is_listed(language.members, request.old)
            || !rivals.is_empty()
            || all(sources).any(|(_, found)| match &found.role {
                Role::Access(receiver) => type_index.resolve(receiver) == Receiver::Foreign,
                Role::DataKey(_) => !has_signature,
                _ => false,
            });
        let mut callees = HashSet::new();
        for binding in scopes().flat_map(|scope| &scope.bindings).filter(|_| locals) {
            if let Kind::Parameter(names) = &binding.kind {
                callees.extend(names.iter().map(String::as_str));
            }
        }
        // A data class takes its fields by name.
        let declared = all(&chosen).filter(|(_, found)| {
            members_change
                && found.function == 0
                && found.member().is_some_and(|member| !member.is_method)
        });
        callees.extend(
            declared.map(|(_, found)| found.class_name()).filter(|class| owners.contains(class)),
        );
        Self {
            request,
            language,
            top,
            members: members_change,
            locals,
            definers,
            other_modules: other_modules.filter(|name| !providers.contains(name)).collect(),
            owners,
            rivals,
            is_shared,
            is_distinctive: is_distinctive(request.old) && (has_method || !is_data),
            type_index,
            has_signature,
            callees,
        }
    }

    /// Whether `found`, which is in `source`, gets the new name.
    pub fn changes(&self, source: &Source, found: &Occurrence) -> Result<bool, Doubt> {
        Ok(match &found.role {
            Role::Binding(_) | Role::Use | Role::TypeUse | Role::TopUse => {
                match source.old.scopes.resolve(found) {
                    Some(scope) => self.changes_scope(source, scope)?,
                    None => self.reaches(source),
                }
            }
            Role::Imported(module) => self.provides(module),
            Role::Export => match source.old.scopes.top() {
                Some(top) => self.changes_scope(source, top)?,
                None => self.top && source.is_chosen,
            },
            Role::Member(_) => self.members && self.owners.contains(found.class_name()),
            Role::Access(receiver) => self.changes_access(source, found, receiver)?,
            Role::Argument(callee) if self.callees.contains(callee.as_str()) => true,
            Role::Argument(callee)
                if !self.callees.is_empty() && !self.takes_its_own(source, callee) =>
            {
                return Err(
                    "is a keyword argument of a call that may or may not reach the renamed parameter",
                );
            }
            Role::DataKey(receiver) if self.members && self.has_signature => {
                self.changes_member(found, receiver)?
            }
            Role::DataKey(_)
            | Role::Argument(_)
            | Role::Signature
            | Role::Shorthand(_)
            | Role::Obstacle(..) => false,
        })
    }

    /// Whether `callee` is known to be another function than those whose parameter is renamed.
    fn takes_its_own(&self, source: &Source, callee: &str) -> bool {
        is_listed(self.language.built_ins, callee) && callee != "dict"
            || is_listed(self.language.members, callee) && callee != "update" && callee != "replace"
            || source.outside_callees.contains(callee)
    }

    pub fn changes_scope(&self, source: &Source, scope: &Scope) -> Result<bool, Doubt> {
        let is_fixed = |kind: &Kind| is_outside(kind) || matches!(kind, Kind::Module(_));
        let defines = scope.defines()
            && source.is_chosen
            && if scope.is_top() { self.top } else { self.locals };
        if scope.has(is_fixed) {
            return if defines { Err("is both imported and defined") } else { Ok(false) };
        }
        Ok(defines
            || scope.bindings.iter().any(|binding| match &binding.kind {
                Kind::Import(module) => self.provides(module),
                Kind::Prototype => self.top || self.members && self.language.has_implicit_self,
                Kind::InClass => {
                    self.members
                        && source.old.occurrences.iter().any(|found| {
                            found.binding().is_some_and(|binding| binding.scope == scope.range)
                                && self.owners.contains(found.class_name())
                        })
                }
                _ => false,
            }))
    }

    fn provides(&self, module: &Module) -> bool {
        let is_exported =
            || !self.language.lists_exports || self.definers.iter().any(|source| source.exports());
        self.top
            && !module.is_outside
            && !self.other_modules.contains(module.name.as_str())
            && is_exported()
    }

    /// Whether the renamed definitions can be seen in `source` with no import of their name.
    pub fn reaches(&self, source: &Source) -> bool {
        let is_ambient = |definer: &&Source| {
            definer.old.scopes.top().is_some_and(|top| top.has(|kind| *kind == Kind::AmbientItem))
        };
        let sees_top = match self.language.exports_by_case {
            true => {
                self.definers.iter().any(|definer| definer.path.parent() == source.path.parent())
            }
            false => {
                self.language.shares_names
                    && !self.definers.iter().all(|definer| definer.is_static())
                    || source.imports_all
                    || self.definers.iter().any(is_ambient)
            }
        };
        self.top && sees_top || self.members && self.language.has_implicit_self
    }

    fn changes_access(
        &self,
        source: &Source,
        found: &Occurrence,
        receiver: &Receiver,
    ) -> Result<bool, Doubt> {
        // Where members need no `self`, these may also name a function or a type that is no member.
        let is_static = self.language.has_implicit_self
            && match receiver {
                Receiver::Own => !self.owners.contains(found.class_name()),
                Receiver::Type(_) if source.text.body()[..found.place.start].ends_with(b"::") => {
                    true
                }
                Receiver::Type(_) => {
                    is_capitalised(self.request.old) && !self.language.has_preprocessor
                }
                _ => false,
            };
        let inherits = |owners: &HashSet<&str>| {
            let bases = found.class.iter().flat_map(|class| &class.bases);
            owners.contains(found.class_name())
                || bases.into_iter().any(|base| owners.contains(base.as_str()))
        };
        match receiver {
            Receiver::Library | Receiver::Foreign => Ok(false),
            Receiver::Module(name) if self.top => {
                Ok(self.provides(&Module { name: name.clone(), is_outside: false }))
            }
            Receiver::Module(name)
                if self
                    .definers
                    .iter()
                    .any(|source| names_of(&source.path).any(|own| own == name)) =>
            {
                Ok(false)
            }
            Receiver::Own if self.members && inherits(&self.owners) => Ok(true),
            Receiver::Own
                if inherits(&self.rivals) || source.imports_from_outside() && is_static =>
            {
                Ok(false)
            }
            Receiver::Type(name) if self.members && self.owners.contains(name.as_str()) => Ok(true),
            Receiver::Type(name) if self.rivals.contains(name.as_str()) => Ok(false),
            _ if !self.members => Ok(self.top && is_static),
            _ => self.changes_member(found, receiver),
        }
    }

    /// Whether a member access gets the new name. A member changes only where there is evidence
    /// that `receiver` is of an owner's type.
    fn changes_member(&self, found: &Occurrence, receiver: &Receiver) -> Result<bool, Doubt> {
        let receiver = self.type_index.resolve(receiver);
        let lineage = match &receiver {
            Receiver::Type(name) => self.type_index.lineage(name),
            Receiver::Own => self.type_index.lineage(found.class_name()),
            _ => Vec::new(),
        };
        let mut types = lineage.iter().map(String::as_str);
        if let Some(definer) =
            types.find(|name| self.owners.contains(name) || self.rivals.contains(name))
        {
            return Ok(self.owners.contains(definer));
        }
        match receiver {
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

    /// Whether an obstacle matters, given whether the name changes at its own place and in its file.
    pub fn is_stopped_by(
        &self,
        affects: Affects,
        changes_here: bool,
        changes_in_file: bool,
    ) -> bool {
        match affects {
            Affects::Itself => changes_here,
            Affects::Capital => changes_here && !is_capitalised(self.request.new),
            Affects::Members => self.members,
            Affects::Declarations => self.members || self.top,
            Affects::Parameters => !self.callees.is_empty(),
            Affects::Anything => changes_in_file,
        }
    }

    /// A definition of a member that something outside the project calls by its name.
    pub fn override_among(&self, sources: &[&'a Source]) -> Option<(&'a Source, &'a Occurrence)> {
        let name = self.request.old;
        let own = || {
            members(sources)
                .filter(|(_, found)| self.members && self.owners.contains(found.class_name()))
        };
        let is_declared =
            own().any(|(_, found)| found.member().is_some_and(|member| !member.overrides));
        let is_used =
            all(sources).any(|(_, found)| matches!(found.role, Role::Access(_) | Role::Use));
        let is_known =
            is_listed(self.language.hooks, name) || is_listed(self.language.members, name);
        own().find(|(source, found)| {
            let is_marked = found.member().is_some_and(|member| member.overrides);
            let has_outside_base = found.class.as_ref().is_some_and(|class| class.has_outside_base);
            let calls_base = || source.calls_base && has_outside_base;
            let is_called_by_base =
                has_outside_base && (is_known || !is_used && !name.starts_with("test"));
            is_marked && (!is_declared || has_outside_base && self.language.has_module_paths)
                || is_called_by_base
                || calls_base()
        })
    }
}

/// The types among `sources` that define the member: `owner` with those that it inherits from and
/// those that inherit from it, or all of them.
fn related_owners<'a>(owner: Option<&'a str>, sources: &[&'a Source]) -> HashSet<&'a str> {
    let defining = || members(sources).map(|(_, found)| found);
    let Some(owner) = owner else {
        return defining().map(Occurrence::class_name).collect();
    };
    let mut related = HashSet::from([owner]);
    loop {
        let count = related.len();
        for class in defining().filter_map(|found| found.class.as_ref()) {
            let family = || class.bases.iter().chain([&class.name]).map(String::as_str);
            if family().any(|name| related.contains(name)) {
                related.extend(family());
            }
        }
        if related.len() == count {
            return related;
        }
    }
}
