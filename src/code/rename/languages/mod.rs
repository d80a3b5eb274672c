//! What a rename has to know of each language. Every list here has a space between its words.

mod bash;
mod c;
mod go;
mod java;
mod javascript;
mod python;
mod ruby;
mod rust;

use ast_grep_language::SupportLang;

use super::modules::Modules;
use super::occurrence::Role;
use super::site::Site;

/// The naming rules of one language.
pub struct Language {
    /// The language's name. Files whose languages have the same name can use each other's
    /// definitions.
    pub name: &'static str,
    /// What the name does at a site. None if it is not code, or is of a kind that is never renamed.
    pub roles: fn(&Site) -> Vec<Role>,
    /// The type that a site belongs to, if it stands outside that type's body.
    pub detached_owner: for<'a> fn(&Site<'a>) -> Option<&'a str>,
    /// Whether a file with this text takes in all the names of one of the project's modules.
    pub imports_all: fn(&str, &Modules) -> bool,
    pub keywords: &'static str,
    /// Names that the language or its runtime calls by themselves.
    pub special: &'static str,
    /// Methods that common base classes call.
    pub hooks: &'static str,
    /// Built-in functions that a file may use before it defines the same name.
    pub built_ins: &'static str,
    /// Built-in types and objects.
    pub types: &'static str,
    /// The members of the built-in types.
    pub members: &'static str,
    /// Ways to turn the names of an object's fields into data.
    pub serialisers: &'static str,
    /// Whether other files see a file's top-level names with no import.
    pub shares_names: bool,
    /// Whether a member can be used with no `self`.
    pub has_implicit_self: bool,
    /// Whether calling a type makes a value of it.
    pub calls_types: bool,
    /// Whether a module has to name what others may import.
    pub lists_exports: bool,
    /// Whether a folder is a package, of which others see only the capitalised names.
    pub exports_by_case: bool,
    /// Whether `a::b` needs no import of `a`.
    pub has_module_paths: bool,
    /// Whether it has a preprocessor, so that valid code often does not parse.
    pub has_preprocessor: bool,
}

const PLAIN: Language = Language {
    name: "",
    roles: |_| Vec::new(),
    detached_owner: |_| None,
    imports_all: |_, _| false,
    keywords: "",
    special: "",
    hooks: "",
    built_ins: "",
    types: "",
    members: "",
    serialisers: "",
    shares_names: false,
    has_implicit_self: false,
    calls_types: false,
    lists_exports: false,
    exports_by_case: false,
    has_module_paths: false,
    has_preprocessor: false,
};

pub fn of(grammar: SupportLang) -> Option<&'static Language> {
    use SupportLang::*;
    Some(match grammar {
        Bash => &bash::BASH,
        C | Cpp => &c::C,
        Go => &go::GO,
        Java => &java::JAVA,
        JavaScript | TypeScript | Tsx => &javascript::JAVASCRIPT,
        Python => &python::PYTHON,
        Ruby => &ruby::RUBY,
        Rust => &rust::RUST,
        _ => return None,
    })
}
