//! Jobs of self-play games that make training data.

mod genfens;
mod random;

use std::sync::atomic::Ordering::Relaxed;

use plyfleet_engine::{
    Board, Color,
    training::{BOARD_BYTES, NO_SCORE, pack_game, score_of_mate, unpack_board},
};
use plyfleet_proto::{
    Score,
    v1::{DatagenOutcome, DatagenWork, Fault, GameRecord, GamesWork, Pairing, SpoiltGame},
};

use super::{EnginePool, play_pairing, ready_pool};
use crate::{
    build::BuildCache,
    context::Context,
    job_error::{JobError, bad_input},
    player::Stop,
};
use genfens::Genfens;

/// Larger scores in centipawns would be read as mates.
const MAX_CENTIPAWNS: i32 = 29_999;

/// After so many in a row, the engine is taken not to work on this machine.
const MOST_SPOILT_GAMES: u32 = 10;

/// A thread's latest run, and how many of its games in a row the engine has spoilt.
#[derive(Default)]
pub(in crate::jobs) struct SpoiltInARow {
    run: i64,
    games: u32,
}

impl SpoiltInARow {
    fn add(&mut self, spoilt: &SpoiltGame, run: i64, name: &str) -> Result<(), JobError> {
        *self = Self { run, games: if run == self.run { self.games + 1 } else { 1 } };
        if self.games < MOST_SPOILT_GAMES {
            return Ok(());
        }
        let Fault { detail, dialogue, stderr, .. } = spoilt.fault.clone().unwrap_or_default();
        Err(bad_input(format!(
            "engine `{name}` has spoilt {MOST_SPOILT_GAMES} games in a row; in the last, {detail}\n{dialogue}{stderr}"
        )))
    }
}

pub(in crate::jobs) fn run(
    work: &DatagenWork,
    pool: &mut Option<EnginePool>,
    in_a_row: &mut SpoiltInARow,
    builds: &BuildCache,
    context: &Context,
) -> Result<DatagenOutcome, JobError> {
    let stop: Stop = &|| context.is_stopped();
    let mut engine = work.engine.clone().unwrap_or_default();
    // Two engines from git would be benched against each other.
    if let Some(plyfleet_proto::v1::engine_spec::Program::Git(git)) = &mut engine.program {
        git.lacks_bench |= git.reference_nps == 0 && git.bench.is_none_or(|nodes| nodes == 0);
    }
    let games =
        GamesWork { engines: vec![engine; 2], rules: work.rules.clone(), ..GamesWork::default() };
    let (pool, _, _batching) = ready_pool(&games, pool, builds, context)?;
    let (mut outcome, mut starts) =
        (DatagenOutcome::default(), work.starts.as_chunks::<BOARD_BYTES>().0.iter());
    let mut genfens = Genfens::default();
    for (number, place) in (work.first_game..).zip(0..work.games) {
        let _cpus = context.resources.cpu_lock.lock_shared();
        let from_book = starts.next().map(unpack_board).transpose().map_err(bad_input)?;
        let generated =
            genfens.opening(number, work, &pool.specs[0], &pool.confinement, context)?;
        outcome.has_used_genfens = generated.is_some();
        let opening = match generated {
            None => random::opening(number, from_book, work, pool, stop)?,
            opening => opening,
        };
        let mut bytes = Vec::new();
        if let Some(start) = opening.filter(|start| start.outcome().is_none()) {
            let start = start.with_chess960(pool.rules.chess960);
            let pairing = Pairing {
                number,
                second: 1,
                fen: start.to_string(),
                first_is_white: vec![true],
                ..<_>::default()
            };
            match pack(&start, play_pairing(pool, &pairing, stop)?.remove(0)) {
                Ok(packed) => (bytes, in_a_row.games) = (packed, 0),
                Err(spoilt) => {
                    in_a_row.add(&spoilt, context.run, &pool.specs[0].name)?;
                    outcome.faults.push(SpoiltGame { place, ..*spoilt });
                }
            }
            context.resources.games.fetch_add(1, Relaxed);
        }
        outcome.games.push(bytes);
        context.control.set_progress(outcome.games.len(), work.games as usize);
    }
    Ok(outcome)
}

/// The game in viriformat; nothing if it has no moves.
fn pack(start: &Board, record: GameRecord) -> Result<Vec<u8>, Box<SpoiltGame>> {
    let spoilt = |cause: &str, fault| {
        Err(SpoiltGame { cause: cause.into(), fault: Some(fault), place: 0 }.into())
    };
    if let Some(fault) = record.fault.clone() {
        return spoilt(&record.ending().word(), fault);
    } else if record.scores.is_empty() {
        return Ok(Vec::new());
    } else if record.scores.iter().all(|&score| Score::decode(score).is_none()) {
        return spoilt(
            "no_scores",
            Fault { detail: "it gave no score for any move".into(), ..Fault::default() },
        );
    }
    let mut board = *start;
    let moves = record.moves.split_ascii_whitespace().zip(&record.scores).map(|(text, &score)| {
        let mv = board.parse_uci(text).expect("the arbiter has played it");
        let sign = if board.side_to_move() == Color::White { 1 } else { -1 };
        board.play_unchecked(mv);
        let score = Score::decode(score).map(|score| match score {
            Score::Centipawns(value) => value.clamp(-MAX_CENTIPAWNS, MAX_CENTIPAWNS) as i16,
            Score::Mates(moves) => score_of_mate((2 * u32::from(moves)).saturating_sub(1)),
            Score::Mated(moves) => -score_of_mate(2 * u32::from(moves)),
        });
        (mv, score.map_or(NO_SCORE, |own| sign * own))
    });
    Ok(pack_game(start, moves, record.result().half_points(true) as u8).unwrap_or_default())
}
