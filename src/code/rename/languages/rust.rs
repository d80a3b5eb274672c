//! Rust: a `let` is seen from its end on, and a macro's arguments are bare tokens.

use super::super::modules::Modules;
use super::super::occurrence::{Affects, Kind, Module, Receiver, Role};
use super::super::site::{Site, has_word, is_capitalised, is_name_character, last_part};
use super::{Language, PLAIN};

pub static RUST: Language = Language {
    name: "Rust",
    roles,
    imports_all,
    keywords: "Self _ abstract as async await become box break const continue crate do dyn else enum extern \
        false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return \
        self static struct super trait true try type typeof unsafe unsized use virtual where while yield",
    special: "main",
    types: "Vec String str Option Result HashMap HashSet BTreeMap BTreeSet VecDeque Default bool char usize \
        isize u8 u16 u32 u64 i8 i16 i32 i64 f32 f64",
    members: "abs all any as_ref as_str bytes chars clear clone cmp collect contains count default entry eq \
        expect extend filter find first flush fmt fold from get get_mut insert into is_empty iter join keys \
        last len lines lock map max min new next ok parse pop push read remove replace send sort split sum \
        take to_string trim unwrap values write",
    has_module_paths: true,
    ..PLAIN
};

const PATTERNS: &str = "tuple_pattern slice_pattern ref_pattern mut_pattern reference_pattern or_pattern \
    captured_pattern tuple_struct_pattern struct_pattern field_pattern";
const ITEMS: &str = "function_item.name function_signature_item.name struct_item.name enum_item.name \
    union_item.name trait_item.name type_item.name const_item.name static_item.name associated_type.name";
const FORMATTERS: &str = "format format_args print println eprint eprintln write writeln panic assert \
    assert_eq assert_ne debug_assert todo unimplemented unreachable anyhow bail ensure trace debug info warn error";

fn imports_all(source: &str, modules: &Modules) -> bool {
    let imports = source.split(';').filter_map(|statement| statement.rsplit_once("use "));
    imports
        .filter(|(_, path)| path.contains('*'))
        .any(|(_, path)| !modules.rust(path, source).is_outside)
}

fn roles(site: &Site) -> Vec<Role> {
    if site.kind(0) == "string_content" {
        return Vec::from_iter(in_string(site));
    } else if !site.is_token()
        || !site.kind(0).contains("identifier")
        || site.is_in(0, "lifetime label")
    {
        return Vec::new();
    }
    if site.enclosing(1, "attribute").is_some() {
        Vec::new()
    } else if let Some(level) = site.enclosing(1, "use_declaration") {
        Vec::from_iter(in_use(site, level))
    } else if site.is_in(0, "token_tree token_repetition") {
        in_tokens(site)
    } else if site.kind(0) == "shorthand_field_identifier" {
        vec![Role::shorthand(Role::Access(site.declared(2, ""))), in_pattern(site)]
    } else if site.is_in(0, "shorthand_field_initializer") {
        vec![Role::shorthand(Role::Access(site.expression(3, "name"))), Role::Use]
    } else if site.is_in(0, "field_declaration.name enum_variant.name") {
        field(site)
    } else {
        Vec::from_iter(in_code(site))
    }
}

fn field(site: &Site) -> Vec<Role> {
    let is_variant = site.kind(1) == "enum_variant";
    let mut roles = vec![if is_variant {
        Role::tied_field(Receiver::Unknown)
    } else {
        Role::field(site.declared(1, ""))
    }];
    let item = site.enclosing(1, "struct_item enum_item").map(|level| site.node(level));
    let earlier = std::iter::successors(item.and_then(|item| item.prev_sibling()), |node| {
        node.prev_sibling()
    });
    let mut attributes = earlier
        .take_while(|node| !node.kind().ends_with("_item") || node.kind() == "attribute_item")
        .take(16);
    if attributes.any(|node| {
        ["Serialize", "Deserialize"].iter().any(|derived| has_word(site.text(node), derived))
    }) {
        roles.push(Role::Obstacle(Affects::Itself, "is a name in serialised data too"));
    }
    roles
}

fn in_code(site: &Site) -> Option<Role> {
    let is_path = site.after().starts_with("::") && !site.after().starts_with("::<");
    Some(if site.is_in(0, "mod_item.name") {
        let module = Module { name: site.name().into(), is_outside: false };
        // A module with a file of its own would have to move.
        site.child(1, "body").map(|_| Role::binding(Kind::Module(module), site.place.clone()))?
    } else if is_path && !is_capitalised(site.name()) {
        return None;
    } else if site.is_in(0, "scoped_identifier.name scoped_type_identifier.name") {
        Role::Access(qualifier(site))
    } else if site.is_in(0, "field_expression.field") {
        Role::Access(site.expression(1, "value"))
    } else if site.is_in(0, "field_initializer.field") {
        Role::Access(site.expression(3, "name"))
    } else if site.is_in(0, "field_pattern.name") {
        Role::Access(site.declared(2, ""))
    } else if site.is_in(0, "type_binding.name") {
        Role::Access(Receiver::Unknown)
    } else if site.is_in(0, ITEMS) && site.is_in(2, "impl_item.body trait_item.body") {
        Role::method(site.child(3, "trait").is_some())
    } else if site.is_in(0, ITEMS) {
        let is_foreign = site.is_in(2, "foreign_mod_item.body");
        Role::binding(if is_foreign { Kind::Prototype } else { Kind::Item }, site.scope(2, "block"))
    } else if site.is_in(0, "macro_definition.name") {
        Role::binding(Kind::AmbientItem, site.scope(2, "block"))
    } else if site.is_in(0, "type_parameter.name const_parameter.name") {
        Role::binding(Kind::Item, site.range(3))
    } else if site.kind(0) == "type_identifier" || site.is_in(0, "macro_invocation.macro") {
        Role::TypeUse
    } else if is_capitalised(site.name()) {
        Role::Use
    } else {
        in_pattern(site)
    })
}

/// What stands ahead of the `::` before the name.
fn qualifier(site: &Site) -> Receiver {
    let ahead = site.before().trim_end_matches("::");
    let path = ahead.rsplit(|next| !is_name_character(next) && next != ':').next().unwrap_or("");
    match path.is_empty() {
        true => Receiver::Unknown,
        // With its `::`, so that it is taken for a path.
        false => Receiver::Expression(ahead.len() - path.len()..site.before().len()),
    }
}

/// A binding if the name is in a pattern, and else a use.
fn in_pattern(site: &Site) -> Role {
    let level = site.climb(PATTERNS);
    let value = |field| if level == 0 { site.declared(1, field) } else { Receiver::Unknown };
    let end = site.range(level + 1).end;
    if site.is_in(level, "let_declaration.pattern") {
        Role::variable(site.scope_from(end, level, "block"), value("value"))
    } else if site.is_in(level, "parameter.pattern closure_parameters") {
        let owners = "function_item function_signature_item closure_expression function_type";
        Role::parameter(site.scope(level, owners), value(""))
    } else if site.is_in(level, "for_expression.pattern") {
        Role::variable(
            site.child(level + 1, "body").map_or(end..end, |body| body.byte_range()),
            Receiver::Unknown,
        )
    } else if site.is_in(level, "let_condition.pattern") {
        let owner =
            site.enclosing(level, "if_expression while_expression match_arm").unwrap_or(level);
        let last =
            site.child(owner, "consequence").map_or(site.range(owner).end, |body| body.end_byte());
        Role::variable(end..last, Receiver::Unknown)
    } else if site.is_in(level, "match_pattern") && !site.is_in(level, "match_pattern.condition") {
        Role::variable(site.range(level + 2), Receiver::Unknown)
    } else {
        Role::Use
    }
}

fn in_use(site: &Site, declaration: usize) -> Option<Role> {
    let mut path = String::new();
    for level in (1..declaration).rev().filter(|&level| site.kind(level) == "scoped_use_list") {
        path += &format!("{}::", site.child_text(level, "path"));
    }
    let scope = site.scope(declaration, "block");
    let is_alias = site.is_in(0, "use_as_clause.alias");
    path += if is_alias || site.is_in(0, "scoped_identifier.name") {
        site.child_text(1, "path")
    } else {
        ""
    };
    let module = site.modules.rust(if path.is_empty() { site.name() } else { &path }, site.source);
    let is_module = site.after().starts_with("::") && !is_capitalised(site.name());
    if is_alias {
        Some(Role::binding(Kind::Alias(module), scope))
    } else if is_module
        && has_word(
            site.after().split('}').next().filter(|list| list.starts_with("::{")).unwrap_or(""),
            "self",
        )
    {
        Some(Role::binding(
            Kind::Module(Module { name: site.name().into(), ..module }),
            site.place.start..scope.end,
        ))
    } else if is_module {
        None
    } else if site.after().starts_with("::") || site.after().starts_with("as ") {
        Some(if path.is_empty() { Role::TypeUse } else { Role::Imported(module) })
    } else {
        Some(Role::binding(Kind::Import(module), scope))
    }
}

fn in_tokens(site: &Site) -> Vec<Role> {
    let (before, after) = (site.before(), site.after());
    let ahead = site.source[..site.range(1).start].trim_end();
    let structure =
        Some(last_part(ahead)).filter(|name| is_capitalised(name) && site.head(1).starts_with('{'));
    let field =
        || Role::Access(Receiver::Expression(ahead.len() - last_part(ahead).len()..ahead.len()));
    let starts_item = before.ends_with(['{', ',']);
    if after.starts_with("::") && !after.starts_with("::<") && !is_capitalised(site.name())
        || before.ends_with('\'')
    {
        Vec::new()
    } else if before.ends_with("::") {
        vec![Role::Access(qualifier(site))]
    } else if let Some(ahead) = before.strip_suffix('.').filter(|ahead| !ahead.ends_with('.')) {
        let path =
            ahead.rsplit(|next| !is_name_character(next) && next != '.').next().unwrap_or("");
        let is_whole = !path.is_empty() && !path.starts_with('.');
        vec![Role::Access(if is_whole {
            Receiver::Expression(ahead.len() - path.len()..ahead.len())
        } else {
            Receiver::Unknown
        })]
    } else if structure.is_some()
        && starts_item
        && after.starts_with(':')
        && !after.starts_with("::")
    {
        vec![field()]
    } else if structure.is_some() && starts_item && after.starts_with([',', '}']) {
        vec![Role::shorthand(field()), Role::Use]
    } else if last_part(ahead.trim_end_matches('!')) == "stringify" {
        vec![Role::Use, Role::Obstacle(Affects::Itself, "is turned into a string")]
    } else if before.ends_with(',')
        && is_named_argument(site, site.text(site.node(1)))
        && after.starts_with('=')
        && !after.starts_with("==")
    {
        Vec::new()
    } else {
        vec![if after.starts_with('!') && !after.starts_with("!=") {
            Role::TypeUse
        } else {
            Role::Use
        }]
    }
}

/// Whether `arguments` have `, name = …`.
fn is_named_argument(site: &Site, arguments: &str) -> bool {
    arguments.split(',').skip(1).any(|argument| {
        let rest = argument.trim_start().strip_prefix(site.name()).map(str::trim_start);
        rest.is_some_and(|rest| rest.starts_with('=') && !rest.starts_with("=="))
    })
}

fn in_string(site: &Site) -> Option<Role> {
    let (ahead, behind) = (site.head(0), &site.source[site.place.end..]);
    let attribute = site.enclosing(1, "attribute").map(|level| site.text(site.node(level)));
    if attribute.is_some_and(|attribute| attribute.starts_with("serde")) {
        let is_last =
            site.range(0).end == site.place.end && (ahead.is_empty() || ahead.ends_with("::"));
        return is_last.then(Role::reflection);
    }
    let opens = (ahead.len() - ahead.trim_end_matches('{').len()) % 2 == 1;
    let is_width = behind.starts_with('$') && ahead.rfind('{') > ahead.rfind('}');
    let is_captured = opens && behind.starts_with(['}', ':']) || is_width;
    let called = site.source[..site.range(2).start].trim_end().strip_suffix('!').map(last_part);
    match called {
        _ if !is_captured
            || site.kind(2) != "token_tree"
            || is_named_argument(site, site.text(site.node(2))) =>
        {
            None
        }
        Some(called) if crate::plain::is_listed(FORMATTERS, called) => Some(Role::Use),
        Some(_) => {
            Some(Role::Obstacle(Affects::Anything, "is in a string that a macro may fill in"))
        }
        None => attribute
            .map(|_| Role::Obstacle(Affects::Members, "is in a string that a macro may fill in")),
    }
}
