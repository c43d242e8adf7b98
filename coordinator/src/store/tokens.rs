//! Access tokens, of which only the hashes are kept.

use plyfleet_proto::v1::{Role, Terms, Token};
use prost::Message;
use sqlx::{Row, any::AnyRow};

use super::{Result, Store, decode, storable};

impl Store {
    /// Those of a member for whom an admin has set none.
    pub(crate) const DEFAULT_TERMS: Terms =
        Terms { trusted: false, max_priority: 0, max_runs: 20, max_upload_bytes: 1 << 30 };

    /// Stores its terms, and whether it is set aside.
    pub(crate) async fn change_token(&self, token: &Token) -> Result<()> {
        let update = self.sql("UPDATE tokens SET terms = $2, set_aside = $3 WHERE name = $1");
        let update = update.bind(&token.name).bind(token.terms.map(|terms| terms.encode_to_vec()));
        update.bind(&token.set_aside).execute(&self.writer).await.map(drop)
    }

    pub(crate) async fn token_named(&self, name: &str) -> Result<Option<Token>> {
        let select = self.sql(
            "SELECT name, role, created_ms, revoked, terms, set_aside FROM tokens WHERE name = $1",
        );
        select
            .bind(storable(name))
            .fetch_optional(&self.readers)
            .await?
            .as_ref()
            .map(read_token)
            .transpose()
    }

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
        let select = self.sql(
            "SELECT name, role, created_ms, revoked, terms, set_aside FROM tokens ORDER BY name",
        );
        select.fetch_all(&self.readers).await?.iter().map(read_token).collect()
    }

    pub(crate) async fn token(&self, hash: &str) -> Result<Option<Token>> {
        let select =
            self.sql("SELECT name, role, created_ms, revoked, terms, set_aside FROM tokens WHERE secret_hash = $1");
        select.bind(hash).fetch_optional(&self.readers).await?.as_ref().map(read_token).transpose()
    }
}

fn read_token(row: &AnyRow) -> Result<Token> {
    let role = Role::from_word(&row.try_get::<String, _>(1)?).unwrap_or_default();
    let terms = row.try_get::<Option<_>, _>(4)?.map(decode).transpose()?;
    Ok(Token {
        terms: (role == Role::Member).then(|| terms.unwrap_or(Store::DEFAULT_TERMS)),
        set_aside: row.try_get(5)?,
        name: row.try_get(0)?,
        role: role.into(),
        created_ms: row.try_get(2)?,
        revoked: row.try_get::<i64, _>(3)? != 0,
    })
}
