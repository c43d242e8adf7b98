//! Which of a run's games are its data. The coordinator and every reader of its jobs decide that alike.

use plyfleet_engine::training::{DataError, KeySet, ScoredGame};
use plyfleet_proto::v1::DatagenSpec;

/// For each game that is expected. About one new opening in 100,000 is then taken for a used one.
const BYTES_PER_GAME: u64 = 4;
const BYTES: [u64; 2] = [1 << 20, 512 << 20];

/// Few games are shorter.
const POSITIONS_PER_GAME: u64 = 50;

/// Is shown the games in order. Stored runs depend on what it decides.
#[doc(hidden)]
#[derive(Debug)]
pub struct Selection {
    wanted_games: u64,
    wanted_positions: u64,
    chess960: bool,
    openings: KeySet,
    pub games: u64,
    pub positions: u64,
    pub repeated_openings: u64,
}

impl Selection {
    pub fn new(spec: &DatagenSpec) -> Self {
        let [wanted_games, wanted_positions] =
            [spec.games, spec.positions].map(|it| if it == 0 { u64::MAX } else { it });
        let expected = wanted_games.min(wanted_positions / POSITIONS_PER_GAME);
        Self {
            wanted_games,
            wanted_positions,
            chess960: spec.rules.as_ref().is_some_and(|rules| rules.chess960),
            openings: KeySet::new(
                expected.saturating_mul(BYTES_PER_GAME).clamp(BYTES[0], BYTES[1]),
            ),
            games: 0,
            positions: 0,
            repeated_openings: 0,
        }
    }

    /// The share of what is wanted that it has.
    pub fn fraction(&self) -> f64 {
        let shares = [
            self.games as f64 / self.wanted_games as f64,
            self.positions as f64 / self.wanted_positions as f64,
        ];
        shares[0].max(shares[1]).min(1.0)
    }

    pub fn is_complete(&self) -> bool {
        self.games >= self.wanted_games || self.positions >= self.wanted_positions
    }

    /// The next game, if it counts.
    pub fn take<'a>(&mut self, bytes: &'a [u8]) -> Result<Option<ScoredGame<'a>>, DataError> {
        if bytes.is_empty() || self.is_complete() {
            return Ok(None);
        }
        let game = ScoredGame::parse(bytes, self.chess960)?;
        if !self.openings.insert(game.start.key()) {
            self.repeated_openings += 1;
            return Ok(None);
        }
        (self.games, self.positions) = (self.games + 1, self.positions + game.positions() as u64);
        Ok(Some(game))
    }
}
