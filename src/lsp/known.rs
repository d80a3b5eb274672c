//! The well-known servers that are installed, and which of them the user lets run in a project.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::LspServer;
use crate::workspace::write_private;

/// For each kind of file, the command lines of its servers, best first.
const KNOWN: [(&str, &[&str]); 5] = [
    (
        "*.{py,pyi}",
        &[
            "ty server",
            "basedpyright-langserver --stdio",
            "pyright-langserver --stdio",
            "pyrefly lsp",
        ],
    ),
    (
        "*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}",
        &["tsc --lsp --stdio", "tsgo --lsp --stdio", "typescript-language-server --stdio"],
    ),
    ("*.rs", &["rust-analyzer"]),
    ("*.go", &["gopls"]),
    ("*.{c,h,cc,cpp,cxx,hh,hpp}", &["clangd"]),
];

/// The best server of each kind in the folders of `path`, with its name. None of them is run.
pub fn installed(path: &std::ffi::OsStr) -> Vec<(String, LspServer)> {
    // A relative folder would be one in the project.
    let folders = Vec::from_iter(std::env::split_paths(path).filter(|folder| folder.is_absolute()));
    let is_program = |file: &PathBuf| {
        file.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    let find = |glob: &str, line: &str| {
        let mut words = line.split(' ');
        let name = words.next()?;
        let program = folders.iter().map(|folder| folder.join(name)).find(is_program)?;
        let program = Some(program).filter(|program| name != "tsc" || has_lsp_mode(program))?;
        let (args, glob) = (words.map(String::from).collect(), glob.to_owned().try_into().ok()?);
        let server = LspServer::new(program.to_str()?.into(), args, glob);
        Some((name.trim_end_matches("-langserver").into(), server))
    };
    KNOWN
        .iter()
        .filter_map(|(glob, lines)| lines.iter().find_map(|line| find(glob, line)))
        .collect()
}

/// Whether `tsc` is of TypeScript 7 or later. Its package says so.
fn has_lsp_mode(tsc: &Path) -> bool {
    let major = || -> Option<u32> {
        let package = tsc.canonicalize().ok()?.parent()?.with_file_name("package.json");
        let package: serde_json::Value =
            serde_json::from_slice(&crate::os::read_start(&package, 1 << 16)?).ok()?;
        package["version"].as_str()?.split('.').next()?.parse().ok()
    };
    major().is_some_and(|major| major >= 7)
}

/// The servers that have been offered in one project.
#[derive(Default, Deserialize, Serialize)]
pub struct Choices {
    version: u32,
    /// Whether each may run, by the path of its program.
    servers: BTreeMap<String, bool>,
}

impl Choices {
    /// Reads `file`. If that is missing or damaged, no server may run.
    pub fn read(file: &Path) -> Self {
        let bytes = std::fs::read(file).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Whether `program` may run, or `None` if it has never been offered.
    pub fn get(&self, program: &str) -> Option<bool> {
        self.servers.get(program).copied()
    }

    pub fn save(file: &Path, program: &str, may_run: bool) -> io::Result<()> {
        let mut choices = Self { version: 1, ..Self::read(file) };
        choices.servers.insert(program.into(), may_run);
        write_private(file, &serde_json::to_vec(&choices)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_of_each_kind_is_found_and_an_old_tsc_is_no_server() {
        let top = tempfile::tempdir().unwrap();
        let bin = top.path().join("bin");
        std::fs::create_dir(&bin).unwrap();
        for name in ["pyright-langserver", "pyrefly", "tsc"] {
            std::fs::write(bin.join(name), "").unwrap();
            std::fs::set_permissions(bin.join(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        std::fs::write(bin.join("ty"), "It is not executable.").unwrap();
        for (version, names) in [("5.9.2", &["pyright"][..]), ("7.1.2", &["pyright", "tsc"])] {
            std::fs::write(
                top.path().join("package.json"),
                format!(r#"{{"version": "{version}"}}"#),
            )
            .unwrap();
            let found = installed(bin.as_os_str());
            assert_eq!(Vec::from_iter(found.iter().map(|(name, _)| name)), names);
            assert!(found[0].1.glob.matches("src/a.pyi") && !found[0].1.glob.matches("a.ts"));
        }
    }
}
