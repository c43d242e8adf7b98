//! `plyfleet watch`

use anyhow::Result;

use crate::{
    exit::Exit,
    follow,
    options::{Execution, Lookup},
    session::Session,
};

/// Show a run's progress until it stops, and exit with its exit code
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet watch 1")]
pub(crate) struct Args {
    #[command(flatten)]
    lookup: Lookup,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        let Lookup { place, output, .. } = self.lookup.clone();
        let execution = Execution { place, output, ..Execution::default() };
        execution.check()?;
        let session = Session::open(&execution.place, None).await?;
        follow::follow(
            session,
            &execution,
            async |client| self.lookup.get(client.connection()).await,
            &mut (),
        )
        .await
    }
}
