//! The names that code uses and nothing defines. It goes by the tree alone, and errs towards defined.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;
use tree_sitter::{Node, Tree};

use super::lines::scan;
use super::source::{Source, docstring, fence_name, language};
use crate::plain::{self, is_listed};
use crate::syntax;

/// A name below one of these is taken to be defined by it.
const DECLARING: &str = "import_statement import_from_statement import_declaration use_declaration \
    extern_crate_declaration global_statement attribute_item inner_attribute_item lifetime label \
    package_clause package_declaration type_parameters macro_definition as_pattern_target";
/// The fields in which a name is a use, whatever is around them.
const USING: &str = "value right type default function object body condition return_type arguments";

/// What is known of one language's names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Known {
    /// The names that need no import.
    built_in: String,
    /// Whether a name that a file lacks cannot come from another of its package, or from a header.
    pub is_closed: bool,
    /// Each import, where `{}` stands for the name, with the names that it is for.
    pub imports: std::collections::BTreeMap<String, String>,
}

pub fn known(path: &str) -> Option<&'static Known> {
    static KNOWN: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
        toml::from_str(include_str!("../../assets/names.toml")).unwrap_or_default()
    });
    KNOWN.get(match fence_name(path) {
        "typescript" => "javascript",
        other => other,
    })
}

/// The undefined names in `text`, the code of the file at `path`.
pub fn undefined(path: &str, text: &str) -> Vec<String> {
    let tree = language(path).and_then(|language| syntax::parse(language, text));
    let (Some(tree), Some(known)) = (tree, known(path)) else { return Vec::new() };
    let (mut bound, mut used) = (HashSet::new(), Vec::new());
    visit_names(&tree, text, |node, function, is_bound| match is_bound {
        true => _ = bound.insert((function, syntax::text(node, text))),
        false => used.push((function, syntax::text(node, text))),
    });
    let is_free = |(function, name): &(Option<usize>, &str)| {
        !bound.contains(&(*function, name)) && !bound.contains(&(None, name))
    };
    let free = BTreeSet::from_iter(used.into_iter().filter(is_free).map(|(_, name)| name));
    let is_lacking = |name: &&str| !known.built_in.split_whitespace().any(|word| word == *name);
    free.into_iter().filter(is_lacking).map(String::from).collect()
}

/// The `lines` of `source` with `new` for the variable `old`, if they bind that and nothing else would change its meaning.
pub fn renamed(source: &Source, lines: Range<usize>, old: &str, new: &str) -> Option<String> {
    let tree = syntax::parse(language(&source.path)?, &source.text)?;
    let (start, code) = (source.lines(0..lines.start).len(), source.lines(lines.clone()));
    let (mut text, mut done, mut is_own, mut is_safe) = (String::new(), 0, false, true);
    visit_names(&tree, &source.text, |node, _, is_bound| {
        if lines.contains(&node.start_position().row) && syntax::text(node, &source.text) == old {
            // In `{ old }` it names a field as well.
            is_safe &= [Some(node), node.parent()]
                .iter()
                .flatten()
                .all(|it| !it.kind().starts_with("shorthand"));
            is_own |= is_bound;
            text.extend([code.get(done..node.start_byte() - start).unwrap_or(""), new]);
            done = node.end_byte() - start;
        }
    });
    text += code.get(done..)?;
    // A use that the walk has passed over, as in a format string, would be left behind.
    let own_docstring = docstring(&source.path, &text);
    let mut lines = text.lines().enumerate().filter(|(number, _)| !own_docstring.contains(number));
    let is_left = lines.any(|(_, line)| {
        let code = scan(&source.path, line).code.replace(&format!(".{old}"), "");
        plain::words(&code).any(|word| word == old || word == "global")
    });
    let is_taken = plain::words(code).any(|word| word == new);
    (is_own && is_safe && !is_left && !is_taken).then_some(text)
}

/// Whether `text` takes in names that it does not list, as by `import *`.
pub fn has_wildcard(text: &str) -> bool {
    text.lines()
        .any(|line| line.ends_with("import *") || line.starts_with("use ") && line.contains('*'))
}

/// Where a walk is.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    kind: &'a str,
    /// The start of the outermost function.
    function: Option<usize>,
    is_binding: bool,
    is_declaring: bool,
}

/// Shows `visit` each name that is no member, with its outermost function and whether it is bound there.
fn visit_names<'a>(
    tree: &'a Tree,
    text: &str,
    mut visit: impl FnMut(Node<'a>, Option<usize>, bool),
) {
    let (mut cursor, mut above) = (tree.walk(), vec![Place::default()]);
    loop {
        let (node, field) = (cursor.node(), cursor.field_name().unwrap_or(""));
        let (kind, parent) = (node.kind(), above.last().copied().unwrap_or_default());
        let assigns =
            ["assignment", "for", "declaration", "range"].iter().any(|it| parent.kind.contains(it))
                && !parent.kind.contains("augmented")
                && !parent.kind.contains("compound");
        let is_binding = match field {
            "name" => !matches!(parent.kind, "generic_type" | "struct_expression"),
            "pattern" | "parameter" | "parameters" | "declarator" | "alias" => true,
            "value" if parent.kind == "pair_pattern" => true,
            "left" => assigns || parent.is_binding,
            _ => {
                parent.is_binding
                    && !is_listed(USING, field)
                    && !matches!(parent.kind, "subscript" | "attribute")
            }
        };
        let is_function =
            kind.contains("function") && !kind.contains("declarator") || kind.contains("method_de");
        let place = Place {
            kind,
            function: parent.function.or(is_function.then(|| node.start_byte())),
            is_binding,
            is_declaring: parent.is_declaring || is_listed(DECLARING, kind),
        };
        if matches!(kind, "identifier" | "type_identifier") || kind.starts_with("shorthand_") {
            let (ahead, behind) = (text[..node.start_byte()].trim_end(), &text[node.end_byte()..]);
            let is_member = ahead.ends_with('.') && !ahead.ends_with("..") || ahead.ends_with("::");
            let is_keyword = parent.kind == "keyword_argument" && field == "name";
            let is_macro = behind.starts_with('!') && !behind.starts_with("!=");
            // A function's own name belongs to what is around it.
            let is_own = field == "name"
                && above.iter().rev().nth(1).is_some_and(|it| it.function.is_none());
            let function = place.function.filter(|_| !is_own && parent.kind != "global_statement");
            if place.is_declaring || !is_member && !is_keyword && !is_macro {
                visit(node, function, is_binding || place.is_declaring);
            }
        }
        if cursor.goto_first_child() {
            above.push(place);
            continue;
        }
        while !cursor.goto_next_sibling() {
            above.pop();
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}
