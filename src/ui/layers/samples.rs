//! Samples a step again: first what that would cost, then how far it is, and then the replies by what they would do.

use ratatui::layout::Position;

use super::titled;
use crate::bus::{
    Intervention, ProgressHandle, Query, QueryResult, Resampled, Rewind, Sampling, Trial, Variant,
};
use crate::locale::t;
use crate::page::Block;
use crate::ui::keymap::KeyAction::{self, Back, Confirm, Picker as Own};
use crate::ui::keymap::shared::{ENTER, READER};
use crate::ui::keymap::{KeyContext, Keymap, PickerAction as Action, bind, letter};
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::picker::{self, Listing, Picker, progress_rows};
use crate::ui::panes::{Canvas, view};
use crate::ui::text::{Row, Styled, Wrap};
use crate::ui::theme;

#[rustfmt::skip]
pub static ASKING: Keymap = READER.extend(&[&[
    bind(&[ENTER], Confirm, "key-take-samples"),
    bind(&[letter('+'), letter('=')], Own(Action::Samples(1)), "key-more-samples").yielding(),
    bind(&[letter('-')], Own(Action::Samples(-1)), "key-fewer-samples").yielding(),
]]);
pub static KEYMAP: Keymap =
    picker::KEYMAP
        .extend(&[&[bind(&[letter('f'), ENTER], Own(Action::Fork), "key-fork").yielding()]]);

enum Stage {
    /// The estimate is to be asked for, or is on its way.
    Estimating {
        has_asked: bool,
    },
    Asking(Vec<String>),
    Running(ProgressHandle),
    Done(Resampled),
    Failed(String),
}

/// A row of the results: a trial, one of its groups, or one of that group's variants.
#[derive(Clone, Copy)]
struct Place {
    trial: usize,
    group: Option<usize>,
    variant: Option<usize>,
}

pub struct Samples {
    sampling: Sampling,
    stage: Stage,
    rows: Vec<Place>,
    picker: Picker,
}

/// Offers to rewind the files and the conversation, and to go on from there as `rewind` says.
pub fn fork(rewind: Rewind, context: Context) -> Vec<Effect> {
    if let Some(refusal) = super::menu::why_no_rewind(context) {
        return vec![refusal];
    }
    let query = Query::PlanRewind(Rewind { files: true, conversation: true, ..rewind });
    vec![Effect::Close, Effect::Ask(query)]
}

impl Samples {
    pub fn new(sampling: Sampling) -> Self {
        let sampling = Sampling { samples: Sampling::USUAL_SAMPLES, ..sampling };
        Self {
            sampling,
            stage: Stage::Estimating { has_asked: false },
            rows: Vec::new(),
            picker: Picker::default(),
        }
    }

    /// The selected reply, or else the commonest of the selected row.
    fn selected(&self) -> Option<(&Trial, &Variant)> {
        let (Stage::Done(done), Some(place)) = (&self.stage, self.rows.get(self.picker.selected))
        else {
            return None;
        };
        let trial = done.trials.get(place.trial)?;
        Some((
            trial,
            trial.groups.get(place.group.unwrap_or(0))?.variants.get(place.variant.unwrap_or(0))?,
        ))
    }

    fn show_selected(&mut self) {
        let blocks: Vec<Block> =
            self.selected().map(|(_, variant)| variant.blocks.clone()).unwrap_or_default();
        self.picker.show(blocks);
    }

    fn finish(&mut self, done: Resampled) {
        for (trial, own) in done.trials.iter().enumerate() {
            self.rows.extend((done.trials.len() > 1 || !own.without.is_empty()).then_some(Place {
                trial,
                group: None,
                variant: None,
            }));
            for (group, own) in own.groups.iter().enumerate() {
                let variants = (0..own.variants.len()).filter(|_| own.variants.len() > 1).map(Some);
                self.rows.extend([None].into_iter().chain(variants).map(|variant| Place {
                    trial,
                    group: Some(group),
                    variant,
                }));
            }
        }
        self.stage = Stage::Done(done);
        self.show_selected();
    }

    fn row(done: &Resampled, place: Place) -> Styled {
        let trial = &done.trials[place.trial];
        match (place.group.map(|group| &trial.groups[group]), place.variant) {
            (None, _) => Styled::new(&trial.heading(), theme::HEADING),
            (Some(group), None) => {
                let cells = (group.count * 10).div_ceil(trial.samples()) as usize;
                Styled::new(&format!("{:11}", "█".repeat(cells)), theme::ACCENT)
                    .and(&group.describe(trial.samples()), theme::TEXT)
            }
            (Some(group), Some(variant)) => Styled::new(
                &format!("{:13}{}", "", group.describe_variant(&group.variants[variant])),
                theme::DIM,
            ),
        }
    }
}

impl Layer for Samples {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let title = |note| titled(t!("sample-title", step = self.sampling.step), note);
        if let Stage::Done(done) = &self.stage {
            let recorded = (!done.recorded.is_empty()).then(|| {
                Styled::new(&t!("sample-recorded", action = &done.recorded), theme::STRONG)
            });
            let notes = done.notes.iter().map(|note| Styled::new(note, theme::DIM));
            let hints = [Back, Own(Action::Fork), Own(Action::ScrollPage(1))];
            self.picker.draw(
                canvas,
                scene.area,
                Listing {
                    title: title(done.model.clone()),
                    header: recorded.into_iter().chain(notes).chain([Styled::default()]).collect(),
                    count: self.rows.len(),
                    item: &|index, _, _| Self::row(done, self.rows[index]),
                    page_title: t!("sample-page"),
                    hints: (scene.hints)(&hints, Picker::hints_width(scene.area)),
                },
            );
            return None;
        }
        let panel = view(canvas.buffer, scene.area);
        let (width, height) = panel.size();
        let words = |text: &str, style| Styled::new(text, style).rows(width, Wrap::Words);
        let mut rows: Vec<Row> = match &self.stage {
            Stage::Asking(lines) => {
                lines.iter().flat_map(|line| words(line, theme::TEXT)).collect()
            }
            Stage::Running(progress) => progress_rows(progress, width),
            Stage::Failed(error) => words(error, theme::BAD),
            Stage::Estimating { .. } | Stage::Done(_) => words(&t!("layer-looking"), theme::DIM),
        };
        canvas.seen.is_animated |= matches!(self.stage, Stage::Running(_));
        rows.truncate(height);
        panel.draw_all(canvas.buffer, &title(t!("sample-nothing-runs")), rows);
        let hints = [Confirm, Own(Action::Samples(1)), Own(Action::Samples(-1)), Back];
        let hints = if matches!(self.stage, Stage::Asking(_)) { &hints[..] } else { &[Back] };
        panel.footnote(canvas.buffer, &(scene.hints)(hints, width), 0);
        None
    }

    fn bindings(&self, _: Context) -> KeyContext {
        if matches!(self.stage, Stage::Done(_)) { KEYMAP.context() } else { ASKING.context() }
    }

    fn handle(&mut self, action: KeyAction, context: Context) -> Vec<Effect> {
        match (action, &self.stage) {
            (Confirm, Stage::Asking(_)) => {
                let progress = ProgressHandle::default();
                self.stage = Stage::Running(progress.clone());
                return vec![Effect::Ask(Query::Resample(self.sampling.clone(), progress))];
            }
            (
                Own(Action::Samples(by)),
                Stage::Asking(_) | Stage::Estimating { .. } | Stage::Failed(_),
            ) => {
                self.sampling.samples = self
                    .sampling
                    .samples
                    .saturating_add_signed(by)
                    .clamp(1, Sampling::MOST_SAMPLES);
                if !matches!(self.stage, Stage::Estimating { .. }) {
                    self.stage = Stage::Estimating { has_asked: false };
                }
            }
            // What has been paid for is shown.
            (Back, Stage::Running(progress)) if !progress.cancelled.is_cancelled() => {
                progress.cancelled.cancel()
            }
            (Own(Action::Fork), _) if let Some((trial, variant)) = self.selected() => {
                let drops =
                    trial.without.iter().map(|item| Intervention::Drop { item: item.clone() });
                let then = drops
                    .chain([Intervention::Sample { reply: Box::new(variant.reply.clone()) }])
                    .collect();
                let Sampling { session, step, .. } = &self.sampling;
                return fork(
                    Rewind {
                        session: session.clone(),
                        step: Some(*step),
                        then,
                        ..Rewind::default()
                    },
                    context,
                );
            }
            (Confirm | Own(Action::Samples(_)), _) => {}
            _ => {
                let before = self.picker.selected;
                if !self.picker.handle(action, self.rows.len()) {
                    return vec![Effect::Key(action)];
                } else if self.picker.selected != before {
                    self.show_selected();
                }
            }
        }
        Vec::new()
    }

    fn poll(&mut self) -> Option<Effect> {
        let Stage::Estimating { has_asked: has_asked @ false } = &mut self.stage else {
            return None;
        };
        *has_asked = true;
        Some(Effect::Ask(Query::Estimate(self.sampling.clone())))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        match response {
            Response::Query(Ok(QueryResult::Estimate(asked, _))) if asked != self.sampling => {
                self.stage = Stage::Estimating { has_asked: false }
            }
            Response::Query(Ok(QueryResult::Estimate(_, lines))) => {
                self.stage = Stage::Asking(lines)
            }
            Response::Query(Ok(QueryResult::Resampled(done))) => self.finish(done),
            Response::Query(Err(error)) => self.stage = Stage::Failed(format!("{error:#}")),
            _ => {}
        }
        Vec::new()
    }

    fn close(&mut self) -> Option<Effect> {
        if let Stage::Running(progress) = &self.stage {
            progress.cancelled.cancel();
        }
        None
    }
}
