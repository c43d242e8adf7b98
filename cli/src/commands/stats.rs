//! `plyfleet stats`

use anyhow::{Context, Result, ensure};
use plyfleet_coordinator::{
    report::Statistics,
    stats::{Conditions, Counts, Sprt},
};
use serde_json::json;

use crate::{exit::Exit, matches::keys, output::OutputOptions};

/// Compute Elo and an SPRT from counts of results, or forecast the length of a test
#[derive(clap::Args)]
#[command(after_help = "Examples:
  plyfleet stats 20,480,1000,540,30 --sprt elo0=0 elo1=5
  plyfleet stats --plan --sprt elo0=0 elo1=5")]
pub(crate) struct Args {
    /// Five counts of pairs that scored 0, 0.5, 1, 1.5 and 2, or three counts of games lost, drawn and won
    #[arg(value_name = "COUNTS", allow_negative_numbers = true)]
    counts: Vec<String>,
    /// The test: a preset such as gainer, or elo0=0 elo1=5 alpha=0.05 beta=0.05 model=normalized|logistic|bayesian
    #[arg(long, num_args = 0.., value_name = "KEY=VALUE")]
    sprt: Option<Vec<String>>,
    /// Forecast how likely the test is to pass and how many games it takes, for several true strengths
    #[arg(long)]
    plan: bool,
    /// The true strengths to suppose, in the model's unit [default: some around the bounds]
    #[arg(long, requires = "plan", value_delimiter = ',', allow_hyphen_values = true)]
    elo: Vec<f64>,
    /// The share of games that are drawn, for the logistic model [default: 0.49]
    #[arg(long, requires = "plan", value_name = "FRACTION")]
    draw_ratio: Option<f64>,
    /// The book's imbalance, for the logistic model [default: 191]
    #[arg(long, requires = "plan", value_name = "ELO")]
    rms_bias: Option<f64>,
    #[command(flatten)]
    output: OutputOptions,
}

impl Args {
    pub(super) fn run(mut self) -> Result<Exit> {
        // The keys and presets end where the counts begin.
        if let Some(words) = &mut self.sprt {
            let is_count =
                |word: &String| !word.contains('=') && !word.starts_with(char::is_alphabetic);
            let end = words.iter().position(is_count).unwrap_or(words.len());
            self.counts.extend(words.drain(end..));
        }
        let words = self.sprt.as_deref().or(self.plan.then_some(&[]));
        let sprt =
            words.map(|words| Sprt::try_from(&keys::sprt(words)?).context("--sprt")).transpose()?;
        if let Some(sprt) = sprt.filter(|_| self.plan) {
            ensure!(self.counts.is_empty(), "--plan takes no counts");
            return self.forecast(&sprt);
        }

        let counts: Counts = self.counts.join(" ").parse()?;
        sprt.map_or(Ok(()), |sprt| sprt.admits(counts))?;
        let statistics = Statistics::of(counts, sprt.as_ref());
        self.output.write(&statistics.to_string(), &json!(statistics))?;
        Ok(Exit::Success)
    }

    fn forecast(&self, sprt: &Sprt) -> Result<Exit> {
        let mut conditions = Conditions::default();
        conditions.draw_ratio = self.draw_ratio.unwrap_or(conditions.draw_ratio);
        conditions.rms_bias = self.rms_bias.unwrap_or(conditions.rms_bias);
        let around = (-2..=4).map(|step| {
            (sprt.elo0 + f64::from(step) * (sprt.elo1 - sprt.elo0) / 2.0).clamp(-1000.0, 1000.0)
        });
        let strengths = if self.elo.is_empty() { around.collect() } else { self.elo.clone() };
        let forecasts = strengths
            .into_iter()
            .map(|elo| sprt.forecast(elo, conditions))
            .collect::<Result<Vec<_>, _>>()?;

        let Sprt { model, elo0, elo1, alpha, beta, .. } = sprt;
        let mut text =
            format!("SPRT [{elo0}, {elo1}], model: {model}, alpha: {alpha}, beta: {beta}\n");
        text += "True Elo    Passes  Expected games\n";
        for forecast in &forecasts {
            let (elo, chance) = (forecast.elo + 0.0, 100.0 * forecast.pass_probability);
            text += &format!("{elo:>8.2}  {chance:>6.1} %  {:>14.0}\n", forecast.expected_games);
        }
        self.output.write(&text, &json!({ "sprt": sprt, "forecasts": forecasts }))?;
        Ok(Exit::Success)
    }
}
