//! Knuth's estimate of a tree's size: follow a random line, and multiply the choices on the way.

use super::counter::PerftError;
use super::key::{random_numbers, scale};
use super::position::Position;
use super::walk::{Settings, Walker};

/// The last plies of each line are counted in full, which is cheap and lowers the variance.
const EXACT_PLIES: u32 = 3;

/// A sampled count. It is unbiased, but a tree that hides most of its leaves behind a few rare
/// lines needs many samples before the error shows that.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The mean of the samples.
    pub nodes: f64,
    /// The standard error of that mean.
    pub standard_error: f64,
}

pub(super) fn sample(
    settings: &Settings,
    root: Position,
    depth: u32,
    samples: u32,
    seed: u64,
) -> Result<Estimate, PerftError> {
    let mut walker = Walker::new(settings);
    if depth <= EXACT_PLIES {
        let nodes = walker.walk::<u128>(&root, depth)? as f64;
        return Ok(Estimate { nodes, standard_error: 0.0 });
    }
    let samples = samples.max(2);
    let mut random = random_numbers(seed);
    let mut children = Vec::new();
    // Welford's running mean, with the deviations kept as a root so that no square overflows.
    let (mut mean, mut deviation) = (0.0, 0.0f64);
    for taken in 1..=samples {
        let (mut position, mut lines) = (root, 1.0);
        for _ in EXACT_PLIES..depth {
            children.clear();
            walker.list.expand(&position, &mut children);
            lines *= children.len() as f64;
            let Some(&child) = children.get(scale(random.next_u64(), children.len())) else {
                break;
            };
            position = child;
        }
        let surprise = lines * walker.walk::<u128>(&position, EXACT_PLIES)? as f64 - mean;
        let taken = f64::from(taken);
        mean += surprise / taken;
        deviation = deviation.hypot(surprise * (1.0 - 1.0 / taken).sqrt());
    }
    let samples = f64::from(samples);
    Ok(Estimate { nodes: mean, standard_error: deviation / (samples * (samples - 1.0)).sqrt() })
}
