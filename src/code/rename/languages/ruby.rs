//! Ruby: a bare name is a variable once it has been assigned, and else a call.

use super::super::occurrence::{Affects, Kind, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};

pub static RUBY: Language = Language {
    name: "Ruby",
    roles,
    keywords: "BEGIN END alias and begin break case class def do else elsif end ensure false for if in module \
        next nil not or redo rescue retry return self super then true undef unless until when while yield",
    special: "initialize new to_s to_str inspect each hash method_missing coerce included extended inherited",
    hooks: "call message setup teardown perform",
    types: "Array Hash String Integer File Dir IO Math Time JSON Kernel Set Struct StandardError",
    members: "call class clear close count delete dup fetch find first flatten gsub index insert join keys \
        last length map match max merge min name open pop print push puts read reduce reject replace reverse \
        select send shift size slice sort split strip sub sum to_a to_h to_i values write",
    shares_names: true,
    has_implicit_self: true,
    ..PLAIN
};

const SCOPES: &str = "method singleton_method block do_block lambda class module program";
const PARAMETERS: &str = "method_parameters block_parameters lambda_parameters optional_parameter.name \
    splat_parameter hash_splat_parameter block_parameter destructured_parameter keyword_parameter.name";
const TARGETS: &str = "assignment.left operator_assignment.left left_assignment_list rest_assignment \
    destructured_left_assignment for.pattern exception_variable";

fn roles(site: &Site) -> Vec<Role> {
    let is_symbol = site.kind(0) == "simple_symbol"
        && site.text(site.node(0)).trim_matches([':', '=']) == site.name()
        || site.is_in(0, "bare_symbol");
    if is_symbol && !site.is_in(0, "element_reference pair") {
        return vec![Role::Obstacle(
            Affects::Declarations,
            "is a symbol, which may stand for the method",
        )];
    } else if !site.is_token() {
        return Vec::new();
    }
    match site.kind(0) {
        "string_content" => {
            let lookups = "send public_send respond_to? method const_get define_method";
            Vec::from_iter(site.is_passed_to("call", "method", lookups).then(Role::reflection))
        }
        "hash_key_symbol" if site.child(1, "value").is_none() => {
            vec![Role::Use, Role::Obstacle(Affects::Itself, "is both a key and its value")]
        }
        "constant" => vec![
            constant(site),
            Role::Obstacle(Affects::Capital, "is a constant, which needs a capital"),
        ],
        "identifier" if site.is_in(0, "keyword_parameter.name") => {
            vec![
                identifier(site),
                Role::Obstacle(Affects::Itself, "is a keyword parameter, which callers name"),
            ]
        }
        "identifier" => vec![identifier(site)],
        _ => Vec::new(),
    }
}

fn constant(site: &Site) -> Role {
    let level = site.climb("scope_resolution.name");
    if site.is_in(level, "class.name module.name")
        && !crate::plain::is_listed(RUBY.types, site.name())
    {
        Role::binding(Kind::Item, TOP)
    } else if site.is_in(level, TARGETS) {
        Role::variable(TOP, site.expression(level + 1, "right"))
    } else if level > 0 && site.child(1, "scope").is_some() {
        Role::Access(site.expression(1, "scope"))
    } else {
        Role::TopUse
    }
}

fn identifier(site: &Site) -> Role {
    if site.is_in(site.climb("setter.name"), "method.name singleton_method.name") {
        match site.enclosing(1, "class module singleton_class") {
            Some(_) => Role::method(false),
            None => Role::binding(Kind::Item, TOP),
        }
    } else if site.is_in(0, "call.method") {
        Role::Access(
            site.child(1, "receiver").map_or(Receiver::Own, |_| site.expression(1, "receiver")),
        )
    } else if site.is_in(0, PARAMETERS) {
        Role::parameter(site.scope(1, SCOPES), Receiver::Unknown)
    } else if site.is_in(0, TARGETS) {
        // A block may assign a variable of the method round it, so the two are taken for one.
        let value = if site.is_in(0, "assignment.left") {
            site.expression(1, "right")
        } else {
            Receiver::Unknown
        };
        Role::variable(
            site.scope_from(site.place.start, 1, "method singleton_method class module program"),
            value,
        )
    } else {
        Role::Use
    }
}
