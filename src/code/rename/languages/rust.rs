//! Rust: a `let` is seen from its end on, and a macro's arguments are bare tokens.

use std::iter::successors;

use tree_sitter::Node;

use super::super::modules::Modules;
use super::super::occurrence::{Affects, Kind, Module, Receiver, Role};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::{has_name, is_capitalised, last_part, trailing_path};
use crate::plain::is_listed;

pub static RUST: Language = Language {
    name: "Rust",
    in_code,
    in_text,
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
const FUNCTIONS: &str = "function_item function_signature_item closure_expression function_type";
const CONDITIONALS: &str = "if_expression while_expression match_arm";

fn imports_all(source: &str, modules: &Modules) -> bool {
    let mut imports = source.split(';').filter_map(|statement| statement.rsplit_once("use "));
    imports.any(|(_, path)| path.contains('*') && !modules.rust(path, source).is_outside)
}

/// The punctuation that `code` starts with, if it is one that tells what a name before it is.
fn punctuation(code: &str) -> &str {
    let known = ["::<", "::", "==", "!=", ":", "=", "!", ",", "}"];
    known.into_iter().find(|sign| code.starts_with(sign)).unwrap_or("")
}

fn in_code(site: &Site) -> Vec<Role> {
    if site.is_in(0, "lifetime label") || site.enclosing(1, "attribute").is_some() {
        return Vec::new();
    } else if let Some(level) = site.enclosing(1, "use_declaration") {
        return Vec::from_iter(in_use(site, level));
    }
    let is_module = punctuation(site.after()) == "::" && !is_capitalised(site.name());
    let (is_item, block) = (site.is_in(0, ITEMS), site.scope(2, "block"));
    let role = match site.slot(0) {
        _ if is_module => return Vec::new(),
        ("token_tree" | "token_repetition", _) => return in_tokens(site),
        _ if site.kind(0) == "shorthand_field_identifier" => {
            return vec![Role::shorthand(Role::Access(site.written_type(2))), in_pattern(site)];
        }
        ("shorthand_field_initializer", _) => {
            return vec![Role::shorthand(Role::Access(site.expression(3, "name"))), Role::Use];
        }
        ("field_declaration", "name") => return member(site, Role::field(site.written_type(1))),
        ("enum_variant", "name") => return member(site, Role::tied_field(Receiver::Unknown)),
        // A module with a file of its own would have to move.
        ("mod_item", "name") if site.child(1, "body").is_none() => return Vec::new(),
        ("mod_item", "name") => {
            Role::binding(Kind::Module(Module::own(site.name())), site.range(0))
        }
        ("scoped_identifier" | "scoped_type_identifier", "name") => Role::Access(qualifier(site)),
        ("field_expression", "field") => Role::Access(site.expression(1, "value")),
        ("field_initializer", "field") => Role::Access(site.expression(3, "name")),
        ("field_pattern", "name") => Role::Access(site.written_type(2)),
        ("type_binding", "name") => Role::Access(Receiver::Unknown),
        _ if is_item => match site.slot(2) {
            ("impl_item" | "trait_item", "body") => Role::method(site.child(3, "trait").is_some()),
            ("foreign_mod_item", "body") => Role::binding(Kind::Prototype, block),
            _ => Role::binding(Kind::Item, block),
        },
        ("macro_definition", "name") => Role::binding(Kind::AmbientItem, block),
        ("type_parameter" | "const_parameter", "name") => Role::binding(Kind::Item, site.range(3)),
        ("macro_invocation", "macro") => Role::TypeUse,
        _ if site.kind(0) == "type_identifier" || is_capitalised(site.name()) => site.reference(),
        _ => in_pattern(site),
    };
    vec![role]
}

/// The roles of a field or a variant, which cannot be renamed if its type derives serde's traits.
fn member(site: &Site, role: Role) -> Vec<Role> {
    let item = site.enclosing(1, "struct_item enum_item").map(|level| site.node(level));
    let is_lead = |node: &Node| !node.kind().ends_with("_item") || node.kind() == "attribute_item";
    let attributes = successors(item, Node::prev_sibling).skip(1).take_while(is_lead).take(16);
    let mut texts = attributes.map(|node| site.text_of(node));
    match texts.any(|text| has_name(text, "Serialize") || has_name(text, "Deserialize")) {
        true => vec![role, Role::pinned("is a name in serialised data too")],
        false => vec![role],
    }
}

/// What stands ahead of the `::` before the name.
fn qualifier(site: &Site) -> Receiver {
    let ahead = site.before().trim_end_matches("::");
    match trailing_path(ahead, ":") {
        "" => Receiver::Unknown,
        // It keeps its `::`, so that it is taken for a path.
        path => Receiver::Expression(ahead.len() - path.len()..site.before().len()),
    }
}

/// A binding if the name is in a pattern, and else a use.
fn in_pattern(site: &Site) -> Role {
    let level = site.climb(PATTERNS);
    let value = if level == 0 { site.declared(1, "value") } else { Receiver::Unknown };
    let end = site.range(level + 1).end;
    match site.slot(level) {
        ("let_declaration", "pattern") => {
            Role::variable(site.scope_from(end, level, "block"), value)
        }
        ("parameter", "pattern") | ("closure_parameters", _) => {
            Role::parameter(site.scope(level, FUNCTIONS), value)
        }
        ("for_expression", "pattern") => Role::variable(site.body(level + 1), Receiver::Unknown),
        ("let_condition", "pattern") => {
            let owner = site.enclosing(level, CONDITIONALS).unwrap_or(level);
            let branch = site.child(owner, "consequence").unwrap_or(site.node(owner));
            Role::variable(end..branch.end_byte(), Receiver::Unknown)
        }
        ("match_pattern", "condition") => Role::Use,
        ("match_pattern", _) => Role::variable(site.range(level + 2), Receiver::Unknown),
        _ => Role::Use,
    }
}

/// The role of a name in the `use` declaration at the level `declaration`.
fn in_use(site: &Site, declaration: usize) -> Option<Role> {
    let mut path = String::new();
    for level in (1..declaration).rev().filter(|&level| site.kind(level) == "scoped_use_list") {
        path += &format!("{}::", site.child_text(level, "path"));
    }
    if site.is_in(0, "use_as_clause.alias scoped_identifier.name") {
        path += site.child_text(1, "path");
    }
    let module = site.modules.rust(if path.is_empty() { site.name() } else { &path }, site.source);
    let (scope, after) = (site.scope(declaration, "block"), site.after());
    if site.is_in(0, "use_as_clause.alias") {
        Some(Role::binding(Kind::Alias(module), scope))
    } else if after.starts_with("::") && !is_capitalised(site.name()) {
        // A module on the way is imported only by `name::{self}`.
        let list = after.strip_prefix("::{")?.split('}').next()?;
        let module = Kind::Module(Module { name: site.name().into(), ..module });
        has_name(list, "self").then(|| Role::binding(module, site.place.start..scope.end))
    } else if after.starts_with("::") || after.starts_with("as ") {
        Some(if path.is_empty() { Role::TypeUse } else { Role::Imported(module) })
    } else {
        Some(Role::binding(Kind::Import(module), scope))
    }
}

/// The roles of a name among a macro's tokens, as far as its neighbours tell.
fn in_tokens(site: &Site) -> Vec<Role> {
    let (before, ahead) = (site.before(), site.source[..site.range(1).start].trim_end());
    let is_in_struct = is_capitalised(last_part(ahead)) && site.head(1).starts_with('{');
    let is_field = is_in_struct && before.ends_with(['{', ',']);
    let field = Role::Access(Receiver::at_end(ahead, last_part(ahead)));
    let is_stringified = last_part(ahead.trim_end_matches('!')) == "stringify";
    let object = before.strip_suffix('.').filter(|object| !object.ends_with('.'));
    match punctuation(site.after()) {
        _ if before.ends_with('\'') => Vec::new(),
        _ if before.ends_with("::") => vec![Role::Access(qualifier(site))],
        _ if let Some(object) = object => match trailing_path(object, ".") {
            path if path.is_empty() || path.starts_with('.') => {
                vec![Role::Access(Receiver::Unknown)]
            }
            path => vec![Role::Access(Receiver::at_end(object, path))],
        },
        ":" if is_field => vec![field],
        "," | "}" if is_field => vec![Role::shorthand(field), Role::Use],
        _ if is_stringified => vec![Role::Use, Role::pinned("is turned into a string")],
        "=" if before.ends_with(',') && is_named_argument(site, 1) => Vec::new(),
        "!" => vec![Role::TypeUse],
        _ => vec![Role::Use],
    }
}

/// Whether the macro arguments at `level` have `, name = …`.
fn is_named_argument(site: &Site, level: usize) -> bool {
    let arguments = site.text(level).split(',').skip(1);
    let mut rests =
        arguments.filter_map(|argument| argument.trim_start().strip_prefix(site.name()));
    rests.any(|rest| punctuation(rest.trim_start()) == "=")
}

fn in_text(site: &Site) -> Option<Role> {
    let (ahead, behind) = (site.head(0), &site.source[site.place.end..]);
    let attribute = site.enclosing(1, "attribute").map(|level| site.text(level));
    if site.kind(0) != "string_content" {
        return None;
    } else if attribute.is_some_and(|attribute| attribute.starts_with("serde")) {
        let is_last = site.range(0).end == site.place.end;
        return (is_last && (ahead.is_empty() || ahead.ends_with("::"))).then(Role::reflection);
    }
    let opens = (ahead.len() - ahead.trim_end_matches('{').len()) % 2 == 1;
    let is_width = behind.starts_with('$') && ahead.rfind('{') > ahead.rfind('}');
    let is_captured = opens && behind.starts_with(['}', ':']) || is_width;
    let why = "is in a string that a macro may fill in";
    match site.source[..site.range(2).start].trim_end().strip_suffix('!').map(last_part) {
        _ if !is_captured || site.kind(2) != "token_tree" || is_named_argument(site, 2) => None,
        Some(called) if is_listed(FORMATTERS, called) => Some(Role::Use),
        Some(_) => Some(Role::Obstacle(Affects::Anything, why)),
        None => attribute.map(|_| Role::Obstacle(Affects::Members, why)),
    }
}
