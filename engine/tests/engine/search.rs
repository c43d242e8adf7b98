//! The built-in player: its evaluation and its search.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use plyfleet_engine::eval::{Classical, Evaluator, Material};
use plyfleet_engine::search::{AlphaBeta, Limits, RandomMover, Report, Score, Searcher};
use plyfleet_engine::{Bitboard, Board, BoardBuilder, Color, Fen, Game, Move, Outcome, Piece};

use crate::support::{board, random_game};

fn player() -> AlphaBeta<Classical> {
    AlphaBeta::new(Classical::default())
}

fn search(text: &str, limits: &Limits) -> (String, Score) {
    let game = Game::from(&text.parse::<Fen>().unwrap());
    let report = player().search(&game, limits);
    (report.best_move().map_or(String::new(), |mv| game.board().san(mv)), report.score)
}

/// Plays the built-in player, as White, against `defend`.
fn play_out(fen: &str, nodes: u64, mut defend: impl FnMut(&Game) -> Move) -> Option<Color> {
    let (mut game, mut player) = (Game::new(board(fen)), player());
    while game.outcome().is_none() {
        let mv = match game.board().side_to_move() {
            Color::White => player.search(&game, &Limits::nodes(nodes)).best_move().unwrap(),
            Color::Black => defend(&game),
        };
        game.play(mv).unwrap();
    }
    game.outcome().and_then(Outcome::winner)
}

const BARE_KING: [&str; 4] = [
    "8/8/8/4k3/8/8/8/KQ6 w - -",
    "8/8/8/4k3/8/8/8/KR6 w - -",
    "7Q/8/8/3k4/8/8/8/7K w - -",
    "K7/8/8/8/3k4/8/8/7R w - -",
];

#[test]
fn evaluation_is_the_same_for_both_colours() {
    for (position, _) in (0..40).flat_map(random_game) {
        let mut flipped = BoardBuilder::new().side_to_move(!position.side_to_move());
        for square in position.occupied() {
            let piece = position.piece_at(square).unwrap();
            flipped = flipped
                .place(square.relative_to(Color::Black), Piece::new(!piece.color, piece.kind));
        }
        flipped = flipped.castling_rooks(Bitboard(position.castling_rooks().0.swap_bytes()));
        let evaluate = |board| Classical::default().evaluate(&board);
        assert_eq!(evaluate(position), evaluate(flipped.build().unwrap()), "{position}");
    }
    assert_eq!(Material.evaluate(&board("4k3/pp6/8/8/8/8/8/RN2K3 b - -")), -600);
}

#[test]
fn mates_are_found_at_their_true_distance() {
    for (fen, san, moves) in [
        ("6k1/8/6K1/8/8/8/8/R7 w - - 99 90", "Ra8#", 1),
        ("kbK5/pp6/1P6/8/8/8/8/R7 w - -", "Ra6", 2),
        ("7k/8/6K1/8/8/8/8/R7 b - -", "Kg8", -1),
        ("r1b1kb1r/pppp1ppp/5q2/4n3/3KP3/2N3PN/PPP4P/R1BQ1B1R b kq -", "Bc5+", 3),
        ("R5k1/8/6K1/8/8/8/8/8 b - -", "", 0),
    ] {
        assert_eq!(search(fen, &Limits::depth(9)), (san.into(), Score::Mate(moves)), "{fen}");
    }
}

#[test]
fn draws_by_rule_score_nothing() {
    let level = Score::Centipawns(0);
    assert_eq!(search("8/8/8/4k3/8/8/8/KQ6 w - - 99 90", &Limits::depth(5)).1, level);
    assert_eq!(search("7k/5Q2/6K1/8/8/8/8/8 b - -", &Limits::depth(5)), (String::new(), level));
    let shuffled =
        "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNB1KBNR b KQkq - moves Nf6 Nf3 Ng8 Ng1 Nf6 Nf3 Ng8";
    assert_eq!(search(shuffled, &Limits::depth(5)), ("Ng1".into(), level));
}

#[test]
fn a_search_obeys_its_limits_and_repeats_itself() {
    let run = |limits: &Limits| {
        let Report { pv, score, depth, nodes, .. } = player().search(&Game::default(), limits);
        (nodes, depth, pv, score)
    };
    assert_eq!(run(&Limits::nodes(5000)).0, 5000);
    assert_eq!(run(&Limits::depth(7)).1, 7);
    assert_eq!(run(&Limits::depth(7)), run(&Limits::depth(7)));
    let mut limits = Limits::depth(4);
    limits.moves = Board::start().parse_moves("g4").unwrap();
    assert_eq!(run(&limits).2[0], limits.moves[0]);
}

#[test]
fn every_line_is_legal_whatever_the_settings() {
    let crowded = board("qqqqkqqq/qqqqqqqq/8/8/8/8/QQQQQQQQ/QQQQKQQQ w - -");
    let positions =
        (0..12).flat_map(random_game).step_by(9).map(|(board, _)| board).chain([crowded]);
    let mut player = player();
    for (index, position) in positions.enumerate() {
        let (settings, on) = (&mut player.settings, |bit: usize| index >> bit & 1 == 0);
        (settings.history, settings.quiescence, settings.null_move) = (on(0), on(1), on(2));
        (settings.principal_variation_search, settings.late_move_reductions) = (on(3), on(4));
        (settings.futility_pruning, settings.hash_mib, settings.threads) =
            (on(5), on(6).into(), 1 + index as u16 % 3);
        let check = &mut |report: &Report| {
            let mut game = Game::new(position);
            assert!(
                !report.pv.is_empty() && report.pv.iter().all(|&mv| game.play(mv).is_ok()),
                "{position}"
            );
        };
        let report = player.search_with_progress(
            &Game::new(position),
            &Limits::nodes(index as u64 * 13),
            check,
        );
        check(&report);
    }
}

#[test]
fn the_random_mover_follows_its_seed_and_loses() {
    let choose = |seed, game: &Game| {
        RandomMover::new(seed).search(game, &Limits::default()).best_move().unwrap()
    };
    let openings = || (0..200).map(|seed| choose(seed, &Game::default()));
    assert!(openings().eq(openings()));
    assert_eq!(std::collections::HashSet::<Move>::from_iter(openings()).len(), 20);
    assert_eq!(play_out("startpos", 1000, |game| choose(1, game)), Some(Color::White));
}

#[test]
fn a_bare_king_is_mated() {
    for fen in BARE_KING {
        let mut defender = player();
        let defend = |game: &Game| defender.search(game, &Limits::nodes(5000)).best_move().unwrap();
        assert_eq!(play_out(fen, 10_000, defend), Some(Color::White), "{fen}");
    }
}

#[test]
#[ignore = "needs stockfish"]
fn a_bare_king_that_stockfish_defends_is_mated() {
    let mut stockfish = Command::new("/usr/games/stockfish")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = stockfish.stdin.take().unwrap();
    let mut output = BufReader::new(stockfish.stdout.take().unwrap()).lines().map(Result::unwrap);
    for fen in BARE_KING {
        let defend = |game: &Game| {
            writeln!(input, "position fen {}\ngo nodes 50000", game.board()).unwrap();
            let answer = output.find(|line| line.starts_with("bestmove")).unwrap();
            game.board().parse_uci(answer.split(' ').nth(1).unwrap()).unwrap()
        };
        assert_eq!(play_out(fen, 20_000, defend), Some(Color::White), "{fen}");
    }
    drop(input);
    stockfish.wait().unwrap();
}
