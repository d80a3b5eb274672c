use std::path::Path;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

use super::hits::{self, Excerpt, Report};
use super::{Context, Outcome, Refusal, Tool};
use crate::code::{self, Definition, DefinitionKind, Findings, Scope};
use crate::workspace::Workspace;
use crate::{plain, syntax};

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
        let mut definitions = self.definitions(name, root, &found, root, &stop);
        let mut searched = "the project".to_owned();
        if definitions.is_empty() {
            (definitions, searched) = self.in_dependencies(name, context);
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
        report.push(&match found.files.len() {
            0 => "\nThe project has no use of it.".into(),
            files => format!(
                "\n{} in {}:",
                plain::counted(found.count(), "use"),
                plain::counted(files, "file")
            ),
        });
        for (file, hit) in hits::ranked(&found, USES) {
            let content = code::read(&root.join(&file.path)).unwrap_or_default();
            let line =
                plain::one_line(content.lossy().lines().nth(hit.line - 1).unwrap_or(""), 160);
            report.add(Excerpt::of_line(&file.path, hit.line, &line));
        }
        Ok(report.finish(&found))
    }
}

impl ExplainConcept {
    /// The words ahead of the last in `express.Router` or `User::save`.
    fn qualifiers(&self, name: &str) -> Vec<String> {
        let words = self.name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.filter(|word| word.len() > 1 && *word != name).map(str::to_lowercase).collect()
    }

    fn in_dependencies(&self, name: &str, context: &Context) -> (Vec<Defined>, String) {
        let (root, deadline) = (context.workspace.root(), Instant::now() + DEPENDENCY_TIME);
        let stop = || context.cancelled.is_cancelled() || Instant::now() > deadline;
        let (mut folders, qualifiers) = (code::dependencies(root), self.qualifiers(name));
        let is_named = |folder: &Path| {
            let package =
                folder.file_name().unwrap_or_default().to_string_lossy().replace('-', "_");
            qualifiers.iter().any(|word| package.starts_with(word))
        };
        folders.sort_by_key(|folder| !is_named(folder));
        let mut all = Vec::new();
        for workspace in
            folders.iter().take_while(|_| !stop()).flat_map(|folder| Workspace::open(folder))
        {
            let found = Scope { everything: true, ..Scope::of(&workspace, &stop) }
                .symbols(&[name])
                .unwrap_or_default();
            all.extend(self.definitions(name, workspace.root(), &found, root, &|| {
                context.cancelled.is_cancelled()
            }));
            if !all.is_empty() {
                return (all, "the installed dependencies".into());
            }
        }
        let searched = match folders.is_empty() {
            true => "the project, which has no installed dependencies",
            false if stop() => {
                "the project, or in as many of its dependencies as there was time for"
            }
            false => "the project or its installed dependencies",
        };
        (all, searched.into())
    }

    /// The definitions of `name`, likeliest first. `found` is relative to `top`.
    fn definitions(
        &self,
        name: &str,
        top: &Path,
        found: &Findings,
        project: &Path,
        stop: &dyn Fn() -> bool,
    ) -> Vec<Defined> {
        let qualifiers = self.qualifiers(name);
        let mut files: Vec<_> =
            found.files.iter().filter(|file| file.hits.iter().any(|hit| hit.defines)).collect();
        let is_named =
            |text: &str| qualifiers.iter().any(|word| text.to_lowercase().contains(word));
        files.sort_by_key(|file| {
            (!is_named(&file.path.to_string_lossy()), code::is_peripheral(&file.path))
        });
        let mut all = Vec::new();
        for path in files.into_iter().take(WEIGHED).map(|file| top.join(&file.path)) {
            let text = code::read(&path).unwrap_or_default();
            let (source, shown) = (code::source(&text), text.lossy());
            let tree = syntax::language(&path)
                .and_then(|language| syntax::parse_patiently(language, &source, stop));
            let lines: Vec<&str> = shown.lines().collect();
            let defined = tree
                .iter()
                .flat_map(|tree| code::definitions(tree, &source))
                .filter(|definition| definition.name == name);
            for definition in defined.take(WEIGHED) {
                let line = text.line_at(definition.at);
                let rank = (
                    !definition.owner.as_deref().is_some_and(is_named),
                    definition.is_local,
                    path.to_string_lossy().contains(".d."),
                    definition.sort != DefinitionKind::Type,
                    definition.lines.len() < 2,
                );
                let shown_path = path.strip_prefix(project).unwrap_or(&path);
                all.push((rank, spelled(shown_path, &lines, &definition, line)));
            }
        }
        all.sort_by_key(|(rank, ..)| *rank);
        all.into_iter().map(|(_, defined)| defined).collect()
    }
}

/// A definition with the comments and decorators above it. A docstring is at the start of its body.
fn spelled(path: &Path, lines: &[&str], definition: &Definition, marked: usize) -> Defined {
    let is_lead = |line: &&&str| {
        ["//", "/*", "*", "#", "@"].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let above = &lines[..definition.lines.start.min(lines.len())];
    // A block comment may have a blank line under it.
    let gap = usize::from(matches!(above, [.., comment, ""] if comment.ends_with("*/")));
    let lead = gap + above.iter().rev().skip(gap).take(COMMENT_LINES).take_while(is_lead).count();
    let end = definition.lines.end.min(definition.lines.start + BODY_LINES);
    let rest = (end < definition.lines.end)
        .then(|| format!("\n[It goes on to line {}.]", definition.lines.end));
    Defined {
        place: format!("{}:{marked}", path.display()),
        excerpt: Excerpt::of_lines(path, marked, true, lines, above.len() - lead + 1..=end),
        rest: rest.unwrap_or_default(),
    }
}
