//! Move generation against cozy-chess and published counts, and the invariants of a board.

use std::collections::{BTreeSet, HashMap};

use plyfleet_engine::{Bitboard, Board, Move, PieceKind, UnpackError};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::support::{board, random_game};

fn count(board: &Board, depth: u32) -> u64 {
    match depth {
        1 => board.count_legal_moves().into(),
        _ => board.children().map(|(_, child)| count(&child, depth - 1)).sum(),
    }
}

#[test]
fn move_trees_match_published_counts() {
    for (fen, depth, nodes) in [
        ("startpos", 5, 4_865_609),
        ("r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 4, 4_085_603),
        ("8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 6, 11_030_083),
        ("r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 4, 422_333),
        ("rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ -", 4, 2_103_487),
        ("bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf -", 4, 326_672),
        ("QQQQQQQK/Q6Q/Q6Q/Q6Q/Q6Q/Q6Q/BR5Q/kBQQQQQQ w - -", 1, 271),
    ] {
        assert_eq!(count(&board(fen), depth), nodes, "{fen}");
    }
}

#[test]
fn random_games_agree_with_cozy_chess() {
    for seed in 0..300 {
        let game = random_game(seed);
        let mut theirs = cozy_chess::Board::from_fen(&game[0].0.shredder_fen(), true).unwrap();
        for (ours, mv) in game {
            let mut expected = BTreeSet::new();
            theirs.generate_moves(|moves| {
                expected.extend(moves.into_iter().map(|mv| mv.to_string()));
                false
            });
            let found = ours.legal_moves().into_iter().map(|mv| format!("{mv:?}")).collect();
            assert_eq!(expected, found, "{ours}");
            assert_eq!(ours.count_legal_moves() as usize, expected.len(), "{ours}");
            assert_eq!(ours.checkers().0, theirs.checkers().0, "{ours}");
            assert_eq!(ours.pinned().0, (theirs.pinned() & theirs.colors(theirs.side_to_move())).0);
            assert_eq!(ours, board(&format!("{theirs:#}")).with_chess960(ours.is_chess960()));
            theirs.play(format!("{mv:?}").parse().unwrap());
        }
    }
}

#[test]
fn chess960_numbers_agree_with_cozy_chess() {
    for number in 0..960 {
        let expected = format!("{:#}", cozy_chess::Board::chess960_startpos(number.into()));
        assert_eq!(Board::chess960_start(number).unwrap().shredder_fen(), expected);
    }
    assert_eq!(Board::chess960_start(960), None);
}

#[test]
fn every_view_of_the_moves_agrees() {
    for (board, played) in (0..20).flat_map(random_game) {
        let legal = board.legal_moves();
        let pseudo_legal = board.pseudo_legal_moves().into_iter();
        assert_eq!(
            pseudo_legal.filter(|&mv| board.is_legal(mv)).collect::<BTreeSet<_>>(),
            legal.iter().copied().collect()
        );
        let tactical = legal.iter().filter(|&&mv| board.captured(mv).or(mv.promotion()).is_some());
        assert!(tactical.eq(&board.tactical_moves()), "{board}");
        assert_eq!(board.move_to(&board.after_unchecked(played)), Some(played), "{board}");
        assert_eq!(board.move_to(&board), None);
    }
}

#[test]
fn an_illegal_move_is_refused_and_changes_nothing() {
    for (board, _) in random_game(1).into_iter().step_by(16) {
        let legal = board.legal_moves();
        for (from, to) in
            Bitboard::FULL.into_iter().flat_map(|a| Bitboard::FULL.into_iter().map(move |b| (a, b)))
        {
            let plain = Move::new(from, to);
            for mv in PieceKind::ALL.map(|kind| plain.promoting(kind)).into_iter().chain([plain]) {
                let mut copy = board;
                assert_eq!(copy.play(mv).is_ok(), legal.contains(&mv));
                assert_eq!(copy != board, legal.contains(&mv));
                assert_eq!(board.details(mv).is_ok(), legal.contains(&mv));
                assert!(!board.san(mv).is_empty());
            }
        }
    }
}

#[test]
fn packing_keeps_exactly_the_position() {
    let without_counters =
        |board: &Board| board.to_string().rsplitn(3, ' ').last().unwrap().to_owned();
    let mut seen = HashMap::new();
    for (board, _) in (0..100).flat_map(random_game) {
        let unpacked = Board::unpack(&board.pack().to_bytes()).unwrap();
        assert_eq!(unpacked, board.pack().to_board());
        assert_eq!(
            (without_counters(&unpacked), unpacked.key()),
            (without_counters(&board), board.key())
        );
        assert_eq!(*seen.entry(without_counters(&board)).or_insert(board.pack()), board.pack());
    }
}

#[test]
fn damaged_packed_bytes_are_refused_or_are_another_valid_position() {
    assert_eq!(Board::unpack(&[0; 33]), Err(UnpackError::Length(33)));
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for (original, _) in (0..100).flat_map(random_game) {
        let mut bytes = original.pack().to_bytes();
        for _ in 0..2 {
            bytes[random.next_u32() as usize % 32] ^= 1 << (random.next_u32() % 8);
        }
        if let Ok(damaged) = Board::unpack(&bytes) {
            assert_eq!(board(&damaged.to_string()).pack().to_bytes(), bytes);
        }
    }
}
