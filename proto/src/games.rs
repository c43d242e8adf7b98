//! The vocabulary of a match: scores, results, endings and its test.

use crate::v1::{Ending, GameResult, SprtSpec, WarningKind};

const MATE: i32 = 1_000_000;
const NO_SCORE: i32 = -2 * MATE;

/// What an engine thinks of its own position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    /// In hundredths of a pawn.
    Centipawns(i32),
    /// It mates in this many moves.
    Mates(u16),
    /// It is mated in this many moves.
    Mated(u16),
}

impl Score {
    /// Its number in [`GameRecord::scores`](crate::v1::GameRecord::scores).
    pub fn encode(score: Option<Self>) -> i32 {
        match score {
            None => NO_SCORE,
            Some(Self::Centipawns(value)) => value.clamp(1 - MATE, MATE - 1),
            Some(Self::Mates(moves)) => MATE + i32::from(moves),
            Some(Self::Mated(moves)) => -MATE - i32::from(moves),
        }
    }

    /// The score that such a number stands for.
    pub fn decode(number: i32) -> Option<Self> {
        let Some(moves) = number.unsigned_abs().checked_sub(MATE.unsigned_abs()) else {
            return Some(Self::Centipawns(number));
        };
        let mate = if number > 0 { Self::Mates } else { Self::Mated };
        moves.try_into().ok().map(mate)
    }
}

/// As UCI writes it, such as `cp 31` or `mate -4`.
impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Centipawns(value) => write!(f, "cp {value}"),
            Self::Mates(moves) => write!(f, "mate {moves}"),
            Self::Mated(moves) => write!(f, "mate {}", -i32::from(moves)),
        }
    }
}

impl SprtSpec {
    /// A test between these normalized Elo, which errs either way 5% of the time.
    pub fn new(elo0: f64, elo1: f64) -> Self {
        Self { elo0, elo1, alpha: 0.05, beta: 0.05, ..Self::default() }
    }
}

impl GameResult {
    /// A win for one side.
    pub fn win_for(white: bool) -> Self {
        if white { Self::WhiteWins } else { Self::BlackWins }
    }

    /// One side's score in half points: 0, 1 or 2.
    pub fn half_points(self, white: bool) -> usize {
        match self {
            Self::Draw | Self::Unspecified => 1,
            decisive => 2 * usize::from(decisive == Self::win_for(white)),
        }
    }

    /// As PGN writes it.
    pub fn notation(self) -> &'static str {
        match self {
            Self::WhiteWins => "1-0",
            Self::Draw => "1/2-1/2",
            Self::BlackWins => "0-1",
            Self::Unspecified => "*",
        }
    }
}

impl Ending {
    /// Its word in reports, such as `time_forfeit`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("ENDING_").to_lowercase()
    }

    /// The ending that a word names.
    pub fn from_word(word: &str) -> Option<Self> {
        Self::from_str_name(&format!("ENDING_{}", word.to_uppercase()))
    }

    /// Whether a rule of the match, not of chess, ended the game.
    pub fn is_adjudication(self) -> bool {
        matches!(self, Self::ResignRule | Self::DrawRule | Self::MoveLimit | Self::Tablebase)
    }

    /// Whether an engine stopped answering in its protocol.
    pub fn is_breakdown(self) -> bool {
        matches!(self, Self::Crash | Self::Stall | Self::Flood | Self::NotText)
    }

    /// Whether an engine forfeited the game.
    pub fn is_fault(self) -> bool {
        self.is_breakdown()
            || matches!(self, Self::TimeForfeit | Self::IllegalMove | Self::FalseClaim)
    }
}

impl WarningKind {
    /// Its word in reports, such as `illegal_pv_move`.
    pub fn word(self) -> String {
        self.as_str_name().trim_start_matches("WARNING_KIND_").to_lowercase()
    }
}

#[cfg(test)]
mod tests {
    use super::{Score::*, *};

    #[test]
    fn scores_survive_the_wire() {
        for score in [None, Some(Centipawns(-31)), Some(Mates(3)), Some(Mated(0))] {
            assert_eq!(Score::decode(Score::encode(score)), score);
        }
        let huge = Score::encode(Some(Centipawns(i32::MAX)));
        assert_eq!(Score::decode(huge), Some(Centipawns(999_999)));
    }
}
