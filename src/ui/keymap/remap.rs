//! The user's own keys, and the check that none of them means two things at once.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{bail, ensure};
use clap::ValueEnum;

use super::action::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::binding::{Key, Keymap, USER_KEYS, name};
use crate::config::{Chords, KeyAction as Setting};
use crate::locale;

fn action_of(setting: Setting) -> KeyAction {
    match setting {
        Setting::Send => KeyAction::Send,
        Setting::NewLine => KeyAction::Prompt(PromptAction::NewLine),
        Setting::Editor => KeyAction::Prompt(PromptAction::Editor),
        Setting::History => KeyAction::Prompt(PromptAction::SearchHistory),
        Setting::Cancel => KeyAction::Cancel,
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
            if let Err(conflict) = check(action_of(setting), key, keymaps) {
                let (file, key, setting) = (file.display(), name(key), value_name(setting));
                bail!("{file}: [keys] gives {key} to `{setting}`, which conflicts with {conflict}");
            }
        }
    }
    Ok(())
}

/// Compares the bindings of `action` with every other binding of `key` that can apply with them.
fn check(action: KeyAction, key: &Key, keymaps: &[&'static Keymap]) -> anyhow::Result<()> {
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
            match settings.find(|&&rival| action_of(rival) == other.action) {
                Some(&rival) => bail!("`{}`. Give one of them another key.", value_name(rival)),
                None => bail!("“{}”. Choose another key.", locale::text(other.message)),
            }
        }
    }
    ensure!(is_reachable, "typing that character. Choose a key with ctrl or alt.");
    Ok(())
}
