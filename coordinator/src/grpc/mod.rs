//! The gRPC services: they check requests, and leave the rest to the scheduler and the store.

mod artifacts;
mod fleet;
mod jobs;
mod nightly;
mod runs;
mod team;

use std::sync::Arc;

use axum::{Router, middleware};
use plyfleet_proto::{
    DESCRIPTORS, MAX_MESSAGE_BYTES,
    v1::{
        artifacts_server::ArtifactsServer, fleet_server::FleetServer, jobs_server::JobsServer,
        nightly_server::NightlyServer, runs_server::RunsServer, team_server::TeamServer,
    },
};
use tonic::{Response, Status, service::Routes};

use crate::{
    access::{self, Access},
    scheduler::Scheduler,
};

pub(crate) use {artifacts::ArtifactService, runs::RunService, team::TeamService};

type Reply<T> = Result<Response<T>, Status>;

/// Every service, behind the guard.
pub(crate) fn router(scheduler: &Arc<Scheduler>, access: &Arc<Access>) -> Router {
    let store = &scheduler.store;
    let runs = RunsServer::new(RunService(scheduler.clone()));
    let jobs = JobsServer::new(jobs::JobService::new(scheduler.clone()));
    let fleet = fleet::FleetService { store: store.clone(), access: access.clone() };
    let mut routes = Routes::new(runs.max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(jobs.max_decoding_message_size(MAX_MESSAGE_BYTES))
        .add_service(ArtifactsServer::new(ArtifactService(store.clone())))
        .add_service(FleetServer::new(fleet))
        .add_service(NightlyServer::new(nightly::NightlyService(store.clone())))
        .add_service(TeamServer::new(TeamService {
            runs: RunService(scheduler.clone()),
            access: access.clone(),
        }))
        .add_service(tonic_health::server::health_reporter().1);
    if !scheduler.holder.is_local {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(DESCRIPTORS)
                .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        };
        routes = routes
            .add_service(reflection().build_v1().expect("the descriptors were compiled"))
            .add_service(reflection().build_v1alpha().expect("the descriptors were compiled"));
    }
    routes.into_axum_router().layer(middleware::from_fn_with_state(access.clone(), access::guard))
}

fn required<T>(field: Option<T>, name: &str) -> Result<T, Status> {
    field.ok_or_else(|| Status::invalid_argument(format!("the request has no {name}")))
}
