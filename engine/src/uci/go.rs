//! The arguments of `go`.

use std::time::{Duration, Instant};

use super::error::CommandError;
use crate::notation::excerpt;
use crate::search::{Clock, Limits, Signals};
use crate::{Board, Color};

/// A `go` as it was read, before the position that it applies to is known.
pub(super) struct Go {
    received: Instant,
    limits: Limits,
    remaining: [Option<Duration>; 2],
    increments: [Duration; 2],
    moves_to_go: Option<u32>,
    moves: Vec<String>,
    /// Whether the answer must wait for `stop`.
    pub(super) infinite: bool,
    pub(super) perft: Option<u32>,
    /// What is wrong with the first argument that was ignored.
    pub(super) error: Option<CommandError>,
}

impl Go {
    pub(super) fn parse(arguments: &str, received: Instant) -> Self {
        let mut go = Self {
            received,
            limits: Limits::default(),
            remaining: [None; 2],
            increments: [Duration::ZERO; 2],
            moves_to_go: None,
            moves: Vec::new(),
            infinite: false,
            perft: None,
            error: None,
        };
        let arguments = arguments.to_ascii_lowercase();
        let mut words = arguments.split_whitespace().peekable();
        while let Some(word) = words.next() {
            match word {
                "infinite" => go.infinite = true,
                "ponder" => go.limits.signals.set_pondering(true),
                "searchmoves" => {
                    let is_move = |word: &&str| word.contains(|c: char| c.is_ascii_digit());
                    go.moves
                        .extend(std::iter::from_fn(|| words.next_if(is_move)).map(str::to_owned));
                }
                _ => {
                    let number = words
                        .next_if(|word| word.parse::<i128>().is_ok())
                        .and_then(|word| word.parse().ok());
                    if number.and_then(|number| go.set(word, number)).is_none() {
                        go.error.get_or_insert(CommandError::BadLimit(excerpt(word)));
                    }
                }
            }
        }
        // A mistyped limit must not become a search that never ends.
        if go.error.is_some() && !go.infinite && go.is_endless() {
            go.limits.depth = Some(1);
        }
        go
    }

    fn set(&mut self, name: &str, number: i128) -> Option<()> {
        // Some programs send a negative time once the flag has fallen.
        let number = number.clamp(0, u64::MAX.into()) as u64;
        let (time, count) =
            (Duration::from_millis(number), u32::try_from(number).unwrap_or(u32::MAX));
        match name {
            "wtime" => self.remaining[Color::White.index()] = Some(time),
            "btime" => self.remaining[Color::Black.index()] = Some(time),
            "winc" => self.increments[Color::White.index()] = time,
            "binc" => self.increments[Color::Black.index()] = time,
            "movestogo" => self.moves_to_go = Some(count),
            "movetime" => self.limits.move_time = Some(time),
            "depth" => self.limits.depth = Some(count),
            "nodes" => self.limits.nodes = Some(number),
            "mate" => self.limits.mate = Some(count),
            "perft" => self.perft = Some(count),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn signals(&self) -> &Signals {
        &self.limits.signals
    }

    /// Whether it may be that only `stop` can end this search.
    pub(super) fn is_endless(&self) -> bool {
        let Limits { depth, nodes, move_time, .. } = self.limits;
        self.infinite
            || depth.or(self.perft).is_none()
                && nodes.is_none()
                && move_time.is_none()
                && self.remaining == [None; 2]
    }

    pub(super) fn limits(&self, board: &Board) -> Limits {
        let us = board.side_to_move().index();
        // Given only the opponent's clock, we take it that ours is the same.
        let clock = self.remaining[us].or(self.remaining[1 - us]).map(|remaining| Clock {
            remaining: remaining.saturating_sub(self.received.elapsed()),
            increment: self.increments[us],
            moves_to_go: self.moves_to_go,
        });
        let moves = self.moves.iter().filter_map(|text| board.parse_move(text).ok()).collect();
        Limits { clock, moves, ..self.limits.clone() }
    }
}
