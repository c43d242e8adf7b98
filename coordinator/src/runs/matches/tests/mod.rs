//! The plan and the fold, with results made up by hand.

mod error_rates;
mod replays;

use std::collections::{BTreeMap, HashSet};

use plyfleet_proto::v1::{
    BookSpec, Dialect, Ending as GameEnding, Fault, GameRecord, GameResult, GameRules,
    GamesOutcome, Outcome, SearchLimits, SprtModel, SprtSpec, StartPosition, TablebaseRule,
    outcome,
};

use plyfleet_proto::v1::book_spec::Source;
use plyfleet_suites::book::Book;

use super::*;

/// With tablebases any result may follow any opening, so made-up games need no moves. The
/// clock makes them count although they are all alike.
fn spec(engines: usize, rounds: Option<u64>) -> MatchSpec {
    let engine =
        |place| EngineSpec::from_keys(["cmd=builtin", "tc=1", &format!("name=e{place}")]).unwrap();
    MatchSpec {
        engines: (0..engines).map(engine).collect(),
        rules: Some(GameRules {
            tablebases: Some(TablebaseRule::default()),
            ..GameRules::default()
        }),
        book: Some(BookSpec {
            source: Some(Source::StartPosition(StartPosition {})),
            ..BookSpec::default()
        }),
        rounds,
        games: 2,
        ..MatchSpec::default()
    }
}

fn with_sprt(model: SprtModel, elo1: f64) -> MatchSpec {
    let sprt = SprtSpec { model: model.into(), elo0: 0.0, elo1, alpha: 0.05, beta: 0.05 };
    MatchSpec { sprt: Some(sprt), ..spec(2, None) }
}

/// The same match under a depth limit, where no clock runs.
fn untimed(mut spec: MatchSpec) -> MatchSpec {
    let limits = SearchLimits { depth: 1, ..SearchLimits::default() };
    spec.engines.iter_mut().for_each(|engine| engine.limits = Some(limits));
    spec
}

/// The same match with a book of these openings of the balanced one, in this order.
fn with_openings(spec: MatchSpec, places: impl IntoIterator<Item = usize>) -> (MatchSpec, Inputs) {
    let bundled = Book::bundled();
    let line = |place| format!("{}\n", bundled.opening(place).unwrap().board);
    let text: String = places.into_iter().map(line).collect();
    let packed = Book::parse(&text, &Default::default()).unwrap().0.pack();
    let name = plyfleet_proto::sha256_hex(&packed);
    let source = Some(Source::Artifact(name.clone()));
    let book = Some(BookSpec { source, sequential: true, ..BookSpec::default() });
    (MatchSpec { book, ..spec }, Inputs::from([(name, packed)]))
}

fn open(spec: &MatchSpec) -> Match {
    Match::open(spec, 7, Saved::default(), &Inputs::new()).unwrap()
}

fn reopen(run: &Match, spec: &MatchSpec) -> Match {
    Match::open(spec, 7, serde_json::from_str(&run.save()).unwrap(), &Inputs::new()).unwrap()
}

/// The next job, of at most `size` pairings.
fn plan(run: &mut Match, size: u32) -> Option<GamesWork> {
    match run.plan(&Pace::new(1, Some(f64::from(size) / 2.0)))?.work.kind {
        Some(work::Kind::Games(work)) => Some(work),
        other => panic!("{other:?}"),
    }
}

/// A job in which the first engine of a pairing scored these half points in each game.
fn finish(work: GamesWork, mut half_points: impl FnMut(&Pairing, usize) -> usize) -> FinishedJob {
    let mut games = Vec::new();
    for pairing in &work.pairings {
        for (game, &is_white) in pairing.first_is_white.iter().enumerate() {
            let results =
                [GameResult::win_for(!is_white), GameResult::Draw, GameResult::win_for(is_white)];
            let result = results[half_points(pairing, game)].into();
            games.push(GameRecord {
                result,
                ending: GameEnding::Tablebase.into(),
                ..GameRecord::default()
            });
        }
    }
    let outcome = GamesOutcome {
        games,
        engines: vec![Default::default(); work.engines.len()],
        ..<_>::default()
    };
    FinishedJob {
        work: Some(Work { stage: None, kind: Some(work::Kind::Games(work)) }),
        outcome: Some(Outcome { kind: Some(outcome::Kind::Games(outcome)) }),
        ..FinishedJob::default()
    }
}

fn games_mut(job: &mut FinishedJob) -> &mut Vec<GameRecord> {
    match job.outcome.as_mut().and_then(|outcome| outcome.kind.as_mut()) {
        Some(outcome::Kind::Games(outcome)) => &mut outcome.games,
        other => panic!("{other:?}"),
    }
}

fn play(
    run: &mut Match,
    size: u32,
    mut half_points: impl FnMut(&Pairing, usize) -> usize,
) -> MatchReport {
    while let Some(work) = plan(run, size).filter(|_| run.verdict().is_none()) {
        run.fold(&finish(work, &mut half_points)).unwrap();
    }
    run.scoreboard.report()
}

fn pairings(run: &mut Match) -> Vec<Pairing> {
    std::iter::from_fn(|| plan(run, 3)).flat_map(|work| work.pairings).collect()
}

#[test]
fn pairs_go_by_opening() {
    let report =
        play(&mut open(&spec(2, Some(2))), 1, |pairing, _| [2, 0][pairing.number as usize]);
    assert_eq!(report.statistics.pentanomial, Some([1, 0, 0, 0, 1]));
    let report = play(&mut open(&spec(2, Some(2))), 2, |_, game| [2, 0][game]);
    assert_eq!((report.statistics.pentanomial, report.split_pairs), (Some([0, 0, 2, 0, 0]), 2));
}

#[test]
fn a_follower_can_tell_that_a_worker_it_counted_is_gone() {
    let played_by = |names: &[&str]| {
        let mut run = open(&spec(2, Some(2)));
        for &name in names {
            let job = finish(plan(&mut run, 1).unwrap(), |_, _| 1);
            run.fold(&FinishedJob { worker_name: name.into(), ..job }).unwrap();
        }
        run.scoreboard
    };
    assert!(played_by(&["a", "b"]).has_workers_beyond(&played_by(&["b", "b"]).report()));
    assert!(!played_by(&["a"]).has_workers_beyond(&played_by(&["a", "b"]).report()));
}

#[test]
fn openings_follow_from_the_seed_however_the_run_is_cut() {
    let book = Some(BookSpec::sharp());
    let mut short = MatchSpec { book, ..spec(2, Some(40)) };
    let mut run = open(&short);
    let mut resumed = pairings(&mut run);
    assert!(extend(&mut short, 39).is_err());
    extend(&mut short, 100).unwrap();
    resumed.extend(pairings(&mut reopen(&run, &short)));
    assert_eq!(resumed, pairings(&mut open(&short)));
    assert_eq!(resumed.iter().map(|pairing| &pairing.fen).collect::<HashSet<_>>().len(), 100);
}

#[test]
fn tournaments_meet_and_colour_as_asked() {
    let whites = |spec: MatchSpec| -> Vec<String> {
        let game = |pairing: &Pairing, &is_white: &bool| match is_white {
            true => format!("{}{}", pairing.first, pairing.second),
            false => format!("{}{}", pairing.second, pairing.first),
        };
        let pairings = pairings(&mut open(&spec));
        pairings
            .iter()
            .flat_map(|pairing| pairing.first_is_white.iter().map(|side| game(pairing, side)))
            .collect()
    };
    let gauntlet = MatchSpec { gauntlet_seeds: 1, games: 1, ..spec(3, Some(2)) };
    let fastchess = Some(GameRules { dialect: Dialect::Fastchess.into(), ..GameRules::default() });
    assert_eq!(whites(spec(3, Some(1))), ["01", "10", "02", "20", "12", "21"]);
    assert_eq!(whites(gauntlet.clone()), ["01", "02", "10", "20"]);
    assert_eq!(whites(MatchSpec { rules: fastchess, ..gauntlet }), ["01", "20", "01", "20"]);
    assert_eq!(
        whites(MatchSpec { no_swap: true, reverse: true, ..spec(2, Some(1)) }),
        ["10", "10"]
    );
    assert_eq!(whites(MatchSpec { max_games: Some(3), ..spec(2, Some(2)) }), ["01", "10", "01"]);
}

#[test]
fn a_tournament_ranks_its_engines() {
    let report = play(&mut open(&spec(3, Some(5))), 4, |_, _| 0);
    let rows: Vec<_> =
        report.standings.iter().map(|row| (row.name.as_str(), row.statistics.wins)).collect();
    assert_eq!(rows, [("e2", Some(20)), ("e1", Some(10)), ("e0", Some(0))]);
    assert!(!report.to_string().contains("NaN"));
}

#[test]
fn the_first_crossing_is_final_and_survives_a_replay() {
    let spec = with_sprt(SprtModel::Normalized, 50.0);
    let fortunes = |pairing: &Pairing, _| if pairing.number < 60 { 2 } else { 0 };
    let one_by_one = play(&mut open(&spec), 1, fortunes).statistics;
    let mut run = open(&spec);
    let job = finish(plan(&mut run, 128).unwrap(), fortunes);
    for _ in 0..2 {
        run.fold(&job).unwrap();
        assert_eq!(reopen(&run, &spec).verdict(), Some(RunStatus::Passed.into()));
        assert_eq!(run.scoreboard.report().statistics.pentanomial, one_by_one.pentanomial);
        run.rewind();
        assert_eq!((run.verdict(), run.scoreboard.games(), run.planned_pairings), (None, 0, 128));
    }
}

#[test]
fn impossible_results_are_refused_and_change_nothing() {
    fn with_moves(game: &mut GameRecord, moves: &str) {
        let plies = moves.split(' ').count();
        (game.moves, game.scores) = (moves.into(), vec![0; plies]);
        (game.depths, game.times_ms) = (vec![0; plies], vec![0; plies]);
    }
    let mut run = open(&spec(2, Some(1)));
    let honest = finish(plan(&mut run, 1).unwrap(), |_, _| 2);
    type Forgery = fn(&mut Vec<GameRecord>);
    let forgeries: [(Forgery, &str); 8] = [
        (|games| games.truncate(1), "not 2"),
        (|games| with_moves(&mut games[1], "e2e5"), "not legal"),
        (|games| with_moves(&mut games[1], "f2f3 e7e5 g2g4 d8h4 a2a3"), "after its end"),
        (|games| games[1].scores.push(0), "for each move"),
        (|games| games[1].set_ending(GameEnding::Checkmate), "cannot have ended"),
        (|games| games[1].set_ending(GameEnding::ResignRule), "cannot have ended"),
        (|games| games[1].result = 99, "cannot have ended"),
        (
            |games| {
                games[0].set_ending(GameEnding::Crash);
                games[0].fault = Some(Fault { by_white: true, ..Fault::default() });
            },
            "cannot have ended 1-0",
        ),
    ];
    for (forge, expected) in forgeries {
        let mut job = honest.clone();
        forge(games_mut(&mut job));
        let cause = run.fold(&job).unwrap_err();
        assert!(cause.to_string().contains(expected), "{cause}");
        assert_eq!(run.scoreboard.games(), 0);
    }
    assert!(run.fold(&honest).is_ok());
}

#[test]
fn faults_are_counted_by_engine_and_by_worker() {
    let mut run = open(&spec(2, Some(40)));
    while let Some(work) = plan(&mut run, 1) {
        let is_slow = work.pairings[0].number % 2 == 1;
        let mut job = finish(work, |_, _| if is_slow { 0 } else { 1 });
        job.worker_name = if is_slow { "slow" } else { "sound" }.into();
        for (game, by_white) in
            games_mut(&mut job).iter_mut().zip([true, false]).filter(|_| is_slow)
        {
            game.set_ending(GameEnding::TimeForfeit);
            game.fault = Some(Fault { by_white, ..Fault::default() });
        }
        run.fold(&job).unwrap();
    }
    let (report, forfeits) =
        (run.scoreboard.report(), BTreeMap::from([("time_forfeit".to_owned(), 40)]));
    assert_eq!([&report.engines[0].faults, &report.workers[0].faults], [&forfeits; 2]);
    assert!(report.engines[1].faults.is_empty() && report.workers[1].faults.is_empty());
    assert_eq!((report.faults.len(), run.verdict()), (1, None));
}
