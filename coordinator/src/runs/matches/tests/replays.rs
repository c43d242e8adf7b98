//! Games that repeat earlier ones.

use serde_json::{Value, json};

use super::*;

fn start((spec, inputs): &(MatchSpec, Inputs), saved: Saved) -> Match {
    Match::open(spec, 7, saved, inputs).unwrap()
}

/// The first engine wins with White and draws with Black.
fn by_colour(pairing: &Pairing, game: usize) -> usize {
    1 + usize::from(pairing.first_is_white[game])
}

fn played(spec: MatchSpec, places: impl IntoIterator<Item = usize>) -> Value {
    json!(play(&mut start(&with_openings(spec, places), Saved::default()), 3, by_colour))
}

fn counts(report: &Value) -> Value {
    json!([report["games"], report["repeated_games"], report["evidence"]])
}

#[test]
fn no_game_is_evidence_twice() {
    let rounds = |rounds| untimed(spec(2, Some(rounds)));
    for (case, spec, places, expected) in [
        ("no replay", rounds(3), vec![0, 1, 2], json!([6, 0, [0, 0, 0, 3, 0]])),
        ("a wrapped book", rounds(50), vec![0, 1, 2], json!([100, 94, [0, 0, 0, 3, 0]])),
        ("a line twice", rounds(3), vec![0, 1, 0], json!([6, 2, [0, 0, 0, 2, 0]])),
        ("four games", MatchSpec { games: 4, ..rounds(2) }, vec![0, 1], json!([8, 4, [0, 2, 2]])),
        ("one game", MatchSpec { games: 1, ..rounds(7) }, vec![0, 1, 2], json!([7, 1, [0, 3, 3]])),
        (
            "trinomial",
            MatchSpec { trinomial: true, ..rounds(2) },
            vec![0],
            json!([4, 2, [0, 1, 1]]),
        ),
        ("no swap", MatchSpec { no_swap: true, ..rounds(2) }, vec![0, 1], json!([4, 2, [0, 0, 2]])),
        ("a clock", spec(2, Some(4)), vec![0, 1], json!([8, 4, [0, 0, 0, 4, 0]])),
    ] {
        let report = played(spec, places);
        assert_eq!(counts(&report), expected, "{case}");
        assert_eq!(report["notices"]["replays"].is_string(), expected[1] != 0, "{case}");
        assert_eq!(report["workers"][0]["evidence"], expected[2], "{case}");
    }
}

#[test]
fn a_tournament_tells_its_engines_apart() {
    let report = played(untimed(spec(3, Some(4))), [0]);
    assert_eq!((&report["total_games"], &report["repeated_games"]), (&json!(24), &json!(18)));
    let once = played(untimed(spec(3, Some(1))), [0]);
    for key in ["name", "evidence", "elo", "rating"] {
        let column = |report: &Value| [0, 1, 2].map(|row| report["standings"][row][key].clone());
        assert_eq!(column(&report), column(&once), "{key}");
    }
}

fn with_moves(mut job: FinishedJob, moves: [&str; 2]) -> FinishedJob {
    for (game, mv) in games_mut(&mut job).iter_mut().zip(moves) {
        (game.moves, game.scores) = (mv.into(), vec![0]);
        (game.depths, game.times_ms) = (vec![0], vec![0]);
    }
    job
}

fn report_of_moves(pairs: &[[&str; 2]]) -> Value {
    let mut run = open(&untimed(spec(2, Some(pairs.len() as u64))));
    for &moves in pairs {
        let job = with_moves(finish(plan(&mut run, 1).unwrap(), by_colour), moves);
        run.fold(&job).unwrap();
    }
    json!(run.report())
}

#[test]
fn other_moves_from_one_opening_are_evidence_but_half_a_pair_is_not() {
    let report = report_of_moves(&[["e2e4", "d2d4"], ["d2d4", "e2e4"], ["e2e4", "c2c4"]]);
    assert_eq!(counts(&report), json!([6, 1, [0, 0, 0, 2, 0]]));
}

#[test]
fn engines_that_play_alike_get_a_notice() {
    let notice = |pairs| report_of_moves(pairs)["notices"]["same_moves"].clone();
    let alike = notice(&[["e2e4", "e2e4"], ["d2d4", "d2d4"]]);
    assert!(alike.as_str().unwrap().starts_with("e0 and e1 (2 pairs) played the same"), "{alike}");
    assert_eq!(notice(&[["e2e4", "e2e4"], ["d2d4", "c2c4"]]), Value::Null);
}

#[test]
fn openings_that_transpose_are_one() {
    let (spec, mut inputs) = with_openings(untimed(spec(2, Some(2))), [0]);
    let lines = "1. d4 d5 2. Nf3 *\n\n1. Nf3 d5 2. d4 *\n";
    inputs.insert("book".into(), Book::parse(lines, &Default::default()).unwrap().0.pack());
    let report = play(&mut start(&(spec, inputs), Saved::default()), 1, by_colour);
    assert_eq!(report.repeated_games, 2);
}

#[test]
fn a_test_that_can_only_repeat_itself_ends_undecided_however_it_is_cut() {
    let case = with_openings(untimed(with_sprt(SprtModel::Normalized, 5.0)), 0..6);
    let reports = [1, 7, 128].map(|size| {
        let mut run = start(&case, Saved::default());
        let report = json!(play(&mut run, size, by_colour));
        let ending = run.verdict().unwrap();
        assert_eq!(ending.status, RunStatus::Undecided);
        assert!(ending.cause.contains("6 openings") && ending.cause.contains("larger book"));
        counts(&report)
    });
    assert_eq!(reports, [(); 3].map(|()| json!([76, 64, [0, 0, 0, 6, 0]])));
}

#[test]
fn many_equal_lines_do_not_end_a_test_before_its_book_does() {
    let spec = MatchSpec { rounds: Some(60), ..untimed(with_sprt(SprtModel::Normalized, 5.0)) };
    let report = played(spec, [0; 50].into_iter().chain(1..11));
    assert_eq!(counts(&report), json!([120, 98, [0, 0, 0, 11, 0]]));
}

#[test]
fn a_reopened_match_knows_its_earlier_games() {
    let case = with_openings(untimed(spec(2, Some(9))), 0..4);
    let unbroken = json!(play(&mut start(&case, Saved::default()), 1, by_colour));
    for is_of_format_3 in [false, true] {
        let mut run = start(&case, Saved::default());
        let jobs = [(); 6].map(|()| finish(plan(&mut run, 1).unwrap(), by_colour));
        jobs.iter().for_each(|job| _ = run.fold(job).unwrap());
        let mut saved: Value = run.save().parse().unwrap();
        if is_of_format_3 {
            saved["tally"].as_object_mut().unwrap().remove("evidence").unwrap();
        }
        let mut run = start(&case, serde_json::from_value(saved).unwrap());
        jobs.iter().for_each(|job| run.recall(job));
        assert_eq!(json!(play(&mut run, 1, by_colour)), unbroken);
    }
}
