//! A new name for a definition, or for a variable within one. The model writes no code for it.

use itertools::Itertools;
use serde_json::json;

use super::candidate::Candidate;
use crate::bus::Alternative;
use crate::code::DefinitionKind;
use crate::focus::edit::Edit;
use crate::focus::names;
use crate::focus::task::{Task, Token};
use crate::plain::{self, is_listed};

const RENAMING: &str = "rename renamed renaming renames";
const LOCALS: &str = "parameter argument variable local";

/// The renaming that `task` may ask for, among `candidates`.
pub fn find(task: &Task, candidates: &[Candidate]) -> Option<Alternative> {
    let defined = |token: &Token| candidates.iter().find(|it| it.name() == bare(token));
    let (is_plain, is_of_name) = (task.says(RENAMING), task.prose.contains("name of"));
    let is_target = |token: &&Token| {
        let leads = match token.before.as_str() {
            "to" | "into" | "be" => is_plain || is_of_name,
            "as" | "it" => is_plain || task.says("call"),
            lead => is_listed("called named", lead) && task.prose.contains(&format!("be {lead}")),
        };
        leads
            && (token.is_marked || token.after.is_empty() || is_plain && token.before != "it")
            && plain::words(bare(token)).next() == Some(bare(token))
            && !token.is_number()
            && !is_listed("a an the called named renamed", &token.text)
    };
    let (place, new) = task.tokens.iter().find_position(is_target)?;
    let places = if is_of_name { "in" } else { "in of" };
    let earlier =
        task.tokens[..place].iter().rev().filter(|it| !bare(it).is_empty() && !it.is_qualifier);
    let earlier = Vec::from_iter(earlier.filter(|it| !is_listed(places, &it.before)));
    let old = earlier.iter().filter(|_| !task.says(LOCALS)).find_map(|token| defined(token));
    let Some(old) = old else {
        let site = candidates.first().filter(|it| it.kind() == Some(DefinitionKind::Function))?;
        let is_name = |token: &&&Token| {
            token.is_marked
                || is_listed(LOCALS, &token.before)
                || is_listed(RENAMING, &token.before)
        };
        return earlier.iter().filter(is_name).find_map(|old| local(site, bare(old), bare(new)));
    };
    let is_owned =
        task.tokens.iter().any(|it| old.full_name().starts_with(&format!("{}.", it.text)));
    let query = if is_owned { old.full_name() } else { old.name().into() };
    let args = json!({"query": query, "replacement": bare(new), "mode": "symbol"});
    let label = format!("rename {} to {}", old.name(), bare(new));
    defined(new)
        .is_none()
        .then(|| Alternative { label, call: Some(("replace_pattern".into(), args)) })
}

/// Gives the variable `old` of the function `site` the name `new`.
fn local(site: &Candidate, old: &str, new: &str) -> Option<Alternative> {
    let text =
        names::renamed(&site.source, site.lines(), old, new).filter(|_| old != site.name())?;
    let args = Edit::arguments(&site.source, &[Edit { lines: site.lines(), text }]);
    let label = format!("rename {old} to {new} in {}", site.name());
    Some(Alternative { label, call: Some(("edit_file".into(), args)) })
}

fn bare(token: &Token) -> &str {
    token.text.trim_end_matches("()")
}
