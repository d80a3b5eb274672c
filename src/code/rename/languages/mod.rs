//! What a rename has to know of each language. Every list here has a space between its words.

mod bash;
mod c;
mod go;
mod java;
mod javascript;
mod python;
mod ruby;
mod rust;

use std::path::Path;

use ast_grep_language::SupportLang;

use super::modules::Modules;
use super::occurrence::Role;
use super::site::Site;
use crate::plain::is_listed;
use crate::syntax;

/// The naming rules of one language.
pub struct Language {
    /// The language's name. Files whose languages have the same name can use each other's
    /// definitions.
    pub name: &'static str,
    /// What the name does where it is an identifier. Empty if it is of a kind that is never renamed.
    in_code: fn(&Site) -> Vec<Role>,
    /// What the name does anywhere else but in a comment, such as in a string.
    in_text: fn(&Site) -> Option<Role>,
    /// The type that a site belongs to, if it stands outside that type's body.
    pub detached_owner: for<'a> fn(&Site<'a>) -> Option<&'a str>,
    /// Whether a file with this text takes in all the names of one of the project's modules.
    pub imports_all: fn(&str, &Modules) -> bool,
    pub keywords: &'static str,
    /// Names that the language or its runtime calls by themselves.
    pub special: &'static str,
    /// Methods that common base classes call.
    hooks: &'static str,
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

/// The rules that a language has unless it gives its own.
const PLAIN: Language = Language {
    name: "",
    in_code: |_| Vec::new(),
    in_text: |_| None,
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

impl Language {
    /// The language of the file at `path`.
    pub fn of(path: &Path) -> Option<&'static Self> {
        Some(match syntax::language(path)? {
            SupportLang::Bash => &bash::BASH,
            SupportLang::C | SupportLang::Cpp => &c::C,
            SupportLang::Go => &go::GO,
            SupportLang::Java => &java::JAVA,
            SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx => &javascript::JS,
            SupportLang::Python => &python::PYTHON,
            SupportLang::Ruby => &ruby::RUBY,
            SupportLang::Rust => &rust::RUST,
            _ => return None,
        })
    }

    /// Whether a built-in type or a common base class has a member called `name`.
    pub fn is_common_member(&self, name: &str) -> bool {
        is_listed(self.hooks, name) || is_listed(self.members, name)
    }

    /// What the name does at `site`.
    pub fn roles(&self, site: &Site) -> Vec<Role> {
        // Ruby's `{ name: }` is short for `{ name: name }`.
        let is_name = syntax::is_name(site.kind(0)) || site.kind(0) == "hash_key_symbol";
        if site.kind(0).contains("comment") {
            Vec::new()
        } else if is_name && site.is_token() {
            (self.in_code)(site)
        } else {
            Vec::from_iter((self.in_text)(site))
        }
    }
}
