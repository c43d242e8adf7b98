//! Exit codes, and errors as the user sees them.

use plyfleet_client::Error as ClientError;
use plyfleet_coordinator::StoreError;
use plyfleet_proto::v1::{Run, RunStatus};
use plyfleet_worker::WorkerError;
use serde_json::json;
use tonic::{Code, Status};

use crate::outage::Outage;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success = 0,
    Failed = 1,
    BadInput = 2,
    NoVerdict = 3,
    Error = 4,
    Interrupted = 130,
    Terminated = 143,
}

impl Exit {
    /// Ends the program, without waiting for threads that are still planning or counting.
    pub(crate) fn now(self) -> ! {
        #[cfg(windows)]
        terminate(self as u32);
        std::process::exit(self as i32)
    }
}

/// A plain exit on Windows kills the other threads and then cleans up. That hangs if one of them held a lock.
#[cfg(windows)]
#[allow(unsafe_code)]
fn terminate(code: u32) {
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
    std::io::Write::flush(&mut std::io::stdout()).ok();
    // SAFETY: a process's handle to itself is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), code) };
}

impl From<&Run> for Exit {
    fn from(run: &Run) -> Self {
        match run.status() {
            RunStatus::Done | RunStatus::Passed => Self::Success,
            RunStatus::Failed => Self::Failed,
            RunStatus::Error if run.bad_input => Self::BadInput,
            RunStatus::Error | RunStatus::Unspecified => Self::Error,
            RunStatus::Interrupted => Self::Interrupted,
            _ => Self::NoVerdict,
        }
    }
}

/// An error and its causes on one line, each said once.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let mut causes = Vec::new();
    for cause in error.chain() {
        let status = cause.downcast_ref::<Status>();
        let text = status.map_or_else(|| cause.to_string(), |status| status.message().to_owned());
        if !causes.last().is_some_and(|outer: &String| outer.contains(&text)) {
            causes.push(text);
        }
    }
    causes.join(": ")
}

/// The coordinator's refusal, if the error is one.
pub(crate) fn status_of(error: &anyhow::Error) -> Option<&Status> {
    match error.downcast_ref() {
        Some(ClientError::Rpc(status)) => Some(status),
        _ => error.downcast_ref(),
    }
}

/// Prints an error. Unless it comes from the store, the network or the system, it is bad input.
pub(crate) fn report(error: &anyhow::Error, as_json: bool) -> Exit {
    let message = describe(error);
    note!("error: {message}");
    if as_json {
        crate::output::print_json(&json!({ "error": message })).ok();
    }
    let is_outage = match status_of(error).map(Status::code) {
        Some(Code::InvalidArgument | Code::NotFound | Code::AlreadyExists) => false,
        Some(Code::FailedPrecondition | Code::OutOfRange) => false,
        Some(_) => true,
        None if matches!(error.downcast_ref(), Some(StoreError::Refused(_))) => false,
        None if matches!(error.downcast_ref(), Some(ClientError::OtherStore)) => true,
        None => error.is::<Outage>() || error.is::<StoreError>() || error.is::<WorkerError>(),
    };
    if is_outage { Exit::Error } else { Exit::BadInput }
}

/// Prints help, the version, or what is wrong with the arguments.
pub(crate) fn report_usage(usage: &clap::Error, as_json: bool) -> Exit {
    usage.print().ok();
    if !usage.use_stderr() {
        return Exit::Success;
    }
    if as_json {
        let text = usage.to_string();
        let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        crate::output::print_json(&json!({ "error": message })).ok();
    }
    Exit::BadInput
}
