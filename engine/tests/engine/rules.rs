//! The rules that end a game, and its history.

use plyfleet_engine::{Color, Fen, Game, Outcome};

use crate::support::board;

fn game(text: &str) -> Game {
    Game::from(&text.parse::<Fen>().unwrap())
}

#[test]
fn an_en_passant_square_that_cannot_be_used_does_not_delay_threefold() {
    let mut game = game("startpos moves d2d4 g8f6 g1f3 f6g8 f3g1 g8f6 g1f3 f6g8 f3g1");
    assert_eq!(game.outcome(), Some(Outcome::Threefold));
    while game.undo().is_some() {
        assert_eq!(game.outcome(), None);
    }
    assert_eq!(game, Game::default());
}

#[test]
fn a_legal_en_passant_capture_or_a_castling_right_tells_positions_apart() {
    let shuffle = "Nf3 Nf6 Ng1 Ng8 ".repeat(2);
    assert_eq!(game(&format!("startpos moves e4 a6 e5 d5 {shuffle}")).repetitions(), 2);
    let shuffle = "Rh2 Kd8 Rh1 Ke8 ".repeat(2);
    assert_eq!(game(&format!("4k3/8/8/8/8/8/8/4K2R w K - moves {shuffle}")).repetitions(), 2);
}

#[test]
fn positions_end_games_by_the_rules() {
    let mate = Outcome::Checkmate { winner: Color::White };
    for (text, outcome) in [
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90", None),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90 moves a1a8", Some(mate)),
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90 moves a1a2", Some(Outcome::FiftyMoves)),
        ("7k/5Q2/6K1/8/8/8/8/8 b - -", Some(Outcome::Stalemate)),
        ("4k3/8/8/8/8/8/8/1B1BK3 w - -", Some(Outcome::InsufficientMaterial)),
        ("4k3/8/8/8/8/8/8/1N2K3 w - -", Some(Outcome::InsufficientMaterial)),
        ("4k3/8/8/8/8/8/8/4K3 w - -", Some(Outcome::InsufficientMaterial)),
        ("4kb2/8/8/8/8/8/8/4KB2 w - -", None),
        ("4kn2/8/8/8/8/8/8/4KN2 w - -", None),
        ("4k3/8/8/8/8/8/8/1N2K1N1 w - -", None),
        ("startpos moves Nf3 Nf6 Ng1 Ng8 b1c3 b8c6 c3b1 c6b8", Some(Outcome::Threefold)),
    ] {
        assert_eq!(game(text).outcome(), outcome, "{text}");
    }
}

#[test]
fn a_flag_fall_loses_only_to_a_side_that_could_mate() {
    for (fen, black_could_mate) in [
        ("4k3/8/8/8/8/8/8/R3K3 w - -", false),
        ("2b1k3/8/8/8/8/8/8/R3K3 w - -", false),
        ("1n2k3/8/8/8/8/8/8/Q3K3 w - -", false),
        ("1n2k3/8/8/8/8/8/8/R3K3 w - -", true),
        ("1n2k3/8/8/8/8/8/P7/4K3 w - -", true),
        ("2b1k3/8/8/8/8/8/P7/4K3 w - -", true),
    ] {
        assert_eq!(board(fen).could_mate(Color::Black), black_could_mate, "{fen}");
    }
}

#[test]
fn positions_are_found_by_move_number_and_side() {
    let game = game("4k3/4p3/8/8/8/8/4P3/4K3 b - - 0 23 moves e5 e4");
    assert_eq!(
        game.position_at(24, Color::White),
        Some(&board("4k3/8/8/4p3/8/8/4P3/4K3 w - - 0 24"))
    );
    assert_eq!(game.position_at(23, Color::White), None);
    assert_eq!(game.position_at(25, Color::White), None);
}
