//! `plyfleet worker`

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use plyfleet_engine::perft::Kernel;
use plyfleet_worker::Config;

use crate::{
    exit::Exit,
    logging::{self, LogFormat},
    options::{parse_duration, parse_size},
    session, signals,
};

/// Work for a cluster, with the token in PLYFLEET_TOKEN
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet worker --coordinator http://127.0.0.1:7878")]
pub(crate) struct Args {
    /// The coordinator, or several separated by commas
    #[arg(long, value_name = "URL", env = "PLYFLEET_COORDINATOR", required = true)]
    #[arg(value_delimiter = ',')]
    coordinator: Vec<String>,
    /// The certificate authority of an https:// coordinator, in PEM
    #[arg(long, value_name = "FILE", env = "PLYFLEET_CA")]
    ca: Option<PathBuf>,
    /// The cores to use [default: all that the container or Slurm job allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    threads: Option<u32>,
    /// The largest perft table, such as 8G [default: fits the run and the free memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    hash: Option<u64>,
    /// The kernel for runs that name none: auto, avx512, avx2 or portable
    #[arg(long, default_value = "auto")]
    kernel: Kernel,
    /// Build and start the engines that runs name; whoever may submit can then run code here
    #[arg(long)]
    allow_external: bool,
    /// Leave after this long without a job, such as 5m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    exit_when_idle: Option<Duration>,
    /// Its name in lists and reports [default: HOST-PID]
    #[arg(long)]
    name: Option<String>,
    /// The form of the log on standard error
    #[arg(long, value_enum, default_value_t)]
    log_format: LogFormat,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        logging::start_service_log(self.log_format);
        let signal = signals::catch()?;
        let connection = session::connect(&self.coordinator.join(","), self.ca.as_deref())?;
        let mut config = Config::default();
        config.name = self.name.unwrap_or(config.name);
        config.threads = self.threads.unwrap_or(config.threads);
        config.hash_bytes = self.hash;
        config.kernel = self.kernel;
        config.allow_external = self.allow_external;
        config.exit_when_idle = self.exit_when_idle;
        let stop = async {
            signal.await;
        };
        plyfleet_worker::work(&connection, config, stop).await?;
        Ok(Exit::Success)
    }
}
