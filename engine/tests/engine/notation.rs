//! FEN, UCI and SAN, as programs write them and as people type them.

use plyfleet_engine::{Board, Fen, FenWarning, MoveError, Square};

use crate::support::{board, mutations, random_game};

fn uci_moves(board: &Board) -> Vec<String> {
    board.legal_moves().into_iter().map(|mv| board.uci(mv)).collect()
}

#[test]
fn fens_are_read_in_every_accepted_form() {
    let clean = "4k3/8/8/2pP4/8/8/8/4K3 w - c6 0 1";
    for text in [
        "4k3/8/8/2pP4/8/8/8/4K3 w - c6",
        "4k3/8/8/2pP4/8/8/8/4K3 w - c6 0",
        "\u{feff} \"4k3/8/8/2pP4/8/8/8/4K3  W\t–\u{a0}C6 0 0\"\r\n",
        "position fen 4k3/8/8/2pP4/8/8/8/4K3 w - c6 0 1 moves",
    ] {
        assert_eq!(board(text).to_string(), clean);
    }
    assert_eq!(uci_moves(&board(clean)).len(), 7);
    assert!(uci_moves(&board(clean)).contains(&"d5c6".to_owned()));
    assert_eq!(board("Startpos moves 1. e4, e7e5 2.Nf3"), board("startpos moves e2e4 e7e5 g1f3"));
}

#[test]
fn rights_that_cannot_be_true_are_dropped_with_a_warning() {
    use FenWarning::{CastlingDropped, EnPassantDropped};
    for (text, warnings, moves) in [
        ("r6r/4k3/8/8/8/8/8/4K3 b kq - 0 1", vec![CastlingDropped('k'), CastlingDropped('q')], 34),
        ("4k3/8/8/3P4/8/8/8/4K3 w - e6 0 1", vec![EnPassantDropped(Square::E6)], 6),
        ("4k3/8/8/8/8/8/8/R6K w Q - 0 1", vec![CastlingDropped('Q')], 16),
        ("4k3/8/8/8/4P3/8/8/4K3 b - e3 0 1", vec![], 5),
        ("8/8/8/8/k2pP2R/8/8/4K3 b - e3 0 1", vec![], 6),
    ] {
        let fen: Fen = text.parse().unwrap();
        assert_eq!((fen.warnings, fen.board.count_legal_moves()), (warnings, moves), "{text}");
        assert!(fen.board.to_string().ends_with(" - - 0 1"));
    }
}

#[test]
fn a_bad_fen_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "found 0"),
        ("8/8/8/4k3/8/8/8/R7 w - - 0 1", "white king is missing"),
        ("4k3/8/8/8/8/8/8/K3R3 w - - 0 1", "not to move (Black) is in check"),
        ("8/8/8/8/8/8/8/Kk6 w - -", "is in check"),
        ("k3k3/8/8/8/8/8/8/K7 w - -", "Black has more than one king"),
        ("4k2P/8/8/8/8/8/8/K7 w - -", "pawn on h8"),
        ("4k3/8/8/8/8/8/K7 w - -", "7 ranks"),
        ("4k3/8/8/8/8/8/8/K8 w - -", "rank 1 describes 9 squares"),
        ("4k3/8/8/3x4/8/8/8/K7 w - -", "rank 5 holds 'x'"),
        ("4k3/8/8/8/8/8/8/K7 x - -", "side to move"),
        ("4k3/8/8/8/8/8/8/K7 w X -", "castling"),
        ("4k3/8/8/8/8/8/8/K7 w - e9", "en passant"),
        ("4k3/8/8/8/8/8/8/K7 w - - -1 1", "halfmove clock"),
        ("4k3/8/8/8/8/8/8/K7 w - - 0 99999", "move number"),
        ("startpos e2e4", "expected `moves`"),
        ("startpos moves e4 e4", "move 2 of the list: \"e4\" is not a legal move"),
    ] {
        let message = text.parse::<Board>().unwrap_err().to_string();
        assert!(message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn a_damaged_fen_is_refused_or_gives_a_sound_position() {
    let text =
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/Pp2P3/2N2Q1p/1PPBBPPP/R3K2R b KQkq a3 0 1 moves bxa3 O-O";
    for parsed in mutations(text, 5000).filter_map(|text| text.parse::<Board>().ok()) {
        assert_eq!(board(&parsed.to_string()), parsed);
    }
}

#[test]
fn chess960_castling_is_the_king_taking_its_rook() {
    let both = board("4k3/8/8/8/8/8/8/5K1R w H - 0 1");
    assert_eq!(both.count_legal_moves(), 14);
    assert_eq!(["f1g1", "f1h1"].map(|uci| both.san(both.parse_uci(uci).unwrap())), ["Kg1", "O-O"]);
    assert_eq!(
        board("4k3/8/8/8/8/8/8/6KR w H - 0 1 moves g1h1").to_string(),
        "4k3/8/8/8/8/8/8/5RK1 b - - 1 1"
    );
    let inner = "4k3/8/8/8/8/8/8/RR2K2R w KB - 0 1";
    assert_eq!(board(inner).to_string(), inner);
    assert!(board(inner).with_chess960(false).is_chess960());
}

#[test]
fn uci_castling_must_have_the_form_of_its_variant() {
    let standard = board("4k3/8/8/8/8/8/8/4K2R w K -");
    let chess960 = standard.with_chess960(true);
    assert_eq!(standard.parse_uci("e1g1").unwrap(), chess960.parse_uci("e1h1").unwrap());
    assert!(standard.parse_uci("e1h1").is_err() && chess960.parse_uci("e1g1").is_err());
    assert_eq!(standard.parse_move("e1h1").unwrap(), chess960.parse_move("e1g1").unwrap());
    assert!(standard.parse_san("Kh1").is_err());
    for text in ["a7a8", "h1g1", "0000", "(none)", "", "a7a8k", "a7a8qq"] {
        assert!(board("8/P7/8/8/8/8/5k2/7K w - -").parse_uci(text).is_err(), "{text}");
    }
}

#[test]
fn san_names_no_more_of_the_origin_than_it_must() {
    let knights = board("6k1/8/8/1N3N2/8/1N6/8/6K1 w - -");
    let sans = ["b5d4", "f5d4", "b3d4"].map(|uci| knights.san(knights.parse_uci(uci).unwrap()));
    assert_eq!(sans, ["Nb5d4", "Nfd4", "N3d4"]);
    assert_eq!(knights.parse_san("Nbd4"), Err(MoveError::Ambiguous("Nbd4".into())));
    let pinned = board("4r1k1/8/8/8/8/8/4N3/1N2K3 w - -");
    for text in ["b1c3", "Nbc3", "Nb1-c3", "nc3", "Nc3!?"] {
        assert_eq!(pinned.san(pinned.parse_move(text).unwrap()), "Nc3");
    }
}

#[test]
fn every_move_reads_back_from_both_notations() {
    for (position, _) in (0..30).flat_map(random_game) {
        assert_eq!(board(&position.to_string()).with_chess960(position.is_chess960()), position);
        for mv in position.legal_moves() {
            let (uci, san) = (position.uci(mv), position.san(mv));
            assert_eq!(
                (position.parse_uci(&uci), position.parse_move(&uci)),
                (Ok(mv), Ok(mv)),
                "{position}"
            );
            assert_eq!(position.parse_move(&san), Ok(mv), "{position}");
        }
    }
}

#[test]
fn a_fen_is_read_from_its_tag_and_from_an_address() {
    let fen = "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1";
    for text in [format!("[FEN \"{fen}\"]"), fen.replace(' ', "_")] {
        assert_eq!(text.parse::<Board>().unwrap().to_string(), fen);
    }
}
