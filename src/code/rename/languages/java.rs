//! Java: methods and variables have separate names, and a member needs no `this`.

use super::super::occurrence::{Kind, Receiver, Role, TOP};
use super::super::site::{Site, has_word, is_capitalised};
use super::{Language, PLAIN};

pub static JAVA: Language = Language {
    name: "Java",
    roles,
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

fn roles(site: &Site) -> Vec<Role> {
    if site.kind(0) == "string_fragment" {
        let lookups = "getMethod getDeclaredMethod getField getDeclaredField forName valueOf";
        return Vec::from_iter(
            site.is_passed_to("method_invocation", "name", lookups).then(Role::reflection),
        );
    } else if !site.is_token()
        || !site.kind(0).ends_with("identifier")
        || site.enclosing(1, "package_declaration").is_some()
        || site.is_in(0, "labeled_statement break_statement continue_statement")
    {
        return Vec::new();
    }
    if let Some(level) = site.enclosing(1, "import_declaration") {
        let module =
            site.modules.java(site.node(level).named_child(0).map_or("", |path| site.text(path)));
        return Vec::from_iter(match site.after().starts_with(';') {
            true if module.is_outside => Some(Role::binding(Kind::Import(module), TOP)),
            true if site.head(level).contains("static ") => {
                Some(Role::Access(Receiver::Type(module.name)))
            }
            true => Some(Role::binding(Kind::Import(module), TOP)),
            false => is_capitalised(site.name()).then_some(Role::Imported(module)),
        });
    }
    vec![role(site)]
}

/// What stands ahead of the name and its `separator`, in the node at `level`.
fn qualifier(site: &Site, level: usize, separator: &str) -> Receiver {
    let path = site.head(level).trim_end().trim_end_matches(separator);
    let start = site.range(level).start;
    match path.contains('.') && is_capitalised(site.name()) && !path.contains(char::is_uppercase) {
        true if site.modules.java(&format!("{path}.{}", site.name())).is_outside => {
            Receiver::Library
        }
        true => Receiver::Module(site.name().into()),
        false => Receiver::Expression(start..start + path.len()),
    }
}

fn role(site: &Site) -> Role {
    if site.is_in(0, TYPES) {
        Role::binding(Kind::Item, TOP)
    } else if site.is_in(0, "type_parameter") {
        Role::binding(Kind::Item, site.range(3))
    } else if site.is_in(0, "method_declaration.name annotation_type_element_declaration.name") {
        Role::method(has_word(site.head(1), "Override"))
    } else if site.is_in(0, "method_invocation.name") {
        Role::Access(site.child(1, "object").map_or(Receiver::Own, |_| site.expression(1, "object")))
    } else if site.is_in(0, "field_access.field scoped_type_identifier") && site.before().ends_with('.') {
        Role::Access(qualifier(site, 1, "."))
    } else if site.is_in(0, "method_reference") && site.before().ends_with("::") {
        Role::Access(qualifier(site, 1, "::"))
    } else if site.is_in(0, "element_value_pair.key") {
        Role::Access(site.expression(3, "name"))
    } else if site.is_in(0, "enum_constant.name") {
        Role::field(Receiver::Unknown)
    } else if site.is_in(0, "variable_declarator.name") {
        let value = match site.declared(2, "") {
            Receiver::Unknown => site.expression(1, "value"),
            declared => declared,
        };
        match site.kind(2) {
            "local_variable_declaration" => Role::variable(site.scope_from(site.place.start, 2, BLOCKS), value),
            "spread_parameter" => Role::parameter(site.scope(2, OWNERS), Receiver::Foreign),
            _ => Role::field(value),
        }
    } else if site.is_in(0, "formal_parameter.name") && site.kind(3) == "record_declaration" {
        Role::tied_field(site.declared(1, ""))
    } else if site.is_in(0, "formal_parameter.name catch_formal_parameter.name resource.name inferred_parameters lambda_expression.parameters") {
        Role::parameter(site.scope(1, OWNERS), site.declared(1, ""))
    } else if site.is_in(0, "enhanced_for_statement.name") {
        Role::variable(site.child(1, "body").map_or(site.range(1), |body| body.byte_range()), site.declared(1, ""))
    } else if site.kind(0) == "identifier" && site.is_in(0, "instanceof_expression.name type_pattern record_pattern_component") {
        Role::variable(site.scope_from(site.place.start, 1, BLOCKS), Receiver::Unknown)
    } else if site.kind(0) == "type_identifier" {
        Role::TypeUse
    } else {
        Role::Use
    }
}
