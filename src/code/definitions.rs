//! What a source file defines. The grammars name their nodes alike, so one table serves them all.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use crate::plain::{self, is_listed};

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
const LAMBDAS: &str = "arrow_function function_expression generator_function";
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
    /// Where its name starts.
    pub at: usize,
    pub sort: DefinitionKind,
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
        !self.is_local && (self.sort != DefinitionKind::Value || self.owner.is_none())
    }
}

/// The definitions in `tree`, in source order.
pub fn definitions(tree: &Tree, source: &str) -> Vec<Definition> {
    let language = tree.language();
    let is_candidate = |id| {
        language.node_kind_for_id(id as u16).is_some_and(|kind| {
            [FUNCTIONS, TYPES, TYPES_WITH_BODY, VALUES, BINDINGS, LAMBDAS, "impl_item"]
                .iter()
                .any(|kinds| is_listed(kinds, kind))
        })
    };
    // Most nodes are of a few kinds, so each kind is looked up once.
    let mut candidates = vec![None; language.node_kind_count()];
    let mut found: Vec<Definition> = Vec::new();
    // The types that the walk is in, each with its end, and the end of the outermost function.
    let (mut owners, mut function_end): (Vec<(usize, &str)>, usize) = (Vec::new(), 0);
    crate::syntax::walk(tree, |node| {
        let id = usize::from(node.kind_id());
        if !node.is_named()
            || !candidates
                .get_mut(id)
                .is_some_and(|known| *known.get_or_insert_with(|| is_candidate(id)))
        {
            return true;
        }
        let text = |node: Node| source.get(node.byte_range()).unwrap_or("");
        while owners.pop_if(|(end, _)| *end <= node.start_byte()).is_some() {}
        let is_local = node.start_byte() < function_end;
        if is_listed(FUNCTIONS, node.kind()) || is_listed(LAMBDAS, node.kind()) {
            function_end = function_end.max(node.end_byte());
        } else if let Some(subject) =
            node.child_by_field_name("type").filter(|_| node.kind() == "impl_item")
        {
            owners.push((node.end_byte(), text(subject).split('<').next().unwrap_or("")));
        }
        let Some((name, sort, function)) =
            defined(node, source).filter(|defined| defined.1 != DefinitionKind::Value || !is_local)
        else {
            return true;
        };
        let parts = ["parameters", "parameter", "return_type", "result"]
            .map(|field| function.child_by_field_name(field));
        let signature: Vec<_> =
            parts.into_iter().flatten().map(|part| plain::clip(text(part), KEPT_BYTES)).collect();
        let receiver =
            node.child_by_field_name("receiver").filter(|_| node.kind() == "method_declaration");
        let receiver = receiver.and_then(|receiver| {
            text(receiver).split('[').next()?.trim_end_matches(')').rsplit([' ', '*', '(']).next()
        });
        let end = node.end_position();
        found.push(Definition {
            name: text(name).into(),
            at: name.start_byte(),
            sort,
            lines: node.start_position().row..end.row + usize::from(end.column > 0),
            signature: plain::one_line(&signature.join(" "), KEPT_BYTES),
            owner: receiver
                .or(owners.last().map(|(_, owner)| *owner))
                .map(|owner| plain::clip(owner, KEPT_BYTES).into()),
            is_local,
        });
        owners.extend((sort == DefinitionKind::Type).then(|| (node.end_byte(), text(name))));
        true
    });
    found
}

/// The name that `node` defines, what it is, and the node that has its parameters.
fn defined<'a>(node: Node<'a>, source: &str) -> Option<(Node<'a>, DefinitionKind, Node<'a>)> {
    let kind = node.kind();
    let field = |node: Node<'a>, names: &[&str]| {
        names.iter().find_map(|name| node.child_by_field_name(name))
    };
    let mut name = field(node, &["name", "declarator", "left", "key", "property"])?;
    let mut function = node;
    // In C the name is at the heart of its declarator. In `a.b = …` and `A::b` it is the last part.
    while name.child_count() > 0 {
        function = if name.kind() == "function_declarator" { name } else { function };
        let is_member = ["attribute", "subscript", "variable_declarator"].contains(&name.kind());
        let unwrapped = || name.named_child(0).filter(|_| name.kind().ends_with("_declarator"));
        name = field(name, &["declarator", "name", "property"])
            .or_else(unwrapped)
            .filter(|_| !is_member)?;
    }
    let value = field(node, &["value", "right"]);
    let is_import = value
        .and_then(|value| source.get(value.byte_range()))
        .is_some_and(|text| text.starts_with("require("));
    let sort = match value.filter(|value| is_listed(LAMBDAS, value.kind())) {
        Some(lambda) => return Some((name, DefinitionKind::Function, lambda)),
        None if is_listed(TYPES, kind) => DefinitionKind::Type,
        None if is_listed(TYPES_WITH_BODY, kind) => {
            field(node, &["body"]).map(|_| DefinitionKind::Type)?
        }
        None if is_listed(FUNCTIONS, kind) || function != node => DefinitionKind::Function,
        None if is_listed(VALUES, kind) && !is_import => DefinitionKind::Value,
        None => return None,
    };
    Some((name, sort, function))
}
