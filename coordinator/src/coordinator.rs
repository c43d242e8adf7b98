//! Starting and stopping a coordinator.

use std::{io, sync::Arc, time::Duration};

use plyfleet_proto::{random_secret, v1::Role};
use tokio::{net::TcpListener, task::JoinSet};

use crate::{
    access::Access,
    grpc,
    nightly::{schedules, webhooks},
    scheduler::Scheduler,
    server::{self, Tls},
    store::{Holder, Store, StoreError},
    web::{Dashboard, Site},
};

/// Whose runs a coordinator serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Those of the cluster, together with any other such coordinator of the store.
    Cluster,
    /// Only those submitted or resumed through it, which nobody else serves.
    Local,
}

/// How a coordinator is to run.
#[derive(Clone)]
#[non_exhaustive]
pub struct Config {
    /// Whose runs it serves.
    pub scope: Scope,
    /// How long a silent worker keeps its jobs.
    pub lease: Duration,
    /// How long a run waits for a fit worker that has left, before another's failure ends it.
    pub worker_wait: Duration,
    /// Tokens that it accepts besides those in the store.
    pub tokens: Vec<(Role, String)>,
    /// Its certificate, if it is to speak TLS.
    pub tls: Option<Tls>,
    /// Who may read its pages.
    pub dashboard: Dashboard,
    /// The repositories that it may clone for a run that is started from a page, with those below them.
    pub repositories: Vec<String>,
}

impl Config {
    /// A lease of 30 s, a wait of 10 minutes, no tokens, no TLS and no dashboard.
    pub fn new(scope: Scope) -> Self {
        Self {
            scope,
            lease: Duration::from_secs(30),
            worker_wait: Duration::from_secs(600),
            tokens: Vec::new(),
            tls: None,
            dashboard: Dashboard::Off,
            repositories: Vec::new(),
        }
    }
}

/// A running coordinator. Dropping it stops it as abruptly as a kill, which the store survives.
pub struct Coordinator {
    scheduler: Arc<Scheduler>,
    tasks: JoinSet<()>,
    site: Arc<Site>,
    server: JoinSet<()>,
}

impl Coordinator {
    /// Serves `store` on `listener`. Must be called inside a tokio runtime.
    pub fn start(store: Store, listener: TcpListener, config: Config) -> io::Result<Self> {
        let address = listener.local_addr()?;
        let mut tasks = JoinSet::new();
        let holder = Holder { name: random_secret(), is_local: config.scope == Scope::Local };
        let access = Arc::new(Access::new(store.clone(), &config.tokens, holder.is_local));
        let scheduler =
            Scheduler::start(store, holder, config.lease, config.worker_wait, &mut tasks);
        let grpc = grpc::router(&scheduler, &access);
        let site = Arc::new(Site {
            scheduler: scheduler.clone(),
            access,
            dashboard: config.dashboard,
            is_on_loopback: address.ip().is_loopback(),
            has_tls: config.tls.is_some(),
            repositories: config.repositories,
            last_visit: Default::default(),
            has_ended: Default::default(),
        });
        let mut server = JoinSet::new();
        server.spawn(server::serve(listener, config.tls, site.clone().beside(grpc)));
        if config.scope == Scope::Cluster {
            tasks.spawn(schedules::keep(scheduler.clone()));
            tasks.spawn(webhooks::keep(scheduler.clone()));
        }
        Ok(Self { scheduler, tasks, site, server })
    }

    /// Waits until the store fails in a way that needs somebody's help, as with a full disk. The
    /// coordinator itself keeps trying.
    pub async fn store_trouble(&self) -> StoreError {
        let mut lasting_error = self.scheduler.lasting_error();
        let lasting_error =
            lasting_error.wait_for(Option::is_some).await.ok().and_then(|seen| seen.clone());
        lasting_error.expect("the scheduler outlives this call")
    }

    /// Waits until it has had no queued or running run for this long.
    pub async fn idle_for(&self, time: Duration) {
        self.scheduler.idle_for(time).await;
    }

    /// Stops, and lets go of its runs: another coordinator takes a cluster's over at once, and a
    /// local one shows as interrupted.
    pub async fn stop(mut self) {
        let is_watched = self.site.is_watched();
        if !is_watched {
            self.server.shutdown().await;
        }
        self.tasks.shutdown().await;
        let Scheduler { store, holder, .. } = &*self.scheduler;
        let tidy = async {
            // If this fails, the holds lapse by themselves.
            store.release_runs(holder).await.ok();
            if is_watched {
                self.site.show_last_state().await;
                self.server.shutdown().await;
            }
            store.close().await;
        };
        tokio::time::timeout(Duration::from_secs(if is_watched { 6 } else { 2 }), tidy).await.ok();
    }
}
