//! `plyfleet webhook`

use anyhow::{Context, Result};
use plyfleet_proto::{
    Connection, rpc,
    v1::{ListWebhooksRequest, Named, Webhook, WebhookFormat},
};
use serde_json::json;

use crate::{exit::Exit, query::Query, table};

/// Post a message to a URL when a run ends or a series regresses; for admins only
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  plyfleet webhook add builds http://127.0.0.1:9000/plyfleet --only-regressions"
)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    query: Query,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add or replace a webhook, and print the key of its signatures
    Add {
        /// A name to remove it by
        name: String,
        /// Where to post
        url: String,
        /// json, discord or slack
        #[arg(long, default_value = "json", value_parser = parse_format)]
        format: WebhookFormat,
        /// Post only when a nightly test finds a regression
        #[arg(long)]
        only_regressions: bool,
    },
    /// List the webhooks, without their secrets
    List,
    /// Remove a webhook
    Remove {
        /// Its name
        name: String,
    },
}

fn parse_format(word: &str) -> Result<WebhookFormat> {
    WebhookFormat::from_str_name(&format!("WEBHOOK_FORMAT_{}", word.to_uppercase()))
        .context("expected json, discord or slack")
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let answer = async |connection: &Connection| match self.action {
            Action::Add { name, url, format, only_regressions } => {
                let webhook = Webhook {
                    name,
                    url,
                    format: format.into(),
                    only_regressions,
                    secret: String::new(),
                };
                let Webhook { name, secret, .. } =
                    rpc!(connection, nightly.put_webhook(webhook)).await?;
                Ok((format!("{secret}\n"), json!({ "name": name, "secret": secret })))
            }
            Action::List => {
                let webhooks =
                    rpc!(connection, nightly.list_webhooks(ListWebhooksRequest {})).await?.webhooks;
                let row = |webhook: Webhook| {
                    let events = if webhook.only_regressions { "regressions" } else { "all" };
                    let format = format!("{:?}", webhook.format()).to_lowercase();
                    [webhook.name, format, events.into(), webhook.url]
                };
                let rows: Vec<_> = webhooks.into_iter().map(row).collect();
                let object = |[name, format, events, origin]: &[String; 4]| json!({ "name": name, "format": format, "events": events, "origin": origin });
                let json = json!({ "webhooks": rows.iter().map(object).collect::<Vec<_>>() });
                Ok((table::render("NAME FORMAT EVENTS ORIGIN", rows.into_iter()), json))
            }
            Action::Remove { name } => {
                let Named { name } =
                    rpc!(connection, nightly.remove_webhook(Named { name })).await?;
                Ok((format!("removed {name}\n"), json!({ "name": name })))
            }
        };
        self.query.answer(answer).await
    }
}
