//! One game of a pairing: takes its engines from the pool, and returns those that may play again.

use plyfleet_engine::{Board, Color};
use plyfleet_proto::v1::Pairing;

use super::{
    EnginePool,
    game_loop::{self, FinishedGame},
};
use crate::{
    arbiter::Arbiter,
    job_error::{JobError, bad_input},
    player::Stop,
    process::OwnCore,
};

/// Plays a pairing's opening between the engines at `indices`, White's first.
pub(super) fn game(
    pool: &mut EnginePool,
    pairing: &Pairing,
    indices: [usize; 2],
    stop: Stop,
) -> Result<FinishedGame, JobError> {
    let mut players = [pool.take(indices[0], stop)?, pool.take(indices[1], stop)?];
    let bad_opening =
        |error: &dyn std::error::Error| bad_input(format!("opening {}: {error}", pairing.fen));
    let start: Board = pairing.fen.parse().map_err(|error| bad_opening(&error))?;
    let limits = indices.map(|index| pool.specs[index].limits.unwrap_or_default());
    let arbiter =
        Arbiter::new(start, &pairing.book_moves, limits, &pool.rules, pool.tablebases.as_ref())
            .map_err(|error| bad_opening(&error))?
            .with_stages(indices.map(|index| &pool.specs[index].later_stages[..]))
            .with_seed(pool.seed ^ pairing.number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    for (player, index) in players.iter().zip(indices) {
        if let Some(cause) = player.as_ref().ok().and_then(|it| it.cannot_start_from(&start)) {
            return Err(bad_input(format!(
                "opening {}: engine `{}` {cause}",
                pairing.fen, pool.specs[index].name
            )));
        }
    }
    // A clock cannot wait for a busy core, and pinned engines have cores of their own.
    let may_keep_core = pool.rules.pinning.is_none() && !limits.iter().any(|it| it.is_timed());
    let _core = may_keep_core.then(OwnCore::claim);
    let mut game = game_loop::run(arbiter, &mut players, pool.rules.keep_details, stop)
        .ok_or(JobError::Stopped)?;

    for ((player, index), side) in players.into_iter().zip(indices).zip(Color::ALL) {
        let mut player = player.ok();
        if pool.rules.keep_transcript {
            let transcript = player.as_mut().and_then(|player| player.take_transcript());
            game.record.transcripts.push(transcript.unwrap_or_default());
        }
        if pool.rules.keep_stderr {
            game.record.stderr.push(player.as_mut().map(|it| it.take_stderr()).unwrap_or_default());
        }
        // One at fault is killed, so that nothing it says late can reach another game.
        if let Some(player) = player.filter(|_| !game.is_at_fault(side)) {
            pool.put_back(index, player);
        }
    }
    Ok(game)
}
