//! The files that a prompt names and its turn has left as they were. A model may well say otherwise.

use std::time::Duration;

use super::named::{self, Listing};
use crate::code;
use crate::workspace::Workspace;

/// The end of the turn waits for the search.
const SYMBOL_TIME: Duration = Duration::from_millis(500);

/// `prose` is the prompt without what was piped into it.
pub fn unchanged(workspace: &Workspace, prose: &str, changed: &[String]) -> Vec<String> {
    let mut groups = Listing::new(workspace, changed).named_in(prose);
    if groups.is_empty() {
        let names = named::symbol_names(&named::words(prose));
        let has_a_name = |path: &String| {
            let text = code::read(&workspace.root().join(path));
            text.is_some_and(|text| names.iter().any(|name| code::has_word(&text, name)))
        };
        // A name says only roughly where to work, so a change to any file that has one will do.
        if !names.is_empty() && !changed.iter().any(has_a_name) {
            let symbols = named::symbols(workspace, &names, SYMBOL_TIME);
            groups.push(symbols.into_iter().flat_map(|symbol| symbol.definers).collect());
        }
    }
    groups.retain(|group| !group.iter().any(|path| changed.contains(path)));
    let mut unchanged = groups.concat();
    unchanged.sort();
    unchanged.dedup();
    unchanged
}
