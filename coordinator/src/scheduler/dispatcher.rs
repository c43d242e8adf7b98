//! Hands jobs to waiting workers, many workers in one transaction.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    iter,
    sync::Arc,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Failure, LeasedJob, Vacancy};
use tokio::sync::{mpsc, oneshot};

use super::{
    Scheduler,
    overview::{Overview, RunWorkers},
    shares::{self, Claim},
    speeds,
};
use crate::{
    runs::CLASSES,
    store::{Grant, KnownWorker, Notice, StoreError, Waiting},
};

/// Keeps a reply within the message limit.
const MAX_JOBS_PER_REPLY: u32 = 32;

/// Keeps a transaction short.
const MAX_JOBS_PER_TRANSACTION: usize = 256;

/// A worker that waits for jobs.
pub(super) struct LeaseRequest {
    worker: Arc<KnownWorker>,
    vacancy: Vacancy,
    /// It is served at least once, even if this has passed.
    until: Instant,
    reply: oneshot::Sender<Vec<LeasedJob>>,
}

impl LeaseRequest {
    /// A request, and where its jobs will arrive.
    pub(super) fn new(
        worker: Arc<KnownWorker>,
        vacancy: Vacancy,
        patience: Duration,
    ) -> (Self, oneshot::Receiver<Vec<LeasedJob>>) {
        let (reply, jobs) = oneshot::channel();
        (Self { worker, vacancy, until: Instant::now() + patience, reply }, jobs)
    }

    /// How many jobs of `cores` each it wants to start now, and how many to hold ready.
    fn wants(&self, cores: u32) -> (usize, usize) {
        let now = self.vacancy.idle_cores.div_ceil(cores).min(MAX_JOBS_PER_REPLY);
        (now as usize, self.vacancy.ahead.min(MAX_JOBS_PER_REPLY - now) as usize)
    }
}

pub(super) async fn dispatch(
    scheduler: Arc<Scheduler>,
    mut arrivals: mpsc::UnboundedReceiver<LeaseRequest>,
) {
    let mut notices = scheduler.store.listen(&scheduler.holder);
    let mut overviews = scheduler.overview.subscribe();
    let mut overview = overviews.borrow().clone();
    let mut claims = claims_of(&overview);
    let mut requests = Vec::new();
    loop {
        tokio::select! {
            _ = arrivals.recv_many(&mut requests, usize::MAX) => {}
            () = notices.wait(&[Notice::Jobs]) => {}
            _ = overviews.changed() => {
                overview = overviews.borrow_and_update().clone();
                claims = claims_of(&overview);
            }
        }
        requests.extend(iter::from_fn(|| arrivals.try_recv().ok()));
        requests.retain(|request| !request.reply.is_closed());
        if let Err(error) = serve(&scheduler, &overview, &mut claims, &mut requests).await {
            scheduler.store_failed(&error);
        }
        let now = Instant::now();
        requests
            .extract_if(.., |request| request.until <= now)
            .for_each(|request| drop(request.reply.send(Vec::new())));
    }
}

fn claims_of(overview: &Overview) -> Vec<Claim> {
    let claim = |RunWorkers { run, .. }: &RunWorkers| Claim {
        run: run.id,
        priority: run.priority,
        throughput: run.throughput,
        leased_cores: run.leased_jobs as u64 * u64::from(run.needs.cores),
        member: run.needs.member.as_str().into(),
    };
    overview.runs.iter().map(claim).collect()
}

/// Serves as many requests as there are jobs for. `claims` runs parallel to the overview's runs.
async fn serve(
    scheduler: &Scheduler,
    overview: &Overview,
    claims: &mut [Claim],
    requests: &mut Vec<LeaseRequest>,
) -> Result<(), StoreError> {
    let mut open: Vec<_> = (0..claims.len()).collect();
    let mut tried = HashSet::new();
    while let Some((index, workers)) = next_round(overview, claims, &open, &tried, requests) {
        let run_workers = &overview.runs[index];
        let cores = run_workers.run.needs.cores;
        let chosen = || {
            workers
                .iter()
                .map(|&request| (requests[request].worker.id, requests[request].wants(cores)))
        };
        let mut wanted: VecDeque<_> = (chosen()
            .flat_map(|(id, (now, _))| iter::repeat_n((id, true), now)))
        .chain(chosen().flat_map(|(id, (_, ahead))| iter::repeat_n((id, false), ahead)))
        .take(MAX_JOBS_PER_TRANSACTION)
        .collect();
        let party = |id| requests.iter().find(|it| it.worker.id == id).map(|it| it.worker.party());
        let grants = lease(scheduler, run_workers, &party, &mut wanted).await?;
        let has_choosy_jobs = run_workers.run.choosy_jobs > 0
            || run_workers.slots[1..].iter().any(|&slots| slots > 0);
        if has_choosy_jobs && !wanted.is_empty() {
            // What is left may suit the workers that were sent to another run first.
            tried.extend(wanted.iter().map(|&(worker, _)| (worker, index)));
        } else if grants.is_empty() || !wanted.is_empty() {
            open.retain(|&other| other != index);
        }
        claims[index].leased_cores += grants.len() as u64 * u64::from(cores);

        let mut jobs = HashMap::<i64, Vec<_>>::new();
        for grant in grants {
            let job = LeasedJob { lease: Some(grant.lease), cores, work: Some(grant.work) };
            jobs.entry(grant.worker).or_default().push(job);
        }
        // From the back, so that the indices still to come stay right.
        for &request in workers.iter().rev() {
            let worker = requests[request].worker.id;
            let Some(jobs) = jobs.remove(&worker) else { continue };
            let undelivered = requests.remove(request).reply.send(jobs).err().unwrap_or_default();
            for lease in undelivered.into_iter().filter_map(|job| job.lease) {
                scheduler.store.fail(worker, &lease, Failure::HandedBack, "", false).await?;
            }
        }
    }
    Ok(())
}

/// Leases a job for each of `wanted` that one suits, and leaves the others there. Each is a worker,
/// and whether the job is for a core that is idle.
async fn lease(
    scheduler: &Scheduler,
    workers: &RunWorkers,
    party: &(dyn Fn(i64) -> Option<i64> + Sync),
    wanted: &mut VecDeque<(i64, bool)>,
) -> Result<Vec<Grant>, StoreError> {
    let mut grants = Vec::new();
    for (choice, class) in (0..2).flat_map(|choice| (0..CLASSES).map(move |class| (choice, class)))
    {
        // The jobs of slower workers are taken only to keep a core busy.
        let is_served = |&(id, is_idle): &(i64, bool)| {
            workers.classes.of(id) == class && (choice == 0 || is_idle)
        };
        let (classes, count) = (
            speeds::choices(class, &workers.slots)[choice],
            wanted.iter().filter(|it| is_served(it)).count(),
        );
        if classes == 0 || count == 0 {
            continue;
        }
        let assign = |job: &Waiting| {
            let is_barred =
                |id| !job.avoid.is_empty() && party(id).is_some_and(|it| job.avoid.contains(&it));
            let suits = |it: &(i64, bool)| {
                is_served(it) && !is_barred(it.0) && workers.suits(it.0, &job.avoid, &job.failed_on)
            };
            Some(wanted.remove(wanted.iter().position(suits)?)?.0)
        };
        let limit = count + workers.run.choosy_jobs as usize;
        grants.extend(
            scheduler
                .store
                .lease(&workers.run, classes, limit, scheduler.lease_ms(), assign)
                .await?,
        );
    }
    Ok(grants)
}

/// Shares the requests out among the open runs, and returns the first run with the requests that it got.
/// No worker is sent to a run that it has `tried`.
fn next_round(
    overview: &Overview,
    claims: &[Claim],
    open: &[usize],
    tried: &HashSet<(i64, usize)>,
    requests: &[LeaseRequest],
) -> Option<(usize, Vec<usize>)> {
    let mut claims = claims.to_vec();
    let mut round: Option<(usize, Vec<usize>)> = None;
    for (place, request) in requests.iter().enumerate() {
        let Vacancy { idle_cores, ahead, last_run } = request.vacancy;
        let servable = open.iter().filter(|&&index| {
            overview.runs[index].can_use(&request.worker)
                && !tried.contains(&(request.worker.id, index))
        });
        let Some(run) = shares::choose(&claims, servable.map(|&index| &claims[index]), last_run)
        else {
            continue;
        };
        let index = claims.iter().position(|claim| claim.run == run)?;
        claims[index].leased_cores += u64::from(idle_cores) + u64::from(ahead);
        let (first, workers) = round.get_or_insert((index, Vec::new()));
        if *first == index {
            workers.push(place);
        }
    }
    round
}
