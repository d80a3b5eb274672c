//! Bash: scope is dynamic, so a variable is one thing everywhere. Functions count as members, since
//! they have names of their own.

use super::super::occurrence::{Affects, Receiver, Role, TOP};
use super::super::site::{Site, first_part, has_word};
use super::{Language, PLAIN};
use crate::plain::is_listed;

pub static BASH: Language = Language {
    name: "Bash",
    roles,
    keywords: "case coproc do done elif else esac fi for function if in select then time until while",
    special: "PATH IFS HOME PWD OLDPWD LANG LC_ALL TZ TERM SHELL USER UID RANDOM SECONDS OPTARG OPTIND REPLY \
        PS1 PS4 TMPDIR",
    shares_names: true,
    ..PLAIN
};

/// Commands that may take the name of a variable or a function as an argument.
const TAKE_NAMES: &str = "trap eval export declare typeset local readonly unset getopts mapfile readarray \
    printf let xargs time command type complete bash sh";

fn roles(site: &Site) -> Vec<Role> {
    let statement = site.enclosing(1, "command declaration_command unset_command");
    let command = statement.map_or("", |level| first_part(site.text(site.node(level))));
    let is_word = site.kind(0) == "word" && site.is_token();
    if site.kind(0) == "variable_name" && site.is_token() {
        variable(site, command)
    } else if is_word && site.is_in(0, "function_definition.name") {
        vec![Role::method(false)]
    } else if is_word && site.is_in(0, "command_name") {
        vec![Role::Access(Receiver::Own)]
    } else if is_word && command == "read" && !site.before().ends_with("-p") {
        vec![Role::variable(TOP, Receiver::Unknown)]
    } else if is_word
        && site.is_in(0, "subscript.index binary_expression unary_expression postfix_expression")
        && site.enclosing(1, "test_command").is_none_or(|level| site.head(level).starts_with("(("))
    {
        vec![Role::Use]
    } else if is_listed(TAKE_NAMES, command)
        && (command != "printf" || site.before().ends_with("-v"))
        || site.kind(0).contains("string") && site.before().ends_with('$')
    {
        vec![Role::Obstacle(Affects::Declarations, "is text that a command may take for the name")]
    } else {
        Vec::new()
    }
}

fn variable(site: &Site, command: &str) -> Vec<Role> {
    let target = site.climb("subscript.name");
    let is_bound =
        site.is_in(target, "variable_assignment.name for_statement.variable declaration_command");
    let mut roles = vec![if is_bound { Role::variable(TOP, Receiver::Unknown) } else { Role::Use }];
    let value = site.child_text(1, "value");
    let has_default = value.trim_start_matches('"').starts_with("${")
        && has_word(value, site.name())
        && value.contains(['-', '=', '?']);
    let has_flag = |flag| {
        site.enclosing(1, "declaration_command")
            .is_some_and(|level| site.head(level).contains(flag))
    };
    if is_bound
        && (command == "export" || has_flag(" -x") || site.kind(2) == "command" || has_default)
    {
        roles.push(Role::Obstacle(
            Affects::Itself,
            "is an environment variable, which other programs name",
        ));
    } else if has_flag(" -f") {
        roles.push(Role::Obstacle(
            Affects::Declarations,
            "is text that a command may take for the name",
        ));
    }
    roles
}
