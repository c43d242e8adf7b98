//! Every RPC that the protocol declares, with every kind of token.

use plyfleet_proto::{
    DESCRIPTORS, rpc,
    v1::{CreateTokenRequest, RevokeTokenRequest, Role},
};
use prost::Message;
use prost_types::FileDescriptorSet;
use tonic::{Code, Request, client::Grpc, transport::Channel};

use crate::{protocol::with_coordinator, stores::TestStore};

/// The roles that may call a method, besides admin.
fn allowed(method: &str) -> &'static [Role] {
    match method {
        "GetRun"
        | "GetSpec"
        | "ListRuns"
        | "WatchRun"
        | "ListJobs"
        | "ListWorkers"
        | "ListSchedules"
        | "ServerReflectionInfo" => &[Role::Read, Role::Submit],
        "Submit" | "Pause" | "Cancel" | "Resume" | "SetPriority" | "HasArtifact"
        | "PutArtifact" => &[Role::Submit],
        "PutSchedule" | "FireSchedule" | "RemoveSchedule" => &[Role::Submit],
        "PutWebhook" | "ListWebhooks" | "RemoveWebhook" => &[],
        "GetArtifact" => &[Role::Submit, Role::Work],
        "Register" | "Lease" | "Heartbeat" | "Complete" | "Fail" | "Leave" => &[Role::Work],
        "Purge" | "CreateToken" | "ListTokens" | "RevokeToken" => &[],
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

/// Calls with an empty message, which every method can decode.
async fn call(channel: &Channel, path: &str, token: Option<&str>) -> Code {
    let mut request = Request::new(());
    if let Some(token) = token {
        request.metadata_mut().insert("authorization", format!("Bearer {token}").parse().unwrap());
    }
    let mut client = Grpc::new(channel.clone());
    client.ready().await.unwrap();
    let codec = tonic_prost::ProstCodec::<(), ()>::default();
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
        for role in [Role::Read, Role::Submit, Role::Work, Role::Admin] {
            tokens.push((role, create(&role.word(), role).await));
        }

        assert!(paths().len() > 20);
        for path in paths() {
            for token in [None, Some("unknown"), Some(revoked.as_str())] {
                assert_eq!(call(&channel, &path, token).await, Code::Unauthenticated, "{path}");
            }
            let allowed = allowed(path.rsplit('/').next().unwrap());
            for (role, token) in &tokens {
                let code = call(&channel, &path, Some(token)).await;
                let may = *role == Role::Admin || allowed.contains(role);
                assert_eq!(code != Code::PermissionDenied, may, "{path} as {role:?}");
                assert!(!matches!(code, Code::Unauthenticated | Code::Unimplemented), "{path}");
            }
        }
        assert_eq!(call(&channel, "/grpc.health.v1.Health/Check", None).await, Code::Ok);
    });
}
