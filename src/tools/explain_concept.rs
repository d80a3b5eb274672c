//! The tool that shows the definition of a name, and its main uses.

use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

use super::hits::{self, Excerpt, Report};
use super::{Context, Outcome, Refusal, Tool};
use crate::code::{self, Definition, DefinitionKind, Findings, Hit, Scope};
use crate::plain;
use crate::workspace::Workspace;

const DEPENDENCY_TIME: Duration = Duration::from_secs(5);
const LONGEST_NAME: usize = 1000;
const SHOWN: usize = 2;
const WEIGHED: usize = 30;
const BODY_LINES: usize = 30;
const COMMENT_LINES: usize = 30;
const USES: usize = 6;

/// Give a name's definition, docs and main uses, from the project or its dependencies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainConcept {
    name: String,
}

/// One definition of the name.
struct Defined {
    /// `src/a.py:12`
    place: String,
    excerpt: Excerpt,
    /// A line that says where it ends, if the excerpt does not get there.
    rest: String,
}

impl Tool for ExplainConcept {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let (name, root) = (code::last_name(&self.name), context.workspace.root());
        if self.name.len() > LONGEST_NAME {
            return Err(Refusal(format!("Give the name alone, in up to {LONGEST_NAME} bytes.")));
        } else if name.is_empty() {
            return Err(Refusal("Give the name of a function, a type or a constant.".into()));
        }
        let stop = || context.cancelled.is_cancelled();
        let scope = Scope::of(&context.workspace, &stop);
        let mut found = scope.symbols(&[name])?;
        let mut definitions = self.definitions(root, &found, context);
        let mut searched = "the project";
        if definitions.is_empty() {
            (definitions, searched) = self.in_dependencies(context);
        }
        let mut report = Report::new(match definitions.len() {
            0 => format!("No definition of `{name}` was found in {searched}."),
            count => format!("{} of `{name}` in {searched}", plain::counted(count, "definition")),
        });
        if definitions.is_empty() && found.files.is_empty() {
            report.push(&hits::nearest(&scope, name, hits::NEAREST_TIME));
        }
        let mut definitions = definitions.into_iter();
        for Defined { excerpt, rest, .. } in definitions.by_ref().take(SHOWN) {
            report.add(excerpt.clipped(&rest, context.budget / 3));
        }
        let others = Vec::from_iter(definitions.map(|defined| defined.place));
        if !others.is_empty() {
            report.push(&format!("\nAlso at {}", plain::join_truncated(&others, 6)));
        }

        for file in &mut found.files {
            file.count -= file.hits.extract_if(.., |hit| hit.defines).count();
        }
        found.files.retain(|file| file.count > 0);
        let (uses, files) = (found.count(), found.files.len());
        report.push(&match files {
            0 => "\nThe project has no use of it.".into(),
            _ => format!("\n{} in {}:", plain::counted(uses, "use"), plain::counted(files, "file")),
        });
        for (file, hit) in hits::ranked(&found, USES) {
            let content = code::read_lossy(&root.join(&file.path));
            let line = plain::one_line(content.lines().nth(hit.line - 1).unwrap_or(""), 160);
            report.add(Excerpt::of_line(&file.path, hit.line, &line));
        }
        Ok(report.finish(&found))
    }
}

impl ExplainConcept {
    /// The words ahead of the last in `express.Router` or `User::save`.
    fn qualifiers(&self) -> Vec<String> {
        let name = code::last_name(&self.name);
        let words = plain::words(&self.name).filter(|word| word.len() > 1 && *word != name);
        words.map(str::to_lowercase).collect()
    }

    /// The definitions in the first installed package that has any, and what was searched.
    fn in_dependencies(&self, context: &Context) -> (Vec<Defined>, &'static str) {
        let deadline = Instant::now() + DEPENDENCY_TIME;
        let stop = || context.cancelled.is_cancelled() || Instant::now() > deadline;
        let (mut folders, qualifiers) =
            (code::dependencies(context.workspace.root()), self.qualifiers());
        folders.sort_by_key(|folder| {
            let package = folder.file_name().unwrap_or_default().to_string_lossy();
            !qualifiers.iter().any(|word| package.replace('-', "_").starts_with(word))
        });
        for package in folders.iter().take_while(|_| !stop()).flat_map(|top| Workspace::open(top)) {
            let scope = Scope { everything: true, ..Scope::of(&package, &stop) };
            let found = scope.symbols(&[code::last_name(&self.name)]).unwrap_or_default();
            let definitions = self.definitions(package.root(), &found, context);
            if !definitions.is_empty() {
                return (definitions, "the installed dependencies");
            }
        }
        let searched = match folders.len() {
            0 => "the project, which has no installed dependencies",
            _ if stop() => "the project, or in as many of its dependencies as there was time for",
            _ => "the project or its installed dependencies",
        };
        (Vec::new(), searched)
    }

    /// The definitions of the name, likeliest first. The paths in `found` are relative to `top`.
    fn definitions(&self, top: &Path, found: &Findings, context: &Context) -> Vec<Defined> {
        let (qualifiers, stop) = (self.qualifiers(), || context.cancelled.is_cancelled());
        let is_named =
            |text: &str| qualifiers.iter().any(|word| text.to_lowercase().contains(word));
        let defining = found.files.iter().filter(|file| file.defines());
        let mut paths = Vec::from_iter(defining.map(|file| &file.path));
        paths.sort_by_key(|path| (!is_named(&path.to_string_lossy()), code::is_peripheral(path)));
        let mut all = Vec::new();
        for path in paths.into_iter().take(WEIGHED).map(|path| top.join(path)) {
            let text = code::read(&path).unwrap_or_default();
            let mut definitions = code::definitions_in(&path, &code::parser_input(&text), &stop);
            definitions.retain(|definition| definition.name == code::last_name(&self.name));
            let shown = path.strip_prefix(context.workspace.root()).unwrap_or(&path);
            let content = text.lossy();
            let lines: Vec<&str> = content.lines().collect();
            for definition in definitions.iter().take(WEIGHED) {
                let rank = (
                    !definition.owner.as_deref().is_some_and(is_named),
                    definition.is_local,
                    path.to_string_lossy().contains(".d."),
                    definition.kind != DefinitionKind::Type,
                    definition.lines.len() < 2,
                );
                let line = text.line_at(definition.name_start);
                all.push((rank, spelled(shown, &lines, definition, line)));
            }
        }
        all.sort_by_key(|(rank, ..)| *rank);
        all.into_iter().map(|(_, defined)| defined).collect()
    }
}

/// Shows a definition, whose name is on `line`, with the comments and decorators above it.
/// A docstring is at the start of its body.
fn spelled(path: &Path, lines: &[&str], definition: &Definition, line: usize) -> Defined {
    let marks = ["//", "/*", "*", "#", "@"];
    let is_lead = |line: &&&str| marks.iter().any(|mark| line.trim_start().starts_with(mark));
    let above = &lines[..definition.lines.start.min(lines.len())];
    // A block comment may have a blank line under it.
    let gap = usize::from(matches!(above, [.., comment, ""] if comment.ends_with("*/")));
    let lead = gap + above.iter().rev().skip(gap).take(COMMENT_LINES).take_while(is_lead).count();
    let last = definition.lines.end;
    let end = last.min(definition.lines.start + BODY_LINES);
    let hit = Hit { line, defines: true, name: 0 };
    let excerpt = Excerpt::of_lines(path, hit, lines, above.len() - lead + 1..=end);
    let rest = if end < last { format!("\n[It goes on to line {last}.]") } else { String::new() };
    Defined { place: format!("{}:{line}", path.display()), excerpt, rest }
}
