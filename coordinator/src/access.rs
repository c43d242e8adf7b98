//! Who may do what. One guard stands before every RPC, and what it does not know of is
//! for admins only.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    extract::{Request, State},
    http::header::AUTHORIZATION,
    middleware::Next,
    response::Response,
};
use plyfleet_proto::{sha256_hex, v1::Role};
use tonic::Status;

use crate::store::Store;

/// How long another coordinator may go on accepting a revoked token.
const REMEMBER: Duration = Duration::from_secs(1);

pub(crate) const READERS: &[Role] = &[Role::Read, Role::Submit];

/// The roles that may make a call, besides admin; `None` if anybody may.
fn allowed_roles(path: &str) -> Option<&'static [Role]> {
    let (service, method) = path.trim_start_matches('/').split_once('/').unwrap_or_default();
    Some(match (service, method) {
        ("grpc.health.v1.Health", _) => return None,
        ("grpc.reflection.v1.ServerReflection" | "grpc.reflection.v1alpha.ServerReflection", _)
        | ("plyfleet.v1.Runs", "GetRun" | "GetSpec" | "ListRuns" | "WatchRun" | "ListJobs")
        | ("plyfleet.v1.Nightly", "ListSchedules")
        | ("plyfleet.v1.Fleet", "ListWorkers") => READERS,
        ("plyfleet.v1.Runs", "Submit" | "Pause" | "Cancel" | "Resume" | "SetPriority")
        | ("plyfleet.v1.Nightly", "PutSchedule" | "FireSchedule" | "RemoveSchedule")
        | ("plyfleet.v1.Artifacts", "HasArtifact" | "PutArtifact") => &[Role::Submit],
        // Artifacts hold private sources and networks, which readers of results need not see.
        ("plyfleet.v1.Artifacts", "GetArtifact") => &[Role::Submit, Role::Work],
        ("plyfleet.v1.Jobs", _) => &[Role::Work],
        _ => &[],
    })
}

pub(crate) struct Access {
    store: Store,
    /// The tokens that this process was started with, by hash.
    given: HashMap<String, Role>,
    recent: Mutex<HashMap<String, (Role, Instant)>>,
}

impl Access {
    pub(crate) fn new(store: Store, tokens: &[(Role, String)]) -> Self {
        let given = tokens.iter().map(|(role, token)| (hash_token(token), *role)).collect();
        Self { store, given, recent: Mutex::default() }
    }

    /// Makes a revocation take effect here at once.
    pub(crate) fn forget_recent(&self) {
        self.recent.lock().expect("never poisoned").clear();
    }

    /// Tokens are compared by their hashes, so the time that this takes tells nothing about them.
    pub(crate) async fn role_by_hash(&self, hash: String) -> Result<Role, Status> {
        let recent = self.recent.lock().expect("never poisoned").get(&hash).copied();
        let recent = recent.filter(|(_, time)| time.elapsed() < REMEMBER).map(|(role, _)| role);
        if let Some(role) = self.given.get(&hash).copied().or(recent) {
            return Ok(role);
        }
        match self.store.token(&hash).await? {
            None => Err(Status::unauthenticated("the coordinator does not know this token")),
            Some(token) if token.revoked => Err(Status::unauthenticated("this token was revoked")),
            Some(token) => {
                let entry = (token.role(), Instant::now());
                self.recent.lock().expect("never poisoned").insert(hash, entry);
                Ok(token.role())
            }
        }
    }
}

/// Checks that `role` is one of `roles`, or an admin's.
pub(crate) fn check_role(role: Role, roles: &[Role]) -> Result<(), Status> {
    if role == Role::Admin || roles.contains(&role) {
        return Ok(());
    }
    let needed = roles.first().unwrap_or(&Role::Admin).word();
    let message = format!("this needs a token of role {needed}, not {}", role.word());
    Err(Status::permission_denied(message))
}

pub(crate) fn hash_token(token: &str) -> String {
    sha256_hex(token.trim().as_bytes())
}

/// The middleware in front of the gRPC services.
pub(crate) async fn guard(
    State(access): State<Arc<Access>>,
    request: Request,
    next: Next,
) -> Response {
    if let Some(roles) = allowed_roles(request.uri().path()) {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let token = header.and_then(|value| value.strip_prefix("Bearer "));
        let role = match token {
            Some(token) => access.role_by_hash(hash_token(token)).await,
            None => Err(Status::unauthenticated("this needs a token; set PLYFLEET_TOKEN")),
        };
        if let Err(refusal) = role.and_then(|role| check_role(role, roles)) {
            return refusal.into_http();
        }
    }
    next.run(request).await
}
