//! The report of a comparison of two engines' speeds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Findings;
use crate::{
    figures::{amount, counted},
    html::{
        Html, Links, join,
        parts::{
            Column::{Figures, Words},
            card, table, text, tile, tiles, warning,
        },
    },
    stats::Moments,
};

/// How fast a candidate is beside its base.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SpeedReport {
    /// The candidate's name and the base's.
    pub engines: [String; 2],
    /// Over all CPUs.
    #[serde(flatten)]
    pub overall: SpeedRatio,
    /// What that interval settles.
    pub verdict: SpeedVerdict,
    /// Speeds that differ by less than this share are the same.
    pub margin: f64,
    /// The nodes of the candidate's bench and of the base's.
    pub benches: Option<[u64; 2]>,
    /// For each kind of CPU.
    pub by_cpu: Vec<SpeedRatio>,
}

/// The candidate's speed over the base's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct SpeedRatio {
    /// The processor's name, in `by_cpu`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cpu: String,
    /// Each is two pairs of benches.
    pub rounds: u64,
    /// The geometric mean.
    pub ratio: Option<f64>,
    /// The ends of a 95% interval that holds however often it is looked at.
    pub lower: Option<f64>,
    /// See `lower`.
    pub upper: Option<f64>,
    /// The base's mean nodes a second.
    pub base_nps: Option<f64>,
}

/// What a comparison of speeds has settled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SpeedVerdict {
    Faster,
    Slower,
    /// The whole interval lies within the margin.
    Same,
    #[default]
    Undecided,
}

impl SpeedRatio {
    /// That of the logarithms of the rounds' ratios, and of the base's speeds.
    #[doc(hidden)]
    pub fn of(cpu: &str, logs: &Moments, base_nps: &Moments) -> Self {
        let end = |sign: f64| {
            Some((logs.mean()? + sign * logs.radius()?).exp()).filter(|it| it.is_normal())
        };
        let (ratio, lower, upper) = (logs.mean().map(f64::exp), end(-1.0), end(1.0));
        Self {
            cpu: cpu.into(),
            rounds: logs.count(),
            ratio,
            lower,
            upper,
            base_nps: base_nps.mean(),
        }
    }

    /// What its interval settles.
    pub fn verdict(&self, margin: f64) -> SpeedVerdict {
        match self.lower.zip(self.upper) {
            Some((lower, upper)) if lower >= 1.0 - margin && upper <= 1.0 + margin => {
                SpeedVerdict::Same
            }
            Some((lower, _)) if lower > 1.0 => SpeedVerdict::Faster,
            Some((_, upper)) if upper < 1.0 => SpeedVerdict::Slower,
            _ => SpeedVerdict::Undecided,
        }
    }

    fn interval(&self) -> String {
        match self.lower.zip(self.upper) {
            None => "no interval yet".into(),
            _ => format!("{} to {}, 95%", change(self.lower), change(self.upper)),
        }
    }
}

fn change(ratio: Option<f64>) -> String {
    ratio.map_or("n/a".into(), |ratio| {
        format!("{}%", crate::figures::signed(100.0 * (ratio - 1.0), 2))
    })
}

impl fmt::Display for SpeedRatio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}) in {}",
            change(self.ratio),
            self.interval(),
            counted(self.rounds, "round")
        )
    }
}

impl SpeedReport {
    /// Why the speeds cannot be compared, if that is so.
    pub fn mismatch(&self) -> Option<String> {
        let [nodes, base] = self.benches.filter(|[nodes, base]| nodes != base)?;
        Some(format!(
            "the benches differ, with {nodes} and {base} nodes; `plyfleet test` judges a change of the search"
        ))
    }

    fn verdict_text(&self) -> String {
        match self.verdict {
            SpeedVerdict::Same => format!("the same, within {}%", amount(100.0 * self.margin)),
            verdict => format!("{verdict:?}").to_lowercase(),
        }
    }
}

impl fmt::Display for SpeedReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Speed of {} against {}: {}", self.engines[0], self.engines[1], self.overall)?;
        self.by_cpu.iter().try_for_each(|it| writeln!(f, "  on {}: {it}", it.cpu))?;
        writeln!(f, "Verdict: {}", self.mismatch().unwrap_or_else(|| self.verdict_text()))?;
        self.benches.iter().try_for_each(|[nodes, _]| writeln!(f, "Bench: {nodes}"))
    }
}

impl Findings for SpeedReport {
    fn headline(&self) -> Vec<String> {
        self.mismatch()
            .map_or_else(|| vec![self.verdict_text(), self.overall.to_string()], |it| vec![it])
    }

    fn html(&self, _: Links) -> Html {
        let rows = self.by_cpu.iter().map(|it| {
            let nps = amount(it.base_nps.unwrap_or(0.0).round());
            [text(&it.cpu), text(change(it.ratio)), text(it.interval()), text(it.rounds), text(nps)]
        });
        let names = [
            Words("CPU"),
            Figures("Speed"),
            Figures("Interval"),
            Figures("Rounds"),
            Figures("Base's nodes/s"),
        ];
        join([
            join(self.mismatch().map(warning)),
            tiles([
                tile("Speed", change(self.overall.ratio), self.overall.interval()),
                tile("Verdict", self.verdict_text(), counted(self.overall.rounds, "round")),
            ]),
            card("By CPU", table(names, rows)),
        ])
    }
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::{Rng, SeedableRng};

    use super::*;

    /// The verdicts of 1,000 runs of up to 300 rounds, on a machine whose speed wanders, trends and stalls.
    fn verdicts(true_ratio: f64, margin: f64) -> Vec<SpeedVerdict> {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut uniform = move || f64::from(random.next_u32()) / f64::from(u32::MAX);
        let run = |_| {
            let (mut logs, mut level, trend) = (Moments::default(), 0.0, 0.004 * (uniform() - 0.5));
            for _ in 0..300 {
                let [first, second, third, fourth] = [0.0, 0.01, 0.0, 0.0].map(|warmth| {
                    level += trend + 0.02 * (uniform() - 0.5);
                    level + warmth + 0.03 * uniform() - if uniform() < 0.02 { 0.3 } else { 0.0 }
                });
                let sign = if uniform() < 0.5 { 1.0 } else { -1.0 };
                logs.add(true_ratio.ln() + sign * (first + fourth - second - third) / 2.0);
                match SpeedRatio::of("", &logs, &logs).verdict(margin) {
                    SpeedVerdict::Undecided => {}
                    verdict => return verdict,
                }
            }
            SpeedVerdict::Undecided
        };
        (0..1000).map(run).collect()
    }

    #[test]
    fn drifting_noise_seldom_makes_an_engine_faster_or_slower_than_itself() {
        let is_wrong =
            |it: &&SpeedVerdict| matches!(it, SpeedVerdict::Faster | SpeedVerdict::Slower);
        let wrong = verdicts(1.0, 0.0).iter().filter(is_wrong).count();
        println!("{wrong} of 1,000 are wrong");
        assert!((1..=50).contains(&wrong), "{wrong}");
        let count =
            |verdicts: Vec<_>, wanted| verdicts.into_iter().filter(|&it| it == wanted).count();
        assert!(count(verdicts(0.97, 0.005), SpeedVerdict::Slower) >= 990);
        assert!(count(verdicts(1.0, 0.02), SpeedVerdict::Same) >= 940);
    }
}
