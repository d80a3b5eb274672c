//! `stepglass doctor`: checks each thing that has to work, and gives the fix where it does not.

mod conversation;
mod extensions;

use anyhow::Context;
use clap::Args;

use super::{BAD_USAGE, Flags, NOT_FINISHED, print};
use crate::bus::ProgressHandle;
use crate::config::{ColorDepth, Endpoint, Folders, KnownSecrets, Layer, Provider, Settings};
use crate::engine::{self, Engine, Library, Lookup, Model};
use crate::host::{self, Project};
use crate::locale::{self, padded, t};
use crate::memory::Memory;
use crate::model::{Backend, Capabilities, ModelError};
use crate::problem::Problem;
use crate::process::{self, Sandbox};
use crate::setup::{Fit, Setup, how_to_get_ollama};
use crate::{os, plain, ui};

/// The window, in tokens, below which doctor warns. The instructions and tools take about 1,500.
const SMALL_WINDOW: u32 = 8192;
const USELESS_WINDOW: u32 = 2048;

/// The result of one check. A warning and a failure each hold a problem and its fix.
#[derive(Debug, PartialEq)]
enum Finding {
    Passed(String),
    Warning(String, String),
    Failed(String, String),
}

use Finding::{Failed, Passed, Warning};

impl From<anyhow::Error> for Finding {
    fn from(error: anyhow::Error) -> Self {
        match (error.downcast_ref(), error.downcast_ref()) {
            (Some(Problem { cause, fix }), _) => Failed(cause.clone(), fix.clone()),
            (_, Some(ModelError { cause, advice, .. })) => Failed(cause.clone(), advice.clone()),
            _ => Failed(format!("{error:#}"), t!("doctor-run-again")),
        }
    }
}

/// Prints each finding as it is made, and keeps the exit status.
struct Report {
    status: u8,
}

impl Report {
    /// Prints `finding` beside its subject, which is given as a message id.
    fn add(&mut self, subject: &str, finding: Finding) {
        let (mark, text, fix, status) = match finding {
            Passed(text) => ("✓", text, None, 0),
            Warning(text, fix) => ("!", text, Some(fix), 0),
            Failed(text, fix) => ("✗", text, Some(fix), NOT_FINISHED),
        };
        self.status = self.status.max(status);
        let lead = format!("{mark} {}", padded(&locale::text(subject), 10));
        let mut lines = print::hanging(&lead, &plain::one_line(&text, 2000));
        lines.extend(
            fix.map(|fix| print::hanging(&format!("{:12}{} ", "", t!("doctor-fix")), &fix)),
        );
        let _ = print::out(&lines);
    }

    /// Prints a `finding` after which there is nothing more to learn of the model.
    fn fail(&mut self, subject: &str, finding: Finding) -> Option<Capabilities> {
        self.add(subject, finding);
        None
    }
}

#[derive(Args)]
pub struct Doctor {
    /// Also hold a short conversation with the model, and judge two prompts, a tool call, reasoning and caching. It takes about 15,000 tokens
    #[arg(long)]
    conversation: bool,
}

impl Doctor {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        check_all(flags, self.conversation)
    }
}

fn check_all(flags: &Flags, with_conversation: bool) -> anyhow::Result<u8> {
    let options = flags.options();
    let loaded = Project::open(&options).and_then(|project| {
        ui::remap(&project.settings.keys, &project.settings.config_file).map(|()| project)
    });
    let from_flags = flags.settings.appearance(&Layer::default());
    let look = loaded.as_ref().map_or(from_flags, |project| project.settings.look);
    locale::set_language(look.language);
    let mut report = Report { status: if loaded.is_ok() { 0 } else { BAD_USAGE } };
    let project = loaded.map_err(|error| report.add("doctor-config", error.into())).ok();
    let (settings, mut model) = (project.as_ref().map(|project| project.settings.clone()), None);
    if let Some(settings) = settings.clone() {
        let file = settings.config_file.display().to_string();
        let text = if settings.config_file.exists() { file } else { t!("doctor-no-config", file) };
        report.add("doctor-config", Passed(text));
        for notice in &settings.notices {
            report.add("doctor-config", Warning(notice.clone(), "stepglass trust".into()));
        }
        if let Some(agent) = project.as_ref().and_then(|it| it.external_agent(&options, &[])) {
            let command = KnownSecrets::all().masked(agent.command()).into_owned();
            let found = Passed(t!("doctor-agent.found", command));
            report.add("doctor-agent", agent.check_installed().map_or_else(Into::into, |()| found));
        } else {
            let setup = Setup { settings, progress: ProgressHandle::default(), dry_run: true };
            model = host::runtime()?.block_on(check_model(&setup, &mut report));
        }
    }
    report.add("doctor-memory", memory(settings.as_ref()));
    let unwritable = |error| Failed(format!("{error:#}"), t!("doctor-storage.fix"));
    report.add("doctor-storage", writable_data_folder().map_or_else(unwritable, Passed));
    report.add("doctor-terminal", terminal(look.depth));
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(os::env_var);
    if !locale.unwrap_or_default().to_lowercase().replace('-', "").contains("utf8") {
        report.add("doctor-terminal", Warning(t!("doctor-not-utf8"), "export LANG=C.UTF-8".into()));
    }
    let is_wanted = settings.map_or(flags.sandbox, |settings| options.wants_sandbox(&settings));
    report.add("doctor-sandbox", sandbox(is_wanted));
    project.iter().try_for_each(extensions::list)?;
    let Some((project, model)) = project.zip(model) else { return Ok(report.status) };
    if !with_conversation {
        let _ = print::out(&format!("\n{}\n", t!("doctor-try-conversation")));
    } else if let Some(interrupted) = conversation::check(&project, &model, &mut report)? {
        return Ok(interrupted);
    }
    Ok(report.status)
}

/// Checks the key, the server, the model, whether the model fits in memory, and its window. Returns
/// what the model can do, if it has answered.
async fn check_model(setup: &Setup, report: &mut Report) -> Option<Capabilities> {
    let settings = &setup.settings;
    let (Some(server), Some(Endpoint { model, .. })) = (settings.server(), &settings.endpoint)
    else {
        let is_local = settings.server().is_some_and(|server| server.provider == Provider::Local);
        if !is_local {
            report.add("doctor-server", any_server(setup).await);
        }
        let fix = if is_local { "stepglass setup local" } else { "stepglass setup" };
        report.add("doctor-model", Failed(t!("doctor-no-model"), fix.into()));
        report.status = BAD_USAGE;
        return None;
    };
    if server.provider == Provider::Local {
        return check_local(setup, model, report).await;
    }
    let listing = match setup.list(server.clone()).await {
        Ok(listing) => listing,
        Err(error) => return report.fail("doctor-key", error.into()),
    };
    // Some servers list nothing, and answer all the same.
    let tested = match (setup.test(&server, model).await, listing.absent_ollama()) {
        (Err(_), Some(absent)) => {
            return report.fail("doctor-server", Failed(absent, how_to_get_ollama()));
        }
        (Err(error), _) if !listing.answers() => return report.fail("doctor-server", error.into()),
        (Err(error), _) => error.into(),
        (Ok(time), _) => Passed(t!("setup-answered", model, time)),
    };
    report.add("doctor-server", Passed(t!("doctor-server-answers", address = &listing.address)));
    let has_answered = matches!(tested, Passed(_));
    report.add("doctor-model", tested);
    let name = model.trim_end_matches(":latest");
    if let Some(listed) =
        listing.models().find(|other| other.name.trim_end_matches(":latest") == name)
        && listing.fit(listed, Memory::now()) == Some(Fit::TooLarge)
    {
        let text = t!("doctor-too-large", model, size = plain::size(listed.bytes.unwrap_or(0)));
        report.add("doctor-memory", Warning(text, t!("doctor-too-large.fix")));
    }
    let client = setup.client(&server, model).await.ok()?;
    let capabilities = client.capabilities().await.unwrap_or_else(|| client.assumed());
    report.add("doctor-context", context(settings.context, &capabilities));
    has_answered.then_some(capabilities)
}

/// Checks that a local model is here and fits, that an engine runs it, and its window.
async fn check_local(setup: &Setup, name: &str, report: &mut Report) -> Option<Capabilities> {
    let settings = &setup.settings;
    let backend = match engine::backend(settings.endpoint.clone()?, settings) {
        Ok(backend) => backend,
        Err(error) => return report.fail("doctor-model", error.into()),
    };
    let Ok(Lookup::Here(model)) = Model::look_up(name, &Library::of(settings)) else { return None };
    if let Err(error) = Engine::new(model.clone(), settings).check_model().await {
        return report.fail("doctor-model", error.into());
    }
    let (started, time) = match setup.try_local(model).await {
        Ok(tried) => tried,
        Err(error) => return report.fail("doctor-engine", error.into()),
    };
    for failure in started.passed_over {
        report.add("doctor-engine", Warning(failure, t!("doctor-engine.fix")));
    }
    let program = started.program.map(|path| path.display().to_string());
    report.add("doctor-engine", Passed(program.unwrap_or(t!("doctor-engine-shared"))));
    report.add("doctor-model", Passed(t!("setup-answered", model = name, time)));
    let capabilities = backend.capabilities().await?;
    report.add("doctor-context", context(settings.context, &capabilities));
    Some(capabilities)
}

/// Checks that the configured server answers, or else any on this machine.
async fn any_server(setup: &Setup) -> Finding {
    let listings = match setup.settings.server() {
        Some(server) => Vec::from_iter(setup.list(server).await),
        None => setup.search().await,
    };
    match listings.iter().find(|listing| listing.answers()) {
        Some(listing) => Passed(t!("doctor-server-answers", address = &listing.address)),
        None => Warning(t!("setup-no-server"), t!("doctor-no-server")),
    }
}

/// Checks the context window. `asked` is the one that the user has set.
fn context(asked: Option<u32>, model: &Capabilities) -> Finding {
    let Some(wanted) = asked.or(model.window) else {
        return Passed(t!("doctor-window-unknown"));
    };
    let window = wanted.min(model.largest_window.unwrap_or(u32::MAX));
    let can_grow = model.largest_window >= Some(SMALL_WINDOW);
    let raise = if can_grow { t!("doctor-raise-context") } else { t!("doctor-raise-window") };
    match window {
        ..=USELESS_WINDOW => Failed(t!("doctor-window-useless", window), raise),
        _ if window < SMALL_WINDOW => Warning(t!("doctor-window-small", window), raise),
        _ if asked > Some(window) => {
            Warning(t!("doctor-window-less", wanted, window), t!("doctor-window-less.fix"))
        }
        _ => Passed(t!("doctor-window", window)),
    }
}

fn memory(settings: Option<&Settings>) -> Finding {
    let Some(Memory { free, total }) = Memory::now() else {
        return Passed(t!("doctor-memory-unknown"));
    };
    let text = t!("doctor-memory-free", free = plain::size(free), total = plain::size(total));
    let local = settings.filter(|settings| settings.endpoint.iter().any(Endpoint::is_local));
    let needed = local.map_or(0, |settings| settings.min_free_memory);
    if free < needed { Failed(text, t!("doctor-memory-free.fix")) } else { Passed(text) }
}

/// The path of the data folder, if files can be made there.
fn writable_data_folder() -> anyhow::Result<String> {
    let data = Folders::find()?.data;
    let existing = data.ancestors().find(|folder| folder.exists()).unwrap_or(&data);
    tempfile::tempfile_in(existing).context(format!("cannot write in {}", data.display()))?;
    Ok(data.display().to_string())
}

fn terminal(depth: ColorDepth) -> Finding {
    let Ok(window) = rustix::termios::tcgetwinsize(std::io::stdout()) else {
        return Warning(t!("doctor-no-terminal"), t!("doctor-no-terminal.fix"));
    };
    let size = format!("{}×{}", window.ws_col, window.ws_row);
    if os::is_terminal_dumb() {
        return Failed(super::screen::describe_dumb_terminal(), t!("doctor-dumb-terminal.fix"));
    } else if window.ws_col < 80 || window.ws_row < 24 {
        return Warning(size, t!("doctor-enlarge-terminal"));
    }
    let colours = match depth {
        ColorDepth::Truecolor => t!("doctor-true-colour"),
        ColorDepth::Indexed => t!("doctor-colours", count = 256),
        ColorDepth::Basic => t!("doctor-colours", count = 16),
        ColorDepth::None => t!("doctor-no-colour"),
    };
    let copying = process::clipboard_tool()
        .map_or(t!("doctor-copies-by-osc"), |tool| t!("doctor-copies-with", tool));
    Passed(format!("{size}, {colours}, {copying}"))
}

fn sandbox(is_wanted: bool) -> Finding {
    match (Sandbox::new(Vec::new()).is_some(), is_wanted) {
        (true, true) => Passed(t!("doctor-sandbox-on")),
        (true, false) => Passed(t!("doctor-sandbox-off")),
        (false, true) => Failed(t!("doctor-no-sandbox"), t!("doctor-no-sandbox.fix")),
        (false, false) => Warning(t!("doctor-no-sandbox"), t!("doctor-no-sandbox.fix")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_of_several_sentences_stays_whole() {
        let (cause, fix) = ("Dr. Who is out", "Wait. Then call again.");
        let finding = Finding::from(anyhow::anyhow!(Problem::new(cause, fix)));
        assert_eq!(finding, Failed(cause.into(), fix.into()));
    }

    #[test]
    fn an_error_with_no_fix_is_not_cut_at_a_full_stop() {
        let finding = Finding::from(anyhow::anyhow!("cannot read /a. b/config.toml"));
        assert_eq!(finding, Failed("cannot read /a. b/config.toml".into(), t!("doctor-run-again")));
    }
}
