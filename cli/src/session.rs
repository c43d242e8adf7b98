//! Connects a command to a coordinator: that of a cluster, or one that it starts inside this
//! process.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use plyfleet_coordinator::{Config, Coordinator, Dashboard, Scope, Store};
use plyfleet_proto::{Connection, random_secret, v1::Role};
use plyfleet_worker::{Machine, WorkerError};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use crate::{
    announcement::Announcement,
    home, logging,
    options::{Execution, Place},
    outage::Outage,
};

pub(crate) struct Session {
    pub(crate) connection: Connection,
    /// What the connection was made from, if the cluster is named by a file.
    pub(crate) announcement: Option<(PathBuf, Announcement)>,
    coordinator: Option<Coordinator>,
    /// The local worker, if there is one.
    worker: JoinSet<Result<(), WorkerError>>,
    worker_stop: CancellationToken,
    is_working: bool,
}

impl Session {
    /// Makes calls that need no worker, and closes again.
    pub(crate) async fn ask<T>(
        place: &Place,
        calls: impl AsyncFnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        let session = Self::open(place, None).await?;
        let answer = calls(&session.connection).await;
        session.close().await;
        answer
    }

    /// Opens the place where a run is to be carried out. Without a cluster, that starts a worker.
    pub(crate) async fn for_run(
        execution: &Execution,
        mut worker: plyfleet_worker::Config,
    ) -> Result<Self> {
        execution.check()?;
        let mut session = Self::open(&execution.place, execution.listen.as_deref()).await?;
        session.is_working = session.coordinator.is_some();
        if session.is_working && execution.threads != Some(0) {
            worker.name = Machine::host_name();
            // It gets no jobs but those of the run that this command names.
            worker.allow_external = true;
            let (connection, stop) = (session.connection.clone(), session.worker_stop.clone());
            session.worker.spawn(async move {
                plyfleet_worker::work(&connection, worker, stop.cancelled()).await
            });
        }
        Ok(session)
    }

    pub(crate) async fn open(place: &Place, listen: Option<&str>) -> Result<Self> {
        let (cluster, ca) = (place.cluster().filter(|_| listen.is_none()), place.ca.as_deref());
        let announcement = match cluster.as_deref().and_then(Announcement::path_in) {
            Some(path) => Some((path.to_owned(), first_announcement(path).await?)),
            None => None,
        };
        let (connection, coordinator) = match (&announcement, cluster) {
            (Some((_, found)), _) => (connect_as_announced(found, ca)?, None),
            (None, Some(urls)) => (connect(&urls, None, ca)?, None),
            (None, None) => {
                let (connection, coordinator) = embed(place.db.as_deref(), listen).await?;
                (connection, Some(coordinator))
            }
        };
        Ok(Self {
            connection,
            announcement,
            coordinator,
            worker: JoinSet::new(),
            worker_stop: <_>::default(),
            is_working: false,
        })
    }

    /// Whether the run is carried out by this command, and so stops with it.
    pub(crate) fn is_working(&self) -> bool {
        self.is_working
    }

    /// Waits until the parts inside this process can go no further.
    pub(crate) async fn breakdown(&mut self) -> anyhow::Error {
        let Some(coordinator) = &self.coordinator else { return std::future::pending().await };
        tokio::select! {
            trouble = coordinator.store_trouble() => trouble.into(),
            Some(ending) = self.worker.join_next() => match ending {
                Ok(Err(error)) => error.into(),
                other => anyhow!("{other:?}").context(Outage("the local worker stopped".into())),
            },
        }
    }

    /// Has the local worker hand in what it has, and stop.
    pub(crate) async fn stop_worker(&mut self) {
        self.worker_stop.cancel();
        self.worker.join_next().await;
    }

    pub(crate) async fn close(mut self) {
        self.stop_worker().await;
        if let Some(coordinator) = self.coordinator {
            coordinator.stop().await;
        }
    }
}

async fn first_announcement(path: &Path) -> Result<Announcement> {
    if !path.exists() {
        note!("waiting for a coordinator to announce itself in {}", path.display());
    }
    Announcement::next(path, None).await
}

pub(crate) fn connect_as_announced(found: &Announcement, ca: Option<&Path>) -> Result<Connection> {
    connect(&found.url, found.token.clone(), found.ca.as_deref().or(ca))
}

/// Prepares a connection to a cluster, with the given token or else the user's.
pub(crate) fn connect(urls: &str, token: Option<String>, ca: Option<&Path>) -> Result<Connection> {
    // The kept token is this machine's admin token, and is shown to no other machine.
    let kept = || home::kept_token().filter(|_| urls.split(',').all(is_on_this_machine));
    let token = token.or_else(|| home::variable("PLYFLEET_TOKEN")).or_else(kept);
    let ca = ca.map(home::read_pem);
    Ok(Connection::new(urls, token.as_deref(), ca.transpose()?.as_deref())?)
}

fn is_on_this_machine(url: &str) -> bool {
    let uri = url.trim().parse::<tonic::transport::Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

/// The store that `--db`, the environment or the default names.
pub(crate) fn store_location(db: Option<&str>) -> Result<String> {
    match db.map(String::from).or_else(|| home::variable("PLYFLEET_DB")) {
        Some(location) => Ok(location),
        None => Ok(home::folder()?.join("plyfleet.db").to_string_lossy().into_owned()),
    }
}

/// A store's location as it may be shown: a URL may hold a password.
pub(crate) fn store_name(location: &str) -> &str {
    if location.contains("://") { "the Postgres store" } else { location }
}

pub(crate) async fn open_store(db: Option<&str>) -> Result<Store> {
    logging::start_warnings();
    let location = store_location(db)?;
    let is_known = |(scheme, _)| matches!(scheme, "postgres" | "postgresql");
    anyhow::ensure!(
        location.split_once("://").is_none_or(is_known),
        "--db takes a file's path or a postgres:// URL"
    );
    Store::open(&location).await.with_context(|| format!("cannot open {}", store_name(&location)))
}

pub(crate) async fn listen_at(address: &str) -> Result<TcpListener> {
    match TcpListener::bind(address).await {
        Err(error) if error.kind() == std::io::ErrorKind::InvalidInput => Err(anyhow!(
            "`{address}` is not an address to listen on; expected one like 0.0.0.0:7878"
        )),
        bound => bound.with_context(|| Outage(format!("cannot listen on {address}"))),
    }
}

/// The host and port at which other machines reach a listener.
pub(crate) fn public_address(address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        format!("{}:{}", Machine::host_name(), address.port())
    } else {
        address.to_string()
    }
}

async fn embed(db: Option<&str>, listen: Option<&str>) -> Result<(Connection, Coordinator)> {
    let listener = listen_at(listen.unwrap_or("127.0.0.1:0")).await?;
    let store = open_store(db).await?;
    let mut address = listener.local_addr()?;
    let own_token = random_secret();
    let mut config = Config::new(Scope::Local);
    config.tokens.push((Role::Admin, own_token.clone()));
    if listen.is_some() {
        let (url, token) = (format!("http://{}", public_address(address)), random_secret());
        note!("listening on {url}; to add a worker, run:");
        note!("  PLYFLEET_TOKEN={token} plyfleet worker --coordinator {url} --exit-when-idle 1m");
        config.tokens.push((Role::Work, token));
        config.dashboard = Dashboard::Private;
        let users_token = home::variable("PLYFLEET_TOKEN").or_else(home::kept_token);
        config.tokens.extend(users_token.map(|token| (Role::Admin, token)));
    }
    let coordinator = Coordinator::start(store, listener, config)?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let connection = Connection::new(&address.to_string(), Some(&own_token), None)?;
    // A store that is down is waited for by the coordinator's own means.
    Ok((connection.with_patience(Duration::from_millis(500)), coordinator))
}
