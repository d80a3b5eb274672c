//! The variables that keep a command out of a pager or an editor that nobody has asked for.

use tokio::process::Command;

const PAGERS: [&str; 5] = ["PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "SYSTEMD_PAGER"];
const EDITORS: [&str; 4] = ["EDITOR", "VISUAL", "GH_EDITOR", "HGEDITOR"];
/// git's own variables outrank the user's config. git gives them to a shell, so each can stand for the
/// editor that a command line names in a weaker way. Only a setting on the line cannot be reached so.
const OF_GIT: [(&str, &str, &str); 2] = [
    ("GIT_EDITOR", "core.editor=", "$EDITOR"),
    (
        "GIT_SEQUENCE_EDITOR",
        "sequence.editor=",
        r#"edit() { sh -c "$(git var GIT_EDITOR) \"\$@\"" sh "$@"; }; edit"#,
    ),
];

pub fn pagers() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGERS.into_iter().map(|name| (name, "cat"))
}

/// Gives the `command` for the model's `line` an editor that takes the text as it is, unless the line names its own.
pub fn set_editors(command: &mut Command, line: &str) {
    command.envs(EDITORS.map(|name| (name, "true")));
    for (variable, setting, editor) in OF_GIT {
        match line.to_lowercase().contains(setting) {
            true => command.env_remove(variable),
            false => command.env(variable, editor),
        };
    }
}
