//! A Polyglot book as openings: its lines from the start position.

use std::{collections::HashSet, io::Cursor};

use plyfleet_engine::{Board, polyglot};

use super::{BookError, CheckedOpenings};

pub(super) const DEFAULT_PLIES: usize = 16;

/// A book whose positions repeat has lines without end.
const MAX_PLIES: usize = 200;

/// One line for each position in which a line ends or is cut, whatever the moves' weights.
pub(super) fn read(bytes: &[u8], plies: usize) -> Result<CheckedOpenings, BookError> {
    polyglot::check(bytes)?;
    let (mut checked, mut book, start) =
        (CheckedOpenings::default(), Cursor::new(bytes), Board::start());
    let mut level = vec![(start, polyglot::key(&start, None), "startpos moves".to_owned())];
    let mut seen = HashSet::from([start.pack()]);
    for ply in 0..=plies.min(MAX_PLIES) {
        for (board, key, line) in std::mem::take(&mut level) {
            let moves = if ply < plies.min(MAX_PLIES) {
                polyglot::moves(&mut book, &board, key)?
            } else {
                Vec::new()
            };
            if moves.is_empty() && (ply > 0 || plies == 0) && board.outcome().is_none() {
                checked.add(checked.openings + 1, &line)?;
            }
            for (mv, _) in moves {
                let child = board.after_unchecked(mv);
                if seen.insert(child.pack()) {
                    level.push((
                        child,
                        polyglot::key(&child, Some((&board, mv))),
                        format!("{line} {}", board.uci(mv)),
                    ));
                }
            }
        }
    }
    Ok(checked)
}
