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
use plyfleet_proto::{
    sha256_hex,
    v1::{Role, Run, Token},
};
use tonic::Status;

use crate::store::Store;

/// How long another coordinator may go on accepting a revoked token.
const REMEMBER: Duration = Duration::from_secs(1);

pub(crate) const READERS: &[Role] = &[Role::Read, Role::Submit, Role::Member];

/// A member is then held to its terms, and to its own runs.
pub(crate) const SUBMITTERS: &[Role] = &[Role::Submit, Role::Member];

/// Those that are no readers see only their own credit.
pub(crate) const CONTRIBUTORS_READERS: &[Role] =
    &[Role::Read, Role::Submit, Role::Member, Role::Lend, Role::Work];

/// The names under which others than stored tokens own runs, act and are credited.
pub(crate) const RESERVED_NAMES: [&str; 4] = ["admin", "work", LOCAL, Store::COORDINATOR];

/// The owner of a run that a command carries out itself.
const LOCAL: &str = "local";

/// The roles that may make a call, besides admin; `None` if anybody may.
fn allowed_roles(path: &str) -> Option<&'static [Role]> {
    let (service, method) = path.trim_start_matches('/').split_once('/').unwrap_or_default();
    Some(match (service, method) {
        ("grpc.health.v1.Health", _) => return None,
        ("grpc.reflection.v1.ServerReflection" | "grpc.reflection.v1alpha.ServerReflection", _)
        | ("plyfleet.v1.Runs", "GetRun" | "GetSpec" | "ListRuns" | "WatchRun" | "ListJobs")
        | ("plyfleet.v1.Nightly", "ListSchedules")
        | ("plyfleet.v1.Team", "GetRunLog")
        | ("plyfleet.v1.Fleet", "ListWorkers") => READERS,
        ("plyfleet.v1.Runs", "Submit" | "Pause" | "Cancel" | "Resume" | "SetPriority")
        | ("plyfleet.v1.Artifacts", "HasArtifact" | "PutArtifact") => SUBMITTERS,
        // A schedule builds whatever its branch holds, which nobody could approve beforehand.
        ("plyfleet.v1.Nightly", "PutSchedule" | "FireSchedule" | "RemoveSchedule") => {
            &[Role::Submit]
        }
        // These hold private sources and networks, which readers of results need not see.
        ("plyfleet.v1.Team", "GetReview") => &[Role::Submit],
        ("plyfleet.v1.Artifacts", "GetArtifact") => &[Role::Submit, Role::Work, Role::Lend],
        ("plyfleet.v1.Jobs", _) => &[Role::Work, Role::Lend],
        ("plyfleet.v1.Team", "ListContributors") => CONTRIBUTORS_READERS,
        _ => &[],
    })
}

pub(crate) struct Access {
    store: Store,
    /// The tokens that this process was started with, by hash.
    given: HashMap<String, Token>,
    recent: Mutex<HashMap<String, (Token, Instant)>>,
}

impl Access {
    pub(crate) fn new(store: Store, tokens: &[(Role, String)], is_local: bool) -> Self {
        let given = tokens.iter().map(|(role, secret)| {
            let name = if is_local { LOCAL.into() } else { role.word() };
            let terms = (*role == Role::Member).then_some(Store::DEFAULT_TERMS);
            (hash_token(secret), Token { name, role: (*role).into(), terms, ..Token::default() })
        });
        Self { store, given: given.collect(), recent: Mutex::default() }
    }

    /// Makes a change to a token take effect here at once.
    pub(crate) fn forget_recent(&self) {
        self.recent.lock().expect("never poisoned").clear();
    }

    /// Tokens are compared by their hashes, so the time that this takes tells nothing about them.
    pub(crate) async fn token_by_hash(&self, hash: String) -> Result<Token, Status> {
        let recent = self.recent.lock().expect("never poisoned").get(&hash).cloned();
        let recent = recent.filter(|(_, time)| time.elapsed() < REMEMBER).map(|(token, _)| token);
        if let Some(token) = self.given.get(&hash).cloned().or(recent) {
            return Ok(token);
        }
        match self.store.token(&hash).await? {
            None => Err(Status::unauthenticated("the coordinator does not know this token")),
            Some(token) if token.revoked => Err(Status::unauthenticated("this token was revoked")),
            Some(token) => {
                let entry = (token.clone(), Instant::now());
                self.recent.lock().expect("never poisoned").insert(hash, entry);
                Ok(token)
            }
        }
    }
}

/// The token with which a call was made.
pub(crate) fn caller<T>(request: &tonic::Request<T>) -> Token {
    request.extensions().get::<Token>().expect("every call has passed the guard").clone()
}

/// Whether a token that may steer runs may steer this one.
pub(crate) fn may_steer(token: &Token, run: &Run) -> bool {
    token.role() != Role::Member || run.owner == token.name
}

/// Refuses a lender that was set aside.
pub(crate) fn check_in_good_standing(token: &Token) -> Result<(), Status> {
    match token.set_aside.as_str() {
        "" => Ok(()),
        cause => Err(Status::permission_denied(format!("this lender was set aside: {cause}"))),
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
    mut request: Request,
    next: Next,
) -> Response {
    if let Some(roles) = allowed_roles(request.uri().path()) {
        let header = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let token = header.and_then(|value| value.strip_prefix("Bearer "));
        let token = match token {
            Some(token) => access.token_by_hash(hash_token(token)).await,
            None => Err(Status::unauthenticated("this needs a token; set PLYFLEET_TOKEN")),
        };
        match token.and_then(|token| check_role(token.role(), roles).map(|()| token)) {
            Ok(token) => _ = request.extensions_mut().insert(token),
            Err(refusal) => return refusal.into_http(),
        }
    }
    next.run(request).await
}
