//! Python: a name is local to the whole function that assigns it, and parameters are passed by name.

use std::ops::Range;

use super::super::modules::Modules;
use super::super::occurrence::{Affects, Binding, Kind, Module, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::{has_name, is_capitalised, last_part};

pub static PYTHON: Language = Language {
    name: "Python",
    in_code,
    in_text,
    imports_all,
    keywords: "False None True and as assert async await break class continue def del elif else except \
        finally for from global if import in is lambda nonlocal not or pass raise return try while with yield",
    hooks: "run default setUp tearDown setUpClass tearDownClass emit format filter handle forward \
        generic_visit save clean close read write",
    built_ins: "abs all any bin bool bytes chr compile dict dir filter float format hash hex id input int \
        iter len list map max min next object open ord pow print range repr reversed round set slice \
        sorted str sum tuple type vars zip",
    types: "str bytes bytearray int float list dict set frozenset tuple open sorted List Dict Set Tuple \
        Mapping Sequence deque defaultdict OrderedDict Counter Exception ValueError",
    members: "add append clear close copy count decode difference discard encode endswith exists extend \
        find flush format get group groups index insert intersection items join keys lower lstrip match open \
        partition pop popitem read readline readlines remove replace reverse rstrip search seek send \
        setdefault sort split splitlines startswith strip title union update upper values write",
    serialisers: "asdict _asdict __dict__ vars model_dump",
    calls_types: true,
    ..PLAIN
};

const PATTERNS: &str = "pattern_list tuple_pattern list_pattern list_splat_pattern dictionary_splat_pattern \
    tuple list parenthesized_expression";
const TARGETS: &str = "assignment.left augmented_assignment.left for_statement.left as_pattern_target \
    named_expression.name except_clause.alias splat_pattern";
const PARAMETERS: &str = "parameters lambda_parameters default_parameter.name typed_default_parameter.name typed_parameter";
const DEFINITIONS: &str = "function_definition.name class_definition.name";
const BODIES: &str = "function_definition.body lambda.body class_definition.body";
const COMPREHENSIONS: &str =
    "list_comprehension set_comprehension dictionary_comprehension generator_expression";
const REFLECTION: &str =
    "getattr setattr hasattr delattr attrgetter methodcaller patch object eval exec usefixtures";
const IMPORTS: &str = "import_statement import_from_statement future_import_statement";

fn imports_all(source: &str, modules: &Modules) -> bool {
    source.match_indices(" import *").any(|(start, _)| {
        !modules.python(source[..start].rsplit(' ').next().unwrap_or("")).is_outside
    })
}

fn in_code(site: &Site) -> Vec<Role> {
    if let Some(level) = site.enclosing(1, IMPORTS) {
        return Vec::from_iter(in_import(site, level));
    }
    let mut roles = in_statement(site);
    let field = site.enclosing(1, "interpolation").map(|level| site.node(level));
    if field.is_some_and(|field| field.children(&mut field.walk()).any(|part| part.kind() == "=")) {
        roles.push(Role::pinned("is printed by an f-string with `=`"));
    } else if site.is_in(0, DEFINITIONS) && has_name(decorators(site, 1), "fixture") {
        roles.push(Role::pinned("is a fixture, which tests ask for by the name of a parameter"));
    }
    roles
}

fn in_statement(site: &Site) -> Vec<Role> {
    let target = site.climb(PATTERNS);
    let is_own_field = site.is_in(1, "assignment.left pattern_list tuple_pattern")
        && matches!(site.child_text(1, "object"), "self" | "cls");
    let role = match site.slot(0) {
        ("attribute", "attribute") if is_own_field => Role::field(site.declared(2, "right")),
        ("attribute", "attribute") => Role::Access(site.expression(1, "object")),
        ("keyword_argument", "name") => {
            Role::Argument(last_part(site.child_text(3, "function")).into())
        }
        ("keyword_pattern", _) if site.head(1).is_empty() => {
            let pattern = site.enclosing(1, "class_pattern").map(|level| site.node(level));
            Role::Access(Receiver::annotation(pattern.and_then(|pattern| pattern.named_child(0))))
        }
        ("dotted_name" | "member_type", _) if site.before().ends_with('.') => {
            Role::Access(Receiver::Expression(site.range(1).start..site.before().len() - 1))
        }
        ("global_statement" | "nonlocal_statement", _) if scope(site, 1) == TOP => Role::Use,
        ("global_statement", _) => Role::binding(Kind::Global, scope(site, 1)),
        ("nonlocal_statement", _) => Role::binding(Kind::Nonlocal, scope(site, 1)),
        _ if site.is_in(0, DEFINITIONS) => return bound(site, 1, Kind::Item, Receiver::Unknown),
        _ if site.is_in(target, PARAMETERS) => return parameter(site, target),
        _ if site.is_in(target, "for_in_clause.left") => {
            Role::variable(site.scope(target, COMPREHENSIONS), Receiver::Unknown)
        }
        _ if site.is_in(target, TARGETS) || is_captured(site) => {
            let value = match site.kind(target + 1) {
                "assignment" if target == 0 => site.declared(1, "right"),
                "as_pattern_target" => Receiver::expression(site.node(2).named_child(0)),
                _ => Receiver::Unknown,
            };
            return bound(site, target + 1, Kind::Variable, value);
        }
        _ if is_own_iterable(site) => {
            let why = "is both a comprehension's variable and its source";
            return vec![Role::Obstacle(Affects::Declarations, why), Role::Use];
        }
        _ => Role::Use,
    };
    vec![role]
}

/// Whether a pattern binds the name, as in `case name:` and `case [name]:`.
fn is_captured(site: &Site) -> bool {
    let is_alone = site.is_in(0, "dotted_name") && site.range(1) == site.place;
    is_alone && site.is_in(1, "case_pattern keyword_pattern")
        || site.is_in(0, "as_pattern") && site.is_in(1, "case_pattern")
}

/// Whether the name is the last `x` of `[x for x in x]`, which is looked up outside the brackets.
fn is_own_iterable(site: &Site) -> bool {
    let iterable = site.inside(0, "for_in_clause.right");
    iterable.is_some_and(|level| has_name(site.child_text(level + 1, "left"), site.name()))
}

/// The body of the function or class in which the node at `level` stands.
fn scope(site: &Site, level: usize) -> Range<usize> {
    site.inside(level, BODIES).map_or(TOP, |body| site.range(body))
}

/// The text of the decorators of the definition at `level`.
fn decorators<'a>(site: &Site<'a>, level: usize) -> &'a str {
    let ahead = site.source.get(site.range(level + 1).start..site.range(level).start);
    ahead.filter(|_| site.is_in(level, "decorated_definition")).unwrap_or("")
}

/// The roles of a name that the statement at `level` defines or assigns.
fn bound(site: &Site, level: usize, kind: Kind, value: Receiver) -> Vec<Role> {
    let (scope, ready) = (scope(site, level), site.range(level).end);
    if !site.inside(level, BODIES).is_some_and(|body| site.is_in(body, "class_definition.body")) {
        let ready = if site.kind(level) == "for_statement" { site.place.end } else { ready };
        return vec![Role::Binding(Binding { kind, scope, ready, value })];
    }
    let member = if kind == Kind::Item { Role::method(false) } else { Role::field(value) };
    vec![member, Role::binding(Kind::InClass, ready..scope.end)]
}

fn parameter(site: &Site, level: usize) -> Vec<Role> {
    let Some(function) = site.enclosing(level, "function_definition lambda") else {
        return vec![Role::Use];
    };
    let mut callees = vec![site.child_text(function, "name").to_owned()];
    if matches!(callees[0].as_str(), "__init__" | "__new__") {
        let class = site.enclosing(function, "class_definition");
        callees.extend(class.map(|class| site.child_text(class, "name").into()));
    }
    let (kind, scope) = (Kind::Parameter(callees), site.body(function));
    let mut roles = match level {
        0 => vec![Role::Binding(Binding { kind, scope, ready: 0, value: site.written_type(1) })],
        // `*args` and `**options` have no name for the caller.
        _ => vec![Role::parameter(scope, Receiver::Foreign)],
    };
    if has_name(&decorators(site, function).replace("--", " ").replace('-', "_"), site.name()) {
        roles.push(Role::pinned("is a parameter that a decorator names too"));
    }
    roles
}

fn in_import(site: &Site, statement: usize) -> Option<Role> {
    let scope = scope(site, statement);
    let from = site.child(statement, "module_name");
    let from = from.map(|module| site.modules.python(site.text_of(module)));
    if site.inside(0, "import_from_statement.module_name future_import_statement").is_some() {
        None
    } else if site.is_in(0, "aliased_import.alias") {
        let original = site.child_text(1, "name");
        let kind = match from {
            Some(module) if original == site.name() => Kind::Import(module),
            Some(module) if !module.is_outside && is_capitalised(original) => {
                return Some(Role::variable(scope, Receiver::Type(original.into())));
            }
            Some(module) => Kind::Alias(Module { name: original.into(), ..module }),
            None => Kind::Alias(site.modules.python(original)),
        };
        Some(Role::binding(kind, scope))
    } else if site.kind(2) == "aliased_import" {
        from.map(Role::Imported)
    } else if let Some(module) = from {
        Some(Role::binding(Kind::Import(module), scope))
    } else {
        let module = Kind::Module(site.modules.python(site.name()));
        site.head(1).is_empty().then(|| Role::binding(module, scope))
    }
}

fn in_text(site: &Site) -> Option<Role> {
    if site.kind(0) != "string_content" {
        return None;
    }
    let line = site.head(0).rsplit('\n').next().unwrap_or("").trim_start();
    let assignment = site.enclosing(1, "assignment augmented_assignment");
    let assigned = assignment.map_or("", |level| site.child_text(level, "left"));
    let call = site.enclosing(1, "call").map_or("", |level| site.child_text(level, "function"));
    let statement = site.inside(0, "block module").map_or("", |level| site.text(level));
    let is_key = site.is_token() && site.is_in(1, "subscript.subscript");
    let is_in_type = |level| !has_name(site.head(level), "Literal");
    let is_annotation = site.enclosing(1, "type").is_some_and(is_in_type)
        || site.is_passed_to("cast") && site.before().ends_with("(\"");
    let is_formatted =
        call.ends_with(".format") && site.head(0).rfind('{') > site.head(0).rfind('}');
    if line.starts_with(">>> ") || line.starts_with("... ") {
        in_doctest(site, line)
    } else if site.is_token() && (assigned == "__all__" || call.starts_with("__all__.")) {
        Some(Role::TopUse)
    } else if is_annotation {
        Some(attribute(site).unwrap_or(Role::TypeUse))
    } else if matches!(assigned, "__slots__" | "__match_args__") {
        Some(Role::Obstacle(Affects::Members, "is listed in a string"))
    } else if site.is_passed_to(REFLECTION)
        || is_key && has_names_table(site.child_text(2, "value"))
    {
        Some(Role::reflection())
    } else if site.is_token() && (names_enum_member(site) || statement.contains("__members__")) {
        Some(Role::Obstacle(Affects::Members, "may name a member of an enum in a string"))
    } else if site.before().ends_with(['{', '(', '.']) && has_names_table(statement) {
        Some(Role::Obstacle(Affects::Anything, "is filled into a string by its name"))
    } else if is_formatted && attribute(site).is_some() {
        Some(Role::Obstacle(Affects::Members, "is an attribute in a format string"))
    } else if site.is_token() && site.is_in(1, "pair.key subscript.subscript") {
        let role =
            Role::Obstacle(Affects::Parameters, "is a key that `**` may pass as an argument");
        (site.source.contains("(**") || site.source.contains(", **")).then_some(role)
    } else {
        None
    }
}

/// The access that a name in a string is, if it follows a dot.
fn attribute(site: &Site) -> Option<Role> {
    let ahead = site.source[..site.place.start].strip_suffix('.')?;
    Some(Role::Access(Receiver::at_end(ahead, last_part(ahead))))
}

/// Whether the string is like that in `Colour['RED']` or in `colour.name == 'RED'`.
fn names_enum_member(site: &Site) -> bool {
    let table = last_part(site.child_text(2, "value"));
    let is_class = table == "cls" || is_capitalised(table) && table != "Literal";
    let comparison = site.enclosing(1, "comparison_operator").map_or("", |level| site.text(level));
    site.is_in(1, "subscript.subscript") && is_class
        || is_capitalised(site.name()) && comparison.contains(".name")
}

/// Whether `code` gets variables or attributes as a dictionary.
fn has_names_table(code: &str) -> bool {
    ["locals()", "globals()", "vars(", "__dict__"].iter().any(|table| code.contains(table))
}

/// The role of a name in an example, which tests may run. `line` is its line up to the name.
fn in_doctest(site: &Site, line: &str) -> Option<Role> {
    let is_quoted = ['\'', '"'].iter().any(|&quote| line.matches(quote).count() % 2 == 1);
    let is_keyword = site.source[site.place.end..].starts_with('=');
    let imported = |text: &str| {
        let (module, names) =
            text.trim_start().strip_prefix(">>> from ")?.split_once(" import ")?;
        (text == line || has_name(names, site.name())).then(|| site.modules.python(module))
    };
    if is_quoted || line.contains('#') || line == ">>> from " {
        None
    } else if line.ends_with('.') {
        attribute(site)
    } else if is_keyword && line.trim_end().ends_with(['(', ',', '.']) {
        let callee = line.rsplit_once('(').map_or("", |(ahead, _)| last_part(ahead));
        Some(Role::Argument(callee.into()))
    } else {
        Some(site.head(0).lines().rev().find_map(imported).map_or(Role::TopUse, Role::Imported))
    }
}
