//! Endings, clocks and adjudication, move by move.

use plyfleet_proto::{
    Score::{Centipawns, Mated, Mates},
    v1::{DrawRule, GameResult::*, ResignRule},
};

use super::*;

const START: &str = "startpos";

/// Sixteen plies without a capture, a pawn move or a third repetition.
const QUIET: &str =
    "g1f3 g8f6 b1c3 b8c6 a1b1 a8b8 h1g1 h8g8 f3h4 f6h5 c3a4 c6a5 b1a1 b8a8 g1h1 g8h8";

fn arbiter<'a>(fen: &str, limits: SearchLimits, rules: &'a GameRules) -> Arbiter<'a> {
    Arbiter::new(fen.parse().unwrap(), "", [limits; 2], rules, None).unwrap()
}

/// The ply on which the game ends, and how. The scores repeat in turn.
fn end(
    mut arbiter: Arbiter,
    moves: &str,
    scores: &[Option<Score>],
) -> Option<(usize, GameResult, Ending)> {
    moves.split(' ').zip(scores.iter().cycle()).enumerate().find_map(|(ply, (text, &score))| {
        play(&mut arbiter, text, score, 0).unwrap();
        arbiter.verdict().map(|verdict| (ply + 1, verdict.result, verdict.ending))
    })
}

fn judged(
    fen: &str,
    rules: &GameRules,
    moves: &str,
    scores: &[Option<Score>],
) -> Option<(usize, GameResult, Ending)> {
    end(arbiter(fen, SearchLimits::default(), rules), moves, scores)
}

fn in_dialect(dialect: Dialect, rules: &GameRules) -> GameRules {
    GameRules { dialect: dialect.into(), ..rules.clone() }
}

fn play(
    arbiter: &mut Arbiter,
    text: &str,
    score: Option<Score>,
    ms: u64,
) -> Result<(), RejectedMove> {
    let legal_move = arbiter.game.board().parse_uci(text).ok();
    arbiter.play(legal_move, score, 1, Duration::from_millis(ms))
}

/// Plays the next quiet move in this time, and returns the times that the clocks then show.
fn take(arbiter: &mut Arbiter, ms: u64) -> Result<[u64; 2], RejectedMove> {
    let text = ["g1f3", "g8f6", "f3g1", "f6g8"][arbiter.game.moves().len() % 4];
    play(arbiter, text, None, ms)?;
    Ok(Color::ALL.map(|side| arbiter.time_left_ms(side)))
}

#[test]
fn the_rules_of_chess_end_games() {
    let rules = GameRules::default();
    let shuffle = "d2d4 g8f6 g1f3 f6g8 f3g1 g8f6 g1f3 f6g8 f3g1";
    let ninety_nine = "6k1/8/6K1/8/8/8/8/R7 w - - 99 90";
    for (fen, moves, expected) in [
        (START, shuffle, Some((9, Draw, Ending::Threefold))),
        (ninety_nine, "a1a8", Some((1, WhiteWins, Ending::Checkmate))),
        (ninety_nine, "a1a2", Some((1, Draw, Ending::FiftyMoves))),
        ("7k/8/6K1/8/8/8/8/5Q2 w - -", "f1f7", Some((1, Draw, Ending::Stalemate))),
        ("4k3/8/8/8/8/8/8/1B1BK3 w - -", "e1e2", Some((1, Draw, Ending::InsufficientMaterial))),
        ("4kb2/8/8/8/8/8/8/4KB2 w - -", "e1e2", None),
        ("4k3/8/8/8/8/8/8/1N2K1N1 w - -", "e1e2", None),
    ] {
        assert_eq!(judged(fen, &rules, moves, &[None]), expected, "{fen}");
    }
}

#[test]
fn book_moves_count_and_are_shown_as_moves() {
    let (rules, limits) = (GameRules::default(), SearchLimits { depth: 3, ..Default::default() });
    let book = "g1f3 g8f6 f3g1 f6g8";
    let new = || Arbiter::new(Board::start(), book, [limits; 2], &rules, None).unwrap();
    assert_eq!(end(new(), "b1c3 b8c6 c3b1 c6b8", &[None]), Some((4, Draw, Ending::Threefold)));
    let mut arbiter = new();
    play(&mut arbiter, "e2e4", None, 0).unwrap();
    assert_eq!(arbiter.state().move_text, format!("{book} e2e4"));
    assert_eq!(arbiter.moves(), "e2e4");
}

#[test]
fn a_king_may_castle_without_moving() {
    let rules = GameRules { chess960: true, ..Default::default() };
    let mut arbiter = arbiter("4k3/8/8/8/8/8/8/6KR w H - 0 1", SearchLimits::default(), &rules);
    play(&mut arbiter, "g1h1", None, 0).unwrap();
    assert_eq!(arbiter.game.board().to_string(), "4k3/8/8/8/8/8/8/5RK1 b - - 1 1");
}

#[test]
fn a_flag_fall_is_a_draw_if_the_opponent_cannot_mate() {
    for (fen, ending, expected) in [
        ("4k3/8/8/8/8/8/8/R3K3 w - -", Ending::TimeForfeit, [Draw, BlackWins, Draw]),
        ("2b1k3/8/8/8/8/8/8/R3K3 w - -", Ending::TimeForfeit, [Draw, BlackWins, BlackWins]),
        ("1n2k3/8/8/8/8/8/P7/4K3 w - -", Ending::TimeForfeit, [BlackWins; 3]),
        ("4k3/8/8/8/8/8/8/R3K3 w - -", Ending::Crash, [BlackWins, BlackWins, Draw]),
    ] {
        for (dialect, result) in
            [Dialect::Plyfleet, Dialect::Fastchess, Dialect::Cutechess].into_iter().zip(expected)
        {
            let rules = in_dialect(dialect, &GameRules::default());
            let verdict =
                arbiter(fen, SearchLimits::default(), &rules).forfeit(Color::White, ending);
            assert_eq!(verdict, Verdict { result, ending }, "{fen} {dialect:?}");
        }
    }
}

#[test]
fn the_margin_forgives_an_overrun_and_leaves_the_increment() {
    let rules = GameRules::default();
    let limits =
        SearchLimits { base_ms: 80, increment_ms: 20, margin_ms: 200, ..Default::default() };
    let after = |ms| take(&mut arbiter(START, limits, &rules), ms);
    assert_eq!(after(250).unwrap(), [20, 100]);
    assert_eq!(after(350), Err(RejectedMove::Late { overrun_ms: 50 }));
}

#[test]
fn a_period_adds_the_base_again() {
    let rules = GameRules::default();
    let limits = SearchLimits { base_ms: 1000, period_moves: 3, ..Default::default() };
    let mut arbiter = arbiter(START, limits, &rules);
    assert_eq!(arbiter.state().running_clock().moves_to_go, 3);
    for (left, to_go) in [(900, 2), (800, 1), (1700, 3)] {
        take(&mut arbiter, 100).unwrap();
        assert_eq!(take(&mut arbiter, 100).unwrap(), [left; 2]);
        assert_eq!(arbiter.state().running_clock().moves_to_go, to_go);
    }
}

#[test]
fn a_fixed_time_is_enforced_and_carries_nothing_over() {
    let rules = GameRules::default();
    let limits = SearchLimits { move_ms: 100, margin_ms: 50, ..Default::default() };
    let mut arbiter = arbiter(START, limits, &rules);
    for _ in 0..40 {
        assert_eq!(take(&mut arbiter, 90).unwrap(), [0, 0]);
    }
    assert_eq!(take(&mut arbiter, 300), Err(RejectedMove::Late { overrun_ms: 150 }));
}

#[test]
fn only_a_side_that_sees_itself_losing_resigns() {
    let rule = |two_sided| GameRules {
        resign: Some(ResignRule { moves: 3, centipawns: 600, two_sided }),
        ..Default::default()
    };
    let (level, high, low) = (Some(Centipawns(0)), Some(Centipawns(700)), Some(Centipawns(-700)));
    let resigns = |ply| Some((ply, BlackWins, Ending::ResignRule));
    for (rules, scores, expected) in [
        (rule(false), [Some(Mates(5)), level], None),
        (rule(false), [Some(Mated(5)), level], resigns(5)),
        (rule(true), [high, high], None),
        (rule(true), [low, low], None),
        (rule(true), [low, level], None),
        (rule(true), [low, high], resigns(7)),
        (
            in_dialect(Dialect::Fastchess, &rule(true)),
            [low, low],
            Some((6, WhiteWins, Ending::ResignRule)),
        ),
    ] {
        assert_eq!(judged(START, &rules, QUIET, &scores), expected, "{scores:?}");
    }
}

#[test]
fn a_draw_takes_an_unbroken_streak_of_level_scores() {
    let rule = |after_move| GameRules {
        draw: Some(DrawRule { after_move, moves: 4, centipawns: 10 }),
        ..Default::default()
    };
    let level = Some(Centipawns(0));
    let drawn = |ply| Some((ply, Draw, Ending::DrawRule));
    assert_eq!(judged(START, &rule(0), QUIET, &[level]), drawn(8));
    assert_eq!(judged(START, &rule(6), QUIET, &[level]), drawn(12));
    assert_eq!(judged(START, &rule(0), QUIET, &[level, None]), None);
    let falls_silent = [[level; 2].as_slice(), &[level, None].repeat(7)].concat();
    assert_eq!(judged(START, &rule(0), QUIET, &falls_silent), None);
    assert_eq!(judged(START, &rule(0), &QUIET.replace("h1g1", "e2e3"), &[level]), drawn(14));
    let shuffle = "g1f3 g8f6 f3g1 f6g8 g1f3 g8f6 f3g1 f6g8";
    assert_eq!(judged(START, &rule(0), shuffle, &[level]), Some((8, Draw, Ending::Threefold)));

    let late = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 40";
    assert_eq!(judged(late, &rule(6), QUIET, &[level]), drawn(8));
    assert_eq!(judged(late, &in_dialect(Dialect::Cutechess, &rule(6)), QUIET, &[level]), drawn(12));
}

#[test]
fn the_move_limit_counts_book_moves_only_for_cutechess() {
    let rules = GameRules { max_moves: Some(3), ..Default::default() };
    for (rules, ply) in [(in_dialect(Dialect::Cutechess, &rules), 4), (rules, 6)] {
        let arbiter = Arbiter::new(Board::start(), "a2a3 a7a6", Default::default(), &rules, None);
        assert_eq!(end(arbiter.unwrap(), QUIET, &[None]), Some((ply, Draw, Ending::MoveLimit)));
    }
}

#[test]
#[cfg(any(not(target_env = "msvc"), c11_atomics))]
fn folders_without_whole_tables_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let error = || Tablebases::open(folder.path().to_str().unwrap()).err().unwrap().to_string();
    assert!(error().contains("no Syzygy tables"));
    std::fs::write(folder.path().join("KQvK.rtbw"), [0; 100]).unwrap();
    assert!(error().contains("KQvK.rtbw is incomplete"));
}
