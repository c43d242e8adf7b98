//! Results by outcome, and the distribution that they suggest.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::StatsError;

/// Stands in for a count of zero, so that every logarithm is finite.
const EMPTY_CELL: f64 = 0.001;

/// Counts above this are not exact as floating-point numbers, or in JSON.
const MAX_COUNT: u64 = 1_000_000_000_000_000;

/// Results from the worst to the best, for the engine under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Counts {
    /// Pentanomial: pairs of games that scored 0, ½, 1, 1½ and 2.
    Pairs([u64; 5]),
    /// Trinomial: games lost, drawn and won.
    Games([u64; 3]),
}

impl Counts {
    /// The three or five counts.
    pub(crate) fn cells(&self) -> &[u64] {
        match self {
            Self::Pairs(cells) => cells,
            Self::Games(cells) => cells,
        }
    }

    /// How many games they hold.
    pub fn games(&self) -> u64 {
        self.samples() * self.games_per_sample()
    }

    /// The samples below, at and above an even score.
    pub(super) fn by_sign(&self) -> [u64; 3] {
        match *self {
            Self::Pairs([ll, ld, even, wd, ww]) => [ll + ld, even, wd + ww],
            Self::Games(cells) => cells,
        }
    }

    pub(super) fn samples(&self) -> u64 {
        self.cells().iter().sum()
    }

    pub(super) fn games_per_sample(&self) -> u64 {
        self.cells().len() as u64 / 2
    }

    /// Whether the results vary, and so have a variance of their own.
    pub(super) fn vary(&self) -> bool {
        self.cells().iter().filter(|&&count| count > 0).count() > 1
    }

    /// The regularised number of samples, and their distribution.
    pub(super) fn observed(&self) -> (f64, Distribution) {
        let mut observed = Distribution::uniform(self.cells().len());
        for (share, &count) in observed.shares.iter_mut().zip(self.cells()) {
            *share = if count == 0 { EMPTY_CELL } else { count as f64 };
        }
        let total: f64 = observed.shares[..observed.cells].iter().sum();
        observed.shares = observed.shares.map(|count| count / total);
        (total, observed)
    }
}

impl FromStr for Counts {
    type Err = StatsError;

    /// Reads `LL,LD,DD,WD,WW` or `L,D,W`, also as a result block prints them, in brackets.
    fn from_str(text: &str) -> Result<Self, StatsError> {
        let list = text.trim().trim_start_matches('[').trim_end_matches([']', ',']);
        let words: Vec<&str> = match list.contains(',') {
            true => list.split(',').map(str::trim).collect(),
            false => list.split_whitespace().collect(),
        };
        let count = |word: &&str| {
            word.parse().ok().filter(|&count| count <= MAX_COUNT).ok_or_else(|| {
                StatsError(format!("`{word}` is not a count: a whole number from 0 to 10^15"))
            })
        };
        match words.iter().map(count).collect::<Result<Vec<u64>, _>>()?[..] {
            [losses, draws, wins] => Ok(Self::Games([losses, draws, wins])),
            [ll, ld, even, wd, ww] => Ok(Self::Pairs([ll, ld, even, wd, ww])),
            _ => Err(StatsError(format!(
                "found {} counts, expected five (LL,LD,DD,WD,WW) or three (L,D,W)",
                words.len()
            ))),
        }
    }
}

/// Probabilities of evenly spaced scores from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Distribution {
    /// Only the first `cells` count.
    pub(super) shares: [f64; 5],
    pub(super) cells: usize,
}

impl Distribution {
    pub(super) fn uniform(cells: usize) -> Self {
        Self { shares: [1.0 / cells as f64; 5], cells }
    }

    pub(super) fn score(&self, cell: usize) -> f64 {
        cell as f64 / (self.cells - 1) as f64
    }

    pub(super) fn mean(&self) -> f64 {
        (0..self.cells).map(|cell| self.shares[cell] * self.score(cell)).sum()
    }

    /// The central moment of this order: 2 gives the variance.
    pub(super) fn moment(&self, order: i32) -> f64 {
        let mean = self.mean();
        (0..self.cells).map(|cell| self.shares[cell] * (self.score(cell) - mean).powi(order)).sum()
    }
}
