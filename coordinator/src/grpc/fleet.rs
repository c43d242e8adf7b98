//! Listing workers, and managing tokens.

use std::sync::Arc;

use plyfleet_proto::{
    random_secret,
    v1::{
        CreateTokenRequest, ListTokensRequest, ListWorkersRequest, NewToken, RevokeTokenRequest,
        Role, Token, TokenList, WorkerList, fleet_server::Fleet,
    },
};
use tonic::{Request, Response, Status};

use super::Reply;
use crate::{
    access::{Access, RESERVED_NAMES, hash_token},
    store::Store,
};

pub(super) struct FleetService {
    pub(super) store: Store,
    pub(super) access: Arc<Access>,
}

#[tonic::async_trait]
impl Fleet for FleetService {
    async fn list_workers(&self, _: Request<ListWorkersRequest>) -> Reply<WorkerList> {
        Ok(Response::new(WorkerList {
            workers: self.store.worker_list().await?,
            lost: self.store.lost_workers().await?,
        }))
    }

    async fn create_token(&self, request: Request<CreateTokenRequest>) -> Reply<NewToken> {
        let (name, role) = (&request.get_ref().name, request.get_ref().role());
        if !(1..=200).contains(&name.len()) || role == Role::Unspecified {
            return Err(Status::invalid_argument(
                "a token needs a role, and a name of 1 to 200 bytes",
            ));
        }
        // Such a name says who owns a run, or stands before the names of a lender's workers.
        let is_odd = RESERVED_NAMES.contains(&name.as_str())
            || name.contains(|c: char| c == '/' || c.is_control());
        if is_odd && matches!(role, Role::Member | Role::Lend) {
            return Err(Status::invalid_argument(format!(
                "the name of a member or a lender has no `/`, and is none of {}",
                RESERVED_NAMES.join(", ")
            )));
        }
        let secret = format!("plyfleet_{}", random_secret());
        if !self.store.create_token(name, &hash_token(&secret), role).await? {
            return Err(Status::already_exists(format!("there is a token named `{name}` already")));
        }
        tracing::info!(name, role = role.word(), "token created");
        Ok(Response::new(NewToken { secret }))
    }

    async fn list_tokens(&self, _: Request<ListTokensRequest>) -> Reply<TokenList> {
        Ok(Response::new(TokenList { tokens: self.store.tokens().await? }))
    }

    async fn revoke_token(&self, request: Request<RevokeTokenRequest>) -> Reply<Token> {
        let name = &request.get_ref().name;
        self.store.revoke_token(name).await?;
        self.access.forget_recent();
        let token = self.store.token_named(name).await?;
        let token =
            token.ok_or_else(|| Status::not_found(format!("no token is named `{name}`")))?;
        tracing::info!(name, "token revoked");
        Ok(Response::new(token))
    }
}
