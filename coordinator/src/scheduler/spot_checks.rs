//! Has a sample of lenders' jobs done again, and holds the fold back at each until it is settled.
//!
//! A repeat is the same job, queued once more for any party that has not done it. So the fold and
//! the kinds of run know nothing of it.

use super::{
    overview::{Overview, RunWorkers},
    ruling::{self, Repeatability, Ruling},
};
use crate::store::{Folding, KnownWorker, Purged, SampledResult, Store, StoreError};

/// Those of one run.
#[derive(Default)]
pub(super) struct SpotChecks {
    has_begun: bool,
    is_unrepeatable: bool,
    has_logged_undecided: bool,
}

#[derive(Default)]
pub(super) struct Unsettled {
    /// The fold must not take in this job yet.
    pub(super) first: Option<u64>,
    /// Completes "waiting for".
    pub(super) waiting_for: Option<String>,
}

impl SpotChecks {
    /// Settles what can be. Returns `None` if it has changed the run's jobs, which must be read again.
    pub(super) async fn settle(
        &mut self,
        store: &Store,
        folding: &Folding,
        (overview, workers): (&Overview, &RunWorkers),
    ) -> Result<Option<Unsettled>, StoreError> {
        let (run, mut unsettled, mut has_changed) = (folding.run, Unsettled::default(), false);
        // The run may have been at an end, and so left alone, when a lender was set aside.
        if !std::mem::replace(&mut self.has_begun, true)
            && let Some(lender) = store.lenders_set_aside_in(run).await?.first()
        {
            store.purge(run, Purged::Lender(lender), Store::COORDINATOR).await?;
            return Ok(None);
        }
        let usable =
            || overview.workers.iter().map(|it| &*it.known).filter(|it| workers.can_use(it));
        for sample in store.samples(folding).await? {
            let job = sample.number;
            unsettled.first.get_or_insert(job);
            if let Some(queued) = sample.queued {
                let takes_it = |worker: &KnownWorker| {
                    !queued.avoid.contains(&worker.party())
                        && workers.suits(worker.id, &queued.avoid, &queued.failed_on)
                };
                if !sample.is_leased && !usable().any(takes_it) {
                    store.withdraw_repeat(run, job).await?;
                    has_changed = true;
                }
                continue;
            }
            let (work, results) = store.sampled_results(run, job).await?;
            let essences =
                results.iter().map(|it| (it.worker.party(), ruling::essence(&it.outcome)));
            let essences = Vec::from_iter(essences);
            let parties = Vec::from_iter(essences.iter().map(|it| it.0));
            // A job that its stage no longer wants has been given an empty result.
            let is_dropped = results.iter().any(|it| it.is_empty);
            let ruling = match Repeatability::of(&work) {
                Repeatability::Never => Ruling::Unchecked,
                Repeatability::Likely if self.is_unrepeatable => Ruling::Unchecked,
                _ if is_dropped => Ruling::Unchecked,
                it => {
                    ruling::rule(&essences, it, usable().any(|it| !parties.contains(&it.party())))
                }
            };
            let names =
                Vec::from_iter(results.iter().map(|it| &*it.worker.info.name)).join(" and ");
            let log = async |finding: String| store.log(run, Store::COORDINATOR, &finding).await;
            match ruling {
                Ruling::Disputed => {
                    let what = format!("another worker, since {names} count job {job} differently");
                    unsettled.waiting_for.get_or_insert(what);
                    continue;
                }
                Ruling::Repeat => store.queue_repeat(run, job, &parties).await?,
                Ruling::Settled(wrong) if !wrong.is_empty() => {
                    let is_proof = !results.iter().any(|it| ruling::blames_machine(&it.outcome));
                    overrule(store, (run, job), &results[wrong[0]], is_proof).await?;
                    return Ok(None);
                }
                Ruling::Unrepeatable => {
                    self.is_unrepeatable = true;
                    log(format!("stopped its spot checks: {names} all differ on job {job}, so the engines do not repeat themselves")).await?;
                    store.release_sample(run, job).await?;
                }
                Ruling::Undecided if !std::mem::replace(&mut self.has_logged_undecided, true) => {
                    log(format!(
                        "found that {names} differ on job {job}, and had no third worker to ask"
                    ))
                    .await?;
                    store.release_sample(run, job).await?;
                }
                _ => store.release_sample(run, job).await?,
            }
            has_changed = true;
        }
        Ok((!has_changed).then_some(unsettled))
    }
}

/// Voids a result that two other parties contradict. If that is proof of a wrong result, a lender
/// loses all its results in runs that have not ended, and gets no more jobs.
async fn overrule(
    store: &Store,
    (run, job): (i64, u64),
    wrong: &SampledResult,
    is_proof: bool,
) -> Result<(), StoreError> {
    let (name, lender) = (&wrong.worker.info.name, &wrong.worker.info.lender);
    let cause = format!("the result of {name} for job {job} of run {run} differs from two others'");
    tracing::warn!(run, job, worker = name, "a spot check has failed");
    if lender.is_empty() || !is_proof {
        store.log(run, Store::COORDINATOR, &format!("found that {cause}")).await?;
        return store.purge(run, Purged::Worker(name), Store::COORDINATOR).await.map(drop);
    }
    // This run comes last: if the coordinator dies on the way, its sample leads here again.
    let mut runs = store.set_aside(lender, &cause).await?;
    runs.retain(|&(other, _)| other != run);
    for (run, is_unfinished) in runs.into_iter().chain([(run, true)]) {
        store.log(run, Store::COORDINATOR, &format!("set lender {lender} aside: {cause}")).await?;
        if is_unfinished {
            store.purge(run, Purged::Lender(lender), Store::COORDINATOR).await?;
        }
    }
    Ok(())
}
