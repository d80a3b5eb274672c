//! The import that a name needs, and where it goes.

use std::time::Duration;

use ast_grep_language::SupportLang;
use itertools::Itertools;

use super::edit::Edit;
use super::names;
use super::source::{Source, language};
use crate::locate;
use crate::plain::{self, is_listed};
use crate::syntax;
use crate::workspace::{ProjectPath, Workspace};

const SEARCH_TIME: Duration = Duration::from_secs(1);
/// How many of the files that use a name are searched for its import.
const MOST_EXAMPLES: usize = 8;
const IMPORTS: &str = "import_statement import_from_statement future_import_statement \
    import_declaration use_declaration preproc_include";
/// What stays ahead of the first import.
const PREAMBLE: &str = "comment line_comment block_comment hash_bang_line inner_attribute_item \
    package_clause package_declaration string";

/// The statement that gives `source` the name `name`, from the standard library or a module of the project,
/// or else as another file has it.
pub fn statement(workspace: &Workspace, source: &Source, name: &str) -> Option<String> {
    let mut standard = names::known(&source.path)?.imports.iter();
    let has_name = |(_, names): &(&String, &String)| names.split_whitespace().any(|it| it == name);
    let Some((form, _)) = standard.find(has_name) else {
        return of_project(workspace, source, name).or_else(|| by_example(workspace, source, name));
    };
    let statement = form.replace("{}", name);
    Some(if is_commonjs(source) {
        format!("const {name} = require('node:{name}');")
    } else {
        statement
    })
}

fn is_commonjs(source: &Source) -> bool {
    let is_of_module = |line: &str| line.starts_with("import ") || line.starts_with("export ");
    language(&source.path) == Some(SupportLang::JavaScript)
        && !source.path.ends_with(".mjs")
        && !source.text.lines().any(is_of_module)
}

fn of_project(workspace: &Workspace, source: &Source, name: &str) -> Option<String> {
    let statement = match language(&source.path)? {
        SupportLang::Python => in_python,
        SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx => in_javascript,
        SupportLang::Rust => in_rust,
        SupportLang::Java => in_java,
        _ => return None,
    };
    let symbol = locate::symbols(workspace, &[name], SEARCH_TIME).pop()?;
    let defines = |other: &Source| {
        other.definitions().iter().any(|it| it.name == name && it.owner.is_none() && !it.is_local)
    };
    let definers = symbol
        .definers
        .iter()
        .filter(|path| is_alike(path, source))
        .filter_map(|path| Source::read(workspace, path));
    statement(source, &definers.filter(defines).exactly_one().ok()?, name)
}

/// The import of `name` in another file of the same language.
fn by_example(workspace: &Workspace, source: &Source, name: &str) -> Option<String> {
    // A header does not say what it provides.
    language(&source.path).filter(|language| *language != SupportLang::C)?;
    let users = locate::users(workspace, name, SEARCH_TIME);
    let others = users
        .iter()
        .filter(|path| is_alike(path, source))
        .take(MOST_EXAMPLES)
        .filter_map(|path| Source::read(workspace, path));
    let is_go = language(&source.path) == Some(SupportLang::Go);
    let statement = |line: &str, is_beside: bool| {
        let is_relative = ["./", "from .", "super::", "self::"].iter().any(|it| line.contains(it));
        let (first, last) = (plain::words(line).next()?, plain::words(line).last()?);
        let binds = |names: &str| names.split(',').any(|it| it.trim() == name);
        let ahead = line.split([' ', '{', '}']).filter(|it| !it.is_empty()).nth(1);
        match first {
            _ if is_relative && !is_beside => None,
            _ if is_go => {
                let module = line.trim_start_matches("import").trim();
                (module.starts_with('"') && module.ends_with(&format!("/{name}\"")))
                    .then(|| format!("import {module}"))
            }
            _ if !line.starts_with(first) => None,
            "from" => line
                .split_once(" import ")
                .filter(|(_, names)| binds(names))
                .map(|(from, _)| format!("{from} import {name}")),
            _ if line.contains(',') => None,
            // In Python, `import os.path` binds `os`.
            "import" if line.ends_with(&format!(".{name}")) => None,
            "import" | "use" if last == name || ahead == Some(name) && line.contains(" from ") => {
                Some(line.into())
            }
            "const" | "var"
                if ahead == Some(name)
                    && line.contains("= require(")
                    && line.matches('(').count() == 1 =>
            {
                Some(line.into())
            }
            _ => None,
        }
    };
    others
        .filter_map(|other| {
            let is_beside = folder(&other.path) == folder(&source.path);
            other.text.lines().find_map(|line| statement(line.trim_end(), is_beside))
        })
        .next()
}

fn is_alike(path: &str, source: &Source) -> bool {
    language(path) == language(&source.path) && path != source.path
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A class of the same package needs none.
fn in_java(source: &Source, definer: &Source, name: &str) -> Option<String> {
    let package = definer.text.lines().find_map(|line| line.strip_prefix("package "))?;
    let is_apart = folder(&source.path) != folder(&definer.path);
    is_apart.then(|| format!("import {}.{name};", package.trim().trim_end_matches(';')))
}

fn in_javascript(source: &Source, definer: &Source, name: &str) -> Option<String> {
    let has_name = |text: &str| plain::words(text).any(|word| word == name);
    let mut lines = definer.text.lines().filter(|line| has_name(line));
    let is_default = lines.clone().any(|line| {
        line.starts_with("export default")
            || line.trim_end_matches(';') == format!("module.exports = {name}")
    });
    let mut lists = ["module.exports = {", "export {"]
        .into_iter()
        .flat_map(|start| definer.text.split(start).skip(1));
    let is_named = lines
        .any(|line| line.starts_with("export") || line.starts_with("module.exports."))
        || lists.any(|list| list.split('}').next().is_some_and(has_name));
    let binding =
        if is_default { name.into() } else { is_named.then(|| format!("{{ {name} }}"))? };
    let folder = ProjectPath::new(folder(&source.path));
    let path = ProjectPath::new(&definer.path).relative_to(&folder);
    let (stem, ending) = path.as_str().rsplit_once('.')?;
    // Node's own modules need the ending, which TypeScript has as `.js` too.
    let has_endings = source
        .text
        .lines()
        .any(|line| line.contains("./") && (line.contains(".js'") || line.contains(".js\"")));
    let ending = match ending {
        "mjs" | "cjs" => format!(".{ending}"),
        "js" if !is_commonjs(source)
            && !source.text.contains("from '.")
            && !source.text.contains("from \".") =>
        {
            ".js".into()
        }
        _ => if has_endings { ".js" } else { "" }.into(),
    };
    let quote = if source.text.matches('"').count() > source.text.matches('\'').count() {
        '"'
    } else {
        '\''
    };
    let module = format!("{quote}{}{stem}{ending}{quote}", if path.leads_up() { "" } else { "./" });
    Some(match is_commonjs(source) {
        true => format!("const {binding} = require({module});"),
        false => format!("import {binding} from {module};"),
    })
}

fn in_rust(source: &Source, definer: &Source, name: &str) -> Option<String> {
    let (crate_root, module) = definer.path.strip_suffix(".rs")?.rsplit_once("src/")?;
    source.path.strip_prefix(crate_root)?.strip_prefix("src/")?;
    let parts = module.split('/').filter(|part| !is_listed("lib main mod", part));
    Some(format!("use {};", ["crate"].into_iter().chain(parts).chain([name]).join("::")))
}

fn in_python(source: &Source, definer: &Source, name: &str) -> Option<String> {
    let path = &definer.path;
    let module = path.strip_suffix(".py")?.trim_end_matches("/__init__").trim_start_matches("src/");
    let is_relative = source.text.contains("\nfrom .") && folder(path) == folder(&source.path);
    Some(match module.rsplit_once('/').filter(|_| is_relative && !path.ends_with("__init__.py")) {
        Some((_, sibling)) => format!("from .{sibling} import {name}"),
        None => format!("from {} import {name}", module.replace('/', ".")),
    })
}

/// The edit that adds `statements` after the first imports of `source`, or else ahead of its code.
pub fn edit(source: &Source, statements: &[String]) -> Option<Edit> {
    let tree = syntax::parse(language(&source.path)?, &source.text)?;
    let (first_word, _) = statements.first()?.split_once(' ')?;
    let (root, mut line, mut alike, mut has_imports) = (tree.root_node(), 0, None, false);
    for node in root.named_children(&mut root.walk()) {
        let (text, end) = (syntax::text(node, &source.text), node.end_position());
        let end = end.row + usize::from(end.column > 0);
        let is_string = node.named_child(0).is_some_and(|child| child.kind() == "string");
        if is_listed(IMPORTS, node.kind()) || text.contains("= require(") && text.len() < 300 {
            (line, has_imports) = (end, true);
            alike = if text.starts_with(first_word) { Some(end) } else { alike };
        } else if !is_listed(PREAMBLE, node.kind()) && !is_string {
            break;
        } else if !has_imports
            && (!node.is_extra() || text.starts_with("#!") || source.line(end).trim().is_empty())
        {
            line = end;
        }
    }
    let line = alike.unwrap_or(line);
    let gap = |is_due: bool| if is_due && !has_imports { "\n" } else { "" };
    let (ahead, behind) = (gap(line > 0), gap(!source.line(line).trim().is_empty()));
    Some(Edit { lines: line..line, text: format!("{ahead}{}\n{behind}", statements.join("\n")) })
}
