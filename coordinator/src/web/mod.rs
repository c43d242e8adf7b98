//! The dashboard: pages rendered on the server, and the same findings as JSON, CSV and metrics.

mod actions;
mod copy;
mod data;
mod games;
mod gate;
mod login;
mod metrics;
mod pages;
mod series;
mod submit;
mod view;

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    middleware,
    routing::{get, post},
};

use plyfleet_report::html::{self, board, chart, parts};

use crate::{access::Access, grpc::RunService, scheduler::Scheduler, store::Store};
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

pub(crate) struct Site {
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) access: Arc<Access>,
    pub(crate) dashboard: Dashboard,
    pub(crate) is_on_loopback: bool,
    pub(crate) has_tls: bool,
}

impl Site {
    /// Adds the dashboard's routes to those of gRPC.
    pub(crate) fn beside(self, grpc: Router) -> Router {
        let site = Arc::new(self);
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

    fn anonymous_view(&self) -> View {
        let Scheduler { store, holder, .. } = &*self.scheduler;
        View { store: store.clone(), holder: holder.clone(), role: None, is_copy: false }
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
        .route("/runs/{id}/games", get(pages::game::list))
        .route("/runs/{id}/game", get(pages::game::get))
        .route("/runs/{id}/insights", get(pages::insights::get))
        .route("/workers", get(pages::workers::get))
        .route("/series", get(pages::history::list))
        .route("/series/{name}", get(pages::history::get))
        .route("/new", get(submit::form))
        .route("/login", get(login::form).post(login::log_in))
        .route("/logout", post(login::log_out))
        .route("/new/perft", post(submit::perft))
        .route("/new/suite", post(submit::suite))
        .route("/new/match", post(submit::games))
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
        .route("/api/v1/series", get(data::all_series))
        .route("/api/v1/series/{name}", get(data::series))
        .route("/metrics", get(metrics::get))
}
