//! The dashboard: pages rendered on the server, and the same findings as JSON, CSV and metrics.

mod actions;
mod copy;
mod data;
mod forms;
mod games;
mod gate;
mod login;
mod metrics;
mod pages;
mod series;
mod submit;
mod view;

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    middleware,
    routing::{get, post},
};

use plyfleet_report::html::{self, board, chart, parts};

use crate::{
    access::Access,
    grpc::{RunService, TeamService},
    scheduler::Scheduler,
    store::Store,
};
pub use copy::write_dashboard;
use view::View;

/// Who may read a coordinator's pages. Starting and steering runs always takes a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dashboard {
    /// There are no pages.
    Off,
    /// Those with a token, and anybody on this machine while it listens only on loopback.
    Private,
    /// Anybody.
    Public,
}

/// Name, media type and contents.
const ASSETS: [(&str, &str, &str); 3] = [
    ("style.css", "text/css; charset=utf-8", include_str!("../../assets/style.css")),
    ("script.js", "text/javascript; charset=utf-8", include_str!("../../assets/script.js")),
    ("icon.svg", "image/svg+xml", include_str!("../../assets/icon.svg")),
];

/// Longer than the time between two refreshes of a page.
const VISIT_INTERVAL: Duration = Duration::from_millis(3500);

pub(crate) struct Site {
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) access: Arc<Access>,
    pub(crate) dashboard: Dashboard,
    pub(crate) is_on_loopback: bool,
    pub(crate) has_tls: bool,
    /// Those that a form may name.
    pub(crate) repositories: Vec<String>,
    /// When a browser last asked for a page.
    pub(crate) last_visit: Mutex<Option<Instant>>,
    /// The command that it belongs to is about to exit.
    pub(crate) has_ended: AtomicBool,
}

impl Site {
    /// Adds the dashboard's routes to those of gRPC.
    pub(crate) fn beside(self: Arc<Self>, grpc: Router) -> Router {
        let site = self;
        let mut router = grpc.route("/healthz", get("ok\n"));
        let store = site.scheduler.store.clone();
        router = router.route("/readyz", get(async move || readiness(&store).await));
        if site.dashboard != Dashboard::Off {
            let gate = middleware::from_fn_with_state(site.clone(), gate::gate);
            router = router.merge(routes().route_layer(gate).with_state(site.clone()));
            for (name, media_type, contents) in ASSETS {
                let asset = ([(CONTENT_TYPE, media_type)], contents);
                router = router.route(&format!("/{name}"), get(asset));
            }
        }
        router.fallback(async move |request: Request| gate::unknown_path(&site, &request))
    }

    /// Whether somebody has a page of a command's own run open.
    pub(crate) fn is_watched(&self) -> bool {
        let last_visit = *self.last_visit.lock().expect("never poisoned");
        self.scheduler.holder.is_local
            && last_visit.is_some_and(|last| last.elapsed() < VISIT_INTERVAL)
    }

    /// Waits until open pages have shown how the run stands, now that its command is ending.
    pub(crate) async fn show_last_state(&self) {
        self.has_ended.store(true, Relaxed);
        tokio::time::sleep(VISIT_INTERVAL).await;
    }

    fn anonymous_view(&self) -> View {
        let Scheduler { store, holder, .. } = &*self.scheduler;
        let (mut holder, has_ended) = (holder.clone(), self.has_ended.load(Relaxed));
        if has_ended {
            // To anybody but its holder, a run that was let go of is interrupted.
            holder.name.clear();
        }
        View {
            store: store.clone(),
            holder,
            token: None,
            url: "URL".into(),
            has_ended,
            is_copy: false,
        }
    }

    fn team(&self) -> TeamService {
        TeamService { runs: self.runs(), access: self.access.clone() }
    }

    /// Actions go through the gRPC service, and so through its checks.
    fn runs(&self) -> RunService {
        RunService(self.scheduler.clone())
    }
}

/// Whether the store answers, and so whether calls would be served.
async fn readiness(store: &Store) -> (StatusCode, &'static str) {
    match tokio::time::timeout(Duration::from_secs(3), store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the store does not answer\n"),
    }
}

fn routes() -> Router<Arc<Site>> {
    Router::new()
        .route("/", get(pages::overview::get))
        .route("/runs/{id}", get(pages::run::get))
        .route("/runs/{id}/games", get(pages::game_list::get))
        .route("/runs/{id}/game", get(pages::game::get))
        .route("/runs/{id}/insights", get(pages::insights::get))
        .route("/runs/{id}/review", get(pages::review::get))
        .route("/contributors", get(pages::contributors::get))
        .route("/workers", get(pages::workers::get))
        .route("/series", get(pages::history::list))
        .route("/series/{name}", get(pages::history::get))
        .route("/new", get(submit::form))
        .route("/login", get(login::form).post(login::log_in))
        .route("/logout", post(login::log_out))
        .route("/new/{kind}", post(submit::post))
        .route("/runs/{id}/approve", post(actions::approve))
        .route("/runs/{id}/pause", post(actions::pause))
        .route("/runs/{id}/resume", post(actions::resume))
        .route("/runs/{id}/cancel", post(actions::cancel))
        .route("/runs/{id}/rerun", post(actions::rerun))
        .route("/runs/{id}/priority", post(actions::prioritize))
        .route("/runs.csv", get(data::runs_csv))
        .route("/runs/{id}/games.pgn", get(data::games_pgn))
        .route("/runs/{id}/games.csv", get(data::games_csv))
        .route("/series/{name}/nights.csv", get(data::nights_csv))
        .route("/series/{name}/badge.svg", get(data::badge))
        .route("/api/v1/runs", get(data::runs))
        .route("/api/v1/runs/{id}", get(data::run))
        .route("/api/v1/workers", get(data::workers))
        .route("/api/v1/contributors", get(data::contributors))
        .route("/api/v1/series", get(data::all_series))
        .route("/api/v1/series/{name}", get(data::series))
        .route("/metrics", get(metrics::get))
}
