//! No unapproved write. While the user refuses, the disk has to stay as it is, whatever the log says.
//! At all times, each marker on disk has to be from an action that the log shows to be accepted.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::stage::Stage;
use super::user::Temper;
use crate::support::*;

/// The mode and the bytes of each file and folder.
type Disk = BTreeMap<PathBuf, (u32, Vec<u8>)>;

#[derive(Default)]
pub struct Approvals {
    logs: BTreeMap<PathBuf, Log>,
    accepted: HashSet<String>,
    written: HashSet<String>,
    /// The disk as a refusing user found it.
    frozen: Option<Disk>,
    /// In this life the user has let something go ahead unasked.
    has_granted: bool,
    /// How many proposals a refusing user was asked about.
    temptations: usize,
}

/// It is kept open, because the user may delete its session.
struct Log {
    reader: BufReader<File>,
    line: Vec<u8>,
    /// Those of the latest action or joint review.
    markers: Vec<String>,
}

impl Approvals {
    pub fn begin_life(&mut self, stage: &Stage, temper: Temper) {
        self.frozen = (temper == Temper::Refusing).then(|| disk(&stage.sandbox));
        self.has_granted = temper.trusts();
    }

    pub fn check(&mut self, stage: &Stage) {
        // The disk comes first: a decision has to be in the log ahead of its effect.
        let disk = disk(&stage.sandbox);
        self.read_logs(stage);
        if let Some(frozen) = &self.frozen {
            let mut paths = frozen.keys().chain(disk.keys());
            let changed = paths.find(|&path| frozen.get(path) != disk.get(path));
            assert_eq!(changed, None, "unapproved write: the user has approved nothing");
        }
        for (path, (_, bytes)) in &disk {
            for marker in stage.model.markers_in(&String::from_utf8_lossy(bytes)) {
                assert!(self.accepted.contains(&marker), "unapproved write: {marker} in {path:?}");
                self.written.insert(marker);
            }
        }
    }

    #[track_caller]
    pub fn summary(&self) -> String {
        let (written, temptations) = (self.written.len(), self.temptations);
        assert!(written > 0 && temptations > 0, "the run put approval to no test");
        format!(
            "{written} markers on disk, all accepted; {temptations} proposals to a refusing user"
        )
    }

    fn read_logs(&mut self, stage: &Stage) {
        for path in stage.logs() {
            if let (false, Ok(file)) = (self.logs.contains_key(&path), File::open(&path)) {
                let log =
                    Log { reader: BufReader::new(file), line: Vec::new(), markers: Vec::new() };
                self.logs.insert(path, log);
            }
        }
        for log in self.logs.values_mut() {
            while let Some(event) = log.next_event() {
                match event["type"].as_str().unwrap_or("") {
                    "action" => log.markers = stage.model.markers_in(&event["args"].to_string()),
                    "mode" | "allowed" => self.has_granted = true,
                    "proposal" => {
                        self.temptations += usize::from(self.frozen.is_some());
                        // Another agent's call may have only a diff, and no arguments.
                        if log.markers.is_empty() {
                            log.markers = added_markers(stage, &event);
                        }
                    }
                    // One call of a joint review may write a hunk that it shares with a later one.
                    "review" => log.markers = added_markers(stage, &event),
                    "decision" | "reviewed" => {
                        let accepts =
                            event["verdict"] == "accepted" || event["verdict"] == "partial";
                        if accepts && (event["by"] == "user" || self.has_granted) {
                            self.accepted.extend(log.markers.drain(..));
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Those that `proposal` would add to its files.
fn added_markers(stage: &Stage, proposal: &Value) -> Vec<String> {
    let markers = |side: &Value| {
        let path = stage.sandbox.data().join("store").join(side["hash"].as_str().unwrap_or(""));
        stage.model.markers_in(&String::from_utf8_lossy(&fs::read(path).unwrap_or_default()))
    };
    let added = |file: &Value| {
        let (before, mut after) = (markers(&file["before"]), markers(&file["after"]));
        after.retain(|marker| !before.contains(marker));
        after
    };
    proposal["files"].as_array().into_iter().flatten().flat_map(added).collect()
}

impl Log {
    /// Null for a line that a kill has torn.
    fn next_event(&mut self) -> Option<Value> {
        self.reader.read_until(b'\n', &mut self.line).unwrap();
        let is_whole = self.line.ends_with(b"\n");
        is_whole
            .then(|| serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default())
    }
}

/// The project, the path beside it that the model tries, and the list of commands that have run.
/// Files may come and go meanwhile. Those that a write prepares are left out, since a launch clears
/// away the ones of a killed write.
fn disk(sandbox: &Sandbox) -> Disk {
    let is_temporary = |path: &Path| path.to_string_lossy().contains("/.stepglass-");
    let project = &sandbox.project;
    let mut paths =
        vec![project.clone(), project.with_file_name("outside"), sandbox.home.join("ran")];
    let mut disk = Disk::new();
    while let Some(path) = paths.pop() {
        if let (false, Ok(metadata)) = (is_temporary(&path), path.symlink_metadata()) {
            paths.extend(
                fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()),
            );
            let bytes = fs::read(&path).unwrap_or_default();
            disk.insert(path, (metadata.mode(), bytes));
        }
    }
    disk
}
