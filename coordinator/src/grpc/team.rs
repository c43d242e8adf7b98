//! Reviewing and approving members' runs, a run's log, and the credit of those who lend machines.

use std::sync::Arc;

use plyfleet_proto::v1::{
    ApproveRequest, ChangeTokenRequest, ContributorList, ListContributorsRequest, Review, Role,
    Run, RunId, RunLog, Terms, Token, team_server::Team,
};
use tonic::{Request, Response, Status};

use super::{Reply, RunService};
use crate::{
    access::{Access, caller},
    review,
};

pub(crate) struct TeamService {
    pub(crate) runs: RunService,
    pub(crate) access: Arc<Access>,
}

#[tonic::async_trait]
impl Team for TeamService {
    async fn get_review(&self, request: Request<RunId>) -> Reply<Review> {
        let id = request.get_ref().run;
        Ok(Response::new(review::of(&self.runs.spec(id).await?, &self.runs.0.store).await?))
    }

    async fn approve(&self, request: Request<ApproveRequest>) -> Reply<Run> {
        let (admin, ApproveRequest { run, digest }) = (caller(&request), request.into_inner());
        if digest != review::digest(&self.runs.spec(run).await?) {
            let other = format!("run {run} is not what that digest stands for; review it again");
            return Err(Status::failed_precondition(other));
        }
        let scheduler = &self.runs.0;
        if !scheduler.store.approve(run, &digest, &admin.name).await? {
            return Err(Status::failed_precondition(format!("run {run} needs no approval")));
        }
        tracing::info!(run, by = admin.name, "run approved");
        self.runs.reply(run).await
    }

    async fn get_run_log(&self, request: Request<RunId>) -> Reply<RunLog> {
        let run = self.runs.run(request.get_ref().run).await?;
        Ok(Response::new(self.runs.0.store.run_log(run.id).await?))
    }

    async fn change_token(&self, request: Request<ChangeTokenRequest>) -> Reply<Token> {
        let (store, change) = (&self.runs.0.store, request.into_inner());
        let missing = || Status::not_found(format!("no token is named `{}`", change.name));
        let mut token = store.token_named(&change.name).await?.ok_or_else(missing)?;
        let changed = |terms: Terms| Terms {
            trusted: change.trusted.unwrap_or(terms.trusted),
            max_priority: change.max_priority.unwrap_or(terms.max_priority),
            max_runs: change.max_runs.unwrap_or(terms.max_runs),
            max_upload_bytes: change.max_upload_bytes.unwrap_or(terms.max_upload_bytes),
        };
        let ChangeTokenRequest { trusted, max_priority, max_runs, max_upload_bytes, .. } = change;
        let has_terms = (trusted, max_priority, max_runs, max_upload_bytes) != <_>::default();
        if has_terms && token.role() != Role::Member
            || change.reinstate && token.role() != Role::Lend
        {
            return Err(Status::invalid_argument(format!(
                "only a member has terms, and only a lender is reinstated; `{}` has the role {}",
                token.name,
                token.role().word()
            )));
        }
        token.terms = token.terms.map(changed);
        if change.reinstate {
            token.set_aside.clear();
        }
        store.change_token(&token).await?;
        self.access.forget_recent();
        tracing::info!(name = token.name, "token changed");
        Ok(Response::new(token))
    }

    async fn list_contributors(
        &self,
        request: Request<ListContributorsRequest>,
    ) -> Reply<ContributorList> {
        let contributors = self.runs.0.store.contributors(Some(&caller(&request))).await?;
        Ok(Response::new(ContributorList { contributors }))
    }
}
