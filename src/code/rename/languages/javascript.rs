//! JavaScript and TypeScript: shorthand properties, and two kinds of module.

use std::ops::Range;

use super::super::occurrence::{Affects, Kind, Module, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::definitions::LAMBDAS;
use crate::code::names::{has_name, is_capitalised};
use crate::plain::is_listed;

pub static JS: Language = Language {
    name: "JavaScript",
    in_code,
    in_text,
    detached_owner,
    keywords: "arguments await break case catch class const continue debugger default delete do else enum \
        eval export extends false finally for function if implements import in instanceof interface let new \
        null package private protected public return static super switch this throw true try typeof \
        undefined var void while with yield",
    special: "constructor prototype toString toJSON valueOf then",
    hooks: "render componentDidMount componentDidUpdate componentWillUnmount connectedCallback \
        disconnectedCallback message name state props _read _write _transform",
    types: "Array Map Set WeakMap String Number Object Math JSON Date RegExp Promise Reflect Buffer URL Error \
        Record console document window process string number",
    members: "add apply at bind call catch clear concat delete entries every fill filter find flat forEach \
        get has includes indexOf join keys length map match message next on pop push reduce replace reverse \
        set shift size slice some sort splice split test trim unshift values",
    serialisers: "JSON.stringify Object.keys Object.entries",
    lists_exports: true,
    ..PLAIN
};

const FUNCTIONS: &str = "function_declaration function_expression generator_function \
    generator_function_declaration arrow_function method_definition function_signature method_signature \
    abstract_method_signature function_type constructor_type call_signature construct_signature";
const BLOCKS: &str = "statement_block for_statement for_in_statement switch_body";
const PATTERNS: &str = "object_pattern array_pattern rest_pattern pair_pattern.value assignment_pattern.left \
    object_assignment_pattern.left";
const ITEMS: &str = "function_declaration.name generator_function_declaration.name function_signature.name \
    class_declaration.name abstract_class_declaration.name interface_declaration.name \
    type_alias_declaration.name enum_declaration.name internal_module.name";
const PARAMETERS: &str = "formal_parameters arrow_function.parameter required_parameter.pattern \
    optional_parameter.pattern";
const JSX_TAGS: &str = "jsx_opening_element jsx_closing_element jsx_self_closing_element";

/// The type `A` of `A.prototype.b`, or of `this.b` in the constructor `function A`.
fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let object = site.child_text(1, "object");
    let function = site.enclosing(1, FUNCTIONS).filter(|_| object == "this");
    let function = function.filter(|&level| site.kind(level) == "function_declaration");
    let constructor = function.map(|level| site.child_text(level, "name"));
    object.strip_suffix(".prototype").or(constructor.filter(|name| is_capitalised(name)))
}

fn in_text(site: &Site) -> Option<Role> {
    let is_export = site.is_in(1, "subscript_expression.index")
        && site.child_text(2, "object").ends_with("exports");
    let is_key = site.is_in(1, "subscript_expression.index pair.key literal_type")
        || site.is_in(1, "binary_expression.left") && site.child_text(2, "operator") == "in"
        || site.is_passed_to("hasOwnProperty hasOwn defineProperty");
    if site.kind(0) != "string_fragment" || !site.is_token() {
        None
    } else if is_export || site.is_passed_to("spyOn stub spy eval") {
        Some(Role::reflection())
    } else {
        is_key.then_some(Role::Obstacle(Affects::Members, "names a property in a string"))
    }
}

fn in_code(site: &Site) -> Vec<Role> {
    match site.kind(0) {
        "property_identifier" if site.kind(1) == "property_signature" => {
            vec![Role::field(site.written_type(1)), Role::Signature]
        }
        "property_identifier" => vec![property(site)],
        "shorthand_property_identifier" => vec![Role::shorthand(key(site, 1)), Role::Use],
        "shorthand_property_identifier_pattern" => {
            let pattern = site.enclosing(1, "object_pattern").unwrap_or(1);
            match destructured(site, pattern) {
                Role::Imported(module) => {
                    vec![Role::binding(Kind::Import(module), site.scope(pattern, BLOCKS))]
                }
                key => [vec![Role::shorthand(key)], name(site)].concat(),
            }
        }
        "identifier" | "type_identifier" => name(site),
        _ => Vec::new(),
    }
}

/// Whether a field of the node at `level` holds an anonymous function.
fn has_lambda(site: &Site, level: usize, field: &str) -> bool {
    site.child(level, field).is_some_and(|value| is_listed(LAMBDAS, value.kind()))
}

/// Whether the object literal at `level` is what a CommonJS module exports.
fn is_exports(site: &Site, level: usize) -> bool {
    site.is_in(level, "assignment_expression.right")
        && site.child_text(level + 1, "left") == "module.exports"
}

/// The role of a key of the object literal at `level`.
fn key(site: &Site, level: usize) -> Role {
    let function = site.enclosing(level, FUNCTIONS);
    let written = match site.kind(level + 1) {
        _ if is_exports(site, level) => return Role::Export,
        "variable_declarator" | "public_field_definition" => site.child(level + 1, "type"),
        "as_expression" | "satisfies_expression" => site.node(level + 1).named_child(1),
        "return_statement" => function.and_then(|function| site.child(function, "return_type")),
        _ => None,
    };
    // An async function's `Promise<Cart>` is not the type of what it returns.
    let written = written.filter(|node| !has_name(site.text_of(*node), "Promise"));
    Role::DataKey(Receiver::annotation(written))
}

/// The module that the declarator at `level` loads.
fn required(site: &Site, level: usize) -> Option<Module> {
    let value = site.child_text(level, "value").trim_start_matches("await ");
    let argument = value.strip_prefix("require(").or(value.strip_prefix("import("))?;
    let path = argument.strip_suffix(')').filter(|path| !path.contains('('))?;
    (site.kind(level) == "variable_declarator").then(|| site.modules.javascript(path))
}

/// The role of a key of the object pattern at `level`.
fn destructured(site: &Site, level: usize) -> Role {
    match site.kind(level + 1) {
        _ if let Some(module) = required(site, level + 1) => Role::Imported(module),
        "variable_declarator" | "required_parameter" => {
            Role::Access(site.declared(level + 1, "value"))
        }
        _ => Role::Access(Receiver::Unknown),
    }
}

fn property(site: &Site) -> Role {
    let is_assigned = site.is_in(1, "assignment_expression.left");
    let gets_function = is_assigned && has_lambda(site, 2, "right");
    let is_function = has_lambda(site, 1, "value");
    // The callee decides what the callbacks among its options are called.
    let is_option = site.kind(2) == "object" && site.is_in(2, "arguments");
    match site.kind(1) {
        "member_expression" | "nested_identifier" => match site.child_text(1, "object") {
            "exports" | "module.exports" => Role::Export,
            "window" | "globalThis" => Role::TopUse,
            object if gets_function && !is_listed(JS.types, object) => Role::method(false),
            "this" if is_assigned => Role::field(site.expression(2, "right")),
            _ => Role::Access(site.expression(1, "object")),
        },
        "pair" | "method_definition" if is_option || is_exports(site, 2) => key(site, 2),
        "pair" | "field_definition" | "public_field_definition" if is_function => {
            Role::method(false)
        }
        "pair" | "jsx_attribute" => key(site, 2),
        "pair_pattern" => destructured(site, 2),
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            Role::method(has_name(site.head(1), "override"))
        }
        "field_definition" | "public_field_definition" | "enum_body" | "enum_assignment" => {
            Role::field(site.declared(1, "value"))
        }
        _ => Role::Access(Receiver::Unknown),
    }
}

/// The roles of a name that is not a property.
fn name(site: &Site) -> Vec<Role> {
    let target = site.climb(PATTERNS);
    let role = match site.slot(target) {
        _ if let Some(level) = site.enclosing(1, "import_statement") => in_import(site, level),
        ("export_specifier", "name") => return exported_name(site),
        ("export_specifier" | "namespace_export", _) => Role::Export,
        ("nested_type_identifier", "name") => Role::Access(site.expression(1, "module")),
        _ if site.is_in(0, JSX_TAGS) => {
            let tag = Role::Obstacle(Affects::Capital, "is a JSX tag, which needs a capital");
            return if is_capitalised(site.name()) { vec![Role::Use, tag] } else { Vec::new() };
        }
        _ if site.is_in(0, ITEMS) => return exported(site, 1, item(site, site.scope(2, BLOCKS))),
        ("function_expression" | "generator_function" | "class", "name") => {
            Role::binding(Kind::Item, site.range(1))
        }
        ("type_parameter", "name") => Role::binding(Kind::Item, site.range(3)),
        ("variable_declarator", "name") => return variable(site, target + 1),
        _ if site.is_in(target, PARAMETERS) => return parameter(site, target + 1),
        ("catch_clause", "parameter") => Role::variable(site.range(target + 1), Receiver::Unknown),
        ("for_in_statement", "left") => match site.child_text(target + 1, "kind") {
            "" => Role::Use,
            "var" => Role::variable(site.scope(target, FUNCTIONS), Receiver::Unknown),
            _ => Role::variable(site.range(target + 1), Receiver::Unknown),
        },
        _ => site.reference(),
    };
    vec![role]
}

/// Binds a function or a type. At the top of a script, other files see it with no import.
fn item(site: &Site, scope: Range<usize>) -> Role {
    let mut signs = ["import ", "export", "require("].iter();
    let is_ambient = scope == TOP && !signs.any(|sign| site.source.contains(sign));
    Role::binding(if is_ambient { Kind::AmbientItem } else { Kind::Item }, scope)
}

/// The roles of a name that the parameter at `level` binds. With a modifier it is a field too.
fn parameter(site: &Site, level: usize) -> Vec<Role> {
    let value = if level == 1 { site.written_type(1) } else { Receiver::Unknown };
    let mut roles = vec![Role::parameter(site.scope(level, FUNCTIONS), value.clone())];
    let mut modifiers = ["private", "public", "protected", "readonly"].iter();
    if site.kind(1).ends_with("_parameter") && modifiers.any(|word| has_name(site.head(1), word)) {
        roles.push(Role::tied_field(value));
    }
    roles
}

/// The roles of a name that the declarator at `level` binds.
fn variable(site: &Site, level: usize) -> Vec<Role> {
    let is_hoisted = site.kind(level + 1) == "variable_declaration";
    let scope = site.scope(level, if is_hoisted { FUNCTIONS } else { BLOCKS });
    let binding = match required(site, level) {
        _ if level > 1 => Role::variable(scope, Receiver::Unknown),
        Some(module) => Role::binding(Kind::Alias(module), scope),
        None if has_lambda(site, 1, "value") => item(site, scope),
        None => Role::variable(scope, site.declared(1, "value")),
    };
    exported(site, level + 1, binding)
}

/// Adds an export to `binding` if the declaration at `level` is one.
fn exported(site: &Site, level: usize, binding: Role) -> Vec<Role> {
    if !site.is_in(level, "export_statement") || has_name(site.head(level + 1), "default") {
        return vec![binding];
    }
    let is_in_namespace = !site.is_in(level + 1, "program");
    vec![binding, if is_in_namespace { Role::tied_field(Receiver::Unknown) } else { Role::Export }]
}

fn in_import(site: &Site, statement: usize) -> Role {
    let path = site.child(statement, "source").or(site.child(1, "source"));
    let module = site.modules.javascript(path.map_or("", |path| site.text_of(path)));
    match (site.is_in(0, "import_specifier.name"), site.child(1, "alias")) {
        (true, Some(_)) => Role::Imported(module),
        (true, None) => Role::binding(Kind::Import(module), TOP),
        (false, Some(_)) if !module.is_outside => Role::variable(TOP, Receiver::Unknown),
        (false, _) => Role::binding(Kind::Alias(module), TOP),
    }
}

/// The roles of `a` in `export { a }` or `export { a as b }`, with or without a `from`.
fn exported_name(site: &Site) -> Vec<Role> {
    let from = site.child(3, "source").map(|path| site.modules.javascript(site.text_of(path)));
    match (from, site.child(1, "alias")) {
        (Some(module), Some(_)) => vec![Role::Imported(module)],
        (Some(module), None) => vec![Role::binding(Kind::Import(module), TOP), Role::Export],
        (None, Some(_)) => vec![Role::Use],
        (None, None) => vec![Role::Use, Role::Export],
    }
}
