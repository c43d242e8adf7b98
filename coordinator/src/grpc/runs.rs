//! Submitting, reading and steering runs.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{
    JobList, ListJobsRequest, ListRunsRequest, PurgeRequest, ResumeRequest, Run, RunId, RunList,
    RunSpec, RunStatus, SetPriorityRequest, Stage, SubmitRequest, Token, runs_server::Runs,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status};

use super::Reply;
use crate::{
    access::{caller, may_steer},
    runs,
    scheduler::{Scheduler, check_priority, time_limit},
    series::History,
    store::{Holder, Notice, Purged, Resumption, check_report},
};

const MAX_RUNS_PER_PAGE: u32 = 1000;
const JOBS_PER_PAGE: u64 = 128;

#[derive(Clone)]
pub(crate) struct RunService(pub(crate) Arc<Scheduler>);

impl RunService {
    pub(super) async fn run(&self, id: i64) -> Result<Run, Status> {
        let mut run = self.0.store.run(id, &self.0.holder).await?.ok_or_else(|| no_run(id))?;
        if let Some(lasting_error) = &*self.0.lasting_error().borrow()
            && run.status().is_active()
        {
            wait_for_store(&mut run, &lasting_error.to_string());
        }
        Ok(run)
    }

    /// The run, if its report can be read.
    async fn whole_run(&self, id: i64) -> Result<Run, Status> {
        let run = self.run(id).await?;
        Ok(check_report(&run).map(|()| run)?)
    }

    /// The run, unless the token is that of a member who does not own it.
    async fn own_run(&self, id: i64, token: &Token) -> Result<Run, Status> {
        let run = self.run(id).await?;
        let refusal =
            || format!("run {id} is not {}'s, and a member may only touch its own", token.name);
        may_steer(token, &run).then_some(run).ok_or_else(|| Status::permission_denied(refusal()))
    }

    pub(super) async fn spec(&self, id: i64) -> Result<RunSpec, Status> {
        self.0.store.spec(id).await?.ok_or_else(|| no_run(id))
    }

    /// The run, if its jobs are still in the store.
    async fn unpruned(&self, id: i64) -> Result<Run, Status> {
        let pruned = || Status::failed_precondition(format!("the results of run {id} were pruned"));
        Some(self.run(id).await?).filter(|run| !run.pruned).ok_or_else(pruned)
    }

    pub(super) async fn reply(&self, id: i64) -> Reply<Run> {
        self.run(id).await.map(Response::new)
    }

    async fn stop(&self, request: Request<RunId>, status: RunStatus) -> Reply<Run> {
        let token = caller(&request);
        let id = self.own_run(request.get_ref().run, &token).await?.id;
        self.0.store.stop_run(id, status, "", Some(&token.name)).await?;
        self.reply(id).await
    }

    async fn send_changes(&self, id: i64, changes: mpsc::Sender<Result<Run, Status>>) {
        let mut notices = self.0.store.listen(&self.0.holder);
        let mut last = None::<Run>;
        while !changes.is_closed() {
            let run = match (self.whole_run(id).await, last.clone()) {
                (Err(outage), Some(mut run)) if outage.code() == Code::Unavailable => {
                    wait_for_store(&mut run, outage.message());
                    Ok(run)
                }
                (run, _) => run,
            };
            let is_last = !run.as_ref().is_ok_and(|run| run.status().is_active());
            if is_last || run.as_ref().ok() != last.as_ref() {
                last = run.as_ref().ok().cloned();
                if changes.send(run).await.is_err() || is_last {
                    return;
                }
            }
            notices.wait(&[Notice::Report(id), Notice::Fleet]).await;
        }
    }
}

fn wait_for_store(run: &mut Run, cause: &str) {
    run.cause = format!("waiting for the store: {cause}");
    run.drop_rates_if_waiting();
}

fn no_run(id: i64) -> Status {
    Status::not_found(format!("there is no run {id}"))
}

#[tonic::async_trait]
impl Runs for RunService {
    async fn submit(&self, request: Request<SubmitRequest>) -> Reply<Run> {
        let token = caller(&request);
        let id = self.0.submit(request.into_inner(), &token).await?;
        self.reply(id).await
    }

    async fn get_run(&self, request: Request<RunId>) -> Reply<Run> {
        self.whole_run(request.get_ref().run).await.map(Response::new)
    }

    async fn get_spec(&self, request: Request<RunId>) -> Reply<RunSpec> {
        let id = request.get_ref().run;
        let mut spec = self.spec(id).await?;
        History::repeat(&self.run(id).await?, &mut spec);
        Ok(Response::new(spec))
    }

    async fn list_runs(&self, request: Request<ListRunsRequest>) -> Reply<RunList> {
        let mut filter = request.into_inner();
        if !(1..=MAX_RUNS_PER_PAGE).contains(&filter.limit) {
            filter.limit = MAX_RUNS_PER_PAGE;
        }
        let Scheduler { store, holder, .. } = &*self.0;
        let runs = match filter.series.as_str() {
            "" => store.runs(&filter, holder).await?,
            series => {
                let runs = store.whole_history(series, holder).await?.into_runs();
                runs.take(filter.limit as usize).collect()
            }
        };
        Ok(Response::new(RunList { runs }))
    }

    type WatchRunStream = ReceiverStream<Result<Run, Status>>;

    async fn watch_run(&self, request: Request<RunId>) -> Reply<Self::WatchRunStream> {
        let (changes, stream) = mpsc::channel(1);
        let (service, id) = (self.clone(), request.get_ref().run);
        tokio::spawn(async move { service.send_changes(id, changes).await });
        Ok(Response::new(stream.into()))
    }

    async fn list_jobs(&self, request: Request<ListJobsRequest>) -> Reply<JobList> {
        let ListJobsRequest { run, from } = request.into_inner();
        let to = self.unpruned(run).await?.folded_jobs.min(from.saturating_add(JOBS_PER_PAGE));
        let jobs = self.0.store.finished_jobs(run, from..to).await?;
        let mut list = JobList { jobs, purges: self.unpruned(run).await?.purges };
        // Clients of release 0.1.0 tell a job's stage by the end of its note.
        for job in &mut list.jobs {
            let stage = job.work.as_ref().and_then(|work| work.stage);
            job.note.extend(stage.into_iter().flat_map(|stage| Stage::mark(stage as usize)));
        }
        Ok(Response::new(list))
    }

    async fn pause(&self, request: Request<RunId>) -> Reply<Run> {
        self.stop(request, RunStatus::Paused).await
    }

    async fn cancel(&self, request: Request<RunId>) -> Reply<Run> {
        self.stop(request, RunStatus::Cancelled).await
    }

    async fn resume(&self, request: Request<ResumeRequest>) -> Reply<Run> {
        let Scheduler { store, holder, .. } = &*self.0;
        let (token, ResumeRequest { run, max_time_ms, rounds }) =
            (caller(&request), request.into_inner());
        self.own_run(run, &token).await?;
        let status = self.unpruned(run).await?.status();
        if !status.is_active() && status != RunStatus::Paused {
            self.0.check_room(&token, "").await?;
        }
        if rounds.is_some() && matches!(status, RunStatus::Passed | RunStatus::Failed) {
            return Err(Status::failed_precondition(format!(
                "run {run} has {}, so it takes no more rounds",
                status.word()
            )));
        }
        let spec = self.spec(run).await?;
        let spec = rounds.map(|rounds| runs::with_rounds(spec, rounds));
        let spec = spec.transpose().map_err(|error| Status::invalid_argument(error.to_string()))?;
        let start = Instant::now();
        // The command that held it may just have been killed, so its hold gets time to lapse.
        while let Resumption::HeldElsewhere = store
            .resume_run(run, holder, time_limit(max_time_ms), spec.as_ref(), Some(&token.name))
            .await?
        {
            if start.elapsed() > Duration::from_millis(Holder::HOLD_MS as u64 + 500) {
                let busy =
                    format!("another command is at work on run {run}; follow it with `watch`");
                return Err(Status::failed_precondition(busy));
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        self.reply(run).await
    }

    async fn set_priority(&self, request: Request<SetPriorityRequest>) -> Reply<Run> {
        let (token, SetPriorityRequest { run, priority }) =
            (caller(&request), request.into_inner());
        if priority > self.own_run(run, &token).await?.priority {
            check_priority(priority, &token)?;
        }
        self.0.store.set_priority(run, priority, &token.name).await?;
        self.reply(run).await
    }

    async fn purge(&self, request: Request<PurgeRequest>) -> Reply<Run> {
        let Scheduler { store, holder, .. } = &*self.0;
        let (token, PurgeRequest { run, worker_name }) = (caller(&request), request.into_inner());
        let was_paused = self.unpruned(run).await?.status() == RunStatus::Paused;
        if store.purge(run, Purged::Worker(&worker_name), &token.name).await? == 0 {
            return Err(Status::not_found(format!(
                "run {run} has no results from `{worker_name}`"
            )));
        }
        tracing::info!(run, worker_name, "worker purged");
        if !holder.is_local && !was_paused {
            store.resume_run(run, holder, None, None, None).await?;
        }
        self.reply(run).await
    }
}
