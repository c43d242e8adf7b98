//! The log, on standard error. `PLYFLEET_LOG` holds a filter such as `debug`.

use std::io::{self, IsTerminal};

use tracing_subscriber::EnvFilter;

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
pub(crate) enum LogFormat {
    #[default]
    Text,
    /// One JSON object on each line
    Json,
}

fn filter(default: &str) -> EnvFilter {
    EnvFilter::try_from_env("PLYFLEET_LOG").unwrap_or_else(|_| EnvFilter::new(default))
}

/// For `serve` and `worker`, whose log is all that they print.
pub(crate) fn start_service_log(format: LogFormat) {
    let log = tracing_subscriber::fmt().with_env_filter(filter("error,plyfleet=info"));
    let log = log.with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    let log = log.with_target(false).log_internal_errors(false);
    match format {
        LogFormat::Text => log.try_init(),
        LogFormat::Json => log.json().flatten_event(true).try_init(),
    }
    .ok();
}

/// For a command with a coordinator inside it.
pub(crate) fn start_warnings() {
    let log = tracing_subscriber::fmt().with_env_filter(filter("plyfleet=warn"));
    let log = log.with_writer(io::stderr).with_ansi(false).without_time();
    log.with_target(false).log_internal_errors(false).try_init().ok();
}
