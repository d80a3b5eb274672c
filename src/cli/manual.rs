//! `stepglass completions` and `stepglass man`, both made from the arguments themselves.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Arguments, EXAMPLES, print};

pub const COMPLETIONS: &str = "\
Examples:
  stepglass completions bash > ~/.local/share/bash-completion/completions/stepglass
  stepglass completions zsh > ~/.zfunc/_stepglass
  stepglass completions fish > ~/.config/fish/completions/stepglass.fish";

const FILES: &str = r#".SH ENVIRONMENT
OLLAMA_HOST, OPENAI_API_KEY, OPENAI_BASE_URL, ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL; BASE_URL with MODEL_NAME, and API_KEY;
STEPGLASS_PROFILE, STEPGLASS_LOCAL_SERVERS, HF_ENDPOINT, HF_TOKEN, VISUAL, EDITOR, NO_COLOR; and curl's variables for proxies and certificates.
.SH FILES
.TP
~/.config/stepglass/config.toml, .stepglass.toml
Your settings, and the project's.
.TP
AGENTS.md
Instructions for the model. It is read from the project, and from beside your settings.
.TP
~/.local/share/stepglass
Sessions and checkpoints.
"#;

pub fn completions(shell: Shell) -> u8 {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "stepglass", &mut script);
    print::status(print::exactly(&script))
}

/// Prints the man page, with each command's own arguments in it.
pub fn page() -> anyhow::Result<u8> {
    let (command, mut page) = (Arguments::command(), Vec::new());
    let whole = Man::new(command.clone());
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    whole.render_description_section(&mut page)?;
    whole.render_options_section(&mut page)?;
    let literal = |text: &str| {
        text.replace('\\', "\\e").lines().map(|line| format!("\\&{line}\n")).collect::<String>()
    };
    page.extend(b".SH COMMANDS\n");
    for subcommand in command.get_subcommands() {
        let name = format!("stepglass {}", subcommand.get_name());
        let named = subcommand.clone().bin_name(&name);
        let help = named.disable_help_flag(true).term_width(72).render_help().to_string();
        write!(page, ".SS {name}\n.nf\n{}.fi\n", literal(&help))?;
    }
    let examples = literal(EXAMPLES.trim_start_matches("Examples:\n"));
    write!(page, "{FILES}.SH EXAMPLES\n.nf\n{examples}.fi\n")?;
    Ok(print::status(print::exactly(&page)))
}
