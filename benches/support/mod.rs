//! What the benchmarks share. They drive the real binary, so they need nothing exported.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod model;
pub mod screen;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

const FILES_IN_A_FOLDER: usize = 20;

/// `BINARY` names another build to measure.
pub fn binary() -> OsString {
    std::env::var_os("BINARY").unwrap_or(env!("CARGO_BIN_EXE_stepglass").into())
}

/// A scratch home folder, with a project in it.
pub struct Home {
    folder: tempfile::TempDir,
    pub project: PathBuf,
}

impl Home {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let project = folder.path().join("project");
        fs::create_dir(&project)?;
        Ok(Self { folder, project })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.project.join(path), text)?)
    }

    /// Fills the project with small source files, in two levels of folders.
    pub fn generate(&self, files: usize) -> Result<()> {
        for file in 0..files {
            let number = file / FILES_IN_A_FOLDER;
            let folder = format!("package_{}/module_{}", number / 50, number % 50);
            fs::create_dir_all(self.project.join(&folder))?;
            let source = format!("pub fn task_{file}() {{\n{}}}\n", "    work();\n".repeat(100));
            self.write(&format!("{folder}/file_{file}.rs"), &source)?;
        }
        self.write(".gitignore", "/target\nnode_modules/\n*.log\n*.o\n.cache\n")?;
        // Until then git and stepglass both distrust the files' times.
        std::thread::sleep(Duration::from_secs(3));
        Ok(())
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(binary());
        command.current_dir(&self.project).env_clear().env("HOME", self.path());
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// Gives its standard output.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command().args(arguments).output()?;
        ensure!(output.status.success(), "{arguments:?}: {}", output.stderr.escape_ascii());
        Ok(String::from_utf8(output.stdout)?)
    }
}

/// The most that the process `pid` has ever had resident, in KiB. It needs Linux.
pub fn peak_memory(pid: u32) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    Ok(peak.context("it has ended")?.trim_end_matches("kB").trim().parse()?)
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
