//! Java: methods and variables have separate names, and a member needs no `this`.

use super::super::occurrence::{Kind, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::{has_name, is_capitalised};

pub static JAVA: Language = Language {
    name: "Java",
    in_code,
    in_text,
    keywords: "_ abstract assert boolean break byte case catch char class const continue default do double \
        else enum extends false final finally float for goto if implements import instanceof int interface \
        long native new null package private protected public return short static strictfp super switch \
        synchronized this throw throws transient true try void volatile while",
    special: "main toString equals hashCode clone finalize getClass notify wait serialVersionUID",
    hooks: "run call compareTo compare close iterator hasNext next apply accept test get getMessage",
    types: "String StringBuilder Math System Integer Long Double Boolean Character Thread List ArrayList Map \
        HashMap Set HashSet Collection Optional Exception RuntimeException Runnable Comparable Iterable",
    members: "add append apply charAt clear close contains filter forEach format get getKey getMessage \
        getName getValue indexOf isEmpty iterator length map next of print println put read remove replace \
        set size sort split stream substring trim valueOf values write",
    shares_names: true,
    has_implicit_self: true,
    ..PLAIN
};

const TYPES: &str = "class_declaration.name interface_declaration.name enum_declaration.name \
    record_declaration.name annotation_type_declaration.name";
const BLOCKS: &str = "block constructor_body for_statement switch_block";
const OWNERS: &str = "method_declaration constructor_declaration lambda_expression catch_clause \
    try_with_resources_statement";
const PARAMETERS: &str = "formal_parameter.name catch_formal_parameter.name resource.name \
    inferred_parameters lambda_expression.parameters";
const METHODS: &str = "method_declaration.name annotation_type_element_declaration.name";
const PATTERNS: &str = "instanceof_expression.name type_pattern record_pattern_component";
const LOOKUPS: &str = "getMethod getDeclaredMethod getField getDeclaredField forName valueOf";

fn in_text(site: &Site) -> Option<Role> {
    (site.kind(0) == "string_fragment" && site.is_passed_to(LOOKUPS)).then(Role::reflection)
}

fn in_code(site: &Site) -> Vec<Role> {
    if let Some(level) = site.enclosing(1, "import_declaration") {
        return Vec::from_iter(in_import(site, level));
    }
    let local =
        |level, value| Role::variable(site.scope_from(site.place.start, level, BLOCKS), value);
    let initial_value = || site.written_type(2).or(site.expression(1, "value"));
    let role = match site.slot(0) {
        _ if site.enclosing(1, "package_declaration").is_some() => return Vec::new(),
        ("labeled_statement" | "break_statement" | "continue_statement", _) => return Vec::new(),
        ("type_parameter", _) => Role::binding(Kind::Item, site.range(3)),
        ("method_invocation", "name") => {
            Role::Access(site.expression(1, "object").or(Receiver::Own))
        }
        ("field_access", "field") | ("scoped_type_identifier", _) => qualified(site, "."),
        ("method_reference", _) => qualified(site, "::"),
        ("element_value_pair", "key") => Role::Access(site.expression(3, "name")),
        ("enum_constant", "name") => Role::field(Receiver::Unknown),
        ("variable_declarator", "name") => match site.kind(2) {
            "local_variable_declaration" => local(2, initial_value()),
            "spread_parameter" => Role::parameter(site.scope(2, OWNERS), Receiver::Foreign),
            _ => Role::field(initial_value()),
        },
        ("formal_parameter", "name") if site.kind(3) == "record_declaration" => {
            Role::tied_field(site.written_type(1))
        }
        ("enhanced_for_statement", "name") => Role::variable(site.body(1), site.written_type(1)),
        _ if site.is_in(0, TYPES) => Role::binding(Kind::Item, TOP),
        _ if site.is_in(0, METHODS) => Role::method(has_name(site.head(1), "Override")),
        _ if site.is_in(0, PARAMETERS) => {
            Role::parameter(site.scope(1, OWNERS), site.written_type(1))
        }
        _ if site.is_in(0, PATTERNS) && site.kind(0) == "identifier" => local(1, Receiver::Unknown),
        _ => site.reference(),
    };
    vec![role]
}

fn in_import(site: &Site, level: usize) -> Option<Role> {
    let path = site.node(level).named_child(0).map_or("", |path| site.text_of(path));
    let module = site.modules.java(path);
    if !site.after().starts_with(';') {
        is_capitalised(site.name()).then_some(Role::Imported(module))
    } else if !module.is_outside && site.head(level).contains("static ") {
        Some(Role::Access(Receiver::Type(module.name)))
    } else {
        Some(Role::binding(Kind::Import(module), TOP))
    }
}

/// The role of one part of a path whose parts are joined by `separator`.
fn qualified(site: &Site, separator: &str) -> Role {
    if !site.before().ends_with(separator) {
        return site.reference();
    }
    let (path, start) = (site.head(1).trim_end().trim_end_matches(separator), site.range(1).start);
    let is_package = path.contains('.') && !path.contains(char::is_uppercase);
    if !is_package || !is_capitalised(site.name()) {
        Role::Access(Receiver::Expression(start..start + path.len()))
    } else if site.modules.java(&format!("{path}.{}", site.name())).is_outside {
        Role::Access(Receiver::Library)
    } else {
        Role::Access(Receiver::Module(site.name().into()))
    }
}
