//! Openings of random plies.

use plyfleet_engine::{Board, BoardBuilder, Color};
use plyfleet_proto::{Score, v1::DatagenWork};

use crate::{
    arbiter::Arbiter,
    job_error::{JobError, bad_input},
    jobs::games::EnginePool,
    player::{EngineError, Stop},
};

/// After so many that are lopsided or over, a game is not played.
const MAX_TRIES: u32 = 100;

/// SplitMix64, whose numbers never change, so that a seed gives the same games in every release.
pub(super) struct Random(u64);

impl Random {
    pub(super) fn new(seed: u64, stream: u64) -> Self {
        Self(Self(Self(seed).next() ^ stream).next())
    }

    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }
}

/// The opening of the game with this number, if one that is not lopsided is found.
pub(super) fn opening(
    number: u64,
    from_book: Option<Board>,
    work: &DatagenWork,
    pool: &mut EnginePool,
    stop: Stop,
) -> Result<Option<Board>, JobError> {
    let (rules, mut random) =
        (work.openings.clone().unwrap_or_default(), Random::new(work.seed, number));
    // Without random plies, a book's opening would be the same at every try.
    let tries = if from_book.is_some() && rules.random_plies == Some(0) { 1 } else { MAX_TRIES };
    for _ in 0..tries {
        let start = match from_book {
            None if pool.rules.chess960 => chess960_start(&mut random, rules.is_double),
            start => start.unwrap_or_else(Board::start),
        };
        let plies = rules.random_plies.unwrap_or_else(|| 8 + (random.next() & 1) as u32);
        let step =
            |board: Board, _| {
                let mut moves = board.legal_moves();
                moves.sort_unstable();
                Some(board.after_unchecked(
                    moves[random.next().checked_rem(moves.len() as u64)? as usize],
                ))
            };
        if let Some(board) =
            (0..plies).try_fold(start, step).filter(|board| board.outcome().is_none())
            && (rules.max_score == 0 || !is_lopsided(board, rules.max_score, pool, stop)?)
        {
            return Ok(Some(board));
        }
    }
    Ok(None)
}

fn chess960_start(random: &mut Random, is_double: bool) -> Board {
    let mut draw = || Board::chess960_start((random.next() % 960) as u16).expect("there are 960");
    let white = draw();
    let black = if is_double { draw() } else { white };
    let mut builder = BoardBuilder::new().chess960(true);
    for (board, side) in [(white, Color::White), (black, Color::Black)] {
        for square in board.color(side) {
            builder = builder.place(square, board.piece_at(square).expect("a piece is there"));
        }
    }
    let rooks = white.castling_rooks() & white.color(Color::White)
        | black.castling_rooks() & black.color(Color::Black);
    builder.castling_rooks(rooks).build().expect("any two back ranks make a position")
}

/// Whether a search scores it beyond the limit. If the engine fails, the game will show that.
fn is_lopsided(
    board: Board,
    max_score: u32,
    pool: &mut EnginePool,
    stop: Stop,
) -> Result<bool, JobError> {
    let Ok(mut player) = pool.take(0, stop)? else { return Ok(false) };
    let (rules, limits) = (pool.rules.clone(), pool.specs[0].limits.unwrap_or_default());
    let arbiter = Arbiter::new(board, "", [limits; 2], &rules, None).map_err(bad_input)?;
    let state = arbiter.state();
    let reply = match player
        .new_game(board.side_to_move(), &state, stop)
        .and_then(|()| player.search(&state, stop))
    {
        Err(EngineError::Stopped) => return Err(JobError::Stopped),
        Ok(reply) if matches!(reply.best_move, crate::player::BestMove::Legal(_)) => reply,
        _ => return Ok(false),
    };
    pool.put_back(0, player);
    Ok(reply.score.is_some_and(
        |score| !matches!(score, Score::Centipawns(it) if it.unsigned_abs() <= max_score),
    ))
}
