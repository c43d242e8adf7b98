//! Least squares by gradient descent (Adam), held near the present weights.

use std::error::Error;

use plyfleet_engine::Color;
use plyfleet_engine::eval::Classical;

use crate::label::parse_sample;
use crate::play::expectation;
use crate::terms::{self, COUNT, FULL_CHANCES, FULL_PHASE, GROUPS, Tally};
use crate::weights::WEIGHTS;

const EPOCHS: usize = 24;
/// How many samples each step looks at.
const BATCH: usize = 2048;
/// The cost of moving a weight by one centipawn, squared, beside the sum of squared errors.
const INERTIA: f64 = 0.0002;

/// Each term's weight in the middlegame and in the endgame.
type Weights = Vec<[f64; 2]>;

struct Sample {
    /// Each term that applies, with White's count less Black's.
    terms: Vec<(u16, i16)>,
    /// The shares of the middlegame and of the endgame.
    blend: [f64; 2],
    /// The share of a lead in the endgame that White can use, and that Black can.
    chances: [f64; 2],
    target: f64,
}

impl Tally for [i16; COUNT] {
    fn add(&mut self, term: usize, count: u32) {
        self[term] += count as i16;
    }
}

impl Sample {
    fn parse(line: &str) -> Result<Self, Box<dyn Error>> {
        let (target, board) = parse_sample(line)?;
        let mut counts = [[0; COUNT]; 2];
        terms::tally(&Classical::default(), &board, &mut counts);
        let [white, black] = counts;
        let chances = |color| f64::from(terms::winning_chances(&board, color));
        let terms = (0..COUNT).map(|term| (term as u16, white[term] - black[term]));
        let phase = f64::from(terms::phase(&board)) / f64::from(FULL_PHASE);
        Ok(Self {
            terms: terms.filter(|&(_, count)| count != 0).collect(),
            blend: [phase, 1.0 - phase],
            chances: Color::ALL.map(|color| chances(color) / f64::from(FULL_CHANCES)),
            target,
        })
    }

    /// The expected score, and what a middlegame and an endgame weight count for in it.
    fn predict(&self, weights: &Weights) -> (f64, [f64; 2]) {
        let [mut middlegame, mut endgame] = [0.0; 2];
        for &(term, count) in &self.terms {
            middlegame += f64::from(count) * weights[usize::from(term)][0];
            endgame += f64::from(count) * weights[usize::from(term)][1];
        }
        let blend = [self.blend[0], self.blend[1] * self.chances[usize::from(endgame < 0.0)]];
        (expectation(middlegame * blend[0] + endgame * blend[1]), blend)
    }
}

fn present_weights() -> Weights {
    WEIGHTS.iter().map(|&(middlegame, endgame)| [middlegame.into(), endgame.into()]).collect()
}

fn mean_error(samples: &[Sample], weights: &Weights) -> f64 {
    let squares = samples.iter().map(|sample| (sample.predict(weights).0 - sample.target).powi(2));
    squares.sum::<f64>() / samples.len() as f64
}

fn fit(samples: &[Sample]) -> Weights {
    let (start, mut weights) = (present_weights(), present_weights());
    let (mut momentum, mut energy) = (vec![0.0; 2 * COUNT], vec![0.0; 2 * COUNT]);
    let batches = samples.len().div_ceil(BATCH);
    let steps = (EPOCHS * batches) as i32;
    for step in 1..=steps {
        let mut gradient = vec![[0.0; 2]; COUNT];
        // Neighbouring samples come from one game, so a batch takes them from far apart.
        for sample in samples.iter().skip(step as usize % batches).step_by(batches) {
            let (predicted, blend) = sample.predict(&weights);
            let slope = (predicted - sample.target) * predicted * (1.0 - predicted) / 200.0;
            for &(term, count) in &sample.terms {
                let [middlegame, endgame] = &mut gradient[usize::from(term)];
                *middlegame += slope * f64::from(count) * blend[0];
                *endgame += slope * f64::from(count) * blend[1];
            }
        }
        let rate = (f64::from(steps - step) / f64::from(steps)).powi(2);
        for (i, weight) in weights.as_flattened_mut().iter_mut().enumerate() {
            let pull = INERTIA * (*weight - start.as_flattened()[i]);
            let slope = gradient.as_flattened()[i] * batches as f64 + pull;
            momentum[i] += 0.1 * (slope - momentum[i]);
            energy[i] += 0.01 * (slope * slope - energy[i]);
            *weight -=
                rate * momentum[i] / ((energy[i] / (1.0 - 0.99f64.powi(step))).sqrt() + 1e-12);
        }
    }
    weights
}

/// Reads samples, and prints the source of `weights.rs`.
pub(crate) fn print_weights() -> Result<(), Box<dyn Error>> {
    let samples = std::io::stdin().lines().map(|line| Sample::parse(&line?));
    let samples: Vec<Sample> = samples.collect::<Result<_, _>>()?;
    let (held_out, training) = samples.split_at(samples.len() / 10);
    let mut weights = fit(training);
    let [before, after] =
        [&present_weights(), &weights].map(|weights| mean_error(held_out, weights));
    eprintln!(
        "mean squared error of {} held-out samples: {before:.5} before, {after:.5} after",
        held_out.len()
    );

    // A target comes from a search, which flatters the side that moves first. That is no real tempo.
    let tempo: usize =
        GROUPS.iter().take_while(|group| group.0 != "TEMPO").map(|group| group.1).sum();
    weights[tempo] = present_weights()[tempo];

    println!(
        "//! Each term's weight in centipawns: (middlegame, endgame). Written by the `tune_evaluation` example."
    );
    println!("\n#[rustfmt::skip]\npub(super) const WEIGHTS: [(i16, i16); super::terms::COUNT] = [");
    let mut pairs =
        weights.iter().map(|[a, b]| format!("({}, {}),", a.round() as i16, b.round() as i16));
    for &(name, len) in GROUPS {
        println!("    // {name}");
        for row in Vec::from_iter(pairs.by_ref().take(len)).chunks(8) {
            println!("    {}", row.join(" "));
        }
    }
    println!("];");
    Ok(())
}
