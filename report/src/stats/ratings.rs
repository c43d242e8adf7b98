//! Ratings of several engines on one scale.

use super::{Counts, elo_of, score_of};

/// All the games between two engines, which are named by their places in a list.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Encounter {
    /// The two engines.
    pub(crate) engines: [usize; 2],
    /// The first one's losses, draws and wins.
    pub(crate) results: [u64; 3],
    /// The same in the samples that are independent: pairs, or games.
    pub(crate) samples: Counts,
}

/// The logistic Elo ratings that best explain all results (the Bradley–Terry model). `anchors` has
/// each engine's rating if it is known. Without any, the mean is 0.
///
/// Each encounter counts one more drawn game, which keeps a perfect score's rating finite.
pub(crate) fn ratings(anchors: &[Option<f64>], encounters: &[Encounter]) -> Vec<f64> {
    let (engines, known) = (anchors.len(), Vec::from_iter(anchors.iter().flatten()));
    let start = known.iter().copied().sum::<f64>() / known.len().max(1) as f64;
    let mut ratings = Vec::from_iter(anchors.iter().map(|anchor| anchor.unwrap_or(start)));
    for _ in 0..1000 {
        let mut largest_step = 0f64;
        for engine in (0..engines).filter(|&engine| anchors[engine].is_none()) {
            let (mut games, mut scored, mut expected) = (0.0, 0.0, 0.0);
            for &Encounter { engines: [first, second], results, .. } in encounters {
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
    let mean = if known.is_empty() { ratings.iter().sum::<f64>() / engines as f64 } else { 0.0 };
    ratings.iter().map(|rating| rating - mean).collect()
}

/// Half the width of each rating's 95% interval; `None` for an anchor, which is taken as exact.
///
/// A rating moves with each encounter's points by the inverse of the model's slopes. The points'
/// variance is the one that their samples show, since draws and pairs make it less than the model's.
pub(crate) fn rating_errors(
    anchors: &[Option<f64>],
    encounters: &[Encounter],
    ratings: &[f64],
) -> Vec<Option<f64>> {
    let size = ratings.len();
    // Without an anchor, this holds the mean fixed.
    let shared = if anchors.iter().all(Option::is_none) { 1.0 } else { 0.0 };
    let mut slopes = vec![vec![shared; size]; size];
    for &Encounter { engines: [first, second], results, .. } in encounters {
        let score = score_of(ratings[first] - ratings[second]);
        let slope =
            (results.iter().sum::<u64>() + 1) as f64 * score * (1.0 - score) * 10f64.ln() / 400.0;
        for (one, other) in [(first, second), (second, first)] {
            slopes[one][one] += slope;
            slopes[one][other] -= slope;
        }
    }
    let free = Vec::from_iter((0..size).filter(|&engine| anchors[engine].is_none()));
    let inverse = inverse(slopes, &free);
    let error = |engine: usize| {
        let effect =
            |other: usize| if anchors[other].is_none() { inverse[engine][other] } else { 0.0 };
        let variance = encounters.iter().map(|it| {
            (effect(it.engines[0]) - effect(it.engines[1])).powi(2) * variance_of_points(it.samples)
        });
        Some(1.96 * variance.sum::<f64>().sqrt())
            .filter(|error| anchors[engine].is_none() && error.is_normal())
    };
    (0..size).map(error).collect()
}

/// One more sample, spread over the cells, keeps a few equal results from looking certain.
fn variance_of_points(samples: Counts) -> f64 {
    let cells = samples.cells();
    let weighted = || {
        cells.iter().zip(0..).map(|(&it, half_points)| {
            (it as f64 + 1.0 / cells.len() as f64, f64::from(half_points) / 2.0)
        })
    };
    let total = samples.samples() as f64 + 1.0;
    let mean = weighted().map(|(count, points)| count * points).sum::<f64>() / total;
    weighted().map(|(count, points)| count * (points - mean).powi(2)).sum()
}

/// Inverts the part of a positive definite matrix at these places, by Gauss and Jordan's method.
fn inverse(mut matrix: Vec<Vec<f64>>, places: &[usize]) -> Vec<Vec<f64>> {
    for &pivot in places {
        let divisor = std::mem::replace(&mut matrix[pivot][pivot], 1.0);
        matrix[pivot].iter_mut().for_each(|cell| *cell /= divisor);
        let pivot_row = matrix[pivot].clone();
        for &row in places.iter().filter(|&&row| row != pivot) {
            let factor = std::mem::take(&mut matrix[row][pivot]);
            matrix[row]
                .iter_mut()
                .zip(&pivot_row)
                .for_each(|(cell, other)| *cell -= factor * other);
        }
    }
    matrix
}
