//! Why an engine loses, from the games of its match.

mod renderings;

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use plyfleet_engine::Color;
use plyfleet_proto::{
    Score,
    v1::{Ending, EngineSpec},
};

use super::PlayedGame;
use crate::stats::Moments;

/// How many openings and games are listed for each engine.
const MOST_LISTED: usize = 10;

/// Later moves are counted with this one.
const LAST_MOVE: u32 = 200;

/// Sums over games. It is given them opening by opening, and leaves replays out.
#[derive(Debug, Default)]
pub struct Insights {
    games: u64,
    seen: HashSet<u64>,
    /// By their places in the match.
    engines: BTreeMap<usize, EngineInsights>,
}

#[derive(Debug, Default)]
struct EngineInsights {
    name: String,
    /// Its scores with White and with Black.
    scores: [Moments; 2],
    by_move: BTreeMap<u32, MoveSums>,
    lost_openings: u64,
    first_lost_openings: Vec<LostOpening>,
    /// The largest first.
    falls: Vec<Fall>,
}

#[derive(Clone, Copy, Debug, Default)]
struct MoveSums {
    moves: u64,
    depth: u64,
    ms: u64,
    /// Of the moves that have a count of nodes.
    nodes: f64,
    counted_ms: u64,
    /// Of the moves that were made on a clock.
    left_ms: f64,
    timed_moves: u64,
    /// The lost games in which its score fell most after this move.
    worst_in: u64,
}

#[derive(Debug)]
struct LostOpening {
    fen: String,
    moves: String,
    games: Vec<u64>,
}

/// A move after which an engine thought much less of its game.
#[derive(Debug)]
struct Fall {
    game: u64,
    /// How many moves the game had before it, the book's included.
    ply: usize,
    number: u32,
    r#move: String,
    scores: [Score; 2],
    /// In expected points, so that a fall from bad to worse counts for little.
    size: f64,
}

impl Insights {
    /// Takes in the games that two engines played from one opening.
    pub fn add(&mut self, opening: &[PlayedGame]) {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let mut is_new = false;
        for game in opening {
            let key = (&game.pairing.fen, &game.pairing.book_moves, &game.record.moves, game.sides);
            if self.seen.insert(hasher.hash_one(key)) {
                (self.games, is_new) = (self.games + 1, true);
                for side in Color::ALL {
                    self.engines.entry(game.sides[side.index()]).or_default().add(game, side);
                }
            }
        }
        let Some(first) = opening.first().filter(|_| is_new) else { return };
        let has_both_colours = opening.iter().any(|game| game.sides != first.sides);
        for place in first.sides.into_iter().filter(|_| has_both_colours) {
            if opening
                .iter()
                .all(|game| game.record.result().half_points(game.sides[0] == place) == 0)
            {
                let engine = self.engines.entry(place).or_default();
                engine.lost_openings += 1;
                engine.first_lost_openings.push(LostOpening {
                    fen: first.pairing.fen.clone(),
                    moves: first.pairing.book_moves.clone(),
                    games: opening.iter().map(|game| game.number).collect(),
                });
                engine.first_lost_openings.truncate(MOST_LISTED);
            }
        }
    }
}

impl EngineInsights {
    fn add(&mut self, game: &PlayedGame, side: Color) {
        let (record, pairing) = (game.record, game.pairing);
        self.name = game.names()[side.index()].into();
        let half_points = record.result().half_points(side == Color::White);
        self.scores[side.index()].add(half_points as f64 / 2.0);

        let book_plies = pairing.book_moves.split_ascii_whitespace().count();
        let first_number = pairing.fen.split(' ').nth(5).and_then(|it| it.parse::<u16>().ok());
        let plies_before = book_plies + usize::from(pairing.fen.contains(" b "));
        let number =
            |ply: usize| u32::from(first_number.unwrap_or(1)) + ((plies_before + ply) / 2) as u32;
        let own = (usize::from(game.mover(0) != side)..record.scores.len()).step_by(2);
        let engine = &game.work.engines[game.sides[side.index()]];
        let (scale, mut used_ms) = (game.outcome.time_scale.unwrap_or(1.0), 0);
        for (ply, made) in own.clone().zip(1..) {
            let sums = self.by_move.entry(number(ply).min(LAST_MOVE)).or_default();
            let at = |figures: &[u32]| u64::from(figures.get(ply).copied().unwrap_or(0));
            let ms = at(&record.times_ms);
            (sums.moves, sums.depth, sums.ms) =
                (sums.moves + 1, sums.depth + at(&record.depths), sums.ms + ms);
            if let Some(&nodes) = record.nodes.get(ply).filter(|&&nodes| nodes > 0) {
                (sums.nodes, sums.counted_ms) = (sums.nodes + nodes as f64, sums.counted_ms + ms);
            }
            used_ms += ms;
            if engine.limits.is_some_and(|limits| limits.has_clock()) {
                sums.left_ms += (scale * granted_ms(engine, made) - used_ms as f64).max(0.0);
                sums.timed_moves += 1;
            }
        }

        let score = |ply: usize| Score::decode(*record.scores.get(ply)?);
        let falls = own.filter(|_| half_points == 0).filter_map(|ply| {
            let is_mated_next =
                record.ending() == Ending::Checkmate && ply + 2 == record.scores.len();
            let scores =
                [score(ply)?, if is_mated_next { Score::Mated(0) } else { score(ply + 2)? }];
            Some((expected_points(scores[0]) - expected_points(scores[1]), ply, scores))
        });
        let Some((size, ply, scores)) =
            falls.filter(|it| it.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            return;
        };
        self.by_move.entry(number(ply).min(LAST_MOVE)).or_default().worst_in += 1;
        let r#move = record.moves.split_ascii_whitespace().nth(ply).unwrap_or_default().into();
        let fall = Fall {
            game: game.number,
            ply: book_plies + ply,
            number: number(ply),
            r#move,
            scores,
            size,
        };
        self.falls.insert(self.falls.partition_point(|other| other.size >= size), fall);
        self.falls.truncate(MOST_LISTED);
    }
}

/// All the time that a side has been given once it has made so many moves.
fn granted_ms(engine: &EngineSpec, mut moves: u64) -> f64 {
    let mut ms = engine.limits.unwrap_or_default().increment_ms;
    for stage in engine.stages().chain(engine.stages().last().into_iter().cycle()) {
        let length = if stage.moves == 0 { u64::MAX } else { stage.moves.into() };
        ms += stage.base_ms + moves.min(length) * stage.increment_ms;
        let Some(later) = moves.checked_sub(length) else { break };
        moves = later;
    }
    ms as f64
}

fn expected_points(score: Score) -> f64 {
    match score {
        Score::Centipawns(value) => 1.0 / (1.0 + 10f64.powf(-f64::from(value) / 400.0)),
        Score::Mates(_) => 1.0,
        Score::Mated(_) => 0.0,
    }
}
