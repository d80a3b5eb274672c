//! What lies over the three panes.

use super::App;
use crate::ui::keymap::View;
use crate::ui::panes::Overlaid;
use crate::ui::panes::browser::Browser;
use crate::ui::panes::help::Help;
use crate::ui::panes::inspector::Inspector;
use crate::ui::panes::menu::Menu;
use crate::ui::panes::rewriting::Rewriting;
use crate::ui::panes::setup::SetupPane;

/// The view that closing one leads back to.
type Below = Option<Box<Overlay>>;

/// A pane needs a variant only if it has keys of its own. Any other is a `Reading`.
pub enum Overlay {
    Reading(Box<dyn Overlaid>, Below),
    Help(Help, Below),
    Browser(Box<Browser>),
    Inspector(Inspector),
    Rewriting(Box<Rewriting>),
    Setup(Box<SetupPane>),
    Menu(Menu),
    /// Its state is the app's, as jobs run on when it is closed.
    Jobs,
}

impl Overlay {
    pub fn pane(&mut self) -> Option<&mut dyn Overlaid> {
        Some(match self {
            Self::Reading(pane, _) => pane.as_mut(),
            Self::Help(help, _) => help,
            Self::Browser(browser) => browser.as_mut(),
            Self::Inspector(inspector) => inspector,
            Self::Rewriting(rewriting) => rewriting.as_mut(),
            Self::Setup(setup) => setup.as_mut(),
            Self::Menu(menu) => menu,
            Self::Jobs => return None,
        })
    }

    pub fn view(&self) -> Option<View> {
        match self {
            Self::Reading(..) => Some(View::Reading),
            Self::Browser(browser) if browser.doomed.is_some() => Some(View::Deleting),
            Self::Browser(_) => Some(View::Browser),
            Self::Inspector(_) => Some(View::Inspector),
            Self::Rewriting(_) => Some(View::Rewriting),
            Self::Setup(_) => Some(View::Setup),
            Self::Help(..) | Self::Menu(_) | Self::Jobs => None,
        }
    }
}

impl App {
    /// Opens `pane` on the whole screen, with the keys that scroll, search and close it.
    pub(super) fn show(&mut self, pane: impl Overlaid + 'static) {
        self.overlay = Some(Overlay::Reading(Box::new(pane), self.overlay.take().map(Box::new)));
    }

    pub(super) fn toggle_help(&mut self) {
        if matches!(self.overlay, Some(Overlay::Help(..))) {
            return self.close_overlay();
        }
        let situation = Some(self.situation()).filter(|it| it.view.is_some());
        let below = self.overlay.take().filter(|_| situation.is_some()).map(Box::new);
        let help = Help::of(&situation.unwrap_or(self.situation_below(true)));
        self.overlay = Some(Overlay::Help(help, below));
    }

    pub(super) fn close_overlay(&mut self) {
        if let Some(Overlay::Help(_, below) | Overlay::Reading(_, below)) = self.overlay.take() {
            self.overlay = below.map(|below| *below);
        }
    }
}
