//! All that can be sent as `/NAME`: saved prompts, skills, and the prompts of MCP servers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::bail;
use itertools::{Itertools, chain};

use super::front_matter::Document;
use super::places::Source;
use super::template::{Numbering, command_name, ignored_fields, unquoted, words};
use super::{Entry, Kind, Places, Report, State, Template, skills};
use crate::bus::{Expansion, PromptPart, ServerPrompt};
use crate::locale::t;
use crate::{os, plain};

const BUILT_IN: [(&str, &str); 2] = [
    ("init", include_str!("../../assets/commands/init.md")),
    ("review", include_str!("../../assets/commands/review.md")),
];
/// The most commands that are read from one folder.
const MOST_COMMANDS: usize = 500;
const LARGEST: u64 = 128 << 10;

#[derive(Clone, Debug, Default)]
pub struct Commands {
    templates: BTreeMap<String, Template>,
    /// The prompts of each MCP server, as far as they are known yet.
    servers: BTreeMap<String, Vec<ServerPrompt>>,
    /// What the file system has at its top, as `/tmp` is a path and no command.
    top_folders: BTreeSet<String>,
}

impl Commands {
    /// Loads all commands and skills. A skill overrides a command, the user's command the project's, and all of them a
    /// built-in one. One that is overridden, or whose name `is_reserved`, gets `user:` or `project:` in front.
    pub fn load(places: &Places, is_reserved: fn(&str) -> bool, report: &mut Report) -> Self {
        let (mut commands, mut owners) = (Self::default(), HashMap::new());
        let mut add = |mut template: Template, source: &str| {
            let owner = owners.get(&template.name).cloned();
            let owner = owner.or(is_reserved(&template.name).then(|| "stepglass".to_owned()));
            owners.entry(template.name.clone()).or_insert(source.to_owned());
            if owner.is_some() {
                let scope = if template.project.is_some() { "project" } else { "user" };
                template.name = format!("{scope}:{}", template.name);
            }
            let name = template.name.clone();
            commands.templates.entry(name.clone()).or_insert(template);
            owner.map(|other| t!("extension-renamed", name, other))
        };
        let first_skill = report.entries.len();
        for template in skills::find(places, report).into_iter().filter_map(|it| it.template) {
            let mut entries = report.entries[first_skill..].iter_mut();
            if let Some(entry) = entries.find(|entry| entry.name == template.name) {
                entry.note =
                    add(template, &entry.source).into_iter().chain([entry.note.clone()]).join(" ");
            }
        }
        for (folder, numbering) in folders(places) {
            for (template, mut entry) in in_folder(places, &folder, numbering, report) {
                entry.note = add(template, &entry.source).into_iter().chain([entry.note]).join(" ");
                report.add(entry);
            }
        }
        for (name, text) in BUILT_IN {
            let document = Document::parse(text).unwrap_or_default();
            let template = Template::of(name.into(), &document, Numbering::FromOne);
            commands
                .templates
                .entry(name.into())
                .or_insert(Template { is_built_in: true, ..template });
        }
        commands.top_folders.extend(os::list_dir("/").flat_map(|it| it.file_name().into_string()));
        commands
    }

    /// Notes an MCP server, and what is known of its prompts.
    pub fn set_server(&mut self, server: String, prompts: Vec<ServerPrompt>) {
        self.servers.insert(server, prompts);
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.templates.values()
    }

    /// The prompts of the servers, each with the name that it is sent by.
    pub fn server_prompts(&self) -> impl Iterator<Item = (String, &ServerPrompt)> {
        self.servers.iter().flat_map(|(server, prompts)| {
            prompts.iter().map(move |prompt| (prompt.command(server), prompt))
        })
    }

    /// What `typed` stands for, or `None` if it is an ordinary prompt. That may start with a path.
    pub fn resolve(&self, typed: &str) -> anyhow::Result<Option<Expansion>> {
        let (word, given) = plain::first_word(typed.trim());
        let Some(name) = word.strip_prefix('/') else { return Ok(None) };
        if let Some(template) = self.template(name) {
            return template.expand(typed.trim()).map(Some);
        }
        let of_server = |server: &String| {
            let leads =
                [format!("{}:", command_name(server)), format!("mcp__{}__", command_name(server))];
            let name = leads.iter().find_map(|lead| name.strip_prefix(lead))?.into();
            let arguments = words(given).map(|word| unquoted(word).into()).collect();
            Some(PromptPart::OfServer { server: server.clone(), name, arguments })
        };
        if let Some(part) = self.servers.keys().find_map(of_server) {
            return Ok(Some(Expansion {
                typed: typed.trim().into(),
                prompt: vec![part],
                skill: None,
            }));
        }
        let is_name = name.starts_with(char::is_alphabetic)
            && name.chars().all(|sign| sign.is_alphanumeric() || "-_:".contains(sign))
            && !name.ends_with(':');
        if is_name && (given.is_empty() || !self.top_folders.contains(name)) {
            bail!(t!("slash-unknown", name = plain::clip(word, 60)));
        }
        Ok(None)
    }

    /// The template called `name` or, failing that, the only one in a subfolder that is.
    fn template(&self, name: &str) -> Option<&Template> {
        let in_subfolder = self.templates().filter(|it| it.name.rsplit(':').next() == Some(name));
        self.templates.get(name).or(in_subfolder.exactly_one().ok())
    }
}

/// The folders of commands, the strongest first, each with its own numbering.
fn folders(places: &Places) -> impl Iterator<Item = (Source, Numbering)> {
    let numbered =
        |folders: Vec<Source>, numbering| folders.into_iter().map(move |it| (it, numbering));
    let others_at_home =
        [".codex/prompts", ".config/opencode/commands", ".config/opencode/command"];
    chain!(
        [(places.config().join("commands"), Numbering::FromOne)],
        numbered(places.at_home(&[".claude/commands"]), Numbering::FromZero),
        numbered(places.at_home(&others_at_home), Numbering::FromOne),
        numbered(places.in_project(&[".stepglass/commands"]), Numbering::FromOne),
        numbered(places.in_project(&[".claude/commands"]), Numbering::FromZero),
        numbered(
            places.in_project(&[".opencode/commands", ".opencode/command"]),
            Numbering::FromOne
        ),
    )
}

/// The commands in `folder`. One that cannot be read is among them, and says why when it is sent.
fn in_folder(
    places: &Places,
    folder: &Source,
    numbering: Numbering,
    report: &mut Report,
) -> Vec<(Template, Entry)> {
    let mut files = folder.markdown_files();
    files.retain(|file| !report.skips(Kind::Command, places, file));
    let read = |(index, file): (usize, Source)| {
        let below = file.path.strip_prefix(&folder.path).unwrap_or(&file.path).with_extension("");
        let name = command_name(&below.to_string_lossy().replace('/', ":"));
        let mut entry = Entry::new(Kind::Command, format!("/{name}"), places, &file);
        let text = match index < MOST_COMMANDS {
            true => places.read(&file, LARGEST),
            false => Err(anyhow::anyhow!("its folder holds over {MOST_COMMANDS} commands")),
        };
        let parsed = text.and_then(|text| {
            let document = Document::parse(&text)?;
            anyhow::ensure!(!document.body.is_empty(), t!("template-empty"));
            (entry.cost, entry.note) = ((0, document.body.len()), ignored_fields(&document));
            Ok(Template::of(name.clone(), &document, numbering))
        });
        let template = parsed.unwrap_or_else(|error| {
            entry.state = State::of(&error);
            Template::broken(name, &error)
        });
        (template.from(places, &file), entry)
    };
    files.into_iter().enumerate().map(read).collect()
}
