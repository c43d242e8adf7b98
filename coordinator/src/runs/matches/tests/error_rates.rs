//! How often simulated SPRTs err, through the real plan and fold.

use std::hash::{DefaultHasher, Hash, Hasher};

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

use super::*;

const DRAWS: f64 = 0.8;

/// The half points of a game for an engine that leads by `lead` in score, given a random number.
fn half_points_of(random: u32, lead: f64) -> usize {
    let luck = f64::from(random) / 2f64.powi(32) + lead;
    usize::from(luck > (1.0 - DRAWS) / 2.0) + usize::from(luck > (1.0 + DRAWS) / 2.0)
}

/// The lead in score that a normalized Elo stands for. A game's variance is (1 − DRAWS)/4 − lead²,
/// and its t-value is nElo × ln(10)/800.
fn lead_at(nelo: f64) -> f64 {
    let t = nelo * 10f64.ln() / 800.0;
    t * ((1.0 - DRAWS) / 4.0 / (1.0 + t * t)).sqrt()
}

/// One SPRT at [0, 10], between engines that draw `DRAWS` of their games and differ by `lead` in
/// score. Returns its verdict and length when eight workers play jobs of random sizes, in which wins
/// are shorter than losses, and when the pairs are folded one by one.
fn simulate(model: SprtModel, lead: f64, seed: u64) -> [(RunStatus, u64); 2] {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut results = Vec::new();
    let mut half_points = |pairing: &Pairing, game: usize| {
        while results.len() <= 2 * pairing.number as usize + game {
            results.push(half_points_of(random.next_u32(), lead));
        }
        results[2 * pairing.number as usize + game]
    };
    let spec = with_sprt(model, 10.0);

    let (mut run, mut sizes) = (open(&spec), ChaCha8Rng::seed_from_u64(!seed));
    let (mut playing, mut arrived) = (BTreeMap::new(), BTreeMap::new());
    let (mut now, mut planned, mut folded) = (0, 0, 0);
    while run.verdict().is_none() {
        while playing.len() < 8 {
            let mut length = 0;
            let job =
                finish(plan(&mut run, 1 + sizes.next_u32() % 32).unwrap(), |pairing, game| {
                    length += [5, 3, 1][half_points(pairing, game)];
                    half_points(pairing, game)
                });
            playing.insert((now + length, planned), job);
            planned += 1;
        }
        let ((end, number), job) = playing.pop_first().unwrap();
        now = end;
        arrived.insert(number, job);
        while let Some(job) = arrived.remove(&folded) {
            run.fold(&job).unwrap();
            folded += 1;
        }
    }

    let (sprt, mut pairs) = (crate::stats::Sprt::try_from(&spec.sprt.unwrap()).unwrap(), [0; 5]);
    let mut in_order = (0..).map(|number| {
        let pairing = Pairing { number, ..Pairing::default() };
        pairs[half_points(&pairing, 0) + half_points(&pairing, 1)] += 1;
        (sprt.decide(sprt.llr(crate::stats::Counts::Pairs(pairs))), 2 * (number + 1))
    });
    let (decision, games) = in_order.find(|(decision, _)| *decision != Decision::Continue).unwrap();
    let status = if decision == Decision::H1 { RunStatus::Passed } else { RunStatus::Failed };
    [(run.verdict().unwrap().status, run.scoreboard.games()), (status, games)]
}

/// The share of wrong verdicts when H0 holds, and when H1 does.
fn error_rates(model: SprtModel, tests: u64) -> [f64; 2] {
    let lead_at_elo1 = match model {
        SprtModel::Normalized => lead_at(10.0),
        _ => 1.0 / (1.0 + 10f64.powf(-10.0 / 400.0)) - 0.5,
    };
    [(0.0, RunStatus::Passed, 0), (lead_at_elo1, RunStatus::Failed, tests)].map(
        |(lead, wrong, first_seed)| {
            let is_wrong = |&seed: &u64| {
                let [out_of_order, in_order] = simulate(model, lead, seed);
                assert_eq!(out_of_order, in_order, "seed {seed}");
                in_order.0 == wrong
            };
            (first_seed..first_seed + tests / 2).filter(is_wrong).count() as f64
                / (tests / 2) as f64
        },
    )
}

#[test]
fn verdicts_do_not_depend_on_the_order_of_arrival() {
    assert!(error_rates(SprtModel::Logistic, 20).iter().all(|&rate| rate <= 0.2));
}

#[test]
#[ignore = "needs ten minutes"]
fn thousands_of_timed_tests_err_as_often_as_they_promise() {
    let rates = error_rates(SprtModel::Normalized, 2000);
    println!("error rates: {rates:?}");
    assert!(rates.iter().all(|rate| (0.035..=0.065).contains(rate)), "{rates:?}");
}

/// The share of these SPRTs that pass, between engines that differ by `nelo` and always play an
/// opening the same way.
fn pass_rate(spec: &MatchSpec, inputs: &Inputs, nelo: f64, tests: u64) -> f64 {
    let passes = |&seed: &u64| {
        let mut run = Match::open(spec, seed, Saved::default(), inputs).unwrap();
        play(&mut run, 128, |pairing, game| {
            let mut hasher = DefaultHasher::new();
            (seed, &pairing.fen, pairing.first_is_white[game]).hash(&mut hasher);
            half_points_of(hasher.finish() as u32, lead_at(nelo))
        });
        run.verdict().unwrap().status == RunStatus::Passed
    };
    (0..tests).filter(passes).count() as f64 / tests as f64
}

/// The same match in the drop-in form, which counts every game.
fn counting_replays(mut spec: MatchSpec) -> MatchSpec {
    spec.rules.get_or_insert_default().set_dialect(Dialect::Fastchess);
    spec
}

#[test]
fn a_book_that_wraps_does_not_make_a_worthless_change_pass() {
    // A hundredth of the openings for a test of a hundredth of the length.
    let (spec, inputs) = with_openings(untimed(with_sprt(SprtModel::Normalized, 50.0)), 0..60);
    let rates =
        [spec.clone(), counting_replays(spec)].map(|spec| pass_rate(&spec, &inputs, 0.0, 150));
    assert!(rates[0] <= 0.05 && rates[1] >= 0.1, "{rates:?}");
}

#[test]
#[ignore = "needs twenty minutes, optimised"]
fn thousands_of_deterministic_tests_err_as_often_as_they_promise() {
    let with =
        |book| MatchSpec { book: Some(book), ..untimed(with_sprt(SprtModel::Normalized, 5.0)) };
    let rate = |spec, nelo| pass_rate(&spec, &Inputs::new(), nelo, 1000);
    let rates = [
        rate(with(BookSpec::balanced()), 0.0),
        rate(counting_replays(with(BookSpec::balanced())), 0.0),
        rate(with(BookSpec::sharp()), 5.0),
    ];
    println!("6,000 openings, the same with replays, a gain of 5 on the sharp book: {rates:?}");
    assert!(rates[0] <= 0.065 && rates[1] > 0.065 && rates[2] >= 0.92, "{rates:?}");
}
