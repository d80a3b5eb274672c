//! What a source file defines. The grammars name their nodes alike, so one table serves them all.

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use tree_sitter::{Node, Tree};

use crate::plain::{self, is_listed};
use crate::syntax::{self, Stop, field};

const FUNCTIONS: &str = "function_item function_signature_item function_definition function_declaration \
    generator_function_declaration function_signature method_definition method_signature \
    abstract_method_signature method_declaration method_elem constructor_declaration method \
    singleton_method macro_definition preproc_function_def";
const TYPES: &str = "struct_item enum_item union_item trait_item type_item class_definition \
    class_declaration abstract_class_declaration interface_declaration type_alias_declaration \
    enum_declaration record_declaration annotation_type_declaration type_spec type_alias \
    type_definition alias_declaration class module";
/// Node kinds that define a type only if they have a body.
const TYPES_WITH_BODY: &str = "struct_specifier class_specifier union_specifier enum_specifier";
const VALUES: &str = "const_item static_item enum_variant const_spec var_spec variable_declarator \
    assignment public_field_definition field_definition field_declaration declaration preproc_def \
    enum_constant enumerator property_signature";
/// Node kinds that define something only if they assign a function.
const BINDINGS: &str = "assignment_expression pair";
/// The kinds of an anonymous function.
pub const LAMBDAS: &str = "arrow_function function_expression generator_function";
/// The most bytes that are kept of a signature or an owner's name.
const KEPT_BYTES: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefinitionKind {
    Function,
    Type,
    Value,
}

/// A function, type or value that a file defines.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub name_start: usize,
    pub kind: DefinitionKind,
    /// Its lines, counted from 0.
    pub lines: Range<usize>,
    /// A function's parameters and result, with blanks made uniform.
    pub signature: String,
    /// The type that it is a member of.
    pub owner: Option<String>,
    /// Whether it is inside a function.
    pub is_local: bool,
}

impl Definition {
    /// Whether other files may well use it by its name: it is neither local nor a field.
    pub fn is_main(&self) -> bool {
        !self.is_local && (self.kind != DefinitionKind::Value || self.owner.is_none())
    }
}

/// The definitions in `source`, the code of the file at `path`. It has none if it does not parse.
pub fn definitions_in(path: &Path, source: &str, stop: Stop) -> Vec<Definition> {
    syntax::parse_code(path, source, stop).map_or(Vec::new(), |tree| definitions(&tree, source))
}

/// The definitions in `source` that other files may use, if it parses quickly.
pub fn main_definitions(path: &Path, source: &str) -> Option<Vec<Definition>> {
    let tree = syntax::parse(syntax::code_language(path)?, source)?;
    Some(definitions(&tree, source).into_iter().filter(Definition::is_main).collect())
}

/// The definitions in `tree`, in source order.
pub fn definitions(tree: &Tree, source: &str) -> Vec<Definition> {
    let kinds = [FUNCTIONS, TYPES, TYPES_WITH_BODY, VALUES, BINDINGS, LAMBDAS, "impl_item"];
    // Most nodes are of a few kinds, so each kind is looked up once.
    let mut candidates = vec![None; tree.language().node_kind_count()];
    let mut found = Vec::new();
    // The types that the walk is in, each with its end, and the end of the outermost function.
    let (mut owners, mut function_end): (Vec<(usize, &str)>, usize) = (Vec::new(), 0);
    let text = |node| syntax::text(node, source);
    syntax::walk(tree, |node| {
        let is_candidate =
            || node.is_named() && kinds.iter().any(|kinds| is_listed(kinds, node.kind()));
        let known = candidates.get_mut(usize::from(node.kind_id()));
        if !known.is_some_and(|known| *known.get_or_insert_with(is_candidate)) {
            return true;
        }
        while owners.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
        let is_local = node.start_byte() < function_end;
        if is_listed(FUNCTIONS, node.kind()) || is_listed(LAMBDAS, node.kind()) {
            function_end = function_end.max(node.end_byte());
        } else if let ("impl_item", Some(subject)) = (node.kind(), field(node, "type")) {
            owners.push((node.end_byte(), text(subject).split('<').next().unwrap_or("")));
        }
        let Some((name, kind, function)) = defined(node, source) else { return true };
        if kind == DefinitionKind::Value && is_local {
            return true;
        }
        let owner = receiver_type(node, source).or(owners.last().map(|(_, owner)| *owner));
        let end = node.end_position();
        found.push(Definition {
            name: text(name).into(),
            name_start: name.start_byte(),
            kind,
            lines: node.start_position().row..end.row + usize::from(end.column > 0),
            signature: signature(function, source),
            owner: owner.map(|owner| plain::clip(owner, KEPT_BYTES).into()),
            is_local,
        });
        owners.extend((kind == DefinitionKind::Type).then(|| (node.end_byte(), text(name))));
        true
    });
    found
}

fn signature(function: Node, source: &str) -> String {
    let parts =
        ["parameters", "parameter", "return_type", "result"].map(|name| field(function, name));
    let mut parts =
        parts.iter().flatten().map(|part| plain::clip(syntax::text(*part, source), KEPT_BYTES));
    plain::one_line(&parts.join(" "), KEPT_BYTES)
}

/// The type that a Go method belongs to.
fn receiver_type<'a>(node: Node, source: &'a str) -> Option<&'a str> {
    let receiver = field(node, "receiver").filter(|_| node.kind() == "method_declaration")?;
    let written = syntax::text(receiver, source).split('[').next()?;
    written.trim_end_matches(')').rsplit([' ', '*', '(']).next()
}

/// The name that `node` defines, what it is, and the node that has its parameters.
fn defined<'a>(node: Node<'a>, source: &str) -> Option<(Node<'a>, DefinitionKind, Node<'a>)> {
    let (mut name, mut function) = (field(node, "name declarator left key property")?, node);
    // In C the name is at the heart of its declarator. In `a.b = …` and `A::b` it is the last part.
    while name.child_count() > 0 {
        match name.kind() {
            "attribute" | "subscript" | "variable_declarator" => return None,
            "function_declarator" => function = name,
            _ => {}
        }
        let unwrapped = name.named_child(0).filter(|_| name.kind().ends_with("_declarator"));
        name = field(name, "declarator name property").or(unwrapped)?;
    }
    let value = field(node, "value right");
    let is_import = value.is_some_and(|value| syntax::text(value, source).starts_with("require("));
    if let Some(lambda) = value.filter(|value| is_listed(LAMBDAS, value.kind())) {
        return Some((name, DefinitionKind::Function, lambda));
    }
    let kind = match node.kind() {
        kind if is_listed(TYPES, kind) => DefinitionKind::Type,
        kind if is_listed(TYPES_WITH_BODY, kind) => {
            field(node, "body").map(|_| DefinitionKind::Type)?
        }
        kind if is_listed(FUNCTIONS, kind) || function != node => DefinitionKind::Function,
        kind if is_listed(VALUES, kind) && !is_import => DefinitionKind::Value,
        _ => return None,
    };
    Some((name, kind, function))
}
