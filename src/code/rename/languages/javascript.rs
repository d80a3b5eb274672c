//! JavaScript and TypeScript: shorthand properties, and two kinds of module.

use std::ops::Range;

use super::super::occurrence::{Affects, Kind, Module, Receiver, Role, TOP};
use super::super::site::{Site, has_word, is_capitalised};
use super::{Language, PLAIN};
use crate::plain::is_listed;

pub static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    roles,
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
const LAMBDAS: &str = "arrow_function function_expression generator_function";

/// `A` of `A.prototype.b`, or of `this.b` in the constructor `function A`.
fn detached_owner<'a>(site: &Site<'a>) -> Option<&'a str> {
    let object = site.child_text(1, "object");
    let function = site.enclosing(1, FUNCTIONS).filter(|_| object == "this");
    let function = function.filter(|&level| site.kind(level) == "function_declaration");
    let constructor = function.map(|level| site.child_text(level, "name"));
    object.strip_suffix(".prototype").or(constructor.filter(|name| is_capitalised(name)))
}

/// A key of the object literal at `level`.
fn data_key(site: &Site, level: usize) -> Role {
    let written = match site.kind(level + 1) {
        "variable_declarator" | "public_field_definition" => site.child(level + 1, "type"),
        "as_expression" | "satisfies_expression" => site.node(level + 1).named_child(1),
        "return_statement" => site
            .enclosing(level, FUNCTIONS)
            .and_then(|function| site.child(function, "return_type")),
        _ => None,
    };
    // An async function's `Promise<Cart>` is not the type of what it returns.
    let written = written.filter(|node| !has_word(site.text(*node), "Promise"));
    Role::DataKey(written.map_or(Receiver::Unknown, |node| Receiver::Annotation(node.byte_range())))
}

fn roles(site: &Site) -> Vec<Role> {
    match site.kind(0) {
        _ if !site.is_token() => Vec::new(),
        "string_fragment" => Vec::from_iter(in_string(site)),
        "property_identifier" => property(site),
        "shorthand_property_identifier" => {
            let key = if is_exports(site, 1) { Role::Export } else { data_key(site, 1) };
            vec![Role::shorthand(key), Role::Use]
        }
        "shorthand_property_identifier_pattern" => {
            let pattern = site.enclosing(1, "object_pattern").unwrap_or(1);
            match required(site, pattern + 1) {
                Some(module) => {
                    vec![Role::binding(Kind::Import(module), site.scope(pattern, BLOCKS))]
                }
                None => [vec![Role::shorthand(destructured(site, pattern))], name(site)].concat(),
            }
        }
        "identifier" | "type_identifier" => name(site),
        _ => Vec::new(),
    }
}

fn in_string(site: &Site) -> Option<Role> {
    if site.is_in(1, "subscript_expression.index")
        && site.child_text(2, "object").ends_with("exports")
        || site.is_passed_to("call_expression", "function", "spyOn stub spy eval")
    {
        return Some(Role::reflection());
    }
    let is_key = site.is_in(1, "subscript_expression.index pair.key literal_type")
        || site.is_in(1, "binary_expression.left") && site.child_text(2, "operator") == "in"
        || site.is_passed_to("call_expression", "function", "hasOwnProperty hasOwn defineProperty");
    is_key.then_some(Role::Obstacle(Affects::Members, "names a property in a string"))
}

/// Whether the object literal at `level` is what a CommonJS module exports.
fn is_exports(site: &Site, level: usize) -> bool {
    site.is_in(level, "assignment_expression.right")
        && site.child_text(level + 1, "left") == "module.exports"
}

/// The module that the declarator at `level` loads.
fn required(site: &Site, level: usize) -> Option<Module> {
    let value = site.child_text(level, "value").trim_start_matches("await ");
    let path =
        value.strip_prefix("require(").or(value.strip_prefix("import("))?.strip_suffix(')')?;
    (site.kind(level) == "variable_declarator" && !path.contains('('))
        .then(|| site.modules.javascript(path))
}

/// A key of the object pattern at `level`.
fn destructured(site: &Site, level: usize) -> Role {
    match required(site, level + 1) {
        Some(module) => Role::Imported(module),
        None => Role::Access(match site.kind(level + 1) {
            "variable_declarator" | "required_parameter" => site.declared(level + 1, "value"),
            _ => Receiver::Unknown,
        }),
    }
}

fn property(site: &Site) -> Vec<Role> {
    let is_function = |level, field| {
        site.child(level, field).is_some_and(|value| is_listed(LAMBDAS, value.kind()))
    };
    vec![match site.kind(1) {
        "member_expression" | "nested_identifier" => {
            let object = site.child_text(1, "object");
            let is_assigned = site.is_in(1, "assignment_expression.left");
            match object {
                "exports" | "module.exports" => Role::Export,
                "window" | "globalThis" => Role::TopUse,
                _ if is_assigned
                    && is_function(2, "right")
                    && !is_listed(JAVASCRIPT.types, object) =>
                {
                    Role::method(false)
                }
                "this" if is_assigned => Role::field(site.expression(2, "right")),
                _ => Role::Access(site.expression(1, "object")),
            }
        }
        "pair" | "method_definition" if is_exports(site, 2) => Role::Export,
        // The callee decides what the callbacks among its options are called.
        "pair" | "method_definition" if site.kind(2) == "object" && site.is_in(2, "arguments") => {
            data_key(site, 2)
        }
        "pair" if is_function(1, "value") => Role::method(false),
        "pair" | "jsx_attribute" => data_key(site, 2),
        "pair_pattern" => destructured(site, 2),
        "method_definition" | "method_signature" | "abstract_method_signature" => {
            Role::method(has_word(site.head(1), "override"))
        }
        "field_definition" | "public_field_definition" if is_function(1, "value") => {
            Role::method(false)
        }
        "field_definition" | "public_field_definition" | "enum_body" | "enum_assignment" => {
            Role::field(site.declared(1, "value"))
        }
        "property_signature" => return vec![Role::field(site.declared(1, "")), Role::Signature],
        _ => Role::Access(Receiver::Unknown),
    }]
}

fn name(site: &Site) -> Vec<Role> {
    let target = site.climb(PATTERNS);
    if let Some(level) = site.enclosing(1, "import_statement") {
        vec![in_import(site, level)]
    } else if site.is_in(0, "export_specifier namespace_export") {
        in_export(site)
    } else if site.is_in(0, "nested_type_identifier.name") {
        vec![Role::Access(site.expression(1, "module"))]
    } else if site.is_in(0, "jsx_opening_element jsx_closing_element jsx_self_closing_element") {
        match is_capitalised(site.name()) {
            true => vec![Role::Use, Role::Obstacle(Affects::Capital, "is a JSX tag, which needs a capital")],
            false => Vec::new(),
        }
    } else if site.is_in(0, ITEMS) {
        let scope = site.scope(2, BLOCKS);
        exported(site, 1, item(site, scope))
} else if site.is_in(0, "function_expression.name generator_function.name class.name") {
        vec![Role::binding(Kind::Item, site.range(1))]
    } else if site.is_in(0, "type_parameter.name") {
        vec![Role::binding(Kind::Item, site.range(3))]
    } else if site.is_in(target, "variable_declarator.name") {
        variable(site, target + 1)
    } else if site.is_in(target, "formal_parameters arrow_function.parameter required_parameter.pattern optional_parameter.pattern") {
        let value = if target == 0 { site.declared(1, "") } else { Receiver::Unknown };
        let is_field = site.kind(1).ends_with("_parameter") && ["private", "public", "protected", "readonly"].iter().any(|word| has_word(site.head(1), word));
        let field = is_field.then(|| Role::tied_field(value.clone()));
        [Role::parameter(site.scope(target + 1, FUNCTIONS), value)].into_iter().chain(field).collect()
    } else if site.is_in(target, "catch_clause.parameter")
        || site.is_in(target, "for_in_statement.left") && site.child(target + 1, "kind").is_some()
    {
        let is_hoisted = site.child_text(target + 1, "kind") == "var";
        vec![Role::variable(if is_hoisted { site.scope(target, FUNCTIONS) } else { site.range(target + 1) }, Receiver::Unknown)]
    } else {
        vec![if site.kind(0) == "type_identifier" { Role::TypeUse } else { Role::Use }]
    }
}

/// Binds a function or a type. At the top of a script, other files see it with no import.
fn item(site: &Site, scope: Range<usize>) -> Role {
    let is_module =
        || ["import ", "export", "require("].iter().any(|sign| site.source.contains(sign));
    Role::binding(if scope == TOP && !is_module() { Kind::AmbientItem } else { Kind::Item }, scope)
}

/// The name of the declarator at `level`.
fn variable(site: &Site, level: usize) -> Vec<Role> {
    let is_hoisted = site.kind(level + 1) == "variable_declaration";
    let scope = site.scope(level, if is_hoisted { FUNCTIONS } else { BLOCKS });
    let value = site.child(level, "value").filter(|_| level == 1);
    let binding = match required(site, level) {
        Some(module) if level == 1 => Role::binding(Kind::Alias(module), scope),
        _ if value.is_some_and(|value| is_listed(LAMBDAS, value.kind())) => item(site, scope),
        _ if level == 1 => Role::variable(scope, site.declared(1, "value")),
        _ => Role::variable(scope, Receiver::Unknown),
    };
    exported(site, level + 1, binding)
}

/// `binding`, and an export if the declaration at `level` is one.
fn exported(site: &Site, level: usize, binding: Role) -> Vec<Role> {
    let is_export =
        site.is_in(level, "export_statement") && !has_word(site.head(level + 1), "default");
    match site.is_in(level + 1, "program") {
        _ if !is_export => vec![binding],
        true => vec![binding, Role::Export],
        // It is a member of a namespace.
        false => vec![binding, Role::tied_field(Receiver::Unknown)],
    }
}

fn in_import(site: &Site, statement: usize) -> Role {
    let path = site.child(statement, "source").or(site.child(1, "source"));
    let module = site.modules.javascript(path.map_or("", |path| site.text(path)));
    match (site.is_in(0, "import_specifier.name"), site.child(1, "alias")) {
        (true, Some(_)) => Role::Imported(module),
        (true, None) => Role::binding(Kind::Import(module), TOP),
        (false, Some(_)) if !module.is_outside => Role::variable(TOP, Receiver::Unknown),
        (false, _) => Role::binding(Kind::Alias(module), TOP),
    }
}

fn in_export(site: &Site) -> Vec<Role> {
    if !site.is_in(0, "export_specifier.name") {
        return vec![Role::Export];
    }
    let from = site.child(3, "source").map(|path| site.modules.javascript(site.text(path)));
    let is_aliased = site.child(1, "alias").is_some();
    match from {
        Some(module) if is_aliased => vec![Role::Imported(module)],
        Some(module) => vec![Role::binding(Kind::Import(module), TOP), Role::Export],
        None if is_aliased => vec![Role::Use],
        None => vec![Role::Use, Role::Export],
    }
}
