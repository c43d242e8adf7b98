//! Telling a game that repeats an earlier one of its match.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use plyfleet_proto::v1::GameRecord;

use super::PlayedGame;

/// A 64-bit hash of each game so far. Of a million games, two share one once in 40 million matches.
#[derive(Clone, Debug, Default)]
pub(super) struct SeenGames(HashSet<u64>);

impl SeenGames {
    /// Takes in one opening's games, and tells of each whether the same engines have played the same
    /// moves with the same colours before. Openings are equal if they lead to the same position.
    pub(super) fn add(&mut self, games: &[PlayedGame]) -> Vec<bool> {
        let no_moves = GameRecord::default();
        let opening = games.first().map(|game| PlayedGame { record: &no_moves, ..*game }.to_game());
        let position = opening.and_then(Result::ok).map(|opening| opening.board().key());
        let is_replay = |game: &PlayedGame| {
            let mut hasher = DefaultHasher::new();
            (position, game.sides).hash(&mut hasher);
            game.record.moves.split_ascii_whitespace().for_each(|mv| mv.hash(&mut hasher));
            !self.0.insert(hasher.finish())
        };
        games.iter().map(is_replay).collect()
    }
}
