//! Takes the place of `syzygy.rs` where Fathom cannot be compiled; `.cargo/config.toml` says when.

use plyfleet_engine::Board;

/// What a position is worth to the side to move.
#[expect(dead_code, reason = "no position is ever looked up")]
pub(super) enum Wdl {
    Loss,
    Draw,
    Win,
}

/// Tables, of which there can be none.
pub(crate) enum Tablebases {}

impl Tablebases {
    pub(crate) fn open(_paths: &str) -> Result<Self, &'static str> {
        Err("this plyfleet was built without Syzygy tables; \
            use a release, or `cargo install --path cli` in a checkout")
    }

    pub(super) fn probe(&self, _board: &Board, _ignore_fifty_moves: bool) -> Option<Wdl> {
        match *self {}
    }
}
