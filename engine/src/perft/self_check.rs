//! A quick proof that a kernel counts right on the machine at hand.

use super::{Counter, Kernel, KernelError};

/// Castling, en passant, promotions, pins, checks and Chess960; the counts are Stockfish's.
pub(super) const KNOWN_COUNTS: [(&str, u32, u128); 7] = [
    ("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", 3, 8_902),
    ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 3, 97_862),
    ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 4, 43_238),
    ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 3, 9_467),
    ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 3, 62_379),
    ("1r2k1r1/1p4p1/8/2Pp4/5b2/8/q5P1/rR1K3R w HBgb d6 0 1", 3, 10_350),
    ("2r1kr2/8/8/8/8/8/8/1R4KR w HBfc - 0 1", 3, 10_941),
];

impl Kernel {
    /// Counts a few known positions, which takes about a millisecond.
    pub fn self_check(self) -> Result<(), KernelError> {
        let counter = Counter::new().kernel(self);
        for (fen, depth, expected) in KNOWN_COUNTS {
            let board = fen.parse().expect("the known positions are valid");
            let found = counter.count(&board, depth).expect("nothing stops a shallow count");
            if found != expected {
                return Err(KernelError::Miscount { kernel: self, fen, depth, found, expected });
            }
        }
        Ok(())
    }
}
