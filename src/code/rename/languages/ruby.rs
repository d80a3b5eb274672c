//! Ruby: a bare name is a variable once it has been assigned, and else a call.

use super::super::occurrence::{Affects, Kind, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::plain::is_listed;

pub static RUBY: Language = Language {
    name: "Ruby",
    in_code,
    in_text,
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
/// What an assigned variable is local to. A block may assign a variable of the method round it, so
/// the two are taken for one.
const OWNERS: &str = "method singleton_method class module program";
const LOOKUPS: &str = "send public_send respond_to? method const_get define_method";

fn in_text(site: &Site) -> Option<Role> {
    let is_simple =
        site.kind(0) == "simple_symbol" && site.text(0).trim_matches([':', '=']) == site.name();
    if is_simple && !site.is_in(0, "element_reference pair") || site.is_in(0, "bare_symbol") {
        let why = "is a symbol, which may stand for the method";
        return Some(Role::Obstacle(Affects::Declarations, why));
    }
    let is_string = site.kind(0) == "string_content" && site.is_token();
    (is_string && site.is_passed_to(LOOKUPS)).then(Role::reflection)
}

fn in_code(site: &Site) -> Vec<Role> {
    let needs_capital = Role::Obstacle(Affects::Capital, "is a constant, which needs a capital");
    match site.kind(0) {
        "hash_key_symbol" if site.child(1, "value").is_some() => Vec::new(),
        "hash_key_symbol" => vec![Role::Use, Role::pinned("is both a key and its value")],
        "constant" => vec![constant(site), needs_capital],
        _ if site.is_in(0, "keyword_parameter.name") => {
            vec![identifier(site), Role::pinned("is a keyword parameter, which callers name")]
        }
        _ => vec![identifier(site)],
    }
}

fn constant(site: &Site) -> Role {
    let level = site.climb("scope_resolution.name");
    if site.is_in(level, "class.name module.name") && !is_listed(RUBY.types, site.name()) {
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
    let is_defined = site.is_in(site.climb("setter.name"), "method.name singleton_method.name");
    let is_in_class = site.enclosing(1, "class module singleton_class").is_some();
    let variable = |value| Role::variable(site.scope_from(site.place.start, 1, OWNERS), value);
    match site.slot(0) {
        _ if is_defined && is_in_class => Role::method(false),
        _ if is_defined => Role::binding(Kind::Item, TOP),
        ("call", "method") => Role::Access(site.expression(1, "receiver").or(Receiver::Own)),
        ("assignment", "left") => variable(site.expression(1, "right")),
        _ if site.is_in(0, PARAMETERS) => Role::parameter(site.scope(1, SCOPES), Receiver::Unknown),
        _ if site.is_in(0, TARGETS) => variable(Receiver::Unknown),
        _ => Role::Use,
    }
}
