//! Half-blind chess.

use plyfleet_engine::half_blind::HalfBlind;

use crate::support::{board, mutations, random_game};

const TABLE: [(&str, &str); 5] = [
    ("e4", "0 rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1"),
    ("e5", "e7e5 rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1"),
    ("Nf3", "1 rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R b KQkq - 1 2"),
    ("Nc6", "0 r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3"),
    ("Bc4", "f1c4 r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3"),
];

fn parse(text: &str) -> HalfBlind {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

#[test]
fn the_opening_has_its_published_fens_forward_and_back() {
    let mut game = HalfBlind::default();
    for (san, fen) in TABLE {
        let resumed = parse(&format!("{game} moves {san}"));
        let half_blind = game.play(game.board().parse_san(san).unwrap()).unwrap();
        assert_eq!((game.to_string().as_str(), half_blind), (fen, ["e5", "Bc4"].contains(&san)));
        assert_eq!(resumed.to_string(), fen);
    }
    for (_, fen) in TABLE.into_iter().rev() {
        assert_eq!(game.to_string(), fen);
        game.undo().unwrap();
    }
    assert_eq!((game.undo(), game), (None, HalfBlind::default()));
}

#[test]
fn a_half_blind_capture_shows_only_which_piece_moved() {
    let game = parse("startpos moves e4 e5 Nf3 Nc6 Nxe5");
    let seen = game.view().map(|row| row.map(|seen| seen.map(|seen| seen.piece)));
    assert_eq!(seen, board("startpos moves e4 e5 Nf3 Nc6").to_array());
    assert_eq!(
        game.view().as_flattened().iter().flatten().filter(|seen| seen.half_blind).count(),
        1
    );
    assert!(game.view()[5][5].unwrap().half_blind);
    assert!(game.view_diagram().contains("3  .  .  .  .  . (N) .  ."));
    assert!(game.board().diagram().contains("5  .  .  .  .  N  .  .  ."));
}

#[test]
fn random_games_resume_from_their_half_blind_fens() {
    for plies in (0..30).map(random_game) {
        let mut game = HalfBlind::new(plies[0].0);
        for (index, (before, mv)) in plies.into_iter().enumerate() {
            assert_eq!(
                HalfBlind::new(before).plies_until_half_blind(),
                game.plies_until_half_blind()
            );
            assert_eq!(game.play(mv), Ok(index % 3 == 1));
            let read = parse(&game.to_string()).with_chess960(before.is_chess960());
            assert_eq!(
                (read.to_string(), read.board(), read.view()),
                (game.to_string(), game.board(), game.view())
            );
        }
    }
}

#[test]
fn a_bad_half_blind_fen_is_refused_with_its_cause() {
    for (text, cause) in [
        ("3 startpos", "starts with 0, 1, 2"),
        ("e7e5 startpos", "not a legal move"),
        ("0 8/8", "fields"),
    ] {
        assert!(text.parse::<HalfBlind>().unwrap_err().to_string().contains(cause), "{text}");
    }
    for game in mutations(TABLE[1].1, 2000).filter_map(|text| text.parse::<HalfBlind>().ok()) {
        assert_eq!(parse(&game.to_string()).board(), game.board());
    }
}
