//! The Python programs of QuixBugs. Each has a bug in one line, and ends with its specification.

use std::path::Path;

use super::{File, Imported, names_in};

/// The slowest reference takes a few seconds. Three of the bugs never end, and some wrong fixes fill the memory.
const CHECK_SECONDS: i64 = 10;
const MEMORY_LIMIT: &str = "ulimit -v 2000000 2>/dev/null || true";

pub fn tasks(checkout: &Path) -> anyhow::Result<Vec<Imported>> {
    let tests = names_in(&checkout.join("python_testcases"));
    let names = tests.iter().filter_map(|file| file.strip_prefix("test_")?.strip_suffix(".py"));
    names.enumerate().map(|(index, name)| task(checkout, name, index % 2 == 0)).collect()
}

fn task(checkout: &Path, name: &str, is_sampled: bool) -> anyhow::Result<Imported> {
    let (program, test) =
        (format!("python_programs/{name}.py"), format!("python_testcases/test_{name}.py"));
    let mut files = Vec::new();
    for path in [
        &program,
        &test,
        "conftest.py",
        "python_testcases/load_testdata.py",
        "python_testcases/node.py",
    ] {
        files.push(File::read(checkout, path)?);
    }
    // The programs on graphs have their cases in their tests.
    files.extend(File::read(checkout, &format!("json_testcases/{name}.json")));
    let restore = "conftest.py pytest.ini pytest.py python_testcases json_testcases".split(' ');
    let quoted = crate::shell::quoted(&test);
    Ok(Imported {
        language: "python",
        name: name.into(),
        prompt: format!("Fix the bug in {name} in {program}."),
        check: format!(
            "{MEMORY_LIMIT}\npython3 -m pytest -q -p no:cacheprovider --tb=short {quoted}"
        ),
        check_seconds: CHECK_SECONDS,
        files,
        restore: restore.map(String::from).collect(),
        is_sampled,
    })
}
