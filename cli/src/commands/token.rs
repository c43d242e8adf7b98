//! `plyfleet token`

use anyhow::Result;
use plyfleet_proto::{
    Connection, random_secret, rpc,
    v1::{
        ChangeTokenRequest, CreateTokenRequest, ListTokensRequest, RevokeTokenRequest, Role, Token,
    },
};
use serde_json::{Value, json};

use super::runs::local_time;
use crate::{exit::Exit, query::Query, table, units::parse_size};

/// Create, list, change and revoke access tokens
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
        /// read, member, submit, lend, work or admin
        #[arg(long, value_parser = |word: &str| Role::from_word(word).ok_or("expected read, member, submit, lend, work or admin"))]
        role: Role,
    },
    /// List the tokens' names and roles
    List,
    /// Change what a member may do, or give jobs again to a lender that was set aside
    Set {
        /// The token's name
        name: String,
        /// Whether its runs start without approval [at first: false]
        #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
        trusted: Option<bool>,
        /// The highest priority that it may give a run [at first: 0]
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        max_priority: Option<i32>,
        /// How many runs it may have pending, queued, running or paused [at first: 20]
        #[arg(long, value_name = "N")]
        max_runs: Option<u32>,
        /// How much of its uploads the store keeps [at first: 1G]
        #[arg(long, value_name = "SIZE", value_parser = parse_size)]
        max_upload: Option<u64>,
        /// Give jobs to this lender again
        #[arg(long)]
        reinstate: bool,
    },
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
                    [
                        token.name.clone(),
                        token.role().word(),
                        local_time(token.created_ms),
                        state(token),
                    ]
                };
                let text = table::render("NAME ROLE CREATED STATE", tokens.iter().map(row));
                (text, json!({ "tokens": tokens.iter().map(to_json).collect::<Vec<_>>() }))
            }
            &Self::Set { ref name, trusted, max_priority, max_runs, max_upload, reinstate } => {
                let (name, max_upload_bytes) = (name.clone(), max_upload);
                let request = ChangeTokenRequest {
                    name,
                    trusted,
                    max_priority,
                    max_runs,
                    max_upload_bytes,
                    reinstate,
                };
                let token = rpc!(connection, team.change_token(request)).await?;
                (format!("{}: {}\n", token.name, state(&token)), to_json(&token))
            }
            Self::Revoke { name } => {
                let request = RevokeTokenRequest { name: name.clone() };
                let token = rpc!(connection, fleet.revoke_token(request)).await?;
                (format!("revoked {name}\n"), to_json(&token))
            }
        })
    }
}

fn state(token: &Token) -> String {
    match token.terms {
        _ if token.revoked => "revoked".into(),
        _ if !token.set_aside.is_empty() => format!("set aside: {}", token.set_aside),
        None => "valid".into(),
        Some(terms) => format!(
            "valid, {}, up to priority {}, {} runs and {} of uploads",
            if terms.trusted { "trusted" } else { "not trusted" },
            terms.max_priority,
            terms.max_runs,
            bytesize::ByteSize(terms.max_upload_bytes)
        ),
    }
}

fn to_json(token: &Token) -> Value {
    let terms = token.terms.map(|it| {
        json!({ "trusted": it.trusted, "max_priority": it.max_priority, "max_runs": it.max_runs, "max_upload_bytes": it.max_upload_bytes })
    });
    json!({
        "name": token.name,
        "role": token.role().word(),
        "revoked": token.revoked,
        "terms": terms,
        "set_aside": Some(&token.set_aside).filter(|cause| !cause.is_empty()),
    })
}
