//! Python: a name is local to the whole function that assigns it, and parameters are passed by name.

use std::ops::Range;

use super::super::modules::Modules;
use super::super::occurrence::{Affects, Binding, Kind, Module, Receiver, Role, TOP};
use super::super::site::{Site, has_word, is_capitalised, last_part};
use super::{Language, PLAIN};

pub static PYTHON: Language = Language {
    name: "Python",
    roles,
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
const BODIES: &str = "function_definition.body lambda.body class_definition.body";
const COMPREHENSIONS: &str =
    "list_comprehension set_comprehension dictionary_comprehension generator_expression";
const REFLECTION: &str =
    "getattr setattr hasattr delattr attrgetter methodcaller patch object eval exec usefixtures";

fn imports_all(source: &str, modules: &Modules) -> bool {
    source.match_indices(" import *").any(|(start, _)| {
        !modules.python(source[..start].rsplit(' ').next().unwrap_or("")).is_outside
    })
}

fn roles(site: &Site) -> Vec<Role> {
    if site.kind(0) == "string_content" {
        return Vec::from_iter(in_string(site));
    } else if site.kind(0) != "identifier" || !site.is_token() {
        return Vec::new();
    }
    if let Some(level) =
        site.enclosing(1, "import_statement import_from_statement future_import_statement")
    {
        return Vec::from_iter(in_import(site, level));
    }
    let mut roles = in_code(site);
    let field = site.enclosing(1, "interpolation");
    if field.is_some_and(|level| {
        site.node(level).children(&mut site.node(level).walk()).any(|part| part.kind() == "=")
    }) {
        roles.push(Role::Obstacle(Affects::Itself, "is printed by an f-string with `=`"));
    }
    roles
}

fn in_code(site: &Site) -> Vec<Role> {
    let target = site.climb(PATTERNS);
    if site.is_in(0, "attribute.attribute") {
        let is_assigned = site.is_in(1, "assignment.left pattern_list tuple_pattern");
        match is_assigned && matches!(site.child_text(1, "object"), "self" | "cls") {
            true => vec![Role::field(site.declared(2, "right"))],
            false => vec![Role::Access(site.expression(1, "object"))],
        }
    } else if site.is_in(0, "keyword_argument.name") {
        let callee = site.child_text(3, "function");
        let is_inherited = callee.ends_with(".__init__") && callee.starts_with("super(");
        vec![Role::Argument(if is_inherited { "__init__" } else { last_part(callee) }.into())]
    } else if site.is_in(0, "keyword_pattern") && site.head(1).is_empty() {
        let class =
            site.enclosing(1, "class_pattern").and_then(|level| site.node(level).named_child(0));
        vec![Role::Access(
            class.map_or(Receiver::Unknown, |name| Receiver::Annotation(name.byte_range())),
        )]
    } else if site.is_in(0, "dotted_name member_type") && site.before().ends_with('.') {
        let start = site.range(1).start;
        vec![Role::Access(Receiver::Expression(start..site.before().len() - 1))]
    } else if site.is_in(0, "global_statement nonlocal_statement") {
        let kind = if site.kind(1) == "global_statement" { Kind::Global } else { Kind::Nonlocal };
        let scope = scope(site, 1);
        vec![if scope == TOP { Role::Use } else { Role::binding(kind, scope) }]
    } else if site.is_in(0, "function_definition.name class_definition.name") {
        let mut roles = bound(site, 1, Kind::Item, Receiver::Unknown);
        if site.kind(2) == "decorated_definition" && has_word(site.head(2), "fixture") {
            roles.push(Role::Obstacle(
                Affects::Itself,
                "is a fixture, which tests ask for by the name of a parameter",
            ));
        }
        roles
    } else if site.is_in(target, PARAMETERS) {
        parameter(site, target)
    } else if site.is_in(target, "for_in_clause.left") {
        let whole = site.scope(target, COMPREHENSIONS);
        vec![Role::variable(whole, Receiver::Unknown)]
    } else if site.is_in(target, TARGETS) || is_captured(site) {
        let value = match site.kind(target + 1) {
            "assignment" if target == 0 => site.declared(1, "right"),
            "as_pattern_target" => site
                .node(2)
                .named_child(0)
                .map_or(Receiver::Unknown, |value| Receiver::Expression(value.byte_range())),
            _ => Receiver::Unknown,
        };
        bound(site, target + 1, Kind::Variable, value)
    } else if is_first_iterable(site) {
        // `[x for x in x]`: the last is looked up outside the comprehension.
        vec![
            Role::Obstacle(
                Affects::Declarations,
                "is both a comprehension's variable and its source",
            ),
            Role::Use,
        ]
    } else {
        vec![Role::Use]
    }
}

/// `case name:` and `case [name]:`
fn is_captured(site: &Site) -> bool {
    site.is_in(0, "dotted_name")
        && site.is_in(1, "case_pattern keyword_pattern")
        && site.range(1) == site.place
        || site.is_in(0, "as_pattern") && site.is_in(1, "case_pattern")
}

fn is_first_iterable(site: &Site) -> bool {
    let clause = site.inside(0, "for_in_clause.right").map(|level| level + 1);
    clause.is_some_and(|level| has_word(site.child_text(level, "left"), site.name()))
}

/// The body of the function or class in which the node at `level` stands.
fn scope(site: &Site, level: usize) -> Range<usize> {
    site.inside(level, BODIES).map_or(TOP, |body| site.range(body))
}

/// What the statement at `level` makes of the name.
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
    let body = site.child(function, "body").map_or(site.range(function), |body| body.byte_range());
    let mut callees = vec![site.child_text(function, "name").to_owned()];
    if matches!(callees[0].as_str(), "__init__" | "__new__") {
        callees.extend(
            site.enclosing(function, "class_definition")
                .map(|class| site.child_text(class, "name").into()),
        );
    }
    // `*args` and `**options` have no name for the caller.
    let (callees, value) =
        if level == 0 { (callees, site.declared(1, "")) } else { (Vec::new(), Receiver::Foreign) };
    let mut roles = vec![Role::Binding(Binding {
        kind: Kind::Parameter(callees),
        scope: body,
        ready: 0,
        value,
    })];
    let decorators = site.source.get(site.range(function + 1).start..site.range(function).start);
    let is_named = |text: &str| has_word(&text.replace("--", " ").replace('-', "_"), site.name());
    if site.kind(function + 1) == "decorated_definition" && decorators.is_some_and(is_named) {
        roles.push(Role::Obstacle(Affects::Itself, "is a parameter that a decorator names too"));
    }
    roles
}

fn in_import(site: &Site, statement: usize) -> Option<Role> {
    let scope = scope(site, statement);
    let from =
        site.child(statement, "module_name").map(|module| site.modules.python(site.text(module)));
    if site.inside(0, "import_from_statement.module_name future_import_statement").is_some() {
        None
    } else if site.is_in(0, "aliased_import.alias") {
        let original = site.child_text(1, "name");
        Some(match from {
            Some(module) if original == site.name() => Role::binding(Kind::Import(module), scope),
            Some(module) if !module.is_outside && is_capitalised(original) => {
                Role::variable(scope, Receiver::Type(original.into()))
            }
            Some(module) => {
                Role::binding(Kind::Alias(Module { name: original.into(), ..module }), scope)
            }
            None => Role::binding(Kind::Alias(site.modules.python(original)), scope),
        })
    } else if site.kind(2) == "aliased_import" {
        from.map(Role::Imported)
    } else if let Some(module) = from {
        Some(Role::binding(Kind::Import(module), scope))
    } else {
        let module = Kind::Module(site.modules.python(site.name()));
        site.head(1).is_empty().then(|| Role::binding(module, scope))
    }
}

fn in_string(site: &Site) -> Option<Role> {
    let line = site.head(0).rsplit('\n').next().unwrap_or("").trim_start();
    let assigned = site
        .enclosing(1, "assignment augmented_assignment")
        .map(|level| site.child_text(level, "left"));
    let call = site.enclosing(1, "call").map_or("", |level| site.child_text(level, "function"));
    let is_attribute = site.source[..site.place.start].ends_with('.');
    let is_annotation =
        site.enclosing(1, "type").is_some_and(|level| !has_word(site.head(level), "Literal"));
    if line.starts_with(">>> ") || line.starts_with("... ") {
        in_doctest(site, line)
    } else if site.is_token() && (assigned == Some("__all__") || call.starts_with("__all__.")) {
        Some(Role::TopUse)
    } else if is_annotation
        || site.is_passed_to("call", "function", "cast") && site.before().ends_with("(\"")
    {
        let owner = last_part(site.head(0).trim_end_matches('.'));
        Some(match is_attribute {
            true => Role::Access(Receiver::Expression(
                site.place.start.saturating_sub(owner.len() + 1)..site.place.start - 1,
            )),
            false => Role::TypeUse,
        })
    } else if matches!(assigned, Some("__slots__" | "__match_args__")) {
        Some(Role::Obstacle(Affects::Members, "is listed in a string"))
    } else if site.is_passed_to("call", "function", REFLECTION)
        || site.is_token()
            && site.is_in(1, "subscript.subscript")
            && has_names_table(site.child_text(2, "value"))
    {
        Some(Role::reflection())
    } else if site.is_token() && names_enum_member(site) {
        Some(Role::Obstacle(Affects::Members, "may name a member of an enum in a string"))
    } else if site.before().ends_with(['{', '(', '.']) && has_names_table(statement(site)) {
        Some(Role::Obstacle(Affects::Anything, "is filled into a string by its name"))
    } else if is_attribute
        && call.ends_with(".format")
        && site.head(0).rfind('{') > site.head(0).rfind('}')
    {
        Some(Role::Obstacle(Affects::Members, "is an attribute in a format string"))
    } else if site.is_token()
        && site.is_in(1, "pair.key subscript.subscript")
        && (site.source.contains("(**") || site.source.contains(", **"))
    {
        Some(Role::Obstacle(Affects::Parameters, "is a key that `**` may pass as an argument"))
    } else {
        None
    }
}

/// `Colour['RED']`, `colour.name == 'RED'` and `'RED' in Colour.__members__`
fn names_enum_member(site: &Site) -> bool {
    let table = last_part(site.child_text(2, "value"));
    let is_class = table == "cls" || is_capitalised(table) && table != "Literal";
    let comparison =
        site.enclosing(1, "comparison_operator").map(|level| site.text(site.node(level)));
    site.is_in(1, "subscript.subscript") && is_class
        || is_capitalised(site.name()) && comparison.is_some_and(|text| text.contains(".name"))
        || statement(site).contains("__members__")
}

/// Whether `code` gets variables or attributes as a dictionary.
fn has_names_table(code: &str) -> bool {
    ["locals()", "globals()", "vars(", "__dict__"].iter().any(|table| code.contains(table))
}

fn statement<'a>(site: &Site<'a>) -> &'a str {
    site.inside(0, "block module").map_or("", |level| site.text(site.node(level)))
}

/// `line` is what stands ahead of the name in a line of an example, which tests may run.
fn in_doctest(site: &Site, line: &str) -> Option<Role> {
    let is_quoted = ['\'', '"'].iter().any(|&quote| line.matches(quote).count() % 2 == 1);
    let imported = |text: &str| {
        let (module, names) =
            text.trim_start().strip_prefix(">>> from ")?.split_once(" import ")?;
        (text == line || has_word(names, site.name())).then(|| site.modules.python(module))
    };
    if is_quoted || line.contains('#') || line == ">>> from " {
        None
    } else if let Some(owner) = line.strip_suffix('.').map(last_part) {
        let end = site.place.start - 1;
        Some(Role::Access(Receiver::Expression(end - owner.len()..end)))
    } else if site.source[site.place.end..].starts_with('=')
        && line.trim_end().ends_with(['(', ',', '.'])
    {
        let callee = line.rsplit_once('(').map_or("", |(ahead, _)| last_part(ahead));
        Some(Role::Argument(callee.into()))
    } else {
        Some(site.head(0).lines().rev().find_map(imported).map_or(Role::TopUse, Role::Imported))
    }
}
