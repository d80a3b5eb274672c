//! The import that a name needs, and where it goes.

use std::time::Duration;

use ast_grep_language::SupportLang;

use super::edit::Edit;
use super::names;
use super::source::{Source, language};
use crate::locate;
use crate::plain::is_listed;
use crate::syntax;
use crate::workspace::Workspace;

const SEARCH_TIME: Duration = Duration::from_secs(1);
const IMPORTS: &str = "import_statement import_from_statement future_import_statement \
    import_declaration use_declaration preproc_include";
/// What stays ahead of the first import.
const PREAMBLE: &str = "comment line_comment block_comment hash_bang_line inner_attribute_item \
    package_clause package_declaration string";

/// The statement that gives `source` the name `name`, from the standard library or a Python module of the project.
pub fn statement(workspace: &Workspace, source: &Source, name: &str) -> Option<String> {
    let mut standard = names::known(&source.path)?.imports.iter();
    let has_name = |(_, names): &(&String, &String)| names.split_whitespace().any(|it| it == name);
    let Some((form, _)) = standard.find(has_name) else {
        return of_project(workspace, source, name);
    };
    let statement = form.replace("{}", name);
    let is_script = matches!(language(&source.path)?, SupportLang::JavaScript)
        && !source.path.ends_with(".mjs")
        && !source
            .text
            .lines()
            .any(|line| line.starts_with("import ") || line.starts_with("export "));
    Some(if is_script { format!("const {name} = require('node:{name}');") } else { statement })
}

fn of_project(workspace: &Workspace, source: &Source, name: &str) -> Option<String> {
    language(&source.path).filter(|language| *language == SupportLang::Python)?;
    let symbol = locate::symbols(workspace, &[name], SEARCH_TIME).pop()?;
    let [path] = symbol.definers.as_slice() else { return None };
    let definitions = Source::read(workspace, path).filter(|_| *path != source.path)?.definitions();
    definitions.iter().find(|it| it.name == name && it.owner.is_none() && !it.is_local)?;
    let module = path.strip_suffix(".py")?.trim_end_matches("/__init__").trim_start_matches("src/");
    let folder = |path: &'_ str| path.rsplit_once('/').map(|(folder, _)| folder.to_owned());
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
