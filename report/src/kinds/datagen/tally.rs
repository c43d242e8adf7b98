//! Counting what is in the games.

use std::collections::HashMap;

use plyfleet_engine::{
    Color,
    training::{DataError, NO_SCORE, ScoredGame, Step, mate_in},
};

use super::{DatagenReport, LENGTH_STEP, SCORE_STEP, SCORE_STEPS};

/// The most distinct positions that are watched for duplicates.
const MOST_SAMPLED: usize = 1 << 16;

/// A score of at least so many centipawns says who is winning.
const CLEAR_SCORE: u16 = 150;

/// The figures of a [`DatagenReport`] that come from the positions.
#[doc(hidden)]
#[derive(Debug)]
pub struct DataTally {
    results: [u64; 3],
    lengths: [u64; 16],
    scores: [u64; 2 * SCORE_STEPS + 1],
    mates: u64,
    pieces: [u64; 33],
    king_squares: [u64; 64],
    /// For each side to move, the clear scores of won games that are for the loser and for the winner.
    agreement: [[u64; 2]; 2],
    /// How often each position has come whose key begins with `sampled_zeros` zeros.
    sample: HashMap<u64, u64>,
    sampled_zeros: u32,
    sampled: u64,
}

impl Default for DataTally {
    fn default() -> Self {
        let (results, lengths, scores, mates, agreement, sample, sampled_zeros, sampled) =
            <_>::default();
        Self {
            results,
            lengths,
            scores,
            mates,
            pieces: [0; 33],
            king_squares: [0; 64],
            agreement,
            sample,
            sampled_zeros,
            sampled,
        }
    }
}

impl DataTally {
    pub fn add(&mut self, game: &ScoredGame) -> Result<(), DataError> {
        self.results[usize::from(game.half_points)] += 1;
        self.lengths[(game.positions() / LENGTH_STEP).min(self.lengths.len() - 1)] += 1;
        game.replay(&mut |step| self.add_position(step, game.half_points))?;
        while self.sample.len() > MOST_SAMPLED {
            self.sampled_zeros += 1;
            self.sample.retain(|key, _| key.leading_zeros() >= self.sampled_zeros);
            self.sampled = self.sample.values().sum();
        }
        Ok(())
    }

    fn add_position(&mut self, Step { board, score, .. }: Step, half_points: u8) {
        let mover = board.side_to_move();
        self.pieces[(board.occupied().0.count_ones() as usize).min(32)] += 1;
        self.king_squares[board.king(mover).relative_to(mover).index()] += 1;
        if board.key().leading_zeros() >= self.sampled_zeros {
            *self.sample.entry(board.key()).or_default() += 1;
            self.sampled += 1;
        }
        if score == NO_SCORE {
            return;
        } else if half_points != 1 && score.unsigned_abs() >= CLEAR_SCORE {
            self.agreement[mover.index()][usize::from((score > 0) == (half_points == 2))] += 1;
        }
        let own = i32::from(score) * if mover == Color::White { 1 } else { -1 };
        let steps = (own + own.signum() * SCORE_STEP / 2) / SCORE_STEP;
        match mate_in(score) {
            Some(_) => self.mates += 1,
            None => {
                self.scores
                    [(steps + SCORE_STEPS as i32).clamp(0, 2 * SCORE_STEPS as i32) as usize] += 1
            }
        }
    }

    pub fn report(&self) -> DatagenReport {
        let [black_wins, draws, white_wins] = self.results;
        let share = |[against, with]: [u64; 2]| {
            (against + with >= 200).then(|| with as f64 / (against + with) as f64)
        };
        DatagenReport {
            white_wins,
            draws,
            black_wins,
            lengths: self.lengths.into(),
            scores: self.scores.into(),
            mate_scores: self.mates,
            pieces: self.pieces.into(),
            king_squares: self.king_squares.into(),
            duplicates: (self.sampled > 0)
                .then(|| 1.0 - self.sample.len() as f64 / self.sampled as f64),
            agreement: self.agreement.map(share),
            ..DatagenReport::default()
        }
    }
}
