//! What a task may ask to have done. The facts of the project leave few operations, and often one.

use std::rc::Rc;

use itertools::Itertools;

use super::addition::Addition;
use super::candidate::Candidate;
use super::intent::second_clause;
use super::rank::NAMED;
use super::relevance::Relevance;
use super::rename;
use super::search::Found;
use crate::bus::{Alternative, Clue};
use crate::code::DefinitionKind;
use crate::focus::edit::Edit;
use crate::focus::source::{Source, language};
use crate::focus::task::{Task, Token};
use crate::focus::{imports, names};
use crate::plain::is_listed;
use crate::workspace::Workspace;

const MOST_RIVALS: usize = 4;
/// How many files are searched for a name that lacks its import.
const MOST_IMPORTERS: usize = 12;
/// Each may take a search of the project.
const MOST_IMPORTS: usize = 4;
/// A definition with less is not offered, unless the task names its file.
const LEAST_SCORE: f64 = 12.0;
const ABOUT_IMPORTS: &str = "import imports imported include nameerror referenceerror defined undefined undeclared scope symbol";

#[derive(Clone)]
pub enum Operation {
    /// The model writes these again, one after the other.
    Rewrite(Vec<Candidate>),
    Add(Addition),
    /// One that needs no code from the model.
    Call(Alternative),
    /// None of the others. The model gets the whole conversation, and its tools.
    Other,
}

impl Operation {
    pub fn alternative(&self) -> Alternative {
        let label = match self {
            Self::Call(alternative) => return alternative.clone(),
            Self::Rewrite(candidates) => {
                format!("change {}", candidates.iter().map(Candidate::full_name).join(" and "))
            }
            Self::Add(Addition { name, owner: None, .. }) => format!("add a new function {name}"),
            Self::Add(Addition { name, .. }) => format!("add a new method {name}"),
            Self::Other => "something else".into(),
        };
        Alternative { label, call: None }
    }
}

/// The operations that `task` may mean, the likeliest first. A model that `has_tools` may do better with those than at a doubtful site.
pub fn possible(
    workspace: &Workspace,
    task: &Task,
    found: &Found,
    has_tools: bool,
) -> Vec<Operation> {
    let (rename, addition) =
        (rename::find(task, &found.candidates).map(Operation::Call), Addition::find(task, found));
    if found.names_more {
        return rename.map_or(Vec::new(), |rename| vec![rename, Operation::Other]);
    }
    let mut rewrites = rewrites(task, found);
    let is_elsewhere = |token: &Token| {
        let is_named = |it: &&Candidate| token.is_name(it.name()) && task.names(it.name()) >= NAMED;
        let named = Vec::from_iter(found.candidates.iter().filter(is_named));
        let is_first = |it: &&Candidate| {
            task.tokens
                .iter()
                .find(|other| other.is_name(it.name()))
                .is_some_and(|first| std::ptr::eq(first, token))
        };
        named.iter().any(is_first)
    };
    if rename.is_none() && addition.is_none() && second_clause(task).iter().any(is_elsewhere) {
        return Vec::new();
    }
    let import = import(workspace, task, found, &rewrites);
    if let Some(addition) = &addition {
        // The place of a new function is named too, and so is what it is to use.
        let is_subject = |candidate: &Candidate| {
            candidate.kind() == Some(DefinitionKind::Function)
                && task.names(candidate.name()) >= NAMED
                && candidate.name() != addition.name
        };
        rewrites.retain(is_subject);
    }
    let is_vague = has_tools && rewrites.first().is_some_and(|best| best.clue == Clue::Words);
    let is_direct = rename.is_some() || import.is_some();
    rewrites.truncate(if is_direct || addition.is_some() { 1 } else { MOST_RIVALS });
    let rewrites = match are_listed(task, &rewrites) {
        true => vec![Operation::Rewrite(rewrites)],
        false => rewrites.into_iter().map(|one| Operation::Rewrite(vec![one])).collect(),
    };
    let mut all =
        Vec::from_iter(rename.into_iter().chain(import).chain(addition.map(Operation::Add)));
    all.extend(rewrites);
    if is_vague || is_direct && all.len() == 1 {
        all.push(Operation::Other);
    }
    all.into_iter().unique_by(|operation| operation.alternative().label).collect()
}

/// The likeliest site, and its close rivals.
fn rewrites(task: &Task, found: &Found) -> Vec<Candidate> {
    let (definitions, files): (Vec<_>, Vec<_>) =
        found.candidates.iter().partition(|candidate| candidate.definition.is_some());
    let is_sure = definitions.first().is_some_and(|best| best.clue > Clue::File);
    let framed = files.iter().find(|file| file.clue == Clue::Traceback);
    let loose = files.first().filter(|file| is_outside(task, file, &definitions));
    if let Some(file) = framed.or(loose).filter(|_| !is_sure) {
        return vec![(*file).clone()];
    }
    let is_function = |it: &&&Candidate| it.kind() == Some(DefinitionKind::Function);
    if let Ok(only) = definitions.iter().filter(is_function).exactly_one()
        && !is_sure
        && only.clue == Clue::File
        && definitions.first().is_some_and(|best| best.score <= only.score + 4.0)
    {
        return vec![(*only).clone()];
    }
    let Some(best) =
        definitions.first().filter(|it| it.score >= LEAST_SCORE || it.clue > Clue::Words)
    else {
        return Vec::new();
    };
    let least = best.score * if is_sure { 0.85 } else { 0.8 };
    let is_rival = |it: &&&Candidate| it.score >= least && !contains(it, best);
    let rivals = definitions.iter().skip(1).filter(is_rival).take(MOST_RIVALS - 1);
    std::iter::once(best).chain(rivals).map(|candidate| (*candidate).clone()).collect()
}

fn contains(outer: &Candidate, inner: &Candidate) -> bool {
    Rc::ptr_eq(&outer.source, &inner.source) && outer.lines().contains(&inner.lines().start)
}

/// Whether the line of `file` that `task` is most about is outside all of its `definitions`.
fn is_outside(task: &Task, file: &Candidate, definitions: &[&Candidate]) -> bool {
    let own =
        || definitions.iter().filter(|it| Rc::ptr_eq(&it.source, &file.source) && !it.is_loose());
    let lines = Vec::from_iter(file.source.text.lines());
    let scores = Relevance::of(task).scores(&lines, "");
    let best = scores.iter().position_max_by(|one, other| one.total_cmp(other));
    let is_loose = |best: usize| scores[best] >= 2.0 && own().all(|it| !it.lines().contains(&best));
    language(&file.source.path).is_none() || own().next().is_none() || best.is_some_and(is_loose)
}

/// Whether `task` names all of `candidates` in one list, as in "foo and bar".
fn are_listed(task: &Task, candidates: &[Candidate]) -> bool {
    let place =
        |candidate: &Candidate| task.tokens.iter().position(|it| it.is_name(candidate.name()));
    let Some(mut places) = candidates.iter().map(place).collect::<Option<Vec<_>>>() else {
        return false;
    };
    places.sort_unstable();
    let is_joined = |pair: &[usize]| {
        pair[0] < pair[1] && task.tokens[pair[0] + 1..pair[1]].iter().all(|it| it.text == "and")
    };
    places.len() > 1 && places.windows(2).all(is_joined) && task.says("and")
}

/// The import that a file lacks, if `task` is about that: its own file, that of the likeliest site, or another that uses the name.
fn import(
    workspace: &Workspace,
    task: &Task,
    found: &Found,
    sites: &[Candidate],
) -> Option<Operation> {
    let is_asked = task.words.iter().any(|word| is_listed(ABOUT_IMPORTS, &word.to_lowercase()))
        || task.told.to_lowercase().contains("cannot find");
    let own = found.file.as_ref().or(sites.first().map(|site| &site.source)).filter(|_| is_asked);
    let others =
        found.candidates.iter().map(|it| &it.source).filter(|_| is_asked && found.file.is_none());
    let statements = |source: &Source, wanted: Vec<String>| {
        let statements = wanted
            .iter()
            .take(MOST_IMPORTS)
            .filter_map(|name| imports::statement(workspace, source, name));
        Some(Vec::from_iter(statements)).filter(|it| !it.is_empty())
    };
    let mut sources = own.into_iter().chain(others).unique_by(|it| &it.path).take(MOST_IMPORTERS);
    let named = sources.find_map(|source| {
        let mut lacking = names::undefined(&source.path, &source.text);
        lacking.retain(|name| task.words.contains(name));
        Some((source, statements(source, lacking)?))
    });
    let (source, statements) = named.or_else(|| {
        let source = own?;
        let asked = task.tokens.iter().filter(|it| {
            it.before == "import" && !source.text.contains(&format!("import {}", it.text))
        });
        let lacking = statements(source, names::undefined(&source.path, &source.text));
        Some((
            source,
            lacking.or_else(|| statements(source, asked.map(|it| it.text.clone()).collect()))?,
        ))
    })?;
    let edit = imports::edit(source, &statements)?;
    let label = format!("add the missing {}", statements.join(", "));
    let args = Edit::arguments(source, &[edit]);
    Some(Operation::Call(Alternative { label, call: Some(("edit_file".into(), args)) }))
}
