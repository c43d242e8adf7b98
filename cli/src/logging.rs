//! The log, on standard error. `PLYFLEET_LOG` holds a filter such as `debug` or `warn,plyfleet=debug`.

use std::io::{self, IsTerminal};

use tracing_subscriber::{filter::Targets, fmt, prelude::*, registry};

use crate::home;

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default)]
pub(crate) enum LogFormat {
    #[default]
    Text,
    /// One JSON object on each line
    Json,
}

fn filter(default: &str) -> Targets {
    let chosen = home::variable("PLYFLEET_LOG").and_then(|filter| filter.parse().ok());
    chosen.unwrap_or_else(|| default.parse().expect("the default is a filter"))
}

/// For `serve` and `worker`, whose log is all that they print.
pub(crate) fn start_service_log(format: LogFormat) {
    let log = fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    let log = log.with_target(false).log_internal_errors(false);
    let log = match format {
        LogFormat::Text => log.boxed(),
        LogFormat::Json => log.json().flatten_event(true).boxed(),
    };
    registry().with(log).with(filter("error,plyfleet=info")).try_init().ok();
}

/// For a command that opens the store. It leaves a service's log as it is.
pub(crate) fn start_warnings() {
    let log = fmt::layer().with_writer(io::stderr).with_ansi(false).without_time();
    let log = log.with_target(false).log_internal_errors(false).boxed();
    registry().with(log).with(filter("plyfleet=warn")).try_init().ok();
}
