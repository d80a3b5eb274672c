//! The user's own keys, and the check that none of them means two things at once.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::bail;
use clap::ValueEnum;

use super::action::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::binding::{Key, Keymap, USER_KEYS, name};
use crate::config::{Chords, KeyAction as Setting};
use crate::locale;
use crate::problem::Problem;

fn action_of(setting: Setting) -> KeyAction {
    match setting {
        Setting::Send => KeyAction::Send,
        Setting::NewLine => KeyAction::Prompt(PromptAction::NewLine),
        Setting::Editor => KeyAction::Prompt(PromptAction::Editor),
        Setting::History => KeyAction::Prompt(PromptAction::SearchHistory),
        Setting::Cancel => KeyAction::Cancel,
        Setting::Interrupt => KeyAction::Interrupt,
        Setting::Quit => KeyAction::Quit,
        Setting::Suspend => KeyAction::Suspend,
        Setting::Help => KeyAction::Help,
        Setting::Search => KeyAction::Search,
        Setting::Copy => KeyAction::Copy,
        Setting::Zoom => KeyAction::Zoom,
        Setting::NextPane => KeyAction::NextPane(1),
        Setting::PreviousPane => KeyAction::NextPane(-1),
        Setting::Modes => KeyAction::ApprovalMode,
        Setting::Jobs => KeyAction::Jobs,
        Setting::Sessions => KeyAction::Sessions,
        Setting::Accept => KeyAction::Review(ReviewAction::Decide(true)),
        Setting::Reject => KeyAction::Review(ReviewAction::Decide(false)),
        Setting::AcceptRest => KeyAction::Review(ReviewAction::DecideRest(true)),
        Setting::RejectRest => KeyAction::Review(ReviewAction::DecideRest(false)),
        Setting::Edit => KeyAction::Review(ReviewAction::Edit),
        Setting::Comment => KeyAction::Review(ReviewAction::Comment),
        Setting::Split => KeyAction::Review(ReviewAction::Split),
        Setting::Pause => KeyAction::Debug(DebugAction::Pause),
        Setting::Step => KeyAction::STEP,
        Setting::Continue => KeyAction::CONTINUE,
        Setting::Inspect => KeyAction::Debug(DebugAction::Inspect),
        Setting::Rewind => KeyAction::Debug(DebugAction::Rewind),
    }
}

/// The name of a setting's value, as the config file and the flags spell it.
pub fn value_name(setting: impl ValueEnum) -> String {
    setting.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// Installs the keys from the config `file`. Fails if one has two meanings in any of `keymaps`.
pub fn remap(
    keys: &BTreeMap<Setting, Chords>,
    file: &Path,
    keymaps: &[&'static Keymap],
) -> anyhow::Result<()> {
    let remapped = keys.iter().map(|(&setting, chords)| (action_of(setting), chords.0.clone()));
    let _ = USER_KEYS.set(remapped.collect());
    for (&setting, chords) in keys {
        for key in &chords.0 {
            if let Some((rival, fix)) = conflict(action_of(setting), key, keymaps) {
                let (file, key, setting) = (file.display(), name(key), value_name(setting));
                let given = format!("{file}: [keys] gives {key} to `{setting}`");
                bail!(Problem::new(format!("{given}, which conflicts with {rival}"), fix));
            }
        }
    }
    Ok(())
}

/// Compares the bindings of `action` with every other binding of `key` that can apply with them.
/// Returns what they conflict with, and the fix.
fn conflict(
    action: KeyAction,
    key: &Key,
    keymaps: &[&'static Keymap],
) -> Option<(String, &'static str)> {
    let mut all = keymaps.iter().flat_map(|keymap| keymap.bindings());
    let is_default =
        all.any(|binding| binding.action == action && binding.default_keys.contains(key));
    let mut is_reachable = false;
    for keymap in keymaps {
        let bound = keymap.bindings().filter(|binding| keymap.keys(binding).any(|own| own == key));
        let (ours, others): (Vec<_>, Vec<_>) = bound.partition(|binding| binding.action == action);
        is_reachable |= !ours.is_empty();
        for other in others {
            // Where both have the key by default, the order of the keymap settles it.
            let is_settled = is_default && other.default_keys.contains(key);
            if is_settled || !ours.iter().any(|binding| binding.overlaps(other)) {
                continue;
            }
            let mut settings = Setting::value_variants().iter();
            return Some(match settings.find(|&&rival| action_of(rival) == other.action) {
                Some(&rival) => {
                    (format!("`{}`", value_name(rival)), "Give one of them another key.")
                }
                None => (format!("“{}”", locale::text(other.message)), "Choose another key."),
            });
        }
    }
    (!is_reachable).then(|| ("typing that character".into(), "Choose a key with ctrl or alt."))
}
