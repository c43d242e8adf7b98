//! Access tokens, of which only the hashes are kept.

use plyfleet_proto::v1::{Role, Token};
use sqlx::{Row, any::AnyRow};

use super::{Result, Store, storable};

impl Store {
    /// Returns false if a token of that name exists.
    pub(crate) async fn create_token(&self, name: &str, hash: &str, role: Role) -> Result<bool> {
        let insert = self.sql(
            "INSERT INTO tokens (name, secret_hash, role, created_ms) VALUES ($1, $2, $3, {now})
             ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(storable(name)).bind(hash).bind(role.word());
        Ok(insert.execute(&self.writer).await?.rows_affected() > 0)
    }

    pub(crate) async fn revoke_token(&self, name: &str) -> Result<()> {
        let revoke = self.sql("UPDATE tokens SET revoked = 1 WHERE name = $1");
        revoke.bind(storable(name)).execute(&self.writer).await?;
        Ok(())
    }

    pub(crate) async fn tokens(&self) -> Result<Vec<Token>> {
        let select = self.sql("SELECT name, role, created_ms, revoked FROM tokens ORDER BY name");
        select.fetch_all(&self.readers).await?.iter().map(read_token).collect()
    }

    pub(crate) async fn token(&self, hash: &str) -> Result<Option<Token>> {
        let select =
            self.sql("SELECT name, role, created_ms, revoked FROM tokens WHERE secret_hash = $1");
        select.bind(hash).fetch_optional(&self.readers).await?.as_ref().map(read_token).transpose()
    }
}

fn read_token(row: &AnyRow) -> Result<Token> {
    Ok(Token {
        name: row.try_get(0)?,
        role: Role::from_word(&row.try_get::<String, _>(1)?).unwrap_or_default().into(),
        created_ms: row.try_get(2)?,
        revoked: row.try_get::<i64, _>(3)? != 0,
    })
}
