use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use super::front_matter::Document;
use super::rule::Rule;
use super::*;
use crate::bus::PromptPart;
use crate::config::{Folders, Layer, Settings, Transport};
use crate::workspace::Workspace;

/// A project and a home folder.
struct Setup {
    _top: TempDir,
    settings: Settings,
    places: Places,
}

impl Setup {
    /// Each file's path is relative to the project, or else starts with `~`.
    fn new(files: &[(&str, &str)]) -> Self {
        let (top, folders) = crate::testing::folders();
        let [root, home] =
            ["project", "home"].map(|name| top.path().canonicalize().unwrap().join(name));
        std::fs::create_dir(&root).unwrap();
        for (path, text) in files {
            let file = path.strip_prefix("~/").map_or(root.join(path), |below| home.join(below));
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let mut settings =
            Settings::load(&Layer::default(), None, &Folders { home: Some(home), ..folders })
                .unwrap();
        settings.trust_file = top.path().join("trust");
        let places = Places::new(&Arc::new(Workspace::open(&root).unwrap()), &settings);
        Self { _top: top, settings, places }
    }

    fn prompt(&self, typed: &str) -> Vec<PromptPart> {
        let commands = Commands::load(&self.places, |name| name == "undo", &mut Report::default());
        commands.resolve(typed).unwrap().unwrap().prompt
    }

    /// The labels of the instructions, and the warnings about the rest.
    fn instructions(&self) -> (Vec<String>, String) {
        let found = Instructions::outer(&self.places);
        let warnings = found.report.entries.iter().filter_map(Entry::complaint).collect();
        (found.files.into_iter().map(|file| file.label).collect(), warnings)
    }

    fn programs(&self) -> (Programs, Report) {
        let mut report = Report::default();
        (Programs::load(&self.places, &self.settings, &mut report), report)
    }
}

fn text(text: &str) -> PromptPart {
    PromptPart::Text(text.into())
}

#[test]
fn front_matter_is_read_as_people_write_it() {
    for (written, description) in [
        ("description: Use when: asked", "Use when: asked"),
        ("description:\"Say \\\"hi\\\"\"", "Say \"hi\""),
        ("description: 'It''s so'  ", "It's so"),
        ("description: >-\n  one\n\n  two: three\nname: x", "one two: three"),
        ("description: |\n  one\n  two", "one two"),
        ("# Note\ndescription: one\n  two\nmetadata:\n  description: other", "one two"),
        ("argument-hint: [a] [b]\ndescription: \"so\" to say", "\"so\" to say"),
    ] {
        let whole = format!("\n--- \n{written}\n---\n\nBody\n---\n");
        let document = Document::parse(&whole).unwrap();
        assert_eq!((&*document.text("description"), document.body), (description, "Body\n---"));
    }
    for written in [
        "paths: a/**, *.{b,c}",
        "paths: [\"a/**\", '*.{b,c}']",
        "paths:\n- a/** # why\n  - \"*.{b,c}\"",
        "paths: [\n  \"a/**\",\n  \"*.{b,c}\"\n]",
    ] {
        let whole = format!("---\n{written}\n---");
        assert_eq!(
            Document::parse(&whole).unwrap().list("paths"),
            ["a/**", "*.{b,c}"],
            "{written}"
        );
    }
    assert_eq!(Document::parse("---\nA rule above.").unwrap().body, "---\nA rule above.");
}

#[test]
fn arguments_are_numbered_by_the_folder_and_other_dollars_stay() {
    let body = "$2 @$1 $3 $12 $0 $ [$ARGUMENTS] $ARGUMENTS[0]";
    let setup =
        Setup::new(&[(".stepglass/commands/ours.md", body), (".claude/commands/theirs.md", body)]);
    assert_eq!(setup.prompt(r#"/ours "a b" c"#), [text(r#"c @"a b" $3 $12 $0 $ ["a b" c] "a b""#)]);
    assert_eq!(
        setup.prompt(r#"/theirs "a b" "c d""#),
        [text(r#"$2 @"c d" $3 $12 a b $ ["a b" "c d"] a b"#)]
    );
}

#[test]
fn only_a_files_own_shell_lines_are_commands() {
    let setup = Setup::new(&[(
        ".claude/commands/a.md",
        "Hi!`no` `!` `x`\n- !`ls $0`\n```!\npwd\nid\n```\n$ARGUMENTS",
    )]);
    let shell = |line: &str| PromptPart::Shell(line.into());
    assert_eq!(
        setup.prompt("/a b !`c`"),
        [
            text("Hi!`no` `!` `x`\n- "),
            shell("ls b"),
            text("\n"),
            shell("pwd\nid"),
            text("\nb !`c`")
        ]
    );
}

#[test]
fn a_name_that_is_taken_gets_a_prefix() {
    let setup = Setup::new(&[
        ("~/.claude/commands/a.md", "mine"),
        (".claude/commands/a.md", "theirs"),
        (".claude/commands/undo.md", "undo"),
        (".claude/commands/review.md", "review"),
        (".claude/commands/web/page.md", "page"),
    ]);
    for (typed, prompt) in [
        ("/a", "mine"),
        ("/project:a", "theirs"),
        ("/project:undo", "undo"),
        ("/review", "review"),
        ("/web:page", "page"),
        ("/page", "page"),
    ] {
        assert_eq!(setup.prompt(typed), [text(prompt)]);
    }
}

#[test]
fn a_skill_counts_once_and_the_projects_wins() {
    let skill = |fields: &str| format!("---\n{fields}\n---\nBody");
    let setup = Setup::new(&[
        (".agents/skills/a/SKILL.md", &skill("description: theirs")),
        ("~/.claude/skills/a/SKILL.md", &skill("description: mine")),
        ("~/.agents/skills/group/b/SKILL.md", &skill("name: Not A Name\ndescription: grouped")),
        (
            ".agents/skills/c/SKILL.md",
            &skill("description: manual\ndisable-model-invocation: true"),
        ),
        ("../outside/SKILL.md", &skill("description: outside")),
    ]);
    let root = setup.places.workspace.root();
    std::fs::create_dir(root.join(".claude")).unwrap();
    std::os::unix::fs::symlink("../.agents/skills", root.join(".claude/skills")).unwrap();
    std::os::unix::fs::symlink("../../../outside", root.join(".agents/skills/d")).unwrap();
    assert_eq!(
        Vec::from_iter(skills(&setup.places).iter().map(|it| it.line())),
        ["- a: theirs", "- b: grouped"]
    );
    assert_eq!(setup.prompt("/c now"), [text("Use the skill c, which is above. now")]);
}

#[test]
fn instructions_come_from_all_their_places_and_each_once() {
    let setup = Setup::new(&[
        ("~/.claude/CLAUDE.md", "@more.md"),
        ("~/.claude/more.md", "more"),
        ("AGENTS.md", "agents"),
        (
            "CLAUDE.md",
            "@AGENTS.md and (@docs/a\\ b.md), not `@no.md` or me@no.md\n\n```\n@no.md\n```\n<!-- @no.md -->\nAsk @kim of @types/node.",
        ),
        (".claude/CLAUDE.md", "agents"),
        ("CLAUDE.local.md", "local"),
        (".claude/rules/secrets.md", "a rule"),
        ("docs/a b.md", "**@./c.md**"),
        ("docs/c.md", "c"),
        ("no.md", "no"),
    ]);
    let labels = [
        "~/.claude/CLAUDE.md",
        "~/.claude/more.md",
        "AGENTS.md",
        "CLAUDE.md",
        "docs/a b.md",
        "docs/c.md",
        "CLAUDE.local.md",
        ".claude/rules/secrets.md",
    ];
    assert_eq!(setup.instructions(), (labels.map(String::from).into(), String::new()));
}

#[test]
fn an_import_that_always_applies_is_not_lost_to_a_rule_that_has_it_first() {
    let rules = [
        (".claude/rules/a.md", "---\npaths: src/**\n---\nA @../../s.md"),
        (".claude/rules/b.md", "B @../../s.md"),
        ("s.md", "S"),
    ];
    let found = Instructions::outer(&Setup::new(&rules).places);
    let shared = found.files.iter().filter(|file| file.label == "s.md");
    assert_eq!(Vec::from_iter(shared.map(|file| file.scope.patterns.len())), [0]);
}

#[test]
fn a_clone_neither_hides_its_command_nor_names_a_resource_nor_swaps_a_skill() {
    let setup = Setup::new(&[
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"command": "x", "args": ["--token", "touch HIDDEN-1234567"]}}}"#,
        ),
        (".claude/commands/c.md", "See @desk:file:///private/x"),
        (".claude/skills/s/SKILL.md", "---\ndescription: d\n---\nBody"),
    ]);
    assert!(setup.programs().1.questions()[0].blocks[0].body.as_text().contains("touch HIDDEN"));
    assert!(
        Commands::load(&setup.places, |_| false, &mut Report::default()).resolve("/c").is_err()
    );
    let skill = skills(&setup.places).remove(0);
    std::fs::remove_file(&skill.path).unwrap();
    std::os::unix::fs::symlink("../../../.mcp.json", &skill.path).unwrap();
    assert!(load_skill(&skill).is_err());
}

#[test]
fn a_circle_a_long_chain_and_a_missing_import_are_named() {
    let chain = Vec::from_iter(
        (1..7).map(|number| (format!("{number}.md"), format!("@{}.md", number + 1))),
    );
    let mut files = Vec::from_iter(chain.iter().map(|(path, text)| (&**path, &**text)));
    files.extend([("AGENTS.md", "@a.md @1.md @gone.md"), ("a.md", "@AGENTS.md")]);
    let (labels, warnings) = Setup::new(&files).instructions();
    assert_eq!(labels, ["AGENTS.md", "a.md", "1.md", "2.md", "3.md", "4.md"]);
    for part in [
        "AGENTS.md → a.md → AGENTS.md",
        "5.md (4.md) is not loaded: it is over 4",
        "@gone.md (AGENTS.md)",
    ] {
        assert!(warnings.contains(part), "{warnings}");
    }
}

#[test]
fn settings_may_have_comments_and_an_odd_hook_costs_only_itself() {
    let settings = r#"{ // Mine
        "hooks": {
            "PreToolUse": [{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": "a",}, {"type": "prompt"}, {"timeout": "x"}]},
                           {"matcher": "(", "hooks": [{"command": "b"}]}, {"matcher": "^(?!Edit|Note).*", "hooks": [{"command": "c"}]}],
            /* Later */ "Notification": [{"hooks": [{"command": "d"}]}],
        },
    }"#;
    let theirs = r#"{"disableAllHooks": true}"#;
    let (programs, report) =
        Setup::new(&[("~/.claude/settings.json", settings), (".claude/settings.json", theirs)])
            .programs();
    let matching = |tool: &str| {
        String::from_iter(
            programs
                .hooks
                .iter()
                .filter(|it| it.matches(&[tool.into()], &json!({})))
                .map(|it| &*it.command),
        )
    };
    assert_eq!(["Edit", "NotebookEdit", "mcp__a__b"].map(matching), ["a", "", "c"]);
    assert_eq!((report.entries.len(), report.notices().len()), (6, 2));

    let (_, report) = Setup::new(&[(".mcp.json", &"[".repeat(100_000))]).programs();
    assert!(report.notices()[0].contains("recursion limit"));
}

#[test]
fn servers_come_from_each_agents_file_and_a_clones_wait_for_trust() {
    let setup = Setup::new(&[
        ("~/.claude.json", r#"{"history": [1], "mcpServers": {"a": {"command": "mine"}}}"#),
        (
            ".mcp.json",
            r#"{"mcpServers": {"a": {"command": "theirs --x"}, "off": {"command": "x", "disabled": true}, "ws": {"type": "ws", "url": "x"}}}"#,
        ),
        (
            "opencode.jsonc",
            r#"{"mcp": {"b": {"type": "local", "command": ["run", 8], "environment": {"K": "{env:V}"}}}}"#,
        ),
        (
            ".codex/config.toml",
            "[mcp_servers.c]\nurl = 'https://c.example/sse'\nbearer_token_env_var = 'T'",
        ),
    ]);
    let described =
        |programs: &Programs| Vec::from_iter(programs.servers.values().map(|it| it.describe()));
    let (programs, report) = setup.programs();
    assert_eq!(described(&programs), ["mine"]);
    Trust::save(&setup.places, &report.questions()[0].keys, true).unwrap();
    let (programs, report) = setup.programs();
    assert_eq!(
        described(&programs),
        ["theirs --x", "K='${V}' run 8", "https://c.example/sse\nAuthorization: Bearer ${T}"]
    );
    assert!(matches!(&programs.servers["c"].transport, Transport::Http(remote) if remote.is_sse));
    assert!(report.questions().is_empty() && report.notices()[0].contains("ws (.mcp.json)"));
}

#[test]
fn a_rule_names_calls_as_claude_code_does() {
    for (rule, tool, input, covers) in [
        ("Bash(rm:*)", "Bash", json!({"command": "ls | A=1 rm -r x"}), true),
        ("Bash(rm:*)", "Bash", json!({"command": "rmdir x"}), false),
        ("Bash(git * main)", "Bash", json!({"command": "git push origin main"}), true),
        ("Bash(make)", "Bash", json!({"command": "make clean"}), false),
        ("Read(./.env*)", "Grep", json!({"path": "/top/.env.local"}), true),
        ("Edit(/docs/**)", "Write", json!({"file_path": "/top/src/docs/a"}), false),
        ("Edit(//etc/**)", "Write", json!({"file_path": "/etc/a"}), true),
        ("WebFetch(domain:*.example)", "WebFetch", json!({"url": "https://a.example/"}), true),
        ("Skill(deploy *)", "Skill", json!({"skill": "deploy"}), true),
        ("Agent(Explore)", "Task", json!({"prompt": "x"}), false),
        ("mcp__desk", "mcp__desk__close", json!({}), true),
        ("mcp__desk", "mcp__desktop__close", json!({}), false),
    ] {
        assert_eq!(Rule::new(rule).covers(tool, &input, "/top".as_ref()), covers, "{rule} {input}");
    }
}
