//! Every RPC that the protocol declares, with every kind of token, on one's own run and on another's.

use plyfleet_proto::{
    Connection, DESCRIPTORS, rpc,
    v1::{CreateTokenRequest, RevokeTokenRequest, Role, RunId},
};
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::{Code, Request, client::Grpc, transport::Channel};

use crate::{
    protocol::{submit_small, with_coordinator},
    stores::TestStore,
};

/// The roles that may call a method, besides admin, and whether a member may do so only for its own runs.
fn allowed(method: &str) -> (&'static [Role], bool) {
    use Role::{Lend, Member, Read, Submit, Work};
    match method {
        "GetRun"
        | "GetSpec"
        | "ListRuns"
        | "WatchRun"
        | "ListJobs"
        | "GetRunLog"
        | "ListWorkers"
        | "ListSchedules"
        | "ServerReflectionInfo" => (&[Read, Submit, Member], false),
        "Submit" | "HasArtifact" | "PutArtifact" => (&[Submit, Member], false),
        "Pause" | "Cancel" | "Resume" | "SetPriority" => (&[Submit, Member], true),
        "PutSchedule" | "FireSchedule" | "RemoveSchedule" | "GetReview" => (&[Submit], false),
        "PutWebhook" | "ListWebhooks" | "RemoveWebhook" => (&[], false),
        // A lender may fetch what its jobs need, and here it has none.
        "GetArtifact" => (&[Submit, Work], false),
        "Register" | "Lease" | "Heartbeat" | "Complete" | "Fail" | "Leave" => {
            (&[Work, Lend], false)
        }
        "ListContributors" => (&[Read, Submit, Member, Work, Lend], false),
        "Purge" | "Approve" | "CreateToken" | "ListTokens" | "ChangeToken" | "RevokeToken" => {
            (&[], false)
        }
        new => panic!("say who may call {new}"),
    }
}

fn paths() -> Vec<String> {
    let mut paths = Vec::new();
    for service in
        FileDescriptorSet::decode(DESCRIPTORS).unwrap().file.iter().flat_map(|file| &file.service)
    {
        paths.extend(
            service
                .method
                .iter()
                .map(|method| format!("/plyfleet.v1.{}/{}", service.name(), method.name())),
        );
    }
    for version in ["v1", "v1alpha"] {
        paths.push(format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"));
    }
    paths
}

async fn call(channel: &Channel, path: &str, token: Option<&str>) -> Code {
    call_on(0, channel, path, token).await
}

/// Every request that names a run has it as its first field. For any other, the message is empty.
async fn call_on(run: i64, channel: &Channel, path: &str, token: Option<&str>) -> Code {
    let names_run = path.contains("Team/") || path.contains("Runs/");
    let names_run =
        names_run && !["Submit", "ListRuns", "ChangeToken"].iter().any(|it| path.ends_with(it));
    let mut request = Request::new(RunId { run: if names_run { run } else { 0 } });
    if let Some(token) = token {
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    }
    let mut client = Grpc::new(channel.clone());
    client.ready().await.unwrap();
    let codec = tonic_prost::ProstCodec::<RunId, ()>::default();
    client
        .unary(request, path.parse().unwrap(), codec)
        .await
        .map_or_else(|status| status.code(), |_| Code::Ok)
}

#[test]
fn every_rpc_needs_a_valid_token_of_the_right_role() {
    with_coordinator(&TestStore::sqlite(), "30s", async |admin, url| {
        let create = async |name: &str, role: Role| {
            let request = CreateTokenRequest { name: name.into(), role: role.into() };
            rpc!(admin, fleet.create_token(request)).await.unwrap().secret
        };
        let channel = Channel::from_shared(url.to_owned()).unwrap().connect_lazy();
        let revoked = create("revoked", Role::Admin).await;
        assert_eq!(call(&channel, "/plyfleet.v1.Runs/ListRuns", Some(&revoked)).await, Code::Ok);
        rpc!(admin, fleet.revoke_token(RevokeTokenRequest { name: "revoked".into() }))
            .await
            .unwrap();
        let mut tokens = Vec::new();
        for role in (1..).map_while(|number| Role::try_from(number).ok()) {
            tokens.push((role, create(&role.word(), role).await));
        }

        let member = &tokens.iter().find(|(role, _)| *role == Role::Member).unwrap().1;
        let members_run = submit_small(&Connection::new(url, Some(member), None).unwrap()).await;
        let others_run = submit_small(&admin).await;

        assert!(paths().len() > 20);
        for path in paths() {
            for token in [None, Some("unknown"), Some(revoked.as_str())] {
                assert_eq!(call(&channel, &path, token).await, Code::Unauthenticated, "{path}");
            }
            let (allowed, is_for_owner) = allowed(path.rsplit('/').next().unwrap());
            for ((role, token), run) in
                tokens.iter().flat_map(|it| [(it, members_run), (it, others_run)])
            {
                // A watch on a run that goes on would not end.
                let run = if path.ends_with("WatchRun") { 0 } else { run };
                let code = call_on(run, &channel, &path, Some(token)).await;
                let is_foreign = is_for_owner && *role == Role::Member && run == others_run;
                let may = *role == Role::Admin || allowed.contains(role) && !is_foreign;
                assert_eq!(code != Code::PermissionDenied, may, "{path} as {role:?}");
                assert!(!matches!(code, Code::Unauthenticated | Code::Unimplemented), "{path}");
            }
        }
        assert_eq!(call(&channel, "/grpc.health.v1.Health/Check", None).await, Code::Ok);
    });
}
