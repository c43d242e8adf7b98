//! `plyfleet serve`

use std::{fs, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use plyfleet_coordinator::{Config, Coordinator, Dashboard, Scope, Tls};
use plyfleet_proto::{random_secret, v1::Role};

use crate::{
    announcement::Announcement,
    exit::Exit,
    home,
    logging::{self, LogFormat},
    output, session, signals,
    units::parse_duration,
};

/// Run a cluster's coordinator and its dashboard
///
/// PLYFLEET_TOKEN is its first admin token. Without one, it keeps a token in your data folder, which
/// your own commands on this machine present by themselves.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  plyfleet serve --listen 0.0.0.0:7878")]
pub(crate) struct Args {
    /// The address for workers, clients and the dashboard; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7878")]
    listen: String,
    /// The store: a SQLite file or postgres://… [env: PLYFLEET_DB] [default: in your data folder]
    #[arg(long, value_name = "PATH|URL")]
    db: Option<String>,
    /// Let anybody read the dashboard, the JSON API and the metrics
    #[arg(long)]
    public: bool,
    /// Let the dashboard's forms name this repository, or those below this address; may be repeated
    #[arg(long, value_name = "URL")]
    repository: Vec<String>,
    /// How long a silent worker keeps its jobs
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    lease: Duration,
    /// How long a run waits for a fit worker that has left, before another's failure ends it
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = parse_duration)]
    worker_wait: Duration,
    /// Speak TLS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Write its address and fresh tokens into a private file, for `--coordinator @FILE`
    #[arg(long, value_name = "FILE")]
    announce: Option<PathBuf>,
    /// Stop after this long without a queued or running run
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    exit_when_idle: Option<Duration>,
    /// The form of the log on standard error
    #[arg(long, value_enum, default_value_t)]
    log_format: LogFormat,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit> {
        ensure!(self.lease >= Duration::from_secs(1), "--lease must be at least 1s");
        logging::start_service_log(self.log_format);
        // Each worker holds a connection, and the usual limit is 1,024 files.
        rlimit::increase_nofile_limit(u64::MAX).ok();
        let signal = signals::catch()?;
        let mut config = Config::new(Scope::Cluster);
        (config.lease, config.worker_wait) = (self.lease, self.worker_wait);
        config.dashboard = if self.public { Dashboard::Public } else { Dashboard::Private };
        config.repositories.clone_from(&self.repository);
        config.tls = self.tls()?;
        let token = home::variable("PLYFLEET_TOKEN").map_or_else(home::keep_token, Ok)?;
        config.tokens.push((Role::Admin, token));
        let [token, worker_token] = [Role::Admin, Role::Work].map(|role| {
            let token = self.announce.is_some().then(random_secret);
            config.tokens.extend(token.clone().map(|token| (role, token)));
            token
        });
        let scheme = if config.tls.is_some() { "https" } else { "http" };

        let store = session::open_store(self.db.as_deref()).await?;
        let listener = session::listen_at(&self.listen).await?;
        let address = listener.local_addr()?;
        let url = format!("{scheme}://{}", session::public_address(address));
        let announcement = Announcement { url, token, worker_token, ca: None };
        // Before the first answer, so that whoever is refused an old token finds the new one.
        self.announce.iter().try_for_each(|path| announcement.write(path))?;
        let coordinator = Coordinator::start(store, listener, config)?;
        output::print(&format!("listening on {scheme}://{address}\n"))?;
        if scheme == "http" && !address.ip().is_loopback() {
            tracing::warn!("without --tls-cert, tokens cross the network unencrypted");
        }
        tokio::select! {
            _ = signal => {}
            () = coordinator.idle_for(self.exit_when_idle.unwrap_or(Duration::MAX)) => {}
        }
        if let Some(path) = &self.announce
            && Announcement::read(path).ok().flatten() == Some(announcement)
        {
            fs::remove_file(path).ok();
        }
        coordinator.stop().await;
        Ok(Exit::Success)
    }

    fn tls(&self) -> Result<Option<Tls>> {
        let (Some(certificate), Some(key)) = (&self.tls_cert, &self.tls_key) else {
            return Ok(None);
        };
        let tls = Tls::from_pem(&home::read_pem(certificate)?, &home::read_pem(key)?);
        tls.map(Some).with_context(|| format!("{} and {}", certificate.display(), key.display()))
    }
}
