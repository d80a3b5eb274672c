//! A form of the set-up: what it says, what it offers, and a line to type in.

use ratatui::layout::{Position, Rect};
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

use super::prompt::Prompt;
use super::{Canvas, Overlaid, Panel, Scene, view};
use crate::bus::{Entry, Form, Gauge, Offer, SetupStep};
use crate::locale::padded;
use crate::plain;
use crate::ui::text::{Motion, Row, Scroll, Styled, Wrap};
use crate::ui::theme;

pub struct SetupPane {
    pub form: Form,
    /// Those that led to it.
    earlier: Vec<Form>,
    pub field: Prompt,
    /// With what was typed when it was selected.
    selected: (usize, String),
    scroll: Scroll,
    /// Of the step that is under way.
    pub pending: Option<Gauge>,
    pub trouble: Option<String>,
}

impl SetupPane {
    pub fn new() -> Self {
        let (earlier, field, selected, pending, trouble) = Default::default();
        Self {
            form: Form { title: "Choose a model".into(), ..Form::default() },
            earlier,
            field,
            selected,
            scroll: Scroll::from_top(),
            pending,
            trouble,
        }
    }

    pub fn show(&mut self, form: Form) {
        let old = std::mem::replace(&mut self.form, form);
        // What was typed while the first form was on its way is meant for that.
        if !old.notes.is_empty() {
            self.earlier.push(old);
            self.field.take();
        }
        self.selected.0 = 0;
    }

    pub fn go_back(&mut self) -> bool {
        (self.trouble, self.field, self.selected) = Default::default();
        self.earlier.pop().map(|form| self.form = form).is_some()
    }

    /// What is typed, if that is a task or a command that was meant for the prompt.
    pub fn stray(&self) -> Option<String> {
        let text = self.field.text();
        let wants_name =
            matches!(self.form.entry, None | Some(Entry::Model(_) | Entry::ModelForNow(_)));
        let is_other = self.form.entry.is_none() && !text.is_empty()
            || text.trim().contains(' ')
            || text.starts_with('/')
            || plain::is_listed("exit quit", text.trim());
        Some(text).filter(|text| wants_name && is_other && self.matching(text).next().is_none())
    }

    fn matching(&self, typed: &str) -> impl Iterator<Item = &Offer> {
        let typed = typed.trim().to_lowercase();
        self.form.offers.iter().filter(move |offer| {
            [offer.shown(), offer.label.clone()].iter().any(|it| it.to_lowercase().contains(&typed))
        })
    }

    fn offers(&self) -> Vec<Offer> {
        let text =
            if self.stray().is_some() { String::new() } else { self.field.text().trim().into() };
        let mut offers = Vec::from_iter(self.matching(&text).cloned());
        offers.sort_by_key(|it| it.label != text);
        let is_new = !text.is_empty() && offers.iter().all(|it| it.label != text);
        let typed = |entry: &Entry| Offer {
            label: text.clone(),
            is_model: true,
            detail: "as typed".into(),
            step: SetupStep::Given(entry.clone(), text.clone()),
        };
        offers.extend(self.form.entry.as_ref().filter(|_| is_new).map(typed));
        offers
    }

    fn selected(&self) -> usize {
        if self.selected.1 == self.field.text() { self.selected.0 } else { 0 }
    }

    pub fn chosen(&self) -> Option<SetupStep> {
        Some(self.offers().into_iter().nth(self.selected())?.step)
    }
}

impl Overlaid for SetupPane {
    fn draw(&mut self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let &Scene { area, keys, .. } = scene;
        let has_model = scene.live.model.is_some();
        let panel = Panel::new(
            view(canvas.buffer, Rect { height: area.height.saturating_sub(3), ..area }).area,
            false,
        );
        let (width, height) = panel.size();
        let mut rows = Vec::new();
        if let Some((doing, bar)) = self.pending.as_ref().map(Gauge::read) {
            rows.extend(
                Styled::said(if doing.is_empty() { "Looking…" } else { &doing }, theme::ATTENTION)
                    .rows(width, Wrap::Words),
            );
            rows.push(Styled::new(&bar, theme::ACCENT).row(width));
        }
        let trouble = self.trouble.iter().map(|it| {
            Styled::said(it, theme::BAD).hanging(
                &[Span::styled("✗ ", theme::BAD)],
                width,
                Wrap::Words,
            )
        });
        rows.extend(trouble.flatten().chain(self.trouble.iter().map(|_| Row::default())));
        rows.extend(
            self.form
                .notes
                .iter()
                .flat_map(|it| Styled::said(it, theme::TEXT).rows(width, Wrap::Words)),
        );
        rows.truncate(height.saturating_sub(4));
        rows.push(Row::default());
        let (offers, selected) = (self.offers(), self.selected());
        let column = offers.iter().map(|it| it.shown().width()).max().unwrap_or(0).min(width / 2);
        self.scroll.reveal(selected..selected + 1);
        let mut window =
            self.scroll.window(offers.len(), height.saturating_sub(rows.len()), |index| {
                let (mark, style) =
                    if index == selected { ("▸ ", theme::SELECTED) } else { ("  ", theme::TEXT) };
                let name = Styled::new(mark, theme::KEY)
                    .and(&padded(&offers[index].shown(), column + 1), theme::STRONG)
                    .and(" ", theme::TEXT);
                vec![
                    name.say(
                        &offers[index].detail,
                        if index == selected { theme::TEXT } else { theme::DIM },
                    )
                    .row(width)
                    .style(style),
                ]
            });
        window.rows.splice(..0, rows);
        panel.draw(
            canvas.buffer,
            &Styled::said(&self.form.title, theme::HEADING)
                .say(if has_model { "" } else { "  No model is set up." }, theme::DIM),
            &window,
        );
        let field = view(
            canvas.buffer,
            Rect { y: panel.area.bottom(), height: area.height.min(3), ..area },
        );
        Some(self.field.lay_out(area.width, 1).draw(canvas, &field, &keys(width), "> "))
    }

    fn shift(&mut self, motion: Motion) {
        let by = match motion {
            Motion::Rows(rows) => rows,
            Motion::Pages(pages) => pages * 10,
            Motion::Top | Motion::Bottom => 0,
        };
        self.selected = (
            self.selected().saturating_add_signed(by).min(self.offers().len().saturating_sub(1)),
            self.field.text(),
        );
    }

    fn field(&mut self) -> Option<&mut Prompt> {
        Some(&mut self.field)
    }
}
