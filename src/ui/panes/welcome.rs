//! What the chat shows before the first prompt.

use crate::bus::Approve;
use crate::locale::tr;
use crate::ui::keymap::{Act, DebugAct, usual_key};

/// As Markdown.
pub fn text(project: &str, has_model: bool, approve: Approve, dry_run: bool) -> String {
    let promise = match approve {
        _ if dry_run => "This is a **dry run**: changes and commands are only shown.".into(),
        Approve::None => "Nothing is written or run until you approve it.".into(),
        mode => format!("In this mode **{}**.", mode.meaning()),
    };
    let [send, pause, inspect, cancel] =
        [Act::Send, Act::Debug(DebugAct::Pause), Act::Debug(DebugAct::Inspect), Act::Cancel]
            .map(usual_key);
    let paragraphs = [
        match has_model {
            true => format!(
                "Say what you want done in `{}`.",
                crate::plain::one_line(project, 400).replace('`', "'")
            ),
            false => "No model is set up yet. `/setup` chooses one.".into(),
        },
        format!("You see each step as it happens. {promise} `/undo` takes a turn back."),
        "`/` lists the commands, `@` attaches a file, and `!` runs a command of your own.".into(),
        format!(
            "`{send}` sends, `{pause}` pauses, `{inspect}` inspects a step, and `{cancel}` cancels."
        ),
        "New here? `/tour` takes two minutes.".into(),
    ];
    paragraphs.iter().fold("# stepglass".into(), |text, it| format!("{text}\n\n{}", tr(it)))
}
