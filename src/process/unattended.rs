//! The variables that keep a command out of a pager or an editor that nobody has asked for.

const PAGERS: [&str; 5] = ["PAGER", "GIT_PAGER", "MANPAGER", "GH_PAGER", "SYSTEMD_PAGER"];
const EDITORS: [&str; 4] = ["EDITOR", "VISUAL", "GH_EDITOR", "HGEDITOR"];

pub fn pagers() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGERS.into_iter().map(|name| (name, "cat"))
}

/// The editors for the model's command `line`. Each takes the text as it is, and so lets the command go on.
/// git's own variables outrank all else, so they are not set where the line names an editor in a weaker way.
pub fn editors(line: &str) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
    let settings = line.to_lowercase();
    let assigns = |name: &str| {
        line.split([' ', ';', '&', '(', '\n'])
            .any(|word| word.strip_prefix(name).is_some_and(|rest| rest.starts_with('=')))
    };
    let names_editor = settings.contains("core.editor=") || assigns("EDITOR") || assigns("VISUAL");
    let names_sequence_editor =
        settings.contains("sequence.editor=") || names_editor || assigns("GIT_EDITOR");
    let git = [("GIT_EDITOR", names_editor), ("GIT_SEQUENCE_EDITOR", names_sequence_editor)];
    let git = git.into_iter().filter(|(_, is_named)| !is_named).map(|(name, _)| name);
    EDITORS.into_iter().chain(git).map(|name| (name, "true"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_editor_that_the_line_asks_for_is_not_overruled() {
        let of_git = |line| {
            Vec::from_iter(
                editors(line).map(|(name, _)| name).filter(|name| name.starts_with("GIT")),
            )
        };
        assert_eq!(of_git("git rebase -i HEAD~2"), ["GIT_EDITOR", "GIT_SEQUENCE_EDITOR"]);
        assert_eq!(of_git("git -c sequence.editor='sed -i 1d' rebase -i"), ["GIT_EDITOR"]);
        assert!(of_git("EDITOR=./write git commit").is_empty());
    }
}
