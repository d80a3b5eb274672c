//! The command that prints a provider's key.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, ensure};

use crate::config::{Endpoint, Keys};

/// By command. Each is run once, as it may ask for a fingerprint or a password.
static PRINTED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// `endpoint` with its key, if that comes from a command.
pub fn unlock(mut endpoint: Endpoint) -> anyhow::Result<Endpoint> {
    let Some(command) = endpoint.key_command.take() else {
        return Ok(endpoint);
    };
    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !printed.contains_key(&command) {
        let output = Command::new("/bin/sh")
            .args(["-c", &command])
            .stdin(Stdio::null())
            .output()
            .context("cannot run api_key_command")?;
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
