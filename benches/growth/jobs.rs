//! The jobs. Each is given its scale, and names its rows by the usual size.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::Measure;
use crate::support::Home;
use crate::support::model::{Reply, serve};
use crate::support::screen::Screen;

type Job = fn(usize) -> Result<Vec<Measure>>;

pub const ALL: [(&str, Job); 11] = [
    ("conversation", conversation),
    ("reading", reading),
    ("causes", causes),
    ("reply", reply),
    ("code", code),
    ("preview", preview),
    ("diff", diff),
    ("line", line),
    ("project", project),
    ("sessions", sessions),
    ("import", import),
];

const END: &str = "THE_END";
const TYPING: [&str; 2] = ["x", "\x7f"];
const SCROLLING: [&str; 2] = ["\x1b[B", "\x1b[A"];
const LINES_A_STEP: usize = 20;

fn source(lines: usize, verb: &str) -> String {
    (0..lines).map(|line| format!("x{line:06} = {verb}(a, {})\n", line % 10)).collect()
}

fn ready(home: &Home, model: &[String], flags: &[&str]) -> Result<Screen> {
    let mut screen = Screen::open(home, model, flags)?;
    screen.wait_for("IDLE").map(|_| screen)
}

/// A model that reads a file of its own in each step, and then answers.
fn reader(home: &Home, steps: usize) -> Result<Vec<String>> {
    (0..steps)
        .try_for_each(|step| home.write(&format!("{step}.py"), &source(LINES_A_STEP, "sum")))?;
    serve(move |step| match step + 1 < steps {
        true => Reply::Call("read_file", json!({"path": format!("{step}.py")})),
        false => Reply::Say(END.into()),
    })
}

fn conversation(scale: usize) -> Result<Vec<Measure>> {
    let home = Home::new()?;
    let model = reader(&home, 500 * scale)?;
    let mut screen = ready(&home, &model, &["--context", "32000", "--max-steps", "9999"])?;
    let run = Measure::of("A turn of 500 steps", screen.go("go\r", END)?, &mut screen, TYPING)?;
    drop(screen);
    let mut screen = Screen::open(&home, &model, &["--continue"])?;
    let resumed = Measure::of("… resumed", screen.wait_for(END)?, &mut screen, TYPING)?;
    let inspected = screen.go("\x15\x1bOS3", "stream_options")?;
    let inspected =
        Measure::of("… its last request, inspected", inspected, &mut screen, SCROLLING)?;
    Ok(vec![run, resumed, inspected])
}

/// A session in which each step changes a line of one file, and the one at two thirds breaks the check.
fn causes(scale: usize) -> Result<Vec<Measure>> {
    let (home, steps) = (Home::new()?, 100 * scale);
    home.write("a.py", &source(2000, "sum"))?;
    let mut flags = serve(move |step| {
        let verb = if step == steps * 2 / 3 { "broken" } else { "max" };
        let (old, new) = (format!("x{step:06} = sum"), format!("x{step:06} = {verb}"));
        match step < steps {
            true => Reply::Call("edit_file", json!({"path": "a.py", "old": old, "new": new})),
            false => Reply::Say(END.into()),
        }
    })?;
    flags.extend(
        ["--context", "1000000", "--max-steps", "9999", "--approve", "edits"].map(String::from),
    );
    let measure = |what, arguments: &[&str]| {
        Measure::of_command(what, home.command().args(arguments).args(&flags))
    };
    measure("", &["run", "go"])?;
    let log = first_log(&home)?;
    let id = log.file_stem().and_then(|stem| stem.to_str()).context("the log has no name")?;
    Ok(vec![
        measure("100 edits of a file of 2,000 lines: `blame`", &["blame", "a.py", "--json"])?,
        measure(
            "… `bisect`, with `grep` as the check",
            &["bisect", id, "--check", "! grep -q broken a.py"],
        )?,
        measure("… `profile`", &["profile", id])?,
    ])
}

/// A long session in which each step reads a new 20 KB file. It fails if the log is
/// more than 1.2 times the bytes that were read.
fn reading(scale: usize) -> Result<Vec<Measure>> {
    let (home, steps, mut read) = (Home::new()?, 300 * scale, 0);
    for step in 0..steps {
        let line = |line| {
            format!("x{step:04}_{line:03} = sum(first_of_them, second_of_them, {})\n", line % 10)
        };
        let text: String = (0..400).map(line).collect();
        read += text.len();
        home.write(&format!("{step}.txt"), &text)?;
    }
    let mut flags = serve(move |step| match step < steps {
        true => Reply::Call("read_file", json!({"path": format!("{step}.txt")})),
        false => Reply::Say(END.into()),
    })?;
    flags.extend(["--context", "128000", "--max-steps", "9999"].map(String::from));
    let headless = |what, arguments: &[&str]| {
        Measure::of_command(what, home.command().args(arguments).args(&flags))
    };
    let run = headless("300 steps that each read 20 KB, headless", &["run", "go"])?;

    let log = first_log(&home)?;
    let ratio = log.metadata()?.len() as f64 / read as f64;
    eprintln!("The log of {steps} steps is {ratio:.2} times the bytes that were read.");
    ensure!(ratio <= 1.2, "the log is too large");

    let mut screen = Screen::open(&home, &flags, &["--continue"])?;
    let resumed = Measure::of("… resumed", screen.wait_for(END)?, &mut screen, TYPING)?;
    drop(screen);
    let resumed_headless = headless("… resumed, headless", &["run", "--continue", "more"])?;
    let id = log.file_stem().context("a log has no id")?;
    let mut export = home.command();
    export.arg("trace").arg(id).args(["--format", "html"]);
    let exported = Measure::of_command("… exported as HTML", &mut export)?;
    Ok(vec![run, resumed, resumed_headless, exported])
}

fn first_log(home: &Home) -> Result<PathBuf> {
    let logs = home.path().join(".local/share/stepglass/sessions");
    Ok(fs::read_dir(logs)?.next().context("no session was saved")??.path())
}

/// Measures a reply until the last chunk is shown. The reply is still open when the frame is timed.
fn streamed(what: &str, reply: impl Fn() -> Reply + Send + 'static) -> Result<Measure> {
    let home = Home::new()?;
    let mut screen = ready(&home, &serve(move |_| Reply::Unfinished(reply().into()))?, &[])?;
    Measure::of(what, screen.go("go\r", END)?, &mut screen, TYPING)
}

fn reply(scale: usize) -> Result<Vec<Measure>> {
    let section = format!(
        "## A heading\n\nProse with `code`, **bold** and a [link](a.md), long enough to be wrapped \
         in the chat.\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\n{}```\n\n",
        source(4, "sum")
    );
    let text = move || Reply::Say(section.repeat(80_000 * scale / section.len()) + END);
    Ok(vec![streamed("A reply of 80 KB, streamed", text)?])
}

fn code(scale: usize) -> Result<Vec<Measure>> {
    let text = move || Reply::Say(format!("```python\n{}{END}\n", source(2000 * scale, "sum")));
    Ok(vec![streamed("A code block of 2,000 lines, streamed", text)?])
}

fn preview(scale: usize) -> Result<Vec<Measure>> {
    let content = source(10_000 * scale, "sum") + END;
    let write = move || Reply::Call("write_file", json!({"path": "new.py", "content": content}));
    Ok(vec![streamed("The preview of a 200 KB write", write)?])
}

/// From the prompt to the review, and from accepting it to the answer.
fn reviewed(
    what: &str,
    before: &str,
    call: impl Fn() -> Reply + Send + 'static,
) -> Result<Vec<Measure>> {
    let home = Home::new()?;
    home.write("big.py", before)?;
    let model = serve(move |step| if step == 0 { call() } else { Reply::Say(END.into()) })?;
    let mut screen = ready(&home, &model, &[])?;
    let shown = screen.go("go\r", "REVIEW")?;
    screen.press("\t")?;
    screen.wait_for("y accept")?;
    let review = Measure::of(what, shown, &mut screen, SCROLLING)?;
    let written = Measure::of("… accepted", screen.go("a", END)?, &mut screen, TYPING)?;
    ensure!(fs::read_to_string(home.project.join("big.py"))? != before, "nothing was written");
    Ok(vec![review, written])
}

fn diff(scale: usize) -> Result<Vec<Measure>> {
    let replace = || Reply::Call("replace_pattern", json!({"query": "sum", "replacement": "max"}));
    reviewed("A diff of 20,000 lines, all changed", &source(20_000 * scale, "sum"), replace)
}

fn line(scale: usize) -> Result<Vec<Measure>> {
    let line = "[1, 'a'], ".repeat(100_000 * scale);
    let edit = || Reply::Call("edit_file", json!({"path": "big.py", "old": "old", "new": "new"}));
    let mut rows = reviewed("An edit in a line of 1 MB", &format!("old = [{line}]\n"), edit)?;

    let home = Home::new()?;
    home.write("big.py", &format!("{line}\n"))?;
    let model = serve(|step| match step {
        0 => Reply::Call("execute_command", json!({"command": "cat big.py"})),
        _ => Reply::Say(END.into()),
    })?;
    let mut screen = ready(&home, &model, &["--approve", "all"])?;
    let printed = screen.go("go\r", END)?;
    rows.push(Measure::of("That line, from a command", printed, &mut screen, TYPING)?);
    // All of it, at ten times the size, would be past the limit of a reply.
    let part = move || Reply::Say(format!("{}{END}", &line[..line.len() * 3 / 10]));
    rows.push(streamed("300 KB of that line, as a reply", part)?);
    Ok(rows)
}

fn project(scale: usize) -> Result<Vec<Measure>> {
    let home = Home::new()?;
    home.generate(50_000 * scale)?;
    let model = serve(|_| Reply::Unfinished(Reply::Say(END.into()).into()))?;
    let mut screen = Screen::open(&home, &model, &[])?;
    let launch = screen.wait_for("IDLE")?;
    let mut rows = vec![Measure::of("50,000 files: launch", launch, &mut screen, TYPING)?];
    let completed = screen.go("\x15@file_49999.r", "/file_49999.rs")?;
    rows.push(Measure::of("… `@` completion", completed, &mut screen, TYPING)?);
    let mapped = screen.go("\x15go\r", END)?;
    rows.push(Measure::of("… the first request, with its map", mapped, &mut screen, TYPING)?);
    screen.go("\x15\x1b", "Cancelled")?;
    for (number, what) in
        ["… a command, after the first checkpoint", "… a later one"].iter().enumerate()
    {
        let time =
            screen.go(&format!("\x15!echo ran$((1{number}))\r"), &format!("ran1{number}"))?;
        screen.wait_for("IDLE")?;
        rows.push(Measure::of(what, time, &mut screen, TYPING)?);
    }
    Ok(rows)
}

fn sessions(scale: usize) -> Result<Vec<Measure>> {
    let (home, count) = (Home::new()?, 1000 * scale);
    let model = reader(&home, 10)?;
    home.run(&Vec::from_iter(["run", "go"].into_iter().chain(model.iter().map(String::as_str))))?;
    let path = first_log(&home)?;
    let (log, id) = (fs::read_to_string(&path)?, path.with_extension(""));
    let id = id.file_name().and_then(|name| name.to_str()).context("a log has no id")?;
    for copy in (1..count).map(|number| format!("{number:08x}")) {
        let log = log.replace(id, &copy).replace(END, &format!("{END} mark{copy}"));
        fs::write(path.with_file_name(format!("{copy}.jsonl")), log)?;
    }

    let mut screen = Screen::open(&home, &model, &["--continue"])?;
    let resumed = screen.wait_for(END)?;
    let mut rows = vec![Measure::of("1,000 sessions: `--continue`", resumed, &mut screen, TYPING)?];
    let listed = screen.go("\x0f", &format!("{count} in this project"))?;
    // Each log is read for its preview meanwhile.
    screen.wait_for("In all")?;
    rows.push(Measure::of("… listed", listed, &mut screen, SCROLLING)?);
    let found = screen.go("mark00000007", " 1 in this project")?;
    rows.push(Measure::of("… searched", found, &mut screen, TYPING)?);
    Ok(rows)
}

/// A log in the format of Claude Code, in which each step reads 10 KB that the log holds twice.
fn import(scale: usize) -> Result<Vec<Measure>> {
    let (home, text) = (Home::new()?, source(450, "sum"));
    let path = home.path().join("log.jsonl");
    let mut log = BufWriter::new(File::create(&path)?);
    let mut add = |role: &str, id: usize, content: Value, result: Value| {
        let message = json!({"id": id.to_string(), "role": role, "content": content});
        writeln!(log, "{}", json!({"type": role, "message": message, "toolUseResult": result}))
    };
    add("user", 0, "go".into(), Value::Null)?;
    for step in 1..=1000 * scale {
        let (id, input) = (format!("t{step}"), json!({"file_path": format!("{step}.py")}));
        let call = json!([{"type": "tool_use", "id": id, "name": "Read", "input": input}]);
        add("assistant", step, call, Value::Null)?;
        let result = json!([{"type": "tool_result", "tool_use_id": id, "content": text}]);
        add("user", step, result, json!({"file": {"content": text}}))?;
    }
    add("assistant", 0, json!([{"type": "text", "text": END}]), Value::Null)?;
    log.flush()?;
    let what = "Another agent's log of 20 MB: `import`";
    let imported = Measure::of_command(what, home.command().arg("import").arg(path))?;
    let log = first_log(&home)?;
    let id = log.file_stem().and_then(|stem| stem.to_str()).context("the log has no name")?;
    let mut screen = Screen::open(&home, &[], &["--resume", id])?;
    Ok(vec![imported, Measure::of("… opened", screen.wait_for(END)?, &mut screen, SCROLLING)?])
}
