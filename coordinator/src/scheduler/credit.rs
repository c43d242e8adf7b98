//! What finished jobs add to the credit of those whose machines did them.

use std::collections::BTreeMap;

use plyfleet_proto::v1::{FinishedJob, outcome, work};

use crate::{report::STAT_NAMES, store::Credit};

/// A worker states its own time, and no job takes this long.
const MAX_JOB_SECONDS: f64 = 6.0 * 3600.0;

pub(super) fn of<'a>(
    jobs: impl Iterator<Item = &'a FinishedJob>,
    cores: u32,
) -> BTreeMap<String, Credit> {
    let mut credits = BTreeMap::<_, Credit>::new();
    for job in jobs.filter(|job| !job.contributor.is_empty() && job.kinds().1.is_some()) {
        let credit = credits.entry(job.contributor.clone()).or_default();
        credit.core_seconds +=
            (job.elapsed_us as f64 / 1e6).min(MAX_JOB_SECONDS) * f64::from(cores);
        match job.kinds() {
            (Some(work::Kind::Games(work)), _) => {
                credit.games +=
                    work.pairings.iter().map(|it| it.first_is_white.len() as i64).sum::<i64>();
            }
            (Some(work::Kind::Datagen(work)), _) => credit.games += work.games as i64,
            (Some(work::Kind::Count(work)), Some(outcome::Kind::Count(outcome))) => {
                let figures = 1 + if work.stats { STAT_NAMES.len() } else { 0 };
                let nodes = outcome.counts.iter().step_by(figures).take(work.depths.len().max(1));
                credit.perft_nodes +=
                    nodes.filter_map(|it| it.parse::<u128>().ok()).map(|it| it as f64).sum::<f64>();
            }
            _ => {}
        }
    }
    credits
}
