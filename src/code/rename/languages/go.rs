//! Go: a folder is a package, and a variable is seen from the end of its declaration on.

use super::super::occurrence::{Kind, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::is_capitalised;

pub static GO: Language = Language {
    name: "Go",
    in_code,
    in_text,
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

/// The type of the receiver of the method that the site is in.
fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let receiver = site.child(site.enclosing(1, "method_declaration")?, "receiver")?;
    Some(site.text_of(receiver.named_child(0)?.child_by_field_name("type")?))
}

fn in_text(site: &Site) -> Option<Role> {
    if site.is_in(1, "import_spec.path") {
        let is_last = site.range(0).end == site.place.end && site.child(2, "name").is_none();
        let module = Kind::Module(site.modules.go(site.text(1)));
        return is_last.then(|| Role::binding(module, site.place.start..usize::MAX));
    }
    let is_in_template = site.head(0).ends_with('.') && site.head(0).contains("{{");
    let is_looked_up = is_in_template || site.is_passed_to("MethodByName FieldByName");
    (site.kind(0).ends_with("_content") && is_looked_up).then(Role::reflection)
}

fn in_code(site: &Site) -> Vec<Role> {
    let role = match site.slot(0) {
        ("package_clause", _) => return Vec::new(),
        ("field_declaration", "name") => return field(site),
        _ if is_embedded(site) => return vec![Role::TypeUse, Role::tied_field(Receiver::Unknown)],
        ("import_spec", "name") => {
            let module = site.modules.go(site.child_text(1, "path"));
            Role::binding(Kind::Alias(module), site.place.start..usize::MAX)
        }
        ("selector_expression", "field") => Role::Access(site.expression(1, "operand")),
        ("qualified_type", "name") => Role::Access(site.expression(1, "package")),
        ("literal_element", _) if is_struct_key(site) => Role::Access(site.written_type(4)),
        ("method_declaration" | "method_elem", "name") => Role::method(false),
        ("function_declaration", "name") => Role::binding(Kind::Item, TOP),
        ("type_spec" | "type_alias", "name") => Role::binding(Kind::Item, site.scope(1, "block")),
        ("type_parameter_declaration", "name") => Role::binding(Kind::Item, site.range(3)),
        ("parameter_declaration" | "variadic_parameter_declaration", "name") => {
            Role::parameter(site.scope_from(site.range(2).end, 1, SIGNATURES), site.written_type(1))
        }
        ("var_spec" | "const_spec", "name") => {
            Role::variable(site.scope_from(site.range(1).end, 1, BLOCKS), site.declared(1, "value"))
        }
        _ => short_declaration(site).unwrap_or(site.reference()),
    };
    vec![role]
}

fn field(site: &Site) -> Vec<Role> {
    let mut roles = vec![Role::field(site.written_type(1))];
    let is_public_and_untagged = is_capitalised(site.name()) && site.child(1, "tag").is_none();
    if is_public_and_untagged && site.source.contains("\"encoding/") {
        roles.push(Role::pinned("may be a name in encoded data too"));
    }
    roles
}

/// Whether the name is a type that a struct embeds, which names the field too.
fn is_embedded(site: &Site) -> bool {
    let level = site.climb("pointer_type");
    site.is_in(level, "field_declaration.type") && site.child(level + 1, "name").is_none()
}

/// Whether the name is a key in the literal of a struct, and not of a map or an array.
fn is_struct_key(site: &Site) -> bool {
    let literal = site.child_text(4, "type");
    site.is_in(1, "keyed_element.key") && !literal.starts_with("map[") && !literal.starts_with('[')
}

/// The variable that the name is, if it is on the left of a `:=`.
fn short_declaration(site: &Site) -> Option<Role> {
    let level = site.climb("expression_list") + 1;
    let value = match site.slot(level - 1) {
        ("short_var_declaration", "left") if site.head(level).is_empty() => {
            site.expression(level, "right")
        }
        ("short_var_declaration", "left") | ("type_switch_statement", "alias") => Receiver::Unknown,
        ("range_clause" | "receive_statement", "left") if site.text(level).contains(":=") => {
            Receiver::Unknown
        }
        _ => return None,
    };
    let right = site.child(level, "right").or(site.child(level, "value"));
    let start = right.map_or(site.place.end, |right| right.end_byte());
    Some(Role::variable(site.scope_from(start, level, BLOCKS), value))
}
