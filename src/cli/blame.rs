//! `stepglass blame`: which step wrote each line of a file.

use clap::Args;
use serde::Serialize;

use super::{Flags, print};
use crate::bus::{Author, CallId};
use crate::config::Folders;
use crate::host;
use crate::locale::t;
use crate::session::Archive;
use crate::trace::{TraceCache, blame};

#[derive(Args)]
pub struct Blame {
    /// A file of this project, or PATH:LINE
    path: String,

    /// Say why this line was written: the prompt, the thought, the reads before it and the next test run
    #[arg(long, value_name = "N", conflicts_with = "json")]
    line: Option<usize>,

    /// Print one JSON object for each line that an agent wrote
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Row<'a> {
    line: usize,
    #[serde(flatten)]
    call: &'a CallId,
}

impl Blame {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let (change_log, folders) = (host::change_log(&flags.options())?, Folders::find()?);
        let traces = TraceCache::new(Archive::at(&folders.data));
        let is_file = std::path::Path::new(&self.path).exists();
        let numbered = crate::plain::path_and_line(&self.path).filter(|_| !is_file);
        let (path, line) =
            numbered.map_or((&*self.path, self.line), |(path, line)| (path, Some(line)));
        let blamed = blame(path, None, &host::project()?, &change_log, &traces)?;
        if self.json {
            let wanted = blamed.written().filter(|(own, ..)| line.is_none_or(|line| line == *own));
            let mut rows = wanted.map(|(line, _, author)| Row { line, call: &author.call });
            return Ok(print::status(rows.try_for_each(|row| print::json(&row))));
        } else if let Some(line) = line {
            let count = blamed.lines.len();
            anyhow::ensure!(
                (1..=count).contains(&line),
                t!("blame-no-such-line", path = &blamed.path, count)
            );
            let Some(Author { call, .. }) = blamed.author_of(line - 1) else {
                return Ok(print::finish(t!("blame-not-agents") + "\n"));
            };
            let story = traces.get(&call.session)?.step(Some(call.step))?.story(call.call);
            return Ok(print::finish(print::blocks(&story)));
        }
        let name = |Author { call, .. }: &Author| {
            t!("blame-author", session = &call.session, step = call.step)
        };
        let names = Vec::from_iter(blamed.authors.iter().map(name));
        let width = names
            .iter()
            .map(|name| unicode_width::UnicodeWidthStr::width(&**name))
            .max()
            .unwrap_or(0);
        let digits = blamed.lines.len().to_string().len();
        let mut text = String::new();
        for (number, (line, author)) in (1..).zip(blamed.text.lines().zip(&blamed.lines)) {
            let name = crate::locale::padded(author.map_or("", |place| &names[place]), width);
            text += &format!("{name} {number:digits$} │ {line}\n");
        }
        let status = print::finish(text);
        print::note(&match blamed.written().count() {
            0 => t!("blame-nothing", path = &blamed.path) + "\n",
            count => {
                t!("blame-summary", count, lines = blamed.lines.len())
                    + "\n"
                    + &t!("blame-why")
                    + "\n"
            }
        });
        Ok(status)
    }
}
