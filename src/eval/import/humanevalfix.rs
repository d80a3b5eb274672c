//! HumanEvalFix in its main form: a function with a bug and its tests, with no docstring.

use std::path::Path;

use anyhow::Context;
use itertools::Itertools;
use serde::Deserialize;

use super::{File, Imported};

const LANGUAGES: [&str; 6] = ["python", "js", "go", "java", "cpp", "rust"];
/// Every task whose number this divides is in the sample.
const SAMPLE_STEP: u32 = 8;

/// On its own, `console.assert` prints a line and lets the program end with 0.
const STRICT_ASSERT: &str = "console.assert = (holds) => require('assert')(holds)\n";
/// The solution exports nothing, so its tests run in one file with it. One task needs a package.
const JS_CHECK: &str = "\
! grep -q js-md5 solution.js || npm install --silent --no-save --prefix . js-md5@0.8.3
cat solution.js tests.js > .all.js; trap 'rm .all.js' EXIT; node .all.js";
/// The tests in Go need only this much of testify, and so need no network.
const GO_ASSERT: &str = r#"package assert

import (
	"reflect"
	"testing"
)

type Assertions struct{ t *testing.T }

func New(t *testing.T) *Assertions { return &Assertions{t} }

func (a *Assertions) Equal(expected, actual interface{}, _ ...interface{}) {
	a.t.Helper()
	if !reflect.DeepEqual(expected, actual) {
		a.t.Errorf("expected %#v, got %#v", expected, actual)
	}
}
"#;
const CPP_HEADERS: &str =
    "algorithm climits cmath cstdio cstdlib cstring iostream map string vector";
/// Each crate that every declaration in Rust imports: that import, what shows a real use, and the dependency.
const CRATES: [(&str, &str, &str); 3] = [
    ("use rand::Rng;\n", "rand::", "rand = \"0.4\"\n"),
    ("use regex::Regex;\n", "Regex::", "regex = \"1\"\n"),
    ("use md5;\n", "md5::", "md5 = \"0.7\"\n"),
];

#[derive(Deserialize)]
struct Problem {
    task_id: String,
    entry_point: String,
    declaration: String,
    buggy_solution: String,
    canonical_solution: String,
    test: String,
    #[serde(default)]
    import: String,
    #[serde(default)]
    test_setup: String,
}

pub fn tasks(checkout: &Path) -> anyhow::Result<Vec<Imported>> {
    let mut tasks = Vec::new();
    for language in LANGUAGES {
        let path =
            format!("evaluation/create/humaneval-x/data/{language}/data/humanevalpack.jsonl");
        if !checkout.join(&path).exists() {
            continue;
        }
        for (line, text) in (1..).zip(File::read(checkout, &path)?.text().lines()) {
            if !text.trim().is_empty() {
                let problem = serde_json::from_str(text).map_err(anyhow::Error::from);
                let task = problem.and_then(|problem| task(language, &problem));
                tasks.push(task.with_context(|| format!("{path}, line {line}, is no task"))?);
            }
        }
    }
    Ok(tasks)
}

fn task(language: &'static str, problem: &Problem) -> anyhow::Result<Imported> {
    let number = problem.task_id.rsplit('/').next().and_then(|number| number.parse::<u32>().ok());
    let number = number.context("its task_id has no number")?;
    let (files, check, check_seconds) = files(language, problem);
    let (solution, tests) = files.split_first().context("it has no files")?;
    // A few entry points differ from the declared name in case.
    let mut declared = crate::plain::words(&problem.declaration);
    let name = declared.find(|word| word.eq_ignore_ascii_case(&problem.entry_point));
    Ok(Imported {
        language,
        name: number.to_string(),
        prompt: format!("Fix the bug in {} in {}.", name.unwrap_or("the function"), solution.path),
        check: check.into(),
        check_seconds,
        restore: tests.iter().map(|file| file.path.clone()).collect(),
        files,
        is_sampled: number % SAMPLE_STEP == 0,
    })
}

/// The files of a task with its solution first, its check, and the seconds that this may take.
fn files(language: &str, problem: &Problem) -> (Vec<File>, &'static str, i64) {
    let Problem { declaration, buggy_solution, test, .. } = problem;
    let code = format!("{}{}\n", declaration.trim_start(), buggy_solution.trim_end());
    let test = format!("{}\n", test.trim_matches('\n'));
    let pair = |solution, code: String, tests, test: String| {
        vec![File::new(solution, code), File::new(tests, test)]
    };
    match language {
        "python" => {
            // Some tests call the solution's other functions, and use its imports.
            let files = pair(
                "solution.py",
                code,
                "tests.py",
                format!("from solution import *\n\n\n{test}"),
            );
            (files, "ulimit -v 2000000 2>/dev/null || true\npython3 tests.py", 10)
        }
        "js" => {
            let files = pair("solution.js", code, "tests.js", format!(";{STRICT_ASSERT}{test}"));
            (files, JS_CHECK, if buggy_solution.contains("js-md5") { 60 } else { 10 })
        }
        "go" => {
            let test = format!(
                "{}\n{test}",
                problem.test_setup.replace("github.com/stretchr/testify", "task")
            );
            let mut files = pair(
                "solution.go",
                format!("package main\n\n{}\n{code}", problem.import),
                "solution_test.go",
                test,
            );
            files.extend(pair(
                "go.mod",
                "module task\n\ngo 1.18\n".into(),
                "assert/assert.go",
                GO_ASSERT.into(),
            ));
            (files, "go test -vet=off -timeout 10s .", 120)
        }
        "java" => {
            let imports = declaration.lines().filter(|line| line.starts_with("import ")).join("\n");
            let files = pair("Solution.java", code, "Main.java", format!("{imports}\n\n{test}"));
            (
                files,
                r#"out=$(mktemp -d); trap 'rm -r "$out"' EXIT; javac -d "$out" Solution.java Main.java; java -cp "$out" Main"#,
                30,
            )
        }
        "cpp" => {
            let headers =
                CPP_HEADERS.split(' ').map(|header| format!("#include <{header}>\n")).join("");
            let check = match code.contains("openssl") {
                true => {
                    r#"out=$(mktemp); trap 'rm "$out"' EXIT; g++ -std=c++17 -w tests.cpp -o "$out" -lcrypto; "$out""#
                }
                false => {
                    r#"out=$(mktemp); trap 'rm "$out"' EXIT; g++ -std=c++17 -w tests.cpp -o "$out"; "$out""#
                }
            };
            (
                pair(
                    "solution.cpp",
                    code,
                    "tests.cpp",
                    format!("{headers}#include \"solution.cpp\"\n{test}"),
                ),
                check,
                30,
            )
        }
        _ => {
            let (mut code, mut dependencies) = (code, String::new());
            let all = [buggy_solution, &problem.canonical_solution, &test].into_iter().join("");
            for (import, sign, dependency) in CRATES {
                if all.contains(sign) || declaration.replace(import, "").contains(sign) {
                    dependencies += dependency;
                } else {
                    code = code.replace(import, "");
                }
            }
            let manifest = "[package]\nname = \"task\"\nversion = \"0.0.0\"\nedition = \"2021\"\n\n[lib]\npath = \"tests.rs\"\ndoctest = false\n\n[workspace]\n\n[dependencies]\n";
            let mut files = pair(
                "solution.rs",
                code,
                "tests.rs",
                format!("#![allow(warnings)]\ninclude!(\"solution.rs\");\n\n{test}"),
            );
            files.extend(pair(
                "Cargo.toml",
                manifest.to_owned() + &dependencies,
                ".gitignore",
                "target\nCargo.lock\n".into(),
            ));
            (files, "cargo test -q", if dependencies.is_empty() { 30 } else { 180 })
        }
    }
}
