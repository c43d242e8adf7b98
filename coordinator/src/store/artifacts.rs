//! Files, kept as chunks so that nobody needs a shared file system.

use sqlx::Row;

use super::{Result, Store, StoreError, storable};

impl Store {
    /// Whether the artifact is there. Asking counts as a use, which keeps it from being pruned.
    pub(crate) async fn touch_artifact(&self, sha256: &str) -> Result<bool> {
        let touch = self.sql("UPDATE artifacts SET used_ms = {now} WHERE sha256 = $1");
        Ok(touch.bind(storable(sha256)).execute(&self.writer).await?.rows_affected() > 0)
    }

    pub(crate) async fn put_chunk(
        &self,
        upload: &str,
        number: i64,
        member: &str,
        data: &[u8],
    ) -> Result<()> {
        let insert = self.sql("INSERT INTO artifact_chunks VALUES ($1, $2, {now}, $3, $4)");
        insert.bind(upload).bind(number).bind(data).bind(member).execute(&self.writer).await?;
        Ok(())
    }

    /// What a member's uploads take, unfinished ones too. Even an empty chunk takes a row.
    pub(crate) async fn uploaded_bytes(&self, member: &str) -> Result<u64> {
        let select = self.sql(
            "SELECT CAST(COALESCE(SUM(length(data) + 256), 0) AS BIGINT) FROM artifact_chunks
             WHERE member = $1",
        );
        Ok(select.bind(member).fetch_one(&self.readers).await?.try_get::<i64, _>(0)? as u64)
    }

    /// The size of these artifacts together, each counted once.
    pub(crate) async fn artifact_bytes(&self, names: &[String]) -> Result<u64> {
        let mut total = 0;
        for sha256 in std::collections::HashSet::<_>::from_iter(names) {
            let select = self.sql(
                "SELECT CAST(COALESCE(SUM(length(data)), 0) AS BIGINT) FROM artifact_chunks
                 WHERE upload = (SELECT upload FROM artifacts WHERE sha256 = $1)",
            );
            total += select
                .bind(storable(sha256))
                .fetch_one(&self.readers)
                .await?
                .try_get::<i64, _>(0)?;
        }
        Ok(total as u64)
    }

    /// Whether one of a contributor's workers holds a job of a run that has this artifact.
    pub(crate) async fn is_needed_by(&self, sha256: &str, contributor: &str) -> Result<bool> {
        let select = self.sql(
            "SELECT 1 FROM queue JOIN workers ON workers.id = worker_id
             JOIN run_artifacts ON run_artifacts.run_id = queue.run_id
             WHERE sha256 = $1 AND contributor = $2 LIMIT 1",
        );
        let row =
            select.bind(storable(sha256)).bind(contributor).fetch_optional(&self.readers).await?;
        Ok(row.is_some())
    }

    /// Gives a finished upload its name, or discards it if another got there first.
    pub(crate) async fn name_upload(&self, upload: &str, chunks: i64, sha256: &str) -> Result<()> {
        let insert =
            self.sql("INSERT INTO artifacts VALUES ($1, $2, $3, {now}) ON CONFLICT DO NOTHING");
        let named = insert.bind(sha256).bind(upload).bind(chunks).execute(&self.writer).await?;
        if named.rows_affected() == 0 {
            self.discard_upload(upload).await?;
        }
        Ok(())
    }

    pub(crate) async fn discard_upload(&self, upload: &str) -> Result<()> {
        let delete = self.sql("DELETE FROM artifact_chunks WHERE upload = $1").bind(upload);
        delete.execute(&self.writer).await?;
        Ok(())
    }

    /// The upload that holds an artifact, and its number of chunks.
    pub(crate) async fn find_artifact(&self, sha256: &str) -> Result<Option<(String, i64)>> {
        let select = self.sql("SELECT upload, chunks FROM artifacts WHERE sha256 = $1");
        let row = select.bind(storable(sha256)).fetch_optional(&self.readers).await?;
        row.map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).transpose()
    }

    pub(crate) async fn chunk(&self, upload: &str, number: i64) -> Result<Vec<u8>> {
        let select = self.sql("SELECT data FROM artifact_chunks WHERE upload = $1 AND number = $2");
        let row = select.bind(upload).bind(number).fetch_optional(&self.readers).await?;
        Ok(row.ok_or_else(|| StoreError::damaged("an artifact lacks a chunk"))?.try_get(0)?)
    }

    pub(crate) async fn artifact(&self, sha256: &str) -> Result<Option<Vec<u8>>> {
        let Some((upload, chunks)) = self.find_artifact(sha256).await? else { return Ok(None) };
        let mut bytes = Vec::new();
        for number in 0..chunks {
            bytes.extend(self.chunk(&upload, number).await?);
        }
        Ok(Some(bytes))
    }
}
