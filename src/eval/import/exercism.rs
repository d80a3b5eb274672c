//! The Exercism exercises of aider's polyglot benchmark: a description, a stub and tests.

use std::path::Path;

use anyhow::Context;
use itertools::Itertools;
use serde::Deserialize;

use super::{File, Imported, names_in};

const CHECK_SECONDS: i64 = 180;
/// Each language with its check.
const CHECKS: [(&str, &str); 6] = [
    ("cpp", "cmake -B build -DEXERCISM_RUN_ALL_TESTS=1 .\ncmake --build build"),
    ("go", "go test ./..."),
    ("java", "sh ./gradlew test"),
    ("javascript", "[ -d node_modules ] || npm install --silent --no-audit --no-fund\nnpm test"),
    ("python", "python3 -m unittest -q *_test.py"),
    ("rust", "cargo test -- --include-ignored"),
];
/// These hold the solutions, and the description that becomes the prompt.
const HIDDEN: [&str; 4] = [".meta", ".approaches", ".articles", ".docs"];
const DESCRIPTIONS: [&str; 3] = ["introduction.md", "instructions.md", "instructions.append.md"];
const DEEPEST: usize = 16;

#[derive(Deserialize)]
struct Config {
    files: Files,
}

#[derive(Deserialize)]
struct Files {
    solution: Vec<String>,
}

pub fn tasks(checkout: &Path) -> anyhow::Result<Vec<Imported>> {
    let mut tasks = Vec::new();
    for (language, check) in CHECKS {
        let practice = checkout.join(language).join("exercises/practice");
        let names = names_in(&practice).into_iter().filter(|name| practice.join(name).is_dir());
        for (index, name) in names.enumerate() {
            let task = task(&practice.join(&name), language, check)?;
            tasks.push(Imported { name, is_sampled: index % 4 == 0, ..task });
        }
    }
    Ok(tasks)
}

fn task(folder: &Path, language: &'static str, check: &str) -> anyhow::Result<Imported> {
    let config = serde_json::from_str(&File::read(folder, ".meta/config.json")?.text());
    let Config { files: Files { solution } } = config
        .with_context(|| format!("{}/.meta/config.json lists no solution", folder.display()))?;
    let descriptions = DESCRIPTIONS.iter().flat_map(|name| File::read(&folder.join(".docs"), name));
    let description = descriptions.map(|file| file.text().trim().to_owned()).join("\n\n");
    let mut files = Vec::new();
    add_files(folder, "", &mut files)?;
    let mut restore = Vec::new();
    for file in files.iter_mut().filter(|file| !solution.contains(&file.path)) {
        restore.push(file.path.clone());
        if file.path.ends_with(".spec.js") {
            let text = file.text().replace("xtest(", "test(").replace("xdescribe(", "describe(");
            file.content = text.replace(" xit(", " it(").into();
        } else if file.path.ends_with(".java") {
            let text = file.text();
            let lines = text.split_inclusive('\n');
            file.content =
                String::from_iter(lines.filter(|line| !line.trim().starts_with("@Disabled")))
                    .into();
        }
    }
    let stubs = solution.join(", ");
    Ok(Imported {
        language,
        name: String::new(),
        prompt: format!(
            "{description}\n\nImplement this in {stubs}. Keep the names that the files have, as the tests use them."
        ),
        check: check.into(),
        check_seconds: CHECK_SECONDS,
        files,
        restore,
        is_sampled: false,
    })
}

/// Adds the files below `path`, which is empty or ends in a slash. A link may lead to a solution, and is left out.
fn add_files(exercise: &Path, path: &str, files: &mut Vec<File>) -> anyhow::Result<()> {
    for name in
        names_in(&exercise.join(path)).into_iter().filter(|it| !HIDDEN.contains(&it.as_str()))
    {
        let path = format!("{path}{name}");
        match exercise.join(&path).symlink_metadata()?.file_type() {
            kind if kind.is_file() => files.push(File::read(exercise, &path)?),
            kind if kind.is_dir() && path.matches('/').count() < DEEPEST => {
                add_files(exercise, &format!("{path}/"), files)?
            }
            _ => {}
        }
    }
    Ok(())
}
