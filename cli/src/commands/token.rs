//! `plyfleet token`

use anyhow::Result;
use plyfleet_proto::{
    Connection, random_secret, rpc,
    v1::{CreateTokenRequest, ListTokensRequest, RevokeTokenRequest, Role, Token},
};
use serde_json::{Value, json};

use super::runs::local_time;
use crate::{exit::Exit, query::Query, table};

/// Create, list and revoke access tokens
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet token create lab-workers --role work")]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token. It is shown this once; the store keeps only its hash
    Create {
        /// A name to revoke it by [default: its role and a number]
        name: Option<String>,
        /// read, submit (which may also read), work or admin
        #[arg(long, value_parser = |word: &str| Role::from_word(word).ok_or("expected read, submit, work or admin"))]
        role: Role,
    },
    /// List the tokens' names and roles
    List,
    /// Revoke a token
    Revoke {
        /// Its name
        name: String,
    },
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        self.query.answer(async |connection| self.action.call(connection).await).await
    }
}

impl Action {
    async fn call(&self, connection: &Connection) -> Result<(String, Value)> {
        Ok(match self {
            Self::Create { name, role } => {
                let name = name
                    .clone()
                    .unwrap_or_else(|| format!("{}-{}", role.word(), &random_secret()[..6]));
                let request = CreateTokenRequest { name: name.clone(), role: (*role).into() };
                let secret = rpc!(connection, fleet.create_token(request)).await?.secret;
                note!("created the token named {name}");
                (
                    format!("{secret}\n"),
                    json!({ "name": name, "role": role.word(), "token": secret }),
                )
            }
            Self::List => {
                let tokens =
                    rpc!(connection, fleet.list_tokens(ListTokensRequest {})).await?.tokens;
                let row = |token: &Token| {
                    let state = if token.revoked { "revoked" } else { "valid" };
                    [
                        token.name.clone(),
                        token.role().word(),
                        local_time(token.created_ms),
                        state.into(),
                    ]
                };
                let text = table::render("NAME ROLE CREATED STATE", tokens.iter().map(row));
                (text, json!({ "tokens": tokens.iter().map(to_json).collect::<Vec<_>>() }))
            }
            Self::Revoke { name } => {
                let request = RevokeTokenRequest { name: name.clone() };
                let token = rpc!(connection, fleet.revoke_token(request)).await?;
                (format!("revoked {name}\n"), to_json(&token))
            }
        })
    }
}

fn to_json(token: &Token) -> Value {
    json!({ "name": token.name, "role": token.role().word(), "revoked": token.revoked })
}
