//! Sending and fetching files by their SHA-256.

use sha2::{Digest, Sha256};
use tonic::Status;

use crate::{
    Connection, Wire,
    v1::{ArtifactId, Chunk},
};

/// The size of the pieces in which an artifact travels and is stored.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The largest artifact that a coordinator accepts.
pub const MAX_ARTIFACT_BYTES: usize = 1 << 30;

/// The name of an artifact with these contents.
pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Connection {
    /// Uploads a file, unless the coordinator has it, and returns its name.
    pub async fn upload(&self, bytes: &[u8]) -> Result<String, Status> {
        let id = ArtifactId { sha256: sha256_hex(bytes) };
        let has = |wire: Wire, id| async move { wire.artifacts().has_artifact(id).await };
        if !self.call(id.clone(), has).await?.present {
            let put = |wire: Wire, ()| {
                let chunks = bytes.chunks(CHUNK_BYTES).map(|data| Chunk { data: data.to_vec() });
                let chunks = tokio_stream::iter(chunks.collect::<Vec<_>>());
                async move { wire.artifacts().put_artifact(chunks).await }
            };
            if self.call((), put).await? != id {
                return Err(Status::data_loss("an upload was damaged on its way"));
            }
        }
        Ok(id.sha256)
    }

    /// Fetches a file, and checks it against its name.
    pub async fn download(&self, sha256: &str) -> Result<Vec<u8>, Status> {
        let get = |wire: Wire, id| async move {
            let mut chunks = wire.artifacts().get_artifact(id).await?.into_inner();
            let mut bytes = Vec::new();
            while let Some(chunk) = chunks.message().await? {
                bytes.extend(chunk.data);
            }
            Ok(tonic::Response::new(bytes))
        };
        let bytes = self.call(ArtifactId { sha256: sha256.to_owned() }, get).await?;
        if sha256_hex(&bytes) != sha256 {
            return Err(Status::data_loss(format!("artifact {sha256} arrived damaged")));
        }
        Ok(bytes)
    }
}
