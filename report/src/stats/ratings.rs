//! Ratings of several engines on one scale.

use super::{elo_of, score_of};

/// All the games between two engines, which are named by their places in a list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encounter {
    /// The two engines.
    pub(crate) engines: [usize; 2],
    /// The first one's losses, draws and wins.
    pub(crate) results: [u64; 3],
}

/// The logistic Elo ratings that best explain all results (the Bradley–Terry model), with a mean
/// of 0. Unlike the Elo of an engine's total score, they allow for whom it met.
///
/// Each encounter counts one more drawn game, which keeps a perfect score's rating finite.
pub(crate) fn ratings(engines: usize, encounters: &[Encounter]) -> Vec<f64> {
    let mut ratings = vec![0.0; engines];
    for _ in 0..1000 {
        let mut largest_step = 0f64;
        for engine in 0..engines {
            let (mut games, mut scored, mut expected) = (0.0, 0.0, 0.0);
            for &Encounter { engines: [first, second], results } in encounters {
                let (opponent, wins) = match engine {
                    _ if engine == first => (second, results[2]),
                    _ if engine == second => (first, results[0]),
                    _ => continue,
                };
                let played = (results.iter().sum::<u64>() + 1) as f64;
                games += played;
                scored += wins as f64 + (results[1] + 1) as f64 / 2.0;
                expected += played * score_of(ratings[engine] - ratings[opponent]);
            }
            if games > 0.0 {
                let step = elo_of(scored / games) - elo_of(expected / games);
                ratings[engine] += step;
                largest_step = largest_step.max(step.abs());
            }
        }
        if largest_step < 1e-6 {
            break;
        }
    }
    let mean = ratings.iter().sum::<f64>() / engines as f64;
    ratings.iter().map(|rating| rating - mean).collect()
}
