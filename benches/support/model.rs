//! A scripted chat-completions server on loopback, which sends as fast as it is read.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::{TcpListener, TcpStream};

use anyhow::Result;
use serde_json::{Value, json};

/// About one token.
const CHUNK_BYTES: usize = 4;

pub enum Reply {
    Say(String),
    Call(&'static str, Value),
    /// It stays open after its last chunk, so that the screen can be measured in mid-stream.
    Unfinished(Box<Reply>),
}

/// Gives the flags that name it. `script` is given the number of each step, from 0.
pub fn serve(script: impl Fn(usize) -> Reply + Send + 'static) -> Result<Vec<String>> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/v1", listener.local_addr()?);
    std::thread::spawn(move || {
        let (mut steps, mut open) = (0.., Vec::new());
        for stream in listener.incoming().flatten() {
            let mut next = || script(steps.next().unwrap_or_default());
            open.extend(answer(&stream, &mut next).is_ok_and(|ended| !ended).then_some(stream));
        }
    });
    Ok(["--provider", "openai", "--base-url", &url, "--model", "m"].map(String::from).into())
}

/// Whether the reply has ended.
fn answer(stream: &TcpStream, next: &mut dyn FnMut() -> Reply) -> Result<bool> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut head)? > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.unwrap_or("0").parse()?];
    reader.read_exact(&mut body)?;

    let mut out = BufWriter::new(stream);
    if !head.starts_with("POST /v1/chat/completions") {
        write!(out, "HTTP/1.1 404 Not Found\r\nConnection: close\r\n\r\n")?;
        return Ok(true);
    }
    write!(out, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")?;
    // A request with no tools asks for a summary.
    let is_step = memchr::memmem::find(&body, b"\"tools\":").is_some();
    match if is_step { next() } else { Reply::Say("Notes.".into()) } {
        Reply::Unfinished(reply) => send(&mut out, &reply).map(|()| false),
        reply => {
            send(&mut out, &reply)?;
            let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
            write!(out, "data: {end}\n\ndata: [DONE]\n\n")?;
            Ok(true)
        }
    }
}

fn send(out: &mut impl Write, reply: &Reply) -> Result<()> {
    let (text, opening, closing) = match reply {
        Reply::Unfinished(reply) => return send(out, reply),
        Reply::Say(text) => (text.clone(), r#"{"content":"#, "}"),
        Reply::Call(name, arguments) => {
            let call = json!({"index": 0, "id": "call", "function": {"name": name}});
            write!(out, "data: {}\n\n", json!({"choices": [{"delta": {"tool_calls": [call]}}]}))?;
            (arguments.to_string(), r#"{"tool_calls":[{"index":0,"function":{"arguments":"#, "}}]}")
        }
    };
    for chunk in text.as_bytes().chunks(CHUNK_BYTES) {
        let chunk = json!(str::from_utf8(chunk)?);
        write!(out, "data: {{\"choices\":[{{\"delta\":{opening}{chunk}{closing}}}]}}\n\n")?;
    }
    Ok(())
}
