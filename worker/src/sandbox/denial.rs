//! Telling that a failure comes from the sandbox, and which flag would allow what was denied.

use std::path::Path;

use plyfleet_proto::v1::Failure;

use crate::{
    Config,
    job_error::{JobError, unfit_worker},
};

/// How the watchdog's findings begin.
pub(super) const ENDED: &str = "the sandbox ended it";

const DENIED: [&str; 3] = ["Permission denied", "Operation not permitted", "Unable to access"];
const OFFLINE: [&str; 5] =
    ["resolve host", "name resolution", "unable to resolve", "--offline", "dial tcp"];
const OUT_OF_MEMORY: [&str; 5] =
    ["bad_alloc", "Failed to allocate", "memory allocation of", "MemoryError", "Cannot allocate"];
const NO_TOOL: [&str; 2] = [" is not installed", "a tool is missing"];

pub(super) fn of_path(user: &str, path: &Path) -> JobError {
    let path = path.display();
    unfit_worker(format!(
        "the sandbox denies {user} the path {path}; `--allow-read {path}` on the worker would allow it"
    ))
}

/// Charges a failure to this worker if its sandbox is the cause. Another may then serve the run, and
/// no revision fails for it.
pub(crate) fn blame_sandbox(error: JobError, config: &Config) -> JobError {
    match &error {
        JobError::Failed(failure, cause)
            if config.sandbox.is_some() && *failure != Failure::Attempt =>
        {
            advice(cause).map(|advice| unfit_worker(format!("{advice}\n{cause}"))).unwrap_or(error)
        }
        _ => error,
    }
}

fn advice(cause: &str) -> Option<String> {
    let line_with =
        |signs: &[&str]| cause.lines().rfind(|line| signs.iter().any(|sign| line.contains(sign)));
    Some(if let Some(start) = cause.find(ENDED) {
        cause[start..].lines().next()?.into()
    } else if let Some(line) = line_with(&DENIED) {
        let mut words = line.split(|c: char| c.is_whitespace() || "'\"`:,()".contains(c));
        match words.rfind(|word| word.starts_with('/') && word.len() > 1) {
            Some(path) => format!(
                "the sandbox denied it {path}; `--allow-read {path}` on the worker would allow reading that"
            ),
            None => {
                "the sandbox denied it something; `--allow-read PATH` on the worker allows more \
                files, and no flag allows the network"
                    .into()
            }
        }
    } else if line_with(&OFFLINE).is_some() {
        "the sandbox denied it the network, which no flag allows; commit what it downloads, or name \
         a network file with net="
            .into()
    } else if line_with(&OUT_OF_MEMORY).is_some() {
        "it has too little memory in the sandbox; --memory on the worker raises the bound".into()
    } else {
        line_with(&NO_TOOL)?;
        "the sandbox hides tools outside the system's folders; `--allow-read FOLDER` on the worker \
         shows one"
            .into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_denied_path_is_found_in_the_words_of_each_runtime() {
        for line in [
            "/usr/bin/python3: can't open file '/srv/e/net.bin': [Errno 13] Permission denied",
            "PermissionError: [Errno 13] Permission denied: '/srv/e/net.bin'",
            "cat: /srv/e/net.bin: Permission denied",
            "java.io.FileNotFoundException: /srv/e/net.bin (Permission denied)",
            "Error: Unable to access jarfile /srv/e/net.bin",
        ] {
            assert!(advice(line).unwrap().contains("`--allow-read /srv/e/net.bin`"), "{line}");
        }
        assert_eq!(advice("search.c:12: error: expected `;`"), None);
    }
}
