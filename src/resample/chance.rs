//! Orders the trials that leave an item out, and says how far chance could explain each.

use crate::bus::Trial;

/// Puts first, after the whole request, the trials in which its commonest action has become rarest.
pub fn rank(trials: &mut [Trial]) {
    let Some((whole, others)) = trials.split_first_mut() else { return };
    let Some(usual) = whole.groups.first() else { return };
    let tried = others.len() as f64;
    for trial in others.iter_mut() {
        let own = fisher(
            [usual.count, whole.samples()],
            [trial.count_of(&usual.action), trial.samples()],
        );
        // Of many trials, one is the likelier to stand out.
        trial.chance = Some((own * tried).min(1.0));
    }
    let share =
        |trial: &Trial| f64::from(trial.count_of(&usual.action)) / f64::from(trial.samples());
    others.sort_by(|one, other| share(one).total_cmp(&share(other)));
}

/// Fisher's exact test, one-sided: the probability that the second of two runs has so few of the hits, or
/// fewer, if both are of the same kind. Each is given as its hits and its samples.
fn fisher([first_hits, first]: [u32; 2], [second_hits, second]: [u32; 2]) -> f64 {
    let ways = |of: u32, chosen: u32| match of.checked_sub(chosen) {
        Some(rest) => {
            (1..=chosen).map(|index| f64::from(rest + index) / f64::from(index)).product()
        }
        None => 0.0,
    };
    let hits = first_hits + second_hits;
    let as_few: f64 =
        (0..=second_hits).map(|own| ways(second, own) * ways(first, hits - own)).sum();
    as_few / ways(first + second, hits)
}

#[cfg(test)]
mod tests {
    use super::fisher;

    #[test]
    fn the_odds_are_those_of_drawing_the_hits_at_random() {
        assert!((fisher([5, 5], [0, 5]) - 1.0 / 252.0).abs() < 1e-9);
        assert!((fisher([3, 4], [1, 4]) - 17.0 / 70.0).abs() < 1e-9);
        assert!((fisher([100, 100], [100, 100]) - 1.0).abs() < 1e-9);
        assert!((fisher([1, 1], [0, 1]) - 0.5).abs() < 1e-9);
    }
}
