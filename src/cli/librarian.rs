//! Answers the screen's queries about past work.

use std::path::PathBuf;
use std::sync::Arc;

use crate::bus::{Found, Plan, Query, Rewind};
use crate::history::History;
use crate::past::{Catalog, Recording, Rewinding, Shelf, compare};
use crate::session::Archive;

pub struct Librarian {
    data: PathBuf,
    project: String,
    archive: Archive,
    history: Arc<History>,
    catalog: Catalog,
    shelf: Shelf,
}

impl Librarian {
    pub fn new(data: PathBuf, project: String, history: Arc<History>) -> Self {
        let archive = Archive::at(&data);
        let (catalog, shelf) =
            (Catalog::new(archive.clone(), project.clone()), Shelf::new(archive.clone()));
        Self { data, project, archive, history, catalog, shelf }
    }

    pub fn answer(&self, query: Query) -> anyhow::Result<Found> {
        let Self { archive, history, catalog, .. } = self;
        Ok(match query {
            Query::Sessions { everywhere } => {
                Found::Sessions(Catalog::as_tree(catalog.list(everywhere)?))
            }
            Query::Search(search) => {
                let hits = catalog.search(&search)?;
                let hits =
                    if search.words.trim().is_empty() { Catalog::as_tree(hits) } else { hits };
                Found::Hits(search, hits)
            }
            Query::Trace(id) => Found::Trace(archive.events(&id)?),
            Query::Inspect(place) => {
                let blocks =
                    self.shelf.get(&place.session)?.step(Some(place.step))?.page(place.page);
                Found::Page(place, blocks)
            }
            Query::Compare(one, other) => Found::Comparison(compare([
                &Recording::open(archive, &one)?,
                &Recording::open(archive, &other)?,
            ])),
            Query::Delete(id) => archive.delete(&id).map(|()| Found::Deleted(id))?,
            Query::Plan(wish) => {
                Found::Plan(history.recover("/").and_then(|_| history.plan(wish))?)
            }
            Query::PlanRewind(wish) => self.rewind(wish, None)?,
            Query::Rewind(wish, plan) => self.rewind(wish, Some(plan))?,
            Query::CarryOut(plan) => Found::Said(history.carry_out(&plan)?),
            Query::StoreSize => Found::Said(super::store::size(&self.data)?),
        })
    }

    /// Carries `plan` out, or else draws one up.
    fn rewind(&self, wish: Rewind, plan: Option<Plan>) -> anyhow::Result<Found> {
        let Self { archive, history, project, .. } = self;
        history.recover("/")?;
        let recording = self.shelf.get(&wish.session)?;
        let rewinding = Rewinding { archive, history, project, recording: &recording, wish: &wish };
        Ok(match plan {
            Some(plan) => rewinding.carry_out(&plan).map(|(id, said)| Found::Rewound(id, said))?,
            None => Found::RewindPlan(wish.clone(), rewinding.plan()?),
        })
    }
}
