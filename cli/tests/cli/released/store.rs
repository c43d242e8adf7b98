//! The store that release 0.1.0 wrote through `.ci/write-store`. It has each case twice, with the
//! same seed: once finished, and once paused on the way.

use std::{env, fs, path::Path};

use serde_json::{Value, json};

use crate::{
    stores::{TestStore, share_postgres},
    support::Home,
};

const DUMP: &str = include_str!("../../data/store-0.1.0.sql");

/// What that release's `show --json` printed for each run.
const REPORTS: &str = include_str!("../../data/store-0.1.0.jsonl");

/// The fields of a report that follow from the run's spec alone, whenever and wherever it ran.
const RESULTS: &str = "status nodes depths positions checks failed_checks failures games wins draws \
    losses pentanomial elo elo_error sprt llr terminations standings name rating pairs stages report \
    regressions first_bad criterion";

fn reports() -> impl Iterator<Item = Value> {
    // That release wrongly showed the current stage of a paused run as running.
    REPORTS.lines().map(|line| line.replace(r#""running""#, r#""paused""#).parse().unwrap())
}

fn results(report: &Value) -> Value {
    match report {
        Value::Array(values) => values.iter().map(results).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| RESULTS.split(' ').any(|name| name == *key))
            .map(|(key, value)| (key.clone(), results(value)))
            .collect(),
        other => other.clone(),
    }
}

/// `found` may have more fields than `expected`, and other last digits.
#[track_caller]
fn assert_contains(found: &Value, expected: &Value, path: &str) {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, expected) in fields {
                assert!(found.get(key).is_some(), "{path} has no {key}");
                assert_contains(&found[key], expected, &format!("{path}.{key}"));
            }
        }
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
                assert_contains(found, expected, &format!("{path}[{index}]"));
            }
        }
        _ => match found.as_f64().zip(expected.as_f64()) {
            Some((found, expected)) => {
                assert!((found - expected).abs() < 1e-6, "{path} is {found}, not {expected}");
            }
            None => assert_eq!(found, expected, "{path}"),
        },
    }
}

struct Released {
    home: Home,
    store: TestStore,
}

impl Released {
    fn new() -> Self {
        let store = TestStore::sqlite();
        fs::write(&store.location, "").unwrap();
        store.execute(DUMP);
        Self { home: Home::new(), store }
    }

    /// The stored outside engines start `plyfleet uci` from the `PATH`.
    #[track_caller]
    fn run(&self, line: &str) -> crate::support::Ran {
        let folder = Path::new(env!("CARGO_BIN_EXE_plyfleet")).parent().unwrap().to_owned();
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths([folder].into_iter().chain(env::split_paths(&path))).unwrap();
        let mut command = self.home.command(&format!("{line} {}", self.store.db()));
        self.home.spawn(command.env("PATH", path)).wait().exits(0)
    }

    fn assert_shows_every_run(&self) {
        assert_eq!(self.run("runs --json").json()["runs"].as_array().unwrap().len(), 18);
        for report in reports() {
            let show = format!("show {}", report["run"]);
            assert_contains(&self.run(&format!("{show} --json")).json(), &report, &show);
            // The JSON is passed on as it is stored, but the text needs a report that was understood.
            assert!(self.run(&show).stdout.lines().count() > 1, "{show}");
        }
    }

    /// Resumes the paused run of a case, and checks that it ends as the finished one did. Returns the
    /// reports of both.
    fn resume(&self, case: &str) -> [Value; 2] {
        let runs: Vec<_> = reports().filter(|run| run["labels"]["case"] == case).collect();
        let [finished, paused] = runs.try_into().unwrap();
        assert_eq!(paused["status"], "paused");
        let resumed = self.run(&format!("resume {} --json", paused["run"])).json();
        assert_contains(&resumed, &results(&finished), case);
        [finished, resumed]
    }

    /// The games of a run, without their tags and comments, which hold times.
    fn games(&self, report: &Value) -> Vec<Value> {
        self.run(&format!("export {} --output games.pgn", report["run"]));
        let games = self.home.run("pgn games.pgn --json").exits(0).json();
        let game = |game: &Value| json!([game["tags"]["Result"], game["moves"], game["fen"]]);
        games["games"].as_array().unwrap().iter().map(game).collect()
    }
}

#[test]
fn every_run_shows_what_the_release_showed() {
    let released = Released::new();
    released.assert_shows_every_run();
    released.run("report site");
}

#[test]
#[ignore = "needs Postgres"]
fn a_copy_in_postgres_shows_the_same_and_resumes() {
    let _server = share_postgres();
    let (mut released, postgres) = (Released::new(), TestStore::postgres());
    released.run(&format!("store copy {}", postgres.location));
    released.store = postgres;
    released.assert_shows_every_run();
    released.resume("sprt");
}

#[test]
fn counts_resume_to_the_published_numbers() {
    let released = Released::new();
    for case in ["perft", "engine-perft"] {
        assert_eq!(released.resume(case)[1]["nodes"], "3195901860");
    }
    for case in ["suite", "engine-suite"] {
        let passed = json!({ "status": "passed", "checks": 8, "failed_checks": 0 });
        assert_contains(&released.resume(case)[1], &passed, case);
    }
}

#[test]
fn matches_resume_and_rerun_to_the_games_that_the_release_played() {
    let released = Released::new();
    for case in ["sprt", "tournament"] {
        let [finished, resumed] = released.resume(case);
        let games = released.games(&finished);
        assert!(games.len() as u64 >= finished["games"].as_u64().unwrap());
        assert_eq!(released.games(&resumed), games, "{case}");
        let rerun = released.run(&format!("rerun {} --json", finished["run"])).json();
        assert_eq!(released.games(&rerun), games, "{case}");
    }
}

/// A tune's later values depend on how its pairs are cut into jobs.
#[test]
fn a_tune_resumes_from_its_values() {
    let paused = reports().find(|run| run["kind"] == "tune" && run["status"] == "paused").unwrap();
    let [_, resumed] = Released::new().resume("tune");
    let history = |run: &Value| -> Vec<f64> {
        serde_json::from_value(run["parameters"][0]["history"].clone()).unwrap()
    };
    assert_ne!(history(&paused).first(), history(&paused).last());
    assert!(history(&resumed).starts_with(&history(&paused)), "{resumed}");
}

#[cfg(unix)]
#[test]
#[ignore = "needs git"]
fn a_night_and_a_bisection_resume_without_their_repository() {
    let released = Released::new();
    let [first, second] = released.resume("night");
    assert_eq!(second["previous_commit"], first["candidate"]["commit"]);
    assert_eq!(released.games(&second), released.games(&first));
    assert_eq!(released.resume("bisect")[1]["first_bad"]["subject"], "Search less");
}
