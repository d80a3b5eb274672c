//! The user's own keys, in place of the usual ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{bail, ensure};
use clap::ValueEnum;
use crossterm::event::KeyCode;

use super::{
    Act, Binding, DebugAct, Deciding, JobAct, Key, ReviewAct, Situation, View, bindings, name,
};
use crate::bus::Point;
use crate::config::{Chords, KeyAction};
use crate::ui::review::Purpose;

static OWN: OnceLock<Vec<(Act, Vec<Key>)>> = OnceLock::new();

fn act(action: KeyAction) -> Act {
    match action {
        KeyAction::Send => Act::Send,
        KeyAction::NewLine => Act::NewLine,
        KeyAction::Editor => Act::Editor,
        KeyAction::History => Act::SearchHistory,
        KeyAction::Cancel => Act::Cancel,
        KeyAction::Quit => Act::Quit,
        KeyAction::Suspend => Act::Suspend,
        KeyAction::Help => Act::Help,
        KeyAction::Search => Act::Search,
        KeyAction::Copy => Act::Copy,
        KeyAction::Zoom => Act::Zoom,
        KeyAction::NextPane => Act::Cycle(1),
        KeyAction::PreviousPane => Act::Cycle(-1),
        KeyAction::Modes => Act::Modes,
        KeyAction::Jobs => Act::OnJobs(JobAct::Open),
        KeyAction::Sessions => Act::Sessions,
        KeyAction::Accept => Act::InReview(ReviewAct::Decide(true)),
        KeyAction::Reject => Act::InReview(ReviewAct::Decide(false)),
        KeyAction::AcceptRest => Act::InReview(ReviewAct::DecideRest(true)),
        KeyAction::RejectRest => Act::InReview(ReviewAct::DecideRest(false)),
        KeyAction::Edit => Act::InReview(ReviewAct::Edit),
        KeyAction::Comment => Act::InReview(ReviewAct::Comment),
        KeyAction::Split => Act::InReview(ReviewAct::Split),
        KeyAction::Pause => Act::Debug(DebugAct::Pause),
        KeyAction::Step => Act::Debug(DebugAct::Go { stepping: true }),
        KeyAction::Continue => Act::Debug(DebugAct::Go { stepping: false }),
        KeyAction::Inspect => Act::Debug(DebugAct::Inspect),
        KeyAction::Rewind => Act::Debug(DebugAct::Rewind),
    }
}

pub(super) fn is_printable((code, modifiers): &Key) -> bool {
    matches!(code, KeyCode::Char(_)) && modifiers.is_empty()
}

/// A letter of the user's never counts where it is text.
pub(super) fn keys(
    binding: &'static Binding,
    situation: &Situation,
) -> impl Iterator<Item = &'static Key> + use<> {
    let own = OWN
        .get()
        .into_iter()
        .flatten()
        .find(|(act, _)| *act == binding.act)
        .map(|(_, keys)| keys.as_slice());
    let bars_letters = own.is_some() && situation.takes_text();
    own.unwrap_or(binding.keys).iter().filter(move |key| !(bars_letters && is_printable(key)))
}

/// One of each kind that has keys of its own.
fn situations() -> Vec<Situation> {
    let idle =
        Situation { has_steps: true, has_editor: true, prompt_empty: true, ..Situation::default() };
    let (typing, busy) = (Situation { typing: true, ..idle }, Situation { busy: true, ..idle });
    let stopped = Situation {
        stop: Some(Point::Action),
        paused: true,
        replied: true,
        observed: true,
        ..busy
    };
    let reviewing = |deciding| Situation {
        deciding: Some(deciding),
        in_diff: true,
        several_hunks: true,
        several_files: true,
        ..busy
    };
    let viewing = |view| Situation { view: Some(view), overlay: true, ..busy };
    let mut all = vec![
        typing,
        Situation { prompt_empty: false, busy: true, ..typing },
        Situation { open: true, ..typing },
        Situation { in_trace: true, ..busy },
        Situation { in_diff: true, ..busy },
        Situation { in_stop: true, ..stopped },
        Situation { typing: true, ..stopped },
        Situation { entering: Some(Purpose::Comment), ..reviewing(Deciding::Change) },
    ];
    all.extend(
        [Deciding::Change, Deciding::Command]
            .map(reviewing)
            .into_iter()
            .chain([View::Inspector, View::Browser].map(viewing)),
    );
    all
}

/// Refuses a key that would mean two things at once, and names both.
pub fn remap(own: &BTreeMap<KeyAction, Chords>, file: &Path) -> anyhow::Result<()> {
    let _ = OWN.set(own.iter().map(|(action, chords)| (act(*action), chords.0.clone())).collect());
    let called = |action: &KeyAction| {
        action.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default()
    };
    for (action, key) in
        own.iter().flat_map(|(action, chords)| chords.0.iter().map(move |key| (action, key)))
    {
        let (start, mut is_reachable) = (
            format!("{}: [keys] gives {} to `{}`", file.display(), name(key), called(action)),
            false,
        );
        for situation in situations() {
            let taken = bindings(&situation)
                .filter(|it| (it.when)(&situation) && keys(it, &situation).any(|it| it == key));
            let (ours, others): (Vec<&Binding>, Vec<_>) =
                taken.partition(|it| it.act == act(*action));
            is_reachable |= !ours.is_empty();
            // Where both have it as their usual key, the table's order settles it.
            let is_usual = |binding: &&Binding| binding.keys.contains(key);
            if let Some(other) = others
                .iter()
                .find(|other| !(ours.is_empty() || is_usual(other) && ours.iter().any(is_usual)))
            {
                match KeyAction::value_variants().iter().find(|it| act(**it) == other.act) {
                    Some(rival) => bail!(
                        "{start}, which conflicts with `{}`. Give one of them another key.",
                        called(rival)
                    ),
                    None => bail!(
                        "{start}, which conflicts with “{}”. Choose another key.",
                        other.help.rsplit('|').next().unwrap_or("")
                    ),
                }
            }
        }
        ensure!(
            is_reachable,
            "{start}, which conflicts with typing that character. Choose a key with ctrl or alt."
        );
    }
    Ok(())
}
