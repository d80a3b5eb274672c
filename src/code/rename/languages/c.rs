//! C and C++: all files share their names, and a macro's body is plain text.

use super::super::occurrence::{Affects, Kind, Receiver, Role, TOP};
use super::super::site::{Site, has_word};
use super::{Language, PLAIN};

pub static C: Language = Language {
    name: "C",
    roles,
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

/// `A` of the function `A::b` that the site is in.
fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let declarator = site.child_text(site.enclosing(1, "function_definition")?, "declarator");
    Some(declarator.split('(').next()?.rsplit_once("::")?.0)
}

fn roles(site: &Site) -> Vec<Role> {
    if site.kind(0) == "preproc_arg" {
        return Vec::from_iter(in_macro(site));
    } else if site.kind(0) == "string_content" {
        return Vec::from_iter(
            site.is_passed_to("call_expression", "function", "dlsym").then(Role::reflection),
        );
    } else if !site.is_token()
        || !site.kind(0).ends_with("identifier")
        || site.kind(0) == "statement_identifier"
    {
        return Vec::new();
    }
    vec![role(site)]
}

fn in_macro(site: &Site) -> Option<Role> {
    let (ahead, before) = (site.head(0), site.before());
    let is_text = ahead.matches('"').count() % 2 == 1
        || ahead.contains("//")
        || ahead.rfind("/*") > ahead.rfind("*/");
    if is_text {
        None
    } else if has_word(site.child_text(1, "parameters"), site.name()) {
        Some(Role::Use)
    } else if before.ends_with("##") || site.after().starts_with("##") {
        Some(Role::Obstacle(Affects::Declarations, "is pasted into another name by a macro"))
    } else if before.ends_with('.') || before.ends_with("->") {
        Some(Role::Access(Receiver::Unknown))
    } else {
        Some(Role::Use)
    }
}

fn role(site: &Site) -> Role {
    let level = site.climb(DECLARATORS);
    let is_function = site.is_in(0, "function_declarator.declarator");
    let value = || match site.declared(level + 1, "") {
        Receiver::Unknown => site.expression(level, "value"),
        declared => declared,
    };
    let is_member = site.is_in(level, "field_declaration.declarator")
        || site.kind(0) == "field_identifier"
            && site.is_in(level, "function_definition.declarator");
    let is_qualified = site.before().ends_with("::");
    if is_member && is_function {
        Role::method(has_word(site.text(site.node(1)), "override"))
    } else if is_member {
        Role::field(value())
    } else if is_qualified {
        qualified(site)
    } else if site.is_in(0, "field_expression.field") {
        Role::Access(site.expression(1, "argument"))
    } else if site.kind(0) == "field_identifier" {
        Role::Access(if site.is_in(0, "field_initializer") { Receiver::Own } else { initialised(site) })
    } else if site.is_in(0, "type_parameter_declaration optional_type_parameter_declaration.name") {
        Role::binding(Kind::Item, site.range(3))
    } else if site.is_in(0, "preproc_params") {
        Role::parameter(site.range(2), Receiver::Unknown)
    } else if site.is_in(0, "preproc_def.name preproc_function_def.name enumerator.name alias_declaration.name namespace_definition.name")
        || site.is_in(0, TYPES) && site.child(1, "body").is_some()
        || site.is_in(level, "type_definition.declarator function_definition.declarator")
    {
        Role::binding(Kind::Item, TOP)
    } else if site.is_in(level, "parameter_declaration.declarator optional_parameter_declaration.declarator") {
        let owners = "function_definition lambda_expression catch_clause declaration field_declaration type_definition template_declaration";
        Role::parameter(site.scope_from(site.place.start, level + 1, owners), value())
    } else if site.is_in(level, "declaration.declarator for_range_loop.declarator") {
        let scope = site.scope_from(site.place.start, level + 1, BLOCKS);
        // In a function, `Cart cart(size);` parses as a prototype.
        match is_function && scope == TOP || has_word(site.head(level + 1), "extern") {
            true => Role::binding(Kind::Prototype, TOP),
            false => Role::variable(scope, value()),
        }
    } else if matches!(site.kind(0), "type_identifier" | "namespace_identifier") {
        Role::TypeUse
    } else {
        Role::Use
    }
}

/// The type of `Point p = { .x = 1 }` or `(Point){ .x = 1 }`.
fn initialised(site: &Site) -> Receiver {
    match site.kind(4) {
        _ if site.head(2) != "." => Receiver::Unknown,
        "init_declarator" => site.declared(5, ""),
        "compound_literal_expression" => site.declared(4, ""),
        _ => Receiver::Unknown,
    }
}

/// The name after a `::`, which may be that of a namespace or of a class.
fn qualified(site: &Site) -> Role {
    let level = site.climb(
        "qualified_identifier.name template_function.name template_type.name destructor_name",
    );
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
