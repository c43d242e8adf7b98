//! Uploading and fetching artifacts, a chunk at a time.

use plyfleet_proto::{
    CHUNK_BYTES, MAX_ARTIFACT_BYTES, random_secret,
    v1::{ArtifactId, ArtifactPresence, Chunk, Role, Token, artifacts_server::Artifacts},
};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use tokio_stream::{Stream, StreamExt, wrappers::ReceiverStream};
use tonic::{Request, Response, Status, Streaming};

use super::Reply;
use crate::{access::caller, store::Store};

pub(crate) struct ArtifactService(pub(crate) Store);

impl ArtifactService {
    /// Stores an upload, and returns its name.
    pub(crate) async fn put(
        &self,
        uploader: &Token,
        chunks: impl Stream<Item = Result<Chunk, Status>> + Unpin,
    ) -> Result<String, Status> {
        let upload = random_secret();
        let received = self.receive(&upload, uploader, chunks).await;
        // After a failure of the store the upload may have been named; pruning removes it if not.
        if received.as_ref().is_err_and(|refusal| !plyfleet_proto::is_transient(refusal)) {
            self.0.discard_upload(&upload).await?;
        }
        received
    }

    async fn receive(
        &self,
        upload: &str,
        uploader: &Token,
        mut chunks: impl Stream<Item = Result<Chunk, Status>> + Unpin,
    ) -> Result<String, Status> {
        let (mut hash, mut bytes, mut number) = (Sha256::new(), 0, 0);
        while let Some(Chunk { data }) = chunks.try_next().await? {
            bytes += data.len();
            if bytes > MAX_ARTIFACT_BYTES || data.len() > CHUNK_BYTES {
                let limits = "an artifact may have 1 GiB, in chunks of at most 1 MiB";
                return Err(Status::invalid_argument(limits));
            }
            let member = if uploader.terms.is_some() { &uploader.name } else { "" };
            if let Some(terms) = &uploader.terms
                && self.0.uploaded_bytes(member).await? + data.len() as u64 > terms.max_upload_bytes
            {
                return Err(Status::failed_precondition(format!(
                    "{member} may keep {} MiB of uploads here; an admin can raise that with `token set --max-upload`, or free some with `store prune`",
                    terms.max_upload_bytes >> 20
                )));
            }
            hash.update(&data);
            self.0.put_chunk(upload, number, member, &data).await?;
            number += 1;
        }
        let sha256 = hex::encode(hash.finalize());
        self.0.name_upload(upload, number, &sha256).await?;
        Ok(sha256)
    }
}

#[tonic::async_trait]
impl Artifacts for ArtifactService {
    async fn has_artifact(&self, request: Request<ArtifactId>) -> Reply<ArtifactPresence> {
        let present = self.0.touch_artifact(&request.get_ref().sha256).await?;
        Ok(Response::new(ArtifactPresence { present }))
    }

    async fn put_artifact(&self, request: Request<Streaming<Chunk>>) -> Reply<ArtifactId> {
        let sha256 = self.put(&caller(&request), request.into_inner()).await?;
        Ok(Response::new(ArtifactId { sha256 }))
    }

    type GetArtifactStream = ReceiverStream<Result<Chunk, Status>>;

    async fn get_artifact(&self, request: Request<ArtifactId>) -> Reply<Self::GetArtifactStream> {
        let sha256 = &request.get_ref().sha256;
        let token = caller(&request);
        if token.role() == Role::Lend && !self.0.is_needed_by(sha256, &token.name).await? {
            return Err(Status::permission_denied("a lender may fetch only what its jobs need"));
        }
        let missing = || Status::not_found(format!("there is no artifact {sha256}"));
        let (upload, chunks) = self.0.find_artifact(sha256).await?.ok_or_else(missing)?;
        let (sender, stream) = mpsc::channel(1);
        let store = self.0.clone();
        tokio::spawn(async move {
            for number in 0..chunks {
                let chunk = store.chunk(&upload, number).await.map(|data| Chunk { data });
                if sender.send(chunk.map_err(Status::from)).await.is_err() {
                    break;
                }
            }
        });
        Ok(Response::new(stream.into()))
    }
}
