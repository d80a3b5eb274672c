//! Answers the screen's queries.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Mutex;

use anyhow::Context;

use super::Project;
use crate::bus::{
    ProgressHandle, Query, QueryResult, RestorePlan, Rewind, Sampling, SessionSummary,
    SetupOutcome, SetupStep,
};
use crate::code::Paths;
use crate::config::Settings;
use crate::extensions::Trust;
use crate::external::ExternalAgent;
use crate::import::Offers;
use crate::locale::t;
use crate::model::Scripted;
use crate::plain;
use crate::profile::profile;
use crate::session::Archive;
use crate::setup::Setup;
use crate::trace::{Catalog, Trace, TraceCache, blame, compare};
use crate::undo::{Undone, fates_of_sessions};
use crate::workspace::Store;

/// What works in place of the configured model.
pub enum StandIn {
    /// The recorded replies of the tour.
    Tour(Box<Scripted>),
    Agent(Box<ExternalAgent>),
}

pub struct QueryService {
    home: Project,
    archive: Archive,
    catalog: Catalog,
    traces: TraceCache,
    paths: Paths,
    /// The settings, with the server that was chosen last.
    settings: Mutex<Settings>,
    dry_run: bool,
    /// Whether a name is that of one of the screen's own commands.
    is_own_command: fn(&str) -> bool,
    stand_in: Option<StandIn>,
    offers: Offers,
}

impl QueryService {
    pub fn new(
        home: Project,
        dry_run: bool,
        is_own_command: fn(&str) -> bool,
        stand_in: Option<StandIn>,
    ) -> Self {
        let archive = Archive::at(&home.folders.data);
        let (catalog, traces) =
            (Catalog::new(archive.clone(), home.id()), TraceCache::new(archive.clone()));
        let settings = Mutex::new(home.settings.clone());
        Self {
            home,
            archive,
            catalog,
            traces,
            paths: Paths::default(),
            settings,
            dry_run,
            is_own_command,
            stand_in,
            offers: Offers::default(),
        }
    }

    fn set_up(&self, step: SetupStep, progress: ProgressHandle) -> anyhow::Result<SetupOutcome> {
        let settings = || crate::os::lock(&self.settings);
        let setup = Setup { settings: settings().clone(), progress, dry_run: self.dry_run };
        let runtime = super::runtime()?;
        let outcome = runtime.block_on(setup.take(step));
        runtime.shutdown_background();
        if let Ok(SetupOutcome::Chosen(server, ..)) = &outcome {
            settings().switch_to(server);
        }
        outcome
    }

    pub fn answer(&self, query: Query) -> anyhow::Result<QueryResult> {
        let Self { archive, home: Project { change_log, workspace, folders, .. }, catalog, .. } =
            self;
        Ok(match query {
            Query::Sessions { everywhere } => {
                self.offers.forget();
                QueryResult::Sessions(Catalog::as_tree(catalog.list(everywhere)?))
            }
            Query::Search(search) => {
                let (mut hits, mut fates) = (catalog.search(&search)?, HashMap::new());
                for SessionSummary { id, home, fate, .. } in &mut hits {
                    let project = fates.entry((home.key.clone(), home.project.clone()));
                    let known = project.or_insert_with(|| fates_of_sessions(&folders.data, home));
                    *fate = known.get(id).copied();
                }
                self.offers.add_to(&mut hits, &search, &self.home.destination());
                let hits =
                    if search.words.trim().is_empty() { Catalog::as_tree(hits) } else { hits };
                QueryResult::Hits(search, hits)
            }
            Query::Trace(id) => {
                self.offers.take_up(&id, &self.home.destination())?;
                QueryResult::Trace(archive.events(&id)?)
            }
            Query::Inspect(place) => {
                let blocks =
                    self.traces.get(&place.session)?.step(Some(place.step))?.page(place.page);
                QueryResult::Page(place, blocks)
            }
            Query::Cost(id) => QueryResult::Cost(self.traces.get(&id)?.cost()),
            Query::Undone(mut sessions, home) => {
                let undone = Undone::of(&sessions, &folders.data, &home);
                QueryResult::Undone(sessions.pop().unwrap_or_default(), undone)
            }
            Query::Compare(one, other) => {
                [&one, &other]
                    .into_iter()
                    .try_for_each(|id| self.offers.take_up(id, &self.home.destination()))?;
                QueryResult::Comparison(compare([
                    &Trace::open(archive, &one)?,
                    &Trace::open(archive, &other)?,
                ]))
            }
            Query::Blame { path, change } => {
                QueryResult::Blame(blame(&path, change, workspace, change_log, &self.traces)?)
            }
            Query::Story(call) => {
                let blocks =
                    self.traces.get(&call.session)?.step(Some(call.step))?.story(call.call);
                QueryResult::Story(blocks)
            }
            Query::Bisect { session, command, progress } => {
                let trace = self.traces.get(&session)?;
                QueryResult::Bisection(super::runtime()?.block_on(self.home.bisect(
                    &trace,
                    command.as_deref(),
                    &progress,
                ))?)
            }
            Query::Profile { session, step } => {
                let trace = self.traces.get(&session)?;
                QueryResult::Profile(profile(&trace, trace.step_if_given(step)?))
            }
            Query::Estimate(sampling) => self.sample(sampling, None)?,
            Query::Resample(sampling, progress) => self.sample(sampling, Some(&progress))?,
            Query::Delete(id) => archive.delete(&id).map(|()| QueryResult::Deleted(id))?,
            Query::Plan(kind) => {
                QueryResult::Plan(change_log.recover("/").and_then(|_| change_log.plan(kind))?)
            }
            Query::PlanRewind(rewind) => self.rewind(rewind, None)?,
            Query::Rewind(rewind, plan) => self.rewind(rewind, Some(plan))?,
            Query::CarryOut(plan) => QueryResult::Said(change_log.execute(&plan)?),
            Query::Extensions(servers) => {
                let mut report = self.home.extensions(self.is_own_command);
                super::add_statuses(&mut report, &servers);
                QueryResult::Extensions(report.page())
            }
            Query::Untrusted => {
                let has_config = super::project_file(workspace, &self.home.id())?
                    .is_some_and(|it| !it.is_trusted());
                QueryResult::Untrusted((!has_config).then(|| match &self.stand_in {
                    Some(StandIn::Agent(agent)) => {
                        Vec::from_iter(super::question_on(agent, &self.home.places()))
                    }
                    _ => self.home.extensions(self.is_own_command).questions(),
                }))
            }
            Query::Trust { keys, is_trusted } => {
                let saved = Trust::save(&self.home.places(), &keys, is_trusted);
                saved
                    .context("cannot save the trust setting")
                    .map(|()| QueryResult::Said(String::new()))?
            }
            Query::StoreSize => QueryResult::Said(store_size(&folders.data)?),
            Query::Paths(typed) => QueryResult::Paths(
                typed.clone(),
                self.paths.like(typed.trim_start_matches('"'), workspace).unwrap_or_default(),
            ),
            Query::Setup(step, progress) => {
                QueryResult::Setup(progress.clone(), self.set_up(step, progress))
            }
        })
    }

    /// Takes the samples or, with no `progress` to show, only says what they would cost.
    fn sample(
        &self,
        sampling: Sampling,
        progress: Option<&ProgressHandle>,
    ) -> anyhow::Result<QueryResult> {
        let project =
            Project { settings: crate::os::lock(&self.settings).clone(), ..self.home.clone() };
        let trace = self.traces.get(&sampling.session)?;
        let tour =
            if let Some(StandIn::Tour(tour)) = &self.stand_in { Some(*tour.clone()) } else { None };
        super::runtime()?.block_on(async {
            let (sampler, _files) = project.sampler(&trace, &sampling, tour).await?;
            let estimate = sampler.estimate()?;
            Ok(match progress {
                Some(progress) => QueryResult::Resampled(sampler.run(progress).await?),
                None => QueryResult::Estimate(sampling.clone(), estimate),
            })
        })
    }

    /// Carries `plan` out, or else draws one up.
    fn rewind(&self, rewind: Rewind, plan: Option<RestorePlan>) -> anyhow::Result<QueryResult> {
        let Self { archive, home: Project { change_log, .. }, .. } = self;
        change_log.recover("/")?;
        let trace = self.traces.get(&rewind.session)?;
        trace.check_is_session()?;
        Ok(match plan {
            Some(plan) => {
                let (id, report) = trace.rewind(&rewind, &plan, change_log, archive)?;
                QueryResult::Rewound(id, report)
            }
            None => {
                QueryResult::RewindPlan(rewind.clone(), trace.plan_rewind(&rewind, change_log)?)
            }
        })
    }
}

/// Says how much room the store in the folder `data` takes.
pub fn store_size(data: &Path) -> anyhow::Result<String> {
    let files = Store::at(data).others(&HashSet::new()).context("cannot read the store")?;
    let size = plain::size(files.iter().map(|(_, bytes)| bytes).sum());
    let files = t!("count-of-files", count = files.len());
    Ok(t!("store-usage", size, files, folder = data.to_string_lossy()))
}
