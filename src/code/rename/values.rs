//! What a definition stands for: a variable's value, a function's result or an alias's type.

use tree_sitter::Node;

use super::infer::agreed;
use super::occurrence::{Kind, Occurrence, Receiver, Role};
use super::scan::Scanner;
use super::site::Site;
use crate::plain::is_listed;

const FUNCTIONS: &str = "function_definition function_declaration method_definition method_declaration \
    function_item function_signature_item method_signature method_elem arrow_function function_expression lambda";
const ALIASES: &str =
    "type_alias_declaration type_item type_definition type_alias alias_declaration";
/// A function with more `return` statements than this has no known result.
const MAX_RETURNS: usize = 8;

impl Scanner<'_> {
    pub fn site(&self, found: &Occurrence) -> Option<Site<'_>> {
        Site::find(self.tree, self.source, self.modules, found.place.clone())
    }

    pub fn value(&self, found: &Occurrence, steps: usize) -> Receiver {
        match &found.role {
            Role::Member(member) if member.value != Receiver::Unknown => {
                self.infer(&member.value, steps)
            }
            Role::Binding(binding) if binding.kind == Kind::Variable => {
                doubted(self.infer(&binding.value, steps))
            }
            _ => self.site(found).map_or(Receiver::Unknown, |site| self.item(&site, steps)),
        }
    }

    fn item(&self, site: &Site, steps: usize) -> Receiver {
        let level = site.climb("function_declarator.declarator pointer_declarator.declarator") + 1;
        let value = site.child(level, "value");
        let function = value
            .into_iter()
            .chain([site.node(level)])
            .find(|node| is_listed(FUNCTIONS, node.kind()));
        let result = if let Some(function) = function {
            self.result(function, steps)
        } else if let Some(aliased) =
            value.or(site.child(level, "type")).filter(|_| is_listed(ALIASES, site.kind(level)))
        {
            self.infer(&Receiver::Annotation(aliased.byte_range()), steps)
        } else if site.kind(1) == "enum_variant" {
            Receiver::Own
        } else {
            Receiver::Unknown
        };
        match result {
            Receiver::Own => {
                self.class(site).map_or(Receiver::Unknown, |class| Receiver::Type(class.name))
            }
            other => other,
        }
    }

    fn result(&self, function: Node, steps: usize) -> Receiver {
        let written = ["return_type", "result", "type"]
            .iter()
            .find_map(|field| function.child_by_field_name(field));
        if let Some(written) = written {
            // Of Go's `(*Cart, error)`, the first is what a variable is followed to.
            let first = written.named_child(0).filter(|_| written.kind() == "parameter_list");
            let place = first
                .and_then(|first| first.child_by_field_name("type"))
                .unwrap_or(written)
                .byte_range();
            return match self.infer(&Receiver::Annotation(place.clone()), steps) {
                // The caller may unwrap a `Result<Cart>` or await a `Promise<Cart>`.
                Receiver::Foreign
                    if self.source.get(place).is_some_and(|text| text.contains('<')) =>
                {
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
        if results.len() > MAX_RETURNS {
            return Receiver::Unknown;
        }
        doubted(agreed(
            results.iter().map(|node| self.infer(&Receiver::Expression(node.byte_range()), steps)),
        ))
    }
}

/// Turns a foreign type into a doubtful one. A library may hand back what it was given elsewhere,
/// so at a distance its result proves nothing.
fn doubted(receiver: Receiver) -> Receiver {
    if receiver == Receiver::Foreign { Receiver::Doubtful } else { receiver }
}
