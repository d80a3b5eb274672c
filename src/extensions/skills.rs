//! Skills: folders with a `SKILL.md`, of which the model is told only the name and the description.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use itertools::chain;

use super::front_matter::Document;
use super::places::Source;
use super::template::{Numbering, Template, command_name};
use super::{Entry, Kind, Places, Report, State};
use crate::bus::Skill;
use crate::config::prose_up_to;
use crate::locale::t;
use crate::{os, plain};

const FILE: &str = "SKILL.md";
const IN_PROJECT: [&str; 5] =
    [".agents/skills", ".claude/skills", ".codex/skills", ".opencode/skills", ".opencode/skill"];
const AT_HOME: [&str; 4] =
    [".agents/skills", ".claude/skills", ".codex/skills", ".config/opencode/skills"];
const MOST_SKILLS: usize = 1000;
const LARGEST: u64 = 256 << 10;
const DESCRIPTION_BYTES: usize = 1536;
/// How many folders may group the skills.
const DEEPEST_GROUP: usize = 2;

/// A skill, as the model is offered it and as the user can send it.
pub(super) struct Found {
    pub offered: Option<Skill>,
    pub template: Option<Template>,
}

/// The skills that the model is offered.
pub fn skills(places: &Places) -> Vec<Skill> {
    find(places, &mut Report::default()).into_iter().filter_map(|found| found.offered).collect()
}

/// The text that the model gets of `skill`, as its file is now.
pub fn load_skill(skill: &Skill) -> anyhow::Result<String> {
    anyhow::ensure!(
        Path::new(&skill.path).canonicalize()? == Path::new(&skill.path),
        "it has become a link"
    );
    let text = prose_up_to(skill.path.as_ref(), LARGEST)?;
    Ok(with_heading(&skill.name, skill.path.as_ref(), Document::parse(&text)?.body))
}

fn with_heading(name: &str, file: &Path, body: &str) -> String {
    let folder = file.parent().unwrap_or(file).to_string_lossy();
    let body = body.replace("${CLAUDE_SKILL_DIR}", &folder);
    format!("The skill {name}, whose own files are in {folder}:\n\n{body}")
}

/// Finds all skills. Of two with one name, the project's wins.
pub(super) fn find(places: &Places, report: &mut Report) -> Vec<Found> {
    let own = [places.config().join("skills")];
    let folders = chain!(places.in_project(&IN_PROJECT), own, places.at_home(&AT_HOME));
    let files = folders.flat_map(|folder| files_in(&folder, DEEPEST_GROUP));
    let mut files =
        Vec::from_iter(files.map(|file| (file.path.canonicalize().unwrap_or_default(), file)));
    // A project may link to a skill of the user's own.
    let at_home = files.iter().filter(|(_, file)| !file.is_projects).map(|(real, _)| real.clone());
    let (at_home, mut seen) = (HashSet::<_>::from_iter(at_home), HashSet::new());
    files.retain(|(real, file)| {
        !(file.is_projects && at_home.contains(real)) && seen.insert(real.clone())
    });
    let (mut found, mut taken) = (Vec::new(), HashMap::<String, String>::new());
    for (real, file) in files {
        let entry = Entry::new(Kind::Skill, folder_name(&file), places, &file);
        if report.skips(Kind::Skill, places, &file) {
            continue;
        } else if found.len() >= MOST_SKILLS {
            report.add(entry.with(State::Broken(t!("extension-too-many", most = MOST_SKILLS))));
            continue;
        }
        match read(places, &file, &real, entry.clone()) {
            Ok((_, entry)) if let Some(other) = taken.get(&entry.name) => {
                report.add(entry.with(State::Off(t!("extension-shadowed", other))))
            }
            Ok((skill, entry)) => {
                taken.insert(entry.name.clone(), entry.source.clone());
                found.push(skill);
                report.add(entry);
            }
            Err(error) => {
                let template = Template::broken(entry.name.clone(), &error).from(places, &file);
                found.push(Found { offered: None, template: Some(template) });
                report.add(entry.with(State::of(&error)));
            }
        }
    }
    found
}

/// The file of each skill in `folder`, or up to `depth` folders further down.
fn files_in(folder: &Source, depth: usize) -> Vec<Source> {
    let mut names = Vec::from_iter(os::list_dir(&folder.path).map(|entry| entry.file_name()));
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    let files = |skill: Source| {
        let mut spellings = [FILE, "skill.md"].map(|name| skill.join(name)).into_iter();
        match spellings.find(|file| file.path.exists()) {
            Some(file) => vec![file],
            None if depth > 0 && !skill.path.is_symlink() && skill.path.is_dir() => {
                files_in(&skill, depth - 1)
            }
            // It is named as one that has no folder.
            None if depth == DEEPEST_GROUP && is_stray(&skill.path) => vec![skill],
            None => Vec::new(),
        }
    };
    names.into_iter().flat_map(|name| files(folder.join(name))).collect()
}

/// Whether the file at `path` looks like a skill, and is not called like one.
fn is_stray(path: &Path) -> bool {
    path.extension() == Some("md".as_ref())
        && path.file_name().is_some_and(|name| !name.eq_ignore_ascii_case(FILE))
        && os::read_start(path, 3).is_some_and(|start| start == b"---")
}

fn folder_name(file: &Source) -> String {
    let folder = || file.path.parent().and_then(Path::file_name);
    let name =
        if is_stray(&file.path) { file.path.file_stem() } else { folder() }.unwrap_or_default();
    command_name(&name.to_string_lossy())
}

fn read(
    places: &Places,
    file: &Source,
    real: &Path,
    mut entry: Entry,
) -> anyhow::Result<(Found, Entry)> {
    anyhow::ensure!(!is_stray(&file.path), t!("extension-stray-skill"));
    let text = places.read(file, LARGEST)?;
    let document = Document::parse(&text)?;
    let stated = document.text("name");
    let is_fit = !stated.is_empty() && stated.len() <= 64 && command_name(&stated) == stated;
    let name = if is_fit { stated } else { folder_name(file) };
    let description = ["description", "when_to_use"].map(|key| document.text(key)).join(" ");
    let description = plain::one_line(description.trim(), DESCRIPTION_BYTES);
    let body = with_heading(&name, real, document.body);
    let is_offered = document.flag("disable-model-invocation") != Some(true);
    let offered = (is_offered && !description.is_empty()).then(|| Skill {
        name: name.clone(),
        description: description.clone(),
        path: real.to_string_lossy().into(),
    });
    entry.cost = (offered.as_ref().map_or(0, |skill| skill.line().len()), body.len());
    entry.name.clone_from(&name);
    entry.note = super::template::ignored_fields(&document);
    if is_offered && offered.is_none() {
        entry.state = State::Broken(t!("extension-no-description", name = &name));
    }
    let template = (document.flag("user-invocable") != Some(false)).then(|| Template {
        skill: Some(real.to_string_lossy().into()),
        text: Ok(body),
        ..Template::of(name, &document, Numbering::FromZero).from(places, file)
    });
    Ok((Found { offered, template }, entry))
}
