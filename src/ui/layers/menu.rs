//! A choice among a few things. A menu that grants something opens on the line that changes
//! nothing, so that no single key grants it.

use clap::ValueEnum;
use ratatui::layout::Position;
use ratatui::text::Span;

use super::{moved, titled};
use crate::bus::{
    Approve, Command, Event, LanguageServer, LspCommand, Query, Rewind, Switch, Think,
};
use crate::locale::t;
use crate::plain;
use crate::shell::Prefix;
use crate::ui::keymap::shared::{ENTER, POPUP};
use crate::ui::keymap::{KeyAction, KeyContext, Keymap, ReviewAction, bind};
use crate::ui::layer::{Context, Effect, Layer, Placement, Scene};
use crate::ui::panes::{Canvas, popup, selection};
use crate::ui::text::{Motion, Row, Styled, Wrap};
use crate::ui::theme;
use crate::ui::transcript::Tone;

const WIDTH: u16 = 72;

pub static KEYMAP: Keymap = POPUP.extend(&[&[bind(&[ENTER], KeyAction::Confirm, "key-choose")]]);

/// A label, and what choosing it does.
type Item = (String, Vec<Effect>);

/// A popup with a few items, of which Enter chooses one.
pub struct Menu {
    title: String,
    preface: String,
    items: Vec<Item>,
    selected: usize,
    /// The menu is about the proposal that is waiting, and closes when that goes.
    is_of_review: bool,
}

impl Menu {
    pub fn new(title: String, preface: String, items: Vec<Item>) -> Self {
        Self { title, preface, items, selected: 0, is_of_review: false }
    }
}

/// Sets the approval mode, and says what it means.
pub fn set_approval_mode(mode: Approve) -> Vec<Effect> {
    let notice = t!("approval-set", meaning = mode.meaning());
    vec![Effect::Send(Command::Approve(mode)), Effect::Notice(notice)]
}

/// Opens the menu of approval modes.
pub fn approval_modes(current: Approve) -> Effect {
    let item = |mode: Approve| {
        let label = format!("{:6} {}", format!("{}:", mode.name()), mode.meaning());
        (label, set_approval_mode(mode))
    };
    let menu =
        Menu::new(t!("approval-title"), t!("approval-preface"), Approve::ALL.map(item).into());
    let selected = Approve::ALL.iter().position(|&mode| mode == current).unwrap_or(0);
    Effect::open(Menu { selected, ..menu })
}

/// Sets how much the model reasons, and says what that means.
pub fn set_think(think: Think) -> Vec<Effect> {
    let notice = t!("think-set", level = think.name(), meaning = think.meaning());
    vec![
        Effect::Send(Command::Switch(Switch { think: Some(think), ..Switch::default() })),
        Effect::Notice(notice),
    ]
}

/// Opens the menu of the levels of reasoning.
pub fn think_levels(current: Think) -> Effect {
    let levels = Think::value_variants();
    let item = |&think: &Think| {
        (format!("{:7} {}", format!("{}:", think.name()), think.meaning()), set_think(think))
    };
    let menu = Menu::new(t!("think-title"), t!("think-preface"), levels.iter().map(item).collect());
    let selected = levels.iter().position(|&think| think == current).unwrap_or(0);
    Effect::open(Menu { selected, ..menu })
}

/// Asks whether to allow the commands that start with `prefix`.
pub fn allow(prefix: &Prefix) -> Effect {
    let preface = t!("allow-preface", prefix = plain::clip(&prefix.text, 200));
    allowing(preface, [t!("allow-session"), t!("allow-always")], |for_good| Command::Allow {
        prefix: prefix.clone(),
        for_good,
    })
}

/// Asks whether to allow `host`, and for how long.
pub fn allow_host(host: &str) -> Effect {
    let labels = [t!("allow-host-session"), t!("allow-host-always")];
    allowing(t!("allow-host-preface", host), labels, |for_good| Command::AllowHost {
        host: host.into(),
        for_good,
    })
}

/// The menu that accepts the current review and sends a `rule`, for this session or for good.
fn allowing(
    preface: String,
    [session, always]: [String; 2],
    rule: impl Fn(bool) -> Command,
) -> Effect {
    let allow = |for_good| {
        vec![
            Effect::Send(rule(for_good)),
            Effect::Key(KeyAction::Review(ReviewAction::Decide(true))),
        ]
    };
    let items = vec![(t!("allow-no"), Vec::new()), (session, allow(false)), (always, allow(true))];
    Effect::open(Menu { is_of_review: true, ..Menu::new(t!("allow-title"), preface, items) })
}

/// Opens the menu that turns a language server on or off.
pub fn language_servers(servers: &[LanguageServer]) -> Effect {
    if servers.is_empty() {
        return Effect::Note(Tone::Quiet, t!("lsp-none"));
    }
    let item = |LanguageServer { name, program, is_on }: &LanguageServer| {
        let (label, done) = match is_on {
            true => (t!("lsp-turn-off", name, program), t!("lsp-now-off", name)),
            false => (t!("lsp-turn-on", name, program), t!("lsp-now-on", name)),
        };
        let command = Command::Lsp(LspCommand::Enable { name: name.clone(), on: !is_on });
        (label, vec![Effect::Send(command), Effect::Notice(done)])
    };
    let items = [(t!("lsp-leave"), Vec::new())].into_iter().chain(servers.iter().map(item));
    Effect::open(Menu::new(t!("lsp-title"), t!("lsp-preface"), items.collect()))
}

/// The notice that says why nothing can be rewound now, if that is so.
pub fn why_no_rewind(context: Context) -> Option<Effect> {
    let is_running = context.is_busy && context.live.pending().stop.is_none();
    let why = context.subagent.map(|_| t!("rewind-menu-subagent"));
    why.or(is_running.then(|| t!("rewind-menu-busy"))).map(Effect::Notice)
}

/// Asks what to rewind to just before `step`, or before its `call` with that number.
pub fn rewind(session: &str, step: u32, call: Option<u32>, context: Context) -> Effect {
    if let Some(refusal) = why_no_rewind(context) {
        return refusal;
    }
    let item = |label, files, conversation| {
        let (session, then) = (session.into(), Vec::new());
        let rewind = Rewind { session, step: Some(step), call, files, conversation, then };
        (label, vec![Effect::Ask(Query::PlanRewind(rewind))])
    };
    let preface = match call {
        Some(call) => t!("rewind-menu-preface-call", step, call, session),
        None => t!("rewind-menu-preface", step, session),
    };
    let items = vec![
        item(t!("rewind-menu-both"), true, true),
        item(t!("rewind-menu-files"), true, false),
        item(t!("rewind-menu-conversation"), false, true),
    ];
    Effect::open(Menu::new(t!("rewind-menu"), preface, items))
}

impl Layer for Menu {
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position> {
        let (buffer, area) = (&mut *canvas.buffer, scene.area);
        let width = usize::from(WIDTH.min(area.width).saturating_sub(4));
        let mut rows = Styled::new(&self.preface, theme::TEXT).rows(width, Wrap::Words);
        rows.push(Row::default());
        for (index, (label, _)) in self.items.iter().enumerate() {
            let (mark, style) = selection(index == self.selected);
            let mark = [Span::styled(mark, theme::KEY)];
            let item = Styled::new(label, theme::TEXT).hanging(&mark, width, Wrap::Words);
            rows.extend(item.into_iter().map(|row| row.style(style)));
        }
        let panel = popup(buffer, area, WIDTH, rows.len() as u16 + 2);
        rows.drain(..rows.len().saturating_sub(panel.size().1));
        panel.draw_all(buffer, &titled(self.title.clone(), t!("menu-keys")), rows);
        None
    }

    fn placement(&self) -> Placement {
        Placement::Popup
    }

    fn bindings(&self, _: Context) -> KeyContext {
        KEYMAP.context()
    }

    fn handle(&mut self, action: KeyAction, _: Context) -> Vec<Effect> {
        match action {
            KeyAction::Move(motion @ Motion::Rows(_)) => {
                self.selected = moved(self.selected, motion, self.items.len());
                Vec::new()
            }
            KeyAction::Confirm if let Some((_, effects)) = self.items.get_mut(self.selected) => {
                [Effect::Close].into_iter().chain(effects.drain(..)).collect()
            }
            _ => vec![Effect::Key(action)],
        }
    }

    fn update(&mut self, event: &Event, _: Context) -> Option<Effect> {
        let ends = matches!(
            event,
            Event::Decision(_) | Event::Reviewed(_) | Event::End { .. } | Event::Continued
        );
        (self.is_of_review && ends).then_some(Effect::Close)
    }
}
