//! The options that several commands share.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::Args;
use plyfleet_client::Submission;
use plyfleet_engine::perft::Kernel;
use plyfleet_proto::{
    Connection, rpc,
    v1::{Counting, Run, RunId},
};

use crate::{
    home,
    output::ReportOptions,
    units::{parse_duration, parse_size},
};

/// Where the runs are: on a cluster, or in a store that this command opens.
#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Where")]
pub(crate) struct Place {
    /// A cluster's coordinator, several separated by commas, or @FILE [env: PLYFLEET_COORDINATOR]
    #[arg(long, value_name = "URL", conflicts_with = "db", value_delimiter = ',', global = true)]
    pub(crate) coordinator: Vec<String>,
    /// The store: a SQLite file or postgres://… [env: PLYFLEET_DB] [default: in your data folder]
    #[arg(long, value_name = "PATH|URL", global = true)]
    pub(crate) db: Option<String>,
    /// The certificate authority of an https:// coordinator, in PEM
    #[arg(long, value_name = "FILE", env = "PLYFLEET_CA", global = true)]
    pub(crate) ca: Option<PathBuf>,
}

impl Place {
    /// The coordinators' addresses. A `--db` on the command line outranks the environment.
    pub(crate) fn cluster(&self) -> Option<String> {
        if !self.coordinator.is_empty() {
            return Some(self.coordinator.join(","));
        }
        home::variable("PLYFLEET_COORDINATOR").filter(|_| self.db.is_none())
    }

    /// The flags that name this place again in a suggested command, without any password.
    pub(crate) fn flags(&self) -> String {
        self.cluster()
            .map_or_else(|| self.store_flag(), |urls| format!(" --coordinator {}", quoted(&urls)))
    }

    pub(crate) fn store_flag(&self) -> String {
        match self.db.clone().or_else(|| home::variable("PLYFLEET_DB")) {
            Some(db) if db.contains("://") => " --db postgres://…".into(),
            Some(db) => format!(" --db {}", quoted(&db)),
            None => String::new(),
        }
    }
}

/// A stored run, and where its report goes.
#[derive(Args, Clone, Debug)]
pub(crate) struct Lookup {
    /// The run's id
    run: i64,
    #[command(flatten)]
    pub(crate) place: Place,
    #[command(flatten)]
    pub(crate) output: ReportOptions,
}

impl Lookup {
    pub(crate) async fn get(&self, connection: &Connection) -> Result<Run> {
        Ok(rpc!(connection, runs.get_run(RunId { run: self.run })).await?)
    }
}

/// A word as a shell has to be given it.
pub(crate) fn quoted(word: &str) -> String {
    if cfg!(windows) {
        // cmd.exe knows only double quotes, and to it and PowerShell a backslash is plain.
        let is_plain = |c: char| c.is_alphanumeric() || r"\/:._-".contains(c);
        return if word.chars().all(is_plain) { word.into() } else { format!("\"{word}\"") };
    }
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from)
}

/// How a run is carried out and followed, whether new or resumed.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct Execution {
    #[command(flatten)]
    pub(crate) place: Place,
    /// Run on this machine, and let other workers join at this address; port 0 picks a free port
    #[arg(long, value_name = "ADDR", conflicts_with = "coordinator")]
    pub(crate) listen: Option<String>,
    /// Submit the run, print its id, and exit while the cluster works on it
    #[arg(long)]
    pub(crate) detach: bool,
    /// The cores that the local worker may use; with --listen it may be 0 [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=4096))]
    pub(crate) threads: Option<u32>,
    /// Pause the run after this long, such as 2h; `plyfleet resume` continues it
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub(crate) max_time: Option<Duration>,
    #[command(flatten)]
    pub(crate) output: ReportOptions,
}

impl Execution {
    /// Whether this command carries the run out itself.
    pub(crate) fn is_local(&self) -> bool {
        self.listen.is_some() || self.place.cluster().is_none()
    }

    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            !(self.detach && self.is_local()),
            "--detach needs --coordinator: a local run ends with its command"
        );
        ensure!(
            self.threads != Some(0) || self.listen.is_some(),
            "--threads 0 needs --listen, so that other workers can join and do the work"
        );
        self.output.check()
    }

    pub(crate) fn max_time_ms(&self) -> Option<u64> {
        self.max_time.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX))
    }
}

/// The options of every new run.
#[derive(Args, Clone, Debug, Default)]
pub(crate) struct RunOptions {
    #[command(flatten)]
    pub(crate) execution: Execution,
    /// The seed of everything random in the run [default: a fresh one]
    #[arg(long, value_name = "N", help_heading = "Recorded with the run")]
    pub(crate) seed: Option<u64>,
    /// A label to find the run by; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_label)]
    #[arg(help_heading = "Recorded with the run")]
    pub(crate) label: Vec<(String, String)>,
    /// Runs of a higher priority get a cluster's workers first
    #[arg(long, value_name = "N", default_value_t, allow_negative_numbers = true)]
    #[arg(help_heading = "Recorded with the run")]
    pub(crate) priority: i32,
    /// Runs of one priority share the cores in proportion to this [default: 1000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(help_heading = "Recorded with the run")]
    pub(crate) throughput: Option<u32>,
}

impl RunOptions {
    pub(crate) fn apply(&self, submission: Submission) -> Submission {
        let Execution { place, listen, max_time, .. } = &self.execution;
        let labelled = self.label.iter().fold(submission, |it, (key, value)| it.label(key, value));
        labelled
            .seed(self.seed)
            .priority(self.priority)
            .throughput(self.throughput)
            .max_time(*max_time)
            .ship_programs(listen.is_some() || place.cluster().is_some())
    }
}

/// How perft runs and suites count.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Counting")]
pub(crate) struct CountOptions {
    /// The size of the hash table, such as 512M; 0 uses no table [default: chosen for the run and the free memory]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub(crate) hash: Option<u64>,
    /// The vector instructions to count with
    #[arg(long, default_value = "auto", ignore_case = true)]
    #[arg(value_parser = ["auto", "avx512", "avx2", "portable"])]
    kernel: String,
    /// Count every job twice, with other hash keys, another kernel and if possible another worker
    #[arg(long)]
    verify: bool,
}

impl CountOptions {
    /// The kernel, if this CPU has it.
    pub(crate) fn kernel(&self) -> Result<Kernel> {
        Ok(self.kernel.to_lowercase().parse()?)
    }

    pub(crate) fn counting(&self, execution: &Execution) -> Result<Counting> {
        if execution.place.cluster().is_none() && execution.threads != Some(0) {
            self.kernel()?;
        }
        let kernel = Some(self.kernel.to_lowercase()).filter(|name| name != "auto");
        Ok(Counting {
            hash_bytes: self.hash,
            kernel: kernel.unwrap_or_default(),
            verify: self.verify,
        })
    }
}

fn parse_label(text: &str) -> Result<(String, String)> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).context("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}
