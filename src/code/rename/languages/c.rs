//! C and C++: all files share their names, and a macro's body is plain text.

use super::super::occurrence::{Affects, Kind, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::has_name;

pub static C: Language = Language {
    name: "C",
    in_code,
    in_text,
    detached_owner,
    keywords: "auto bool break case catch char class const constexpr continue default delete do double else \
        enum explicit extern false float for friend goto if inline int long namespace new nullptr operator \
        private protected public register restrict return short signed sizeof static struct switch template \
        this throw true try typedef typename union unsigned using virtual void volatile while",
    special: "main",
    hooks: "what",
    types: "std boost string vector map unordered_map set array deque",
    members: "at back begin c_str clear count data emplace_back empty end erase find first front get insert \
        length pop pop_back push push_back reset resize second size substr swap top",
    shares_names: true,
    has_implicit_self: true,
    has_preprocessor: true,
    ..PLAIN
};

const DECLARATORS: &str = "pointer_declarator.declarator array_declarator.declarator \
    function_declarator.declarator init_declarator.declarator parenthesized_declarator reference_declarator \
    structured_binding_declarator";
const BLOCKS: &str = "compound_statement for_statement for_range_loop if_statement while_statement";
const TYPES: &str =
    "struct_specifier.name union_specifier.name class_specifier.name enum_specifier.name";
const ITEMS: &str = "preproc_def.name preproc_function_def.name enumerator.name \
    alias_declaration.name namespace_definition.name";
const OWNERS: &str = "function_definition lambda_expression catch_clause declaration \
    field_declaration type_definition template_declaration";
const TYPE_PARAMETERS: &str = "type_parameter_declaration optional_type_parameter_declaration.name";
const PATH_ENDS: &str =
    "qualified_identifier.name template_function.name template_type.name destructor_name";

/// The class `A` of the function `A::b` that the site is in.
fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let declarator = site.child_text(site.enclosing(1, "function_definition")?, "declarator");
    Some(declarator.split('(').next()?.rsplit_once("::")?.0)
}

fn in_text(site: &Site) -> Option<Role> {
    let (ahead, before) = (site.head(0), site.before());
    let is_comment = || ahead.contains("//") || ahead.rfind("/*") > ahead.rfind("*/");
    if site.kind(0) != "preproc_arg" {
        (site.kind(0) == "string_content" && site.is_passed_to("dlsym")).then(Role::reflection)
    } else if is_comment() || ahead.matches('"').count() % 2 == 1 {
        None
    } else if has_name(site.child_text(1, "parameters"), site.name()) {
        Some(Role::Use)
    } else if before.ends_with("##") || site.after().starts_with("##") {
        Some(Role::Obstacle(Affects::Declarations, "is pasted into another name by a macro"))
    } else if before.ends_with('.') || before.ends_with("->") {
        Some(Role::Access(Receiver::Unknown))
    } else {
        Some(Role::Use)
    }
}

fn in_code(site: &Site) -> Vec<Role> {
    let level = site.climb(DECLARATORS);
    let is_function = site.is_in(0, "function_declarator.declarator");
    let is_field = site.kind(0) == "field_identifier";
    let is_member = site.is_in(level, "field_declaration.declarator")
        || is_field && site.is_in(level, "function_definition.declarator");
    let has_body = site.is_in(0, TYPES) && site.child(1, "body").is_some();
    let value = site.written_type(level + 1).or(site.expression(level, "value"));
    let scope = |kinds| site.scope_from(site.place.start, level + 1, kinds);
    let role = match site.slot(level) {
        _ if site.kind(0) == "statement_identifier" => return Vec::new(),
        _ if is_member && is_function => Role::method(has_name(site.text(1), "override")),
        _ if is_member => Role::field(value),
        _ if site.before().ends_with("::") => qualified(site),
        ("field_expression", "field") => Role::Access(site.expression(1, "argument")),
        _ if is_field => Role::Access(initialised(site)),
        _ if site.is_in(0, TYPE_PARAMETERS) => Role::binding(Kind::Item, site.range(3)),
        _ if has_body || site.is_in(0, ITEMS) => Role::binding(Kind::Item, TOP),
        ("type_definition" | "function_definition", "declarator") => Role::binding(Kind::Item, TOP),
        ("preproc_params", _) => Role::parameter(site.range(2), Receiver::Unknown),
        ("parameter_declaration" | "optional_parameter_declaration", "declarator") => {
            Role::parameter(scope(OWNERS), value)
        }
        // In a function, `Cart cart(size);` parses as a prototype.
        ("declaration" | "for_range_loop", "declarator") => {
            match is_function && scope(BLOCKS) == TOP || has_name(site.head(level + 1), "extern") {
                true => Role::binding(Kind::Prototype, TOP),
                false => Role::variable(scope(BLOCKS), value),
            }
        }
        _ if site.kind(0) == "namespace_identifier" => Role::TypeUse,
        _ => site.reference(),
    };
    vec![role]
}

/// What has the field that is initialised: in a constructor, in `Point p = { .x = 1 }` or in
/// `(Point){ .x = 1 }`.
fn initialised(site: &Site) -> Receiver {
    match site.kind(4) {
        _ if site.is_in(0, "field_initializer") => Receiver::Own,
        "init_declarator" if site.head(2) == "." => site.written_type(5),
        "compound_literal_expression" if site.head(2) == "." => site.written_type(4),
        _ => Receiver::Unknown,
    }
}

/// The role of a name after `::`, which may follow a namespace or a class.
fn qualified(site: &Site) -> Role {
    let level = site.climb(PATH_ENDS);
    let path = site.head(level).trim_end().trim_end_matches("::");
    let is_defined = site.is_in(level, "function_declarator.declarator")
        && site.inside(level, "function_definition.declarator").is_some();
    match path.split("::").next() {
        Some("") => Role::TopUse,
        Some("std" | "boost") => Role::Access(Receiver::Library),
        _ if path.ends_with(site.name()) => Role::TypeUse,
        _ if is_defined => Role::method(false),
        _ => Role::Access(Receiver::Type(path.rsplit("::").next().unwrap_or("").into())),
    }
}
