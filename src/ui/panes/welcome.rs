//! What the chat shows before the first prompt.

use std::fmt::Write;

use crate::bus::Approve;
use crate::ui::Launch;

const READY: &str = "\
# stepglass

Say what you want done in `{project}`.

You see each step as it happens. {promise} `/undo` takes a turn back.

`Enter` sends, `Ctrl+G` pauses, `F4` inspects a step, `Esc` cancels, and `?` lists the keys.";

const NO_MODEL: &str = "\
# No model is set up yet

Leave with `Ctrl+C`, and start again with a local model in Ollama:
```
ollama pull qwen3:8b
stepglass --model qwen3:8b
```

Or with a hosted one, with its key in `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`:
```
stepglass --provider openai-responses --model NAME
stepglass --provider anthropic --model NAME
```

For another OpenAI-compatible server, set `BASE_URL`, `MODEL_NAME` and `API_KEY`.";

/// As Markdown.
pub fn text(launch: &Launch) -> String {
    let literal = |text: &str| crate::plain::gist(text, 400).replace('`', "'");
    if launch.model.is_none() {
        let mut text = NO_MODEL.to_owned();
        let _ = write!(
            text,
            "\n\nTo keep a choice, put `model = \"NAME\"` in `{}`.",
            literal(&launch.config_file)
        );
        return text;
    }
    let promise = match launch.approve {
        _ if launch.dry_run => "This is a **dry run**: changes and commands are only shown.".into(),
        Approve::None => "Nothing is written or run until you approve it.".into(),
        mode => format!("In this mode **{}**.", mode.meaning()),
    };
    READY.replace("{promise}", &promise).replace("{project}", &literal(&launch.project))
}
