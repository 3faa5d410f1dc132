//! Repeated, interleaved timing, and telling a gain from noise.

use std::time::{Duration, Instant};

use crate::{Result, clock};

const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 15;
/// Chance wins this many rounds in a row once in 32 times.
const CONVINCING_STREAK: f64 = 5.0;
/// The least gain that counts, however steady the times.
const LEAST_GAIN: f64 = 1.03;
/// The least gain that counts when there are too few times to show the noise.
const LEAST_UNREPEATED_GAIN: f64 = 1.15;

/// The times of one contender, in seconds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples(pub Vec<f64>);

impl Samples {
    /// The lower median, since noise only adds time. Infinite when there are no times.
    pub fn seconds(&self) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.get(sorted.len().saturating_sub(1) / 2).copied().unwrap_or(f64::INFINITY)
    }

    pub fn speedup_over(&self, other: &Samples) -> f64 {
        other.seconds() / self.seconds()
    }

    /// Whether the gain is worth having and beyond the noise: a one-sided rank-sum test at about 5%, or a win in every
    /// one of enough rounds, which shows on a machine whose speed drifts.
    pub fn is_faster_than(&self, other: &Samples) -> bool {
        let (n, m) = (self.0.len() as f64, other.0.len() as f64);
        let wins = self.0.iter().map(|own| other.0.iter().filter(|theirs| own < *theirs).count()).sum::<usize>() as f64;
        if self.0.len().min(other.0.len()) < MIN_ROUNDS {
            return wins > 0.0 && wins == n * m && self.speedup_over(other) >= LEAST_UNREPEATED_GAIN;
        }
        let deviation = (n * m * (n + m + 1.0) / 12.0).sqrt();
        let wins_all = n.min(m) >= CONVINCING_STREAK && self.0.iter().zip(&other.0).all(|(own, theirs)| own < theirs);
        self.speedup_over(other) >= LEAST_GAIN && (wins - n * m / 2.0 >= 1.645 * deviation || wins_all)
    }
}

/// Times contenders `0..count` in turns, each at least once, until their order is clear or `deadline`, by the [`clock`], is near.
/// One that fails drops out with its error.
pub fn race(count: usize, deadline: Instant, mut time: impl FnMut(usize) -> Result<Duration>) -> Vec<Result<Samples>> {
    let mut results: Vec<Result<Samples>> = vec![Ok(Samples::default()); count];
    for round in 0..MAX_ROUNDS {
        let start = clock::now();
        // The first turn moves on, so that no contender always follows the same one.
        for index in (0..count).map(|turn| (turn + round) % count) {
            if let Ok(samples) = &mut results[index] {
                match time(index) {
                    Ok(elapsed) => samples.0.push(elapsed.as_secs_f64()),
                    Err(error) => results[index] = Err(error),
                }
            }
        }
        let running: Vec<&Samples> = results.iter().flatten().collect();
        if clock::now() + (clock::now() - start) >= deadline || (round + 1 >= MIN_ROUNDS && is_settled(&running)) {
            break;
        }
    }
    results
}

/// The fastest is clearly faster than each of the others, or too near for it to matter.
fn is_settled(contenders: &[&Samples]) -> bool {
    contenders.iter().min_by(|a, b| a.seconds().total_cmp(&b.seconds())).is_none_or(|best| {
        contenders.iter().all(|other| best.is_faster_than(other) || best.speedup_over(other) < LEAST_GAIN)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_within_the_noise_is_no_gain() {
        let check = |a: &[f64], b: &[f64], expected| {
            assert_eq!(Samples(a.into()).is_faster_than(&Samples(b.into())), expected, "{a:?} {b:?}");
        };
        check(&[0.90, 0.91, 0.92], &[1.0, 1.01, 1.02], true);
        check(&[0.99, 0.99, 0.99], &[1.0, 1.0, 1.0], false);
        check(&[0.7, 0.9, 1.3], &[0.8, 1.0, 1.2], false);
        check(&[0.5, 0.5, 0.5, 0.5, 3.0, 0.5], &[1.0; 6], true);
        check(&[0.9, 1.8, 2.7, 0.9, 1.8], &[1.0, 2.0, 3.0, 1.0, 2.0], true);
        check(&[0.9, 1.8, 2.7, 0.9], &[1.0, 2.0, 3.0, 1.0], false);
        check(&[0.9], &[1.0], false);
        check(&[0.5], &[1.0], true);
        check(&[0.5], &[], false);
    }

    #[test]
    fn without_time_a_known_figure_is_not_taken_for_several() {
        assert_eq!(race(1, clock::now(), |_| Ok(Duration::from_secs(2)))[0].as_ref().unwrap().0, [2.0]);
    }

    #[test]
    fn contenders_take_turns_and_a_failure_drops_out() {
        let mut order = Vec::new();
        let results = race(3, clock::now() + Duration::from_secs(3600), |index| {
            order.push(index);
            if index == 2 { Err(crate::Error::WaitsOnStdin) } else { Ok(Duration::from_secs(index as u64 + 1)) }
        });
        assert_eq!(order, [0, 1, 2, 1, 0, 0, 1]);
        assert!(results[2].is_err());
        assert_eq!(results[1].as_ref().unwrap().0, [2.0; 3]);
    }
}
