//! Works out what a value is, as far as its own file tells.

use std::ops::Range;

use tree_sitter::Node;

use super::occurrence::{Kind, Receiver};
use super::scan::Scanner;
use super::site::{first_part, is_capitalised, is_name_character, last_part};
use crate::plain::is_listed;

const LITERALS: &str = "string concatenated_string template_string string_literal raw_string_literal \
    interpreted_string_literal list tuple set dictionary list_comprehension set_comprehension \
    dictionary_comprehension array array_expression hash regex integer float number";
const CALLS: &str = "call call_expression method_invocation new_expression object_creation_expression \
    struct_expression composite_literal";
const WRAPPERS: &str = "parenthesized_expression reference_expression unary_expression await \
    await_expression try_expression non_null_expression expression_list";
/// Types that say nothing of what members a value or a subclass has.
pub const VAGUE_TYPES: &str = "Any any object Object unknown ABC ABCMeta Generic Protocol NamedTuple Enum \
    Awaited ReturnType InstanceType Extract Exclude";
/// How many assignments are followed to find what a value is.
pub const STEPS: usize = 4;
/// Generic types that have the members of their first argument.
const TRANSPARENT_TYPES: &str = "Box Rc Arc Readonly Partial Required Pick Omit NonNullable";
const NOTHING: &str = "None null nil nullptr NULL undefined";
/// The most parts of `a.b.c` that are followed.
const LONGEST_PATH: usize = 12;

impl Scanner<'_> {
    pub fn infer(&self, receiver: &Receiver, steps: usize) -> Receiver {
        match receiver {
            Receiver::Expression(_) | Receiver::Annotation(_) if steps == 0 || (self.stop)() => {
                Receiver::Unknown
            }
            Receiver::Expression(place) => self.expression(place.clone(), steps - 1),
            Receiver::Annotation(place) => self.annotation(place.clone(), steps - 1),
            known => known.clone(),
        }
    }

    fn annotation(&self, place: Range<usize>, steps: usize) -> Receiver {
        let text = self.source.get(place.clone()).unwrap_or("");
        let head = type_head(text);
        let is_union = text.split('|').skip(1).any(|other| !is_listed(NOTHING, other.trim()));
        let is_transparent = is_listed(TRANSPARENT_TYPES, last_part(head))
            || last_part(head) == "Optional" && self.language.calls_types;
        let is_generic = text.contains(['[', '<']);
        if head.is_empty() && text.ends_with('}') {
            return Receiver::Literal;
        } else if is_union || text.contains(" & ") || is_listed(VAGUE_TYPES, last_part(head)) {
            return Receiver::Unknown;
        } else if let Some(open) =
            text.find(['[', '<']).filter(|_| is_transparent && !text.ends_with("[]"))
        {
            return self.infer(&Receiver::Annotation(place.start + open + 1..place.end - 1), steps);
        } else if head.is_empty() || text.ends_with("[]") {
            return if text.contains('[') { Receiver::Foreign } else { Receiver::Unknown };
        }
        match self.path(head, place.start, 1) {
            // `unique_ptr<Cart>` has the members of `Cart`.
            Receiver::Library if is_generic && !is_listed(self.language.types, last_part(head)) => {
                Receiver::Unknown
            }
            Receiver::Library => Receiver::Foreign,
            Receiver::Type(name) if is_generic => Receiver::Named(name),
            own @ (Receiver::Type(_) | Receiver::Own) => own,
            _ if self.language.has_preprocessor => Receiver::Type(last_part(head).into()),
            Receiver::Named(_) | Receiver::Module(_) => Receiver::Named(last_part(head).into()),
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
        if is_listed(LITERALS, node.kind()) && node.byte_range() == place
            || text.starts_with("vec!") && text.ends_with(']')
        {
            Receiver::Foreign
        } else if is_listed(NOTHING, text) {
            Receiver::Nothing
        } else if node.kind() == "object" {
            Receiver::Literal
        } else if is_path && !(node.kind() == "call" && text.ends_with(".new")) {
            self.path(text, place.start, steps)
        } else if is_listed(CALLS, node.kind()) {
            self.call(node, steps)
        } else if is_listed(WRAPPERS, node.kind()) && node.named_child_count() == 1 {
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
        let is_new = !is_listed("call call_expression method_invocation", call.kind());
        let head = type_head(callee.strip_prefix("new ").unwrap_or(callee));
        let made =
            ["::new", ".new", "::default"].iter().find_map(|ending| head.strip_suffix(ending));
        let (path, last) = (made.unwrap_or(head), last_part(made.unwrap_or(head)));
        let passes_names = || {
            list.is_some_and(|list| {
                list.named_children(&mut list.walk())
                    .any(|argument| !is_listed(LITERALS, argument.kind()))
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
            Receiver::Library if is_listed(self.language.types, last) || !passes_names() => {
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
            // `Box::new(cart)` and `new Proxy(cart)` are not declared, and yet not foreign.
            Receiver::Type(name) if made.is_some() || name == "Proxy" => Receiver::Named(name),
            Receiver::Type(name) if is_new || self.language.calls_types => Receiver::Type(name),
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
        let mut receiver = self.name(root, offset, steps);
        if matches!(receiver, Receiver::Unknown | Receiver::Named(_))
            && path.contains("::")
            && self.language.has_module_paths
        {
            let module = self.modules.rust(root, self.source);
            receiver =
                if module.is_outside { Receiver::Library } else { Receiver::Module(module.name) };
        }
        for part in parts {
            receiver = match receiver {
                Receiver::Library => Receiver::Library,
                Receiver::Foreign | Receiver::Doubtful => Receiver::Doubtful,
                Receiver::Own => self.field(part, steps).unwrap_or(Receiver::Unknown),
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
                Receiver::Module(_) => Receiver::Named(part.into()),
                Receiver::Type(_) | Receiver::Named(_) | Receiver::Part(..) => {
                    Receiver::Part(receiver.into(), part.into())
                }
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
        let is_called =
            self.source.get(offset + name.len()..).is_some_and(|rest| rest.starts_with('('));
        let Some(scope) = uses.as_ref().and_then(|uses| uses.scopes.at(offset, offset, false))
        else {
            return match name {
                "super" if !self.language.has_module_paths => Receiver::Own,
                _ if is_listed(self.language.types, name) => Receiver::Library,
                _ if is_capitalised(name) => Receiver::Type(name.into()),
                _ if self.language.has_implicit_self => {
                    self.field(name, steps).unwrap_or_else(named)
                }
                _ if self.language.shares_names => named(),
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
            Kind::Item | Kind::AmbientItem if self.language.lists_exports && !is_called => {
                Receiver::Doubtful
            }
            Kind::Import(_) if self.modules.has(name) => Receiver::Module(name.into()),
            Kind::Alias(module) | Kind::Module(module) => Receiver::Module(module.name.clone()),
            Kind::Import(_) | Kind::Item | Kind::AmbientItem | Kind::Prototype => named(),
            _ => self.infer(&binding.value, steps),
        }))
    }

    /// What this file says of its own members called `name`, if it has any.
    fn field(&self, name: &str, steps: usize) -> Option<Receiver> {
        let uses = self.lookup(name)?;
        let mut members =
            uses.occurrences.iter().filter(|found| found.member().is_some()).peekable();
        members.peek()?;
        Some(agreed(members.take(8).map(|member| self.value(member, steps))))
    }
}

/// What all of `receivers` are.
pub fn agreed(receivers: impl Iterator<Item = Receiver>) -> Receiver {
    let is_outside = |receiver: &Receiver| {
        matches!(receiver, Receiver::Library | Receiver::Foreign | Receiver::Doubtful)
    };
    let merged =
        receivers.filter(|receiver| *receiver != Receiver::Nothing).reduce(|one, other| {
            match one == other {
                true => one,
                false if is_outside(&one) || is_outside(&other) => Receiver::Doubtful,
                false => Receiver::Unknown,
            }
        });
    merged.unwrap_or(Receiver::Unknown)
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
            _ => {
                return rest
                    .split(|next| !is_name_character(next) && !".:".contains(next))
                    .next()
                    .unwrap_or("");
            }
        }
    }
}
