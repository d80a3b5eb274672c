//! `stepglass doctor`: each thing that has to work, and the fix where it does not.

use super::{BAD_USAGE, Flags, NOT_FINISHED, print};
use crate::bus::ProgressHandle;
use crate::config::{Appearance, ColorDepth, Endpoint, Folders, Layer, Settings};
use crate::host::{self, Project};
use crate::locale::{self, padded, tr};
use crate::memory::Memory;
use crate::os;
use crate::process::{self, Sandbox};
use crate::setup::{NO_SERVER, Setup, fit, how_to_get_ollama};
use crate::{plain, ui};

/// The window, in tokens, below which doctor warns. The instructions and tools take about 1,500.
const SMALL_WINDOW: u32 = 8192;
const USELESS_WINDOW: u32 = 2048;

/// The result of one check.
enum Finding {
    Passed(String),
    /// A problem and its fix. `Failed` holds the same.
    Warning(String, String),
    Failed(String, String),
}

use Finding::{Failed, Passed, Warning};

/// Prints each finding as it is made, and keeps the exit status.
struct Report(u8);

impl Report {
    fn add(&mut self, subject: &str, finding: Finding) {
        let (mark, text, fix) = match finding {
            Passed(text) => ("✓", text, None),
            Warning(text, fix) => ("!", text, Some(fix)),
            Failed(text, fix) => {
                self.0 = self.0.max(NOT_FINISHED);
                ("✗", text, Some(fix))
            }
        };
        let lead = format!("{mark} {}", padded(&tr(subject), 10));
        let mut lines = print::hanging(&lead, &tr(&plain::one_line(&text, 2000)));
        lines
            .extend(fix.map(|fix| print::hanging(&format!("{:12}{} ", "", tr("Fix:")), &tr(&fix))));
        let _ = print::out(&lines);
    }

    /// Reports an error. Its last sentence is shown as the fix.
    fn fail(&mut self, subject: &str, error: &anyhow::Error) {
        let whole = format!("{error:#}");
        let (cause, fix) = whole
            .rsplit_once(". ")
            .unwrap_or((&whole, "Mend that, and run stepglass doctor again."));
        self.add(subject, Failed(cause.into(), fix.into()));
    }
}

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let project = Project::open(&flags.options()).and_then(|project| {
        ui::remap(&project.settings.keys, &project.settings.config_file).map(|()| project)
    });
    let look = project
        .as_ref()
        .map_or(Appearance::resolve(&flags.settings, &Layer::default()), |project| {
            project.settings.look
        });
    locale::speak(look.language);
    let mut report = Report(0);
    match &project {
        Ok(Project { settings, .. }) => {
            let file = settings.config_file.display();
            report.add(
                "config",
                Passed(if settings.config_file.exists() {
                    file.to_string()
                } else {
                    format!("there is no {file}, and none is needed")
                }),
            );
            for notice in &settings.notices {
                report.add("config", Warning(notice.clone(), "stepglass trust".into()))
            }
            let setup = Setup {
                settings: settings.clone(),
                progress: ProgressHandle::default(),
                dry_run: true,
            };
            host::runtime()?.block_on(check_model(&setup, &mut report));
        }
        Err(error) => {
            report.fail("config", error);
            report.0 = BAD_USAGE;
        }
    }
    let settings = project.as_ref().ok().map(|project| &project.settings);
    report.add("memory", memory(settings));
    report.add("storage", storage());
    for finding in terminal(look) {
        report.add("terminal", finding);
    }
    report.add(
        "sandbox",
        sandbox(settings.map_or(flags.sandbox, |settings| flags.options().wants_sandbox(settings))),
    );
    Ok(report.0)
}

async fn check_model(setup: &Setup, report: &mut Report) {
    let Some((server, Endpoint { model, .. })) =
        setup.settings.server().zip(setup.settings.endpoint.as_ref())
    else {
        let surveys = match setup.settings.server() {
            Some(server) => Vec::from_iter(
                setup.survey(server, true).await.ok().filter(|survey| survey.models.is_ok()),
            ),
            None => setup.search().await,
        };
        report.add(
            "server",
            match surveys.first() {
                Some(survey) => Passed(format!("{} answers", survey.address)),
                None => Warning(NO_SERVER.into(), how_to_get_ollama().into()),
            },
        );
        report.add("model", Failed("No model is set up.".into(), "stepglass setup".into()));
        report.0 = BAD_USAGE;
        return;
    };
    let survey = match setup.survey(server.clone(), true).await {
        Ok(survey) => survey,
        Err(error) => return report.fail("key", &error),
    };
    // Some servers list nothing, and answer all the same.
    let tested = setup.test(&server, model).await;
    match (&tested, survey.absent_ollama()) {
        (Err(_), Some(absent)) => {
            return report.add("server", Failed(absent, how_to_get_ollama().into()));
        }
        (Err(error), None) if survey.models.is_err() => return report.fail("server", error),
        _ => report.add("server", Passed(format!("{} answers", survey.address))),
    }
    match tested {
        Ok(time) => report.add(
            "model",
            Passed(format!("{model} answered in {}.", plain::span(time.as_millis() as u64))),
        ),
        Err(error) => report.fail("model", &error),
    }
    let listed = survey.models.iter().flatten().find(|listed| {
        listed.name.trim_end_matches(":latest") == model.trim_end_matches(":latest")
    });
    let size = listed
        .filter(|listed| survey.is_local && !listed.is_forwarded)
        .and_then(|listed| listed.bytes);
    if let Some((bytes, memory)) = size.zip(Memory::now())
        && !fit(bytes, memory).0
    {
        let text = format!("{model} takes {}, more than this machine has", plain::size(bytes));
        report.add(
            "memory",
            Warning(
                text,
                "Unless it fits on a GPU, choose a smaller model or quantization: stepglass setup"
                    .into(),
            ),
        );
    }
    let facts = match setup.client(&server, model, true).await {
        Ok(client) => crate::model::Backend::capabilities(&client).await.unwrap_or_default(),
        Err(_) => return,
    };
    let (asked, largest) = (setup.settings.context, facts.largest_window);
    let raise = match largest.filter(|&tokens| tokens >= SMALL_WINDOW) {
        Some(_) => "Set `context = 16384` in the config file, or leave that setting out.",
        None => "Start the server with a larger window, or choose a model that has one.",
    };
    report.add(
        "context",
        match (asked.or(facts.window).map(|tokens| tokens.min(largest.unwrap_or(tokens))), asked) {
            (None, _) => {
                Passed("the server does not say, so it is learnt from the first overflow".into())
            }
            (Some(window), _) if window <= USELESS_WINDOW => {
                Failed(format!("{window} tokens leave no room for work"), raise.into())
            }
            (Some(window), _) if window < SMALL_WINDOW => {
                Warning(format!("{window} tokens hold only small files"), raise.into())
            }
            (Some(window), Some(asked)) if asked > window => Warning(
                format!("{asked} tokens are set, and the model has {window}"),
                "Lower `context`, or leave it out.".into(),
            ),
            (Some(window), _) => Passed(format!("{window} tokens")),
        },
    );
}

fn memory(settings: Option<&Settings>) -> Finding {
    let Some(Memory { free, total }) = Memory::now() else {
        return Passed("the system does not say".into());
    };
    let text = format!("{} free of {}", plain::size(free), plain::size(total));
    match settings.is_some_and(|settings| {
        free < settings.min_free_memory && settings.endpoint.iter().any(Endpoint::is_local)
    }) {
        true => Failed(text, "Close other programs, or lower min_free_memory.".into()),
        false => Passed(text),
    }
}

fn storage() -> Finding {
    let writable = Folders::find().and_then(|Folders { data, .. }| {
        tempfile::tempfile_in(data.ancestors().find(|folder| folder.exists()).unwrap_or(&data))
            .map(|_| data.clone())
            .map_err(|error| anyhow::anyhow!("cannot write in {}: {error}", data.display()))
    });
    writable.map_or_else(
        |error| {
            Failed(
                format!("{error:#}"),
                "Point XDG_DATA_HOME at a folder that you can write to.".into(),
            )
        },
        |data| Passed(data.display().to_string()),
    )
}

fn terminal(look: Appearance) -> Vec<Finding> {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok();
    let colours = match look.depth {
        ColorDepth::Truecolor => "true colour",
        ColorDepth::Indexed => "256 colours",
        ColorDepth::Basic => "16 colours",
        ColorDepth::None => "no colour",
    };
    let copying = process::clipboard_tool()
        .map_or("copies by OSC 52 alone".into(), |tool| format!("copies with {tool} and OSC 52"));
    let mut findings = vec![match size.map(|size| (size.ws_col, size.ws_row)) {
        None => Warning(
            "the output is no terminal".into(),
            "The full screen needs one; `stepglass run` does not.".into(),
        ),
        _ if variable("TERM") == "dumb" => Failed(
            "TERM is dumb".into(),
            "Use another terminal, or set TERM=xterm-256color.".into(),
        ),
        Some((columns, rows)) if columns < 80 || rows < 24 => {
            Warning(format!("{columns}×{rows}"), "Make the window 80×24 or larger.".into())
        }
        Some((columns, rows)) => Passed(format!("{columns}×{rows}, {colours}, {copying}")),
    }];
    let locale =
        ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(os::env_var).unwrap_or_default();
    let is_unicode = locale.to_lowercase().replace('-', "").contains("utf8");
    findings.extend((!is_unicode).then(|| {
        Warning(
            "the locale is not UTF-8, so tmux may garble the screen".into(),
            "export LANG=C.UTF-8".into(),
        )
    }));
    findings
}

fn sandbox(is_wanted: bool) -> Finding {
    let lack = "there is none, so a command runs with all your rights".into();
    let fix = "It needs Linux 6.2 or later with Landlock switched on.".into();
    match (Sandbox::new(Vec::new()).is_some(), is_wanted) {
        (true, true) => Passed("Landlock confines the commands that run unasked".into()),
        (true, false) => Passed("Landlock is there, and --sandbox turns it on".into()),
        (false, true) => Failed(lack, fix),
        (false, false) => Warning(lack, fix),
    }
}
