//! `plyfleet worker`

use std::{path::PathBuf, pin::pin, time::Duration};

use anyhow::{Context, Result, ensure};
use plyfleet_engine::perft::Kernel;
use plyfleet_worker::{Config, Sandbox, WorkerError};
use tokio::time::timeout;

use crate::{
    announcement::Announcement,
    exit::Exit,
    home,
    logging::{self, LogFormat},
    session, signals,
    units::{parse_duration, parse_size},
};

/// Work for a cluster, with the token in PLYFLEET_TOKEN
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet worker --coordinator http://127.0.0.1:7878")]
pub(crate) struct Args {
    /// The coordinator, several separated by commas, or @FILE
    #[arg(long, value_name = "URL", env = "PLYFLEET_COORDINATOR", required = true)]
    #[arg(value_delimiter = ',')]
    coordinator: Vec<String>,
    /// The certificate authority of an https:// coordinator, in PEM
    #[arg(long, value_name = "FILE", env = "PLYFLEET_CA")]
    ca: Option<PathBuf>,
    /// The cores to use [default: all that the container or Slurm job allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    threads: Option<u32>,
    /// The largest perft table, and the largest Hash of the built-in engine, such as 8G [default: a perft table fits its run]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    hash: Option<u64>,
    /// The kernel for runs that name none: auto, avx512, avx2 or portable
    #[arg(long, default_value = "auto")]
    kernel: Kernel,
    /// Build and start the engines that runs name, confined: they reach neither your files nor the network (Linux)
    #[arg(long)]
    sandbox: bool,
    /// The same without confinement; whoever may submit can then do all that you can do here
    #[arg(long)]
    allow_external: bool,
    /// Let confined programs also read this file or folder, such as your tablebases; may be repeated
    #[arg(long, value_name = "PATH", requires = "sandbox")]
    allow_read: Vec<PathBuf>,
    /// The most processes that a confined engine may have [default: 64]
    #[arg(long, value_name = "N", requires = "sandbox", value_parser = clap::value_parser!(u32).range(1..))]
    processes: Option<u32>,
    /// The memory for all jobs together [default: with --sandbox, three quarters of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = parse_bound)]
    memory: Option<u64>,
    /// The disk for one run's files, for one build, and for one engine's own files [default: with --sandbox, 4G]
    #[arg(long, value_name = "SIZE", value_parser = parse_bound)]
    disk: Option<u64>,
    /// Build only commits that are in this repository, or in one below this address; may be repeated
    #[arg(long, value_name = "URL")]
    repository: Vec<String>,
    /// Where built engines and fetched files are kept [default: in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// How much is kept there
    #[arg(long, value_name = "SIZE", default_value = "4G", value_parser = parse_size)]
    cache_size: u64,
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
        let mut signal = pin!(signals::catch()?);

        let mut config = Config::default();
        config.name = self.name.unwrap_or(config.name);
        config.threads = self.threads.unwrap_or(config.threads);
        config.hash_bytes = self.hash;
        config.kernel = self.kernel;
        config.cache_folder = std::path::absolute(self.cache.unwrap_or(config.cache_folder))?;
        config.cache_bytes = self.cache_size;
        config.allow_external = self.allow_external;
        config.exit_when_idle = self.exit_when_idle;
        config.allow_external |= self.sandbox;
        config.sandbox =
            self.sandbox.then(|| sandbox(&self.allow_read, self.processes)).transpose()?;
        (config.memory_bytes, config.disk_bytes) = (self.memory, self.disk);
        config.repositories = self.repository;
        warn_of_kept_token(&config);
        let cluster = self.coordinator.join(",");
        let Some(path) = Announcement::path_in(&cluster) else {
            let connection = session::connect(&cluster, None, self.ca.as_deref())?;
            plyfleet_worker::work(&connection, config, async { _ = signal.await }).await?;
            return Ok(Exit::Success);
        };

        let patience = self.exit_when_idle.unwrap_or(Duration::MAX);
        let mut next = tokio::select! {
            first = timeout(patience, Announcement::next(path, None)) => {
                Some(first.map_err(|_| WorkerError::Unreachable)??)
            }
            _ = &mut signal => None,
        };
        // It follows the coordinator to wherever that starts again.
        while let Some(current) = next.take() {
            let ca = current.ca.as_deref().or(self.ca.as_deref());
            let connection = session::connect(&current.url, current.worker_token.clone(), ca)?;
            let stop = async {
                tokio::select! {
                    Ok(moved) = Announcement::next(path, Some(&current)) => next = Some(moved),
                    _ = &mut signal => {}
                }
            };
            if let Err(error) = plyfleet_worker::work(&connection, config.clone(), stop).await {
                // A successor at the same address refuses the old token.
                next = Some(current.successor(path).ok_or(error)?);
            }
        }
        Ok(Exit::Success)
    }
}

fn parse_bound(text: &str) -> Result<u64> {
    let bytes = parse_size(text)?;
    ensure!(bytes >= 1 << 20, "expected at least 1M");
    Ok(bytes)
}

fn sandbox(readable: &[PathBuf], processes: Option<u32>) -> Result<Sandbox> {
    let mut sandbox = Sandbox::default();
    sandbox.processes = processes.unwrap_or(sandbox.processes);
    for path in readable {
        let found = path.canonicalize().with_context(|| format!("--allow-read {}", path.display()));
        sandbox.readable.push(found?);
    }
    Ok(sandbox)
}

/// `serve` keeps its admin token in the data folder of the same user.
fn warn_of_kept_token(config: &Config) {
    let Some(token) = home::token_path().ok().and_then(|path| path.canonicalize().ok()) else {
        return;
    };
    let remedy = match &config.sandbox {
        None if config.allow_external => "use --sandbox, or run the worker as another user",
        Some(it) if it.readable.iter().any(|path| token.starts_with(path)) => "narrow --allow-read",
        _ => return,
    };
    tracing::warn!("engines can read the admin token in {}; {remedy}", token.display());
}
