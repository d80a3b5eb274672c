//! The imports point one way, as docs/architecture.md lists them.

use std::path::Path;

use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// What the screen may know of, besides the rows at the foot of the table.
const FOR_THE_SCREEN: [&str; 6] =
    ["bus", "config", "extensions", "process", "timeline", "workspace"];

#[test]
fn a_module_imports_only_those_below_it() {
    let page = std::fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|row| !row.starts_with("| `src/`")).skip(2);
    let rows = table.map_while(|row| row.split('|').nth(1));
    let modules = Vec::from_iter(rows.flat_map(|names| names.split('`').skip(1).step_by(2)));
    let rank = |name: &str| modules.iter().position(|module| *module == name);
    let import = Regex::new(r"(?m)^[^/\n]*\bcrate::(\w+|\{[^}]*\})").unwrap();

    let (source, mut checked) = (Path::new(ROOT).join("src"), 0);
    for entry in ignore::Walk::new(&source).flatten() {
        let path = entry.path().strip_prefix(&source).unwrap();
        let module = path.iter().next().unwrap_or_default().to_str().unwrap().replace(".rs", "");
        if !entry.path().is_file() || ["lib", "main", "fuzz", "testing"].contains(&&*module) {
            continue;
        }
        assert!(rank(&module).is_some(), "the table lacks {module}");
        for found in import.captures_iter(&std::fs::read_to_string(entry.path()).unwrap()) {
            for name in
                found[1].split(['{', ',', ' ', '\n', '}']).filter(|name| rank(name).is_some())
            {
                let is_basic = rank(name) > rank("workspace") || FOR_THE_SCREEN.contains(&name);
                let is_allowed =
                    rank(name) >= rank(&module) && (module != "ui" || is_basic || name == "ui");
                assert!(is_allowed, "{} imports {name}", path.display());
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}
