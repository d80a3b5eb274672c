//! Tells whose log a file is, and passes it to the reader for that.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rustix::fs::OFlags;
use serde_json::Value;

use super::steps::Steps;
use super::{atif, claude, codex, pi};
use crate::bus::AgentInfo;
use crate::json::{self, Lenient, Line};
use crate::locale::t;
use crate::os;
use crate::session::Stamped;

/// A longer line is skipped. The longest real ones hold a few pictures.
const LONGEST_LINE: u64 = 16 << 20;
/// The lines that tell a log's kind begin within so many bytes of its start.
const HEAD_BYTES: usize = 4 << 20;
/// The events of about so many bytes of a log are passed on together.
const BATCH_BYTES: usize = 1 << 20;

/// Takes the next events, and says whether it wants more.
pub type Sink<'a> = &'a mut dyn FnMut(Vec<Stamped>) -> Result<bool>;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Claude { is_subagent: bool },
    Codex,
    Pi,
    Atif,
}

/// A file whose format is known.
pub struct Source {
    pub path: PathBuf,
    pub modified: SystemTime,
    format: Format,
    /// The id of its session here. It stays the same as the log grows.
    pub id: String,
    pub agent: AgentInfo,
    /// The folder that the agent worked in.
    pub folder: Option<String>,
    /// The model of the steps that name none.
    model: String,
}

fn reader(path: &Path) -> io::Result<impl BufRead + use<>> {
    let file = os::open_regular(path, OFlags::empty())?;
    Ok(BufReader::with_capacity(
        64 << 10,
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file),
    ))
}

/// Reads the next line as JSON, which is `None` if it is none or is too long. Gives its length too, which is 0 at the end.
fn next_line(reader: &mut impl BufRead) -> io::Result<(Option<Value>, usize)> {
    Ok(match json::next_line(reader, LONGEST_LINE)? {
        Some(Line::Whole(line)) => (json::parse(&line).ok(), line.len()),
        Some(Line::TooLong) => (None, LONGEST_LINE as usize),
        None => (None, 0),
    })
}

impl Source {
    pub fn open(given: &Path) -> Result<Self> {
        let (file, failed) =
            (given.display().to_string(), || format!("cannot read {}", given.display()));
        let metadata = given.metadata().with_context(failed)?;
        ensure!(
            metadata.is_file(),
            t!("import-other-kind", file = &file, kind = "a folder or a pipe")
        );
        let path = given.canonicalize().with_context(failed)?;
        let modified = metadata.modified().with_context(failed)?;
        let (mut lines, mut read, mut other) = (reader(&path).with_context(failed)?, 0, None);
        let mut start = Vec::new();
        reader(&path)?.take(4096).read_to_end(&mut start).with_context(failed)?;
        let start = start.trim_ascii_start();
        let may_be_atif = start.starts_with(b"{");
        while read < HEAD_BYTES
            && let (line, length @ 1..) = next_line(&mut lines).with_context(failed)?
        {
            read += length;
            let line = line.unwrap_or_default();
            if let Some(source) = Self::shown_by(&line, &path, modified) {
                return Ok(source);
            }
            other = other.or(other_kind(&line));
        }
        if may_be_atif && let Some(header) = atif::header(reader(&path)?) {
            // Another run is often saved under the same name.
            let id = id_of(&path, header.session_id.as_str().unwrap_or(&format!("{modified:?}")));
            return Ok(Self {
                id,
                path,
                modified,
                format: Format::Atif,
                agent: header.agent(),
                folder: None,
                model: header.model().into(),
            });
        }
        let kind = match start {
            [] => "empty",
            [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
                "compressed, and has to be unpacked first"
            }
            _ if start.starts_with(b"SQLite format") => "an SQLite database, as opencode keeps",
            _ if may_be_atif
                && ["\"ATIF-", "\"final_metrics\""]
                    .iter()
                    .any(|sign| memchr::memmem::find(start, sign.as_bytes()).is_some()) =>
            {
                "an ATIF file that is cut short or damaged"
            }
            _ => other.unwrap_or("no log of a kind that stepglass knows"),
        };
        bail!(t!("import-other-kind", file, kind))
    }

    /// The source at `path`, if `line` shows what that is.
    fn shown_by(line: &Value, path: &Path, modified: SystemTime) -> Option<Self> {
        let payload = &line["payload"];
        let (format, name, version, folder, own_id) = match line["type"].text() {
            "user" | "assistant" if line["message"].is_object() => {
                let format = Format::Claude { is_subagent: line["isSidechain"] == true };
                (format, "Claude Code", line["version"].text(), &line["cwd"], &line["uuid"])
            }
            "session_meta" | "response_item" if payload.is_object() => (
                Format::Codex,
                "Codex",
                payload["cli_version"].text(),
                &payload["cwd"],
                &payload["id"],
            ),
            "session" if line["cwd"].is_string() => {
                (Format::Pi, "pi", "", &line["cwd"], &line["id"])
            }
            _ => return None,
        };
        let agent = AgentInfo {
            name: name.into(),
            version: crate::plain::one_line(version, 40),
            ..AgentInfo::default()
        };
        Some(Self {
            id: id_of(path, own_id.text()),
            path: path.into(),
            modified,
            format,
            agent,
            folder: folder.as_str().map(String::from),
            model: String::new(),
        })
    }

    /// Gives its events to `sink`, and returns what has been counted on the way.
    pub fn read(&self, sink: Sink) -> Result<Steps> {
        let (mut input, mut steps) =
            (reader(&self.path)?, Steps::new(self.agent.clone(), self.folder.clone()));
        steps.set_model(&self.model);
        if self.format == Format::Atif {
            atif::read(input, &mut steps, sink)?;
        } else {
            let (mut codex, mut unsent) = (codex::Reader::default(), 0);
            while let (line, length @ 1..) = next_line(&mut input)? {
                steps.set_time(line.as_ref().map_or("", |line| line["timestamp"].text()));
                match (line.filter(Value::is_object), self.format) {
                    (None, _) => steps.skip("damaged"),
                    (Some(line), Format::Claude { is_subagent }) => {
                        claude::read(line, is_subagent, &mut steps)
                    }
                    (Some(line), Format::Codex) => codex.read(line, &mut steps),
                    (Some(line), _) => pi::read(line, &mut steps),
                }
                unsent += length;
                if unsent >= BATCH_BYTES || steps.count == 0 {
                    unsent = 0;
                    if !sink(std::mem::take(&mut steps.events))? {
                        return Ok(steps);
                    }
                }
            }
        }
        steps.finish();
        sink(std::mem::take(&mut steps.events)).map(|_| steps)
    }
}

fn id_of(path: &Path, own_id: &str) -> String {
    blake3::hash(format!("{}\n{own_id}", path.display()).as_bytes()).to_hex()[..8].into()
}

fn other_kind(line: &Value) -> Option<&'static str> {
    if line["type"] == "session" && line["project"].is_string() {
        Some("a log of stepglass itself")
    } else {
        line["projectHash"].is_string().then_some("a log of Gemini CLI")
    }
}
