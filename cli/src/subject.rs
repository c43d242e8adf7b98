//! `--engine` on `perft` and `suite`: an outside engine that does the counting.

use std::ffi::OsString;

use anyhow::{Context, Result};
use plyfleet_client::{Engine, Event};
use plyfleet_proto::v1::{Run, Subject};

use crate::follow::Observer;

#[derive(clap::Args, Clone, Debug)]
pub(crate) struct SubjectOptions {
    /// Check this engine's move generator: cmd=PROGRAM [perft=go|total|fen|script] [perftcmd=LINE] [perftpattern=REGEX] [timeout=SECONDS] …
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "verify")]
    engine: Vec<String>,
}

impl SubjectOptions {
    pub(crate) fn subject(&self) -> Result<Option<Subject>> {
        let keys = self.engine.iter().map(String::as_str);
        (!self.engine.is_empty())
            .then(|| Engine::subject_from_keys(keys))
            .transpose()
            .context("--engine")
    }
}

/// Gives each key of `perft`, `suite` and `solve` an `--engine` of its own. A list of keys ends at the first
/// word without `=`, such as a file's name, which the parser has no way to say.
pub(crate) fn end_key_lists(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words = Vec::<OsString>::new();
    for word in arguments {
        let is_key = word.to_str().is_some_and(|word| word.contains('=') && !word.starts_with('-'));
        let is_counting = words
            .get(1)
            .is_some_and(|command| ["perft", "suite", "solve"].iter().any(|it| command == it));
        if is_key
            && is_counting
            && ["--engine", "--each"].iter().any(|it| words[words.len() - 2] == *it)
        {
            words.push("--engine".into());
        }
        words.push(word);
    }
    words
}

/// Shows an engine's first fault at once, while the rest of its depth is still being checked.
#[derive(Default)]
pub(crate) struct FirstFault {
    is_shown: bool,
}

impl Observer for FirstFault {
    fn observe(&mut self, event: &Event, run: &Run) -> Result<()> {
        if let Event::WrongCount(failure) = event
            && let Some(cause) = &failure.cause
            && run.status().is_active()
            && !self.is_shown
        {
            note!("The first fault:\n{failure}{cause}");
            self.is_shown = true;
        }
        Ok(())
    }
}
