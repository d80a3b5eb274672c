//! Bash: scope is dynamic, so a variable is one thing everywhere. Functions count as members, since
//! they have names of their own.

use super::super::occurrence::{Affects, Receiver, Role, TOP};
use super::super::site::Site;
use super::{Language, PLAIN};
use crate::code::names::{first_part, has_name};
use crate::plain::is_listed;

pub static BASH: Language = Language {
    name: "Bash",
    in_code,
    in_text,
    keywords: "case coproc do done elif else esac fi for function if in select then time until while",
    special: "PATH IFS HOME PWD OLDPWD LANG LC_ALL TZ TERM SHELL USER UID RANDOM SECONDS OPTARG OPTIND REPLY \
        PS1 PS4 TMPDIR",
    shares_names: true,
    ..PLAIN
};

/// Commands that may take the name of a variable or a function as an argument.
const TAKE_NAMES: &str = "trap eval export declare typeset local readonly unset getopts mapfile readarray \
    printf let xargs time command type complete bash sh";
const TARGETS: &str = "variable_assignment.name for_statement.variable declaration_command";
const OPERANDS: &str = "subscript.index binary_expression unary_expression postfix_expression";
const TAKEN_FOR_NAME: Role =
    Role::Obstacle(Affects::Declarations, "is text that a command may take for the name");

/// The name of the command that the site is in.
fn command<'a>(site: &Site<'a>) -> &'a str {
    let statement = site.enclosing(1, "command declaration_command unset_command");
    statement.map_or("", |level| first_part(site.text(level)))
}

fn in_text(site: &Site) -> Option<Role> {
    let (command, before) = (command(site), site.before());
    let takes_names =
        is_listed(TAKE_NAMES, command) && (command != "printf" || before.ends_with("-v"));
    let is_quoted_variable = site.kind(0).contains("string") && before.ends_with('$');
    (takes_names || is_quoted_variable).then_some(TAKEN_FOR_NAME)
}

fn in_code(site: &Site) -> Vec<Role> {
    let test = site.enclosing(1, "test_command");
    let is_arithmetic = test.is_none_or(|level| site.head(level).starts_with("(("));
    let is_read = command(site) == "read" && !site.before().ends_with("-p");
    match site.slot(0) {
        _ if site.kind(0) == "variable_name" => variable(site),
        ("function_definition", "name") => vec![Role::method(false)],
        ("command_name", _) => vec![Role::Access(Receiver::Own)],
        _ if is_read => vec![Role::variable(TOP, Receiver::Unknown)],
        _ if is_arithmetic && site.is_in(0, OPERANDS) => vec![Role::Use],
        _ => Vec::from_iter(in_text(site)),
    }
}

fn variable(site: &Site) -> Vec<Role> {
    let is_bound = site.is_in(site.climb("subscript.name"), TARGETS);
    let mut roles = vec![if is_bound { Role::variable(TOP, Receiver::Unknown) } else { Role::Use }];
    let value = site.child_text(1, "value");
    let has_default = value.trim_start_matches('"').starts_with("${")
        && has_name(value, site.name())
        && value.contains(['-', '=', '?']);
    let flags = site.enclosing(1, "declaration_command").map_or("", |level| site.head(level));
    let is_exported =
        command(site) == "export" || flags.contains(" -x") || site.kind(2) == "command";
    if is_bound && (is_exported || has_default) {
        roles.push(Role::pinned("is an environment variable, which other programs name"));
    } else if flags.contains(" -f") {
        roles.push(TAKEN_FOR_NAME);
    }
    roles
}
