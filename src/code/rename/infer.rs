//! Works out what a value is, as far as its own file tells.

use std::ops::Range;

use tree_sitter::Node;

use super::occurrence::{Kind, Occurrence, Receiver, Role};
use super::scan::Scanner;
use super::site::{CALLS, Site};
use crate::code::names::{first_part, is_capitalised, is_name_character, last_part, leading_path};
use crate::plain::is_listed;
use crate::syntax;

const LITERALS: &str = "string concatenated_string template_string string_literal raw_string_literal \
    interpreted_string_literal list tuple set dictionary list_comprehension set_comprehension \
    dictionary_comprehension array array_expression hash regex integer float number";
const CONSTRUCTIONS: &str =
    "new_expression object_creation_expression struct_expression composite_literal";
const WRAPPERS: &str = "parenthesized_expression reference_expression unary_expression await \
    await_expression try_expression non_null_expression expression_list";
const FUNCTIONS: &str = "function_definition function_declaration method_definition method_declaration \
    function_item function_signature_item method_signature method_elem arrow_function function_expression lambda";
const ALIASES: &str =
    "type_alias_declaration type_item type_definition type_alias alias_declaration";
/// Types that say nothing of what members a value or a subclass has.
pub const VAGUE_TYPES: &str = "Any any object Object unknown ABC ABCMeta Generic Protocol NamedTuple Enum \
    Awaited ReturnType InstanceType Extract Exclude";
/// Generic types that have the members of their first argument.
const TRANSPARENT_TYPES: &str = "Box Rc Arc Readonly Partial Required Pick Omit NonNullable";
const NOTHING: &str = "None null nil nullptr NULL undefined";
/// How many assignments are followed to find what a value is.
pub const STEPS: usize = 4;
/// The most parts of `a.b.c` that are followed.
const LONGEST_PATH: usize = 12;
/// A function with more `return` statements than this has no known result.
const MAX_RETURNS: usize = 8;

impl Scanner<'_> {
    /// Works out `receiver`, following at most `steps` assignments.
    pub fn infer(&self, receiver: &Receiver, steps: usize) -> Receiver {
        let may_go_on = || steps > 0 && !(self.stop)();
        match receiver {
            Receiver::Expression(place) if may_go_on() => self.expression(place.clone(), steps - 1),
            Receiver::Annotation(place) if may_go_on() => self.annotation(place.clone(), steps - 1),
            Receiver::Expression(_) | Receiver::Annotation(_) => Receiver::Unknown,
            known => known.clone(),
        }
    }

    fn annotation(&self, place: Range<usize>, steps: usize) -> Receiver {
        let text = self.text(place.clone());
        let (head, open) = (type_head(text), text.find(['[', '<']));
        let name = last_part(head);
        let is_union = text.split('|').skip(1).any(|other| !is_listed(NOTHING, other.trim()));
        let is_transparent =
            is_listed(TRANSPARENT_TYPES, name) || name == "Optional" && self.language.calls_types;
        if head.is_empty() && text.ends_with('}') {
            return Receiver::Literal;
        } else if is_union || text.contains(" & ") || is_listed(VAGUE_TYPES, name) {
            return Receiver::Unknown;
        } else if head.is_empty() || text.ends_with("[]") {
            return if text.contains('[') { Receiver::Foreign } else { Receiver::Unknown };
        } else if let Some(open) = open.filter(|_| is_transparent) {
            return self.infer(&Receiver::Annotation(place.start + open + 1..place.end - 1), steps);
        }
        match self.path(head, place.start, 1) {
            Receiver::Library if open.is_none() || is_listed(self.language.types, name) => {
                Receiver::Foreign
            }
            // `unique_ptr<Cart>` has the members of `Cart`.
            Receiver::Library => Receiver::Unknown,
            Receiver::Type(generic) if open.is_some() => Receiver::Named(generic),
            own @ (Receiver::Type(_) | Receiver::Own) => own,
            _ if self.language.has_preprocessor => Receiver::Type(name.into()),
            Receiver::Named(_) | Receiver::Module(_) => Receiver::Named(name.into()),
            _ => Receiver::Unknown,
        }
    }

    fn expression(&self, place: Range<usize>, steps: usize) -> Receiver {
        let node = self.tree.root_node().named_descendant_for_byte_range(place.start, place.end);
        let Some(node) = node else { return Receiver::Unknown };
        let (text, dotted) =
            (self.text(place.clone()), self.text(place.clone()).replace("->", "."));
        let is_ruby_construction = node.kind() == "call" && text.ends_with(".new");
        let is_path = leading_path(&dotted, ".:@") == dotted && !is_ruby_construction;
        match node.kind() {
            kind if is_listed(LITERALS, kind) && node.byte_range() == place => Receiver::Foreign,
            _ if text.starts_with("vec!") && text.ends_with(']') => Receiver::Foreign,
            _ if is_listed(NOTHING, text) => Receiver::Nothing,
            "object" => Receiver::Literal,
            _ if is_path => self.path(text, place.start, steps),
            kind if is_listed(CALLS, kind) || is_listed(CONSTRUCTIONS, kind) => {
                self.call(node, steps)
            }
            kind if is_listed(WRAPPERS, kind) && node.named_child_count() == 1 => {
                self.infer(&Receiver::expression(node.named_child(0)), steps)
            }
            _ => Receiver::Unknown,
        }
    }

    fn call(&self, call: Node, steps: usize) -> Receiver {
        let text = self.text(call.byte_range());
        let (callee, arguments) = text.split_at(text.find(['(', '{']).unwrap_or(text.len()));
        let list = syntax::field(call, "arguments body");
        let head = type_head(callee.strip_prefix("new ").unwrap_or(callee));
        // In `a().b()` the first bracket is another call's.
        if list.is_some_and(|list| list.start_byte() > call.start_byte() + callee.len()) {
            return Receiver::Unknown;
        }
        let made = ["::new", ".new", "::default"].iter().find_map(|end| head.strip_suffix(end));
        let (path, last) = (made.unwrap_or(head), last_part(made.unwrap_or(head)));
        let (is_new, calls_types) =
            (is_listed(CONSTRUCTIONS, call.kind()), self.language.calls_types);
        let has_only_literals = |list: Node| {
            list.named_children(&mut list.walk()).all(|item| is_listed(LITERALS, item.kind()))
        };
        match self.path(path, call.start_byte(), steps) {
            _ if head == "super" => Receiver::Own,
            _ if head == "require" => {
                self.modules.javascript(arguments.trim_matches(['(', ')'])).into()
            }
            Receiver::Library if is_listed(self.language.types, last) => Receiver::Foreign,
            Receiver::Library if list.is_none_or(has_only_literals) => Receiver::Foreign,
            // As in `Arc::new(Cart::new())`, it may hand back what it is given.
            Receiver::Library if made.is_some() => Receiver::Unknown,
            Receiver::Library if is_new || calls_types && is_capitalised(last) => Receiver::Foreign,
            Receiver::Library | Receiver::Doubtful => Receiver::Doubtful,
            // `Box::new(cart)` and `new Proxy(cart)` are not declared, and yet not foreign.
            Receiver::Type(name) if made.is_some() || name == "Proxy" => Receiver::Named(name),
            Receiver::Type(name) if is_new || calls_types => Receiver::Type(name),
            Receiver::Type(name) => Receiver::Named(name),
            Receiver::Module(_) => Receiver::Named(last.into()),
            result @ (Receiver::Own | Receiver::Named(_) | Receiver::Part(..)) => result,
            _ => Receiver::Unknown,
        }
    }

    /// What `a`, `a.b` or `a::b` is at `offset`.
    pub fn path(&self, path: &str, offset: usize, steps: usize) -> Receiver {
        let mut parts = path.split(|next| !is_name_character(next)).filter(|part| !part.is_empty());
        let Some(root) = parts.next().filter(|_| parts.clone().count() < LONGEST_PATH) else {
            return Receiver::Unknown;
        };
        let is_module_path = path.contains("::") && self.language.has_module_paths;
        let mut receiver = self.name(root, offset, steps);
        if is_module_path && matches!(receiver, Receiver::Unknown | Receiver::Named(_)) {
            receiver = self.modules.rust(root, self.source).into();
        }
        for part in parts {
            let is_type = is_capitalised(part) && part.contains(char::is_lowercase);
            let is_module = self.modules.has(part) || path.contains("::");
            receiver = match receiver {
                Receiver::Library => Receiver::Library,
                Receiver::Foreign | Receiver::Doubtful => Receiver::Doubtful,
                Receiver::Own => self.field(part, steps).unwrap_or(Receiver::Unknown),
                _ if is_type && !self.language.exports_by_case => Receiver::Type(part.into()),
                Receiver::Module(_) if is_module => Receiver::Module(part.into()),
                Receiver::Module(_) if is_capitalised(part) => Receiver::Type(part.into()),
                Receiver::Module(_) => Receiver::Named(part.into()),
                _ if receiver.name().is_some() => Receiver::Part(receiver.into(), part.into()),
                _ => Receiver::Unknown,
            };
        }
        receiver
    }

    fn name(&self, name: &str, offset: usize, steps: usize) -> Receiver {
        if is_listed("self this cls Self", name) {
            return Receiver::Own;
        }
        let (uses, named) = (self.lookup(name), || Receiver::Named(name.into()));
        let is_called = self.text(offset + name.len()..self.source.len()).starts_with('(');
        let Some(scope) = uses.as_ref().and_then(|uses| uses.scope_at(offset, offset, false))
        else {
            return match name {
                "super" if !self.language.has_module_paths => Receiver::Own,
                _ if is_listed(self.language.types, name) => Receiver::Library,
                _ if is_capitalised(name) => Receiver::Type(name.into()),
                _ if self.language.has_implicit_self => self.field(name, steps).unwrap_or(named()),
                _ if self.language.shares_names => named(),
                _ => Receiver::Unknown,
            };
        };
        agreed(scope.bindings.iter().map(|binding| match &binding.kind {
            Kind::Alias(module) | Kind::Module(module) => module.clone().into(),
            Kind::Import(module) if module.is_outside => Receiver::Library,
            Kind::Import(_) | Kind::Item | Kind::AmbientItem if is_capitalised(name) => {
                Receiver::Type(name.into())
            }
            // A JavaScript function has members of its own, and may be given more.
            kind if kind.is_item() && self.language.lists_exports && !is_called => {
                Receiver::Doubtful
            }
            Kind::Import(_) if self.modules.has(name) => Receiver::Module(name.into()),
            Kind::Import(_) | Kind::Item | Kind::AmbientItem | Kind::Prototype => named(),
            _ => self.infer(&binding.value, steps),
        }))
    }

    /// What this file says of its own members called `name`, if it has any.
    fn field(&self, name: &str, steps: usize) -> Option<Receiver> {
        let uses = self.lookup(name)?;
        let members = uses.occurrences.iter().filter(|found| found.member().is_some());
        let values = Vec::from_iter(members.take(8).map(|member| self.value(member, steps)));
        (!values.is_empty()).then(|| agreed(values))
    }

    /// What a definition stands for: a variable's value, a function's result or an alias's type.
    pub fn value(&self, found: &Occurrence, steps: usize) -> Receiver {
        match &found.role {
            Role::Member(member) if member.value != Receiver::Unknown => {
                self.infer(&member.value, steps)
            }
            Role::Binding(binding) if binding.kind == Kind::Variable => {
                doubted(self.infer(&binding.value, steps))
            }
            _ => self.site(&found.place).map_or(Receiver::Unknown, |site| self.item(&site, steps)),
        }
    }

    fn item(&self, site: &Site, steps: usize) -> Receiver {
        let level = site.climb("function_declarator.declarator pointer_declarator.declarator") + 1;
        let is_function = |node: &Node| is_listed(FUNCTIONS, node.kind());
        let function = site.child(level, "value").filter(is_function);
        let result = if let Some(function) = function.or(Some(site.node(level)).filter(is_function))
        {
            self.result(function, steps)
        } else if is_listed(ALIASES, site.kind(level)) {
            self.infer(&Receiver::annotation(syntax::field(site.node(level), "value type")), steps)
        } else if site.kind(1) == "enum_variant" {
            Receiver::Own
        } else {
            Receiver::Unknown
        };
        match result {
            Receiver::Own => {
                self.class(site).map_or(Receiver::Unknown, |own| Receiver::Type(own.name))
            }
            other => other,
        }
    }

    /// What `function` returns, by its declared type or else by its `return` statements.
    fn result(&self, function: Node, steps: usize) -> Receiver {
        if let Some(written) = syntax::field(function, "return_type result type") {
            // Of Go's `(*Cart, error)`, the first is what a variable is followed to.
            let first = written.named_child(0).filter(|_| written.kind() == "parameter_list");
            let written =
                first.and_then(|first| first.child_by_field_name("type")).unwrap_or(written);
            return match self.infer(&Receiver::Annotation(written.byte_range()), steps) {
                // The caller may unwrap a `Result<Cart>` or await a `Promise<Cart>`.
                Receiver::Foreign if self.text(written.byte_range()).contains('<') => {
                    Receiver::Unknown
                }
                other => other,
            };
        }
        let mut nodes = Vec::from_iter(function.child_by_field_name("body"));
        let mut results = Vec::from_iter(nodes.pop_if(|body| !body.kind().ends_with("block")));
        while let Some(node) = nodes.pop() {
            if node.kind() == "return_statement" {
                results.extend(node.named_child(0));
            } else if !is_listed(FUNCTIONS, node.kind()) {
                nodes.extend(node.named_children(&mut node.walk()));
            }
        }
        let values =
            results.iter().map(|node| self.infer(&Receiver::Expression(node.byte_range()), steps));
        if results.len() > MAX_RETURNS { Receiver::Unknown } else { doubted(agreed(values)) }
    }
}

/// What all of `receivers` are.
pub fn agreed(receivers: impl IntoIterator<Item = Receiver>) -> Receiver {
    let known = receivers.into_iter().filter(|receiver| *receiver != Receiver::Nothing);
    let merged = known.reduce(|one, other| match one == other {
        true => one,
        false if one.is_outside() || other.is_outside() => Receiver::Doubtful,
        false => Receiver::Unknown,
    });
    merged.unwrap_or(Receiver::Unknown)
}

/// Turns a foreign type into a doubtful one. A library may hand back what it was given elsewhere,
/// so at a distance its result proves nothing.
fn doubted(receiver: Receiver) -> Receiver {
    if receiver == Receiver::Foreign { Receiver::Doubtful } else { receiver }
}

/// The path in a written type: `a::B` in `&mut a::B<C>`.
pub fn type_head(written: &str) -> &str {
    let mut rest = written;
    loop {
        if let Some(lifetime) = rest.strip_prefix("&'") {
            rest = lifetime.trim_start_matches(is_name_character);
        }
        rest = rest.trim_start_matches([' ', '&', '*', ':', '"', '\'']);
        match first_part(rest) {
            word @ ("mut" | "const" | "struct" | "dyn" | "impl") => rest = &rest[word.len()..],
            _ => return leading_path(rest, ".:"),
        }
    }
}
