//! The system's own tool for the clipboard.

use std::process::Stdio;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(2);

/// Each clipboard tool, after the variable that must be set for it to reach a clipboard.
const TOOLS: [(&str, &[&str]); 6] = [
    ("WAYLAND_DISPLAY", &["wl-copy"]),
    ("DISPLAY", &["xclip", "-selection", "clipboard"]),
    ("DISPLAY", &["xsel", "--clipboard", "--input"]),
    ("PATH", &["pbcopy"]),
    ("WSL_DISTRO_NAME", &["clip.exe"]),
    ("TMUX", &["tmux", "load-buffer", "-w", "-"]),
];

/// The command lines of the tools that have a clipboard to reach.
fn usable() -> impl Iterator<Item = &'static [&'static str]> {
    TOOLS.into_iter().filter_map(|(variable, words)| std::env::var_os(variable).and(Some(words)))
}

/// The first tool that is installed and has a clipboard to reach.
pub fn clipboard_tool() -> Option<&'static str> {
    usable().map(|words| words[0]).find(|name| super::is_installed(name))
}

/// Copies `text`, and returns the name of the tool that took it, if one did.
pub async fn copy(text: &str) -> Option<&'static str> {
    for words in usable() {
        // A tool may stay behind to serve the clipboard, so it gets a file and no pipe to hold open.
        let mut command = super::attached(words);
        command.stdin(super::input_file(text).ok()?).stdout(Stdio::null()).stderr(Stdio::null());
        let status = tokio::time::timeout(TIMEOUT, command.status()).await;
        if matches!(status, Ok(Ok(status)) if status.success()) {
            return Some(words[0]);
        }
    }
    None
}
