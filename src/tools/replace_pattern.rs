//! The tool that replaces text, a pattern or a symbol in all files.

mod batch;
mod substitution;
mod symbol;

use schemars::JsonSchema;
use serde::Deserialize;

use super::search_code::Mode;
use super::{Context, Outcome, Refusal, Repair, Tool};
use crate::code::{self, Patterns, Request};
use crate::syntax::Stop;
use crate::workspace::{ProjectPath, Text, alternatives, escaped};
use batch::{Batch, because_of};
use substitution::Substitution;

/// Replace every match in all files. Case matters.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplacePattern {
    query: String,
    /// May have a regex's $1 or an ast pattern's $A
    replacement: String,
    mode: Option<Mode>,
    glob: Option<String>,
    #[schemars(extend("hidden" = true))]
    path: Option<String>,
}

impl Tool for ReplacePattern {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let (Self { query, replacement, mode, .. }, mut batch) = (self, Batch::new(context));
        let glob = self.glob_in_path(context)?;
        match mode {
            Some(Mode::Symbol) => {
                let request = Request::new(query, replacement).map_err(Refusal)?;
                symbol::rename(&mut batch, request, glob.as_deref())?;
            }
            Some(Mode::Ast) => {
                let patterns = Patterns::new(query, None).map_err(Refusal)?;
                if let Some(name) = patterns.unbound(replacement) {
                    return Err(Refusal(format!(
                        "The query does not bind {name}. Name what is to be kept, as in `old($$$ARGS)` and `new($$$ARGS)`."
                    )));
                }
                self.replace(&mut batch, glob.as_deref(), |path, text, stop| {
                    patterns.rewritten(path.as_ref(), text, replacement, stop)
                })?;
            }
            _ => {
                let substitution =
                    Substitution::new(query, replacement, *mode == Some(Mode::Regex))?;
                self.replace(&mut batch, glob.as_deref(), |_, text, stop| {
                    Ok((substitution.apply(text, stop)?, Vec::new()))
                })?;
            }
        }
        batch.finish(query)
    }
}

impl ReplacePattern {
    /// The glob for the files that both `path` and `glob` allow.
    fn glob_in_path(&self, context: &Context) -> Result<Option<String>, Refusal> {
        let path = context.workspace.resolve(self.path.as_deref().unwrap_or("."))?;
        let place = format!("/{}", escaped(path.as_str()));
        match self.glob.as_deref() {
            _ if path == ProjectPath::top() => Ok(self.glob.clone()),
            None => Ok(Some(place)),
            Some(glob) if !glob.contains(['/', '!', ' ']) && alternatives(glob).len() == 1 => {
                Ok(Some(format!("{place}/**/{glob}")))
            }
            Some(_) => {
                Err(Refusal("Give the folder as a part of `glob`, and leave `path` out.".into()))
            }
        }
    }

    /// Adds to `batch` what `rewrite` makes of each file. That also gives the lines on which a macro
    /// may hide a match.
    fn replace(
        &self,
        batch: &mut Batch,
        glob: Option<&str>,
        rewrite: impl Fn(&ProjectPath, &Text, Stop) -> Result<(Option<Text>, Vec<usize>), String>,
    ) -> Result<(), Refusal> {
        let is_beyond_ascii = code::is_beyond_ascii(&self.query, self.mode == Some(Mode::Regex));
        let (mut legacy, mut in_macros) = (Vec::new(), Vec::new());
        for file in batch.workspace.files(&ProjectPath::top(), glob)? {
            let Ok((path, before)) = batch.read(&file, true)? else { continue };
            let rewritten = rewrite(&path, &before, &batch.time_limit());
            let (after, unseen) = rewritten.map_err(|cause| because_of(&path, &cause))?;
            in_macros.extend(unseen.iter().map(|line| format!("{path}:{line}")));
            legacy.extend((is_beyond_ascii && !before.is_unicode()).then(|| path.to_string()));
            if let Some(after) = after.filter(|after| *after != before) {
                batch.add(path, &before, &after)?;
            }
        }
        batch.note(&in_macros, 20, |places| Repair::SkippedMacros { places });
        batch.note(&legacy, 5, |places| Repair::SkippedNonUtf8 { places });
        Ok(())
    }
}
