//! The threads that run jobs. They are made as needed, and the one that ran last goes first, since
//! that run's engines are still running on it.

use std::{
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use plyfleet_proto::v1::{Failure, Lease, Outcome, Work};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::{
    context::{Context, Control, Resources},
    job_error::JobError,
    jobs::{Caches, Runner},
};

/// How long an idle thread keeps what its last job left, such as running engines.
const KEEP_RUNNER: Duration = Duration::from_secs(10);

const STACK_BYTES: usize = 16 << 20;

pub(super) struct Task {
    pub(super) lease: Lease,
    pub(super) work: Work,
    pub(super) control: Arc<Control>,
}

pub(super) struct FinishedJob {
    thread_index: usize,
    pub(super) lease: Lease,
    pub(super) result: Result<Outcome, JobError>,
    pub(super) elapsed: Duration,
}

pub(super) struct JobThreads {
    resources: Arc<Resources>,
    caches: Arc<Caches>,
    threads: Vec<mpsc::Sender<Task>>,
    idle: Vec<usize>,
    /// `None` once closed.
    report: Option<UnboundedSender<FinishedJob>>,
    finished: UnboundedReceiver<FinishedJob>,
}

impl JobThreads {
    pub(super) fn new(resources: Arc<Resources>, caches: Arc<Caches>) -> Self {
        let (report, finished) = unbounded_channel();
        Self {
            resources,
            caches,
            threads: Vec::new(),
            idle: Vec::new(),
            report: Some(report),
            finished,
        }
    }

    pub(super) fn start(&mut self, task: Task) -> std::io::Result<()> {
        let index = self.idle.pop().unwrap_or(self.threads.len());
        if index == self.threads.len() {
            let (tasks, inbox) = mpsc::channel();
            let report = self.report.clone().expect("no job starts after closing");
            let (resources, caches) = (self.resources.clone(), self.caches.clone());
            let thread =
                thread::Builder::new().name(format!("job-{index}")).stack_size(STACK_BYTES);
            thread.spawn(move || serve(index, &inbox, &report, &resources, &caches))?;
            self.threads.push(tasks);
        }
        self.threads[index].send(task).map_err(|_| std::io::Error::other("a job's thread has died"))
    }

    /// The next job to end, or `None` after `close`, once every thread has ended.
    pub(super) async fn finished(&mut self) -> Option<FinishedJob> {
        let finished = self.finished.recv().await?;
        self.idle.push(finished.thread_index);
        Some(finished)
    }

    pub(super) fn close(&mut self) {
        self.threads.clear();
        self.report = None;
    }
}

fn serve(
    index: usize,
    inbox: &mpsc::Receiver<Task>,
    report: &UnboundedSender<FinishedJob>,
    resources: &Resources,
    caches: &Caches,
) {
    let mut runner = Runner::default();
    loop {
        let Task { lease, work, control } = match inbox.recv_timeout(KEEP_RUNNER) {
            Ok(task) => task,
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                runner = Runner::default();
                continue;
            }
        };
        let start = Instant::now();
        let context = Context { run: lease.run, control: &control, resources };
        let result = panic::catch_unwind(AssertUnwindSafe(|| runner.run(&work, caches, &context)));
        let result = result.unwrap_or_else(|_| {
            runner = Runner::default();
            Err(JobError::Failed(
                Failure::Attempt,
                "a fault in plyfleet; see the worker's log".into(),
            ))
        });
        report
            .send(FinishedJob { thread_index: index, lease, result, elapsed: start.elapsed() })
            .ok();
    }
}
