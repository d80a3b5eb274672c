//! The user's web browser.

use std::process::{Command, Stdio};

use crate::os;

/// Starts to show the page at `address`, if there is a browser. The user is given the address too.
pub fn open_in_browser(address: &str) {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|it| os::env_var(it).is_some());
    let usual =
        if cfg!(target_os = "macos") { Some("open") } else { has_desktop.then_some("xdg-open") };
    let Some(browser) = os::env_var("BROWSER").or(usual.map(String::from)) else { return };
    // A shell starts it, so that the variable may hold arguments.
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("{browser} \"$1\""), "sh", address]);
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}
