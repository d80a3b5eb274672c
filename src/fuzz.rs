//! The parsers, as a fuzzer calls them: any bytes go in, and a broken promise is a panic.
//! `tests/fuzz/run` fuzzes them. The tests replay the seeds, and all that a fuzzer has found.
#![allow(clippy::unwrap_used, clippy::panic)]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use strum::VariantArray;
use tempfile::TempDir;

use crate::acp::Message;
use crate::bus::Search;
use crate::config::Folders;
use crate::import::{Destination, import};
use crate::page::Page;
use crate::session::Archive;
use crate::trace::{Catalog, Trace, compare};
use crate::undo::ProjectId;
use crate::{acp_server, external, model, protocol, tools, ui};

pub struct Parser {
    name: &'static str,
    pub read: fn(&[u8]),
    /// The inputs that the fixtures hold.
    fixtures: fn() -> Vec<Vec<u8>>,
}

static PARSERS: [Parser; 7] = [
    Parser { name: "replies", read: protocol::fuzz::reply, fixtures: replies },
    Parser { name: "streams", read: model::fuzz::stream, fixtures: Vec::new },
    Parser { name: "edits", read: tools::fuzz::edit, fixtures: edits },
    Parser { name: "log", read: log, fixtures: logs },
    Parser { name: "markdown", read: ui::fuzz::markdown, fixtures: replies },
    Parser { name: "imports", read: imported, fixtures: other_logs },
    Parser { name: "acp", read: messages, fixtures: Vec::new },
];

impl Parser {
    pub fn named(name: &str) -> &'static Self {
        PARSERS
            .iter()
            .find(|parser| parser.name == name)
            .unwrap_or_else(|| panic!("no parser {name}"))
    }

    pub fn seeds(&self) -> Vec<Vec<u8>> {
        let own = files_in(&format!("fuzz/inputs/{}", self.name));
        (self.fixtures)().into_iter().chain(own.iter().flat_map(fs::read)).collect()
    }
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder);
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn cases(kind: &str) -> impl Iterator<Item = Value> {
    let files =
        files_in("fixtures").into_iter().filter(|path| path.to_string_lossy().ends_with(kind));
    let text: String = files.map(|path| fs::read_to_string(path).unwrap()).collect();
    Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap())).into_iter()
}

fn replies() -> Vec<Vec<u8>> {
    cases("replies.jsonl").filter_map(|case| Some(case["reply"].as_str()?.into())).collect()
}

fn edits() -> Vec<Vec<u8>> {
    let input = |case: Value| {
        let parts =
            [&case["args"]["old"], &case["args"]["new"], &case["before"]].map(Value::as_str);
        Some([parts[0]?, parts[1]?, parts[2]?].map(str::as_bytes).join(&tools::fuzz::SEPARATOR))
    };
    cases("edits.jsonl").filter_map(input).collect()
}

/// Those in `folder` of each format's fixture.
fn stored(folder: &str) -> impl Iterator<Item = PathBuf> {
    let formats = files_in("fixtures").into_iter();
    let data = formats.flat_map(|format| [format.join("data"), format]);
    data.flat_map(move |data| files_in(data.join(folder).to_str().unwrap()))
}

fn logs() -> Vec<Vec<u8>> {
    stored("sessions").flat_map(fs::read).collect()
}

/// A log is read, and then goes through every fold: the pages, the search, the model's context
/// and the screen. The store holds the content that the fixtures name.
fn log(bytes: &[u8]) {
    static DATA: LazyLock<TempDir> = LazyLock::new(|| {
        let data = TempDir::new().unwrap();
        for folder in ["store", "sessions"].iter() {
            fs::create_dir(data.path().join(folder)).unwrap();
        }
        for file in stored("store") {
            fs::copy(&file, data.path().join("store").join(file.file_name().unwrap())).unwrap();
        }
        data
    });
    let archive = Archive::at(DATA.path());
    fs::write(archive.log_path("fuzzed"), bytes).unwrap();
    let search = Search { words: "a".into(), everywhere: true, only: None };
    let project = ProjectId::scratch(DATA.path(), DATA.path());
    Catalog::new(archive.clone(), project).search(&search).unwrap();
    if let Ok(trace) = Trace::open(&archive, "fuzzed") {
        fold(&trace);
    }
}

fn other_logs() -> Vec<Vec<u8>> {
    files_in("fixtures/logs").iter().flat_map(fs::read).collect()
}

/// Whatever is imported has to open as a session.
fn imported(bytes: &[u8]) {
    static DATA: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    let (data, file) = (DATA.path(), DATA.path().join("log"));
    fs::write(&file, bytes).unwrap();
    let folders = Folders { config: data.into(), data: data.into(), home: None };
    let home = ProjectId::scratch(data, data).home();
    if let Ok(report) = import(&file, &Destination { folders, home }, false) {
        let archive = Archive::at(data);
        fold(&Trace::open(&archive, &report.id).unwrap());
        fs::remove_file(archive.log_path(&report.id)).unwrap();
    }
}

/// Each line is read as a message: as an editor's prompt, and as an update of an agent's call.
fn messages(bytes: &[u8]) {
    let params = |line| match Message::parse(line).ok()? {
        Message::Request { params, .. } | Message::Notification { params, .. } => Some(params),
        Message::Response { .. } => None,
    };
    let all = Vec::from_iter(bytes.split(|&byte| byte == b'\n').filter_map(params));
    all.iter().for_each(|params| _ = acp_server::Prompt::of(&params["prompt"]));
    external::fuzz::call(all.iter().map(|params| &params["update"]));
}

fn fold(trace: &Trace) {
    for step in trace.steps() {
        for block in Page::VARIANTS.iter().flat_map(|&page| step.page(page)) {
            _ = block.body.as_text();
        }
    }
    compare([trace, trace]);
    let events = Vec::from_iter(trace.events.iter().map(|stamped| stamped.event.clone()));
    protocol::fuzz::resume(&events);
    ui::fuzz::show(events);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_parser_reads_its_seeds_and_findings() {
        for parser in super::PARSERS.iter().map(|parser| super::Parser::named(parser.name)) {
            let seeds = parser.seeds();
            assert!(seeds.len() >= 3, "{} has too few seeds", parser.name);
            for seed in &seeds {
                (parser.read)(seed);
            }
        }
    }
}
