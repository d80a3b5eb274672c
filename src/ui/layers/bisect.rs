//! Shows how far a bisection is, and then goes to the step that it has found.

use ratatui::layout::Position;

use super::titled;
use crate::bus::{Bisection, ProgressHandle, Query, QueryResult};
use crate::locale::t;
use crate::page::Block;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::{Context, Effect, Layer, Response, Scene};
use crate::ui::panes::document::Document;
use crate::ui::panes::picker::progress_rows;
use crate::ui::panes::{Canvas, view};
use crate::ui::text::Scroll;

pub struct Bisect {
    session: String,
    command: Option<String>,
    /// It is `None` once the bisection is over.
    progress: Option<ProgressHandle>,
    has_asked: bool,
    /// Why no step was found.
    report: Document,
}

impl Bisect {
    pub fn new(session: String, command: Option<String>) -> Self {
        let progress = Some(ProgressHandle::default());
        Self { session, command, progress, has_asked: false, report: Document::default() }
    }
}

impl Layer for Bisect {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let panel = view(canvas.buffer, scene.area);
        let mut window = self.report.window(panel.size(), false, &mut canvas.budget);
        if let Some(progress) = &self.progress {
            canvas.seen.is_animated = true;
            window.rows = progress_rows(progress, panel.size().0);
        }
        panel.draw(
            canvas.buffer,
            &titled(t!("bisect-title"), self.command.clone().unwrap_or_default()),
            &window,
        );
        panel.footnote(canvas.buffer, &(scene.hints)(&[KeyAction::Back], panel.size().0), 9);
        None
    }

    fn scroll(&self) -> Option<std::cell::RefMut<'_, Scroll>> {
        Some(self.report.scroll())
    }

    fn poll(&mut self) -> Option<Effect> {
        let progress =
            self.progress.clone().filter(|_| !std::mem::replace(&mut self.has_asked, true))?;
        Some(Effect::Ask(Query::Bisect {
            session: self.session.clone(),
            command: self.command.clone(),
            progress,
        }))
    }

    fn receive(&mut self, response: Response, _: Context) -> Vec<Effect> {
        let report = match response {
            Response::Query(Ok(QueryResult::Bisection(Bisection {
                step: Some(step),
                finding,
                ..
            }))) => {
                return vec![Effect::Close, Effect::SelectChange(step), Effect::Notice(finding)];
            }
            Response::Query(Ok(QueryResult::Bisection(found))) => {
                Block::text(found.finding, found.output)
            }
            Response::Query(Err(error)) => Block::text(format!("{error:#}"), ""),
            _ => return Vec::new(),
        };
        self.progress = None;
        self.report.fill(vec![report]);
        Vec::new()
    }

    fn close(&mut self) -> Option<Effect> {
        self.progress.take()?.cancelled.cancel();
        None
    }
}
