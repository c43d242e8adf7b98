//! Matches, between the built-in engine, a mock that misbehaves, and real engines.

mod drop_in;
mod faults;
mod figures;
pub(crate) mod mock;
mod play;
#[cfg(unix)]
mod polyglot;
#[cfg(unix)]
mod ponder;
#[cfg(unix)]
mod processes;
mod real_engines;
mod replays;
#[cfg(unix)]
mod scripts;
mod stats;
mod warnings;
#[cfg(unix)]
mod xboard;

use plyfleet_engine::pgn::{PgnGame, Reader};

/// An engine that moves at once.
const QUICK: &str = "--engine cmd=builtin name=quick depth=1 option.Hash=0";

fn games(pgn: &str) -> Vec<PgnGame> {
    Reader::new(pgn.as_bytes()).map(Result::unwrap).collect()
}

/// Each game's first position and moves, with its result.
pub(crate) fn lines(pgn: &str) -> Vec<String> {
    let line = |game: &PgnGame| {
        let moves: Vec<_> = game.main_line().moves().collect();
        format!("{} {moves:?} {}", game.main_line().start(), game.result())
    };
    games(pgn).iter().map(line).collect()
}
