//! `stepglass tour`: the real screen, agent and tools on a scratch project, with recorded replies.

use anyhow::Context;

use super::scratch::NO_SCRATCH;
use super::wiring::Project;
use super::{Flags, print, screen};
use crate::config::{Endpoint, Folders};
use crate::locale::tr;
use crate::workspace::Workspace;

pub fn execute(flags: &Flags) -> anyhow::Result<u8> {
    let top = tempfile::Builder::new().prefix("stepglass-tour-").tempdir().context(NO_SCRATCH)?;
    let [root, config, data] = ["shop", "config", "data"].map(|it| top.path().join(it));
    std::fs::create_dir(&root)
        .and_then(|()| {
            std::fs::write(root.join("cart.py"), include_str!("../../assets/tour-project.txt"))
        })
        .context(NO_SCRATCH)?;
    // Of the user's settings only the looks and the keys count, and nothing is kept.
    let mut bare = Flags::default();
    bare.settings.profile = Some(String::new());
    let mut project =
        Project::at(&bare, Folders { config, data }, Workspace::open(&root).context(NO_SCRATCH)?)?;
    let settings = &mut project.settings;
    if let Ok(own) = Project::open(flags) {
        (settings.look, settings.keys) = (own.settings.look, own.settings.keys);
    }
    settings.endpoint = Some(Endpoint {
        model: "recorded replies".into(),
        is_recorded: true,
        ..Endpoint::unused()?
    });
    let (status, _) = screen::open(project, &bare)?;
    print::note(&format!(
        "{}\n",
        tr("That was the tour. To work on your own code, start stepglass in its folder.")
    ));
    Ok(status)
}
