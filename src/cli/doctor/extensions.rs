//! The part of `doctor` that lists the instructions, skills, commands, hooks and MCP servers.

use super::super::print;
use crate::host::{self, Project};
use crate::locale::padded;
use crate::page::Body;
use crate::{plain, ui};

/// Prints the list. It starts each server that may run.
pub fn list(project: &Project) -> anyhow::Result<()> {
    let (mut report, runtime) = (project.extensions(ui::is_own_command), host::runtime()?);
    host::add_statuses(&mut report, &runtime.block_on(project.try_servers(|_| true)));
    runtime.shutdown_background();
    for block in report.page() {
        let (Body::Facts(facts), width) = (&block.body, block.body.label_width()) else { continue };
        let line = |(name, facts): &(String, String)| {
            let name = padded(&plain::one_line(name, 200), width);
            print::hanging(&format!("{name}  "), &plain::one_line(facts, 2000))
        };
        let _ = print::out(&format!(
            "\n{}\n{}",
            block.title,
            String::from_iter(facts.iter().map(line))
        ));
    }
    Ok(())
}
