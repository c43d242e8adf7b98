//! Uploading and fetching artifacts, a chunk at a time.

use plyfleet_proto::{
    CHUNK_BYTES, MAX_ARTIFACT_BYTES, random_secret,
    v1::{ArtifactId, ArtifactPresence, Chunk, artifacts_server::Artifacts},
};
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::Reply;
use crate::store::Store;

pub(super) struct ArtifactService(pub(super) Store);

impl ArtifactService {
    async fn receive(&self, upload: &str, mut chunks: Streaming<Chunk>) -> Result<String, Status> {
        let (mut hash, mut bytes, mut number) = (Sha256::new(), 0, 0);
        while let Some(Chunk { data }) = chunks.message().await? {
            bytes += data.len();
            if bytes > MAX_ARTIFACT_BYTES || data.len() > CHUNK_BYTES {
                let limits = "an artifact may have 1 GiB, in chunks of at most 1 MiB";
                return Err(Status::invalid_argument(limits));
            }
            hash.update(&data);
            self.0.put_chunk(upload, number, &data).await?;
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
        let upload = random_secret();
        let received = self.receive(&upload, request.into_inner()).await;
        // After a failure of the store the upload may have been named; pruning removes it if not.
        if received.as_ref().is_err_and(|refusal| refusal.code() == tonic::Code::InvalidArgument) {
            self.0.discard_upload(&upload).await?;
        }
        Ok(Response::new(ArtifactId { sha256: received? }))
    }

    type GetArtifactStream = ReceiverStream<Result<Chunk, Status>>;

    async fn get_artifact(&self, request: Request<ArtifactId>) -> Reply<Self::GetArtifactStream> {
        let sha256 = &request.get_ref().sha256;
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
