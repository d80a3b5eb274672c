//! The command that prints a provider's key.

use std::collections::BTreeMap;
use std::io;
use std::process::{Output, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::config::{Endpoint, Keys};

/// Long enough to type a password.
const PATIENCE: Duration = Duration::from_secs(120);
/// Of its output, and of its errors. After that the pipe is closed.
const LONGEST: u64 = 64 << 10;

/// By command. Each is run once, as it may ask for a fingerprint or a password.
static PRINTED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// `endpoint` with its key, if that comes from a command.
pub fn unlock(mut endpoint: Endpoint) -> anyhow::Result<Endpoint> {
    let Some(command) = endpoint.key_command.take() else {
        return Ok(endpoint);
    };
    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !printed.contains_key(&command) {
        let output = output_of(&command, PATIENCE)?;
        let [said, complaint] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        ensure!(
            output.status.success(),
            "api_key_command ended with {}: {}. Try it in a shell.",
            output.status,
            crate::plain::gist(&complaint, 300)
        );
        // `pass` prints notes below the password.
        let key = said.trim_start().lines().next().unwrap_or("").trim();
        ensure!(
            !key.is_empty() && key.bytes().all(|it| it.is_ascii_graphic()),
            "api_key_command printed no key. Its first line has to be the key alone."
        );
        Keys::note(key);
        printed.insert(command.clone(), key.into());
    }
    Ok(Endpoint {
        key: printed.get(&command).cloned(),
        key_variable: "api_key_command".into(),
        ..endpoint
    })
}

/// Unlike other programs it keeps the user's terminal, to ask for a password there.
fn output_of(command: &str, limit: Duration) -> anyhow::Result<Output> {
    let run = async {
        let mut child = Command::new("/bin/sh")
            .args(["-c", command])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let (stdout, stderr) = (start_of(child.stdout.take()), start_of(child.stderr.take()));
        let (status, stdout, stderr) = tokio::try_join!(child.wait(), stdout, stderr)?;
        io::Result::Ok(Output { status, stdout, stderr })
    };
    let wait = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let output = runtime.block_on(async { tokio::time::timeout(limit, run).await });
        let late = |_| {
            anyhow!("api_key_command did not end within {} s. Try it in a shell.", limit.as_secs())
        };
        output.map_err(late)?.context("cannot run api_key_command")
    };
    // The caller's thread may be in a runtime already.
    let joined = std::thread::scope(|scope| scope.spawn(wait).join());
    joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.ok_or(io::ErrorKind::BrokenPipe)?.take(LONGEST).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_hangs_or_floods_is_ended() {
        let hung = output_of("exec sleep 600", Duration::from_millis(50)).unwrap_err();
        assert!(hung.to_string().contains("did not end within"));
        let flood = output_of("yes", PATIENCE).unwrap();
        assert!(!flood.status.success() && flood.stdout.len() as u64 == LONGEST);
    }
}
