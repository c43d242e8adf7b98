//! Positions and seeded games that several test modules use.

use plyfleet_engine::{Board, Move};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub(crate) fn board(fen: &str) -> Board {
    fen.parse().unwrap_or_else(|error| panic!("{fen}: {error}"))
}

/// Each position of a random game with the move played in it. Odd seeds play Chess960.
pub(crate) fn random_game(seed: u64) -> Vec<(Board, Move)> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut board = match seed % 2 {
        0 => Board::start(),
        _ => Board::chess960_start((random.next_u32() % 960) as u16).unwrap(),
    };
    let mut plies = Vec::new();
    while plies.len() < 160 && board.count_legal_moves() > 0 && board.halfmove_clock() < 100 {
        let moves = board.legal_moves();
        let castling =
            moves.iter().find(|&&mv| board.is_castling(mv) && random.next_u32() % 4 == 0);
        let mv = *castling.unwrap_or(&moves[random.next_u32() as usize % moves.len()]);
        plies.push((board, mv));
        board.play(mv).unwrap();
    }
    plies
}

/// Copies of `text` with a few characters replaced, added or removed.
pub(crate) fn mutations(text: &str, count: u64) -> impl Iterator<Item = String> {
    let alphabet: Vec<char> = text.chars().chain("0189é♞\0\n\r\\\"%;$".chars()).collect();
    (0..count).map(move |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |limit: usize| random.next_u32() as usize % limit;
        let mut chars: Vec<char> = text.chars().collect();
        for _ in 0..=below(3) {
            let at = below(chars.len());
            let new = (below(3) > 0).then(|| alphabet[below(alphabet.len())]);
            chars.splice(at..at + below(2), new);
        }
        chars.into_iter().collect()
    })
}
