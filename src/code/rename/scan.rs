//! Finds the occurrences of a name in one file, and what each member is a member of.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use tree_sitter::{Node, Tree};

use super::languages::Language;
use super::modules::Modules;
use super::occurrence::{Affects, Class, Kind, Occurrence, Receiver, Role};
use super::scopes::Scopes;
use super::site::{Site, first_part, is_capitalised, is_name_character, last_part};
use crate::code::symbols::word_starts;
use crate::plain::among;

const CLASSES: &str = "class_definition class_declaration abstract_class_declaration class module \
    interface_declaration enum_declaration record_declaration annotation_type_declaration impl_item \
    trait_item struct_item enum_item union_item type_spec class_specifier struct_specifier union_specifier";
const FUNCTION_BODIES: &str = "function_definition.body lambda.body";
const LITERALS: &str = "string concatenated_string template_string string_literal raw_string_literal \
    interpreted_string_literal list tuple set dictionary list_comprehension set_comprehension \
    dictionary_comprehension array array_expression hash regex integer float number";
const CALLS: &str = "call call_expression method_invocation new_expression object_creation_expression \
    struct_expression composite_literal";
const WRAPPERS: &str = "parenthesized_expression reference_expression unary_expression await \
    await_expression try_expression non_null_expression expression_list";
/// Types that say nothing of what members a value or a subclass has.
const VAGUE_TYPES: &str =
    "Any any object Object unknown ABC ABCMeta Generic Protocol NamedTuple Enum";
/// How many assignments are followed to find what a value is.
const STEPS: usize = 4;
/// Of one name in one file.
const MOST_OCCURRENCES: usize = 200_000;

/// One name in one file.
pub struct Uses {
    pub occurrences: Vec<Occurrence>,
    pub scopes: Scopes,
}

pub struct Scanner<'a> {
    pub language: &'static Language,
    pub source: &'a str,
    pub tree: &'a Tree,
    pub modules: &'a Modules,
    pub stop: &'a dyn Fn() -> bool,
    /// The other names that have been looked up.
    pub known: RefCell<HashMap<String, Option<Rc<Uses>>>>,
}

impl Scanner<'_> {
    /// `None` if that is past the limits of time, number or depth.
    pub fn uses(&self, name: &str) -> Option<Uses> {
        let mut uses = self.collect(name, true)?;
        for occurrence in &mut uses.occurrences {
            if let Role::Access(receiver) = &mut occurrence.role {
                *receiver = self.infer(receiver, STEPS);
            }
            if (self.stop)() {
                return None;
            }
        }
        // In `sum = sum(all)` the second is still the built-in one.
        let top = uses.scopes.top().filter(|_| among(self.language.built_ins, name));
        if let Some(ready) =
            top.and_then(|top| top.bindings.iter().map(|binding| binding.ready).min())
        {
            uses.occurrences.retain(|found| {
                !matches!(found.role, Role::Use) || found.function > 0 || found.place.start >= ready
            });
        }
        Some(uses)
    }

    /// The functions from outside the project that are given the name of `uses` as a keyword.
    pub fn outside_callees(&self, uses: &Uses) -> HashSet<String> {
        let outside = |found: &Occurrence| {
            let Role::Argument(callee) = &found.role else { return None };
            let site = Site::find(self.tree, self.source, self.modules, found.place.clone())?;
            let function = self.path(site.child_text(3, "function"), found.place.start, STEPS);
            // These hand their keywords on to a function or a class that they are given.
            let forwards = among("partial partialmethod replace call", callee);
            (function == Receiver::Library && !forwards).then(|| callee.clone())
        };
        uses.occurrences.iter().filter_map(outside).collect()
    }

    fn collect(&self, name: &str, with_classes: bool) -> Option<Uses> {
        let mut occurrences = Vec::new();
        for start in word_starts(self.source.as_bytes(), name) {
            if (self.stop)() || occurrences.len() > MOST_OCCURRENCES {
                return None;
            }
            let site = Site::find(self.tree, self.source, self.modules, start..start + name.len())?;
            let mut roles = if site.kind(0).contains("comment") {
                Vec::new()
            } else {
                (self.language.roles)(&site)
            };
            let is_broken = site.enclosing(0, "ERROR").is_some() && !self.language.has_preprocessor;
            if is_broken && !roles.is_empty() {
                roles.push(Role::Obstacle(Affects::Declarations, "is in code that does not parse"));
                roles.push(Role::Obstacle(Affects::Itself, "is in code that does not parse"));
            }
            let function =
                site.inside(0, FUNCTION_BODIES).map_or(0, |level| site.range(level).start);
            for role in roles {
                let (role, is_key) = match role {
                    Role::Shorthand(key) => (*key, true),
                    role => (role, false),
                };
                let has_class = with_classes
                    && match &role {
                        Role::Binding(binding) => binding.kind == Kind::InClass,
                        role => matches!(role, Role::Member(_) | Role::Access(_)),
                    };
                let class = has_class.then(|| self.class(&site)).flatten();
                occurrences.push(Occurrence {
                    place: site.place.clone(),
                    role,
                    is_key,
                    class,
                    function,
                });
            }
        }
        Some(Uses { scopes: Scopes::of(&occurrences), occurrences })
    }

    fn lookup(&self, name: &str) -> Option<Rc<Uses>> {
        let mut known = self.known.borrow_mut();
        known.entry(name.into()).or_insert_with(|| self.collect(name, false).map(Rc::new)).clone()
    }

    fn class(&self, site: &Site) -> Option<Class> {
        let alone = |name: &str| Class {
            name: last_part(type_head(name)).into(),
            bases: Vec::new(),
            has_outside_base: false,
        };
        if let Some(owner) = (self.language.detached_owner)(site) {
            return Some(alone(owner));
        }
        let level = (1..)
            .map_while(|level| site.enclosing(level, CLASSES))
            .find(|&level| site.child(level, "name").or(site.child(level, "type")).is_some())?;
        let name = site.child(level, "name").or(site.child(level, "type"))?;
        let header = match site.child(level, "trait") {
            Some(implemented) => implemented.byte_range(),
            None => {
                name.end_byte()
                    ..site.child(level, "body").map_or(name.end_byte(), |body| body.start_byte())
            }
        };
        let mut class = alone(site.text(name));
        for base in base_paths(self.source.get(header.clone()).unwrap_or("")) {
            let is_outside = matches!(self.path(base, header.start, 1), Receiver::Library);
            if (is_outside || is_capitalised(last_part(base)))
                && !among(VAGUE_TYPES, last_part(base))
            {
                class.has_outside_base |= is_outside;
                class.bases.push(last_part(base).into());
            }
        }
        Some(class)
    }

    fn infer(&self, receiver: &Receiver, steps: usize) -> Receiver {
        match receiver {
            Receiver::Expression(_) | Receiver::Annotation(_) if steps == 0 => Receiver::Unknown,
            Receiver::Expression(place) => self.expression(place.clone(), steps - 1),
            Receiver::Annotation(place) => self.annotation(place.clone()),
            known => known.clone(),
        }
    }

    fn annotation(&self, place: Range<usize>) -> Receiver {
        let text = self.source.get(place.clone()).unwrap_or("");
        let head = type_head(text);
        if text.contains('|') || among(VAGUE_TYPES, last_part(head)) {
            return Receiver::Unknown;
        } else if head.is_empty() || text.ends_with("[]") {
            return if text.contains('[') { Receiver::Foreign } else { Receiver::Unknown };
        }
        match self.path(head, place.start, 1) {
            // `Optional[Cart]` and `Arc<Cart>` have the members of `Cart`.
            Receiver::Library
                if text.contains(['[', '<']) && !among(self.language.types, last_part(head)) =>
            {
                Receiver::Unknown
            }
            Receiver::Library => Receiver::Foreign,
            own @ (Receiver::Type(_) | Receiver::Own) => own,
            _ if self.language.has_preprocessor => Receiver::Type(last_part(head).into()),
            _ => Receiver::Unknown,
        }
    }

    fn expression(&self, place: Range<usize>, steps: usize) -> Receiver {
        let text = self.source.get(place.clone()).unwrap_or("");
        let node = self.tree.root_node().named_descendant_for_byte_range(place.start, place.end);
        let Some(node) = node else {
            return Receiver::Unknown;
        };
        let is_path = text
            .replace("->", ".")
            .chars()
            .all(|next| is_name_character(next) || ".:@".contains(next));
        if among(LITERALS, node.kind()) && node.byte_range() == place
            || text.starts_with("vec!") && text.ends_with(']')
        {
            Receiver::Foreign
        } else if is_path && !(node.kind() == "call" && text.ends_with(".new")) {
            self.path(text, place.start, steps)
        } else if among(CALLS, node.kind()) {
            self.call(node, steps)
        } else if among(WRAPPERS, node.kind()) && node.named_child_count() == 1 {
            let inner = node.named_child(0).map(|inner| Receiver::Expression(inner.byte_range()));
            inner.map_or(Receiver::Unknown, |inner| self.infer(&inner, steps))
        } else {
            Receiver::Unknown
        }
    }

    fn call(&self, call: Node, steps: usize) -> Receiver {
        let text = self.source.get(call.byte_range()).unwrap_or("");
        let (callee, arguments) = text.split_at(text.find(['(', '{']).unwrap_or(text.len()));
        let list = call.child_by_field_name("arguments").or(call.child_by_field_name("body"));
        // In `a().b()` the first bracket is another call's.
        if list.is_some_and(|list| list.start_byte() > call.start_byte() + callee.len()) {
            return Receiver::Unknown;
        }
        let is_new = !among("call call_expression method_invocation", call.kind());
        let head = type_head(callee.strip_prefix("new ").unwrap_or(callee));
        let made =
            ["::new", ".new", "::default"].iter().find_map(|ending| head.strip_suffix(ending));
        let (path, last) = (made.unwrap_or(head), last_part(made.unwrap_or(head)));
        let passes_names = || {
            list.is_some_and(|list| {
                list.named_children(&mut list.walk())
                    .any(|argument| !among(LITERALS, argument.kind()))
            })
        };
        match self.path(path, call.start_byte(), steps) {
            _ if head == "super" => Receiver::Own,
            _ if head == "require" => {
                match self.modules.javascript(arguments.trim_matches(['(', ')'])) {
                    module if module.is_outside => Receiver::Library,
                    module => Receiver::Module(module.name),
                }
            }
            Receiver::Library if among(self.language.types, last) || !passes_names() => {
                Receiver::Foreign
            }
            Receiver::Library
                if made.is_none()
                    && (is_new || is_capitalised(last) && self.language.calls_types) =>
            {
                Receiver::Foreign
            }
            // As in `Arc::new(Cart::new())`, it may hand back what it is given.
            Receiver::Library if made.is_some() => Receiver::Unknown,
            Receiver::Library | Receiver::Doubtful => Receiver::Doubtful,
            Receiver::Type(name) if is_new || made.is_some() || self.language.calls_types => {
                Receiver::Type(name)
            }
            _ => Receiver::Unknown,
        }
    }

    /// What `a`, `a.b` or `a::b` is at `offset`.
    fn path(&self, path: &str, offset: usize, steps: usize) -> Receiver {
        let mut parts = path.split(|next| !is_name_character(next)).filter(|part| !part.is_empty());
        let Some(root) = parts.next() else {
            return Receiver::Unknown;
        };
        let mut receiver = self.name(root, offset, steps);
        if receiver == Receiver::Unknown && path.contains("::") && self.language.has_module_paths {
            let module = self.modules.rust(root, self.source);
            receiver =
                if module.is_outside { Receiver::Library } else { Receiver::Module(module.name) };
        }
        for part in parts {
            receiver = match receiver {
                Receiver::Library => Receiver::Library,
                Receiver::Foreign | Receiver::Doubtful => Receiver::Doubtful,
                Receiver::Own => self.field(part, steps),
                _ if is_capitalised(part)
                    && part.contains(char::is_lowercase)
                    && !self.language.exports_by_case =>
                {
                    Receiver::Type(part.into())
                }
                Receiver::Module(_) if self.modules.has(part) || path.contains("::") => {
                    Receiver::Module(part.into())
                }
                Receiver::Module(_) if is_capitalised(part) => Receiver::Type(part.into()),
                _ => Receiver::Unknown,
            };
        }
        receiver
    }

    fn name(&self, name: &str, offset: usize, steps: usize) -> Receiver {
        if among("self this cls Self", name) {
            return Receiver::Own;
        }
        let uses = self.lookup(name);
        let Some(scope) = uses.as_ref().and_then(|uses| uses.scopes.at(offset, offset, false))
        else {
            return match name {
                "super" if !self.language.has_module_paths => Receiver::Own,
                _ if among(self.language.types, name) => Receiver::Library,
                _ if is_capitalised(name) => Receiver::Type(name.into()),
                _ if self.language.has_implicit_self => self.field(name, steps),
                _ => Receiver::Unknown,
            };
        };
        agreed(scope.bindings.iter().map(|binding| match &binding.kind {
            Kind::Import(module) | Kind::Alias(module) | Kind::Module(module)
                if module.is_outside =>
            {
                Receiver::Library
            }
            Kind::Import(_) | Kind::Item | Kind::AmbientItem if is_capitalised(name) => {
                Receiver::Type(name.into())
            }
            // A JavaScript function has members of its own, and may be given more.
            Kind::Item | Kind::AmbientItem if self.language.lists_exports => Receiver::Doubtful,
            Kind::Import(_) if self.modules.has(name) => Receiver::Module(name.into()),
            Kind::Alias(module) | Kind::Module(module) => Receiver::Module(module.name.clone()),
            _ => self.infer(&binding.value, steps),
        }))
    }

    /// What this file says of its own fields called `name`.
    fn field(&self, name: &str, steps: usize) -> Receiver {
        let Some(uses) = self.lookup(name) else {
            return Receiver::Unknown;
        };
        let members = uses.occurrences.iter().filter_map(Occurrence::member).take(8);
        agreed(members.map(|member| self.infer(&member.value, steps)))
    }
}

/// What all of `receivers` are.
fn agreed(receivers: impl Iterator<Item = Receiver>) -> Receiver {
    let is_outside = |receiver: &Receiver| {
        matches!(receiver, Receiver::Library | Receiver::Foreign | Receiver::Doubtful)
    };
    let merged = receivers.reduce(|one, other| match one == other {
        true => one,
        false if is_outside(&one) || is_outside(&other) => Receiver::Doubtful,
        false => Receiver::Unknown,
    });
    merged.unwrap_or(Receiver::Unknown)
}

/// `a::B` of `&mut a::B<C>`.
fn type_head(written: &str) -> &str {
    let mut rest = written;
    loop {
        rest = rest.trim_start_matches([' ', '&', '*', ':', '"', '\'']);
        match first_part(rest) {
            word @ ("mut" | "const" | "struct" | "dyn" | "impl") => rest = &rest[word.len()..],
            _ => {
                return rest
                    .split(|next| !is_name_character(next) && !".:".contains(next))
                    .next()
                    .unwrap_or("");
            }
        }
    }
}

/// The names in a class's header that are not inside the brackets of a generic type.
fn base_paths(header: &str) -> Vec<&str> {
    // Ruby writes `< Base`, and nothing closes that.
    let mut rest = header.trim_start().strip_prefix("< ").unwrap_or(header);
    let (mut paths, mut depth) = (Vec::new(), 0usize);
    while !rest.is_empty() && paths.len() < 32 {
        let end = rest
            .find(|next| !is_name_character(next) && !".:".contains(next))
            .unwrap_or(rest.len());
        let path = rest[..end].trim_matches([':', '.']);
        paths.extend((depth == 0 && !path.is_empty()).then_some(path));
        let mut others = rest[end..].chars();
        match others.next() {
            Some('<' | '[') => depth += 1,
            Some('>' | ']') => depth = depth.saturating_sub(1),
            Some('#') => break,
            _ => {}
        }
        rest = others.as_str();
    }
    paths
}
