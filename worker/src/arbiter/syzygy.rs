//! Syzygy endgame tables, through the Fathom library.
#![allow(unsafe_code)]

use std::{
    env,
    ffi::{CString, NulError},
    fs, io,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
};

use fathom_syzygy_sys as fathom;
use plyfleet_engine::{Board, Color, PieceKind};

/// The folders that Fathom has loaded. Its state is global, so every call holds this lock; a game
/// probes once or twice.
static LOADED: Mutex<Option<CString>> = Mutex::new(None);

/// What a position is worth to the side to move.
pub(super) enum Wdl {
    Loss,
    Draw,
    Win,
}

/// Why tables cannot be opened.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TablebaseError {
    #[error("tablebase folder {}: {cause}", .folder.display())]
    Unreadable { folder: PathBuf, cause: io::Error },
    #[error("tablebase {} is incomplete", .0.display())]
    Incomplete(PathBuf),
    #[error(transparent)]
    BadPath(#[from] NulError),
    #[error("there are no Syzygy tables (*.rtbw) in {0}")]
    NoTables(String),
}

/// Folders of win-draw-loss tables.
pub(crate) struct Tablebases {
    paths: CString,
    max_pieces: u32,
}

impl Tablebases {
    /// Opens the tables in `paths`, which are separated as in PATH.
    pub(crate) fn open(paths: &str) -> Result<Self, TablebaseError> {
        for folder in env::split_paths(paths) {
            let unreadable = |cause| TablebaseError::Unreadable { folder: folder.clone(), cause };
            for entry in fs::read_dir(&folder).map_err(unreadable)? {
                let path = entry.map_err(unreadable)?.path();
                // Fathom would complain of a cut file on our standard output.
                let is_table = path.extension().is_some_and(|end| end == "rtbw" || end == "rtbz");
                if is_table && fs::metadata(&path).map_err(unreadable)?.len() % 64 != 16 {
                    return Err(TablebaseError::Incomplete(path));
                }
            }
        }
        let c_paths = CString::new(paths)?;
        let mut tablebases = Self { paths: c_paths, max_pieces: 0 };
        let _loaded = tablebases.load();
        // SAFETY: the lock keeps `tb_init`, the only writer, away. The read is volatile because
        // the binding declares the variable constant.
        tablebases.max_pieces = unsafe { (&raw const fathom::TB_LARGEST).read_volatile() };
        match tablebases.max_pieces {
            0 => Err(TablebaseError::NoTables(paths.into())),
            _ => Ok(tablebases),
        }
    }

    /// The tables know positions without castling rights, just after a capture or a pawn move.
    pub(super) fn probe(&self, board: &Board, ignore_fifty_moves: bool) -> Option<Wdl> {
        if board.occupied().len() > self.max_pieces
            || board.halfmove_clock() > 0
            || !board.castling_rooks().is_empty()
        {
            return None;
        }
        use PieceKind::{Bishop, King, Knight, Pawn, Queen, Rook};
        let [k, q, r, b, n, p] =
            [King, Queen, Rook, Bishop, Knight, Pawn].map(|kind| board.pieces(kind).0);
        let [white, black] = Color::ALL.map(|color| board.color(color).0);
        let passed = board.en_passant().map_or(0, |square| square.index() as u32);
        let turn = u8::from(board.side_to_move() == Color::White);
        let _loaded = self.load();
        // SAFETY: the lock is held, and a `Board` is a legal position, here of few enough pieces.
        match unsafe { fathom::tb_probe_wdl(white, black, k, q, r, b, n, p, 0, 0, passed, turn) } {
            fathom::TB_WIN => Some(Wdl::Win),
            fathom::TB_LOSS => Some(Wdl::Loss),
            fathom::TB_CURSED_WIN if ignore_fifty_moves => Some(Wdl::Win),
            fathom::TB_BLESSED_LOSS if ignore_fifty_moves => Some(Wdl::Loss),
            fathom::TB_RESULT_FAILED => None,
            _ => Some(Wdl::Draw),
        }
    }

    /// Takes the lock, with these folders loaded.
    fn load(&self) -> MutexGuard<'static, Option<CString>> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.as_ref() != Some(&self.paths) {
            // SAFETY: the lock is held, and Fathom copies the string. A failure leaves no tables.
            unsafe { fathom::tb_init(self.paths.as_ptr().cast()) };
            *loaded = Some(self.paths.clone());
        }
        loaded
    }
}
