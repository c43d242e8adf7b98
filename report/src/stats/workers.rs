//! The chi-squared check that all workers see the same engines.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::{Counts, upper_quantile};

/// Whether the workers' results differ by more than chance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WorkerCheck {
    /// Pearson's statistic.
    pub chi2: Option<f64>,
    /// Its degrees of freedom; 0 if fewer than two workers have played enough.
    pub dof: usize,
    /// The chance of so large a difference between equal workers.
    pub p: Option<f64>,
    /// How far each worker lies from all the others, in standard deviations.
    pub residuals: Vec<Option<f64>>,
    /// A residual from here on deserves a warning.
    pub z95: Option<f64>,
    /// A residual from here on deserves a strong one.
    pub z99: Option<f64>,
    /// The place of the worker that is to blame, if one is.
    pub flagged: Option<usize>,
}

type Row = (usize, [f64; 3]);

impl WorkerCheck {
    /// Checks each worker's counts against those of all.
    pub(crate) fn of(workers: &[Counts]) -> Self {
        let mut check = Self { residuals: vec![None; workers.len()], ..Self::default() };
        let row = |counts: &Counts| counts.by_sign().map(|count| count as f64);
        let mut rows: Vec<Row> = workers.iter().map(row).enumerate().collect();
        let columns = loop {
            let columns = [0, 1, 2].map(|column| rows.iter().map(|row| row.1[column]).sum());
            let before = rows.len();
            rows.retain(|(_, row)| expected(row, &columns).iter().all(|&count| count > 5.0));
            if rows.len() < 2 {
                return check;
            } else if rows.len() == before {
                break columns;
            }
        };

        let (mut chi2, mut worst) = (0.0, (0, 0.0));
        for (worker, row) in &rows {
            let cells = row.iter().zip(expected(row, &columns));
            let own: f64 = cells.map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
            chi2 += own;
            let against_rest = own / (1.0 - total(row) / total(&columns));
            // The cap keeps the residual finite.
            let tail = (-against_rest.min(1400.0) / 2.0).exp();
            check.residuals[*worker] = Some(upper_quantile(tail).max(0.0));
            if against_rest > worst.1 {
                worst = (*worker, against_rest);
            }
        }
        let dof = 2 * (rows.len() - 1);
        let p = ChiSquared::new(dof as f64).expect("two workers are left").sf(chi2);
        let is_odd = p < 0.001 || check.residuals.iter().flatten().any(|&residual| residual > 7.0);
        Self {
            chi2: Some(chi2),
            dof,
            p: Some(p),
            z95: Some(upper_quantile(0.05 / rows.len() as f64)),
            z99: Some(upper_quantile(0.01 / rows.len() as f64)),
            // Of two workers that disagree, either may be the odd one.
            flagged: (is_odd && rows.len() > 2).then_some(worst.0),
            ..check
        }
    }
}

fn total(cells: &[f64; 3]) -> f64 {
    cells.iter().sum()
}

fn expected(row: &[f64; 3], columns: &[f64; 3]) -> [f64; 3] {
    columns.map(|column| total(row) * column / total(columns).max(1.0))
}
