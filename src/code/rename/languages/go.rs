//! Go: a folder is a package, and a variable is seen from the end of its declaration on.

use super::super::occurrence::{Affects, Kind, Receiver, Role, TOP};
use super::super::site::{Site, is_capitalised};
use super::{Language, PLAIN};

pub static GO: Language = Language {
    name: "Go",
    roles,
    detached_owner,
    keywords: "_ break case chan const continue default defer else fallthrough for func go goto if import \
        interface map package range return select struct switch type var",
    special: "main init String Error Unwrap ServeHTTP MarshalJSON UnmarshalJSON",
    types: "string error",
    members: "Add Bytes Close Done Get Len Less Lock Name Next Read Reset Scan Set Swap Unlock Wait Write",
    shares_names: true,
    exports_by_case: true,
    ..PLAIN
};

const BLOCKS: &str = "block if_statement for_statement expression_switch_statement type_switch_statement \
    expression_case type_case default_case communication_case";
const SIGNATURES: &str =
    "function_declaration method_declaration func_literal function_type method_elem";

fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let receiver = site.child(site.enclosing(1, "method_declaration")?, "receiver")?;
    Some(site.text(receiver.named_child(0)?.child_by_field_name("type")?))
}

fn roles(site: &Site) -> Vec<Role> {
    if site.is_in(1, "import_spec.path") {
        let is_last = site.range(0).end == site.place.end && site.child(2, "name").is_none();
        let module = site.modules.go(site.text(site.node(1)));
        return Vec::from_iter(
            is_last.then(|| Role::binding(Kind::Module(module), site.place.start..usize::MAX)),
        );
    } else if site.kind(0).ends_with("_content") {
        let is_looked_up =
            site.is_passed_to("call_expression", "function", "MethodByName FieldByName");
        let is_in_template = site.head(0).ends_with('.') && site.head(0).contains("{{");
        return Vec::from_iter((is_looked_up || is_in_template).then(Role::reflection));
    } else if !site.is_token()
        || !site.kind(0).contains("identifier")
        || site.is_in(0, "package_clause")
    {
        return Vec::new();
    }
    if site.is_in(0, "field_declaration.name") {
        let mut roles = vec![Role::field(site.declared(1, ""))];
        if is_capitalised(site.name())
            && site.child(1, "tag").is_none()
            && site.source.contains("\"encoding/")
        {
            roles.push(Role::Obstacle(Affects::Itself, "may be a name in encoded data too"));
        }
        return roles;
    }
    let embedding = site.climb("pointer_type");
    if site.is_in(embedding, "field_declaration.type")
        && site.child(embedding + 1, "name").is_none()
    {
        return vec![Role::TypeUse, Role::tied_field(Receiver::Unknown)];
    }
    vec![role(site)]
}

fn role(site: &Site) -> Role {
    let listed = site.climb("expression_list");
    let is_declared = site.is_in(listed, "short_var_declaration.left type_switch_statement.alias")
        || site.is_in(listed, "range_clause.left receive_statement.left")
            && site.text(site.node(listed + 1)).contains(":=");
    if site.is_in(0, "import_spec.name") {
        Role::binding(
            Kind::Alias(site.modules.go(site.child_text(1, "path"))),
            site.place.start..usize::MAX,
        )
    } else if site.is_in(0, "selector_expression.field") {
        Role::Access(site.expression(1, "operand"))
    } else if site.is_in(0, "qualified_type.name") {
        Role::Access(site.expression(1, "package"))
    } else if site.is_in(0, "method_declaration.name method_elem.name") {
        Role::method(false)
    } else if site.is_in(0, "function_declaration.name") {
        Role::binding(Kind::Item, TOP)
    } else if site.is_in(0, "type_spec.name type_alias.name") {
        Role::binding(Kind::Item, site.scope(1, "block"))
    } else if site.is_in(0, "type_parameter_declaration.name") {
        Role::binding(Kind::Item, site.range(3))
    } else if site.is_in(0, "parameter_declaration.name variadic_parameter_declaration.name") {
        Role::parameter(site.scope_from(site.range(2).end, 1, SIGNATURES), site.declared(1, ""))
    } else if site.is_in(0, "var_spec.name const_spec.name") {
        Role::variable(site.scope_from(site.range(1).end, 1, BLOCKS), site.declared(1, "value"))
    } else if is_declared {
        let statement = listed + 1;
        let value = site.child(statement, "right").or(site.child(statement, "value"));
        let is_single =
            site.kind(statement) == "short_var_declaration" && site.head(statement).is_empty();
        let scope = site.scope_from(
            value.map_or(site.place.end, |value| value.end_byte()),
            statement,
            BLOCKS,
        );
        Role::variable(
            scope,
            if is_single { site.expression(statement, "right") } else { Receiver::Unknown },
        )
    } else if site.is_in(0, "literal_element")
        && site.is_in(1, "keyed_element.key")
        && !has_value_keys(site)
    {
        Role::Access(site.declared(4, ""))
    } else if site.kind(0) == "type_identifier" {
        Role::TypeUse
    } else {
        Role::Use
    }
}

/// Whether the literal round a key is a map or an array, and not a struct.
fn has_value_keys(site: &Site) -> bool {
    site.child(4, "type")
        .is_some_and(|kind| site.text(kind).starts_with("map[") || site.text(kind).starts_with('['))
}
