//! The system's own tool for the clipboard.

use std::io::{Seek, Write};
use std::process::Stdio;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);

/// Each with the variable without which it has no clipboard to reach.
const TOOLS: [(&str, &[&str]); 6] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--clipboard", "--input"]),
    ("PATH", &["pbcopy"]),
    ("WSL_DISTRO_NAME", &["clip.exe"]),
    ("TMUX", &["tmux", "load-buffer", "-w", "-"]),
];

/// The first that is installed and has a clipboard to reach.
pub fn clipboard_tool() -> Option<&'static str> {
    let path = std::env::var_os("PATH")?;
    let usable = TOOLS.iter().filter(|(variable, _)| std::env::var_os(variable).is_some());
    usable
        .map(|(_, words)| words[0])
        .find(|name| std::env::split_paths(&path).any(|it| it.join(name).is_file()))
}

/// Gives the name of the tool that took `text`, if one did.
pub async fn copy(text: &str) -> Option<&'static str> {
    // A tool may stay behind to serve the clipboard, so it gets a file and no pipe to hold open.
    let mut file = tempfile::tempfile().ok()?;
    file.write_all(text.as_bytes()).ok()?;
    for (_, words) in TOOLS.iter().filter(|(variable, _)| std::env::var_os(variable).is_some()) {
        file.rewind().ok()?;
        let mut command = tokio::process::Command::new(words[0]);
        command
            .args(&words[1..])
            .stdin(file.try_clone().ok()?)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let status = tokio::time::timeout(PATIENCE, command.kill_on_drop(true).status()).await;
        if matches!(status, Ok(Ok(status)) if status.success()) {
            return Some(words[0]);
        }
    }
    None
}
