//! What commands such as `runs` and `show` share: they make one request, and print the answer.

use anyhow::Result;
use clap::Args;
use plyfleet_proto::Connection;
use serde_json::Value;

use crate::{exit::Exit, options::Place, output::OutputOptions, session::Session};

/// The options of a command that asks something and prints the answer.
#[derive(Args, Clone, Debug)]
pub(crate) struct Query {
    /// Print one JSON object in place of the text
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    pub(crate) place: Place,
}

impl Query {
    /// Prints the text or the JSON that `calls` give.
    pub(crate) async fn answer(
        &self,
        calls: impl AsyncFnOnce(&Connection) -> Result<(String, Value)>,
    ) -> Result<Exit> {
        let (text, json) = Session::ask(&self.place, calls).await?;
        OutputOptions { json: self.json, ..OutputOptions::default() }.write(&text, &json)?;
        Ok(Exit::Success)
    }
}
