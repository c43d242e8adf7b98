//! The formulas against figures from fishtest's code.

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    spsa::{Parameter, Schedule},
    *,
};

fn sprt(model: Model, elo0: f64, elo1: f64) -> Sprt {
    Sprt::new(model, elo0, elo1, 0.05, 0.05).unwrap()
}

#[test]
fn the_models_give_their_own_ratios() {
    let counts = Counts::Pairs([20, 480, 1000, 540, 30]);
    assert!((sprt(Model::Logistic, 0.0, 5.0).llr(counts) - 2.46).abs() < 0.01);
    assert!((sprt(Model::Normalized, 0.0, 5.0).llr(counts) - 1.69).abs() < 0.01);
    let drawn = Counts::Pairs([0, 0, 50_000, 0, 0]);
    assert!((sprt(Model::Normalized, 0.0, 2.0).llr(drawn) + 3.305).abs() < 0.001);
    assert!(sprt(Model::Bayesian, 0.0, 5.0).admits(counts).is_err());
}

#[test]
fn one_sided_counts_decide_but_estimate_nothing() {
    for model in [Model::Normalized, Model::Logistic] {
        for (cells, decision) in [
            ([0, 0, 0, 0, 500], Decision::H1),
            ([500, 0, 0, 0, 0], Decision::H0),
            ([0, 0, 50, 0, 0], Decision::Continue),
            ([0, 0, 0, 0, 0], Decision::Continue),
        ] {
            let state = sprt(model, 0.0, 5.0).state(Counts::Pairs(cells));
            assert_eq!((state.decision, state.stopped), (decision, None), "{model} {cells:?}");
            assert_eq!(Estimates::of(Counts::Pairs(cells)).elo_error, None);
        }
    }
}

#[test]
fn no_counts_give_a_figure_that_is_not_a_number() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut count = || [0, 0, 1, 7, 1000, 1 << 33, 10u64.pow(15)][random.next_u32() as usize % 7];
    for _ in 0..150 {
        let pairs = Counts::Pairs(std::array::from_fn(|_| count()));
        let games = Counts::Games(std::array::from_fn(|_| count()));
        for (counts, test) in [
            (pairs, sprt(Model::Normalized, 0.0, 2.0)),
            (pairs, sprt(Model::Normalized, -100.0, 100.0)),
            (pairs, sprt(Model::Logistic, 900.0, 1000.0)),
            (games, sprt(Model::Normalized, 99.0, 100.0)),
            (games, sprt(Model::Bayesian, -1000.0, 5.0)),
        ] {
            let figures = format!("{:?} {:?}", test.state(counts), Estimates::of(counts));
            assert!(!figures.contains("NaN") && !figures.contains("inf"), "{counts:?} {figures}");
        }
    }
}

#[test]
fn bounds_and_risks_that_make_no_test_are_refused() {
    for (elo0, elo1, alpha, beta) in [
        (5.0, 5.0, 0.05, 0.05),
        (0.0, 101.0, 0.05, 0.05),
        (f64::NAN, 5.0, 0.05, 0.05),
        (0.0, 5.0, 0.0, 0.05),
        (0.0, 5.0, 0.5, 0.5),
        (0.0, 5.0, 0.05, f64::NAN),
    ] {
        assert!(Sprt::new(Model::Normalized, elo0, elo1, alpha, beta).is_err());
    }
}

#[test]
fn counts_are_read_as_people_paste_them() {
    for text in ["1,2,3,4,5", "[1, 2, 3, 4, 5],", " 1 2 3 4 5 "] {
        assert_eq!(text.parse::<Counts>().unwrap(), Counts::Pairs([1, 2, 3, 4, 5]));
    }
    for text in ["", "1,2", "1,,2,3", "1,-2,3", "1,2.5,3", "1,2,18446744073709551615"] {
        assert!(text.parse::<Counts>().is_err(), "{text}");
    }
}

#[test]
fn a_gainer_test_is_longest_at_its_midpoint() {
    let forecast = |elo| sprt(Model::Normalized, 0.0, 2.0).forecast(elo, Conditions::default());
    assert_eq!((forecast(1.0).unwrap().expected_games / 1000.0).round(), 262.0);
    assert!((forecast(2.0).unwrap().pass_probability - 0.95).abs() < 1e-12);
}

/// The mean estimate after 3,000 pairs of a test of [0, 5], over the mean of the games that then follow.
fn estimated_over_played(elo: f64) -> f64 {
    // A pair's score has the deviation √0.05 = 0.2236, and moves by this for each normalized Elo.
    let shift = elo * 0.2236 * 2f64.sqrt() / NELO_SCALE;
    let shares = [0.025, 0.3 - 2.0 * shift, 0.35, 0.3 + 2.0 * shift, 0.025];
    let (test, mut random) = (sprt(Model::Normalized, 0.0, 5.0), ChaCha8Rng::seed_from_u64(1));
    let (mut estimated, mut played) = (0.0, 0.0);
    for _ in 0..200 {
        let (mut pairs, mut estimate) = ([0; 5], None);
        while test.decide(test.llr(Counts::Pairs(pairs))) == Decision::Continue {
            if Counts::Pairs(pairs).games() == 6000 {
                estimate = test.games_left(Counts::Pairs(pairs));
            }
            for _ in 0..100 {
                let mut draw = f64::from(random.next_u32()) / f64::from(u32::MAX);
                let cell = shares.iter().position(|share| {
                    draw -= share;
                    draw < 0.0
                });
                pairs[cell.unwrap_or(2)] += 1;
            }
        }
        estimated += estimate.unwrap_or(0.0);
        played += estimate.map_or(0.0, |_| Counts::Pairs(pairs).games() as f64 - 6000.0);
    }
    estimated / played
}

#[test]
fn the_estimate_of_the_games_left_is_near_their_true_mean() {
    // No estimate can fit both the middle and the bounds, whose tests look alike so early.
    for (elo, tolerance) in [(0.0, 0.25), (1.0, 0.25), (5.0, 0.25), (2.5, 0.4)] {
        let ratio = estimated_over_played(elo);
        println!("{elo} Elo: {ratio:.2}");
        assert!((ratio - 1.0).abs() < tolerance, "{ratio} at {elo}");
    }
}

#[test]
fn ratings_allow_for_the_opposition() {
    // With the extra draw, each encounter is 75%, which is 400·log10(3) Elo.
    let results = [249, 1, 749];
    let chain = [[0, 1], [1, 2]].map(|engines| Encounter {
        engines,
        results,
        samples: Counts::Games(results),
    });
    for (found, expected) in ratings(&[None; 3], &chain).iter().zip([190.8485, 0.0, -190.8485]) {
        assert!((found - expected).abs() < 0.001, "{found}");
    }
}

/// Runs `compute` on the input of each case in a list, and compares every field of its output.
fn check_vectors(list: &str, compute: impl Fn(&Value) -> Value) {
    let folder = std::env::var("PLYFLEET_TEST_DATA").expect("PLYFLEET_TEST_DATA names a folder");
    let text = std::fs::read_to_string(format!("{folder}/sprt-vectors.json")).unwrap();
    let vectors: Value = serde_json::from_str(&text).unwrap();
    let cases = vectors[list].as_array().unwrap();
    assert!(!cases.is_empty());
    for case in cases {
        assert_close(&compute(&case["in"]), &case["out"], &case["name"].to_string());
    }
}

fn assert_close(found: &Value, expected: &Value, place: &str) {
    match (expected, found.as_f64()) {
        (Value::Object(fields), _) => fields
            .iter()
            .for_each(|(key, value)| assert_close(&found[key], value, &format!("{place}.{key}"))),
        (Value::Array(items), _) => {
            items.iter().enumerate().for_each(|(i, item)| assert_close(&found[i], item, place));
        }
        (Value::Number(expected), Some(found)) => {
            let expected = expected.as_f64().unwrap();
            let allowed = 1e-8 * expected.abs().max(1.0);
            assert!((found - expected).abs() <= allowed, "{place}: {found}, not {expected}");
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}

fn read<T: DeserializeOwned>(value: &Value) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
#[ignore = "needs the public data"]
fn public_data_sprt_vectors_agree() {
    check_vectors("sprt", |input| {
        let counts = read(&input["counts"]);
        let mut output = json!(read::<Sprt>(input).state(counts));
        let estimates: serde_json::Map<_, _> = read(&json!(Estimates::of(counts)));
        output.as_object_mut().unwrap().extend(estimates);
        output
    });
}

#[test]
#[ignore = "needs the public data"]
fn public_data_planning_vectors_agree() {
    check_vectors("planning", |input| {
        let [draw_ratio, rms_bias] =
            ["draw_ratio", "rms_bias"].map(|key| input[key].as_f64().unwrap_or(0.0));
        let conditions = Conditions { draw_ratio, rms_bias };
        json!(read::<Sprt>(input).forecast(read(&input["elo"]), conditions).unwrap())
    });
}

#[test]
#[ignore = "needs the public data"]
fn public_data_worker_vectors_agree() {
    check_vectors("chi2", |input| json!(WorkerCheck::of(&read::<Vec<_>>(&input["workers"]))));
}

#[test]
#[ignore = "needs the public data"]
fn public_data_spsa_vectors_agree() {
    check_vectors("spsa", |input| {
        let [a_ratio, alpha, gamma] = ["a_ratio", "alpha", "gamma"].map(|key| read(&input[key]));
        let schedule = Schedule { pairs: read(&input["pairs"]), a_ratio, alpha, gamma };
        let batches: Vec<Value> = read(&input["batches"]);
        let mut output =
            vec![json!({"c": [], "r": [], "plus": [], "minus": [], "theta": []}); batches.len()];
        for (place, fields) in read::<Vec<Value>>(&input["params"]).iter().enumerate() {
            let [mut theta, min, max, c_end, r_end] =
                ["start", "min", "max", "c_end", "r_end"].map(|key| read(&fields[key]));
            let parameter = Parameter { min, max, c_end, r_end };
            let (mut done, mut history) = (0, std::collections::HashMap::from([(0, theta)]));
            for (batch, output) in batches.iter().zip(&mut output) {
                let (issued, sign) = (read(&batch["k"]), read(&batch["signs"][place]));
                let gains = schedule.gains(&parameter, issued);
                let [plus, minus] = parameter.perturbed(history[&issued], gains, sign);
                let net_wins = read::<i64>(&batch["wins"]) - read::<i64>(&batch["losses"]);
                theta = parameter.updated(theta, gains, sign, net_wins);
                done += read::<u64>(&batch["pairs"]);
                history.insert(done, theta);
                let values = [gains.c, gains.r, plus, minus, theta];
                for (key, value) in ["c", "r", "plus", "minus", "theta"].into_iter().zip(values) {
                    output[key].as_array_mut().unwrap().push(json!(value));
                }
            }
        }
        json!({ "batches": output })
    });
}

#[test]
fn anchored_ratings_have_the_errors_of_the_matches_that_lead_to_them() {
    let (results, samples) = ([2000, 5000, 3000], Counts::Pairs([200, 1000, 1900, 1400, 500]));
    let chain = [[0, 1], [1, 2]].map(|engines| Encounter { engines, results, samples });
    let Estimates { elo: Some(elo), elo_error: Some(error), .. } = Estimates::of(samples) else {
        panic!("it has an Elo")
    };
    let is_near = |found: f64, expected: f64| (found - expected).abs() < 0.02;
    let anchors = [None, None, Some(3000.0)];
    let found = ratings(&anchors, &chain);
    assert!(is_near(found[0], 3000.0 + 2.0 * elo) && found[2] == 3000.0, "{found:?}");
    let errors = rating_errors(&anchors, &chain, &found);
    assert!(is_near(errors[1].unwrap(), error) && errors[2].is_none(), "{errors:?}");
    assert!(is_near(errors[0].unwrap(), error * 2f64.sqrt()), "{errors:?}");
    // The middle one lies a third of the two matches' difference from the mean.
    let errors = rating_errors(&[None; 3], &chain, &ratings(&[None; 3], &chain));
    assert!(is_near(errors[1].unwrap(), error * 2f64.sqrt() / 3.0), "{errors:?}");
}
