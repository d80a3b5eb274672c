//! How logs grow, and how fast they list and open: `cargo bench --bench sessions`. The sessions are
//! made by the real binary, with a scripted model that reads one page of a file in each step.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use portable_pty::{CommandBuilder, PtySize, native_pty_system};
use serde_json::json;

const BINARY: &str = env!("CARGO_BIN_EXE_stepglass");
const ANSWER: &str = "Finished";
const LINES: usize = 20;

fn main() -> Result<()> {
    for steps in [500, 5000] {
        let home = tempfile::tempdir()?;
        let (id, url, sent) = record(home.path(), steps)?;
        let size = fs::metadata(logs(home.path())?.join(format!("{id}.jsonl")))?.len() as usize;
        println!(
            "{steps} steps: the log has {size} bytes, {} a step; the requests had {sent}",
            size / steps
        );
        let last = steps.to_string();
        time("  the last step", || run(home.path(), &["trace", &id, "--step", &last], ANSWER))?;
        time("  its request", || run(home.path(), &["trace", &id, "--request"], "messages"))?;
        time("  on the screen", || {
            resume(home.path(), &["--resume", &id, "--base-url", &url, "--model", "m"])
        })?;
    }
    for count in [1000, 10_000] {
        let home = tempfile::tempdir()?;
        let (id, ..) = record(home.path(), 10)?;
        let logs = logs(home.path())?;
        let log = fs::read_to_string(logs.join(format!("{id}.jsonl")))?;
        for copy in (1..count).map(|it| format!("{it:08x}")) {
            fs::write(logs.join(format!("{copy}.jsonl")), log.replace(&id, &copy))?;
        }
        println!("{count} sessions of 10 steps");
        time("  listed", || run(home.path(), &["sessions"], "00000001"))?;
        time("  searched", || run(home.path(), &["sessions", "--search", "line_150"], "00000001"))?;
    }
    Ok(())
}

fn logs(home: &Path) -> Result<std::path::PathBuf> {
    let places = [".local/share", "Library/Application Support"]
        .map(|it| home.join(it).join("stepglass/sessions"));
    places.into_iter().find(|it| it.exists()).context("no session was saved")
}

fn time(what: &str, work: impl Fn() -> Result<Duration>) -> Result<()> {
    let mut times = (0..7).map(|_| work()).collect::<Result<Vec<_>>>()?;
    times.sort();
    println!("{what}: {:.0?}", times[3]);
    Ok(())
}

fn stepglass(home: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new(BINARY)
        .args(arguments)
        .current_dir(home.join("project"))
        .env_clear()
        .env("HOME", home)
        .output()?;
    ensure!(output.status.success(), "{arguments:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

fn run(home: &Path, arguments: &[&str], expected: &str) -> Result<Duration> {
    let began = Instant::now();
    ensure!(stepglass(home, arguments)?.contains(expected), "{arguments:?} gave no {expected}");
    Ok(began.elapsed())
}

/// From the launch until the answer is drawn.
fn resume(home: &Path, arguments: &[&str]) -> Result<Duration> {
    let pty = native_pty_system().openpty(PtySize { rows: 45, cols: 160, ..PtySize::default() })?;
    let mut command = CommandBuilder::new(BINARY);
    command.args(arguments);
    command.cwd(home.join("project"));
    command.env_clear();
    command.env("HOME", home);
    let (mut reader, began) = (pty.master.try_clone_reader()?, Instant::now());
    let mut child = pty.slave.spawn_command(command)?;
    drop(pty.slave);
    let (mut seen, mut buffer) = (Vec::new(), [0; 1 << 16]);
    while memchr::memmem::find(&seen, ANSWER.as_bytes()).is_none() {
        let count = reader.read(&mut buffer)?;
        ensure!(count > 0, "it ended: {}", seen.escape_ascii());
        seen.extend(&buffer[..count]);
    }
    let spent = began.elapsed();
    child.kill().and_then(|()| child.wait())?;
    Ok(spent)
}

/// Gives the session's id, the server's address, and the bytes of all requests.
fn record(home: &Path, steps: usize) -> Result<(String, String, usize)> {
    let text: String =
        (0..steps * LINES).map(|it| format!("    line_{it} = compute(first, second)\n")).collect();
    fs::create_dir(home.join("project"))?;
    for (index, lines) in Vec::from_iter(text.split_inclusive('\n')).chunks(50 * LINES).enumerate()
    {
        fs::write(home.join(format!("project/{index}.py")), lines.concat())?;
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}", listener.local_addr()?);
    let server = std::thread::spawn(move || {
        let (mut step, mut sent) = (0, 0);
        while step < steps {
            sent += answer(listener.accept()?.0, &mut step, steps)?;
        }
        anyhow::Ok(sent)
    });
    let flags = ["--base-url", &url, "--model", "m", "--context", "32000", "--protocol", "native"];
    stepglass(home, &[&["run", "read it all", "--max-steps", "9999"], &flags[..]].concat())?;
    let sent = server.join().ok().context("the server failed")??;
    Ok((stepglass(home, &["sessions"])?[..8].into(), url, sent))
}

/// As Ollama would. A request with no tools asks for a summary.
fn answer(mut stream: TcpStream, step: &mut usize, steps: usize) -> Result<usize> {
    let (mut reader, mut head) = (BufReader::new(&stream), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap_or("0");
    let mut body = vec![0; length.parse()?];
    reader.read_exact(&mut body)?;
    let arguments = json!({"path": format!("{}.py", *step / 50), "offset": *step % 50 * LINES + 1, "limit": LINES});
    let is_step = memchr::memmem::find(&body, b"\"tools\":").is_some();
    *step += usize::from(is_step);
    let message = match is_step && *step < steps {
        true => {
            json!({"content": "Reading on.", "tool_calls": [{"function": {"name": "read_file", "arguments": arguments}}]})
        }
        false => json!({"content": if is_step { ANSWER } else { "Notes." }}),
    };
    let reply = format!("{}\n", json!({"message": message, "done": true, "done_reason": "stop"}));
    let status = if head.starts_with("POST /api/chat") { 200 } else { 404 };
    let whole = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{reply}",
        reply.len()
    );
    stream.write_all(whole.as_bytes())?;
    Ok(body.len())
}
